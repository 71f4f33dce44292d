"""Reading the best derivations off a forest. Each is given as its edges, in preorder."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from dagmata.core.k_best import Option, ranked
from dagmata.learning.arrays import Floats, Ints, offsets, segments
from dagmata.learning.hypergraph import Hypergraph
from dagmata.learning.inside_outside import Leaves
from dagmata.learning.simd import kernel
from dagmata.learning.table import RuleTable

# One grammar of a product may rule an edge out, but the others can then still rank the trees.
_LEAST_POSTERIOR = 1e-100

_State = tuple[int, int]


def max_rule_scores(posteriors: Sequence[Floats], is_free: np.typing.NDArray[np.bool_]) -> Floats:
    """Score each edge by its posteriors under several grammars. Some are no rules, and are free."""
    votes = np.array(posteriors)
    scores: Floats = np.log(np.maximum(votes, _LEAST_POSTERIOR)).mean(axis=0)
    scores[is_free] = 0
    scores[~votes.any(axis=0)] = -np.inf
    return scores


class EdgeDecoder:
    """Ranks derivations by a sum of scores on their edges, as max-rule decoding does."""

    def __init__(self, forest: Hypergraph, leaves: Ints, scores: Floats) -> None:
        through, best = scores.copy(), np.full(len(forest.symbol), -np.inf)
        best[leaves] = 0
        _add_best_tails(forest, through, best)
        edges = np.flatnonzero(through > -np.inf)
        edges = edges[np.lexsort((-through[edges], forest.head[edges]))]
        first = offsets(np.bincount(forest.head[edges], minlength=len(forest.symbol)))
        # Memory views give Python numbers, faster than arrays do.
        self._through, self._edges, self._first = through.data, edges.data, first.data
        self._first_tail, self._tails = forest.first_tail.data, forest.tails.data

    def derivations(self, root: int) -> Iterator[tuple[float, list[int]]]:
        """Yield the root's derivations with their scores, best first."""
        return ranked(root, self._option)

    def _option(self, item: int, choice: int) -> Option[int, int] | None:
        first = self._first
        if first[item] + choice >= first[item + 1]:
            return None
        edge = self._edges[first[item] + choice]
        tails = self._tails[self._first_tail[edge] : self._first_tail[edge + 1]].tolist()
        is_over_leaf = first[tails[0]] == first[tails[0] + 1]
        return self._through[edge], edge, () if is_over_leaf else tails


@kernel
def _add_best_tails(forest: Hypergraph, scores: Floats, best: Floats) -> None:
    for edge in range(len(scores)):
        for tail in range(forest.first_tail[edge], forest.first_tail[edge + 1]):
            scores[edge] += best[forest.tails[tail]]
        if scores[edge] > best[forest.head[edge]]:
            best[forest.head[edge]] = scores[edge]


class ViterbiDecoder:
    """Ranks derivations over substates by their log-probability."""

    def __init__(self, forest: Hypergraph, leaves: Leaves, table: RuleTable) -> None:
        self._forest, self._substates = forest, table.substates
        self._first_rule = np.searchsorted(table.schema, np.arange(len(table.backbone.schemas) + 1))
        self._place = offsets(table.sizes[forest.symbol])
        self._best = np.full(self._place[-1], -np.inf)
        leaf, substate = segments(table.sizes[forest.symbol[leaves.items]])
        with np.errstate(divide="ignore"):
            self._log_weights = np.log(table.weights)
            self._best[self._place[leaves.items][leaf] + substate] = np.log(leaves.weights)
        _viterbi(
            forest, self._first_rule, self._substates, self._log_weights, self._place, self._best
        )
        self._edges = np.argsort(forest.head, kind="stable")
        self._first_edge = offsets(np.bincount(forest.head, minlength=len(forest.symbol)))
        self._options: dict[_State, tuple[Floats, Ints, Ints]] = {}

    def derivations(self, root: int) -> Iterator[tuple[float, list[tuple[int, int]]]]:
        """Yield log-probabilities, best first, with each edge and the substate of its head."""
        self._options.clear()
        return ranked((root, 0), self._option)

    def _tails(self, edge: int) -> Ints:
        return self._forest.tails[self._forest.first_tail[edge] : self._forest.first_tail[edge + 1]]

    def _option(self, node: _State, choice: int) -> Option[tuple[int, int], _State] | None:
        item, substate = node
        if self._best[self._place[item] + substate] == -math.inf:
            return None
        if node not in self._options:
            self._options[node] = self._sorted_options(item, substate)
        scores, edges, rules = self._options[node]
        if choice >= len(scores) or scores[choice] == -math.inf:
            return None
        edge, first = int(edges[choice]), self._first_edge
        tails = zip(
            self._tails(edge).tolist(), self._substates[rules[choice], 1:].tolist(), strict=False
        )
        inner = [(tail, part) for tail, part in tails if first[tail] < first[tail + 1]]
        return float(scores[choice]), (edge, substate), inner

    def _sorted_options(self, item: int, substate: int) -> tuple[Floats, Ints, Ints]:
        forest, edges = (
            self._forest,
            self._edges[self._first_edge[item] : self._first_edge[item + 1]],
        )
        first = self._first_rule[forest.schema[edges]]
        owner, position = segments(self._first_rule[forest.schema[edges] + 1] - first)
        rules = first[owner] + position
        fits = self._substates[rules, 0] == substate
        edges, rules = edges[owner[fits]], rules[fits]
        scores = self._log_weights[rules] + forest.bias[edges]
        for column in range(1, self._substates.shape[1]):
            at = forest.first_tail[edges] + (column - 1)
            has = at < forest.first_tail[edges + 1]
            places = self._place[forest.tails[at[has]]] + self._substates[rules[has], column]
            scores[has] += self._best[places]
        order = np.argsort(-scores, kind="stable")
        return scores[order], edges[order], rules[order]


@kernel
def _viterbi(
    forest: Hypergraph,
    first_rule: Ints,
    substates: Ints,
    log_weights: Floats,
    place: Ints,
    best: Floats,
) -> None:
    for edge in range(len(forest.head)):
        first = np.int64(forest.first_tail[edge])
        for rule in range(first_rule[forest.schema[edge]], first_rule[forest.schema[edge] + 1]):
            score = log_weights[rule] + forest.bias[edge]
            for column in range(forest.first_tail[edge + 1] - first):
                score += best[place[forest.tails[first + column]] + substates[rule, column + 1]]
            at = place[forest.head[edge]] + substates[rule, 0]
            if score > best[at]:
                best[at] = score
