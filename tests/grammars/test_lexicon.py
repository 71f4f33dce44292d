import math
from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dagmata
from dagmata import Parser, Sentence, Settings, Tree, parse_tree, read_trees, train
from dagmata.grammars.training.binary_corpus import BinaryCorpus
from dagmata.grammars.training.neighbours import Neighbours
from dagmata.grammars.training.spelling import CASES, Spellings, case_of
from dagmata.grammars.training.vocabulary import OpenVocabulary
from tests.paths import EXAMPLES

TREES = list(read_trees(EXAMPLES / "harbour.mrg"))
SPELLINGS = st.text("abA1", min_size=1, max_size=3)
TAGGED = st.tuples(st.sampled_from(["N-A", "N-D", "V", "S"]), SPELLINGS)
SHORT = st.lists(TAGGED, min_size=1, max_size=4).map(
    lambda words: Tree.of("S", *(Tree.of(*word) for word in words))
)


def spellings(letters, longest):
    return ["".join(word) for n in range(longest) for word in product(letters, repeat=n + 1)]


def word_probabilities(model, words, first):
    """For each stem: a word a row, a substate a column, as a part of what its words may have."""
    rules, grammar = model.word_rules, model.grammars[0]
    vocabulary = OpenVocabulary(rules, grammar, model.cycle)
    guesses = rules.lexicon.guess(words, [first] * len(words))
    is_word = rules.pair[grammar.table.schema] >= 0
    part = grammar.table.per_state(grammar.table.weights * is_word)
    for stem, symbol in enumerate(rules.symbols):
        weights = vocabulary.weights(guesses, np.arange(len(words)), np.full(len(words), stem))
        own = part[grammar.table.symbol_of_state == symbol]
        weights = weights[:, : len(own)] * np.exp(guesses.log_probability)[:, None]
        yield weights[:, own > 1e-9] / own[own > 1e-9]


@settings(max_examples=15)
@given(st.lists(SHORT, min_size=1, max_size=8), st.booleans(), st.sampled_from([1, 0.1, 7]))
def test_no_substate_gives_its_spellings_more_than_1(trees, first, count):
    model = train(dict.fromkeys(trees, count), 1, Settings(noise=0.5, split_iterations=3))
    for weights in word_probabilities(model, spellings("abAB1", 5), first):
        assert (weights > 0).all()
        assert (weights.sum(axis=0) <= 1 + 1e-9).all()


@settings(max_examples=15)
@given(st.lists(SHORT, min_size=1, max_size=8))
def test_known_forms_and_classes_of_new_ones_share_exactly_1(trees):
    model = train(trees, 1, Settings(noise=0.5, split_iterations=3))
    lexicon = model.treebank.lexicon
    classes = lexicon._spellings
    # One new form stands for each class, with the probability of them all.
    new = {classes.class_of(w): w for w in spellings("ab1c2-", 5) if w not in lexicon.forms}
    assert len(new) == len(classes.parent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Spellings, "log_probability", lambda *_: 0.0)
        patch.setattr(type(lexicon), "_cases", lambda *_: (1.0, 0.0))
        for weights in word_probabilities(model, [*lexicon.forms, *new.values()], False):
            assert weights.sum(axis=0) == pytest.approx(1)


def test_the_spellings_of_a_class_sum_to_nearly_1():
    classes = Spellings(["ab", "b", "aab", "bab", "ba", "a"] * 50)
    words = spellings("ab", 12)
    own = classes.class_of("bbab")
    total = sum(math.exp(classes.log_probability(w + "ab", own)) for w in ["", *words])
    assert 0.98 < total <= 1


def test_sentence_probabilities_sum_to_at_most_1():
    texts = ["(S (N a))", "(S (N b) (V a))", "(S (N-D ab) (V b))", "(S (N-A A))"]
    parser = Parser(train(list(map(parse_tree, texts)) * 9, 1), threshold=0)
    words = spellings("abAB", 2)
    sentences = [*product(words), *product(words, words)]
    total = sum(math.exp(parse.log_probability) for parse in parser.parse_all(sentences))
    assert 0.8 < total <= 1


def test_a_nonsense_word_is_less_likely_than_a_seen_one_and_the_longer_the_less():
    parser = Parser(train(TREES, 2))
    nouns = {word for tree in TREES for word, tag in tree.tagged_tokens if tag == "NN"}
    seen = [parser.parse(f"The {noun} waited .").log_probability for noun in nouns]
    new = [parser.parse(f"The {'zqx' * n} waited .").log_probability for n in (1, 2, 500)]
    assert min(seen) > new[0] > new[1] > new[2] > -math.inf


@cache
def inflected():
    """Subjects end in -ur and objects in -i, but for one form that serves as both."""
    stems = spellings("bdgk", 3)
    text = "(S (NP (N-N {})) (VP (V sá) (NP (N-D {}))))"
    pairs = [(f"{one}ur", f"{other}i") for one, other in zip(stems, stems[::-1], strict=True)]
    return train([parse_tree(text.format(*pair)) for pair in pairs + [("fé", "fé")] * 30], 2)


