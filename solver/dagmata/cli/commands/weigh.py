"""``dagmata weigh``."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Annotated, Any

import typer

from dagmata import Graph, Membership, OutOfTimeError, Weighing, load_automaton, weigh
from dagmata.cli import graph_input, options
from dagmata.cli.output import Report, json_line, text_of
from dagmata.cli.replies import Reply
from dagmata.cli.run_text import edge_lines
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget
from dagmata.core.numbers import exact_text, weight_text
from dagmata.runs.dp.circuit import MAX_PRODUCTS


def command(
    automaton_file: options.AutomatonFile,
    graphs: graph_input.GraphsFile,
    exact: Annotated[
        bool, typer.Option("--exact", help="Also count the runs and give the weight as a fraction.")
    ] = False,
    best: Annotated[
        int,
        typer.Option(
            "--best", "-k", min=0, max=10**9, metavar="K", help="List the K heaviest runs."
        ),
    ] = 0,
    marginals: Annotated[
        bool, typer.Option("--marginals", help="Give the posteriors of states and transitions.")
    ] = False,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    max_products: Annotated[
        int,
        typer.Option(
            min=0, max=2**29, metavar="N", help="Refuse a graph that needs more products."
        ),
    ] = MAX_PRODUCTS,
    *,
    workers: options.Workers,
    question: graph_input.QueryOptions,
    reading: graph_input.Graphs,
    report: Report,
) -> None:
    """Weigh each graph: the sum, over its runs, of the product of their weights."""
    wanted: dict[str, Any] = {
        "exact": exact,
        "best": best,
        "marginals": marginals,
        "max_products": max_products,
    }
    ask = partial(weigh, load_automaton(automaton_file), **(question.keywords | wanted))
    answer_all = partial(map, partial(_answer, ask, exact, report.as_json, timeout))
    with reading.answered(graphs, answer_all, workers.chosen, report, pins=question.pins) as facts:
        report.unknown_items += sum(facts)


def _answer(
    ask: Callable[..., Weighing],
    exact: bool,
    as_json: bool,
    timeout: float | None,
    graph: Graph,
) -> Reply:
    """Return a graph's text, and whether its weight is unknown."""
    budget = Budget(timeout)

    def shown(result: Weighing) -> Reply:
        if as_json:
            text = json_line(_record(result, exact, budget))
        else:
            text = text_of(*_lines(graph, result, budget))
        return Reply(text, result.verdict == Membership.UNKNOWN)

    try:
        return shown(ask(graph, timeout=budget))
    except OutOfTimeError as error:
        reason = f"{error} while the answer was written out"
        return shown(Weighing(graph.id, Membership.UNKNOWN, None, reason=reason))


def _record(result: Weighing, exact: bool, budget: Budget) -> dict[str, object]:
    record: dict[str, object] = {
        "id": result.id,
        "verdict": result.verdict,
        "log_weight": result.log_weight,
    }
    if exact:
        for name, number in ("runs", result.runs), ("weight", result.weight):
            record[name] = None if number is None else exact_text(number)
    if result.best is not None:
        record["best"] = [
            {"run": run, "weight": exact_text(weight)} for run, weight in budget.each(result.best)
        ]
    if result.marginals is not None:
        record["marginals"] = result.marginals._asdict()
    if result.reason is not None:
        record["reason"] = result.reason
    return record


def _lines(graph: Graph, result: Weighing, budget: Budget) -> Iterator[str]:
    if result.log_weight is None:
        yield from (f"{result.id}: unknown", f"  {result.reason}")
    elif result.verdict == Membership.REJECTED:
        yield f"{result.id}: weight 0 (rejected)"
    elif result.runs is not None and result.weight is not None:
        runs = "1 run" if result.runs == 1 else f"{exact_text(result.runs)} runs"
        yield f"{result.id}: weight {exact_text(result.weight)} from {runs}"
    else:
        yield f"{result.id}: weight {weight_text(result.log_weight)} (log {result.log_weight:.6f})"
    for rank, found in enumerate(budget.each(result.best or ()), 1):
        yield f" run {rank}, weight {weight_text(found.log_weight)}"
        yield from edge_lines(graph, found.run)
    if result.marginals is not None:
        yield " states"
        yield from edge_lines(graph, map(_chances, result.marginals.edges))
        yield " transitions"
        for node, chances in enumerate(result.marginals.nodes):
            yield f"  {graph.describe(node)}  {_chances(chances)}"


def _chances(chances: Mapping[str, float]) -> str:
    ranked = sorted(chances.items(), key=lambda item: -item[1])
    return ", ".join(f"{name} {chance:.4g}" for name, chance in ranked)
