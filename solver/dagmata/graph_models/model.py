"""A trained distribution over graphs, and what can be asked of it."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count

from dagmata.core.errors import InputError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, TimeLimit
from dagmata.core.parallel import batches
from dagmata.dags.graph import Graph
from dagmata.dags.networks import as_graph
from dagmata.graph_models.inspection import GraphSubstate, describe_substates
from dagmata.graph_models.parameters import Parameters
from dagmata.graph_models.sampling import draw
from dagmata.graph_models.spanning import GraphDerivation, derivation_of, graph_of
from dagmata.graph_models.surprises import Surprise, find_surprises
from dagmata.learning.hierarchy import SplitGrammar
from dagmata.learning.reports import CycleReport

_BATCH = 100


@dataclass(frozen=True)
class GraphScore:
    """A graph's natural log-probability, its number of concepts and constants, and surprises."""

    graph: Graph
    log_probability: float
    nodes: int
    surprises: tuple[Surprise, ...]

    @property
    def bits(self) -> float:
        """The length of the graph's code under the model."""
        return -self.log_probability / math.log(2)


def score_derived(
    parameters: Parameters, derived: Iterable[tuple[Graph, GraphDerivation]], surprises: int
) -> Iterator[GraphScore]:
    """Score graphs whose derivations are at hand."""
    for batch in batches(derived, _BATCH):
        graphs, derivations = zip(*batch, strict=True)
        scored = parameters.score(derivations)
        found: list[list[Surprise]] = [[]] * len(batch)
        if surprises > 0:
            found = find_surprises(parameters, graphs, derivations, scored, surprises)
        logs = scored.log_probabilities.tolist()
        for graph, derivation, log, each in zip(graphs, derivations, logs, found, strict=True):
            yield GraphScore(graph, log, derivation.size, tuple(each))


@dataclass(frozen=True, eq=False, repr=False)
class GraphModel:
    """A probability distribution over all graphs, from `train_graph_model` or `load_model`.

    ``grammar`` is its tree automaton, and ``reports`` tell of that automaton's cycles.
    ``reading`` has the options of `read_graphs` that ``dagmata train`` was given.
    """

    parameters: Parameters
    grammar: SplitGrammar
    reports: tuple[CycleReport, ...]
    framework: str | None
    reading: Mapping[str, str | bool] = field(default_factory=dict)

    def __repr__(self) -> str:
        states = self.grammar.table.state_count
        return f"<GraphModel of cycle {self.grammar.cycle} with {states} states>"

    def log_probability(self, graph: Graph) -> float:
        """Return the natural logarithm of the probability of the graph's one chosen derivation.

        That is finite, and a lower bound for the graph, so over all graphs the sum is at most 1.
        """
        return float(self.parameters.score([derivation_of(as_graph(graph))]).log_probabilities[0])

    def score_all(self, graphs: Iterable[Graph], *, surprises: int = 3) -> Iterator[GraphScore]:
        """Score graphs, faster than one by one, each with up to so many surprises."""
        derived = ((graph, derivation_of(graph)) for graph in map(as_graph, graphs))
        return score_derived(self.parameters, derived, surprises)

    def sample(
        self,
        number: int | None = 1,
        seed: int = 0,
        *,
        min_nodes: int = 1,
        max_nodes: int | None = None,
        where: Callable[[Graph], bool] | None = None,
        timeout: TimeLimit = DEFAULT_TIMEOUT,
    ) -> Iterator[Graph]:
        """Draw graphs, without end if ``number`` is None. The same seed gives the same ones.

        Draws are discarded unless their number of concepts and constants is in range and ``where``
        holds, which conditions the distribution exactly. Each graph has ``timeout`` seconds.
        """
        if min(number or 0, seed) < 0:
            raise InputError("the number of graphs and the seed must be 0 or more")
        if max_nodes is not None and max_nodes < min_nodes:
            raise InputError(f"no graph has at least {min_nodes} nodes and at most {max_nodes}")
        draws = draw(self.parameters, seed, min_nodes, max_nodes)

        def fitting(position: int) -> Graph:
            drawn = filter(None, Budget.of(timeout).each(draws))
            return next(filter(where, (graph_of(d, str(position), self.framework) for d in drawn)))

        return map(fitting, count(1) if number is None else range(1, number + 1))

    def substates(self, symbols: Collection[str] = (), *, top: int = 5) -> list[GraphSubstate]:
        """Describe the substates of some frequent concepts, or of all."""
        return describe_substates(
            self.grammar, [symbols] if isinstance(symbols, str) else symbols, top
        )
