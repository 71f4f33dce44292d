"""Cutting running text into words, spelled as a treebank spells them."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from dagmata.trees.sentence import Sentence
from dagmata.trees.tree import escape

# The tokeniser knows the rules for ASCII marks. Each stand-in keeps the length of the text.
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u201e\xab\xbb\xa0\u202f", '\'\'"""""00')
_DOUBLE_QUOTES = {'"', "\u201c", "\u201d", "\u201e", "\xab", "\xbb", "``", "''"}
_OPENING, _CLOSING = ("``", '"', "\u201c", "\xab"), ("''", '"', "\u201d", "\xbb")
_OTHER_SPELLINGS = {
    "[": ("-LSB-", "-LRB-"),
    "]": ("-RSB-", "-RRB-"),
    "{": ("-LCB-", "-LRB-"),
    "}": ("-RCB-", "-RRB-"),
    "\u2018": ("`", "'"),
    "\u2026": ("...",),
    "\u2013": ("--", "-"),
    "\u2014": ("--", "-"),
}
# Addresses, names such as AT&T and rows of stars, which the tokeniser would cut at each mark.
_UNBROKEN = re.compile(
    r"\b(?:https?://|www\.)[!#-&*-;=?-Z_a-z~]*[\w/]"
    r"|(?<![\w.+-])[\w.+-]++@[\w-]+(?:\.[\w-]+)+"
    r"|\b[A-Z]+&[A-Z]+\b|(?<!\S)\*{2,}(?!\S)",
    re.ASCII,
)
_INNER_HYPHEN = re.compile(r"(?<=\w)(-)(?=\w)")


class Tokenizer:
    """NLTK's Penn Treebank tokeniser, adapted to a treebank's ``counts`` of words."""

    def __init__(self, counts: Mapping[str, float]) -> None:
        self._counts = counts

    def sentence(self, text: str) -> Sentence:
        """Tokenise one sentence."""
        from nltk.tokenize import NLTKWordTokenizer

        text = " ".join(Sentence.of(text).words)
        # The tokeniser would leave marks from outside ASCII on their words.
        text = "".join(f" {char} " if _stands_alone(char) else char for char in text)
        plain = _UNBROKEN.sub(lambda found: "x" * len(found[0]), text.translate(_PLAIN))
        runs, end = list[list[tuple[str, bool]]](), 0
        for token in NLTKWordTokenizer().tokenize(plain):
            start = end
            while plain[start] == " ":
                start += 1
            if start > end or not runs:
                runs.append([])
            # Only quotes are rewritten: each becomes an opening or a closing pair.
            end = start + (1 if plain[start] == '"' else len(token))
            runs[-1].append((text[start:end], plain[start - 1 : start] in " ([{"))
        return Sentence([word for run in runs for word in self._words(run)])

    def _words(self, run: list[tuple[str, bool]]) -> list[str]:
        """Spell the tokens between two spaces. A word is not cut into a rarer one."""
        words = [word for token in run for word in self._spelled(*token)]
        whole = "".join(token for token, _ in run)
        counts = [self._counts.get(escape(word), 0) for word in (whole, *words)]
        return [whole] if counts[0] > min(counts[1:]) else words

    def _spelled(self, word: str, is_opening: bool) -> Iterator[str]:
        others: tuple[str, ...]
        if word in _DOUBLE_QUOTES:
            others = _OPENING if is_opening else _CLOSING
        else:
            others = (
                *_OTHER_SPELLINGS.get(word, ()),
                word.replace("\u2019", "'"),
                word.replace("'", "\u2019"),
            )
            others = ("`", *others) if word == "'" and is_opening else others
        stem, mark = word[:-1], word[-1]
        if escape(word) in self._counts or _UNBROKEN.fullmatch(word):
            yield word
        elif known := [other for other in others if other in self._counts]:
            yield max(known, key=self._counts.__getitem__) if word in _DOUBLE_QUOTES else known[0]
        elif mark == "." and stem in self._counts and stem.islower() and _may_end_sentence(stem):
            # The tokeniser parts only a line's last full stop. Most abbreviations have a capital.
            yield from (stem, mark)
        else:
            yield from _INNER_HYPHEN.split(word) if self._splits_hyphens else [word]

    @cached_property
    def _splits_hyphens(self) -> bool:
        joined = sum(n for word, n in self._counts.items() if _INNER_HYPHEN.search(word))
        return self._counts.get("-", 0) > joined

    def looks_untokenized(self, words: Sequence[str]) -> bool:
        """Tell whether all of a line's punctuation clings to words, unlike the treebank's."""
        if any(all(map(_is_mark, word)) for word in words):
            return False
        # Treebanks do leave the mark on a lone exclamation or abbreviation.
        if len(words) == 1 and words[0][-1] in ".!?":
            return False
        for at, word in enumerate(words, 1):
            stem, mark = word[:-1], word[-1]
            if _is_mark(mark) and mark in self._counts and word not in self._counts:
                is_stop = at == len(words) and _may_end_sentence(stem)
                if is_stop if mark == "." else mark not in "-'\u2019/%":
                    return True
        return False


def _may_end_sentence(stem: str) -> bool:
    # Initials, abbreviations and ordinal numbers keep their full stops.
    return len(stem) > 1 and stem[-3:].isalpha()


def _is_mark(char: str) -> bool:
    return unicodedata.category(char).startswith("P")


def _stands_alone(char: str) -> bool:
    is_joiner = char in "\xb7\u05f3\u05f4\u2010\u2011"
    is_apart = _is_mark(char) or unicodedata.category(char) == "Sc"
    return not char.isascii() and is_apart and ord(char) not in _PLAIN and not is_joiner
