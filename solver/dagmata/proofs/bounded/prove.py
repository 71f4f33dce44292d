"""Verdicts on bounded languages, minimal conflicts, and the smallest infeasible bound."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import accumulate

from dagmata.certificates.bounded import BoundedCertificate
from dagmata.core.errors import InputError, TooCostlyError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, TimeLimit
from dagmata.core.results import Claim, Feasibility, Result
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.lowering.parameters import parameters_of, with_parameters
from dagmata.language.bounded import BoundedLanguage, horizons
from dagmata.language.limits import Limits, require_bound
from dagmata.language.polynomial import constant_of
from dagmata.proofs.bounded.algebraic import Real
from dagmata.proofs.bounded.conditions import SmtRefutation
from dagmata.proofs.bounded.constraints import (
    Constraint,
    Constraints,
    Target,
    certificate_fields,
    read_constraints,
)
from dagmata.proofs.bounded.decide import decide
from dagmata.proofs.bounded.question import BoundedQuestion
from dagmata.proofs.enumerate import proved_most_nodes

_STEPS_PER_SUBSET = 1_000_000


@dataclass(frozen=True)
class BoundedProof(Result):
    """A verdict on the graphs of at most ``max_nodes`` nodes. It says nothing of larger ones.

    ``feasible`` comes with ``weights`` by name. ``infeasible`` comes with the constraints in
    ``conflict``, a ``certificate`` for `verify`, and ``smtlib``, a script that z3 refuted. The
    conflict ``is_minimal`` unless a limit stopped the check that each of its constraints is needed.
    """

    verdict: Feasibility
    roots: Roots
    max_nodes: int
    max_degree: int | None
    reason: str
    weights: Mapping[str, Real] | None = None
    conflict: tuple[str, ...] | None = None
    is_minimal: bool | None = None
    smtlib: str | None = field(default=None, repr=False)
    certificate: BoundedCertificate | None = field(default=None, repr=False, hash=False)
    _question: BoundedQuestion | None = field(default=None, repr=False, compare=False)

    def formula(self, with_weights: bool = False, timeout: TimeLimit = DEFAULT_TIMEOUT) -> str:
        """Return the question as SMT-LIB with nothing reduced, for any solver.

        ``with_weights`` asserts the weights found too, which leaves a solver only arithmetic.
        """
        if self._question is None:
            raise TooCostlyError(self.reason)
        self._question.language.budget = Budget.of(timeout)
        weights = list(self.weights.values()) if with_weights and self.weights else ()
        return self._question.formula(weights)

    def weighted_automaton(self) -> Automaton:
        """Return the automaton with the weights found, which must be rational."""
        if self.weights is None or self._question is None:
            raise InputError(f"the verdict is {self.verdict}, so there are no weights")
        rational = [value for value in self.weights.values() if isinstance(value, Fraction)]
        if len(rational) < len(self.weights):
            raise InputError("a weight found is irrational, and an automaton holds only fractions")
        return with_parameters(self._question.language.rules.automaton, rational, self.roots)


def prove_bounded(
    automaton: Automaton,
    roots: Roots,
    max_nodes: int,
    smallest: bool,
    given: Constraints,
    limits: Limits,
    budget: Budget,
) -> BoundedProof:
    """Decide whether weights that meet the constraints make the bounded language a distribution.

    Weights are not negative, every graph's is positive (R1'), and the graphs' sum to 1 (R2).
    With ``smallest``, answer as `smallest_infeasible_bound` does.
    """
    require_bound(max_nodes)
    # Local sums run over every repeat up to the degree limit, even if no graph has it.
    horizon = None if given.get("local") else max_nodes
    try:
        language = BoundedLanguage(
            automaton, roots, horizon, proved_most_nodes, timeout=budget, **limits
        )
    except TooCostlyError as error:
        nodes = 1 if smallest else max_nodes
        return BoundedProof(Feasibility.UNKNOWN, roots, nodes, limits["max_degree"], str(error))
    constraints = read_constraints(given, list(parameters_of(automaton)))
    for target in constraints:
        if isinstance(target, Target) and target.nodes > max_nodes:
            raise InputError(f"'{target.text}' needs a bound of at least {target.nodes} nodes")
    question = BoundedQuestion(language, max_nodes, bool(given.get("partial")), constraints)
    return _search_bounds(question) if smallest else _prove(question)


def _search_bounds(last: BoundedQuestion) -> BoundedProof:
    max_nodes, nodes = last.max_nodes, last.largest_target or 1
    while True:
        proof = _prove(replace(last, max_nodes=nodes))
        if proof.verdict in (Feasibility.INFEASIBLE, Feasibility.UNKNOWN) or nodes == max_nodes:
            return proof
        with_weights = proof.verdict == Feasibility.FEASIBLE and last.limits == last.constraints
        nodes += 1
        # A limit met here is met again, and reported, by the next proof.
        with suppress(TooCostlyError):
            if with_weights:
                nodes = max(nodes, _first_doubtful_bound(last))
            while nodes < max_nodes and not last.language.may_have(nodes):
                nodes += 1


def _prove(question: BoundedQuestion) -> BoundedProof:
    rules = question.language.rules
    proof = BoundedProof(
        Feasibility.EMPTY,
        rules.roots,
        question.max_nodes,
        rules.max_degree,
        "the automaton accepts no graph within the bound",
        _question=question,
    )
    has_graph = False
    try:
        has_graph = next(question.language.graphs(1, question.max_nodes), None) is not None
        if not has_graph:
            return proof
        outcome = decide(question, question.budget)
    except TooCostlyError as error:
        reason = str(error)
        if has_graph and not question.constraints:
            reason += "; weights exist, as for any finite language, but no exact ones were found"
        return replace(proof, verdict=Feasibility.UNKNOWN, reason=reason)
    if not isinstance(outcome, SmtRefutation):
        mass = "at most 1" if question.partial else "exactly 1"
        reason = f"these weights give every graph within the bound some mass, {mass} in all"
        weights = dict(zip(question.names, outcome, strict=True))
        return replace(proof, verdict=Feasibility.FEASIBLE, reason=reason, weights=weights)
    conflict, refutation, is_minimal = _minimal_conflict(question, outcome)
    scope = rules.roots, Claim.INFEASIBLE, question.max_nodes, rules.max_degree, question.partial
    return replace(
        proof,
        verdict=Feasibility.INFEASIBLE,
        reason=refutation.reason,
        conflict=tuple(constraint.text for constraint in conflict),
        is_minimal=is_minimal,
        smtlib=refutation.script,
        certificate=BoundedCertificate(*scope, **certificate_fields(conflict, question.names)),
    )


def _minimal_conflict(
    question: BoundedQuestion, refutation: SmtRefutation
) -> tuple[list[Constraint], SmtRefutation, bool]:
    """Apply the deletion filter: drop blocks, then single constraints, while the rest conflict."""
    conflict = question.constraints
    is_minimal = True
    block = len(conflict)
    while block > 1:
        block = (block + 1) // 2
        end = len(conflict)
        while end > 0:
            start = max(0, end - block)
            rest, end = conflict[:start] + conflict[end:], start
            # Without constraints a finite language is feasible: scale all weights by one factor.
            if not rest:
                continue
            fewer = replace(question, constraints=rest)
            try:
                outcome = decide(fewer, question.budget.part(_STEPS_PER_SUBSET))
            except TooCostlyError:
                is_minimal = is_minimal and block > 1
                continue
            if isinstance(outcome, SmtRefutation):
                conflict, refutation = rest, outcome
    return conflict, refutation, is_minimal or len(conflict) == 1


def _first_doubtful_bound(question: BoundedQuestion) -> int:
    """Return the first bound at which the mass at the floors may reach 1.

    Weights that suit one bound give a mass of at least 1 at any larger bound. While the floors
    give less than 1, some point between the two gives exactly 1.
    """
    language, box = question.language, question.box
    if not all(box.spread({})):
        return 1
    weights = language.rules.weights(box.floors)
    sure = 0
    with suppress(TooCostlyError):
        if language.has_recurrence:
            for horizon in horizons(question.max_nodes):
                totals = accumulate(language.most_masses(weights, horizon))
                if (sure := sum(total < 1 for total in totals) - 1) < horizon:
                    break
        else:
            total = Fraction(0)
            for nodes in range(1, question.max_nodes + 1):
                total += constant_of(language.listed_mass_at(nodes, weights))
                if total >= 1:
                    break
                sure = nodes
    return min(sure + 1, question.max_nodes)
