"""The one procedure that bounds a mass, so that weights are judged alike when found and read."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise

from dagmata.core.intervals import ANYTHING, ZERO, Interval
from dagmata.core.limits import Budget
from dagmata.dags.transition import ONE
from dagmata.mass.bounds import TOLERANCE, Mass, SummableLanguage, narrowing_bounds, rough_bounds
from dagmata.mass.listing import graph_weights, listing_bounds
from dagmata.mass.many_roots import has_tree

ROUNDING = Fraction(1, 10**12)
"""So small a gap between 1 and an inexact mass is put down to the digits that weights lack."""

_STEPS_PER_ORDER = 400_000
LISTING_STEPS = 500_000
_MANY_TRANSITIONS = 1000
_WIDE_GAP = 10**20


def mass_bounds(
    language: SummableLanguage, weights: Sequence[Fraction], budget: Budget
) -> Iterator[Mass]:
    """Yield ever narrower bounds on the mass, at least once, or raise `DivergesError`."""
    best = Mass()
    for found in _narrowing(language, weights, budget):
        best &= found
        yield allowing_for_rounding(language, best)
        if best.total.is_within(TOLERANCE):
            break
    is_settled = best.total.is_within(language.reach) and len(language.useful) > _MANY_TRANSITIONS
    if not (best.total.is_exact or is_settled):
        automaton = language.automaton.with_weights(weights)
        if listed := graph_weights(automaton, language.roots, language.most_nodes(), budget):
            yield allowing_for_rounding(language, Mass(Interval.exactly(sum(listed, ZERO))))


def allowing_for_rounding(language: SummableLanguage, mass: Mass) -> Mass:
    """Widen inexact bounds to 1 if they all but reach it."""
    low, high = mass.total.low, mass.total.high
    # Planar graphs with many roots may need irrational weights even if they are few.
    is_final = low == high and (language.has_one_root or not language.is_planar)
    if is_final or high is None or not low - ROUNDING <= 1 <= high + ROUNDING:
        return mass
    return mass._replace(total=Interval(min(low, ONE), max(high, ONE)))


def _narrowing(
    language: SummableLanguage, weights: Sequence[Fraction], budget: Budget
) -> Iterator[Mass]:
    """Solve the equations; once they give no upper bound or no narrow one, list small graphs."""
    if (heavy := _without_lightest(language, weights, budget)).is_within(language.reach):
        yield Mass(heavy)
        return
    listed = cache(lambda: Mass(listing_bounds(language, weights, LISTING_STEPS, budget)))
    for mass in narrowing_bounds(language, weights, _STEPS_PER_ORDER, budget):
        yield mass
        if mass.total.high is None:
            yield listed()
    if not mass.total.is_within(language.reach / 2):
        yield listed()


def _without_lightest(
    language: SummableLanguage, weights: Sequence[Fraction], budget: Budget
) -> Interval:
    """Split the weights at their widest gap, if it is wide.

    If the mass is at most M with the light ones r times as high, the graphs that use one of them
    weigh at most M / r.
    """
    # Only cycles need this, whose runs are many if every transition counts.
    if language.has_one_root or language.is_planar or has_tree(language.nodes(weights)):
        return ANYTHING
    levels = sorted({weights[position] for position in language.useful})
    gap, least = max(((b / a, b) for a, b in pairwise(levels)), default=(ONE, ONE))
    if gap >= _WIDE_GAP:
        factor = gap / 10**6
        raised = [weight if weight >= least else factor * weight for weight in weights]
        if (most := rough_bounds(language, raised, budget).total.high) is not None:
            heavy = language.only(i for i in language.useful if weights[i] >= least)
            *_, mass = narrowing_bounds(heavy, weights, _STEPS_PER_ORDER, budget)
            return mass.total + Interval(ZERO, most / factor)
    return ANYTHING
