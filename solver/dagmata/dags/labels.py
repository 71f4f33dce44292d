"""Classes of labels, which let one transition serve many."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from unicodedata import normalize

composed = partial(normalize, "NFC")
"""Labels are kept in this form, so that an accent matches however it was typed."""

FALLBACK = "*"
"""The class of every label that no transition and no other class names."""


@dataclass(frozen=True)
class LabelClass:
    """Labels given one by one, or by shell wildcards. Each pattern is wildcards that all hold.

    >>> frames = LabelClass("frame", patterns=(("*-[0-9][0-9]",),))
    >>> "go-02" in frames, "boy" in frames
    (True, False)
    """

    name: str
    labels: frozenset[str] = frozenset()
    patterns: tuple[tuple[str, ...], ...] = ()

    def __contains__(self, label: str) -> bool:
        return label in self.labels or any(
            all(fnmatchcase(label, wildcard) for wildcard in pattern) for pattern in self.patterns
        )

    def __str__(self) -> str:
        members = [bracketed(label) for label in sorted(self.labels)]
        members += (" & ".join(f"<{wildcard}>" for wildcard in p) for p in self.patterns)
        return f"class {self.name}: {', '.join(members)}"


def all_composed(labels: Sequence[str]) -> tuple[str, ...]:
    """Put each label in composed form."""
    return tuple(labels if "".join(labels).isascii() else map(composed, labels))


def bracketed(label: str) -> str:
    """Write a label as a ``.dga`` file does."""
    return "[" + label.replace("\\", "\\\\").replace("]", "\\]") + "]"
