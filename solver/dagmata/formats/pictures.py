"""Saving pictures and plots."""

from typing import Any, Protocol

from dagmata.errors import InputError
from dagmata.formats.files import FilePath, atomic_output, format_suffix
from dagmata.formats.kinds import Kind, output_content


class Renderable(Protocol):
    """What `dagmata.picture` returns."""

    def render(self, format: str, /) -> bytes: ...


def save_picture(picture: Renderable, path: FilePath, format: str | None = None) -> None:
    """Write a picture atomically, in the format of the file's ending, else as DOT."""
    by_ending = output_content(path, Kind.PICTURE).format or format_suffix(path)[1:]
    rendered = picture.render(format or by_ending or "dot")
    with atomic_output(path) as stream:
        stream.write(rendered)


def plot_format(path: FilePath) -> str:
    """Return the format that a plot's file asks for."""
    format = output_content(path, Kind.PICTURE).format
    if format is None or format == "dot":
        raise InputError("a plot's file must end in .png, .svg or .pdf", str(path))
    return format


def save_plot(figure: Any, path: FilePath) -> None:
    """Write a matplotlib figure atomically, as the ``.png``, ``.svg`` or ``.pdf`` that is named."""
    format = plot_format(path)
    with atomic_output(path) as stream:
        figure.savefig(stream, format=format, dpi=150)
