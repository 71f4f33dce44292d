"""Certificates as JSON: one file holds any number of claims about one automaton."""

import dataclasses
import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from hashlib import sha256
from typing import Any, NamedTuple

from dagmata.certificates.bounded import AnyCertificate, BoundedCertificate
from dagmata.certificates.data import KINDS, SINCE_VERSION, Certificate
from dagmata.certificates.plain_values import rebuilt
from dagmata.core.errors import InputError
from dagmata.core.numbers import MAX_DIGITS, exact_text
from dagmata.core.text import abridged
from dagmata.formats.files import FilePath, read_lines, source_name, write_text
from dagmata.formats.kinds import CLAIMS_COMMENT, Kind, identify, output_content

FORMAT = "dagmata-certificate"
VERSIONS = (1, 2)

_LARGEST_PLAIN = 2**53


class CertificateFile(NamedTuple):
    """A file's claims, and words for whatever else it holds."""

    claims: list[AnyCertificate]
    unread: list[str]


def format_certificates(certificates: Iterable[AnyCertificate]) -> str:
    """Return JSON text with one claim to a line, in the earliest version that has all its steps."""
    certificates = list(certificates)
    claims = ",\n".join(json.dumps(_encode(certificate)) for certificate in certificates)
    return (
        f'{{"format": "{FORMAT}", "version": {_version(certificates)}, "claims": [\n{claims}\n]}}\n'
    )


def save_certificates(certificates: Iterable[AnyCertificate], path: FilePath) -> None:
    """Write a certificate file, atomically."""
    output_content(path, Kind.CERTIFICATE)
    write_text(path, format_certificates(certificates))


def with_claims(script: str, certificates: Sequence[BoundedCertificate]) -> str:
    """Return SMT-LIB under a comment that holds the claims of its refutations, if it has any."""
    if not certificates:
        return script
    claims = list(map(_encode, certificates))
    document = {"format": FORMAT, "version": _version(certificates), "claims": claims}
    return f"{CLAIMS_COMMENT}{json.dumps(document | {'script': _digest(script)})}\n{script}"


def load_certificates(path: FilePath) -> list[AnyCertificate]:
    """Read a certificate file. A malformed one raises `InputError`; nothing is verified here.

    Keys beside the claims, which nothing checks, get a warning.
    """
    claims, unread = read_certificate_file(path)
    for part in unread:
        warnings.warn(f"{source_name(path)}: not checked: {part}", stacklevel=2)
    return claims


def read_certificate_file(path: FilePath) -> CertificateFile:
    """Read a JSON file, or the claims in the first comment of an SMT-LIB file."""
    text = "\n".join(line for _, line in read_lines(identify(path, Kind.CERTIFICATE).path))
    first, _, script = text.lstrip().partition("\n")
    try:
        if not first.startswith(CLAIMS_COMMENT):
            return _from_json(text)
        claims, unread = _from_json(first.removeprefix(CLAIMS_COMMENT), _digest(script))
        return CertificateFile(claims, [*unread, "the file's SMT-LIB, which is for other solvers"])
    except InputError as error:
        raise InputError(error.cause, source_name(path), error.line) from None


def parse_certificates(text: str) -> list[AnyCertificate]:
    """Read certificates from JSON text."""
    return _from_json(text).claims


def _version(certificates: Iterable[AnyCertificate]) -> int:
    steps = (step for c in certificates if isinstance(c, Certificate) for step in c.steps)
    return max((SINCE_VERSION.get(type(step), 1) for step in steps), default=1)


def _digest(script: str) -> str:
    return sha256(" ".join(script.split()).encode()).hexdigest()


def _from_json(text: str, digest: str | None = None) -> CertificateFile:
    if text.lstrip().startswith(("(", ";")):
        raise InputError("this is SMT-LIB without a claim for `verify`; give it to an SMT solver")
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats, parse_int=_integer)
    except json.JSONDecodeError as error:
        raise InputError(f"this is not JSON: {error.msg}", line=error.lineno) from None
    except RecursionError:
        raise InputError("this JSON is nested too deeply to be a certificate") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f'this is not a certificate: "format" must be "{FORMAT}"')
    if type(document.get("version")) is not int or document["version"] not in VERSIONS:
        raise InputError(f"this release reads certificates up to version {VERSIONS[-1]} only")
    if digest and document.pop("script", None) != digest:
        raise InputError("the SMT-LIB has been changed or cut short since it was written")
    claims = document.get("claims")
    if type(claims) is not list or not claims:
        raise InputError('the certificate makes no claim: "claims" must be an array of them')
    for number, claim in enumerate(claims):
        kind = BoundedCertificate if type(claim) is dict and "max_nodes" in claim else Certificate
        claims[number] = rebuilt(claim, kind, f"claims[{number}]", stored=True)
    if (needed := _version(claims)) > document["version"]:
        raise InputError(f"this has a step of version {needed}, but names an earlier version")
    others = [repr(key[:40]) for key in document if key not in ("format", "version", "claims")]
    return CertificateFile(claims, [f"the unknown keys {abridged(others)}"] if others else [])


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
