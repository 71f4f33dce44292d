"""The conditions of a question in as few variables as exact reductions allow."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import prod

from dagmata.core.intervals import Interval
from dagmata.core.limits import Budget
from dagmata.language.polynomial import Monomial, Polynomial, powers
from dagmata.proofs.bounded.algebraic import Algebraic, Real
from dagmata.proofs.bounded.conditions import Condition, in_range, script_of
from dagmata.proofs.bounded.constraints import Tie, WeightLimit
from dagmata.proofs.bounded.question import BoundedQuestion
from dagmata.proofs.bounded.weight_ranges import WeightRanges, clip


@dataclass(frozen=True)
class ReducedSystem:
    """Conditions whose polynomials have no negative coefficient, over variables with ranges.

    A variable stands for the product of its ``factors``: leaders that only ever occur together.
    Those in ``positive`` cannot be 0.
    """

    conditions: list[Condition]
    ranges: dict[int, Interval]
    positive: set[int]
    factors: dict[int, list[int]]
    box: WeightRanges
    names: dict[int, str]
    heading: list[str]
    budget: Budget

    @staticmethod
    def of(question: BoundedQuestion) -> "ReducedSystem":
        """Substitute pins and ties, turn most of R1' into signs, and merge products."""
        box, values = question.box, question.box.values
        support = list(question.support(values))
        positive = {leader for leader, span in box.ranges.items() if span.low}
        for graph in support:
            if graph.left:
                positive |= set.intersection(*map(set, graph.left.terms))
        others = [c for c in question.constraints if not isinstance(c, WeightLimit | Tie)]
        conditions = [
            condition
            for condition in question.budget.each(question.conditions(others, values))
            if not condition.is_plainly_true and (condition.relation, condition.bound) != (">=", 0)
        ]
        conditions += (c for c in support if not any(map(positive.issuperset, c.left.terms)))
        factors = _products(conditions, positive)
        if any(len(group) > 1 for group in factors.values()):
            conditions = [c._replace(left=_keeping(c.left, factors)) for c in conditions]
        question.budget.spend()
        ranges = {v: _product_range(box.ranges, tuple(group)) for v, group in factors.items()}
        names = {
            v: "*".join(box.name(f, question.names) for f in group) for v, group in factors.items()
        }
        heading = [f"No weights suit {question.scope}."]
        if limits := [limit.text for limit in question.limits]:
            heading.append(f"The variables and their ranges take in that {'; '.join(limits)}.")
        return ReducedSystem(
            conditions, ranges, positive, factors, box, names, heading, question.budget
        )

    @property
    def degree(self) -> int:
        """The highest degree of a condition."""
        return max((condition.left.degree for condition in self.conditions), default=0)

    def script(self) -> str:
        """Return the system in SMT-LIB."""
        signs = [
            c for v, span in self.ranges.items() for c in in_range(v, span, v in self.positive)
        ]
        return script_of(signs + self.conditions, self.budget, self.names, self.heading)

    def linear_script(self) -> str:
        """Return a linear relaxation in SMT-LIB: each product of weights is its own variable."""
        monomials = {m for condition in self.conditions for m in condition.left.terms if m}
        numbers = {m: n for n, m in enumerate(sorted(monomials, key=lambda m: (len(m), m)))}
        conditions, legend = [], {}
        names = {v: f"({name})" if "*" in name else name for v, name in self.names.items()}
        for monomial, number in self.budget.each(numbers.items()):
            legend[number] = Polynomial({monomial: 1}).text(names)
            span = _product_range(self.ranges, monomial)
            conditions += in_range(number, span, self.positive.issuperset(monomial))
        for condition in self.conditions:
            terms = {(numbers[m],) if m else m: c for m, c in condition.left.terms.items()}
            conditions.append(condition._replace(left=Polynomial(terms)))
        return script_of(conditions, self.budget, legend, self.heading)

    def truncated(self, degree: int) -> "ReducedSystem":
        """Return a relaxation without the terms above a degree, which are never negative."""
        kept = []
        for condition in self.conditions:
            if condition.left.degree <= degree:
                kept.append(condition)
            elif condition.relation in ("=", "<="):
                terms = {m: c for m, c in condition.left.terms.items() if len(m) <= degree}
                note = f"{condition.note} (only the terms up to degree {degree})"
                kept.append(Condition(Polynomial(terms), "<=", condition.bound, note))
        return replace(self, conditions=kept)

    def fixing(self, chosen: Mapping[int, Fraction]) -> "ReducedSystem":
        """Return the system that is left when some variables take values in their ranges."""
        values = {v: chosen[v] if v in chosen else Polynomial.variable(v) for v in self.ranges}
        conditions = dict.fromkeys(c.at(values) for c in self.budget.each(self.conditions))
        ranges = {v: span for v, span in self.ranges.items() if v not in chosen}
        return replace(
            self, conditions=[c for c in conditions if not c.is_plainly_true], ranges=ranges
        )

    def idle(self) -> dict[int, Fraction]:
        """Return the least values of the variables that only fill up one linear condition.

        Under local normalisation these are the transitions that no graph within the bound uses.
        A condition that has no other variable keeps one.
        """
        uses = Counter(v for condition in self.conditions for v in condition.left.degrees)
        idle = []
        for left in (c.left for c in self.conditions if c.left.degree == 1):
            lone = [v for v in left.degrees if uses[v] == 1 and v not in self.positive]
            idle += lone[1:] if len(lone) == len(left.degrees) else lone
        return {variable: self.ranges[variable].low for variable in idle}

    def weights(self, solution: Mapping[int, Real]) -> list[Real]:
        """Return a value for each weight, given one for each variable."""
        chosen: dict[int, Real] = {}
        for variable, group in self.factors.items():
            chosen.update(self._split(solution[variable], group))
        return self.box.spread(chosen)

    def _split(self, value: Real, group: Sequence[int]) -> dict[int, Real]:
        """Move one factor after another from its default until the product is the value."""
        ranges = self.box.ranges
        parts = {leader: clip(self.box.own[leader], ranges[leader]) for leader in group}
        near = value.low if isinstance(value, Algebraic) else value
        for leader in group:
            share = Fraction(1) / prod(parts[other] for other in group if other != leader)
            parts[leader] = clip(near * share, ranges[leader])
            if parts[leader] == near * share:
                break
        return {**parts, leader: value * share}


