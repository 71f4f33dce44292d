import gzip
import json
from collections import Counter
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dagmata
from dagmata import InputError, read_graphs
from dagmata.dags.roles import arcs_of
from dagmata.formats.kinds import ONLY_READ, GraphFormat, Kind, endings, output_content
from tests.formats.graph_files import SAMPLES, converted, scan, triples
from tests.formats.mutations import mutated
from tests.paths import EXAMPLES, INPUTS

EXPECTED = json.loads((INPUTS / "expected.json").read_text())
SDP = """#SDP 2015
#201
1\tGulls\tgull\tNNS\t-\t-\tn:x\tARG1\tARG1
2\ttry\ttry\tVBP\t+\t+\tv:e\t_\t_
3\tto\tto\tTO\t-\t-\t_\t_\t_
4\tfly\tfly\tVB\t-\t+\tv:e\tARG2\t_
"""


@pytest.mark.parametrize("name", [name for name in EXPECTED if not name.endswith(".mrg")])
def test_awkward_files(name):
    errors = []
    found = [asdict(dagmata.stats(g)) for g in read_graphs(INPUTS / name, on_error=errors.append)]
    expected = EXPECTED[name]
    assert [{key: item[key] for key in expected["items"][0]} for item in found] == expected["items"]
    assert [error.line for error in errors] == list(filter(None, [expected["error_line"]]))


def test_labels_lose_alignments_and_keep_quotes(tmp_path):
    text = (
        '(s / say-01~e.1 :ARG0~e.2 (i / i) :ARG1 "a~e.3 \x85(#"~e.4,5 :ARG2 i~6 :ARG1-of~7 (w / w))'
    )
    assert triples(*scan(tmp_path, "a.amr", text)) == [
        ("say-01", "ARG0", "i"),
        ("say-01", "ARG1", '"a~e.3 \x85(#"'),
        ("say-01", "ARG2", "i"),
        ("w", "ARG1", "say-01"),
    ]


@pytest.mark.parametrize(
    ("bad", "line", "cause"),
    [
        ("(a / b\n  :x (c / d)", 3, "lacks 1 closing"),
        ("(a / b :x", 3, "lacks 1 closing"),
        ("(a / b\n  :x (c / d))\n  :y (e / f))", 5, "after the graph's last"),
        ("(a / b\n  (c / d))", 4, "expected a role"),
        ('(a / b\n  :x "c)', 4, "never closed"),
        ("(a / b\n  :x)", 3, "has no value"),
        ("(a / b\n  :x (c))", 4, "no concept"),
        ("A line of prose (no comment)", 3, "expected ( to start"),
        ("# ::id lost", 3, "no graph follows"),
        ("(a / b :x\n\n# ::snt", 3, "lacks 1 closing"),
        ("()", 3, "no concept"),
    ],
)
def test_a_bad_penman_graph_costs_only_itself(tmp_path, bad, line, cause):
    first, error, last = scan(tmp_path, "a.amr", f"(f / fog)\n\n{bad}\n\n# ::id z\n(g / gull)")
    assert (first.labels, last.labels, last.id) == (("fog",), ("gull",), "z")
    assert (error.line, error.source) == (line, str(tmp_path / "a.amr"))
    assert cause in error.cause


@pytest.mark.parametrize(
    ("name", "template"),
    [("a.amr", "(a / b\n :x %s)\n"), ("a.mrp", '\n{"nodes": [{"id": 0, "label": "%s"}]}\n')],
)
def test_a_line_that_is_not_utf8_costs_only_its_graph(tmp_path, name, template):
    words = b"z", b"caf\xe9", b"c"
    (tmp_path / name).write_bytes(b"".join(b"\xef\xbb\xbf" + template.encode() % w for w in words))
    first, error, last = dagmata.scan_graphs(tmp_path / name)
    assert ("z" in first.labels, "c" in last.labels, error.line) == (True, True, 4)
    assert "UTF-8" in error.cause


