"""How one formula of a graph's runs differs from another, in nodes, edges, states and runs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import NamedTuple

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.core.text import abridged
from dagmata.dags.graph import Graph
from dagmata.runs.written import EdgeName, EdgeState, Token, Variable, WrittenFormula, run_solver


class FormulaChange(NamedTuple):
    """What changed, in words, and whether the runs did; None if a limit left that unknown."""

    details: list[str]
    runs_changed: bool | None


def compare(
    old: WrittenFormula, new: WrittenFormula, graph: Graph, budget: Budget
) -> FormulaChange:
    """Say how the stored formula of a graph differs from today's."""
    details = []
    if set(old.edges) != set(new.edges) and _shape(old.edges) == _shape(new.edges):
        details.append("nodes have other names")
        names = dict(zip(old.edges, new.edges, strict=True))
        legend = {variable: (names[edge], q) for variable, (edge, q) in old.legend.items()}
        old = old._replace(edges=new.edges, legend=legend)
    try:
        if set(old.edges) != set(new.edges):
            details += _graph_changes(old.edges, new.edges)
            had, has = (_has_run(formula, budget) for formula in (old, new))
            return FormulaChange(details + _verdict_change(had, has), had or has)
        before, after = _states(old), _states(new)
        moved = [edge for edge in new.edges if before[edge] != after[edge]]
        for edge in moved:
            if more := sorted(after[edge] - before[edge]):
                details.append(f"edge {_text(edge)} can now be {abridged(more)}")
            if fewer := sorted(before[edge] - after[edge]):
                details.append(f"edge {_text(edge)} can no longer be {abridged(fewer)}")
        were, are = _parts(old, budget), _parts(new, budget)
        added, removed = (
            [edges for part, edges in one.items() if part not in other]
            for one, other in ((are, were), (were, are))
        )
        places = dict.fromkeys(_place(edges, graph) for edges in added + removed if edges)
        details += [f"the constraints changed at {abridged(places)}"] if places else []
        details = details or ["the formula is written in another way"]
        had, has = (_has_run(formula, budget) for formula in (old, new))
        details += _verdict_change(had, has)
        if had != has:
            return FormulaChange(details, True)
        singly = [frozenset([edge]) for edge in moved]
        lost = _stray_run(old, new, singly + added, budget)
        gained = _stray_run(new, old, singly + removed, budget)
    except TooCostlyError as error:
        return FormulaChange([*details, f"whether the runs changed is unknown: {error}"], None)
    for word, run in ("lost", lost), ("new", gained):
        if run is not None:
            states = abridged(f"{_text(edge)} = {state}" for edge, state in sorted(run))
            details.append(f"a {word} run has {states}")
    return FormulaChange(details, lost is not None or gained is not None)


def _shape(edges: Iterable[EdgeName]) -> list[int]:
    numbers: dict[str, int] = {}
    return [numbers.setdefault(end, len(numbers)) for edge in edges for end in edge[:2]]


def _text(edge: EdgeName) -> str:
    source, target, earlier = edge
    return f"{source} -> {target}" + (f" (number {earlier + 1})" if earlier else "")


def _graph_changes(old: Sequence[EdgeName], new: Sequence[EdgeName]) -> Iterator[str]:
    for verb, one, other in ("lost", old, set(new)), ("gained", new, set(old)):
        known = {end for edge in other for end in edge[:2]}
        if nodes := dict.fromkeys(end for edge in one for end in edge[:2] if end not in known):
            yield f"the graph has {verb} the nodes {abridged(nodes)}"
        if edges := [_text(edge) for edge in one if edge not in other]:
            yield f"the graph has {verb} the edges {abridged(edges)}"


def _verdict_change(had: bool, has: bool) -> list[str]:
    before, after = ("accepted" if has_run else "rejected" for has_run in (had, has))
    return [] if had == has else [f"the graph was {before}, and is now {after}"]


def _states(formula: WrittenFormula) -> dict[EdgeName, set[str]]:
    states = defaultdict(set)
    for edge, state in formula.legend.values():
        states[edge].add(state)
    return states


def _parts(formula: WrittenFormula, budget: Budget) -> dict[object, frozenset[EdgeName]]:
    """Group the constraints that share auxiliary variables, and give each group's edges.

    The keys do not depend on how variables are numbered, so equal groups say the same of a run.
    """
    from networkx.utils import UnionFind

    def variable(token: Token) -> Variable | None:
        if isinstance(token, int):
            return abs(token)
        return token if token in (formula.sorts or ()) else None

    linked = UnionFind()
    for number, tokens in budget.each(enumerate(formula.constraints)):
        variables = (v for v in map(variable, tokens) if v and v not in formula.legend)
        linked.union((number,), *variables)
    groups: dict[object, list[Token]] = defaultdict(list)
    for number, tokens in enumerate(formula.constraints):
        groups[linked[number,]].extend((*tokens, ""))
    parts: dict[object, frozenset[EdgeName]] = {}
    for group in budget.each(groups.values()):
        names: dict[Variable, EdgeState | int] = {}
        key: list[object] = []
        for token in group:
            if (name := variable(token)) is None:
                key.append(token)
            else:
                stands_for = names.setdefault(name, formula.legend.get(name, len(names)))
                key.append((stands_for, name == token))
        parts[tuple(key)] = frozenset(c[0] for c in names.values() if isinstance(c, tuple))
    return parts


def _place(edges: frozenset[EdgeName], graph: Graph) -> str:
    """Name the node that all the edges meet or, where that does not tell, an edge."""
    meeting = Counter(end for edge in edges for end in {*edge[:2]})
    shared = [end for end, count in meeting.items() if count == len(edges)]
    if len(shared) == 1 and shared[0] in graph.names:
        return f"node {shared[0]} ({graph.labels[graph.names.index(shared[0])]})"
    return f"edge {_text(min(edges))}" if shared else "the graph as a whole"


def _has_run(formula: WrittenFormula, budget: Budget) -> bool:
    with closing(run_solver(formula, budget)) as solver:
        return solver.allows({})


def _stray_run(
    source: WrittenFormula,
    target: WrittenFormula,
    scopes: Iterable[frozenset[EdgeName]],
    budget: Budget,
) -> set[EdgeState] | None:
    """Find states on some edges that a run of the source has, and none of the target.

    A run that the target lacks breaks one of its groups of constraints that the source lacks, or
    uses a state that it lacks. So only the edges of each such scope are varied, never all runs.
    """
    by_edge = defaultdict(set)
    for choice in chain(source.legend.values(), target.legend.values()):
        by_edge[choice[0]].add(choice)
    with closing(run_solver(source, budget)) as one, closing(run_solver(target, budget)) as other:
        for scope in dict.fromkeys(scopes):
            for values in one.variations(sorted(c for edge in scope for c in by_edge[edge])):
                if not other.allows(values):
                    return {choice for choice, is_true in values.items() if is_true}
    return None
