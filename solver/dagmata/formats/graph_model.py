"""What the file of a model of graphs holds. `formats.model` writes and opens the archive.

The counts are keyed by hashes of contexts, so the version covers all of `graph_models` that a
score depends on: tokens, contexts, features and their hashing.
"""

from collections.abc import Mapping
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np

from dagmata.formats.graphs.options import Edges, LabelColumn
from dagmata.formats.model_parts import (
    backbone_from,
    check,
    grammar_arrays,
    grammar_from,
    reports_from,
)
from dagmata.graph_models import mixer, pointers, tokens
from dagmata.graph_models.alphabet import MOST_TOKENS, Alphabet
from dagmata.graph_models.counts import KEY_BITS, Counts
from dagmata.graph_models.model import GraphModel
from dagmata.graph_models.parameters import Parameters
from dagmata.graph_models.substates import is_symbol, transitions_of
from dagmata.graph_models.walk import Predictor

FORMAT = "dagmata graph model"
VERSION = 1

_LARGEST = 10**12
_READING: dict[str, list[object]] = {
    "label": [*LabelColumn],
    "edges": [*Edges],
    "properties": [False],
}


def contents(model: GraphModel) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a model's header and arrays."""
    alphabet, predictor = model.parameters.alphabet, model.parameters.predictor
    backbone = model.grammar.table.backbone
    header = {
        "format": FORMAT,
        "version": VERSION,
        "framework": model.framework,
        "reading": dict(model.reading),
        "reports": [asdict(report) for report in model.reports],
        "symbols": backbone.symbols,
        "shapes": backbone.schemas,
        "paths": model.grammar.paths,
        "tokens": alphabet.known,
        "horizon": predictor.horizon,
    }
    counts, weights = np.diff(predictor.counts.before), model.parameters.pointer_weights
    return header, {
        **grammar_arrays(model.grammar, 0),
        "frequencies": np.array(alphabet.counts, np.int64),
        "classes": predictor.classes,
        "keys": predictor.counts.keys,
        "key_counts": counts.astype(np.min_scalar_type(int(counts.max()))),
        "mixers": predictor.mixers,
        "features": np.flatnonzero(weights).astype(np.int32),
        "feature_weights": weights[weights != 0],
    }


def model_from(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> GraphModel:
    """Undo `contents`, and check all that the compiled loops rely on."""
    backbone = backbone_from(header)
    check(
        all(len(schema.tails) == len(schema.labels) - 1 < 3 for schema in backbone.schemas),
        "a rule",
    )
    check(all(tokens.is_token(str(schema.labels[0])) for schema in backbone.schemas), "a rule")
    check(all(is_symbol(backbone.symbols, symbol) for symbol in backbone.symbols), "a symbol")
    grammar = grammar_from(backbone, header["paths"], arrays, 0)
    frequencies, classes, keys, counts, features = (
        arrays[name].astype(np.int64, casting="safe", copy=False)
        for name in ("frequencies", "classes", "keys", "key_counts", "features")
    )
    mixers, weights = (
        np.ascontiguousarray(arrays[name], float) for name in ("mixers", "feature_weights")
    )
    known = list(map(str, header["tokens"]))
    check(all(map(tokens.is_token, known)) and all(a < b for a, b in pairwise(known)), "a token")
    check(frequencies.shape == (len(known),) and len(known) <= MOST_TOKENS, "the tokens")
    check(all(((x > 0) & (x < _LARGEST)).all() for x in (frequencies, counts)), "a count")
    check(keys.ndim == 1 and keys.shape == counts.shape, "the counts")
    check(keys.min() >= 0 and keys.max() >> KEY_BITS == 0 and (np.diff(keys) > 0).all(), "a key")
    check(mixers.shape == (2, mixer.INPUTS * mixer.WIDTH), "the mixers")
    check(all((abs(x) < _LARGEST).all() for x in (mixers, weights)), "a weight")
    check(type(header["horizon"]) is int and 0 < header["horizon"] < _LARGEST, "the horizon")
    check(isinstance(header["framework"], str | None), "the framework")
    reading = dict(header.get("reading", ()))
    check(all(value in _READING[key] for key, value in reading.items()), "the options of reading")
    alphabet = Alphabet(known, frequencies.tolist())
    check(classes.shape == (len(alphabet.tokens),), "the classes")
    pointer_weights = np.zeros(pointers.WEIGHTS)
    pointer_weights[features] = weights
    predictor = Predictor(
        alphabet.questions,
        classes,
        transitions_of(grammar, alphabet),
        Counts.of(keys, counts),
        mixers,
        header["horizon"],
    )
    parameters = Parameters(alphabet, predictor, pointer_weights)
    return GraphModel(parameters, grammar, reports_from(header), header["framework"], reading)
