"""From a tree grammar to a rule table, and back."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dagmata.learning.arrays import Ints
from dagmata.learning.table import Backbone, RuleTable, Schema, padded
from dagmata.trees.grammar import Grammar, Rule
from dagmata.trees.tree import Tree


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
            key = ("group", groups[state]) if groups and state in groups else ("state", state)
            members.setdefault(key, []).append(state)
    symbol = {state: s for s, group in enumerate(members.values()) for state in group}
    substate = {state: i for group in members.values() for i, state in enumerate(group)}

    schemas: dict[Schema, int] = {}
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
        schema = Schema(symbol[rule.state], tuple(labels), rule.tree.ranks, rule.tie)
        numbers.append(schemas.setdefault(schema, len(schemas)))
        rows.append(row)
    table = RuleTable(
        Backbone(tuple(group[0] for group in members.values()), tuple(schemas)),
        np.array([len(group) for group in members.values()]),
        np.array(numbers, np.int32),
        padded(rows, 0),
        np.array([rule.weight for rule in grammar.rules], float),
    )
    order = np.argsort(table.sort_keys(), kind="stable")
    return Tabulated(table.select(order), list(symbol), order)


# With more rules, an edge for each rule and node makes too large a forest; with a larger group, a
# value for each of its states and each node makes too large a chart.
_MANY_RULES = 5_000
_LARGEST_GROUP = 512


def tabulate_compactly(grammar: Grammar) -> Tabulated:
    """In a large split grammar, let states with the same root labels be substates of one symbol."""
    if len(grammar.rules) <= _MANY_RULES:
        return tabulate(grammar)
    labels = defaultdict(set)
    for rule in grammar.rules:
        labels[rule.state].add(rule.tree.label)
    groups = {state: frozenset(roots) for state, roots in labels.items()}
    sizes = Counter(groups.values())
    return tabulate(grammar, {q: key for q, key in groups.items() if sizes[key] <= _LARGEST_GROUP})


def spell_out(table: RuleTable, names: Sequence[str]) -> Grammar:
    """Turn a table into a grammar, given a name for each state."""
    order = np.argsort(table.states(), kind="stable")
    columns = range(table.substates.shape[1])
    states = np.stack([table.states(column)[order] for column in columns], axis=1)
    rules = []
    for number, row, weight in zip(
        table.schema[order].tolist(), states.tolist(), table.weights[order].tolist(), strict=True
    ):
        schema = table.backbone.schemas[number]
        tree = right_side(schema, (names[tail] for tail in row[1:]))
        rules.append(Rule(names[row[0]], tree, weight, schema.tie))
    # A state without a rule would read as a terminal.
    idle = np.setdiff1d(np.arange(table.state_count), states[:, 0])
    rules += (Rule(names[state], Tree.of(names[state]), 0.0) for state in idle)
    return Grammar(names[0], rules)


def right_side(schema: Schema, states: Iterable[str]) -> Tree:
    """Return a schema's tree, with these states in the places of its symbols."""
    unused = iter(states)
    labels = [label if isinstance(label, str) else next(unused) for label in schema.labels]
    return Tree(tuple(labels), schema.ranks)
