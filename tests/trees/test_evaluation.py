from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dagmata import InputError, Tree, evaluate, parse_tree, read_trees
from tests.paths import TREEBANKS


def scored(gold, predicted, **options):
    return evaluate(map(parse_tree, gold), map(parse_tree, predicted), **options)


@st.composite
def bracketings(draw, start, end):
    """Draw a tree over some positions, with its brackets."""
    if end - start == 1 and draw(st.booleans()):
        return Tree.of("N", f"w{start}"), []
    cuts = sorted(draw(st.sets(st.integers(start, end), min_size=1)) | {start, end})
    below = [draw(bracketings(*span)) for span in pairwise(cuts)]
    label = draw(st.sampled_from("AB"))
    inner = [bracket for _, brackets in below for bracket in brackets]
    return Tree.of(label, *(tree for tree, _ in below)), [(label, start, end), *inner]


@given(st.integers(2, 7).flatmap(lambda n: st.tuples(bracketings(0, n), bracketings(0, n))))
def test_counts_agree_with_comparing_all_pairs_of_brackets(pair):
    (gold, wanted), (guess, offered) = pair
    result = evaluate([gold], [guess])
    crossing = sum(any(a < c < b < d or c < a < d < b for _, a, b in wanted) for _, c, d in offered)
    matched = (Counter(wanted) & Counter(offered)).total()
    for score in result, *result.by_sentence:
        assert (score.matched, score.gold, score.predicted) == (matched, len(wanted), len(offered))
    assert (result.average_crossing, result.no_crossing) == (crossing, 0 if crossing else 100)


@pytest.mark.parametrize(
    ("guess", "unparsed"),
    [
        ("(ROOT (X (N a) (V b)))", 1),
        ("(NOPARSE (N a) (V b))", 1),
        ("( (N a) (V b))", 1),
        ("(())", 1),
        ("()", 1),
        ("(ROOT (S (N a) (V b)))", 0),
        ("(ROOT (X (NP (N a)) (V b)))", 0),
    ],
)
def test_flat_and_empty_parses_are_failures(guess, unparsed):
    result = scored(["(ROOT (X (NP (N a)) (V b)))"], [guess])
    assert (result.unparsed, result.no_crossing) == (unparsed, 100 - 100 * unparsed)
    assert not (unparsed and result.matched)


def test_a_flat_tree_is_no_failure_where_the_gold_is_the_same():
    result = scored(*[["(ROOT (X (SYM a) (SYM b)))"]] * 2)
    assert (result.unparsed, result.exact_match) == (0, 100)


def test_a_skipped_line_is_a_failure():
    result = evaluate(*(read_trees(TREEBANKS / f"blank-{name}.mrg") for name in ("gold", "pred")))
    assert [score.parsed for score in result.by_sentence] == [True, False, True]


def test_predictions_are_not_cleaned_of_real_words():
    gold = "( (IP-MAT (NP-SBJ *pro*) (NUM 0-núll) (SYM *-*) (N e-mails-email)) (ID A,1))"
    for guess in "( (IP (C 0) (VB *) (CODE e-mails)))", "( (IP (N 0) (N *) (N e)))", gold:
        assert scored([gold], [guess]).f1 == 100
    with pytest.raises(InputError, match="word 3 of tree 1 is 'mails'"):
        scored([gold], ["( (IP (NUM 0) (SYM *) (N mails)))"])


def test_features_in_either_file_are_no_part_of_a_label():
    rich, plain = (list(read_trees(TREEBANKS / f"spmrl-{name}.mrg")) for name in ("gold", "pred"))
    for result in evaluate(rich, plain), evaluate(plain, rich):
        assert (result.f1, result.tagging_accuracy) == (100, 100)


@pytest.mark.parametrize(
    ("id", "options", "f1", "note"),
    [
        ("(ID A,1)", {}, 100, "left out by the tags PUNC"),
        ("(ID A,1)", {"punctuation": []}, 50, "without 1 id"),
        ("", {}, 50, "--punctuation 'PUNC' leaves it out"),
    ],
)
def test_other_tags_for_punctuation(id, options, f1, note):
    gold, notes = f"( (IP (NP (N fog) (PUNC ،)) (VB fell)) {id})", []
    guess = "( (IP (NP (N fog)) (PUNC ،) (VB fell)))"
    assert scored([gold], [guess], on_note=notes.append, **options).f1 == f1
    assert note in notes[-1]


@pytest.mark.parametrize(
    ("one", "other", "is_noted"),
    [("GET-TIME", "GET-DATE", True), ("IP-MAT", "IP-SUB", False), ("CNP-SB", "CNP-OA", False)],
)
def test_a_usual_category_need_not_stand_alone(one, other, is_noted):
    trees, notes = [f"(ROOT ({one} (V say) ({other} (V row))))"], []
    scored(trees, trees, on_note=notes.append)
    assert ["never stands alone" in note for note in notes] == [True] * is_noted


def test_words_may_differ_in_how_accents_are_encoded():
    assert scored(["(NP (A \xe9) (N b))"], ["(NP (A e\u0301) (N b))"]).f1 == 100
