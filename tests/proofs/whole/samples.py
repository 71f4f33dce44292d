import json
from fractions import Fraction
from functools import cache
from random import Random

from dagmata import Automaton, Transition, load_automaton, parse_automaton
from dagmata.proofs.whole.feasibility import prove_whole
from tests.paths import CASES
from tests.strategies import automata

EXPECTED = json.loads((CASES / "expected.json").read_text())
MODES = ("single", "multi")


@cache
def case(name):
    return load_automaton(CASES / f"{name}.dga")


@cache
def proof_of(name, roots):
    return prove_whole(case(name), roots)


def automaton(text):
    """Read transitions that are separated by semicolons."""
    return parse_automaton(text.replace(";", "\n"))


TANGLED = automaton(
    "{} -[a]-> {q, s}; {} -[a]-> {s, s}; {p, s} -[a]-> {}; {q, r} -[a]-> {q, s};"
    "{r} -[a]-> {p, p}; {r} -[a]-> {}; {p} -[a]-> {p, p, q}; {r} -[a]-> {p, q, s};"
    "{s} -[a]-> {p, r, r}; {r, s} -[a]-> {s}; {p, r} -[a]-> {p}; {q, q} -[a]-> {p}"
)
"""Feasible with one root, but only after refinements."""

WITH_JOINS = automata(most_states=4, most_nodes=10)
STEPS = 500_000
"""A limit on work that no drawn automaton needs, so that a fault fails and does not hang."""


def ambiguous_automaton(seed, ordered=False):
    """Few states and labels, so that symmetries and ambiguity are the rule."""
    random = Random(seed)
    states, labels = "pqr"[: random.randint(1, 3)], "ab"[: random.randint(1, 2)]
    made = {}
    for position in range(random.randint(3, 7)):
        reads = random.choice([0, 1, 1, 1, 1, 2, 2, 3]) if position else 0
        writes = random.choice([0, 0, 1, 1, 2, 2, 3]) if position != 1 else 0
        transition = Transition(
            random.choices(states, k=reads),
            random.choice(labels),
            random.choices(states, k=writes),
            Fraction(random.randint(1, 3), 1000),
            ordered=ordered,
        )
        made[transition.identity] = transition
    return Automaton(made.values())
