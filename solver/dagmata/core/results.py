"""The answers that a decision can end in."""

from enum import StrEnum
from typing import Any, ClassVar, NoReturn


class Verdict(StrEnum):
    """A string enum without a truth value, so that ``unknown`` never reads as yes or no."""

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"a verdict has no truth value; compare it, as in verdict == {self.value!r}"
        )


class Membership(Verdict):
    """Whether an automaton recognises a graph."""

    ACCEPTED = "accepted"
    REJECTED = "rejected"
    UNKNOWN = "unknown"


class Feasibility(Verdict):
    """Whether some weights make a language a distribution with full support."""

    FEASIBLE = "feasible"
    SUMMABLE = "summable"
    INFEASIBLE = "infeasible"
    EMPTY = "empty"
    UNKNOWN = "unknown"


class Result:
    """A value with a ``verdict``. In a condition, yes is true, no is false, and unknown raises.

    So does ``summable``, which leaves open whether the mass can be 1.
    """

    __slots__ = ()

    def __bool__(self: Any) -> bool:
        if self.verdict in ("unknown", Feasibility.SUMMABLE):
            raise TypeError(f"no verdict: {self.reason}")
        return self.verdict in (Membership.ACCEPTED, Feasibility.FEASIBLE)


class NoTruthValue:
    """A result that is no plain yes or no. In a condition it raises, and says what to test."""

    __slots__ = ()

    _test_instead: ClassVar[str]

    def __bool__(self) -> NoReturn:
        raise TypeError(f"{type(self).__name__} has no truth value; test {self._test_instead}")


class Cardinality(Verdict):
    """The answers about emptiness and finiteness."""

    EMPTY = "empty"
    NONEMPTY = "nonempty"
    FINITE = "finite"
    INFINITE = "infinite"
    UNKNOWN = "unknown"


class Convergence(Verdict):
    """Whether the weights of all graphs have a finite sum."""

    CONVERGES = "converges"
    DIVERGES = "diverges"
    UNKNOWN = "unknown"


class Answer(Verdict):
    """Yes, no, or neither shown."""

    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"


class Claim(Verdict):
    """What a certificate says: any `Feasibility` or `Cardinality` but ``unknown``."""

    FEASIBLE = "feasible"
    SUMMABLE = "summable"
    INFEASIBLE = "infeasible"
    EMPTY = "empty"
    NONEMPTY = "nonempty"
    FINITE = "finite"
    INFINITE = "infinite"
