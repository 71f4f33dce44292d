"""Which predicted tree answers which gold tree."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from operator import attrgetter

from dagmata.core.errors import InputError
from dagmata.trees.cleaning import Item
from dagmata.trees.tree import NO_WORDS


def aligned(
    gold: Sequence[Item], predicted: Sequence[Item], blank_lines: Collection[int] | None = None
) -> Sequence[Item]:
    """Return a prediction for each cleaned gold tree or, if no reading fits, the given ones.

    Gold trees without words need no answer. Where trees are missing, the ``blank_lines`` of the
    predicted file are failed parses; by default those are the lines on which no tree starts.
    """
    if len(gold) == len(predicted):
        return predicted
    has_words = list(map(_has_words, gold))
    wanted = sum(has_words)
    if len(predicted) != wanted:
        lines = _with_blanks(predicted, blank_lines, len(gold))
        whole = _trimmed(lines, len(gold))
        if whole and not any(_has_words(p) > w for p, w in zip(whole, has_words, strict=True)):
            return whole
        predicted = _trimmed(lines, wanted) or predicted
    if len(predicted) != wanted:
        return predicted
    unread = iter(predicted)
    return [next(unread) if needs_answer else NO_WORDS for needs_answer in has_words]


def _has_words(item: Item) -> bool:
    return isinstance(item, InputError) or bool(item.tokens)


def _with_blanks(
    predicted: Sequence[Item], blank_lines: Collection[int] | None, most: int
) -> list[Item]:
    lines = [item.line for item in predicted if item.line is not None]
    if len(lines) < len(predicted) or lines != sorted(lines):
        return []
    if blank_lines is None:
        last = max(lines, default=0)
        blank_lines = set(range(1, last if last <= most else 0)).difference(lines)
    blanks = (replace(NO_WORDS, line=line) for line in blank_lines)
    return sorted([*predicted, *blanks], key=attrgetter("line"))


def _trimmed(items: list[Item], length: int) -> list[Item] | None:
    """Return so many of the items, if there are enough and the others are blank."""
    fits = len(items) >= length and not any(map(_has_words, items[length:]))
    return items[:length] if fits else None
