from difflib import get_close_matches
from itertools import permutations, product

import dratify
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dagmata
from dagmata import Graph, Transition, parse_automaton, recognize
from dagmata.runs.close_matches import CloseMatcher
from dagmata.runs.coverage import role_labels
from tests.oracles.runs import brute_runs, fits_its_degrees
from tests.runs import builders
from tests.strategies import VARIANTS, queries


def misfits_of(automaton, graph):
    return tuple(n for n in range(len(graph.labels)) if not fits_its_degrees(automaton, graph, n))


@st.composite
def rejections(draw, variant):
    """Drop transitions until a graph is rejected, first those whose loss leaves no misfit."""
    fitting = queries(variant).filter(lambda query: not misfits_of(*query[:2]))
    automaton, graph, arguments = draw(fitting | queries(variant))
    order = draw(st.permutations(automaton.transitions))
    for may_misfit, dropped in [*product((False, True), order), (True, None)]:
        pins = {edge: q for edge, q in arguments["pins"].items() if q in automaton.states}
        if not (result := recognize(automaton, graph, pins=pins, allow_cycles=True)):
            break
        kept = [t for t in automaton.transitions if t is not dropped]
        smaller = dagmata.Automaton(kept, classes=automaton.classes)
        if may_misfit or not misfits_of(smaller, graph):
            automaton = smaller
    return automaton, graph, pins, result


@pytest.mark.parametrize("variant", [v for v in VARIANTS if "planar" not in v])
@given(data=st.data())
def test_misfits_are_complete_and_conflicts_minimal(variant, data):
    automaton, graph, pins, result = data.draw(rejections(variant))
    explanation = result.explain()

    def satisfiable(nodes):
        return bool(brute_runs(automaton, graph, pins=pins, only_nodes=nodes))

    misfits = misfits_of(automaton, graph)
    if misfits:
        assert (explanation.cause, explanation.nodes) == ("misfit", misfits)
    else:
        assert (explanation.cause, explanation.minimal) == ("conflict", True)
        assert not satisfiable(explanation.nodes)
        assert all(satisfiable(set(explanation.nodes) - {node}) for node in explanation.nodes)
    assert all(misfit.problem for misfit in explanation.misfits)


def distance(transition, offered):
    """Count the edges and the states that the best pairing of the two leaves over."""
    total = 0
    for side, edges in zip((transition.inputs, transition.outputs), offered, strict=True):
        orders = permutations([*side, *[None] * (len(edges) - len(side))])
        pairings = (zip(order, edges, strict=False) for order in orders)
        total += len(side) + len(edges) - 2 * max(sum(q in e for q, e in p) for p in pairings)
    return total


SIDES = st.lists(st.sampled_from("pqr"), max_size=3).map(sorted).map(tuple)


@given(st.lists(st.tuples(SIDES, SIDES), min_size=1, unique=True), SIDES, SIDES)
def test_the_nearest_transition_is_the_first_with_fewest_edges_over_or_missing(sides, into, out_of):
    degrees = len(into), len(out_of)
    own = [Transition(a, "x", b) for a, b in sides if (len(a), len(b)) != degrees]
    ends = [t for q in "pqr" for t in (Transition([], q, [q]), Transition([q], q.upper(), []))]
    edges = [(n, 0) if n <= len(into) else (0, n) for n in range(1, 1 + sum(degrees))]
    graph = Graph(["x", *into, *map(str.upper, out_of)], edges)
    [misfit] = recognize(dagmata.Automaton(own + ends), graph).explain().misfits
    offered = [{q} for q in into], [{q} for q in out_of]
    assert not own or misfit.nearest == min(own, key=lambda t: distance(t, offered))


@given(st.lists(st.text("abc", min_size=1, max_size=7)), st.text("abcd", min_size=1, max_size=7))
def test_the_closest_spelling_is_that_of_difflib(words, word):
    assert [CloseMatcher(words).closest(word)] == (get_close_matches(word, words, n=1) or [None])


