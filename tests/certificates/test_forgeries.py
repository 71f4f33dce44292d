"""For each condition of the checker, a proof of a false claim that breaks only that condition."""

import subprocess
import sys

import pytest

from dagmata import Automaton, Roots, Transition, verify
from dagmata.certificates.data import (
    Bound,
    Branch,
    Ceiling,
    Certificate,
    Cover,
    Discard,
    FiringSequence,
    Flow,
    Hubs,
    Move,
    Observe,
    PlanarDerivation,
    Potential,
    Pump,
    Rank,
    Siphon,
    Track,
)
from dagmata.core.results import Claim
from dagmata.dags.lowering.paths import PlainRule, covering_rules
from tests.proofs.whole.samples import automaton, case

FLAT = Potential({}, {})


def fault(subject, claim, witness=None, steps=(), roots="single", labels=(), rules=None):
    rules = tuple(covering_rules(subject)) if rules is None else rules
    outcome = verify(
        subject, Certificate(Roots(roots), Claim(claim), witness, labels, rules, steps)
    )
    assert not outcome
    return outcome.fault


def by_label(subject, text):
    rules = {t.label: PlainRule(t.inputs, t.outputs) for t in subject.transitions}
    return tuple(rules[label] for label in text)


def pump(name, text, state, mark=1):
    return Pump(tuple(by_label(case(name), part) for part in text.split("|")), state, mark)


@pytest.mark.parametrize(
    ("name", "parts", "state", "expected"),
    [
        # This one fires for n = 1, 2 and 3.
        ("borrowed_fuel", "a|b|c|j|elll", "q", "loop 1 runs out"),
        ("chain_sheds_leaves", "a|b||l|e", "q", "does not show"),
        ("chain_sheds_leaves", "a|b|le", "q", "leave edges open"),
        ("joins_then_pool", "a|sj|c|b||x|e", "q", "does not show"),
        ("diamond_chain", "a|sxyj||sxyj|e", "l'", "does not show"),
        ("in_trees", "a|a||j|e", "p", "holds a root"),
        ("pump_needs_two_tokens", "aa|b||j|ee", "q", "several roots"),
        ("pump_needs_two_tokens", "a|b||j|e", "q", "lacks an input"),
        ("pump_needs_two_tokens", "a||", "q", "leaves edges open"),
    ],
)
def test_pumps(name, parts, state, expected):
    for mark in range(-2, 4):
        assert expected in fault(case(name), "infeasible", pump(name, parts, state, mark))


def test_witnesses_must_come_from_the_automaton_and_have_a_node():
    witness = pump("theorem1", "a|b|c|d|e", "q")
    assert "no transition" in fault(case("chain_sheds_leaves"), "infeasible", witness)
    assert "no node" in fault(case("empty_no_leaf"), "nonempty", FiringSequence(()), roots="multi")
    assert "needs a witness" in fault(case("empty_no_leaf"), "nonempty")


def flow(name, **counts):
    return tuple(zip(by_label(case(name), counts), counts.values(), strict=True))


def test_flows():
    def forged(name, counts, loop, claim="infeasible", roots="multi"):
        return fault(case(name), claim, Flow(counts, loop), roots=roots)

    triple = flow("triple_edge", a=1, e=1)
    assert "many roots" in forged("triple_edge", triple, triple, roots="single")
    fake, path = flow("fake_rank_cycle", s=1, j=1), flow("chain_sheds_leaves", a=1, e=1)
    assert "from the roots" in forged("fake_rank_cycle", fake, fake)
    assert "leaves the flow" in forged("fake_rank_cycle", path, fake)
    assert "edges open" in forged(
        "double_edge", flow("double_edge", a=1, e=1), flow("double_edge", a=1)
    )
    assert "not positive" in forged(
        "chain_sheds_leaves", path, flow("chain_sheds_leaves", a=-1, e=-1)
    )
    double = flow("double_edge", a=1, e=1)
    assert "does not show" in forged("double_edge", double, double)
    pair = flow("needs_two_roots", a=1, b=1, j=1)
    assert "does not show" in forged("needs_two_roots", pair, pair, "infinite")
    stuck = flow("empty_no_leaf", a=1, j=1)
    assert "from the leaves" in forged("empty_no_leaf", stuck, (), "nonempty")


