"""The forests of many sentences in one hypergraph, weighed and pruned by ever finer grammars."""

from typing import NamedTuple

import numpy as np

from dagmata.grammars.parsing.grammar import Stage
from dagmata.grammars.parsing.words import Words
from dagmata.learning.arrays import Floats, Ints, segments, sums
from dagmata.learning.hypergraph import Hypergraph, pack
from dagmata.learning.inside_outside import Leaves, inside_outside


class Weighed(NamedTuple):
    """A forest under one grammar: each edge's posterior and each root's log-weight.

    Item ``i`` and each of its substates have the posteriors ``states[place[i] : place[i + 1]]``.
    """

    posteriors: Floats
    totals: Floats
    leaves: Leaves
    place: Ints
    states: Floats

    def substates(self, items: Ints) -> Floats:
        """Give each of these items a distribution over its substates, or zeros."""
        leaf, substate = segments(np.diff(self.place)[items].astype(np.int64))
        joint: Floats = self.states[self.place[items][leaf] + substate]
        joint /= sums(leaf, joint).clip(min=1e-307)[leaf]
        return joint

    def likeliest_substates(self, items: Ints) -> list[int]:
        """Return the substate of the largest posterior for each of these items."""
        return [int(self.states[self.place[i] : self.place[i + 1]].argmax()) for i in items]


class Forest:
    """A hypergraph in packs. ``position`` tells each leaf's word, and is -1 for other items.

    Each sentence's items lie together, and the first is its root.
    """

    def __init__(self, graph: Hypergraph, roots: Ints, position: Ints) -> None:
        self._packs = pack(graph)
        self.graph, self.roots, self.position = self._packs.forest, roots, position
        self.leaves = np.flatnonzero(position >= 0)
        self.tagged = position[self.leaves], graph.symbol[self.leaves]
        """The leaves' positions and symbols."""

    def weighed(self, stage: Stage, words: Words, member: int, cycle: int) -> Weighed:
        """Run inside-outside with one grammar's projection onto a cycle."""
        leaves = Leaves(self.leaves, words.substate_weights(*self.tagged, member, cycle))
        chart, outside = inside_outside(self._packs, stage.layout, self.roots, None, leaves=leaves)
        states = np.multiply(chart.values, outside.values, out=outside.values)
        return Weighed(outside.edge_counts, chart.scale[self.roots], leaves, chart.place, states)

    def posteriors_by_scores(self, unsplit: Stage, scores: Floats) -> Floats:
        """Return each edge's posterior if a tree's log-weight were the sum of its edges' scores."""
        packs = self._packs._replace(forest=self.graph._replace(bias=scores))
        layout = unsplit.layout._replace(weights=np.ones(len(unsplit.table.weights)))
        leaves = Leaves(self.leaves, np.ones(len(self.leaves)))
        return inside_outside(packs, layout, self.roots, None, leaves=leaves)[1].edge_counts

    def restricted(self, edges: Ints) -> "Forest":
        """Keep these edges, given in ascending order, and the items that they mention."""
        graph = self.graph.select(edges)
        kept = np.zeros(len(graph.symbol), bool)
        kept[graph.head] = kept[graph.tails] = kept[self.roots] = True
        graph, number = graph.renumbered(kept)
        return Forest(graph, number[self.roots], self.position[kept])
