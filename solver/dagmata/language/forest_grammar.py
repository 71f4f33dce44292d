"""How unordered trees decompose by Pólya's method, for any automaton without joins.

By Burnside's lemma a multiset of trees is counted through its permutations. The cycle through the
first tree, of any length i, holds i copies of one tree, and each copy has a run of its own. So a
table holds, for states q1 ... qi, the sum over all trees of the product of their weights from
each of those states. Only states of one class can meet there. If the automaton is unambiguous
they are all the same, and if no node has two children of one class, i is always 1.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import chain, combinations_with_replacement, product
from math import factorial, prod
from typing import NamedTuple

from dagmata.core.limits import Budget
from dagmata.language.canonical import orderings
from dagmata.language.envelope import Enveloped
from dagmata.language.frontier import require_room
from dagmata.language.tree_automaton import ROOT, Side, TreeAutomaton

_Sides = tuple[Side, ...]
"""A *kind* of forest: copies of one forest, each with the states of its trees, in sorted order."""

_Ways = Iterator[tuple[int, tuple[int, ...], Sequence[_Sides]]]
"""Productions whose parts have no numbers yet, and may be empty."""

TREES = 0
"""The number of the kind that is a whole tree."""

_USERS_PER_STEP = 10


class Production(NamedTuple):
    """``times`` ways to make a kind from at most two others, below a node if there are ``rules``.

    The rules are those of the node's copies. In the first part, an envelope may stand in for the
    ``hidden`` states.
    """

    times: int
    rules: tuple[int, ...]
    parts: tuple[int, ...]
    hidden: Side


class ForestKind(NamedTuple):
    """A kind's productions, whose sum is ``divisor`` times its mass, and the fewest other nodes."""

    copies: int
    productions: list[Production]
    divisor: int
    outside: int
    is_tree: bool


