import json
from fractions import Fraction
from functools import cache
from random import Random

from dagmata import Automaton, Transition, load_automaton, parse_automaton
from dagmata.proofs.whole.feasibility import prove_whole
from tests.paths import CASES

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
