"""Tokenised text: a sentence a line, with spaces between the words."""

from collections.abc import Iterator

from dagmata.core.errors import InputError, OnError, pass_on
from dagmata.formats.files import FilePath, read_lines
from dagmata.formats.kinds import require_sentences
from dagmata.trees.sentence import Sentence


def read_sentences(
    path: FilePath, *, tagged: bool = False, on_error: OnError = None
) -> Iterator[Sentence]:
    """Yield a sentence for every line, even a blank one. See `Sentence.of` for ``tagged``.

    A line that is not UTF-8 is raised as an error, or passed to ``on_error`` and read as blank.
    """

    def blank(error: InputError) -> str:
        pass_on(error, on_error)
        return ""

    require_sentences(path)
    return (Sentence.of(line, tagged=tagged) for _, line in read_lines(path, blank))
