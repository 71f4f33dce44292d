"""Rules without joins, read as an automaton on unordered trees, and its determinisation."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from heapq import heapify, heappop, heappush
from itertools import chain, combinations_with_replacement, product
from typing import NamedTuple

from dagmata.core.limits import Budget

ROOT = -1
"""The state, and the class, of the edge that a root is imagined to have."""

Side = tuple[int, ...]
"""The states of a node's children, in the order of their classes and then their own."""


class TreeRule(NamedTuple):
    """A node that reads one state."""

    state: int
    label: str
    children: Side


class TreeAutomaton:
    """Numbered rules, each of whose states accepts some tree.

    All runs on a tree give an edge states of one class, so a tree has a fixed *pattern* at each
    node: the label, and the classes of the children.
    """

    def __init__(self, rules: Iterable[TreeRule], classes: Sequence[int]) -> None:
        self.classes = [*classes, ROOT]
        self.rules = [
            TreeRule(state, label, tuple(sorted(sorted(children), key=classes.__getitem__)))
            for state, label, children in rules
        ]
        self.readers: dict[int, dict[tuple[str, Side], list[int]]] = defaultdict(dict)
        for number, (state, label, children) in enumerate(self.rules):
            pattern = label, tuple([classes[child] for child in children])
            self.readers[state].setdefault(pattern, []).append(number)
        self._least = self._least_sizes()

    def least_nodes(self, side: Side) -> int:
        """Return the size of the smallest forest below some states."""
        return sum([self._least[state] for state in side])

    def _least_sizes(self) -> dict[int, int]:
        """Find the size of each state's smallest tree, by Knuth's form of Dijkstra's algorithm."""
        missing = [len(rule.children) for rule in self.rules]
        users = defaultdict(list)
        for number, rule in enumerate(self.rules):
            for child in rule.children:
                users[child].append(number)
        least: dict[int, int] = {}
        heap = [(1, rule.state) for rule in self.rules if not rule.children]
        heapify(heap)
        while heap:
            nodes, state = heappop(heap)
            if state not in least:
                least[state] = nodes
                for number in users[state]:
                    missing[number] -= 1
                    if not missing[number]:
                        parent, _, children = self.rules[number]
                        heappush(heap, (1 + sum([least[child] for child in children]), parent))
        return least

    def determinised(self, budget: Budget) -> "TreeAutomaton":
        """Return an automaton with one run on each of these trees, by the subset construction.

        A new state is all the states of one class that accept a tree. There may be very many.
        """
        # The rules by the classes of their children, and then by the children.
        parents: dict[Side, dict[Side, list[TreeRule]]] = defaultdict(dict)
        for rule in self.rules:
            classes = tuple([self.classes[child] for child in rule.children])
            parents[classes].setdefault(tuple(sorted(rule.children)), []).append(rule)
        users = defaultdict(list)
        for classes in parents:
            for own in dict.fromkeys(classes):
                users[own].append(classes)
        numbers = {frozenset([ROOT]): ROOT}
        subsets: list[frozenset[int]] = []
        of_class: dict[int, list[int]] = defaultdict(list)
        rules: list[TreeRule] = []

        def add_rules(classes: Side, children: Side) -> None:
            sides: set[Side] = {()}
            for child in children:
                budget.spend(1 + len(sides) * len(subsets[child]) // 10)
                sides = {tuple(sorted((*side, q))) for side in sides for q in subsets[child]}
            reached: dict[tuple[str, int], set[int]] = defaultdict(set)
            for side in sides:
                fitting = parents[classes].get(side, ())
                budget.spend(len(fitting) // 10)
                for state, label, _ in fitting:
                    reached[label, self.classes[state]].add(state)
            for (label, _), states in sorted(reached.items()):
                if (subset := frozenset(states)) not in numbers:
                    numbers[subset] = len(subsets)
                    pending.append(len(subsets))
                    subsets.append(subset)
                rules.append(TreeRule(numbers[subset], label, children))

        pending: deque[int] = deque()
        add_rules((), ())
        while pending:
            newest = pending.popleft()
            own = self.classes[min(subsets[newest])]
            of_class[own].append(newest)
            for classes in users[own]:
                others = Counter(classes) - Counter([own])
                choices = (combinations_with_replacement(of_class[c], k) for c, k in others.items())
                for chosen in product(*map(list, map(budget.each, choices))):
                    add_rules(classes, (newest, *chain.from_iterable(chosen)))
        return TreeAutomaton(rules, range(len(subsets)))
