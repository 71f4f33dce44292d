import pickle
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dagmata
from dagmata import Automaton, InputError, Repeat, Transition, format_automaton, parse_automaton
from dagmata.formats import dga
from tests.formats.mutations import mutated
from tests.strategies import VARIANTS, queries

EVERYTHING = """roots: multi
class frame: [go\\]], <*-[0-9][0-9]> & <g*>  # a comment
t1: {p', q} -[d]-> {p'} @ 1/2
{p{2,5} @ 0.1, q+} -<frame>-> {r?, s*, t{2}} @ 1e-9
{} -<*>-> {}
"""


@given(st.sampled_from(VARIANTS).flatmap(queries))
def test_automata_read_back_as_written(query):
    assert parse_automaton(format_automaton(query[0])) == query[0]


@given(st.text(st.characters(exclude_characters="\r\n\0", codec="utf-8")))
def test_any_label_reads_back(tmp_path_factory, label):
    automaton = Automaton([Transition([], label, [], Fraction(1, 7**6000))])
    path = tmp_path_factory.getbasetemp() / "label.dga.gz"
    dagmata.save_automaton(automaton, path)
    assert dagmata.load_automaton(path) == automaton


def test_every_construct():
    automaton = parse_automaton(EVERYTHING)
    counted = automaton.transitions[1]
    assert (counted.inputs, counted.outputs) == (("p", "p", "q"), ("t", "t"))
    assert counted.more_inputs == (Repeat("p", 3, Fraction(1, 10)), Repeat("q"))
    assert counted.more_outputs == (Repeat("r", 1), Repeat("s"))
    assert (automaton.roots, counted.weight) == ("multi", Fraction(1, 10**9))
    resolved = [automaton.resolve(label)[0] for label in ("d", "go]", "go-01", "do-01")]
    assert resolved == ["d", "frame", "frame", "*"]


def test_files_as_people_save_and_type_them(tmp_path):
    path = tmp_path / "a.dga"
    path.write_bytes("\ufeffRoots : Single\r\n\r\n\tt :{ q,p, }-[a]->{}@ 1 / 2 #c".encode())
    assert dagmata.load_automaton(path) == parse_automaton(
        "roots: single\nt: {p, q} -[a]-> {} @ .5"
    )


def test_accents_match_however_they_are_typed():
    assert dagmata.recognize(parse_automaton("{} -[cafe\u0301]-> {}"), dagmata.Graph(["caf\xe9"]))
    assert dagmata.recognize(parse_automaton("{} -[caf\xe9]-> {}"), dagmata.Graph(["cafe\u0301"]))


def test_an_empty_file_is_an_error_but_an_empty_automaton_reads_back(tmp_path):
    (tmp_path / "a.dga").touch()
    with pytest.raises(InputError, match="empty"):
        dagmata.load_automaton(tmp_path / "a.dga")
    dagmata.save_automaton(Automaton([]), tmp_path / "a.dga")
    assert dagmata.load_automaton(tmp_path / "a.dga") == Automaton([])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{p} -> {q}", "column 5: expected an arrow"),
        ("{p} -[a-> {q}", r"expected -\[label\]->"),
        ("{p -[a]-> {q}", "expected a set of states"),
        ("{p q} -[a]-> {}", "separate them with commas"),
        ("{p} -[a]-> {} 0.5", "expected @ and a weight"),
        ("{p} -[a]-> {} @ 0,5", "not a number"),
        ("{p* @ 0,5} -[a]-> {}", "not a number"),
        ("{p} -[a]-> {} @ -1", "negative"),
        ("{p} -[a]-> {} @ 1/0", "divides by zero"),
        ("{p} -[a]-> {} @ 1e999999999", "past the limit"),
        ("{p{999999999}} -[a]-> {}", "more than 1,000,000 edges"),
        ("{p{3,2}} -[a]-> {}", "allows no edge"),
        ("{p{\x1c3,\x1c2}} -[a]-> {}", "allows no edge"),
        ("{p*, p?} -[a]-> {}", "repeated twice"),
        ("{} -[first]-> {} @ 2", r"given twice.*see line 1"),
        ("t: {p} -[a]-> {}", "name t is given twice"),
        ("(p) -[a]-> ()", "mixed"),
        ("(p*) -[a]-> ()", "cannot repeat"),
        ("{} -<noun>-> {}", "no class noun"),
        ("class noun: cat", "a class lists"),
        ("roots: many", "'single' or 'multi'"),
    ],
)
def test_a_fault_gives_file_line_and_cause(tmp_path, line, cause):
    path = tmp_path / "bad.dga"
    path.write_text(f"t: {{}} -[first]-> {{}}\n\n{line}\n")
    with pytest.raises(InputError, match=rf"bad\.dga:3: .*{cause}"):
        dagmata.load_automaton(path)


@settings(max_examples=500)
@given(mutated(EVERYTHING))
def test_any_text_gives_an_automaton_or_a_located_error(text):
    try:
        automaton = parse_automaton(text)
    except InputError as error:
        line = error.line
    else:
        line = 1
        assert "\0" in text or parse_automaton(format_automaton(automaton)) == automaton
    assert line >= 1


@pytest.mark.parametrize(
    ("side", "cause"),
    [
        ("p{0,1000000000000}", "more than 9 digits"),
        ("q, p{,3}", "cannot read the count"),
        ("p{2} q", "separate them with commas"),
    ],
)
def test_a_bad_count_is_named(side, cause):
    with pytest.raises(InputError, match=cause):
        parse_automaton(f"{{}} -[a]-> {{{side}}}")


@pytest.mark.parametrize(
    ("faults", "line"),
    [
        (["{} -[a]-> {} @ x", "{p q} -[a]-> {}", "roots: none"], 9002),
        (["roots: none", "{p q} -[a]-> {}"], 9002),
        (["class c: [a]", "{} -[a]-> {} @ -1", "(p) -[a]-> {}"], 9003),
        (["", "{} -[x7]-> {}"], 9003),
    ],
)
def test_the_first_fault_of_a_long_file_is_the_one_reported(tmp_path, faults, line):
    lines = ["# sound so far", *(f"{{}} -[x{n}]-> {{}}" for n in range(9000)), *faults]
    (tmp_path / "long.dga").write_text("\n".join(lines))
    with pytest.raises(InputError) as caught:
        dagmata.load_automaton(tmp_path / "long.dga")
    assert caught.value.line == line


def test_short_lines_that_stand_for_too_many_edges_are_refused_where_they_pass_the_limit(
    monkeypatch,
):
    monkeypatch.setattr(dga, "MAX_EDGES", 250)
    with pytest.raises(InputError, match="edges in all") as caught:
        parse_automaton("".join(f"{{p{n}{{100}}}} -[a]-> {{}}\n" for n in range(9)))
    assert caught.value.line == 3


def test_a_loaded_automaton_is_a_value_like_any_other():
    loaded = parse_automaton(EVERYTHING)
    built = Automaton(parse_automaton(EVERYTHING).transitions, loaded.roots, loaded.classes)
    assert pickle.loads(pickle.dumps(loaded)) == loaded == built
    assert (hash(loaded), repr(loaded)) == (hash(built), repr(built))