ROOT_MOVES = (Move(0, 0, 1),)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ((), "leave a case open"),
        ((Siphon(("q",), False),), "fills the siphon"),
        ((Siphon(("q",), True),), "fills the siphon"),
        ((Discard(Potential({"q": 1}, {})),), "falls"),
        ((Branch(Move(1, 9, 1)),), "no such move"),
        ((Branch(Move(1, 1, 1)), Bound(Potential({}, {1: 1}), ())), "q may pile up|p' may pile up"),
        ((Track(False, ((0, {}), (1, {"q": 0})), ROOT_MOVES),), "has no move"),
        (
            (
                Track(
                    False,
                    ((0, {"q": 1}), (1, {})),
                    ROOT_MOVES + tuple(Move(1, r, 1) for r in range(5)),
                ),
            ),
            "start has no",
        ),
        ((Track(False, ((0, {}),), (Move(0, 0, -1),)),), "out of range"),
        ((Observe(Potential({"q": 1}, {}), 0, ((0, 0), (1, 0)), ROOT_MOVES),), "falls"),
        ((Observe(Potential({"q": 1}, {}), 2, ((0, 0), (1, 0)), ROOT_MOVES),), "has no move"),
        ((Bound(Potential({"q": -1}, {}), ()),), "falls"),
        ((Bound(FLAT, (Ceiling((0, 1), Potential({"q": 1, "p'": 1}, {}), FLAT),)),), "rises"),
        ((Bound(FLAT, (Ceiling((0, 1), FLAT, Potential({"q": 1, "p'": 1}, {})),)),), "falls"),
        ((Rank(0, {}),), "not positive"),
        ((Rank(1, {}),), "adds edges"),
    ],
)
def test_steps_cannot_bound_theorem_1(steps, expected):
    witness = FiringSequence(by_label(case("theorem1"), "ace"))
    found = fault(case("theorem1"), "feasible", witness, steps)
    assert any(option in found for option in expected.split("|"))


@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize(
    ("basis", "potential", "expected"),
    [
        (((0, {}), (1, {})), FLAT, "a start is excluded"),
        ((), Potential({}, {0: 1, 1: 1}), "a start is excluded"),
        (((1, {"r": 1}),), FLAT, "leads into"),
        (((1, {"q": 1}),), FLAT, "leads into"),
        (((1, {"q": 1, "never": -1}),), FLAT, "leads into"),
        ((), Potential({"r": 1}, {}), "rises"),
        ((), Potential({"p": 1, "q": -1, "r": 1}, {}), "negative"),
    ],
)
def test_a_cover_cannot_exclude_what_is_reached(basis, potential, expected, backward):
    diamond = automaton("{} -[a]-> {p, q}; {p} -[b]-> {r}; {q, r} -[e]-> {}")
    assert expected in fault(diamond, "empty", steps=(Cover(backward, basis, (potential,)),))


def test_a_cover_must_hold_against_a_loop_that_keeps_its_inputs():
    shed = automaton("{} -[a]-> {p}; {p} -[b]-> {p, q}; {p, q, q} -[e]-> {}")
    assert "leads into" in fault(shed, "empty", steps=(Cover(False, ((1, {"q": 2}),), ()),))


POOL = "{} -[a]-> {h, r}; {h} -[b]-> {h, q}; {h} -[c]-> {}; {r, q} -[d]-> {r}; {r} -[e]-> {}"
ROOT_GAINS = Potential({}, {1: 1})


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (Hubs(ROOT_GAINS, (), ()), "may pile up"),
        (Hubs(ROOT_GAINS, (), ("q",)), "no hub writes"),
        # An edge in h comes from a hub, but the node that it enters is none.
        (Hubs(ROOT_GAINS, (), ("h", "q")), "no hub writes"),
        (Hubs(Potential({"q": 1}, {}), (), ("q",)), "falls"),
    ],
)
def test_hubs_are_few_nodes(step, expected):
    pool = automaton(POOL + "; {never*} -[z]-> {never}")
    assert expected in fault(pool, "feasible", FiringSequence(by_label(pool, "ace")), (step,))


