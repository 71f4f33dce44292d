"""Witnesses: that a graph exists, or infinitely many, or factorially many."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dagmata.certificates.checker.faults import require, rule_text
from dagmata.certificates.data import FiringSequence, Flow, PlanarDerivation, Pump, Witness
from dagmata.core.limits import Budget
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.labels import composed
from dagmata.dags.lowering.labels import can_stretch
from dagmata.dags.lowering.paths import PlainRule, covering_rules, is_instance, is_spelled_out

Counts = Sequence[tuple[PlainRule, int]]


class Shown(NamedTuple):
    """What a witness proves about the language, besides that it is not empty."""

    tree: bool
    infinite: bool
    blows_up: bool


def check_witness(
    automaton: Automaton, roots: Roots, witness: Witness, labels: Sequence[str], budget: Budget
) -> Shown:
    """Return what the witness shows, or raise `Fault`."""
    planar = isinstance(witness, PlanarDerivation)
    require(planar == automaton.is_planar, "planar automata, and only they, take a derivation")
    infinite = blows_up = False
    if isinstance(witness, Flow):
        require(roots == Roots.MULTI, "a flow needs many roots")
        _check_flow(witness)
        counts = list(witness.counts)
        infinite = bool(witness.loop) and _excess(witness.loop) >= 0
        blows_up = _excess(witness.loop) > 0
    else:
        if isinstance(witness, PlanarDerivation):
            rules = _rewrite(witness)
        elif isinstance(witness, FiringSequence):
            rules = _replay(witness.rules)
        else:
            rules = _replay(rule for part in witness.parts for rule in part)
            blows_up = _check_loops(witness)
            infinite = any(witness.parts[1::2])
        if roots == Roots.SINGLE or isinstance(witness, Pump):
            require(sum(not rule.inputs for rule in rules) == 1, "the witness has several roots")
        counts = list(Counter(rules).items())
    require(counts, "the witness has no node")
    endless, on_paths = _check_rules(automaton, budget.each(rule for rule, _ in counts), labels)
    # One node can be spelled as factorially many paths, so a pump must use whole nodes.
    blows_up &= not (on_paths and isinstance(witness, Pump))
    return Shown(_excess(counts) < 0, infinite or endless, blows_up or endless)


def _check_rules(
    automaton: Automaton, rules: Iterable[PlainRule], labels: Sequence[str]
) -> tuple[bool, bool]:
    """Find each rule. Return whether one has endless labels, and whether one is part of a path."""
    covering = automaton.derived(covering_rules)
    repeating = [t for t in automaton.transitions if not t.is_exact]
    # Graphs hold their labels in this form, so no other spelling shows that a class has a member.
    labels = [composed(label) for label in labels]
    inhabited = {automaton.resolve(label) for label in labels}
    infinite = {automaton.resolve(label) for label in labels if can_stretch(automaton, label)}
    endless = on_paths = False
    for rule in rules:
        found = [t for t in covering.get(rule, ()) if is_spelled_out(t)]
        on_paths |= any(not t.is_exact for t in found)
        found += (t for t in repeating if is_instance(rule, t))
        found = [t for t in found if not t.by_class or (t.label, True) in inhabited]
        require(found, f"the automaton has no transition {rule_text(rule)}")
        endless |= any(t.by_class and (t.label, True) in infinite for t in found)
    return endless, on_paths


def _replay(rules: Iterable[PlainRule]) -> list[PlainRule]:
    frontier: Counter[str] = Counter()
    fired = list(rules)
    for number, rule in enumerate(fired, 1):
        frontier.subtract(rule.inputs)
        if any(frontier[state] < 0 for state in rule.inputs):
            require(False, f"node {number} of the witness, {rule_text(rule)}, lacks an input")
        frontier.update(rule.outputs)
    require(not any(frontier.values()), "the witness leaves edges open")
    return fired


def _rewrite(derivation: PlanarDerivation) -> list[PlainRule]:
    frontier: list[str] = []
    for number, (rule, start) in enumerate(derivation.rewrites, 1):
        place = slice(start, start + len(rule.inputs))
        matches = 0 <= start <= len(frontier) and tuple(frontier[place]) == rule.inputs
        require(matches, f"node {number} of the derivation does not match the frontier")
        frontier[place] = rule.outputs
    require(not frontier, "the derivation leaves edges open")
    return [rule for rule, _ in derivation.rewrites]


def _check_loops(pump: Pump) -> bool:
    """Check that the loops can be repeated, and return whether they are a pump (Theorem 1)."""
    loops = pump.parts[1::2]
    require(all(rule.inputs for loop in loops for rule in loop), "a loop holds a root")
    surplus: Counter[str] = Counter()
    piled = False
    for number, loop in enumerate(loops, 1):
        for rule in loop:
            surplus.subtract(rule.inputs)
            surplus.update(rule.outputs)
        require(min(surplus.values(), default=0) >= 0, f"loop {number} runs out of edges")
        if number == pump.mark and pump.state is not None:
            piled = surplus[pump.state] > 0
    require(not any(surplus.values()), "the loops leave edges open")
    later = (rule for loop in loops[pump.mark :] for rule in loop)
    return piled and any(len(rule.inputs) > 1 and pump.state in rule.inputs for rule in later)


def _check_flow(flow: Flow) -> None:
    """Check the conditions of Lemma 3."""
    for counts in (flow.counts, flow.loop):
        balance: Counter[str] = Counter()
        for rule, count in counts:
            require(count > 0, "a count in the flow is not positive")
            for side, sign in ((rule.inputs, -1), (rule.outputs, 1)):
                for state in side:
                    balance[state] += sign * count
        require(not any(balance.values()), "the flow leaves edges open")
    rules = [rule for rule, _ in flow.counts]
    require({rule for rule, _ in flow.loop} <= set(rules), "the loop leaves the flow")
    require(_all_start(rules), "a rule of the flow cannot be reached from the roots")
    mirrored = [PlainRule(rule.outputs, rule.inputs) for rule in reversed(rules)]
    require(_all_start(mirrored), "a rule of the flow cannot be reached from the leaves")


def _all_start(rules: list[PlainRule]) -> bool:
    """Return whether the rules have an order in which each reads only what earlier ones write."""
    written: set[str] = set()
    while rules:
        waiting = []
        for rule in rules:
            if written.issuperset(rule.inputs):
                written.update(rule.outputs)
            else:
                waiting.append(rule)
        if len(waiting) == len(rules):
            return False
        rules = waiting
    return True


def _excess(counts: Counts) -> int:
    """Return edges less nodes."""
    return sum(count * (len(rule.outputs) - 1) for rule, count in counts)
