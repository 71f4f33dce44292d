"""MRP, and what conversion keeps and names."""

import json
import pickle
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dagmata
from dagmata import Graph, InputError, read_graphs
from tests import strategies
from tests.formats.graph_files import SAMPLES, converted, sample, scan, triples, whole
from tests.paths import INPUTS

FILES = [*sorted(SAMPLES.iterdir()), *INPUTS.glob("*.mrp"), *INPUTS.glob("*.conllu")]
RECORD = {
    "id": "7",
    "flavor": 1,
    "framework": "ptg",
    "version": 1.1,
    "time": "2020-06-01 (10:00)",
    "input": "Gulls cry",
    "targets": ["ptg", {"a": None}],
    "tops": [9, 4],
    "nodes": [
        {"id": 4, "anchors": [{"from": 0, "to": 5}]},
        {"id": 9, "label": 3, "properties": ["p", "p", "q"], "values": [True, '"a"', "e\u0301"]},
    ],
    "edges": [
        {"id": 0, "source": 9, "target": 4, "label": "A", "attributes": ["r"], "values": [True]},
        {"source": 9, "target": 4, "attributes": ["member"], "values": [1]},
        {"source": 4, "target": 9, "label": "x-of", "normal": "y"},
        {"source": 4, "target": 9, "label": "x-of"},
    ],
}


def records(path):
    return list(map(json.loads, path.read_bytes().splitlines()))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_mrp_networkx_and_workers_get_the_whole_graph(tmp_path, path):
    graphs = list(read_graphs(path))
    for copies in (
        pickle.loads(pickle.dumps(graphs)),
        converted(graphs, tmp_path / "a.mrp", on_loss=pytest.fail),
        [dagmata.from_networkx(dagmata.to_networkx(graph)) for graph in graphs],
    ):
        assert list(map(whole, copies)) == list(map(whole, graphs))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_mrp_has_what_mtool_requires(tmp_path, path):
    dagmata.write_graphs(read_graphs(path), tmp_path / "a.mrp")
    for record in records(tmp_path / "a.mrp"):
        assert (record["framework"], record["flavor"]) in {("amr", 2), ("dm", 0), ("ud", 0)}
        assert record["id"] > "" < record["input"]
        assert datetime.strptime(record["time"], "%Y-%m-%d")
        ids = {node["id"] for node in record["nodes"] if type(node["id"]) is int}
        ends = [edge[end] for edge in record["edges"] for end in ("source", "target")]
        assert len(ids) == len(record["nodes"])
        assert ids >= {*record["tops"], *ends}


def test_mrp_to_mrp_changes_nothing(tmp_path):
    (graph,) = scan(tmp_path, "a.mrp", json.dumps(RECORD))
    assert json.loads(dagmata.format_graph(graph)) == RECORD
    assert graph.describe(0) == "(4 Gulls / _)"


@pytest.mark.parametrize("entry", ["flavor 2", "flavor 1", "version 0.9", "tops 3", "time noon"])
def test_metadata_under_a_key_of_mrp_comes_back(tmp_path, entry):
    (graph,) = scan(tmp_path, "a.amr", f"# ::{entry}\n(f / fog)")
    assert converted([graph], tmp_path / "a.mrp")[0].metadata == dict([entry.split()])


def test_real_mrp_to_mrp_changes_nothing(shared, tmp_path):
    bank = shared / "data/mrp/lpps.mrp"
    dagmata.write_graphs(read_graphs(bank), tmp_path / "a.mrp")
    assert records(tmp_path / "a.mrp") == [{"edges": []} | record for record in records(bank)]


texts = st.sampled_from(["a", ":r", "::r", ":r-of", ":", "-", '"b"', "b c", "", "1"])


@st.composite
def any_graphs(draw):
    bare = draw(strategies.graphs(cyclic=True, most_edges=3))
    labels = [draw(texts) for _ in bare.labels]
    nodes = st.integers(0, len(labels) - 1)
    edges = list(bare.edges[: draw(st.integers(0, 3))])
    size = len(labels)
    for source, role, target in draw(st.lists(st.tuples(nodes, texts, nodes), max_size=4)):
        edges += (source, len(labels)), (len(labels), target)
        labels.append(role)
    return Graph(
        labels,
        draw(st.permutations(edges)) if draw(st.booleans()) else edges,
        "g",
        tops=draw(st.lists(nodes, max_size=2, unique=True)),
        constants=draw(st.sets(nodes)),
        role_nodes=range(size, len(labels)),
        framework=draw(st.sampled_from([None, "amr", "dm"])),
    )


@given(any_graphs())
def test_any_graph_reads_back_from_mrp_with_its_numbering(tmp_path_factory, graph):
    (copy,) = converted([graph], tmp_path_factory.getbasetemp() / "a.mrp")
    assert (copy, whole(copy)[3]) == (graph, whole(graph)[3])


