"""What is wrong at one node: the nearest transition, and the roles that keep it from fitting."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import groupby
from operator import or_
from typing import NamedTuple

from dagmata.core.errors import TooCostlyError
from dagmata.core.text import abridged, one_line
from dagmata.dags.automaton import Automaton
from dagmata.dags.labels import FALLBACK
from dagmata.dags.transition import Transition, side_ranges
from dagmata.runs.close_matches import CloseMatcher
from dagmata.runs.index import Memo
from dagmata.runs.matching import best_effort
from dagmata.runs.propagation import Propagator

_LONGEST_NAME = 60
_LONGEST_RULE = 120
_MOST_FAULTS = 4
_CANDIDATES_PER_STEP = 20


def clipped(text: str, most: int = _LONGEST_NAME) -> str:
    """Fit a user's text on part of one line.

    >>> clipped("Llanfairpwllgwyngyll", 8)
    'Llanfair...'
    """
    shown = one_line(text[: most + 1])
    return shown if len(shown) <= most else f"{shown[:most]}..."


class Misfit(NamedTuple):
    """A node that no transition fits, what is wrong there, and the nearest transition there is."""

    node: int
    problem: str
    nearest: Transition | None

    @property
    def account(self) -> str:
        """The problem, with the nearest transition if that can be read at a glance."""
        if self.nearest is None or not _is_brief(self.nearest):
            return self.problem
        return f"{self.problem}; nearest: {one_line(self.nearest.rule)}"


def _is_brief(transition: Transition) -> bool:
    return transition.is_exact and len(transition.rule) <= _LONGEST_RULE


class Examiner:
    """Holds nodes against their transitions, given the states that their neighbours allow."""

    def __init__(self, propagator: Propagator) -> None:
        self._graph, self._signatures = propagator.graph, propagator.signatures
        self._index, self._budget = propagator.index, propagator.budget
        self._automaton = automaton = propagator.index.automaton
        self._is_general = not (automaton.is_plain or automaton.is_planar)

    def misfit(self, node: int) -> Misfit:
        """Examine a node for whose label and degrees there is no transition."""
        automaton, label = self._automaton, self._graph.labels[node]
        into, out_of = self._signatures[node].degrees
        own = automaton.by_label.get(automaton.resolve(label))
        is_role = self._is_general and node in self._graph.role_nodes
        if is_role and automaton.resolve(label) == (FALLBACK, True):
            return Misfit(node, f"role {clipped(label)} is not allowed anywhere", None)
        problem = "none has its label"
        if own:
            problem = f"none for its label has {into} incoming and {out_of} outgoing edges"
        try:
            self._budget.spend()
            position = self._nearest(node, own or automaton.derived(_lookalikes)[label])
            if position is None:
                return Misfit(node, problem, None)
            nearest = automaton.transitions[position]
            if own and (self._is_general or not _is_brief(nearest)):
                problem = self._faults(node, position, own)
            elif not _is_brief(nearest):
                problem += f"; nearest label: {clipped(nearest.label)}"
        except TooCostlyError:
            return Misfit(node, f"{problem} (no time was left to find the nearest)", None)
        return Misfit(node, problem, nearest)

    def clashes(self, nodes: Sequence[int]) -> tuple[Misfit, ...]:
        """Find the nodes of a conflict that fail beside their own neighbours, under a general rule.

        A clash with a role node shows at both nodes, and is told from the other one's side.
        """
        automaton, graph = self._automaton, self._graph
        found = []
        with suppress(TooCostlyError):
            for node in nodes if self._is_general else ():
                own = automaton.by_label[automaton.resolve(graph.labels[node])]
                position = None if node in graph.role_nodes else self._nearest(node, own)
                if position is not None and (problem := self._faults(node, position, own)):
                    found.append(Misfit(node, problem, automaton.transitions[position]))
        return tuple(found)

    def _offered(self, node: int) -> tuple[list[int], list[int]]:
        """Return what the far ends allow on the edges in and out; a misfit allows anything."""
        graph, signatures = self._graph, self._signatures
        return (
            [signatures[graph.edges[e][0]].output_states or -1 for e in graph.incoming[node]],
            [signatures[graph.edges[e][1]].input_states or -1 for e in graph.outgoing[node]],
        )

    def _nearest(self, node: int, candidates: Sequence[int]) -> int | None:
        into, out_of = self._offered(node)
        transitions, bit = self._index.automaton.transitions, self._index.bits.__getitem__

        def distance(position: int) -> int:
            self._budget.spend()
            option = self._index.options[position]
            sides = (option.inputs, into), (option.outputs, out_of)
            attempts = (best_effort(side, edges, self._budget) for side, edges in sides)
            return sum(chosen.count(0) + unfilled for chosen, unfilled in attempts)

        def least_distance(edges: list[int]) -> Memo[tuple[str, ...], int]:
            """Bound an exact side's distance, as if any state on offer suited any edge."""
            offered = reduce(or_, edges, 0)

            def bound(side: tuple[str, ...]) -> int:
                usable = len([state for state in side if bit(state) & offered])
                return len(edges) + len(side) - 2 * min(len(edges), usable)

            return Memo(bound)

        reading, writing = least_distance(into), least_distance(out_of)
        nearest, least = None, math.inf
        self._budget.spend(len(candidates) // _CANDIDATES_PER_STEP)
        for position in candidates:
            t = transitions[position]
            if not (t.more_inputs or t.more_outputs):
                by_degrees = abs(len(t.inputs) - len(into)) + abs(len(t.outputs) - len(out_of))
                if by_degrees >= least or reading[t.inputs] + writing[t.outputs] >= least:
                    continue
            if (found := distance(position)) < least:
                nearest, least = position, found
        return nearest

    def _faults(self, node: int, position: int, candidates: Sequence[int]) -> str:
        faults = [fault for side in (0, 1) for fault in self._side_faults(node, position, side)]
        which = "in the nearest, " if faults and len(candidates) > 1 else ""
        return which + abridged(faults, _MOST_FAULTS)

    def _side_faults(self, node: int, position: int, side: int) -> Iterator[str]:
        option, graph = self._index.options[position], self._graph
        bounds = (option.inputs, option.outputs)[side]
        offered = self._offered(node)[side]
        chosen, _ = best_effort(bounds, offered, self._budget)
        allowed = sum(1 << state for state, _, _ in bounds)
        edges = (graph.incoming, graph.outgoing)[side][node]
        names = [self._edge_name(graph.edges[edge][side], side) for edge in edges]
        counts = Counter(names)
        placed = Counter(name for name, state in zip(names, chosen, strict=True) if state)
        for name, domain in dict(zip(names, offered, strict=True)).items():
            if not domain & allowed:
                yield f"{name} is not allowed"
            elif not placed[name]:
                yield f"{name} is one too many"
            elif placed[name] < counts[name]:
                yield f"{name} occurs {counts[name]:,} times (at most {placed[name]:,})"
        filled = Counter(chosen)
        for state, least, _ in bounds:
            if (count := filled[1 << state]) < least:
                needed = f" ({count:,} of {least:,} present)" if least > 1 else ""
                yield f"{self._state_name(self._index.states[state], side)} is missing{needed}"

    def _edge_name(self, far_end: int, side: int) -> str:
        if far_end in self._graph.role_nodes:
            return _role_name(self._graph.labels[far_end], side)
        return f"the edge {('from', 'to')[side]} {clipped(self._graph.describe(far_end))}"

    def _state_name(self, state: str, side: int) -> str:
        if role := self._automaton.derived(_roles_by_state).get((side, state)):
            return _role_name(role, side)
        return f"an {('incoming', 'outgoing')[side]} edge in state {clipped(state)}"


def _role_name(label: str, side: int) -> str:
    return f"{('incoming role', 'role')[side]} {clipped(label)}"


def _roles_by_state(automaton: Automaton) -> dict[tuple[int, str], str | None]:
    """Map a node's side and a state to the role at the far end, if nothing else can be there.

    A missing edge is in no graph, so its role can only be told by the form of the transitions.
    """
    roles: dict[tuple[int, str], str | None] = {}
    for t in automaton.transitions:
        passes_on = t.is_exact and len(t.inputs) == len(t.outputs) == 1
        role = t.label if passes_on and t.label.startswith(":") else None
        for side in 0, 1:
            for state in side_ranges(*t.side(1 - side)):
                if roles.setdefault((side, state), role) != role:
                    roles[side, state] = None
    return roles


def _lookalikes(automaton: Automaton) -> Memo[str, list[int]]:
    """Map an unknown label to the transitions of the labels that are spelled most like it."""
    labels = sorted(label for label, is_class in automaton.by_label if not is_class)
    kinds: dict[str | None, list[str]] = {
        initial: list(kind) for initial, kind in groupby(labels, key=lambda label: label[:1])
    }
    alike: Memo[str | None, CloseMatcher] = Memo(
        lambda initial: CloseMatcher(kinds.get(initial, labels))
    )

    def transitions(label: str) -> list[int]:
        initial = label[:1] if label[:1] in kinds else None
        closest = alike[initial].closest(label)
        close = kinds.get(initial, labels)[:100] if closest is None else [closest]
        return [position for other in close for position in automaton.by_label[other, False]]

    return Memo(transitions)
