"""Reading PENMAN notation, as in AMR banks.

The tokens are first cut into items, each meant as one graph, so that a bad one costs only itself.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from dagmata.core.errors import InputError
from dagmata.dags.graph import Graph
from dagmata.dags.labels import composed
from dagmata.dags.roles import Link, LinkedGraph, constant_name, is_inverse, unfold
from dagmata.formats.graphs.constants import SEPARATORS, STRING, is_symbol
from dagmata.formats.graphs.metadata import COMMENT, Entry, collected
from dagmata.formats.graphs.options import ReadOptions

MAX_DEPTH = 200_000
"""The deepest nesting of brackets in one graph."""

ALIGNMENT = r"(?:[a-z]\.?)?[0-9]+(?:,[0-9]+)*"

_KEY = re.compile(r"(?<![^ \t])::([^ \t:][^ \t]*)[ \t]?")
# The Prague treebanks, and so Czech UMR, have concepts such as #Colon, which start no comment.
_TOKEN = re.compile(
    rf"[()/]|:[^{SEPARATORS}]*|(?:(?<!/)(?<!/ )#|#(?!\w)).*|[^{SEPARATORS}]+"
    rf'|{STRING}|~{ALIGNMENT}|["~]'
)
_NO_NAME = frozenset("()/:~")


@dataclass(slots=True)
class Tokens:
    """The tokens of what is meant as one graph, each with its line."""

    comments: list[Entry]
    indent: int = 0
    tokens: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    depth: int = 0
    fault: InputError | None = None

    def ends_before(self, token: str, indent: int | None, after_gap: bool) -> bool:
        """Tell whether a token starts the next item; ``indent`` is None unless it starts a line."""
        if token == "(":
            if self.depth == 0 and self.fault is None:
                return True
            follows_role = self.tokens[-1][0] in ":~" and self.tokens[0] == "("
            return indent is not None and indent <= self.indent and (after_gap or not follows_role)
        return indent is not None and self.depth <= 0 and token[0] not in ":)"

    def add(self, token: str, line: int) -> None:
        if self.depth <= 0 and self.fault is None and (self.tokens or token != "("):
            if not self.tokens:
                cause = (
                    f"expected ( to start a PENMAN graph, or # for a comment, not {_shown(token)}"
                )
            elif token == ")":
                cause = "there is one closing bracket too many"
            else:
                cause = f"{_shown(token)} comes after the graph's last closing bracket"
            self.fault = InputError(cause, line=line)
        elif token == '"' and self.fault is None:
            self.fault = InputError("a quotation mark is never closed", line=line)
        self.tokens.append(token)
        self.lines.append(line)
        self.depth += (token == "(") - (token == ")")

    def add_inner(self, tokens: list[str], line: int) -> bool:
        """Add tokens at once, unless one may end the item or needs a look of its own."""
        closed = tokens.count(")")
        if closed >= self.depth or '"' in tokens or tokens[-1][0] == "#":
            return False
        self.tokens += tokens
        self.lines += [line] * len(tokens)
        self.depth += tokens.count("(") - closed
        return True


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


def _id(metadata: dict[str, str]) -> str:
    return next(iter(metadata.get("id", "").split()), "")


def split_items(lines: Iterable[tuple[int, str]]) -> Iterator[Tokens]:
    """Cut the tokens into items, by brackets and, where those do not balance, by layout."""
    item = None
    comments: list[Entry] = []  # Those that wait for their graph.
    announced, missing = "", None  # Their id, and the error if no graph follows it.
    after_gap = False
    for number, line in lines:
        tokens = _TOKEN.findall(line)
        if tokens and not (item and tokens[0] != "(" and item.add_inner(tokens, number)):
            indent: int | None = len(line) - len(line.lstrip())
            for at, token in enumerate(tokens):
                if token[0] == "#" and not (at and tokens[at - 1] == "/" and is_symbol(token[1:])):
                    entries = comment_entries(token.lstrip("#"))
                    name = _id(dict(entries))
                    if name and name != announced:
                        if missing is not None:
                            yield from filter(None, (item, Tokens([], fault=missing)))
                            item, comments = None, []
                        announced = name
                        missing = InputError(f"no graph follows the id {name}", line=number)
                    if item and item.depth > 0 and not (missing or comments or after_gap):
                        item.comments += entries
                    else:
                        comments += entries
                    break
                # A new id ends an item too, which matters after a graph that was cut short.
                fresh = missing is not None and indent is not None and token == "("
                if item is None or fresh or item.ends_before(token, indent, after_gap):
                    if item is not None:
                        yield item
                    item = Tokens(comments, indent or 0)
                    if token == "(":
                        comments, announced, missing = [], "", None
                item.add(token, number)
                indent = None
        after_gap = not tokens
    if item is not None:
        if missing is None:
            # Keys after the last graph are not that graph's, so they stay mere text.
            texts = (text if key == COMMENT else f"::{key} {text}" for key, text in comments)
            item.comments += [(COMMENT, text) for text in texts]
        yield item
    if missing is not None:
        yield Tokens([], fault=missing)


def _parse(item: Tokens) -> tuple[dict[str, int], list[int], list[tuple[int, int, int]]]:
    """Return each variable's node, and where the concepts and the branches are among the tokens.

    A branch is the node at which a role is written, the role, and the value or opening bracket.
    """
    tokens, lines = item.tokens, item.lines
    if item.fault is not None:
        raise item.fault
    if item.depth > 0:
        raise InputError(f"the graph lacks {item.depth} closing bracket(s)", line=lines[0])
    nodes: dict[str, int] = {}
    concepts: list[int] = []
    branches = []
    opened: list[tuple[int, int]] = []
    at = 0
    # The brackets balance, so every look ahead meets a closing one before the end.
    while at < len(tokens):
        token = tokens[at]
        if token == ")":
            opened.pop()
            at += 1
            continue
        if at:
            if token[0] != ":":
                raise _unexpected(item, at, "a role such as :ARG0")
            role = at
            at += 2 if len(tokens[at + 1]) > 1 and tokens[at + 1][0] == "~" else 1
            branches.append((opened[-1][0], role, at))
            first = tokens[at][0]
            if first in ":)":
                raise InputError(f"the role {token} has no value", line=opened[-1][1])
            if first in "/~":
                raise _unexpected(item, at, "a name")
        if tokens[at] == "(":
            variable = tokens[at + 1]
            if variable[0] in '(/:~"':
                raise _unexpected(item, at + 1, "a name")
            if variable == ")" or tokens[at + 2] != "/" or tokens[at + 3][0] in _NO_NAME:
                raise _without_concept(item, at)
            if nodes.setdefault(variable, len(concepts)) != len(concepts):
                raise InputError(f"the variable {variable} is defined twice", line=lines[at])
            if len(opened) == MAX_DEPTH:
                raise InputError(f"brackets nest deeper than {MAX_DEPTH:,}", line=lines[0])
            opened.append((len(concepts), lines[at]))
            at += 3
            concepts.append(at)
        at += 2 if len(tokens[at + 1]) > 1 and tokens[at + 1][0] == "~" else 1
    return nodes, concepts, branches


def _shown(token: str) -> str:
    return repr(token[:40]) + (" (only ASCII white space separates)" if token[0].isspace() else "")


def _unexpected(item: Tokens, at: int, expected: str) -> InputError:
    cause = f"expected {expected}, not {_shown(item.tokens[at])}"
    if item.tokens[at] == "(" and at <= 2:
        cause += "; for Penn trees, give --format penn"
    return InputError(cause, line=item.lines[at])


def _without_concept(item: Tokens, at: int) -> InputError:
    variable = item.tokens[at + 1].strip(")")
    if variable and item.tokens[at + 2][0] not in "/:)":
        return _unexpected(item, at + 2, "/ and a concept")
    cause = f"{variable or 'a node'} has no concept; write ({variable or 'x'} / concept)"
    return InputError(cause, line=item.lines[at])


def read_item(item: Tokens, position: int, options: ReadOptions) -> Graph:
    """Return an item's graph. One without ``::id`` takes its position."""
    tokens = item.tokens
    nodes, places, branches = _parse(item)
    names = list(nodes)
    links: list[Link] = []
    notes: list[tuple[int, str, Any]] = []  # Attributes of role nodes, by link.
    defined = 1
    for link, (parent, role_at, value_at) in enumerate(branches):
        role, value = tokens[role_at][1:], tokens[value_at]
        if value == "(":
            child = defined
            defined += 1
        elif value in nodes:
            child = nodes[value]
            if child >= defined:
                notes.append((link, "defined_later", True))
            if tokens[value_at + 1][0] == "~":
                notes.append((link, "variable_alignment", tokens[value_at + 1][1:]))
        else:
            links.append((parent, role, len(places)))
            places.append(value_at)
            names.append(constant_name(names[parent], role, value))
            continue
        if is_inverse(role):
            links.append((child, role[:-3], parent))
            notes.append((link, "inverted", True))
        else:
            links.append((parent, role, child))
    labels = [tokens[at] for at in places]
    places += [role_at for _, role_at, _ in branches]
    attributes: dict[int, dict[str, Any]] = {}
    for link, key, note in notes:
        attributes.setdefault(len(labels) + link, {})[key] = note
    text = "".join(tokens)
    for node, at in enumerate(places if "~" in text else ()):
        if tokens[at + 1][0] == "~":
            attributes.setdefault(node, {})["alignment"] = tokens[at + 1][1:]
    for node, label in enumerate(() if text.isascii() else labels):
        if composed(label) != label:
            attributes.setdefault(node, {})["label"] = label
    metadata = collected(item.comments)
    return unfold(
        LinkedGraph(labels, names, links),
        _id(metadata) or str(position),
        tops=(0,),
        constants=range(len(nodes), len(labels)),
        metadata=metadata,
        framework=metadata.get("framework") or "amr",
        attributes=attributes,
        source=options.source,
        line=item.lines[0],
        lines=[item.lines[at] for at in places],
    )
