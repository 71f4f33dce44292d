"""Drawing derivations: the walk that scores a tree, with a random quantile for each token."""

from collections import defaultdict
from collections.abc import Iterator
from random import Random

import numpy as np

from dagmata.graph_models.alphabet import CONCEPTS
from dagmata.graph_models.parameters import Parameters
from dagmata.graph_models.pointers import Pointers, choose
from dagmata.graph_models.spanning import GraphDerivation
from dagmata.graph_models.walk import walk

_FIRST_BATCH, _LARGEST_BATCH = 512, 16_384


def draw(
    parameters: Parameters, seed: int, least: int = 0, most: int | None = None
) -> Iterator[GraphDerivation | None]:
    """Yield derivations for ever, and None for each with too few or too many labels."""
    alphabet, questions = parameters.alphabet, parameters.alphabet.questions
    random, letters = np.random.default_rng(seed), Random(seed)
    quantiles, batch = np.zeros(0), _FIRST_BATCH
    while True:
        # An unfinished tree starts again on the same quantiles: dropping it would favour the small.
        quantiles = np.append(quantiles, random.random(max(batch, len(quantiles))))
        batch = min(2 * batch, _LARGEST_BATCH)
        outcomes = np.zeros(len(quantiles), np.int64)
        trace = walk(parameters.predictor, outcomes, quantiles, most_labels=most)
        starts = np.append(0, questions.ends(outcomes) + 1)
        quantiles = quantiles[starts[-1] :]

        pointers = Pointers.of(questions, trace)
        choices = choose(parameters.pointer_weights, pointers, random.random(len(pointers.places)))
        targets = choices.targets.tolist()
        first_target = np.searchsorted(pointers.places, starts).tolist()
        sizes = _between(outcomes >= questions.bounds[CONCEPTS], starts)
        escapes = questions.is_escape[outcomes]
        has_escapes = _between(escapes, starts)
        for tree, size in enumerate(sizes):
            if size < least or (most is not None and size > most):
                yield None
                continue
            span = slice(starts[tree], starts[tree + 1])
            tokens = [alphabet.tokens[outcome] for outcome in outcomes[span].tolist()]
            spelled: dict[str, list[str]] = defaultdict(list)
            for place in np.flatnonzero(escapes[span]) if has_escapes[tree] else ():
                earlier = spelled[tokens[place]]
                tokens[place] = parameters.speller.draw(tokens[place], earlier, letters)
                earlier.append(tokens[place])
            yield GraphDerivation(tokens, targets[first_target[tree] : first_target[tree + 1]])


def _between(marks: np.typing.ArrayLike, starts: np.typing.ArrayLike) -> list[int]:
    """Count the marks from each start to the next."""
    return list(np.diff(np.searchsorted(np.flatnonzero(marks), starts)).tolist())
