"""Deciding one set of constraints, by the cheapest argument that works."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.proofs.bounded.algebraic import Real
from dagmata.proofs.bounded.conditions import SmtRefutation, confirmed, script_of, solve
from dagmata.proofs.bounded.constraints import Constraint, Target, Tie, WeightLimit
from dagmata.proofs.bounded.cutting_planes import refute_in_logarithms
from dagmata.proofs.bounded.monotone import refute_by_ceilings, refute_by_floors, solve_in_box
from dagmata.proofs.bounded.question import BoundedQuestion, weight_conditions
from dagmata.proofs.bounded.system import ReducedSystem
from dagmata.proofs.bounded.weight_ranges import WeightRanges, speaks_of_weights

_SHORT_TRY = 1.0
"""Seconds for a call to z3 that another argument may make needless."""

_SMALL = 12
"""The nodes, and the weights, up to which a refutation spells out the polynomial."""


def decide(
    question: BoundedQuestion, constraints: Sequence[Constraint], patience: Budget
) -> list[Real] | SmtRefutation:
    """Return checked weights or a refutation, for a language that has a graph.

    The searches that may never end stop at ``patience`` and raise `TooCostlyError`.
    """
    box = WeightRanges.of(question, constraints)
    if refutation := _refute_by_targets(question, constraints, box, patience):
        return refutation
    if refutation := _refute_by_box(question, constraints, box):
        return refutation
    weights = solve_in_box(question, box) if speaks_of_weights(constraints) else None
    if weights is None:
        system = ReducedSystem.of(question, constraints, box)
        solution = _solve_system(system, patience)
        if isinstance(solution, SmtRefutation):
            return solution
        weights = system.weights(solution)
    if not question.holds(constraints, weights):
        raise AssertionError("a bug in dagmata: the weights found fail the check by substitution")
    return weights


def _refute_by_targets(
    question: BoundedQuestion,
    constraints: Sequence[Constraint],
    box: WeightRanges,
    patience: Budget,
) -> SmtRefutation | None:
    """Try only the sizes up to the largest target, whose mass is at most 1."""
    nodes = max((c.nodes for c in constraints if isinstance(c, Target)), default=0)
    if not nodes or question.max_nodes <= max(nodes, _SMALL) or box.is_empty:
        return None
    with suppress(TooCostlyError):
        system = ReducedSystem.of(
            replace(question, max_nodes=nodes, partial=True), constraints, box
        )
        script = system.script()
        if solve(script, (), _within(_SHORT_TRY, patience)) is None:
            return SmtRefutation(
                script, f"z3 refutes the conditions on the graphs up to size {nodes}"
            )
    return None


def _refute_by_box(
    question: BoundedQuestion, constraints: Sequence[Constraint], box: WeightRanges
) -> SmtRefutation | None:
    limits = [c for c in constraints if isinstance(c, WeightLimit | Tie)]
    if box.is_empty:
        conditions = [part for c in limits for part in weight_conditions(c, question.variables)]
        script = script_of(conditions, dict(enumerate(question.names)))
        return confirmed(SmtRefutation(script, "they leave some weight no value"), question.budget)
    found = refute_by_floors(question, box)
    if found is None:
        return refute_by_ceilings(question, box)
    nodes, refutation = found
    if max(nodes, len(question.names)) <= _SMALL and question.language.is_recurrence_exact:
        smaller = replace(question, max_nodes=nodes, partial=True)
        script = ReducedSystem.of(smaller, limits, box).linear_script()
        return confirmed(refutation._replace(script=script), question.budget)
    return refutation


def _solve_system(system: ReducedSystem, patience: Budget) -> dict[int, Real] | SmtRefutation:
    for relaxation, seconds in _relaxations(system):
        with suppress(TooCostlyError):
            if solve(relaxation.script, (), _within(seconds, patience)) is None:
                return relaxation
        patience.spend()
    if len(idle := system.idle()) > _SMALL:
        with suppress(TooCostlyError):
            rest = _solve_system(system.fixing(idle), _within(patience.seconds_left / 2, patience))
            if not isinstance(rest, SmtRefutation):
                return {**idle, **rest}
    script = system.script()
    refutation = SmtRefutation(script, "z3 refutes the conditions over the reals")
    fallback = None
    if system.degree <= _SMALL and len(system.ranges) <= 4:
        with suppress(TooCostlyError):
            fallback = solve(script, system.ranges, _within(_SHORT_TRY, patience))
            if fallback is None:
                return refutation
            if all(isinstance(value, Fraction) and value > 0 for value in fallback.values()):
                return fallback
    try:
        if solution := _solve_from_guesses(system, patience) or fallback:
            return solution
    except TooCostlyError:
        if fallback is None:
            raise
        return fallback
    with suppress(TooCostlyError):
        near = refute_in_logarithms(system, _within(patience.seconds_left / 2, patience, 30))
        if isinstance(near, SmtRefutation):
            return near
        if solution := _solve_from_guesses(system, patience, near):
            return solution
    with suppress(TooCostlyError):
        for relaxation in _truncations(system, 2, system.degree):
            limit = _within(patience.seconds_left / 8, patience, 10)
            if solve(relaxation.script, (), limit) is None:
                return relaxation
    solution = solve(script, system.ranges, patience)
    return refutation if solution is None else solution


def _within(seconds: float, patience: Budget, at_most: float = math.inf) -> Budget:
    return Budget(min(seconds, at_most, patience.seconds_left))


def _relaxations(system: ReducedSystem) -> Iterator[tuple[SmtRefutation, float]]:
    """Yield weaker systems that z3 often refutes at once, each with the seconds it deserves."""
    if system.degree > _SMALL:
        yield from ((relaxation, _SHORT_TRY / 4) for relaxation in _truncations(system, 4, 9))
    reason = "z3 refutes the conditions even with each product of weights as a variable of its own"
    yield SmtRefutation(system.linear_script(), reason), 5 * _SHORT_TRY


def _truncations(system: ReducedSystem, degree: int, end: int) -> Iterator[SmtRefutation]:
    while degree < end:
        reason = f"z3 refutes the conditions from their terms up to degree {degree}"
        yield SmtRefutation(system.truncated(degree).script(), reason)
        degree *= 2


def _solve_from_guesses(
    system: ReducedSystem, patience: Budget, near: Mapping[int, float] | None = None
) -> dict[int, Real] | None:
    from dagmata.proofs.bounded.guess import guesses

    for chosen in guesses(system, patience, near):
        rest = system.fixing(chosen)
        try:
            limit = _within(patience.seconds_left / 2, patience, 30)
            # Intervals settle the inequalities far faster than z3 does at a root of high degree.
            equations = [c for c in rest.conditions if c.relation == "="]
            solution = solve(replace(rest, conditions=equations).script(), rest.ranges, limit)
            others = (c for c in rest.conditions if c.relation != "=")
            if solution is not None and not all(c.is_surely_true(solution) for c in others):
                solution = solve(rest.script(), rest.ranges, limit)
        except TooCostlyError:
            # Longer numbers would only make it harder.
            return None
        if solution is not None:
            return {**chosen, **solution}
    return None
