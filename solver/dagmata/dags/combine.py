"""Union and intersection of automata. On a connected graph, weights add and multiply."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product

from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.labels import FALLBACK, LabelClass
from dagmata.dags.side_products import Pair, side_products
from dagmata.dags.transition import Range, Repeat, Transition, as_name, side_ranges
from dagmata.errors import InputError, TooCostlyError, UnsupportedError

MAX_TRANSITIONS = 1_000_000

_EVERY_LABEL = LabelClass(FALLBACK, patterns=((),))

Key = tuple[str, bool]
Cell = tuple[Key, list[Transition], list[Transition]]
"""A label or class of the result, and the transitions that serve it in either automaton."""


def union(first: Automaton, second: Automaton) -> Automaton:
    """Return an automaton for the connected graphs that either accepts, with summed weights.

    State ``p`` of the first becomes ``1.p``, and of the second ``2.p``.
    """
    if first.roots != second.roots:
        raise InputError("the automata have different root modes, which a union cannot keep apart")
    if first.transitions and second.transitions and first.is_planar != second.is_planar:
        raise UnsupportedError("a planar and a multiset automaton have no union of either kind")

    def combine(ours: list[Transition], theirs: list[Transition]) -> Iterator[Transition]:
        yield from (_prefixed(transition, "1.") for transition in ours)
        yield from (_prefixed(transition, "2.") for transition in theirs)

    return _assemble(*_cells(first, second), combine, first.roots)


def intersect(first: Automaton, second: Automaton) -> Automaton:
    """Return an automaton for the graphs that both accept, with multiplied weights.

    Its states are pairs such as ``p&q``, and its root mode is the stricter of the two.
    """
    if first.is_planar or second.is_planar:
        raise UnsupportedError(
            "planar automata cannot be intersected: each may derive a graph in a different order"
        )
    cells, classes = _cells(first, second)
    # A pair can be on an edge only if one label writes it and one label reads it.
    usable = _pairs(cells, 0) & _pairs(cells, 1)

    def combine(ours: list[Transition], theirs: list[Transition]) -> Iterator[Transition]:
        others = [(b, _ranges(b, 0), _ranges(b, 1)) for b in theirs]
        for a in ours:
            a_inputs, a_outputs = _ranges(a, 0), _ranges(a, 1)
            for b, b_inputs, b_outputs in others:
                for inputs in side_products(a_inputs, b_inputs, usable):
                    for outputs in side_products(a_outputs, b_outputs, usable):
                        yield _paired(a, b, inputs, outputs)

    roots = Roots.SINGLE if second.roots is Roots.SINGLE else first.roots or second.roots
    return _assemble(cells, classes, combine, roots)


def _cells(first: Automaton, second: Automaton) -> tuple[list[Cell], list[LabelClass]]:
    """Split the labels into parts that each automaton treats alike."""

    def serving(automaton: Automaton, key: Key) -> list[Transition]:
        return [automaton.transitions[position] for position in automaton.by_label.get(key, ())]

    cells: list[Cell] = [
        (key, serving(first, first.resolve(key[0])), serving(second, second.resolve(key[0])))
        for key in first.by_label | second.by_label
        if not key[1]
    ]
    classes: list[LabelClass] = []
    # The first class that holds a label serves it, and pairs in this order keep that so.
    for a, b in product((*first.classes, _EVERY_LABEL), (*second.classes, _EVERY_LABEL)):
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
    combine: Callable[[list[Transition], list[Transition]], Iterable[Transition]],
    roots: Roots | None,
) -> Automaton:
    found: dict[object, Transition] = {}
    barred = set()
    for (label, by_class), ours, theirs in cells:
        before = len(found)
        for transition in combine(ours, theirs):
            transition = replace(transition, label=label, by_class=by_class)
            if twin := found.get(transition.identity):
                transition = replace(twin, weight=twin.weight + transition.weight)
            found[transition.identity] = transition
            if len(found) > MAX_TRANSITIONS:
                raise TooCostlyError(f"the result has over {MAX_TRANSITIONS:,} transitions")
        if len(found) == before and not by_class:
            barred.add(label)
    if not any(transition.by_class for transition in found.values()):
        classes = []
    elif barred:
        # A label left without transitions must not fall to a class that has some.
        classes = [LabelClass("barred", frozenset(barred)), *classes]
    return Automaton(found.values(), roots, classes)


def _prefixed(transition: Transition, prefix: str) -> Transition:
    return replace(
        transition,
        # A class can be split among several, and each part would need a name of its own.
        name=prefix + transition.name if transition.name and not transition.by_class else None,
        inputs=tuple(prefix + state for state in transition.inputs),
        outputs=tuple(prefix + state for state in transition.outputs),
        more_inputs=tuple(replace(r, state=prefix + r.state) for r in transition.more_inputs),
        more_outputs=tuple(replace(r, state=prefix + r.state) for r in transition.more_outputs),
    )


def _side(transition: Transition, side: int) -> tuple[tuple[str, ...], tuple[Repeat, ...]]:
    if side:
        return transition.outputs, transition.more_outputs
    return transition.inputs, transition.more_inputs


def _ranges(transition: Transition, side: int) -> dict[str, Range]:
    return side_ranges(*_side(transition, side))


def _pairs(cells: Sequence[Cell], side: int) -> set[Pair]:
    pairs: set[Pair] = set()
    for _, *both in cells:
        ours, theirs = ({q for t in group for q in _ranges(t, side)} for group in both)
        pairs.update(product(ours, theirs))
    return pairs


def _paired(
    a: Transition, b: Transition, inputs: dict[Pair, Range], outputs: dict[Pair, Range]
) -> Transition:
    fewest = [
        [pair for pair, (least, _) in s.items() for _ in range(least)] for s in (inputs, outputs)
    ]
    weight = Fraction(1)
    for part, transition in enumerate((a, b)):
        weight *= transition.weight_on(*([pair[part] for pair in side] for side in fewest)) or 0
    repeats = []
    for side, ranges in enumerate((inputs, outputs)):
        ours, theirs = ({r.state: r.weight for r in _side(t, side)[1]} for t in (a, b))
        repeats.append(
            tuple(
                Repeat(_name((p, q)), None if most is None else most - least, ours[p] * theirs[q])
                for (p, q), (least, most) in ranges.items()
                if most != least
            )
        )
    into, out_of = (map(_name, side) for side in fewest)
    return Transition(into, a.label, out_of, weight, None, repeats[0], repeats[1])


def _name(pair: Pair) -> str:
    return "&".join(as_name(state, also="&") for state in pair)
