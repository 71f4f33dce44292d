from fractions import Fraction

import pytest
from hypothesis import assume, given, settings

from dagmata import UnsupportedError, count, total_mass, verify
from dagmata.core import limits
from tests.oracles.language import brute_language
from tests.proofs.whole.samples import EXPECTED, MODES, automaton, case
from tests.strategies import automata

LOW = [Fraction(n, 1000) for n in (1, 2, 3)]


def test_example_3_has_mass_three_halves():
    total = total_mass(case("example3"), "single")
    assert total.mass.low == total.mass.high == Fraction(3, 2)
    assert (total.verdict, total.probabilistic, total.full_support) == ("converges", "no", "no")


def test_unordered_binary_trees_weigh_less_than_their_local_weights_suggest():
    mass = total_mass(case("binary_trees"), "single").mass
    assert 0.683465418 < mass.low <= mass.high < 0.683465419


def test_the_trivial_weights_of_theorem_1_lack_full_support():
    total = total_mass(case("theorem1").with_weights([1, 0, 1, 1, 1]), "single")
    assert (total.probabilistic, total.all_positive, total.full_support) == ("yes", "no", "no")


def test_factorial_growth_diverges_with_a_certificate():
    tiny = case("theorem1").with_weights(["1e-9"] * 5)
    total = total_mass(tiny, "single")
    assert (total.verdict, total.mass, total.probabilistic) == ("diverges", None, "no")
    assert verify(tiny, total.certificate)


PATHS = "{{}} -[a]-> {{p}}; {{p}} -[b]-> {{p}} @ {}; {{p}} -[e]-> {{}} @ 1/2"
FORKS = (
    "{{}} -[a]-> {{p}}; {{p}} -[f]-> {{l, r}} @ {}; {{l}} -[l]-> {{p}}; {{r}} -[r]-> {{p}};"
    "{{p}} -[x]-> {{}} @ {}"
)


@pytest.mark.parametrize("roots", MODES)
@pytest.mark.parametrize(
    ("text", "mass"),
    [
        (PATHS.format("1/2"), 1),
        (PATHS.format("0.999999999999"), 5 * 10**11),
        (PATHS.format(1), None),
        (FORKS.format("1/3", "2/3"), 1),
        (FORKS.format("1/2", "1/2"), 1),
        (FORKS.format("2/3", "1/3"), Fraction(1, 2)),
        (FORKS.format("1/2", "0.500000001"), None),
        ("{} -[a]-> {p} @ 1e-400; {p} -[b]-> {p} @ 1/2; {p} -[e]-> {} @ 1e400", 2),
        ("{} -[a]-> {p} @ 0; {p} -[e]-> {}", 0),
        ("{} -[r]-> {p{0,2} @ 1/2}; {p} -[x]-> {}", Fraction(7, 4)),
        ("class c: [x], [y], [z]; {} -<c>-> {} @ 1/4; {} -[z]-> {} @ 1/2", 1),
        ("{} -[a]-> {}; {q*, never} -[x]-> {}", 1),
        ("{} -[a]-> {}; {never} -<*>-> {}", 1),
    ],
)
def test_sums_in_closed_form(text, mass, roots):
    total = total_mass(automaton(text), roots)
    if mass is None:
        assert total.verdict == "diverges"
    else:
        assert total.mass.low == total.mass.high == mass


def test_symmetric_trees_diverge_just_past_their_radius():
    # The radius of the Wedderburn-Etherington series is 0.4026975...
    for weight, verdict in (("0.40269", "converges"), ("0.40270", "diverges")):
        assert (
            total_mass(case("binary_trees").with_weights([1, weight, 1]), "single").verdict
            == verdict
        )


def test_cycles_with_many_roots():
    mass = total_mass(case("double_edge").with_weights(["1/2", 1]), "multi").mass
    assert 1 in mass
    assert mass.is_within(1e-9)
    assert total_mass(case("double_edge"), "multi").verdict == "diverges"
    assert total_mass(case("in_trees"), "multi").verdict == "diverges"


def test_a_weight_of_zero_costs_support_only_if_some_graph_needs_it():
    useless = automaton("{} -[a]-> {}; {q} -[b]-> {} @ 0")
    assert total_mass(useless, "single").full_support == "yes"
    covered = automaton("{} -[a]-> {p}; {} -[a]-> {q} @ 0; {p} -[e]-> {}; {q} -[e]-> {}")
    assert total_mass(covered, "single").full_support == "yes"
    endless = automaton(
        "{} -[a]-> {p}; {} -[a]-> {q} @ 0; {p} -[e]-> {} @ 1/2; {q} -[e]-> {}; {p} -[b]-> {p} @ 1/2"
    )
    assert total_mass(endless, "single").full_support == "unknown"


def assert_matches_small_graphs(mass, masses):
    """With weights near 1/1000 each size adds three digits, so the bounds test many sizes."""
    rest = Fraction(1, 50) ** (len(masses) + 1) / 100
    assert sum(masses) <= mass.high
    assert mass.low <= sum(masses) + rest
    return mass


