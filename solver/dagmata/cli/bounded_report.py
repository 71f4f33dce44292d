"""A bounded proof, as lines of text and as a JSON record."""

import sys
from collections.abc import Iterable, Iterator
from fractions import Fraction

from dagmata.core.numbers import exact_text, short_text
from dagmata.core.results import Feasibility
from dagmata.proofs.bounded.algebraic import Real
from dagmata.proofs.bounded.prove import BoundedProof

_WEIGHTS_SHOWN = 30


def bounded_record(proof: BoundedProof) -> dict[str, object]:
    """Return the fields for ``--json``."""
    weights = {name: _exact(weight) for name, weight in (proof.weights or {}).items()}
    return {
        "roots": proof.roots,
        "verdict": proof.verdict,
        "max_nodes": proof.max_nodes,
        "max_degree": proof.max_degree,
        "weights": weights or None,
        "conflict": proof.conflict,
        "conflict_is_minimal": proof.is_minimal,
        "reason": proof.reason,
    }


def bounded_lines(proof: BoundedProof, partial: bool, is_search: bool) -> Iterator[str]:
    """Yield the answer for people. Its first line holds the bound."""
    yield f"{proof.roots}: {proof.verdict} {bound_text(proof.max_nodes, proof.max_degree)}"
    yield f"  {proof.reason}"
    if proof.conflict:
        remark = "" if proof.is_minimal else " (perhaps not all are needed)"
        yield from conflict_lines(proof.conflict, partial, remark)
    weights = list((proof.weights or {}).items())
    for name, weight in weights[:_WEIGHTS_SHOWN]:
        yield f"    {name} = {short_text(weight) if isinstance(weight, Fraction) else weight}"
    if len(weights) > _WEIGHTS_SHOWN:
        yield f"    and {len(weights) - _WEIGHTS_SHOWN:,} more, which --json gives"
    if is_search and proof.verdict != Feasibility.EMPTY:
        yield "  no smaller bound is infeasible"


def bound_text(max_nodes: int, max_degree: int | None) -> str:
    """Say which graphs a verdict is about."""
    degree = "" if max_degree is None else f" and degree at most {max_degree}"
    nodes = "1 node" if max_nodes == 1 else f"{max_nodes} nodes"
    return f"on graphs of at most {nodes}{degree}"


def conflict_lines(conflict: Iterable[str], partial: bool, remark: str = "") -> list[str]:
    """List the constraints that no weights meet."""
    total = "at most 1" if partial else "exactly 1"
    heading = f"  in conflict with full support and a mass of {total}{remark}:"
    return [heading, *(f"    {constraint}" for constraint in conflict)]


def _exact(weight: Real) -> object:
    if isinstance(weight, Fraction):
        return weight
    return {
        "polynomial": [exact_text(coefficient) for coefficient in weight.coefficients],
        "between": [weight.low, weight.high],
        "approximately": float(weight) if weight.high < sys.float_info.max else None,
    }
