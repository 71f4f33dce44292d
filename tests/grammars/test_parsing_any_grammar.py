import math
from collections import defaultdict
from functools import cache
from itertools import combinations, pairwise, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dagmata
from dagmata import Grammar, Parser, Rule, Sentence, Settings, Tree, parse_grammar, read_trees
from dagmata.grammars.parsing import normal_form
from dagmata.grammars.parsing import parser as parsing
from tests.paths import EXAMPLES

TREES = list(read_trees(EXAMPLES / "harbour.mrg"))
STATES, WORDS = ["p", "q", "r"], ["a", "b"]

RIGHT_SIDES = st.recursive(
    st.sampled_from(STATES + WORDS).map(Tree.of),
    lambda below: st.builds(
        lambda label, children: Tree.of(label, *children),
        st.sampled_from("AB"),
        st.lists(below, min_size=1, max_size=3),
    ),
    max_leaves=4,
)
SENTENCES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(tuple)


@st.composite
def grammars(draw, cyclic):
    rules = [Rule(state, Tree.of(draw(st.sampled_from(WORDS))), 0.7) for state in STATES]
    rules += [Rule("p", Tree.of("A", "q", "p"), 0.3), Rule("q", Tree.of("B", "b"), 1.5)]
    weights = st.sampled_from([0, 0.25, 0.6, 1, 3])
    for rule in draw(
        st.lists(st.builds(Rule, st.sampled_from(STATES), RIGHT_SIDES, weights), max_size=6)
    ):
        leaves = rule.tree.leaves
        if len(leaves) > 1 or leaves[0] not in STATES or leaves[0] > rule.state:
            rules.append(rule)
        elif cyclic:
            rules.append(Rule(rule.state, rule.tree, rule.weight / 300))
    return Grammar("p", rules + rules[-1:] * draw(st.integers(0, 1)))


def cuts(words, parts):
    for inner in combinations(range(1, len(words)), parts - 1):
        yield [words[start:end] for start, end in pairwise([0, *inner, len(words)])]


def every_derivation(grammar, sentence, least=0.0):
    """Each derivation's tree and weight; a chain of unary rules ends once it is below ``least``."""

    @cache
    def derive(leaf, words, chain):
        if leaf not in grammar.totals:
            return [(Tree.of(leaf), 1.0)] if words == (leaf,) else []
        found = []
        for rule in grammar.rules:
            leaves = rule.tree.leaves
            below = chain * rule.weight if len(leaves) == 1 and grammar.tails(rule) else 1.0
            if rule.state != leaf or not rule.weight or below < least:
                continue
            for pieces in cuts(words, len(leaves)):
                options = (derive(*pair, below) for pair in zip(leaves, pieces, strict=True))
                for parts in product(*options):
                    unused = [tree for tree, _ in parts]
                    tree = rule.tree.fold(
                        lambda x, xs, u=unused: Tree.of(x, *xs) if xs else u.pop()
                    )
                    found.append((tree, rule.weight * math.prod(weight for _, weight in parts)))
        return found

    return derive(grammar.start, sentence, 1.0)


def total_weight(grammar, sentence):
    """Iterate the equations of the inside weights until they settle."""

    @cache
    def inside(words):
        weights = defaultdict(float, {words[0]: 1.0} if len(words) == 1 else {})
        for _ in range(150):
            sums = dict.fromkeys(grammar.states, 0.0)
            for rule in grammar.rules:
                leaves = rule.tree.leaves
                for pieces in cuts(words, len(leaves)):
                    parts = (weights if piece == words else inside(piece) for piece in pieces)
                    factors = (part[leaf] for part, leaf in zip(parts, leaves, strict=True))
                    sums[rule.state] += rule.weight * math.prod(factors)
            if all(weights[state] == sums[state] for state in sums):
                break
            weights.update(sums)
        return weights

    return inside(sentence)[grammar.start]


def parser(grammar, grouped, **options):
    with pytest.MonkeyPatch.context() as patch:
        if grouped:
            patch.setattr(normal_form, "MANY_RULES", 0)
            patch.setattr(normal_form, "state_groups", lambda _: dict.fromkeys(STATES, "all"))
        return Parser(grammar, **options)


