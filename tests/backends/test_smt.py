"""z3 works within a number of steps, and the same way whatever was asked before."""

from itertools import combinations

import pytest

from dagmata.backends.smt import SmtSolver
from dagmata.core.errors import OutOfTimeError, TooCostlyError
from dagmata.core.limits import Budget


def pigeons(number, holes, sort="Int"):
    names = [f"x{index}" for index in range(number)]
    places = [" ".join(f"(= {name} {hole})" for hole in range(holes)) for name in names]
    return (
        "".join(f"(declare-const {name} {sort})" for name in names)
        + "".join(f"(assert (or {place}))" for place in places)
        + "".join(f"(assert (not (= {a} {b})))" for a, b in combinations(names, 2))
    )


@pytest.mark.parametrize("logic", [None, "LRA", "QF_LRA", "QF_NRA"])
def test_a_hard_question_ends_when_the_steps_do(logic):
    budget = Budget()
    with pytest.raises(TooCostlyError) as caught:
        SmtSolver(pigeons(13, 12, "Real"), logic).check(budget.part(500))
    assert not isinstance(caught.value, OutOfTimeError)
    assert budget.spent == 501


def test_a_hard_question_ends_when_the_time_does():
    with pytest.raises(OutOfTimeError):
        SmtSolver(pigeons(13, 12)).check(Budget(0.05))


def test_earlier_questions_change_neither_the_model_nor_the_work():
    def ask():
        budget, solver = Budget(), SmtSolver(pigeons(7, 7))
        assert solver.check(budget)
        return solver.values(), budget.spent

    first, other = ask(), SmtSolver(pigeons(5, 4))
    assert not other.check(Budget())
    assert ask() == first
    assert first[1] > 10
