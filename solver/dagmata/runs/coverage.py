"""How well an automaton covers graphs that it was not made from, and how little else."""

import random
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dagmata.core.limits import DEFAULT_TIMEOUT, Progress, TimeLimit
from dagmata.core.results import Membership
from dagmata.dags.automaton import Automaton
from dagmata.dags.graph import Graph
from dagmata.dags.induce import induce
from dagmata.dags.networks import as_graph
from dagmata.runs.recognize import Recognition, recognize

_FEWEST_TO_HOLD_OUT = 50


class Coverage(NamedTuple):
    """Held-out graphs and how many are accepted; corrupted copies of those, and the same.

    Graphs and copies without a verdict are counted in ``unknown`` and nowhere else.
    """

    graphs: int
    accepted: int
    corrupted: int
    corrupted_accepted: int
    unknown: int = 0


def coverage(
    automaton: Automaton,
    graphs: Iterable[Graph],
    *,
    seed: int = 0,
    allow_cycles: bool = False,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
    progress: Progress = None,
) -> Coverage:
    """Recognise graphs, then each accepted one again with one role replaced by another.

    The new role is drawn by its frequency in ``graphs``. ``progress`` counts graphs and copies.
    The other options are as in `recognize`.
    """
    held_out = list(map(as_graph, graphs))

    def decided(asked: list[Graph]) -> list[Recognition]:
        results = []
        for graph in asked:
            results.append(recognize(automaton, graph, allow_cycles=allow_cycles, timeout=timeout))
            if progress:
                progress(1)
        return [result for result in results if result.verdict != Membership.UNKNOWN]

    originals = decided(held_out)
    accepted = [result.graph for result in originals if result]
    rng = random.Random(seed)
    roles = role_labels(held_out)
    copies = (with_role_replaced(graph, roles, rng) for graph in accepted)
    corrupted = [copy for copy in copies if copy is not None]
    fakes = decided(corrupted)
    unknown = len(held_out) + len(corrupted) - len(originals) - len(fakes)
    return Coverage(len(originals), len(accepted), len(fakes), sum(map(bool, fakes)), unknown)


def trial_coverage(
    graphs: Sequence[Graph],
    *,
    seed: int = 0,
    allow_cycles: bool = False,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
    progress: Progress = None,
) -> Coverage | None:
    """Induce with ``generalize`` from four fifths of a bank, and measure `coverage` on the rest.

    Fewer than 50 graphs would tell nothing, and give None.
    """
    if len(graphs) < _FEWEST_TO_HOLD_OUT:
        return None
    cut = len(graphs) * 4 // 5
    learnt = induce(
        graphs[:cut], generalize=True, allow_cycles=allow_cycles, on_cyclic=lambda _: None
    )
    return coverage(
        learnt,
        graphs[cut:],
        seed=seed,
        allow_cycles=allow_cycles,
        timeout=timeout,
        progress=progress,
    )


def role_labels(graphs: Iterable[Graph]) -> list[str]:
    """List the label of every role node, or nothing where there are not two to choose from."""
    roles = [graph.labels[node] for graph in graphs for node in sorted(graph.role_nodes)]
    return roles if len(set(roles)) > 1 else []


def with_role_replaced(graph: Graph, roles: Sequence[str], rng: random.Random) -> Graph | None:
    """Return a copy in which one role node has another of ``roles``, if there is one to change."""
    nodes = sorted(graph.role_nodes)
    if not nodes or not roles:
        return None
    node = rng.choice(nodes)
    labels = list(graph.labels)
    while labels[node] == graph.labels[node]:
        labels[node] = rng.choice(roles)
    return graph.relabelled(labels)
