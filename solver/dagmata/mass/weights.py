"""Positive weights whose mass is proved to be 1, to within the reach of the language."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import chain, count

from dagmata.core.intervals import Interval
from dagmata.core.limits import Budget
from dagmata.core.numbers import nearest_decimal, nearest_ratio
from dagmata.dags.transition import ONE
from dagmata.mass.bounds import Mass, SummableLanguage, rough_bounds
from dagmata.mass.brent import find_root
from dagmata.mass.equations import DivergesError, bound_sums
from dagmata.mass.hanging_trees import DOWN, HangingTrees
from dagmata.mass.listing import overcount
from dagmata.mass.many_roots import Cycles, has_tree
from dagmata.mass.summation import ROUNDING, allowing_for_rounding, mass_bounds

Weights = list[Fraction]

_STEPS = 1_000_000
"""After so many steps, a stage of the search starts no further try."""
_HEADROOM = Fraction(9, 8)
"""Weights stay this far below the highest that are bounded, where sums are slow to converge."""
_LEVELS = [Fraction(top, 4 << halvings) for halvings in range(11) for top in (4, 3)]
_LOW_LEVELS = [Fraction(1, 10**digits) for digits in (6, 24, 96, 384)]
_NEGLIGIBLE = Fraction(1, 10**27)
_MOST_SCALINGS = 8


@dataclass(frozen=True)
class Weighting:
    """A weight for each transition, in order, and an interval that holds both their mass and 1."""

    weights: tuple[Fraction, ...]
    mass: Interval


def find_weights(language: SummableLanguage, is_feasible: bool, budget: Budget) -> Weighting | None:
    """Normalise the automaton's own weights or, failing that, ever lower ones; None if none do.

    High weights spread the mass over many sizes, and low ones make any tail small. A planar
    language with many roots is only shown to be feasible by a tree.
    """
    own = [transition.weight for transition in language.automaton.transitions]
    least = min(filter(None, own), default=ONE) / 1000
    own = [weight or least for weight in own]
    if language.has_one_root or (
        is_feasible if language.is_planar else has_tree(language.nodes(own))
    ):
        tries = _scaled_tries(language, own, budget)
    else:
        tries = _tuned_tries(language, own, budget)
    return next(filter(None, tries), None)


def _bounds(
    language: SummableLanguage,
    weights: Weights,
    budget: Budget,
    is_enough: Callable[[Interval], bool] = lambda _: False,
) -> Mass:
    with suppress(DivergesError):
        for mass in mass_bounds(language, weights, budget):
            if is_enough(mass.total):
                break
        return mass
    return Mass()


def _if_one(language: SummableLanguage, weights: Weights, mass: Interval) -> Weighting | None:
    is_one = 1 in mass and mass.width <= language.reach
    return Weighting(tuple(weights), mass.shortened()) if is_one else None


def _lowered(language: SummableLanguage, start: Weights, budget: Budget) -> Iterator[Weights]:
    """Yield ever lower multiples of the weights, each safely below where the equations diverge."""
    end = budget.spent + _STEPS
    for level in _LEVELS:
        above = [_HEADROOM * level * weight for weight in start]
        if budget.spent < end and rough_bounds(language, above, budget).total.high:
            yield [level * weight for weight in start]


def _scaled_tries(
    language: SummableLanguage, own: Weights, budget: Budget
) -> Iterator[Weighting | None]:
    """Scale the own weights, then lower ones, then some that leave little to all larger graphs."""
    ones, lowest = [ONE] * len(own), [_LEVELS[-1]] * len(own)
    mass = Mass()
    # Planar equations have no upper bound at any level with many roots, or with a deep stack.
    has_equations = not language.is_planar or (
        language.has_one_root and rough_bounds(language, lowest, budget).total.high
    )
    if has_equations or language.most_nodes() or overcount(language, own, budget):
        mass = _bounds(language, own, budget)
        yield _scaled_to_one(language, own, mass, budget)
    is_finite = mass.total.high is not None
    for weights in _lowered(language, own if is_finite else ones, budget) if has_equations else ():
        mass = _bounds(language, weights, budget)
        if language.has_one_root and not (is_finite or language.is_planar or mass.total.is_exact):
            local = _locally_normalised(language, weights, budget)
            if local and rough_bounds(language, local, budget).total.is_exact:
                weights, mass = local, _bounds(language, local, budget)
        if mass.cycles <= Fraction(1, 2):
            yield _scaled_to_one(language, weights, mass, budget)
    levels = (Fraction(1, 10**digits) for digits in count())
    safe = next(x for x in levels if overcount(language, [x] * len(own), budget) is not None)
    for level in _LOW_LEVELS:
        weights = [safe * level] * len(own)
        mass = _bounds(language, weights, budget)
        if not mass.total.low:
            return
        yield _scaled_to_one(language, weights, mass, budget)


def _scaled_to_one(
    language: SummableLanguage, weights: Weights, mass: Mass, budget: Budget
) -> Weighting | None:
    """Scale each graph by a factor or, with many roots, by its power of nodes less edges."""
    inputs = [len(transition.inputs) for transition in language.automaton.transitions]
    powers = [int(not n) if language.has_one_root else 1 - n for n in inputs]
    for _ in range(_MOST_SCALINGS):
        total, cycles = mass
        if found := _if_one(language, weights, total):
            return found
        if not total.is_within(language.reach) or cycles >= min(total.middle, ONE):
            break
        factor = (1 - cycles) / (total.middle - cycles)
        if not total.is_exact or (language.is_planar and not language.has_one_root):
            factor = _shortened(factor, max(Fraction(total.width) / total.middle / 8, ROUNDING / 8))
        weights = [weight * factor**power for weight, power in zip(weights, powers, strict=True)]
        if language.has_one_root:
            mass = allowing_for_rounding(language, Mass(total.times(factor)))
        else:
            mass = _bounds(language, weights, budget)
    return None


def _shortened(number: Fraction, share: Fraction) -> Fraction:
    """Return a short number that differs from this one by at most a share of it."""
    decimals = (nearest_decimal(number, digits) for digits in count(1))
    shorter = chain([nearest_ratio(number, 2)], decimals)
    return next(short for short in shorter if abs(short - number) <= share * number)


def _locally_normalised(
    language: SummableLanguage, weights: Weights, budget: Budget
) -> Weights | None:
    """Return nearly the same distribution, with weights that sum to 1 at each state of a tree.

    Without symmetries the trees then weigh exactly 1, and the whole mass is rational.
    """
    writing = budget.part(_STEPS)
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


def _tuned_tries(
    language: SummableLanguage, own: Weights, budget: Budget
) -> Iterator[Weighting | None]:
    """Without trees no factor normalises, so vary the weights on some cycles (Theorem 6).

    Cycles with many runs are hard to sum. Then a few transitions are given nearly all the mass.
    """
    if language.is_planar:
        if language.most_nodes() and (found := _tuned(language, own, set(language.useful), budget)):
            yield _if_one(language, list(found.weights), found.mass)
        return
    end = budget.spent + 3 * _STEPS
    for part in chain([language], _least_parts(language, budget)):
        is_finite = rough_bounds(part, own, budget).total.high is not None
        start = own if is_finite else next(_lowered(part, [ONE] * len(own), budget), None)
        for raised, rest in _families(part, start, budget) if start else ():
            if budget.spent > end:
                return
            if (found := _tuned(part, rest, raised, budget)) is None:
                continue
            if found.mass.width > language.reach:
                break
            heavy = set(part.useful)
            light = _NEGLIGIBLE * min(ONE, *(found.weights[i] for i in heavy))
            weights = [w if i in heavy else light for i, w in enumerate(found.weights)]
            if part is language:
                yield _if_one(language, list(found.weights), found.mass)
            else:
                yield _if_one(language, weights, _bounds(language, weights, budget).total)


def _families(
    language: SummableLanguage, start: Weights, budget: Budget
) -> Iterator[tuple[set[int], Weights]]:
    """Yield the transitions to vary, and weights that keep the hanging trees finite meanwhile."""
    rings = Cycles(language.nodes(start), 1, budget).nodes_by_ring()
    transitions = language.automaton.transitions
    positions = list(dict.fromkeys(frozenset(language.useful[i] for i in ring) for ring in rings))
    for ring in positions:
        if roots := {i for i in ring if not transitions[i].inputs}:
            yield roots, start
    for divisor in (1, 16):
        for ring in positions:
            yield set(ring), [weight / divisor for weight in start]


def _least_parts(language: SummableLanguage, budget: Budget) -> Iterator[SummableLanguage]:
    """Yield sets of transitions that accept a graph with a cycle, but none without one of them."""
    ones = [ONE] * len(language.automaton.transitions)

    def has_cycle(positions: list[int]) -> bool:
        budget.spend(10 * len(positions))
        return bool(Cycles(language.only(positions).nodes(ones), 1, budget).ring)

    # Each set that is found sends the search on to the transitions less one of its own.
    pools, seen, end = [language.useful], [language.useful], budget.spent + 3 * _STEPS
    for pool in pools:
        if budget.spent < end and has_cycle(pool):
            kept = pool
            for size in (len(pool) >> shift for shift in range(1, len(pool).bit_length())):
                for start in reversed(range(0, len(kept), size)):
                    fewer = kept[:start] + kept[start + size :]
                    kept = fewer if has_cycle(fewer) else kept
            smaller = [[i for i in pool if i != dropped] for dropped in kept]
            pools += [each for each in smaller if each not in pools]
            if kept not in seen:
                seen.append(kept)
                yield language.only(kept)


def _tuned(
    language: SummableLanguage, start: Weights, raised: set[int], budget: Budget
) -> Weighting | None:
    """Multiply the weights of the raised transitions by one factor, found by Brent's method.

    Return the last try that came as near to 1 as its bounds can tell, however wide they are.
    """
    hits: dict[Fraction, Weighting] = {}

    def is_far(mass: Interval) -> bool:
        return mass.width < abs(mass.middle - 1) / 3 or mass.low > 1.5

    @cache
    def excess(value: Fraction | float) -> float:
        """Map a mass of 0 to -1, a mass as near to 1 as can be told to 0, and no bound to 1."""
        if not value:
            return -1
        factor = _shortened(Fraction(value), ROUNDING / 1000)
        # The factor may be a simple fraction, for which the mass is exactly 1.
        simple = nearest_ratio(factor, 2)
        if 0 < abs(simple / factor - 1) < 100 * ROUNDING and not excess(simple):
            return 0
        weights = [w * factor if i in raised else w for i, w in enumerate(start)]
        mass = _bounds(language, weights, budget, is_far).total
        if mass.high is None:
            return 1
        if 1 in mass or (mass.width > 3 * language.reach and not is_far(mass)):
            hits[factor] = Weighting(tuple(weights), mass)
            return 0
        return float((mass.middle - 1) / (mass.middle + 1))

    low, high = 0.0, 1.0
    while excess(high) < 0 and high < 1e150:
        low, high = high, max(2 * high, high**1.25)
    if excess(high) > 0:
        find_root(excess, low, high, tries=40)
    return next(reversed(hits.values()), None)