def test_deep_penman_reads_and_writes(tmp_path):
    text = "".join(f"(v{n} / c :r " for n in range(3000)) + "1" + ")" * 3000
    (graph,) = scan(tmp_path, "a.amr", text)
    assert len(graph.labels) == 6001
    assert scan(tmp_path, "b.amr", dagmata.format_graph(graph, "penman")) == [graph]


@pytest.mark.parametrize(
    "bad",
    [
        "{",
        "[1]",
        '{"nodes": [{"id": 0}, {"id": 0}]}',
        '{"nodes": [{"id": 0}], "edges": [{"source": 0, "target": 1}]}',
        '{"nodes": [{"id": 0, "properties": ["a"], "values": []}]}',
        '{"nodes": [{"id": 0, "label": "\\ud800"}]}',
        '{"nodes": 3}',
        "[" * 100_000,
    ],
    ids=range(8),
)
def test_a_bad_mrp_line_costs_only_itself(tmp_path, bad):
    error, graph = scan(tmp_path, "a.mrp", f'\n{bad}\n{{"nodes": [{{"id": 0, "label": "a"}}]}}')
    assert (error.line, graph.labels) == (2, ("a",))


def test_conllu_label_columns_and_basic_trees(tmp_path):
    rows = (
        "1\tGulls\tgull\tNOUN\tNNS\t_\t2\tnsubj\t_\t_\n2\tcry\tcry\tVERB\tVBP\t_\t0\troot\t_\t_\n"
    )
    assert triples(*scan(tmp_path, "a.conllu", rows)) == [("VERB", "nsubj", "NOUN")]
    assert triples(*scan(tmp_path, "a.conllu", rows, label="form")) == [("cry", "nsubj", "Gulls")]
    for bad in rows.replace("\t2\t", "\t9\t"), rows.replace("\t_\n2", "\n2"), rows + rows:
        error, graph = scan(tmp_path, "a.conllu", f"{bad}\n{rows}")
        assert isinstance(error, InputError)
        assert len(graph.labels) == 3


def test_sdp_of_both_years(tmp_path):
    without_frames = "".join(
        "\t".join(r.split("\t")[:6] + r.split("\t")[7:]) for r in SDP.splitlines(True)
    )
    for text in SDP, without_frames:
        (graph,) = scan(tmp_path, "a.sdp", text)
        assert (graph.id, len(graph.labels)) == ("201", 6)
        assert triples(graph) == [
            ("fly", "ARG1", "gull"),
            ("try", "ARG1", "gull"),
            ("try", "ARG2", "fly"),
        ]


@pytest.mark.parametrize("name", ["bank.mrp", "bank.amr", "bank.amr.gz", "bank"])
def test_conversion_keeps_ids_labels_and_edges(tmp_path, name):
    names = (
        "cycles",
        "duplicate_edges",
        "roles_ending_in_of",
        "quoted_strings",
        "inverse_to_constant",
    )
    graphs = [graph for stem in names for graph in read_graphs(INPUTS / f"{stem}.amr")]
    dagmata.write_graphs(graphs, tmp_path / name)
    copies = list(read_graphs(tmp_path / name))
    assert [(g.id, triples(g), len(g.labels)) for g in copies] == [
        (g.id, triples(g), len(g.labels)) for g in graphs
    ]


def test_what_penman_cannot_hold_is_refused_and_the_old_file_kept(tmp_path):
    (tmp_path / "old.amr").write_text("(f / fog)")
    with pytest.raises(dagmata.UnsupportedError, match="use MRP"):
        dagmata.write_graphs(read_graphs(EXAMPLES / "example2.mrp"), tmp_path / "old.amr")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["(f / fog)"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.amr", b"(f / fog)\n(c / caf\xe9)", r"a\.amr:2: .*UTF-8"),
        ("a.amr", "(f / fog)".encode("utf-16"), r"a\.amr:1: .*UTF-8"),
        ("a.amr.gz", gzip.compress(b"(f / fog)\n" * 99)[:-9], "cannot read"),
    ],
    ids=["latin-1", "utf-16", "cut-gzip"],
)
def test_unreadable_files_are_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        list(read_graphs(tmp_path / name))


