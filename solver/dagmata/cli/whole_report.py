"""How verdicts on whole languages are printed."""

import re
import sys
import textwrap
from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING

from dagmata.core.numbers import ratio_or_decimal_text

if TYPE_CHECKING:
    from dagmata.core.intervals import Interval
    from dagmata.proofs.whole.blow_up import BlowUp
    from dagmata.proofs.whole.feasibility import WholeProof
    from dagmata.proofs.whole.witness_graphs import ExampleGraph

_MOST_LISTED = 40
_MOST_EDGES = 36
_PARAGRAPH = textwrap.TextWrapper(96, "  ", "  ", break_long_words=False, break_on_hyphens=False)


def whole_record(proof: "WholeProof") -> dict[str, object]:
    """Return the JSON object of a verdict."""
    record: dict[str, object] = {
        "roots": proof.roots,
        "verdict": proof.verdict,
        "max_nodes": None,
        "weights": proof.weights,
        "mass": interval_record(proof.mass),
        "reason": proof.reason,
    }
    if blow_up := proof.blow_up:
        record["blow_up"] = {
            "account": blow_up.account,
            "transitions": blow_up.transitions,
            "state": blow_up.state,
            "family": [
                {"labels": s.graph.labels, "edges": s.graph.edges, "run": s.run, "piling": s.piling}
                for s in blow_up.family
            ],
        }
    return record


def interval_record(interval: "Interval | None") -> dict[str, Fraction | None] | None:
    return None if interval is None else {"low": interval.low, "high": interval.high}


def sentence(reason: str) -> list[str]:
    """Return the indented lines of a reason, as a sentence."""
    return _PARAGRAPH.wrap(f"{reason[:1].upper()}{reason[1:]}.")


def whole_lines(proof: "WholeProof") -> Iterator[str]:
    """Yield the verdict first, and then what takes longer: the weights or the explanation."""
    yield f"{proof.roots}: {proof.verdict}"
    # A pipe would otherwise hold the verdict back until the rest is done.
    sys.stdout.flush()
    if blow_up := proof.blow_up:
        yield from _blow_up_lines(proof, blow_up)
        yield "  For a distribution over such graphs, give a bank of them to `dagmata train`."
        return
    yield from sentence(proof.reason)
    if proof.weights and proof.mass:
        yield f"  The mass under these weights is {proof.mass.text()}:"
        weights = proof.weights.items()
        yield from _capped([f"    {name} = {ratio_or_decimal_text(w)}" for name, w in weights])
    elif proof.verdict in ("feasible", "summable"):
        from dagmata.proofs.whole.summable import is_exact

        if is_exact(proof.automaton):
            yield "  No weights were found whose mass can be shown to be 1."
        else:
            yield "  No weights are computed for an automaton with repeats or label classes."


def _abridged(line: str) -> str:
    """Shorten a transition with very many optional edges, keeping what is around its label."""
    if len(line) <= 160:
        return line
    left, arrow, right = re.split(r"( -[\[<].*[\]>]-> )", line, maxsplit=1, flags=re.DOTALL)
    left, right = (
        side if len(side) <= 70 else f"{side[:70].rpartition(', ')[0] or side[:70]}, ...{side[-1]}"
        for side in (left, right)
    )
    return left + arrow + right


def _capped(lines: list[str]) -> list[str]:
    rest = len(lines) - _MOST_LISTED
    return lines if rest <= 1 else [*lines[:_MOST_LISTED], f"    and {rest:,} more; see --json"]


def _blow_up_lines(proof: "WholeProof", blow_up: "BlowUp") -> Iterator[str]:
    yield from _PARAGRAPH.wrap(blow_up.account)
    transitions = dict(zip(proof.automaton.names, proof.automaton.transitions, strict=True))
    rules = (f"    {name}: {transitions[name].rule}" for name in blow_up.transitions)
    yield from _capped([_abridged(line) for line in rules])
    if blow_up.family:
        marks = f"; * marks the {blow_up.state} edges that can trade targets" * bool(blow_up.state)
        yield f"  The first graphs, as label#node{marks}:"
    for example in blow_up.family:
        yield from _example_lines(example)


def _example_lines(example: "ExampleGraph") -> Iterator[str]:
    graph = example.graph
    line = f"    {graph.id}:"
    if len(graph.edges) > _MOST_EDGES:
        yield f"{line} {len(graph.labels):,} nodes and {len(graph.edges):,} edges; see --json"
        return
    nodes = [f"{label}#{node}" for node, label in enumerate(graph.labels)]
    items = [
        f"{nodes[source]} -{example.run[edge]}{'*' * (edge in example.piling)}-> {nodes[target]}"
        for edge, (source, target) in sorted(enumerate(graph.edges), key=lambda item: item[1])
    ]
    for item in items or nodes:
        if len(line) + len(item) > 94 and line.endswith(","):
            yield line
            line = " " * 8
        line += f" {item},"
    yield line.removesuffix(",")
