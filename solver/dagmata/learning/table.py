"""Grammars as arrays: a backbone of rule schemas over symbols, and weights over their substates.

Splitting and merging change the substates and leave the backbone, so the work of matching rules
to the examples is done once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from dagmata.core.errors import TooCostlyError
from dagmata.learning.arrays import Floats, Ints, offsets, sums

MAX_ENTRIES = 200_000_000
"""The most rules times states in the widest rule."""


class Schema(NamedTuple):
    """A rule without substates. Among the ``labels`` on its right, a number is a symbol.

    Learning reads only the head and the tails. The other labels, their ``ranks`` and the ``tie``
    tell the client what the rule builds.
    """

    head: int
    labels: tuple[str | int, ...]
    ranks: tuple[int, ...] = ()
    tie: int | None = None

    @property
    def tails(self) -> list[int]:
        """The symbols on the right."""
        return [label for label in self.labels if isinstance(label, int)]


@dataclass(frozen=True, eq=False)
class Backbone:
    """The unsplit grammar, without weights. Symbol 0 is the start, and is never split."""

    symbols: tuple[str, ...]
    schemas: tuple[Schema, ...]

    @cached_property
    def signatures(self) -> Ints:
        """A row for each schema: its head, then its tails, padded with -1."""
        return padded([[schema.head, *schema.tails] for schema in self.schemas], -1)

    @cached_property
    def has_tails(self) -> np.typing.NDArray[np.bool_]:
        """Whether each schema has a symbol on its right."""
        return np.asarray((self.signatures[:, 1:] >= 0).any(axis=1))

    @cached_property
    def phrasal(self) -> "Backbone":
        """The same symbols, with only the schemas that have tails."""
        return replace(self, schemas=tuple(compress(self.schemas, self.has_tails)))


@dataclass(frozen=True, eq=False)
class RuleTable:
    """A weighted grammar whose states are the ``sizes[s]`` substates of each symbol ``s``.

    Rule ``i`` has the schema ``schema[i]``, and ``substates[i]`` lines up with that schema's
    signature, padded with 0. Rules are sorted by schema, then tails, then head.
    """

    backbone: Backbone
    sizes: Ints
    schema: Ints
    substates: Ints
    weights: Floats

    @staticmethod
    def unsplit(backbone: Backbone, weights: Floats) -> "RuleTable":
        """Return the table with one state for each symbol and one rule for each schema."""
        sizes = np.ones(len(backbone.symbols), np.int64)
        schema = np.arange(len(weights), dtype=np.int32)
        return RuleTable(backbone, sizes, schema, np.zeros_like(backbone.signatures), weights)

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
        return first[self.schema] + self.substates[:, column]

    def per_state(self, numbers: Floats) -> Floats:
        """Sum a number over each state's rules."""
        return sums(self.states(), numbers, self.state_count)

    def select(self, rules: Ints) -> "RuleTable":
        """Keep the rules at these positions."""
        schema, substates = self.schema[rules], self.substates.take(rules, axis=0)
        return replace(self, schema=schema, substates=substates, weights=self.weights[rules])

    def extended(
        self, backbone: Backbone, schema: Ints, columns: Sequence[Ints], weights: Floats
    ) -> "RuleTable":
        """Append rules over a larger backbone, given the first columns of their substates."""
        substates = np.zeros((len(schema), self.substates.shape[1]), np.int32)
        substates[:, : len(columns)] = np.transpose(columns)
        schema, weights = np.append(self.schema, schema), np.append(self.weights, weights)
        substates = np.concatenate([self.substates, substates])
        return RuleTable(backbone, self.sizes, schema, substates, weights)

    def phrasal(self) -> "RuleTable":
        """Keep the rules that have tails, over `Backbone.phrasal`."""
        has_tails = self.backbone.has_tails
        table = self.select(np.flatnonzero(has_tails[self.schema]))
        schema = (np.cumsum(has_tails) - 1)[table.schema]
        return replace(table, backbone=self.backbone.phrasal, schema=schema)

    def without_zeros(self) -> "RuleTable":
        """Drop the rules of weight 0."""
        return self.select(np.flatnonzero(self.weights))

    def sort_keys(self) -> Ints:
        """Return numbers that order the rules as they must be, equal where rules are."""
        keys = self.schema.astype(np.int64)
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
        starts = np.ones(len(self.schema), bool)
        starts[1:] = self.schema[1:] != self.schema[:-1]
        for column in self.substates.T[1:]:
            starts[1:] |= column[1:] != column[:-1]
        return starts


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
