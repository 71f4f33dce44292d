"""What each substate of a model has learned."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from dagmata.core.errors import InputError
from dagmata.grammars.conversion.tables import right_side
from dagmata.grammars.training.model import Model
from dagmata.learning.arrays import offsets
from dagmata.trees.tree import Tree


@dataclass(frozen=True)
class Substate:
    """One state: its likeliest words and rules, with their probabilities.

    ``branch`` is its way down the split hierarchy, a 0 or a 1 for each split that was kept, and
    ``count`` how often it is expected in the training trees.
    """

    symbol: str
    name: str
    branch: str
    count: float
    words: tuple[tuple[str, float], ...]
    rules: tuple[tuple[Tree, float], ...]


def substates(
    model: Model, symbols: Collection[str] = (), *, top: int = 5, index: int = 0
) -> list[Substate]:
    """Describe the substates of some symbols, or of all, in one of the model's grammars."""
    symbols = [symbols] if isinstance(symbols, str) else symbols
    grammar = model.member(index)
    table = grammar.table
    known = table.backbone.symbols
    if unknown := sorted(set(symbols) - set(known)):
        listed = " ".join(known[:150]) + " ..." * (len(known) > 150)
        raise InputError(f"the model has no symbol {unknown[0]}; it has {listed}")
    words_of = defaultdict(list)
    if model.treebank is not None:
        lexicon = model.treebank.lexicon
        for word, tag, _, share in sorted(lexicon.shares(), key=lambda entry: -entry[3]):
            words_of[tag, lexicon.terminals[word]].append((word, share))

    heads, first_state, symbol_of_state = table.states(), table.first_state, table.symbol_of_state
    order = np.lexsort((-table.weights, heads))
    first_rule = offsets(np.bincount(heads, minlength=table.state_count))
    result = []
    for state, branch in enumerate(grammar.branches):
        symbol = known[symbol_of_state[state]]
        if symbols and symbol not in symbols:
            continue
        words: list[tuple[str, float]] = []
        rules: list[tuple[Tree, float]] = []
        for rule in order[first_rule[state] : first_rule[state + 1]]:
            schema, weight = table.backbone.schemas[table.schema[rule]], float(table.weights[rule])
            if len(schema.labels) <= 2 and not schema.tails:
                tag, word = str(schema.labels[0]), str(schema.labels[-1])
                shares = words_of.get((tag, word), [(word, 1.0)])[:top]
                words += ((word, weight * share) for word, share in shares)
            elif len(rules) < top:
                tails = first_state[schema.tails] + table.substates[rule, 1 : 1 + len(schema.tails)]
                rules.append((right_side(schema, [grammar.names[tail] for tail in tails]), weight))
        words.sort(key=lambda entry: -entry[1])
        name, count = grammar.names[state], float(grammar.counts[state])
        result.append(Substate(symbol, name, branch, count, tuple(words[:top]), tuple(rules)))
    return result
