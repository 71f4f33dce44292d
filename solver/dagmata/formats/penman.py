"""PENMAN notation, as in AMR banks.

The penman library parses each graph. This module finds where graphs begin and end, so that a bad
one costs only itself, and reports what the library lets pass.
"""

import logging
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import penman

from dagmata.dags.graph import Graph
from dagmata.dags.roles import Link, LinkedGraph, constant_name, fold, is_inverse, unfold
from dagmata.errors import InputError, UnsupportedError

MAX_DEPTH = 200_000
"""The deepest nesting of brackets in one graph."""

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_SYMBOL = r'[^\s"()/:~]+'
_TOKEN = re.compile(rf'#.*|{_STRING}|[()/"]|:?[^\s"()/:]++|:')
_ALIGNMENT = re.compile(r"~(?:[a-z]\.?)?[0-9]+(?:,[0-9]+)*$")
_ID = re.compile(r"::id\s+(?!::)(\S+)")
_CONSTANT = re.compile(rf"{_STRING}|[-+]|-?[0-9][0-9.]*|imperative|expressive|interrogative")

# The faults that the library only logs are reported here as errors.
logging.getLogger("penman").addHandler(logging.NullHandler())


@dataclass
class _Item:
    """The tokens of what is meant as one graph, each with its line."""

    id: str | None
    indent: int
    tokens: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    depth: int = 0
    deepest: int = 0
    fault: InputError | None = None

    def ends_before(self, token: str, indent: int | None, after_gap: bool) -> bool:
        """Tell whether a token starts the next item; ``indent`` is None unless it starts a line."""
        if token == "(":
            if self.depth == 0 and self.fault is None:
                return True
            follows_role = self.tokens[-1].startswith(":") and self.tokens[0] == "("
            return indent is not None and indent <= self.indent and (after_gap or not follows_role)
        return indent is not None and self.depth <= 0 and token[0] not in ":)"

    def add(self, token: str, line: int) -> None:
        if self.depth <= 0 and self.fault is None and (self.tokens or token != "("):
            if not self.tokens:
                cause = (
                    f"expected ( to start a PENMAN graph, or # for a comment, not {token[:40]!r}"
                )
            elif token == ")":
                cause = "there is one closing bracket too many"
            else:
                cause = f"{token[:40]!r} comes after the graph's last closing bracket"
            self.fault = InputError(cause, line=line)
        elif token == '"' and self.fault is None:
            self.fault = InputError("a quotation mark is never closed", line=line)
        self.tokens.append(token)
        self.lines.append(line)
        if token == "(":
            self.depth += 1
            self.deepest = max(self.deepest, self.depth)
        elif token == ")":
            self.depth -= 1


def scan_penman(lines: Iterable[tuple[int, str]]) -> Iterator[Graph | InputError]:
    """Yield each graph, or the error in its place. A graph without ``::id`` takes its position."""
    for position, item in enumerate(_items(lines), 1):
        try:
            linked, variables = _linked_graph(item)
            constants = range(variables, len(linked.labels))
            yield unfold(linked, item.id or str(position), constants=constants, tops=[0])
        except InputError as error:
            yield error


def _items(lines: Iterable[tuple[int, str]]) -> Iterator[_Item]:
    item = None
    announced = None  # An item of which only the ::id was seen so far.
    after_gap = False
    for number, line in lines:
        indent: int | None = len(line) - len(line.lstrip())
        for token in _TOKEN.findall(line.replace("\ufeff", " ")):
            if token[0] == "#":
                found = _ID.search(token.partition("::snt")[0])
                if found and not (announced and announced.id == found[1]):
                    if announced is not None:
                        yield from filter(None, (item, announced))
                        item = None
                    missing = InputError(f"no graph follows the id {found[1]}", line=number)
                    announced = _Item(found[1], 0, fault=missing)
                break
            # A new id ends an item too, which matters after a graph that was cut short.
            fresh = announced is not None and indent is not None and token == "("
            if item is None or fresh or item.ends_before(token, indent, after_gap):
                if item is not None:
                    yield item
                item = _Item(announced.id if announced else None, indent or 0)
                announced = None if token == "(" else announced
            item.add(token, number)
            indent = None
        after_gap = not line.strip()
    yield from filter(None, (item, announced))


@contextmanager
def _room_to_nest(depth: int) -> Iterator[None]:
    # The library recurses twice a level, in pure Python, which uses no C stack.
    limit = sys.getrecursionlimit()
    if depth < 100:
        yield
        return
    sys.setrecursionlimit(limit + 4 * depth)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def _parse(item: _Item) -> Any:
    if item.fault is not None:
        raise item.fault
    if item.depth > 0:
        raise InputError(f"the graph lacks {item.depth} closing bracket(s)", line=item.lines[0])
    if item.deepest > MAX_DEPTH:
        raise InputError(f"brackets nest deeper than {MAX_DEPTH:,}", line=item.lines[0])
    # A line break inside a quoted string would make the library split it.
    tokens = (token if token[0] != '"' else f'"{n}"' for n, token in enumerate(item.tokens))
    try:
        with _room_to_nest(item.deepest):
            return penman.parse("\n".join(tokens)).node
    except penman.DecodeError as error:
        at = error.lineno - 1
        expected = "a role such as :ARG0" if "ROLE" in error.message else "a name"
        cause = f"expected {expected}, not {item.tokens[at][:40]!r}"
        if item.tokens[at] == "(" and at <= 2:
            cause += "; for Penn trees, give --format penn"
        raise InputError(cause, line=item.lines[at]) from None


