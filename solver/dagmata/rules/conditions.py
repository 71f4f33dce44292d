"""What a rule can ask of a node, and whether a node meets it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from dagmata.rules.truths import SortIn, Truth, all_of, between, implies, negated
from dagmata.rules.view import View
from dagmata.rules.wildcards import Wildcards

NUMBERED_ROLE = re.compile(r"(.*?)([0-9]{1,9})")


@dataclass(frozen=True, eq=False)
class HasValue:
    """A node's label, mark or attribute matches; or one ``feature`` of a column like FEATS does."""

    field: str
    values: Wildcards
    feature: str | None = None

    def holds(self, view: View, node: int) -> Truth:
        return self.accepts(view.value(node, self.field))

    def accepts(self, value: str | None) -> bool:
        """Test the whole of a field's value."""
        if value is None or self.feature is None:
            return value is not None and value in self.values
        found = feature_value(value, self.feature)
        return found is not None and any(v in self.values for v in (found, *found.split(",")))


def feature_value(column: str, feature: str) -> str | None:
    """Look up a feature.

    >>> feature_value("Case=Nom|PronType=Int,Rel", "PronType")
    'Int,Rel'
    """
    _, found, rest = f"|{column}".partition(f"|{feature}=")
    return rest.partition("|")[0] if found else None


@dataclass(frozen=True, eq=False)
class InFrames:
    """The frames have the node's label."""

    def holds(self, view: View, node: int) -> Truth:
        return view.labels[node] in view.frames


@dataclass(frozen=True, eq=False)
class HasSort:
    """The node's hidden sort is one of these."""

    sorts: frozenset[int]

    def holds(self, view: View, node: int) -> Truth:
        return SortIn(node, self.sorts)


@dataclass(frozen=True, eq=False)
class Not:
    """A condition fails."""

    part: "NodeTest"

    def holds(self, view: View, node: int) -> Truth:
        return negated(self.part.holds(view, node))


@dataclass(frozen=True, eq=False)
class AllOf:
    """Every condition holds."""

    parts: tuple["NodeTest", ...] = ()

    def holds(self, view: View, node: int) -> Truth:
        return all_of(part.holds(view, node) for part in self.parts)


@dataclass(frozen=True, eq=False)
class AnyOf:
    """Some condition holds."""

    parts: tuple["NodeTest", ...]

    def holds(self, view: View, node: int) -> Truth:
        return negated(all_of(negated(part.holds(view, node)) for part in self.parts))


class Flaw(StrEnum):
    """The ways in which a node can fail a rule."""

    NODE = "the node itself"
    FORBIDDEN = "an edge that may not be there"
    FAR_END = "the other end of an edge"
    FEW = "too few edges"
    MANY = "too many edges"
    GAP = "a gap in numbered roles"


class Demand(NamedTuple):
    """One thing that a condition asks, and the flaw if it is not so.

    ``group`` tells it from the node's other demands. ``excess`` is how many edges are amiss.
    """

    truth: Truth
    flaw: Flaw
    group: object = None
    edges: tuple[int, ...] = ()
    excess: int = 1


