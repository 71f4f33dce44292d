import pytest

import dagmata
from dagmata.cli import tree_scores
from tests.cli.corpora import write_corpora
from tests.paths import EXAMPLES


@pytest.fixture(scope="session")
def small_model():
    return dagmata.train(dagmata.read_trees(EXAMPLES / "harbour.mrg"), 0)


@pytest.fixture
def files(tmp_path, monkeypatch, small_model):
    """Work in a folder with a file of each kind; call the result to see what the folder holds."""
    monkeypatch.chdir(tmp_path)
    for name, example in {
        "a.dga": "binary-trees.dga",
        "b.amr": "harbour.amr",
        "x.mrp": "example2.mrp",
        "g.rtg": "ropes.rtg",
        "t.trees": "ropes.trees",
        "p.mrg": "harbour.mrg",
    }.items():
        (tmp_path / name).write_bytes((EXAMPLES / example).read_bytes())
    dagmata.save_model(small_model, "m.model")
    return lambda: {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


@pytest.fixture(scope="session")
def corpora_folder(tmp_path_factory):
    write_corpora(folder := tmp_path_factory.mktemp("corpora"))
    return folder


@pytest.fixture
def corpora(corpora_folder, monkeypatch):
    """Work in the folder that the commands of `tests.cli.corpora` need."""
    monkeypatch.chdir(corpora_folder)
    monkeypatch.setattr(tree_scores, "_TREES_FOR_A_MODEL", 20)
    monkeypatch.setattr(tree_scores, "_TREES_FOR_A_GRAMMAR", 20)
