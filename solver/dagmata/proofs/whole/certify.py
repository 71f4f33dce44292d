"""From an automaton of any variant to a certificate that the checker has accepted."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from dagmata.certificates.checker.claims import verify_by
from dagmata.certificates.data import Certificate, Pump
from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.core.results import Claim
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.lowering.labels import may_be_endless
from dagmata.dags.lowering.lowered import Lowering
from dagmata.dags.lowering.paths import PlainRule, covering_rules
from dagmata.dags.lowering.restrictions import low_degree_rules, on_common_states
from dagmata.proofs.whole.control_graph import PetriNet, all_derivations
from dagmata.proofs.whole.decide import (
    Decision,
    Question,
    affirm,
    decide,
    race,
    refute,
    witness_using,
)
from dagmata.proofs.whole.potentials import simplify
from dagmata.proofs.whole.searches import rewrite
from dagmata.proofs.whole.witness_graphs import pumped

_LARGE_NET = 2000
_FIRST_STEPS = 500_000
_SIZE_STEPS = 200_000
_STEPS_FOR_A_TREE = 100_000
_YES = {Question.EXISTENCE: Claim.NONEMPTY, Question.SIZE: Claim.INFINITE}


class Certified(NamedTuple):
    """A certificate, and with one root and bounded growth, the most edges that wait for joins.

    No graph has more than ``most_nodes`` nodes, where the claim is ``empty`` or ``finite``.
    """

    certificate: Certificate
    waiting: int
    most_nodes: int | None


def certify(automaton: Automaton, roots: Roots, question: Question, budget: Budget) -> Certified:
    """Answer a question with a verified certificate, or raise `TooCostlyError` with the reason."""
    net = PetriNet(automaton.derived(covering_rules, budget), has_paths=automaton.has_repeats)
    lowering = Lowering.of(automaton)
    if automaton.is_plain:
        decisions = iter([decide(net, roots, question, budget)])
    else:
        propose = _planar_decisions if automaton.is_planar else _repeating_decisions
        decisions = propose(lowering, net, roots, question, budget)
    for decision in decisions:
        rules = net.rules if decision.steps or decision.witness is None else ()
        for claim in _claims(decision, question):
            witness = None if claim == Claim.FINITE else decision.witness
            labels = tuple(lowering.samples.values()) if witness and automaton.has_classes else ()
            certificate = Certificate(roots, claim, witness, labels, rules, decision.steps)
            if outcome := verify_by(automaton, certificate, budget):
                most_nodes = {Claim.EMPTY: 0, Claim.FINITE: decision.most_nodes}.get(claim)
                return Certified(certificate, decision.waiting, most_nodes)
    if automaton.is_plain:
        raise AssertionError(f"the checker rejects a proof, so there is a bug: {outcome.fault}")
    budget.spend()
    raise TooCostlyError(_why_unknown(automaton, question))


def size_bound(automaton: Automaton, roots: Roots, budget: Budget) -> int | None:
    """Return a number of nodes that no accepted graph passes, if one is soon proved."""
    with budget.attempt(_SIZE_STEPS) as part:
        return certify(automaton, roots, Question.SIZE, part).most_nodes
    return None


def _claims(decision: Decision, question: Question) -> list[Claim]:
    if decision.witness is None:
        return [Claim.EMPTY]
    if decision.yes:
        return [_YES.get(question, Claim.INFEASIBLE)]
    return [Claim.FINITE] if question == Question.SIZE else [Claim.FEASIBLE, Claim.SUMMABLE]


def _why_unknown(automaton: Automaton, question: Question) -> str:
    if any(may_be_endless(automaton, t) for t in automaton.transitions):
        return "a class may hold infinitely many labels, and no graph was found that uses one"
    if automaton.is_planar:
        return "only what also holds without the order of edges is proved of planar languages"
    if not automaton.has_repeats:
        return "the answer rests on a label class in which no label was found; remove it if empty"
    if question == Question.GROWTH:
        return (
            "no restriction to a low degree grows factorially, and no bound holds once nodes "
            "with repeats are spelled as paths"
        )
    return "no graph was found within the limits of the repeats, and none is ruled out"


def _planar_decisions(
    lowering: Lowering, net: PetriNet, roots: Roots, question: Question, budget: Budget
) -> Iterator[Decision]:
    """One derivation decides growth (Theorem 8). Proofs of "no" forget the order of edges."""
    steps, graph = simplify(all_derivations(net, roots), budget)
    if not graph.moves:
        yield Decision(False, None, tuple(steps))
    if question == Question.SIZE:
        unordered = decide(net, roots, question, budget)
        yield from () if unordered.yes else [unordered]
    rules = [net.rules[rule] for rule in graph.rules if lowering.allows(net.rules[rule])]
    derivations = affirm(rewrite(rules, roots, budget))
    try:
        decision = race(budget, derivations, refute(graph, Question.EXISTENCE, budget))
    except TooCostlyError as error:
        raise type(error)(
            f"{error}: no derivation was found, and emptiness is undecidable for planar automata"
        ) from None
    if not decision.yes:
        yield replace(decision, steps=(*steps, *decision.steps))
    yield decision
    if question == Question.GROWTH:
        if roots == Roots.MULTI:
            # A tree is what shows that the mass can be made 1.
            forks = [rule for rule in rules if len(rule.inputs) < 2]
            with budget.attempt(_STEPS_FOR_A_TREE) as turn:
                decision = race(turn, affirm(rewrite(forks, Roots.SINGLE, turn)))
        yield Decision(False, decision.witness)


def _repeating_decisions(
    lowering: Lowering, net: PetriNet, roots: Roots, question: Question, budget: Budget
) -> Iterator[Decision]:
    """Propose proofs for repeats and label classes, in rounds with ever more steps for each."""
    steps = _FIRST_STEPS
    while True:
        before = budget.spent
        yield from _round(lowering, net, roots, question, steps, budget)
        if budget.spent - before < steps:
            # No search was cut short, so more steps would change nothing.
            return
        steps *= 4


def _round(
    lowering: Lowering, net: PetriNet, roots: Roots, question: Question, steps: int, budget: Budget
) -> Iterator[Decision]:
    """Propose "yes" from parts of the language (Theorem 9a), and what the paths show (9b, 9c)."""

    def among(rules: Iterable[PlainRule], asked: Question = question) -> list[Decision]:
        with budget.attempt(steps) as turn:
            part = PetriNet(filter(lowering.allows, turn.each(dict.fromkeys(rules))))
            if (decision := decide(part, roots, asked, turn)).yes:
                return [decision]
        return []

    automaton = lowering.automaton
    for states in (6, 16) if len(net.rules) > _LARGE_NET else ():
        for rules in islice(low_degree_rules(on_common_states(automaton, states), budget), 2):
            yield from among(rules)
    on_paths = None
    with budget.attempt(4 * steps) as turn:
        on_paths = decide(net, roots, question, turn)
    if on_paths:
        yield on_paths
        if isinstance(pump := on_paths.witness, Pump):
            yield from among(rule for rounds in (1, 2, 3) for rule in pumped(pump, rounds).nodes)
    if question != Question.EXISTENCE:
        yield from _with_endless_labels(lowering, net, roots, steps, budget)
    for rules in low_degree_rules(automaton.transitions, budget):
        if on_paths and not on_paths.yes:
            # The bound stands, but its graph may break a limit that the paths have dropped.
            for found in among(rules, Question.EXISTENCE):
                yield replace(on_paths, witness=found.witness)
        else:
            yield from among(rules)


def _with_endless_labels(
    lowering: Lowering, net: PetriNet, roots: Roots, steps: int, budget: Budget
) -> Iterator[Decision]:
    """Propose graphs that use a transition for infinitely many labels."""
    serving = list(lowering.rules.values())
    _, graph = simplify(all_derivations(net, roots), budget)
    for rule in budget.each(graph.rules):
        witness = None
        if any(map(lowering.is_endless, serving[rule])):
            with budget.attempt(steps) as turn:
                witness = witness_using(graph, roots, rule, turn)
        if witness:
            yield Decision(True, witness)
