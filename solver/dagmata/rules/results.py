"""What a check finds."""

from dataclasses import dataclass, field
from typing import Protocol

from dagmata.core.results import Membership, Result
from dagmata.dags.graph import Graph


class GraphScorer(Protocol):
    """What can rank repairs, as a model of graphs does."""

    def log_probability(self, graph: Graph) -> float:
        """Return the natural logarithm of a graph's probability."""


@dataclass(frozen=True, slots=True)
class Edit:
    """Write ``new`` for ``old``, which is a ``role``, a ``label`` or an edge's ``target``.

    ``nodes`` names the node, or the two ends of the edge in the order in which they are written.
    """

    what: str
    old: str
    new: str
    nodes: tuple[str, ...]
    line: int | None


@dataclass(frozen=True, slots=True)
class Repair:
    """The fewest edits that mend a violation and cause no other; ``text`` puts them in words."""

    text: str
    edits: tuple[Edit, ...]

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class Violation:
    """A rule that is broken, where, and the likeliest repairs first.

    ``nodes`` are in the user's names. When no hidden sorts suit several rules together, ``rules``
    has them all, and ``rule`` the first. ``subject`` says what is at fault without lines,
    variables or word numbers, so it stays the same when those change.
    """

    rule: str
    nodes: tuple[str, ...]
    line: int | None
    message: str
    repairs: tuple[Repair, ...] = ()
    rules: tuple[str, ...] = ()
    subject: str = field(default="", repr=False)

    def __str__(self) -> str:
        return f"{self.rule}: {self.message}"


@dataclass(frozen=True, slots=True)
class CheckResult(Result):
    """One graph's violations, in the order of their lines, and the verdict.

    That is ``rejected`` if there is any, and ``unknown`` if a limit came before any was found.
    ``reason`` names a limit that was reached, so there may be more violations. In a condition the
    result is true when accepted and false when rejected, and raises when unknown.
    """

    id: str
    file: str | None
    line: int | None
    verdict: Membership = field(init=False)
    violations: tuple[Violation, ...] = ()
    reason: str | None = None

    def __post_init__(self) -> None:
        without_any = Membership.ACCEPTED if self.reason is None else Membership.UNKNOWN
        object.__setattr__(self, "verdict", Membership.REJECTED if self.violations else without_any)
