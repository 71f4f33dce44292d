"""Penn Treebank brackets: ``(S (NP (NNS Gulls)) (VP (VBP cry)))``."""

import re
from collections.abc import Iterable, Iterator
from operator import itemgetter
from sys import intern

from dagmata.core.errors import InputError
from dagmata.formats.kinds import is_comment
from dagmata.formats.skeleton import one_tree
from dagmata.trees.tree import Tree
from dagmata.trees.treebank import WRAPPERS

Line = tuple[int, str]

UNREADABLE = '"\0'
"""Stands for a line that is not text. It is a fault in either notation of trees."""

NOT_TEXT = "this is not UTF-8 text; save it as UTF-8"

_TEXT = itemgetter(1)
# An opening bracket with its label, and with its word if that is all it holds; ")"; or a word.
_TOKEN = re.compile(r"(\()\s*([^\s()]*)(?:\s+([^\s()]+)\s*\))?|(\)+)|([^\s()]+)", re.ASCII)
_WRAPPER = re.compile(rf"\(\s*(?:{'|'.join(sorted(WRAPPERS))})\s*\(|\((?:ROOT|TOP)\s*$")
_COMMENT_ENDS = {"/*": "*/", "/~*": "*~/", "<+": "+>", "//": ""}
"""CorpusSearch's comments. All but the last may run over lines."""
_COMMENTS = tuple(_COMMENT_ENDS)


def split_items(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Group lines so that a missing or an extra bracket spoils one tree, not its neighbours."""
    return _records(iter(lines))


def read_item(item: list[Line], source: str | None) -> list[Tree] | list[InputError]:
    """Return the trees on a group of lines, mostly one, or else an error."""
    if nodes := one_tree(_joined(item)):
        return [Tree(*nodes, 1.0, source, item[0][0])]
    try:
        return _trees(item, source)
    except InputError as error:
        return [error]


def _records(lines: Iterator[Line], trust_layout: bool = False) -> Iterator[list[Line]]:
    record: list[Line] = []
    openings: set[str] = set()
    depth = margin = counted = 0
    # Whether the record began as a tree a line, or an indented tree, does. If not, it says nothing
    # that a later line starts at the margin.
    has_layout = False
    for number, line in lines:
        text = line.lstrip()
        if has_layout and text[:1] == "(" and len(line) - len(text) > margin:
            # Most lines just go on with an indented tree, and are counted together later.
            record.append((number, line))
            continue
        depth, counted = depth + _balance(record[counted:]), len(record)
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
            depth, counted, margin, has_layout = 0, 0, indent, ")" in text
            openings.add(_opening(text))
        record.append((number, line))
    if depth + _balance(record[counted:]) > 0 and not trust_layout:
        # The brackets never balanced, so the unindented lines were trees of their own after all.
        yield from _records(iter(record), trust_layout=True)
    elif record:
        yield record


def _joined(lines: list[Line]) -> str:
    return "\n".join(map(_TEXT, lines))


def _balance(lines: list[Line]) -> int:
    text = _joined(lines)
    return text.count("(") - text.count(")")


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


def _trees(record: list[Line], source: str | None) -> list[Tree]:
    """Read token by token, which finds where each tree starts, or the line of a fault."""
    trees = []
    labels: list[str] = []
    ranks: list[int] = []
    open_nodes: list[int] = []
    first_line = record[0][0]
    for number, line in record:
        if line == UNREADABLE:
            raise InputError(NOT_TEXT, source, number)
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
                if bare in _COMMENT_ENDS:
                    cause = f"the comment that starts here is never closed by {_COMMENT_ENDS[bare]}"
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
