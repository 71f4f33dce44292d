"""Grammars as arrays: a backbone of rule shapes over symbols, and weights over their substates.

Splitting and merging change the substates and leave the backbone, so the work of matching rules
to trees is done once.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dagmata.core.errors import TooCostlyError
from dagmata.grammars.arrays import Floats, Ints, offsets, sums
from dagmata.trees.grammar import Grammar, Rule
from dagmata.trees.tree import Tree

MAX_ENTRIES = 200_000_000
"""The most rules times states in the widest rule."""


class Shape(NamedTuple):
    """A rule without substates. Its right side is a tree in preorder; a number is a symbol."""

    head: int
    labels: tuple[str | int, ...]
    ranks: tuple[int, ...]
    tie: int | None = None

    @property
    def tails(self) -> list[int]:
        """The symbols on the right."""
        return [label for label in self.labels if isinstance(label, int)]

    @property
    def is_chain(self) -> bool:
        """Whether the right side is a lone symbol."""
        return isinstance(self.labels[0], int)

    def filled(self, states: Iterable[str]) -> Tree:
        """Return the right side with these states in the places of its symbols."""
        unused = iter(states)
        return Tree(
            tuple([x if isinstance(x, str) else next(unused) for x in self.labels]), self.ranks
        )


@dataclass(frozen=True, eq=False)
class Backbone:
    """The unsplit grammar, without weights. Symbol 0 is the start, and is never split."""

    symbols: tuple[str, ...]
    shapes: tuple[Shape, ...]

    @cached_property
    def signatures(self) -> Ints:
        """A row for each shape: its head, then its tails, padded with -1."""
        return padded([[shape.head, *shape.tails] for shape in self.shapes], -1)

    @cached_property
    def is_chain(self) -> np.typing.NDArray[np.bool_]:
        """Which shapes are chain rules."""
        return np.array([shape.is_chain for shape in self.shapes])


@dataclass(frozen=True, eq=False)
class RuleTable:
    """A weighted grammar whose states are the ``sizes[s]`` substates of each symbol ``s``.

    Rule ``i`` has the shape ``shape[i]``, and ``substates[i]`` lines up with that shape's
    signature, padded with 0. Rules are sorted by shape, then tails, then head.
    """

    backbone: Backbone
    sizes: Ints
    shape: Ints
    substates: Ints
    weights: Floats

    @property
    def first_state(self) -> Ints:
        """Where each symbol's states begin when all are numbered in a row, and the total."""
        return offsets(self.sizes)

    @property
    def state_count(self) -> int:
        """How many states there are."""
        return int(self.sizes.sum())

    @property
    def symbol_of_state(self) -> Ints:
        """Each state's symbol."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def states(self, column: int = 0) -> Ints:
        """Return each rule's head, or a tail; past a rule's last tail, `state_count`."""
        first = self.first_state[self.backbone.signatures[:, column]]
        return first[self.shape] + self.substates[:, column]

    def per_state(self, numbers: Floats) -> Floats:
        """Sum a number over each state's rules."""
        return sums(self.states(), numbers, self.state_count)

    def select(self, rules: Ints) -> "RuleTable":
        """Keep the rules at these positions."""
        substates = self.substates.take(rules, axis=0)
        return RuleTable(
            self.backbone, self.sizes, self.shape[rules], substates, self.weights[rules]
        )

    def without_zeros(self) -> "RuleTable":
        """Drop the rules of weight 0."""
        return self.select(np.flatnonzero(self.weights))

    def sort_keys(self) -> Ints:
        """Return numbers that order the rules as they must be, equal where rules are."""
        keys = self.shape.astype(np.int64)
        radix = int(self.sizes.max())
        for column in (*range(1, self.substates.shape[1]), 0):
            if int(keys.max(initial=0)) >= 2**62 // radix:
                keys = np.unique(keys, return_inverse=True)[1]
            keys = keys * radix + self.substates[:, column]
        return keys

    def collected(self) -> "RuleTable":
        """Sort the rules, and sum the weights of equal ones."""
        keys = self.sort_keys()
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        weights = np.add.reduceat(self.weights[order], firsts)
        return replace(self.select(order[firsts]), weights=weights)

    def row_starts(self) -> np.typing.NDArray[np.bool_]:
        """Mark each rule that differs from the one before by more than its head's substate."""
        starts = np.ones(len(self.shape), bool)
        starts[1:] = self.shape[1:] != self.shape[:-1]
        for column in self.substates.T[1:]:
            starts[1:] |= column[1:] != column[:-1]
        return starts

    def to_grammar(self, names: Sequence[str]) -> Grammar:
        """Spell the rules out, given a name for each state."""
        order = np.argsort(self.states(), kind="stable")
        columns = range(self.substates.shape[1])
        states = np.stack([self.states(column)[order] for column in columns], axis=1)
        rules = []
        for number, row, weight in zip(
            self.shape[order].tolist(), states.tolist(), self.weights[order].tolist(), strict=True
        ):
            shape = self.backbone.shapes[number]
            tree = shape.filled(names[tail] for tail in row[1:])
            rules.append(Rule(names[row[0]], tree, weight, shape.tie))
        # A state without a rule would read as a terminal.
        idle = np.setdiff1d(np.arange(self.state_count), states[:, 0])
        rules += (Rule(names[state], Tree.of(names[state]), 0.0) for state in idle)
        return Grammar(names[0], rules)


