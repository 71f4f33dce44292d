"""CoNLL-U and CoNLL-U Plus."""

import pytest

import dagmata
from dagmata import InputError
from tests.formats.graph_files import SAMPLES, converted, sample, scan, triples
from tests.paths import INPUTS

BANK = """# newdoc
# sent_id = s1
# text = Gulls can't fly
1\tGulls\tgull\tNOUN\tNNS\tNumber=Plur\t4\tnsubj\t4:nsubj|4.1:nsubj\t_
2-3\tcan't\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No
2\tca\tcan\tAUX\tMD\t_\t4\taux\t4:aux\t_
3\tn't\tnot\tPART\tRB\t_\t4\tadvmod\t4:advmod\t_
4\tfly\tfly\tVERB\tVB\t_\t0\troot\t0:root\t_
4.1\tdive\tdive\tVERB\tVB\t_\t_\t_\t4:conj:and\t_
"""


def test_a_sentence_keeps_its_columns_comments_and_lines(tmp_path):
    (graph,) = scan(tmp_path, "a.conllu", BANK)
    assert (graph.id, graph.sentence, graph.metadata["newdoc"]) == ("s1", "Gulls can't fly", "")
    assert (graph.tops, graph.lines) == ((3,), (4, 6, 7, 8, 9, 4, 4, 6, 7, 9))
    assert graph.attributes[0] == {
        "form": "Gulls",
        "lemma": "gull",
        "upos": "NOUN",
        "xpos": "NNS",
        "feats": "Number=Plur",
        "head": "4",
        "deprel": "nsubj",
        "deps": "4:nsubj|4.1:nsubj",
    }
    assert graph.attributes[1]["token"] == {"id": "2-3", "form": "can't", "misc": "SpaceAfter=No"}
    assert (graph.describe(0), graph.describe(5)) == ("(1 Gulls / NOUN)", "(4 fly :nsubj 1 Gulls)")


def test_basic_and_enhanced_edges(tmp_path):
    basic, enhanced = (scan(tmp_path, "a.conllu", BANK, edges=e)[0] for e in ("basic", "enhanced"))
    assert [role for _, role, _ in triples(basic)] == ["advmod", "aux", "nsubj"]
    assert (len(basic.labels), len(triples(enhanced))) == (7, 5)
    with pytest.raises(InputError, match=r"colon.conllu:1: .*no enhanced edges"):
        sample("colon.conllu", edges="enhanced")
    with pytest.raises(InputError, match="only conllu"):
        list(dagmata.read_graphs(INPUTS / "cycles.amr", edges="basic"))


def test_the_basic_edges_of_a_treebank_are_trees(shared):
    graphs = list(dagmata.read_graphs(shared / "data/ud/en_ewt-ud-dev.conllu", edges="basic"))
    assert len(graphs) == 2001
    assert all(g.roots == g.tops and len(g.edges) + 1 == len(g.labels) for g in graphs)


@pytest.mark.parametrize(("name", "label"), [("colon.conllu", "form"), ("smiley.conllu", "lemma")])
def test_a_word_is_never_a_role(tmp_path, name, label):
    (graph,) = sample(name, label=label)
    through_networkx = dagmata.from_networkx(dagmata.to_networkx(graph))
    for each in graph, *converted([graph], tmp_path / "a.mrp"), through_networkx:
        assert (each.labels[1][0], 1 in each.role_nodes) == (":", False)
        assert len(triples(each)) == len(each.edges) // 2
    assert dagmata.recognize(dagmata.induce([graph]), graph)


def test_global_columns_name_the_columns(tmp_path):
    assert triples(*sample("plus_ten_columns.conllu")) == [("VERB", "nsubj", "NOUN")]
    header = "# global.columns = FORM ID HEAD DEPREL PARSEME:MWE\n"
    rows = "Gulls\t1\t2\tnsubj\t*\ndive\t2\t0\troot\t1:VID\n\n"
    graphs = scan(tmp_path, "a.conllup", header + rows + rows, label="form")
    assert [triples(graph) for graph in graphs] == [[("dive", "nsubj", "Gulls")]] * 2
    assert graphs[1].attributes[1]["parseme:mwe"] == "1:VID"
    (error,) = scan(tmp_path, "a.conllup", header + rows)
    assert (error.line, "UPOS" in error.cause) == (2, True)


def test_more_columns_need_names(tmp_path):
    text = (SAMPLES / "colon.conllu").read_text().replace("\t_\n", "\t_\t*\n")
    assert "global.columns" in scan(tmp_path, "a.conllu", text)[0].cause
    header = "# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC NE\n"
    assert scan(tmp_path, "a.conllu", header + text) == sample("colon.conllu")


def test_empty_deps_beside_filled_ones_mean_no_arc():
    (graph,) = sample("sdp-as.conllu")
    assert (graph.labels, graph.tops) == (("NOUN", "VERB", "PUNCT", ":ARG1"), (1,))


def test_a_picture_shows_the_words_and_marks_the_top():
    dot = dagmata.picture(*sample("colon.conllu")).dot
    assert 'n0 [label="Gulls\\nNOUN", peripheries=2]' in dot
    assert 'n1 [label=":\\nSYM"]' in dot


def test_a_sentence_without_words_is_reported_and_spoils_no_other(tmp_path):
    word = "1\tFog\tfog\tNOUN\t_\t_\t0\troot\t_\t_"
    text = f"# sent_id = 1\n# text = Lost\n\n# sent_id = 2\n# text = Fog\n\n{word}\n\n# sent_id = 3"
    first, graph, last = scan(tmp_path, "a.conllu", text)
    assert (first.line, last.line, "no words" in first.cause) == (1, 9, True)
    assert graph.metadata == {"sent_id": "2", "text": "Fog"}
