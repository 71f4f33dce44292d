"""Training, scoring, surprises, samples and substates, through the public interface."""

import math
import random
import statistics
from collections import Counter

import numpy as np
import pytest
from hypothesis import given

import dagmata
from dagmata import Graph, InputError, OutOfTimeError
from dagmata.dags.roles import arcs_of
from dagmata.graph_models.alphabet import CONCEPTS
from dagmata.graph_models.walk import walk
from tests.oracles.derivations import linked
from tests.strategies import linked_graphs


def size(graph):
    return len(arcs_of(graph)[0])


def parsed(tmp_path, text):
    (tmp_path / "g.amr").write_text(text, encoding="utf-8")
    return list(dagmata.read_graphs(tmp_path / "g.amr"))


@given(linked_graphs())
def test_every_graph_has_a_finite_score(model, tiny, graph):
    for each in model, tiny:
        (score,) = each.score_all([graph], surprises=100)
        assert -math.inf < score.log_probability == each.log_probability(graph) < 0
        assert score.nodes == size(graph)
        assert all(0 < s.probability <= s.expected_probability <= 1 for s in score.surprises)


@pytest.mark.parametrize(
    "graph",
    [
        Graph([]),
        Graph(["", "\0", "\ud800", "海", ":r", ":r"], [(0, 4), (4, 5), (5, 1)]),
        Graph(["a", ":r", "b"], [(0, 1), (1, 2)], tops=[1]),
        Graph("a" * 5000, [(n, n + 1) for n in range(4999)]),
        Graph("a" * 5000, [(0, n) for n in range(5000)]),
        dagmata.to_networkx(Graph("ab", [(0, 1), (1, 0)])),
    ],
)
def test_odd_and_large_graphs_have_finite_scores(model, graph):
    assert -math.inf < model.log_probability(graph) < 0


def test_a_score_does_not_depend_on_the_other_graphs(model, bank):
    together = [score.log_probability for score in model.score_all(bank)]
    assert together == list(map(model.log_probability, bank))


def test_an_unknown_label_is_paid_for_by_its_letters_and_once(model):
    short, long, twice, two = (
        model.log_probability(linked(["see-01", *labels], [(0, "ARG0", 1), (0, "ARG1", 2)]))
        for labels in (["cook", "qz"], ["cook", "qzxjv"], ["qzxjv"] * 2, ["qzxjv", "qzxjw"])
    )
    assert short > long + 5
    assert twice > two + 10


@pytest.mark.parametrize(
    ("last_line", "kind", "found", "expected"),
    [
        (":ARG1 (g / sailor))", "label", "sailor", {"net", "sail", "rope"}),
        (":ARG5 (g / net))", "edge", ":ARG5", {":ARG1"}),
    ],
)
def test_the_first_surprise_is_the_slip(model, tmp_path, last_line, kind, found, expected):
    graphs = parsed(tmp_path, f"(m / mend-01\n  :ARG0 (k / keeper)\n  {last_line}\n")
    surprise = next(model.score_all(graphs)).surprises[0]
    assert (surprise.kind, surprise.found) == (kind, found)
    assert surprise.expected in expected
    assert (surprise.file, surprise.line) == (str(tmp_path / "g.amr"), 3)


def test_a_surprise_says_what_differs_from_the_expected(model, tmp_path):
    text = "(s / see-01 :ARG0 s2 :ARG1 (b / boat)) (s / see-01 :ARG0 (c / cook) :ARG1 (b / bote))"
    constant, typo = (score.surprises[0] for score in model.score_all(parsed(tmp_path, text)))
    assert (constant.found, constant.expected) == (":ARG0 to a constant", ":ARG0 to a concept")
    assert str(typo).startswith("(b / bote): bote is new, which has probability")

    roles = dagmata.train_graph_model(linked("ab", [(0, f"r{n}", 1)]) for n in range(50))
    assert next(roles.score_all([linked("a", [])])).surprises[0].expected == "a new role"


def test_a_wrong_target_and_a_missing_edge_are_surprises(model, tmp_path):
    graphs = parsed(tmp_path, "(w / want-01 :ARG0 (s / sailor))")
    stop = next(model.score_all(graphs)).surprises[0]
    assert (stop.kind, stop.text, stop.expected) == ("stop", "(w / want-01)", ":ARG1")
    graph = linked(
        ["want-01", "sailor", "sleep-01"], [(0, "ARG0", 1), (0, "ARG1", 2), (2, "ARG0", 0)]
    )
    surprise = next(model.score_all([graph])).surprises[0]
    assert (surprise.kind, surprise.expected) == ("target", "(v1 / sailor)")


