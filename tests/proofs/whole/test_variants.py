import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dagmata
from dagmata import (
    Automaton,
    Repeat,
    Transition,
    decide_emptiness,
    decide_finiteness,
    load_automaton,
    recognize,
    total_mass,
    verify,
)
from dagmata.core.limits import Budget
from dagmata.dags.lowering.expansion import expand
from dagmata.proofs.whole.feasibility import prove_whole
from tests.oracles.language import brute_language
from tests.paths import EXAMPLES
from tests.proofs.whole.samples import MODES, automaton
from tests.strategies import automata


@pytest.mark.parametrize(
    ("name", "roots", "verdict"),
    [
        ("example1", "single", "infeasible"),
        ("example1", "multi", "infeasible"),
        ("unbounded", "single", "infeasible"),
        ("unbounded", "multi", "infeasible"),
        ("example6", "single", "feasible"),
    ],
)
def test_the_probabilistic_row_of_the_closing_table(name, roots, verdict):
    example = load_automaton(EXAMPLES / f"{name}.dga")
    proof = prove_whole(example, roots)
    assert proof.verdict == verdict
    assert verify(example, proof.certificate)


def test_example_6_has_mass_one_under_its_weights_and_under_ours():
    example = load_automaton(EXAMPLES / "example6.dga")
    total = total_mass(example, "single")
    assert (total.mass.low, total.mass.high, total.full_support) == (1, 1, "yes")
    mass = prove_whole(example, "single").mass
    assert mass.low == mass.high == 1


def test_order_can_empty_a_planar_language_and_then_nothing_is_claimed():
    crossed = automaton("() -[a]-> (p, q); (q, p) -[e]-> ()")
    proof = prove_whole(crossed, "single", timeout=Budget().part(20_000))
    assert proof.verdict == "unknown"
    assert "undecidable" in proof.reason
    assert prove_whole(automaton("() -[a]-> (p); (p, p) -[e]-> ()"), "single").verdict == "empty"


def test_many_planar_roots_are_feasible_with_a_tree_and_otherwise_summable():
    assert prove_whole(automaton("() -[a]-> (p); (p, p) -[e]-> ()"), "multi").verdict == "feasible"
    assert (
        prove_whole(automaton("() -[a]-> (p, q); (p, q) -[e]-> ()"), "multi").verdict == "summable"
    )


@pytest.mark.parametrize("roots", MODES)
@settings(max_examples=30)
@given(automata("planar", most_nodes=5))
def test_planar_emptiness_agrees_with_brute_force(roots, sample):
    """Emptiness is undecidable, so only a language with a small graph must be decided."""
    proof = decide_emptiness(sample, roots, timeout=Budget().part(20_000))
    if brute_language(sample, roots, 3):
        assert proof.verdict == "nonempty"
    if proof.verdict == "nonempty":
        assert recognize(sample, proof.graph, roots=roots).verdict == "accepted"


def test_planar_finiteness_is_claimed_only_where_order_does_not_matter():
    assert (
        decide_finiteness(automaton("() -[a]-> (p); (p) -[e]-> ()"), "single").verdict == "finite"
    )
    example = load_automaton(EXAMPLES / "example6.dga")
    assert decide_finiteness(example, "single").verdict == "unknown"


STAR = "{} -[r]-> {p*, q*}; {p} -[x]-> {}; {q} -[x]-> {}"
SHED = "{} -[a]-> {p}; {p} -[b]-> {p, q}; {p} -[e]-> {}; "


