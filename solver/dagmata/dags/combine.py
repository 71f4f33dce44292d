"""Union and intersection of automata. On a connected graph, weights add and multiply."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, lru_cache
from itertools import product
from math import prod

from dagmata.core.errors import InputError, TooCostlyError, UnsupportedError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, TimeLimit
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.labels import FALLBACK, LabelClass
from dagmata.dags.lowering.expansion import MAX_STATES_LISTED
from dagmata.dags.side_products import SideProducts, StatePair
from dagmata.dags.transition import CountRange, Repeat, Transition, as_name, side_ranges

MAX_TRANSITIONS = 1_000_000

_EVERY_LABEL = LabelClass(FALLBACK, patterns=((),))

LabelKey = tuple[str, bool]
Cell = tuple[LabelKey, list[Transition], list[Transition]]
"""A label or class of the result, and the transitions that serve it in either automaton."""


def union(
    first: Automaton, second: Automaton, *, timeout: TimeLimit = DEFAULT_TIMEOUT
) -> Automaton:
    """Return an automaton for the connected graphs that either accepts, with summed weights.

    State ``p`` of the first becomes ``1.p``, and of the second ``2.p``.
    """
    if first.roots != second.roots:
        raise InputError("the automata have different root modes, which a union cannot keep apart")
    if first.transitions and second.transitions and first.is_planar != second.is_planar:
        raise UnsupportedError("a planar and a multiset automaton have no union of either kind")

    def combine(cell: Cell) -> Iterator[Transition]:
        key, ours, theirs = cell
        yield from (_prefixed(transition, "1.", key) for transition in ours)
        yield from (_prefixed(transition, "2.", key) for transition in theirs)

    budget = Budget.of(timeout)
    cells, classes = _cells(first, second, budget)
    served = (t for _, ours, theirs in cells for t in ours + theirs)
    _require_affordable(budget.each((1, _width(t)) for t in served))
    return _assemble(cells, classes, combine, first.roots, budget)


def intersect(
    first: Automaton, second: Automaton, *, timeout: TimeLimit = DEFAULT_TIMEOUT
) -> Automaton:
    """Return an automaton for the graphs that both accept, with multiplied weights.

    Its states are pairs such as ``p&q``, and its root mode is the stricter of the two.
    """
    if first.is_planar or second.is_planar:
        raise UnsupportedError(
            "planar automata cannot be intersected: each may derive a graph in a different order"
        )
    budget = Budget.of(timeout)
    cells, classes = _cells(first, second, budget)
    usable = _usable(cells, budget)
    numbers: dict[tuple[tuple[str, CountRange], ...], int] = {}
    ranges: list[dict[str, CountRange]] = []

    def numbered(transition: Transition, side: int) -> int:
        found = _ranges(transition, side)
        number = numbers.setdefault(tuple(found.items()), len(ranges))
        if number == len(ranges):
            ranges.append(found)
        return number

    def products(ours: int, theirs: int) -> SideProducts:
        return SideProducts(ranges[ours], ranges[theirs], usable, budget)

    @lru_cache(maxsize=2**18)
    def ways(ours: int, theirs: int) -> int:
        return products(ours, theirs).count(MAX_TRANSITIONS)

    def matches(
        ours: list[Transition], theirs: list[Transition]
    ) -> Iterator[tuple[Transition, Transition, tuple[int, int], tuple[int, int]]]:
        others = [(b, numbered(b, 0), numbered(b, 1)) for b in theirs]
        for a in budget.each(ours):
            a_inputs, a_outputs = numbered(a, 0), numbered(a, 1)
            for b, b_inputs, b_outputs in others:
                if ways(a_inputs, b_inputs) and ways(a_outputs, b_outputs):
                    yield a, b, (a_inputs, b_inputs), (a_outputs, b_outputs)

    def combine(cell: Cell) -> Iterator[Transition]:
        (label, by_class), ours, theirs = cell
        for a, b, above, below in matches(ours, theirs):
            sides = (_paired(a, b, 0, products(*above)), _paired(a, b, 1, products(*below)))
            weight = a.weight * b.weight
            for (inputs, more_in, x), (outputs, more_out, y) in product(*sides):
                yield Transition(
                    inputs,
                    label,
                    outputs,
                    weight * x * y,
                    None,
                    more_in,
                    more_out,
                    by_class=by_class,
                )

    _require_affordable(
        (ways(*above) * ways(*below), max(_width(a), _width(b)))
        for _, ours, theirs in cells
        for a, b, above, below in matches(ours, theirs)
    )
    roots = Roots.SINGLE if second.roots is Roots.SINGLE else first.roots or second.roots
    return _assemble(cells, classes, combine, roots, budget)


def _require_affordable(batches: Iterable[tuple[int, int]]) -> None:
    """Add up numbers of transitions, each with the states that one lists, before making any."""
    transitions = listed = 0
    for count, width in batches:
        transitions += count
        listed += count * width
        if transitions > MAX_TRANSITIONS or listed > MAX_STATES_LISTED:
            raise TooCostlyError(
                f"the result needs at least {transitions:,} transitions, with about {listed:,} "
                f"states on their sides; the limits are {MAX_TRANSITIONS:,} and "
                f"{MAX_STATES_LISTED:,}"
            )


def _width(transition: Transition) -> int:
    return transition.degree + len(transition.more_inputs) + len(transition.more_outputs)


def _cells(
    first: Automaton, second: Automaton, budget: Budget
) -> tuple[list[Cell], list[LabelClass]]:
    """Split the labels into parts that each automaton treats alike."""

    def serving(automaton: Automaton, key: LabelKey) -> list[Transition]:
        return [automaton.transitions[position] for position in automaton.by_label.get(key, ())]

    cells: list[Cell] = [
        (key, serving(first, first.resolve(key[0])), serving(second, second.resolve(key[0])))
        for key in budget.each(first.by_label | second.by_label)
        if not key[1]
    ]
    classes: list[LabelClass] = []
    # The first class that holds a label serves it, and pairs in this order keep that so.
    for a, b in product((*first.classes, _EVERY_LABEL), (*second.classes, _EVERY_LABEL)):
        budget.spend()
        name = FALLBACK
        if a is not _EVERY_LABEL or b is not _EVERY_LABEL:
            name = "&".join(c.name for c in (a, b) if c.name != FALLBACK) + f".{len(classes) + 1}"
            labels = frozenset(x for x in a.labels | b.labels if x in a and x in b)
            patterns = (tuple(dict.fromkeys(p + q)) for p, q in product(a.patterns, b.patterns))
            classes.append(LabelClass(name, labels, tuple(patterns)))
        cells.append(
            ((name, True), serving(first, (a.name, True)), serving(second, (b.name, True)))
        )
    return cells, classes


def _assemble(
    cells: list[Cell],
    classes: list[LabelClass],
    combine: Callable[[Cell], Iterable[Transition]],
    roots: Roots | None,
    budget: Budget,
) -> Automaton:
    found: dict[object, Transition] = {}
    barred = set()
    for cell in cells:
        (label, by_class), before = cell[0], len(found)
        for transition in budget.each(combine(cell)):
            size = len(found)
            twin = found.setdefault(transition.identity, transition)
            if len(found) == size:
                found[twin.identity] = replace(twin, weight=twin.weight + transition.weight)
        if len(found) == before and not by_class:
            barred.add(label)
    if not any(transition.by_class for transition in found.values()):
        classes = []
    elif barred:
        # A label left without transitions must not fall to a class that has some.
        classes = [LabelClass("barred", frozenset(barred)), *classes]
    return Automaton(found.values(), roots, classes)


def _prefixed(transition: Transition, prefix: str, key: LabelKey) -> Transition:
    return replace(
        transition,
        label=key[0],
        by_class=key[1],
        # A class can be split among several, and each part would need a name of its own.
        name=prefix + transition.name if transition.name and not transition.by_class else None,
        inputs=tuple(prefix + state for state in transition.inputs),
        outputs=tuple(prefix + state for state in transition.outputs),
        more_inputs=tuple(replace(r, state=prefix + r.state) for r in transition.more_inputs),
        more_outputs=tuple(replace(r, state=prefix + r.state) for r in transition.more_outputs),
    )


def _ranges(transition: Transition, side: int) -> dict[str, CountRange]:
    return side_ranges(*transition.side(side))


def _usable(cells: Sequence[Cell], budget: Budget) -> Callable[[str, str], bool]:
    """A pair can be on an edge only if one label writes it and one label reads it."""
    places: dict[tuple[int, int, str], set[int]] = defaultdict(set)
    for place, (_, *both) in enumerate(budget.each(cells)):
        for part, side in product((0, 1), repeat=2):
            for state in {q for t in both[part] for q in _ranges(t, side)}:
                places[part, side, state].add(place)

    @lru_cache(maxsize=2**18)
    def is_usable(p: str, q: str) -> bool:
        return not any(places[0, side, p].isdisjoint(places[1, side, q]) for side in (0, 1))

    return is_usable


def _paired(
    a: Transition, b: Transition, side: int, products: SideProducts
) -> Iterator[tuple[list[str], tuple[Repeat, ...], Fraction]]:
    """Yield each side's required states and repeats, and the weight of repeats that it requires."""
    required = [Counter(t.side(side)[0]) for t in (a, b)]
    weights = [{r.state: r.weight for r in t.side(side)[1]} for t in (a, b)]

    @cache
    def repeat(pair: StatePair, limit: int | None) -> Repeat:
        return Repeat(_name(pair), limit, weights[0][pair[0]] * weights[1][pair[1]])

    for ranges in products:
        fewest = [pair for pair, (least, _) in ranges.items() for _ in range(least)]
        factors = (
            weights[part][state] ** count
            for part in (0, 1)
            for state, count in (Counter(p[part] for p in fewest) - required[part]).items()
        )
        repeats = tuple(
            repeat(pair, None if most is None else most - least)
            for pair, (least, most) in ranges.items()
            if most != least
        )
        yield list(map(_name, fewest)), repeats, prod(factors, start=Fraction(1))


@lru_cache(maxsize=2**16)
def _name(pair: StatePair) -> str:
    return "&".join(as_name(state, also="&") for state in pair)
