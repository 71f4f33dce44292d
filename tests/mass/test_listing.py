from fractions import Fraction
from itertools import accumulate, count, takewhile

import pytest

from dagmata import total_mass
from dagmata.core.limits import Budget
from dagmata.dags.automaton import Roots
from dagmata.mass.bounds import SummableLanguage
from dagmata.mass.listing import listing_bounds, overcount
from tests.proofs.whole.samples import automaton, case


def language_of(sample, roots):
    return SummableLanguage(sample, Roots(roots), 4, list(range(len(sample.transitions))))


@pytest.mark.parametrize("weight", [Fraction(1, 1000), Fraction(1, 10), Fraction(9, 10)])
def test_the_tail_covers_the_graphs_that_are_not_listed(weight):
    paths = automaton("{} -[a]-> {p}; {p} -[b]-> {p}; {p} -[e]-> {}")
    mass = listing_bounds(language_of(paths, "single"), [weight] * 3, 10**5, Budget())
    assert mass.low in takewhile(mass.low.__ge__, accumulate(weight**n for n in count(2)))
    assert mass.low < weight**2 / (1 - weight) <= mass.high


@pytest.mark.parametrize(
    ("name", "roots"),
    [("binary_trees", "single"), ("diamond_chain", "single"), ("two_chains", "multi")],
)
def test_marked_trees_weigh_at_least_the_mass(name, roots):
    weights = [Fraction(1, 1000)] * len(case(name).transitions)
    mass = total_mass(case(name).with_weights(weights), roots).mass
    assert mass.high <= overcount(language_of(case(name), roots), weights, Budget())
