import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagmata import (
    Automaton,
    Roots,
    Transition,
    UnsupportedError,
    count,
    decide_emptiness,
    decide_finiteness,
    induce,
    read_graphs,
    recognize,
    trim,
    verify,
)
from dagmata.core.limits import Budget
from dagmata.dags.lowering.paths import covering_rules
from dagmata.proofs.whole import trimming
from dagmata.proofs.whole.control_graph import PetriNet, all_derivations, rooted_above
from dagmata.proofs.whole.decide import find_graph
from tests.oracles.growth import Frontiers
from tests.paths import SHARED
from tests.proofs.whole.samples import EXPECTED, MODES, STEPS, WITH_JOINS, automaton, case

SIDES = st.lists(st.sampled_from("hpqr"), max_size=3).map(lambda side: tuple(sorted(side)))


@pytest.mark.parametrize("roots", MODES)
@pytest.mark.parametrize("name", EXPECTED)
def test_emptiness_and_finiteness_of_every_case(name, roots):
    expected = EXPECTED[name][roots]
    emptiness, finiteness = (
        decide_emptiness(case(name), roots),
        decide_finiteness(case(name), roots),
    )
    assert emptiness.verdict == ("empty" if expected["verdict"] == "empty" else "nonempty")
    assert finiteness.verdict == ("finite" if expected["finite"] else "infinite")
    for proof in (emptiness, finiteness):
        assert proof.certificate.claim == proof.verdict
        assert verify(case(name), proof.certificate)
    if emptiness.verdict == "nonempty":
        assert recognize(case(name), emptiness.graph, roots=roots).verdict == "accepted"


@pytest.mark.parametrize(
    ("name", "roots", "removed"),
    [
        ("theorem1", "single", ()),
        ("dead_end_join", "multi", ("t5",)),
        ("fake_rank_cycle", "multi", ("t4", "t5", "t6")),
        ("parity_then_bound", "single", ("t6", "t7")),
        ("parity_then_bound", "multi", ()),
        ("pump_needs_two_tokens", "single", ("t2", "t3")),
        ("parity_odd", "single", ("t1", "t2", "t3")),
    ],
)
def test_trim_removes_the_useless_and_keeps_the_language(name, roots, removed):
    trimmed = trim(case(name), roots)
    assert (trimmed.removed, trimmed.undecided) == (removed, ())
    assert trimmed.automaton.roots == roots
    assert count(trimmed.automaton, roots, 6) == count(case(name), roots, 6)


def test_the_shortcut_of_trim_agrees_with_the_search():
    joins = []

    @given(WITH_JOINS)
    def check(sample):
        graph = all_derivations(PetriNet(covering_rules(sample)), Roots.SINGLE)
        in_trees, supplies = trimming._trees(graph)
        for rule in map(
            graph.net.rules.index, {*in_trees, *trimming._fed(graph, supplies, Budget())}
        ):
            assert find_graph(graph, rule, Budget().part(STEPS)).yes
            joins.extend(filter(graph.net.is_join, [rule]))

    check()
    assert joins


def test_trim_without_a_mode_keeps_both_languages():
    trimmed = trim(case("in_trees"))
    assert (trimmed.automaton, trimmed.removed) == (case("in_trees"), ())


def test_trim_keeps_what_it_has_no_time_for():
    trimmed = trim(case("dead_end_join"), "single", timeout=0)
    assert (trimmed.removed, trimmed.undecided) == ((), case("dead_end_join").names)


@pytest.mark.parametrize("roots", MODES)
@settings(max_examples=40)
@given(WITH_JOINS)
def test_random_automata_agree_with_brute_force(roots, sample):
    seen = Frontiers(sample, roots, 5)
    trimmed = trim(sample, roots, timeout=Budget().part(STEPS))
    assert seen.used <= set(trimmed.automaton.transitions)
    assert not trimmed.undecided
    useful = trimming.possibly_useful(sample, Roots(roots), Budget(), STEPS)
    assert tuple(sample.transitions[i] for i in useful) == trimmed.automaton.transitions
    verdict = decide_finiteness(sample, roots, timeout=Budget().part(STEPS)).verdict
    assert verdict != "unknown"
    assert not seen.refutes(verdict)


def test_repeats_are_trimmed_and_can_make_a_language_infinite():
    star = automaton("{} -[r]-> {p*, dead?}; {p} -[x]-> {}; {dead, never} -[y]-> {}")
    assert trim(star).removed == ("t3",)
    assert [decide_finiteness(star, roots).verdict for roots in MODES] == ["infinite"] * 2
    limited = automaton("{} -[r]-> {p{0,3}}; {p} -[x]-> {}")
    assert [decide_finiteness(limited, roots).verdict for roots in MODES] == ["finite"] * 2


@pytest.mark.parametrize("text", ["() -[a]-> ()", "{} -<*>-> {}"])
def test_trim_refuses_what_it_could_get_wrong(text):
    with pytest.raises(UnsupportedError, match=r"planar|classes"):
        trim(automaton(text))


def test_what_a_forking_state_supplies_can_feed_joins_without_a_search():
    fed = automaton(
        "{} -[a]-> {p}; {p} -[f]-> {p, p}; {p} -[x]-> {}; {p, p} -[j]-> {q}; {q, q, p} -[k]-> {}"
    )
    graph = all_derivations(PetriNet(covering_rules(fed)), Roots.SINGLE)
    assert set(trimming._fed(graph, trimming._trees(graph)[1], Budget())) == set(
        graph.net.rules[1:]
    )


@settings(max_examples=40)
@given(st.lists(st.tuples(SIDES, SIDES), min_size=2, max_size=5, unique=True))
def test_plentiful_states_are_abstracted_without_changing_the_answer(sides):
    trees = "{} -[a]-> {h}; {h} -[f]-> {h, h}; {h} -[g]-> {p}; {h} -[x]-> {}; {p} -[x]-> {}"
    extra = (Transition(inputs, "z", outputs) for inputs, outputs in sides)
    sample = Automaton([*automaton(trees).transitions, *extra])
    net = PetriNet(covering_rules(sample))
    graph, budget = all_derivations(net, Roots.SINGLE), Budget().part(10 * STEPS)
    found = dict(trimming._rules_used(net, Roots.SINGLE, budget, STEPS))
    assert found == dict(trimming._searched(graph, set(net.rules), budget))
    assert all(found[t.inputs, t.outputs] for t in Frontiers(sample, "single", 5).used)


@pytest.mark.parametrize("bank", ["amr/amr-bank-struct-v3.0.txt", "ud/en_ewt-ud-dev.conllu"])
def test_every_transition_of_a_real_bank_is_decided(bank):
    if not (path := SHARED / "data" / bank).exists():
        pytest.skip("the bank is not here")
    induced = induce([graph for graph in read_graphs(path) if graph.is_acyclic])
    assert not trim(induced, "single", timeout=Budget().part(STEPS)).undecided


def test_only_roots_above_every_input_are_tried():
    net = PetriNet(
        covering_rules(
            automaton("{} -[a]-> {p}; {} -[b]-> {p, r}; {r} -[c]-> {q}; {p, q} -[j]-> {}")
        )
    )
    assert rooted_above(all_derivations(net, Roots.SINGLE), 3).rules == [1, 2, 3]
