"""Scoring parses against gold trees by labelled brackets, as evalb does."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, zip_longest
from operator import itemgetter
from typing import cast

from dagmata.core.errors import InputError
from dagmata.trees.alignment import aligned
from dagmata.trees.cleaning import Cleaner, OnNote
from dagmata.trees.conventions import FEATURES, Conventions, Scheme
from dagmata.trees.labels import doubts, phrase_labels
from dagmata.trees.punctuation import punctuation_tags
from dagmata.trees.tree import Tree
from dagmata.trees.treebank import WRAPPERS

Bracket = tuple[str, int, int]

_SAME_LABEL = {"PRT": "ADVP"}
_STOPGAPS = frozenset({"X", "NOPARSE", "FAIL"})
"""What parsers put over the tags of a sentence that they cannot parse."""


@dataclass(frozen=True)
class BracketScore:
    """Counts of brackets, and the percentages that follow from them."""

    matched: int
    gold: int
    predicted: int

    @property
    def precision(self) -> float:
        """The percentage of predicted brackets that are right."""
        return _percent(self.matched, self.predicted)

    @property
    def recall(self) -> float:
        """The percentage of gold brackets that are found."""
        return _percent(self.matched, self.gold)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return _percent(2 * self.matched, self.gold + self.predicted)


@dataclass(frozen=True)
class SentenceScore(BracketScore):
    """The scores of one sentence. Its ``number``, from 1, and its ``line`` are the gold tree's.

    ``crossing`` counts the predicted brackets that overlap a gold one, with neither inside the
    other. ``words`` is the ``length`` without punctuation; ``tagged`` of them have the right tag.
    """

    number: int
    line: int | None
    length: int
    parsed: bool
    crossing: int
    words: int
    tagged: int

    @property
    def exact(self) -> bool:
        """Whether the parse has the gold tree's brackets, and no others."""
        return self.parsed and self.matched == self.gold == self.predicted


@dataclass(frozen=True)
class Evaluation(BracketScore):
    """The scores of a whole corpus. ``unparsed`` sentences count as having no bracket right.

    ``average_crossing`` is over the parsed sentences. ``no_crossing`` is the percentage of all
    sentences that have a parse without a crossing bracket.
    """

    sentences: int
    unparsed: int
    exact_match: float
    tagging_accuracy: float
    by_label: Mapping[str, BracketScore]
    average_crossing: float
    no_crossing: float
    by_sentence: tuple[SentenceScore, ...] = field(repr=False)


def evaluate(
    gold: Iterable[Tree],
    predicted: Iterable[Tree],
    *,
    max_length: int | None = None,
    punctuation: Collection[str] | None = None,
    function_tags: bool = False,
    conventions: Conventions | None = None,
    on_note: OnNote = lambda text: None,
) -> Evaluation:
    """Compare trees pair by pair, leaving out sentences of more than ``max_length`` words.

    The gold trees are cleaned by the ``conventions``. Wrappers, words whose gold tag is in
    ``punctuation`` and, by default, function tags do not count, and PRT is ADVP. A flat tree under
    ``X``, ``(())`` and a skipped line are failed parses. Other words than the gold's are an error.

    >>> from dagmata import parse_tree
    >>> gold = parse_tree("(S (NP-SBJ (NNS Gulls)) (VP (VBP cry)) (. .))")
    >>> evaluate([gold], [parse_tree("(S (NP (NNS Gulls) (NN cry) (. .)))")]).f1
    40.0
    """
    cleaner = Cleaner(conventions)
    truths = list(cleaner.trees(gold))
    cleaner.report(on_note)
    guesses = list(_answers(truths, cast(list[Tree], aligned(truths, list(predicted)))))
    conventions, labels = cleaner.conventions, phrase_labels(chain(truths, guesses))
    if conventions.scheme is None and any(
        any(map(FEATURES.search, tree.labels[-2:-1])) for tree in guesses
    ):
        conventions = conventions.over(Conventions(Scheme.SPMRL))
    for doubt in doubts(labels, conventions, function_tags):
        on_note(doubt)
    tokens = [tree.tagged_tokens for tree in truths]
    if punctuation is None:
        punctuation = punctuation_tags(Counter(chain(*tokens)), conventions, on_note)

    scorer = _Scorer(conventions, punctuation, function_tags)
    scores = tuple(
        scorer.add(number, truth, guess, words)
        for number, (truth, guess, words) in enumerate(zip(truths, guesses, tokens, strict=True), 1)
        if words and (max_length is None or len(words) <= max_length)
    )
    if not scores:
        raise InputError("there is no sentence to score")
    matched, wanted, offered = scorer.matched, scorer.wanted, scorer.offered
    by_count = sorted(wanted | offered, key=lambda label: (-wanted[label], label))
    crossings = [score.crossing for score in scores if score.parsed]
    return Evaluation(
        matched.total(),
        wanted.total(),
        offered.total(),
        len(scores),
        len(scores) - len(crossings),
        _percent(sum(score.exact for score in scores), len(scores)),
        _percent(sum(score.tagged for score in scores), sum(score.words for score in scores)),
        {label: BracketScore(matched[label], wanted[label], offered[label]) for label in by_count},
        sum(crossings) / max(len(crossings), 1),
        _percent(crossings.count(0), len(scores)),
        scores,
    )


