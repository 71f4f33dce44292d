"""How PENMAN spells symbols and constants, which AMR's labels follow in every format."""

import json
import re

STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
SEPARATORS = r' \t\r\n\v\f\ufeff"()/:~'
"""What ends a symbol. Joined files can have a byte order mark anywhere."""

_SYMBOL = re.compile(rf"(?!#)[^{SEPARATORS}\0]+")
_STRING = re.compile(rf"(?![^\r\n\0]*+.){STRING}", re.DOTALL)
_BARE = re.compile(
    r"[-+]|[-+]?\.?[0-9][0-9.]*(?:[eE][-+]?[0-9]+)?|imperative|expressive|interrogative"
)
# The banks quote the -1 that means "last", though they leave other negative numbers bare.
_RANK_ROLES = ("value", "li")
_RANK_FROM_THE_END = re.compile("-[1-9]")
_to_json = json.JSONEncoder(ensure_ascii=False).encode


def is_symbol(text: str) -> bool:
    """Tell whether PENMAN can write the text without quotes."""
    return _SYMBOL.fullmatch(text) is not None


def is_string(text: str) -> bool:
    """Tell whether the text is one quoted string, on one line."""
    return text[:1] == '"' and _STRING.fullmatch(text) is not None


def quote(text: str) -> str:
    """Put the text in quotes, with escapes."""
    return _to_json(text)


def amr_label(value: str, role: str | None = None) -> str:
    """Spell a value as AMR banks do: in quotes, unless it is a number, a sign or a mode.

    >>> print(*map(amr_label, ["Ann", "6:30", "-", "2.5", "imperative"]))
    "Ann" "6:30" - 2.5 imperative
    """
    if role in _RANK_ROLES and _RANK_FROM_THE_END.fullmatch(value):
        return quote(value)
    return value if _BARE.fullmatch(value) or is_string(value) else quote(value)


def amr_value(label: str) -> str:
    """Take the quotes and escapes off a constant."""
    if not is_string(label):
        return label
    if "\\" not in label:
        return label[1:-1]
    try:
        return str(json.loads(label, strict=False).encode().decode())
    except ValueError:
        return label[1:-1]  # PENMAN allows any escape, and gives most no meaning.
