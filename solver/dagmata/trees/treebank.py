"""Between a treebank's trees and the binary trees that a parsing grammar is trained on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from dagmata.core.errors import InputError, OnError, pass_on
from dagmata.trees.conventions import Conventions
from dagmata.trees.tree import NO_WORDS, TRACE, Tree

ROOT = "ROOT"
WRAPPERS = frozenset({"", ROOT, "TOP", "VROOT", "S1"})
"""Root labels that only wrap a sentence."""

PART = "@"
"""Starts the label of a node that binarising adds. A real label like that gets a backslash."""


def wrapper_of(tree: Tree) -> str | None:
    """Return the label that wraps the tree, if one does."""
    return tree.label if tree.label in WRAPPERS else None


def pruned(
    tree: Tree, is_word: Callable[[str, str], bool], relabel: Callable[[str], str] = str
) -> tuple[list[str], list[int]]:
    """Return the labels and ranks without the tags over non-words, and the phrases left empty."""
    labels, ranks = tree.labels, tree.ranks
    # The result grows in reverse preorder. The stack says whether each finished subtree stays.
    new_labels: list[str] = []
    new_ranks: list[int] = []
    kept: list[bool] = []
    node = len(labels) - 1
    while node >= 0:
        rank = ranks[node]
        if rank:
            if rank > 1:
                children = sum(kept[-rank:])
                kept[-rank:] = (children > 0,)
                rank = children
            if kept[-1]:
                new_labels.append(relabel(labels[node]))
                new_ranks.append(rank)
        elif not node or ranks[node - 1] != 1:
            kept.append(labels[node] != "")
            if kept[-1]:
                new_labels.append(labels[node])
                new_ranks.append(0)
        else:
            node -= 1
            tag, leaf = labels[node], labels[node + 1]
            kept.append(is_word(tag, leaf))
            if kept[-1]:
                new_labels += leaf, relabel(tag)
                new_ranks += 0, 1
        node -= 1
    if not new_labels:
        return list(NO_WORDS.labels), list(NO_WORDS.ranks)
    return new_labels[::-1], new_ranks[::-1]


def binarize(
    tree: Tree, *, function_tags: bool = False, conventions: Conventions | None = None
) -> Tree:
    """Normalise a treebank tree and make it binary, as `train` does.

    Traces, X over X and, by default, function tags go; the root becomes ``ROOT``; and a phrase of
    more than two children branches left through nodes labelled ``@X``. A tree without words
    becomes ``(())``. Labels are read by the ``conventions``, by default the tree's own.

    >>> words = [Tree.of("DT", "a"), Tree.of("JJ", "low"), Tree.of("NN", "tide")]
    >>> print(binarize(Tree.of("NP-SBJ", *words, Tree.of("-NONE-", "*"))))
    (ROOT (NP (@NP (DT a) (JJ low)) (NN tide)))
    """
    tag_of, category_of = _spellings(conventions or tree.conventions, function_tags)
    labels, ranks = tree.labels, tree.ranks
    if tree.label in WRAPPERS:
        labels = (ROOT, *labels[1:])
    else:
        labels, ranks = (ROOT, *labels), (1, *ranks)
    if TRACE in labels or "" in labels:
        _require_tags(tree, labels, ranks)
        kept = pruned(Tree(labels, ranks), lambda tag, word: tag != TRACE and word != "")
        if (tuple(kept[0]), tuple(kept[1])) == (NO_WORDS.labels, NO_WORDS.ranks):
            return tree.reshaped(*kept)
        labels, ranks = tuple(kept[0]), tuple(kept[1])
    new_labels: list[str] = []
    new_ranks: list[int] = []
    # The label that the last node had, if it was a phrase of one child.
    above = None
    nodes = zip(labels, ranks, (*ranks[1:], 0), strict=True)
    for label, rank, next_rank in nodes:
        if rank == 1 and not next_rank and new_ranks:
            new_labels += tag_of(label), next(nodes)[0]
            new_ranks += 1, 0
            above = None
            continue
        if not rank:
            _require_tags(tree, labels, ranks)
        label = category_of(label)
        if label == above:
            del new_labels[-1], new_ranks[-1]
        new_labels.append(label)
        if rank > 2:
            new_labels += [PART + label] * (rank - 2)
            new_ranks += [2] * (rank - 1)
        else:
            new_ranks.append(rank)
        above = label if rank == 1 else None
    return tree.reshaped(new_labels, new_ranks)


def _require_tags(tree: Tree, labels: Sequence[str], ranks: Sequence[int]) -> None:
    for node, rank in enumerate(ranks):
        if not rank and (word := labels[node]) and (node < 2 or ranks[node - 1] != 1):
            raise tree.error(
                f"the word {word} has no tag of its own, as in (NN {word}); join the parts "
                "of one word with _, or use bare training, which takes any trees"
            )


@lru_cache(maxsize=16)
def _spellings(
    conventions: Conventions | None, function_tags: bool
) -> tuple[Callable[[str], str], Callable[[str], str]]:
    """Return what a tag and a phrase's label become, as functions that remember their answers."""
    known = conventions or Conventions()
    remembered = lru_cache(maxsize=1 << 16)
    return (
        remembered(lambda tag: protected(known.tag(tag))),
        remembered(lambda label: protected(known.category(label, function_tags))),
    )


def binarize_all(
    trees: Iterable[Tree],
    on_error: OnError,
    function_tags: bool,
    conventions: Conventions | None = None,
) -> Iterator[Tree]:
    """`binarize` each tree; an error is raised or goes to ``on_error``."""
    for tree in trees:
        try:
            yield binarize(tree, function_tags=function_tags, conventions=conventions)
        except InputError as error:
            pass_on(error, on_error)


def protected(label: str) -> str:
    """Return how a binarised tree spells a label of the treebank."""
    return "\\" + label if label.startswith((PART, "\\")) else label


def unbinarize(tree: Tree, wrapper: str | None = ROOT) -> Tree:
    """Splice out the ``@X`` nodes, and label the root ``wrapper``; None drops it if it can.

    >>> print(unbinarize(Tree.of("ROOT", Tree.of("@ROOT", "a", "b"), "c"), "TOP"))
    (TOP a b c)
    """
    labels: list[str] = []
    ranks: list[int] = []
    widths: list[int] = []
    for label, rank in zip(reversed(tree.labels), reversed(tree.ranks), strict=True):
        children = sum(widths[-rank:]) if rank else 0
        del widths[len(widths) - rank :]
        if rank and label.startswith(PART):
            widths.append(children)
        else:
            widths.append(1)
            labels.append(label.removeprefix("\\") if rank else label)
            ranks.append(children)
    if wrapper is None and ranks[-1] == 1:
        del labels[-1], ranks[-1]
    else:
        labels[-1] = wrapper or ""
    return tree.reshaped(reversed(labels), reversed(ranks))