class Tabulated(NamedTuple):
    """A grammar as a table, with each state's name and each rule's position in the grammar."""

    table: RuleTable
    names: list[str]
    positions: Ints


def tabulate(grammar: Grammar, groups: Mapping[str, Hashable] | None = None) -> Tabulated:
    """Turn a grammar into a table. States in one group become the substates of one symbol."""
    members: dict[Hashable, list[str]] = {None: [grammar.start]}
    for state in grammar.states:
        if state != grammar.start:
            grouped = groups is not None and state in groups
            key = ("group", groups[state]) if groups and grouped else ("state", state)
            members.setdefault(key, []).append(state)
    symbol = {state: s for s, group in enumerate(members.values()) for state in group}
    substate = {state: i for group in members.values() for i, state in enumerate(group)}

    shapes: dict[Shape, int] = {}
    numbers, rows = [], []
    for rule in grammar.rules:
        labels: list[str | int] = []
        row = [substate[rule.state]]
        for label, rank in rule.tree.nodes():
            if rank or label not in symbol:
                labels.append(label)
            else:
                labels.append(symbol[label])
                row.append(substate[label])
        shape = Shape(symbol[rule.state], tuple(labels), rule.tree.ranks, rule.tie)
        numbers.append(shapes.setdefault(shape, len(shapes)))
        rows.append(row)
    table = RuleTable(
        Backbone(tuple(group[0] for group in members.values()), tuple(shapes)),
        np.array([len(group) for group in members.values()]),
        np.array(numbers, np.int32),
        padded(rows, 0),
        np.array([rule.weight for rule in grammar.rules], float),
    )
    order = np.argsort(table.sort_keys(), kind="stable")
    return Tabulated(table.select(order), list(symbol), order)


def padded(rows: Sequence[Sequence[int]], filler: int) -> Ints:
    """Stack rows of different lengths."""
    lengths = np.array([len(row) for row in rows])
    if len(rows) * lengths.max() > MAX_ENTRIES:
        raise TooCostlyError(
            f"{len(rows):,} rules, one of them with {lengths.max() - 1:,} states on its right, "
            "are too large a table; binarise the widest rules"
        )
    matrix = np.full((len(rows), lengths.max()), filler, np.int32)
    matrix[np.arange(lengths.max()) < lengths[:, None]] = [entry for row in rows for entry in row]
    return matrix
