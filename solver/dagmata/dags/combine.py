"""Union and intersection of automata. On a connected graph, weights add and multiply."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, lru_cache, partial
from itertools import product
from math import prod
from typing import NamedTuple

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

Batch = tuple[int, int, Iterable[Transition]]
"""A number of transitions, about how many states they list in all, and a lazy stream of them."""


class _Operand(NamedTuple):
    """A transition with its sides by number, which are quick to hash."""

    transition: Transition
    inputs: int
    outputs: int
    width: int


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

    def batches(key: LabelKey, ours: list[Transition], theirs: list[Transition]) -> Iterator[Batch]:
        for prefix, served in ("1.", ours), ("2.", theirs):
            renamed = map(partial(_prefixed, prefix, key), served)
            yield len(served), sum(map(_width, served)), renamed

    budget = Budget.of(timeout)
    return _assemble(*_cells(first, second, budget), batches, first.roots, budget)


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
    sides: list[dict[str, CountRange]] = []

    @cache
    def numbered(ranges: tuple[tuple[str, CountRange], ...]) -> int:
        sides.append(dict(ranges))
        return len(sides) - 1

    def operand(transition: Transition) -> _Operand:
        into, out_of = (tuple(side_ranges(*transition.side(side)).items()) for side in (0, 1))
        return _Operand(transition, numbered(into), numbered(out_of), _width(transition))

    def products(ours: int, theirs: int) -> SideProducts:
        return SideProducts(sides[ours], sides[theirs], usable, budget)

    @lru_cache(maxsize=2**18)
    def ways(ours: int, theirs: int) -> int:
        return products(ours, theirs).count(MAX_TRANSITIONS)

    def paired(key: LabelKey, ours: _Operand, theirs: _Operand) -> Iterator[Transition]:
        a, b = ours.transition, theirs.transition
        above, below = products(ours.inputs, theirs.inputs), products(ours.outputs, theirs.outputs)
        pairs = product(_paired(a, b, 0, above), _paired(a, b, 1, below))
        base = a.weight * b.weight
        for (inputs, more_in, x), (outputs, more_out, y) in pairs:
            yield Transition(
                inputs, key[0], outputs, base * x * y, None, more_in, more_out, by_class=key[1]
            )

    def batches(key: LabelKey, ours: list[Transition], theirs: list[Transition]) -> Iterator[Batch]:
        others = list(map(operand, theirs))
        for a in map(operand, budget.each(ours)):
            for b in others:
                above = ways(a.inputs, b.inputs)
                if count := above and above * ways(a.outputs, b.outputs):
                    yield count, count * max(a.width, b.width), paired(key, a, b)

    roots = Roots.SINGLE if second.roots is Roots.SINGLE else first.roots or second.roots
    return _assemble(cells, classes, batches, roots, budget)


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
        ours, theirs = serving(first, (a.name, True)), serving(second, (b.name, True))
        cells.append(((name, True), ours, theirs))
    return cells, classes


def _assemble(
    cells: list[Cell],
    classes: list[LabelClass],
    batches: Callable[[LabelKey, list[Transition], list[Transition]], Iterable[Batch]],
    roots: Roots | None,
    budget: Budget,
) -> Automaton:
    """Add up the batches of all cells, and make them only if the result is not too large."""
    total = listed = 0
    for count, states, _ in budget.each(batch for cell in cells for batch in batches(*cell)):
        total, listed = total + count, listed + states
        if total > MAX_TRANSITIONS or listed > MAX_STATES_LISTED:
            raise TooCostlyError(
                f"the result needs at least {total:,} transitions, with about {listed:,} states on "
                f"their sides; the limits are {MAX_TRANSITIONS:,} and {MAX_STATES_LISTED:,}"
            )
    found: dict[object, Transition] = {}
    barred = set()
    for cell in cells:
        (label, by_class), before = cell[0], len(found)
        for transition in budget.each(t for _, _, batch in batches(*cell) for t in batch):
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


def _prefixed(prefix: str, key: LabelKey, transition: Transition) -> Transition:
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


def _usable(cells: Sequence[Cell], budget: Budget) -> Callable[[str, str], bool]:
    """A pair can be on an edge only if one label writes it and one label reads it."""
    places: dict[tuple[int, int, str], set[int]] = defaultdict(set)
    for place, (_, *both) in enumerate(budget.each(cells)):
        for part, side in product((0, 1), repeat=2):
            for state in {q for t in both[part] for q in side_ranges(*t.side(side))}:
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
