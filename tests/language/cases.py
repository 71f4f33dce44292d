"""The shared cases, with what is known of them."""

import json

from dagmata import load_automaton, parse_automaton
from dagmata.language.canonical import ColouredGraph
from tests.paths import CASES
from tests.strategies import automata

EXPECTED = json.loads((CASES / "expected.json").read_text())

EXAMPLE_6 = parse_automaton("""
    () -[a]-> (p) @ 1/2
    (p) -[b]-> (p, q) @ 1/2
    (p) -[c]-> (p')
    (p', q) -[d]-> (p')
    (p') -[e]-> ()
""")

# With more repeats, the graphs are too many for the oracle.
FEW_REPEATS = automata("starred", most_states=2, most_nodes=4).filter(
    lambda automaton: 1 <= sum(len(t.repeats) for t in automaton.transitions) <= 2
)


def case(name):
    return load_automaton(CASES / f"{name}.dga")


def form(graph):
    return ColouredGraph(graph.labels, [(*edge, 0) for edge in graph.edges]).form()