@dataclass(frozen=True, eq=False)
class HasEdges:
    """A node's edges in one direction are as many as asked, and end where they should.

    ``roles``, ``side``, ``defined`` and ``to`` select the edges. ``each`` splits them by ``role``,
    or by ``pair`` of role and far end. ``distinct`` counts far ends in place of edges.
    """

    outward: bool
    roles: Wildcards
    least: int = 0
    most: int | None = None
    to: "NodeTest | None" = None
    only: "NodeTest | None" = None
    each: str | None = None
    distinct: bool = False
    consecutive: bool = False
    side: str | None = None
    defined: bool | None = None

    def holds(self, view: View, node: int) -> Truth:
        return all_of(demand.truth for demand in self.demands(view, node))

    def selected(self, view: View, node: int) -> dict[int, Truth]:
        """Return the edges that count, or may count under some sorts."""
        found: dict[int, Truth] = {}
        for edge in view.around[self.outward][node]:
            source, role, target = view.edges[edge]
            if role not in self.roles:
                continue
            far = target if self.outward else source
            if self.side and not (far < node if self.side == "before" else far > node):
                continue
            if self.defined not in (None, role in view.frames.get(view.labels[source], ())):
                continue
            if (truth := self.to is None or self.to.holds(view, far)) is not False:
                found[edge] = truth
        return found

    def demands(self, view: View, node: int) -> Iterator[Demand]:
        """Yield all that is asked of the node's edges."""
        selected = self.selected(view, node)
        for edge, counts in selected.items():
            if self.most == 0:
                yield Demand(negated(counts), Flaw.FORBIDDEN, edge, (edge,))
            elif self.only is not None:
                fits = self.only.holds(view, view.far_end(edge, self.outward))
                yield Demand(implies(counts, fits), Flaw.FAR_END, edge, (edge,))
        if self.least or self.most:
            for group, edges in self._groups(view, selected).items():
                yield from self._counts(view, group, {edge: selected[edge] for edge in edges})
        if self.consecutive:
            yield from _gaps(view, list(selected))

    def _groups(self, view: View, selected: dict[int, Truth]) -> dict[object, list[int]]:
        if self.each is None:
            return {None: list(selected)}
        groups: dict[object, list[int]] = {}
        if self.least and self.each == "role":
            groups = {role: [] for role in self.roles.literals}
        for edge in selected:
            role = view.edges[edge][1]
            key = role if self.each == "role" else (role, self._identity(view, edge))
            groups.setdefault(key, []).append(edge)
        return groups

    def _counts(self, view: View, group: object, edges: dict[int, Truth]) -> Iterator[Demand]:
        truths = list(edges.values())
        if self.distinct:
            by_end: dict[object, list[Truth]] = {}
            for edge, truth in edges.items():
                by_end.setdefault(self._identity(view, edge), []).append(truth)
            truths = [between(1, None, alike) for alike in by_end.values()]
        if self.least:
            enough = between(self.least, None, truths)
            if group is not None and group not in self.roles.literals:
                # A wildcard speaks only of the roles that are there.
                enough = implies(between(1, None, truths), enough)
            yield Demand(enough, Flaw.FEW, group, tuple(edges), self.least - len(truths))
        if self.most and len(truths) > self.most:
            excess = truths.count(True) - self.most
            yield Demand(between(0, self.most, truths), Flaw.MANY, group, tuple(edges), excess)

    def _identity(self, view: View, edge: int) -> object:
        """Two constants with one text are one value."""
        far = view.far_end(edge, self.outward)
        return view.labels[far] if far in view.graph.constants else far


def _gaps(view: View, edges: list[int]) -> Iterator[Demand]:
    series: dict[str, dict[int, int]] = {}
    for edge in edges:
        if match := NUMBERED_ROLE.fullmatch(view.edges[edge][1]):
            series.setdefault(match[1], {})[int(match[2])] = edge
    for stem, by_number in series.items():
        numbers = sorted(by_number)
        if starts := [number for number in numbers[1:] if number - 1 not in by_number]:
            before = numbers[numbers.index(starts[0]) - 1]
            around = by_number[before], by_number[starts[0]]
            yield Demand(False, Flaw.GAP, f"{stem}{before + 1}", around, len(starts))


NodeTest = HasValue | InFrames | HasSort | Not | AllOf | AnyOf | HasEdges


def inner_tests(test: NodeTest, far: bool = True) -> Iterator[NodeTest]:
    """Yield a condition and all within it; without ``far``, only those on the same node."""
    yield test
    for part in _parts(test) if far or not isinstance(test, HasEdges) else ():
        yield from inner_tests(part, far)


def reach(test: NodeTest) -> int:
    """Return how many edges away a condition can look."""
    return isinstance(test, HasEdges) + max(map(reach, _parts(test)), default=0)


def _parts(test: NodeTest) -> tuple[NodeTest, ...]:
    if isinstance(test, HasEdges):
        return tuple(part for part in (test.to, test.only) if part is not None)
    if isinstance(test, Not):
        return (test.part,)
    return test.parts if isinstance(test, AllOf | AnyOf) else ()
