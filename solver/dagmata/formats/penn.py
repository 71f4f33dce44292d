"""Penn Treebank brackets: ``(S (NP (NNS Gulls)) (VP (VBP cry)))``."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from sys import intern
from typing import NamedTuple

from dagmata.core.errors import InputError
from dagmata.formats.kinds import is_comment
from dagmata.trees.tree import Tree
from dagmata.trees.treebank import WRAPPERS

Line = tuple[int, str]

UNREADABLE = '"\0'
"""Stands for a line that is not text. It is a fault in either notation of trees."""

NOT_TEXT = "this is not UTF-8 text; save it as UTF-8"

_TOKEN = re.compile(r"[^\s)]+|\)", re.ASCII)
_WRAPPER = re.compile(rf"\(\s*(?:{'|'.join(sorted(WRAPPERS))})\s*\(|\((?:ROOT|TOP)\s*$")
_COMMENT_ENDS = {"/*": "*/", "/~*": "*~/", "<+": "+>", "//": ""}
"""CorpusSearch's comments. All but the last may run over lines."""
_COMMENTS = tuple(_COMMENT_ENDS)


def split_items(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Group lines so that a missing or an extra bracket spoils one tree, not its neighbours."""
    return _records(iter(lines))


def read_item(item: list[Line], source: str | None) -> list[Tree] | list[InputError]:
    """Return the trees on a group of lines, mostly one, or else an error."""
    try:
        return _trees(item, source)
    except InputError as error:
        return [error]


def _records(lines: Iterator[Line], trust_layout: bool = False) -> Iterator[list[Line]]:
    record: list[Line] = []
    openings: set[str] = set()
    depth = margin = 0
    # Whether the record began as a tree a line, or an indented tree, does. If not, it says nothing
    # that a later line starts at the margin.
    has_layout = False
    for number, line in lines:
        text = line.lstrip()
        if depth <= 0 and text.startswith(_COMMENTS):
            number, line = _after_comments(text, number, lines)
            text = line
        if not text or (depth <= 0 and text[0] != "(" and is_comment(text)):
            continue
        indent = len(line) - len(text)
        has_layout |= len(record) == 1 and indent > margin
        if record and indent <= margin and text[0] != ")":
            starts_tree = text[0] == "(" and (
                trust_layout or (has_layout and _opening(text) in openings) or _WRAPPER.match(text)
            )
            if depth <= 0 or starts_tree:
                is_open = depth > 0 and has_layout and not trust_layout
                yield from _records(iter(record), trust_layout=True) if is_open else [record]
                record = []
        if not record:
            depth, margin, has_layout = 0, indent, ")" in text
            openings.add(_opening(text))
        record.append((number, line))
        depth += text.count("(") - text.count(")")
    if depth > 0 and not trust_layout:
        # The brackets never balanced, so the unindented lines were trees of their own after all.
        yield from _records(iter(record), trust_layout=True)
    elif record:
        yield record


def _opening(text: str) -> str:
    return text.split(maxsplit=1)[0]


def _after_comments(text: str, number: int, lines: Iterator[Line]) -> Line:
    """Pass over the comments that start a line. One without an end stays, to be reported."""
    while start := next(filter(text.startswith, _COMMENTS), None):
        end, first = _COMMENT_ENDS[start], number
        if not end:
            return number, ""
        text = text[len(start) :]
        while end not in text:
            if (following := next(lines, None)) is None:
                return first, start
            number, text = following
        text = text.partition(end)[2].lstrip()
    return number, text


class _Piece(NamedTuple):
    """The text from one opening bracket to the next: a label, words, closers, and what is left."""

    labels: tuple[str, ...]
    ranks: tuple[int, ...]
    closers: int
    rest: tuple[str, ...]


@lru_cache(maxsize=1 << 16)
def _piece(text: str) -> _Piece:
    # A treebank repeats its pieces, so most are cut once.
    tokens = _TOKEN.findall(text)
    end = tokens.index(")") if ")" in tokens else len(tokens)
    labels, rest = tuple(map(intern, tokens[:end])) or ("",), tuple(tokens[end:])
    words = len(labels) - 1
    if words and rest.count(")") == len(rest):
        return _Piece(labels, (words,) + (0,) * words, len(rest), ())
    return _Piece(labels, (words,) + (0,) * words, 0, rest)


def _trees(record: list[Line], source: str | None) -> list[Tree]:
    text = record[0][1] if len(record) == 1 else "\n".join([line for _, line in record])
    before, *pieces = text.split("(")

    def error(cause: str, piece: int, token: int = 0) -> InputError:
        """Point to a token of a piece; the piece before the first bracket is -1."""
        start = len("(".join([before, *pieces[:piece], ""])) if piece >= 0 else 0
        offsets = [found.start() for found in _TOKEN.finditer([*pieces, before][piece])]
        offset = start + (offsets[token] if offsets else 0)
        return InputError(cause, source, record[text.count("\n", 0, offset)][0])

    if UNREADABLE in text:
        number = next(number for number, line in record if UNREADABLE in line)
        raise InputError(NOT_TEXT, source, number)
    if before and (stray := _TOKEN.search(before)):
        raise error(_outside(stray[0]), -1)
    trees = []
    # Node 0 stands above the tree, so that every other node has a parent.
    labels, ranks, open_nodes = [""], [0], [0]
    first, row = 0, before.count("\n")
    for place, (new_labels, new_ranks, closers, rest) in enumerate(map(_piece, pieces)):
        ranks[open_nodes[-1]] += 1
        if not closers:
            open_nodes.append(len(ranks))
        labels += new_labels
        ranks += new_ranks
        if closers > 1:
            if closers > len(open_nodes):
                raise error(_outside(")"), place, len(new_labels) + len(open_nodes))
            del open_nodes[1 - closers :]
        elif rest:
            for at, token in enumerate(rest, -len(rest)):
                node = open_nodes[-1]
                if not node:
                    raise error(_outside(token), place, at)
                if token != ")":
                    ranks[node] += 1
                    labels.append(token)
                    ranks.append(0)
                elif not ranks[open_nodes.pop()] and labels[node]:
                    cause = f"({labels[node]}) holds no word and no phrase"
                    raise error(f"{cause}; in a tag or a word, write ( as -LRB-", place, at)
        if len(open_nodes) == 1:
            tree = Tree(tuple(labels[1:]), tuple(ranks[1:]), 1.0, source, record[row][0])
            trees.append(_checked(tree))
            if place + 1 == len(pieces):
                return trees
            row += "".join(pieces[first : place + 1]).count("\n")
            labels, ranks, first = [""], [0], place + 1
    if pieces:
        cause = f"the tree that starts here is never closed: it lacks {len(open_nodes) - 1} ')'"
        cause += ", or a line that continues it is not indented"
        raise InputError(cause, source, record[row][0])
    return trees


def _outside(token: str) -> str:
    if token == ")":
        return "this line has a ')' too many"
    if token in _COMMENT_ENDS:
        return f"the comment that starts here is never closed by {_COMMENT_ENDS[token]}"
    return f"{token[:40]!r} is outside any bracket; a tree looks like (NP (NN fog))"


def _checked(tree: Tree) -> Tree:
    if "" in tree.labels[1:] and tree.ranks != (1, 0):
        raise tree.error("a bracket inside this tree has no label; as a word, write it -LRB-")
    return tree
