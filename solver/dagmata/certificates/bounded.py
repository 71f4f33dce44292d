"""The claim that no weights suit a bounded language. It states no mass: the checker derives all."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dagmata.certificates.data import Certificate
from dagmata.core.results import Claim
from dagmata.dags.automaton import Roots

GraphTarget = tuple[tuple[str, ...], tuple[tuple[int, int], ...], str]
"""A graph's labels and edges, and its probability."""


@dataclass(frozen=True)
class BoundedCertificate:
    """That the constraints conflict on the graphs of at most ``max_nodes`` nodes.

    The fields are the keywords of `prove`, with numbers as text such as ``"3/4"``.
    """

    roots: Roots
    claim: Claim
    max_nodes: int
    max_degree: int | None = None
    partial: bool = False
    min_weight: str | None = None
    max_weight: str | None = None
    floors: Mapping[str, str] = field(default_factory=dict)
    ceilings: Mapping[str, str] = field(default_factory=dict)
    pins: Mapping[str, str] = field(default_factory=dict)
    ties: tuple[tuple[str, ...], ...] = ()
    local: bool = False
    min_probability: str | None = None
    graph_targets: tuple[GraphTarget, ...] = ()
    size_targets: Mapping[int, str] = field(default_factory=dict)


AnyCertificate = Certificate | BoundedCertificate
