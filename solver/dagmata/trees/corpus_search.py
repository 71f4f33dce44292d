"""What in a CorpusSearch tree is no word: ids, notes, empty elements and lemmas."""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import lru_cache
from os.path import commonprefix

from dagmata.trees.tree import TRACE, Tree
from dagmata.trees.treebank import WRAPPERS


class Removed(StrEnum):
    """The things that cleaning takes out of trees, as its report calls them."""

    ID = "id"
    NOTE = "note"
    EMPTY = "empty element"
    LEMMA = "lemma"


NOTE_LABELS = frozenset({"CODE", "COMMENT", "METADATA", "VERSION", "ALT-ORTHO"})
"""Labels under which nothing is text. ``META`` is not one: it also holds headings."""

_FIELDS = frozenset({"AUTHOR", "TITLE", "DATE", "YEAR", "GENRE", "LEMMA", "INDEX", "CASE"})
_SPELLING = "ORTHO"
_NOTE_TAG = re.compile(r"LB$|CODING|RMV:")
_COMMENT = re.compile(r"\{[A-Z]+:.*\}$")
_STARRED = re.compile(r"\*[^*]+\*")
_STAR = re.compile(r"\*(?:[-=;].+)?$")
_ZERO = re.compile(r"0(?:[-=][1-9][0-9]*)?$")
_SYMBOL_TAG = re.compile(r"\W|SYM|PU|PON|NFP|(?:LS|FW|X|E_S)\b")
_NUMERAL_OR_NOUN = re.compile(r"NUM(?![A-Z]*P\b)|CARD|\b(?:CD|ORD)\b|^N(?:N|NP|PR)?S?\b")
_CLAUSE = re.compile(r"(?:IP|CP)-|FRAG|INTJP|multi-sentence")
_EXTENDED = re.compile(r".;[{*]")
_NAMED_EMPTY = re.compile(r"\*(?:T|ICH)\*-[0-9]+$|\*(?:con|pro|exp|arb)\*$")
_PHRASE = re.compile(r"W?(?:NP|ADVP|ADJP)(?:[-=;]|$)")
_MARK_AND_LEMMA = re.compile(r"^([^\w-]+)-\1$")
_LETTER = re.compile(r"\w")
_LEAST_SHARE_WITH_LEMMAS = 0.2


def shows_corpus_search(tree: Tree, has_traces: bool) -> bool:
    """Whether the tree has something that a Penn tree, or a parser's, does not.

    In a file that ``has_traces`` tagged as in Penn's, a leaf such as ``*pro*`` is a word.
    """
    labels, ranks = tree.labels, tree.ranks
    if labels[:2] == ("", "VERSION"):
        return True
    may_have_id = "ID" in labels and (labels[0] in WRAPPERS or _CLAUSE.match(labels[0]))
    if may_have_id and any(map(_is_id, tree.children)):
        return True
    for node in range(1, len(labels)):
        if ranks[node] and _EXTENDED.search(labels[node]):
            return True
        if ranks[node] or ranks[node - 1] != 1 or (tag := labels[node - 1]) == TRACE:
            continue
        word = labels[node]
        if tag == "CODE" and word.startswith(("<", "{")):
            return True
        if word == "0" and tag == "C" and labels[node - 2].startswith("CP-"):
            return True
        if (
            word.startswith(("*", "0"))
            and not has_traces
            and (_NAMED_EMPTY.match(word) or (_PHRASE.match(tag) and non_word(tag, word)))
        ):
            return True
    return False


def _is_id(tree: Tree) -> bool:
    return tree.label == "ID" and len(tree.ranks) == tree.ranks[0] + 1 > 1


