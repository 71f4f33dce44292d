"""What the files of models of trees and of graphs have in common: split grammars and reports."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dagmata.learning.hierarchy import SplitGrammar
from dagmata.learning.reports import CycleReport
from dagmata.learning.table import Backbone, RuleTable, Schema


def grammar_arrays(grammar: SplitGrammar, index: int) -> dict[str, Any]:
    """Return the arrays of a file's grammar at this position."""
    table = grammar.table
    return {
        f"sizes{index}": table.sizes,
        f"shape{index}": table.schema.astype(np.int32),
        f"substates{index}": table.substates.astype(np.min_scalar_type(table.sizes.max())),
        f"weights{index}": table.weights,
        f"counts{index}": grammar.counts,
    }


def backbone_from(header: Mapping[str, Any]) -> Backbone:
    """Read the symbols and the schemas."""
    schemas = [
        Schema(h, tuple(labels), tuple(ranks), t) for h, labels, ranks, t in header["shapes"]
    ]
    backbone = Backbone(tuple(map(str, header["symbols"])), tuple(schemas))
    used = {label for schema in schemas for label in schema.labels if not isinstance(label, str)}
    used.update(schema.head for schema in schemas)
    check(all(isinstance(s, int) and 0 <= s < len(backbone.symbols) for s in used), "a symbol")
    check(all(isinstance(schema.tie, int | None) for schema in schemas), "a tie")
    return backbone


def reports_from(header: Mapping[str, Any]) -> tuple[CycleReport, ...]:
    """Read the reports on the cycles."""
    reports = tuple(CycleReport(**report) for report in header["reports"])
    check(all(report.summary() for report in reports), "a report")
    return reports


def grammar_from(
    backbone: Backbone, paths: Sequence[str], arrays: Mapping[str, Any], index: int
) -> SplitGrammar:
    """Undo `grammar_arrays`."""
    sizes, schema, substates = (
        arrays[f"{name}{index}"].astype(np.int32, casting="same_kind")
        for name in ("sizes", "shape", "substates")
    )
    weights, counts = (
        arrays[f"{name}{index}"].astype(float, casting="same_kind")
        for name in ("weights", "counts")
    )
    # The kernels do not check bounds.
    check(sizes.shape == (len(backbone.symbols),) and sizes[0] == 1 == sizes.min(), "the sizes")
    check(counts.shape == (len(paths),) == (sizes.sum(),), "the states")
    check(len(set(map(len, paths))) == 1, "the hierarchy")
    check(schema.ndim == 1 and weights.shape == schema.shape and schema.min() >= 0, "the rules")
    limits = np.append(sizes, 1)[backbone.signatures][schema]
    check(substates.shape == limits.shape, "the rules")
    check(((substates >= 0) & (substates < limits)).all(), "a substate")
    check(all(((x >= 0) & (x < np.inf)).all() for x in (weights, counts)), "a weight")
    table = RuleTable(backbone, sizes.astype(np.int64), schema, substates, weights)
    check((np.diff(table.sort_keys()) >= 0).all(), "the order of the rules")
    return SplitGrammar(table, tuple(map(str, paths)), counts)


def check(holds: bool | np.bool_, part: str) -> None:
    """Report a damaged part of a file."""
    if not holds:
        raise ValueError(f"{part} is wrong")
