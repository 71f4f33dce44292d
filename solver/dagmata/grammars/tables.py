"""From a tree grammar to a rule table, and back."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dagmata.learning.arrays import Ints, sums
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


MANY_RULES = 5_000
"""With more rules, an edge for each rule and node makes too large a forest."""

# A group up to this size costs little, whatever its rules.
_SMALL_GROUP = 512
# About this many rules or substates are weighed in the time that one edge is matched in.
_EDGE_COST = 200
_DEPTH = 20


def state_groups(grammar: Grammar) -> dict[str, Hashable]:
    """Group the states whose rules share a root label, as substates do. The start is in none."""
    from networkx.utils import UnionFind

    labels, first = UnionFind(), dict[str, str]()
    for state, label in dict.fromkeys((rule.state, rule.tree.labels[0]) for rule in grammar.rules):
        if state != grammar.start:
            labels.union(first.setdefault(state, label), label)
    return {state: labels[label] for state, label in first.items()}


def tabulate_compactly(grammar: Grammar) -> Tabulated:
    """In a large split grammar, let states that share root labels be substates of one symbol.

    A large group stays apart if few of its rules can match one node, as then edges cost less.
    """
    if len(grammar.rules) <= MANY_RULES:
        return tabulate(grammar)
    groups = state_groups(grammar)
    grouped = tabulate(grammar, groups)
    sizes = grouped.table.sizes
    apart = (sizes > _SMALL_GROUP) & ~_is_dense(grouped.table)
    if not apart.any():
        return grouped
    states = zip(grouped.names, grouped.table.symbol_of_state, strict=True)
    apart[0] = True
    return tabulate(
        grammar, {state: groups[state] for state, symbol in states if not apart[symbol]}
    )


def _is_dense(table: RuleTable) -> np.typing.NDArray[np.bool_]:
    """Tell for each symbol whether so many rules match a node that weighing all is cheaper.

    The matches are estimated level by level, as if the states at the children were drawn at random.
    """
    signatures, sizes = table.backbone.signatures, table.sizes
    heads, tails = signatures[:, 0], signatures[:, 1:]
    rules = np.bincount(table.schema)
    rows = sums(table.schema, table.row_starts().astype(float))
    live, matches = np.ones(len(sizes)), np.zeros(len(sizes))
    # One row matches anyway. The last entries are for the padding past a rule's tails.
    certain = np.append(1 / sizes, 1)[tails].prod(axis=1)
    for _ in range(_DEPTH):
        chance = np.append(live / sizes, 1)[tails].prod(axis=1) - certain
        np.maximum.at(matches, heads, rules / rows + rules * chance)
        # A node with more matches than the mean can set off a flood, so there is a margin.
        live = (2 * matches - 1).clip(1, sizes)
    work = np.zeros(len(sizes))
    np.maximum.at(work, heads, rules)
    is_dense: np.typing.NDArray[np.bool_] = _EDGE_COST * matches > work + sizes
    return is_dense


def spell_out(table: RuleTable, names: Sequence[str]) -> Grammar:
    """Turn a table into a grammar, given a name for each state."""
    heads, starts = table.states(), table.row_starts()
    states = np.stack([table.states(c)[starts] for c in range(table.substates.shape[1])], axis=1)
    # Rules that differ only by their heads share one tree.
    schemas = [table.backbone.schemas[number] for number in table.schema[starts].tolist()]
    trees = [
        right_side(schema, map(names.__getitem__, row[1:]))
        for schema, row in zip(schemas, states.tolist(), strict=True)
    ]
    order = np.argsort(heads, kind="stable")
    columns = heads[order], np.cumsum(starts)[order] - 1, table.weights[order]
    rules = [
        Rule(names[head], trees[row], weight, schemas[row].tie)
        for head, row, weight in zip(*(column.tolist() for column in columns), strict=True)
    ]
    # A state without a rule would read as a terminal.
    idle = np.setdiff1d(np.arange(table.state_count), heads)
    rules += (Rule(names[state], Tree.of(names[state]), 0.0) for state in idle)
    return Grammar(names[0], rules)


def right_side(schema: Schema, states: Iterable[str]) -> Tree:
    """Return a schema's tree, with these states in the places of its symbols."""
    unused = iter(states)
    labels = [label if isinstance(label, str) else next(unused) for label in schema.labels]
    return Tree(tuple(labels), schema.ranks)
