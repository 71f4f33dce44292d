"""The tables of a rule file, read with errors that name the table, the key and the line."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, NoReturn, TypeVar

from dagmata.core.errors import InputError
from dagmata.dags.labels import composed
from dagmata.rules.rule_set import unknown

Value = TypeVar("Value")

_TYPES = {bool: "true or false", int: "a whole number", str: "a text in quotes", dict: "a table"}


@dataclass(frozen=True)
class TomlTable:
    """A TOML table, and the keys that lead to it in a file of these lines."""

    entries: dict[str, Any]
    source: str
    lines: list[str]
    path: tuple[str, ...] = ()

    def __contains__(self, key: str) -> bool:
        return key in self.entries

    def fail(self, key: str | None, cause: str, near: str | None = None) -> NoReturn:
        """Raise an error about a key, or about the table, on the line of the key ``near``."""
        path = (*self.path, key) if key else self.path
        owner = {"rules": "rule", "kinds": "kind"}.get(path[0]) if len(path) > 1 else None
        keys = ".".join(path[2:] if owner else path)
        place = ", ".join(filter(None, [owner and f"{owner} {path[1]}", keys and f"key {keys}"]))
        line = self._line((*path, near) if near else path)
        raise InputError(f"{place}: {cause}" if place else cause, self.source, line)

    def _line(self, path: tuple[str, ...]) -> int | None:
        """Follow the keys down the text, since the TOML parser keeps no places."""
        line = None
        for key in path:
            name = re.compile(rf"""^[^#]*?(?<![\w-])["']?{re.escape(key)}["']?\s*[=.\]]""")
            below = range(line or 1, len(self.lines) + 1)
            line = next((n for n in below if name.match(self.lines[n - 1])), line)
        return line

    def allow(self, keys: Collection[str]) -> None:
        """Refuse any other key."""
        for key in (key for key in self.entries if key not in keys):
            self.fail(None, f"there is no key {unknown(key, keys)}", near=key)

    def get(self, key: str, kind: type[Value]) -> Value | None:
        """Return a value of one type, or None if the key is absent."""
        value = self.entries.get(key)
        if value is not None and type(value) is not kind:
            self.fail(key, f"expected {_TYPES[kind]}, not {_shown(value)}")
        return value

    def word(self, key: str, words: Collection[str]) -> str | None:
        """Return one of a few words."""
        value = self.get(key, str)
        if value is not None and value not in words:
            self.fail(key, f"there is no choice {unknown(value, words)}")
        return value

    def count(self, key: str, most: int) -> int | None:
        """Return a number from 0 up to ``most``."""
        value = self.get(key, int)
        if value is not None and not 0 <= value <= most:
            self.fail(key, f"expected a number from 0 to {most:,}, not {value}")
        return value

    def items(self, key: str) -> list[Any]:
        """Return a list, of which a single item may stand alone."""
        value = self.entries.get(key, [])
        if value == [] and key in self:
            self.fail(key, "the list is empty")
        return value if isinstance(value, list) else [value]

    def texts(self, key: str) -> tuple[str, ...]:
        """Return a text or a list of them."""
        for item in (item for item in self.items(key) if not isinstance(item, str)):
            self.fail(key, f"expected a text in quotes, or a list of them, not {_shown(item)}")
        return tuple(map(composed, self.items(key)))

    def inner(self, key: str, value: object = None) -> "TomlTable":
        """Return the table under a key, or a value that was found there."""
        entries = self.entries.get(key, {}) if value is None else value
        if not isinstance(entries, dict):
            self.fail(key, f"expected a table, not {_shown(entries)}")
        return replace(self, entries=entries, path=(*self.path, key))

    def tables(self) -> Iterator[tuple[str, "TomlTable"]]:
        """Yield each key with the table under it."""
        return ((key, self.inner(key)) for key in self.entries)


def _shown(value: object) -> str:
    if isinstance(value, dict | list):
        return "a table" if isinstance(value, dict) else "a list"
    return str(value).lower() if isinstance(value, bool) else repr(value)[:40]
