"""Which transitions are used by some accepted graph."""

import math
from collections import Counter
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, product
from typing import NamedTuple

from dagmata.backends.cones import LARGE
from dagmata.certificates.data import FiringSequence
from dagmata.core.components import strong_components
from dagmata.core.errors import TooCostlyError, UnsupportedError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, TimeLimit
from dagmata.core.reachability import forward_chain
from dagmata.core.results import NoTruthValue
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.lowering.paths import PlainRule, covering_rules, is_spelled_out
from dagmata.proofs.whole.control_graph import ControlGraph, PetriNet, all_derivations
from dagmata.proofs.whole.decide import find_graph
from dagmata.proofs.whole.flows import StateEquation
from dagmata.proofs.whole.potentials import simplify

_STEPS_FOR_A_SMALL_NET = 150_000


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
        exact = replace(graph, net=PetriNet(net.rules, exact=True))
        equation = StateEquation(graph, budget)
        if len(graph.rules) + len(equation.balance) < LARGE:
            # Any solution will do, and the search for a small one would load HiGHS.
            equation.net = exact.net
        if not equation.solve(equation.balance, [{rule: 1} for rule in graph.rules]):
            _, graph = simplify(exact, budget)
    live = set(graph.rules)
    yield from ((rule, False) for index, rule in enumerate(net.rules) if index not in live)
    if roots == Roots.MULTI:
        yield from ((net.rules[index], True) for index in graph.rules)
    else:
        with budget.attempt(search_steps) as part:
            yield from _used_with_one_root(graph, part)


def _used_with_one_root(graph: ControlGraph, budget: Budget) -> Iterator[tuple[PlainRule, bool]]:
    """Settle rules by trees, then in small nets without the plentiful states, then by searches."""
    rules, pending = graph.net.rules, {graph.net.rules[rule] for rule in graph.rules}
    in_trees, supplies = _trees(graph)
    for rule in chain(in_trees, _fed(graph, supplies, budget)):
        if rule in pending:
            pending.remove(rule)
            yield rule, True
        if not pending:
            return
    useless: set[PlainRule] = set()
    for supply, is_used in product(supplies[:1], (True, False)):
        sources = supply.sources if is_used else supply.plenty
        images = {rules[rule]: _abstracted(rules[rule], supply, sources) for rule in graph.rules}
        small = PetriNet(dict.fromkeys([*images.values(), PlainRule((min(supply.sources),), ())]))
        settled = set()
        with budget.attempt(_STEPS_FOR_A_SMALL_NET) as turn:
            wanted = {images[rule] for rule in pending}
            for image, found in _searched(all_derivations(small, Roots.SINGLE), wanted, turn):
                settled |= {image} if found == is_used else set()
        known = [rule for rule in images if rule in pending and images[rule] in settled]
        yield from ((rule, is_used) for rule in known)
        pending.difference_update(known)
        useless.update(() if is_used else known)
    rest = graph.keeping(move for move in graph.moves if rules[move.rule] not in useless)
    yield from _searched(rest, pending, budget)


def _searched(
    graph: ControlGraph, wanted: Set[PlainRule], budget: Budget
) -> Iterator[tuple[PlainRule, bool]]:
    """Look for a graph with one root for each rule, in rounds with ever more steps for each."""
    rules = graph.net.rules
    pending = {rule: index for index, rule in enumerate(rules) if rule in wanted}

    def without(useless: int | None) -> Iterator[tuple[PlainRule, bool]]:
        nonlocal graph
        _, graph = simplify(graph.keeping(m for m in graph.moves if m.rule != useless), budget)
        return settle(pending.keys() - {rules[live] for live in graph.rules}, False)

    def settle(found: Set[PlainRule], is_used: bool) -> Iterator[tuple[PlainRule, bool]]:
        for rule in [rule for rule in pending if rule in found]:
            del pending[rule]
            yield rule, is_used

    yield from without(None) if pending else ()
    steps = 25_000
    while pending:
        # A useless join takes the rules that feed it along, so joins come first.
        for rule in sorted(pending, key=lambda rule: -len(rule.inputs)):
            decision = None
            if rule in pending:
                with budget.attempt(steps) as turn:
                    decision = find_graph(graph, pending[rule], turn)
            if decision and isinstance(decision.witness, FiringSequence):
                yield from settle(set(decision.witness.rules), True)
            elif decision:
                yield from without(pending[rule])
        steps *= 4


class _Supply(NamedTuple):
    """From one edge in any of the ``sources``, trees make any edges in the states of ``plenty``."""

    sources: set[str]
    plenty: set[str]


def _trees(graph: ControlGraph) -> tuple[list[PlainRule], list[_Supply]]:
    """Return the rules that trees use, and what states that lead to two of themselves supply."""
    net = graph.net
    closable = set(net.mirror.first_writers(r for r in graph.rules if not net.is_join(r)))
    forks = [r for r in graph.rules if closable.issuperset(net.writes[r]) and not net.is_join(r)]
    reached = set(net.first_writers(forks))
    used = [net.rules[r] for r in forks if reached.issuperset(net.reads[r])]
    below = ((p, q) for inputs, outputs in used for p in inputs for q in outputs)
    part = {q: qs for qs in strong_components(below) for q in qs}
    forking = {
        min(part[p])
        for inputs, outputs in used
        for p in inputs
        if sum(q in part[p] for q in outputs) > 1
    }
    inner = {number: rule for number, rule in enumerate(used, 1) if rule.inputs}
    supplies = (
        _Supply(part[q], set(forward_chain({0: PlainRule((), (q,)), **inner}).givers))
        for q in sorted(forking)
    )
    return used, sorted(supplies, key=lambda supply: -len(supply.plenty))


def _fed(graph: ControlGraph, supplies: list[_Supply], budget: Budget) -> Iterator[PlainRule]:
    """Yield the rules that can be used with what trees supply.

    Plentiful states act as roots, of which there can be many, and that question is polynomial.
    """
    inner = [graph.net.rules[r] for r in graph.rules if graph.net.reads[r]]
    supplied: set[str] = set()
    for _, plenty in supplies:
        if not plenty <= supplied:
            supplied |= plenty
            fed = PetriNet([*(PlainRule((), (state,)) for state in sorted(plenty)), *inner])
            found = _rules_used(fed, Roots.MULTI, budget)
            yield from (rule for rule, is_used in found if is_used and rule.inputs)


def _abstracted(rule: PlainRule, supply: _Supply, sources: set[str]) -> PlainRule:
    """Let one edge stand for all plentiful ones, from when one of the ``sources`` is written.

    With the supply's own sources, trees turn a graph of such rules into a real one. With all its
    states as sources, every real graph has its image among them.
    """
    inputs, outputs = ([q for q in side if q not in supply.plenty] for side in rule)
    draws, token = len(inputs) < len(rule.inputs), [min(supply.sources)]
    gives = draws or not sources.isdisjoint(rule.outputs)
    return PlainRule(tuple(sorted(inputs + token * draws)), tuple(sorted(outputs + token * gives)))
