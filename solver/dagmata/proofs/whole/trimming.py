"""Which transitions are used by some accepted graph."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from dagmata.certificates.data import FiringSequence
from dagmata.core.errors import TooCostlyError, UnsupportedError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, TimeLimit
from dagmata.core.results import NoTruthValue
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.lowering.paths import PlainRule, covering_rules, is_spelled_out
from dagmata.proofs.whole.control_graph import ControlGraph, PetriNet, all_derivations
from dagmata.proofs.whole.decide import find_graph
from dagmata.proofs.whole.flows import StateEquation
from dagmata.proofs.whole.potentials import simplify


@dataclass(frozen=True)
class Trimmed(NoTruthValue):
    """An automaton with the same graphs, runs and weights, and the names of what was removed.

    The ``undecided`` transitions stay: in the time given, they were shown neither used nor useless.
    """

    _test_instead = "automaton.transitions, removed or undecided"

    automaton: Automaton
    removed: tuple[str, ...]
    undecided: tuple[str, ...]


def trim(
    automaton: Automaton,
    roots: Roots | str | None = None,
    *,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
) -> Trimmed:
    """Remove the transitions that no accepted graph uses.

    Without a root mode, here or in the automaton, both languages are kept. The result of trimming
    for one root records that mode, since its language with many roots may be smaller.
    """
    if automaton.is_planar:
        raise UnsupportedError("whether a planar transition is ever used is undecidable")
    if automaton.has_classes:
        raise UnsupportedError(
            "an automaton with label classes cannot be trimmed: "
            "a label that loses its transitions would pass to a class"
        )
    mode, budget = automaton.root_mode(roots), Budget.of(timeout)
    is_used: dict[int, bool] = {}
    # What was shown before the time ran out still stands.
    with suppress(TooCostlyError):
        is_used.update(_transitions_used(automaton, mode or Roots.MULTI, budget, math.inf))
    return Trimmed(
        Automaton((t for i, t in enumerate(automaton.transitions) if is_used.get(i, True)), mode),
        tuple(name for i, name in enumerate(automaton.names) if is_used.get(i) is False),
        tuple(name for i, name in enumerate(automaton.names) if i not in is_used),
    )


def possibly_useful(
    automaton: Automaton, roots: Roots, budget: Budget, search_steps: float = 100_000
) -> list[int]:
    """Return the positions of the transitions, less those that are shown to be in no graph.

    The linear programs always run; with one root, searches then take up to ``search_steps``.
    The automaton may be of any variant.
    """
    is_used = dict(_transitions_used(automaton, roots, budget, search_steps))
    return [i for i in range(len(automaton.transitions)) if is_used.get(i, True)]


def _transitions_used(
    automaton: Automaton, roots: Roots, budget: Budget, search_steps: float
) -> Iterator[tuple[int, bool]]:
    """Yield positions: used once one of its covering rules is, and useless once all of them are."""
    serving = automaton.derived(covering_rules, budget)
    # By identity, since a transition with many repeats is slow to hash and serves many rules.
    position = {id(t): i for i, t in enumerate(automaton.transitions)}
    rules_left = Counter(id(t) for transitions in serving.values() for t in transitions)
    for rule, is_used in _rules_used(PetriNet(serving), roots, budget, search_steps):
        for t in serving[rule]:
            rules_left[id(t)] -= not is_used
            if is_spelled_out(t) if is_used else not rules_left[id(t)]:
                yield position[id(t)], is_used


def _rules_used(
    net: PetriNet, roots: Roots, budget: Budget, search_steps: float = 0
) -> Iterator[tuple[PlainRule, bool]]:
    """Yield rules with whether some accepted graph uses them, the easy ones first.

    With many roots, what the linear programs leave is used (Theorem 5).
    """
    _, graph = simplify(all_derivations(net, roots), budget)
    if roots == Roots.MULTI and graph.moves:
        equation = StateEquation(graph, budget)
        if not equation.solve(equation.balance, [{rule: 1} for rule in graph.rules]):
            _, graph = simplify(replace(graph, net=PetriNet(net.rules, exact=True)), budget)
    live = set(graph.rules)
    yield from ((rule, False) for index, rule in enumerate(net.rules) if index not in live)
    if roots == Roots.MULTI:
        yield from ((net.rules[index], True) for index in graph.rules)
    else:
        with budget.attempt(search_steps) as part:
            yield from _search_each_rule(graph, part)


def _search_each_rule(graph: ControlGraph, budget: Budget) -> Iterator[tuple[PlainRule, bool]]:
    """Look for a graph with one root for each rule, in rounds with ever more steps for each."""
    rules = graph.net.rules
    # A useless join takes the rules that feed it along, so joins come first.
    pending = {rules[i]: i for i in sorted(graph.rules, key=lambda i: -len(rules[i].inputs))}
    for rule in _plainly_used(graph, budget):
        if pending.pop(rule, None) is not None:
            yield rule, True
    steps = 25_000
    while pending:
        for rule, index in list(pending.items()):
            decision = None
            if rule in pending:
                with budget.attempt(steps) as turn:
                    decision = find_graph(graph, index, turn)
            if decision is None:
                continue
            if isinstance(decision.witness, FiringSequence):
                settled = set(decision.witness.rules)
            else:
                others = graph.keeping(move for move in graph.moves if move.rule != index)
                _, graph = simplify(others, budget)
                settled = pending.keys() - {rules[live] for live in graph.rules}
            for other in [other for other in pending if other in settled]:
                del pending[other]
                yield other, decision.yes
        steps *= 4


def _plainly_used(graph: ControlGraph, budget: Budget) -> Iterator[PlainRule]:
    """Yield rules that trees use, and then those that can be used with what trees supply.

    A state that can lead to two of itself supplies any number of every state below it. Those
    states then act as roots, of which there can be many, and that question is polynomial.
    """
    import networkx

    net = graph.net
    closable = set(net.mirror.first_writers(r for r in graph.rules if not net.is_join(r)))
    forks = [r for r in graph.rules if closable.issuperset(net.writes[r]) and not net.is_join(r)]
    reached = set(net.first_writers(forks))
    used = {r for r in forks if reached.issuperset(net.reads[r])}
    yield from (net.rules[r] for r in used)
    below = networkx.DiGraph((p, q) for r in used for p in net.reads[r] for q in net.writes[r])
    part = {q: i for i, qs in enumerate(networkx.strongly_connected_components(below)) for q in qs}
    hubs = {
        part[p]: p
        for inputs, outputs in (net.rules[r] for r in used)
        for p in inputs
        if sum(part[q] == part[p] for q in outputs) > 1
    }
    inner = [net.rules[r] for r in graph.rules if net.reads[r]]
    supplied: set[str] = set()
    for hub in hubs.values() if len(used) < len(graph.rules) else ():
        if hub not in supplied:
            plenty = networkx.descendants(below, hub) | {hub}
            supplied |= plenty
            fed = PetriNet([*(PlainRule((), (state,)) for state in sorted(plenty)), *inner])
            found = _rules_used(fed, Roots.MULTI, budget)
            yield from (rule for rule, is_used in found if is_used and rule.inputs)
