"""Small random automata whose languages are seldom empty, and the shared cases."""

import json
import random
from fractions import Fraction

from hypothesis import strategies as st

from dagmata import Automaton, Repeat, Transition, load_automaton, parse_automaton
from tests.paths import CASES

EXPECTED = json.loads((CASES / "expected.json").read_text())
WEIGHTS = [Fraction(n, d) for n, d in [(1, 1), (1, 2), (2, 3), (3, 1), (2, 7)]]

EXAMPLE_6 = parse_automaton("""
    () -[a]-> (p) @ 1/2
    (p) -[b]-> (p, q) @ 1/2
    (p) -[c]-> (p')
    (p', q) -[d]-> (p')
    (p') -[e]-> ()
""")


def case(name):
    return load_automaton(CASES / f"{name}.dga")


def random_automaton(seed, variant):
    rng = random.Random(seed)
    states = "pqr"[: rng.randint(1, 3 if variant == "plain" else 2)]
    labels = "abcdef"[: rng.choice([1, 2, 6])]
    degrees = [(0, rng.randint(1, 2)), (1, 0), (rng.randint(1, 2), 0)]
    more = [(0, 0), (0, 1), (0, 2), (0, 3), (1, 0), (1, 1), (1, 1), (1, 2), (2, 0), (2, 1), (3, 0)]
    found = {}
    for degree in degrees + rng.choices(more, k=rng.randint(1, 4)):
        inputs, outputs = (rng.choices(states, k=k) for k in degree)
        repeats = [(), ()]
        if variant == "starred" and rng.random() < 0.4:
            repeat = Repeat(rng.choice(states), rng.choice([None, 1]), rng.choice(WEIGHTS))
            repeats[rng.randrange(2)] = (repeat,)
        label, weight = rng.choice(labels), rng.choice(WEIGHTS)
        t = Transition(inputs, label, outputs, weight, None, *repeats, variant == "planar")
        found[t.identity] = t
    return Automaton(found.values())


def automata(variant="plain"):
    return st.builds(random_automaton, st.integers(0, 2**32), st.just(variant))


root_modes = st.sampled_from(["single", "multi"])
