"""Ordered, labelled trees, stored flat so that depth costs no recursion."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate, compress
from operator import not_
from os import PathLike
from typing import TypeVar

from dagmata.core.errors import InputError
from dagmata.core.notebook import Pictured
from dagmata.trees.conventions import Conventions

Value = TypeVar("Value")

_UNWRITABLE = re.compile("[\\s\0\ud800-\udfff]", re.ASCII)

TRACE = "-NONE-"
"""The tag of a treebank's empty elements, whose leaves are not words."""


@dataclass(frozen=True, slots=True, repr=False)
class Tree(Pictured):
    """An immutable tree: the label and the number of children of each node, in preorder.

    ``count`` is the tree's weight in a corpus; ``source`` and ``line`` say where it was read,
    and ``conventions`` by which, if any were given or found.
    Trees are equal when labels and shapes are.

    >>> tree = Tree.of("NP", Tree.of("DT", "a"), Tree.of("NN", "bell"))
    >>> print(tree)
    (NP (DT a) (NN bell))
    >>> tree.tokens, tree.children[1].label
    (('a', 'bell'), 'NN')
    """

    labels: tuple[str, ...]
    ranks: tuple[int, ...]
    count: float = field(default=1.0, compare=False)
    source: str | None = field(default=None, compare=False)
    line: int | None = field(default=None, compare=False)
    conventions: Conventions | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if not len(self.labels) == len(self.ranks) == sum(self.ranks) + 1:
            raise InputError("the labels and ranks are not those of one tree in preorder")
        if not 0 <= self.count < math.inf:
            raise self.error(f"the count {self.count} is not a finite number from 0 up")

    @staticmethod
    def of(label: str, *children: "Tree | str") -> "Tree":
        """Build a tree from its root's label and its children; a string is a leaf."""
        labels, ranks = [label], [len(children)]
        for child in children:
            labels += (child,) if isinstance(child, str) else child.labels
            ranks += (0,) if isinstance(child, str) else child.ranks
        return Tree(tuple(labels), tuple(ranks))

    @property
    def label(self) -> str:
        """The label of the root."""
        return self.labels[0]

    @property
    def children(self) -> tuple["Tree", ...]:
        """The subtrees below the root."""
        children = []
        start, waiting = 1, self.ranks[0]
        for end, unread in enumerate(accumulate((r - 1 for r in self.ranks), initial=1)):
            if end > start and unread < waiting:
                children.append(Tree(self.labels[start:end], self.ranks[start:end]))
                start, waiting = end, unread
        return tuple(children)

    @property
    def leaves(self) -> tuple[str, ...]:
        """The labels of all leaves, left to right."""
        return tuple(compress(self.labels, map(not_, self.ranks)))

    @property
    def tokens(self) -> tuple[str, ...]:
        """The words: the leaves, without traces and the ``()`` of a failed parse."""
        if TRACE in self.labels:
            return tuple(word for word, _ in self.tagged_tokens)
        return tuple(filter(None, self.leaves))

    @property
    def tagged_tokens(self) -> tuple[tuple[str, str], ...]:
        """Each word with its tag, which is empty unless the word is an only child."""
        labels, ranks = self.labels, self.ranks
        pairs = [
            (labels[node], labels[node - 1] if ranks[node - 1] == 1 else "")
            for node in compress(range(len(ranks)), map(not_, ranks))
        ]
        return tuple([pair for pair in pairs if pair[0] and pair[1] != TRACE])

    @property
    def is_tagged(self) -> bool:
        """Whether every leaf is an only child, and not the root's."""
        above_leaves = set(compress(self.ranks, map(not_, self.ranks[1:])))
        return above_leaves == {1} and len(self.ranks) > 2

    def nodes(self) -> Iterator[tuple[str, int]]:
        """Yield each node's label and rank, in preorder."""
        return zip(self.labels, self.ranks, strict=True)

    def fold(self, combine: Callable[[str, list[Value]], Value]) -> Value:
        """Compute a value for each node from its label and its children's values.

        Nodes are visited children first, from right to left.

        >>> Tree.of("a", Tree.of("b", "c"), "d").fold(lambda _, below: 1 + max(below, default=0))
        3
        """
        values: list[Value] = []
        for label, rank in zip(reversed(self.labels), reversed(self.ranks), strict=True):
            if rank:
                values[-rank:] = (combine(label, values[: -rank - 1 : -1]),)
            else:
                values.append(combine(label, []))
        return values[0]

    def reshaped(self, labels: Iterable[str], ranks: Iterable[int]) -> "Tree":
        """Return another tree with this one's count and origin."""
        origin = self.source, self.line, self.conventions
        return Tree(tuple(labels), tuple(ranks), self.count, *origin)

    def error(self, cause: str) -> InputError:
        """Return an error that points to where the tree was read."""
        return InputError(cause, self.source, self.line)

    def spell(self, opening: Callable[[str], str], leaf: Callable[[str], str]) -> str:
        """Write the tree in a bracket notation, given the texts that open a node and a leaf."""
        pieces: list[str] = []
        unwritten: list[int] = []
        for label, rank in self.nodes():
            if rank:
                pieces.append(opening(label))
                unwritten.append(rank)
                continue
            pieces.append(leaf(label))
            while unwritten and unwritten[-1] == 1:
                unwritten.pop()
                pieces.append(")")
            if unwritten:
                unwritten[-1] -= 1
                pieces.append(" ")
        return "".join(pieces)

    def __str__(self) -> str:
        if self.labels == ("", ""):
            return "(())"
        return self.spell(lambda label: f"({escape(label)} ", lambda word: escape(word) or "()")

    def __repr__(self) -> str:
        return f"<Tree {self}>"


NO_WORDS = Tree(("", ""), (1, 0))
"""``(())``: a failed parse, or what cleaning leaves of a tree without words."""

Corpus = Iterable[Tree] | Mapping[Tree, float]
"""Trees, each with its own ``count``, or a mapping from trees to counts."""


def counted_trees(corpus: Corpus) -> list[Tree]:
    """List the trees of a corpus that have a positive count."""
    if isinstance(corpus, str | PathLike | Tree):
        raise InputError("a corpus is a collection of trees, such as read_trees(path) gives")
    if isinstance(corpus, Mapping):
        corpus = [replace(tree, count=count) for tree, count in corpus.items()]
    return [tree for tree in corpus if tree.count]


def fits_brackets(label: str) -> bool:
    """Whether a word or a label reads back from Penn brackets, which have no quotes."""
    return not _UNWRITABLE.search(label)


def escape(word: str) -> str:
    """Write round brackets as treebanks do.

    >>> escape(":-)")
    ':--RRB-'
    """
    return word.replace("(", "-LRB-").replace(")", "-RRB-")
