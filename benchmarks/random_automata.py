"""Seeded random automata in which half of the transitions are joins."""

from random import Random

from dagmata import Automaton, Transition


def random_automaton(seed: int, states: int = 0, transitions: int = 0) -> Automaton:
    """Return an automaton of the given size, or of 3 to 6 states and 5 to 12 transitions.

    It has a root and a leaf, joins read 2 or 3 edges, and a node writes up to 3.
    """
    random = Random(seed)
    names = [f"q{number}" for number in range(states or random.randint(3, 6))]
    size = transitions or random.randint(5, 12)
    roots = 1 + size // 12
    reads = [0] * roots + [random.choice((2, 2, 2, 3)) for _ in range(size // 2)]
    reads += [1] * (size - len(reads))
    leaf = random.randrange(roots, size)
    made: dict[object, Transition] = {}
    while len(made) < size:
        position = len(made)
        written = random.choice((0, 0, 1, 1, 2, 2, 3) if reads[position] else (1, 2, 2, 3))
        transition = Transition(
            random.choices(names, k=reads[position]),
            random.choice("abc"),
            random.choices(names, k=0 if position == leaf else written),
        )
        made.setdefault(transition.identity, transition)
    return Automaton(made.values())
