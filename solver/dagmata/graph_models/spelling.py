"""The price of a label or a role that training never saw: it is spelled, letter by letter."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random

from dagmata.graph_models import tokens as t

_HISTORY = 3
_END = ""
_ASCII = 0.99
"""The share of the end and of printable ASCII, against all of Unicode, before any is counted."""
_PLAIN = (_END, *map(chr, range(0x21, 0x7F)))
_CODE_POINTS = 0x110000
_NOVELTY = 10
"""How much a fresh spelling weighs, where each unknown token earlier in the graph weighs 1."""


class Speller:
    """Witten-Bell letter n-grams of the known tokens, conditioned on not spelling one of those.

    ``earlier`` are the graph's tokens so far that had the same escape. One may come again, as in a
    Chinese restaurant process.
    """

    def __init__(self, known: Sequence[str]) -> None:
        self._known = known
        self._letters: dict[str, list[str]] = defaultdict(list)
        for token in known:
            for history, letter in _letters(token[0], t.text_of(token)):
                for context in _contexts(history):
                    self._letters[context].append(letter)
        self._counts = {context: Counter(seen) for context, seen in self._letters.items()}
        self._logs: dict[tuple[str, str], float] = {}
        self._taken: dict[str, tuple[frozenset[str], float]] = {}

    def log_probability(self, escape: str, token: str, earlier: int, repeats: int) -> float:
        """Return an unknown token's log-probability, if it is ``repeats`` of the ``earlier``."""
        _, taken = self._rivals(escape)
        weight = self._log_spelling(escape[0], t.text_of(token)) + math.log(_NOVELTY / (1 - taken))
        if repeats:
            weight = math.log(repeats + math.exp(weight))
        return weight - math.log(earlier + _NOVELTY)

    def draw(self, escape: str, earlier: Sequence[str], random: Random) -> str:
        """Draw an unknown token, given its escape."""
        if (place := random.randrange(len(earlier) + _NOVELTY)) < len(earlier):
            return earlier[place]
        while True:
            history = escape[0] + "\0" * _HISTORY
            while letter := self._draw_letter(history[0] + history[-_HISTORY:], random):
                history += letter
            if (text := history[1 + _HISTORY :]) not in self._rivals(escape)[0]:
                return escape[0] + text + escape[1:]

    def _rivals(self, escape: str) -> tuple[frozenset[str], float]:
        """Return the texts that are known in an escape's place, and the chance of spelling one."""
        if escape not in self._taken:
            groups = next(menu for menu in t.MENUS if escape[0] in menu)
            texts = [t.text_of(k) for k in self._known if k[0] in groups and k.endswith(escape[1:])]
            chance = sum(math.exp(self._log_spelling(escape[0], text)) for text in texts)
            self._taken[escape] = frozenset(texts), chance
        return self._taken[escape]

    def _log_spelling(self, group: str, text: str) -> float:
        total = 0.0
        for event in _letters(group, text):
            if event not in self._logs:
                self._logs[event] = math.log(self._chance(*event))
            total += self._logs[event]
        return total

    def _chance(self, history: str, letter: str) -> float:
        chance = (letter in _PLAIN) * _ASCII / len(_PLAIN)
        chance += (letter != _END) * (1 - _ASCII) / _CODE_POINTS
        for context in reversed(_contexts(history)):
            if counts := self._counts.get(context):
                seen = len(self._letters[context])
                chance = (counts[letter] + len(counts) * chance) / (seen + len(counts))
        return chance

    def _draw_letter(self, history: str, random: Random) -> str:
        for context in _contexts(history):
            if counts := self._counts.get(context):
                seen = self._letters[context]
                if (place := random.randrange(len(seen) + len(counts))) < len(seen):
                    return seen[place]
        if random.random() < _ASCII:
            return random.choice(_PLAIN)
        return chr(random.randrange(_CODE_POINTS))


def _letters(group: str, text: str) -> list[tuple[str, str]]:
    """Pair each letter, and the end, with its history: the group and the letters before it."""
    padded = "\0" * _HISTORY + text
    return [(group + padded[i : i + _HISTORY], text[i : i + 1]) for i in range(len(text) + 1)]


def _contexts(history: str) -> list[str]:
    """List ever shorter histories. The last one forgets the group too."""
    return [history[0] + history[start:] for start in range(1, _HISTORY + 2)] + [""]
