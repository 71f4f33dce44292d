"""Canonical forms and symmetry counts of DAGs whose nodes carry marks.

A node's *mark* hashes its depth, its label and its parents' marks, so isomorphisms keep it. Marks
that all differ order the nodes canonically. Only graphs with equal marks need BLISS.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from math import factorial, prod
from typing import Any, NamedTuple

_DEPTH_SHIFT = 60
_HASH_MASK = (1 << _DEPTH_SHIFT) - 1

Arc = tuple[int, int, int]
"""An edge's source, target and colour."""


def mark(colour: int, parent_marks: list[int]) -> int:
    """Return a node's mark. Deeper nodes get larger ones."""
    parent_marks.sort()
    depth = (parent_marks[-1] >> _DEPTH_SHIFT) + 1 if parent_marks else 0
    return depth << _DEPTH_SHIFT | hash((colour, *parent_marks)) & _HASH_MASK


class ColouredGraph(NamedTuple):
    """A multigraph with comparable colours on its nodes, and numbers as colours on its edges."""

    colours: Sequence[Any]
    arcs: Sequence[Arc]

    def order(self) -> list[int]:
        """List the nodes in a canonical order, which is unique up to an automorphism."""
        nodes = range(len(self.colours))
        if len(set(self.colours)) == len(nodes):
            return sorted(nodes, key=self.colours.__getitem__)
        graph, palette = self._for_bliss()
        # igraph 1.0 lists the nodes in canonical order, whatever its docstring says.
        return [node for node in graph.canonical_permutation(color=palette) if node in nodes]

    def form(self) -> Hashable:
        """Return a value that two graphs share exactly when they are isomorphic."""
        colours, order = self.colours, self.order()
        nodes = range(len(colours))
        rank = sorted(nodes, key=order.__getitem__)
        arcs = sorted([(rank[source], rank[target], hue) for source, target, hue in self.arcs])
        return tuple([colours[node] for node in order]), tuple(arcs)

    def symmetries(self) -> int:
        """Count the automorphisms, those that only permute parallel edges included."""
        parallel = orderings(self.arcs) if len(set(self.arcs)) < len(self.arcs) else 1
        if len(set(self.colours)) == len(self.colours):
            return parallel
        graph, palette = self._for_bliss()
        return parallel * int(graph.count_automorphisms(color=palette))

    def _for_bliss(self) -> tuple[Any, list[int]]:
        """Return a simple graph, in which a node stands for each coloured or parallel bundle."""
        from igraph import GraphBase

        ranks = {colour: rank for rank, colour in enumerate(sorted(set(self.colours)))}
        palette = [ranks[colour] for colour in self.colours]
        edges = [(source, target) for source, target, hue in self.arcs if not hue]
        if len(set(edges)) < len(self.arcs):
            bundles: dict[tuple[int, int], tuple[int, ...]] = {}
            for source, target, hue in sorted(self.arcs):
                bundles[source, target] = (*bundles.get((source, target), ()), hue)
            kinds = sorted(set(bundles.values()))
            edges = []
            for (source, target), hues in bundles.items():
                if hues == (0,):
                    edges.append((source, target))
                else:
                    edges += (source, len(palette)), (len(palette), target)
                    palette.append(len(ranks) + kinds.index(hues))
        return GraphBase(len(palette), edges, True), palette


def orderings(items: Iterable[Hashable]) -> int:
    """Count the permutations that only exchange equal items."""
    return prod(map(factorial, Counter(items).values()))