@pytest.mark.parametrize(
    ("text", "single", "multi"),
    [
        (STAR, "feasible", "feasible"),
        (SHED + "{q+} -[j]-> {}", "infeasible", "infeasible"),
        (SHED + "{q{7,}} -[j]-> {}", "infeasible", "infeasible"),
        (SHED + "{q{1,1000000}} -[j]-> {}", "infeasible", "infeasible"),
        ("{} -[a]-> {p}; {p+} -[j]-> {}", "feasible", "feasible"),
        ("{} -[a]-> {p, p, p}; {p, p, p?} -[j]-> {}", "feasible", "infeasible"),
        ("{p*} -[a]-> {p}", "empty", "empty"),
        ("{q?} -[a]-> {p, p}; {p, p} -[e]-> {}", "summable", "summable"),
        # Edges may pile up if few nodes write them, or few read them.
        ("{} -[a]-> {p, q*}; {p, q*} -[e]-> {}", "feasible", "infeasible"),
        ("{} -[r]-> {p+}; {p, p} -[j]-> {}", "feasible", "infeasible"),
        ("{} -[r]-> {p+}; {p+} -[j]-> {}", "feasible", "infeasible"),
        ("{} -[a]-> {p}; {p} -[b]-> {p, q}; {p, q*} -[e]-> {}", "feasible", "infeasible"),
        ("{} -[a]-> {p, q*}; {p, q*} -[b]-> {p, q*}; {p} -[e]-> {}", "infeasible", "infeasible"),
        # It has one graph of each size, but its paths are factorially many.
        ("{} -[r]-> {p+}; {p} -[b]-> {q}; {q, q} -[j]-> {}", "unknown", "infeasible"),
        ("{} -[a]-> {p}; {p} -<*>-> {}", "infeasible", "infeasible"),
        ("class frame: <*-[0-9][0-9]>; {} -<frame>-> {}", "infeasible", "infeasible"),
        ("class c: [x], [y]; {} -<c>-> {}", "feasible", "feasible"),
        ("class c: [x]; {} -<c>-> {}; {p} -[x]-> {}", "unknown", "unknown"),
        ("{} -[a]-> {}; {p} -<*>-> {}", "feasible", "feasible"),
        # No label holds this accent apart from its letter, so the class is empty.
        ("class c: <e[\u0301]>; {} -<c>-> {}", "unknown", "unknown"),
        ("class all: <*>; {} -<*>-> {}", "unknown", "unknown"),
    ],
)
def test_repeats_and_label_classes(text, single, multi):
    sample = automaton(text)
    for roots, verdict in zip(MODES, (single, multi), strict=True):
        proof = prove_whole(sample, roots, timeout=None)
        assert proof.verdict == verdict, roots
        assert verdict == "unknown" or verify(sample, proof.certificate)
        for example in proof.blow_up.family if verdict == "infeasible" else ():
            assert recognize(sample, example.graph, roots=roots).verdict == "accepted"


@pytest.mark.parametrize("roots", MODES)
@settings(max_examples=25)
@given(automata(most_nodes=5), st.sampled_from("pq"), st.integers(1, 2))
def test_limited_repeats_agree_with_their_expansion(roots, plain, state, limit):
    first, *middle, last = plain.transitions
    repeats = (Repeat(state, limit),)
    sample = Automaton(
        [
            Transition(first.inputs, "y", first.outputs, more_outputs=repeats),
            *middle,
            Transition(last.inputs, "z", last.outputs, more_inputs=repeats),
        ]
    )
    verdict = prove_whole(sample, roots).verdict.replace("summable", "feasible")
    assert verdict == prove_whole(expand(sample, 9).automaton, roots).verdict != "unknown"


def test_the_graph_shown_for_an_endless_class_uses_it():
    automaton = dagmata.parse_automaton("{} -[r]-> {p}\n{p} -[x]-> {}\n{p} -<*>-> {}")
    blow_up = dagmata.prove(automaton, "single").blow_up
    assert (blow_up.transitions, blow_up.family[0].transitions) == (("t3",), ("t1", "t3"))


def test_spelling_out_repeats_keeps_to_the_time_limit():
    with pytest.raises(dagmata.OutOfTimeError):
        dagmata.expand(dagmata.parse_automaton("{} -[r]-> {p*}"), 3, timeout=0)
