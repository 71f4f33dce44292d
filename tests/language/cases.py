"""The shared cases, with what is known of them."""

import json

from dagmata import load_automaton, parse_automaton
from tests.paths import CASES

EXPECTED = json.loads((CASES / "expected.json").read_text())

EXAMPLE_6 = parse_automaton("""
    () -[a]-> (p) @ 1/2
    (p) -[b]-> (p, q) @ 1/2
    (p) -[c]-> (p')
    (p', q) -[d]-> (p')
    (p') -[e]-> ()
""")


def case(name):
    return load_automaton(CASES / f"{name}.dga")
