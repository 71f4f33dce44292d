"""The ``.dga`` format: one transition a line."""

import re
from collections.abc import Iterable
from fractions import Fraction
from functools import cache, lru_cache
from itertools import compress, count, filterfalse
from operator import itemgetter, not_
from typing import Any

from dagmata.core.errors import InputError
from dagmata.core.numbers import to_fraction
from dagmata.dags.automaton import Automaton, ConflictError, Roots, from_columns
from dagmata.dags.labels import LabelClass, all_composed, composed
from dagmata.dags.transition import (
    NAME,
    ONE,
    Repeat,
    Side,
    TransitionColumns,
    as_weight,
    sorted_repeats,
)
from dagmata.formats.files import FilePath, numbered_lines, read_passages, source_name, write_text
from dagmata.formats.kinds import Kind, identify, output_content

MAX_DEGREE = 1_000_000
"""The most edges that one side of a transition may require."""

MAX_EDGES = 20_000_000
"""The most edges that all the transitions of a file may require together."""

# The usual case is an alternative of its own, since a repeated group is slow even to skip.
_SIDE = r"\{[^{}#]*+(?:\}|(?:\{[^{}#]*+\}[^{}#]*+)++\})|\([^()#]*+\)"
_LABEL = r"[^\]\\]*+(?:|(?:\\[\]\\][^\]\\]*+)++)"
_CLASS_NAME = r"[\w.&-]+"
_PARTS = (
    (rf"\s*+(?:({NAME})\s*:\s*+|)({_SIDE})", "expected a set of states such as {p, q}"),
    (r"\s*+-(?=[\[<])", "expected an arrow such as -[label]->"),
    (
        rf"(?:\[({_LABEL})\]|<({_CLASS_NAME}|\*)>)->",
        r"expected -[label]-> or -<class>->; inside a label, write ] as \] and \ as \\",
    ),
    (rf"\s*+({_SIDE})", "expected a set of states such as {p, q} after the arrow"),
    (r"\s*+(?:@([^#]*+)|)(?:$|#)", "expected @ and a weight, a # comment or the end of the line"),
)
_TRANSITION = re.compile("".join(pattern for pattern, _ in _PARTS))
_DIRECTIVE = re.compile(r"\s*+roots\s*+:\s*+(\w*+)\s*+(?:#.*)?", re.IGNORECASE)
_CLASS = re.compile(rf"\s*+class\s++({_CLASS_NAME})\s*+:\s*+(.*)")
_MEMBER = re.compile(
    rf"(?:\[({_LABEL})\]|(<[^<>]*+>(?:\s*+&\s*+<[^<>]*+>)*+))\s*+(?:,\s*+|$|(?=#))"
)
_PLAIN_ITEMS = re.compile(rf"\s*+(?:{NAME}\s*+(?:,\s*+|$))*+")
_ITEM = re.compile(
    rf"\s*+({NAME})\s*+(?:([*+?]|\{{\s*+[0-9]{{1,9}}\s*+(?:,\s*+[0-9]{{0,9}}\s*+)?\}})"
    r"\s*+(?:@([^,]*+(?:,[0-9][^,]*+)?))?)?(?:,\s*+|$)"
)
_ITEM_TEXT = re.compile(
    r"(?=.)[^,{@]*+(?:\{[^}]*+\}[^,@]*+|)(?:@[^,]*+(?:,[0-9][^,]*+|)|)[^,]*+,?\s*+"
)
_RANGES = {"*": "{0,}", "+": "{1,}", "?": "{0,1}", None: "{1}"}

_first = itemgetter(0)

_Item = tuple[str, int, Repeat | None]
"""A state, the edges in it that are required, and those that are not."""


def load_automaton(path: FilePath) -> Automaton:
    """Read a ``.dga`` file. A malformed one raises `InputError` with file, line and cause."""
    passages = read_passages(identify(path, Kind.AUTOMATON).path)
    return _Reader(source_name(path)).automaton((n, text.split("\n")) for n, text in passages)


def parse_automaton(text: str) -> Automaton:
    """Read an automaton from ``.dga`` text.

    >>> parse_automaton("{} -[a]-> {p}\\n{p} -[e]-> {} @ 0.5").transitions[1].weight
    Fraction(1, 2)
    """
    return _Reader(None).automaton([(1, [line for _, line in numbered_lines(text)])])


