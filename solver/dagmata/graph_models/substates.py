"""The tree automaton whose states are split, learned by the same cycles as tree grammars.

A node's edges are read one at a time. ``A -> edge B C`` has a child with the symbol ``B``, and
goes on as ``C``; ``A -> edge C`` is a constant or a pointer; ``A -> stop`` ends the node. A node
starts as the symbol of its concept, and goes on as that of its concept and its latest edge. Rare
concepts and rare edges share symbols.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from dagmata.core.limits import Progress
from dagmata.graph_models import tokens as t
from dagmata.graph_models.alphabet import Alphabet
from dagmata.graph_models.beliefs import SYMBOL_BITS, Transitions
from dagmata.graph_models.contexts import OUTCOME_BITS
from dagmata.learning.arrays import Ints, sums
from dagmata.learning.cycles import Trainer
from dagmata.learning.em import RelativeFrequencies, fit
from dagmata.learning.hierarchy import SplitGrammar, backed_off
from dagmata.learning.hypergraph import Hypergraph
from dagmata.learning.likelihood import Likelihood
from dagmata.learning.reports import Training
from dagmata.learning.settings import CycleSettings
from dagmata.learning.table import Backbone, RuleTable, Schema

LATER = "+"
"""Starts the name of a symbol that follows an edge. The concept's number and the edge come next."""

_LEAST_COUNT = 50
"""A concept, or a concept with an edge, has a symbol of its own if it is this frequent."""
_ALWAYS = (t.TOP, t.FRAME, t.WORD)
_SETTINGS = CycleSettings(
    noise=0.6,
    split_iterations=20,
    merge_iterations=0,
    smooth_iterations=5,
    exact=False,
    smooth_rules=0.05,
    prune=1e-4,
)
"""Far more noise than parsers get lets the halves part in few iterations."""


Tokens = Sequence[str]
Rule = tuple[int, str, str, int]
"""A concept, its latest edge if any, its next edge or stop, and the child's concept or 0."""


class SubstateLearner:
    """Learns the automaton of some trees, which later calls name by their positions."""

    def __init__(self, trees: Sequence[Tokens]) -> None:
        counts = Counter(chain.from_iterable(trees))
        frequent = sorted(
            token
            for token, count in counts.items()
            if token[0] in (t.FRAME, t.WORD) and token[1:] and count >= _LEAST_COUNT
        )
        concepts = {token: number for number, token in enumerate((*_ALWAYS, *frequent))}
        rules: dict[Rule, int] = {}
        self._steps = [_steps(tree, concepts, rules) for tree in trees]
        uses = np.bincount(np.concatenate([steps[:, 0] for steps in self._steps]))
        self._backbone, schema_of = _pooled(
            list(concepts), dict(zip(rules, uses.tolist(), strict=True))
        )
        for steps in self._steps:
            steps[:, 0] = schema_of[steps[:, 0]]

    def split(
        self,
        seen: Sequence[int],
        held_out: Sequence[int],
        cycles: int,
        seed: int,
        progress: Progress,
    ) -> list[Training]:
        """Run up to so many cycles, until one fails to raise the held-out trees' likelihood."""
        heads = self._backbone.signatures[:, 0]
        uses = np.concatenate([self._steps[tree][:, 0] for tree in seen])
        counts = np.bincount(uses, minlength=len(heads)).astype(float)
        table = RuleTable.unsplit(
            self._backbone, counts / np.maximum(sums(heads, counts), 1)[heads]
        )
        derivable = [tree for tree in held_out if counts[self._steps[tree][:, 0]].all()]
        settings = replace(_SETTINGS, seed=seed)
        trainer = Trainer(self._likelihood(seen), settings, progress=progress)
        if derivable:
            judged = self._likelihood(derivable)
            floor = judged.log_weights(table)
            trainer.judge = lambda split: float(
                backed_off(judged.log_weights(split.table), floor).sum()
            )
        trainings = []
        for training in trainer.cycles(trainer.start(table), cycles if derivable else 0):
            trainings.append(training)
            if training.cycle < training.cycles_done:
                break
        return trainings

    def refitted(self, grammar: SplitGrammar, trees: Sequence[int]) -> SplitGrammar:
        """Keep the states, and forget what only other trees than these have shown."""
        if not (grammar.cycle and trees):
            return grammar
        m_step = RelativeFrequencies(unit=1)
        table, _ = fit(grammar.table, self._likelihood(trees), 1, m_step, None, lambda _: None)
        return replace(grammar, table=table.without_zeros())

    def _likelihood(self, trees: Sequence[int]) -> Likelihood:
        heads = self._backbone.signatures[:, 0]
        examples = [self._steps[tree] for tree in trees]
        nodes = sum(map(len, examples))
        return Likelihood(lambda some, _: _forest(some, heads), examples, [1] * len(trees), nodes)


