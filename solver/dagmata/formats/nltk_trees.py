"""Conversion to and from ``nltk.Tree``, at any depth."""

from typing import Any

from dagmata.core.errors import InputError
from dagmata.trees.tree import Tree


def from_nltk(tree: Any) -> Tree:
    """Convert an ``nltk.Tree``. A ``(word, tag)`` leaf from a chunker becomes ``(tag word)``."""
    labels: list[str] = []
    ranks: list[int] = []
    agenda = [tree]
    while agenda:
        node = agenda.pop()
        if isinstance(node, str):
            labels.append(node)
            ranks.append(0)
        elif isinstance(node, tuple) and len(node) == 2:
            labels += str(node[1]), str(node[0])
            ranks += 1, 0
        elif hasattr(node, "label") and (len(node) or not node.label()):
            labels.append(str(node.label()))
            ranks.append(len(node))
            agenda += reversed(node)
        else:
            raise InputError(f"{node!r:.60} is neither a word nor a tree with children")
    return Tree(tuple(labels), tuple(ranks))


def to_nltk(tree: Tree) -> Any:
    """Convert to an ``nltk.Tree``; a lone leaf becomes a string."""
    from nltk import Tree as NltkTree

    return tree.fold(lambda label, below: NltkTree(label, below) if below or not label else label)
