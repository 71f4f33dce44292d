"""The one generator of random graphs and automata. Every part is drawn, so failures shrink."""

from fractions import Fraction
from itertools import combinations, product

from hypothesis import strategies as st

from dagmata import Automaton, Graph, LabelClass, Repeat, Transition
from tests.oracles.derivations import linked

KINDS = ("plain", "starred", "classes", "planar")
VARIANTS = (*KINDS, *(f"cyclic {kind}" for kind in KINDS))
POSITIVE = [Fraction(n, d) for n, d in [(1, 1), (1, 2), (1, 3), (2, 1), (3, 4), (5, 7)]]
WEIGHTS = [*POSITIVE, *POSITIVE, Fraction(0)]
DEGREES = [
    *[(1, 0), (1, 1), (1, 1), (1, 2), (0, 1), (0, 2), (0, 0), (0, 3)],
    *[(2, 0), (2, 1), (2, 2), (3, 0), (1, 3), (3, 1)],
]
"""The edges into and out of a node, the simplest first."""

root_modes = st.sampled_from(["single", "multi"])


def one_in(draw, n):
    """Draw a rare yes, which shrinks to no."""
    return draw(st.sampled_from([False] * (n - 1) + [True]))


def several(items, fewest, most=None):
    return st.lists(st.sampled_from(list(items)), min_size=fewest, max_size=most or fewest)


@st.composite
def graphs(draw, cyclic=False, most_nodes=5, most_edges=6):
    """Small multigraphs. Unless ``cyclic``, nearly all are acyclic."""
    size = draw(st.integers(1, most_nodes))
    pairs = list(product(range(size), repeat=2) if cyclic else combinations(range(size), 2))
    edges = draw(several(pairs, min(size - 1, most_edges) or 1, most_edges)) if pairs else []
    if len(edges) > 1 and one_in(draw, 4):
        edges = edges[: len(edges) // 2]
    if edges and not cyclic and one_in(draw, 30):
        edges.append(edges[0][::-1])
    number = draw(st.permutations(range(size)))
    return Graph(draw(several("ab", size)), [(number[s], number[t]) for s, t in edges], "g")


@st.composite
def automata(draw, variant="plain", *, graph=None, most_states=3, most_nodes=7, weights=POSITIVE):
    """Automata of one variant.

    Given a ``graph``, the transitions are read off random runs on it, so it is often accepted.
    Otherwise there is a root and a leaf, and the states are few, so the language is seldom empty.
    """
    states = "pqrstu"[: draw(st.integers(1, most_states))]
    if graph is None:
        nodes = _free_nodes(draw, states, most_nodes)
    else:
        nodes = _nodes_of_runs(draw, states, graph)
    found = {}
    for inputs, label, outputs in nodes:
        sides = [list(inputs), list(outputs)]
        repeats = [_loosen(draw, s, states, weights) if variant == "starred" else () for s in sides]
        by_class = variant == "classes" and not one_in(draw, 5)
        if by_class:
            label = draw(st.sampled_from(["first", "*"]))
        if variant == "planar":
            sides = [draw(st.permutations(side)) for side in sides]
        weight = draw(st.sampled_from(weights))
        transition = Transition(
            sides[0], label, sides[1], weight, None, *repeats, variant == "planar", by_class
        )
        found[transition.identity] = transition
    classes = [LabelClass("first", patterns=(("[ax]",),))] if variant == "classes" else []
    return Automaton(found.values(), classes=classes)


def _free_nodes(draw, states, most):
    labels = draw(st.sampled_from(["a", "ab", "abcdef"]))
    ends = [(0, draw(st.integers(1, 2))), (1, 0), (draw(st.integers(1, 2)), 0)]
    for into, out_of in ends + draw(several(DEGREES, 1, most - len(ends))):
        inputs, outputs = (draw(several(states, n)) for n in (into, out_of))
        yield inputs, draw(st.sampled_from(labels)), outputs


def _nodes_of_runs(draw, states, graph):
    for run in draw(st.lists(several(states, len(graph.edges)), min_size=2, max_size=6)):
        for label, into, out_of in zip(graph.labels, graph.incoming, graph.outgoing, strict=True):
            if not one_in(draw, 4):
                yield [run[edge] for edge in into], label, [run[edge] for edge in out_of]


def _loosen(draw, side, states, weights):
    """Draw repeats for a side, and let them stand in for some of its edges."""
    repeats = []
    for state in states:
        if one_in(draw, 3):
            limit = draw(st.sampled_from([1, None, None, 2]))
            repeats.append(Repeat(state, limit, draw(st.sampled_from(weights))))
            for _ in range(draw(st.integers(0, side.count(state)))):
                side.remove(state)
    return tuple(repeats)


@st.composite
def queries(draw, variant):
    """An automaton, a graph, and the keyword arguments of a query."""
    cyclic, variant = variant.startswith("cyclic "), variant.removeprefix("cyclic ")
    graph = draw(graphs(cyclic, most_nodes=5 - cyclic))
    most_states = 3 if len(graph.edges) < 6 else 2
    automaton = draw(automata(variant, graph=graph, most_states=most_states, weights=WEIGHTS))
    pins = {}
    if graph.edges and automaton.states and one_in(draw, 5):
        edge = draw(st.integers(0, len(graph.edges) - 1))
        pins[edge] = draw(st.sampled_from(automaton.states))
    options = {"roots": draw(st.sampled_from([None] * 6 + ["single", "multi"])), "pins": pins}
    return automaton, graph, options | {"allow_cycles": cyclic}


@st.composite
def linked_graphs(draw, rooted=False, most_nodes=7):
    """Graphs with roles, constants and tops. If ``rooted``, they are whole and have one top."""
    size = draw(st.integers(1, most_nodes))
    nodes, roles = st.integers(0, size - 1), st.sampled_from(["r", "r", "r", "s", None])
    labels, links = draw(several("aaab", size)), []
    for node in range(1, size):
        if rooted or not one_in(draw, 5):
            link = draw(st.integers(0, node - 1)), draw(roles), node
            links.append(link[::-1] if one_in(draw, 4) else link)
    links += draw(st.lists(st.tuples(nodes, roles, nodes), max_size=4))
    for owner in draw(st.lists(nodes, max_size=2)):
        links.append((owner, "r", len(labels)))
        labels.append(draw(st.sampled_from(["-", "a", '"a"', "1"])))
    tops = [0] if rooted else draw(st.lists(nodes, max_size=2, unique=True))
    return linked(labels, links, tops, range(size, len(labels)))
