import re
import shutil
from xml.etree import ElementTree

import pytest

import dagmata
from dagmata import Graph, picture, recognize
from tests.paths import EXAMPLES, INPUTS
from tests.runs import builders

needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def marked(dot):
    return [line.split(" [")[0].strip() for line in dot.splitlines() if "penwidth" in line]


def test_a_run_labels_the_edges_and_a_rejection_marks_its_nodes():
    automaton, graphs = builders.example("example1"), builders.example_graphs("example2.mrp")
    accepted = recognize(automaton, graphs["nested"])
    assert tuple(re.findall(r'-> n\d+ \[label=" (\S+) "', picture(accepted).dot)) == accepted.run
    assert marked(picture(recognize(automaton, graphs["stranded"])).dot) == ["n1"]


def test_a_blow_up_marks_one_more_piling_edge_in_each_graph(cli):
    dot = cli("draw", EXAMPLES / "example1.dga").out
    assert [edge[:2] for edge in marked(dot)] == ["g0", "g1", "g1", "g2", "g2", "g2"]
    assert "no blow-up" in cli("draw", EXAMPLES / "example3.dga").err


def test_a_tree_keeps_its_children_in_order():
    dot = picture(dagmata.parse_tree("(S (NP fog) (VP lifts))")).dot
    assert re.findall(r"n(\d) -> n(\d)", dot) == [("0", "1"), ("1", "2"), ("0", "3"), ("3", "4")]
    fog, lifts = map(float, re.findall(r'pos="([\d.]+),0"', dot))
    assert fog < lifts


@needs_graphviz
def test_labels_stay_text():
    labels = ['"]; x [label="', "\\N \\", "<b>&amp;</b>", "{a|b}", "\x1b[2J"]
    svg = ElementTree.fromstring(picture(Graph(labels)).render("svg"))
    shown = [text.text for text in svg.iter("{http://www.w3.org/2000/svg}text")]
    assert shown == [*labels[:-1], "\\x1b[2J"]


@needs_graphviz
def test_many_items_go_to_a_folder_and_results_show_in_notebooks(cli, tmp_path):
    assert cli("draw", INPUTS / "backslash_token.mrg", "-o", tmp_path, "--to", "png").status == 0
    assert [path.read_bytes()[1:4] for path in tmp_path.iterdir()] == [b"PNG"] * 2
    automaton, graph = builders.example("example1"), Graph("ace", [(0, 1), (1, 2)])
    results = graph, recognize(automaton, graph), dagmata.prove(automaton, roots="single")
    for result in *results, dagmata.parse_tree("(NP fog)"):
        assert "<svg" in result._repr_svg_()


def test_without_graphviz_the_message_says_what_to_do(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    outcome = cli("draw", EXAMPLES / "example4.mrp", "-o", tmp_path / "a.svg")
    assert (outcome.status, list(tmp_path.iterdir())) == (2, [])
    assert "Graphviz" in outcome.err
    assert Graph("a")._repr_svg_() is None
