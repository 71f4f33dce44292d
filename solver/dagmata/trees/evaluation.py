"""Scoring parses against gold trees by labelled brackets, with evalb's conventions."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import zip_longest

from dagmata.core.errors import InputError
from dagmata.trees.conventions import Conventions
from dagmata.trees.tree import TRACE, Tree
from dagmata.trees.treebank import WRAPPERS

PUNCTUATION = frozenset({",", ":", "``", "''", "."})
"""The gold tags whose words do not count, as in evalb's ``COLLINS.prm``."""

_SAME_LABEL = {"PRT": "ADVP"}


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
class Evaluation(BracketScore):
    """The scores of a whole corpus. ``unparsed`` sentences count as having no bracket right."""

    sentences: int
    unparsed: int
    exact_match: float
    tagging_accuracy: float
    by_label: Mapping[str, BracketScore]


def evaluate(
    gold: Iterable[Tree],
    predicted: Iterable[Tree],
    *,
    max_length: int | None = None,
    punctuation: Collection[str] = PUNCTUATION,
    function_tags: bool = False,
) -> Evaluation:
    """Compare trees pair by pair, leaving out sentences of more than ``max_length`` words.

    Wrappers, traces, words whose gold tag is in ``punctuation`` and, by default, function tags do
    not count, and PRT is ADVP. Trees with other words than their gold trees are an error.

    >>> from dagmata import parse_tree
    >>> gold = parse_tree("(S (NP-SBJ (NNS Gulls)) (VP (VBP cry)) (. .))")
    >>> evaluate([gold], [parse_tree("(S (NP (NNS Gulls) (NN cry) (. .)))")]).f1
    40.0
    """
    matched, wanted, offered = Counter[str](), Counter[str](), Counter[str]()
    sentences = unparsed = exact = words = tagged = 0
    for number, (truth, guess) in enumerate(zip_longest(gold, predicted), 1):
        if truth is None or guess is None:
            short, other = ("gold", guess) if truth is None else ("predicted", truth)
            raise other.error(
                f"this is tree {number}, but the {short} trees end after {number - 1}"
            )
        true_tokens, tokens = truth.tagged_tokens, guess.tagged_tokens
        if tokens:
            _require_same_words(truth, guess, number)
        if not true_tokens or (max_length is not None and len(true_tokens) > max_length):
            continue
        counted = [tag not in punctuation for _, tag in true_tokens]
        true_brackets = _brackets(truth, counted, function_tags)
        brackets = _brackets(guess, counted, function_tags) if tokens else Counter()
        matched.update(label for label, _, _ in (true_brackets & brackets).elements())
        wanted.update(label for label, _, _ in true_brackets.elements())
        offered.update(label for label, _, _ in brackets.elements())
        sentences += 1
        unparsed += not tokens
        exact += bool(tokens) and brackets == true_brackets
        words += sum(counted)
        tagged += sum(c and a == b for c, a, b in zip(counted, true_tokens, tokens, strict=False))
    if not sentences:
        raise InputError("there is no sentence to score")
    labels = sorted(wanted | offered, key=lambda label: (-wanted[label], label))
    return Evaluation(
        matched.total(),
        wanted.total(),
        offered.total(),
        sentences,
        unparsed,
        _percent(exact, sentences),
        _percent(tagged, words),
        {label: BracketScore(matched[label], wanted[label], offered[label]) for label in labels},
    )


def _brackets(
    tree: Tree, counted: list[bool], function_tags: bool
) -> Counter[tuple[str, int, int]]:
    brackets = Counter[tuple[str, int, int]]()
    unread = list(counted)
    # Going backwards, positions count from the end. Each finished node leaves where it began.
    position = 0
    begins: list[int] = []
    wrappers = 0
    while tree.labels[wrappers] in WRAPPERS and tree.ranks[wrappers]:
        wrappers += 1
        if tree.ranks[wrappers - 1] > 1:
            break
    for node in reversed(range(wrappers, len(tree.labels))):
        label, rank = tree.labels[node], tree.ranks[node]
        if not rank:
            begins.append(position)
            if label and (tree.labels[node - 1], tree.ranks[node - 1]) != (TRACE, 1):
                position += unread.pop()
            continue
        del begins[len(begins) - rank + 1 :]
        is_tag = rank == 1 and not tree.ranks[node + 1]
        if position > begins[-1] and not is_tag:
            label = Conventions().category(label, function_tags)
            brackets[_SAME_LABEL.get(label, label), begins[-1], position] += 1
    return brackets


def _require_same_words(truth: Tree, guess: Tree, number: int) -> None:
    for position, (wanted, word) in enumerate(zip_longest(truth.tokens, guess.tokens), 1):
        if wanted != word:
            wanted, word = ("nothing" if w is None else repr(w) for w in (wanted, word))
            raise guess.error(
                f"word {position} of tree {number} is {word}, but the gold has {wanted}"
            )


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0
