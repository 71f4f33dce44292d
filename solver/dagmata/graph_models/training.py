"""Training: split the automaton's states, fit the mixers by cross-validation, then count it all."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from dagmata.core.errors import InputError, TooCostlyError
from dagmata.core.limits import Progress
from dagmata.core.parallel import batches
from dagmata.dags.graph import Graph
from dagmata.dags.networks import as_graph
from dagmata.graph_models import mixer, pointers
from dagmata.graph_models.alphabet import CONCEPTS, CONSTANTS, MOST_TOKENS, Alphabet
from dagmata.graph_models.contexts import ONCE_PER, OUTCOME_BITS
from dagmata.graph_models.counts import Counts
from dagmata.graph_models.model import GraphModel
from dagmata.graph_models.parameters import Parameters
from dagmata.graph_models.pointers import Pointers, choose
from dagmata.graph_models.prediction import Desk
from dagmata.graph_models.spanning import GraphDerivation, derivation_of, first_copies
from dagmata.graph_models.substates import SubstateLearner, transitions_of
from dagmata.graph_models.walk import SCORE, SKIP, Predictor, walk
from dagmata.learning.arrays import Floats, Ints
from dagmata.learning.hierarchy import SplitGrammar

CYCLES = 3

_FOLDS = 10
_QUESTIONS = 500_000
"""The mixers have few weights, and more held-out questions than this teach them little."""
_LEAST_GAIN = 0.005
"""Any further input fits a little better, so substates must save this part of the loss."""
_POINTER_EPOCHS = 6
_BATCH = 500


def train_graph_model(
    graphs: Iterable[Graph], cycles: int = CYCLES, *, seed: int = 0, progress: Progress = None
) -> GraphModel:
    """Learn a probability distribution over graphs. The same seed gives the same model.

    States are split at most ``cycles`` times. Graphs that are held out in turn decide how often,
    and set the smoothing; in the end all graphs count. ``progress`` counts passes over the bank.
    """
    if min(cycles, seed) < 0:
        raise InputError("cycles and the seed must be 0 or more")
    frameworks: Counter[str | None] = Counter()
    derivations = []
    for graph in map(as_graph, graphs):
        frameworks[graph.framework] += 1
        derivations.append(derivation_of(graph)._replace(places=()))
    if not derivations:
        raise InputError("there are no graphs to learn from")
    return fit_model(derivations, frameworks.most_common(1)[0][0], cycles, seed, progress)


def fit_model(
    bank: Sequence[GraphDerivation],
    framework: str | None,
    cycles: int,
    seed: int,
    progress: Progress = None,
) -> GraphModel:
    """Train on the derivations of one or more graphs."""
    learner = SubstateLearner([each.tokens for each in bank])
    folds = _folds(bank)
    held_out = [index for index, fold in enumerate(folds) if fold == 0 and len(bank) > 1]
    seen = [index for index, fold in enumerate(folds) if fold or not held_out]
    trainings = learner.split(seen, held_out, cycles, seed, progress)

    def validated(grammar: SplitGrammar) -> _Mixers:
        desk = Desk.of(_QUESTIONS)
        for fold in range(min(_FOLDS, len(bank)) if held_out else 0):
            # States that remembered the fold would seem wiser than they are.
            unaware = learner.refitted(grammar, [index for index in seen if folds[index] != fold])
            unseen, others = _parted(bank, folds, fold)
            _ask(*_counted(others, unaware), unseen, desk)
            if progress:
                progress(1)
            if desk.is_full:
                break
        random, is_label = np.random.default_rng(seed), desk.is_label[: desk.rows[0]]
        weights, losses = zip(
            *(
                mixer.fit(desk.inputs, desk.answers, np.flatnonzero(is_label == kind), random)
                for kind in (0, 1)
            ),
            strict=True,
        )
        return _Mixers(sum(losses), grammar, np.stack(weights), desk.is_full)

    best = validated(trainings[-1].member())
    if best.grammar.cycle and not best.had_plenty:
        # Substates that help the automaton of a small bank may tell the counts nothing new.
        unsplit = validated(trainings[0].member())
        best = best if best.loss < (1 - _LEAST_GAIN) * unsplit.loss else unsplit
    alphabet, predictor = _counted(bank, best.grammar)
    predictor = predictor._replace(mixers=best.weights)
    weights = _pointer_weights(alphabet, predictor, [each for each in bank if each.targets])
    parameters = Parameters(alphabet, predictor, weights)
    return GraphModel(parameters, best.grammar, trainings[-1].reports, framework)


def _folds(bank: Sequence[GraphDerivation]) -> list[int]:
    """Deal the graphs out in turn, but let the copies of one in four follow their first.

    A bank may repeat a graph because its language does, or because its files overlap. If copies
    always vouched for each other, a bank given twice would teach that nothing is ever new.
    """
    firsts = enumerate(first_copies(bank))
    return [(first if first // _FOLDS % 4 == 1 else own) % _FOLDS for own, first in firsts]


def _parted(
    bank: Sequence[GraphDerivation], folds: Sequence[int], fold: int
) -> tuple[list[GraphDerivation], list[GraphDerivation]]:
    """Return a fold's graphs, and the others."""
    parts: tuple[list[GraphDerivation], list[GraphDerivation]] = [], []
    for each, own in zip(bank, folds, strict=True):
        parts[own != fold].append(each)
    return parts


