"""Conditions on polynomials, and how they are put to z3."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from operator import attrgetter, eq, ge, gt, le, lt
from typing import NamedTuple

from dagmata.core.intervals import Interval
from dagmata.core.limits import Budget
from dagmata.language.polynomial import Expression, Polynomial, Rational
from dagmata.proofs.bounded.algebraic import Algebraic, Real
from dagmata_encodings.weights_smt import Atom, Relation, real_script, symbol

_FACTORS_PER_STEP = 3
_FACTORS_IN_A_SECOND = 300_000
"""How fast a script is written and then read by z3."""

_HOLDS = {"<": lt, "<=": le, "=": eq, ">=": ge, ">": gt}


class Condition(NamedTuple):
    """``left relation bound``, with the words for where it comes from."""

    left: Polynomial
    relation: Relation
    bound: Rational
    note: str = ""

    @property
    def is_plainly_true(self) -> bool:
        """Whether it has no variable and holds."""
        return not self.left.degree and bool(_HOLDS[self.relation](self.left.constant, self.bound))

    def is_surely_true(self, values: Mapping[int, Real]) -> bool:
        """Return whether it holds by the values' intervals alone, or is the equation of one."""
        if any(coefficient < 0 for coefficient in self.left.terms.values()):
            return False
        low, high = (
            self.at({v: end(x) if isinstance(x, Algebraic) else x for v, x in values.items()})
            for end in (attrgetter("low"), attrgetter("high"))
        )
        if self.relation == "=" and low.left.constant < self.bound < high.left.constant:
            roots = (x.polynomial(v) for v, x in values.items() if isinstance(x, Algebraic))
            return any(_are_proportional(self.left + -self.bound, root) for root in roots)
        return low.is_plainly_true and high.is_plainly_true

    def at(self, values: Sequence[Expression] | Mapping[int, Expression]) -> "Condition":
        """Substitute a value for each variable."""
        return self._replace(left=Polynomial.of(self.left.at(values)))


def _are_proportional(first: Polynomial, second: Polynomial) -> bool:
    monomial, coefficient = next(iter(first.terms.items()))
    return first * second.terms.get(monomial, 0) == second * coefficient


def in_range(variable: int, span: Interval, is_positive: bool) -> list[Condition]:
    """Return the conditions that keep a variable in an interval and, if asked, above 0."""
    left = Polynomial.variable(variable)
    floor = Condition(left, ">" if is_positive and not span.low else ">=", span.low)
    return [floor] if span.high is None else [floor, Condition(left, "<=", span.high)]


class SmtRefutation(NamedTuple):
    """An SMT-LIB script that z3 found unsatisfiable, and what it amounts to."""

    script: str
    reason: str


def script_of(
    conditions: Iterable[Condition],
    budget: Budget,
    legend: Mapping[int, str] | None = None,
    heading: Iterable[str] = (),
) -> str:
    """Return the conditions in SMT-LIB."""
    clauses = [[Atom(c.left.terms, c.relation, c.bound, c.note)] for c in conditions]
    factors = sum(sum(map(len, atom.terms)) + 1 for [atom] in clauses)
    budget.require(factors / _FACTORS_IN_A_SECOND, f"a formula of {factors:,} factors")
    budget.spend(factors // _FACTORS_PER_STEP)
    return real_script(clauses, legend or {}, heading)


def solve(script: str, variables: Iterable[int], budget: Budget) -> dict[int, Real] | None:
    """Return z3's values for the variables, or None if it refutes the script."""
    from dagmata.backends.reals import solve_reals

    wanted = list(variables)
    values = solve_reals(script, map(symbol, wanted), budget)
    if values is None:
        return None
    reals = (value if isinstance(value, Fraction) else Algebraic.root(*value) for value in values)
    return dict(zip(wanted, reals, strict=True))


def confirmed(script: str, reason: str, budget: Budget) -> SmtRefutation:
    """Have z3 refute a script that arithmetic has already shown to be unsatisfiable."""
    if solve(script, (), budget) is not None:
        raise AssertionError("a bug in dagmata: z3 satisfies what should be a refutation")
    return SmtRefutation(script, reason)


def defining(variable: int, value: Real, note: str = "") -> list[Condition]:
    """Return conditions that only this value of the variable meets."""
    left = Polynomial.variable(variable)
    if isinstance(value, Fraction):
        return [Condition(left, "=", value, note)]
    return [
        Condition(value.polynomial(variable), "=", 0, note),
        Condition(left, ">", value.low, note),
        Condition(left, "<", value.high, note),
    ]
