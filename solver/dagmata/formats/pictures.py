"""Saving pictures and plots."""

from typing import Any, Protocol

from dagmata.errors import InputError
from dagmata.formats.files import FilePath, atomic_output, format_suffix


class Renderable(Protocol):
    """What `dagmata.picture` returns."""

    def render(self, format: str, /) -> bytes: ...


def save_picture(picture: Renderable, path: FilePath, format: str | None = None) -> None:
    """Write a picture atomically, in the format of the file's ending, else as DOT."""
    rendered = picture.render(format or format_suffix(path)[1:] or "dot")
    with atomic_output(path) as stream:
        stream.write(rendered)


def save_plot(figure: Any, path: FilePath) -> None:
    """Write a matplotlib figure atomically, as the ``.png``, ``.svg`` or ``.pdf`` that is named."""
    format = format_suffix(path)[1:]
    if format not in ("png", "svg", "pdf"):
        raise InputError("a plot's file must end in .png, .svg or .pdf", str(path))
    with atomic_output(path) as stream:
        figure.savefig(stream, format=format, dpi=150)
