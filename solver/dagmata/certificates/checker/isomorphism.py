"""Canonical forms of small multigraphs, by colour refinement and trying every choice."""

from collections import Counter
from collections.abc import Sequence
from math import factorial, prod
from typing import Any

from dagmata.core.limits import Budget

Edge = tuple[int, int, str]
"""A source, a target and a state."""

Form = tuple[tuple[Any, ...], tuple[Edge, ...]]


def canonical(colours: Sequence[Any], edges: Sequence[Edge], budget: Budget) -> tuple[Form, int]:
    """Return what just the isomorphic graphs share, and the number of symmetries.

    A symmetry may also permute parallel edges.

    >>> canonical("baa", [(0, 1, ""), (0, 1, ""), (0, 2, ""), (0, 2, "")], Budget())[1]
    8
    """
    around: list[list[tuple[int, str, int]]] = [[] for _ in colours]
    for source, target, state in edges:
        around[source].append((0, state, target))
        around[target].append((1, state, source))
    forms: Counter[Form] = Counter()
    pending = [(_ranks(colours), 1)]
    while pending:
        ranks, ways = pending.pop()
        coarser = None
        while ranks != coarser and len(set(ranks)) < len(ranks):
            budget.spend(1 + len(edges) // 4)
            seen = [sorted((way, q, ranks[other]) for way, q, other in ends) for ends in around]
            coarser, ranks = ranks, _ranks(list(zip(ranks, map(tuple, seen), strict=True)))
        tied = min((rank for rank, count in Counter(ranks).items() if count > 1), default=None)
        if tied is None:
            renumbered = sorted((ranks[source], ranks[target], q) for source, target, q in edges)
            forms[tuple(sorted(colours)), tuple(renumbered)] += ways
            continue
        # Nodes with the very same neighbours can trade places, so one of them stands for all.
        twins: dict[object, list[int]] = {}
        for node in (node for node, rank in enumerate(ranks) if rank == tied):
            twins.setdefault(tuple(sorted(around[node])), []).append(node)
        for first, *others in twins.values():
            singled_out = _ranks([(rank, node != first) for node, rank in enumerate(ranks)])
            pending.append((singled_out, ways * (1 + len(others))))
    least = min(forms)
    return least, forms[least] * prod(map(factorial, Counter(edges).values()))


def _ranks(keys: Sequence[Any]) -> list[int]:
    numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
    return [numbers[key] for key in keys]
