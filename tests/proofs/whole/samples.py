import json
from functools import cache

from dagmata import load_automaton, parse_automaton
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