def test_explanations_use_the_users_names():
    automaton = dagmata.induce(builders.example_graphs("harbour.amr").values())
    graphs = builders.example_graphs("harbour-new.amr")
    assert str(recognize(automaton, graphs["new.2"]).explain()) == (
        "no transition fits (b / boats): none has its label; nearest: {ARG1.out} -[boat]-> {mod.in}"
    )
    assert str(recognize(automaton, graphs["new.3"]).explain()) == (
        "no choice of states suits all of (n / net), (s :ARG0 n)"
    )


def test_faults_of_shape_are_explained():
    automaton = builders.example("example1")
    cycle = Graph("abb", [(0, 1), (1, 2), (2, 1)], names="xyz")
    assert (
        str(recognize(automaton, cycle).explain())
        == "cyclic: (y / b) -> (z / b) -> (y / b); see --allow-cycles"
    )
    assert recognize(automaton, Graph("aa"), roots="single").explain().nodes == (0, 1)
    assert recognize(automaton, Graph("aa"), roots="multi").explain().cause == "disconnected"


def test_a_planar_rejection_names_a_conflict_or_the_crossing():
    automaton, graphs = builders.example("example6"), builders.example_graphs("example2.mrp")
    assert recognize(automaton, graphs["crossed"]).explain().cause == "conflict"
    assert recognize(automaton, graphs["non-planar"]).explain().cause == "crossing"


def test_a_conflict_in_a_long_graph_is_found_near_where_propagation_fails():
    automaton = parse_automaton("{} -[a]-> {p}\n{p} -[b]-> {p}\n{q} -[c]-> {p}\n{p} -[e]-> {}")
    labels = "a" + "b" * 3000 + "c" + "b" * 3000 + "e"
    graph = Graph(labels, [(node, node + 1) for node in range(len(labels) - 1)])
    assert sorted(recognize(automaton, graph).explain().nodes) == [3000, 3001]


def test_a_conflict_is_never_called_minimal_when_time_runs_out():
    explanation = recognize(builders.COLOURING, builders.flower_snark(5)).explain(timeout=0)
    assert not explanation.minimal
    assert "limit" in str(explanation)


def proof_holds(cnf, drat):
    return dratify.check_proof(dratify.parse_dimacs(cnf), drat).ok


@pytest.mark.parametrize("variant", VARIANTS)
@given(data=st.data())
def test_an_independent_checker_accepts_the_proof_of_every_rejection(variant, data):
    automaton, graph, arguments = data.draw(queries(variant))
    proof = dagmata.refute(automaton, graph, **arguments)
    assert (proof is None) == bool(brute_runs(automaton, graph, **arguments))
    assert proof is None or proof_holds(*proof)


def test_the_proof_of_a_hard_rejection_is_needed_in_full():
    graph = builders.flower_snark(9)
    cnf, drat = dagmata.refute(builders.COLOURING, graph)
    assert cnf == dagmata.encode(builders.COLOURING, graph).text
    assert proof_holds(cnf, drat)
    assert not proof_holds(cnf, "".join(drat.splitlines(keepends=True)[:5]) + "0\n")


GENERAL = parse_automaton("""
{} -[go]-> {ARG0.in, ARG1.in?, mod.in*}
{ARG0.out?, ARG1.out?, mod.out?} -<*>-> {}
{ARG0.out} -[she]-> {}
{ARG0.in} -[:ARG0]-> {ARG0.out}
{ARG1.in} -[:ARG1]-> {ARG1.out}
{ARG2.in} -[:ARG2]-> {ARG2.out}
{mod.in} -[:mod]-> {mod.out}
""")