@pytest.mark.parametrize("words", ["mmmur sá nnni", "fé sá fé"])
def test_rich_tags_share_a_stem_and_come_back_whole(words):
    assert "N-D" not in inflected().grammars[0].table.backbone.symbols
    tree = Parser(inflected()).parse(words).tree
    assert [tag for _, tag in tree.tagged_tokens] == ["N-N", "V", "N-D"]


@settings(max_examples=30)
@given(st.lists(SHORT, min_size=1, max_size=8), st.randoms())
def test_neighbours_choose_the_best_of_all_sequences_of_tags(trees, random):
    treebank = train(trees * 5, 0).treebank
    neighbours, size = Neighbours(treebank.neighbours, treebank.lexicon), len(treebank.lexicon.tags)
    forms = np.array([random.randrange(-1, len(treebank.lexicon.forms)) for _ in range(5)])
    places, tags = np.array([0, 1, 2, 0, 1]), np.tile(np.arange(size), (5, 1))
    scores = np.array([[random.random() for _ in range(size)] for _ in places])
    governed = dict(zip(neighbours._keys.tolist(), neighbours._forms, strict=True))

    def score(chosen):
        total = scores[range(5), chosen].sum()
        for at in np.flatnonzero(places):
            before, tag = chosen[at - 1], chosen[at]
            total += neighbours._tags[before, tag]
            total += governed.get(forms[at - 1] * size + before, np.zeros(size))[tag]
        return total

    best = max(map(score, product(range(size), repeat=5)))
    assert score(neighbours.best_tags(forms, places, tags, scores)) == pytest.approx(best)


def test_the_whole_tags_of_a_tree_share_its_probability():
    text = "(S (NP ({} fé)) (VP (V sá) (NP ({} nnni))))"
    trees = [parse_tree(text.format(*tags)) for tags in product(["N-N", "N-D"], repeat=2)]
    given = Parser(inflected(), threshold=0).parse(Sentence.of("fé/N-G sá/V nnni/N", tagged=True))
    assert given.problem is None
    assert given.tree.tagged_tokens[0] == ("fé", "N-G")
    total = np.logaddexp.reduce(dagmata.score_all(inflected(), trees))
    assert total == pytest.approx(given.log_probability)


def test_scripts_and_endings_are_learned():
    nouns, verbs = spellings("αβγ", 2), spellings("абв", 3)
    words = (
        [("N", w) for w in nouns] + [("V", w) for w in verbs] + [("A", w + "ж") for w in verbs[:20]]
    )
    lexicon = train([Tree.of("S", Tree.of(*word)) for word in words], 0).treebank.lexicon
    guesses = lexicon.guess(["δεζ", "где", "гдеж"], [False] * 3)
    assert [list(lexicon.stems)[stem] for stem in guesses.stems.argmax(axis=1)] == ["N", "V", "A"]


def test_em_with_tied_words_never_loses_likelihood():
    for report in train(TREES, 3, Settings(rare=2, prune=0)).reports[1:]:
        # The first update ties the words that smoothing had parted.
        assert (np.diff(report.iterations["split"][1:]) > -1e-9).all()
        assert (np.diff(report.iterations["merge"]) > -1e-9).all()


PHRASES = st.recursive(
    TAGGED.map(lambda word: Tree.of(*word)),
    lambda below: st.builds(
        lambda label, children: Tree.of(label, *children),
        st.sampled_from("SPQ"),
        st.lists(below, min_size=1, max_size=3),
    ),
    max_leaves=6,
)


@settings(max_examples=40)
@given(st.lists(PHRASES, min_size=1, max_size=5), st.booleans())
def test_a_binary_corpus_is_weighed_as_any_grammar_weighs_its_trees(trees, share):
    binary = [dagmata.binarize(tree) for tree in trees + trees[:1]]
    corpus = BinaryCorpus(binary, str)
    likelihood = corpus.likelihood(1)
    if not share:
        likelihood._shards = [shard.unshared for shard in likelihood._shards]
    wanted = dagmata.score_all(dagmata.treebank_grammar(binary), binary)
    assert likelihood.log_weights(corpus.relative_frequencies()) == pytest.approx(wanted)
    words = sum(len(tree.tokens) for tree in binary)
    counts = corpus.word_counts()
    assert sum(counts.values()) == words
    assert sum(count for (_, _, first), count in counts.items() if first) == len(binary)


@pytest.mark.parametrize("words", ["iyi İyi İYİ İyİ", "οδός Οδός ΟΔΌΣ ΟδόΣ"])
def test_case_is_told_in_turkish_and_greek(words):
    assert list(map(case_of, words.split())) == list(CASES)
