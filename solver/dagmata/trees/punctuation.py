"""Which words do not count when parses are scored."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping

from dagmata.trees.cleaning import OnNote
from dagmata.trees.conventions import Conventions, Scheme

PUNCTUATION = frozenset({",", ":", "``", "''", "."})
"""The gold tags whose words do not count, as in evalb's ``COLLINS.prm``."""


def punctuation_tags(
    tokens: Mapping[tuple[str, str], int], conventions: Conventions, on_note: OnNote
) -> Collection[str]:
    """Return the tags to leave out, given how often the gold has each word with each tag.

    They are Penn's, unless most marks have other tags. CorpusSearch's corpora each have their own,
    and agree that they do not count. Elsewhere customs differ, so the user is asked.
    """
    words, marks = Counter[str](), Counter[str]()
    for (word, label), count in tokens.items():
        tag = conventions.tag(label)
        words[tag] += count
        marks[tag] += count * all(unicodedata.category(c).startswith("P") for c in word)
    own = {tag for tag in marks if 2 * marks[tag] > words[tag]}.difference(PUNCTUATION)
    if sum(marks[tag] for tag in own) <= sum(words[tag] for tag in PUNCTUATION):
        return PUNCTUATION
    tags = " ".join(sorted(own.union(PUNCTUATION.intersection(words))))
    if conventions.scheme is Scheme.CORPUSSEARCH:
        on_note(f"punctuation is left out by the tags {tags}; --punctuation names others")
        return own | PUNCTUATION
    on_note(f"punctuation counts, as its tags are not Penn's; --punctuation {tags!r} leaves it out")
    return PUNCTUATION
