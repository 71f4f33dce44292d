"""Scoring a bank by models that have not seen the graph that they score."""

from collections.abc import Iterable
from dataclasses import replace

from dagmata.core.errors import InputError
from dagmata.core.limits import Progress
from dagmata.dags.graph import Graph
from dagmata.dags.networks import as_graph
from dagmata.graph_models.model import GraphScore, score_derived
from dagmata.graph_models.spanning import derivation_of, first_copies
from dagmata.graph_models.training import CYCLES, fit_model


def find_slips(
    graphs: Iterable[Graph],
    *,
    folds: int = 5,
    surprises: int = 3,
    seed: int = 0,
    progress: Progress = None,
) -> list[GraphScore]:
    """Score every graph by cross-validation, and list first those with the greatest surprise.

    Copies of a graph share a fold, so that a repeated slip cannot vouch for itself. ``progress``
    counts graphs.
    """
    if folds < 2:
        raise InputError(f"cross-validation needs at least 2 folds, not {folds}")
    bank = list(map(as_graph, graphs))
    derivations = list(map(derivation_of, bank))
    distinct: dict[int, int] = {}
    fold_of = [distinct.setdefault(i, len(distinct)) % folds for i in first_copies(derivations)]
    if len(distinct) < 2:
        raise InputError("finding slips needs at least 2 different graphs")
    scores: dict[int, GraphScore] = {}
    for fold in range(min(folds, len(distinct))):
        seen = [each for each, own in zip(derivations, fold_of, strict=True) if own != fold]
        unseen = [index for index, own in enumerate(fold_of) if own == fold]
        model = fit_model(seen, None, CYCLES, seed)
        derived = ((bank[index], derivations[index]) for index in unseen)
        found = score_derived(model.parameters, derived, max(surprises, 1))
        scores.update(zip(unseen, found, strict=True))
        if progress:
            progress(len(unseen))
    ranked = [scores[index] for index in range(len(bank))]
    ranked.sort(key=lambda score: -max((each.bits for each in score.surprises), default=0))
    return [replace(score, surprises=score.surprises[:surprises]) for score in ranked]
