"""Growing trees token by token. Counting, scoring and sampling are this one walk."""

import math
from typing import NamedTuple

import numpy as np

from dagmata.graph_models import beliefs
from dagmata.graph_models import contexts as c
from dagmata.graph_models.alphabet import CONCEPTS, CONSTANTS, EDGES, END, NO_LABEL, ROOT, Questions
from dagmata.graph_models.beliefs import Beliefs, Transitions
from dagmata.graph_models.compiled import loop
from dagmata.graph_models.counts import Counts
from dagmata.graph_models.prediction import MEMORY, Desk, predict
from dagmata.learning.arrays import Floats, Ints

SCORE, SKIP, EXPECT = -1.0, -2.0, -3.0
"""What to do about a token. A task from 0 up to 1 is to draw the token at that quantile."""

_QUANTILES = 4
"""`EXPECT` tries so many quantiles, and so finds any outcome that is likelier than 1 in as many."""
_HISTORY = 6
_DEEPEST = 6


class Predictor(NamedTuple):
    """All that the walk needs of a model."""

    questions: Questions
    classes: Ints
    transitions: Transitions
    counts: Counts
    mixers: Floats
    """The weights for edges, and those for labels."""
    horizon: int
    """As the ``n``-th token, another edge has a chance of at most ``horizon / n``: trees end."""


class Trace(NamedTuple):
    """What a walk found. The trees' roots and concepts are numbered in a row, as they are made."""

    outcomes: Ints
    expected: Ints
    """With `EXPECT` the likeliest outcome found, else the one at hand."""
    probabilities: Floats
    """Those of the ``expected`` outcomes."""
    nodes: Ints
    """The node whose edge each token is."""
    facts: Ints
    keys: Ints
    """Each token's contexts, if they were asked for."""


def walk(
    predictor: Predictor,
    outcomes: Ints,
    tasks: Floats,
    desk: Desk | None = None,
    *,
    with_keys: bool = False,
    most_labels: int | None = None,
) -> Trace:
    """Walk over the tokens of one or more trees. Those that are drawn go into ``outcomes``.

    A tree that is drawn with more than ``most_labels`` is of no use, and takes no further edge.
    """
    size = len(outcomes)
    # A root or a concept has one stop, and a constant only borrows a row.
    stops = size if tasks[0] >= 0 else (predictor.questions.leads_to[outcomes] == END).sum()
    trace = Trace(
        outcomes,
        np.zeros(size, np.int64),
        np.ones(size),
        np.zeros(size, np.int64),
        np.zeros((stops + 2, c.FACTS), np.int64),
        np.zeros((size if with_keys else 0, c.IN_BANK), np.int64),
    )
    believed = Beliefs.of(predictor.transitions, stops + 2, size)
    most = size if most_labels is None else min(most_labels, size)
    _walk(predictor, c.CONTEXTS, desk or Desk.of(), believed, trace, tasks, most)
    return trace


@loop
def _walk(
    predictor: Predictor,
    contexts: Ints,
    desk: Desk,
    believed: Beliefs,
    trace: Trace,
    tasks: Floats,
    most_labels: int,
) -> None:
    questions, classes, transitions, counts, mixers, horizon = predictor
    outcomes, facts = trace.outcomes, trace.facts
    node = -1
    made = start = root = menu = labels = 0
    for now in range(len(tasks)):
        if node < 0:
            node, root, made, start, menu = made, made, made + 1, now, ROOT
            labels = 0
            for fact in range(c.FACTS):
                facts[root, fact] = 0
            facts[root, c.UP] = facts[root, c.STEP] = -1
            believed.vectors[root, 0] = 1
        _recall(facts, node, root, made, outcomes, start, now)
        c.fill_keys(contexts, menu, facts, node, desk.keys, now % MEMORY)
        for context in range(c.IN_BANK if len(trace.keys) else 0):
            trace.keys[now, context] = desk.keys[now % MEMORY, context]
        trace.nodes[now] = node

        task, parent, best = tasks[now], facts[node, c.UP], 0.0
        floor = facts[node, c.FLOOR] if menu <= EDGES else facts[parent, c.LABEL_FLOOR]
        least_stop = 1.0 if labels > most_labels else 1 - horizon / (now - start + 1)
        situation = start, now, menu, floor, least_stop
        for turn in range(_QUANTILES if task == EXPECT else int(task != SKIP)):
            quantile = (turn + 0.5) / _QUANTILES if task == EXPECT else task
            outcome, probability = predict(
                questions, counts, mixers[menu >> 1], desk, outcomes, situation, quantile
            )
            if probability > best:
                best, trace.probabilities[now], trace.expected[now] = (
                    probability,
                    probability,
                    outcome,
                )
        if task >= 0:
            outcomes[now] = trace.expected[now]
        outcome = outcomes[now]
        follows = questions.leads_to[outcome]

        if menu >= CONCEPTS:
            labels += 1
            _note_label(questions, facts, node, root, outcome)
            facts[node, c.CLASS] = classes[outcome]
            if menu == CONSTANTS:
                facts[root, c.CONSTANT], node, made = outcome, parent, made - 1
            else:
                beliefs.enter(transitions, believed, facts, node)
            menu = EDGES
            continue
        beliefs.note_step(transitions, believed, facts, node, now, outcome)
        if follows == END:
            beliefs.leave(transitions, believed, facts, node)
            if parent >= 0:
                facts[parent, c.CHILD_EDGES] = facts[node, c.EDGES]
                beliefs.advance(transitions, believed, facts, parent)
            node, menu = parent, ROOT if parent == root else EDGES
            continue
        if follows != NO_LABEL:
            _begin(facts, made, node, outcome, questions.is_backward[outcome])
        _note_edge(questions, facts, node, outcome)
        if follows != CONCEPTS:
            beliefs.advance(transitions, believed, facts, node)
        if follows != NO_LABEL:
            node, made, menu = made, made + 1, follows


