"""Choosing hidden sorts, as a search for a run.

A node's sort is a state. Each demand that depends on sorts is a small circuit above those states,
in which a gate's transitions count the true ones among its inputs. So the rules are never
multiplied together, and the encoding of runs and its solver serve as they are.
"""

from collections.abc import Iterator, Sequence

from dagmata.core.limits import Budget
from dagmata.rules.rule_set import Breach
from dagmata.rules.truths import Between, SortIn, Term, Truth
from dagmata.runs.encoding import clause_limit
from dagmata_encodings.run_problem import NodeConstraint, NodeOption, RunProblem
from dagmata_encodings.runs_cnf import RunFormula

_NO, _YES = (((state, 1, 1),) for state in (0, 1))


def can_be_sorted(breaches: Sequence[Breach], sorts: int, budget: Budget) -> bool:
    """Tell whether some choice among so many sorts meets all the demands."""
    return next(sort_conflicts(breaches, sorts, budget, minimal=False), None) is None


def sort_conflicts(
    breaches: Sequence[Breach], sorts: int, budget: Budget, minimal: bool = True
) -> Iterator[list[Breach]]:
    """Yield disjoint, ``minimal`` sets of demands that no sorts meet, without which some do."""
    budget.spend(len(breaches))
    if not _first_choice_serves(breaches, sorts):
        for group in _independent_groups(breaches):
            if not _first_choice_serves(group, sorts):
                yield from _cores(group, sorts, budget, minimal)


def _independent_groups(breaches: Sequence[Breach]) -> Iterator[list[Breach]]:
    """Split demands into groups that share no node's sort."""
    mentioned = [list(_nodes_in(breach.demand.truth)) for breach in breaches]
    mentioning: dict[int, list[int]] = {}
    for number, nodes in enumerate(mentioned):
        for node in nodes:
            mentioning.setdefault(node, []).append(number)
    for nodes in mentioned:
        pending, group = list(nodes), set[int]()
        for node in pending:
            for number in set(mentioning.pop(node, ())) - group:
                group.add(number)
                pending += mentioned[number]
        if group:
            yield [breaches[number] for number in sorted(group)]


def _nodes_in(truth: Truth) -> Iterator[int]:
    if isinstance(truth, SortIn):
        yield truth.node
    for term in truth.terms if isinstance(truth, Between) else ():
        yield from _nodes_in(term)


def _cores(
    breaches: Sequence[Breach], sorts: int, budget: Budget, minimal: bool
) -> Iterator[list[Breach]]:
    from dagmata.backends.sat import SatSolver

    circuit = _Gates(sorts, budget)
    demands = [circuit.require(breach.demand.truth) for breach in breaches]
    problem = RunProblem(circuit.domains, circuit.nodes)
    encoding = RunFormula(problem, guarded=True, tick=clause_limit(budget))
    guarded = {encoding.guards.pop(n): b for n, b in zip(demands, breaches, strict=True)}
    encoding.formula.clauses += [(guard,) for guard in encoding.guards.values()]
    with SatSolver(encoding.formula, budget) as solver:
        while not solver.solve(list(guarded)):
            core = sorted(solver.core())
            for guard in list(core) if minimal else ():
                rest = [other for other in core if other != guard]
                budget.spend(len(core))
                if len(rest) < len(core) and not solver.solve(rest):
                    core = sorted(solver.core())
            yield [guarded.pop(guard) for guard in core]


def _first_choice_serves(breaches: Sequence[Breach], sorts: int) -> bool:
    """Try for each node the first sort that the demands on it alone allow, which is usual."""
    every, truths = frozenset(range(sorts)), [breach.demand.truth for breach in breaches]
    allowed: dict[int, frozenset[int]] = {}
    for truth in truths:
        if isinstance(truth, SortIn):
            allowed[truth.node] = allowed.get(truth.node, every) & truth.sorts

    def holds(truth: Truth) -> bool:
        if isinstance(truth, SortIn):
            return min(allowed.get(truth.node, every), default=-1) in truth.sorts
        if isinstance(truth, Between):
            return truth.least <= sum(map(holds, truth.terms)) <= truth.most
        return truth

    return all(allowed.values()) and all(map(holds, truths))


class _Gates:
    """A growing run problem, whose edges carry sorts and truth values."""

    def __init__(self, sorts: int, budget: Budget) -> None:
        self._sorts, self._budget = sorts, budget
        self.domains: list[range] = []
        self.nodes: list[NodeConstraint] = []
        self._sort_edges: dict[int, int] = {}
        self._outputs: dict[Term, int] = {}

    def require(self, truth: Truth) -> int:
        """Add a node that fits only if the term holds, and return its number."""
        assert not isinstance(truth, bool)
        return self._node([self._output(truth)], [], [NodeOption(_YES, ())])

    def _output(self, term: Term) -> int:
        if term not in self._outputs:
            self._budget.spend(5)
            if isinstance(term, SortIn):
                if term.node not in self._sort_edges:
                    self._sort_edges[term.node] = self._edge(self._sorts)
                inputs = [self._sort_edges[term.node]]
                options = [
                    NodeOption(((sort, 1, 1),), _YES if sort in term.sorts else _NO)
                    for sort in range(self._sorts)
                ]
            else:
                inputs = [self._output(part) for part in term.terms]
                size = len(inputs)
                spans = (0, term.least - 1, _NO), (*term[:2], _YES), (term.most + 1, size, _NO)
                options = [
                    NodeOption(((0, 0, size), (1, least, most)), output, exact=False)
                    for least, most, output in spans
                    if least <= most
                ]
            self._outputs[term] = self._edge(2)
            self._node(inputs, [self._outputs[term]], options)
        return self._outputs[term]

    def _edge(self, states: int) -> int:
        self.domains.append(range(states))
        return len(self.domains) - 1

    def _node(self, inputs: list[int], outputs: list[int], options: list[NodeOption]) -> int:
        self.nodes.append(NodeConstraint(len(self.nodes), inputs, outputs, options))
        return len(self.nodes) - 1