class ForestGrammar:
    """The numbered kinds that a tree of at most ``max_nodes`` nodes can hold, whatever the weights.

    A kind's size counts the nodes of all its copies. With ``ordered``, children in one state are
    told apart, so that no copies are needed, and the grammar is no larger than the automaton.
    Finding the kinds spends from ``for_kinds``, and their sizes from ``budget``.
    """

    def __init__(
        self,
        automaton: TreeAutomaton,
        max_nodes: int,
        ordered: bool,
        budget: Budget,
        for_kinds: Budget,
    ) -> None:
        self.automaton, self.max_nodes = automaton, max_nodes
        self._ordered, self._budget = ordered, for_kinds
        self.kinds: dict[int, ForestKind] = {}
        self._find_kinds()
        self.sizes = [0] * len(self.kinds)
        """The sizes that each kind has, as a bit set."""
        self.entries = self._find_entries(budget)
        """Each kind's sizes, as (smallest whole tree, size, is no tree, kind), after its parts'."""

    def _find_kinds(self) -> None:
        """Expand the kinds from the top, those first that leave the most room."""
        numbers: dict[_Sides, int] = {((ROOT,),): TREES}
        least, outsides = [1], [0]
        heap: list[tuple[int, int, _Sides]] = [(0, TREES, ((ROOT,),))]
        while heap:
            outside, kind, sides = heappop(heap)
            if kind in self.kinds:
                continue
            is_tree, productions = len(sides[0]) == 1, []
            divisor, ways = (
                (1, self._nodes(sides, self.max_nodes - outside))
                if is_tree
                else self._splits(sides)
            )
            for times, rules, found in self._budget.each(ways):
                parts = [part for part in found if part[0]]
                hidden: Side = ()
                if parts and isinstance(self.automaton, Enveloped):
                    parts[0], hidden = self.automaton.stand_ins(parts[0])
                sizes = [least[numbers[p]] if p in numbers else self._least(p) for p in parts]
                smallest = outside + len(rules) + sum(sizes)
                if smallest > self.max_nodes:
                    continue
                for part, size in zip(parts, sizes, strict=True):
                    if (number := numbers.setdefault(part, len(numbers))) == len(least):
                        least.append(size)
                        outsides.append(self.max_nodes + 1)
                    if smallest - size < outsides[number]:
                        outsides[number] = smallest - size
                        heappush(heap, (smallest - size, number, part))
                numbered = tuple([numbers[part] for part in parts])
                productions.append(Production(times, rules, numbered, hidden))
            self.kinds[kind] = ForestKind(len(sides), productions, divisor, outside, is_tree)
            require_room(len(numbers))

    def _least(self, sides: _Sides) -> int:
        """Bound a kind's size from below."""
        return sum(map(self.automaton.least_nodes, sides))

    def _nodes(self, sides: _Sides, room: int) -> _Ways:
        """Yield the ways to give each copy of a tree's top node a rule, all of one pattern."""
        automaton, counts = self.automaton, Counter(state for [state] in sides)
        below = automaton.rules
        for pattern, own in automaton.readers[sides[0][0]].items():
            if len(sides) == 1 or (len(counts) == len(own) == 1):
                for rule in own:
                    yield 1, (rule,) * len(sides), [(below[rule].children,) * len(sides)]
                continue
            choices = []
            for state, count in counts.items():
                rivals = self._budget.each(automaton.readers[state].get(pattern, ()))
                most = room // len(sides) - 1
                fitting = [r for r in rivals if automaton.least_nodes(below[r].children) <= most]
                choices.append(
                    list(self._budget.each(combinations_with_replacement(fitting, count)))
                )
            for chosen in product(*choices):
                rules = tuple(chain.from_iterable(chosen))
                forest = tuple(sorted([below[rule].children for rule in rules]))
                yield prod(map(_arrangements, chosen)), rules, [forest]

    def _splits(self, sides: _Sides) -> tuple[int, _Ways]:
        """Split off the trees of the first class or, if all have one class, a cycle of them."""
        first, classes = sides[0], self.automaton.classes
        cut = 1 if self._ordered else sum(classes[state] == classes[first[0]] for state in first)
        if cut == len(first):
            return first.count(first[0]), self._cycles(sides)
        head, tail = sorted([side[:cut] for side in sides]), sorted([side[cut:] for side in sides])
        return 1, iter([(1, (), [tuple(head), tuple(tail)])])

    def _cycles(self, sides: _Sides) -> _Ways:
        """Yield the states that a cycle through the first tree takes from each copy, and the rest.

        This is the derivative, by that tree's state, of the exponential that counts multisets.
        """
        for length in range(1, len(sides[0]) + 1):
            ways: dict[tuple[Side, _Sides], int] = {(sides[0][:1], ()): 1}
            for copy, side in enumerate(sides):
                given = 0 if copy else 1
                takings = list(self._budget.each(_takings(side[given:], length - given)))
                longer: dict[tuple[Side, _Sides], int] = defaultdict(int)
                for (states, rests), times in ways.items():
                    self._budget.spend(1 + len(takings) // 3)
                    for taken, rest, orders in takings:
                        key = tuple(sorted(states + taken)), tuple(sorted((*rests, rest)))
                        longer[key] += times * orders
                ways = longer
            for (states, rests), times in ways.items():
                yield times, (), [tuple([(state,) for state in states]), rests]

    def _find_entries(self, budget: Budget) -> list[tuple[int, int, bool, int]]:
        kinds, sizes = self.kinds, self.sizes
        users: dict[int, set[tuple[int, int, int | None]]] = defaultdict(set)
        found: list[tuple[int, int]] = []

        def reach(kind: int, offset: int, bits: int) -> None:
            """Give a kind the sizes of a bit set, each raised by an offset."""
            if (room := self.max_nodes - kinds[kind].outside - offset) < 0:
                return
            bits &= (2 << min(room, bits.bit_length())) - 1
            if bits := bits ^ (bits & sizes[kind] >> offset):
                sizes[kind] |= bits << offset
            while bits:
                found.append((kind, offset + bits.bit_length() - 1))
                bits ^= 1 << bits.bit_length() - 1

        for kind, own in kinds.items():
            for _, rules, parts, _ in own.productions:
                if not parts:
                    reach(kind, len(rules), 1)
                for part, other in zip(parts, parts[::-1], strict=True):
                    users[part].add((kind, len(rules), other if len(parts) > 1 else None))
        for part, nodes in found:
            budget.spend(1 + len(users[part]) // _USERS_PER_STEP)
            require_room(len(found))
            for kind, top, second in users[part]:
                reach(kind, nodes + top, 1 if second is None else sizes[second])
        return sorted((n + kinds[k].outside, n, not kinds[k].is_tree, k) for k, n in found)


def _arrangements(items: Sequence[int]) -> int:
    return factorial(len(items)) // orderings(items)


def _takings(side: Side, number: int) -> Iterator[tuple[Side, Side, int]]:
    """Yield each multiset of so many of the states, with the others, and its arrangements."""
    pending: list[tuple[Side, Side]] = [((), ())]
    while pending:
        taken, rest = pending.pop()
        if (place := len(taken) + len(rest)) == len(side):
            yield taken, rest, _arrangements(taken)
            continue
        state, count, wanted = side[place], side.count(side[place]), number - len(taken)
        for k in range(max(0, wanted - (len(side) - place - count)), min(count, wanted) + 1):
            pending.append((taken + (state,) * k, rest + (state,) * (count - k)))
