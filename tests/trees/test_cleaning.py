import math
import re
from itertools import count, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dagmata
from dagmata import Conventions, InputError, Settings, Tree, clean_trees, parse_tree, read_trees
from dagmata.formats.trees import scan_trees
from tests.paths import EXAMPLES, INPUTS, TREEBANKS

PSD = TREEBANKS / "corpussearch.psd"


def cleaned(*texts, conventions=None):
    return [str(tree) for tree in clean_trees(map(parse_tree, texts), conventions)]


def sentence(inside):
    return f"( (IP-MAT {inside}) (ID PIER,.1))"


@pytest.mark.parametrize(
    "extra",
    [
        *(f"(NP-SBJ {leaf})" for leaf in ("*con*", "*pro*-D", "*", "*-1", "*1s*", "*pro", "*אים*")),
        "(NP;*SBJ* *pro*;{CREW})",
        "(CP-REL (WNP-1 0) (C 0) (IP-SUB (NP-OB1 *T*-1-2) (VB *)))",
        "(-NONE- *U*)",
        "(CODE <P_1>)",
        "(CODE {COM:two words})",
        "(CODE (N smudge) (N here))",
        "(NP-PRN {COM:list_omitted})",
        "(CODING-IP-MAT a:b)",
        "(LB |)",
        "(WNUMP-1 0)",
        "(NP-SBJ 0)",
    ],
)
def test_what_is_no_word_goes_with_the_phrases_that_it_empties(extra):
    assert cleaned(sentence(f"{extra} (VBD dived)")) == ["( (IP-MAT (VBD dived)))"]


@pytest.mark.parametrize(
    "word",
    [
        *("(NUM 0)", "(NUM-N 0-1)", "(ADJNUM 0)", "(N 007)", "(SYM *)", "(, *)", "(PUNC ***)"),
        *("(N 0)", "(NPR-N 0)", "(PU -)", "(NUM \uff10)", "(PU \u3000)"),
        *("(NPR *NSYNC)", "(N well-being)", "(N hafn$)", "(P d@)", "(PUNC ---)", "(P {oy}f)"),
        *("(PUNC <paren>)", "(N ID)", "(N CODE)", "(; ;)", "(PRO$ her)", "(META (N Act) (NUM 1))"),
    ],
)
def test_words_that_look_like_annotation_stay(word):
    inside = f"(VBD saw) {word} (ADV there)"
    assert cleaned(sentence(inside)) == [f"( (IP-MAT {inside}))"]


@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("( (ID A,1))", "(())"),
        ("( (CODE <P_1>))", "(())"),
        ("(ROOT (NP (N Fog)) (ID A,1))", "(ROOT (NP (N Fog)))"),
        ("( (NP (N Fog)) (ID the pier 1))", "( (NP (N Fog)))"),
        ("(IP-MAT (VB row) (ID 1_pier;EN))", "(IP-MAT (VB row))"),
        ("( (FRAG (NP;{FOG} (N Fog))))", "( (FRAG (NP (N Fog))))"),
        ("( (VERSION (FORMAT dash)))", "(())"),
        ("( (META (CODE <heading>) (NP (N Fog))) (ID A,1))", "( (META (NP (N Fog))))"),
        ("( (META (SCRIBE Ann)) (NP (N Fog)) (ID A,1))", "( (NP (N Fog)))"),
        ("( (META (AUTHOR Ann)) (ID A,1))", "(())"),
        ("( (METADATA (AUTHOR A:B) (LETTER C)) (NP (N Fog)) (ID A,1))", "( (NP (N Fog)))"),
        ("( (NP (N (ORTHO Fog) (META (GLOSS mist)))) (ID A,1))", "( (NP (N Fog)))"),
        ("( (NP-SBJ=2;{FOG} (N-N-1 Fog) (. .-.)) (ID A,1))", "( (NP-SBJ (N-N Fog) (. .)))"),
        ("( (IP-MAT (NP-SBJ *speaker*) (VB row)))", "( (IP-MAT (VB row)))"),
        ("(IP-MAT (VB say) (CP-THT (C 0) (VB row)))", "(IP-MAT (VB say) (CP-THT (VB row)))"),
        ("( (S (NP-1 (-NONE- *T*-1)) (VB-2 row)))", "( (S (VB-2 row)))"),
    ],
)
def test_each_layout_is_told_from_one_tree(raw, clean):
    assert cleaned(raw) == [clean]


