"""The PENMAN reader and writer, with the penman library as the oracle."""

import logging

import penman
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from penman.models.amr import model

import dagmata
from dagmata import Graph
from dagmata.dags.roles import arcs_of
from tests.formats.graph_files import SAMPLES, converted, sample, scan, triples, whole
from tests.formats.mutations import mutated

logging.getLogger("penman").addHandler(logging.NullHandler())

CONCEPTS = ["go-02", "boy", "5", "a", '"a b"', "Paris", "-", "3\xa0400", "C#", "ła\u0301"]
VALUES = [
    "-",
    "-1",
    "1",
    '"1"',
    "Paris",
    '"Ann"',
    '"6:30"',
    r'"a \"(b\" ~e.1 #"',
    r'"\q"',
    '""',
    "\u2028",
]
ROLES = [":ARG0", ":ARG1-of", ":mod", ":domain", ":value", ":consist-of", ":consist-of-of"]
alignments = st.sampled_from(["", "", "", "~e.3", "~1,2"])
spaces = st.sampled_from([" ", " ", "\t", "\n    ", " \x0c "])
comments = st.lists(
    st.sampled_from(
        ["# ::id a.1 ::date 2012 ::preferred", '# ::snt Fog :) "', "# ::time noon ::nodes 3"]
    ),
    unique=True,
)


@st.composite
def amrs(draw):
    variables = list("abcdef"[: draw(st.integers(1, 6))])
    waiting = variables[1:]

    def piece(options):
        return draw(spaces) + draw(st.sampled_from(options)) + draw(alignments)

    def node(variable):
        text = f"({variable} /{piece(CONCEPTS)}"
        for _ in range(draw(st.integers(0, 3))):
            if waiting and draw(st.booleans()):
                text += piece(ROLES) + draw(spaces) + node(waiting.pop())
            elif draw(st.booleans()):
                text += piece(ROLES) + piece(variables)
            else:
                text += piece(ROLES) + piece(VALUES)
        return text + ")"

    return "\n".join([*draw(comments), node("a")])


def library_tree(path):
    with path.open(encoding="utf-8") as lines:
        return [(tree.node, tree.metadata) for tree in penman.iterparse(lines)]


@given(amrs())
def test_reading_agrees_with_the_library(tmp_path_factory, text):
    (graph,) = scan(tmp_path_factory.getbasetemp(), "a.amr", text)
    (expected,) = penman.iterdecode(text.split("\n"), model=model)
    nodes, arcs = arcs_of(graph)
    labels = [graph.attributes[node].get("label", graph.labels[node]) for node in nodes]
    names = [labels[node] if node in graph.constants else graph.names[node] for node in nodes]
    found = [(names[n], ":instance", labels[n]) for n in nodes if n not in graph.constants]
    found += [(names[arc.source], f":{arc.role}", names[arc.target]) for arc in arcs]
    assert sorted(found) == sorted(expected.triples)
    assert (graph.names[graph.top], graph.metadata) == (expected.top, expected.metadata)


@pytest.mark.parametrize("route", [["b.amr"], ["b.mrp", "b.amr"]])
@given(amrs())
def test_conversion_gives_back_the_text_but_for_white_space(tmp_path_factory, route, text):
    folder = tmp_path_factory.getbasetemp()
    graphs = original = scan(folder, "a.amr", text)
    for name in route:
        graphs = converted(graphs, folder / name, on_loss=pytest.fail)
        assert whole(*graphs) == whole(*original)
    assert library_tree(folder / "b.amr") == library_tree(folder / "a.amr")


