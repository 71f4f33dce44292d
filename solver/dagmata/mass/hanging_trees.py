"""The weight of the trees that can hang on an edge, each counted once up to isomorphism.

By Burnside's lemma a set of unordered siblings is counted through its symmetries. A symmetry
moves subtrees in cycles; those of one cycle are the same tree, but may have different runs. So the
basic sum, for several states, is over trees, of the product of the tree's weights in those states.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from dagmata.core.components import Components
from dagmata.core.limits import Budget
from dagmata.core.reachability import forward_chain
from dagmata.mass.equations import UNSURE, Sum, Term

States = tuple[str, ...]
Bundles = tuple[States, ...]
"""The states on one side of each of several nodes that a symmetry moves in a cycle."""
Appearance = tuple[str, int, int]

UP, DOWN = 0, 1
"""The side of a node at which an edge is, and so the direction in which the edge leads away."""


class WeightedNode(NamedTuple):
    """A transition of positive weight; ``sides`` has its inputs and then its outputs."""

    label: str
    sides: tuple[States, States]
    weight: Fraction

    @property
    def shape(self) -> Appearance:
        """What can be seen of the node in a graph without a run."""
        return self.label, len(self.sides[UP]), len(self.sides[DOWN])

    def without(self, side: int, state: str) -> "WeightedNode":
        """Return the node less one edge."""
        rest = without(self.sides[side], state)
        sides = (self.sides[UP], rest) if side else (rest, self.sides[DOWN])
        return WeightedNode(self.label, sides, self.weight)


def without(states: States, state: str) -> States:
    place = states.index(state)
    return states[:place] + states[place + 1 :]


class Arrivals:
    """The nodes that an edge can arrive at in one direction, by state and shape, less the edge."""

    def __init__(self, nodes: Iterable[WeightedNode], direction: int) -> None:
        self.by_state: dict[str, dict[Appearance, list[WeightedNode]]] = defaultdict(dict)
        for node in nodes:
            for state in dict.fromkeys(node.sides[1 - direction]):
                rest = node.without(1 - direction, state)
                self.by_state[state].setdefault(node.shape, []).append(rest)
        # States of different kinds never lead to nodes that look alike.
        alike = Components[object]((q, shape) for q in self.by_state for shape in self.by_state[q])
        self.kind = dict(zip(self.by_state, alike.numbers(self.by_state), strict=True))

    def shared(self, states: Iterable[str]) -> list[Appearance]:
        """Return the shapes that all these states can arrive at."""
        first, *others = (self.by_state.get(state, {}) for state in dict.fromkeys(states))
        return [shape for shape in first if all(shape in shapes for shapes in others)]

    def cycles(
        self, bundles: Bundles, ordered: bool, budget: Budget
    ) -> Iterator[tuple[States, Bundles, int]]:
        """Yield the states along a cycle that takes equally many edges from each bundle in turn.

        With them come the bundles that remain and, unless ``ordered``, how many cycles are alike.
        """
        arrange = tuple if ordered else lambda items: tuple(sorted(items))
        drawn: dict[tuple[States, Bundles, Bundles], int] = {((), (), bundles): 1}
        for _ in range(len(bundles) * len(bundles[0])):
            longer: dict[tuple[States, Bundles, Bundles], int] = Counter()
            for (cycle, done, (bundle, *todo)), ways in drawn.items():
                for state in dict.fromkeys(bundle):
                    if self.shared((*cycle, state)):
                        rest = arrange((*done, without(bundle, state)))
                        served, coming = (rest, tuple(todo)) if todo else ((), rest)
                        longer[arrange((*cycle, state)), served, coming] += ways
            drawn = longer
            budget.spend(len(drawn))
            yield from (
                (cycle, rest, ways) for (cycle, done, rest), ways in drawn.items() if not done
            )


class HangingTrees:
    """Sums over hanging trees. Cycles of more than ``order`` subtrees are only bounded."""

    def __init__(
        self, nodes: Sequence[WeightedNode], directions: Sequence[int], order: int, budget: Budget
    ) -> None:
        self.order, self.budget = order, budget
        self.closable = _closable(nodes, directions)
        usable = [node for node in nodes if self._unclosable(node) < 2]
        self.arrivals = [Arrivals(usable, direction) for direction in (UP, DOWN)]
        self.forest = cache(self._forest)
        self._kinds = cache(self._kinds_of)

    def _unclosable(self, node: WeightedNode) -> int:
        return sum((side, q) not in self.closable for side in (UP, DOWN) for q in node.sides[side])

    def can_close(self, direction: int, states: States) -> bool:
        return all((direction, state) in self.closable for state in states)

    def _forest(self, direction: int, bundles: Bundles) -> list[Sum] | None:
        """Return the factors for one forest that serves all the bundles; None if none does."""
        kind = self.arrivals[direction].kind
        by_kind: dict[int, list[States]] = defaultdict(list)
        for bundle in bundles:
            if not self.can_close(direction, bundle):
                return None
            parts = defaultdict(list)
            for state in bundle:
                parts[kind[state]].append(state)
            for name, part in parts.items():
                by_kind[name].append(tuple(part))
        number = len(bundles)
        if any(len(alike) < number or len(set(map(len, alike))) > 1 for alike in by_kind.values()):
            return None
        return [(self._forests, direction, tuple(sorted(alike))) for alike in by_kind.values()]

    def closed(self, choices: Sequence[Sequence[WeightedNode]]) -> Iterator[Term]:
        """Yield the ways to pick a node from each list and hang the same trees on them all."""
        distinct = {id(options): options for options in choices}
        grouped = {name: self._by_kinds(options) for name, options in distinct.items()}
        in_turn = [grouped[id(options)] for options in choices]
        for kinds in in_turn[0]:
            picked: dict[tuple[Bundles, Bundles], Fraction | int] = {((), ()): 1}
            for groups in in_turn:
                longer: dict[tuple[Bundles, Bundles], Fraction | int] = {}
                nodes = groups.get(kinds, ())
                for (above, below), weight in picked.items() if nodes else ():
                    for _, (inputs, outputs), factor in nodes:
                        key = tuple(sorted((*above, inputs))), tuple(sorted((*below, outputs)))
                        term = factor if weight == 1 else factor * weight
                        longer[key] = longer[key] + term if key in longer else term
                    self.budget.spend(len(nodes))
                picked = longer
            for (above, below), weight in picked.items():
                upper, lower = self.forest(UP, above), self.forest(DOWN, below)
                if upper is not None and lower is not None:
                    yield weight, upper + lower

    def _by_kinds(self, nodes: Sequence[WeightedNode]) -> dict[object, list[WeightedNode]]:
        """Group the nodes that trees can close; no trees suit two nodes of different groups."""
        groups: dict[object, list[WeightedNode]] = defaultdict(list)
        for node in nodes:
            if kinds := self._kinds(node.sides):
                groups[kinds].append(node)
        return groups

    def _kinds_of(self, sides: tuple[States, States]) -> tuple[tuple[int, ...], ...] | None:
        if not all(map(self.can_close, (UP, DOWN), sides)):
            return None
        both = zip(self.arrivals, sides, strict=True)
        return tuple(tuple(sorted(arrivals.kind[q] for q in side)) for arrivals, side in both)

    def trees(self, direction: int, states: States, skip_paths: bool = False) -> Iterator[Term]:
        """Sum, over trees, the product of the tree's weights in each of the states.

        Past the order, trees are still followed along a path on which one state has no choice.
        That is cheap, and there lie the likely trees, whose high powers matter.
        """
        arrivals, is_past = self.arrivals[direction], len(states) > self.order
        is_one_state = len(set(states)) == 1
        if is_past:
            halves = states[: len(states) // 2], states[len(states) // 2 :]
            mark = (True,) if is_one_state else ()
            yield 1, [UNSURE, *((self.trees, direction, half, *mark) for half in halves)]
            if skip_paths or not is_one_state:
                return
        for shape in arrivals.shared(states):
            choices = [arrivals.by_state[state][shape] for state in states]
            is_path = len(choices[0]) == 1 and shape[1] + shape[2] <= 2
            if is_path if is_past else not (is_path and skip_paths):
                yield from self.closed(choices)

    def _forests(self, direction: int, bundles: Bundles) -> Iterator[Term]:
        # Newton's identity: b h_b is the sum over c of p_c h_(b-c).
        for cycle, rest, ways in self.arrivals[direction].cycles(bundles, False, self.budget):
            others = [(self._forests, direction, rest)] if rest[0] else []
            yield Fraction(ways, len(bundles[0])), [(self.trees, direction, cycle), *others]


def _closable(nodes: Sequence[WeightedNode], directions: Sequence[int]) -> set[tuple[int, str]]:
    """Return the ends of edges, as a direction and a state, on which some tree can hang."""
    rules = {}
    for node in nodes:
        for direction in directions:
            for state in node.sides[1 - direction]:
                rest = node.without(1 - direction, state).sides
                others = [(side, other) for side in (UP, DOWN) for other in rest[side]]
                rules[direction, state, rest] = others, [(direction, state)]
    return set(forward_chain(rules).givers)
