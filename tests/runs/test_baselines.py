"""The benchmarks' baselines read the same graphs and automata as dagmata, and answer alike."""

import math

import pytest

import dagmata
from benchmarks import baselines, workloads
from tests.paths import EXAMPLES


@pytest.fixture(scope="module")
def cases():
    """An index, and each graph as the baselines read it, with its exact weighing."""
    seen = list(dagmata.read_graphs(EXAMPLES / "harbour.amr"))
    automaton = workloads.split_automaton(seen, k=2, seed=0)
    index = baselines.Index(dagmata.format_automaton(automaton).splitlines())
    pairs = []
    for path in EXAMPLES / "harbour.amr", EXAMPLES / "harbour-new.amr":
        weighed = dagmata.weigh_all(automaton, dagmata.read_graphs(path), exact=True)
        pairs += zip(baselines.read_penman(path.read_text("utf-8")), weighed, strict=True)
    assert {result.verdict for _, result in pairs} == {"accepted", "rejected"}
    return index, pairs


def test_python_sat_gives_the_same_verdicts(cases):
    for graph, result in cases[1]:
        assert (baselines.sat_recognize(cases[0], graph) is not None) == bool(result)


def test_opt_einsum_gives_the_same_weights(cases):
    pytest.importorskip("opt_einsum")
    for graph, result in cases[1]:
        assert math.isclose(baselines.einsum_weigh(cases[0], graph), result.log_weight)


def test_ganak_gives_the_same_counts(cases):
    pytest.importorskip("pyganak")
    for graph, result in cases[1]:
        assert baselines.ganak_count(cases[0], graph) == result.runs
