import json
import pickle
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dagmata
from dagmata import InputError, Tree, format_grammar, parse_grammar, parse_tree, read_trees
from dagmata.formats.penn import _trees, read_item, split_items
from dagmata.formats.skeleton import one_tree
from dagmata.formats.trees import format_sentence, scan_trees, tree_chunks
from tests.formats.mutations import mutated
from tests.oracles.grammars import grammars
from tests.paths import EXAMPLES, INPUTS

EXPECTED = json.loads((INPUTS / "expected.json").read_text())
MODEL_1 = INPUTS.parent / "models" / "version1.model"


def scanned(text):
    records = split_items(enumerate(text.split("\n"), 1))
    items = [item for record in records for item in read_item(record, None)]
    return [item.line if isinstance(item, InputError) else str(item) for item in items]


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith(".mrg")])
def test_awkward_files(name):
    errors = []
    trees = list(read_trees(INPUTS / name, on_error=errors.append))
    assert [{"tokens": len(tree.tokens)} for tree in trees] == EXPECTED[name]["items"]
    assert ([error.line for error in errors] or [None]) == [EXPECTED[name]["error_line"]]


def test_gum(shared):
    counts = {
        "train.mrg": (10_224, 177_410),
        "dev.mrg": (1_575, 28_119),
        "raw/GUM_academic_art.ptb": (28, 752),
        "raw/GUM_news_iodine.ptb": (41, 1_071),
    }
    for name, wanted in counts.items():
        trees = list(scan_trees(shared / "data" / "gum" / name))
        assert (len(trees), sum(len(tree.tokens) for tree in trees)) == wanted


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("(S\n(A a)\n(B\nb)\n)\n(\nS (A a))", ["(S (A a) (B b))", "(S (A a))"]),
        ("(A a) (B b)\n# a comment\n(C\n # x)", ["(A a)", "(B b)", "(C # x)"]),
        ("(S (A a)\n(S (B b))\n(S (C c)", [1, "(S (B b))", 3]),
        ("(S (A a)))\n  (B b))\n(S (C c))", [1, "(S (C c))"]),
        ("(S (A a)\n(S (B b))\n(S (C c)))\n(S (D d))", [1, "(S (B b))", 3, "(S (D d))"]),
        ("(S (A a)\n\n(N (B b))\n\n(S (C c))", [1, "(N (B b))", "(S (C c))"]),
        ("(S\n (A a)\n(S\n (B b))\n(S\n (C c)))", [1, "(S (B b))", 6]),
        ("(S\n(S (A a))\n(S (B b)))", ["(S (S (A a)) (S (B b)))"]),
        ("<S ID=1>\n(A a)\n</S>", ["(A a)"]),
        ("/* (\n) */ (A a)\n// b\n/~*\n(B b)\n*~/\n<+ c +>\n(C\n /*)", ["(A a)", "(C /*)"]),
        ("(A a)\n/* open\n(B b)", ["(A a)", 2]),
        ("(S\n (A a)\n\n (B)\n (C c))\n(S\n (A a\n ))\n )", [4, 9]),
        ("(A a)\nstray\n(B b)", ["(A a)", 2, "(B b)"]),
        ("(S (-LRB- () (A a) (-RRB- )))\n(S (A))", [1, 2]),
    ],
)
def test_a_mistake_spoils_only_its_own_tree(text, items):
    assert scanned(text) == items


@settings(max_examples=400)
@given(st.lists(st.sampled_from(["(", ")", ")", " ", "x", "é\xa0", "(N b)", "(S ", "(S (N b))"])))
def test_the_skeleton_agrees_with_reading_token_by_token(parts):
    text = f"({''.join(parts)})"
    try:
        found = [(tree.labels, tree.ranks) for tree in _trees([(1, text)], None)]
    except InputError:
        found = []
    is_labelled = len(found) == 1 and len(found[0][0]) > 1 and all(found[0][0][1:])
    assert one_tree(text) == (found[0] if is_labelled else None)


TREES = st.recursive(
    st.sampled_from(["a", "b\xa0c"]),
    lambda below: st.lists(below, min_size=1, max_size=3).map(lambda some: Tree.of("S", *some)),
).filter(lambda tree: isinstance(tree, Tree))


