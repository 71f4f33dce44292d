"""Certificates as JSON: one file holds any number of claims about one automaton."""

import dataclasses
import json
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from enum import StrEnum
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from dagmata.certificates.data import Certificate, FiringSequence, PlanarDerivation, Step, Witness
from dagmata.core.errors import InputError
from dagmata.core.numbers import MAX_DIGITS, exact_text
from dagmata.formats.files import FilePath, read_lines, source_name, write_text
from dagmata.formats.kinds import Kind, identify, output_content

FORMAT = "dagmata-certificate"
VERSION = 1

_KINDS = {kind: kind.__name__.lower() for kind in get_args(Witness | Step)}
_KINDS |= {FiringSequence: "run", PlanarDerivation: "derivation"}
_LARGEST_PLAIN = 2**53
_INTEGER = re.compile(rf"-?[0-9]{{1,{MAX_DIGITS}}}")
_NOUNS = {str: "a string", bool: "true or false", list: "an array", dict: "an object"}
_fields: Callable[[type], dict[str, Any]] = cache(get_type_hints)


def format_certificates(certificates: Iterable[Certificate]) -> str:
    """Return JSON text with one claim to a line."""
    claims = ",\n".join(json.dumps(_encode(certificate)) for certificate in certificates)
    return f'{{"format": "{FORMAT}", "version": {VERSION}, "claims": [\n{claims}\n]}}\n'


def save_certificates(certificates: Iterable[Certificate], path: FilePath) -> None:
    """Write a certificate file, atomically."""
    output_content(path, Kind.CERTIFICATE)
    write_text(path, format_certificates(certificates))


def load_certificates(path: FilePath) -> list[Certificate]:
    """Read a certificate file. A malformed one raises `InputError`; nothing is verified here."""
    text = "\n".join(line for _, line in read_lines(identify(path, Kind.CERTIFICATE).path))
    try:
        return parse_certificates(text)
    except InputError as error:
        raise InputError(error.cause, source_name(path), error.line) from None


def parse_certificates(text: str) -> list[Certificate]:
    """Read certificates from JSON text."""
    if text.lstrip().startswith(("(", ";")):
        raise InputError("this is SMT-LIB, as a bounded proof is; give it to an SMT solver")
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats, parse_int=_integer)
    except json.JSONDecodeError as error:
        raise InputError(f"this is not JSON: {error.msg}", line=error.lineno) from None
    except RecursionError:
        raise InputError("this JSON is nested too deeply to be a certificate") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f'this is not a certificate: "format" must be "{FORMAT}"')
    if type(document.get("version")) is not int or document["version"] != VERSION:
        raise InputError(f"this release reads certificates of version {VERSION} only")
    claims = _decode(document.get("claims"), tuple[Certificate, ...], "claims")
    if not claims:
        raise InputError("the certificate makes no claim")
    return list(claims)


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members: dict[str, object] = {}
    for key, value in pairs:
        if key in members:
            raise InputError(f"the key {key[:40]!r} is given twice in one object")
        members[key] = value
    return members


def _integer(text: str) -> int:
    if len(text) > MAX_DIGITS:
        raise InputError(f"a number has more than {MAX_DIGITS:,} digits")
    return int(Decimal(text))


def _encode(value: Any) -> object:
    if dataclasses.is_dataclass(value):
        kind = {"kind": _KINDS[type(value)]} if type(value) in _KINDS else {}
        return kind | {name: _encode(getattr(value, name)) for name in _fields(type(value))}
    if isinstance(value, Mapping):
        return {key: _encode(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_encode(item) for item in value]
    # Many JSON tools round numbers past this size.
    return exact_text(value) if type(value) is int and abs(value) >= _LARGEST_PLAIN else value


def _decode(value: Any, hint: Any, place: str) -> Any:
    """Build a value of the annotated type; the depth is that of the types, not of the file."""
    if hint is int:
        if isinstance(value, str) and _INTEGER.fullmatch(value):
            return _integer(value)
        if type(value) is not int:
            raise InputError(f"{place} must be an integer")
        return value
    if hint in (str, bool):
        return _expect(value, hint, place)
    origin, parts = get_origin(hint), get_args(hint)
    if origin is UnionType:
        return None if value is None and NoneType in parts else _decode_choice(value, parts, place)
    if origin is Mapping:
        members = _expect(value, dict, place).items()
        return {
            _decode(k, parts[0], place): _decode(v, parts[1], f"{place}.{k}") for k, v in members
        }
    if origin is tuple:
        size = len(_expect(value, list, place))
        return _decode_array(value, parts[:1] * size if ... in parts else parts, place)
    if issubclass(hint, StrEnum):
        if value not in list(hint):
            raise InputError(f"{place} must be one of {', '.join(hint)}")
        return hint(value)
    fields = _fields(hint)
    if issubclass(hint, tuple):
        return hint(*_decode_array(value, tuple(fields.values()), place))
    if _expect(value, dict, place).keys() != fields.keys():
        raise InputError(f"{place} must have exactly the fields {', '.join(fields)}")
    return hint(*(_decode(value[name], part, f"{place}.{name}") for name, part in fields.items()))


def _decode_choice(value: Any, options: tuple[Any, ...], place: str) -> Any:
    if options[0] not in _KINDS:
        return _decode(value, options[0], place)
    fields = dict(_expect(value, dict, place))
    kind = fields.pop("kind", None)
    for option in options:
        if kind is not None and _KINDS.get(option) == kind:
            return _decode(fields, option, place)
    kinds = ", ".join(_KINDS[option] for option in options if option in _KINDS)
    raise InputError(f"{place}.kind must be one of {kinds}")


def _decode_array(value: Any, hints: tuple[Any, ...], place: str) -> tuple[Any, ...]:
    if len(_expect(value, list, place)) != len(hints):
        raise InputError(f"{place} must have {len(hints)} items")
    return tuple(_decode(item, hints[i], f"{place}[{i}]") for i, item in enumerate(value))


def _expect(value: Any, kind: type, place: str) -> Any:
    if type(value) is not kind:
        raise InputError(f"{place} must be {_NOUNS[kind]}")
    return value
