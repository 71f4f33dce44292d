"""Model files: a NumPy ``.npz`` archive of a JSON header and each grammar's arrays, no pickle."""

import io
import json
import math
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from dagmata.core.errors import InputError
from dagmata.formats.files import FilePath, atomic_output, open_bytes, source_name
from dagmata.formats.kinds import Kind, identify, output_content
from dagmata.formats.model_parts import (
    backbone_from,
    check,
    grammar_arrays,
    grammar_from,
    reports_from,
)
from dagmata.formats.model_version1 import with_rare_words
from dagmata.formats.tiburon import load_grammar
from dagmata.grammars.training.lexicon import Lexicon
from dagmata.grammars.training.model import Model, Treebank
from dagmata.grammars.training.settings import Settings
from dagmata.grammars.training.word_rules import stems_of_tags
from dagmata.learning.table import Backbone
from dagmata.trees.conventions import Conventions, Scheme
from dagmata.trees.grammar import Grammar
from dagmata.trees.tree import Tree

if TYPE_CHECKING:
    from dagmata.graph_models.model import GraphModel

FORMAT = "dagmata model"
VERSION = 2

_FIRST_SETTINGS = ("seed", "grammars", "binarize", "function_tags", "rare")
_DAMAGE = (ValueError, TypeError, LookupError, OverflowError, EOFError, RuntimeError, SyntaxError)


