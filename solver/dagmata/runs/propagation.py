"""Constraint propagation: ruling out states of edges and options of nodes that no run can use.

This is arc consistency, with edges as variables and nodes as table constraints on bit sets.
"""

from collections.abc import Sequence

from dagmata.core.limits import Budget
from dagmata.runs.index import Index
from dagmata.runs.matching import assign, first_fit
from dagmata.runs.query import Query

_CROWDED = 7
"""The degree from which pigeonhole conflicts, which are hard for a solver, are looked for."""

_BRIEF_PROPAGATION = 100

_NODES_PER_STEP = 4


def started(query: Query, budget: Budget) -> "Propagator | None":
    """Check a graph's form, and each node and edge by itself; None means that it has no run."""
    budget.spend(1 + len(query.graph.labels) // _NODES_PER_STEP)
    if not query.is_well_formed():
        return None
    propagator = Propagator(query, budget)
    return propagator if all(propagator.alive) and all(propagator.domains) else None


def propagated(query: Query, budget: Budget) -> "Propagator | None":
    """Go on from `started` to a fixed point."""
    propagator = started(query, budget)
    return propagator if propagator and propagator.propagate() else None


class Propagator:
    """A query, its budget, and what is still possible: all that an engine is given.

    ``domains`` has each edge's states, and ``alive`` each node's options.
    """

    def __init__(self, query: Query, budget: Budget) -> None:
        """Start from the states that both ends of each edge allow."""
        self.query, self.graph, self.budget = query, query.graph, budget
        self.index = query.automaton.derived(Index)
        signatures = self.signatures = self.index.signatures(self.graph)
        self.stuck: tuple[int, ...] = ()
        """The nodes at which propagation failed."""
        self.alive = [signature.every for signature in signatures]
        self.domains = [
            signatures[source].output_states & signatures[target].input_states
            for source, target in self.graph.edges
        ]
        for edge, state in query.pins.items():
            self.domains[edge] &= self.index.bits[state]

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
            if node & 1023 == 1023:
                self.budget.spend()
            if signature.is_free:
                continue
            options = signature.every
            sides = (incoming[node], signature.inputs), (outgoing[node], signature.outputs)
            for edges, side in sides:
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
            for number in self.budget.each(self.index.members[options]):
                option = self.index.options[signature.positions[number]]
                sides = (option.inputs, into), (option.outputs, out_of)
                if any(assign(side, edges, self.budget) is None for side, edges in sides):
                    options ^= 1 << number
            changed: list[int] = []
            if not (self._keep(node, options, changed) and self._spread(changed)):
                return False
        return True

    def can_serve(self, node: int, domains: Sequence[int]) -> bool:
        """Tell whether some option of a node fits the domains of its edges."""
        edges = self.graph.incoming[node] + self.graph.outgoing[node]
        key = self.signatures[node], *map(domains.__getitem__, edges)
        fits = self.index.fits
        return (fits[key] if key in fits else first_fit(self.index, key, self.budget)) is not None

    def greedy_run(self, looking_ahead: bool) -> list[int] | None:
        """Give each node in turn its first option that fits. None means only that this failed.

        Looking ahead, each choice is propagated.
        """
        saved = self.domains, self.alive
        domains, alive = self.domains, self.alive = self.domains[:], self.alive[:]
        incoming, outgoing = self.graph.incoming, self.graph.outgoing
        known, domain_of = self.index.fits.get, domains.__getitem__
        try:
            for node, signature in enumerate(self.signatures):
                if signature.is_free:
                    continue
                edges = incoming[node] + outgoing[node]
                key = signature, *map(domain_of, edges)
                chosen = known(key)
                if chosen is None:
                    chosen = first_fit(self.index, key, self.budget)
                if chosen is None:
                    self.stuck = (node,)
                    return None
                for edge, state in zip(edges, chosen):  # noqa: B905
                    # The two ends of a self-loop may have been given different states.
                    domains[edge] &= state
                if looking_ahead:
                    # A settled node has nothing left to check, which a zero tells `_spread`.
                    alive[node] = 0
                    self.budget.spend(0)
                    if not self._spread(list(edges)):
                        return None
            return [domain.bit_length() - 1 for domain in domains] if all(domains) else None
        finally:
            self.domains, self.alive = saved

    def _spread(self, changed: list[int]) -> bool:
        edges, signatures = self.graph.edges, self.signatures
        domains, alive = self.domains, self.alive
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
        sides = (graph.incoming[node], signature.inputs), (graph.outgoing[node], signature.outputs)
        for edges, side in sides:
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
