"""Saving pictures and plots."""

from typing import Any, Protocol

from dagmata.core.errors import InputError
from dagmata.core.limits import DEFAULT_TIMEOUT
from dagmata.formats.files import FilePath, atomic_output, format_suffix
from dagmata.formats.kinds import Kind, output_content


class Renderable(Protocol):
    """What `dagmata.picture` returns."""

    def render(self, format: str, timeout: Any, /) -> bytes: ...


def picture_format(path: FilePath, format: str | None = None) -> str:
    """Return the format given, else that of the file's ending, else DOT."""
    by_ending = output_content(path, Kind.PICTURE).format or format_suffix(path)[1:]
    return format or by_ending or "dot"


def save_picture(
    picture: Renderable,
    path: FilePath,
    format: str | None = None,
    *,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> None:
    """Write a picture atomically, in the format of the file's ending, else as DOT.

    Graphviz has ``timeout`` seconds, and then `TooCostlyError` is raised.
    """
    rendered = picture.render(picture_format(path, format), timeout)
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
