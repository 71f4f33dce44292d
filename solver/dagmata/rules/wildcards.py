"""Sets of texts given by shell wildcards, and the ways in which several of them overlap."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase, translate
from functools import cached_property
from itertools import chain, product
from math import prod

from dagmata.core.limits import Budget

_PART = re.compile(r"\[!?+\]?+[^\]]*+\]|.", re.DOTALL)
_MOST_LISTED = 200


@dataclass(frozen=True)
class Wildcards:
    """The texts that match one of ``included`` and none of ``excluded``.

    >>> core = Wildcards((":ARG[0-2]", ":op*"), (":ARG1",))
    >>> ":op12" in core, ":ARG1" in core, core.listed
    (True, False, (':ARG0', ':ARG2'))
    """

    included: tuple[str, ...]
    excluded: tuple[str, ...] = ()

    def __contains__(self, text: str) -> bool:
        return self._expression.match(text) is not None

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        wanted, unwanted = (
            "|".join(map(translate, side)) or "(?!)" for side in (self.included, self.excluded)
        )
        return re.compile(f"(?!{unwanted})(?:{wanted})")

    @cached_property
    def literals(self) -> tuple[str, ...]:
        """The members that are written out."""
        plain = (text for text in self.included if spelled_out(text) == [text])
        return tuple(text for text in dict.fromkeys(plain) if text in self)

    @cached_property
    def listed(self) -> tuple[str, ...]:
        """The members of those wildcards that match only a few texts."""
        texts = chain.from_iterable(spelled_out(wildcard) or () for wildcard in self.included)
        return tuple(text for text in dict.fromkeys(texts) if text in self)

    @property
    def exceptions(self) -> tuple[str, ...]:
        """The texts that are excluded by name."""
        return Wildcards(self.excluded).literals

    def __str__(self) -> str:
        shown = [text for text in self.included if text.removesuffix(":*") not in self.literals]
        return " or ".join(shown or self.included)


def spelled_out(wildcard: str) -> list[str] | None:
    """List the texts that a wildcard matches, or return None if there are too many."""
    choices: list[Sequence[str]] = []
    for part in _PART.findall(wildcard):
        if part in ("*", "?") or part.startswith("[!"):
            return None
        if len(part) == 1:
            choices.append(part)
            continue
        codes = list(map(ord, part[1:-1]))
        span = range(min(codes), max(codes) + 1)
        choices.append([chr(code) for code in span if fnmatchcase(chr(code), part)])
    if prod(map(len, choices)) > _MOST_LISTED:
        return None
    return list(map("".join, product(*choices)))


def overlaps(wildcards: Sequence[str], budget: Budget) -> dict[tuple[str, ...], str]:
    """Map each set of the wildcards that some text matches exactly to such a text.

    This is the subset construction, on one character for each range that the wildcards tell apart.

    >>> list(overlaps(["a*", "ab*"], Budget()))
    [(), ('a*',), ('a*', 'ab*')]
    """
    parts = [_PART.findall(wildcard) for wildcard in wildcards]
    codes = {ord(character) + step for character in "".join(wildcards) for step in (0, 1)}
    alphabet = [chr(code) for code in sorted({0, *codes})]

    def from_place(which: int, place: int) -> Iterator[tuple[int, int]]:
        yield which, place
        if parts[which][place : place + 1] == ["*"]:
            yield from from_place(which, place + 1)

    start = frozenset(chain.from_iterable(from_place(which, 0) for which in range(len(parts))))
    pending, seen = [(start, "")], {start}
    found: dict[tuple[str, ...], str] = {}
    for places, text in pending:
        ended = (w for which, w in enumerate(wildcards) if (which, len(parts[which])) in places)
        found.setdefault(tuple(ended), text)
        for character in alphabet:
            budget.spend()
            following = frozenset(
                reached
                for which, place in places
                if place < len(parts[which]) and fnmatchcase(character, parts[which][place])
                for reached in from_place(which, place + (parts[which][place] != "*"))
            )
            if following not in seen:
                seen.add(following)
                pending.append((following, text + character))
    return found