def can_hold(text: str) -> bool:
    """Whether a line of a ``.dga`` file can hold the text."""
    return not ("\n" in text or "\r" in text or "\0" in text)


def format_automaton(automaton: Automaton) -> str:
    """Return ``.dga`` text that reads back as the same automaton."""
    names = (transition.name for transition in automaton.transitions if transition.name)
    for name in (*automaton.states, *names):
        if not re.fullmatch(NAME, name):
            raise InputError(f"{name!r} cannot be a name in a .dga file, which uses ,{{}}()[]*+?@#")
    lines = [f"roots: {automaton.roots}"] if automaton.roots else []
    lines += map(str, (*automaton.classes, *automaton.transitions))
    for line in filterfalse(can_hold, lines):
        raise InputError(f"a .dga file cannot hold the control character in {line!r}")
    return "\n".join(lines or ["# No transitions."]) + "\n"


def save_automaton(automaton: Automaton, path: FilePath) -> None:
    """Write a ``.dga`` file, atomically."""
    output_content(path, Kind.AUTOMATON)
    write_text(path, format_automaton(automaton))


class _Reader:
    """Reads many lines at once, column by column, and one by one only to place a fault."""

    def __init__(self, source: str | None) -> None:
        self._source = source
        # Large automata repeat a few thousand sides and weights many times.
        self._side_of, self._weight_of = cache(self._new_side), cache(_parse_weight)
        self._columns: list[list[Any]] = [[] for _ in TransitionColumns._fields]
        self._numbers: list[int] = []
        self._classes: dict[str, LabelClass] = {}
        self._roots: Roots | None = None
        self._edges = self._new_edges = 0

    def automaton(self, passages: Iterable[tuple[int, list[str]]]) -> Automaton:
        """Read runs of lines, each given with the number of its first."""
        is_blank = True
        for first, lines in passages:
            is_blank = is_blank and not any(map(str.strip, lines))
            self._read(first, lines)
        if is_blank and self._source is not None:
            raise InputError("the file is empty", self._source, 1)
        try:
            columns = TransitionColumns._make(self._columns)
            return from_columns(columns, self._roots, self._classes.values())
        except ConflictError as error:
            line, earlier = self._numbers[error.position], self._numbers[error.earlier]
            other = f" (see line {earlier})" if earlier < line else ""
            raise InputError(error.cause + other, self._source, line) from None

    def _read(self, first: int, lines: list[str]) -> None:
        found = list(map(_TRANSITION.match, lines))
        try:
            if rows := list(map(re.Match.groups, filter(None, found))):
                self._add_transitions(*zip(*rows, strict=True))
        except InputError as error:
            if len(lines) == 1:
                raise InputError(error.cause, self._source, first) from None
            for number, line in enumerate(lines, first):
                self._read(number, [line])
            return
        self._numbers += compress(count(first), found)
        for number in compress(count(first), map(not_, found)):
            try:
                self._add_other(lines[number - first])
            except InputError as error:
                raise InputError(error.cause, self._source, number) from None

    def _add_transitions(self, *texts: tuple[Any, ...]) -> None:
        """Add the groups of `_TRANSITION`: all of them, or after a fault none."""
        names, lefts, labels, classes, rights, weights = texts
        brackets = "".join(map(_first, lefts))
        if brackets != "".join(map(_first, rights)):
            raise InputError("one side is planar, (p, q), and the other a multiset, {p, q}")
        self._new_edges = 0
        inputs, more_inputs = zip(*map(self._side_of, lefts), strict=True)
        outputs, more_outputs = zip(*map(self._side_of, rights), strict=True)
        weights = tuple(map(self._weight_of, weights))
        if any(classes) or "\\" in "".join(labels):
            labels = tuple(c or _unescaped(label) for label, c in zip(labels, classes, strict=True))
        edges = sum(map(len, inputs)) + sum(map(len, outputs))
        self._require_room(edges)
        self._edges += edges
        new = TransitionColumns(
            *(inputs, all_composed(labels), outputs, weights, names, more_inputs, more_outputs),
            ordered=[bracket == "(" for bracket in brackets],
            by_class=[name is not None for name in classes],
        )
        for column, cells in zip(self._columns, new, strict=True):
            column += cells

    def _new_side(self, text: str) -> Side:
        # Short texts can stand for long sides, so these are counted as they are made.
        side = _parse_side(text)
        self._new_edges += len(side[0])
        self._require_room(self._new_edges)
        return side

    def _require_room(self, edges: int) -> None:
        if self._edges + edges > MAX_EDGES:
            raise InputError(f"the transitions need more than {MAX_EDGES:,} edges in all")

    def _add_other(self, line: str) -> None:
        if match := _DIRECTIVE.fullmatch(line):
            mode = Roots(match[1].lower())
            if self._roots not in (None, mode):
                raise InputError(f"roots was already set to {self._roots}")
            self._roots = mode
        elif match := _CLASS.fullmatch(line):
            if match[1] in self._classes:
                raise InputError(f"the class {match[1]} is declared twice")
            self._classes[match[1]] = _parse_class(*match.groups())
        elif line.strip() and not line.lstrip().startswith("#"):
            raise InputError(_syntax_fault(line))


