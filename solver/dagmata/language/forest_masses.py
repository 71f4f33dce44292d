"""A forest grammar under weights: exact masses, or short numbers that are a little too high."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, Context, Decimal, localcontext
from fractions import Fraction
from math import lcm, prod
from operator import floordiv
from typing import Any

from dagmata.core.limits import Budget
from dagmata.language.forest_grammar import TREES, ForestGrammar
from dagmata.language.polynomial import Expression, Polynomial, bits_of
from dagmata.language.tree_automaton import ROOT

_DIGITS = 18
_LONG = 100_000
"""The bits from which one product of numbers takes a time worth checking."""

_PRODUCTS_PER_STEP = 10


class ForestTable:
    """The mass of each kind and size, filled as far as it is asked for.

    ``total`` adds values, and ``divide`` divides one by a whole number.
    """

    def __init__(
        self,
        grammar: ForestGrammar,
        weights: Sequence[Any],
        total: Callable[[list[Any]], Any],
        divide: Callable[[Any, int], Any],
    ) -> None:
        self.grammar = grammar
        self.masses: list[dict[int, Any]] = [{} for _ in grammar.kinds]
        self._weights, self._total, self._divide = weights, total, divide
        self._factors: dict[int, dict[tuple[int, ...], Any]] = {}
        self._filled = 0

    def fill(self, max_nodes: int, budget: Budget) -> None:
        """Work out all that lies below the roots of the trees up to a size."""
        entries = self.grammar.entries
        while self._filled < len(entries) and entries[self._filled][0] <= max_nodes:
            _, nodes, _, kind = entries[self._filled]
            if kind != TREES:
                if kind not in self._factors:
                    self._factors[kind] = self.factors(kind, self._weights, budget)
                if mass := self.mass(kind, nodes, self._factors[kind], budget):
                    self.masses[kind][nodes] = mass
            self._filled += 1

    def factors(
        self, kind: int, weights: Sequence[Any], budget: Budget
    ) -> dict[tuple[int, ...], Any]:
        """Return the summed weights of a kind's productions, by their parts."""
        terms = defaultdict(list)
        for times, rules, parts, _ in budget.each(self.grammar.kinds[kind].productions):
            terms[parts].append(prod([weights[rule] for rule in rules], start=times))
        return {parts: factor for parts, same in terms.items() if (factor := self._total(same))}

    def mass(
        self, kind: int, nodes: int, factors: dict[tuple[int, ...], Any], budget: Budget
    ) -> Any:
        """Return one entry, given those of its parts."""
        own, masses, terms = self.grammar.kinds[kind], self.masses, []
        below, work = nodes - own.copies * own.is_tree, len(factors)
        for parts, factor in factors.items():
            if len(parts) == 2:
                few, many = masses[parts[0]], masses[parts[1]]
                if len(few) > len(many):
                    few, many = many, few
                work += len(few)
                both = [mass * many[below - n] for n, mass in few.items() if below - n in many]
                terms.append(self._total(both) if factor == 1 else self._total(both) * factor)
            elif not parts:
                terms.append(0 if below else factor)
            elif below in masses[parts[0]]:
                terms.append(masses[parts[0]][below] * factor)
        mass = self._total(terms)
        if isinstance(mass, Polynomial):
            work += len(mass.terms)
        elif isinstance(mass, int) and mass.bit_length() > _LONG:
            budget.require_bits(mass.bit_length())
        budget.spend(1 + work // _PRODUCTS_PER_STEP)
        return mass if own.divisor == 1 else self._divide(mass, own.divisor)


class ExactMasses:
    """Exact masses under some weights. Those of the roots can change at little cost.

    Whole numbers are many times faster than fractions, so the weights get one denominator.
    """

    def __init__(self, grammar: ForestGrammar, weights: Sequence[Expression]) -> None:
        self.grammar = grammar
        self._is_root = [rule.state == ROOT for rule in grammar.automaton.rules]
        self._inner = self._only(weights, roots=False)
        whole, self._scale = _whole(self._inner)
        self._table = ForestTable(grammar, whole, _adder(whole), floordiv)

    def suits(self, grammar: ForestGrammar, weights: Sequence[Expression]) -> bool:
        """Whether only the weights of the roots differ."""
        return grammar is self.grammar and self._only(weights, roots=False) == self._inner

    def masses(
        self, weights: Sequence[Expression], max_nodes: int, budget: Budget
    ) -> list[Expression]:
        """Return the mass of the trees of each size from 0, with these weights at the roots."""
        self._table.fill(max_nodes, budget)
        whole, divisor = _whole(self._only(weights, roots=True))
        top = ForestTable(self.grammar, whole, _adder([*whole, *self._inner]), floordiv)
        top.masses = self._table.masses
        factors = top.factors(TREES, whole, budget)
        masses: list[Expression] = [Fraction(0)] * (max_nodes + 1)
        for nodes in range(1, min(max_nodes + 1, self.grammar.sizes[TREES].bit_length())):
            if mass := top.mass(TREES, nodes, factors, budget):
                budget.require_bits(max(bits_of(mass), bits_of(divisor)))
                is_whole = isinstance(mass, int)
                masses[nodes] = Fraction(mass, divisor) if is_whole else mass * Fraction(1, divisor)
            divisor *= self._scale
        return masses

    def _only(self, weights: Sequence[Expression], roots: bool) -> list[Expression]:
        return [w if root == roots else 0 for w, root in zip(weights, self._is_root, strict=True)]


def rounded_up_masses(
    grammar: ForestGrammar, weights: Sequence[Fraction], budget: Budget
) -> list[dict[int, Decimal]]:
    """Return a short number for each kind and size, at least what its parts' numbers give it."""
    with localcontext(Context(_DIGITS, ROUND_CEILING, MIN_EMIN, MAX_EMAX)):
        rounded = [Decimal(weight.numerator) / weight.denominator for weight in weights]
        table = ForestTable(grammar, rounded, sum, lambda mass, by: Decimal(mass) / by)
        table.fill(grammar.max_nodes, budget)
        factors = table.factors(TREES, rounded, budget)
        for nodes in range(1, grammar.max_nodes + 1):
            table.masses[TREES][nodes] = table.mass(TREES, nodes, factors, budget)
    return table.masses


def _whole(weights: Sequence[Expression]) -> tuple[list[Any], int]:
    """Return the weights times their common denominator, and that."""
    scale = lcm(*{weight.denominator for weight in weights})
    return [
        w * scale // 1 if isinstance(w, Polynomial) else w.numerator * (scale // w.denominator)
        for w in weights
    ], scale


def _adder(weights: Sequence[Expression]) -> Callable[[list[Any]], Any]:
    return _sum if any(isinstance(weight, Polynomial) for weight in weights) else sum


def _sum(values: list[Expression]) -> Expression:
    """Add values whose coefficients are whole. A number stays one."""
    if not any(isinstance(value, Polynomial) for value in values):
        return sum(values)
    total = Polynomial.sum(values)
    return total if total.degree else total.terms.get((), 0)
