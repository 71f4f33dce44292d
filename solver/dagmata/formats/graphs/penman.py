"""Reading PENMAN notation, as in AMR banks."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from dagmata.core.errors import InputError
from dagmata.dags.attributes import ByNode
from dagmata.dags.graph import Graph
from dagmata.dags.labels import composed
from dagmata.dags.roles import Link, LinkedGraph, is_inverse, unfold
from dagmata.formats.graphs.constants import SEPARATORS, STRING
from dagmata.formats.graphs.metadata import COMMENT, collected
from dagmata.formats.graphs.options import ReadOptions
from dagmata.formats.graphs.penman_items import (
    ALIGNMENT,
    TOKEN,
    Item,
    comment_entries,
    comment_ids,
    shown,
    split_items,
)

__all__ = ["read_item", "split_items"]

MAX_DEPTH = 200_000
"""The deepest nesting of brackets in one graph."""

_WHITE = r" \t\r\n\v\f\ufeff"
_SPACE = f"[{_WHITE}]*+"
_SYMBOL = f"[^{SEPARATORS}]++"
_ALIGNED = f"(?:~(?>{ALIGNMENT}){_SPACE}|)"
_BRANCH = re.compile(
    rf":([^{SEPARATORS}]*+){_SPACE}{_ALIGNED}(?:\({_SPACE}({_SYMBOL}){_SPACE}/{_SPACE}|)"
    rf"({_SYMBOL}|{STRING}){_SPACE}{_ALIGNED}([){_WHITE}]*+)|(?s:.+)"
)
"""A role, the variable that it introduces if any, a concept or value, and closing brackets.

Where there is none of these, the rest of the text matches with all four empty.
"""
_ROLE, _VARIABLE, _LABEL, _CLOSING = 1, 2, 3, 4
_TOP_ROLE = ":"
"""Put before a graph, it makes the top a branch like any other."""


def read_item(item: Item, position: int, options: ReadOptions) -> Graph:
    """Return an item's graph. One without ``::id`` takes its position."""
    if item.fault is not None:
        raise item.fault
    branches = _BRANCH.findall(_TOP_ROLE + item.text)
    variables = [branch[1] for branch in branches if branch[1]]
    size = len(variables)
    nodes = dict(zip(variables, range(size), strict=True))
    if len(nodes) < size or size > MAX_DEPTH or not branches[-1][2]:
        _require_well_formed(item)
    concepts: list[str] = []
    values: list[str] = []
    links: list[Link] = []
    parent = 0
    above: list[int] = []
    for role, variable, label, closing in branches:
        if variable:
            child = len(concepts)
            concepts.append(label)
        elif label in nodes:
            child = nodes[label]
        else:
            child = size + len(values)
            values.append(label)
        if "-of" in role and child < size and is_inverse(role):
            links.append((child, role[:-3], parent))
        else:
            links.append((parent, role, child))
        if variable:
            above.append(parent)
            parent = child
        if closing:
            closed = closing.count(")")
            parent = above[-closed]
            del above[-closed:]
    del links[0]
    return unfold(
        LinkedGraph(concepts + values, variables, links),
        _id(item) or str(position),
        tops=(0,),
        constants=range(size, size + len(values)),
        source=options.source,
        line=item.line,
        metadata=partial(_metadata, item),
        framework=partial(_framework, item),
        attributes=partial(_attributes, item, variables, len(values)),
        lines=partial(_lines, item, variables),
    )


def _id(item: Item) -> str:
    for comment in item.comments:
        for word in comment_ids(comment):
            if word:
                return word
    return ""


def _metadata(item: Item) -> dict[str, str]:
    entries = list(chain.from_iterable(map(comment_entries, item.comments)))
    # Keys after the last graph are not that graph's, so they stay mere text.
    for key, text in chain.from_iterable(map(comment_entries, item.closing_comments)):
        entries.append((COMMENT, text if key == COMMENT else f"::{key} {text}"))
    return collected(entries)


def _framework(item: Item) -> str:
    return ("::framework" in "".join(item.comments) and _metadata(item).get("framework")) or "amr"


