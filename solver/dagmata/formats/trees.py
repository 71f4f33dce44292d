"""Files of trees, in Penn brackets or in Tiburon's notation, and of sentences to parse."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dagmata.core.errors import InputError, OnError, pass_on
from dagmata.core.parallel import batches
from dagmata.formats.files import (
    FilePath,
    good_items,
    numbered_lines,
    read_lines,
    source_name,
    write_text,
)
from dagmata.formats.kinds import (
    Kind,
    TreeFormat,
    identify,
    is_comment,
    output_content,
    require_sentences,
    tree_format,
)
from dagmata.formats.penn import NOT_TEXT, UNREADABLE, Line, read_item, split_items
from dagmata.formats.tiburon import format_term, scan_tiburon
from dagmata.trees.cleaning import Cleaner, OnNote
from dagmata.trees.conventions import Conventions
from dagmata.trees.sentence import Sentence
from dagmata.trees.tree import Tree, fits_brackets


def read_trees(
    path: FilePath,
    *,
    format: str | None = None,
    conventions: Conventions | None = None,
    on_error: OnError = None,
    on_note: OnNote = lambda text: None,
) -> Iterator[Tree]:
    """Yield the trees of a file. A malformed one is raised, or passed to ``on_error``.

    Without a ``format``, ``.mrg``, ``.ptb`` and ``.psd`` files hold Penn brackets, and so does any
    other file whose first tree starts with a bracket. Trees come as they are written, except that
    those of a CorpusSearch treebank are cleaned, and ``on_note`` hears of it at the end.
    ``Conventions("penn")`` leaves any file as it is.
    """
    cleaner = Cleaner(conventions, keep_traces=True)
    yield from good_items(cleaner.items(scan_trees(path, format=format)), on_error)
    cleaner.report(on_note)


def scan_trees(path: FilePath, *, format: str | None = None) -> Iterator[Tree | InputError]:
    """Yield the trees of a file as written, with an error in the place of each malformed one."""
    path, _, format = identify(path, Kind.TREES, format=format)
    yield from _scan(read_lines(path, _unreadable), source_name(path), format)


def scan_parses(path: FilePath) -> tuple[list[Tree | InputError], list[int]]:
    """Return what `scan_trees` yields, and the numbers of the blank lines, which may be parses."""
    path, _, format = identify(path, Kind.TREES)
    lines = list(read_lines(path, _unreadable))
    blanks = [number for number, line in lines if not line.strip()]
    return list(_scan(lines, source_name(path), format)), blanks


class TreeChunk(NamedTuple):
    """The text of some whole trees. It pickles cheaply, and a worker can read it on its own."""

    items: list[list[Line]]
    source: str | None
    format: str | None

    def scan(self) -> Iterator[Tree | InputError]:
        """Yield what `scan_trees` does for this part of the file."""
        return _read(*self)


def tree_chunks(path: FilePath, size: int, *, format: str | None = None) -> Iterator[TreeChunk]:
    """Cut a file into chunks of about ``size`` trees, without building any."""
    path, _, format = identify(path, Kind.TREES, format=format)
    source = source_name(path)
    items = _split(read_lines(path, _unreadable), format)
    return (TreeChunk(batch, source, format) for batch in batches(items, size))


def parse_tree(text: str) -> Tree:
    """Read one tree in either notation.

    >>> parse_tree("(NP (NN fog))") == parse_tree("NP(NN(fog))")
    True
    """
    texts = (line.strip() for _, line in numbered_lines(text))
    format = tree_format(next((line for line in texts if line and not is_comment(line)), ""))
    trees = list(good_items(_scan(numbered_lines(text), None, format)))
    if len(trees) != 1:
        raise InputError(f"the text holds {len(trees)} trees, not one")
    return trees[0]


def format_tree(tree: Tree, format: str = TreeFormat.PENN) -> str:
    """Write a tree on one line. Only Tiburon's notation has room for its count."""
    if TreeFormat(format) is TreeFormat.TIBURON:
        return format_term(tree) + ("" if tree.count == 1 else f" # {float(tree.count)!r}")
    if tree.count != 1:
        raise tree.error("Penn brackets cannot hold a tree's count; use Tiburon's notation")
    if not (fits_brackets("".join(tree.labels)) and tree.ranks[0]):
        raise tree.error("Penn brackets cannot hold a lone leaf, or a label with a space")
    if "" in tree.labels[1:] and tree.ranks != (1, 0):
        raise tree.error("Penn brackets cannot hold an empty label below the root")
    return str(tree)


def write_trees(trees: Iterable[Tree], path: FilePath, *, format: str | None = None) -> None:
    """Write a tree a line, in Penn brackets unless ``format`` or the ending says otherwise."""
    by_ending = output_content(path, Kind.TREES).format
    notation = format or by_ending or TreeFormat.PENN
    write_text(path, (format_tree(tree, notation) + "\n" for tree in trees))


def format_sentence(tree: Tree, *, tagged: bool = False) -> str:
    """Write a tree's words as `read_sentences` reads them. A space inside one becomes ``_``."""
    tokens = [f"{word}/{tag}" if tagged and tag else word for word, tag in tree.tagged_tokens]
    line = " ".join(tokens)
    if line.split() == tokens or list(Sentence.of(line).words) == tokens:
        return line
    whole = (t if Sentence.of(t).words == (t,) else re.sub(r"\s", "_", t) for t in tokens)
    return " ".join(whole)


def read_sentences(
    path: FilePath, *, tagged: bool = False, on_error: OnError = None
) -> Iterator[Sentence]:
    """Yield a sentence for every line, even a blank one. See `Sentence.of` for ``tagged``.

    A line that is not UTF-8 is raised as an error, or passed to ``on_error`` and read as blank.
    """

    def blank(error: InputError) -> str:
        pass_on(error, on_error)
        return ""

    require_sentences(path)
    return (Sentence.of(line, tagged=tagged) for _, line in read_lines(path, blank))


def _split(lines: Iterable[Line], format: str | None) -> Iterator[list[Line]]:
    return ([line] for line in lines) if format == TreeFormat.TIBURON else split_items(lines)


def _scan(
    lines: Iterable[Line], source: str | None, format: str | None
) -> Iterator[Tree | InputError]:
    return _read(_split(lines, format), source, format)


def _read(
    items: Iterable[list[Line]], source: str | None, format: str | None
) -> Iterator[Tree | InputError]:
    is_penn = format != TreeFormat.TIBURON
    for item in items:
        if is_penn:
            yield from read_item(item, source)
        elif item[0][1] == UNREADABLE:
            yield InputError(NOT_TEXT, source, item[0][0])
        else:
            yield from scan_tiburon(item, source)


def _unreadable(error: InputError) -> str:
    return UNREADABLE
