"""Propagation: ruling out states of edges and options of nodes that no run can use."""

from collections.abc import Iterator, Mapping, Sequence

from dagmata.core.limits import Budget
from dagmata.runs.index import Index, Memo, Signature, members
from dagmata.runs.matching import assign
from dagmata.runs.query import Query
from dagmata_encodings.run_problem import NodeConstraint, RunProblem

_CROWDED = 7
"""The degree from which pigeonhole conflicts, which are hard for a solver, are looked for."""

_BRIEF_PROPAGATION = 100

_FEW_OPTIONS = 4
_lowest_few: Memo[int, int] = Memo(lambda bits: sum(1 << n for n in members(bits)[:_FEW_OPTIONS]))


class Propagator:
    """What is still possible on a graph: each edge's states, and each node's options."""

    __slots__ = ("alive", "budget", "domains", "graph", "index", "signatures", "stuck")

    def __init__(self, query: Query, budget: Budget) -> None:
        """Start from the states that both ends of each edge allow."""
        self.graph, self.budget = query.graph, budget
        self.index = query.automaton.derived(Index)
        signatures = self.signatures = self.index.signatures(self.graph)
        self.stuck: tuple[int, ...] = ()
        """The nodes at which propagation failed."""
        self.alive = [signature.every for signature in signatures]
        self.domains = query.pinned(
            [
                signatures[s].outputs.states & signatures[t].inputs.states
                for s, t in self.graph.edges
            ]
        )

    def propagate(self) -> bool:
        """Propagate to a fixed point. False means that there is no run."""
        if 0 in self.alive:
            return False
        if 0 in self.domains:
            self.stuck = self.graph.edges[self.domains.index(0)]
            return False
        domains, incoming, outgoing = self.domains, self.graph.incoming, self.graph.outgoing
        changed: list[int] = []
        for node, signature in enumerate(self.signatures):
            if not node & 1023:
                self.budget.spend()
            if signature.is_free:
                continue
            options = signature.every
            for edges, side in (
                (incoming[node], signature.inputs),
                (outgoing[node], signature.outputs),
            ):
                available = 0
                for edge in edges:
                    available |= domains[edge]
                    options &= side[domains[edge]]
                if signature.is_exact and available != side.states:
                    options &= side.within(available)
            if options != signature.every and not self._keep(node, options, changed):
                return False
        return self._spread(changed)

    def propagate_matchings(self) -> bool:
        """Also drop options whose states cannot be shared out among a node's many edges."""
        graph, domains = self.graph, self.domains
        for node, signature in enumerate(self.signatures):
            if max(signature.degrees) < _CROWDED:
                continue
            into = [domains[edge] for edge in graph.incoming[node]]
            out_of = [domains[edge] for edge in graph.outgoing[node]]
            options = self.alive[node]
            for number in self.index.members[options]:
                self.budget.spend()
                option = self.index.options[signature.positions[number]]
                sides = (option.inputs, into), (option.outputs, out_of)
                if any(assign(side, edges, self.budget) is None for side, edges in sides):
                    options ^= 1 << number
            changed: list[int] = []
            if not (self._keep(node, options, changed) and self._spread(changed)):
                return False
        return True

    def greedy_run(self) -> list[int] | None:
        """Give each node in turn its first option that fits. None means only that this failed."""
        saved = self.domains, self.alive
        domains, alive = self.domains, self.alive = self.domains[:], self.alive[:]
        incoming, outgoing = self.graph.incoming, self.graph.outgoing
        try:
            for node, signature in enumerate(self.signatures):
                if not node & 1023:
                    self.budget.spend()
                if signature.is_free:
                    continue
                changed = self._choose(node, signature, incoming[node], outgoing[node])
                # A settled node has nothing left to check, which a zero tells `_spread`.
                alive[node] = 0
                if changed is None or (changed and not self._spread(changed)):
                    return None
            return [domain.bit_length() - 1 for domain in domains]
        finally:
            self.domains, self.alive = saved

    def problem(self, every_node: bool = False) -> RunProblem:
        """Return what is left for a solver, without the nodes that allow everything."""
        return self._problem(self.alive, every_node or self.index.automaton.is_planar)

    def smaller_problem(self) -> RunProblem | None:
        """Return `problem` with a few options for each node, or None where that is no smaller."""
        few = [
            alive if signature.is_free else _lowest_few[alive]
            for signature, alive in zip(self.signatures, self.alive, strict=True)
        ]
        return None if few == self.alive else self._problem(few, every_node=False)

    def positions(self, choices: Mapping[int, int]) -> list[int]:
        """Return each node's transition, given which of its options in `problem` it uses."""
        return [
            signature.positions[self.index.members[self.alive[node]][choices[node]]]
            for node, signature in enumerate(self.signatures)
        ]

    def _problem(self, alive: list[int], every_node: bool) -> RunProblem:
        def nodes() -> Iterator[NodeConstraint]:
            for node, signature in enumerate(self.signatures):
                if every_node or not signature.is_free:
                    self.budget.spend()
                    options = index.options_of(signature, alive[node])
                    yield NodeConstraint(node, graph.incoming[node], graph.outgoing[node], options)

        graph, index = self.graph, self.index
        return RunProblem(list(map(index.members.__getitem__, self.domains)), nodes())

    def _spread(self, changed: list[int]) -> bool:
        edges, signatures, domains, alive = (
            self.graph.edges,
            self.signatures,
            self.domains,
            self.alive,
        )
        for edge in changed:
            source, target = edges[edge]
            signature = signatures[source]
            if not signature.is_free and (before := alive[source]):
                options = before & signature.outputs[domains[edge]]
                if options != before and not self._keep(source, options, changed):
                    return False
            signature = signatures[target]
            if not signature.is_free and (before := alive[target]):
                options = before & signature.inputs[domains[edge]]
                if options != before and not self._keep(target, options, changed):
                    return False
        return True

    def _keep(self, node: int, options: int, changed: list[int]) -> bool:
        if len(changed) > _BRIEF_PROPAGATION:
            self.budget.spend()
        self.alive[node] = options
        signature, graph, domains = self.signatures[node], self.graph, self.domains
        for edges, side in (
            (graph.incoming[node], signature.inputs),
            (graph.outgoing[node], signature.outputs),
        ):
            allowed = side.allowed_by(options) if edges else 0
            for edge in edges:
                domain = domains[edge] & allowed
                if domain != domains[edge]:
                    if not domain:
                        self.stuck = (node,)
                        return False
                    domains[edge] = domain
                    changed.append(edge)
        return options != 0

    def _choose(
        self, node: int, signature: Signature, incoming: Sequence[int], outgoing: Sequence[int]
    ) -> list[int] | None:
        domains, options = self.domains, self.alive[node]
        reading, writing = [domains[e] for e in incoming], [domains[e] for e in outgoing]
        while options:
            number = options.bit_length() - 1
            options ^= 1 << number
            option = self.index.options[signature.positions[number]]
            into = assign(option.inputs, reading, self.budget) if reading else []
            if into is None:
                continue
            out_of = assign(option.outputs, writing, self.budget) if writing else []
            if out_of is None:
                continue
            changed = []
            for edge, state in zip((*incoming, *outgoing), into + out_of, strict=True):
                if domains[edge] != state:
                    if not domains[edge] & state:
                        return None  # The two ends of a self-loop were given different states.
                    domains[edge] = state
                    changed.append(edge)
            return changed
        return None
