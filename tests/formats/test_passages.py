"""Readers take text in passages of any size, and leave details until they are asked for."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dagmata
from dagmata import InputError
from dagmata.formats import files
from dagmata.formats.graphs import conllu, penman, umr
from dagmata.formats.graphs.options import ReadOptions
from tests.formats.graph_files import SAMPLES, scan, whole
from tests.formats.mutations import mutated
from tests.paths import INPUTS

DEEP = "".join(f"(v{n} / c{n} :r-of " for n in range(20)) + '"a )" ' + ")" * 20
AWKWARD = f"""# ::id a ::snt b ::id c
(a / b~e.1 # a remark
   :c
   (d / #Colon :e "(" :f a)

   :g (h / i)) (j / k)
# ::id l
{DEEP}
"""
TEXTS = [
    (penman, AWKWARD),
    (penman, (INPUTS / "comments_and_layout.amr").read_text(encoding="utf-8")),
    (umr, (SAMPLES / "blocks.umr").read_text(encoding="utf-8")),
    (conllu, (INPUTS / "multiword_and_empty_nodes.conllu").read_text(encoding="utf-8")),
]


def outcomes(reader, passages):
    for position, item in enumerate(reader.split_items(passages), 1):
        try:
            graph = reader.read_item(item, position, ReadOptions("a", None, None, True))
            yield whole(graph), graph.lines
        except InputError as error:
            yield str(error)


@pytest.mark.parametrize(("reader", "text"), TEXTS, ids=range(len(TEXTS)))
@given(data=st.data())
def test_passages_read_as_their_lines_do(reader, text, data):
    lines = data.draw(mutated(text)).split("\n")
    cuts = sorted({0, *data.draw(st.sets(st.integers(0, len(lines) - 1), max_size=3))})
    spans = zip(cuts, [*cuts[1:], None], strict=True)
    passages = [(start + 1, "\n".join(lines[start:end])) for start, end in spans]
    assert list(outcomes(reader, passages)) == list(outcomes(reader, enumerate(lines, 1)))


PIECES = [b"a", b"\n", b"\r", b"\r\n", "ł".encode(), b"\xff", "\ufeff".encode()]


@given(st.lists(st.sampled_from(PIECES)).map(b"".join), st.integers(1, 9))
def test_lines_do_not_depend_on_where_a_buffer_ends(tmp_path_factory, content, size):
    path = tmp_path_factory.getbasetemp() / "lines"
    path.write_bytes(content)
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        lines = [line.removeprefix("\ufeff").removesuffix("\n") for line in stream]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "_BUFFER_SIZE", size)
        found = list(files.read_lines(path, lambda error: "bad"))
    assert found == list(enumerate(["bad" if "\ufffd" in line else line for line in lines], 1))


@pytest.mark.parametrize("size", [4, 1000])
@pytest.mark.parametrize("end", ["", "\nc\n"])
def test_a_line_past_the_limit_is_named(tmp_path, monkeypatch, size, end):
    monkeypatch.setattr(files, "MAX_LINE", 10)
    monkeypatch.setattr(files, "_BUFFER_SIZE", size)
    (tmp_path / "a").write_text("a\n" * 20 + "b" * 11 + end)
    with pytest.raises(InputError, match="a:21: the line has over 10 characters"):
        list(files.read_lines(tmp_path / "a"))


@pytest.mark.parametrize(
    "path",
    [
        INPUTS / "quoted_strings.amr",
        INPUTS / "normal_and_properties.mrp",
        INPUTS / "multiword_and_empty_nodes.conllu",
        SAMPLES / "blocks.umr",
    ],
)
def test_details_outlast_pickling_and_relabelling_before_their_first_use(path):
    graph, sent, relabelled = (next(dagmata.read_graphs(path)) for _ in range(3))
    sent = pickle.loads(pickle.dumps(sent))
    relabelled = relabelled.relabelled("x" * len(graph.labels))
    assert (whole(sent), sent.lines) == (whole(graph), graph.lines)
    assert (whole(relabelled)[1:], relabelled.lines) == (whole(graph)[1:], graph.lines)


def test_nesting_past_the_limit_is_refused_but_not_as_many_siblings(tmp_path, monkeypatch):
    monkeypatch.setattr(penman, "MAX_DEPTH", 19)
    flat = "(a / b" + "".join(f" :r (v{n} / c)" for n in range(30)) + ")"
    deep, wide = scan(tmp_path, "a.amr", f"{DEEP}\n{flat}\n")
    assert (deep.line, deep.cause, len(wide.labels)) == (1, "brackets nest deeper than 19", 61)
