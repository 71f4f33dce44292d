"""An automaton as rules: the fewest nodes without whose transitions a graph would have a run.

This is a smallest correction set, found by MaxSAT with a soft guard on each node.
"""

from collections.abc import Collection, Iterable, Iterator, Set
from functools import partial

from dagmata.backends.sat import SatSolver
from dagmata.core.limits import Budget
from dagmata.core.text import abridged
from dagmata.dags.automaton import Roots
from dagmata.dags.graph import Graph
from dagmata.rules import wording
from dagmata.rules.ranking import Ranker
from dagmata.rules.repairs import MOST_EDGES, Changes, Mend, best_repairs
from dagmata.rules.results import GraphScorer, Repair, Violation
from dagmata.rules.rule_set import RuleSet
from dagmata.rules.view import Change, View
from dagmata.runs.conflicts import relaxable
from dagmata.runs.encoding import clause_limit, to_cnf
from dagmata.runs.engines import Engine, first_run
from dagmata.runs.explain import Cause, Explanation
from dagmata.runs.misfits import Examiner, clipped
from dagmata.runs.propagation import Propagator
from dagmata.runs.query import Query
from dagmata_encodings.runs_cnf import RunFormula


def blamed(
    rules: RuleSet,
    graph: Graph,
    roots: Roots | str | None,
    allow_cycles: bool,
    model: GraphScorer | None,
    budget: Budget,
) -> Iterator[tuple[Violation, Mend | None]]:
    """Yield the faults of the graph's shape, and then the nodes to blame, whatever that shape."""
    assert rules.automaton is not None
    asked = Query.of(rules.automaton, graph, roots, None, allow_cycles)
    if first_run(asked, Engine.AUTO, budget) is not None:
        return
    view, in_force = View(graph), rules.derived(_names)
    query = asked._replace(roots=None, allow_cycles=True)
    faults = list(_faults_of_shape(asked))
    is_ordered = query.order_matters() and graph.is_acyclic
    if is_ordered and not _has_run(query, range(0), True, budget):
        is_ordered = False
        faults.append(Explanation(graph, Cause.CROSSING))
    for fault in (fault for fault in faults if fault.cause in in_force):
        rule, names = str(fault.cause), tuple(map(view.name, fault.nodes))
        subject = wording.subject(view, fault.nodes)
        yield Violation(rule, names, fault.line, str(fault), (), (rule,), subject), None
    culprits = _fewest_culprits(query, is_ordered, budget)
    propagator = Propagator(query, budget)
    mender = _NodeMender(query, propagator, Ranker(rules, view, model), view, culprits, is_ordered)
    for node in culprits:
        violation = _violation(view, propagator, node)
        budget.spend(0)  # Out of time, the violation would lack its transition's name.
        if violation.rule in in_force:
            yield violation, partial(mender.repairs, node)


def _names(rules: RuleSet) -> frozenset[str]:
    return frozenset(rules.names)


def _faults_of_shape(query: Query) -> Iterator[Explanation]:
    graph = query.graph
    if query.forbids_cycles() and (cycle := graph.find_cycle()):
        yield Explanation(graph, Cause.CYCLE, cycle, is_ordered=query.automaton.is_planar)
    if query.roots is Roots.SINGLE and len(graph.roots) > 1:
        yield Explanation(graph, Cause.ROOTS, graph.roots)
    elif not graph.labels or (query.roots is not None and not graph.is_connected):
        yield Explanation(graph, Cause.DISCONNECTED)


def _guarded(query: Query, nodes: Collection[int], is_ordered: bool, budget: Budget) -> RunFormula:
    """Return a formula with a guard for each of the nodes, or for every node if order matters."""
    propagator = Propagator(query, budget)
    problem = relaxable(propagator, range(len(query.graph.labels)) if is_ordered else nodes)
    if is_ordered:
        return to_cnf(propagator, problem, guarded=True)
    return RunFormula(problem, guarded=True, tick=clause_limit(budget))