def rejection(automaton, text, tmp_path, name="bank.amr", **options):
    (tmp_path / name).write_text(text)
    [graph] = dagmata.read_graphs(tmp_path / name, **options)
    return recognize(automaton, graph).explain()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(g / go)", "(g / go): role :ARG0 is missing"),
        ("(g / go :mod (a / a))", "(g / go): role :ARG0 is missing"),
        ("(g / go :ARG0 (a / a) :ARG2 (b / b))", "(g / go): role :ARG2 is not allowed"),
        ("(g / go :ARG0 (a / a) :new (b / b))", "(g :new b): role :new is not allowed anywhere"),
        ("(g / go :ARG0 (a / a) :ARG0 (b / b))", "(g / go): role :ARG0 occurs 2 times (at most 1)"),
        ("(g / go :ARG0 (a / a :mod (b / b)))", "(a / a): role :mod is not allowed"),
        ("(g / go :ARG0 (a / a) :mod (s / she))", "(s / she): incoming role :mod is not allowed"),
    ],
)
def test_a_general_automaton_names_the_role_at_fault(text, expected, tmp_path):
    assert expected in str(rejection(GENERAL, text, tmp_path))


def test_no_line_grows_with_the_automaton_or_the_graph():
    size, word = 300, "w" * 5000
    wide = builders.star_automaton([1] * size)
    ring = Graph([word] * size, [(node, (node + 1) % size) for node in range(size)])
    for graph, roots in [
        (builders.star(size - 50), None),
        (builders.star(size + 50), None),
        (Graph("R" + "l" * size, builders.star(size).edges), None),
        (Graph([word] * size), None),
        (Graph([word] * size), "single"),
        (ring, None),
    ]:
        lines = str(recognize(wide, graph, roots=roots).explain()).split("\n")
        assert len(lines) <= 11
        assert max(map(len, lines)) < 650


def test_a_label_or_a_name_cannot_forge_a_line():
    forged = "x\nfake: accepted\x1b[2J"
    automaton = dagmata.Automaton([dagmata.Transition([], forged + "!", [])])
    for edges, roots in ([], None), ([], "single"), ([(0, 0)], None):
        graph = Graph([forged, forged + "!"], edges, names=[forged] * 2)
        assert str(recognize(automaton, graph, roots=roots).explain()).isprintable()


def test_an_explanation_has_the_file_and_line_of_the_node_at_fault(tmp_path):
    found = rejection(GENERAL, "\n(g / go\n  :ARG0 (a / a)\n  :mod (s / she))", tmp_path)
    assert (found.source, found.line) == (str(tmp_path / "bank.amr"), 4)


def conllu(*words):
    rows = (
        f"{n}\t{form}\t{form}\tX\t_\t_\t{head}\t{role}\t{head}:{role}\t_\n"
        for n, (form, head, role) in enumerate(words, 1)
    )
    return "".join(rows) + "\n"


def test_a_dependency_graph_is_explained_with_its_words(tmp_path):
    text = conllu(("Gulls", 2, "nsubj"), ("cry", 0, "root"))
    automaton = parse_automaton(
        "{} -[X]-> {obj.in?}\n{nsubj.out?} -[X]-> {}\n{nsubj.in} -[:nsubj]-> {nsubj.out}"
    )
    assert "cry" in str(rejection(automaton, text, tmp_path, "bank.conllu"))


@pytest.mark.parametrize("word", [":", ":)"])
def test_a_word_that_starts_with_a_colon_is_never_a_role(word, tmp_path):
    (tmp_path / "bank.conllu").write_text(conllu(("a", 0, "root"), (word, 1, "x"), ("b", 2, "y")))
    [graph] = dagmata.read_graphs(tmp_path / "bank.conllu", label="form")
    automaton = dagmata.induce([graph], generalize=True)
    assert set(automaton.states) == {"x.in", "x.out", "y.in", "y.out", "rare.in", "rare.out"}
    assert [t.is_exact for t in automaton.transitions if t.label == word] == [False]
    assert role_labels([graph]) == [":x", ":y"]
