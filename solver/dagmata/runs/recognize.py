"""Recognition: is there an accepting run on this graph?"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import tee
from typing import TYPE_CHECKING

from dagmata.core.errors import InputError, TooCostlyError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, TimeLimit
from dagmata.core.notebook import Pictured
from dagmata.core.parallel import Jobs, ordered_map
from dagmata.core.results import Membership, Result
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.graph import Graph
from dagmata.dags.networks import as_graph
from dagmata.runs.engines import Engine, checked_run, first_run
from dagmata.runs.query import Pins, Query, Run

if TYPE_CHECKING:
    from dagmata.runs.explain import Explanation

EXPLAINING_TIMEOUT = 10.0
"""The seconds spent on making an explanation smaller, unless the caller says otherwise."""

_Outcome = tuple[Membership, Run | None, str | None]


@dataclass(frozen=True, slots=True)
class Recognition(Result, Pictured):
    """The verdict, with the run if it is ``accepted`` and the reason if it is ``unknown``.

    In a condition it is true when accepted and false when rejected, and raises when unknown.
    """

    verdict: Membership
    run: Run | None
    reason: str | None
    _query: Query = field(repr=False, compare=False)

    @property
    def id(self) -> str:
        """The graph's id."""
        return self._query.graph.id

    @property
    def graph(self) -> Graph:
        """The graph that was asked about."""
        return self._query.graph

    def explain(self, timeout: TimeLimit = EXPLAINING_TIMEOUT) -> "Explanation":
        """Say why the graph was rejected. Past ``timeout`` a conflict is not made any smaller."""
        from dagmata.runs.explain import explain_rejection

        if self.verdict != Membership.REJECTED:
            raise InputError(f"only a rejection has an explanation, and this is {self.verdict}")
        return explain_rejection(self._query, Budget.of(timeout))


def recognize(
    automaton: Automaton,
    graph: Graph,
    *,
    roots: Roots | str | None = None,
    pins: Pins | None = None,
    engine: Engine | str = Engine.AUTO,
    allow_cycles: bool = False,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
) -> Recognition:
    """Search for an accepting run (section 2.1.2) on a `Graph` or a networkx graph.

    ``roots`` asks for membership in the single- or multi-rooted language; without it, here or in
    the automaton, any DAG with a run is accepted. ``pins`` fixes the states of edges, by number.
    With ``allow_cycles`` any directed graph may have a run, unless the automaton is planar.
    After ``timeout`` seconds the verdict is ``unknown``; None lifts the limit.
    """
    query = Query.of(automaton, graph, roots, pins, allow_cycles)
    return Recognition(*_answer(query, Engine(engine), timeout), query)


def recognize_all(
    automaton: Automaton,
    graphs: Iterable[Graph],
    *,
    roots: Roots | str | None = None,
    pins: Pins | None = None,
    engine: Engine | str = Engine.AUTO,
    allow_cycles: bool = False,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
    jobs: Jobs = 1,
) -> Iterator[Recognition]:
    """Stream `recognize` over graphs, in their order, on ``jobs`` cores. The limit is per graph."""
    ask = partial(Query.of, automaton, roots=roots, pins=pins, allow_cycles=allow_cycles)
    engine = Engine(engine)
    if jobs == 1:
        return (Recognition(*_answer(query, engine, timeout), query) for query in map(ask, graphs))
    # Workers send back outcomes only, since a query holds the automaton.
    answer = partial(_answer_for, ask, engine, timeout)
    sent, kept = tee(map(as_graph, graphs))
    answers = ordered_map(answer, sent, jobs)
    return (Recognition(*found, ask(graph)) for found, graph in zip(answers, kept, strict=True))


def _answer_for(ask: partial[Query], engine: Engine, timeout: TimeLimit, graph: Graph) -> _Outcome:
    return _answer(ask(graph), engine, timeout)


def _answer(query: Query, engine: Engine, timeout: TimeLimit) -> _Outcome:
    try:
        found = first_run(query, engine, Budget.of(timeout))
    except TooCostlyError as error:
        return Membership.UNKNOWN, None, str(error)
    if found is None:
        return Membership.REJECTED, None, None
    return Membership.ACCEPTED, checked_run(query, found), None