@pytest.mark.parametrize(
    "text",
    [
        "(ROOT (S (UH *sigh*) (NN 0) (NFP *) (JJ well-known) (ID x) (SYM a=b) (CD 1=1)))",
        "( (CODE (SYM SpeakerA1) (. .)))",
        "(ROOT (NP (JJ well-known) (NN e-mail)))",
        "( (IP (VB say) (CP (C 0))))",
    ],
)
def test_penn_trees_are_left_alone(text):
    assert cleaned(text) == [text]


def test_a_file_with_penn_traces_may_quote_other_empty_elements():
    quoting = "(S (NN *pro*) (VBZ is) (UH *sigh*) (JJ 0))"
    assert cleaned("(S (-NONE- *) (VB row))", quoting) == ["(S (VB row))", quoting]


def test_lemmas_go_only_from_the_sentences_that_have_them():
    leaves = [
        "Norður-Íslandi-norður-ísland",
        "e-mails-email",
        "$inn-hinn",
        "0-núll",
        "---",
        "I-einn",
    ]
    words = ("Norður-Íslandi", "e-mails", "$inn", "0", "-", "I")
    texts = [sentence(f"(N {leaf})") for leaf in leaves] + [sentence("(N e-mail) (VBD came)")]
    *each, plain = clean_trees(map(parse_tree, texts))
    assert (tuple(tree.tokens[0] for tree in each), plain.tokens) == (words, ("e-mail", "came"))
    assert list(clean_trees(each, Conventions(lemmas=True))) == each


def test_the_user_has_the_last_word_on_lemmas():
    one, two = sentence("(N boats-boat)"), sentence("(N e-mail) (N x-ray)")
    assert "boats-boat" in cleaned(one)[0]
    assert "(N boats)" in cleaned(one, conventions=Conventions(lemmas=True))[0]
    assert "x-ray" in cleaned(two, conventions=Conventions(lemmas=False))[0]


NODES = st.recursive(
    st.sampled_from(["(N fog)", "(NUM 0)", "(C 0)", "(NP *T*-1)", "(CODE <x>)"]).map(parse_tree),
    lambda below: st.builds(
        lambda label, children: Tree.of(label, *children),
        st.sampled_from(["NP", "IP-1", "CODE"]),
        st.lists(below, min_size=1, max_size=3),
    ),
)


def plainly_cleaned(tree):
    if tree.label == "CODE" or tree.ranks == (1, 0):
        return tree if tree.label in ("N", "NUM") else None
    children = list(filter(None, map(plainly_cleaned, tree.children)))
    return Tree.of(tree.label.removesuffix("-1"), *children) if children else None


@given(NODES)
def test_cleaning_agrees_with_plain_recursion(node):
    (clean,) = clean_trees([Tree.of("", node, Tree.of("ID", "A,1"))])
    assert clean == Tree.of("", plainly_cleaned(node) or "")


@pytest.mark.parametrize(("text", "most"), [("(S (N fog))", 1), (sentence("(N fog)"), 200)])
def test_an_endless_stream_is_read_a_bounded_way_ahead(text, most):
    taken, tree = count(), parse_tree(text)
    assert next(clean_trees(tree for _ in taken)).tokens == ("fog",)
    assert next(taken) == most


def test_each_file_is_judged_on_its_own(tmp_path):
    (tmp_path / "penn.mrg").write_text("(S (UH *sigh*) (NN 0))")
    *_, last = clean_trees([*scan_trees(PSD), *scan_trees(tmp_path / "penn.mrg")])
    assert last.tokens == ("*sigh*", "0")


@pytest.mark.parametrize(
    ("conventions", "label", "tag", "parts"),
    [
        (Conventions(), "NP-SBJ=2-1", False, ("NP", "-SBJ")),
        (Conventions(), "ADJ+N-D", True, ("ADJ+N", "-D")),
        (Conventions(), "N^N^SG", True, ("N", "^N^SG")),
        *((Conventions(), tag, True, (tag, "")) for tag in ("-LRB-", "PRP$", "$-LRB-", "-", "#")),
        (Conventions("corpussearch"), "PP-1;*SBJ*;{CREW}", False, ("PP", ";*SBJ*")),
        (Conventions("corpussearch"), "VB-D-1", True, ("VB", "-D")),
        (Conventions("spmrl"), "-LRB-##lem=a-1|x=2##", True, ("-LRB-", "##lem=a-1|x=2##")),
        (Conventions(separators="*"), "A-B*SBJ-1", False, ("A-B", "*SBJ")),
        (Conventions(separators=""), "GET-TIME", False, ("GET-TIME", "")),
    ],
)
def test_a_label_splits_into_stem_and_rest(conventions, label, tag, parts):
    assert conventions.split(label, tag=tag) == parts


