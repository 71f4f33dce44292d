import random

import pytest

import dagmata
from tests.oracles.derivations import linked
from tests.paths import EXAMPLES


@pytest.fixture(scope="session")
def bank():
    return list(dagmata.read_graphs(EXAMPLES / "harbour-log.amr"))


@pytest.fixture(scope="session")
def model(bank):
    return dagmata.train_graph_model(bank)


@pytest.fixture(scope="session")
def tiny():
    """A model of two concepts, a constant and one role, with loops, ties and backward edges."""
    shapes = [
        linked("a", []),
        linked("b", []),
        linked("ab", [(0, "r", 1)]),
        linked("ab", [(1, "r", 0)]),
        linked("a-", [(0, "r", 1)], constants=[1]),
        linked("a", [(0, "r", 0)]),
        linked("ba", [(0, "r", 1), (1, "r", 0)]),
        linked("abb", [(0, "r", 1), (0, "r", 2)]),
        linked("abb", [(0, "r", 1), (0, "r", 2), (1, "r", 2)]),
        linked("aab", [(0, "r", 1), (1, "r", 2), (0, "r", 2)]),
    ]
    return dagmata.train_graph_model(random.Random(0).choices(shapes, k=40))
