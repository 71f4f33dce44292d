"""Following the substates of a tree while it grows: the forward algorithm, on a tree automaton.

A belief is a distribution over a node's substates, given all of the tree that exists so far. The
likeliest substate becomes a fact about the node.
"""

from typing import NamedTuple

import numpy as np

from dagmata.graph_models import contexts as c
from dagmata.graph_models.compiled import loop, typed
from dagmata.graph_models.counts import first_from
from dagmata.learning.arrays import Floats, Ints

SYMBOL_BITS = 20

_ZERO = typed(0)
_HEAD, _CHILD, _REST = map(typed, range(3))
"""A rule's states: the node's before an edge, the child's, and the node's after the edge."""


class Transitions(NamedTuple):
    """A split grammar, indexed by outcomes. `substates` describes its rules."""

    symbol: Ints
    """Each label's symbol."""
    most_substates: int
    keys: Ints
    """Each schema's head, child and outcome in one number, ascending. Symbol 0 is no child."""
    rules: Ints
    """Where those schemas' rules begin and end, and the symbol that the node goes on as."""
    substates: Ints
    weights: Floats


class Beliefs(NamedTuple):
    """A row for each node: its belief, or once it is finished its inside weights.

    Two more rows hold a sum in the making, and ones. A token that is an edge or a stop has a row of
    ``steps``: its schema, its child's row of ``vectors``, and its node's step before.
    """

    vectors: Floats
    steps: Ints
    ones: int

    @staticmethod
    def of(transitions: Transitions, nodes: int, tokens: int) -> "Beliefs":
        """Allocate room for a walk."""
        vectors = np.zeros((nodes + 2, transitions.most_substates))
        vectors[-1] = 1
        return Beliefs(vectors, np.zeros((tokens, 3), np.int64), int(nodes + 1))


@loop
def note_step(
    transitions: Transitions, beliefs: Beliefs, facts: Ints, node: int, step: int, outcome: int
) -> None:
    """Record a node's edge or stop, so far without a child."""
    beliefs.steps[step, 0] = _schema(transitions, facts[node, c.SYMBOL], outcome, _ZERO)
    beliefs.steps[step, 1], beliefs.steps[step, 2] = beliefs.ones, facts[node, c.STEP]
    facts[node, c.STEP] = step


@loop
def enter(transitions: Transitions, beliefs: Beliefs, facts: Ints, node: int) -> None:
    """Form the first belief about a new concept, from its parent's."""
    parent, symbol = facts[node, c.UP], transitions.symbol[facts[node, c.LABEL]]
    step = facts[parent, c.STEP]
    schema = _schema(transitions, facts[parent, c.SYMBOL], facts[node, c.ROLE], symbol)
    beliefs.steps[step, 0], beliefs.steps[step, 1] = schema, node
    state = _contract(transitions, beliefs, schema, (parent, node, beliefs.ones), _CHILD)
    facts[node, c.SYMBOL], facts[node, c.STATE] = symbol, state << SYMBOL_BITS | symbol


@loop
def advance(transitions: Transitions, beliefs: Beliefs, facts: Ints, node: int) -> None:
    """Update a node's belief, now that all below its latest edge is there."""
    schema, child = beliefs.steps[facts[node, c.STEP], 0], beliefs.steps[facts[node, c.STEP], 1]
    state = _contract(transitions, beliefs, schema, (node, child, node), _REST)
    if schema >= 0:
        facts[node, c.SYMBOL] = transitions.rules[schema, 2]
    facts[node, c.STATE] = state << SYMBOL_BITS | facts[node, c.SYMBOL]


@loop
def leave(transitions: Transitions, beliefs: Beliefs, facts: Ints, node: int) -> None:
    """Replace a finished node's belief by its inside weights, from its stop backwards."""
    step, rest = facts[node, c.STEP], beliefs.ones
    while step >= 0:
        schema, child = beliefs.steps[step, 0], beliefs.steps[step, 1]
        _contract(transitions, beliefs, schema, (node, child, rest), _HEAD)
        step, rest = beliefs.steps[step, 2], node


@loop
def _schema(transitions: Transitions, head: int, outcome: int, child: int) -> int:
    """Find a schema, or return -1."""
    keys = transitions.keys
    key = (head << SYMBOL_BITS | child) << c.OUTCOME_BITS | outcome
    place = first_from(keys, key, _ZERO, len(keys))
    return place if place < len(keys) and keys[place] == key else -1


@loop
def _contract(
    transitions: Transitions, beliefs: Beliefs, schema: int, rows: tuple[int, int, int], to: int
) -> int:
    """Sum a schema's rules over two of their states, weighed by their rows, into the third's row.

    The sums are scaled to a total of 1, and the largest one's place is returned. Without a rule
    that fits, they are equal.
    """
    vectors, states, sums = beliefs.vectors, transitions.substates, beliefs.ones - 1
    one, other = (to + 1) % 3, (to + 2) % 3
    first, second = rows[one], rows[other]
    for state in range(vectors.shape[1]):
        vectors[sums, state] = 1e-30
    if schema >= 0:
        for rule in range(transitions.rules[schema, 0], transitions.rules[schema, 1]):
            given = vectors[first, states[rule, one]] * vectors[second, states[rule, other]]
            vectors[sums, states[rule, to]] += transitions.weights[rule] * given
    total, best = 0.0, 0
    for state in range(vectors.shape[1]):
        total += vectors[sums, state]
        if vectors[sums, state] > vectors[sums, best]:
            best = state
    for state in range(vectors.shape[1]):
        vectors[rows[to], state] = vectors[sums, state] / total
    return best
