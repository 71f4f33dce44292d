"""Decisions on a Petri net: by linear programs with many roots, by a race of searches with one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import count
from typing import TypeVar

from dagmata.certificates.data import Bound, Potential, Step, Witness
from dagmata.core.errors import OutOfTimeError, TooCostlyError
from dagmata.core.limits import Budget
from dagmata.dags.automaton import Roots
from dagmata.proofs.whole.control_graph import (
    ControlGraph,
    PetriNet,
    all_derivations,
    derivations_using,
    rooted_above,
)
from dagmata.proofs.whole.flows import StateEquation
from dagmata.proofs.whole.potentials import find_bound, find_rank, simplify, waiting_limit
from dagmata.proofs.whole.refinements import refine
from dagmata.proofs.whole.searches import explore_pumps, explore_runs, solve_pumps

Found = TypeVar("Found")

MOST_MOVES = 400_000
"""The most moves in one case of a proof."""

_LARGE_NET = 250
_STEPS_FOR_SMALL_RULES = 500_000
_DELAYS: Sequence[float] = (0, 100, 8000)
"""The steps that the first, second and third search of a race let the others take first."""
_SHARES = (1, 2, 0.3)
"""For a bound, a search of frontiers and z3: what resists a bound for long mostly has a pump."""
_TRIED = "the state equation, traps, Karp-Miller graphs, coverability, remainders and case splits"


class Question(Enum):
    """Whether there are any graphs, infinitely many, or factorially many."""

    EXISTENCE = auto()
    SIZE = auto()
    GROWTH = auto()


@dataclass(frozen=True)
class Decision:
    """Yes, with a witness; or no, with steps, and a witness too unless the language is empty.

    Once plain rules are bounded with one root, at most ``waiting`` edges of a frontier enter joins.
    Once the language is shown finite, no graph has more than ``most_nodes`` nodes.
    """

    yes: bool
    witness: Witness | None = None
    steps: tuple[Step, ...] = ()
    waiting: int = 0
    most_nodes: int = 0


def race(
    budget: Budget, *searches: Iterator[Found | None], shares: Sequence[float] = (1, 1, 1)
) -> Found:
    """Give the searches their shares of the steps, earlier ones first; return the first find."""
    spent, share = (dict(zip(searches, each, strict=False)) for each in (_DELAYS, shares))
    while spent:
        search, before = min(spent, key=spent.__getitem__), budget.spent
        budget.spend()
        try:
            if (found := next(search)) is not None:
                return found
            spent[search] += (budget.spent - before) / share[search]
        except StopIteration:
            del spent[search]
    raise TooCostlyError("every search has come to an end")


def decide(net: PetriNet, roots: Roots, question: Question, budget: Budget) -> Decision:
    """Answer a question, or raise `TooCostlyError` with what was tried."""
    # A yes among the small rules is found sooner, and is easier to read.
    for degree in (3, 4) if len(net.rules) > _LARGE_NET else ():
        small = PetriNet(rule for rule in net.rules if len(rule.inputs + rule.outputs) <= degree)
        if len(small.rules) < len(net.rules):
            with budget.attempt(_STEPS_FOR_SMALL_RULES) as turn:
                if (decision := _decide(small, roots, question, turn)).yes:
                    return decision
    return _decide(net, roots, question, budget)


def _decide(net: PetriNet, roots: Roots, question: Question, budget: Budget) -> Decision:
    if roots == Roots.SINGLE:
        return _one_root(net, question, budget)
    # Rounding can leave both sides of Farkas's alternative unproved. Exact arithmetic cannot.
    for solved in (net, PetriNet(net.rules, exact=True)):
        if decision := _many_roots(solved, question, budget):
            return decision
    raise AssertionError("neither a flow nor a potential exists")


def _many_roots(net: PetriNet, question: Question, budget: Budget) -> Decision | None:
    steps, graph = simplify(all_derivations(net, Roots.MULTI), budget)
    if not graph.moves:
        return Decision(False, None, tuple(steps))
    equation = StateEquation(graph, budget)
    if question == Question.EXISTENCE:
        flow = equation.flow([equation.nodes])
    elif rank := find_rank(graph, question == Question.SIZE, budget):
        flow = equation.tree_flow() or equation.flow([equation.nodes])
        # In a finite language each node takes 1 or more from a sum that starts at twice the scale.
        return Decision(False, flow, (*steps, rank), most_nodes=2 * rank.scale) if flow else None
    else:
        flow = equation.endless_flow() if question == Question.SIZE else equation.growing_flow()
    return Decision(True, flow) if flow else None


def _one_root(net: PetriNet, question: Question, budget: Budget) -> Decision:
    steps, graph = simplify(all_derivations(net, Roots.SINGLE), budget)
    decision = find_graph(graph, None, budget)
    if decision.yes and question == Question.GROWTH and not any(map(net.is_join, graph.rules)):
        decision = Decision(False, decision.witness, (Bound(Potential({}, {}), ()),))
    elif decision.yes and question != Question.EXISTENCE:
        witness = decision.witness
        growth = question == Question.GROWTH
        pumps = (affirm(find(graph, growth, budget)) for find in (explore_pumps, solve_pumps))
        try:
            decision = race(budget, refute(graph, question, budget), *pumps, shares=_SHARES)
        except OutOfTimeError as error:
            raise OutOfTimeError(
                f"{error}: the language is not empty, but neither z3 nor a search of frontiers "
                f"found a pump, and no bound came from {_TRIED}"
            ) from None
        decision = decision if decision.yes else replace(decision, witness=witness)
    return decision if decision.yes else replace(decision, steps=(*steps, *decision.steps))


def find_graph(graph: ControlGraph, using: int | None, budget: Budget) -> Decision:
    """Decide whether a simplified graph derives anything with one root; or anything with a rule.

    In the second case a "no" has no certificate, and its steps are incomplete.
    """
    if using is not None:
        graph = rooted_above(graph, using)
    if not graph.moves:
        return Decision(False)

    def refutation() -> Iterator[Decision | None]:
        cases = graph if using is None else simplify(derivations_using(graph, using), budget)[1]
        yield from refute(cases, Question.EXISTENCE, budget)

    try:
        return race(budget, affirm(explore_runs(graph, using, budget)), refutation())
    except OutOfTimeError as error:
        raise OutOfTimeError(
            f"{error}: a search of frontiers found no graph, "
            f"and no proof that there is none came from {_TRIED}"
        ) from None


def witness_using(graph: ControlGraph, roots: Roots, rule: int, budget: Budget) -> Witness | None:
    """Return a witness in which a rule of a simplified graph fires, if there is one."""
    if roots == Roots.SINGLE:
        return find_graph(graph, rule, budget).witness
    return StateEquation(graph, budget).flow([], [rule])


def affirm(search: Iterator[Witness | None]) -> Iterator[Decision | None]:
    """Turn a search for a witness into one for a decision."""
    return (None if witness is None else Decision(True, witness) for witness in search)


def refute(graph: ControlGraph, question: Question, budget: Budget) -> Iterator[Decision | None]:
    """Search for a proof of "no" for a simplified graph: close each case, or refine it.

    Whenever a case is stuck, the search starts over with room for larger control graphs.
    """
    for attempt in count():
        limit, hurried = min(300 * 4**attempt, MOST_MOVES), False
        steps: list[Step] = []
        cases, waiting, most_nodes, work = [graph], 0, 0, 0
        while cases:
            case = cases.pop()
            if case is not graph:
                removals, case = simplify(case, budget)
                steps += removals
            if not case.moves:
                continue
            if question != Question.EXISTENCE and (
                bound := find_bound(case, question == Question.SIZE, budget)
            ):
                steps.append(bound)
                if isinstance(bound, Bound):
                    waiting = max(waiting, waiting_limit(case, bound))
                if question == Question.SIZE:
                    least = min(case.gain(bound.potential, move) for move in case.moves)
                    most_nodes = max(most_nodes, case.total_gain(bound.potential) // least)
                continue
            if hurried := work > 20_000 * 4**attempt:
                # Many small cases often stand for one that more room would close.
                break
            yield None
            refined = None
            # A turn of its own keeps one slow refinement from starving the other searches.
            with budget.attempt(50_000 * 3**attempt) as turn:
                refined = refine(case, limit, question == Question.EXISTENCE, turn)
            if refined is None:
                hurried = not turn.steps_left
                break
            work += turn.spent
            steps.append(refined.step)
            cases += (part for part in refined.cases if part.moves)
            yield None
        else:
            yield Decision(False, None, tuple(steps), waiting, most_nodes)
        if limit == MOST_MOVES and not hurried:
            return
        yield None