def _unescaped(label: str) -> str:
    return re.sub(r"\\(.)", r"\1", label) if "\\" in label else label


def _parse_class(name: str, members: str) -> LabelClass:
    labels, patterns = set(), []
    position = 0
    while position < len(members) and members[position] != "#":
        member = _MEMBER.match(members, position)
        if member is None:
            raise InputError(
                f"cannot read {members[position : position + 40]!r}; a class lists labels and "
                "wildcards between commas, as in [cat], [dog], <*-01>"
            )
        if member[2] is None:
            labels.add(composed(_unescaped(member[1])))
        else:
            patterns.append(tuple(re.findall("<([^<>]*)>", composed(member[2]))))
        position = member.end()
    return LabelClass(name, frozenset(labels), tuple(patterns))


def _parse_weight(text: str | None) -> Fraction:
    return ONE if text is None else as_weight(to_fraction(text))


def _parse_side(text: str) -> Side:
    """Return a side's states, sorted unless it is planar, and its repeats."""
    body = composed(text[1:-1])
    states: list[str] = []
    repeats = []
    ordered = text[0] == "("
    if _PLAIN_ITEMS.fullmatch(body):
        states = body.replace(",", " ").split()
    else:
        texts = _ITEM_TEXT.findall(body)
        for place, item in enumerate(map(_parse_item, texts)):
            if item is None:
                raise InputError(_side_fault("".join(texts[place:]).strip()))
            state, least, repeat = item
            if least:
                if len(states) + least > MAX_DEGREE:
                    raise InputError(f"a side needs more than {MAX_DEGREE:,} edges")
                states += [state] * least
            if repeat is not None:
                repeats.append(repeat)
    more = sorted_repeats(repeats, ordered) if repeats else ()
    return tuple(states if ordered else sorted(states)), more


def _side_fault(rest: str) -> str:
    counted = re.match(rf"({NAME})\s*+(\{{[^{{}}]*+\}})", rest)
    if counted is None or _ITEM.fullmatch(counted[0]):
        return f"cannot read {rest[:40]!r} as states; separate them with commas, as in {{p, q, r*}}"
    state = counted[1][:40]
    if re.search("[0-9]{10}", counted[2]):
        return f"a count of {state} has more than 9 digits; for any number of edges, write {state}*"
    return f"cannot read the count {counted[2][:40]!r}; write it like {{2}}, {{1,3}} or {{2,}}"


# Long sides differ, but are made of the same few thousand items.
@lru_cache(maxsize=50_000)
def _parse_item(text: str) -> _Item | None:
    if (item := _ITEM.fullmatch(text)) is None:
        return None
    state, suffix, weight = item.groups()
    counted = _RANGES.get(suffix) or str(suffix)
    low, comma, high = map(str.strip, counted[1:-1].partition(","))
    least = int(low)
    most = (int(high) if high else None) if comma else least
    if most != least:
        return (
            state,
            least,
            Repeat(state, None if most is None else most - least, _parse_weight(weight)),
        )
    if weight is not None:
        raise InputError(f"{state}{suffix} has no optional edge to carry a weight")
    return state, least, None


def _syntax_fault(line: str) -> str:
    position = 0
    for pattern, fault in _PARTS:
        match = re.compile(pattern).match(line, position)
        if match is None:
            column = len(line) - len(line[position:].lstrip()) + 1
            return f"column {column}: {fault}"
        position = match.end()
    return "expected a transition such as {p} -[label]-> {q}"