def _has_run(query: Query, required: Collection[int], is_ordered: bool, budget: Budget) -> bool:
    """Tell whether some states suit the required nodes."""
    encoding = _guarded(query, required, is_ordered, budget)
    budget.spend(len(encoding.formula.clauses) // 4)
    with SatSolver(encoding.formula, budget) as solver:
        return solver.solve([encoding.guards[node] for node in required])


def _fewest_culprits(query: Query, is_ordered: bool, budget: Budget) -> list[int]:
    from dagmata.backends.maxsat import cheapest_model

    graph = query.graph
    if not graph.labels:
        return []
    encoding = _guarded(query, range(len(graph.labels)), is_ordered, budget)
    # Among the smallest sets, take one with few role nodes: the node above a role tells more.
    unit = len(graph.labels) + 1
    costs = {guard: unit + (node in graph.role_nodes) for node, guard in encoding.guards.items()}
    model = cheapest_model(encoding.formula, costs, budget)
    return [node for node, guard in encoding.guards.items() if model[guard - 1] < 0]


def _violation(view: View, propagator: Propagator, node: int) -> Violation:
    graph, automaton, examiner = view.graph, propagator.index.automaton, Examiner(propagator)
    misfit = examiner.misfit(node)
    if propagator.signatures[node].every:
        beside = misfit._replace(problem="none goes with the states that the other nodes need")
        misfit = next(iter(examiner.clashes([node])), beside)
    own = automaton.by_label.get(automaton.resolve(graph.labels[node]), [])
    nearest = (automaton.names[p] for p in own if automaton.transitions[p] is misfit.nearest)
    rule = next(nearest, "no-transition")
    message = f"no transition fits {clipped(graph.describe(node))}: {misfit.account}"
    if len(own) > 1:
        message += f" (its transitions: {abridged((automaton.names[p] for p in own), 4)})"
    nodes = graph.role_ends(node) if node in graph.role_nodes else (node,)
    roles = [graph.labels[graph.edges[edge][1]] for edge in graph.outgoing[node]]
    subject = wording.subject(view, [node], sorted(roles))
    names = tuple(map(view.name, nodes))
    return Violation(rule, names, graph.lines[node], message, (), (rule,), subject)


class _NodeMender:
    """Finds single edits after which a node is no longer to blame, and no other becomes so."""

    def __init__(
        self,
        query: Query,
        propagator: Propagator,
        ranker: Ranker,
        view: View,
        culprits: Collection[int],
        is_ordered: bool,
    ) -> None:
        self._query, self._propagator, self._ranker, self._view = query, propagator, ranker, view
        self._culprits, self._is_ordered = frozenset(culprits), is_ordered

    def repairs(self, node: int, number: int, budget: Budget) -> tuple[Repair, ...]:
        view, ranker = self._view, self._ranker
        is_role = node not in view.nodes
        edges = [view.places.index(node)] if is_role else view.edges_at(node)[:MOST_EDGES]
        if not (is_role or self._propagator.signatures[node].every):
            edges = []  # No role changes how many edges a node has.
        candidates = [
            change
            for edge in edges
            for change in ranker.edge_changes(edge)
            if change.new[::2] == view.edges[edge][::2]
        ]
        candidates += () if is_role else ranker.label_changes(node, ())
        hopeful = [change for change in budget.each(candidates) if self._may_help(node, change)]
        left_after = partial(self._left_after, node, budget)
        return best_repairs(view, ranker, hopeful, left_after, 1, number, budget)

    def _relabelling(self, change: Change) -> tuple[int, str]:
        place, new = change
        return (place, new) if isinstance(new, str) else (self._view.places[place], new[1])

    def _may_help(self, culprit: int, change: Change) -> bool:
        """Check that the culprit and the changed node each fit their own neighbours."""
        graph, propagator = self._query.graph, self._propagator
        changed, label = self._relabelling(change)
        new = propagator.index.by_label[label, *propagator.signatures[changed].degrees]
        for node in culprit, changed:
            own = new if node == changed else propagator.signatures[node]
            options = own.every
            for end, edges in enumerate((graph.incoming[node], graph.outgoing[node])):
                for far in (graph.edges[edge][end] for edge in edges):
                    if far == culprit or far not in self._culprits:
                        other = new if far == changed else propagator.signatures[far]
                        offered = (other.outputs, other.inputs)[end].states
                        options &= (own.inputs, own.outputs)[end][offered]
            if not options:
                return False
        return True

    def _left_after(self, culprit: int, budget: Budget, changes: Changes, _: int) -> int | None:
        labels, new = list(self._query.graph.labels), dict(map(self._relabelling, changes))
        for node, label in new.items():
            labels[node] = label
        query = self._query._replace(graph=self._query.graph.relabelled(labels))
        budget.spend(len(labels))
        if len(self._culprits) == 1 and query.is_well_formed() and not query.order_matters():
            return None if first_run(query, Engine.AUTO, budget) is None else 0
        excused = self._culprits - {culprit}
        # Where order plays no part, the nodes beyond an excused one keep the states that suit them.
        starts = range(len(labels)) if self._is_ordered else [culprit, *new]
        required = _pieces(query.graph, starts, excused)
        return 0 if _has_run(query, required, self._is_ordered, budget) else None


def _pieces(graph: Graph, starts: Iterable[int], without: Set[int]) -> list[int]:
    """List the nodes that stay connected to any of ``starts`` when some nodes are taken out."""
    reached = set(starts) - without
    pending = list(reached)
    for node in pending:
        for edge in graph.incoming[node] + graph.outgoing[node]:
            for end in graph.edges[edge]:
                if end not in reached and end not in without:
                    reached.add(end)
                    pending.append(end)
    return sorted(reached)
