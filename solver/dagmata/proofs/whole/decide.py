"""The decisions on a net: searches for a witness and for a proof, under one time limit."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import count
from time import monotonic
from typing import TypeVar

from dagmata.certificates.data import Bound, Potential, Step, Witness
from dagmata.core.errors import OutOfTimeError, TooCostlyError
from dagmata.core.limits import Budget
from dagmata.dags.automaton import Roots
from dagmata.proofs.whole.flows import endless_flow, flow_using, growing_flow, some_flow
from dagmata.proofs.whole.phases import (
    Net,
    PhaseGraph,
    all_derivations,
    derivations_using,
    rooted_above,
)
from dagmata.proofs.whole.potentials import Effort, find_bound, find_rank, simplify, waiting_limit
from dagmata.proofs.whole.searches import explore_pumps, explore_runs, solve_pumps, solve_runs
from dagmata.proofs.whole.splits import split

Found = TypeVar("Found")

MOST_MOVES = 400_000
"""The most moves in one case of a proof."""

_LARGE_NET = 250
_TRIED = "the state equation, siphons, traps, Karp-Miller graphs, remainders and case splits"


class Question(Enum):
    """Whether there are any graphs, infinitely many, or factorially many."""

    EXISTENCE = auto()
    SIZE = auto()
    GROWTH = auto()


@dataclass(frozen=True)
class Finding:
    """Yes, with a witness; or no, with steps, and a witness too unless the language is empty.

    Once growth is bounded with one root, at most ``waiting`` edges of a frontier enter joins.
    Once the language is shown finite, no graph has more than ``most_nodes`` nodes.
    """

    yes: bool
    witness: Witness | None = None
    steps: tuple[Step, ...] = ()
    waiting: int = 0
    most_nodes: int = 0


def race(budget: Budget, *searches: Iterator[Found | None]) -> Found:
    """Give the searches equal time, the earlier ones first, and return the first find."""
    spent = {search: 0.01 * position**3 for position, search in enumerate(searches)}
    while spent:
        budget.spend()
        search, began = min(spent, key=spent.__getitem__), monotonic()
        try:
            if (found := next(search)) is not None:
                return found
            spent[search] += monotonic() - began
        except StopIteration:
            del spent[search]
    raise TooCostlyError("every search has come to an end")


def decide(net: Net, roots: Roots, question: Question, budget: Budget) -> Finding:
    """Answer a question, or raise `TooCostlyError` with what was tried."""
    if len(net.rules) > _LARGE_NET:
        # A yes among the small rules is found sooner, and is easier to read.
        for degree in (3, 4):
            small = Net(rule for rule in net.rules if len(rule.inputs + rule.outputs) <= degree)
            turn = Budget(min(5, budget.seconds_left / 5))
            with suppress(TooCostlyError):
                if (
                    len(small.rules) < len(net.rules)
                    and (found := _decide(small, roots, question, turn)).yes
                ):
                    return found
    return _decide(net, roots, question, budget)


def _decide(net: Net, roots: Roots, question: Question, budget: Budget) -> Finding:
    if roots == Roots.SINGLE:
        return _one_root(net, question, Effort(budget))
    # Rounding can leave both sides of an alternative unproved. Exact arithmetic cannot.
    for exact in (False, True):
        if finding := _many_roots(net, question, Effort(budget, exact)):
            return finding
    raise AssertionError("neither a flow nor a potential exists")


def _many_roots(net: Net, question: Question, effort: Effort) -> Finding | None:
    steps, graph = simplify(all_derivations(net, Roots.MULTI), effort)
    if not graph.moves:
        return Finding(False, None, tuple(steps))
    if question == Question.EXISTENCE:
        flow = some_flow(graph, effort)
        return Finding(True, flow) if flow else None
    if rank := find_rank(graph, question == Question.SIZE, effort):
        flow = some_flow(graph, effort, tree_first=True)
        # In a finite language each node takes 1 or more from a sum that starts at twice the scale.
        return Finding(False, flow, (*steps, rank), most_nodes=2 * rank.scale) if flow else None
    flow = (endless_flow if question == Question.SIZE else growing_flow)(graph, effort)
    return Finding(True, flow) if flow else None


def _one_root(net: Net, question: Question, effort: Effort) -> Finding:
    steps, graph = simplify(all_derivations(net, Roots.SINGLE), effort)
    finding = find_graph(graph, None, effort)
    if finding.yes and question == Question.GROWTH and not any(map(net.is_join, graph.rules)):
        finding = Finding(False, finding.witness, (Bound(Potential({}, {}), ()),))
    elif finding.yes and question != Question.EXISTENCE:
        witness = finding.witness
        growth = question == Question.GROWTH
        pumps = (affirm(find(graph, growth, effort)) for find in (explore_pumps, solve_pumps))
        try:
            finding = race(effort.budget, refute(graph, question, effort), *pumps)
        except OutOfTimeError as error:
            raise OutOfTimeError(
                f"{error}: the language is not empty, but neither z3 nor a search of frontiers "
                f"found a pump, and no bound came from {_TRIED}"
            ) from None
        finding = finding if finding.yes else replace(finding, witness=witness)
    return finding if finding.yes else replace(finding, steps=(*steps, *finding.steps))


def find_graph(graph: PhaseGraph, using: int | None, effort: Effort) -> Finding:
    """Decide whether there is a graph with one root, and with a given rule if there is one."""
    if using is not None:
        graph = rooted_above(graph, using)
    if not graph.moves:
        return Finding(False)

    def refutation() -> Iterator[Finding | None]:
        cases = graph if using is None else derivations_using(graph, using)
        yield from refute(cases, Question.EXISTENCE, effort)

    try:
        return race(
            effort.budget,
            affirm(explore_runs(graph, using)),
            refutation(),
            affirm(solve_runs(graph, using, effort)),
        )
    except OutOfTimeError as error:
        raise OutOfTimeError(
            f"{error}: neither a search of frontiers nor z3 found a graph, "
            f"and no proof that there is none came from {_TRIED}"
        ) from None


def witness_using(graph: PhaseGraph, roots: Roots, rule: int, effort: Effort) -> Witness | None:
    """Return a witness in which a rule of a simplified graph fires, if there is one."""
    if roots == Roots.SINGLE:
        return find_graph(graph, rule, effort).witness
    return flow_using(graph, rule, effort)


def affirm(search: Iterator[Witness | None]) -> Iterator[Finding | None]:
    """Turn a search for a witness into one for a finding."""
    return (None if witness is None else Finding(True, witness) for witness in search)


def refute(graph: PhaseGraph, question: Question, effort: Effort) -> Iterator[Finding | None]:
    """Split cases until all are closed, starting over with more room whenever one is stuck."""
    for attempt in count():
        limit, hurried = min(300 * 4**attempt, MOST_MOVES), False
        steps: list[Step] = []
        cases, waiting, most_nodes = [graph], 0, 0
        while cases and len(steps) <= limit // 4:
            removals, case = simplify(cases.pop(), effort)
            steps += removals
            if not case.moves:
                continue
            if question != Question.EXISTENCE and (
                bound := find_bound(case, question == Question.SIZE, effort)
            ):
                steps.append(bound)
                waiting = max(waiting, waiting_limit(case, bound))
                if question == Question.SIZE:
                    least = min(case.gain(bound.potential, move) for move in case.moves)
                    most_nodes = max(most_nodes, case.total_gain(bound.potential) // least)
                continue
            yield None
            try:
                # A turn of its own keeps one slow split from starving the other searches.
                turn = Budget(min(0.5 * 3**attempt, effort.budget.seconds_left))
                refined = split(case, limit, Effort(turn))
            except OutOfTimeError:
                refined, hurried = None, True
            if refined is None:
                break
            steps.append(refined.step)
            cases += (part for part in refined.cases if part.moves)
            yield None
        else:
            if not cases:
                yield Finding(False, None, tuple(steps), waiting, most_nodes)
        if limit == MOST_MOVES and not hurried:
            return
        yield None
