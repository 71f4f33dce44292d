"""Checking a bounded refutation from the automaton alone, on the checker's masses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf

from dagmata.certificates.bounded import BoundedCertificate
from dagmata.certificates.checker.faults import Fault, require
from dagmata.certificates.checker.limits import growing_sizes, has_graph, limits_conflict
from dagmata.certificates.checker.masses import PlainLanguage
from dagmata.core.limits import Budget
from dagmata.core.results import Claim
from dagmata.dags.automaton import Automaton
from dagmata.dags.graph import Graph
from dagmata.dags.lowering.parameters import parameters_of
from dagmata.language.bounded import BoundedLanguage
from dagmata.language.limits import require_bound
from dagmata.language.polynomial import Expression, Polynomial
from dagmata.proofs.bounded.conditions import SmtRefutation
from dagmata.proofs.bounded.constraints import MinProbability, Target, certified_constraints
from dagmata.proofs.bounded.decide import solve_system
from dagmata.proofs.bounded.question import BoundedQuestion
from dagmata.proofs.bounded.system import ReducedSystem

_FIRST_SIZE = 4
_SHORT_TRY = 100_000
_FEASIBLE = "there are weights that meet the constraints"


@dataclass(frozen=True)
class _RebuiltQuestion(BoundedQuestion):
    """A question on the checker's masses. Only graphs up to ``listed`` nodes are known singly."""

    plain: PlainLanguage
    listed: int

    def masses(self, values: Sequence[Expression]) -> list[Expression]:
        is_listed = self.listed == self.max_nodes
        masses = self.plain.listed_masses if is_listed else self.plain.least_masses
        return masses(self.plain.weights(values), self.max_nodes)

    def weight_of(self, graph: Graph, values: Sequence[Expression]) -> Polynomial:
        runs = self.plain.graphs(self.listed).get(self.plain.form(graph.labels, graph.edges)[0])
        return Polynomial.of(Polynomial(runs or {}).at(self.plain.weights(values)))

    def distinct_weights(self, values: Sequence[Expression]) -> list[Polynomial]:
        weights = self.plain.weights(values)
        in_rules = dict.fromkeys(map(Polynomial, self.plain.graphs(self.listed).values()))
        return list(dict.fromkeys(Polynomial.of(w.at(weights)) for w in self.budget.each(in_rules)))


def recheck(automaton: Automaton, certificate: BoundedCertificate, budget: Budget) -> bool:
    """Confirm the claim, and return whether that took z3; or raise `Fault` or `TooCostlyError`."""
    require(certificate.claim == Claim.INFEASIBLE, "with a bound, the only claim is infeasible")
    nodes, names = require_bound(certificate.max_nodes), list(parameters_of(automaton))
    constraints = certified_constraints(certificate, names)
    targets = [c.nodes for c in constraints if isinstance(c, Target)]
    require(max(targets, default=0) <= nodes, "a target is past the bound")
    plain = PlainLanguage(automaton, certificate, budget)
    require(has_graph(plain, nodes), "the automaton accepts no graph within the bound")
    # Local sums run over every repeat up to the degree limit, even if no graph has it.
    horizon = None if certificate.local else nodes
    language = BoundedLanguage(
        automaton, certificate.roots, horizon, max_degree=certificate.max_degree, timeout=budget
    )
    whole = _RebuiltQuestion(language, nodes, certificate.partial, constraints, plain, nodes)
    has_limits_only = whole.limits == constraints
    with budget.attempt(inf if has_limits_only else _SHORT_TRY) as plain.budget:
        if limits_conflict(plain, names, certificate):
            return False
        # The bounds were exact, and the mass takes every value between the floors and the ceilings.
        require(not (has_limits_only and plain.is_exact and all(whole.box.floors)), _FEASIBLE)
    plain.budget = budget
    for listed in sorted({*growing_sizes(nodes), *targets} - set(range(min(nodes, _FIRST_SIZE)))):
        if limits_conflict(plain, names, certificate, listed):
            return False
        if has_limits_only and all(whole.box.floors):
            continue
        larger = (max(targets, default=0), nodes) if plain.is_exact else ()
        for size in sorted({listed, *(size for size in larger if size > listed)}):
            if _is_refuted(whole, size, listed):
                return True
    raise Fault(_FEASIBLE)


def _is_refuted(whole: _RebuiltQuestion, size: int, listed: int) -> bool:
    """Put to z3 the conditions that masses up to ``size``, and graphs up to ``listed``, give."""
    known = [
        c
        for c in whole.constraints
        if not isinstance(c, Target) or c.nodes <= (size if c.graph is None else listed)
    ]
    is_whole = size == whole.max_nodes
    partial = whole.partial or not is_whole
    system = ReducedSystem.of(
        replace(whole, max_nodes=size, partial=partial, constraints=known, listed=listed)
    )
    if listed == whole.max_nodes:
        return isinstance(solve_system(system, whole.budget), SmtRefutation)
    with whole.budget.attempt(_SHORT_TRY) as part:
        if isinstance(solution := solve_system(system, part), SmtRefutation):
            return True
        # Positive weights give the graphs that are not listed a positive weight too.
        speaks_of_graphs = any(isinstance(c, MinProbability) for c in known)
        if is_whole and known == whole.constraints and not speaks_of_graphs:
            require(not all(system.weights(solution)), _FEASIBLE)
    return False
