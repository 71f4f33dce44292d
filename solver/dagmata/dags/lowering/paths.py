"""Repeats as paths: finitely many plain rules that derive at least all the graphs (Theorem 9)."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from dagmata.core.errors import UnsupportedError
from dagmata.core.limits import Budget
from dagmata.dags.automaton import Automaton
from dagmata.dags.transition import Repeat, Transition


class PlainRule(NamedTuple):
    """The two sides of a transition. Growth depends on neither labels nor weights."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


LONGEST_CHAIN = 32
"""A repeat with a higher limit counts as one without."""


def is_instance(rule: PlainRule, transition: Transition) -> bool:
    """Return whether the transition allows a node with exactly these edges."""
    if transition.is_exact:
        return rule == (transition.inputs, transition.outputs)
    return _fits(rule.inputs, transition.inputs, transition.more_inputs) and _fits(
        rule.outputs, transition.outputs, transition.more_outputs
    )


def _fits(side: tuple[str, ...], least: tuple[str, ...], repeats: tuple[Repeat, ...]) -> bool:
    extra = Counter(side)
    extra.subtract(least)
    limits = {repeat.state: repeat.limit for repeat in repeats}
    for state, count in extra.items():
        limit = limits.get(state, 0)
        if count < 0 or (limit is not None and count > limit):
            return False
    return True


def covering_rules(
    automaton: Automaton, budget: Budget | None = None
) -> dict[PlainRule, list[Transition]]:
    """Return rules that derive every graph, each with the transitions that it serves.

    A node with repeats becomes a path of nodes that take one optional edge each.
    """
    if not automaton.is_plain and any(state.startswith("#") for state in automaton.states):
        raise UnsupportedError("states that start with # are reserved for proofs about repeats")
    rules: dict[PlainRule, list[Transition]] = {}
    sharing: dict[object, list[Transition]] = {}
    for position, t in enumerate(Budget.of(budget).each(automaton.transitions), 1):
        if t.is_exact:
            rules.setdefault(PlainRule(t.inputs, t.outputs), []).append(t)
            continue
        limits = (
            tuple((r.state, r.limit) for r in side) for side in (t.more_inputs, t.more_outputs)
        )
        alike = sharing.setdefault((t.inputs, t.outputs, *limits), [])
        if not alike:
            rules.update(dict.fromkeys(_path(t, position), alike))
        alike.append(t)
    return rules


def is_spelled_out(transition: Transition) -> bool:
    """Return whether the covering rules derive only nodes that the transition allows."""
    repeats = transition.repeats
    return all(repeat.limit is None or repeat.limit <= LONGEST_CHAIN for repeat in repeats)


def is_link(state: str) -> bool:
    """Return whether a state is one that links the nodes of a path."""
    return re.fullmatch(r"#\d+\.\d+", state) is not None


def _path(transition: Transition, position: int) -> Iterator[PlainRule]:
    def link(stage: int) -> tuple[str]:
        return (f"#{position}.{stage}",)

    reads, writes = _stages(transition.more_inputs), _stages(transition.more_outputs)
    # A root skips the stages that read; any other node starts with an edge that it reads.
    yield PlainRule(transition.inputs, link(0 if transition.inputs else len(reads)))
    for stage, (states, again) in enumerate(reads + writes):
        yield PlainRule(link(stage), link(stage + 1))
        then = link(stage if again else stage + 1)
        for state in states:
            if stage >= len(reads):
                yield PlainRule(link(stage), (*then, state))
            else:
                yield PlainRule((*link(stage), state), then)
                if not transition.inputs:
                    yield PlainRule((state,), then)
    yield PlainRule(link(len(reads + writes)), transition.outputs)


def _stages(repeats: tuple[Repeat, ...]) -> list[tuple[list[str], bool]]:
    """List the states on offer at each stage, and whether the stage can be taken again."""
    stages, unlimited = [], []
    for repeat in repeats:
        if repeat.limit is None or repeat.limit > LONGEST_CHAIN:
            unlimited.append(repeat.state)
        else:
            stages += [([repeat.state], False)] * repeat.limit
    return [*stages, (unlimited, True)] if unlimited else stages