@settings(max_examples=120)
@given(grammars(cyclic=False), SENTENCES, st.booleans())
def test_every_derivation_is_listed_in_order_and_summed(grammar, words, grouped):
    wanted = sorted(every_derivation(grammar, words), key=lambda each: -each[1])
    parse = parser(grammar, grouped, best=300).parse(words)
    assert bool(parse) == bool(wanted)
    assert math.exp(parse.log_probability) == pytest.approx(sum(weight for _, weight in wanted))
    found = [(tree, math.exp(score)) for tree, score in parse.candidates]
    assert [weight for _, weight in found] == pytest.approx([weight for _, weight in wanted[:300]])
    for tree, weight in found:
        wanted.remove(next(w for w in wanted if math.isclose(w[1], weight) and w[0] == tree))


@settings(max_examples=80)
@given(grammars(cyclic=True), SENTENCES, st.booleans())
def test_cycles_are_summed(grammar, words, grouped):
    parse = parser(grammar, grouped).parse(words)
    if parse.log_probability < math.inf:
        assert math.exp(parse.log_probability) == pytest.approx(total_weight(grammar, words))
    if parse and not parse.problem:
        best = dagmata.best_derivations(grammar, of=parse.tree)[0].log_weight
        assert (parse.tree.leaves, parse.candidates[0][1]) == (words, pytest.approx(best))


@pytest.mark.parametrize("words", ["a", "a b"])
@pytest.mark.parametrize("weight", [0.3, 1e-9])
def test_the_best_derivations_go_round_cycles(words, weight):
    grammar = parse_grammar(
        f"p\np -> A(q) # {weight}\nq -> p # 0.5\nq -> a\np -> B(b) # 0.2\np -> C(p p) # 0.1"
    )
    every = every_derivation(grammar, tuple(words.split()), (weight / 2) ** 8)
    wanted = sorted((math.log(weight) for _, weight in every), reverse=True)[:6]
    candidates = Parser(grammar, best=6).parse(words).candidates
    assert [score for _, score in candidates] == pytest.approx(wanted)


def test_a_heavy_cycle_is_summed_and_an_endless_one_is_named():
    heavy = Parser(parse_grammar("q\nq -> A(q) # 0.99\nq -> a")).parse("a")
    assert heavy.log_probability == pytest.approx(math.log(100))
    unweighted = parse_grammar("s\ns -> S(q b)\ns -> b\nq -> A(q)\nq -> N(a)")
    endless, finite = Parser(unweighted).parse_all(["a b", "b"])
    assert (str(endless.tree), endless.log_probability) == ("(S (N a) b)", math.inf)
    assert ("infinite" in endless.problem, finite.log_probability, finite.problem) == (
        True,
        0,
        None,
    )
    with pytest.raises(dagmata.TooCostlyError, match="further below 1"):
        Parser(parse_grammar("q\nq -> A(q) # 0.99999\nq -> a"))


@pytest.mark.parametrize("weight", [1e-300, 1e300])
def test_no_weight_is_too_small_or_too_large(weight):
    text = f"s\ns -> S(q b)\nq -> A(a q) # {weight}\nq -> a\nr -> A(a r)\nr -> a\ns -> S(r c)"
    parse = Parser(parse_grammar(text)).parse("a " * 30 + "b")
    assert parse.log_probability == pytest.approx(29 * math.log(weight))


