"""UMR's sentence graphs."""

import pytest

import dagmata
from tests.formats.graph_files import SAMPLES, converted, sample, scan, triples

TEXT = (SAMPLES / "blocks.umr").read_text()
RAIN = "(s2r / rain-01 :aspect activity)"


def test_each_sentence_is_one_graph_and_the_rest_its_metadata(tmp_path):
    ferry, rain = graphs = sample("blocks.umr")
    assert [(g.id, len(g.labels), g.line) for g in graphs] == [
        ("ferry-1", 7, 8),
        ("ferry-2", 3, 30),
    ]
    assert (ferry.sentence, ferry.attributes[1]) == ("The ferry left .", {"words": "2-2"})
    assert (rain.metadata["alignment"], rain.metadata["document"]) == (
        "s2r: 1-2",
        "(s2s0 / sentence)",
    )
    copies = converted(graphs, tmp_path / "a.amr", on_loss=pytest.fail)
    assert (copies, copies[0].metadata["document"]) == (graphs, ferry.metadata["document"])


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("", "has no graph"),
        (RAIN[:-1], "lacks 1"),
        (RAIN + RAIN, "second graph"),
        (RAIN + "))\nx", "too many"),
    ],
)
def test_a_bad_sentence_is_one_error(tmp_path, bad, cause):
    first, error, *others = scan(tmp_path, "a.umr", TEXT.replace(RAIN, bad) + TEXT)
    assert [graph.id for graph in (first, *others)] == ["ferry-1", "ferry-1", "ferry-2"]
    assert (cause in error.cause, error.line) == (True, 30 if bad else 29)


def test_a_header_of_one_line_and_a_repeated_heading(tmp_path):
    block = f"# :: snt4\t( Rain  fell )\n# sentence level graph:\n{RAIN}\n" + "# alignment:\n" * 2
    graphs = scan(tmp_path, "a.txt", block * 2)
    assert [(graph.id, graph.sentence) for graph in graphs] == [("snt4", "( Rain fell )")] * 2


def test_a_concept_may_start_with_a_hash(tmp_path):
    text = TEXT.replace(RAIN, "(s2r / #Colon # a remark\n :mod (s2f / #Forn))")
    assert triples(scan(tmp_path, "a.umr", text)[1]) == [("#Colon", "mod", "#Forn")]


def test_a_header_that_is_not_utf8_spoils_its_sentence_only(tmp_path):
    (tmp_path / "a.umr").write_bytes(TEXT.replace("The ferry", "Thé ferry").encode("latin-1"))
    error, rain = dagmata.scan_graphs(tmp_path / "a.umr")
    assert (error.line, "UTF-8" in error.cause, rain.id) == (5, True, "ferry-2")


def test_graphs_without_headings_are_read_too(tmp_path):
    assert [graph.id for graph in scan(tmp_path, "a.umr", f"{RAIN}\n\n{RAIN}")] == ["1", "2"]
