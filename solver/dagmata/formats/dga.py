"""The ``.dga`` format: one transition a line."""

import re
from collections.abc import Iterable
from fractions import Fraction
from functools import cache, lru_cache
from itertools import filterfalse

from dagmata.core.errors import InputError
from dagmata.core.numbers import to_fraction
from dagmata.dags.automaton import Automaton, ConflictError, Roots
from dagmata.dags.labels import LabelClass, composed
from dagmata.dags.transition import NAME, ONE, Repeat, Transition, unchecked_transition
from dagmata.formats.files import FilePath, numbered_lines, read_lines, source_name, write_text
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

Side = tuple[tuple[str, ...], tuple[Repeat, ...]]
_Item = tuple[str, int, Repeat | None]
"""A state, the edges in it that are required, and those that are not."""


def load_automaton(path: FilePath) -> Automaton:
    """Read a ``.dga`` file. A malformed one raises `InputError` with file, line and cause."""
    return _parse_lines(read_lines(identify(path, Kind.AUTOMATON).path), source_name(path))


def parse_automaton(text: str) -> Automaton:
    """Read an automaton from ``.dga`` text.

    >>> parse_automaton("{} -[a]-> {p}\\n{p} -[e]-> {} @ 0.5").transitions[1].weight
    Fraction(1, 2)
    """
    return _parse_lines(numbered_lines(text), None)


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


def _parse_lines(lines: Iterable[tuple[int, str]], source: str | None) -> Automaton:
    # Large automata repeat a few thousand sides and weights many times.
    side_of, weight_of = cache(_parse_side), cache(_parse_weight)
    transitions: list[Transition] = []
    numbers: list[int] = []
    classes: dict[str, LabelClass] = {}
    roots = None
    edges = 0
    is_blank = True
    for number, line in lines:
        if is_blank:
            is_blank = not line.strip()
        try:
            if match := _TRANSITION.match(line):
                name, left, label, group, right, weight = match.groups()
                if left[0] != right[0]:
                    raise InputError("one side is planar, (p, q), and the other a multiset, {p, q}")
                (inputs, more_inputs), (outputs, more_outputs) = side_of(left), side_of(right)
                if group or "\\" in label or not label.isascii():
                    label = composed(group or _unescaped(label))
                # Only repeats and a weight's sign are left for `Transition` to check.
                is_checked = not (more_inputs or more_outputs or (weight and "-" in weight))
                transitions.append(
                    (unchecked_transition if is_checked else Transition)(
                        inputs,
                        label,
                        outputs,
                        weight_of(weight),
                        name,
                        more_inputs,
                        more_outputs,
                        left[0] == "(",
                        group is not None,
                    )
                )
                numbers.append(number)
                edges += len(inputs) + len(outputs)
                if edges > MAX_EDGES:
                    raise InputError(f"the transitions need more than {MAX_EDGES:,} edges in all")
            elif match := _DIRECTIVE.fullmatch(line):
                mode = Roots(match[1].lower())
                if roots not in (None, mode):
                    raise InputError(f"roots was already set to {roots}")
                roots = mode
            elif match := _CLASS.fullmatch(line):
                if match[1] in classes:
                    raise InputError(f"the class {match[1]} is declared twice")
                classes[match[1]] = _parse_class(*match.groups())
            elif line.strip() and not line.lstrip().startswith("#"):
                raise InputError(_syntax_fault(line))
        except InputError as error:
            raise InputError(error.cause, source, number) from None
    if is_blank and source is not None:
        raise InputError("the file is empty", source, 1)
    try:
        return Automaton(transitions, roots, classes.values())
    except ConflictError as error:
        other = f" (see line {numbers[error.earlier]})" if error.earlier < error.position else ""
        raise InputError(error.cause + other, source, numbers[error.position]) from None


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
    return ONE if text is None else to_fraction(text)


def _parse_side(text: str) -> Side:
    """Return a side's states, sorted unless it is planar, and its repeats."""
    body = composed(text[1:-1])
    states: list[str] = []
    repeats = []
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
    return tuple(states if text[0] == "(" else sorted(states)), tuple(repeats)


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
