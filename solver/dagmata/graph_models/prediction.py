"""One token's probability, as a product of answers to yes-or-no questions.

Each answer's two chances sum to 1 whatever the counts and the weights are, so the tokens' do too.
"""

import math
from typing import NamedTuple

import numpy as np

from dagmata.graph_models import mixer
from dagmata.graph_models.alphabet import EDGES, Questions
from dagmata.graph_models.compiled import loop
from dagmata.graph_models.contexts import COUNT, IN_BANK
from dagmata.graph_models.counts import Counts, first_from
from dagmata.graph_models.mixer import Singles
from dagmata.learning.arrays import Floats, Ints

MEMORY = 512
"""How many of a tree's latest tokens are counted: a power of 2."""
_NO, _YES, _TRUST, _TOTAL = range(4)
"""A context's tallies. Its trust is the weight that the prior has beside its counts."""
_TRUST_PER_OUTCOME = 2.0
_SUREST = 20.0
"""The largest log-odds, so that no outcome is impossible."""


class Desk(NamedTuple):
    """What predictions write on. ``keys`` holds the contexts of the latest tokens, in a ring."""

    keys: Ints
    spans: Ints
    tallies: Floats
    recalled: Ints
    units: Floats
    inputs: Singles
    """The mixer's inputs. With more than one row, they are kept for training."""
    answers: Ints
    is_label: Ints
    rows: Ints
    """How many rows are filled."""

    @property
    def is_full(self) -> bool:
        """Whether further questions are no longer kept."""
        return bool(self.rows[0] == len(self.inputs) - 1)

    @staticmethod
    def of(rows: int = 1) -> "Desk":
        """Allocate a desk that keeps so many questions, less one."""
        return Desk(
            np.zeros((MEMORY, COUNT), np.int64),
            np.zeros((IN_BANK, 3), np.int64),
            np.zeros((COUNT, 4)),
            np.zeros((MEMORY * (COUNT - IN_BANK), 2), np.int64),
            np.zeros(mixer.WIDTH),
            np.zeros((rows, mixer.INPUTS), np.float32),
            np.zeros(rows, np.int8),
            np.zeros(rows, np.int8),
            np.zeros(1, np.int64),
        )


@loop
def predict(
    questions: Questions,
    counts: Counts,
    weights: Floats,
    desk: Desk,
    outcomes: Ints,
    situation: tuple[int, int, int, int, float],
    quantile: float,
) -> tuple[int, float]:
    """Return an outcome and its probability: that at ``quantile``, or if negative the one at hand.

    The tree's outcomes so far are ``outcomes[start:now]``. None below ``floor`` can come, and a
    stop has at least the chance ``least_stop``.
    """
    start, now, menu, floor, least_stop = situation
    mass, inputs, row = questions.mass, desk.inputs, now % MEMORY
    low, high = max(floor, questions.bounds[menu]), questions.bounds[menu + 1]
    whole = mass[high] - mass[low]
    _look_up(counts, desk, row, low, high, whole)
    recalled = _recall(desk, outcomes, start, now, low, whole)

    length = 1 - 2 / (1 + (now - start) / 50)
    probability, question = 1.0, questions.first[menu]
    while high - low > 1:
        if question <= low:
            question = questions.following[question, 1]
            continue
        _tally(counts, desk, row, recalled, low, question, high)
        at = desk.rows[0]
        prior_no, prior_yes = mass[question] - mass[low], mass[high] - mass[question]
        asks_to_stop = menu <= EDGES and question == questions.first[menu]
        inputs[at, mixer.ONE] = 1
        inputs[at, mixer.PRIOR] = math.log(prior_yes / prior_no)
        inputs[at, mixer.PRIOR_MASS] = math.log((prior_no + prior_yes) / whole) / 4
        inputs[at, mixer.STOPS] = asks_to_stop
        inputs[at, mixer.ESCAPES] = questions.is_escape[question]
        inputs[at, mixer.LENGTH] = length
        _opine(desk.tallies, prior_no, prior_yes, whole, inputs, at)
        odds = min(max(mixer.log_odds(weights, inputs, at, desk.units), -_SUREST), _SUREST)
        chance = max(1 / (1 + math.exp(-odds)), least_stop if asks_to_stop else 0.0)

        answer = outcomes[now] >= question if quantile < 0 else quantile >= 1 - chance
        if quantile >= 0:
            quantile = (quantile - (1 - chance)) / chance if answer else quantile / (1 - chance)
        probability *= chance if answer else 1 - chance
        desk.answers[at], desk.is_label[at] = answer, menu >> 1
        desk.rows[0] = min(at + 1, len(inputs) - 1)
        for context in range(IN_BANK):
            desk.spans[context, 0 if answer else 2] = desk.spans[context, 1]
        low, high = (question, high) if answer else (low, question)
        question = questions.following[question, int(answer)]
    return low, probability