def save_model(model: "Model | GraphModel", path: FilePath) -> None:
    """Write a model atomically. Equal models give equal bytes."""
    output_content(path, Kind.MODEL)
    if isinstance(model, Model):
        header, arrays = _contents(model)
    else:
        from dagmata.formats.graph_model import contents

        header, arrays = contents(model)
    with atomic_output(path) as stream:
        np.savez(stream, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def _contents(model: Model) -> tuple[dict[str, Any], dict[str, Any]]:
    stored = model.grammars + (() if model.cycle == model.cycles_done else model.latest)
    backbone, treebank = stored[0].table.backbone, model.treebank
    header = {
        "format": FORMAT,
        "version": VERSION,
        "settings": dict.fromkeys(_FIRST_SETTINGS) | asdict(model.settings),
        "fingerprint": model.fingerprint,
        "reports": [asdict(report) for report in model.reports],
        "symbols": backbone.symbols,
        "shapes": backbone.schemas,
        "paths": [grammar.paths for grammar in stored],
        "treebank": treebank
        and {
            "wrapper": treebank.wrapper,
            "longest_chain": treebank.longest_chain,
            "conventions": asdict(treebank.conventions),
            "unit": treebank.lexicon.unit,
            "words": [(*key, count) for key, count in treebank.lexicon.counts.items()],
            "neighbours": [(*key, count) for key, count in treebank.neighbours.items()],
        },
    }
    arrays: dict[str, Any] = {}
    for index, grammar in enumerate(stored):
        arrays |= grammar_arrays(grammar, index)
    return header, arrays


def load_model(path: FilePath) -> "Model | GraphModel":
    """Read a model of trees or of graphs, and check every index in it."""
    source = source_name(path)
    with open_bytes(identify(path, Kind.MODEL).path) as stream:
        try:
            if not stream.peek(4).startswith(b"PK\3\4"):
                raise InputError("this is not a model; `dagmata train` makes one")
            archive = stream if stream.seekable() else io.BytesIO(stream.read())
            with np.load(archive, allow_pickle=False) as arrays:
                return _model(json.loads(arrays["header"].tobytes()), arrays)
        except InputError as error:
            raise InputError(error.cause, source) from None
        except OSError as error:
            raise InputError(f"cannot read the file: {error.strerror or error}", source) from error
        except (*_DAMAGE, zipfile.BadZipFile, zlib.error, tokenize.TokenError) as error:
            raise InputError(f"the model is damaged: {error}", source) from error


def load_tree_model(path: FilePath) -> Model:
    """Read a model, which must be one of trees."""
    model = load_model(path)
    if not isinstance(model, Model):
        raise misused(model, path)
    return model


def load_graph_model(path: FilePath) -> "GraphModel":
    """Read a model, which must be one of graphs."""
    model = load_model(path)
    if isinstance(model, Model):
        raise misused(model, path)
    return model


def misused(model: "Grammar | Model | GraphModel", path: FilePath) -> InputError:
    """Return the error for a model of trees that was given graphs, or the reverse."""
    if isinstance(model, Grammar | Model):
        what = f"{'model' if isinstance(model, Model) else 'grammar'} of trees, not of graphs"
        use = "trees, `parse` and `derive`"
    else:
        what, use = "model of graphs, not of trees", "graphs, `sample` and `inspect`"
    return InputError(f"this is a {what}; it is for `dagmata score` with {use}", source_name(path))


def load_grammar_or_model(path: FilePath) -> Grammar | Model:
    """Read a model of trees or an ``.rtg`` file, whichever it is."""
    path, kind, _ = identify(path, Kind.GRAMMAR, Kind.MODEL)
    return load_tree_model(path) if kind is Kind.MODEL else load_grammar(path)


def _model(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> "Model | GraphModel":
    if header["format"] == FORMAT:
        _require_version(header, VERSION)
        return _tree_model(header, arrays)
    from dagmata.formats import graph_model

    check(header["format"] == graph_model.FORMAT, "its header")
    _require_version(header, graph_model.VERSION)
    return graph_model.model_from(header, arrays)


def _require_version(header: Mapping[str, Any], version: int) -> None:
    check(header["version"] >= 1, "its version")
    if header["version"] > version:
        raise InputError(f"the model has format version {header['version']}; upgrade dagmata")


def _tree_model(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> Model:
    is_first_version = header["version"] == 1
    settings = Settings(**header["settings"] | ({"backoff": 0} if is_first_version else {}))
    backbone, fields = backbone_from(header), header["treebank"]
    for schema in () if fields else backbone.schemas:
        Tree(tuple(map(str, schema.labels)), schema.ranks)
    stored = tuple(
        grammar_from(backbone, paths, arrays, index) for index, paths in enumerate(header["paths"])
    )
    check(len(stored) in (settings.grammars, 2 * settings.grammars), "the number of grammars")
    treebank = None
    if fields:
        counts = {(str(w), str(tag), bool(first)): float(n) for w, tag, first, n in fields["words"]}
        check(all(0 < count < math.inf for count in counts.values()), "a word's count")
        check(0 < fields["unit"] <= 1, "the unit of counts")
        if is_first_version:
            stored = with_rare_words(stored, counts, settings.rare * fields["unit"])
            fields = {**fields, "conventions": {"scheme": Scheme.PENN}, "neighbours": []}
        treebank = _treebank(fields, counts, stored[0].table.backbone)
    best, latest = stored[: settings.grammars], stored[-settings.grammars :]
    return Model(best, latest, reports_from(header), treebank, settings, header["fingerprint"])


def _treebank(
    fields: Mapping[str, Any], counts: Mapping[tuple[str, str, bool], float], backbone: Backbone
) -> Treebank:
    check(isinstance(fields["wrapper"], str | None), "the wrapper")
    check(len(set(backbone.symbols)) == len(backbone.symbols), "a symbol")
    stem_of, words = stems_of_tags(backbone), set()
    for head, (label, *below), ranks, _ in backbone.schemas:
        if ranks == (1, 0) and len(below) == 1 and isinstance(below[0], str):
            words.add((below[0], label))
            label = stem_of[str(label)]
        else:
            is_flat = ranks == (len(below), *[0] * len(below)) and 1 <= len(below) <= 2
            check(is_flat and all(isinstance(tail, int) for tail in below), "a rule")
        check(label == backbone.symbols[head], "a rule")
    check(bool(words) and words == {key[:2] for key in counts}, "the lexicon")
    check(fields["longest_chain"] in range(1, 1_000_000), "the longest chain")
    lexicon = Lexicon(counts, stem_of, fields["unit"])
    conventions = Conventions(**fields["conventions"])
    neighbours = {(str(form), a, b): float(n) for form, a, b, n in fields["neighbours"]}
    check({tag for key in neighbours for tag in key[1:]} <= stem_of.keys(), "a neighbour")
    check(all(0 < count < math.inf for count in neighbours.values()), "a neighbour's count")
    chain = int(fields["longest_chain"])
    return Treebank(lexicon, fields["wrapper"], chain, conventions, neighbours)
