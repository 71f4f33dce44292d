"""What an accepting run is and what it weighs, written plainly to check every engine."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial, reduce
from itertools import chain, filterfalse
from operator import add

from dagmata.core.errors import TooCostlyError
from dagmata.dags.automaton import Automaton, NodeRule
from dagmata.dags.graph import Graph
from dagmata.dags.transition import Transition

_MOST_NODE_BITS = 1_000_000


def node_rules(graph: Graph, run: Sequence[str]) -> Iterator[NodeRule]:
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
    others = filterfalse(automaton.by_rule.__contains__, node_rules(graph, run))
    return all(map(partial(matches, automaton), set(others)))


def node_weights(automaton: Automaton, graph: Graph, run: Sequence[str]) -> Iterator[Fraction]:
    """Yield each node's weight under a run: the sum over the transitions that it matches."""
    literal = automaton.by_rule if automaton.is_plain else {}
    for rule in node_rules(graph, run):
        if rule in literal:
            yield automaton.columns.weight[literal[rule]]
        else:
            inputs, _, outputs = rule
            require_short_weight(automaton, len(inputs) + len(outputs))
            parts = (t.weight_on(inputs, outputs) for t in matches(automaton, rule))
            yield reduce(add, [part for part in parts if part] or [Fraction(0)])


def require_short_weight(automaton: Automaton, edges: int) -> None:
    """Refuse to raise repeats' weights to the power of so many edges, which cannot be stopped."""
    if edges * automaton.derived(_longest_repeat_weight) > _MOST_NODE_BITS:
        raise TooCostlyError(
            f"the exact weight of a node with {edges:,} edges could take over "
            f"{_MOST_NODE_BITS:,} bits"
        )


def _longest_repeat_weight(automaton: Automaton) -> int:
    # Transitions share their repeats, which are slow to hash.
    repeats = {id(repeat): repeat for t in automaton.transitions for repeat in t.repeats}
    terms = chain.from_iterable(repeat.weight.as_integer_ratio() for repeat in repeats.values())
    return (max(terms, default=1) - 1).bit_length()


def matches(automaton: Automaton, rule: NodeRule) -> list[Transition]:
    """List the transitions that a node matches, as multisets."""
    inputs, label, outputs = rule
    positions = automaton.by_label.get(automaton.resolve(label), ())
    serving = map(automaton.transitions.__getitem__, positions)
    return [t for t in serving if t.match(inputs, outputs) is not None]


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
        expected = graph.incoming[node], graph.outgoing[node]
        if edges != expected or states != (transition.inputs, transition.outputs):
            return False
        frontier[span] = outgoing
    return sorted(node for node, _, _ in steps) == list(range(len(graph.labels)))
