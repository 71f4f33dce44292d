"""Model files: a NumPy ``.npz`` archive of a JSON header and each grammar's arrays, no pickle."""

import io
import json
import math
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from dagmata.core.errors import InputError
from dagmata.formats.files import FilePath, atomic_output, open_bytes, source_name
from dagmata.formats.kinds import Kind, identify, output_content
from dagmata.formats.tiburon import load_grammar
from dagmata.grammars.training.lexicon import Lexicon
from dagmata.grammars.training.model import Model, Treebank
from dagmata.grammars.training.settings import Settings
from dagmata.learning.hierarchy import SplitGrammar
from dagmata.learning.reports import CycleReport
from dagmata.learning.table import Backbone, RuleTable, Schema
from dagmata.trees.grammar import Grammar
from dagmata.trees.tree import Tree

FORMAT = "dagmata model"
VERSION = 1

_FIRST_SETTINGS = ("seed", "grammars", "binarize", "function_tags", "rare")
_DAMAGE = (ValueError, TypeError, LookupError, OverflowError, EOFError, RuntimeError, SyntaxError)


def save_model(model: Model, path: FilePath) -> None:
    """Write a model atomically. Equal models give equal bytes."""
    output_content(path, Kind.MODEL)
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
            "unit": treebank.lexicon.unit,
            "words": [(*key, count) for key, count in treebank.lexicon.counts.items()],
        },
    }
    arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    for index, grammar in enumerate(stored):
        table = grammar.table
        arrays[f"sizes{index}"] = table.sizes
        arrays[f"shape{index}"] = table.schema.astype(np.int32)
        arrays[f"substates{index}"] = table.substates.astype(np.min_scalar_type(table.sizes.max()))
        arrays[f"weights{index}"] = table.weights
        arrays[f"counts{index}"] = grammar.counts
    with atomic_output(path) as stream:
        np.savez(stream, **arrays)


def load_model(path: FilePath) -> Model:
    """Read a model, and check every index in it."""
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


def load_grammar_or_model(path: FilePath) -> Grammar | Model:
    """Read a model or an ``.rtg`` file, whichever it is."""
    path, kind, _ = identify(path, Kind.GRAMMAR, Kind.MODEL)
    return load_model(path) if kind is Kind.MODEL else load_grammar(path)


def _model(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> Model:
    _check(header["format"] == FORMAT, "its header")
    _check(header["version"] >= 1, "its version")
    if header["version"] != VERSION:
        raise InputError(f"the model has format version {header['version']}; upgrade dagmata")
    settings = Settings(**header["settings"])
    symbols, schemas = tuple(map(str, header["symbols"])), []
    for head, labels, ranks, tie in header["shapes"]:
        schemas.append(schema := Schema(head, tuple(labels), tuple(ranks), tie))
        Tree(tuple(map(str, labels)), schema.ranks)
        _check(all(0 <= symbol < len(symbols) for symbol in (head, *schema.tails)), "a symbol")
    backbone = Backbone(symbols, tuple(schemas))
    stored = tuple(
        _grammar(backbone, tuple(map(str, paths)), arrays, index)
        for index, paths in enumerate(header["paths"])
    )
    _check(len(stored) in (settings.grammars, 2 * settings.grammars), "the number of grammars")
    reports = tuple(CycleReport(**report) for report in header["reports"])
    _check(all(report.summary() for report in reports), "a report")
    treebank = header["treebank"] and _treebank(header["treebank"], backbone, settings)
    best, latest = stored[: settings.grammars], stored[-settings.grammars :]
    return Model(best, latest, reports, treebank, settings, header["fingerprint"])


def _treebank(fields: Mapping[str, Any], backbone: Backbone, settings: Settings) -> Treebank:
    counts = {(str(w), str(tag), bool(first)): float(n) for w, tag, first, n in fields["words"]}
    _check(all(0 < count < math.inf for count in counts.values()), "a word's count")
    _check(0 < fields["unit"] <= 1, "the unit of counts")
    _check(isinstance(fields["wrapper"], str | None), "the wrapper")
    lexicon = Lexicon(counts, settings.rare, fields["unit"])
    lexical = {schema.labels for schema in backbone.schemas if not schema.tails}
    _check(bool(lexical) and lexical == lexicon.terminal_counts.keys(), "the lexicon")
    for schema in backbone.schemas:
        is_flat = schema.ranks == (1, 0) or (schema.ranks == (2, 0, 0) and len(schema.tails) == 2)
        _check(is_flat and schema.labels[0] == backbone.symbols[schema.head], "a rule")
    _check(fields["longest_chain"] in range(1, 1_000_000), "the longest chain")
    return Treebank(lexicon, fields["wrapper"], int(fields["longest_chain"]))


def _grammar(
    backbone: Backbone, paths: tuple[str, ...], arrays: Mapping[str, Any], index: int
) -> SplitGrammar:
    sizes, schema, substates = (
        arrays[f"{name}{index}"].astype(np.int32) for name in ("sizes", "shape", "substates")
    )
    weights, counts = (arrays[f"{name}{index}"].astype(float) for name in ("weights", "counts"))
    # The kernels do not check bounds.
    _check(sizes.shape == (len(backbone.symbols),) and sizes[0] == 1 == sizes.min(), "the sizes")
    _check(counts.shape == (len(paths),) == (sizes.sum(),), "the states")
    _check(len(set(map(len, paths))) == 1, "the hierarchy")
    _check(schema.ndim == 1 and weights.shape == schema.shape and schema.min() >= 0, "the rules")
    limits = np.append(sizes, 1)[backbone.signatures][schema]
    _check(substates.shape == limits.shape, "the rules")
    _check(((substates >= 0) & (substates < limits)).all(), "a substate")
    _check(all(((x >= 0) & (x < np.inf)).all() for x in (weights, counts)), "a weight")
    table = RuleTable(backbone, sizes.astype(np.int64), schema, substates, weights)
    _check((np.diff(table.sort_keys()) >= 0).all(), "the order of the rules")
    return SplitGrammar(table, paths, counts)


def _check(holds: bool | np.bool_, part: str) -> None:
    if not holds:
        raise ValueError(f"{part} is wrong")
