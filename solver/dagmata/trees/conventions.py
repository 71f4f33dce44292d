"""How a treebank spells its labels, and what in its trees is not the sentence."""

import re
from dataclasses import dataclass
from functools import lru_cache

from dagmata.core.choices import Choice
from dagmata.core.errors import InputError

SEPARATORS = "-="
"""What starts a function tag, unless the conventions say otherwise."""

FEATURES = re.compile(r"(?<=.)##.*##$")
"""SPMRL's morphology, as in ``NN##num=pl##``."""

_INDEX = re.compile(r"(?<=.)[-=][0-9]+(?![^-=])")
_EXTENSION = re.compile(r"(?<=.);.+")
_REFERENT = re.compile(r";\{[^}]*\}")
_CASE_SEPARATOR = "^"


class Scheme(Choice):
    """The families of treebanks in brackets."""

    PENN = "penn"
    CORPUSSEARCH = "corpussearch"
    SPMRL = "spmrl"


@dataclass(frozen=True)
class Conventions:
    """How to read a treebank. What is left None is told from the trees, or else is as in Penn's.

    ``lemmas`` says whether the leaves of a CorpusSearch treebank are ``word-lemma``.
    Each character of ``separators`` starts a function tag; by default ``-`` and ``=`` do.
    """

    scheme: Scheme | str | None = None
    lemmas: bool | None = None
    separators: str | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.lemmas, bool | None) and isinstance(self.separators, str | None)):
            raise InputError("lemmas is True, False or None, and separators a string or None")
        if self.scheme is not None:
            object.__setattr__(self, "scheme", Scheme(self.scheme))
        elif self.lemmas:
            object.__setattr__(self, "scheme", Scheme.CORPUSSEARCH)
        if self.lemmas and self.scheme is not Scheme.CORPUSSEARCH:
            raise InputError(f"lemmas after a dash belong to corpussearch, not to {self.scheme}")
        if re.search(r"[^\W_]|[\s()]", self.separators or ""):
            raise InputError(f"separators are marks such as '*-=', not {self.separators!r}")

    def over(self, other: "Conventions | None") -> "Conventions":
        """Return these conventions, with those of ``other`` where they are silent."""
        if other is None or other == self:
            return self
        scheme = self.scheme or other.scheme
        lemmas = other.lemmas if self.lemmas is None and scheme is other.scheme else self.lemmas
        separators = other.separators if self.separators is None else self.separators
        return Conventions(scheme, lemmas, separators)

    def split(self, label: str, *, tag: bool = False) -> tuple[str, str]:
        """Split a phrase's label, or a ``tag``, into its stem and the rest, without indices.

        >>> penn, spmrl = Conventions(), Conventions("spmrl")
        >>> penn.split("NP-SBJ-1"), penn.split("N-D", tag=True), penn.split("-LRB-", tag=True)
        (('NP', '-SBJ'), ('N', '-D'), ('-LRB-', ''))
        >>> spmrl.split("NN-HD##case=dat##", tag=True)
        ('NN', '-HD##case=dat##')
        """
        stem, function, features = _parts(self.scheme, self.separators, label, tag)
        return stem, function + features

    def category(self, label: str, function_tags: bool = False) -> str:
        """Return a phrase's label as it is parsed and scored: the stem, or with function tags.

        >>> Conventions().category("NP=2"), Conventions().category("NP-SBJ=2-1", True)
        ('NP', 'NP-SBJ')
        """
        stem, function, _ = _parts(self.scheme, self.separators, label, False)
        return stem + function if function_tags else stem

    def tag(self, label: str) -> str:
        """Return a tag as it is parsed and scored: whole, but for features and extensions.

        >>> Conventions("corpussearch").tag("N-D=1;*X*"), Conventions("spmrl").tag("NN##num=pl##")
        ('N-D', 'NN')
        """
        if self.scheme in (None, Scheme.PENN):
            return label
        return "".join(_parts(self.scheme, self.separators, label, True)[:2])


@lru_cache(maxsize=1 << 16)
def _parts(scheme: str | None, separators: str | None, label: str, is_tag: bool) -> tuple[str, ...]:
    """Return a label's stem, its function tags or case, and its features or extensions."""
    features = ""
    if scheme is Scheme.SPMRL and (found := FEATURES.search(label)):
        label, features = label[: found.start()], found[0]
    elif scheme is Scheme.CORPUSSEARCH and (found := _EXTENSION.search(label)):
        # A referent such as ;{JOHN} is an index by another name.
        label, features = label[: found.start()], _INDEX.sub("", _REFERENT.sub("", found[0]))
    separators = SEPARATORS if separators is None else separators
    if label.startswith(tuple(SEPARATORS + separators)):
        return label, "", features
    if is_tag:
        separators += _CASE_SEPARATOR
    label = _INDEX.sub("", label)
    end = next((at for at, mark in enumerate(label) if mark in separators), len(label))
    # In tags such as $-LRB- and N- the dash separates nothing.
    if is_tag and (end + 1 == len(label) or not any(map(str.isalnum, label[:end]))):
        end = len(label)
    return label[:end], label[end:], features
