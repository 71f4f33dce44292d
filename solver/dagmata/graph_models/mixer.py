"""The mixer: one layer of gated linear units, from the contexts' opinions to log-odds.

It learns how far to trust each context, given how much that context has seen. It is fitted on
graphs that the counts have not seen, so it does the work of smoothing.
"""

import math

import numpy as np
from numpy.typing import NDArray

from dagmata.graph_models.compiled import loop
from dagmata.graph_models.contexts import COUNT
from dagmata.learning.arrays import Floats, Ints
from dagmata.learning.simd import LANES, aligned_zeros, larger, load, splat, store, total

Singles = NDArray[np.float32]

ONE, PRIOR, PRIOR_MASS, STOPS, ESCAPES, LENGTH, OPINIONS = range(7)
"""The inputs. From `OPINIONS` on, each context has its opinion and two measures of evidence."""
PER_CONTEXT = 3
INPUTS = OPINIONS + PER_CONTEXT * COUNT
WIDTH = 2 * LANES
"""Each input has a weight for each unit's gate, then one for each unit's value."""

_BATCH = 64
_RATE = 0.002
_MOST_EPOCHS = 10
_UPDATES = 1_200_000
_PRIOR_ROWS = 10_000
"""The decay goes by this over the number of rows, so that it holds back small banks most."""


@loop
def log_odds(weights: Floats, inputs: Singles, row: int, units: Floats) -> float:
    """Return the log-odds of a yes. ``units`` receives the gates and the values."""
    gates = values = splat(0.0)
    for place in range(INPUTS):
        value = splat(inputs[row, place])
        gates = gates + value * load(weights, place * WIDTH)
        values = values + value * load(weights, place * WIDTH + LANES)
    gates = larger(gates, splat(0.0))
    store(units, 0, gates)
    store(units, LANES, values)
    return total(gates * values)


def untrained(random: np.random.Generator) -> Floats:
    """Return weights that move the prior by the sum of the contexts' opinions, much damped."""
    weights = np.zeros((INPUTS, WIDTH))
    weights[:, 1:LANES] = random.normal(0, 0.1, (INPUTS, LANES - 1))
    weights[ONE, :LANES] = 0.3
    weights[ONE, 0] = weights[PRIOR, LANES] = 1
    weights[OPINIONS::PER_CONTEXT, LANES] = 2 / COUNT
    return weights.ravel()


def fit(
    inputs: Singles, answers: Ints, rows: Ints, random: np.random.Generator
) -> tuple[Floats, float]:
    """Minimise the log-loss on some rows by RMSProp, decaying towards the untrained weights.

    Also return the loss of the first epoch, in which each row was still new.
    """
    start = untrained(random)
    weights, slopes, squares = aligned_zeros(6 * INPUTS).reshape(3, -1)
    weights += start
    epochs = min(_MOST_EPOCHS, 1 + _UPDATES // (len(rows) + 1))
    order = np.concatenate([random.permutation(rows) for _ in range(epochs)])
    decay = _PRIOR_ROWS / max(len(rows), _PRIOR_ROWS / 10)
    losses = np.zeros(len(order))
    _descend(
        weights, start, slopes, squares, np.zeros(WIDTH), inputs, answers, order, decay, losses
    )
    return weights.copy(), float(losses[: len(rows)].sum())


@loop
def _descend(
    weights: Floats,
    start: Floats,
    slopes: Floats,
    squares: Floats,
    units: Floats,
    inputs: Singles,
    answers: Ints,
    order: Ints,
    decay: float,
    losses: Floats,
) -> None:
    for done in range(len(order)):
        row = order[done]
        error = 1 / (1 + math.exp(-log_odds(weights, inputs, row, units))) - answers[row]
        losses[done] = -math.log(max(1 - abs(error), 1e-9))
        for unit in range(LANES):
            units[LANES + unit] *= units[unit] > 0
        by_gates, by_values = splat(error) * load(units, LANES), splat(error) * load(units, 0)
        for place in range(INPUTS):
            value, at = splat(inputs[row, place]), place * WIDTH
            store(slopes, at, load(slopes, at) + value * by_gates)
            store(slopes, at + LANES, load(slopes, at + LANES) + value * by_values)
        if (done + 1) % _BATCH == 0:
            rate = _RATE * (1 - done / len(order))
            fresh = max(0.002, _BATCH / (done + 1))
            for at in range(INPUTS * WIDTH):
                squares[at] += fresh * (slopes[at] * slopes[at] + 1e-6 - squares[at])
                step = slopes[at] / math.sqrt(squares[at]) + decay * (weights[at] - start[at])
                weights[at] -= rate * step
                slopes[at] = 0
