import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings

import dagmata
from dagmata import InputError, Settings, Tree, read_trees, train, train_cycles
from dagmata.learning import likelihood
from tests.oracles import grammars as oracle
from tests.paths import EXAMPLES, INPUTS

TREES = list(read_trees(EXAMPLES / "harbour.mrg"))
QUICK = {"split_iterations": 12, "merge_iterations": 3}


def saved(model, path):
    dagmata.save_model(model, path)
    return path.read_bytes()


def test_splitting_learns_what_one_state_cannot_say():
    grammar = dagmata.load_grammar(EXAMPLES / "pairs.rtg")
    model = train(read_trees(EXAMPLES / "pairs.trees"), 2, Settings.bare(mu=0.5), grammar=grammar)
    assert [report.states for report in model.reports] == [2, 3, 3]
    assert model.reports[-1].log_likelihood == pytest.approx(3 * math.log(0.6) + 2 * math.log(0.4))


@settings(max_examples=25)
@given(oracle.grammars_with_corpora())
def test_figure_one_on_any_grammar(case):
    grammar, corpus = case
    model = train(corpus, 1, Settings.bare(noise=0.5, **QUICK), grammar=grammar)
    before, after = model.reports
    assert after.iterations["split"][0] == pytest.approx(before.log_likelihood)
    for trace in after.iterations.values():
        assert all(b >= a - 1e-9 for a, b in pairwise(trace))
    result = model.to_grammar()
    assert result.is_proper
    scores = dagmata.score_all(result, corpus)
    assert np.dot(scores, list(corpus.values())) == pytest.approx(after.log_likelihood)


def test_the_exported_grammar_has_the_reported_likelihood(tmp_path):
    model = train(TREES, 3, Settings(rare=2, grammars=2))
    dagmata.save_grammar(model.to_grammar(1), tmp_path / "g.rtg")
    grammar = dagmata.load_grammar(tmp_path / "g.rtg")
    assert grammar.is_proper
    total = sum(dagmata.score_all(grammar, map(dagmata.binarize, TREES)))
    assert total == pytest.approx(model.reports[-1].log_likelihood)
    assert len(model.to_grammar(cycle=1).states) == model.reports[2].states


def test_the_model_does_not_depend_on_jobs(tmp_path, monkeypatch):
    monkeypatch.setattr(likelihood, "_NODES_WORTH_SHARING", 1)
    whole = train(TREES, 2).reports[-1].log_likelihood
    monkeypatch.setattr(likelihood, "_NODES_IN_TWO_SHARDS", 100)
    one, three = (train(TREES, 2, jobs=jobs) for jobs in (1, 3))
    assert saved(one, tmp_path / "m") == saved(three, tmp_path / "m")
    assert one.reports[-1].log_likelihood == pytest.approx(whole, rel=0.05)
    assert one.reports != train(TREES, 2, Settings(seed=1)).reports


def test_resuming_gives_the_unbroken_result(tmp_path):
    path, data = tmp_path / "m", {"corpus": TREES[4:], "held_out": TREES[:4]}
    unbroken = saved(train(cycles=4, **data), path)
    dagmata.save_model(train(cycles=3, **data), path)
    earlier = dagmata.load_model(path)
    *_, resumed = train_cycles(cycles=4, resume=earlier, **data)
    assert saved(resumed, path) == unbroken
    with pytest.raises(InputError, match="other trees"):
        next(train_cycles(TREES, 4, resume=earlier))
    with pytest.raises(InputError, match="seed = 0"):
        next(train_cycles(cycles=4, settings=Settings(seed=5), resume=earlier, **data))


OTHER = dagmata.parse_tree("(S (INTJ (UH Ahoy)) (NP (NN-X lantern) (JJ new)) (VP (VBD sank)))")


@pytest.mark.parametrize("grammars", [1, 2])
def test_a_model_goes_on_with_only_the_new_trees_and_forgets_nothing(grammars, tmp_path):
    earlier = train(
        TREES[:12],
        2,
        Settings(rare=1, grammars=grammars, merge_iterations=300, smooth_iterations=0, backoff=0),
    )
    new = [*TREES[12:], OTHER]
    dagmata.save_model(train(new, start=earlier, held_out=TREES[:2]), tmp_path / "m")
    model = dagmata.load_model(tmp_path / "m")
    assert [report.cycle for report in model.reports] == sorted([0, 1, 2] * grammars)
    assert model.grammars[0].paths[: len(earlier.grammars[0].paths)] == earlier.grammars[0].paths
    assert model.to_grammar().is_proper
    # Whatever the substates, the counts of the unsplit rules are those of all the trees.
    whole = train([*TREES, OTHER], 0)
    assert model.treebank.lexicon.counts == whole.treebank.lexicon.counts
    ours, wanted = (
        {(rule.state, rule.tree): rule.weight for rule in each.to_grammar(cycle=0).rules}
        for each in (model, whole)
    )
    assert ours == pytest.approx(wanted, abs=1e-4)
    assert sum(dagmata.score_all(model, TREES)) > sum(dagmata.score_all(whole, TREES))
    with pytest.raises(InputError, match="give its own trees"):
        train(new, 3, start=earlier)
    with pytest.raises(InputError, match="other trees"):
        train(new, 3, held_out=TREES[:2], resume=model)


