"""Refutation by cutting planes in the logarithms of the weights, where products are linear.

Take shares s_j that sum to 1. If the terms t_j sum to at most b, the inequality of the means gives
sum s_j log(t_j / s_j) <= log b. If they sum to at least b, some t_j is at least s_j b. z3 proposes
a point, and each condition that fails there adds such a *cut*, with the shares of that point.

Every constant is moved outward by far more than its rounding error. That slack also covers
weights of 0, which have tiny positive neighbours.
"""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from dagmata.core.limits import Budget
from dagmata.core.numbers import log_of
from dagmata.language.polynomial import powers
from dagmata.proofs.bounded.conditions import Condition, SmtRefutation
from dagmata.proofs.bounded.system import ReducedSystem
from dagmata_encodings.weights_smt import Atom, assertions, real_script, symbol

_GRID = 2**16
"""Constants are multiples of one over this."""

_SHARES = 2**10
_NEAR = 1e-3
"""A condition that misses by less than this factor cannot be cut off reliably."""

_CUTS_PER_ROUND = 4


class _Term(NamedTuple):
    exponents: dict[int, int]
    log: float


def refute_in_logarithms(system: ReducedSystem, budget: Budget) -> SmtRefutation | None:
    """Return a refutation, or None once a point nearly meets the conditions."""
    from dagmata.backends.smt import SmtSolver

    usable = [condition for condition in system.conditions if condition.left and condition.bound]
    terms = [[_Term(dict(powers(m)), log_of(c)) for m, c in x.left.terms.items()] for x in usable]
    legend = {variable: f"the logarithm of {system.names[variable]}" for variable in system.ranges}
    clauses = []
    for variable, span in system.ranges.items():
        if span.low:
            clauses.append([Atom({(variable,): 1}, ">=", _below(log_of(span.low)))])
        if span.high:
            clauses.append([Atom({(variable,): 1}, "<=", -_below(-log_of(span.high)))])
    solver = SmtSolver(assertions(clauses, system.ranges))
    while solver.check(budget):
        budget.spend(len(clauses) + sum(map(len, terms)))
        model = solver.values()
        point = {variable: float(model.get(symbol(variable), 0)) for variable in system.ranges}
        misses = [_miss(*pair, point) for pair in zip(usable, terms, strict=True)]
        worst = sorted(range(len(usable)), key=lambda n: -abs(misses[n][0]))[:_CUTS_PER_ROUND]
        cuts = [
            (_mean_cut if misses[n][0] > 0 else _share_cut)(usable[n], terms[n], misses[n][1])
            for n in worst
            if abs(misses[n][0]) > _NEAR
        ]
        cuts = [cut for cut in cuts if cut not in clauses]
        if not cuts:
            return None
        clauses += cuts
        solver.add(assertions(cuts))
    heading = [*system.heading, "Each assertion follows from the condition that is named above it."]
    reason = "z3 refutes linear consequences of the conditions on the logarithms of the weights"
    return SmtRefutation(real_script(clauses, legend, heading), reason)


def _miss(
    condition: Condition, terms: Sequence[_Term], point: Mapping[int, float]
) -> tuple[float, list[float]]:
    """Return the logarithm of the factor by which a condition fails, and its terms' shares."""
    logs = [log + sum(n * point[v] for v, n in exponents.items()) for exponents, log in terms]
    peak = max(logs)
    sizes = [math.exp(log - peak) for log in logs]
    total = math.fsum(sizes)
    gap = peak + math.log(total) - log_of(condition.bound)
    is_met = condition.relation == ("<=" if gap < 0 else ">=")
    return 0.0 if is_met else gap, [size / total for size in sizes]


def _mean_cut(condition: Condition, terms: Sequence[_Term], shares: Sequence[float]) -> list[Atom]:
    scale = max(_SHARES, 16 * len(terms))
    counted = [(term, round(share * scale)) for term, share in zip(terms, shares, strict=True)]
    counted = [(term, count) for term, count in counted if count]
    total = sum(count for _, count in counted)
    slopes: dict[tuple[int, ...], Fraction] = {}
    for term, count in counted:
        for variable, exponent in term.exponents.items():
            slopes[variable,] = slopes.get((variable,), 0) + Fraction(count * exponent, total)
    offset = math.fsum(n / total * (term.log - math.log(n / total)) for term, n in counted)
    return [Atom(slopes, "<=", -_below(offset - log_of(condition.bound)), condition.note)]


def _share_cut(condition: Condition, terms: Sequence[_Term], shares: Sequence[float]) -> list[Atom]:
    # No share may be 0, so each gets a little of a common reserve.
    reserve = _NEAR / 4
    atoms = []
    for term, share in zip(terms, shares, strict=True):
        least = math.log((1 - reserve) * share + reserve / len(terms)) + log_of(condition.bound)
        slopes: dict[tuple[int, ...], int] = {(v,): n for v, n in term.exponents.items()}
        atoms.append(Atom(slopes, ">=", _below(least - term.log), condition.note))
    return atoms


def _below(value: float) -> Fraction:
    return Fraction(math.floor(value * _GRID) - 1, _GRID)