def _attributes(item: Item, variables: list[str], constants: int) -> ByNode:
    """Note the alignments, and the nesting and spelling that the graph itself does not show."""
    text = _TOP_ROLE + item.text
    nodes = {variable: node for node, variable in enumerate(variables)}
    attributes: dict[int, dict[str, object]] = {}
    is_aligned, is_ascii = "~" in text, text.isascii()
    alignment_at = re.compile(f"{_SPACE}~({ALIGNMENT})").match if is_aligned else None

    def note_alignment(node: int, key: str, part: int) -> None:
        if alignment_at and (found := alignment_at(text, branch.end(part))):
            attributes.setdefault(node, {})[key] = found[1]

    defined, constant = 0, len(nodes)
    for role_node, branch in enumerate(_BRANCH.finditer(text), len(nodes) + constants - 1):
        role, variable, label, _ = branch.groups()
        if variable:
            node, defined = defined, defined + 1
        elif label in nodes:
            node = None
            if nodes[label] >= defined:
                attributes[role_node] = {"defined_later": True}
            note_alignment(role_node, "variable_alignment", _LABEL)
        else:
            node, constant = constant, constant + 1
        if "-of" in role and (variable or node is None) and is_inverse(role):
            attributes.setdefault(role_node, {})["inverted"] = True
        if is_aligned:
            note_alignment(role_node, "alignment", _ROLE)
            if node is not None:
                note_alignment(node, "alignment", _LABEL)
        if not is_ascii and node is not None and composed(label) != label:
            attributes.setdefault(node, {})["label"] = label
    return attributes


def _lines(item: Item, variables: list[str]) -> list[int]:
    text, defined = _TOP_ROLE + item.text, set(variables)
    concepts, values, roles = [], [], []
    line = item.line
    for branch in _BRANCH.finditer(text):
        roles.append(line)
        label_line = line + text.count("\n", branch.start(), branch.start(_LABEL))
        if branch[_VARIABLE]:
            concepts.append(label_line)
        elif branch[_LABEL] not in defined:
            values.append(label_line)
        line += branch[0].count("\n")
    return concepts + values + roles[1:]


def _require_well_formed(item: Item) -> None:
    """Raise the first fault of an item whose brackets balance, if it has one."""
    text = _TOP_ROLE + item.text

    def line_at(position: int) -> int:
        return item.line + text.count("\n", 0, position)

    defined = set()
    opened: list[int] = []
    for branch in _BRANCH.finditer(text):
        if not branch[_LABEL]:
            tokens = islice(re.compile(TOKEN).finditer(text, branch.start()), 6)
            cause, position = _branch_fault(tokens, opened[-1] if opened else None)
            raise InputError(cause, line=line_at(position))
        if variable := branch[_VARIABLE]:
            bracket = text.index("(", branch.start())
            if variable in defined:
                raise InputError(f"the variable {variable} is defined twice", line=line_at(bracket))
            if len(opened) == MAX_DEPTH:
                raise InputError(f"brackets nest deeper than {MAX_DEPTH:,}", line=item.line)
            defined.add(variable)
            opened.append(bracket)
        del opened[len(opened) - branch[_CLOSING].count(")") :]


def _branch_fault(tokens: Iterator[re.Match[str]], parent: int | None) -> tuple[str, int]:
    """Say why the tokens are no branch of the node that opens at ``parent``, and where.

    The brackets balance, so a closing one comes before the tokens run out.
    """

    def unexpected(token: re.Match[str], expected: str) -> tuple[str, int]:
        cause = f"expected {expected}, not {shown(token[0])}"
        if token[0] == "(" and parent is None:
            cause += "; for Penn trees, give --format penn"
        return cause, token.start()

    role = next(tokens)
    if role[0][0] != ":":
        return unexpected(role, "a role such as :ARG0")
    value = next(tokens)
    if value[0][0] == "~" and value[0] != "~":
        value = next(tokens)
    if value[0][0] in ":)":
        return f"the role {role[0]} has no value", parent or 0
    if value[0] != "(":
        return unexpected(value, "a name")
    variable = next(tokens)
    if variable[0][0] in '(/:~"':
        return unexpected(variable, "a name")
    name = variable[0].strip(")")
    if name and (after := next(tokens))[0][0] not in "/:)":
        return unexpected(after, "/ and a concept")
    return f"{name or 'a node'} has no concept; write ({name or 'x'} / concept)", value.start()
