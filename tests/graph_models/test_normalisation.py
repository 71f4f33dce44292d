"""The scores are probabilities, and the sampler draws by them."""

import math
from collections import Counter
from dataclasses import replace
from itertools import combinations_with_replacement, islice, product
from random import Random

import numpy as np
import pytest

import dagmata
from dagmata.graph_models import pointers
from dagmata.graph_models import tokens as t
from dagmata.graph_models.alphabet import EDGES
from dagmata.graph_models.parameters import Parameters
from dagmata.graph_models.sampling import draw
from dagmata.graph_models.spanning import derivation_of
from dagmata.graph_models.spelling import Speller
from dagmata.graph_models.walk import SCORE, walk
from tests.oracles.derivations import all_derivations, distinct, key, linked

DRAWS = 20_000


def small_graphs(most_nodes, most_edges):
    """One of each graph over the concepts a and b, with or without a top, whole or in pieces."""
    found = {}
    for size, edges in product(range(most_nodes + 1), range(most_edges + 1)):
        pairs = [(s, "r", target) for s, target in product(range(size), repeat=2)]
        for labels, links in product(
            product("ab", repeat=size), combinations_with_replacement(pairs, edges)
        ):
            for tops in {(), tuple(range(size))[:1]}:
                graph = linked(labels, links, tops)
                found.setdefault(key(derivation_of(graph)), graph)
    return list(found.values())


def test_all_small_graphs_sum_to_at_most_one(tiny):
    scores = tiny.score_all(small_graphs(3, 3), surprises=0)
    assert 0.5 < sum(math.exp(score.log_probability) for score in scores) <= 1


def respelled(derivations, known):
    """An unknown label can be spelled after the escape of any group in its menu."""

    def spellings(token):
        if token in known or token < t.FRAME:
            return [token]
        return [group + token[1:] for menu in t.MENUS if token[0] in menu for group in menu]

    for each in derivations:
        for tokens in product(*map(spellings, each.tokens)):
            yield each._replace(tokens=list(tokens))


def test_samples_occur_as_often_as_all_their_derivations_say(tiny):
    graphs, seen = {}, Counter()
    for graph in tiny.sample(DRAWS, seed=1, min_nodes=0):
        graphs[name := key(derivation_of(graph))] = graph
        seen[name] += 1
    exact = inexact = 0
    for name, count in seen.items():
        graph = graphs[name]
        if count < 15 or len(graph.tops) != 1 or not graph.is_connected:
            continue
        scored = math.exp(tiny.log_probability(graph))
        derivations = distinct(respelled(all_derivations(graph), tiny.parameters.alphabet.known))
        true = np.exp(tiny.parameters.score(derivations).log_probabilities).sum()
        assert abs(count - DRAWS * true) < 4.5 * math.sqrt(count)
        if len(derivations) == 1:
            assert scored == pytest.approx(true)
            exact += 1
        else:
            assert scored < true
            inexact += 1
    assert exact > 10
    assert inexact > 2


def test_the_chances_of_the_next_token_sum_to_one(model):
    predictor = model.parameters.predictor
    questions = predictor.questions
    for derivation in islice(draw(model.parameters, 3), 4):
        outcomes = model.parameters.alphabet.encode(derivation.tokens)
        for now, outcome in enumerate(outcomes):
            menu = np.searchsorted(questions.bounds, outcome, "right") - 1
            total = 0.0
            for other in range(*questions.bounds[menu : menu + 2]):
                # Stops that are never read leave room for the nodes that are still open.
                tokens = np.r_[outcomes[:now], other, [questions.bounds[EDGES + 1] - 1] * (now + 1)]
                trace = walk(predictor, tokens, np.full(now + 1, SCORE))
                total += trace.probabilities[now] * (trace.expected[now] == other)
            assert total == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("size", [5, pointers.WINDOW + 40])
def test_the_chances_of_a_pointer_s_targets_sum_to_one(tiny, size):
    chain = [(node, "r", node + 1) for node in range(size - 1)]
    derivation = derivation_of(linked("a" * size, [*chain, (size // 2, "r", 0)]))
    scored = tiny.parameters.score([derivation])

    def chosen(given):
        return pointers.choose(tiny.parameters.pointer_weights, scored.pointers, np.array([given]))

    chances = np.array([chosen(target).probabilities[0] for target in range(1, size + 1)])
    assert chances.sum() == pytest.approx(1)
    drawn = [chosen((step + 0.5) / 1000).targets[0] for step in range(1000)]
    assert np.bincount(drawn, minlength=size + 1)[1:] == pytest.approx(1000 * chances, abs=1)


def test_unknown_tokens_are_drawn_as_they_are_scored():
    speller, chance = Speller([t.WORD + text for text in ("a", "ab", "b", "bb")]), Random(0)
    drawn = Counter(speller.draw(t.WORD, ["gnew"], chance) for _ in range(DRAWS))
    assert "ga" not in drawn
    for token, count in drawn.most_common(8):
        probability = math.exp(speller.log_probability(t.WORD, token, 1, token == "gnew"))
        assert abs(count - DRAWS * probability) < 4.5 * math.sqrt(count)


def test_trees_end_even_if_the_mixer_would_never_stop(tiny):
    mixers = np.zeros_like(tiny.parameters.predictor.mixers)
    mixers[:, 0], mixers[:, 16] = 1, -100
    predictor = tiny.parameters.predictor._replace(mixers=mixers)
    parameters = Parameters(tiny.parameters.alphabet, predictor, tiny.parameters.pointer_weights)
    for graph in replace(tiny, parameters=parameters).sample(5):
        assert predictor.horizon / 2 < len(graph.labels) < 100 * predictor.horizon


def test_a_bank_of_one_graph_gives_a_distribution():
    model = dagmata.train_graph_model([linked("ab", [(0, "r", 1)])])
    assert 0 < sum(math.exp(s.log_probability) for s in model.score_all(small_graphs(2, 2))) <= 1
    assert len(list(model.sample(200))) == 200
