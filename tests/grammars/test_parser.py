import math
from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dagmata
from dagmata import Parser, Sentence, Settings, Tree, parse_tree, read_trees, train
from dagmata.grammars.parsing import parser as parsing
from dagmata.learning.hypergraph import pack
from tests.paths import EXAMPLES

TREES = list(read_trees(EXAMPLES / "harbour.mrg"))
TINY = [
    parse_tree(text)
    for text in [
        "(S (N a) (V b))",
        "(S (P (N a) (N b)) (V a))",
        "(S (V b) (P (N b)) (N a))",
        "(P (S (N b) (V a)) (N a))",
        "(S (P (N a)) (S (V b) (V b)))",
    ]
]


@cache
def harbour(grammars=1):
    return train(TREES, 3, Settings(rare=1, grammars=grammars))


@cache
def tiny(grammars, cycles=1):
    few = {"split_iterations": 1, "merge_iterations": 0, "smooth_iterations": 1}
    return train(TINY, cycles, Settings(rare=0, noise=1, prune=0, grammars=grammars, **few))


def every_tree(model, words):
    """All binarised trees over the words, each with its rules at their spans and heights."""
    backbone = model.grammars[0].table.backbone
    names = backbone.symbols
    rules = [(names[s.head], tuple(names[t] for t in s.tails)) for s in backbone.schemas if s.tails]

    @cache
    def over(start, end):
        layer = []
        if end == start + 1:
            tags = model.treebank.lexicon.tags
            layer = [(Tree.of(tag, words[start]), ((tag, start),)) for tag in tags]
        for cut in range(start + 1, end):
            for (one, a), (other, b) in product(over(start, cut), over(cut, end)):
                for rule in rules:
                    if rule[1] == (one.label, other.label):
                        layer.append(
                            (Tree.of(rule[0], one, other), (*a, *b, (rule, start, cut, end)))
                        )
        trees = list(layer)
        for height in range(model.treebank.longest_chain):
            layer = [
                (Tree.of(rule[0], tree), (*parts, (rule, start, end, height)))
                for tree, parts in layer
                for rule in rules
                if rule[1] == (tree.label,)
            ]
            trees += layer
        return trees

    return {
        dagmata.unbinarize(tree, None): parts
        for tree, parts in over(0, len(words))
        if tree.label == "ROOT"
    }


def probabilities(model, grammar, trees):
    return np.exp(dagmata.score_all(replace(model, grammars=(grammar,)), trees))


WORDS = st.lists(st.sampled_from(["a", "b", "new"]), min_size=2, max_size=4)


@settings(max_examples=25)
@given(WORDS, st.sampled_from([(1, 1), (2, 1), (1, 3), (3, 3)]))
def test_without_pruning_max_rule_agrees_with_brute_force(words, sizes):
    model = tiny(*sizes)
    voters = (
        [*model.grammars, model.grammars[0].coarsened(1)] if sizes == (1, 3) else model.grammars
    )
    trees = every_tree(model, words)
    scores, totals = dict.fromkeys(trees, 0.0), []
    for grammar in voters:
        weights = probabilities(model, grammar, list(trees))
        totals.append(weights.sum())
        posteriors = defaultdict(float)
        for parts, weight in zip(trees.values(), weights, strict=True):
            for part in parts:
                posteriors[part] += weight / totals[-1]
        for tree, parts in trees.items():
            scores[tree] += sum(math.log(posteriors[part]) for part in parts) / len(voters)
    parse = Parser(model, threshold=0, best=10**6).parse(words)
    assert parse.log_probability == pytest.approx(math.log(np.mean(totals[: sizes[0]])))
    assert dict(parse.candidates) == pytest.approx(scores)
    assert [x for _, x in parse.candidates] == pytest.approx(sorted(scores.values(), reverse=True))


@pytest.mark.parametrize("words", ["a b", "new a"])
def test_viterbi_lists_every_derivation_in_order(words):
    model = tiny(1)
    candidates = Parser(model, decoder="viterbi", threshold=0, best=10**6).parse(words).candidates
    scores = [score for _, score in candidates]
    assert scores == pytest.approx(sorted(scores, reverse=True))
    summed = defaultdict(float)
    for tree, score in candidates:
        summed[tree] += math.exp(score)
    trees = list(every_tree(model, words.split()))
    wanted = dict(zip(trees, probabilities(model, model.grammars[0], trees), strict=True))
    assert summed == pytest.approx(wanted, rel=1e-9, abs=0)


@pytest.mark.parametrize("grammars", [1, 3])
def test_the_training_trees_are_recovered(grammars):
    parses = Parser(harbour(grammars)).parse_all(tree.tokens for tree in TREES)
    assert dagmata.evaluate(TREES, [parse.tree for parse in parses]).f1 > 97