def _pooled(concepts: list[str], uses: dict[Rule, int]) -> tuple[Backbone, Ints]:
    """Return the backbone, and each rule's schema in it."""
    counts: Counter[tuple[int, str]] = Counter()
    for (concept, _, edge, _), count in uses.items():
        counts[concept, edge] += count
    symbols = {token: number for number, token in enumerate(concepts)}

    def symbol(concept: int, edge: str) -> int:
        name = f"{LATER}{concept} {edge if counts[concept, edge] >= _LEAST_COUNT else ''}"
        return symbols.setdefault(name, len(symbols)) if edge else concept

    schemas: dict[Schema, int] = {}
    numbers = []
    for concept, latest, edge, child in uses:
        tails = [child] if child else []
        if edge not in (t.STOP, t.LAST_PIECE):
            tails.append(symbol(concept, edge))
        schema = Schema(symbol(concept, latest), (edge, *tails))
        numbers.append(schemas.setdefault(schema, len(schemas)))
    return Backbone(tuple(symbols), tuple(schemas)), np.array(numbers)


def _child(schema: Schema) -> int:
    return schema.tails[0] if len(schema.labels) == 3 else 0


def _steps(tokens: Tokens, symbols: dict[str, int], rules: dict[Rule, int]) -> Ints:
    """Return a row for each edge and stop: its rule, its child's first row, and its next row."""
    rows: list[list[int]] = []
    open_nodes: list[tuple[int, str, list[int]]] = [(0, "", [0, 0, 0])]
    rest = iter(tokens)
    for token in rest:
        head, latest, last = open_nodes.pop()
        last[2] = len(rows)
        child = 0
        if token[-1] not in (t.POINTER, t.STOP, t.LAST_PIECE):
            label = next(rest)
            child = symbols.get(label) or symbols.get(label[0], 0)
        row = [
            rules.setdefault((head, latest, token, child), len(rules)),
            child and len(rows) + 1,
            0,
        ]
        rows.append(row)
        if token not in (t.STOP, t.LAST_PIECE):
            open_nodes.append((head, token, row))
        if child:
            open_nodes.append((child, "", [0, 0, 0]))
    return np.array(rows)


def _forest(examples: Sequence[Ints], heads: Ints) -> tuple[Hypergraph, Ints]:
    """Each step is an item with one edge."""
    lengths = [len(example) for example in examples]
    roots = np.cumsum(lengths) - lengths
    steps = np.concatenate(examples)
    tails, size = steps[:, 1:], len(steps)
    items = (tails + np.repeat(roots, lengths)[:, None])[tails > 0]
    ranks = (tails > 0).sum(axis=1)
    forest = Hypergraph.of(
        heads[steps[:, 0]], np.arange(size), steps[:, 0], ranks, items, np.zeros(size)
    )
    return forest.select(np.arange(size)[::-1]), roots


def transitions_of(grammar: SplitGrammar, alphabet: Alphabet) -> Transitions:
    """Index the grammar by an alphabet's outcomes. Rules with an unknown role are left out."""
    table = grammar.table
    numbers = {token: number for number, token in enumerate(table.backbone.symbols)}
    symbol = [numbers.get(token) or numbers.get(token[0], 0) for token in alphabet.tokens]
    bounds = np.searchsorted(table.schema, np.arange(len(table.backbone.schemas) + 1))
    keyed = sorted(
        ((s.head << SYMBOL_BITS | _child(s)) << OUTCOME_BITS | edge, number)
        for number, s in enumerate(table.backbone.schemas)
        if (edge := alphabet.numbers.get(str(s.labels[0]))) is not None
    )
    keys, schemas = np.array(keyed, np.int64).reshape(-1, 2).T
    substates = np.zeros((len(table.schema), 3), np.int64)
    substates[:, : table.substates.shape[1]] = table.substates
    childless = np.array([not _child(s) for s in table.backbone.schemas])[table.schema]
    substates[childless] = substates[childless][:, [0, 2, 1]]
    rests = np.array([(0, *s.tails)[-1] for s in table.backbone.schemas], np.int64)
    rules = np.stack([bounds[schemas], bounds[schemas + 1], rests[schemas]], axis=1)
    return Transitions(
        np.array(symbol, np.int64),
        int(table.sizes.max()),
        keys.copy(),
        rules,
        substates,
        table.weights,
    )


def is_symbol(symbols: Sequence[str], name: str) -> bool:
    """Tell whether a symbol is a concept's token, or names a symbol that is."""
    if name.startswith(LATER):
        name = symbols[int(name.removeprefix(LATER).partition(" ")[0])]
    return t.is_token(name)
