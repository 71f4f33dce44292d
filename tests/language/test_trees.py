"""Automata without joins, however ambiguous and symmetric, against brute force."""

from collections import Counter
from fractions import Fraction
from itertools import combinations_with_replacement
from math import comb
from random import Random
from unittest.mock import patch

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from dagmata import (
    Automaton,
    Geometric,
    Interval,
    TooCostlyError,
    Transition,
    count,
    enumerate_graphs,
    mass_by_size,
    normalize,
    parse_automaton,
    prove,
)
from dagmata.core.limits import Budget
from dagmata.language import forest_masses, sampling, trees
from dagmata.language.bounded import BoundedLanguage
from tests.language.cases import form
from tests.oracles.language import brute_language
from tests.strategies import POSITIVE, root_modes, several

TANGLED = parse_automaton("""
    {} -[a]-> {p, q} @ 1/3
    {} -[a]-> {p, p} @ 2
    {} -[a]-> {p, q, q} @ 5/7
    {p} -[a]-> {p, q} @ 1/2
    {q} -[a]-> {p, p} @ 3
    {q} -[a]-> {q} @ 1/7
    {p} -[a]-> {} @ 2/3
    {q} -[a]-> {} @ 1/5
    {q} -[b]-> {} @ 3/11
""")


@st.composite
def tree_automata(draw, planar=False):
    """Few states and labels, so that most have ambiguity and symmetries together."""
    states, labels = draw(st.sampled_from(["pq", "pq", "p"])), draw(st.sampled_from(["a", "ab"]))
    found = {}
    tops = [([], draw(st.integers(1, 3))), *(([q], 0) for q in states)]
    for _ in range(draw(st.integers(1, 5))):
        tops.append((draw(several(states, 0, 1)), draw(st.integers(0, 3))))
    for inputs, degree in tops:
        label, weight = draw(st.sampled_from(labels)), draw(st.sampled_from(POSITIVE))
        outputs = draw(several(states, degree))
        transition = Transition(inputs, label, outputs, weight, None, (), (), planar)
        found[transition.identity] = transition
    return Automaton(found.values())


def without_room():
    """Leave no steps for the constructions that can grow exponentially."""
    return patch.multiple(trees, _FEWEST_STEPS=0, _STEPS_PER_RULE=0)


def totals(language, nodes):
    sized = [item for item in language if len(item[0].labels) == nodes]
    return len(sized), sum(item[1] for item in sized), sum(item[2] for item in sized)


@settings(max_examples=40)
@given(tree_automata() | tree_automata(planar=True), root_modes, st.just(5))
@example(TANGLED, "single", 7)
def test_counts_are_exact_without_listing_and_else_bounded(automaton, roots, nodes):
    language = brute_language(automaton, roots, nodes)
    rows = count(automaton, roots, nodes, max_graphs=0)
    with without_room():
        rough = count(automaton, roots, nodes, max_graphs=0)
    polynomials = mass_by_size(automaton, roots, nodes, max_graphs=0)
    weights = [transition.weight for transition in automaton.transitions]
    for row, bounds in zip(rows, rough, strict=True):
        expected = totals(language, row.nodes)
        assert (row.graphs, row.runs, row.mass) == expected
        assert not row.graphs or polynomials[row.nodes].at(weights) == row.mass
        for bound, value in zip((bounds.graphs, bounds.runs, bounds.mass), expected, strict=True):
            assert bound.low <= value <= bound.high if type(bound) is Interval else bound == value


@settings(max_examples=25)
@given(tree_automata())
@example(TANGLED)
def test_larger_trees_agree_with_listing(automaton):
    language = BoundedLanguage(automaton, "single")
    weights = language.rules.weights()
    for row in count(automaton, "single", 8, max_graphs=0):
        assert row.graphs == len(language.listed(row.nodes))
        assert row.mass == language.listed_mass_at(row.nodes, weights)


class RestartError(Exception):
    pass


class EveryChoice:
    """Stands in for chance, and takes each sequence of choices in turn."""

    def __init__(self):
        self.pending = [([], Fraction(1))]

    def start(self):
        self.script, self.chance = self.pending.pop()
        self.made, self.derivations = 0, 0

    def choose(self, weights):
        if self.made == len(self.script):
            shares = [self.chance * Fraction(weight, sum(weights)) for weight in weights]
            self.pending += (([*self.script, n], s) for n, s in enumerate(shares) if n)
            self.script, self.chance = [*self.script, 0], shares[0]
        self.made += 1
        return self.script[self.made - 1]

    def randrange(self, stop):
        return self.choose([1] * stop)


def exact_chances(distribution, nodes):
    """Return each graph's chance, given that the first attempt to draw is kept, and that chance."""
    random, derive, found = EveryChoice(), sampling._TreeDice.derive, Counter()

    def roll(die, _):
        weights = [high - low for low, high in zip([0, *die._totals], die._totals, strict=False)]
        assert min(weights) > 0
        return die._faces[random.choose(weights)]

    def derive_once(*arguments):
        random.derivations += 1
        if random.derivations > 1:
            raise RestartError
        return derive(*arguments)

    with (
        patch.object(sampling.Die, "roll", roll),
        patch.object(sampling._TreeDice, "derive", derive_once),
    ):
        while random.pending:
            random.start()
            try:
                drawn = distribution._sampler.draw(nodes, random)
            except RestartError:
                continue
            found[form(distribution._language.builder.graph(drawn))] += random.chance
    return {key: chance / found.total() for key, chance in found.items()}, found.total()


