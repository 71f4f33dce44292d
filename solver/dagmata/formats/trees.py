"""Files of trees, in Penn brackets or in Tiburon's notation."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from dagmata.choices import Choice
from dagmata.errors import InputError, OnError
from dagmata.formats.files import (
    FilePath,
    StandIn,
    format_suffix,
    good_items,
    numbered_lines,
    read_lines,
    source_name,
    write_text,
)
from dagmata.formats.penn import UNREADABLE, is_comment, scan_penn
from dagmata.formats.tiburon import format_term, scan_tiburon
from dagmata.trees.tree import Tree


class TreeFormat(Choice):
    """``(A b c)`` or ``A(b c)``."""

    PENN = "penn"
    TIBURON = "tiburon"


TREE_SUFFIXES = {".mrg": TreeFormat.PENN, ".ptb": TreeFormat.PENN, ".trees": TreeFormat.TIBURON}


def read_trees(
    path: FilePath, *, format: str | None = None, on_error: OnError = None
) -> Iterator[Tree]:
    """Yield the trees of a file. A malformed one is raised, or passed to ``on_error``.

    Without a ``format``, ``.mrg`` and ``.ptb`` files hold Penn brackets, and so does any other file
    whose first tree starts with a bracket.
    """
    return good_items(scan_trees(path, format=format), on_error)


def scan_trees(path: FilePath, *, format: str | None = None) -> Iterator[Tree | InputError]:
    """Yield the trees of a file, with an error in the place of each malformed one."""
    if format is None and TREE_SUFFIXES.get(format_suffix(path)) is TreeFormat.PENN:
        format = TreeFormat.PENN
    stand_in = StandIn(UNREADABLE)
    for item in _scan(read_lines(path, stand_in), source_name(path), format):
        yield stand_in.cause_of(item) if isinstance(item, InputError) else item


def starts_as_penn(path: FilePath) -> bool:
    """Whether a file opens with a bracket in a bracket, which no format of graphs does."""
    texts = (line.strip() for _, line in read_lines(path, lambda error: ""))
    try:
        start = " ".join(islice((text for text in texts if text and not is_comment(text)), 3))
    except InputError:
        return False
    return bool(re.match(r"\(\s*[^\s()/]*\s*\(", start))


def parse_tree(text: str) -> Tree:
    """Read one tree in either notation.

    >>> parse_tree("(NP (NN fog))") == parse_tree("NP(NN(fog))")
    True
    """
    trees = list(good_items(_scan(numbered_lines(text), None, None)))
    if len(trees) != 1:
        raise InputError(f"the text holds {len(trees)} trees, not one")
    return trees[0]


def format_tree(tree: Tree, format: str = TreeFormat.PENN) -> str:
    """Write a tree on one line. Only Tiburon's notation has room for its count."""
    if TreeFormat(format) is TreeFormat.TIBURON:
        return format_term(tree) + ("" if tree.count == 1 else f" # {float(tree.count)!r}")
    if tree.count != 1:
        raise tree.error("Penn brackets cannot hold a tree's count; use Tiburon's notation")
    if any(len(label.encode().split()) > 1 for label in tree.labels) or not tree.ranks[0]:
        raise tree.error("Penn brackets cannot hold a lone leaf, or a label with a space")
    return str(tree)


def write_trees(trees: Iterable[Tree], path: FilePath, *, format: str | None = None) -> None:
    """Write a tree a line, in Penn brackets unless ``format`` or the ending says otherwise."""
    notation = format or TREE_SUFFIXES.get(format_suffix(path), TreeFormat.PENN)
    write_text(path, (format_tree(tree, notation) + "\n" for tree in trees))


def _scan(
    lines: Iterator[tuple[int, str]], source: str | None, format: str | None
) -> Iterator[Tree | InputError]:
    opening = []
    if format is None:
        for number, line in lines:
            opening.append((number, line))
            if (text := line.lstrip()) and text != UNREADABLE and not is_comment(text):
                format = TreeFormat.PENN if text[0] == "(" else TreeFormat.TIBURON
                break
    scan = scan_tiburon if format and TreeFormat(format) is TreeFormat.TIBURON else scan_penn
    yield from scan(chain(opening, lines), source)
