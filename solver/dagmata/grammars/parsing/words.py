"""What the parser asks of a lexicon.

A *position* counts the words of a batch of sentences in a row. A *leaf* is a position with the
symbol of a tag. Numbers for the substates of many leaves lie end to end in one array.
"""

from collections.abc import Mapping, Sequence
from typing import Protocol

from dagmata.learning.arrays import Floats, Ints
from dagmata.trees.sentence import Sentence


class Words(Protocol):
    """The words of a batch. Each weight is still to be multiplied by ``exp(log_scale)``."""

    @property
    def weights(self) -> Floats:
        """Each position's weight under each symbol of the unsplit grammar. It only prunes."""

    @property
    def log_scale(self) -> Floats:
        """The logarithm of a factor for each position, which keeps its weights from underflow."""

    def substate_weights(self, positions: Ints, symbols: Ints, member: int, cycle: int) -> Floats:
        """Return the weights of leaves under one grammar, projected onto a cycle."""

    def whole_tags(
        self, positions: Ints, symbols: Ints, cycle: int, posteriors: Sequence[Floats]
    ) -> Sequence[str | None]:
        """Return each leaf's tag as binarised trees spell it, or None if the word stands bare.

        The leaves are those of whole trees, in order. ``posteriors[member]`` gives each leaf a
        distribution over its substates, or zeros. It may stop after the first grammar.
        """

    def likeliest_tag(self, position: int) -> str | None:
        """Guess a word's tag without its context, for a sentence that has no parse."""


class WordSource(Protocol):
    """A lexicon as the parser sees it."""

    @property
    def word_counts(self) -> Mapping[str, float]:
        """How often each known word occurs, which tells how text is to be tokenised."""

    def look_up(self, sentences: Sequence[Sentence]) -> Words:
        """Weigh the words of a batch. The parser enforces given tags, and prints them."""

    def symbols_of(self, tag: str) -> Sequence[int]:
        """Return the symbols that agree with a given tag; none if it is unknown."""