@pytest.mark.parametrize(
    "name",
    [
        "quoted_strings.amr",
        "normal_and_properties.mrp",
        "multiword_and_empty_nodes.conllu",
        "a.sdp",
        "blocks.umr",
        "plus_ten_columns.conllu",
    ],
)
@settings(max_examples=200)
@given(data=st.data())
def test_any_text_gives_graphs_or_located_errors(tmp_path_factory, name, data):
    path = INPUTS / name if (INPUTS / name).exists() else SAMPLES / name
    text = data.draw(mutated(SDP if name == "a.sdp" else path.read_text(encoding="utf-8")))
    try:
        items = scan(tmp_path_factory.getbasetemp(), name, text, format=name.split(".")[1])
    except InputError as error:
        items = [error]
    assert all(isinstance(item, dagmata.Graph) or item.line >= 1 for item in items)
    graphs = [item for item in items if isinstance(item, dagmata.Graph)]
    assert converted(graphs, tmp_path_factory.getbasetemp() / "copy.mrp") == graphs


@pytest.mark.parametrize("format", GraphFormat)
def test_every_format_has_a_reader_and_an_ending_and_is_written_or_refused(tmp_path, format):
    assert scan(tmp_path, "empty", "", format=format) == []
    assert format in {output_content(f"a{e}", Kind.GRAPHS).format for e in endings(Kind.GRAPHS)}
    graph = dagmata.Graph(["fog"])
    if format in ONLY_READ:
        with pytest.raises(dagmata.UnsupportedError, match="write mrp or penman"):
            dagmata.format_graph(graph, format)
    else:
        assert scan(tmp_path, "a", dagmata.format_graph(graph, format)) == [graph]


def totals(graphs):
    counts = Counter()
    for graph in graphs:
        found = dagmata.stats(graph)
        ends = [(arc.source, arc.target) for arc in arcs_of(graph)[1]]
        counts.update(graphs=1, nodes=found.nodes, edges=found.edges, cyclic=not found.acyclic)
        counts.update(multi=found.roots > 1, apart=not found.connected, crossing=not found.planar)
        counts.update(parallel=len(set(ends)) < len(ends), dense=found.edges > found.nodes)
    return tuple(counts.values())


def test_the_published_counts_of_public_corpora(shared):
    data = shared / "data"
    assert totals(read_graphs(data / "amr/amr-bank-struct-v3.0.txt")) == (
        1562,
        22785,
        22572,
        5,
        515,
        0,
        7,
        58,
        329,
    )
    assert totals(read_graphs(data / "amr/amr-bank-struct-v1.6.txt")) == (
        1562,
        22597,
        22314,
        5,
        492,
        0,
        7,
        58,
        315,
    )
    assert totals(read_graphs(data / "ud/en_ewt-ud-dev.conllu")) == (
        2001,
        49535,
        48768,
        203,
        0,
        0,
        0,
        0,
        300,
    )
    graphs = list(read_graphs(data / "mrp/lpps.mrp", properties=False))
    frameworks = [
        json.loads(line)["framework"] for line in (data / "mrp/lpps.mrp").read_bytes().splitlines()
    ]
    for framework, expected in {
        "dm": (100, 1782, 1700, 0, 90, 2, 0, 0, 4),
        "psd": (100, 1485, 1412, 3, 7, 0, 1, 0, 6),
        "eds": (100, 2466, 2388, 0, 100, 0, 0, 0, 4),
        "ucca": (100, 3763, 3794, 0, 0, 0, 0, 36, 35),
        "amr": (100, 1313, 1286, 1, 37, 0, 0, 3, 16),
    }.items():
        assert (
            totals(g for g, f in zip(graphs, frameworks, strict=True) if f == framework) == expected
        )
