"""Coarse-to-fine parsing with a trained model.

The unsplit grammar's chart is cut down to a forest. The training's inside-outside then runs over
the forests of many sentences at once, with ever finer grammars, and each pass drops unlikely edges.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, product
from typing import NamedTuple

import numpy as np

from dagmata.core.errors import InputError, TooCostlyError, UnsupportedError
from dagmata.core.parallel import batches, ordered_map
from dagmata.grammars.parsing.decoding import EdgeDecoder, ViterbiDecoder
from dagmata.grammars.parsing.first_pass import TOP, WORD, CoarseGrammar, SentenceForest, first_pass
from dagmata.grammars.parsing.options import BATCH, MAX_LENGTH, THRESHOLD, Decoder
from dagmata.grammars.training.model import Model
from dagmata.learning.arrays import Floats, Ints, segments
from dagmata.learning.hypergraph import Hypergraph, Packs, pack
from dagmata.learning.inside_outside import Layout, inside_outside, lay_out
from dagmata.learning.table import RuleTable, Schema
from dagmata.trees.sentence import Sentence
from dagmata.trees.tree import Tree, escape
from dagmata.trees.treebank import ROOT, protected, unbinarize

_WIDENING = (1, 1e-3, 1e-8)
# Up to this many grammars are joined in the product by their own projections, which overfit less.
_FEW_GRAMMARS = 2
_EDGES_AT_ONCE = 1_000_000
# One grammar of a product may rule an edge out, but the others can then still rank the trees.
_LEAST_POSTERIOR = 1e-100


@dataclass(frozen=True)
class Parse:
    """A sentence's best tree, or a stopgap if there is a ``problem``; flat without ``candidates``.

    ``candidates`` are the best trees with their log-scores. ``log_probability`` sums over the trees
    that pruning kept. ``refused`` means that a limit was hit, so a parse may yet exist.
    In a condition it is true if there is a parse, false if there is none, and raises if refused.
    """

    tree: Tree
    log_probability: float = -math.inf
    candidates: tuple[tuple[Tree, float], ...] = ()
    problem: str | None = None
    refused: bool = False

    def __bool__(self) -> bool:
        if self.refused:
            raise TypeError(f"no verdict: {self.problem}")
        return bool(self.candidates)

    def _repr_svg_(self) -> str | None:
        return self.tree._repr_svg_()


class _Stage(NamedTuple):
    """The grammar of one pass."""

    table: RuleTable
    layout: Layout


class Parser:
    """A model made ready for parsing; keep it for many sentences.

    Edges whose posterior is below ``threshold`` are pruned; 0 turns pruning off. ``best`` is the
    number of candidates. Several grammars decode as a product, though Viterbi uses only the first.
    """

    def __init__(
        self,
        model: Model,
        *,
        decoder: str = Decoder.MAX_RULE,
        best: int = 1,
        threshold: float = THRESHOLD,
        max_length: int = MAX_LENGTH,
    ) -> None:
        if model.treebank is None or model.vocabulary is None:
            raise UnsupportedError("parsing needs a model that was trained with binarising")
        if best < 1 or not 0 <= threshold < 1:
            raise InputError("best must be 1 or more, and the threshold from 0 to below 1")
        self._model, self._treebank, self._vocabulary = model, model.treebank, model.vocabulary
        self._decoder, self._best = Decoder(decoder), best
        self._threshold, self._max_length = threshold, max_length
        backbone = self._vocabulary.backbone
        # A chain of unary rules ends in an edge that passes every substate through.
        self._first_top = len(backbone.schemas)
        tops = (Schema(symbol, (symbol,), (0,)) for symbol in range(len(backbone.symbols)))
        self._backbone = replace(backbone, schemas=(*backbone.schemas, *tops))
        self._stages: dict[tuple[int, int], _Stage] = {}
        first = model.grammars[0]
        self._coarse = CoarseGrammar.of(first.coarsened(0).table, model.treebank.longest_chain)
        self._symbol_counts = np.add.reduceat(first.counts, first.table.first_state[:-1])

    def parse(self, sentence: Sentence | Sequence[str] | str) -> Parse:
        """Parse one sentence; a string is split at white space."""
        return self.parse_batch([sentence])[0]

    def parse_all(
        self, sentences: Iterable[Sentence | Sequence[str] | str], *, jobs: int = 1
    ) -> Iterator[Parse]:
        """Parse a stream of sentences, in order; several times faster than one at a time."""
        if isinstance(sentences, str):
            raise InputError("parse_all takes many sentences; parse takes one")
        parsed = ordered_map(self.parse_batch, batches(sentences, BATCH), jobs, 1)
        return chain.from_iterable(parsed)

    def parse_batch(self, batch: Sequence[Sentence | Sequence[str] | str]) -> list[Parse]:
        """Parse some sentences together."""
        sentences = [_escaped(sentence) for sentence in batch]
        refusals = map(self._refusal, sentences)
        parses = {number: parse for number, parse in enumerate(refusals) if parse is not None}
        thresholds = dict.fromkeys(self._threshold * widening for widening in _WIDENING)
        for unsplit, threshold in product((False, True), thresholds):
            waiting = [number for number in range(len(sentences)) if number not in parses]
            forests: dict[int, SentenceForest] = {}
            edges = 0
            for number in waiting:
                sentence = sentences[number]
                try:
                    if found := self._first_pass(sentence, threshold):
                        forests[number], edges = found, edges + len(found.head)
                    else:
                        parses[number] = self._flat(sentence)
                except TooCostlyError as error:
                    if unsplit or threshold == self._threshold:
                        parses[number] = self._flat(sentence, str(error), refused=True)
                if forests and (edges > _EDGES_AT_ONCE or number == waiting[-1]):
                    parses.update(self._finish(forests, sentences, threshold, unsplit))
                    forests, edges = {}, 0
        lost = "pruning lost every parse; try threshold 0"
        return [
            parses[n] if n in parses else self._flat(s, lost, refused=True)
            for n, s in enumerate(sentences)
        ]

    def _stage(self, index: int, cycle: int) -> _Stage:
        """Return one of the grammars, projected onto a cycle, for the parser's own backbone."""
        if (index, cycle) in self._stages:
            return self._stages[index, cycle]
        grammar = self._model.grammars[index].coarsened(cycle)
        table = self._vocabulary.table(grammar.table, grammar.counts)
        symbol, substate = segments(table.sizes)
        ones = np.ones(len(symbol))
        table = table.extended(self._backbone, self._first_top + symbol, (substate, substate), ones)
        return self._stages.setdefault((index, cycle), _Stage(table, lay_out(table)))

    def _refusal(self, sentence: Sentence) -> Parse | None:
        """Answer at once for a sentence that needs no chart."""
        if not sentence.words:
            return Parse(Tree.of("", ""))
        if len(sentence.words) > self._max_length:
            problem = f"the sentence has {len(sentence.words):,} words (limit {self._max_length:,})"
            return self._flat(sentence, f"{problem}; split it, or raise max-length", refused=True)
        for tag in sentence.tags or ():
            if tag is not None and tag not in self._treebank.lexicon.tags:
                return self._flat(sentence, f"the training trees have no tag {tag}")
        return None

    def _first_pass(self, sentence: Sentence, threshold: float) -> SentenceForest | None:
        """Return the forest that the unsplit grammar leaves, unless it has no parse."""
        words, vocabulary = sentence.words, self._vocabulary
        counts = np.zeros((len(words), len(self._backbone.symbols)))
        counts[:, vocabulary.tag_symbols] = self._tag_counts(words)
        for position, tag in enumerate(sentence.tags or ()):
            if tag is not None:
                given = vocabulary.tag_symbols[vocabulary.lexicon.tags[tag]]
                counts[position] *= np.arange(counts.shape[1]) == given
        forest = first_pass(self._coarse, counts / self._symbol_counts, threshold)
        if forest is None:
            return None

        symbol, head, schema, tails, bias, _ = forest
        lexical = np.flatnonzero(schema == WORD)
        positions, tags = tails[lexical, 1], symbol[head[lexical]]
        bias[lexical] = np.log(counts[positions, tags])
        tails[lexical] = -1
        schema = np.where(schema == TOP, self._first_top + symbol[head], schema)
        names = self._backbone.symbols
        schema[lexical] = [
            vocabulary.schema(words[position], names[tag])
            for position, tag in zip(positions.tolist(), tags.tolist(), strict=True)
        ]
        return forest._replace(schema=schema)

    def _tag_counts(self, words: Sequence[str]) -> list[Floats]:
        lexicon = self._treebank.lexicon
        return [lexicon.tag_counts(word, position == 0) for position, word in enumerate(words)]

    def _finish(
        self,
        forests: dict[int, SentenceForest],
        sentences: list[Sentence],
        threshold: float,
        unsplit: bool,
    ) -> Iterator[tuple[int, Parse]]:
        """Yield the parses that survive pruning."""
        forest, roots = _joined(list(forests.values()))
        last = 0 if unsplit else self._model.cycle
        for cycle in reversed(range(last - 2, 0, -2)) if threshold else ():
            packs = pack(forest)
            kept = np.flatnonzero(_posteriors(packs, self._stage(0, cycle), roots)[0] > threshold)
            forest, roots = packs.forest.select(kept).renumbered(roots)
        packs = pack(forest)
        members = range(1 if self._decoder is Decoder.VITERBI else len(self._model.grammars))
        results = [_posteriors(packs, self._stage(index, last), roots) for index in members]
        totals = np.logaddexp.reduce([total for _, total in results]) - math.log(len(results))
        decoder: EdgeDecoder | ViterbiDecoder
        if self._decoder is Decoder.VITERBI:
            decoder = ViterbiDecoder(packs.forest, self._stage(0, last).table)
        else:
            if len(members) <= _FEW_GRAMMARS and last > 2:
                results += [_posteriors(packs, self._stage(i, last - 2), roots) for i in members]
            posteriors = np.array([posterior for posterior, _ in results])
            scores = np.log(np.maximum(posteriors, _LEAST_POSTERIOR)).mean(axis=0)
            scores[packs.forest.schema >= self._first_top] = 0
            scores[~posteriors.any(axis=0)] = -np.inf
            decoder = EdgeDecoder(packs.forest, scores)
        problem = "only the unsplit grammar found a parse" if unsplit else None
        for number, root, total in zip(forests, roots.tolist(), totals.tolist(), strict=True):
            candidates = tuple(
                (self._tree(packs.forest.schema[edges].tolist(), sentences[number].words), score)
                for score, edges in islice(decoder.derivations(root), self._best)
            )
            if candidates and total > -math.inf:
                yield number, Parse(candidates[0][0], total, candidates, problem)

    def _tree(self, schemas: list[int], words: Sequence[str]) -> Tree:
        labels: list[str] = []
        ranks: list[int] = []
        unread = iter(words)
        for schema in (self._backbone.schemas[n] for n in schemas if n < self._first_top):
            labels.append(self._backbone.symbols[schema.head])
            ranks.append(schema.ranks[0])
            if isinstance(schema.labels[1], str):
                labels.append(next(unread))
                ranks.append(0)
        return unbinarize(Tree(tuple(labels), tuple(ranks)), self._treebank.wrapper)

    def _flat(
        self, sentence: Sentence, problem: str = "the grammar has no parse", refused: bool = False
    ) -> Parse:
        names = list(self._treebank.lexicon.tags)
        guesses = [names[counts.argmax()] for counts in self._tag_counts(sentence.words)]
        tags = (tag or guess for tag, guess in zip(sentence.tags or guesses, guesses, strict=True))
        tagged = map(Tree.of, tags, sentence.words)
        tree = unbinarize(Tree.of(ROOT, Tree.of("X", *tagged)), self._treebank.wrapper)
        return Parse(tree, problem=problem, refused=refused)


