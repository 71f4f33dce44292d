import pickle

import pytest

import dagmata
from dagmata import InputError, Tree, binarize, evaluate, parse_tree, read_trees, unbinarize
from tests.paths import EXAMPLES, INPUTS


def test_depth_is_no_obstacle():
    for tree in read_trees(INPUTS / "deep.mrg"):
        assert parse_tree(str(tree)) == tree == pickle.loads(pickle.dumps(tree))
        assert Tree.of(tree.label, *tree.children) == tree
        assert unbinarize(binarize(tree)) == tree
        assert evaluate([tree], [tree]).f1 == 100


def test_nltk_round_trip():
    import nltk

    for tree in [*read_trees(EXAMPLES / "harbour.mrg"), *read_trees(INPUTS / "empty_parse.mrg")]:
        assert dagmata.to_nltk(tree) == nltk.Tree.fromstring(str(tree))
    for tree in read_trees(INPUTS / "deep.mrg"):
        assert dagmata.from_nltk(dagmata.to_nltk(tree)) == tree


@pytest.mark.parametrize(
    ("text", "binary"),
    [
        ("( (NP-1 (NP (N a)) (S (-NONE- *))))", "(ROOT (NP (N a)))"),
        ("(X (X a))", "(ROOT (X (X a)))"),
        ("( (A a) (B b) (-LRB- c))", "(ROOT (@ROOT (A a) (B b)) (-LRB- c))"),
        ("(S (@ a) (B b) (C c) (D d))", r"(ROOT (S (@S (@S (\@ a) (B b)) (C c)) (D d)))"),
        ("( (S (-NONE- *)))", "(())"),
    ],
)
def test_binarize(text, binary):
    assert str(binarize(parse_tree(text))) == binary


def test_the_treebank_grammar_keeps_states_apart_from_words():
    trees = [parse_tree(text) for text in ("S(S .(.))", "T(S(a))", "b")]
    grammar = dagmata.treebank_grammar(trees)
    assert grammar.is_proper
    assert dagmata.score(grammar, parse_tree("T(S(S .(.)))")) == pytest.approx(-1.791759, abs=1e-6)


GOLD = "(ROOT (S (NP-SBJ (-NONE- *)) (VP (VB Row) (PRT (RP on)) (NP (NP (NN now)))) (. !)))"


@pytest.mark.parametrize(
    ("guess", "counts", "exact", "tagging"),
    [
        ("( (S (VP (VB Row) (ADVP (RP on)) (NP (NP (NN now)))) (. !)))", (5, 5, 5), 100, 100),
        ("(S (VP (VB Row) (PRT (RP on)) (NP (NN now) (NN !))))", (4, 5, 4), 0, 100),
        ("(S (NP (NN Row) (. on)) (NN now) (X (. !)))", (1, 5, 2), 0, 100 / 3),
        ("(())", (0, 5, 0), 0, 0),
    ],
)
def test_evaluate_follows_evalb(guess, counts, exact, tagging):
    result = evaluate([parse_tree(GOLD)], [parse_tree(guess)])
    assert (result.matched, result.gold, result.predicted) == counts
    assert (result.exact_match, result.tagging_accuracy) == pytest.approx((exact, tagging))
    assert result.by_label["NP"].gold == 2


def test_evaluate_refuses_trees_that_do_not_line_up():
    gold = parse_tree(GOLD)
    with pytest.raises(InputError, match="word 2 of tree 1 is nothing"):
        evaluate([gold], [parse_tree("(S (VB Row))")])
    with pytest.raises(InputError, match="predicted trees end after 1"):
        evaluate([gold, gold], [gold])


def test_evaluate_counts_inner_phrases_named_like_wrappers_and_takes_other_punctuation():
    gold = parse_tree("(TOP (S (TOP (N fog)) (V fell) ($. .)))")
    guess = parse_tree("(TOP (S (N fog) (V fell)) ($. .))")
    assert evaluate([gold], [guess]).matched == 0
    result = evaluate([gold], [guess], punctuation={"$."})
    assert (result.matched, result.gold, result.predicted) == (1, 2, 1)
