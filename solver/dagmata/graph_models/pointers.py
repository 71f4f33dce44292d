"""Where a pointer leads: a log-linear choice among the concepts of the finished tree.

This is the price that no product of transition weights can pay.
"""

import math
from typing import NamedTuple

import numpy as np

from dagmata.graph_models import contexts as c
from dagmata.graph_models.alphabet import END, NO_LABEL, Questions
from dagmata.graph_models.compiled import loop, typed
from dagmata.graph_models.contexts import mixed
from dagmata.graph_models.walk import SCORE, Trace
from dagmata.learning.arrays import Floats, Ints

WEIGHTS = 1 << 17
"""Features are hashed into so many weights."""
WINDOW = 256
"""So many concepts around a pointer are weighed one by one. The others share one option."""

_FEATURES = 16
_FARTHEST = 4
_ALONE = typed(0)
_RATE = 0.15
_DAMP = 0.1


class Pointers(NamedTuple):
    """Each pointer's token in a trace, its source and role, and its tree's range of concepts."""

    facts: Ints
    places: Ints
    sources: Ints
    roles: Ints
    lows: Ints
    highs: Ints

    @staticmethod
    def of(questions: Questions, trace: Trace) -> "Pointers":
        """List the pointers of the trace's finished trees."""
        ends = questions.ends(trace.outcomes)
        outcomes = trace.outcomes[: ends.max(initial=0)]
        places = np.flatnonzero(questions.leads_to[outcomes] == NO_LABEL)
        # A tree has as many nodes as stops, so the stops so far tell where the next one's begin.
        stops = np.flatnonzero(questions.leads_to[trace.outcomes] == END)
        roots = np.append(0, np.searchsorted(stops, ends, "right"))
        tree = np.searchsorted(ends, places)
        sources, roles = trace.nodes[places], outcomes[places]
        return Pointers(trace.facts, places, sources, roles, roots[tree] + 1, roots[tree + 1])


class Choices(NamedTuple):
    """Each pointer's target and its probability, and the likeliest target and its probability."""

    targets: Ints
    probabilities: Floats
    expected: Ints
    expected_probabilities: Floats


def choose(
    weights: Floats, pointers: Pointers, given: Ints | Floats, squares: Floats | None = None
) -> Choices:
    """Score the given targets, numbered from 1 in each tree, or draw at the given quantiles.

    With ``squares``, the sums of squared slopes so far, also improve the weights by AdaGrad.
    """
    size, draws = len(given), given.dtype == float
    targets = given.astype(np.int64)
    choices = Choices(targets, np.zeros(size), np.zeros(size, np.int64), np.zeros(size))
    tasks = given.astype(float) if draws else np.full(size, SCORE)
    room = np.zeros((WINDOW + 1, _FEATURES), np.int64), np.zeros(WINDOW + 1)
    history = np.zeros((len(pointers.facts), 3), np.int64)
    squares = weights[:0] if squares is None else squares
    _choose(weights, squares, pointers, tasks, choices, history, *room)
    return choices


@loop
def _choose(
    weights: Floats,
    squares: Floats,
    pointers: Pointers,
    tasks: Floats,
    choices: Choices,
    history: Ints,
    features: Ints,
    chances: Floats,
) -> None:
    """``history`` holds how many pointers each node has had, and the last one's source and role."""
    facts = pointers.facts
    for pointer in range(len(tasks)):
        source, role = pointers.sources[pointer], pointers.roles[pointer]
        low, high = pointers.lows[pointer], pointers.highs[pointer]
        first = max(low, min(source - WINDOW // 2, high - WINDOW))
        near = min(WINDOW, high - low)
        far = high - low - near
        total, best = 0.0, 0
        for option in range(near + (far > 0)):
            if option < near:
                _describe(facts, history, source, role, first + option, features, option)
            else:
                for feature in range(_FEATURES):
                    features[option, feature] = 0
            score = 0.0
            for feature in range(_FEATURES):
                score += weights[features[option, feature]]
            chances[option] = math.exp(min(max(score, -40.0), 40.0))
            total += chances[option]
            if option < near and chances[option] > chances[best]:
                best = option

        if tasks[pointer] >= 0:
            left, chosen = tasks[pointer] * total, 0
            while chosen + 1 < near + (far > 0) and left >= chances[chosen]:
                left -= chances[chosen]
                chosen += 1
            target = first + chosen
            if chosen == near:
                target = low + min(int(left / chances[near] * far), far - 1)
                target += near * (target >= first)
            choices.targets[pointer] = target - low + 1
        target = choices.targets[pointer] + low - 1
        chosen = target - first if first <= target < first + near else near
        choices.probabilities[pointer] = chances[chosen] / total / (far if chosen == near else 1)
        choices.expected[pointer] = first + best - low + 1
        choices.expected_probabilities[pointer] = chances[best] / total
        history[target, 0] += 1
        history[target, 1], history[target, 2] = source, role

        for option in range(near + (far > 0) if len(squares) else 0):
            slope = (option == chosen) - chances[option] / total
            for feature in range(_FEATURES):
                place = features[option, feature]
                squares[place] += slope * slope
                weights[place] += _RATE * slope / math.sqrt(_DAMP + squares[place])


@loop
def _describe(
    facts: Ints, history: Ints, source: int, role: int, target: int, features: Ints, row: int
) -> None:
    """Hash the features of one possible target."""
    one, other, up, down = source, target, 0, 0
    turn = descent = -1
    while one != other and up < _FARTHEST and down < _FARTHEST:
        if facts[one, c.LEVEL] >= facts[other, c.LEVEL]:
            turn, one, up = facts[one, c.ROLE], facts[one, c.UP], up + 1
        else:
            descent, other, down = facts[other, c.ROLE], facts[other, c.UP], down + 1
    path = up * (_FARTHEST + 1) + down if one == other else -1
    meeting = facts[one, c.LABEL] if one == other else -1
    # Breadth first, a pointer cannot lead far down, and these three tell how far it may.
    drop = min(max(facts[target, c.LEVEL] - facts[source, c.LEVEL], -3), 2)
    inversions = min(max(facts[target, c.INVERSIONS] - facts[source, c.INVERSIONS], -1), 1)
    order = mixed(mixed(drop, inversions), int(target < source))
    label, its_role = facts[target, c.LABEL], facts[target, c.ROLE]
    taken = 0
    if history[target, 0]:
        taken = 3 if history[target, 1] == source else min(history[target, 0], 2)
    roles = mixed(role, its_role)
    pairs = (
        (path, _ALONE),
        (order, _ALONE),
        (path, role),
        (path, its_role),
        (path, roles),
        (path, mixed(roles, facts[source, c.ROLE])),
        (path, mixed(mixed(turn, descent), roles)),
        (path, mixed(meeting, descent)),
        (label, _ALONE),
        (label, role),
        (label, mixed(role, facts[source, c.LABEL])),
        (facts[target, c.CLASS], role),
        (roles, facts[target, c.PARENT]),
        (facts[target, c.EDGES], role),
        (taken, path),
        (mixed(taken, history[target, 2]), role),
    )
    for feature, (one, other) in enumerate(pairs):
        features[row, feature] = mixed(mixed(feature << 8, one), other) >> 20 & WEIGHTS - 1