def brute_chances(automaton, roots, nodes):
    language = brute_language(automaton, roots, nodes)
    weights = {form(graph): w for graph, _, w in language if len(graph.labels) == nodes}
    return {key: weight / sum(weights.values()) for key, weight in weights.items()}


@settings(max_examples=30)
@given(tree_automata() | tree_automata(planar=True), root_modes, st.integers(3, 5))
@example(TANGLED, "multi", 7)
def test_every_tree_is_drawn_with_exactly_its_chance(automaton, roots, nodes):
    expected = brute_chances(automaton, roots, nodes)
    assume(expected)
    chances, kept = exact_chances(normalize(automaton, roots, sizes={nodes: 1}), nodes)
    assert chances == expected
    assert kept > 1 - Fraction(1, 10**12)
    with without_room():
        assert exact_chances(normalize(automaton, roots, sizes={nodes: 1}), nodes)[0] == expected


@pytest.mark.parametrize("roots", ["single", "multi"])
def test_chances_stay_exact_with_coarse_rounding_and_without_the_exact_grammar(roots):
    expected = brute_chances(TANGLED, roots, 5)
    for handicap in patch.object(forest_masses, "_DIGITS", 1), without_room():
        with handicap:
            chances, kept = exact_chances(normalize(TANGLED, roots, sizes={5: 1}), 5)
        assert chances == expected
        assert kept < 0.99


def test_weights_beyond_the_range_of_floats_are_drawn_exactly():
    weights = [
        t.weight * Fraction(10) ** (400 - 150 * n) for n, t in enumerate(TANGLED.transitions)
    ]
    automaton = TANGLED.with_weights(weights)
    chances, _ = exact_chances(normalize(automaton, "single", sizes={5: 1}), 5)
    assert chances == brute_chances(automaton, "single", 5)


def test_masses_that_cost_too_much_are_not_claimed():
    with without_room(), pytest.raises(TooCostlyError, match="combinations of runs"):
        normalize(TANGLED, "single", 30)


def test_an_automaton_with_every_run_has_the_known_counts():
    sides = [side for k in range(3) for side in combinations_with_replacement("pq", k)]
    automaton = Automaton(Transition(top, "a", side) for top in ([], "p", "q") for side in sides)
    row = count(automaton, "single", 16, max_graphs=0)[-1]
    # Unordered trees with at most two children a node are a Wedderburn-Etherington number.
    assert (row.graphs, row.runs) == (24631, 24631 * 2**15)


def test_densely_ambiguous_trees_are_drawn_and_closely_bounded_through_envelopes():
    random = Random(0)
    sides = [side for k in range(4) for side in combinations_with_replacement("pqrs", k)]
    automaton = Automaton(
        Transition(top, label, side, Fraction(random.randint(1, 9), 50))
        for top in [[], *"pqrs"]
        for label in "ab"
        for side in sides
    )
    with without_room():
        distribution = normalize(automaton, "single", sizes={41: 1}, timeout=Budget().part(10**5))
        assert [len(graph.labels) for graph in distribution.sample(5)] == [41] * 5
        mass = count(automaton, "single", 41, max_graphs=0)[-1].mass
    assert mass.high < 100 * mass.low


def dependencies(relations=14):
    """An automaton as a treebank gives it: few labels, and many sets of dependents for each."""
    random, names = Random(0), [f"r{n}" for n in range(relations)]
    found = {(f"{r}.in",): Transition([f"{r}.in"], f":{r}", [f"{r}.out"]) for r in names}
    for top in [[], *([f"{r}.out"] for r in names)]:
        for degree in [0, *random.choices(range(1, 5), k=60)]:
            below = [f"{r}.in" for r in random.choices(names, k=degree)]
            transition = Transition(top, "word", below, Fraction(1, 61))
            found[transition.identity] = transition
    return Automaton(found.values(), "single")


def test_a_treebank_automaton_is_counted_normalised_sampled_and_proved_without_listing():
    automaton = dependencies()
    assert BoundedLanguage(automaton, None).symmetry.is_unambiguous
    rows = count(automaton, max_nodes=21, max_graphs=0)
    assert all(row.is_exact for row in rows)
    assert sum(row.graphs for row in rows[:7]) == len(list(enumerate_graphs(automaton, None, 7)))
    distribution = normalize(automaton, sizes={21: 1}, max_graphs=0)
    assert all(distribution.probability(graph) > 0 for graph in distribution.sample(3))
    assert normalize(automaton, sizes=Geometric()).size_probability(40) == 0
    assert not list(enumerate_graphs(automaton, None, 40, min_nodes=40))
    proved = prove(automaton, max_nodes=21, max_graphs=0).weighted_automaton()
    assert sum(row.mass for row in count(proved, max_nodes=21)) == 1


def test_an_ambiguous_rigid_grammar_is_counted_by_determinising():
    lines = ["{} -[s]-> {p}", "{} -[s]-> {q}"]
    for q in "pq":
        lines += (f"{{{q}.{n}}} -[:{n}]-> {{{q}}}" for n in (1, 2))
        lines += [f"{{{q}}} -[w]-> {{}}", *(f"{{{q}}} -[f]-> {{{r}.1, {q}.2}}" for r in "pq")]
    row = count(parse_automaton("\n".join(lines)), "single", 4 * 20 + 2, max_graphs=0)[-1]
    catalan = comb(40, 20) // 21
    assert (row.graphs, row.runs) == (catalan, catalan * 2**21)
