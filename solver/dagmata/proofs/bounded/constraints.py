"""What a user can ask of the weights, besides a distribution with full support."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fractions import Fraction
from typing import Any, TypedDict, cast

from dagmata.certificates.bounded import BoundedCertificate
from dagmata.core.errors import InputError
from dagmata.core.numbers import Number, exact_text, to_fraction
from dagmata.dags.graph import Graph
from dagmata.dags.networks import as_graph
from dagmata_encodings.weights_smt import Relation

_WORDS = {">=": "at least ", "<=": "at most ", "=": ""}
_FIELDS = {">=": "floors", "<=": "ceilings", "=": "pins"}


class Constraints(TypedDict, total=False):
    """The side constraints of a bounded proof. Weights go by the names of their transitions."""

    min_weight: Number | None
    """Every weight is at least this."""
    max_weight: Number | None
    """Every weight is at most this."""
    floors: Mapping[str, Number]
    ceilings: Mapping[str, Number]
    pins: Mapping[str, Number]
    ties: Iterable[Sequence[str]]
    """Groups of weights that are equal."""
    local: bool
    """The weights of the transitions that share a left side sum to 1."""
    min_probability: Number | None
    """Every graph within the bound has at least this probability."""
    graph_targets: Mapping[Graph, Number] | Iterable[tuple[Graph, Number]]
    size_targets: Mapping[int, Number]
    """The total probability of the graphs with so many nodes."""
    partial: bool
    """The mass within the bound may fall short of 1, leaving the rest to larger graphs."""


@dataclass(frozen=True)
class WeightLimit:
    """A floor, ceiling or pin on some weights, by number."""

    text: str
    weights: Sequence[int]
    relation: Relation
    value: Fraction


@dataclass(frozen=True)
class Tie:
    """Weights that are equal."""

    text: str
    weights: Sequence[int]


@dataclass(frozen=True)
class Local:
    """Local normalisation."""

    text: str = "the weights of the transitions with one left side sum to 1"


@dataclass(frozen=True)
class MinProbability:
    """A floor on each graph's probability."""

    text: str
    value: Fraction


@dataclass(frozen=True)
class Target:
    """The probability of one graph or, without a graph, of all graphs of a size."""

    text: str
    nodes: int
    value: Fraction
    graph: Graph | None = None


Constraint = WeightLimit | Tie | Local | MinProbability | Target


def graph_targets(given: Constraints) -> list[tuple[Graph, Number]]:
    """List the graphs that are given a probability, each with it."""
    targets = given.get("graph_targets") or ()
    pairs = targets.items() if isinstance(targets, Mapping) else targets
    return [(as_graph(graph), number) for graph, number in pairs]


def read_constraints(given: Constraints, names: Sequence[str]) -> list[Constraint]:
    """Check the constraints, and list them one by one."""
    numbers = {name: number for number, name in enumerate(names)}

    def number_of(name: str) -> int:
        if name not in numbers:
            near = get_close_matches(str(name), names) or names[:3]
            hint = f"; there are {', '.join(near)}" if near else ""
            raise InputError(f"the automaton has no weight named {name!r}{hint}")
        return numbers[name]

    def limit(name: str | None, relation: Relation, number: Number) -> WeightLimit:
        value = _non_negative(number, "a weight")
        text = f"{name or 'every weight'} is {_WORDS[relation]}{exact_text(value)}"
        weights = range(len(names)) if name is None else [number_of(name)]
        return WeightLimit(text, weights, relation, value)

    found: list[Constraint] = []
    if (floor := given.get("min_weight")) is not None:
        found.append(limit(None, ">=", floor))
    if (ceiling := given.get("max_weight")) is not None:
        found.append(limit(None, "<=", ceiling))
    found += (limit(name, ">=", value) for name, value in (given.get("floors") or {}).items())
    found += (limit(name, "<=", value) for name, value in (given.get("ceilings") or {}).items())
    found += (limit(name, "=", value) for name, value in (given.get("pins") or {}).items())
    for group in given.get("ties") or ():
        if isinstance(group, str) or len(set(group)) < 2:
            raise InputError(f"a tie lists two or more different weights, not {group!r}")
        found.append(Tie(" = ".join(group), [number_of(name) for name in group]))
    if given.get("local"):
        found.append(Local())
    if (least := given.get("min_probability")) is not None:
        value = _probability(least)
        found.append(
            MinProbability(f"every graph has probability at least {exact_text(value)}", value)
        )
    for position, (graph, number) in enumerate(graph_targets(given), 1):
        value = _probability(number)
        text = f"graph {graph.id or position} has probability {exact_text(value)}"
        found.append(Target(text, len(graph.labels), value, graph))
    for nodes, number in (given.get("size_targets") or {}).items():
        if not isinstance(nodes, int) or nodes < 1:
            raise InputError(f"a size is a number of nodes from 1 up, not {nodes!r}")
        value = _probability(number)
        text = f"the graphs of {nodes} nodes have probability {exact_text(value)}"
        found.append(Target(text, nodes, value))
    return found


def certified_constraints(
    certificate: BoundedCertificate, names: Sequence[str]
) -> list[Constraint]:
    """List the constraints of a certificate."""
    graphs = [(Graph(labels, edges), chance) for labels, edges, chance in certificate.graph_targets]
    return read_constraints(cast(Constraints, vars(certificate) | {"graph_targets": graphs}), names)


def certificate_fields(constraints: Iterable[Constraint], names: Sequence[str]) -> dict[str, Any]:
    """Return the fields in which a certificate holds these constraints."""
    fields: dict[str, Any] = {"ties": (), "graph_targets": ()}
    for constraint in constraints:
        match constraint:
            case WeightLimit(weights=range(), relation=relation, value=value):
                fields["min_weight" if relation == ">=" else "max_weight"] = exact_text(value)
            case WeightLimit(weights=[number], relation=relation, value=value):
                fields.setdefault(_FIELDS[relation], {})[names[number]] = exact_text(value)
            case Tie(weights=numbers):
                fields["ties"] += (tuple(names[number] for number in numbers),)
            case Local():
                fields["local"] = True
            case MinProbability(value=value):
                fields["min_probability"] = exact_text(value)
            case Target(graph=None, nodes=nodes, value=value):
                fields.setdefault("size_targets", {})[nodes] = exact_text(value)
            case Target(graph=Graph() as graph, value=value):
                fields["graph_targets"] += ((graph.labels, graph.edges, exact_text(value)),)
    return fields


def _non_negative(number: Number, what: str) -> Fraction:
    value = to_fraction(number)
    if value < 0:
        raise InputError(f"{what} is never negative, so {exact_text(value)} cannot be meant")
    return value


def _probability(number: Number) -> Fraction:
    value = _non_negative(number, "a probability")
    if value > 1:
        raise InputError(f"a probability is at most 1, so {exact_text(value)} cannot be meant")
    return value
