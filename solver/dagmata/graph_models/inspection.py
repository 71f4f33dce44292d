"""What each substate of a model of graphs has learned."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from dagmata.core.errors import InputError
from dagmata.graph_models import tokens as t
from dagmata.graph_models.substates import LATER
from dagmata.learning.hierarchy import SplitGrammar

_POOLS = {t.TOP: "(root)", t.FRAME: "(rare-frame)", t.WORD: "(rare-concept)"}


@dataclass(frozen=True)
class GraphSubstate:
    """One state of a concept, before its first edge or after some edge.

    ``branch`` is its way down the split hierarchy, and ``count`` how often it is expected in
    training. ``after`` gives the shares of what leads to it: an edge from a parent, as in
    ``see-01 :ARG1``, or one of the concept's own. ``next`` gives the chances of what follows.
    """

    symbol: str
    name: str
    branch: str
    count: float
    after: tuple[tuple[str, float], ...]
    next: tuple[tuple[str, float], ...]


def describe_substates(
    grammar: SplitGrammar, symbols: Collection[str], top: int
) -> list[GraphSubstate]:
    """Describe the substates of some symbols, or of all."""
    table = grammar.table
    known, stages = zip(
        *(_named(table.backbone.symbols, s) for s in table.backbone.symbols), strict=True
    )
    if unknown := sorted(set(symbols) - set(known)):
        listed = " ".join(list(dict.fromkeys(known))[:150])
        raise InputError(f"the model has no symbol {unknown[0]}; it has {listed}")
    after: list[Counter[str]] = [Counter() for _ in grammar.paths]
    following: list[Counter[str]] = [Counter() for _ in grammar.paths]
    columns = [table.states(column).tolist() for column in range(table.substates.shape[1])]
    for number, weight, head, *tails in zip(
        table.schema.tolist(), table.weights.tolist(), *columns, strict=True
    ):
        schema = table.backbone.schemas[number]
        edge, count = t.shown(str(schema.labels[0])), weight * grammar.counts[head]
        step = edge
        if len(schema.tails) == 2:
            step += f" {known[schema.tails[0]]}"
            after[tails[0]][f"{known[schema.head]} {edge}" if schema.head else edge] += count
        if schema.tails:
            after[tails[len(schema.tails) - 1]][f"its {step}"] += count
        following[head][step] += weight

    def likeliest(weights: Counter[str]) -> tuple[tuple[str, float], ...]:
        return tuple((x, float(w / weights.total())) for x, w in weights.most_common(top) if w)

    states = [
        GraphSubstate(
            known[number],
            known[number] + stages[number] + (branch and f"_{branch}"),
            branch,
            float(grammar.counts[state]),
            likeliest(after[state]),
            likeliest(following[state]),
        )
        for state, (number, branch) in enumerate(
            zip(table.symbol_of_state, grammar.branches, strict=True)
        )
        if known[number] in symbols or (not symbols and following[state])
    ]
    return sorted(states, key=lambda state: state.symbol)


def _named(symbols: Sequence[str], symbol: str) -> tuple[str, str]:
    """Return a symbol's concept, and the edge that it follows, if any."""
    if not symbol.startswith(LATER):
        return _POOLS.get(symbol, symbol[1:]), ""
    concept, _, edge = symbol.removeprefix(LATER).partition(" ")
    return _named(symbols, symbols[int(concept)])[0], f" {t.shown(edge) if edge else '(rare-edge)'}"