def _answers(truths: list[Tree], guesses: list[Tree]) -> Iterator[Tree]:
    """Yield each prediction without traces, having checked that it has the gold's words or none."""
    traceless = Cleaner(Conventions(Scheme.PENN)).trees(guesses)
    for number, (truth, guess) in enumerate(zip_longest(truths, traceless), 1):
        if truth is None or guess is None:
            short, other = ("gold", guess) if truth is None else ("predicted", truth)
            raise other.error(
                f"this is tree {number}, but the {short} trees end after {number - 1}"
            )
        # A parser may call the numeral 0 a complementiser, so only surplus leaves are cleaned away.
        if guess.tokens and _first_difference(truth, guess):
            guess = next(Cleaner(truth.conventions).trees([replace(guess, conventions=None)]))
            if guess.tokens and (difference := _first_difference(truth, guess)):
                position, wanted, word = difference
                cause = f"word {position} of tree {number} is {word}, but the gold has {wanted}"
                if len(truths) != len(guesses):
                    cause += f"; {len(guesses):,} trees are given for {len(truths):,}"
                raise guess.error(cause)
        yield guess


def _first_difference(truth: Tree, guess: Tree) -> tuple[int, str, str] | None:
    if truth.tokens == guess.tokens:
        return None
    schemes = [tree.conventions and tree.conventions.scheme for tree in (truth, guess)]
    for position, pair in enumerate(zip_longest(truth.tokens, guess.tokens), 1):
        if None in pair or not _is_same_word(*pair, Scheme.CORPUSSEARCH in schemes):
            wanted, word = ("nothing" if word is None else repr(word) for word in pair)
            return position, wanted, word
    return None


def _is_same_word(one: str, other: str, is_corpus_search: bool) -> bool:
    plain = (unicodedata.normalize("NFC", re.sub(r"\s", "_", word)) for word in (one, other))
    one, other = sorted(plain, key=len)
    if not is_corpus_search:
        return one == other
    # Scripts differ on which dash starts the lemma, and on keeping the marks of a split word.
    return other.startswith(one + "-") or other.strip("$@") == one.strip("$@")


class _Scorer:
    """Scores sentences, and sums their brackets by label."""

    def __init__(
        self, conventions: Conventions, punctuation: Collection[str], function_tags: bool
    ) -> None:
        def name(label: str) -> str:
            category = conventions.category(label, function_tags)
            return _SAME_LABEL.get(category, category)

        self._name, self._tag = cache(name), cache(conventions.tag)
        self._punctuation = punctuation
        self.matched, self.wanted, self.offered = Counter[str](), Counter[str](), Counter[str]()

    def add(
        self, number: int, truth: Tree, guess: Tree, tokens: tuple[tuple[str, str], ...]
    ) -> SentenceScore:
        true_tags = [self._tag(tag) for _, tag in tokens]
        tags = [self._tag(tag) for _, tag in guess.tagged_tokens]
        counted = [tag not in self._punctuation for tag in true_tags]
        wanted = _brackets(truth, counted, self._name)
        offered = _brackets(guess, counted, self._name) if tags else []
        parsed = bool(tags) and (offered == wanted or not _is_flat(guess))
        matched = list((Counter(wanted) & Counter(offered)).elements()) if parsed else []
        for total, found in (self.matched, matched), (self.wanted, wanted), (self.offered, offered):
            total.update(map(itemgetter(0), found))
        words = sum(counted)
        return SentenceScore(
            len(matched),
            len(wanted),
            len(offered),
            number,
            truth.line,
            len(tokens),
            parsed,
            _crossing(wanted, offered, words) if len(matched) < len(offered) else 0,
            words,
            sum(c and a == b for c, a, b in zip(counted, true_tags, tags, strict=False)),
        )


def _wrappers(tree: Tree) -> int:
    """Count the nodes at the top that only wrap the sentence."""
    count = 0
    while tree.labels[count] in WRAPPERS and tree.ranks[count]:
        count += 1
        if tree.ranks[count - 1] > 1:
            break
    return count


def _is_flat(tree: Tree) -> bool:
    """Whether the tags are right below a stopgap, or several of them right below the wrapper."""
    top = _wrappers(tree)
    if tree.labels[top] in _STOPGAPS and tree.ranks[top + 1 :] == (1, 0) * tree.ranks[top]:
        return True
    below = tree.ranks[top:]
    return len(below) > 2 and below == (1, 0) * (len(below) // 2)


def _brackets(tree: Tree, counted: list[bool], name: Callable[[str], str]) -> list[Bracket]:
    """List the brackets, each after those inside it. Positions count from the sentence's end."""
    brackets = []
    labels, ranks = tree.labels, tree.ranks
    unread = list(counted)
    # Each finished node leaves where it began.
    position = 0
    begins: list[int] = []
    for node in range(len(labels) - 1, _wrappers(tree) - 1, -1):
        rank = ranks[node]
        if not rank:
            begins.append(position)
            if labels[node]:
                position += unread.pop()
        elif rank > 1 or ranks[node + 1]:
            del begins[len(begins) - rank + 1 :]
            if position > begins[-1]:
                brackets.append((name(labels[node]), begins[-1], position))
    return brackets


def _crossing(gold: list[Bracket], predicted: list[Bracket], words: int) -> int:
    # If a gold bracket around one end of a span stops inside it, so does the smallest around it.
    around = [(0, words)] * (words + 1)
    waiting: list[int] = []
    reached = 0
    for _, begin, end in gold:
        waiting += range(reached, end)
        reached = end
        while waiting and waiting[-1] > begin:
            around[waiting.pop()] = begin, end
    return sum(around[begin][1] < end or around[end][0] > begin for _, begin, end in predicted)


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0
