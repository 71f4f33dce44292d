"""Scoring a forest's edges so that the best tree has the brackets that are likelier than not."""

from collections.abc import Sequence

import numpy as np

from dagmata.grammars.parsing.forest import Forest
from dagmata.grammars.parsing.grammar import ParsingGrammar
from dagmata.learning.arrays import Floats, Ints, sums
from dagmata.learning.hypergraph import Hypergraph
from dagmata.learning.simd import kernel

# A split grammar is too sure of itself, so its choices are raised to this power.
_CONFIDENCE = 0.75
# The rules only break near ties between trees.
_RULES = 0.03
# F1 gains from a bracket whose chance is over half of F1, so a little less than even odds will do.
_FAVOUR = 1.35
# No bracket counts as surer than this, for or against.
_DOUBT = 1e-3
_LEAST_POSTERIOR = 1e-30


def bracket_scores(grammar: ParsingGrammar, forest: Forest, votes: Sequence[Floats]) -> Floats:
    """Score each edge, given its posterior under each of several grammars.

    A tree's score is the log-probability that it is right about each bracket and tag, if those were
    independent.
    """
    graph = forest.graph
    choices = np.zeros(len(graph.head))
    for vote in votes:
        of_head = sums(graph.head, vote).clip(min=_LEAST_POSTERIOR**0.5)
        choices += np.log(vote.clip(min=_LEAST_POSTERIOR) / of_head[graph.head])
    choices *= _CONFIDENCE / len(votes)
    choices[~np.any(votes, axis=0)] = -np.inf
    posteriors = forest.posteriors_by_scores(grammar.stage(0, 0), choices)

    is_tag, is_rule = graph.schema >= grammar.first_word, graph.schema < grammar.first_top
    scores: Floats = np.log(posteriors.clip(min=_LEAST_POSTERIOR)) * (is_tag + _RULES * is_rule)
    edges = np.flatnonzero(is_rule & (choices > -np.inf))
    edges = edges[grammar.bracket_labels[graph.schema[edges]] >= 0]
    start, end = forest.position.astype(np.int64), forest.position.astype(np.int64) + 1
    layer = np.zeros(len(start), np.int64)
    _find_spans(graph, grammar.first_top, start, end, layer)
    # Two unary rules can bring a label back over its own span, and that is another bracket.
    heads = graph.head[edges]
    width = end[heads] - start[heads]
    columns = start[heads], width, layer[heads] // 2, grammar.bracket_labels[graph.schema[edges]]
    keys = np.ravel_multi_index(columns, [column.max(initial=0) + 1 for column in columns])
    _, firsts, bracket = np.unique(keys, return_index=True, return_inverse=True)
    chances = sums(bracket, posteriors[edges])
    chances = (_FAVOUR * chances / (1 + (_FAVOUR - 1) * chances)).clip(0, 1 - _DOUBT)
    scores[edges] += (np.log(chances.clip(min=_DOUBT)) - np.log1p(-chances))[bracket]

    sentence = np.searchsorted(forest.roots, heads[firsts], "right") - 1
    scores += sums(forest.roots[sentence], np.log1p(-chances), len(start))[graph.head]
    scores[choices == -np.inf] = -np.inf
    return scores


@kernel
def _find_spans(graph: Hypergraph, rules: int, start: Ints, end: Ints, layer: Ints) -> None:
    """Pass the leaves' spans up, and count the unary rules below each item within its span."""
    for edge in range(len(graph.head)):
        head, first, last = graph.head[edge], graph.first_tail[edge], graph.first_tail[edge + 1] - 1
        if start[graph.tails[first]] >= 0 and start[graph.tails[last]] >= 0:
            start[head], end[head] = start[graph.tails[first]], end[graph.tails[last]]
        if first == last and graph.schema[edge] < rules:
            layer[head] = layer[graph.tails[first]] + 1
