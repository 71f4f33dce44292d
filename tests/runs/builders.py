"""Graphs and automata that several tests use."""

from contextlib import contextmanager

import pytest

from dagmata import Graph, load_automaton, parse_automaton, read_graphs
from dagmata.runs.dp import blocks, direct, joins, ranking, sweeps
from tests.paths import EXAMPLES

COLOURING = parse_automaton("""
{} -[x]-> {r, g, b}
{r} -[x]-> {g, b}
{g} -[x]-> {r, b}
{b} -[x]-> {r, g}
{r, g} -[x]-> {b}
{r, b} -[x]-> {g}
{g, b} -[x]-> {r}
{r, g, b} -[x]-> {}
""")
"""Accepts an oriented cubic graph when its edges can be 3-coloured."""


@contextmanager
def loops(on_numpy):
    """Treat every loop of the dynamic program as long, and run all in NumPy or none."""
    with pytest.MonkeyPatch.context() as patch:
        for module in blocks, direct, joins, ranking, sweeps:
            patch.setattr(module, "numpy_pays", lambda products: on_numpy)
        patch.setattr(blocks, "FEW_ROWS", 0)
        patch.setattr(sweeps, "FEW_PRODUCTS", 0)
        patch.setattr(joins, "_small_join", lambda a, b: None)
        yield


def example(name):
    return load_automaton(EXAMPLES / f"{name}.dga")


def example_graphs(name):
    return {graph.id: graph for graph in read_graphs(EXAMPLES / name)}


def oriented(network):
    return Graph("x" * len(network), [tuple(sorted(edge)) for edge in network.edges])


def flower_snark(petals):
    """A cubic graph of small width that has no 3-edge-colouring when ``petals`` is odd."""
    edges = [(4 * i, 4 * i + arm) for i in range(petals) for arm in (1, 2, 3)]
    edges += [(4 * i + arm, 4 * i + 4 + arm) for i in range(petals - 1) for arm in (1, 2, 3)]
    last = 4 * (petals - 1)
    return Graph("x" * 4 * petals, [*edges, (1, last + 1), (2, last + 3), (3, last + 2)])


def star(leaves):
    return Graph("r" + "l" * leaves, [(0, leaf + 1) for leaf in range(leaves)])


def star_automaton(counts):
    """A root with ``counts[i]`` edges in state ``q<i>``, and a leaf for every state."""
    side = ", ".join(f"q{i}{{{count}}}" for i, count in enumerate(counts))
    leaves = "".join(f"{{q{i}}} -[l]-> {{}}\n" for i in range(len(counts)))
    return parse_automaton(f"{{}} -[r]-> {{{side}}}\n{leaves}")
