from hypothesis import assume, given, settings
from hypothesis import strategies as st

from dagmata.core.limits import Budget
from dagmata.language.bounded import BoundedLanguage
from dagmata.proofs.bounded.constraints import read_constraints
from dagmata.proofs.bounded.cutting_planes import refute_in_logarithms
from dagmata.proofs.bounded.question import BoundedQuestion
from dagmata.proofs.bounded.system import ReducedSystem
from tests.language.cases import case
from tests.oracles.language import brute_language
from tests.strategies import automata


def is_refuted(automaton, max_nodes, **asked):
    language = BoundedLanguage(automaton, "single", timeout=Budget())
    constraints = read_constraints(asked, automaton.names)
    system = ReducedSystem.of(BoundedQuestion(language, max_nodes, False, constraints))
    return refute_in_logarithms(system, Budget()) is not None


@settings(max_examples=20)
@given(automata(), st.sampled_from(["floors", "ceilings"]))
def test_cuts_never_remove_a_solution_even_on_the_boundary(automaton, side):
    language = brute_language(automaton, "single", 4)
    assume(language)
    total = sum(weight for _, _, weight in language)
    weights = [t.weight if t.inputs else t.weight / total for t in automaton.transitions]
    named = dict(zip(automaton.names, weights, strict=True))
    least = min(weight for _, _, weight in language) / total
    assert not is_refuted(automaton, 4, min_probability=least, **{side: named})


def test_cuts_work_from_both_sides_of_an_equation():
    assert is_refuted(case("theorem1"), 9, min_weight="3/4")
    assert is_refuted(case("theorem1"), 9, max_weight="7/10")
    assert not is_refuted(case("theorem1"), 9, min_weight="7/10", max_weight="3/4")
