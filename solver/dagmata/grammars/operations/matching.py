"""Matching a backbone's schemas against trees, bottom up, into a forest."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dagmata.core.errors import TooCostlyError
from dagmata.grammars.operations.chains import close_backbone, is_chain
from dagmata.learning.arrays import Ints
from dagmata.learning.hypergraph import Hypergraph
from dagmata.learning.table import Backbone
from dagmata.trees.tree import Tree

MAX_EDGES = 20_000_000
"""The most rule applications in the forest of one share of a corpus."""

# The patterns that match a subtree, each with the items at its symbols. A pattern is a symbol or,
# numbered after those, a part of some schema's right side.
_Matches = dict[int, tuple[int, ...]]


class Matcher:
    """An index of a backbone's right sides. Its forests use the schemas of ``self.closed``."""

    def __init__(self, backbone: Backbone) -> None:
        self.closed = close_backbone(backbone)
        # From a label and a rank, through the children's patterns, to the pattern of the whole.
        self._trie: dict[tuple[str, int], Any] = {}
        self._patterns = len(backbone.symbols)
        self._inner: set[int] = set()
        self._schemas: dict[int, list[tuple[int, int]]] = {}
        self._steps: dict[int, list[tuple[int, int]]] = {}
        self._chained = {schema.head for schema in backbone.schemas if is_chain(schema)}
        for number, schema in enumerate(self.closed.schemas):
            if number >= len(backbone.schemas):
                self._steps.setdefault(schema.tails[0], []).append((number, schema.head))
            elif not is_chain(schema):
                pattern = self._index(schema.labels, schema.ranks)
                self._schemas.setdefault(pattern, []).append((number, schema.head))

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

    def match(self, trees: Sequence[Tree], share: bool) -> tuple[Hypergraph, Ints]:
        """Return the forest of the trees, and each tree's root item.

        With ``share``, equal subtrees have the same items. Item 0 has no edge: it is the root of
        every tree that the start symbol does not match.
        """
        symbols = [0]
        edges: list[int] = []
        tails: list[int] = []
        match_node = self._node_matcher(symbols, edges, tails)
        known: dict[object, int] = {}
        matches: list[_Matches] = []
        roots = []
        for tree in trees:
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
        head, schema, ranks = np.array(edges, np.int64).reshape(-1, 3).T
        forest = Hypergraph.of(symbols, head, schema, ranks, tails, np.zeros(len(head)))
        return forest, np.array(roots, np.int64)

    def _node_matcher(
        self, symbols: list[int], edges: list[int], all_tails: list[int]
    ) -> Callable[[tuple[Any, ...], list[_Matches]], _Matches]:
        trie, inner, schemas, steps = self._trie, self._inner, self._schemas, self._steps

        def add(found: _Matches, uses: Sequence[tuple[int, int]], tails: tuple[int, ...]) -> None:
            for schema, head in uses:
                if head not in found:
                    found[head] = (len(symbols),)
                    symbols.append(head)
                edges.extend((found[head][0], schema, len(tails)))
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
                add(found, schemas.get(pattern, ()), tails)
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
