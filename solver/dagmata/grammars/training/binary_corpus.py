"""Binarised trees as arrays. Each has one derivation in the treebank's own grammar."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count

import numpy as np

from dagmata.learning.arrays import Floats, Ints, offsets, segments, sums
from dagmata.learning.hypergraph import Hypergraph
from dagmata.learning.likelihood import Likelihood
from dagmata.learning.table import Backbone, RuleTable, Schema
from dagmata.trees.tree import Tree
from dagmata.trees.treebank import ROOT

# Higher subtrees are seldom equal, and each level costs a pass.
_SHARED_HEIGHT = 24


class BinaryCorpus:
    """The nodes of some trees in preorder, less the words, and the rule at each.

    A tag's symbol is its stem. The backbone goes on from ``known``, whose numbers stay.
    """

    def __init__(
        self, trees: Sequence[Tree], stem_of: Callable[[str], str], known: Backbone | None = None
    ) -> None:
        texts = list(chain.from_iterable(tree.labels for tree in trees))
        number: dict[str, int] = defaultdict(count().__next__)
        labels = np.fromiter(map(number.__getitem__, texts), np.int64, len(texts))
        self._texts = list(number)
        ranks = np.frombuffer(b"".join(bytes(tree.ranks) for tree in trees), np.uint8)
        nodes = np.flatnonzero(ranks)
        self._rank = np.where(ranks[nodes + 1] > 0, ranks[nodes], 0).astype(np.int64)
        self._label, self._word = labels[nodes], labels[nodes + 1]
        lengths = np.array([len(tree.ranks) for tree in trees], np.int64)
        self._first = np.searchsorted(nodes, offsets(lengths))
        self.counts: Floats = np.array([tree.count for tree in trees], float)
        self.tree = np.repeat(np.arange(len(trees)), np.diff(self._first))
        self.leaves = np.flatnonzero(self._rank == 0)
        self.starts_sentence = np.diff(self.tree[self.leaves], prepend=-1) != 0
        """Which of the leaves are first in their trees."""

        symbols = dict(zip(known.symbols if known else [ROOT], count(), strict=False))
        kind = 2 * self._label + (self._rank == 0)
        kinds = np.flatnonzero(np.bincount(kind))
        names = [(stem_of if k % 2 else str)(self._texts[k // 2]) for k in kinds.tolist()]
        symbols.update(zip(sorted({*names} - symbols.keys()), count(len(symbols)), strict=False))
        symbol_of_kind = np.zeros(2 * len(number), np.int64)
        symbol_of_kind[kinds] = [symbols[name] for name in names]
        self._symbol = symbol_of_kind[kind]
        self._right = self._right_children()
        schemas = dict(zip(known.schemas if known else (), count(), strict=False))
        found, rule = self._rules(list(symbols))
        self.schema = np.array([schemas.setdefault(s, len(schemas)) for s in found], int)[rule]
        self.backbone = Backbone(tuple(symbols), tuple(schemas))

    def _right_children(self) -> Ints:
        """Find the next node with as many subtrees to come; it is a binary node's right child."""
        to_come = np.cumsum(self._rank - 1) - self._rank + 1 + self.tree
        order = np.argsort(to_come.astype(np.min_scalar_type(to_come.max(initial=0))), stable=True)
        following = np.zeros(len(order), np.int64)
        following[order[:-1]] = order[1:]
        return following

    def _rules(self, names: list[str]) -> tuple[list[Schema], Ints]:
        """Return the distinct rules, those of phrases first, and which of them each node has."""
        symbol, rank, texts = self._symbol, self._rank, self._texts
        left, right = np.roll(symbol, -1), np.where(rank == 2, symbol[self._right], len(names))
        keys = (symbol * len(names) + left) * (len(names) + 1) + right
        words = self._label[self.leaves] * len(texts) + self._word[self.leaves]
        keys[self.leaves] = keys.max(initial=0) + 1 + words
        distinct, rule = np.unique(keys, return_inverse=True)
        example = np.zeros(len(distinct), np.int64)
        example[rule] = np.arange(len(rule))
        columns = symbol, rank, left, right, self._label, self._word
        schemas = [
            Schema(head, (names[head], *tails[:n]), (n, *(0,) * n))
            if n
            else Schema(head, (texts[tag], texts[word]), (1, 0))
            for head, n, *tails, tag, word in np.stack([c[example] for c in columns], 1).tolist()
        ]
        return schemas, rule

    def word_counts(self) -> dict[tuple[str, str, bool], float]:
        """Count each word with each tag, at the start of a sentence or not."""
        key = 2 * self.schema[self.leaves] + self.starts_sentence
        totals = sums(key, self.counts[self.tree[self.leaves]])
        keys = np.flatnonzero(totals)
        labels = (self.backbone.schemas[number].labels for number in (keys // 2).tolist())
        rows = zip(labels, (keys % 2 == 1).tolist(), totals[keys].tolist(), strict=True)
        return {(str(word), str(tag), first): total for (tag, word), first, total in rows}

    def neighbours(self) -> Iterator[tuple[str, str, str, float]]:
        """Yield each word and tag with the tag that follows, and how often that is."""
        follows = np.flatnonzero(~self.starts_sentence)
        before, after = self.leaves[follows - 1], self.leaves[follows]
        keys = self.schema[before] * len(self._texts) + self._label[after]
        keys, key = np.unique(keys, return_inverse=True)
        totals = sums(key, self.counts[self.tree[after]])
        for each, total in zip(keys.tolist(), totals.tolist(), strict=True):
            schema, label = divmod(each, len(self._texts))
            tag, word = self.backbone.schemas[schema].labels
            yield str(word), str(tag), self._texts[label], total

    def relative_frequencies(self) -> RuleTable:
        """Return the treebank's own grammar."""
        counts = sums(self.schema, self.counts[self.tree], len(self.backbone.schemas))
        heads = self.backbone.signatures[:, 0]
        return RuleTable.unsplit(self.backbone, counts / sums(heads, counts)[heads].clip(1e-300))

    def longest_chain(self) -> int:
        """Return the most unary rules above one another, and at least 1."""
        others = np.flatnonzero(self._rank != 1)
        return max(1, int(np.diff(others, prepend=-1).max(initial=0)) - 1)

    def likelihood(self, jobs: int) -> Likelihood:
        """Make the trees ready to be weighed by any split of the backbone."""
        nodes = len(self._rank) + len(self.leaves)
        return Likelihood(self._derive, range(len(self.counts)), self.counts, nodes, jobs)

    def _derive(self, trees: Sequence[int], share: bool) -> tuple[Hypergraph, Ints]:
        chosen = np.array(trees, np.int64)
        owner, place = segments(np.diff(self._first)[chosen])
        nodes, own = self._first[chosen][owner] + place, np.arange(len(place))
        rank, schema = self._rank[nodes], self.schema[nodes]
        # A child that a node lacks is the node past the last, which is its own item from the start.
        left = np.where(rank > 0, own + 1, len(own))
        right = np.where(rank > 1, own + self._right[nodes] - nodes, len(own))
        item = np.append(np.full(len(own), -1), 0)
        waiting, examples, items = own, [own[:0]], 0
        for _ in range(_SHARED_HEIGHT if share else 0):
            is_ready = (item[left[waiting]] >= 0) & (item[right[waiting]] >= 0)
            ready, waiting = waiting[is_ready], waiting[~is_ready]
            below = item[left[ready]] * len(item) + item[right[ready]]
            keys = np.unique(below, return_inverse=True)[1] * len(self.backbone.schemas)
            _, firsts, same = np.unique(keys + schema[ready], True, True)
            item[ready] = items + same
            examples.append(ready[firsts])
            items += len(firsts)
        item[waiting[::-1]] = items + np.arange(len(waiting))
        edges = np.concatenate([*examples, waiting[::-1]])
        children = np.stack([left[edges], right[edges]], axis=1)
        tails = item[children[children < len(own)]]
        columns = self._symbol[nodes[edges]], item[edges], schema[edges], rank[edges], tails
        return Hypergraph.of(*columns, np.zeros(len(edges))), item[own[place == 0]]