@given(st.lists(TREES, min_size=1, max_size=3), st.randoms(use_true_random=False))
def test_any_spacing_gives_the_same_trees_and_lines(trees, random):
    text, lines = "", []
    for tree in trees:
        lines.append(text.count("\n") + 1)
        for token in str(tree).replace("(", "( ").replace(")", " )").split(" "):
            text += token + random.choice([" ", "\t", "\n ", "\n\n  ", *[""] * (token in "()")])
        text = text.rstrip() + random.choice([" ", "\n", "\n\n"])
    records = split_items(enumerate(text.split("\n"), 1))
    read = [tree for record in records for tree in read_item(record, None)]
    assert (read, [tree.line for tree in read]) == (trees, lines)


@pytest.mark.parametrize("tree", [b"(S\n (A a))\n", b"S(A(a))\n"])
def test_chunks_are_read_on_their_own(tmp_path, tree):
    (tmp_path / "t").write_bytes(tree * 3 + tree.replace(b"a", b"\xe9") + tree[:-2] + b"\n" + tree)
    chunks = [pickle.loads(pickle.dumps(chunk)) for chunk in tree_chunks(tmp_path / "t", 2)]
    items = [item for chunk in reversed(chunks) for item in reversed(list(chunk.scan()))][::-1]
    assert [(str(item), item.line) for item in items] == [
        (str(item), item.line) for item in scan_trees(tmp_path / "t")
    ]
    assert (len(chunks), "UTF-8" in items[3].cause, "closed" in items[4].cause) == (3, True, True)


@given(mutated("( (S (NP (NN Fog))\n  (VP (VBD fell))) )\n(ROOT (UH Oh))\n"))
def test_fuzzed_brackets_give_trees_or_lines(text):
    for item in scanned(text):
        assert isinstance(item, int) or scanned(item) == [item]


@given(mutated('q % start\nq -> A(r "a b") # 1/2 @ 3\nr -> """ # 5e-1\nr -> q\n'))
def test_fuzzed_grammars_round_trip_or_name_a_line(text):
    try:
        grammar = parse_grammar(text)
    except InputError as error:
        line = error.line
    else:
        line = parse_grammar(format_grammar(grammar)) == grammar
    assert line


@given(grammars(), st.text('ab"%#@()-> ', min_size=1, max_size=4))
def test_grammars_and_symbols_round_trip(grammar, symbol):
    assert parse_grammar(format_grammar(grammar)) == grammar
    tree = Tree.of("A", symbol, symbol)
    try:
        text = dagmata.format_tree(tree, "tiburon")
    except InputError:
        assert '"' in symbol
        assert set(symbol) & set("() ")
    else:
        assert parse_tree(text) == tree


@given(st.text('qa()"%#@-> ', min_size=1, max_size=3), st.text('qa()"%#@-> ', max_size=8))
def test_spacing_does_not_change_how_a_rule_is_read(state, right):
    def read(arrow):
        try:
            return parse_grammar(f"s\ns -> a\n{arrow}{state} -> A({right}) # 0.5").rules
        except InputError as error:
            return error.cause

    assert read("") == read(" ")


