"""What training finds, and the passes over many derivations that scoring and sampling share."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from dagmata.graph_models.alphabet import Alphabet
from dagmata.graph_models.pointers import Choices, Pointers, choose
from dagmata.graph_models.spanning import GraphDerivation
from dagmata.graph_models.spelling import Speller
from dagmata.graph_models.walk import SCORE, Predictor, Trace, walk
from dagmata.learning.arrays import Floats, Ints, offsets


class Scored(NamedTuple):
    """Some derivations laid end to end. Derivation ``i`` has the tokens from ``starts[i]`` on."""

    starts: Ints
    trace: Trace
    pointers: Pointers
    choices: Choices
    log_probabilities: Floats
    """One for each derivation."""


class Parameters:
    """A distribution over derivations: of the tree, its unknown tokens and its pointers."""

    def __init__(self, alphabet: Alphabet, predictor: Predictor, pointer_weights: Floats) -> None:
        self.alphabet, self.predictor, self.pointer_weights = alphabet, predictor, pointer_weights

    @cached_property
    def speller(self) -> Speller:
        """What spells unknown tokens."""
        return Speller(self.alphabet.known)

    def score(self, derivations: Sequence[GraphDerivation]) -> Scored:
        """Find the probability of every choice in one or more derivations."""
        alphabet, questions = self.alphabet, self.alphabet.questions
        tokens = list(chain.from_iterable(each.tokens for each in derivations))
        starts = offsets(np.array([len(each.tokens) for each in derivations]))
        trace = walk(self.predictor, alphabet.encode(tokens), np.full(len(tokens), SCORE))
        pointers = Pointers.of(questions, trace)
        targets = np.array([target for each in derivations for target in each.targets], np.int64)
        choices = choose(self.pointer_weights, pointers, targets)
        logs = np.log(trace.probabilities)
        logs[pointers.places] += np.log(choices.probabilities)

        unknown = np.flatnonzero(questions.is_escape[trace.outcomes])
        owners = np.searchsorted(starts, unknown, "right").tolist()
        escapes: Counter[tuple[int, str]] = Counter()
        repeats: Counter[tuple[int, str]] = Counter()
        for place, owner in zip(unknown.tolist(), owners, strict=True):
            escape, token = alphabet.tokens[trace.outcomes[place]], tokens[place]
            earlier = escapes[owner, escape], repeats[owner, token]
            logs[place] += self.speller.log_probability(escape, token, *earlier)
            escapes[owner, escape] += 1
            repeats[owner, token] += 1
        return Scored(starts, trace, pointers, choices, np.add.reduceat(logs, starts[:-1]))
