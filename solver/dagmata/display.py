"""Showing users' text safely, and results in notebooks."""

from importlib import import_module


def printable(text: str) -> str:
    """Spell out control characters, so that a label cannot steer a terminal or a renderer.

    >>> print(printable("a\\x1b[2Jb"))
    a\\x1b[2Jb
    """
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


class Pictured:
    """A value that a notebook shows as its `dagmata.picture`."""

    __slots__ = ()

    def _repr_svg_(self) -> str | None:
        # The notebook is the caller here, so this is no dependency of the data on drawing.
        svg: str | None = import_module("dagmata.draw.pictures").notebook_svg(self)
        return svg