def _linked_graph(item: _Item) -> tuple[LinkedGraph, int]:
    def plain(text: str) -> str:
        text = _ALIGNMENT.sub("", text) if "~" in text else text
        return item.tokens[int(text[1:-1])] if text[0] == '"' else text

    node_lines = [line for token, line in zip(item.tokens, item.lines, strict=True) if token == "("]
    labels: list[str] = []
    nodes: dict[str, int] = {}
    written: list[tuple[int, str, str]] = []
    pending: list[tuple[int, str, Any]] = [(-1, "", _parse(item))]
    while pending:
        parent, role, target = pending.pop()
        if target is None:
            raise InputError(f"the role {role} has no value", line=node_lines[parent])
        if not isinstance(target, str):
            target, branches = target
            line = node_lines[len(labels)]
            if not branches or branches[0][0] != "/" or branches[0][1] is None:
                cause = f"{target or 'a node'} has no concept; write ({target or 'x'} / concept)"
                raise InputError(cause, line=line)
            if target in nodes:
                raise InputError(f"the variable {target} is defined twice", line=line)
            nodes[target] = len(labels)
            labels.append(plain(branches[0][1]))
            pending += ((nodes[target], name, value) for name, value in reversed(branches[1:]))
        if role:
            written.append((parent, plain(role)[1:], plain(target)))

    names = list(nodes)
    links: list[Link] = []
    for source, role, value in written:
        if value not in nodes:
            links.append((source, role, len(labels)))
            labels.append(value)
            names.append(constant_name(names[source], role, value))
        elif is_inverse(role):
            links.append((nodes[value], role.removesuffix("-of"), source))
        else:
            links.append((source, role, nodes[value]))
    return LinkedGraph(labels, names, links), len(nodes)


def format_penman(graph: Graph) -> str:
    """Write a connected graph whose edges all have roles, with its first node on top."""
    labels, names, links = fold(graph)
    roles = [role for _, role, _ in links]
    if None in roles or not graph.is_connected:
        raise UnsupportedError(
            f"graph {graph.id}: PENMAN needs a connected graph with a role on every edge; use MRP"
        )
    for label in labels:
        if not re.fullmatch(f"{_STRING}|(?!#){_SYMBOL}", label) or "\n" in label or "\r" in label:
            raise UnsupportedError(f"graph {graph.id}: PENMAN cannot hold {label!r}; use MRP")
    touching: list[list[int]] = [[] for _ in labels]
    for link, (source, _, target) in enumerate(links):
        touching[source].append(link)
        touching[target].append(link)
    usable = len(set(names)) == len(names)
    variables = [
        name if usable and re.fullmatch("[a-z][a-z]?[0-9]*", name) else f"v_{node}"
        for node, name in enumerate(names)
    ]
    top = (variables[0], [("/", labels[0])])
    branches: dict[int, list[tuple[str, Any]]] = {0: top[1]}
    unwritten = set(range(len(links)))
    walk = [(0, iter(touching[0]))]
    while walk:
        node, remaining = walk[-1]
        next_link = next((link for link in remaining if link in unwritten), None)
        if next_link is None:
            walk.pop()
            continue
        source, role, target = links[next_link]
        forward = source == node
        other = target if forward else source
        if not forward and other in branches:
            continue  # Its source is still open, and writes it without inverting.
        unwritten.remove(next_link)
        text = f":{role}" if forward else f":{role}-of"
        constant = forward and len(touching[other]) == 1 and _CONSTANT.fullmatch(labels[other])
        readable = constant or is_inverse(text[1:]) != forward
        if not readable or not re.fullmatch(f"(?:{_SYMBOL})?", text[1:]):
            raise UnsupportedError(f"graph {graph.id}: PENMAN cannot hold :{role}; use MRP")
        if constant or other in branches:
            branches[node].append((text, labels[other] if constant else variables[other]))
        else:
            branches[other] = [("/", labels[other])]
            branches[node].append((text, (variables[other], branches[other])))
            walk.append((other, iter(touching[other])))
    metadata = {"id": "_".join(graph.id.split())} if graph.id else {}
    with _room_to_nest(len(labels)):
        # Indenting a very deep graph would take quadratic space.
        indent = 4 if len(labels) < 1000 else None
        return str(penman.format(penman.Tree(top, metadata), indent=indent))
