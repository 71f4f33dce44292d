"""Positive weights whose mass is 1, or as near to 1 as can be shown."""

import math
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import count, product

from dagmata.core.intervals import NOTHING, ZERO, Interval
from dagmata.core.limits import Budget
from dagmata.core.numbers import nearest_decimal
from dagmata.mass.bounds import TOLERANCE, MassParts, SummableLanguage, narrowing_bounds
from dagmata.mass.equations import DivergesError, bound_sums
from dagmata.mass.hanging_trees import DOWN, HangingTrees
from dagmata.mass.listing import graph_weights, listing_bounds, masses_by_size, overcount
from dagmata.mass.many_roots import Cycles

_STEPS = 600_000
"""What each stage of the search may take."""
_STEPS_PER_ORDER = 60_000
_ROUGH = Fraction(1, 10)
_HEADROOM = Fraction(9, 8)
"""Weights stay this far below the highest that are bounded, where sums are slow to converge."""
_LEVELS = [Fraction(top, 4 << halvings) for halvings in range(11) for top in (4, 3)]


@dataclass(frozen=True)
class Weighting:
    """A weight for each transition, in order, and an interval that holds their mass."""

    weights: tuple[Fraction, ...]
    mass: Interval


def find_weights(language: SummableLanguage, most_nodes: int | None, budget: Budget) -> Weighting:
    """Give all transitions one weight, nearly as high as a finite mass allows, and normalise.

    A high weight is what spreads the mass over many sizes. Where that takes too many steps, low
    ones are taken instead. With ``most_nodes``, a bound on size, listing is tried first.
    """
    ones = _uniform(language, Fraction(1))
    automaton = language.automaton.with_weights(ones)
    if listed := graph_weights(automaton, language.roots, most_nodes, budget):
        mass = Interval.exactly(sum(listed, ZERO))
        return _normalised(language, ones, MassParts(mass, NOTHING))
    if (highest := _highest_level(language, budget)) is None:
        return _low_weights(language, budget)
    level, above = highest
    if above.scalable.high == 0:
        return _tuned_cycles(language, level, budget) or _low_weights(language, budget)
    weights = _uniform(language, level)
    parts = _bounds(language, weights, TOLERANCE, budget)
    parts &= MassParts(*(Interval(ZERO, part.high) for part in above))
    if language.has_one_root and not (parts.total.is_exact or language.is_planar):
        local = _locally_normalised(language, weights, budget)
        if local and (exact := _bounds(language, local, _ROUGH**3, budget)).total.is_exact:
            weights, parts = local, exact
    return _normalised(language, weights, parts)


def _uniform(language: SummableLanguage, level: Fraction) -> list[Fraction]:
    return [level] * len(language.automaton.transitions)


def _bounds(
    language: SummableLanguage,
    weights: list[Fraction],
    tolerance: Fraction,
    budget: Budget,
    is_enough: Callable[[Interval], bool] = lambda _: False,
) -> MassParts:
    parts = MassParts()
    with suppress(DivergesError), budget.attempt(_STEPS) as share:
        for parts in narrowing_bounds(language, weights, _STEPS_PER_ORDER, share):
            if parts.total.is_within(tolerance) or is_enough(parts.total):
                break
    return parts


def _highest_level(language: SummableLanguage, budget: Budget) -> tuple[Fraction, MassParts] | None:
    """Return the highest common weight that can be normalised, and bounds from a little above."""
    with budget.attempt(_STEPS) as part:

        def above(level: Fraction) -> MassParts:
            return _bounds(language, _uniform(language, level * _HEADROOM), _ROUGH, part)

        # Planar sums have no upper bound at any level with many roots, or with a deep stack.
        if language.is_planar and not (language.has_one_root and above(_LEVELS[-1]).total.high):
            return None
        for level in _LEVELS:
            scalable, cycles = parts = above(level)
            leaves_room = scalable.low > 0 and cycles.middle <= Fraction(1, 2)
            if parts.total.high is not None and (leaves_room or scalable.high == 0):
                return level, parts
    return None


def _locally_normalised(
    language: SummableLanguage, weights: list[Fraction], budget: Budget
) -> list[Fraction] | None:
    """Return nearly the same distribution, with weights that sum to 1 at each state of a tree.

    Without symmetries the trees then weigh exactly 1, and the whole mass is rational.
    """
    writing = budget.part(_STEPS_PER_ORDER)
    hanging = HangingTrees(language.nodes(weights), [DOWN], 1, writing)
    states = sorted(state for _, state in hanging.closable)
    sums = bound_sums([(hanging.trees, DOWN, (state,)) for state in states], writing, budget)
    inside = {state: total.middle for state, total in zip(states, sums, strict=True)}
    if not all(inside.values()):
        return None
    local, rivals = weights.copy(), defaultdict(list)
    for position in language.useful:
        t = language.automaton.transitions[position]
        below, above = (math.prod(inside.get(q, 1) for q in side) for side in (t.outputs, t.inputs))
        local[position] = nearest_decimal(weights[position] * below / above, 3)
        if len(t.inputs) == 1 and hanging.can_close(DOWN, t.outputs):
            rivals[t.inputs].append(position)
    for positions in rivals.values():
        total = sum(local[position] for position in positions)
        for position in positions:
            local[position] /= total
    return local


