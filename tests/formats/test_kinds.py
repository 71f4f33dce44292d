"""A file's kind is told once, from files and pipes alike."""

import gzip
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import dagmata
from dagmata.core.errors import InputError
from dagmata.formats.files import read_lines
from dagmata.formats.kinds import Kind, identify

WORD = "\t".join(["1", "Gulls", "gull", "NOUN", "NNS", "_", "0", "root", "_", "_"])
SAMPLES = [
    ("# one\n{} -[a]-> {p{1,2}}", Kind.AUTOMATON, None),
    ("t1:(p) -[a]-> ()", Kind.AUTOMATON, None),
    ("roots: single", Kind.AUTOMATON, None),
    ("\ufeff# ::id 1\r\n(a / b\r\n  :c d)", Kind.GRAPHS, "penman"),
    ('{"id": "(a) -[b]", "nodes": [{"id": 0}]}', Kind.GRAPHS, "mrp"),
    (f"# sent_id = 1\n{WORD}", Kind.GRAPHS, "conllu"),
    ("# global.columns = ID FORM HEAD\n1\ta\t0", Kind.GRAPHS, "conllu"),
    (f"#SDP 2015\n#1\n{WORD}", Kind.GRAPHS, "sdp"),
    ("####\n# :: snt1\nIndex: 1\nWords: Rain", Kind.GRAPHS, "umr"),
    ("<S ID=1>\n(\n (S\n (NN fog)))", Kind.TREES, "penn"),
    ("(S (SYM /) (NN fog))", Kind.TREES, "penn"),
    ("A(b c) # 2", Kind.TREES, "tiburon"),
    ("% TYPE RTG\nq % start\n\nq->A(b)", Kind.GRAMMAR, None),
    ('{"format": "dagmata-certificate", "version": 1}', Kind.CERTIFICATE, None),
    ("; legend\n(set-logic QF_LIA)", Kind.FORMULA, "smtlib"),
    ("c legend\nc more\np cnf 1 1", Kind.FORMULA, "dimacs"),
    ("digraph {\n}", Kind.PICTURE, "dot"),
]
LOADERS = {
    Kind.AUTOMATON: dagmata.load_automaton,
    Kind.GRAPHS: lambda path: list(dagmata.read_graphs(path)),
    Kind.TREES: lambda path: list(dagmata.read_trees(path)),
    Kind.GRAMMAR: dagmata.load_grammar,
    Kind.MODEL: dagmata.load_model,
    Kind.CERTIFICATE: dagmata.load_certificates,
}


@pytest.mark.parametrize(("text", "kind", "format"), SAMPLES, ids=range(len(SAMPLES)))
def test_the_start_tells_the_kind(tmp_path, text, kind, format):
    path = tmp_path / "any.txt.gz"
    path.write_bytes(gzip.compress(text.encode()))
    assert identify(path, *Kind)[1:] == (kind, format)
    for wanted in LOADERS.keys() - {kind}:
        with pytest.raises(InputError, match=f"holds {kind}, not {wanted}; .*(dagmata|solver)"):
            LOADERS[wanted](path)


@pytest.mark.parametrize(("text", "kind", "format"), SAMPLES, ids=range(len(SAMPLES)))
def test_a_pipe_loses_nothing(text, kind, format):
    text = "\n" * 20_000 + text.lstrip("\ufeff") + "\nmore" * 5000
    reader, writer = os.pipe()
    with ThreadPoolExecutor() as pool, os.fdopen(reader):
        pool.submit(lambda: (os.write(writer, text.encode()), os.close(writer)))
        found = identify(identify(f"/dev/fd/{reader}", *Kind).path, kind)
        assert found[1:] == (kind, format)
        assert [line for _, line in read_lines(found.path)] == text.splitlines()


def test_the_ending_tells_where_the_start_does_not(tmp_path):
    for name in "a.dga", "a.txt", "a.sdp":
        (tmp_path / name).write_text("?")
    assert identify(tmp_path / "a.txt", Kind.GRAPHS, Kind.TREES).format == "penman"
    assert identify(tmp_path / "a.sdp", Kind.TREES, Kind.GRAPHS).format == "sdp"
    assert identify(tmp_path / "a.dga", Kind.GRAPHS, format="amr").format == "penman"
    with pytest.raises(InputError, match="holds a DAG automaton"):
        identify(tmp_path / "a.dga", Kind.GRAPHS)


@pytest.mark.parametrize("name", ["a.amr", "a.mrp", "a.conllu", "a.sdp"])
@pytest.mark.parametrize("format", ["penman", "mrp"])
def test_graphs_read_back_under_the_ending_of_another_format(tmp_path, name, format):
    graph = dagmata.Graph(["fog"], id="g")
    dagmata.write_graphs([graph], tmp_path / name, format)
    assert list(dagmata.read_graphs(tmp_path / name)) == [graph]


def test_the_ending_tells_formats_apart_that_start_alike(tmp_path):
    for name, text in ("a.sdp", WORD), ("a.umr", "(r / rain)"):
        (tmp_path / name).write_text(text)
        assert identify(tmp_path / name, Kind.GRAPHS).format == name[2:]


def test_a_file_under_the_ending_of_another_kind_still_opens(tmp_path):
    (tmp_path / "g.model").write_text("q\nq -> a")
    assert dagmata.load_grammar(tmp_path / "g.model").start == "q"


@pytest.mark.parametrize(
    ("save", "value", "name"),
    [
        (dagmata.save_automaton, dagmata.parse_automaton("{} -[a]-> {}"), "a.amr"),
        (dagmata.save_grammar, dagmata.parse_grammar("q\nq -> a"), "g.model"),
        (dagmata.write_trees, [], "t.rtg.gz"),
        (dagmata.write_graphs, [], "g.dga"),
        (dagmata.save_certificates, [], "c.DGA"),
        (dagmata.save_picture, dagmata.picture(dagmata.Graph(["a"])), "p.mrp"),
    ],
)
def test_writers_refuse_the_ending_of_another_kind(tmp_path, save, value, name):
    with pytest.raises(InputError, match=r"the ending .* is for"):
        save(value, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_broken_first_graph_does_not_change_the_kind_of_a_bank(cli, tmp_path):
    (tmp_path / "bank.amr").write_text("0(b / boat :mod (r / red))\n\n(g / gull)\n")
    error, graph = cli("stats", tmp_path / "bank.amr", "--json").records
    assert (error["line"], graph["nodes"]) == (1, 1)