@pytest.mark.parametrize("roots", MODES)
def test_bounds_hold_the_mass_of_the_cases(roots):
    for name, expected in EXPECTED.items():
        if expected[roots]["verdict"] == "feasible" and name != "binary_counter":
            sample = case(name).with_weights(["1/200"] * len(case(name).transitions))
            runs = expected[roots]["runs"].items()
            mass = assert_matches_small_graphs(
                total_mass(sample, roots).mass, [Fraction(n, 200 ** int(size)) for size, n in runs]
            )
            assert mass.is_within(1e-9)


@pytest.mark.parametrize("roots", MODES)
@pytest.mark.parametrize("variant", ["plain", "planar"])
def test_bounds_hold_the_mass_of_random_automata(roots, variant, monkeypatch):
    # A deep planar stack takes all the steps that it is given.
    monkeypatch.setattr("dagmata.mass.summation._STEPS_PER_ORDER", 3000)
    monkeypatch.setattr("dagmata.mass.summation.LISTING_STEPS", 3000)
    # With many roots a planar automaton has only the overcount, which needs lower weights.
    weights = [w / 100 for w in LOW] if (variant, roots) == ("planar", "multi") else LOW
    positive = []

    @settings(max_examples=60 if variant == "plain" else 12)
    @given(automata(variant, most_nodes=5 if variant == "planar" else 7, weights=weights))
    def check(sample):
        # Planar emptiness is undecidable, so only automata with a small graph are asked about.
        masses = [row.mass for row in count(sample, roots, 6)]
        assume(any(masses) or variant == "plain")
        total = total_mass(sample, roots, timeout=None)
        if total.verdict == "diverges":
            assert verify(sample, total.certificate)
        else:
            assert total.verdict == "converges"
            positive.append(assert_matches_small_graphs(total.mass, masses).low > 0)

    check()
    assert sum(positive) >= 5


@pytest.mark.parametrize(
    "text",
    [
        "{} -[a]-> {p, p}; {p} -[b]-> {q, t}; {q, q} -[j]-> {t}; {t} -[x]-> {}",
        "{} -[a]-> {p, q, q}; {p} -[b]-> {q}; {q} -[b]-> {r}; {r, r, r} -[j]-> {}; {p} -[b]-> {r}",
        "{} -[a]-> {p, p}; {p} -[b]-> {q, q}; {q, q} -[j]-> {}",
        "{} -[a]-> {p, p, p}; {p} -[b]-> {q, r}; {q, q, q} -[j]-> {}; {r, r, r} -[j]-> {}",
        "{} -[a]-> {p, q}; {p} -[b]-> {r, r}; {q} -[b]-> {r, s}; "
        "{r, r} -[j]-> {}; {r, s} -[j]-> {}",
    ],
)
def test_symmetries_among_joins_are_counted_exactly(text):
    sample = automaton(text)
    sample = sample.with_weights([Fraction(2 + i, 7) for i in range(len(sample.transitions))])
    mass = total_mass(sample, "single").mass
    assert (
        mass.low == mass.high == sum(weight for _, _, weight in brute_language(sample, "single", 7))
    )


def test_unbounded_degree_gives_a_bound_or_says_why_not():
    star = total_mass(automaton("{} -[r]-> {p* @ 1/2}; {p} -[x]-> {}"), "single")
    assert 2 in star.mass
    assert star.probabilistic == "no"
    assert total_mass(automaton("{} -<*>-> {}"), "single").verdict == "diverges"
    with pytest.raises(UnsupportedError, match="labels"):
        total_mass(automaton("class c: <x?>; {} -<c>-> {}"), "single")


def test_a_certificate_of_divergence_holds_beside_useless_repeats():
    sample = automaton("{never*, no} -[x]-> {}; {} -[a]-> {p, p, p}; {p, p, p?} -[j]-> {}")
    assert verify(sample, total_mass(sample, "multi").certificate)


def test_a_huge_limit_is_not_spelled_out():
    total = total_mass(automaton("{} -[r]-> {p{0,100000} @ 1/2}; {p} -[x]-> {}"), "single")
    assert (total.verdict, total.probabilistic) == ("unknown", "no")


def test_a_small_planar_language_is_summed_exactly():
    total = total_mass(automaton("() -[a]-> (p, p); (p, p) -[e]-> ()"), "single")
    assert (total.mass.low, total.mass.high, total.full_support) == (1, 1, "yes")


def test_out_of_time_is_unknown():
    total = total_mass(case("binary_trees"), "single", timeout=0)
    assert (total.verdict, total.probabilistic) == ("unknown", "unknown")
    assert total.cut_short


def test_bounds_that_the_time_limit_cut_short_still_hold_and_say_so(monkeypatch):
    ticks = iter(range(10**9))
    monkeypatch.setattr(limits, "monotonic", lambda: next(ticks))
    trees, rounds = case("binary_trees"), []
    final = total_mass(
        trees, "single", timeout=10**9, progress=lambda _: rounds.append(next(ticks))
    )
    early = total_mass(trees, "single", timeout=(rounds[0] + rounds[1]) // 2)
    assert (early.verdict, early.cut_short, final.cut_short) == ("converges", True, False)
    assert early.mass.low < final.mass.low < early.mass.high
    assert "time limit" in early.reason
