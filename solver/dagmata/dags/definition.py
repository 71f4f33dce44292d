"""What an accepting run is and what it weighs, written plainly to check every engine."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from dagmata.dags.automaton import Automaton
from dagmata.dags.graph import Graph
from dagmata.dags.transition import Transition

Rule = tuple[tuple[str, ...], str, tuple[str, ...]]
"""A node under a run: its incoming states, sorted, its label, and its outgoing states, sorted."""


def node_rules(graph: Graph, run: Sequence[str]) -> Iterator[Rule]:
    """Yield what each node looks like under a run."""
    state = run.__getitem__
    none: tuple[str, ...] = ()
    for label, into, out_of in zip(graph.labels, graph.incoming, graph.outgoing, strict=True):
        # Most sides have at most one edge, and sorting those would take most of the time.
        inputs = outputs = none
        if into:
            inputs = (run[into[0]],) if len(into) == 1 else tuple(sorted(map(state, into)))
        if out_of:
            outputs = (run[out_of[0]],) if len(out_of) == 1 else tuple(sorted(map(state, out_of)))
        yield inputs, label, outputs


def is_accepting(automaton: Automaton, graph: Graph, run: Sequence[str]) -> bool:
    """Tell whether a state for each edge gives every node a transition (section 2.1.2).

    The order of a planar automaton's sides is left to `is_planar_derivation`.
    """
    if len(run) != len(graph.edges):
        return False
    others = set(node_rules(graph, run)).difference(automaton.derived(_literal_rules))
    return all(matching_weights(automaton, rule) for rule in others)


def node_weights(automaton: Automaton, graph: Graph, run: Sequence[str]) -> Iterator[Fraction]:
    """Yield each node's weight under a run: the sum over the transitions that it matches."""
    literal = automaton.derived(_literal_rules) if automaton.is_plain else {}
    for rule in node_rules(graph, run):
        yield (
            literal[rule].weight
            if rule in literal
            else sum(matching_weights(automaton, rule), Fraction(0))
        )


def _literal_rules(automaton: Automaton) -> dict[Rule, Transition]:
    return {(t.inputs, t.label, t.outputs): t for t in automaton.transitions if not t.by_class}


def matching_weights(automaton: Automaton, rule: Rule) -> list[Fraction]:
    """List what each transition that a node matches, as multisets, adds to its weight."""
    inputs, label, outputs = rule
    positions = automaton.by_label.get(automaton.resolve(label), ())
    weights = (automaton.transitions[position].weight_on(inputs, outputs) for position in positions)
    return [weight for weight in weights if weight is not None]


def is_planar_derivation(
    graph: Graph,
    run: Sequence[str],
    transitions: Sequence[Transition],
    steps: Sequence[tuple[int, int, Sequence[int]]],
) -> bool:
    """Replay a planar derivation (section 4), in which each node rewrites adjacent frontier edges.

    ``transitions`` has one for each node. A step is a node, its position in the frontier, and its
    outgoing edges from left to right.
    """
    frontier: list[int] = []
    for node, position, outgoing in steps:
        transition = transitions[node]
        span = slice(position, position + len(graph.incoming[node]))
        incoming = frontier[span]
        edges = tuple(sorted(incoming)), tuple(sorted(outgoing))
        states = tuple(run[edge] for edge in incoming), tuple(run[edge] for edge in outgoing)
        if edges != (graph.incoming[node], graph.outgoing[node]) or states != (
            transition.inputs,
            transition.outputs,
        ):
            return False
        frontier[span] = outgoing
    return sorted(node for node, _, _ in steps) == list(range(len(graph.labels)))
