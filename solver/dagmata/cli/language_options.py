"""The options that the commands on bounded languages share."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Annotated

import typer

from dagmata.cli.options import RootMode
from dagmata.core.errors import InputError
from dagmata.core.limits import Budget
from dagmata.core.numbers import to_fraction
from dagmata.language.limits import MAX_GRAPHS

if TYPE_CHECKING:
    from dagmata.language.distribution import Geometric

_MAX_NODES = typer.Option(min=1, metavar="N", help="Take only the graphs of at most N nodes.")
MaxNodes = Annotated[int, _MAX_NODES]
MaybeMaxNodes = Annotated[int | None, _MAX_NODES]
MaxDegree = Annotated[
    int | None, typer.Option(min=0, metavar="D", help="The most edges at a node. Stars need it.")
]
MaxGraphs = Annotated[int, typer.Option(min=0, metavar="N", help="List at most N graphs.")]
Sizes = Annotated[
    str | None,
    typer.Option(
        metavar="SIZES", help="Chances of sizes: geometric, geometric:RATIO, or like 3=1/2,5=1/2."
    ),
]
GraphsFormat = Annotated[
    str | None,
    typer.Option(
        "--to",
        "--format",
        metavar="FORMAT",
        help="mrp or penman. By default the ending tells, else mrp.",
    ),
]


@dataclass(frozen=True)
class Language:
    """Which graphs are meant. The fields are keywords of the functions on bounded languages."""

    roots: RootMode = None
    max_degree: MaxDegree = None
    max_graphs: MaxGraphs = MAX_GRAPHS


def search_budget(timeout: float | None, seconds_to_write: float) -> Budget:
    """Return a limit that ends a search early enough to write what it found, at half at worst."""
    return Budget(timeout and max(timeout / 2, timeout - seconds_to_write))


def parse_assignments(
    texts: Iterable[str] | None, option: str, example: str
) -> dict[str, Fraction]:
    """Read options like ``t2=1/3``.

    >>> parse_assignments(["t2 = 0.5"], "--fix", "t2=1/3")
    {'t2': Fraction(1, 2)}
    """
    values: dict[str, Fraction] = {}
    for text in texts or ():
        name, _, number = map(str.strip, text.rpartition("="))
        if not name:
            raise InputError(f"write {option} like {example}, not {text!r}")
        if values.setdefault(name, to_fraction(number)) != to_fraction(number):
            raise InputError(f"{option} gives {name} two values")
    return values


def parse_size_chances(texts: Iterable[str] | None, option: str) -> dict[int, Fraction]:
    """Read options like ``3=1/2,5=1/4``."""
    pieces = [piece for text in texts or () for piece in text.split(",") if piece.strip()]
    chances: dict[int, Fraction] = {}
    for size, chance in parse_assignments(pieces, option, "3=1/2").items():
        if not size.isdecimal() or len(size) > 18:
            raise InputError(f"{option} needs a number of nodes before the =, not {size!r}")
        if chances.setdefault(int(size), chance) != chance:
            raise InputError(f"{option} gives {size} two values")
    return chances


def parse_sizes(text: str | None) -> "dict[int, Fraction] | Geometric | None":
    """Read ``--sizes``."""
    from dagmata.language.distribution import Geometric

    if text is None:
        return None
    name, colon, ratio = text.partition(":")
    if name.strip().lower() == "geometric":
        return Geometric(ratio) if colon else Geometric()
    if "=" not in text:
        raise InputError(
            f"write --sizes like geometric, geometric:1/3 or 3=1/2,5=1/2, not {text!r}"
        )
    return parse_size_chances([text], "--sizes")


def graphs_format(format: str | None, as_json: bool) -> str | None:
    """Return the format to write graphs in; MRP is JSON Lines already."""
    if as_json and format not in (None, "mrp"):
        raise InputError(f"--json writes MRP, so it cannot go with --to {format}")
    return "mrp" if as_json else format