@lru_cache(maxsize=1 << 16)
def non_word(tag: str, leaf: str) -> Removed | None:
    """Tell what a leaf is, if it is not a word.

    >>> [non_word(*pair) for pair in [("NUM", "0"), ("PUNC", "*"), ("N", "0-day")]]
    [None, None, None]
    >>> print(*{non_word(*pair) for pair in [("C", "0"), ("VB", "*"), ("NP-SBJ", "*pro*-D")]})
    empty element
    """
    if tag in ("ID", TRACE):
        return Removed.ID if tag == "ID" else Removed.EMPTY
    if tag in NOTE_LABELS or _NOTE_TAG.match(tag) or _COMMENT.match(leaf):
        return Removed.NOTE
    if not leaf.startswith(("*", "0")):
        return None
    if _SYMBOL_TAG.match(tag):
        is_empty = _NAMED_EMPTY.match(leaf)
    elif leaf[0] == "0":
        is_empty = None if _NUMERAL_OR_NOUN.search(tag) else _ZERO.match(leaf)
    else:
        is_empty = _STARRED.match(leaf) or _STAR.match(leaf)
    return Removed.EMPTY if is_empty or (leaf[0] == "*" and _PHRASE.match(tag)) else None


def with_notes_folded(tree: Tree) -> Tree:
    """Make each note or id one ``CODE`` or ``ID`` leaf, and ``(N (ORTHO w))`` into ``(N w)``."""
    labels, ranks = tree.labels, tree.ranks
    has_fields = _SPELLING in labels or "ALT-ORTHO" in labels
    new_labels: list[str] = []
    new_ranks: list[int] = []
    node = 0
    while node < len(labels):
        label, rank = labels[node], ranks[node]
        end = node + 1
        is_header = rank and label == "META" and (has_fields or _is_header(tree, node))
        if is_header or (rank and (label in NOTE_LABELS or label == "ID")):
            waiting = rank
            while waiting:
                waiting += ranks[end] - 1
                end += 1
            new_labels += "ID" if label == "ID" else "CODE", label
            new_ranks += 1, 0
        elif (label, rank) != (_SPELLING, 1):
            new_labels.append(label)
            new_ranks.append(rank)
        node = end
    return tree.reshaped(new_labels, new_ranks)


def _is_header(tree: Tree, node: int) -> bool:
    """Whether a ``META`` holds fields, or stands beside the sentence, and so is no text."""
    if tree.labels[node + 1] in _FIELDS:
        return True
    beside = [child.label for child in tree.children] if node == 1 and not tree.label else []
    return any(label not in NOTE_LABELS and label not in ("ID", "META") for label in beside)


def shows_lemmas(sentences: Iterable[Sequence[str]]) -> bool:
    """Whether a good part of the words are in sentences where every word has a dash inside."""
    words = dashed = 0
    for sentence in sentences:
        words += len(sentence)
        if all("-" in word[1:-1] for word in filter(_LETTER.search, sentence)):
            dashed += sum(map(bool, map(_LETTER.search, sentence)))
    return dashed > 1 and dashed >= _LEAST_SHARE_WITH_LEMMAS * words


def without_lemmas(leaves: Sequence[str], lemmas: bool) -> list[str]:
    """Return a sentence's words. A corpus may have ``lemmas`` in some of its texts only.

    Some corpora without lemmas still write a comma as ``,-,``.

    >>> without_lemmas(["e-mails-e-mail", "came-come", ".-."], True)
    ['e-mails', 'came', '.']
    >>> without_lemmas(["e-mails", "came", ".-."], True)
    ['e-mails', 'came', '.']
    """
    if lemmas:
        plain = [leaf for leaf in leaves if "-" not in leaf and _LETTER.search(leaf)]
        if not plain or 2 * len(plain) < sum(map(bool, map(_LETTER.search, leaves))):
            return list(map(_word_of, leaves))
    return [_MARK_AND_LEMMA.sub(r"\1", leaf) if "-" in leaf else leaf for leaf in leaves]


@lru_cache(maxsize=1 << 16)
def _word_of(leaf: str) -> str:
    dashes = [at for at in range(1, len(leaf) - 1) if leaf[at] == "-"]
    if len(dashes) < 2:
        return leaf[: dashes[0]] if dashes else leaf

    # A lemma starts as its word does, or else has as many dashes.
    def fit(place: int) -> tuple[int, int, int]:
        word, lemma = leaf[: dashes[place]].casefold(), leaf[dashes[place] + 1 :].casefold()
        shared = len(commonprefix([word.lstrip("$@"), lemma]))  # noqa: RUF071
        return min(shared, 2), -abs(2 * place + 1 - len(dashes)), place

    return leaf[: dashes[max(range(len(dashes)), key=fit)]]
