"""Tokenised text: a sentence a line, with spaces between the words."""

from collections.abc import Iterator

from dagmata.formats.files import FilePath, read_lines
from dagmata.trees.sentence import Sentence


def read_sentences(path: FilePath, *, tagged: bool = False) -> Iterator[Sentence]:
    """Yield a sentence for every line, even a blank one. See `Sentence.of` for ``tagged``."""
    return (Sentence.of(line, tagged=tagged) for _, line in read_lines(path))