def test_a_model_goes_on_with_its_own_trees_and_more_and_counts_none_twice():
    earlier, trees = train(TREES[:12], 1), [OTHER, *TREES]
    model = train(trees, 3, start=earlier)
    assert model.treebank.lexicon.counts == train(trees, 0).treebank.lexicon.counts
    assert [report.cycle for report in model.reports] == [0, 1, 2, 3]
    assert train(trees, 3, resume=train(trees, 2, start=earlier)).reports == model.reports
    with pytest.raises(InputError, match="function_tags = False"):
        train(trees, 3, Settings(function_tags=True), start=earlier)
    with pytest.raises(InputError, match="not binarised"):
        train(trees, start=train(trees, 0, Settings.bare()))


def test_held_out_trees_choose_mu_and_the_cycle():
    def run(cycles, *mu):
        return train(TREES[4:], cycles, Settings(mu=mu, rare=1), held_out=TREES[:4])

    alone = {mu: run(1, mu).reports[1].held_out_log_likelihood for mu in (0, 0.01, 1)}
    assert len(set(alone.values())) == 3
    assert run(1, *alone).reports[1].mu == max(alone, key=alone.get)
    model = run(5, 1)
    best = max(model.reports, key=lambda report: report.held_out_log_likelihood)
    assert model.cycle == best.cycle < model.cycles_done


@pytest.mark.parametrize(
    ("changes", "split_states", "states"),
    [
        ({"mu": 0}, 29, 15),
        ({"merge_fraction": 0}, 29, 29),
        ({"merge_fraction": 1}, 29, 15),
        ({"merge_fraction": 0.5, "exact": False}, 29, 22),
        ({"merge_fraction": 0, "split_fraction": 0.25}, 19, 19),
    ],
)
def test_how_many_states_are_split_and_merged(changes, split_states, states):
    before, after = train(TREES[:8] + TREES[14:16], 1, Settings(**changes, **QUICK)).reports
    assert (before.states, after.split_states, after.states) == (15, split_states, states)


@pytest.mark.parametrize("path", sorted(INPUTS.glob("*.mrg")), ids=lambda path: path.stem)
def test_awkward_treebanks_train(path):
    trees = list(read_trees(path, on_error=lambda error: None))
    notes = []
    *_, model = train_cycles(trees, 1, Settings(**QUICK), on_note=notes.append)
    assert bool(notes) == (path.stem in ("empty_parse", "traces_and_function_tags"))
    assert all(x > -math.inf for x in dagmata.score_all(model, [t for t in trees if t.tokens]))


def test_substates_tell_subjects_from_objects():
    model = train(TREES, 2, Settings(rare=0, merge_fraction=0))
    likeliest = {state.words[0][0] for state in dagmata.substates(model, ["PRP"])}
    assert likeliest & {"She", "He", "They"}
    assert likeliest & {"her", "him", "them"}


def test_phrases_and_tags_are_smoothed_by_their_own_amounts():
    def weights(**amounts):
        chosen = Settings(
            merge_fraction=0, smooth_iterations=1, backoff=0, prune=0, **amounts, **QUICK
        )
        earlier = train(TREES, 1, replace(chosen, smooth_rules=0, smooth_words=0))
        *_, model = train_cycles(TREES, 2, resume=replace(earlier, settings=chosen))
        return {(rule.state, rule.tree): rule.weight for rule in model.to_grammar().rules}

    plain, smoothed = weights(smooth_rules=0, smooth_words=0), weights(smooth_words=0.25)
    for (state, tree), weight in smoothed.items():
        sibling = state[:-1] + {"0": "1", "1": "0"}.get(state[-1], state[-1])
        amount = 0.01 if "_" in tree.labels[-1] else 0.25
        wanted = (1 - amount) * plain.get((state, tree), 0) + amount * plain.get((sibling, tree), 0)
        assert weight == pytest.approx(wanted)
    assert smoothed != pytest.approx(plain)


def test_progress_counts_updates():
    done, chosen = [], Settings(grammars=2, **QUICK)
    model = train(TREES, 2, chosen, progress=done.append)
    assert sum(done) == 2 * chosen.updates_per_cycle == 2 * 2 * 21
    done.clear()
    dagmata.em(model.to_grammar(), map(dagmata.binarize, TREES), 3, progress=done.append)
    assert sum(done) == 3


def test_unusable_input_is_named():
    with pytest.raises(InputError, match="no tag"):
        train([Tree.of("NP", "a", "bell")])
    with pytest.raises(InputError, match="no trees"):
        train([])
    with pytest.raises(InputError, match="needs held-out"):
        train(TREES, 1, Settings(mu=(0.1, 0.5)))
    with pytest.raises(InputError, match="mu must be"):
        Settings(mu=math.nan)


def test_pruning_rules_out_no_tree():
    texts = ["(S (X (A a)) (X (B b)))", "(S (X (B b)) (X (A a)))"]
    seen, unseen = map(dagmata.parse_tree, texts)
    model = dagmata.train([seen] * 9, 1, Settings(smooth_iterations=0, merge_fraction=0, backoff=0))
    unsplit = dagmata.train([seen] * 9, 0)
    assert dagmata.score(model, unseen) >= dagmata.score(unsplit, unseen) + math.log(0.99e-6)
    assert dagmata.score(model, unseen) < dagmata.score(unsplit, unseen) - 10


def test_settings_from_numpy_can_be_saved(tmp_path):
    settings = Settings(seed=np.int64(3), mu=np.array([0.5]))
    dagmata.save_model(
        dagmata.train([dagmata.parse_tree("(S (A a))")], 0, settings), tmp_path / "m"
    )
    assert dagmata.load_model(tmp_path / "m").settings == Settings(seed=3, mu=0.5)