def test_only_a_large_forest_is_pruned(monkeypatch):
    grammar = parse_grammar("s\ns -> S(s s)\ns -> a\ns -> T(s s) # 1e-5")
    exact = math.log(math.comb(18, 9) // 10 * (1 + 1e-5) ** 9)
    assert Parser(grammar).parse("a " * 10).log_probability == pytest.approx(exact, rel=1e-12)
    monkeypatch.setattr(parsing, "_EXACT_EDGES", 100)
    assert exact - 0.1 < Parser(grammar).parse("a " * 10).log_probability < exact - 1e-5


def test_unknown_words_are_named():
    parse = Parser(parse_grammar("s\ns -> S(N(fog) v)\nv -> V(fell)")).parse("fog rose up")
    assert (str(parse.tree), bool(parse)) == ("(X (N fog) (X rose) (X up))", False)
    assert parse.problem == "no rule of the grammar has the words rose up"


def test_brackets_and_accents_match_however_they_are_written():
    parser = Parser(parse_grammar('s\ns -> S("(" caf\xe9 -RRB-)'))
    for words in ["(", "cafe\u0301", ")"], ["-LRB-", "caf\xe9", "-RRB-"]:
        assert parser.parse(words).candidates == ((Tree.of("S", *words), 0),)


def test_an_underscore_matches_a_wide_space_within_a_word():
    assert Parser(parse_grammar('q\nq -> N("Ann\u3000Fog")')).parse("Ann_Fog")


def test_given_tags_choose_among_a_grammars_rules():
    parser = Parser(
        parse_grammar("s\ns -> S(w V(b))\ns -> T(w N(b)) # 0.5\nw -> N(a)\nw -> V(a) # 0.5")
    )
    for text, tree, backs_off in [
        ("a b", "(S (N a) (V b))", False),
        ("a/V b/N", "(T (V a) (N b))", False),
        ("a/Z b/N", "(T (Z a) (N b))", True),
    ]:
        parse = parser.parse(Sentence.of(text, tagged=True))
        assert (str(parse.tree), bool(parse.problem)) == (tree, backs_off)


def test_a_given_tag_counts_where_the_word_comes_from_another_rule():
    parser = Parser(parse_grammar("s\ns -> S(N(w) b)\ns -> T(V(w) b) # 0.5\nw -> a # 0.2\nw -> b"))
    parse = parser.parse(Sentence.of("a/V b", tagged=True))
    assert (str(parse.tree), parse.problem) == ("(T (V a) b)", None)
    assert parse.log_probability == pytest.approx(math.log(0.1))


def test_states_are_shown_at_the_roots_of_rules():
    grammar = parse_grammar("s\ns -> S(NP(n) v)\nn -> N(fog)\nv -> w\nw -> V(fell)")
    assert (
        str(Parser(grammar, substates=True).parse("fog fell").tree) == "(s (NP (n fog)) (w fell))"
    )


@cache
def exported():
    return dagmata.train(TREES, 3, Settings(rare=0)).to_grammar()


@pytest.mark.parametrize(
    "refit",
    [
        lambda grammar: grammar,
        lambda grammar: dagmata.em(grammar, map(dagmata.binarize, TREES), 2).grammar,
        dagmata.split,
        lambda grammar: dagmata.merge(grammar, {q: "NP" for q in grammar.states if q[:3] == "NP_"}),
    ],
)
def test_an_exported_grammar_gives_treebank_trees(refit):
    parses = list(Parser(refit(exported())).parse_all(tree.tokens for tree in TREES))
    assert not any("@" in str(parse.tree) for parse in parses)
    assert dagmata.evaluate(TREES, [parse.tree for parse in parses]).f1 > 97


def test_an_exported_grammar_is_summed_exactly_and_has_no_unsplit_stand_in():
    words = ("She", "saw", "him", ".")
    parse = Parser(exported(), threshold=0).parse(words)
    assert math.exp(parse.log_probability) == pytest.approx(
        total_weight(exported(), words), abs=0, rel=1e-8
    )
    agreeing = "ROOT\nROOT -> ROOT(n1 v1)\nROOT -> ROOT(n2 v2)\n"
    agreeing += "n1 -> N(it)\nn2 -> N(we)\nv1 -> V(is)\nv2 -> V(are)"
    parses = Parser(parse_grammar(agreeing)).parse_all(["it is", "it are"])
    assert list(map(bool, parses)) == [True, False]


WITH_CASES = """ROOT
ROOT -> ROOT(S)
S -> S(N_0 VP)
VP -> VP(V N_1)
V -> V(sees)
N_0 -> N-N(he) # 0.6
N_0 -> N-N(it) # 0.3
N_0 -> N-A(it) # 0.1
N_1 -> N-A(him) # 0.7
N_1 -> N-A(it) # 0.2
N_1 -> N-N(it) # 0.1
"""


def test_an_exported_grammar_has_one_parse_for_all_whole_tags():
    grammar, words = parse_grammar(WITH_CASES), ("it", "sees", "it")
    parse = Parser(grammar, best=3, threshold=0).parse(words)
    assert [str(tree) for tree, _ in parse.candidates] == [
        "(ROOT (S (N-N it) (VP (V sees) (N-A it))))"
    ]
    assert math.exp(parse.log_probability) == pytest.approx(total_weight(grammar, words))


def test_given_whole_tags_share_a_sentences_weight_and_need_only_their_stem():
    parser, words = Parser(parse_grammar(WITH_CASES), threshold=0), ["it", "sees", "him"]
    parts = [parser.parse(Sentence(words, [tag, None, None])) for tag in ("N-N", "N-A")]
    total = sum(math.exp(part.log_probability) for part in parts)
    assert total == pytest.approx(math.exp(parser.parse(words).log_probability))
    unseen = parser.parse(Sentence(words, [None, None, "N-N"]))
    assert (unseen.problem, unseen.tree.tagged_tokens[2]) == (None, ("him", "N-N"))
