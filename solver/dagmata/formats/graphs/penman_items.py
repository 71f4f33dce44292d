"""Cutting PENMAN into items, each meant as one graph, so that a bad one costs only itself."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dagmata.core.errors import InputError
from dagmata.formats.files import Passage
from dagmata.formats.graphs.constants import SEPARATORS, STRING, is_symbol
from dagmata.formats.graphs.metadata import COMMENT, Entry

ALIGNMENT = r"(?:[a-z]\.?)?[0-9]+(?:,[0-9]+)*"

# The Prague treebanks, and so Czech UMR, have concepts such as #Colon, which start no comment.
TOKEN = (
    rf"(?:(?<!/)(?<!/ )#|#(?!\w)).*|[()/]|:[^{SEPARATORS}]*|[^{SEPARATORS}]+"
    rf'|{STRING}|~{ALIGNMENT}|["~]'
)

_KEY_START = r"::(?<![^ \t]::)"
_KEY = re.compile(rf"{_KEY_START}([^ \t:][^ \t]*)[ \t]?")
_ID = re.compile(
    rf"{_KEY_START}(?:snt(?![^ \t]).*|(id)(?![^ \t])\s*(?:(?={_KEY_START}[^ \t:])|(\S*)))"
)

_SPACE = r"[ \t\r\v\f\ufeff]*+"
_PLAIN = r'[^()"#\n]*+'
_GROUP_DEPTH = 12


def _group(depth: int) -> str:
    """Match balanced brackets with nothing in them that could end an item.

    That is a comment, a lone quotation mark, a blank line, or a line that starts with a bracket.
    """
    inner = f"|{_group(depth - 1)}" if depth > 1 else ""
    return rf"\({_PLAIN}(?>(?:(?:\n[ \t]*+(?![(\s\ufeff]){inner}|{STRING}|#(?<=/ #)\w){_PLAIN})*)\)"


# Each matches the line ends before a piece, its indentation, and the piece.
_NEXT_TOKEN, _NEXT_GROUP_OR_TOKEN = (
    re.compile(rf"((?:{_SPACE}\n)*)(?=([^\S\n]*)){_SPACE}({piece}|)")
    for piece in (TOKEN, f"{_group(_GROUP_DEPTH)}|{TOKEN}")
)


class Item(NamedTuple):
    """What is meant as one graph: its text without comments, and the line on which that starts.

    ``comments`` are without their ``#``, and ``closing_comments`` are those that end the file.
    """

    text: str
    line: int
    comments: list[str]
    closing_comments: list[str]
    fault: InputError | None


class _OpenItem:
    """An item that may get more pieces: tokens, or whole groups in brackets."""

    __slots__ = ("comments", "depth", "fault", "indent", "last_line", "line", "pieces")

    def __init__(self, comments: list[str], indent: int, line: int) -> None:
        self.comments, self.indent = comments, indent
        self.line = self.last_line = line
        self.pieces: list[str] = []
        self.depth = 0
        self.fault: InputError | None = None

    def ends_before(self, first: str, indent: int | None, after_gap: bool) -> bool:
        """Tell by its first character whether a piece starts the next item.

        ``indent`` is None unless it starts a line.
        """
        if first == "(":
            if self.depth == 0 and self.fault is None:
                return True
            follows_role = self.pieces[-1][0] in ":~" and self.pieces[0][0] == "("
            return indent is not None and indent <= self.indent and (after_gap or not follows_role)
        return indent is not None and self.depth <= 0 and first not in ":)"

    def add(self, piece: str, line: int) -> int:
        """Add a piece, and return the line on which it ends."""
        pieces = self.pieces
        if self.depth <= 0 and self.fault is None and (pieces or piece[0] != "("):
            if not pieces:
                cause = (
                    f"expected ( to start a PENMAN graph, or # for a comment, not {shown(piece)}"
                )
            elif piece == ")":
                cause = "there is one closing bracket too many"
            else:
                cause = f"{shown(piece)} comes after the graph's last closing bracket"
            self.fault = InputError(cause, line=line)
        elif piece == '"' and self.fault is None:
            self.fault = InputError("a quotation mark is never closed", line=line)
        if pieces:
            pieces.append("\n" * (line - self.last_line) or " ")
        pieces.append(piece)
        self.depth += (piece == "(") - (piece == ")")
        self.last_line = line + piece.count("\n")
        return self.last_line

    def closed(self, closing_comments: list[str]) -> Item:
        fault = self.fault
        if fault is None and self.depth > 0:
            fault = InputError(f"the graph lacks {self.depth} closing bracket(s)", line=self.line)
        return Item("".join(self.pieces), self.line, self.comments, closing_comments, fault)


def shown(token: str) -> str:
    """Quote a token for a message."""
    return repr(token[:40]) + (" (only ASCII white space separates)" if token[0].isspace() else "")


def comment_entries(comment: str) -> list[Entry]:
    """Split a comment, without its ``#``, into keys and values.

    >>> comment_entries(" new ::id 7 ::preferred ::snt use std ::vector")
    [('#', 'new'), ('id', '7'), ('preferred', ''), ('snt', 'use std ::vector')]
    """
    remark = comment.strip()
    entries: list[Entry] = []
    key, start = None, 0
    for found in _KEY.finditer(comment):
        if key is None:
            remark = comment[: found.start()].strip()
        else:
            entries.append((key, comment[start : found.start()].rstrip()))
        key, start = found[1], found.end()
        if key == "snt":
            break  # A sentence can hold anything.
    if key is not None:
        entries.append((key, comment[start:].rstrip()))
    return [(COMMENT, remark), *entries] if remark else entries


def comment_ids(comment: str) -> list[str]:
    """Return the first word of each ``id`` among a comment's entries.

    >>> comment_ids(" ::id 7 b ::id ::snt use ::id 8")
    ['7', '']
    """
    return [word for key, word in _ID.findall(comment) if key]


def split_items(passages: Iterable[Passage]) -> Iterator[Item]:
    """Cut the text into items, by brackets and, where those do not balance, by layout."""
    item = None
    comments: list[str] = []  # Those that wait for their graph.
    announced, announced_at = "", 0  # Their id and its line.
    after_gap = False
    line_ends = 0  # Since the last piece.
    for number, text in passages:
        line_ends += 1
        position = 0
        while True:
            # After a closing bracket too many, an item can end within a group.
            pattern = _NEXT_TOKEN if item and item.depth < 0 else _NEXT_GROUP_OR_TOKEN
            found = pattern.match(text, position)
            assert found is not None
            position = found.end()
            blank, margin, piece = found.groups()
            if blank:
                count = blank.count("\n")
                number += count
                line_ends += count
            if not piece:
                break
            first, indent = piece[0], None
            if line_ends:
                indent, after_gap, line_ends = len(margin), line_ends > 1, 0
            if first == "#" and not (
                indent is None and item and item.pieces[-1] == "/" and is_symbol(piece[1:])
            ):
                comment = piece.lstrip("#")
                if (
                    "::id" in comment
                    and (ids := comment_ids(comment))
                    and ids[-1] not in ("", announced)
                ):
                    if announced:
                        if item:
                            yield item.closed([])
                        yield _without_graph(announced, announced_at)
                        item, comments = None, []
                    announced, announced_at = ids[-1], number
                if comment and not comment.isspace():
                    if item and item.depth > 0 and not (announced or comments or after_gap):
                        item.comments.append(comment)
                    else:
                        comments.append(comment)
                continue
            # A new id ends an item too, which matters after a graph that was cut short.
            is_fresh = announced and indent is not None and first == "("
            if item is None or is_fresh or item.ends_before(first, indent, after_gap):
                if item:
                    yield item.closed([])
                item = _OpenItem(comments, indent or 0, number)
                if first == "(":
                    comments, announced = [], ""
            if (last_line := item.add(piece, number)) > number:
                number, after_gap = last_line, False
    if item:
        yield item.closed([] if announced else comments)
    if announced:
        yield _without_graph(announced, announced_at)


def _without_graph(id: str, line: int) -> Item:
    return Item("", line, [], [], InputError(f"no graph follows the id {id}", line=line))
