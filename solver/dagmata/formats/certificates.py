"""Certificates as JSON: one file holds any number of claims about one automaton."""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from dagmata.certificates.data import KINDS, Certificate
from dagmata.certificates.plain_values import rebuilt
from dagmata.core.errors import InputError
from dagmata.core.numbers import MAX_DIGITS, exact_text
from dagmata.formats.files import FilePath, read_lines, source_name, write_text
from dagmata.formats.kinds import Kind, identify, output_content

FORMAT = "dagmata-certificate"
VERSION = 1

_LARGEST_PLAIN = 2**53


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
    claims = rebuilt(document.get("claims"), tuple[Certificate, ...], "claims", stored=True)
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
        kind = {"kind": KINDS[type(value)]} if type(value) in KINDS else {}
        return kind | {name: _encode(part) for name, part in vars(value).items()}
    if isinstance(value, Mapping):
        return {key: _encode(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_encode(item) for item in value]
    # Many JSON tools round numbers past this size.
    return exact_text(value) if type(value) is int and abs(value) >= _LARGEST_PLAIN else value