class _Mixers(NamedTuple):
    loss: float
    grammar: SplitGrammar
    weights: Floats
    had_plenty: bool


def _ask(
    alphabet: Alphabet, predictor: Predictor, unseen: Sequence[GraphDerivation], desk: Desk
) -> None:
    """Fill the desk with the questions that these trees raise, and their answers."""
    for batch in batches(unseen, _BATCH):
        if not desk.is_full:
            outcomes = _encoded(alphabet, batch)
            walk(predictor, outcomes, np.full(len(outcomes), SCORE), desk)


def _encoded(alphabet: Alphabet, derivations: Iterable[GraphDerivation]) -> Ints:
    return alphabet.encode(chain.from_iterable(each.tokens for each in derivations))


def _counted(bank: Sequence[GraphDerivation], grammar: SplitGrammar) -> tuple[Alphabet, Predictor]:
    """Count each token, and each token in each of its contexts."""
    frequencies = Counter(chain.from_iterable(each.tokens for each in bank))
    if len(frequencies) > MOST_TOKENS:
        raise TooCostlyError(f"the graphs have over {MOST_TOKENS:,} different labels and roles")
    known = sorted(frequencies)
    alphabet = Alphabet(known, [frequencies[token] for token in known])
    parts = [_encoded(alphabet, batch) for batch in batches(bank, _BATCH)]
    nothing = Counts.of(np.zeros(0, np.int64), np.zeros(0, np.int64))
    predictor = Predictor(
        alphabet.questions,
        _classes(alphabet, np.concatenate(parts)),
        transitions_of(grammar, alphabet),
        nothing,
        np.zeros((2, mixer.INPUTS * mixer.WIDTH)),
        max(100, 2 * max(len(each.tokens) for each in bank)),
    )
    tallies, of_labels = [], []
    for outcomes in parts:
        keys = walk(predictor, outcomes, np.full(len(outcomes), SKIP), with_keys=True).keys
        keys += outcomes[:, None]
        is_label = outcomes >= alphabet.questions.bounds[CONCEPTS]
        tallies.append(np.unique(keys[~is_label], return_counts=True))
        of_labels.append(keys[is_label])
    columns = np.concatenate(of_labels).T
    for context, keys in enumerate(columns):
        if context in ONCE_PER:
            keys = keys[np.unique(columns[ONCE_PER[context]], return_index=True)[1]]
        tallies.append(np.unique(keys, return_counts=True))
    return alphabet, predictor._replace(counts=Counts.summing(tallies))


def _classes(alphabet: Alphabet, outcomes: Ints) -> Ints:
    """Class each concept by the edge that it most often begins with, else by its group."""
    bounds = alphabet.questions.bounds
    concepts = np.flatnonzero((outcomes >= bounds[CONCEPTS]) & (outcomes < bounds[CONSTANTS]))
    pairs = outcomes[concepts] << OUTCOME_BITS | outcomes[concepts + 1]
    pairs, counts = np.unique(pairs, return_counts=True)
    labels, edges = np.divmod(pairs[np.argsort(-counts, kind="stable")], 1 << OUTCOME_BITS)
    labels, commonest = np.unique(labels, return_index=True)
    classes = -alphabet.questions.group
    classes[labels] = edges[commonest]
    return classes


def _pointer_weights(
    alphabet: Alphabet, predictor: Predictor, bank: list[GraphDerivation]
) -> Floats:
    """Train for as many epochs as help on held-out graphs."""

    def prepared(part: list[GraphDerivation]) -> list[tuple[Pointers, Ints]]:
        result: list[tuple[Pointers, Ints]] = []
        for batch in batches(part, _BATCH):
            outcomes = _encoded(alphabet, batch)
            trace = walk(predictor, outcomes, np.full(len(outcomes), SKIP))
            targets = np.array([target for each in batch for target in each.targets], np.int64)
            result.append((Pointers.of(alphabet.questions, trace), targets))
        return result

    held_out, others = map(prepared, _parted(bank, _folds(bank), 0))
    weights, squares = np.zeros((2, pointers.WEIGHTS))
    logs = []
    for _ in range(_POINTER_EPOCHS):
        for batch in others:
            choose(weights, *batch, squares)
        logs.append(sum(np.log(choose(weights, *batch).probabilities).sum() for batch in held_out))
    weights, squares = np.zeros((2, pointers.WEIGHTS))
    for batch in (held_out + others) * (1 + int(np.argmax(logs))):
        choose(weights, *batch, squares)
    return weights