def test_a_repeated_slip_does_not_vouch_for_itself(bank):
    slip = linked(["sleep-01", "rope"], [(0, "ARG0", 1)])
    graphs = [*bank, *[slip] * 12]
    scores = dagmata.find_slips(graphs, folds=3)
    assert len(scores) == len(graphs)
    found = next(score for score in scores if score.graph is slip)
    assert found in scores[:3]
    assert found.surprises[0].text == "(v1 / rope)"
    assert found.log_probability < dagmata.train_graph_model(graphs, 0).log_probability(slip) - 3


def test_slips_are_found_in_networkx_graphs():
    scores = dagmata.find_slips(dagmata.to_networkx(Graph(label)) for label in "ab")
    assert sorted(score.graph.labels for score in scores) == [("a",), ("b",)]


def test_samples_are_like_the_bank(model, bank):
    samples = list(model.sample(2000))
    for measure in size, lambda graph: len(graph.role_nodes) >= size(graph):
        wanted = statistics.mean(map(measure, bank))
        assert statistics.mean(map(measure, samples)) == pytest.approx(wanted, rel=0.15)


def test_samples_follow_the_seed_and_the_conditions(model):
    assert list(model.sample(5, 1)) == list(model.sample(900, 1))[:5] != list(model.sample(5, 2))
    graphs = model.sample(30, min_nodes=6, max_nodes=7, where=lambda g: "gull" in g.labels)
    assert {(size(graph), "gull" in graph.labels) for graph in graphs} == {(6, True), (7, True)}
    with pytest.raises(OutOfTimeError):
        next(model.sample(where=lambda graph: False, timeout=0.05))
    with pytest.raises(InputError, match="at least 5 nodes and at most 4"):
        model.sample(min_nodes=5, max_nodes=4)


def test_cutting_a_large_draw_short_leaves_the_others_their_shares(model):
    cut = Counter(map(size, model.sample(2000, max_nodes=5)))
    whole = Counter(map(size, model.sample(2000, where=lambda graph: size(graph) <= 5)))
    assert len(cut) > 1
    assert all(abs(cut[nodes] - whole[nodes]) < 100 for nodes in cut | whole)
    outcomes, questions = np.zeros(5000, np.int64), model.parameters.alphabet.questions
    quantiles = np.random.default_rng(0).random(len(outcomes))
    walk(model.parameters.predictor, outcomes, quantiles, most_labels=5)
    labels = np.cumsum(outcomes >= questions.bounds[CONCEPTS])
    assert np.diff(labels[questions.ends(outcomes)]).max() == 6


def agreeing(count, agree):
    """A late role repeats an early label, or not. No context sees it past the nodes between."""
    chance = random.Random(count)
    for _ in range(count):
        early, other = chance.choices("xy", k=2)
        links = [(0, "a", 1), (0, "b", 2), (2, "r", 3), (2, "s", 4)]
        late = 0, early if agree else other, 5
        yield linked(["top", early, "p", "q", "q", "end"], [*links, late])


def test_states_are_split_only_where_that_helps():
    split, unsplit = (dagmata.train_graph_model(agreeing(300, True), cycles) for cycles in (3, 0))
    new = list(agreeing(50, True))
    assert sum(map(split.log_probability, new)) > sum(map(unsplit.log_probability, new)) + 20
    assert {state.next[0][0] for state in split.substates("top")} >= {":x end", ":y end"}
    assert dagmata.train_graph_model(agreeing(300, False)).grammar.cycle == 0


def test_a_bank_given_twice_still_expects_new_graphs():
    chance, links = random.Random(0), [(0, "r", 1), (0, "s", 2), (2, "r", 3)]
    graphs = [
        linked([f"w{int(chance.paretovariate(0.5))}" for _ in "abcd"], links) for _ in range(201)
    ]
    once, twice = (
        sum(score.bits for score in dagmata.train_graph_model(bank).score_all(graphs[101:]))
        for bank in (graphs[:101], graphs[:101] * 2)
    )
    assert twice < 1.25 * once


def test_training_refuses_what_it_cannot_do(bank):
    with pytest.raises(InputError, match="no graphs"):
        dagmata.train_graph_model([])
    with pytest.raises(InputError, match="0 or more"):
        dagmata.train_graph_model(bank, -1)
    with pytest.raises(InputError, match="2 different graphs"):
        dagmata.find_slips(bank[:1] * 5)
