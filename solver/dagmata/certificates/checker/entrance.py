"""The checker's own copy of a certificate, made of plain values that nobody else can change.

Floats round and NumPy's integers wrap around, and a subclass can answer a comparison as it likes.
"""

from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from dagmata.certificates.checker.faults import Fault
from dagmata.certificates.data import Certificate

Copier = Callable[[Any], Any]


def plain_copy(certificate: Certificate) -> Certificate:
    """Return a copy in which every part has exactly its annotated type, or raise `Fault`."""
    copy: Certificate = _copier(Certificate)(certificate)
    return copy


def _wrong(value: object, wanted: str) -> Fault:
    return Fault(f"the certificate has a {type(value).__name__} in place of {wanted}")


def _exactly(value: Any, *kinds: type) -> Any:
    # Identity, since a metaclass can make a type equal to any other.
    for kind in kinds:
        if type(value) is kind:
            return value
    raise _wrong(value, " or ".join(kind.__name__ for kind in kinds))


def _text(value: Any) -> str:
    if not issubclass(type(value), str):
        raise _wrong(value, "str")
    return str.__str__(value)


@cache
def _copier(hint: Any) -> Copier:
    origin, parts = get_origin(hint), get_args(hint)
    if hint is str:
        return _text
    if hint in (int, bool, NoneType):
        return lambda value: _exactly(value, hint)
    if origin is UnionType:
        options = {part: _copier(part) for part in parts}
        return lambda value: options[type(_exactly(value, *parts))](value)
    if origin is Mapping:
        return lambda value: _mapping(value, _copier(parts[0]), _copier(parts[1]))
    if origin is tuple and ... in parts:
        item = _copier(parts[0])
        return lambda value: tuple(map(item, _exactly(value, tuple, list)))
    if origin is tuple:
        return lambda value: tuple(_items(_exactly(value, tuple, list), parts))
    if issubclass(hint, StrEnum):
        return lambda value: _member(_exactly(value, hint, str), hint)
    fields = get_type_hints(hint)
    hints = tuple(fields.values())
    if issubclass(hint, tuple):
        return lambda value: hint(*_items(_exactly(value, hint, tuple, list), hints))
    return lambda value: hint(*_items([getattr(_exactly(value, hint), f) for f in fields], hints))


def _mapping(value: Any, key: Copier, item: Copier) -> dict[Any, Any]:
    if not isinstance(value, Mapping):
        raise _wrong(value, "a mapping")
    return {key(k): item(v) for k, v in value.items()}


def _items(values: Any, hints: tuple[Any, ...]) -> list[Any]:
    if len(values) != len(hints):
        raise Fault(f"the certificate has {len(values)} items in place of {len(hints)}")
    return [_copier(hint)(value) for value, hint in zip(values, hints, strict=True)]


def _member(word: str, choices: type[StrEnum]) -> StrEnum:
    if word not in list(choices):
        raise Fault(f"{word!r} is not one of {', '.join(choices)}")
    return choices(word)
