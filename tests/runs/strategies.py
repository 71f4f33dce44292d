"""Small random queries. Transitions are read off random runs, so that many graphs are accepted."""

import random
from fractions import Fraction

from hypothesis import strategies as st

from dagmata import Automaton, Graph, LabelClass, Repeat, Transition

KINDS = ("plain", "starred", "classes", "planar")
VARIANTS = (*KINDS, *(f"cyclic {kind}" for kind in KINDS))
WEIGHTS = [Fraction(n, d) for n, d in [(1, 1), (1, 2), (1, 3), (2, 1), (3, 4), (5, 7), (0, 1)]]


def random_graph(rng, most_edges=6):
    size = rng.randint(1, 5)
    edges = [
        sorted(rng.sample(range(size), 2)) for _ in range(rng.randint(1, most_edges) * (size > 1))
    ]
    if edges and rng.random() < 0.03:
        edges.append(edges[0][::-1])
    shuffled = rng.sample(range(size), size)
    return Graph(rng.choices("ab", k=size), [(shuffled[s], shuffled[t]) for s, t in edges], "g")


def random_digraph(rng, most_edges=6):
    """Edges go anywhere, so cycles, self-loops and graphs without a root are all common."""
    nodes = range(rng.randint(1, 4))
    edges = [rng.choices(nodes, k=2) for _ in range(rng.randint(1, most_edges))]
    return Graph(rng.choices("ab", k=len(nodes)), edges, "g")


def random_automaton(rng, graph, variant):
    states = "pqr"[: rng.randint(1, 3 if len(graph.edges) < 6 else 2)]
    found = {}
    for _ in range(rng.randint(1, 5)):
        run = rng.choices(states, k=len(graph.edges))
        for label, into, out_of in zip(graph.labels, graph.incoming, graph.outgoing, strict=True):
            sides = [rng.sample([run[e] for e in edges], len(edges)) for edges in (into, out_of)]
            repeats = [loosen(rng, side, states) if variant == "starred" else () for side in sides]
            by_class = variant == "classes" and rng.random() < 0.8
            label = rng.choice(["first", "*"]) if by_class else label
            weight = rng.choice(WEIGHTS[: 7 if rng.random() < 0.3 else 6])
            ordered = variant == "planar"
            t = Transition(sides[0], label, sides[1], weight, None, *repeats, ordered, by_class)
            if rng.random() < 0.85 or not found:
                found[t.identity] = t
    classes = [LabelClass("first", patterns=(("[ax]",),))] if variant == "classes" else []
    return Automaton(found.values(), classes=classes)


def loosen(rng, side, states):
    repeats = []
    for state in states:
        if rng.random() < 0.4:
            repeats.append(Repeat(state, rng.choice([None, None, 1, 2]), rng.choice(WEIGHTS)))
            while state in side and rng.random() < 0.7:
                side.remove(state)
    return tuple(repeats)


def random_query(seed, variant):
    """Return an automaton, a graph, and the keyword arguments of a query."""
    rng = random.Random(seed)
    kind = variant.removeprefix("cyclic ")
    graph = random_graph(rng) if kind == variant else random_digraph(rng)
    automaton = random_automaton(rng, graph, kind)
    pins = {}
    if graph.edges and automaton.states and rng.random() < 0.2:
        pins[rng.randrange(len(graph.edges))] = rng.choice(automaton.states)
    roots = rng.choice([None] * 6 + ["single", "multi"])
    return automaton, graph, {"roots": roots, "pins": pins, "allow_cycles": kind != variant}


def queries(variant):
    return st.builds(random_query, st.integers(0, 2**32), st.just(variant))
