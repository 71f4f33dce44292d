"""The whole layer on hypergraphs that come from no tree: words, cut into pieces in every way."""

import math
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagmata.learning.cycles import Trainer
from dagmata.learning.hypergraph import Hypergraph
from dagmata.learning.likelihood import Likelihood
from dagmata.learning.settings import CycleSettings
from dagmata.learning.table import Backbone, RuleTable, Schema

# A word is a row of pieces, and the state after each piece is hidden.
PIECES = ["a", "b", "ab"]
BACKBONE = Backbone(
    ("word", "rest"),
    (Schema(0, ("^", 1)), Schema(1, ("$",)), *(Schema(1, (piece, 1)) for piece in PIECES)),
)
UNSPLIT = RuleTable.unsplit(BACKBONE, np.array([1, 0.25, 0.25, 0.25, 0.25]))
PLAIN = CycleSettings(noise=0.5, merge_fraction=0, smooth_iterations=0, prune=0)


def derive(words, share):
    symbols, edges, roots = [], [], []
    for word in words:
        first = len(symbols)
        symbols += [1] * (len(word) + 1) + [0]
        edges.append((first, 1, []))
        for left in range(1, len(word) + 1):
            for schema, piece in enumerate(PIECES, 2):
                if word[-left:].startswith(piece):
                    edges.append((first + left, schema, [first + left - len(piece)]))
        roots.append(len(symbols) - 1)
        edges.append((roots[-1], 0, [roots[-1] - 1]))
    heads, schemas, tails = zip(*edges, strict=True)
    ranks, flat = list(map(len, tails)), [tail for some in tails for tail in some]
    return Hypergraph.of(symbols, heads, schemas, ranks, flat, [0] * len(edges)), np.array(roots)


def likelihood_of(counts):
    return Likelihood(derive, list(counts), list(counts.values()), sum(map(len, counts)))


def probability(table, word):
    rules = list(zip(table.schema, table.substates, table.weights, strict=True))

    @cache
    def weight(symbol, substate, text):
        total = 0.0
        for number, substates, factor in rules:
            head, (piece, *tails), _, _ = BACKBONE.schemas[number]
            if (head, substates[0]) == (symbol, substate) and text.startswith(piece):
                total += factor * (weight(1, substates[1], text[len(piece) :]) if tails else 1)
        return total

    return weight(0, 0, f"^{word}$")


def trained(trainer, cycles):
    *_, last = trainer.cycles(trainer.start(UNSPLIT), cycles)
    return last


@given(st.dictionaries(st.text("ab", max_size=5), st.integers(1, 4), min_size=1), st.booleans())
def test_em_never_loses_and_reports_the_true_likelihood(counts, exact):
    settings = replace(PLAIN, split_iterations=4, merge_iterations=2, merge_fraction=0.5)
    training = trained(Trainer(likelihood_of(counts), replace(settings, exact=exact)), 2)
    table, report = training.member().table, training.reports[-1]
    wanted = sum(n * math.log(probability(table, word)) for word, n in counts.items())
    assert report.log_likelihood == pytest.approx(wanted, abs=1e-9)
    for trace in report.iterations.values():
        assert all(b >= a - 1e-9 for a, b in pairwise(trace))


def test_splitting_learns_what_one_state_cannot_say():
    done = []
    training = trained(Trainer(likelihood_of({"ba": 3}), PLAIN, progress=done.append), 3)
    assert training.reports[0].log_likelihood < -9
    assert probability(training.member().table, "ba") == pytest.approx(1)
    assert sum(done) == 3 * PLAIN.updates_per_cycle


def test_a_judge_keeps_the_cycle_that_held_out_data_prefers():
    held_out = likelihood_of({"bbaab": 1})
    settings = replace(PLAIN, smooth_iterations=2)
    trainer = Trainer(likelihood_of({"ba": 3}), settings, lambda grammar: held_out(grammar.table))
    training = trained(trainer, 2)
    assert (training.cycle, training.cycles_done) == (0, 2)


def test_a_client_may_bring_its_own_m_step():
    def add_one(table, counts):
        return replace(table, weights=(counts + 1) / table.per_state(counts + 1)[table.states()])

    settings = CycleSettings(split_fraction=0)
    table = trained(Trainer(likelihood_of({"ba": 2}), settings, m_step=add_one), 1).member().table
    assert table.weights == pytest.approx([1, 0.3, 0.3, 0.3, 0.1])
