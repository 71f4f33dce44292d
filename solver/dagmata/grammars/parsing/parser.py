"""Coarse-to-fine parsing with a trained model, or with any tree grammar.

The unsplit grammar's chart is cut down to a forest. The training's inside-outside then runs over
the forests of many sentences at once, with ever finer grammars, and each pass drops unlikely edges.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from dagmata.core.errors import InputError, TooCostlyError
from dagmata.core.parallel import Jobs, batches, ordered_map
from dagmata.grammars.parsing.brackets import bracket_scores
from dagmata.grammars.parsing.building import TreeBuilder, flat_tree
from dagmata.grammars.parsing.decoding import EdgeDecoder, ViterbiDecoder, max_rule_scores
from dagmata.grammars.parsing.first_pass import MAX_EDGES, CoarseGrammar, FirstPass
from dagmata.grammars.parsing.forest import Forest, Weighed
from dagmata.grammars.parsing.grammar import ParsingGrammar
from dagmata.grammars.parsing.normal_form import normal_form
from dagmata.grammars.parsing.options import BATCH, MAX_LENGTH, THRESHOLD, Decoder
from dagmata.grammars.parsing.tokenizing import Tokenizer
from dagmata.grammars.parsing.words import Words
from dagmata.grammars.training.model import Model
from dagmata.learning.arrays import Floats, Ints, offsets
from dagmata.trees.grammar import Grammar
from dagmata.trees.sentence import Sentence
from dagmata.trees.tree import Tree, escape
from dagmata.trees.treebank import protected

_WIDENING = (1, 1e-3, 1e-8)
# A finer projection errs less, so its threshold is higher, unless other grammars are still to vote.
_TRUST = {2: 3, 3: 9}
# By default a grammar that no model exported is not pruned, in forests up to this size.
_EXACT_EDGES = 1_000_000
# More edges would fill their packs better, but not fit the cache.
_EDGES_AT_ONCE = 150_000
_VALUES_AT_ONCE = 20_000_000
# The factor for setting a given tag aside, once no parse has them all.
_OTHER_TAG = 1e-6

_NO_PARSE = "the grammar has no parse"
_Derivation = tuple[float, list[int], list[int] | None]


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


class _Attempt(NamedTuple):
    """One way to look for a parse. Those that come after it take the sentences that it fails."""

    threshold: float
    max_edges: int = MAX_EDGES
    unsplit: bool = False


class _Batch(NamedTuple):
    """Sentences, where each starts among the words, and a factor on each position and symbol."""

    sentences: list[Sentence]
    starts: list[int]
    words: Words
    factors: Floats

    def span(self, number: int) -> slice:
        return slice(self.starts[number], self.starts[number + 1])


class Parser:
    """A model or a grammar made ready for parsing; keep it for many sentences.

    Edges whose posterior is below ``threshold`` are pruned; 0 turns pruning off. ``best`` is the
    number of candidates. Several grammars decode as a product, though Viterbi uses only the first.
    ``cycle`` takes a model's earlier states, and ``substates`` labels the nodes with states.

    A model and its exported grammar have the defaults brackets and 4e-5. Any other grammar has
    Viterbi, and is pruned only where a sentence's forest is very large.
    """

    def __init__(
        self,
        model: Model | Grammar,
        *,
        decoder: str | None = None,
        best: int = 1,
        threshold: float | None = None,
        max_length: int = MAX_LENGTH,
        cycle: int | None = None,
        substates: bool = False,
    ) -> None:
        if best < 1 or not 0 <= (threshold or 0) < 1:
            raise InputError("best must be 1 or more, and the threshold from 0 to below 1")
        if isinstance(model, Grammar):
            if cycle is not None:
                raise InputError("a cycle can be chosen in a model, not in a grammar")
            grammar = normal_form(model, best, threshold)
        elif not isinstance(model, Model):
            raise InputError(f"a parser needs a Model or a Grammar, not a {type(model).__name__}")
        else:
            if cycle is not None and not 0 <= cycle <= model.cycle:
                raise InputError(f"the model has cycles 0 to {model.cycle}, not {cycle}")
            grammar = ParsingGrammar.of(model, cycle)
        usual = Decoder.BRACKETS if grammar.is_binarized else Decoder.VITERBI
        self._grammar, self._decoder = grammar, usual if decoder is None else Decoder(decoder)
        self._best, self._max_length, self._substates = best, max_length, substates
        self._coarse = CoarseGrammar.of(grammar.projection(0, 0).table, grammar.chain)

        first = THRESHOLD / min(len(grammar.members), 2) if threshold is None else threshold
        attempts = [_Attempt(first * widening) for widening in _WIDENING]
        if isinstance(model, Model):
            attempts += [attempt._replace(unsplit=True) for attempt in attempts]
        else:
            attempts.append(_Attempt(0))
        if threshold is None and not grammar.is_binarized:
            attempts.insert(0, _Attempt(0, _EXACT_EDGES))
        self._attempts = list(dict.fromkeys(attempts))

    def parse(self, sentence: Sentence | Sequence[str] | str) -> Parse:
        """Parse one sentence; a string is split at white space."""
        return self.parse_batch([sentence])[0]

    def tokenize(self, text: str) -> Sentence:
        """Cut a sentence into words, with quotes, brackets and hyphens as the grammar's are."""
        return self._tokenizer.sentence(text)

    def looks_untokenized(self, sentence: Sentence) -> bool:
        """Tell whether punctuation clings to words where the grammar's would stand alone."""
        return self._tokenizer.looks_untokenized(sentence.words)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(self._grammar.lexicon.word_counts)

    def parse_all(
        self, sentences: Iterable[Sentence | Sequence[str] | str], *, jobs: Jobs = 1
    ) -> Iterator[Parse]:
        """Parse a stream of sentences, in order; several times faster than one at a time."""
        if isinstance(sentences, str):
            raise InputError("parse_all takes many sentences; parse takes one")
        parsed = ordered_map(self.parse_batch, batches(sentences, BATCH), jobs, 1)
        return chain.from_iterable(parsed)

    def parse_batch(self, batch: Sequence[Sentence | Sequence[str] | str]) -> list[Parse]:
        """Parse some sentences together."""
        sentences = [self._spelled(sentence) for sentence in batch]
        starts = offsets(np.array([len(sentence.words) for sentence in sentences], int)).tolist()
        words = self._grammar.lexicon.look_up(sentences)
        strict = _Batch(sentences, starts, words, np.ones_like(words.weights))
        unknown_tags = self._enforce_tags(strict)
        refusals = (self._refusal(strict, number) for number in range(len(sentences)))
        parses = {number: parse for number, parse in enumerate(refusals) if parse is not None}
        searched = self._search(strict, [n for n in range(len(sentences)) if n not in parses])

        failed = [n for n, parse in searched.items() if not parse.candidates]
        if bound := [n for n in failed if not strict.factors[strict.span(n)].all()]:
            lenient = strict._replace(factors=np.maximum(strict.factors, _OTHER_TAG))
            cause = "no parse was found with all the given tags, so the tree sets some aside"
            for number, parse in self._search(lenient, bound).items():
                searched[number] = _noted(parse, cause) if parse.candidates else parse
        for number, tag in unknown_tags.items():
            if number in searched and searched[number].candidates:
                cause = f"the grammar has no tag {tag}, which is kept but did not guide the parse"
                searched[number] = _noted(searched[number], cause)
        parses |= searched
        return [parses[number] for number in range(len(sentences))]

    def _spelled(self, sentence: Sentence | Sequence[str] | str) -> Sentence:
        """Return a sentence with its words and tags as the grammar's trees spell them."""
        if not isinstance(sentence, Sentence):
            sentence = Sentence.of(sentence) if isinstance(sentence, str) else Sentence(sentence)
        if not self._grammar.is_binarized:
            return sentence
        tags = sentence.tags and tuple(tag and protected(escape(tag)) for tag in sentence.tags)
        words = tuple(map(escape, sentence.words))
        return (
            sentence if (words, tags) == (sentence.words, sentence.tags) else Sentence(words, tags)
        )

    def _enforce_tags(self, batch: _Batch) -> dict[int, str]:
        """Rule out the symbols that contradict given tags. Return each sentence's unknown tag."""
        unknown: dict[int, str] = {}
        for number, sentence in enumerate(batch.sentences):
            for position, tag in enumerate(sentence.tags or (), batch.starts[number]):
                if tag and (symbols := self._grammar.lexicon.symbols_of(tag)):
                    batch.factors[position] = 0
                    batch.factors[position, symbols] = 1
                elif tag:
                    unknown.setdefault(number, tag)
        return unknown

    def _refusal(self, batch: _Batch, number: int) -> Parse | None:
        """Answer at once for a sentence that needs no chart."""
        words = batch.sentences[number].words
        if not words:
            return Parse(Tree.of("", ""))
        is_known = batch.words.weights[batch.span(number)].any(axis=1)
        if not is_known.all():
            unknown = list(
                dict.fromkeys(words[at][:40] for at in np.flatnonzero(~is_known).tolist())
            )
            listed = " ".join(unknown[:5]) + " ..." * (len(unknown) > 5)
            problem = f"no rule of the grammar has the word{'s' * (len(unknown) > 1)} {listed}"
            return self._flat(batch, number, problem)
        if len(words) > self._max_length:
            problem = f"the sentence has {len(words):,} words (limit {self._max_length:,})"
            return self._flat(batch, number, f"{problem}; split it, or raise max-length", True)
        return None

    def _flat(self, batch: _Batch, number: int, problem: str, refused: bool = False) -> Parse:
        sentence = batch.sentences[number]
        given = enumerate(sentence.tags or [None] * len(sentence.words), batch.starts[number])
        tags = [tag or batch.words.likeliest_tag(position) for position, tag in given]
        tree = flat_tree(self._grammar, sentence.words, tags)
        return Parse(tree, problem=problem, refused=refused)

    def _search(self, batch: _Batch, numbers: list[int]) -> dict[int, Parse]:
        """Make attempts until each sentence has a parse, or is known to have none."""
        parses: dict[int, Parse] = {}
        limits = dict.fromkeys(numbers, "pruning lost every parse; try threshold 0")
        too_low = dict.fromkeys(numbers, -1.0)
        for attempt in self._attempts:
            waiting = [n for n in numbers if n not in parses and attempt.threshold > too_low[n]]
            is_exhaustive = not attempt.threshold and (attempt.unsplit or not self._can_unsplit)
            for number, outcome in self._attempt(batch, waiting, attempt) if waiting else ():
                if isinstance(outcome, TooCostlyError):
                    limits[number] = str(outcome)
                    if attempt.max_edges == MAX_EDGES:
                        too_low[number] = attempt.threshold
                elif outcome is not None:
                    parses[number] = outcome
                elif is_exhaustive:
                    parses[number] = self._flat(batch, number, _NO_PARSE)
        unsettled = (number for number in numbers if number not in parses)
        return parses | {n: self._flat(batch, n, limits[n], refused=True) for n in unsettled}

    @property
    def _can_unsplit(self) -> bool:
        return self._attempts[-1].unsplit

    def _attempt(
        self, batch: _Batch, numbers: list[int], attempt: _Attempt
    ) -> Iterator[tuple[int, Parse | TooCostlyError | None]]:
        """Yield each sentence's result, which is None if its forest has lost every parse."""
        first_pass, sizes = FirstPass(self._coarse), self._grammar.members[0].table.sizes
        roots: dict[int, int] = {}
        values = 0
        for number in numbers:
            span = batch.span(number)
            weights = batch.words.weights[span] * batch.factors[span]
            try:
                root = first_pass.add(weights, span.start, attempt.threshold, attempt.max_edges)
            except TooCostlyError as error:
                yield number, error
            else:
                if root is None:
                    yield number, self._flat(batch, number, _NO_PARSE)
                else:
                    roots[number] = root
                    values += int(sizes.take(first_pass.symbols(root)).sum())
            is_full = first_pass.edge_count > _EDGES_AT_ONCE or values > _VALUES_AT_ONCE
            if roots and (is_full or number == numbers[-1]):
                forest = self._forest(batch, first_pass, np.array(list(roots.values())))
                sentences = [batch.sentences[each] for each in roots]
                yield from zip(
                    roots, self._finish(forest, batch.words, sentences, attempt), strict=True
                )
                roots, values = {}, 0

    def _forest(self, batch: _Batch, first_pass: FirstPass, roots: Ints) -> Forest:
        graph, position = first_pass.take()
        edges = np.flatnonzero(graph.schema >= self._grammar.first_word)
        leaves = graph.tails[graph.first_tail[edges]]
        factors = batch.factors[position[leaves], graph.symbol[leaves]]
        graph.bias[edges] = batch.words.log_scale[position[leaves]] + np.log(factors)
        return Forest(graph, roots, position)

    def _finish(
        self, forest: Forest, words: Words, sentences: list[Sentence], attempt: _Attempt
    ) -> Iterator[Parse | None]:
        """Prune a forest further, and yield the parse of each sentence that still has one."""
        grammar = self._grammar

        def weighed(member: int, cycle: int) -> Weighed:
            return forest.weighed(grammar.stage(member, cycle), words, member, cycle)

        last = 0 if attempt.unsplit else grammar.cycle
        # Cycle 1 prunes too little to pay for its pass.
        for cycle in reversed(range(last - 2, 1, -2)) if attempt.threshold else ():
            trust = _TRUST[min(cycle, 3)] if len(grammar.members) == 1 else 1
            kept = weighed(0, cycle).posteriors > attempt.threshold * trust
            forest = forest.restricted(np.flatnonzero(kept))
        members = range(1 if self._decoder is Decoder.VITERBI else len(grammar.members))
        results = [weighed(member, last) for member in members]
        totals = np.logaddexp.reduce([each.totals for each in results]) - math.log(len(results))
        if self._decoder is Decoder.VITERBI:
            found = self._viterbi(forest, results[0], last)
        else:
            found = self._by_posteriors(forest, results)

        problems = ["only the unsplit grammar found a parse" if attempt.unsplit else None] * len(
            totals
        )
        if grammar.endless:
            items = forest.graph.head[results[0].posteriors > 0]
            items = items[np.isin(forest.graph.symbol[items], grammar.endless)]
            for at in np.unique(np.searchsorted(forest.roots, items, "right") - 1):
                totals[at] = math.inf
                problems[at] = (
                    "cycles of rules that add no word weigh 1 or more, so the total weight is "
                    "infinite, and only trees that seldom repeat them are ranked"
                )
        builder = TreeBuilder(grammar, forest, self._tags(forest, words, results, found, last))
        shows_states = self._substates and not attempt.unsplit
        for sentence, total, problem, derivations in zip(
            sentences, totals.tolist(), problems, found, strict=True
        ):
            candidates = tuple(
                (builder.tree(sentence, edges, substates if shows_states else None), score)
                for score, edges, substates in derivations
            )
            is_parsed = candidates and total > -math.inf
            yield Parse(candidates[0][0], total, candidates, problem) if is_parsed else None

    def _tags(
        self,
        forest: Forest,
        words: Words,
        results: list[Weighed],
        found: list[list[_Derivation]],
        cycle: int,
    ) -> Sequence[str | None]:
        """Return the whole tags of all the derivations' words, in order."""
        graph = forest.graph
        edges = np.array([edge for each in found for _, steps, _ in each for edge in steps], int)
        leaves = graph.tails[
            graph.first_tail[edges[graph.schema[edges] >= self._grammar.first_word]]
        ]
        posteriors = [each.substates(leaves) for each in results]
        return words.whole_tags(forest.position[leaves], graph.symbol[leaves], cycle, posteriors)

    def _viterbi(self, forest: Forest, weighed: Weighed, cycle: int) -> list[list[_Derivation]]:
        decoder = ViterbiDecoder(forest.graph, weighed.leaves, self._grammar.stage(0, cycle).table)
        return [
            [
                (score, [edge for edge, _ in steps], [substate for _, substate in steps])
                for score, steps in islice(decoder.derivations(root), self._best)
            ]
            for root in forest.roots.tolist()
        ]

    def _by_posteriors(self, forest: Forest, results: list[Weighed]) -> list[list[_Derivation]]:
        grammar, graph = self._grammar, forest.graph
        votes = [each.posteriors for each in results]
        if self._decoder is Decoder.BRACKETS:
            scores = bracket_scores(grammar, forest, votes)
        else:
            is_free = (graph.schema >= grammar.first_top) & (graph.schema < grammar.first_word)
            scores = max_rule_scores(votes, is_free)
        decoder = EdgeDecoder(graph, forest.leaves, scores)

        def substates(edges: list[int]) -> list[int] | None:
            return results[0].likeliest_substates(graph.head[edges]) if self._substates else None

        return [
            [
                (score, edges, substates(edges))
                for score, edges in islice(decoder.derivations(root), self._best)
            ]
            for root in forest.roots.tolist()
        ]


def _noted(parse: Parse, cause: str) -> Parse:
    return replace(parse, problem=f"{cause}; {parse.problem}" if parse.problem else cause)