def _escaped(sentence: Sentence | Sequence[str] | str) -> Sentence:
    if not isinstance(sentence, Sentence):
        sentence = Sentence.of(sentence) if isinstance(sentence, str) else Sentence(sentence)
    tags = sentence.tags and [tag and protected(escape(tag)) for tag in sentence.tags]
    return Sentence([escape(word) for word in sentence.words], tags)


def _joined(forests: list[SentenceForest]) -> tuple[Hypergraph, Ints]:
    """Put several sentences into one hypergraph, and return it with their roots."""
    shifts = np.cumsum([0, *(len(each.symbol) for each in forests[:-1])])
    *columns, roots = zip(*forests, strict=True)
    symbol, head, schema, tails, bias = map(np.concatenate, columns)
    shift = np.repeat(shifts, [len(each.head) for each in forests])
    present = tails >= 0
    ranks = present[:, 0].astype(np.int64) + present[:, 1]
    tails = (tails + shift[:, None])[present]
    return Hypergraph.of(symbol, head + shift, schema, ranks, tails, bias), shifts + roots


def _posteriors(packs: Packs, stage: _Stage, roots: Ints) -> tuple[Floats, Floats]:
    """Return each edge's posterior, and each root's log-probability."""
    chart, result = inside_outside(packs, stage.layout, roots, None)
    return result.edge_counts, chart.scale[roots]
