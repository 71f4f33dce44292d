"""Arguments that take one of a few words."""

from enum import StrEnum
from typing import NoReturn

from dagmata.core.errors import InputError
from dagmata.core.text import either


class Choice(StrEnum):
    """A string enum that answers a wrong word by listing the right ones."""

    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        raise InputError(f"expected {either(repr(each.value) for each in cls)}, not {value!r}")