def _normalised(language: SummableLanguage, weights: list[Fraction], parts: MassParts) -> Weighting:
    """Scale the scalable part of the mass so that the whole is 1."""
    scalable, cycles = parts
    factor = (1 - cycles.middle) / scalable.middle
    if not parts.total.is_exact:
        # Rounding must not move the interval off 1.
        shorter = (nearest_decimal(factor, digits) for digits in range(6, 19, 3))
        factor = next((x for x in shorter if 1 in scalable.times(x) + cycles), factor)
    mass = scalable.times(factor) + cycles
    return Weighting(_scaled(language, weights, factor), mass.shortened())


def _scaled(
    language: SummableLanguage, weights: list[Fraction], factor: Fraction
) -> tuple[Fraction, ...]:
    """Scale each graph by the factor or, with many roots, by its power of nodes less edges."""
    inputs = (len(transition.inputs) for transition in language.automaton.transitions)
    powers = (int(not n) if language.has_one_root else 1 - n for n in inputs)
    return tuple(weight * factor**power for weight, power in zip(weights, powers, strict=True))


def _miss(weighting: Weighting) -> Fraction | float:
    """Return how far from 1 the mass may be."""
    return abs(weighting.mass.middle - 1) + weighting.mass.width / 2


def _tuned_cycles(language: SummableLanguage, level: Fraction, budget: Budget) -> Weighting | None:
    """Without trees no factor normalises, so raise the weights on some cycles (Theorem 6)."""
    tried: list[Weighting] = []
    with budget.attempt(_STEPS) as part:
        rings = Cycles(language.nodes(_uniform(language, level)), 1, part).nodes_by_ring()
        # The weight of the other transitions must keep the hanging trees finite.
        for rest, ring in product((level, level / 4, level / 16), rings):
            _seek_mass_one(language, {language.useful[i] for i in ring}, rest, tried, part)
            if any(1 in each.mass and _miss(each) < _ROUGH for each in tried):
                break
    return min(tried, key=_miss, default=None)


def _seek_mass_one(
    language: SummableLanguage,
    raised: set[int],
    rest: Fraction,
    tried: list[Weighting],
    budget: Budget,
) -> None:
    """Vary the weight of the raised transitions by Brent's method, and record each try."""
    from scipy.optimize import brentq

    def is_far(mass: Interval) -> bool:
        return mass.width < abs(mass.middle - 1) / 10 or mass.low > 2

    @cache
    def excess(value: float) -> float:
        """Map a mass of 0 to -1, a mass as near to 1 as can be told to 0, and no bound to 1."""
        if not value:
            return -1
        weight = nearest_decimal(Fraction(value), 14)
        weights = [weight if i in raised else w for i, w in enumerate(_uniform(language, rest))]
        mass = _bounds(language, weights, TOLERANCE, budget, is_far).total
        if mass.high is None:
            return 1
        tried.append(Weighting(tuple(weights), mass.shortened()))
        gap = mass.middle - 1
        is_near = abs(gap) <= max(mass.width / 8, TOLERANCE / 10)
        return 0 if is_near else float(gap / (mass.middle + 1))

    low, high = 0.0, float(rest)
    while excess(high) < 0:
        low, high = high, 2 * high
    brentq(excess, low, high, xtol=1e-14 * high, maxiter=25, disp=False)


def _low_weights(language: SummableLanguage, budget: Budget) -> Weighting:
    """Lower the weights until the smallest graphs are sure to hold nearly all the mass."""
    levels = (Fraction(1, 2 ** (step * (step + 1) // 2)) for step in count())
    level = next(x for x in levels if overcount(language, _uniform(language, x), budget))
    weights = _uniform(language, level / 256)
    mass, size = listing_bounds(language, weights, _STEPS // 3, budget)
    if language.has_one_root:
        return _normalised(language, weights, MassParts(mass, NOTHING))
    # The graphs with cycles weigh next to nothing, so scaling normalises if the rest are trees.
    best, factor = Weighting(tuple(weights), mass.shortened()), Fraction(1)
    tail = Interval(ZERO, Fraction(mass.width))
    for _ in range(2 if mass.is_within(_ROUGH) else 0):
        factor = nearest_decimal(factor / mass.middle, 14)
        scaled = _scaled(language, weights, factor)
        masses = masses_by_size(language, scaled, size, _STEPS // 3, budget)
        # A factor below 1 would raise planar graphs that have several cycles, without a limit.
        if len(masses) < size or (factor < 1 and language.is_planar):
            break
        mass = Interval.exactly(sum(masses, ZERO)) + tail.times(max(factor, Fraction(1)))
        best = min(best, Weighting(scaled, mass.shortened()), key=_miss)
    return best