def test_pruning_that_loses_the_parse_is_widened():
    words = "She saw him on the pier with them from the reef ."
    exact = Parser(harbour(), threshold=0).parse(words)
    assert Parser(harbour(), threshold=0.999).parse(words).problem is None
    assert Parser(harbour()).parse(words).tree == exact.tree
    assert Parser(harbour()).parse(words).log_probability == pytest.approx(
        exact.log_probability, abs=1
    )


def test_a_long_sentence_does_not_underflow():
    trees = {parse_tree("(S (N a) (P (N a) (S (N a))))"): 1, parse_tree("(S (N b))"): 1e5}
    parse = Parser(train(trees, 0, Settings(rare=0))).parse("a " * 101)
    assert parse.problem is None
    assert -math.inf < parse.log_probability < -1000


def test_the_unsplit_grammar_stands_in_when_the_split_one_has_no_parse():
    texts = ["(S (P (B b)) (P (A a)))"]
    exact = Settings(noise=1, merge_fraction=0, smooth_iterations=0, split_iterations=200)
    parse = Parser(train(map(parse_tree, texts), 1, exact)).parse(
        Sentence.of("a/A b/B", tagged=True)
    )
    assert str(parse.tree) == "(S (P (A a)) (P (B b)))"
    assert "unsplit" in parse.problem


LETTERS = st.characters(codec="utf-8", exclude_characters="\0 \t\n\r\f\v")
"""`Sentence` refuses the others, which brackets cannot hold."""


@given(st.lists(st.text(LETTERS, min_size=1, max_size=4), max_size=5))
def test_any_words_come_back(words):
    parse = Parser(harbour()).parse(words)
    assert parse.tree.tokens == tuple(w.replace("(", "-LRB-").replace(")", "-RRB-") for w in words)


def test_given_tags_are_kept_and_impossible_ones_give_a_flat_tree():
    parser = Parser(harbour(), max_length=4)
    parse = parser.parse(Sentence(["The", "saw", "waited", "."], [None, "NN", None, None]))
    assert (parse.tree.tagged_tokens[1], parse.problem) == (("saw", "NN"), None)
    stuck, unknown, long = parser.parse_all(
        Sentence.of(text, tagged=True) for text in ("a/DT a/DT", "a/ZZ", "a a a a a")
    )
    assert (str(stuck.tree), stuck.refused) == ("(ROOT (X (DT a) (DT a)))", False)
    assert "no tag ZZ" in unknown.problem
    assert (bool(parse), bool(stuck), long.refused) == (True, False, True)
    with pytest.raises(TypeError, match="no verdict"):
        bool(long)
    assert len(long.tree.tokens) == 5


@pytest.mark.parametrize("text", ["( (S (@ a) (N b) (N c)))", "(TOP (N a))", "(S (N a) (N b))"])
def test_trees_have_the_treebanks_own_shape(text):
    tree = parse_tree(text)
    assert Parser(train([tree], 0, Settings(rare=0))).parse(tree.tokens).tree == tree


@pytest.mark.parametrize("length", [16, 17, 35])
def test_every_binary_bracketing_is_summed(length):
    model = train([parse_tree("(S (S (N a)) (S (N a)))")], 0, Settings(rare=0))
    catalan = math.comb(2 * length - 2, length - 1) // length
    wanted = math.log(catalan * (1 / 3) ** (length - 1) * (2 / 3) ** length)
    assert Parser(model, threshold=0).parse("a " * length).log_probability == pytest.approx(wanted)


def test_the_chart_keeps_the_edges_that_the_forests_posteriors_would():
    parser, sentence = Parser(harbour()), Sentence.of("She saw him " + "on the new pier " * 4 + ".")
    forest, roots = parsing._joined([parser._first_pass(sentence, 0)])
    posteriors, _ = parsing._posteriors(pack(forest), parser._stage(0, 0), roots)
    for threshold in (1e-2, 1e-4, 1e-7):
        assert len(parser._first_pass(sentence, threshold).head) == (posteriors > threshold).sum()


@pytest.mark.parametrize("count", [1 / 256, 20])
def test_unknown_words_are_guessed_at_any_scale_of_counts(count):
    lexicon = train(dict.fromkeys(TREES, count), 0).treebank.lexicon
    assert list(lexicon.tags)[lexicon.tag_counts("moored", False).argmax()] == "VBD"


def test_words_may_come_from_an_iterator_and_in_either_encoding_of_accents():
    parser = Parser(train([parse_tree("(S (N caf\xe9) (V fell))")] * 9, 0))
    plain, other = parser.parse("caf\xe9 fell"), parser.parse(iter(["cafe\u0301", "fell"]))
    assert other.tree.tokens == ("cafe\u0301", "fell")
    assert other.log_probability == plain.log_probability