def test_hubs_need_real_paths_and_one_root():
    def linked(side):
        return ["#1.0" if state == "h" else state for state in side]

    pool = Automaton(
        Transition(linked(t.inputs), t.label, linked(t.outputs))
        for t in automaton(POOL).transitions
    )
    run, step = FiringSequence(by_label(pool, "ace")), Hubs(ROOT_GAINS, (), ("#1.0", "q"))
    assert "need repeats" in fault(pool, "feasible", run, (step,))
    bundle = automaton("{} -[a]-> {p, q*}; {p, q*} -[e]-> {}")
    run = FiringSequence(by_label(bundle, "ae"))
    assert "needs one root" in fault(bundle, "summable", run, (step,), "multi")
    assert "not show that a language is empty" in fault(bundle, "empty", None, (step,))
    assert "any number of times" in fault(bundle, "finite", None, (step,))


def test_a_ceiling_cannot_trade_one_state_against_another():
    twins = automaton("{} -[a]-> {p}; {p} -[b]-> {p, q, r}; {p} -[e]-> {}; {q, r} -[j]-> {}")
    ceilings = tuple(Ceiling((0, 1), Potential({"q": n, "r": -n}, {}), FLAT) for n in (1, -1))
    assert "negative" in fault(
        twins, "feasible", FiringSequence(by_label(twins, "ae")), (Bound(FLAT, ceilings),)
    )


def test_bounds_serve_only_their_own_claims():
    trees, triple = case("binary_trees"), case("triple_edge")
    assert "not show that a language is empty" in fault(trees, "empty", None, (Bound(FLAT, ()),))
    assert "any number of times" in fault(trees, "finite", None, (Bound(FLAT, ()),))
    assert "adds edges" in fault(case("double_edge"), "finite", None, (Rank(1, {}),), "multi")
    run = FiringSequence(by_label(triple, "ae"))
    assert "needs one root" in fault(triple, "feasible", run, (Bound(FLAT, ()),), "multi")
    assert "leaves out" in fault(trees, "empty", rules=())


def test_one_variant_is_not_taken_for_another():
    planar = automaton(
        "() -[a]-> (p); (p) -[b]-> (p, q); (p) -[c]-> (r); (r, q) -[d]-> (r); (r) -[e]-> ()"
    )
    witness = Pump(tuple(by_label(planar, part) for part in "abcde"), "q", 1)
    assert "take a derivation" in fault(planar, "infeasible", witness)
    start = PlanarDerivation(tuple((rule, 0) for rule in by_label(case("theorem1"), "ace")))
    assert "take a derivation" in fault(case("theorem1"), "feasible", start)
    crossed = automaton("() -[a]-> (p, q); (q, p) -[e]-> ()")
    for position in range(-2, 3):
        derivation = PlanarDerivation(
            tuple(zip(by_label(crossed, "ae"), (0, position), strict=True))
        )
        assert "does not match" in fault(crossed, "feasible", derivation)


def test_a_pump_cannot_run_along_the_path_of_one_node():
    star = automaton("{} -[r]-> {p*}; {p, p} -[j]-> {}")
    root, leave, write, end, join = covering_rules(star)
    witness = Pump(((root,), (write, write), (leave, end), (join,), ()), "p", 1)
    assert "does not show" in fault(star, "infeasible", witness)
    limited = automaton("{} -[r]-> {p{0,40}}; {p, p} -[j]-> {}")
    assert "no transition" in fault(limited, "infinite", witness)


def test_label_classes_need_a_member_and_cannot_be_bounded_if_endless():
    run, bound = FiringSequence((PlainRule((), ()),)), (Bound(FLAT, ()),)
    assert "infinitely many labels" in fault(
        automaton("{} -<*>-> {}"), "feasible", run, bound, labels=("x",)
    )
    shadowed = automaton("class all: <*>; {} -<*>-> {}")
    assert "no transition" in fault(shadowed, "nonempty", run, labels=("xxx",))
    for members, label in (("<???>", "xxx"), ("[xxxxx]", "xxxxx")):
        few = automaton(f"class c: {members}; {{}} -<c>-> {{}}")
        assert "does not show" in fault(few, "infeasible", run, labels=(label,))


def test_the_checker_loads_no_solver_and_no_prover():
    script = (
        "import sys, dagmata.cli.commands.verify;"
        "unwanted = ('z3', 'scipy', 'numpy', 'dagmata.proofs');"
        "print([module for module in sys.modules if module.startswith(unwanted)])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_a_label_that_no_graph_can_hold_is_no_member_of_a_class():
    empty = automaton("class c: <e[\u0301]>; {} -<c>-> {}")
    assert "no transition" in fault(
        empty, "nonempty", FiringSequence((PlainRule((), ()),)), labels=("e\u0301",)
    )
