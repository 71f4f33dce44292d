"""What a proof about a whole language consists of. The checker gives the parts meaning.

A *witness* shows that certain graphs exist. *Steps* show that others do not: they narrow down a
control graph, of *phases* and *moves*, in which every accepting firing sequence is a path.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, get_args

from dagmata.core.results import Claim
from dagmata.dags.automaton import Roots
from dagmata.dags.lowering.paths import PlainRule


class Move(NamedTuple):
    """Firing the rule at a position of `Certificate.rules` leads from one phase to another."""

    source: int
    rule: int
    target: int


@dataclass(frozen=True)
class FiringSequence:
    """Rules that fire in this order from the empty frontier back to it."""

    rules: tuple[PlainRule, ...]


@dataclass(frozen=True)
class Pump:
    """The sequences u0 v1^n u1 ... vm^n um for every n from 1; ``parts`` is u0, v1, u1 and so on.

    For factorial growth, ``state`` piles up in the first ``mark`` loops and later ones join it.
    """

    parts: tuple[tuple[PlainRule, ...], ...]
    state: str | None = None
    mark: int = 0


@dataclass(frozen=True)
class Flow:
    """How often each rule fires, up to a multiple, with many roots; ``loop`` can be added at will.

    It stands for graphs that may be far too large to write down.
    """

    counts: tuple[tuple[PlainRule, int], ...]
    loop: tuple[tuple[PlainRule, int], ...] = ()


@dataclass(frozen=True)
class PlanarDerivation:
    """Planar rules, each with the position in the frontier at which it applies."""

    rewrites: tuple[tuple[PlainRule, int], ...]


@dataclass(frozen=True)
class Potential:
    """A number for each open edge, by state, plus one for the phase; 0 where none is given."""

    states: Mapping[str, int]
    phases: Mapping[int, int]


@dataclass(frozen=True)
class Siphon:
    """States that no rule writes without reading one (``backward``: reads without writing one)."""

    states: tuple[str, ...]
    backward: bool


@dataclass(frozen=True)
class Discard:
    """A potential that never falls. A move that gains more than a whole path does is never made."""

    potential: Potential


@dataclass(frozen=True)
class Branch:
    """Two cases: the paths that make this move, and then those that do not."""

    move: Move


@dataclass(frozen=True)
class Track:
    """New phases: an old one, and the exact number of open edges in some of the states."""

    backward: bool
    phases: tuple[tuple[int, Mapping[str, int]], ...]
    moves: tuple[Move, ...]


@dataclass(frozen=True)
class Observe:
    """New phases: an old one, and the value of a potential; its remainder, given a modulus."""

    potential: Potential
    modulus: int
    phases: tuple[tuple[int, int], ...]
    moves: tuple[Move, ...]


@dataclass(frozen=True)
class Cover:
    """Frontiers that are never reached (``backward``: never closed), nor any with more edges.

    They are those of the ``basis``, each a phase and its open edges, and those at which one of the
    ``potentials``, which never rise, is positive. A move that needs such a frontier is never made.
    """

    backward: bool
    basis: tuple[tuple[int, Mapping[str, int]], ...]
    potentials: tuple[Potential, ...]


@dataclass(frozen=True)
class Ceiling:
    """Potentials that cannot rise on the way to some phases, and cannot fall after them.

    Their sum bounds, at those phases, the open edges of each state on which it is positive.
    """

    phases: tuple[int, ...]
    before: Potential
    after: Potential


@dataclass(frozen=True)
class Bound:
    """Closes a case with one root: in each state, the open edges or the later joins are few."""

    potential: Potential
    ceilings: tuple[Ceiling, ...]


@dataclass(frozen=True)
class Hubs:
    """A `Bound` for repeats, which spares the edges of the few nodes that have a gaining move.

    Only the paths that spell those nodes, the hubs, write the ``states``.
    """

    potential: Potential
    ceilings: tuple[Ceiling, ...]
    states: tuple[str, ...]


@dataclass(frozen=True)
class Rank:
    """Closes a case: no graph has more edges than nodes.

    For each rule, ``scale`` times (degree - 2), plus its outputs' numbers, less its inputs', is at
    most 0. Where it is always negative the language is finite.
    """

    scale: int
    states: Mapping[str, int]


Witness = FiringSequence | Pump | Flow | PlanarDerivation
Step = Siphon | Discard | Branch | Track | Observe | Cover | Bound | Hubs | Rank

KINDS = {kind: kind.__name__.lower() for kind in get_args(Witness | Step)}
"""The word for each witness and step in a file."""
KINDS |= {FiringSequence: "run", PlanarDerivation: "derivation"}

SINCE_VERSION: dict[type, int] = {Cover: 2, Hubs: 2}
"""The version of the file that brought each step, where that is not the first."""


@dataclass(frozen=True)
class Certificate:
    """A claim about the language of one root mode, and its proof.

    ``labels`` holds a member of each label class that the witness uses.
    """

    roots: Roots
    claim: Claim
    witness: Witness | None = None
    labels: tuple[str, ...] = ()
    rules: tuple[PlainRule, ...] = ()
    steps: tuple[Step, ...] = ()