@given(any_graphs())
def test_penman_keeps_a_graph_or_says_what_it_lost(tmp_path_factory, graph):
    losses, errors = [], []
    path = tmp_path_factory.getbasetemp() / "a.amr"
    copies = converted([graph], path, on_loss=losses.append, on_error=errors.append)
    assert len(copies) + len(errors) == 1
    if copies and not losses:
        assert triples(*copies) == triples(graph)
        if graph.tops:
            assert copies[0].labels[copies[0].top] == graph.labels[graph.top]
            assert len(copies[0].constants) == len(graph.constants)


def test_one_amr_is_one_graph_in_either_format(tmp_path):
    automaton = dagmata.induce(sample("to-mtool.amr"))
    assert dagmata.recognize(automaton, *sample("same-amr.mrp"))
    record = json.loads(dagmata.format_graph(*sample("to-mtool.amr")))
    assert [node.get("values") for node in record["nodes"]] == [["-"], None, ["Ann"]]
    nodes = [{"id": 0, "label": "boy"}, {"id": 1, "label": "go"}]
    edges = [{"source": 0, "target": 1, "label": "ARG0-of"}]
    line = json.dumps({"framework": "amr", "nodes": nodes, "edges": edges})
    assert triples(*scan(tmp_path, "a.mrp", line)) == [("go", "ARG0", "boy")]


def test_the_amrs_of_the_shared_task_are_those_of_the_bank(shared):
    bank = list(read_graphs(shared / "data/amr/amr-bank-struct-v1.6.txt"))
    amrs = [g for g in read_graphs(shared / "data/mrp/lpps.mrp") if g.framework == "amr"]
    assert len(amrs) == 100
    for amr in amrs:
        original = bank[int(amr.id[1:-1]) - 1]
        assert triples(amr) == [triple for triple in triples(original) if triple[1] != "wiki"]


def test_mrp_becomes_penman_with_its_top_sentence_and_constants():
    graphs = sample("top.mrp") + sample("constants.mrp")
    written = [dagmata.format_graph(graph, "penman", on_loss=pytest.fail) for graph in graphs]
    assert [" ".join(text.split()) for text in written] == [
        '# ::id g # ::snt boy wants (v1 / want-01 :ARG0 (v0 / boy) :polarity - :name "Tom")',
        '# ::id a (v0 / date-entity :time "6:30")',
        '# ::id b (v0 / name :op1 "Ann")',
    ]


def test_mrp_of_bare_nodes_and_edges_is_read_as_it_stands(tmp_path):
    nodes = [{"id": n, "label": label} for n, label in enumerate(["a", '"Ann"', "5"])]
    edges = [{"source": 0, "target": n, "label": role} for n, role in [(1, "op1"), (2, "x-of")]]
    (graph,) = scan(tmp_path, "a.mrp", json.dumps({"nodes": nodes, "edges": edges}))
    assert triples(graph) == [("a", "op1", '"Ann"'), ("a", "x-of", "5")]
    nodes[1]["label"] = ":r"
    edges = [{"source": 0, "target": 1}, {"source": 1, "target": 2}]
    (graph,) = scan(tmp_path, "a.mrp", json.dumps({"nodes": nodes, "edges": edges}))
    assert graph.role_nodes == {1}


def test_an_edited_placeholder_or_value_counts(tmp_path):
    line = dagmata.format_graph(sample("roundtrip.amr")[2])
    edited = line.replace('"input": "_"', '"input": "Rome"', 1).replace('["Paris"]', '["Rome"]')
    before, after = scan(tmp_path, "a.mrp", f"{line}\n{edited}")
    assert (before.sentence, before.labels[1]) == (None, "Paris")
    assert (after.sentence, after.labels[1]) == ("Rome", '"Rome"')


def test_each_kind_of_loss_is_named_once(tmp_path):
    graphs = sample("smiley.conllu", label="form") * 3
    with pytest.warns(UserWarning, match="PENMAN") as caught:
        (copy, *_) = converted(graphs, tmp_path / "a.amr")
    assert [str(warning.message).rpartition(": ")[2] for warning in caught] == [
        "form, lemma, upos, xpos, head, deprel, deps",
        '":)"',
    ]
    assert (copy.id, triples(copy)) == ("smile", [("Great", "discourse", '":)"')])


def test_a_graph_that_penman_cannot_hold_costs_only_itself(tmp_path):
    path, errors = INPUTS / "normal_and_properties.mrp", []
    copies = converted(read_graphs(path), tmp_path / "a.amr", on_error=errors.append)
    assert [graph.id for graph in copies] == ["1", "2", "3", "5"]
    assert [(error.source, error.line) for error in errors] == [(str(path), 4)]
    assert isinstance(errors[0], InputError)


def test_metadata_cannot_forge_a_graph_or_a_key(tmp_path):
    metadata = {"note": "a ::id b", "input": "one\n(x / y)", "two words": "\ud800"}
    losses = []
    graph = Graph(["fog"], id="g\nh", metadata=metadata)
    (copy,) = converted([graph], tmp_path / "a.amr", on_loss=losses.append)
    assert (copy.id, copy.sentence, len(losses)) == ("g_h", "one\n(x / y)", 3)
