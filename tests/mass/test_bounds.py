from fractions import Fraction

import pytest

from dagmata import total_mass
from dagmata.core.limits import Budget
from dagmata.mass.bounds import narrowing_bounds
from tests.mass.test_listing import language_of
from tests.oracles.mass import CLOSED_FORMS
from tests.proofs.whole.samples import automaton, case


@pytest.mark.parametrize(
    ("name", "roots"), [key for key in CLOSED_FORMS if key[0] != "binary_counter"]
)
def test_the_bounds_of_every_order_hold_the_mass(name, roots):
    weights = [Fraction(9, 20)] * len(case(name).transitions)
    mass = CLOSED_FORMS[name, roots](*weights)
    for bounds, _ in narrowing_bounds(language_of(case(name), roots), weights, 10**5, Budget()):
        assert bounds.low <= mass * (1 + 1e-14)
        assert bounds.high is None or mass * (1 - 1e-14) <= bounds.high
    assert bounds.is_within(1e-9)


def test_more_equal_siblings_than_any_order_are_summed_exactly():
    star = automaton(f"{{}} -[a]-> {{{', '.join('p' * 70)}}}; {{p}} -[x]-> {{}} @ 99/100")
    mass = total_mass(star, "single").mass
    assert mass.low == mass.high == Fraction(99, 100) ** 70


def test_nodes_whose_children_differ_are_never_paired():
    def steps(roles):
        lines = ["{} -[a]-> {p, p}", "{p} -[x]-> {} @ 1/2"]
        for n in range(roles):
            lines += [f"{{p}} -[x]-> {{r{n}}} @ 1/{4 * roles}", f"{{r{n}}} -[r{n}]-> {{p}}"]
        sample, budget = automaton(";".join(lines)), Budget()
        weights = [transition.weight for transition in sample.transitions]
        *_, last = narrowing_bounds(language_of(sample, "single"), weights, 10**6, budget)
        squares = Fraction(1, 4) / (1 - Fraction(1, 16 * roles))
        assert (Fraction(2, 3) ** 2 + squares) / 2 in last.total
        assert last.total.is_within(1e-9)
        return budget.spent

    assert steps(400) < 5 * steps(100)
