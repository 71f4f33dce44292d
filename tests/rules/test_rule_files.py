"""Reading rules and frames, and what a mistake in them is told."""

import pickle

import pytest

import dagmata
from dagmata import InputError, UnsupportedError
from dagmata.formats.propbank import read_frames
from tests.rules.rule_files import graph_from, rules_from, sentence

RULE = '[rules.one]\nout = ":a"\n'
DOUBLING = "".join(f'k{n + 1} = {{ any = ["k{n}", "k{n}"] }}\n' for n in range(30))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (RULE + "maxx = 1", 3, "rule one: there is no key 'maxx'; did you mean 'max'?"),
        (RULE + 'max = "1"', 3, "rule one, key max: expected a whole number, not '1'"),
        (RULE + "max = true", 3, "key max: expected a whole number, not true"),
        (RULE + "max = -1", 3, "key max: expected a number from 0"),
        (RULE + "min = 2\nmax = 1", 3, "key min: 2 is more than max"),
        (RULE, 2, "rule one, key out: nothing is asked"),
        (RULE + 'in = ":b"\nmax = 1', 3, "not both"),
        (
            RULE + 'only = { lable = "x" }',
            3,
            "key only: there is no key 'lable'; did you mean 'label'",
        ),
        (
            RULE + 'only = { sort = "x" }',
            3,
            "key only.sort: there is no sort 'x'; none is declared",
        ),
        (RULE + 'max = 1\nlabel = "x"', 4, "key label: this belongs in a kind"),
        (RULE + 'max = 1\neach = "pairs"', 4, "did you mean 'pair'"),
        (RULE + "only = { label = [] }", 3, "the list is empty"),
        (RULE + "only = { label = 1 }", 3, "expected a text in quotes"),
        (RULE + 'only = ["a", "b"]', 3, "any = [...]"),
        (
            "[kinds]\nframe = {}\n" + RULE + 'only = "fram"',
            5,
            "no kind 'fram'; did you mean 'frame'",
        ),
        ('[kinds]\na = { not = "b" }\nb = "a"', 3, "kind b: the kind a is defined by itself"),
        ("[kinds]\nk0 = {}\n" + DOUBLING, None, "up to 2,000 conditions"),
        ("[rules.one]\nmax = 1", 2, "this needs `out` or `in`"),
        ('[rules.one]\nmessage = "m"', 1, "rule one: nothing is asked"),
        ('[rule.one]\nout = ":a"', 1, "no key 'rule'; did you mean 'rules'"),
        ("[[rules]]", 1, "expected a table, not a list"),
        ("[rules.one]\nout = :a", 2, "this is not TOML"),
        ('extends = "AMR"', 1, "did you mean 'amr'"),
        ("", None, "there is no rule here"),
        ('[rules.a]\nout = ":ARG0-of"\nmax = 0', 2, 'write in = ":ARG0"'),
        ('[rules.a]\nmust = { in = ["mod", "ARG*-of"] }', 2, 'write out = ":ARG*"'),
    ],
)
def test_a_mistake_is_named(text, line, cause):
    with pytest.raises(InputError) as caught:
        rules_from(text)
    assert cause in caught.value.cause
    assert line in (None, caught.value.line)


def broken(rules, graph):
    return [violation.rule for violation in dagmata.check(rules, graph).violations]


def test_a_file_from_windows_and_a_role_without_its_colon():
    rules = rules_from('\ufeff[rules.one]\r\nout = "ARG0"\r\nmax = 0\r\n')
    assert broken(rules, graph_from("(a / b :ARG0 (c / d))")) == ["one"]


def test_a_set_can_be_extended_and_its_kinds_used():
    rules = rules_from('extends = "amr"\n[rules.mine]\nnode = "frame"\nout = ":ARG1"\nmin = 1')
    assert broken(rules, graph_from("(a / go-02 :ARG0 x)")) == ["undefined-variable", "mine"]


def test_attributes_features_and_subtypes():
    rules = rules_from(
        "subtypes = true\n[rules.one]\nout = 'nsubj'\nonly = { feats.Case = 'Nom' }\n"
        "node = { lemma = 'see', attributes.upos = 'VERB' }"
    )
    for feats, expected in ("Case=Acc", ["one"]), ("A=B|Case=Acc,Nom", []), ("_", ["one"]):
        text = sentence(f"she PRON 2 nsubj:pass {feats}", "see VERB 0 root")
        assert broken(rules, graph_from(text, "conllu")) == expected


def test_selecting_and_ignoring():
    assert dagmata.load_rules("amr", select="date-d*").names == ("date-day",)
    assert "unknown-role" not in dagmata.load_rules("amr", ignore=["unknown-role"]).names
    assert "orphan-parent" not in dagmata.load_rules("ud").names
    assert "orphan-parent" in dagmata.load_rules("ud", select="*").names
    assert dagmata.load_rules("amr").skipped == ("undefined-argument",)
    for options, cause in [
        ({"select": "unknown-rol"}, "did you mean 'unknown-role'"),
        ({"select": "undefined-argument"}, "needs PropBank's frames"),
        ({"ignore": "*"}, "no rule is left"),
    ]:
        with pytest.raises(InputError, match=cause):
            dagmata.load_rules("amr", **options)


def test_rules_that_were_used_go_to_another_process():
    rules, graph = dagmata.load_rules("amr"), graph_from("(a / b :ARG0 x)")
    expected = dagmata.check(rules, graph)
    assert dagmata.check(pickle.loads(pickle.dumps(rules)), graph) == expected


def test_frames_are_read_from_broken_files_and_from_beside_the_folder(frames):
    expected = {
        "go-on-15": {":ARG1": "thing -> going & on"},
        "go-on-25": {":ARG0": "goer", ":ARG1": "way"},
        "be-at-91": {":ARG2": "place"},
    }
    assert read_frames(frames) == read_frames(frames / "frames") == expected


def test_a_folder_without_frames_is_refused(tmp_path):
    with pytest.raises(InputError, match="has a PropBank roleset"):
        read_frames(tmp_path)
    with pytest.raises(InputError, match="no such folder"):
        read_frames(tmp_path / "none")


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        ("only = { constant = true }", "asks for `constant`"),
        ("max = 1\ndistinct = true", "meet again"),
        ("max = 1\neach = true", "endlessly many roles"),
    ],
)
def test_a_rule_beyond_labels_has_no_automaton(limits, cause):
    with pytest.raises(UnsupportedError, match=cause):
        dagmata.rule_automaton(rules_from(f'[rules.one]\nout = ":a*"\n{limits}'))
