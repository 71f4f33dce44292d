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
from dagmata.grammars.parsing.first_pass import CoarseGrammar, FirstPass
from dagmata.grammars.parsing.forest import Forest
from dagmata.grammars.parsing.grammar import ParsingGrammar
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
    voters = model.grammars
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
    parse = Parser(model, decoder="max-rule", threshold=0, best=10**6).parse(words)
    assert parse.log_probability == pytest.approx(math.log(np.mean(totals)))
    assert dict(parse.candidates) == pytest.approx(scores)
    assert [x for _, x in parse.candidates] == pytest.approx(sorted(scores.values(), reverse=True))


def brackets_of(parts):
    """Each labelled span; a label that two unary rules bring back is another bracket."""
    rules = (part for part in parts if len(part) == 4 and part[0][0][0] != "@")
    return [
        (head, start, last, 0) if len(tails) == 2 else (head, start, middle, (last + 1) // 2)
        for (head, tails), start, middle, last in rules
    ]


def choices_of(parts):
    """Each rule with the item that chooses it, and for each span how many unary rules it has."""
    choices, tops = [], {}
    for part in parts:
        if len(part) == 2:
            item, choice = (part[0], part[1], part[1] + 1, 0), "word"
        elif len(part[0][1]) == 2:
            item, choice = (part[0][0], part[1], part[3], 0), part
        else:
            item, choice = (part[0][0], part[1], part[2], part[3] + 1), part
        choices.append((item, choice))
        tops[item[1:3]] = item
    return choices + [(top[:3], top) for top in tops.values()]


@settings(max_examples=15)
@given(WORDS, st.sampled_from([(1, 1), (3, 3)]))
def test_without_pruning_brackets_agree_with_brute_force(words, sizes):
    model = tiny(*sizes)
    trees = every_tree(model, words)
    choices = list(map(choices_of, trees.values()))
    tempered = np.ones(len(trees))
    for grammar in model.grammars:
        mass = defaultdict(float)
        for own, weight in zip(choices, probabilities(model, grammar, list(trees)), strict=True):
            for item, choice in own:
                mass[item] += weight
                mass[item, choice] += weight
        chances = [math.prod(mass[i, c] / mass[i] for i, c in own) for own in choices]
        tempered *= np.array(chances) ** (0.75 / len(model.grammars))
    rules, brackets = defaultdict(float), defaultdict(float)
    for parts, chance in zip(trees.values(), tempered / tempered.sum(), strict=True):
        for part in parts:
            rules[part] += chance
        for bracket in brackets_of(parts):
            brackets[bracket] += chance

    def score(parts):
        chances = {b: min(1.35 * p / (1.35 * p + 1 - p), 0.999) for b, p in brackets.items()}
        odds = [max(chances[b], 0.001) / (1 - chances[b]) for b in brackets_of(parts)]
        right = sum(map(math.log, odds)) + sum(math.log1p(-chance) for chance in chances.values())
        return right + sum(math.log(rules[p]) * (1 if len(p) == 2 else 0.03) for p in parts)

    parse = Parser(model, threshold=0, best=10**6).parse(words)
    assert dict(parse.candidates) == pytest.approx({t: score(parts) for t, parts in trees.items()})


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
    exact = Settings(
        noise=1, merge_fraction=0, smooth_iterations=0, split_iterations=200, backoff=0
    )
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


def test_given_tags_are_kept_and_guide_the_parse():
    parse = Parser(harbour()).parse(Sentence(["The", "saw", "saw", "."], [None, "NN", None, None]))
    assert (str(parse.tree), parse.problem) == (
        "(ROOT (S (NP (DT The) (NN saw)) (VP (VBD saw)) (. .)))",
        None,
    )


@pytest.mark.parametrize(("tag", "cause"), [("DT", "sets some aside"), ("@Z", "no tag")])
def test_a_tag_that_fits_no_parse_is_set_aside_and_kept(tag, cause):
    text = f"The/DT saw/NN saw/VBD him/{tag} ./."
    parse = Parser(harbour()).parse(Sentence.of(text, tagged=True))
    wanted = f"(ROOT (S (NP (DT The) (NN saw)) (VP (VBD saw) (NP ({tag} him))) (. .)))"
    assert (str(parse.tree), cause in parse.problem) == (wanted, True)


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(["DT", "NN", "VBD", "IN", ".", "ZZ", None]), min_size=4, max_size=4)
)
def test_no_tags_cost_a_sentence_its_parse(tags):
    parse = Parser(harbour()).parse(Sentence(["She", "saw", "him", "."], tags))
    assert parse
    printed = [tag for _, tag in parse.tree.tagged_tokens]
    assert printed == [tag or own for tag, own in zip(tags, printed, strict=True)]


