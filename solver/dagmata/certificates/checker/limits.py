"""Bounded refutations that rest on floors and ceilings alone: no mass falls when a weight rises."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from dagmata.certificates.bounded import BoundedCertificate
from dagmata.certificates.checker.masses import PlainLanguage
from dagmata.core.numbers import to_fraction


def growing_sizes(most: int) -> Iterator[int]:
    """Yield ever larger bounds, so that an early answer costs little.

    >>> list(growing_sizes(14))
    [1, 2, 3, 4, 6, 8, 11, 14]
    """
    nodes = 1
    while nodes < most:
        yield nodes
        nodes += 1 + nodes // 4
    yield most


def has_graph(language: PlainLanguage, max_nodes: int) -> bool:
    """Return whether the bounded language has a graph."""
    masses = language.listed_masses if language.is_planar else language.least_masses
    return any(any(masses([1] * len(language.rules), n)) for n in growing_sizes(max_nodes))


def limits_conflict(
    language: PlainLanguage, names: Sequence[str], certificate: BoundedCertificate, listed: int = 0
) -> bool:
    """Return whether the floors give a mass above 1, or the ceilings one below 1.

    The masses are those of the graphs of at most ``listed`` nodes or, with 0, bounds on all masses.
    """
    floors = _tightest(names, certificate, is_floor=True)
    ceilings = _tightest(names, certificate, is_floor=False)
    if any(floors.get(name, 0) > ceiling for name, ceiling in ceilings.items()):
        return True
    nodes = certificate.max_nodes
    sizes = [listed] if listed else [] if language.is_planar else list(growing_sizes(nodes))
    at_least = language.listed_masses if listed else language.least_masses
    at_most = language.listed_masses if listed else language.most_masses
    if len(ceilings) == len(names) and not certificate.partial and nodes in sizes:
        most = language.weights([ceilings[name] for name in names])
        if all(sum(at_most(most, size)) < 1 for size in sizes):
            return True
    least = language.weights([floors.get(name, 0) for name in names])
    return any(least) and any(sum(at_least(least, size)) > 1 for size in sizes)


def _tightest(
    names: Sequence[str], certificate: BoundedCertificate, is_floor: bool
) -> dict[str, Fraction]:
    """Return the floor, or the ceiling, of each weight that has one. Tied weights share theirs."""
    common = certificate.min_weight if is_floor else certificate.max_weight
    own = certificate.floors if is_floor else certificate.ceilings
    given = [*own.items(), *certificate.pins.items()]
    given += [] if common is None else [(name, common) for name in names]
    limits: dict[str, Fraction] = {}
    for value, name in sorted(((to_fraction(v), name) for name, v in given), reverse=is_floor):
        pending = [name]
        while pending:
            if (reached := pending.pop()) not in limits:
                limits[reached] = value
                pending += (other for tie in certificate.ties if reached in tie for other in tie)
    return limits