@pytest.mark.parametrize(
    "fields", [{"scheme": "tiger"}, {"scheme": "penn", "lemmas": True}, {"separators": "N"}]
)
def test_senseless_conventions_are_refused(fields):
    with pytest.raises(InputError):
        Conventions(**fields)


def test_reading_cleans_corpus_search_alone_and_says_so_once():
    notes = []
    assert [len(tree.tokens) for tree in read_trees(PSD, on_note=notes.append)] == [3, 3, 5]
    assert notes == ["read as a corpussearch treebank, without 3 ids, 1 note, 2 empty elements"]
    assert list(read_trees(PSD, conventions=Conventions("penn"))) == list(scan_trees(PSD))
    traces = INPUTS / "traces_and_function_tags.mrg"
    assert list(read_trees(traces)) == list(scan_trees(traces))


def test_a_model_remembers_its_conventions(tmp_path):
    texts = [sentence("(NP*SBJ (N boats-boat)) (VBD sank-sink)"), sentence("(N boats-boat)")]
    both = list(map(parse_tree, texts))
    model = dagmata.train(both, 0, conventions=Conventions(separators="*-"))
    dagmata.save_model(model, tmp_path / "m")
    model = dagmata.load_model(tmp_path / "m")
    assert model.conventions == Conventions("corpussearch", True, "*-")
    # Alone, the second tree does not show that it has a lemma.
    assert dagmata.score(model, both[1]) == dagmata.score(model, parse_tree("( (IP (N boats)))"))
    assert dagmata.score(model, both[0]) > -math.inf
    assert (
        str(dagmata.Parser(model).parse("boats sank").tree) == "( (IP (NP (N boats)) (VBD sank)))"
    )
    with pytest.raises(InputError, match="other conventions"):
        dagmata.train(both, 1, conventions=Conventions(separators="-"), resume=model)


def test_raw_and_read_trees_train_the_same_model():
    raw, read = (dagmata.train(trees, 0) for trees in (scan_trees(PSD), read_trees(PSD)))
    assert (raw.fingerprint, raw.conventions) == (read.fingerprint, read.conventions)
    assert raw.to_grammar() == read.to_grammar()


def test_features_are_not_learned_as_tags():
    model = dagmata.train(read_trees(TREEBANKS / "spmrl-gold.mrg"), 0, Settings(rare=0))
    parse = dagmata.Parser(model).parse("Möwen warten")
    assert str(parse.tree) == "(VROOT (S (NP (NN Möwen)) (VVFIN warten)))"


def test_a_model_of_version_1_reads_trees_as_penn_has_them():
    model = dagmata.load_model(INPUTS.parent / "models" / "version1.model")
    tree = next(read_trees(EXAMPLES / "harbour.mrg"))
    with_id = Tree.of("", *tree.children, Tree.of("ID", "A,1"))
    assert model.conventions == Conventions("penn")
    assert dagmata.score(model, with_id) == -math.inf < dagmata.score(model, tree)


def test_gum_is_read_as_it_is(shared):
    trees, notes = list(scan_trees(shared / "data/gum/train.mrg")), []
    assert list(clean_trees(trees, on_note=notes.append)) == trees
    assert dagmata.evaluate(trees[:1000], trees[:1000], on_note=notes.append).f1 == 100
    assert notes == []


def test_icelandic_has_only_words_left(shared):
    trees = list(islice(read_trees(shared / "data/icepahc/1985.sagan.nar-fic.psd.gz"), 400))
    assert trees[0].tagged_tokens == (("I", "NUM-N"),)
    tokens = {token for tree in trees for token in tree.tagged_tokens}
    assert [word for word, _ in tokens if re.search(r"^0$|[*{]|.-.", word)] == []
    assert {tag for _, tag in tokens}.isdisjoint({"ID", "CODE"})
