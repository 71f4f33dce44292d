"""Each rule of `amr` and `ud` finds its fault, and sound annotation passes."""

import pytest

import dagmata
from tests.paths import EXAMPLES
from tests.rules.rule_files import graph_from, rules_from, sentence

AMR = {
    "repeated-argument": "(p / pay-01 :ARG0 (b / boy) :ARG0 (g / girl) :time (e / end-01 :ARG1 p))",
    "undefined-argument": "(b / boy :ARG0-of (g / go-on-15))",
    "argument-of-non-frame": "(b / boy :ARG1 (t / tall))",
    "unknown-frame": "(h / have-03)",
    "undefined-variable": "(g / go-on-15 :ARG1 b2)",
    "unknown-role": "(b / boy :locaton (h / here))",
    "duplicate-edge": "(g / go-on-15 :ARG1 (b / boy) :ARG1 b)",
    "polarity-value": '(b / boy :polarity "no")',
    "mode-value": "(b / boy :mode imperativ)",
    "wiki-value": "(b / boy :wiki (t / thing))",
    "name-target": '(b / boy :name "Al")',
    "name-parts": "(b / boy :name (n / name :op1 Al))",
    "name-start": '(b / boy :name (n / name :op2 "Al"))',
    "repeated-operand": "(a / and :op1 (b / boy) :op1 (g / girl))",
    "operand-gap": "(a / and :op1 (b / boy) :op3 (g / girl))",
    "missing-operand": "(a / and :mod (b / boy))",
    "sentence-role": "(b / boy :snt1 (g / girl))",
    "date-role": "(b / boy :year 2012)",
    "repeated-date-part": "(d / date-entity :day 1 :day 2)",
    "date-day": "(d / date-entity :day 32)",
    "date-month": "(d / date-entity :month 13)",
    "date-quarter": "(d / date-entity :quarter 5)",
    "date-year": '(d / date-entity :year "last")',
    "date-word": "(d / date-entity :weekday 5)",
}
VERB = "v VERB 0 root"
SPLIT = "w NOUN 1 obj Typo=Yes"
UD = {
    "unknown-upos": ["v VREB 0 root"],
    "unknown-udeprel": [VERB, "w NOUN 1 nsbj"],
    "0-is-not-root": ["v VERB 0 dep"],
    "root-is-not-0": [VERB, "w VERB 1 root"],
    **{f"rel-upos-{r}": [VERB, f"w PROPN 1 {r}:x"] for r in ("det", "nummod", "advmod", "expl")},
    **{f"rel-upos-{r}": [VERB, f"w PROPN 1 {r}"] for r in ("aux", "cop", "case", "mark", "cc")},
    **{f"rel-upos-{r}": [VERB, f"w PROPN 1 {r}"] for r in ("punct", "fixed")},
    "upos-rel-punct": [VERB, "w PUNCT 1 obj"],
    "too-many-subjects": [VERB, "w NOUN 1 nsubj:pass", "w VERB 1 csubj"],
    "too-many-objects": [VERB, "w NOUN 1 obj", "w NOUN 1 obj"],
    "obl-should-be-nmod": [VERB, "w NOUN 1 obj", "w NOUN 2 obl"],
    **{f"right-to-left-{r}": [f"w X 2 {r}", VERB] for r in ("conj", "fixed", "flat", "appos")},
    "right-to-left-goeswith": ["_ X 2 goeswith", VERB],
    **{
        f"leaf-{name}": [VERB, f"w {tag} 1 {name.partition('-')[0]}", "w NOUN 2 nmod"]
        for name, tag in {"mark-case": "SCONJ", "aux-cop": "AUX", "det": "DET", "clf": "X"}.items()
    },
    **{f"leaf-{r}": [VERB, f"w X 1 {r}", "w NOUN 2 nmod"] for r in ("cc", "fixed")},
    "leaf-goeswith": [VERB, "_ X 1 goeswith", "w NOUN 2 nmod"],
    "leaf-punct": [VERB, "w PUNCT 1 punct", "w NOUN 2 nmod"],
    "goeswith-upos": [VERB, SPLIT, "_ NOUN 2 goeswith"],
    "goeswith-lemma": [VERB, SPLIT, "w X 2 goeswith"],
    "goeswith-feats": [VERB, SPLIT, "_ X 2 goeswith Number=Sing"],
    "goeswith-missing-typo": [VERB, "w NOUN 1 obj Number=Sing", "_ X 2 goeswith"],
}


def found(rules, graph, **options):
    return dagmata.check(rules, graph, **options).violations


def test_each_amr_rule_finds_its_fault(frames):
    rules = dagmata.load_rules("amr", frames=frames, select="*")
    assert set(rules.names) == set(AMR)
    for name, text in AMR.items():
        names = {violation.rule for violation in found(rules, graph_from(text))}
        assert names - {"unknown-frame"} == {name} - {"unknown-frame"}
        assert name in names