@loop
def _look_up(counts: Counts, desk: Desk, row: int, low: int, high: int, whole: float) -> None:
    """Find each context's span of the bank's counts."""
    for context in range(IN_BANK):
        bucket = desk.keys[row, context] >> counts.shift
        desk.spans[context, 0] = counts.directory[bucket]
        desk.spans[context, 2] = counts.directory[bucket + 1]
    # As a loop of its own, the one above waits for memory only once.
    for context in range(IN_BANK):
        key, end = desk.keys[row, context], desk.spans[context, 2]
        first = first_from(counts.keys, key + low, desk.spans[context, 0], end)
        last = first_from(counts.keys, key + high, first, end)
        desk.spans[context, 0], desk.spans[context, 2] = first, last
        desk.tallies[context, _TRUST] = _TRUST_PER_OUTCOME * (last - first) / whole
        desk.tallies[context, _TOTAL] = counts.before[last] - counts.before[first]


@loop
def _recall(desk: Desk, outcomes: Ints, start: int, now: int, low: int, whole: float) -> int:
    """List the outcomes that the tree has had in each context, and return their number."""
    found = 0
    for context in range(IN_BANK, COUNT):
        key, before = desk.keys[now % MEMORY, context], found
        for earlier in range(max(start, now - MEMORY + 1), now):
            if desk.keys[earlier & MEMORY - 1, context] == key and outcomes[earlier] >= low:
                desk.recalled[found, 0], desk.recalled[found, 1] = context, outcomes[earlier]
                found += 1
        desk.tallies[context, _TOTAL] = found - before
        desk.tallies[context, _TRUST] = _TRUST_PER_OUTCOME * math.sqrt(found - before) / whole
    return found


@loop
def _tally(
    counts: Counts, desk: Desk, row: int, recalled: int, low: int, question: int, high: int
) -> None:
    """Count each context's noes and yeses to a question."""
    spans, tallies, before = desk.spans, desk.tallies, counts.before
    for context in range(IN_BANK):
        first, last = spans[context, 0], spans[context, 2]
        cut = first_from(counts.keys, desk.keys[row, context] + question, first, last)
        spans[context, 1] = cut
        tallies[context, _NO] = before[cut] - before[first]
        tallies[context, _YES] = before[last] - before[cut]
    for context in range(IN_BANK, COUNT):
        tallies[context, _NO] = tallies[context, _YES] = 0
    for entry in range(recalled):
        context, outcome = desk.recalled[entry, 0], desk.recalled[entry, 1]
        tallies[context, int(outcome >= question)] += low <= outcome < high


@loop
def _opine(
    tallies: Floats, prior_no: float, prior_yes: float, whole: float, inputs: Singles, at: int
) -> None:
    """A context's opinion is how far its Witten-Bell estimate moves the prior's log-odds."""
    for context in range(COUNT):
        no, yes = tallies[context, _NO], tallies[context, _YES]
        trust, total = tallies[context, _TRUST], tallies[context, _TOTAL]
        opinion = doubt = 0.0
        if no + yes:
            shift = (yes + trust * prior_yes) * prior_no / ((no + trust * prior_no) * prior_yes)
            opinion, doubt = math.log(shift), 1 / math.sqrt(no + yes)
        place = mixer.OPINIONS + mixer.PER_CONTEXT * context
        inputs[at, place], inputs[at, place + 1] = opinion, doubt
        inputs[at, place + 2] = total / (total + trust * whole) if total else 0.0
