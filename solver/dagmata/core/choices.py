"""Arguments that take one of a few words."""

from enum import StrEnum
from typing import NoReturn

from dagmata.core.errors import InputError


class Choice(StrEnum):
    """A string enum that answers a wrong word by listing the right ones."""

    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        *others, last = (repr(member.value) for member in cls)
        raise InputError(f"expected {', '.join(others)} or {last}, not {value!r}")
