"""From an automaton of any variant to a certificate that the checker has accepted."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from dagmata.certificates.checker.claims import verify_by
from dagmata.certificates.data import Certificate, Claim, Pump, Witness
from dagmata.core.errors import OutOfTimeError, TooCostlyError
from dagmata.core.limits import Budget
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.lowering.labels import may_be_endless
from dagmata.dags.lowering.lowered import Lowering
from dagmata.dags.lowering.paths import Rule, covering_rules
from dagmata.dags.lowering.restrictions import low_degree_rules, on_common_states
from dagmata.proofs.whole.decide import (
    Finding,
    Question,
    affirm,
    decide,
    race,
    refute,
    witness_using,
)
from dagmata.proofs.whole.phases import Net, all_derivations
from dagmata.proofs.whole.potentials import Effort, simplify
from dagmata.proofs.whole.searches import rewrite
from dagmata.proofs.whole.specimens import pumped

_LARGE_NET = 2000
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
    net = Net(automaton.derived(covering_rules, budget))
    lowering = Lowering.of(automaton)
    has_classes = any(transition.by_class for transition in automaton.transitions)
    if automaton.is_plain:
        findings = iter([decide(net, roots, question, budget)])
    else:
        propose = _planar_findings if automaton.is_planar else _repeating_findings
        findings = propose(lowering, net, roots, question, budget)
    for finding in findings:
        rules = net.rules if finding.steps or finding.witness is None else ()
        for claim in _claims(finding, question):
            witness = None if claim == Claim.FINITE else finding.witness
            labels = tuple(lowering.samples.values()) if witness and has_classes else ()
            certificate = Certificate(roots, claim, witness, labels, rules, finding.steps)
            if outcome := verify_by(automaton, certificate, budget):
                most_nodes = {Claim.EMPTY: 0, Claim.FINITE: finding.most_nodes}.get(claim)
                return Certified(certificate, finding.waiting, most_nodes)
    if automaton.is_plain:
        raise AssertionError(f"the checker rejects a proof, so there is a bug: {outcome.fault}")
    budget.spend()
    raise TooCostlyError(_why_unknown(automaton, question))


def _claims(finding: Finding, question: Question) -> list[Claim]:
    if finding.witness is None:
        return [Claim.EMPTY]
    if finding.yes:
        return [_YES.get(question, Claim.INFEASIBLE)]
    return [Claim.FINITE] if question == Question.SIZE else [Claim.FEASIBLE, Claim.SUMMABLE]


def _why_unknown(automaton: Automaton, question: Question) -> str:
    if any(may_be_endless(automaton, t) for t in automaton.transitions):
        return "a class may hold infinitely many labels, and no graph was found that uses one"
    if automaton.is_planar:
        return "only what also holds without the order of edges is proved of planar languages"
    if all(t.is_exact for t in automaton.transitions):
        return "the answer rests on a label class in which no label was found; remove it if empty"
    if question == Question.GROWTH:
        return (
            "no restriction to a low degree grows factorially, and no bound holds once nodes "
            "with repeats are spelled as paths"
        )
    return "no graph was found within the limits of the repeats, and none is ruled out"


def _planar_findings(
    lowering: Lowering, net: Net, roots: Roots, question: Question, budget: Budget
) -> Iterator[Finding]:
    """Growth is never factorial, so one derivation decides it. Proofs of "no" forget the order."""
    effort = Effort(budget)
    steps, graph = simplify(all_derivations(net, roots), effort)
    if not graph.moves:
        yield Finding(False, None, tuple(steps))
    if question == Question.SIZE:
        unordered = decide(net, roots, question, budget)
        yield from () if unordered.yes else [unordered]
    rules = [net.rules[rule] for rule in graph.rules if lowering.allows(net.rules[rule])]
    derivations = affirm(rewrite(rules, roots))
    try:
        finding = race(budget, derivations, refute(graph, Question.EXISTENCE, effort))
    except TooCostlyError as error:
        raise type(error)(
            f"{error}: no derivation was found, and emptiness is undecidable for planar automata"
        ) from None
    if not finding.yes:
        yield replace(finding, steps=(*steps, *finding.steps))
    yield finding
    if question == Question.GROWTH:
        if roots == Roots.MULTI:
            # A tree is what shows that the mass can be made 1.
            with suppress(TooCostlyError):
                trees = rewrite([rule for rule in rules if len(rule.inputs) < 2], Roots.SINGLE)
                finding = Finding(True, race(Budget(min(1, budget.seconds_left)), trees))
        yield Finding(False, finding.witness)


def _repeating_findings(
    lowering: Lowering, net: Net, roots: Roots, question: Question, budget: Budget
) -> Iterator[Finding]:
    """Propose proofs for repeats and label classes, the most informative first."""
    for states in (6, 16) if len(net.rules) > _LARGE_NET else ():
        for rules in islice(
            low_degree_rules(on_common_states(lowering.automaton, states), budget), 2
        ):
            yield from _among(lowering, rules, roots, question, budget.share(0.25))
    first = None
    with suppress(OutOfTimeError):
        first = decide(net, roots, question, budget.share(0.6))
        yield first
    if first and isinstance(first.witness, Pump):
        met = (rule for rounds in (1, 2, 3) for rule in pumped(first.witness, rounds).nodes)
        yield from _among(lowering, list(met), roots, question, budget)
    if question != Question.EXISTENCE:
        for witness in _with_endless_labels(lowering, net, roots, budget):
            yield Finding(True, witness)
    for rules in low_degree_rules(lowering.automaton.transitions, budget):
        if first and not first.yes:
            for found in _among(lowering, rules, roots, Question.EXISTENCE, budget):
                yield replace(first, witness=found.witness)
        else:
            yield from _among(lowering, rules, roots, question, budget)
    if first is None:
        yield decide(net, roots, question, budget)


def _among(
    lowering: Lowering, rules: list[Rule], roots: Roots, question: Question, budget: Budget
) -> Iterator[Finding]:
    """Yield a "yes" for part of the language, which is then one for all of it."""
    with suppress(TooCostlyError):
        net = Net(filter(lowering.allows, budget.each(dict.fromkeys(rules))))
        if (finding := decide(net, roots, question, budget.share(0.4))).yes:
            yield finding


def _with_endless_labels(
    lowering: Lowering, net: Net, roots: Roots, budget: Budget
) -> Iterator[Witness]:
    serving = list(lowering.rules.values())
    _, graph = simplify(all_derivations(net, roots), Effort(budget))
    for rule in budget.each(graph.rules):
        if any(map(lowering.is_endless, serving[rule])):
            effort = Effort(budget.share(0.2))
            with suppress(TooCostlyError):
                found = witness_using(graph, roots, rule, effort)
                yield from [found] if found else ()
