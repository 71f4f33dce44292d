"""The labels of whole trees: making them plain, and what they leave in doubt."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress, pairwise
from operator import mul

from dagmata.core.text import abridged
from dagmata.trees.conventions import SEPARATORS, Conventions, Scheme
from dagmata.trees.tree import Tree

# In many treebanks such a phrase always has a function, so its stem need not stand alone.
_USUAL_CATEGORY = re.compile(r"[CW]?(?:(?:ADJ|ADV|AV|[ACDINPQV])P|S|SBAR)")
_OTHER_SEPARATOR = re.compile(r"([^\W_]+)([*:;#/|~!])[^\W_]")


def phrase_labels(trees: Iterable[Tree]) -> set[str]:
    """Return the labels of the nodes whose first child is not a word."""
    labels: set[str] = set()
    for tree in trees:
        labels.update(compress(tree.labels, map(mul, tree.ranks, tree.ranks[1:])))
    return labels


def with_plain_labels(tree: Tree) -> Tree:
    """Drop the indices, features and extensions of labels, which other parsers would learn."""
    conventions = tree.conventions or Conventions()
    labels = list(tree.labels)
    for node, (rank, below) in enumerate(pairwise(tree.ranks)):
        if rank == 1 and not below:
            labels[node] = conventions.tag(labels[node])
        elif rank:
            labels[node] = conventions.category(labels[node], function_tags=True)
    return tree.reshaped(labels, tree.ranks)


def doubts(labels: Iterable[str], conventions: Conventions, function_tags: bool) -> Iterator[str]:
    """Yield a note where labels may have been cut that are whole, or left whole that are not.

    >>> print(*doubts(["GET-TIME", "GET-DATE", "NP", "NP-SBJ", "NP-OBJ"], Conventions(), False))
    GET-DATE, GET-TIME count as GET, which never stands alone; --function-tags keeps them apart
    """
    if function_tags or conventions.separators is not None:
        return
    members: dict[str, set[str]] = defaultdict(set)
    for label in labels:
        members[conventions.category(label)].add(conventions.category(label, True))
    # In the other families it is usual that a clause, or any phrase, always has a function.
    if conventions.scheme in (None, Scheme.PENN):
        merged = {
            stem: group
            for stem, group in members.items()
            if len(group) > 1 and stem not in group and not _USUAL_CATEGORY.fullmatch(stem)
        }
        if merged:
            names = abridged(sorted(set().union(*merged.values())))
            verb = "stand" if len(merged) > 1 else "stands"
            yield (
                f"{names} count as {abridged(sorted(merged))}, which never {verb} alone; "
                "--function-tags keeps them apart"
            )
    marked: dict[tuple[str, str], list[str]] = defaultdict(list)
    for category in sorted(members):
        if found := _OTHER_SEPARATOR.match(category):
            marked[found[1], found[2]].append(category)
    for (stem, mark), group in marked.items():
        if len(group) + (stem in members) > 1:
            yield (
                f"labels such as {abridged(group, 3)} are taken whole; "
                f"if {mark} starts a function tag, give --separators '{mark}{SEPARATORS}'"
            )
            return
