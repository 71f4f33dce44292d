from collections import Counter
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from dagmata.backends.smt import SmtSolver
from dagmata.core.limits import Budget
from dagmata_encodings import pumps

SIDES = [Counter(side) for side in ([], [0], [1], [0, 0], [0, 1], [1, 1])]
SIDE, SOME = st.sampled_from(SIDES), st.sampled_from(SIDES[1:])
RULES = st.lists(st.tuples(SOME, SIDE), min_size=2, max_size=3)


def closes(rules, steps):
    """Fire each step's rules at once, on edges that were open before it."""
    frontier = Counter()
    for step in steps:
        read = sum((rules[rule][0] for rule in step), Counter())
        if not read <= frontier:
            return False
        frontier = sum((rules[rule][1] for rule in step), frontier - read)
    return not frontier


@settings(max_examples=25)
@given(SOME, RULES)
def test_the_models_are_the_loops_that_repeat_for_ever(start, others):
    rules = [(Counter(), start), (Counter([0]), Counter()), *others]
    problem = pumps.PumpProblem(*zip(*rules, strict=True), loops=1, depth=1)
    solver = SmtSolver(
        pumps.derivation(problem) + pumps.repeats(problem) + pumps.at_most(problem, 4)
    )

    def repeats(before, loop, after):
        return all(closes(rules, [[0], before, *[loop] * n, after]) for n in (1, 2, 9))

    firings = list(product(range(3), range(1, len(rules))))
    choices = (chosen for size in (1, 2, 3) for chosen in product(firings, repeat=size))
    parts = ([[r for part, r in chosen if part == p] for p in range(3)] for chosen in choices)
    assert solver.check(Budget()) == any(
        loop and repeats(before, loop, after) for before, loop, after in parts
    )
    if solver.check(Budget()):
        before, loop, after = pumps.decode_parts(problem, solver.values())
        assert before[0] == 0
        assert repeats(before[1:], loop, after)


def test_piling_up_needs_a_later_join():
    shed = [({}, {0: 1}), ({0: 1}, {0: 1, 1: 1}), ({0: 1}, {})]
    for drain, expected in (({1: 2}, True), ({1: 1}, False)):
        problem = pumps.PumpProblem(*zip(*shed, (drain, {}), strict=True), loops=2, depth=2)
        assert (
            SmtSolver(pumps.derivation(problem) + pumps.piles_up(problem)).check(Budget())
            == expected
        )
