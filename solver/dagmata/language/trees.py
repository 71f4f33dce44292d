"""The sizes of a language without joins, whose graphs are trees. Nothing here lists a graph."""

from collections import deque
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.language.envelope import Enveloped
from dagmata.language.forest_grammar import TREES, ForestGrammar
from dagmata.language.forest_masses import ExactMasses
from dagmata.language.limits import MAX_NODES
from dagmata.language.polynomial import Expression, constant_of
from dagmata.language.rules import PlainRules
from dagmata.language.symmetry import Symmetry
from dagmata.language.tree_automaton import ROOT, TreeAutomaton, TreeRule

# What each construction that can grow exponentially may take.
_FEWEST_STEPS = 300_000
_STEPS_PER_RULE = 20

_NODES_AT_ONCE = 64
"""Up to this size, one grammar costs less than a series of growing ones."""

_TABLES_KEPT = 4


class TreeLanguage:
    """Keeps the grammars and the last few tables. ``max_nodes`` hints at the questions to come."""

    def __init__(self, rules: PlainRules, symmetry: Symmetry, max_nodes: int | None) -> None:
        self._rules, self._symmetry = rules, symmetry
        shapes = map(rules.shape_of.__getitem__, range(len(rules.labels)))
        tree_rules = (
            TreeRule(shape.inputs[0] if shape.inputs else ROOT, label, shape.outputs)
            for label, shape in zip(rules.labels, shapes, strict=True)
        )
        self._automaton = TreeAutomaton(tree_rules, symmetry.classes)
        self._first_horizon = _NODES_AT_ONCE if max_nodes else _NODES_AT_ONCE // 4
        self._last_horizon = max_nodes or MAX_NODES
        self._steps = _FEWEST_STEPS + _STEPS_PER_RULE * len(rules.labels)
        self._grammars: dict[tuple[TreeAutomaton, bool], ForestGrammar] = {}
        self._tables: deque[ExactMasses] = deque(maxlen=_TABLES_KEPT)
        self._refused: int | None = None
        self._determinised: list[TreeAutomaton | None] = []

    def has(self, nodes: int, budget: Budget) -> bool:
        """Return whether there is a tree of the size."""
        return bool(self._ordered_grammar(nodes, budget).sizes[TREES] >> nodes & 1)

    def _ordered_grammar(self, max_nodes: int, budget: Budget) -> ForestGrammar:
        """Return the grammar that derives a run once for each order of its children in a state."""
        return self._grammar(self._automaton, not self._symmetry.is_rigid, max_nodes, budget)

    @cached_property
    def _enveloped(self) -> Enveloped:
        return Enveloped(self._automaton)

    def enveloped_grammar(self, max_nodes: int, budget: Budget) -> ForestGrammar:
        """Return the grammar that gives no tree less than its weight, and is never too large."""
        return self._grammar(self._enveloped, False, max_nodes, budget)

    def exact_grammar(self, max_nodes: int, budget: Budget) -> ForestGrammar | None:
        """Return the grammar of Pólya's method, unless ambiguity and symmetry make it too large."""
        if self._symmetry.is_rigid or self._symmetry.is_unambiguous:
            return self._grammar(self._automaton, False, max_nodes, budget)
        key = self._automaton, False
        if key in self._grammars and max_nodes <= self._grammars[key].max_nodes:
            return self._grammars[key]
        if self._refused is None or max_nodes < self._refused:
            with budget.attempt(self._steps) as part:
                self._grammars[key] = ForestGrammar(self._automaton, max_nodes, False, budget, part)
                return self._grammars[key]
            self._refused = max_nodes
        return None

    def masses(
        self, weights: Sequence[Expression], max_nodes: int, budget: Budget
    ) -> list[Expression]:
        """Return the exact mass of each size from 0."""
        if (grammar := self.exact_grammar(max_nodes, budget)) is None:
            raise too_ambiguous(max_nodes)
        return self._masses(grammar, weights, max_nodes, budget)

    def symmetric_masses(
        self, weights: Sequence[Expression], max_nodes: int, budget: Budget
    ) -> list[Expression]:
        """Return for each size from 0 the sum of each tree's weight over its symmetries."""
        shapes = self._rules.shape_of
        shares = [weight * Fraction(1, shapes[rule].twins) for rule, weight in enumerate(weights)]
        return self._masses(self._ordered_grammar(max_nodes, budget), shares, max_nodes, budget)

    def most_masses(
        self, weights: Sequence[Expression], max_nodes: int, budget: Budget
    ) -> list[Fraction]:
        """Return an upper bound on the mass of each size from 0, under numbers as weights."""
        grammar = self.enveloped_grammar(max_nodes, budget)
        raised = self._enveloped.weights(list(map(constant_of, weights)))
        return list(map(constant_of, self._masses(grammar, raised, max_nodes, budget)))

    def counts(self, max_nodes: int, budget: Budget) -> list[Expression] | None:
        """Return the number of trees of each size from 0, unless determinising costs too much."""
        if not self._determinised:
            found = None
            with budget.attempt(self._steps) as part:
                found = self._automaton.determinised(part)
            self._determinised.append(found)
        if (automaton := self._determinised[0]) is None:
            return None
        grammar = self._grammar(automaton, False, max_nodes, budget)
        return self._masses(grammar, [1] * len(automaton.rules), max_nodes, budget)

    def _grammar(
        self, automaton: TreeAutomaton, ordered: bool, max_nodes: int, budget: Budget
    ) -> ForestGrammar:
        known = self._grammars.get((automaton, ordered))
        if known is None or known.max_nodes < max_nodes:
            horizon = known.max_nodes * 3 // 2 if known else self._first_horizon
            nodes = max(max_nodes, min(horizon, self._last_horizon))
            known = ForestGrammar(automaton, nodes, ordered, budget, budget)
            self._grammars[automaton, ordered] = known
        return known

    def _masses(
        self, grammar: ForestGrammar, weights: Sequence[Expression], max_nodes: int, budget: Budget
    ) -> list[Expression]:
        table = next((table for table in self._tables if table.suits(grammar, weights)), None)
        if table is None:
            table = ExactMasses(grammar, weights)
        else:
            self._tables.remove(table)
        self._tables.append(table)
        return table.masses(weights, max_nodes, budget)


def too_ambiguous(nodes: int) -> TooCostlyError:
    """Return the error that gives up on exact masses."""
    return TooCostlyError(
        f"in trees of {nodes} nodes, equal subtrees have too many combinations of runs to sum"
    )