def test_a_sentence_without_a_parse_or_past_the_limit_gets_a_flat_tree():
    parser = Parser(train([parse_tree("(TOP (S (N a) (V b)))")], 0), max_length=4)
    stuck, long = parser.parse_all(Sentence.of(text, tagged=True) for text in ("a/V", "a " * 5))
    assert (str(stuck.tree), bool(stuck), long.refused) == ("(TOP (X (V a)))", False, True)
    with pytest.raises(TypeError, match="no verdict"):
        bool(long)
    assert (long.tree.labels[:2], len(long.tree.tokens)) == (("TOP", "X"), 5)


@pytest.mark.parametrize("cycle", [0, 1, 2])
def test_an_earlier_cycle_parses_with_the_projection(cycle):
    model = tiny(1, 3)
    trees = list(every_tree(model, ["a", "b", "new"]))
    wanted = probabilities(model, model.grammars[0].coarsened(cycle), trees).sum()
    parse = Parser(model, threshold=0, cycle=cycle).parse("a b new")
    assert parse.log_probability == pytest.approx(math.log(wanted))
    with pytest.raises(dagmata.InputError, match="cycles 0 to 3, not 4"):
        Parser(model, cycle=4)


@pytest.mark.parametrize("decoder", ["max-rule", "viterbi"])
@pytest.mark.parametrize("cycle", [None, 1])
def test_substates_have_the_names_of_the_exported_grammar(decoder, cycle):
    options = {"decoder": decoder, "cycle": cycle, "best": 3}
    plain = Parser(harbour(), **options).parse("She saw him on the pier .")
    shown = Parser(harbour(), substates=True, **options).parse("She saw him on the pier .")
    # Unlike `inspect`, `export` adds a prime to a name that is also a word.
    rules = harbour().to_grammar(cycle=cycle).rules
    label = {rule.state.rstrip("'"): rule.tree.label for rule in rules}
    for (one, _), (other, _) in zip(plain.candidates, shown.candidates, strict=True):
        assert one != other
        assert one.labels == tuple(label[name] if rank else name for name, rank in other.nodes())


@pytest.mark.parametrize("text", ["( (S (@ a) (N b) (N c)))", "(TOP (N a))", "(S (N a) (N b))"])
def test_trees_have_the_treebanks_own_shape(text):
    tree = parse_tree(text)
    assert Parser(train([tree], 0, Settings(rare=0))).parse(tree.tokens).tree == tree


@pytest.mark.parametrize("length", [16, 17, 35])
def test_every_binary_bracketing_is_summed(length):
    model = train([parse_tree("(S (S (N a)) (S (N a)))")], 0, Settings(rare=0))
    catalan = math.comb(2 * length - 2, length - 1) // length
    word = math.exp(dagmata.score(model, parse_tree("(S (N a))")))
    wanted = math.log(catalan * (1 / 3) ** (length - 1) * word**length)
    assert Parser(model, threshold=0).parse("a " * length).log_probability == pytest.approx(wanted)


def test_the_chart_keeps_the_edges_that_are_likely_in_the_whole_forest():
    grammar = ParsingGrammar.of(harbour(), 0)
    words = grammar.lexicon.look_up([Sentence.of("She saw him " + "on the new pier " * 4 + ".")])
    first_pass = FirstPass(CoarseGrammar.of(grammar.members[0].table, grammar.chain))

    def forest(threshold):
        root = first_pass.add(words.weights, 0, threshold, 10**7)
        graph, position = first_pass.take()
        return Forest(graph, np.array([root]), position)

    whole = forest(0)
    posteriors = whole.weighed(grammar.stage(0, 0), words, 0, 0).posteriors
    for threshold, schema in product((1e-2, 1e-4, 1e-7), range(grammar.first_top)):
        own = posteriors[whole.graph.schema == schema]
        # What flows through a pruned edge is lost to those below it, so a few more go.
        kept = (forest(threshold).graph.schema == schema).sum()
        assert (own > 10 * threshold).sum() <= kept <= (own > threshold).sum()


@pytest.mark.parametrize("count", [1 / 256, 20])
def test_unknown_words_are_guessed_at_any_scale_of_counts(count):
    lexicon = train(dict.fromkeys(TREES, count), 0).treebank.lexicon
    assert list(lexicon.tags)[lexicon.guess(["hooked"], [False]).stems.argmax()] == "VBD"


def test_words_may_come_from_an_iterator_and_in_either_encoding_of_accents():
    parser = Parser(train([parse_tree("(S (N caf\xe9) (V fell))")] * 9, 0))
    plain, other = parser.parse("caf\xe9 fell"), parser.parse(iter(["cafe\u0301", "fell"]))
    assert other.tree.tokens == ("cafe\u0301", "fell")
    assert other.log_probability == plain.log_probability
