"""Migrating a model of format version 1, whose rules had one terminal for many rare words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from dagmata.formats.model_parts import check
from dagmata.learning.arrays import offsets, segments
from dagmata.learning.hierarchy import SplitGrammar
from dagmata.learning.table import Schema

_ENDINGS = ("ing", "ed", "ly", "ion", "er", "est", "al", "ity", "y", "s")


def with_rare_words(
    grammars: Sequence[SplitGrammar], counts: Mapping[tuple[str, str, bool], float], rare: float
) -> tuple[SplitGrammar, ...]:
    """Give each word seen at most ``rare`` times its own rules, with its share of the weight."""
    totals: dict[str, float] = defaultdict(float)
    for (word, _, _), count in counts.items():
        totals[word] += count
    words: dict[tuple[str | int, ...], dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for (word, tag, _), count in counts.items():
        words[tag, word if totals[word] > rare else _terminal(word)][word] += count

    old = grammars[0].table.backbone
    check(words.keys() == {s.labels for s in old.schemas if not s.tails}, "the lexicon")
    parts: list[list[tuple[Schema, float]]] = []
    for schema in old.schemas:
        own = words.get(schema.labels, {})
        total, label = sum(own.values()), schema.labels[0]
        rules = [(schema._replace(labels=(label, word)), n / total) for word, n in own.items()]
        parts.append(rules or [(schema, 1.0)])
    backbone = replace(old, schemas=tuple(schema for part in parts for schema, _ in part))
    shares = np.array([share for part in parts for _, share in part])
    lengths = np.array(list(map(len, parts)))

    def migrated(grammar: SplitGrammar) -> SplitGrammar:
        rules, place = segments(lengths[grammar.table.schema])
        table = grammar.table.select(rules)
        schema = (offsets(lengths)[table.schema] + place).astype(np.int32)
        weights = table.weights * shares[schema]
        table = replace(table, backbone=backbone, schema=schema, weights=weights)
        return replace(grammar, table=table.collected())

    return tuple(map(migrated, grammars))


def _terminal(word: str) -> str:
    if word.isupper():
        shape = "A"
    elif word[:1].isupper():
        shape = "Aa"
    else:
        shape = "a" if any(map(str.isalpha, word)) else "."
    shape += "9" * any(map(str.isdigit, word)) + "-" * ("-" in word)
    ending = next((f" -{e}" for e in _ENDINGS if word.endswith(e) and len(word) > len(e) + 1), "")
    return f"<rare {shape}{ending}>"
