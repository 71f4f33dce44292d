"""Showing users' text safely."""

from collections.abc import Iterable

# No-break spaces and joiners belong to words, in French and Persian for instance.
_SPELLING = "\xa0\u202f\u200c\u200d"


def printable(text: str) -> str:
    """Spell out control characters, so that a label cannot steer a terminal or a renderer.

    >>> print(printable("a\\x1b[2Jb"))
    a\\x1b[2Jb
    """
    return _spelled_out(text, "\n\t")


def one_line(text: str) -> str:
    """Like `printable`, but spell out line breaks and tabs too, so that no line can be forged.

    >>> print(one_line("g1\\nfake: accepted"))
    g1\\nfake: accepted
    """
    return _spelled_out(text, "")


def _spelled_out(text: str, kept: str) -> str:
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or c in kept or c in _SPELLING else ascii(c)[1:-1] for c in text
    )


def either(words: Iterable[str]) -> str:
    """List alternatives.

    >>> either("abc"), either("a")
    ('a, b or c', 'a')
    """
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last


def abridged(items: Iterable[object], most: int = 10) -> str:
    """List the first few items on one line, and count the rest.

    >>> abridged("abcde", 2), abridged("ab", 2)
    ('a, b and 3 more', 'a, b')
    """
    listed = list(items)
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(one_line(str(item)) for item in listed[:most]) + more


def counted(count: int, noun: str) -> str:
    """Put a number before a regular noun."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
