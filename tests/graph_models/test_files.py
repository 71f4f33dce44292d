"""Files of models of graphs."""

import json
import random

import numpy as np
import pytest

import dagmata
from dagmata import InputError
from tests.paths import EXAMPLES, ROOT

STORED = ROOT / "tests" / "data" / "models" / "graphs-v1"


def test_the_same_seed_gives_the_same_file_and_the_file_the_same_model(model, bank, tmp_path):
    first, second = tmp_path / "a.model", tmp_path / "b.model"
    dagmata.save_model(model, first)
    dagmata.save_model(dagmata.train_graph_model(bank), second)
    assert first.read_bytes() == second.read_bytes()
    loaded = dagmata.load_model(first)
    assert list(loaded.score_all(bank)) == list(model.score_all(bank))
    assert list(loaded.sample(50)) == list(model.sample(50))
    assert (loaded.substates(), loaded.reports) == (model.substates(), model.reports)


def test_a_stored_model_of_version_1_gives_the_scores_that_it_gave():
    model = dagmata.load_model(STORED.with_suffix(".model"))
    assert model.grammar.cycle > 0
    graphs = list(dagmata.read_graphs(STORED.with_suffix(".amr")))
    expected = [float(graph.metadata["log-probability"]) for graph in graphs]
    assert list(map(model.log_probability, graphs)) == pytest.approx(expected, abs=1e-4)


@pytest.fixture
def parts():
    with np.load(STORED.with_suffix(".model"), allow_pickle=False) as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop("header").tobytes()), arrays


def reloaded(header, arrays, folder):
    np.savez(folder / "m.npz", header=np.frombuffer(json.dumps(header).encode(), "u1"), **arrays)
    return dagmata.load_model(folder / "m.npz")


def test_a_later_version_asks_for_an_upgrade(parts, tmp_path):
    header, arrays = parts
    with pytest.raises(InputError, match="version 2; upgrade"):
        reloaded(header | {"version": 2}, arrays, tmp_path)


@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_damaged_model_is_refused_or_still_a_model(parts, tmp_path):
    header, arrays = parts
    chance, changes = random.Random(0), []
    for name, array in arrays.items():
        changes.append((header, arrays | {name: array[:-1]}))
        for value in -1, 2**40, np.nan:
            wrong = array.astype(np.result_type(array, np.array(value)))
            wrong.flat[chance.randrange(array.size)] = value
            changes.append((header, arrays | {name: wrong}))
    for name in header:
        changes += [(header | {name: value}, arrays) for value in (None, -1, [], ["d"], [[0]])]
    graphs, refused = list(dagmata.read_graphs(EXAMPLES / "harbour.amr")), 0
    for change in changes:
        try:
            model = reloaded(*change, tmp_path)
        except InputError:
            refused += 1
            continue
        assert all(-np.inf < score.log_probability < 0 for score in model.score_all(graphs))
    assert refused > 0.8 * len(changes)
