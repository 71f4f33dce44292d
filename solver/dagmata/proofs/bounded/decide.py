"""Deciding one set of constraints, by the cheapest argument that works."""

from dataclasses import replace
from fractions import Fraction

from dagmata.core.limits import Budget
from dagmata.proofs.bounded.algebraic import Real
from dagmata.proofs.bounded.conditions import SmtRefutation, confirmed, script_of, solve
from dagmata.proofs.bounded.cutting_planes import refute_in_logarithms
from dagmata.proofs.bounded.monotone import refute_by_ceilings, refute_by_floors, solve_in_box
from dagmata.proofs.bounded.question import BoundedQuestion, weight_conditions
from dagmata.proofs.bounded.system import ReducedSystem

_Solution = dict[int, Real]

_SHORT_TRY = 5000
"""The steps for a nonlinear call to z3 that another argument may make needless.

They are few because z3 hardly counts its work on algebraic numbers, which soon comes to dominate.
"""

_LONG_TRY = 1_000_000
"""The steps for each of the other methods that may never end."""

_FEW_VARIABLES = 4

_SMALL = 12
"""The nodes, weights or degree up to which z3 takes a polynomial with ease."""


def decide(question: BoundedQuestion, budget: Budget) -> list[Real] | SmtRefutation:
    """Return checked weights or a refutation, for a language that has a graph.

    The searches that may never end spend from ``budget``, and raise `TooCostlyError` past it.
    """
    if refutation := _refute_by_targets(question, budget) or _refute_by_ranges(question):
        return refutation
    weights = solve_in_box(question) if question.limits == question.constraints else None
    if weights is None:
        system = ReducedSystem.of(question)
        solution = solve_system(system, budget)
        if isinstance(solution, SmtRefutation):
            return solution
        weights = system.weights(solution)
    if not question.holds(weights):
        raise AssertionError("a bug in dagmata: the weights found fail the check by substitution")
    return weights


def _refute_by_targets(question: BoundedQuestion, budget: Budget) -> SmtRefutation | None:
    """Try only the sizes up to the largest target, whose mass is at most 1."""
    nodes = question.largest_target
    if not nodes or question.max_nodes <= max(nodes, _SMALL) or question.box.is_empty:
        return None
    with budget.attempt():
        system = ReducedSystem.of(replace(question, max_nodes=nodes, partial=True))
        reason = f"z3 refutes the conditions on the graphs up to size {nodes}"
        return _refuted(system.script(), reason, budget, _SHORT_TRY)
    return None


def _refute_by_ranges(question: BoundedQuestion) -> SmtRefutation | None:
    """Refute from the limits and ties alone; a small refutation spells out the polynomial."""
    limits = question.limits
    if question.box.is_empty:
        conditions = [part for c in limits for part in weight_conditions(c, question.variables)]
        script = script_of(conditions, question.budget, dict(enumerate(question.names)))
        return confirmed(script, "they leave some weight no value", question.budget)
    found = refute_by_floors(question)
    if found is None:
        return refute_by_ceilings(question)
    nodes, refutation = found
    if max(nodes, len(question.names)) <= _SMALL and question.language.is_recurrence_exact:
        smaller = replace(question, max_nodes=nodes, partial=True, constraints=list(limits))
        script = ReducedSystem.of(smaller).linear_script()
        return confirmed(script, refutation.reason, question.budget)
    return refutation


def solve_system(system: ReducedSystem, budget: Budget) -> _Solution | SmtRefutation:
    """Try each incomplete method in turn, and then z3, which is complete but may take for ever."""
    methods = (
        _by_relaxation,
        _without_idle,
        _in_few_variables,
        _by_rounding,
        _by_short_z3,
        refute_in_logarithms,
    )
    for method in methods:
        with budget.attempt(_LONG_TRY) as part:
            if (outcome := method(system, part)) is not None:
                return outcome
    return _by_z3(system, budget)


def _by_relaxation(system: ReducedSystem, budget: Budget) -> SmtRefutation | None:
    """Refute a weaker system: the terms of low degree, or the linearised conditions."""
    for degree in (4, 8) if system.degree > _SMALL else ():
        reason = f"z3 refutes the conditions from their terms up to degree {degree}"
        if refutation := _refuted(system.truncated(degree).script(), reason, budget, _SHORT_TRY):
            return refutation
    reason = "z3 refutes the conditions even with each product of weights as a variable of its own"
    return _refuted(system.linear_script(), reason, budget, _LONG_TRY)


def _without_idle(system: ReducedSystem, budget: Budget) -> _Solution | None:
    """Solve with the idle variables at their floors, if they are many. Failing proves nothing."""
    if len(idle := system.idle()) <= _SMALL:
        return None
    rest = solve_system(system.fixing(idle), budget)
    return None if isinstance(rest, SmtRefutation) else idle | rest


def _in_few_variables(system: ReducedSystem, budget: Budget) -> _Solution | SmtRefutation | None:
    """Ask z3 first. Pass over zeros and irrational weights, which rounding may avoid."""
    outcome = _by_short_z3(system, budget) if len(system.ranges) <= _FEW_VARIABLES else None
    if isinstance(outcome, dict):
        is_plain = all(isinstance(value, Fraction) and value > 0 for value in outcome.values())
        return outcome if is_plain else None
    return outcome


def _by_rounding(system: ReducedSystem, budget: Budget) -> _Solution | None:
    """Round most of a numerical solution, and have z3 solve the equations for the rest."""
    from dagmata.proofs.bounded.least_squares import rounded_solutions

    for chosen in rounded_solutions(system, budget):
        rest = system.fixing(chosen)
        # Intervals settle the inequalities far faster than z3 does at a root of high degree.
        equations = [c for c in rest.conditions if c.relation == "="]
        solution = solve(replace(rest, conditions=equations).script(), rest.ranges, budget)
        others = (c for c in rest.conditions if c.relation != "=")
        if solution is not None and not all(c.is_surely_true(solution) for c in others):
            solution = solve(rest.script(), rest.ranges, budget)
        if solution is not None:
            return chosen | solution
    return None


def _by_short_z3(system: ReducedSystem, budget: Budget) -> _Solution | SmtRefutation | None:
    return _by_z3(system, budget.part(_SHORT_TRY)) if system.degree <= _SMALL else None


def _by_z3(system: ReducedSystem, budget: Budget) -> _Solution | SmtRefutation:
    script = system.script()
    solution = solve(script, system.ranges, budget)
    if solution is None:
        return SmtRefutation(script, "z3 refutes the conditions over the reals")
    return solution


def _refuted(script: str, reason: str, budget: Budget, steps: int) -> SmtRefutation | None:
    with budget.attempt(steps) as part:
        if solve(script, (), part) is None:
            return SmtRefutation(script, reason)
    return None
