"""Tokens: the choices that build a spanning tree, spelled so that they sort as they are drawn.

A token's first character is its group. A label follows it; so does a role, and then its way.
"""

import re
from functools import lru_cache

TOP, PIECE, LAST_PIECE = "a", "b", "c"
"""What the root above a graph can do: lead to a top, or to a part without one, or stop."""
ROLE, STOP = "d", "e"
"""What a concept can do: take an edge, or stop."""
FRAME, WORD = "f", "g"
"""The groups of concepts."""
STRING, NUMBER, SYMBOL = "h", "i", "j"
"""The groups of constants."""

MENUS = (TOP, PIECE, LAST_PIECE), (ROLE, STOP), (FRAME, WORD), (STRING, NUMBER, SYMBOL)
"""The groups among which each choice is made."""

FIXED = TOP, PIECE, LAST_PIECE, STOP
"""The tokens that have no text."""

CHILD, CONSTANT, POINTER, PARENT = WAYS = "\1", "\2", "\3", "\4"
"""An edge goes to a new concept, a constant or any concept, or it comes from a new concept."""

_MARKS = {POINTER: "*", PARENT: "-of"}
_IN_WORDS = {
    TOP: "a top",
    PIECE: "a piece without a top",
    LAST_PIECE: "no more pieces",
    STOP: "no more edges",
    FRAME: "a new frame",
    WORD: "a new concept",
    STRING: "a new string",
    NUMBER: "a new number",
    SYMBOL: "a new constant",
}
_SENSE = re.compile(r"-\d\d+\Z")
_NUMBER = re.compile(r"[-+]?\.?\d")


@lru_cache(maxsize=1 << 14)
def concept_token(label: str) -> str:
    """Return the token of a node that is no constant."""
    return (FRAME if _SENSE.search(label) else WORD) + label


def constant_token(label: str) -> str:
    """Return the token of a constant."""
    return (STRING if label[:1] == '"' else NUMBER if _NUMBER.match(label) else SYMBOL) + label


def role_token(role: str | None, way: str) -> str:
    """Return the token of an edge, whose role has no colon, or is None if the edge is bare."""
    return ROLE + way if role is None else f"{ROLE}:{role}{way}"


def is_token(text: str) -> bool:
    """Tell whether a text is spelled as a token."""
    return text[-1] in WAYS if text[:1] == ROLE else text in FIXED or FRAME <= text[:1] <= SYMBOL


def role_of(token: str) -> str | None:
    """Undo `role_token`, but for the way."""
    return token[2:-1] if len(token) > 2 else None


def text_of(token: str) -> str:
    """Return a token without its group and its way."""
    return token[1:-1] if token[0] == ROLE else token[1:]


def shown(token: str) -> str:
    """Write a token for a reader. A pointer has a star.

    >>> [shown(role_token("ARG0", way)) for way in WAYS], shown(concept_token("go-02"))
    ([':ARG0', ':ARG0', ':ARG0*', ':ARG0-of'], 'go-02')
    """
    if token[0] == ROLE:
        return (text_of(token) or "an edge") + _MARKS.get(token[-1], "")
    return _IN_WORDS.get(token, token[1:])