def test_tiburons_toughest_grammar(shared):
    folder = shared / "data" / "tiburon"
    read = dagmata.load_grammar(folder / "tough.rtg")
    assert set(read.rules) == set(dagmata.load_grammar(folder / "expected/tough.printed.rtg").rules)
    assert len(read.rules) == 7


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("q -> a # -1", "negative"),
        ("q -> a # 0,5", "not a number"),
        ("q -> a # nan", "not a number"),
        ("q -> a # 1e-400", "range"),
        ("q -> A(b", "never closed"),
        ("q -> a b", "follows a finished tree"),
        ("q a", "a rule looks like"),
    ],
)
def test_bad_rules(rule, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        parse_grammar(f"q\n{rule}")


def test_a_model_of_version_1_keeps_opening():
    model = dagmata.load_model(MODEL_1)
    tree = next(read_trees(EXAMPLES / "harbour.mrg"))
    assert dagmata.evaluate([tree], [dagmata.Parser(model).parse(tree.tokens).tree]).f1 == 100


def test_a_model_of_version_1_has_the_rules_that_its_release_exported(tmp_path):
    dagmata.save_model(dagmata.load_model(MODEL_1), tmp_path / "saved.model")
    migrated = dagmata.load_model(tmp_path / "saved.model").to_grammar()
    exported = dagmata.load_grammar(MODEL_1.with_suffix(".rtg"))
    ours, theirs = ({(r.state, r.tree): r.weight for r in g.rules} for g in (migrated, exported))
    assert ours == pytest.approx(theirs)


@pytest.mark.parametrize("name", ["sizes0", "shape0", "substates0", "weights0", "counts0"])
@pytest.mark.parametrize(
    "damage", [lambda a: a[1:], lambda a: a.astype(int) - 99, lambda a: a + 1j, str]
)
def test_damaged_arrays_never_reach_the_kernels(tmp_path, name, damage):
    with np.load(MODEL_1) as archive:
        np.savez(tmp_path / "m.npz", **{**archive, name: damage(archive[name])})
    with pytest.raises(InputError, match="damaged"):
        dagmata.load_model(tmp_path / "m.npz")


def test_a_damaged_tie_is_found_when_the_model_opens(tmp_path):
    with np.load(MODEL_1) as archive:
        header = json.loads(archive["header"].tobytes())
        header["shapes"][0][3] = []
        text = np.frombuffer(json.dumps(header).encode(), np.uint8)
        np.savez(tmp_path / "m.npz", **{**archive, "header": text})
    with pytest.raises(InputError, match="damaged"):
        dagmata.load_model(tmp_path / "m.npz")


@given(st.integers(0, MODEL_1.stat().st_size - 1), st.booleans())
def test_a_corrupt_file_is_an_error_or_the_same_model(tmp_path_factory, at, truncate):
    data = bytearray(MODEL_1.read_bytes())
    data[at] ^= 0x55
    path = tmp_path_factory.getbasetemp() / "corrupt.model"
    path.write_bytes(data[:at] if truncate else data)
    with suppress(InputError):
        assert dagmata.load_model(path).to_grammar() == dagmata.load_model(MODEL_1).to_grammar()


@pytest.mark.parametrize(
    ("right", "labels", "weight", "tie"),
    [
        ("NP(@NP(n) C#) # 0.5", ("NP", "@NP", "n", "C#"), 0.5, None),
        ("#(# @)#.5@3", ("#", "#", "@"), 0.5, 3),
        ('A("@NP" "C#")', ("A", "@NP", "C#"), 1, None),
        ("mate@dock # 1", ("mate@dock",), 1, None),
        ("C#", ("C#",), 1, None),
        ("C# # 1/4 @ 2", ("C#",), 0.25, 2),
        ("a#0.5", ("a",), 0.5, None),
        ("a@3", ("a",), 1, 3),
        ("a@3 # 2", ("a@3",), 2, None),
    ],
)
def test_hash_and_at_are_letters_until_the_numbers(right, labels, weight, tie):
    grammar = dagmata.parse_grammar(f"@q\n@q -> {right}")
    for (rule,) in grammar.rules, dagmata.parse_grammar(dagmata.format_grammar(grammar)).rules:
        assert (rule.state, rule.tree.labels, rule.weight, rule.tie) == ("@q", labels, weight, tie)


@pytest.mark.parametrize("text", ["life boat", " ", "a\n", "\ta", "a\0"])
def test_what_brackets_cannot_hold_is_refused(text):
    for words, tags in ([text], None), (["a"], [text]):
        with pytest.raises(InputError, match="cannot hold"):
            dagmata.Sentence(words, tags)
    with pytest.raises(InputError, match="cannot hold"):
        dagmata.format_tree(dagmata.Tree.of("NN", text))


def test_a_model_with_a_quote_mark_for_a_tag_is_exported():
    trees = [parse_tree(f"""(S (" ") (N {word}) (" "))""") for word in ('"a', 'b"#', '""', "c")]
    grammar = dagmata.train(trees, 1, dagmata.Settings(merge_fraction=0)).to_grammar()
    assert '"_0' in grammar.states
    assert parse_grammar(format_grammar(grammar)) == grammar


@pytest.mark.parametrize("tagged", [False, True])
@pytest.mark.parametrize("words", ["\u3000 a b", "a \u3000 b", "a b \u3000"])
def test_an_ideographic_space_between_spaces_is_a_word(words, tagged):
    tree = Tree.of("S", *(Tree.of("T", word) for word in words.split(" ")))
    assert (
        dagmata.Sentence.of(format_sentence(tree, tagged=tagged), tagged=tagged).words
        == tree.tokens
    )


@pytest.mark.parametrize("line", ["a\u3000b", "\u3000a b\u3000", "a \u3000b", "a\u3000 b"])
def test_any_other_ideographic_space_parts_words(line):
    assert dagmata.Sentence.of(line).words == ("a", "b")