@settings(max_examples=300)
@given(mutated('(s / say~1 :ARG0~e.2 (i / i) :ARG1 "a (b" :ARG2-of i :mod (x / y :op1 -))'))
def test_no_text_is_read_otherwise_than_by_the_library(tmp_path_factory, text):
    folder = tmp_path_factory.getbasetemp()
    if not set(text) & set("#\0\ufeff"):
        items = scan(folder, "a.amr", text, format="penman")
        if all(isinstance(item, Graph) for item in items):
            dagmata.write_graphs(items, folder / "b.amr", on_loss=pytest.fail)
            expected, found = (library_tree(folder / name) for name in ("a.amr", "b.amr"))
            assert len(items) == len(expected)
            assert found == expected or any(n[0].isdigit() for g in items for n in g.names)


@pytest.mark.parametrize("version", ["1.6", "3.0"])
def test_the_little_prince_survives_both_formats(shared, tmp_path, version):
    bank = shared / f"data/amr/amr-bank-struct-v{version}.txt"
    graphs, expected = list(dagmata.read_graphs(bank)), library_tree(bank)
    assert len(expected) == 1562
    for copies in graphs, converted(graphs, tmp_path / "a.mrp"):
        dagmata.write_graphs(copies, tmp_path / "a.amr", on_loss=pytest.fail)
        assert library_tree(tmp_path / "a.amr") == expected


def test_constants_stay_constants_and_concepts_concepts(tmp_path):
    converted(converted(sample("roundtrip.amr"), tmp_path / "a.mrp"), tmp_path / "a.amr")
    assert library_tree(tmp_path / "a.amr") == library_tree(SAMPLES / "roundtrip.amr")


def test_a_graph_knows_its_lines_and_its_words_for_each_node(tmp_path):
    text = "# A\n# ::id g ::snt std ::vector\n(b / boy\n :ARG0-of\n (g / go~e.2\n :polarity -))"
    (graph,) = scan(tmp_path, "a.amr", text)
    assert (graph.source, graph.line, graph.lines) == (str(tmp_path / "a.amr"), 3, (3, 5, 6, 4, 6))
    assert (graph.tops, graph.constants, graph.role_nodes) == ((0,), {2}, {3, 4})
    assert graph.metadata == {"#": "A", "id": "g", "snt": "std ::vector"}
    assert graph.attributes[1] == {"alignment": "e.2"}
    assert list(map(graph.describe, range(5))) == [
        "(b / boy)",
        "(g / go)",
        "- (at g :polarity)",
        "(g :ARG0 b)",
        "(g :polarity -)",
    ]


def test_comments_go_with_their_own_graph(tmp_path):
    text = "(a / cut\n\n# ::snt One\n(b / fog\n  # inside\n  :mod 1)\n# at the end"
    _, graph = scan(tmp_path, "a.amr", text)
    assert graph.metadata == {"snt": "One", "#": "inside\nat the end"}


def test_a_key_after_the_last_graph_is_kept_as_text(tmp_path):
    (graph,) = scan(tmp_path, "a.amr", "(f / fog)\n\n# ::snt Not annotated yet")
    assert graph.metadata == {"#": "::snt Not annotated yet"}


def test_only_ascii_white_space_separates(tmp_path):
    assert ("monetary-quantity", "quant", "3\xa0400") in triples(*sample("no-break-space.amr"))
    (error,) = scan(tmp_path, "a.amr", "(a / b\n\xa0\xa0:x 1)")
    assert (error.line, "only ASCII white space" in error.cause) == (2, True)


def test_a_graph_from_a_program_gets_constants_by_their_looks():
    graph = Graph(["go", ":polarity", "-", ":ARG0", "boy"], [(0, 1), (1, 2), (0, 3), (3, 4)])
    text = dagmata.format_graph(graph, "penman", on_loss=pytest.fail)
    assert text == "(v0 / go\n    :polarity -\n    :ARG0 (v4 / boy))"


def test_a_variable_gives_way_to_a_constant_of_its_name():
    edges = [(0, 2), (2, 1)]
    graph = Graph(["name", "n", ":op1"], edges, names="n12", tops=[0], constants=[1])
    assert dagmata.format_graph(graph, "penman") == "(v0 / name\n    :op1 n)"
