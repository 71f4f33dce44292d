"""Penn Treebank brackets: ``(S (NP (NNS Gulls)) (VP (VBP cry)))``."""

import re
from collections.abc import Iterable, Iterator
from sys import intern

from dagmata.core.errors import InputError
from dagmata.formats.kinds import is_comment
from dagmata.trees.tree import Tree
from dagmata.trees.treebank import WRAPPERS

Line = tuple[int, str]

# An opening bracket with its label, and with its word if that is all it holds; ")"; or a word.
_TOKEN = re.compile(r"(\()\s*([^\s()]*)(?:\s+([^\s()]+)\s*\))?|(\)+)|([^\s()]+)", re.ASCII)
_WRAPPER = re.compile(rf"\(\s*(?:{'|'.join(sorted(WRAPPERS))})\s*\(|\((?:ROOT|TOP)\s*$")
UNREADABLE = '"\0'
"""Stands for a line that is not text. It is a fault in either notation of trees."""


def scan_penn(lines: Iterable[Line], source: str | None) -> Iterator[Tree | InputError]:
    """Yield the trees of numbered lines, with an error in the place of each malformed one."""
    for record in _records(lines):
        try:
            yield from _trees(record, source)
        except InputError as error:
            yield error


def _records(lines: Iterable[Line], trust_layout: bool = False) -> Iterator[list[Line]]:
    """Group lines so that a missing or an extra bracket spoils one tree, not its neighbours."""
    record: list[Line] = []
    openings: set[str] = set()
    depth = margin = 0
    # Whether the record began as a tree a line, or an indented tree, does. If not, it says nothing
    # that a later line starts at the margin.
    has_layout = False
    for number, line in lines:
        text = line.lstrip()
        if not text or (depth <= 0 and is_comment(text)):
            continue
        indent = len(line) - len(text)
        has_layout |= len(record) == 1 and indent > margin
        if record and indent <= margin and text[0] != ")":
            starts_tree = text[0] == "(" and (
                trust_layout or (has_layout and _opening(text) in openings) or _WRAPPER.match(text)
            )
            if depth <= 0 or starts_tree:
                is_open = depth > 0 and has_layout and not trust_layout
                yield from _records(record, trust_layout=True) if is_open else [record]
                record = []
        if not record:
            depth, margin, has_layout = 0, indent, ")" in text
            openings.add(_opening(text))
        record.append((number, line))
        depth += text.count("(") - text.count(")")
    if depth > 0 and not trust_layout:
        # The brackets never balanced, so the unindented lines were trees of their own after all.
        yield from _records(record, trust_layout=True)
    elif record:
        yield record


def _opening(text: str) -> str:
    return text.split(maxsplit=1)[0]


def _trees(record: list[Line], source: str | None) -> list[Tree]:
    trees = []
    labels: list[str] = []
    ranks: list[int] = []
    open_nodes: list[int] = []
    first_line = record[0][0]
    for number, line in record:
        if line == UNREADABLE:
            raise InputError("the line is not text", source, number)
    for number, line in record:
        for opening, label, word, closing, bare in _TOKEN.findall(line):
            if closing:
                if len(closing) > len(open_nodes):
                    raise InputError("this line has a ')' too many", source, number)
                for _ in closing:
                    node = open_nodes.pop()
                    if not ranks[node] and labels[node]:
                        cause = f"({labels[node]}) holds no word and no phrase"
                        cause += "; in a tag or a word, write ( as -LRB-"
                        raise InputError(cause, source, number)
            elif opening:
                if open_nodes:
                    ranks[open_nodes[-1]] += 1
                else:
                    first_line = number
                if word:
                    labels += intern(label), intern(word)
                    ranks += 1, 0
                else:
                    open_nodes.append(len(labels))
                    labels.append(intern(label))
                    ranks.append(0)
            elif not open_nodes:
                cause = f"{bare[:40]!r} is outside any bracket; a tree looks like (NP (NN fog))"
                raise InputError(cause, source, number)
            elif not labels[-1] and open_nodes[-1] == len(labels) - 1:
                labels[-1] = bare
            else:
                ranks[open_nodes[-1]] += 1
                labels.append(bare)
                ranks.append(0)
            if not open_nodes:
                trees.append(_checked(Tree(tuple(labels), tuple(ranks), 1.0, source, first_line)))
                labels, ranks = [], []
    if open_nodes:
        cause = f"the tree that starts here is never closed: it lacks {len(open_nodes)} ')'"
        cause += ", or a line that continues it is not indented"
        raise InputError(cause, source, first_line)
    return trees


def _checked(tree: Tree) -> Tree:
    if "" in tree.labels[1:] and tree.ranks != (1, 0):
        raise tree.error("a bracket inside this tree has no label; as a word, write it -LRB-")
    return tree