@loop
def _recall(
    facts: Ints, node: int, root: int, made: int, outcomes: Ints, start: int, now: int
) -> None:
    """Give a node the facts about the whole tree, which the root keeps."""
    for fact in range(c.PREVIOUS, c.RAREST + 1):
        facts[node, fact] = facts[root, fact]
    facts[node, c.SIZE] = int(1.5 * math.log2(made - root + 0.5))
    facts[node, c.HISTORY] = 0
    for earlier in range(max(start, now - _HISTORY), now):
        facts[node, c.HISTORY] = c.mixed(facts[node, c.HISTORY], outcomes[earlier])


@loop
def _begin(facts: Ints, node: int, parent: int, edge: int, is_backward: int) -> None:
    """Note what a new node inherits, before its parent has noted the edge."""
    facts[node, c.UP], facts[node, c.ROLE], facts[node, c.STEP] = parent, edge, -1
    facts[node, c.LEVEL] = facts[parent, c.LEVEL] + 1
    facts[node, c.DEPTH] = min(facts[node, c.LEVEL], _DEEPEST)
    facts[node, c.INVERSIONS] = facts[parent, c.INVERSIONS] + is_backward
    facts[node, c.PARENT] = facts[parent, c.LABEL]
    facts[node, c.PARENT_CLASS] = facts[parent, c.CLASS]
    facts[node, c.PARENT_STATE] = facts[parent, c.STATE]
    facts[node, c.PARENT_ROLE] = facts[parent, c.ROLE]
    facts[node, c.PARENT_EDGES] = facts[parent, c.EDGES]
    facts[node, c.GRANDPARENT] = facts[parent, c.PARENT]
    facts[node, c.SIBLING] = facts[parent, c.CHILD]


@loop
def _note_edge(questions: Questions, facts: Ints, node: int, edge: int) -> None:
    is_known = not questions.is_escape[edge]
    if is_known:
        facts[node, c.FLOOR] = edge
    if edge != facts[node, c.EDGE] or not is_known:
        facts[node, c.LABEL_FLOOR] = 0
    facts[node, c.EDGE], facts[node, c.EDGES] = edge, c.mixed(facts[node, c.EDGES], edge)
    facts[node, c.CHILD] = facts[node, c.CHILD_EDGES] = 0


@loop
def _note_label(questions: Questions, facts: Ints, node: int, root: int, label: int) -> None:
    parent, rarest, mass = facts[node, c.UP], facts[root, c.RAREST], questions.mass
    facts[node, c.LABEL], facts[node, c.GROUP] = label, questions.group[label]
    facts[parent, c.CHILD] = label
    facts[root, c.BEFORE_PREVIOUS], facts[root, c.PREVIOUS] = facts[root, c.PREVIOUS], label
    if not questions.is_escape[label]:
        facts[parent, c.LABEL_FLOOR] = label
        if not rarest or mass[label + 1] - mass[label] < mass[rarest + 1] - mass[rarest]:
            facts[root, c.RAREST] = label
