"""Certificates rebuilt from their type annotations, out of plain values that nobody else holds.

Reading a file and checking a certificate both start here. Floats round, NumPy's integers wrap
around, and a subclass can answer a comparison as it likes, so types must match exactly.
"""

import re
from collections.abc import Mapping
from decimal import Decimal
from enum import StrEnum
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from dagmata.certificates.data import KINDS
from dagmata.core.errors import InputError
from dagmata.core.numbers import MAX_DIGITS

_INTEGER = re.compile(rf"-?[0-9]{{1,{MAX_DIGITS}}}")
_NOUNS = {int: "an integer", bool: "true or false", list: "an array", dict: "an object"}


def rebuilt(value: Any, hint: Any, place: str, stored: bool = False) -> Any:
    """Return a copy of the annotated type, or raise `InputError` with the place of what is wrong.

    A ``stored`` value comes from JSON, where an integer may be a string of digits. The depth of the
    recursion is that of the types, not of the value.
    """
    if type(value) is hint and (hint is str or hint is int or hint is bool):
        return value
    if hint is str:
        _require(issubclass(type(value), str), value, place, "a string")
        return str.__str__(value)
    if hint is int or hint is bool:
        if stored and hint is int and type(value) is str and _INTEGER.fullmatch(value):
            return int(Decimal(value))
        return _exactly(value, place, hint)
    origin, parts = _parts(hint)
    if origin is UnionType:
        if value is None and NoneType in parts:
            return None
        return rebuilt(*_chosen(value, parts, place), place, stored)
    if origin is Mapping:
        _require(isinstance(value, Mapping), value, place, "an object")
        keyed = ((rebuilt(key, parts[0], place, stored), item) for key, item in value.items())
        return {key: rebuilt(item, parts[1], f"{place}.{key}", stored) for key, item in keyed}
    if origin is tuple:
        items = _exactly(value, place, list, tuple, hint)
        hints = parts[:1] * len(items) if parts[-1] is ... else parts
        if len(items) != len(hints):
            raise InputError(f"{place} must have {len(hints)} items")
        copy = [rebuilt(items[i], part, f"{place}[{i}]", stored) for i, part in enumerate(hints)]
        return hint(*copy) if isinstance(hint, type) else tuple(copy)
    if origin is StrEnum:
        if not (type(value) is hint or (type(value) is str and value in parts)):
            raise InputError(f"{place} must be one of {', '.join(parts)}")
        return hint(value)
    given = vars(value) if type(value) is hint else _exactly(value, place, dict)
    if given.keys() != parts.keys():
        odd = [f"{str(key)[:40]!r} is unknown" for key in given if key not in parts]
        odd += (f"{name!r} is missing" for name in parts if name not in given)
        raise InputError(f"{place} must have exactly the fields {', '.join(parts)}; {odd[0]}")
    return hint(*(rebuilt(given[name], parts[name], f"{place}.{name}", stored) for name in parts))


@cache
def _parts(hint: Any) -> tuple[Any, Any]:
    """Return what sort of type this is, and its parts: types, words, or a dataclass's fields."""
    if origin := get_origin(hint):
        return origin, get_args(hint)
    if issubclass(hint, StrEnum):
        return StrEnum, tuple(hint)
    fields = get_type_hints(hint)
    return (tuple, tuple(fields.values())) if issubclass(hint, tuple) else (None, fields)


def _chosen(value: Any, options: tuple[Any, ...], place: str) -> tuple[Any, Any]:
    """Return a member of a union and its type; an object names that by its ``kind``."""
    if options[0] not in KINDS:
        return value, options[0]
    kinds = {KINDS[option]: option for option in options if option in KINDS}
    if type(_exactly(value, place, dict, *kinds.values())) is not dict:
        return value, type(value)
    fields = dict(value)
    if type(kind := fields.pop("kind", None)) is not str or kind not in kinds:
        raise InputError(f"{place}.kind must be one of {', '.join(kinds)}")
    return fields, kinds[kind]


def _exactly(value: Any, place: str, *types: Any) -> Any:
    # By identity, since a metaclass can make a type equal to any other.
    if type(value) is not types[0]:
        _require(any(type(value) is kind for kind in types), value, place, _NOUNS[types[0]])
    return value


def _require(condition: bool, value: object, place: str, wanted: str) -> None:
    if not condition:
        raise InputError(f"{place} must be {wanted}, not of type {type(value).__name__}")
