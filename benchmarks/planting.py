"""Planting one error in a graph or a sentence, in several ways."""

import random
from collections import Counter

import dagmata

TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
_UPOS, _FEATS, _HEAD, _DEPREL = 3, 5, 6, 7


def role_ways(roles: Counter, chance: random.Random):
    """Return ways to get a role wrong, each a function of the role and its siblings."""
    names, weights = list(roles), list(roles.values())

    def misspelled(role, _):
        at = chance.randrange(1, len(role))
        slips = "", role[at] * 2, chance.choice("aeinorst"), role[at].swapcase()
        return role[:at] + chance.choice(slips) + role[at + 1 :]

    return {
        "a role, as often as in the bank": lambda *_: chance.choices(names, weights)[0],
        "any role of the bank": lambda *_: chance.choice(names),
        "a sibling's role": lambda _, siblings: chance.choice(siblings),
        ":ARG0 to :ARG5": lambda *_: f":ARG{chance.randrange(6)}",
        "a misspelling": misspelled,
    }


def with_wrong_role(graph, way, chance):
    """Return a graph with one role changed, that role's node, and the right role."""
    node = chance.choice(sorted(graph.role_nodes))
    source, target = graph.role_ends(node)
    labels = list(graph.labels)
    labels[node] = way(labels[node], [labels[graph.edges[e][1]] for e in graph.outgoing[source]])
    attributes = [dict(each) for each in graph.attributes]
    if "deprel" in attributes[target]:
        attributes[target]["deprel"] = labels[node][1:]
    details = ("tops", "constants", "role_nodes", "framework", "metadata", "lines")
    kept = {name: getattr(graph, name) for name in details}
    planted = dagmata.Graph(
        labels, graph.edges, graph.id, graph.names, attributes=attributes, **kept
    )
    return planted, node, graph.labels[node]


def with_errors(treebank: str, chance: random.Random, share: float = 1.0) -> str:
    """Give sentences of CoNLL-U one wrong relation, tag, head or set of features each."""
    sentences = [
        [line.split("\t") for line in s.split("\n")] for s in treebank.strip().split("\n\n")
    ]
    words_of = [[row for row in rows if row[0].isdecimal()] for rows in sentences]
    everyone = [row[:] for words in words_of for row in words]
    relations = sorted({row[_DEPREL] for row in everyone})
    for words in (words for words in words_of if chance.random() < share):
        word = chance.choice(words)
        column = chance.choice([_DEPREL, _DEPREL, _UPOS, _HEAD, _FEATS])
        if column == _HEAD:
            heads = [row[0] for row in words if not _is_below(row, word, words)]
            word[_HEAD] = chance.choice(heads or [word[_HEAD]])
        elif column == _FEATS or chance.random() < 0.5:
            word[column] = chance.choice(everyone)[column]
        else:
            word[column] = chance.choice(relations if column == _DEPREL else TAGS)
        if word[_HEAD] == "0" and word[_DEPREL].startswith(("orphan", "flat:foreign")):
            word[_DEPREL] = "dep"  # udtools 0.2.9 ends in a KeyError on such a root.
    return "".join("\n".join(map("\t".join, rows)) + "\n\n" for rows in sentences)


def _is_below(row, other, words):
    while row is not other and row[_HEAD] != "0":
        row = words[int(row[_HEAD]) - 1]
    return row is other
