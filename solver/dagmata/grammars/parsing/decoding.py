"""Reading the best derivations off a forest. Each is given as its edges, in preorder."""

import math
from collections.abc import Iterator

import numpy as np

from dagmata.core.k_best import Option, ranked
from dagmata.learning.arrays import Floats, Ints, offsets
from dagmata.learning.hypergraph import Hypergraph
from dagmata.learning.simd import kernel
from dagmata.learning.table import RuleTable


class EdgeDecoder:
    """Ranks derivations by a sum of scores on their edges, as max-rule decoding does."""

    def __init__(self, forest: Hypergraph, scores: Floats) -> None:
        best = scores.copy()
        _add_best_tails(forest, best, np.full(len(forest.symbol), -np.inf))
        edges = np.flatnonzero(best > -np.inf)
        edges = edges[np.lexsort((-best[edges], forest.head[edges]))]
        first = offsets(np.bincount(forest.head[edges], minlength=len(forest.symbol)))
        # Memory views give Python numbers, faster than arrays do.
        self._best, self._edges, self._first = best.data, edges.data, first.data
        self._first_tail, self._tails = forest.first_tail.data, forest.tails.data

    def derivations(self, root: int) -> Iterator[tuple[float, list[int]]]:
        """Yield the root's derivations with their scores, best first."""
        return ranked(root, self._option)

    def _option(self, item: int, choice: int) -> Option[int, int] | None:
        place = self._first[item] + choice
        if place >= self._first[item + 1]:
            return None
        edge = self._edges[place]
        tails = self._tails[self._first_tail[edge] : self._first_tail[edge + 1]]
        return self._best[edge], edge, tails.tolist()


@kernel
def _add_best_tails(forest: Hypergraph, scores: Floats, best: Floats) -> None:
    for edge in range(len(scores)):
        for tail in range(forest.first_tail[edge], forest.first_tail[edge + 1]):
            scores[edge] += best[forest.tails[tail]]
        if scores[edge] > best[forest.head[edge]]:
            best[forest.head[edge]] = scores[edge]


class ViterbiDecoder:
    """Ranks derivations over substates by their log-probability."""

    def __init__(self, forest: Hypergraph, table: RuleTable) -> None:
        self._forest, self._substates = forest, table.substates
        self._first_rule = np.searchsorted(table.schema, np.arange(len(table.backbone.schemas) + 1))
        self._log_weights = np.log(
            table.weights, np.full_like(table.weights, -np.inf), where=table.weights > 0
        )
        self._place = offsets(table.sizes[forest.symbol])
        self._best = np.full(self._place[-1], -np.inf)
        _viterbi(
            forest, self._first_rule, self._substates, self._log_weights, self._place, self._best
        )
        self._edges = np.argsort(forest.head, kind="stable")
        self._first_edge = offsets(np.bincount(forest.head, minlength=len(forest.symbol)))
        self._options: dict[tuple[int, int], tuple[Floats, Ints, Ints]] = {}

    def derivations(self, root: int) -> Iterator[tuple[float, list[int]]]:
        """Yield the root's derivations with their log-probabilities, best first."""
        self._options.clear()
        return ranked((root, 0), self._option)

    def _tails(self, edge: int) -> Ints:
        return self._forest.tails[self._forest.first_tail[edge] : self._forest.first_tail[edge + 1]]

    def _option(self, node: tuple[int, int], choice: int) -> Option[int, tuple[int, int]] | None:
        item, substate = node
        if self._best[self._place[item] + substate] == -math.inf:
            return None
        if node not in self._options:
            self._options[node] = self._sorted_options(item, substate)
        scores, edges, rules = self._options[node]
        if choice >= len(scores) or scores[choice] == -math.inf:
            return None
        edge = int(edges[choice])
        tails = zip(
            self._tails(edge).tolist(), self._substates[rules[choice], 1:].tolist(), strict=False
        )
        return float(scores[choice]), edge, list(tails)

    def _sorted_options(self, item: int, substate: int) -> tuple[Floats, Ints, Ints]:
        parts = []
        for edge in self._edges[self._first_edge[item] : self._first_edge[item + 1]]:
            schema = self._forest.schema[edge]
            low, high = self._first_rule[schema : schema + 2]
            rules = low + np.flatnonzero(self._substates[low:high, 0] == substate)
            scores = self._log_weights[rules] + self._forest.bias[edge]
            for column, tail in enumerate(self._tails(edge), 1):
                scores += self._best[self._place[tail] + self._substates[rules, column]]
            parts.append((scores, np.full(len(rules), edge), rules))
        scores, edges, rules = map(np.concatenate, zip(*parts, strict=True))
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
