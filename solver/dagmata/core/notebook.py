"""Values that show themselves as pictures in a notebook."""

from collections.abc import Callable
from typing import Any, ClassVar


class Pictured:
    """A value that a notebook shows as its `dagmata.picture`."""

    __slots__ = ()

    renderer: ClassVar[Callable[[Any], str | None]]
    """Set by the package's ``__init__``, since drawing is a higher layer than the values."""

    def _repr_svg_(self) -> str | None:
        return Pictured.renderer(self)