def test_each_ud_rule_finds_its_fault():
    rules = dagmata.load_rules("ud")
    assert set(rules.names) == set(UD)
    for name, words in UD.items():
        graph = graph_from(sentence(*words), "conllu")
        assert {violation.rule for violation in found(rules, graph)} == {name}


@pytest.mark.parametrize(
    "words",
    [
        [VERB, "w NOUN 1 nsubj", "w NOUN 1 nsubj:outer"],
        [VERB, "w AUX 1 aux", "w PART 2 advmod Polarity=Neg"],
        [VERB, "w ADP 1 advmod ExtPos=ADV", "w NOUN 2 fixed"],
        [VERB, "w DET 1 det Poss=Yes", "w NOUN 2 nmod"],
    ],
)
def test_what_the_ud_guidelines_allow_passes(words):
    assert dagmata.check(dagmata.load_rules("ud"), graph_from(sentence(*words), "conllu"))


def test_ud_takes_the_basic_tree_of_a_graph_read_as_enhanced():
    text = (
        "1\ta\ta\tVERB\t_\t_\t0\troot\t0:root\t_\n1.1\tb\tb\tPUNCT\t_\t_\t_\t_\t1:obj\t_\n"
        "2\tc\tc\tNOUN\t_\t_\t1\tdet\t1:obj\t_\n"
    )
    for options in {}, {"edges": "basic"}, {"label": "form"}:
        [violation] = found(dagmata.load_rules("ud"), graph_from(text, "conllu", **options))
        assert (violation.rule, violation.nodes, violation.line) == ("rel-upos-det", ("2",), 3)


def test_sound_banks_pass(shared):
    treebank = dagmata.read_graphs(shared / "data" / "ud" / "en_ewt-ud-dev.conllu")
    assert all(dagmata.check_all(dagmata.load_rules("ud"), treebank))
    rules = dagmata.load_rules("amr")
    for bank in "amr/amr-bank-struct-v3.0.txt", "mrp/lpps.mrp":
        graphs = [g for g in dagmata.read_graphs(shared / "data" / bank) if g.framework == "amr"]
        assert len(graphs) >= 100
        assert {r.id for r in dagmata.check_all(rules, graphs) if not r} <= {"lpp_1943.927"}


@pytest.mark.parametrize(
    ("text", "first"),
    [
        (AMR["undefined-argument"], [("role", ":ARG0-of", ":ARG1-of")]),
        (AMR["unknown-role"], [("role", ":locaton", ":location")]),
        (AMR["operand-gap"], [("role", ":op3", ":op2")]),
        (AMR["mode-value"], [("label", "imperativ", "imperative")]),
        (AMR["name-parts"], [("label", "Al", '"Al"')]),
        ("(b / boy :ARG1of (g / go-on-15))", [("role", ":ARG1of", ":ARG1-of")]),
        ("(a / and :op1 (b / boy) :op2 (g / go-on-15 :ARG1 b2))", [("target", "b2", "b")]),
        ("(a / and :op1 1 :op1 2 :op1 3)", [("role", ":op1", ":op2"), ("role", ":op1", ":op3")]),
    ],
)
def test_the_likeliest_repair_comes_first(frames, text, first):
    rules = dagmata.load_rules("amr", frames=frames)
    edits = found(rules, graph_from(text))[0].repairs[0].edits
    assert sorted((edit.what, edit.old, edit.new) for edit in edits) == first


def test_another_sense_of_the_frame_is_among_the_repairs(frames):
    graph = graph_from("(g / go-on-15 :ARG0 (b / boy) :ARG1 (w / way))")
    [violation] = found(dagmata.load_rules("amr", frames=frames), graph)
    assert "change (g / go-on-15) to go-on-25" in map(str, violation.repairs)


def test_a_model_ranks_the_repairs():
    class FondOfPaths:
        def log_probability(self, graph):
            return 20.0 * (":path" in graph.labels)

    graph = next(dagmata.read_graphs(EXAMPLES / "slips.amr"))
    [violation] = found(dagmata.load_rules("amr"), graph, model=FondOfPaths())
    assert violation.repairs[0].edits[0].new == ":path"


def test_own_rules_borrow_the_usual_roles_only_for_graphs_that_use_them():
    rules = rules_from('[rules.one]\nout = "*"\neach = true\nmax = 1')
    [usual] = found(rules, graph_from("(g / go-02 :ARG0 (i / i) :ARG0 (n / now))"))
    [own] = found(rules, graph_from("(g / go :x (i / i) :x (n / now :y 1))"))
    assert usual.repairs[0].edits[0].new == ":time"
    assert {repair.edits[0].new for repair in own.repairs} == {":y", ":x-of"}


def test_a_wide_and_a_deep_graph_are_checked_whole():
    rules, size = dagmata.load_rules("amr"), 3000
    wide = "(a / and " + " ".join(f":ARG0 (b{n} / boy)" for n in range(size)) + ")"
    deep = "".join(f"(b{n} / boy :ARG0 " for n in range(size)) + "1" + ")" * size
    assert len(found(rules, graph_from(wide), repairs=0)) == size + 2
    assert len(found(rules, graph_from(deep), repairs=0)) == size
