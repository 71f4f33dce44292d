"""Random rule files and graphs with roles, and rules from text."""

import json
import tempfile
from pathlib import Path

from hypothesis import strategies as st

import dagmata
from dagmata.dags.roles import LinkedGraph, unfold
from tests.strategies import graphs, one_in, several

SORTS = ["s", "t", "u"]
LABELS = ["a", "b", "ab"]
ROLES = ["r1", "r1", "r2", "r3", "q"]


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {toml(v)}" for k, v in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


def rules_from(text, **options):
    if isinstance(text, dict):
        text = "".join(f"{key} = {toml(value)}\n" for key, value in text.items())
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "r.toml").write_text(text, encoding="utf-8")
        return dagmata.load_rules(Path(folder, "r.toml"), **options)


def graph_from(text, ending="amr", **options):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, f"g.{ending}").write_text(text, encoding="utf-8")
        return next(dagmata.read_graphs(Path(folder, f"g.{ending}"), **options))


def sentence(*words):
    """Make CoNLL-U of words such as ``"dog NOUN 2 nsubj Case=Nom"``."""
    rows = []
    for number, word in enumerate(words, 1):
        form, tag, head, relation, feats = [*word.split(), "_"][:5]
        rows.append(f"{number}\t{form}\t{form}\t{tag}\t_\t{feats}\t{head}\t{relation}\t_\t_\n")
    return "".join(rows) + "\n"


@st.composite
def role_graphs(draw, bare=True):
    """Small graphs, cyclic ones too, with roles, constants and lemmas."""
    shape = draw(graphs(cyclic=True, most_nodes=4, most_edges=5))
    size = len(shape.labels)
    links = [(s, draw(st.sampled_from(ROLES + [None] * bare)), t) for s, t in shape.edges]
    lemmas = [{"lemma": lemma} for lemma in draw(several("xy", size))]
    return unfold(
        LinkedGraph(draw(several(LABELS, size)), [f"n{node}" for node in range(size)], links),
        tops=[0],
        constants=[node for node in range(size) if not shape.outgoing[node] and one_in(draw, 3)],
        attributes=dict(enumerate(lemmas)),
    )


@st.composite
def rule_documents(draw, sorts=True, labels_only=False, most_rules=3):
    """The tables of a rule file. With ``labels_only``, an automaton can express each rule."""
    declared = SORTS[: draw(st.integers(2, 3))] if sorts else []

    def pick(*choices):
        return draw(st.sampled_from(choices))

    def kind(depth):
        simple = [
            "label",
            *["sort"] * len(declared),
            *["constant", "top", "lemma"] * (not labels_only),
        ]
        key = pick(*simple, *["not", "any", "all", "edges", "edges"] * (depth > 0))
        if key == "edges":
            return edges(depth - 1, pick(True, False))
        values = {
            "label": lambda: pick("a", "b", "a*", "*b", ["a", "b"], "?"),
            "sort": lambda: pick(*declared, declared[:2]),
            "lemma": lambda: "x",
            "not": lambda: kind(depth - 1),
            "any": lambda: [kind(depth - 1), kind(depth - 1)],
            "all": lambda: [kind(depth - 1), kind(depth - 1)],
        }
        return {key: values.get(key, lambda: pick(True, False))()}

    def edges(depth, must_limit):
        limits = [{"max": 1}, {"min": 1}, {"max": 0}, {"min": 2}, {"min": 1, "max": 2}, {"only": 0}]
        table = dict(pick(*limits, {"only": 0, "max": 1}, *[{}] * (not must_limit)))
        if one_in(draw, 4):
            table["each"] = pick(True, *["pair"] * (not labels_only))
        endless = [] if labels_only and "each" in table else [["*"], [":r*"]]
        table[pick("out", "in")] = pick(*endless, [":r1"], [":r[12]"], [":r1", ":q"])
        if "only" in table:
            table["only"] = kind(depth)
        if one_in(draw, 3):
            table["to"] = kind(depth)
        if one_in(draw, 6):
            table["except"] = pick(":r1", ":*2")
        if not labels_only and one_in(draw, 3):
            table |= pick({"distinct": True}, {"side": "before"}, {"side": "after"})
        if not labels_only and "to" not in table and one_in(draw, 6):
            table["consecutive"] = True
        return table

    def rule():
        table = {"must": kind(2 - labels_only)} if one_in(draw, 3) else edges(1, True)
        return table | ({"node": kind(1)} if pick(True, False) else {})

    rules = {f"rule{n}": rule() for n in range(draw(st.integers(1, most_rules)))}
    return ({"sorts": declared} if declared else {}) | {"rules": rules}
