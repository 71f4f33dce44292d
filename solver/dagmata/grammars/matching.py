"""Matching a backbone's shapes against trees, bottom up, into a forest."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dagmata.core.errors import TooCostlyError
from dagmata.grammars.arrays import Ints
from dagmata.grammars.chains import close_backbone
from dagmata.grammars.forest import Forest
from dagmata.grammars.table import Backbone
from dagmata.trees.tree import Tree

MAX_EDGES = 20_000_000
"""The most rule applications in the forest of one share of a corpus."""

# The patterns that match a subtree, each with the items at its symbols. A pattern is a symbol or,
# numbered after those, a part of some shape's right side.
_Matches = dict[int, tuple[int, ...]]


class Matcher:
    """An index of a backbone's right sides. Its forests use the shapes of ``self.closed``."""

    def __init__(self, backbone: Backbone) -> None:
        self.closed = close_backbone(backbone)
        # From a label and a rank, through the children's patterns, to the pattern of the whole.
        self._trie: dict[tuple[str, int], Any] = {}
        self._patterns = len(backbone.symbols)
        self._inner: set[int] = set()
        self._shapes: dict[int, list[tuple[int, int]]] = {}
        self._steps: dict[int, list[tuple[int, int]]] = {}
        self._chained = {shape.head for shape in backbone.shapes if shape.is_chain}
        for number, shape in enumerate(self.closed.shapes):
            if number >= len(backbone.shapes):
                self._steps.setdefault(shape.tails[0], []).append((number, shape.head))
            elif not shape.is_chain:
                pattern = self._index(shape.labels, shape.ranks)
                self._shapes.setdefault(pattern, []).append((number, shape.head))

    def _index(self, labels: Sequence[str | int], ranks: Sequence[int]) -> int:
        below: list[int] = []
        for label, rank in zip(reversed(labels), reversed(ranks), strict=True):
            if isinstance(label, int):
                below.append(label)
                continue
            node: dict[Any, Any] = self._trie
            key: object = (label, rank)
            for _ in range(rank):
                node, key = node.setdefault(key, {}), below.pop()
                self._inner.add(key)
            below.append(node.setdefault(key, self._patterns))
            self._patterns += 1
        return below[0]

    def match(self, trees: Sequence[Tree], *, share: bool = True) -> tuple[Forest, Ints, Ints]:
        """Return the forest of the trees, each tree's root item, and each tree's first new item.

        With ``share``, equal subtrees have the same items. Item 0 has no edge: it is the root of
        every tree that the start symbol does not match.
        """
        symbols = [0]
        edges: list[int] = []
        tails: list[int] = []
        match_node = self._node_matcher(symbols, edges, tails)
        known: dict[object, int] = {}
        matches: list[_Matches] = []
        roots, firsts = [], []
        for tree in trees:
            firsts.append(len(symbols))
            below: list[int] = []
            for label, rank in zip(reversed(tree.labels), reversed(tree.ranks), strict=True):
                key: Any
                if rank == 0:
                    key = (label,)
                elif rank == 1:
                    key = (label, below.pop())
                elif rank == 2:
                    key = (label, below.pop(), below.pop())
                else:
                    key = (label, *(below.pop() for _ in range(rank)))
                subtree = known.get(key)
                if subtree is None:
                    subtree = len(matches)
                    matches.append(match_node(key, matches))
                    if share:
                        known[key] = subtree
                below.append(subtree)
            roots.append(matches[below[0]].get(0, (0,))[0])
        head, shape, ranks = np.array(edges, np.int64).reshape(-1, 3).T
        forest = Forest.of(symbols, head, shape, ranks, tails, np.zeros(len(head)))
        return forest, np.array(roots, np.int64), np.array(firsts, np.int64)

    def _node_matcher(
        self, symbols: list[int], edges: list[int], all_tails: list[int]
    ) -> Callable[[tuple[Any, ...], list[_Matches]], _Matches]:
        trie, inner, shapes, steps = self._trie, self._inner, self._shapes, self._steps

        def add(found: _Matches, uses: Sequence[tuple[int, int]], tails: tuple[int, ...]) -> None:
            for shape, head in uses:
                if head not in found:
                    found[head] = (len(symbols),)
                    symbols.append(head)
                edges.extend((found[head][0], shape, len(tails)))
                all_tails.extend(tails)

        def match_node(key: tuple[Any, ...], matches: list[_Matches]) -> _Matches:
            found: _Matches = {}
            node = trie.get((key[0], len(key) - 1))
            if node is None:
                return found
            partial: list[tuple[Any, tuple[int, ...]]] = [(node, ())]
            for child in key[1:]:
                options, longer = matches[child], []
                for node, tails in partial:
                    for pattern in options if len(options) <= len(node) else node:
                        if pattern in node and pattern in options:
                            longer.append((node[pattern], tails + options[pattern]))
                partial = longer
            for pattern, tails in partial:
                if pattern in inner:
                    found[pattern] = tails
                add(found, shapes.get(pattern, ()), tails)
            if self._chained:
                direct, found = found, {p: found[p] for p in found if p not in self._chained}
                for pattern, tails in direct.items():
                    add(found, steps.get(pattern, ()), tails)
            if len(edges) > 3 * MAX_EDGES:
                raise TooCostlyError(
                    f"the grammar's rules match these trees in over {MAX_EDGES:,} places; "
                    "use fewer states or smaller trees"
                )
            return found

        return match_node
