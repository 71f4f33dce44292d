"""Positive weights whose mass is 1, or as near to 1 as can be shown."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count

from dagmata.core.errors import TooCostlyError
from dagmata.core.intervals import ANYTHING, NOTHING, ZERO, Interval
from dagmata.core.limits import Budget
from dagmata.core.numbers import log_of
from dagmata.mass.bounds import ORDERS, TOLERANCE, SummableLanguage
from dagmata.mass.equations import DivergesError, TermLimit, bound_sums
from dagmata.mass.finite import graph_weights
from dagmata.mass.hanging_trees import DOWN, HangingTrees
from dagmata.mass.listing import by_listing, overcount, small_masses
from dagmata.mass.many_roots import ManyRoots

Weights = list[Fraction]

_TERMS = 60_000
_ROUGH = Fraction(1, 10)
_HEADROOM = Fraction(9, 8)
_LOWEST = Fraction(1, 1000)


@dataclass(frozen=True)
class Weighting:
    """A weight for each transition, in order, and an interval that holds their mass."""

    weights: tuple[Fraction, ...]
    mass: Interval


def find_weights(measure: SummableLanguage, most_nodes: int | None, seconds: float) -> Weighting:
    """Give all transitions one weight, nearly as high as a finite mass allows, and normalise.

    A high weight is what spreads the mass over many sizes. After ``seconds`` low ones are taken
    instead, and past ``limit`` this raises `OutOfTimeError`.
    """
    automaton, roots, measure = measure.automaton, measure.roots, replace(measure, terms=_TERMS)
    budget = Budget(seconds)
    if measure.is_planar:
        ones = [Fraction(1)] * len(automaton.transitions)
        if listed := graph_weights(automaton.with_weights(ones), roots, most_nodes, budget):
            return _normalised(measure, ones, Interval(total := sum(listed, ZERO), total), NOTHING)
        if not _has_short_stack(measure, budget):
            return _crude(measure)
    with suppress(TooCostlyError):
        for level in _levels():
            budget.spend()
            weights = [level] * len(automaton.transitions)
            trees, cycles = _parts(measure, [w * _HEADROOM for w in weights], _ROUGH, budget)
            if (trees + cycles).high is None:
                if level < _LOWEST:
                    break
            elif trees.high == 0:
                return _tuned(measure, level, budget)
            elif trees.low and cycles.middle <= Fraction(1, 2):
                return _sharpened(measure, weights, trees, cycles, budget)
    return _crude(measure)


def _has_short_stack(measure: SummableLanguage, budget: Budget) -> bool:
    """Return whether the planar sums bound the mass at all; if not, no level is worth trying."""
    weights = [_LOWEST] * len(measure.automaton.transitions)
    return measure.has_one_root and _parts(measure, weights, _ROUGH, budget)[0].high is not None


def _levels() -> Iterator[Fraction]:
    yield Fraction(1)
    for halvings in count():
        yield from (Fraction(top, 4 << halvings) for top in (3, 2)[: 2 if halvings < 6 else 1])


def _parts(
    measure: SummableLanguage, weights: Weights, tolerance: Fraction, budget: Budget
) -> tuple[Interval, Interval]:
    try:
        return measure.parts(weights, tolerance, budget)
    except DivergesError:
        return ANYTHING, ANYTHING


def _sharpened(
    measure: SummableLanguage, weights: Weights, trees: Interval, cycles: Interval, budget: Budget
) -> Weighting:
    """Normalise as precisely as time allows, given bounds for higher weights."""
    first, second = _parts(measure, weights, TOLERANCE, budget)
    first, second = first & Interval(ZERO, trees.high), second & Interval(ZERO, cycles.high)
    if measure.has_one_root and not (first.is_exact or measure.is_planar):
        with suppress(TooCostlyError, DivergesError):
            local = _locally_normalised(measure, weights, budget)
            if (exact := measure.parts(local, _ROUGH**3, budget)[0]).is_exact:
                return _normalised(measure, local, exact, NOTHING)
    return _normalised(measure, weights, first, second)


def _locally_normalised(measure: SummableLanguage, weights: Weights, budget: Budget) -> Weights:
    """Return nearly the same distribution, with weights that sum to 1 at each state of a tree.

    Without symmetries the trees then weigh exactly 1, and the whole mass is rational.
    """
    allowance = TermLimit(_TERMS, budget)
    branches = HangingTrees(measure.nodes(weights), [DOWN], 1, allowance)
    states = sorted(state for _, state in branches.closable)
    sums = bound_sums([(branches.trees, DOWN, (state,)) for state in states], allowance)
    inside = {state: total.middle for state, total in zip(states, sums, strict=True)}
    local, rivals = weights.copy(), defaultdict(list)
    for position in measure.live:
        t = measure.automaton.transitions[position]
        below, above = (math.prod(inside.get(q, 1) for q in side) for side in (t.outputs, t.inputs))
        local[position] = _decimal(weights[position] * below / above, 3)
        if len(t.inputs) == 1 and branches.can_close(DOWN, t.outputs):
            rivals[t.inputs].append(position)
    for positions in rivals.values():
        total = sum(local[position] for position in positions)
        for position in positions:
            local[position] /= total
    return local


def _normalised(
    measure: SummableLanguage, weights: Weights, trees: Interval, cycles: Interval
) -> Weighting:
    """Scale the first part of the mass, and leave the second as it is."""
    factor = (1 - cycles.middle) / trees.middle
    if not (trees.is_exact and cycles.is_exact):
        # Rounding must not move the interval off 1.
        shorter = (_decimal(factor, digits) for digits in range(6, 19, 3))
        factor = next((x for x in shorter if 1 in trees.times(x) + cycles), factor)
    mass = trees.times(factor) + cycles
    return Weighting(_scaled(measure, weights, factor), mass.shortened())


def _scaled(measure: SummableLanguage, weights: Weights, factor: Fraction) -> tuple[Fraction, ...]:
    """Scale each graph by the factor or, with many roots, by its power of nodes less edges."""
    inputs = (len(transition.inputs) for transition in measure.automaton.transitions)
    powers = (int(not n) if measure.has_one_root else 1 - n for n in inputs)
    return tuple(weight * factor**power for weight, power in zip(weights, powers, strict=True))


def _decimal(number: Fraction, digits: int) -> Fraction:
    unit = Fraction(10) ** (int(log_of(number) / log_of(10) // 1) + 1 - digits)
    return round(number / unit) * unit


def _tuned(measure: SummableLanguage, level: Fraction, budget: Budget) -> Weighting:
    """Without trees no factor normalises, so raise weights until the cycles weigh 1."""
    size = len(measure.automaton.transitions)
    sums = ManyRoots(measure.nodes([level] * size), 1, TermLimit(_TERMS, budget))
    rings = [{measure.live[i] for i in sums.on_ring(ring)} for ring in set(sums.ring.values())]
    # Trees that hang on the cycles may diverge first; then only one ring's weights are raised.
    plans = [(set(range(size)), level)] + [(r, level / 4**k) for k in range(3) for r in rings]
    best = None
    for raised, rest in plans:
        for found in _search(measure, raised, rest, budget):
            best = min(best or found, found, key=_miss)
        if best and (_miss(best) < 5 * TOLERANCE or (1 in best.mass and _miss(best) < _ROUGH)):
            break
    return best or _crude(measure)


def _miss(weighting: Weighting) -> Fraction | float:
    return abs(weighting.mass.middle - 1) + weighting.mass.width / 2


def _search(
    measure: SummableLanguage, raised: set[int], rest: Fraction, budget: Budget
) -> Iterator[Weighting]:
    """Move some weights toward mass 1, by secants or else by halves, at ever higher orders."""
    size = len(measure.automaton.transitions)
    value, slope, width = rest, None, math.inf
    for order in ORDERS[1:]:
        low, high, last = Fraction(0), None, None
        while True:
            weights = [value if position in raised else rest for position in range(size)]
            mass = ANYTHING
            with suppress(DivergesError, TooCostlyError):
                mass = ManyRoots(measure.nodes(weights), order, TermLimit(_TERMS, budget)).cycles()
            if mass.high is not None:
                yield Weighting(tuple(weights), mass.shortened())
                gap = 1 - mass.middle
                if abs(gap) <= max(mass.width / 8, TOLERANCE / 10):
                    break
                slope = (last[1] - gap) / (value - last[0]) if last else slope
                last = value, gap
            elif last is None:
                return
            low, high = (value, high) if mass.high is not None and gap > 0 else (low, value)
            secant = value + gap / slope if slope and mass.high is not None else low
            ceiling = high or 2 * low
            if ceiling - low < ceiling / (200 if mass.high is None else 10**12):
                if last is None or mass.high is not None:
                    return
                # The bounds at this order end here, but those at a higher one may reach further.
                value = last[0]
                break
            value = _decimal(secant if low < secant < ceiling else (low + ceiling) / 2, 14)
        if mass.is_within(TOLERANCE) or mass.width > 0.9 * width:
            return
        width = float(mass.width)


def _crude(measure: SummableLanguage) -> Weighting:
    """Lower the weights until the smallest graphs are sure to hold nearly all the mass."""
    size = len(measure.automaton.transitions)
    levels = (Fraction(1, 2 ** (step * (step + 1) // 2)) for step in count())
    budget = measure.budget
    bounded = (x for x in budget.each(levels) if overcount(measure, [x] * size, budget) is not None)
    level = next(bounded)
    weights = [level / 256] * size
    mass, listed = by_listing(measure, weights, budget.within(2))
    if mass.high is None:
        mass &= Interval(ZERO, overcount(measure, weights, budget))
    if mass.high is None:
        raise budget.out_of_time()
    if measure.has_one_root:
        return _normalised(measure, weights, mass, NOTHING)
    # The graphs with cycles weigh next to nothing, so this normalises if the rest are trees.
    found, factor = Weighting(tuple(weights), mass.shortened()), Fraction(1)
    tail = Interval(ZERO, Fraction(mass.width))
    for _ in range(2 if mass.is_within(_ROUGH) else 0):
        factor = _decimal(factor / mass.middle, 14)
        scaled = _scaled(measure, weights, factor)
        masses = small_masses(measure, scaled, listed, budget)
        # A factor below 1 would raise planar graphs that have several cycles, without a limit.
        if len(masses) < listed or (factor < 1 and measure.is_planar):
            break
        low = sum(masses, ZERO)
        mass = Interval(low, low) + tail.times(max(factor, Fraction(1)))
        found = min(found, Weighting(scaled, mass.shortened()), key=_miss)
    return found