def _products(conditions: Iterable[Condition], positive: set[int]) -> dict[int, list[int]]:
    """Group the positive variables that have the same exponent in every term."""
    columns: dict[int, list[tuple[int, int]]] = {}
    monomials: dict[Monomial, None] = {m: None for c in conditions for m in c.left.terms}
    for row, monomial in enumerate(monomials):
        for variable, exponent in powers(monomial):
            columns.setdefault(variable, []).append((row, exponent))
    groups: dict[object, list[int]] = {}
    for variable in sorted(columns):
        key = tuple(columns[variable]) if variable in positive else variable
        groups.setdefault(key, []).append(variable)
    return {group[0]: group for group in groups.values()}


def _keeping(polynomial: Polynomial, kept: Mapping[int, object]) -> Polynomial:
    terms = polynomial.terms.items()
    return Polynomial({tuple(v for v in monomial if v in kept): c for monomial, c in terms})


def _product_range(ranges: Mapping[int, Interval], monomial: Monomial) -> Interval:
    spans = [(ranges[variable], exponent) for variable, exponent in powers(monomial)]
    highs = [span.high**n for span, n in spans if span.high is not None]
    high = prod(highs, start=Fraction(1)) if len(highs) == len(spans) else None
    return Interval(prod((span.low**n for span, n in spans), start=Fraction(1)), high)
