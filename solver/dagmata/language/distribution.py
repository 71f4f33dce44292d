"""True distributions from a weighted automaton: rescaled up to a bound, or conditioned on size."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import count
from random import Random

from dagmata.core.errors import InputError, TooCostlyError, UnsupportedError
from dagmata.core.limits import Budget, TimeLimit
from dagmata.core.numbers import Number, exact_text, to_fraction
from dagmata.dags.automaton import Automaton
from dagmata.dags.graph import Graph
from dagmata.dags.networks import as_graph
from dagmata.language.bounded import BoundedLanguage
from dagmata.language.limits import require_bound
from dagmata.language.polynomial import constant_of
from dagmata.language.rules import PlainRules
from dagmata.language.sampling import Die, ListSampler, MoveSampler, TreeSampler


@dataclass(frozen=True)
class Geometric:
    """Each size that has mass passes ``ratio`` of the probability left on to the larger ones.

    The largest size, if there is one, keeps all that is left.
    """

    ratio: Number = Fraction(1, 2)

    def __post_init__(self) -> None:
        if not 0 < to_fraction(self.ratio) < 1:
            raise InputError(f"a geometric ratio lies strictly between 0 and 1, not {self.ratio}")


class Distribution:
    """A probability for each size, shared among its graphs in proportion to their weights.

    `normalize` makes one. A method that passes its limits raises `TooCostlyError`.
    """

    def __init__(
        self,
        rules: PlainRules,
        language: BoundedLanguage,
        max_nodes: int | None,
        sizes: Mapping[int, Number] | Geometric | None,
        timeout: TimeLimit,
    ) -> None:
        self._timeout = timeout
        self.roots = rules.roots
        self.max_nodes = max_nodes
        self._rules = rules
        self._is_rescaled = sizes is None
        self._language = language
        self._masses: dict[int, Fraction] = {}
        self._sizes: dict[int, Fraction] = {}
        self._ratio = to_fraction(sizes.ratio) if isinstance(sizes, Geometric) else None
        self._found: list[int] = []
        self._is_complete = False
        if isinstance(sizes, Mapping):
            self._sizes = self._checked(sizes)
        elif sizes is None and max_nodes is None:
            raise InputError(
                "give a bound to rescale on (--max-nodes) or a distribution over sizes (--sizes)"
            )
        elif self._nth_size(0) is None:
            within = "" if max_nodes is None else f" of at most {max_nodes} nodes"
            raise InputError(f"no graph{within} has a positive weight, so there is no distribution")
        elif sizes is None and max_nodes is not None:
            masses = language.masses(language.rules.weights(), max_nodes)
            self._masses = dict(enumerate(map(constant_of, masses)))
            total = sum(language.budget.each(self._masses.values()))
            sized = language.budget.each(self._masses.items())
            self._sizes = {n: mass / total for n, mass in sized if mass}

    def sizes(self) -> Iterator[tuple[int, Fraction]]:
        """Yield each size that has a positive probability, with it. There may be no end."""
        budget = Budget.of(self._timeout)
        sizes = self._sizes_by(budget)
        return sizes if budget is self._timeout else budget.paused_between(sizes)

    def _sizes_by(self, budget: Budget) -> Iterator[tuple[int, Fraction]]:
        if self._ratio is None:
            yield from self._sizes.items()
            return
        left = Fraction(1)
        for place in count():
            self._language.budget = budget
            nodes = self._nth_size(place)
            if nodes is None:
                return
            yield nodes, left if self._nth_size(place + 1) is None else left * (1 - self._ratio)
            left *= self._ratio

    def size_probability(self, nodes: int) -> Fraction:
        """Return the probability that a graph has so many nodes."""
        return self._size_probability(nodes, Budget.of(self._timeout))

    def _size_probability(self, nodes: int, budget: Budget) -> Fraction:
        larger = (pair for pair in self._sizes_by(budget) if pair[0] >= nodes)
        size, chance = next(larger, (0, Fraction(0)))
        return chance if size == nodes else Fraction(0)

    def mass(self, nodes: int) -> Fraction:
        """Return the automaton's own mass for one size, which the distribution divides by."""
        return self._mass(nodes, Budget.of(self._timeout))

    def _mass(self, nodes: int, budget: Budget) -> Fraction:
        language = self._language
        language.budget = budget
        if nodes not in self._masses:
            weights = language.rules.weights()
            if language.is_recurrence_exact:
                self._masses.update(enumerate(map(constant_of, language.masses(weights, nodes))))
            else:
                self._masses[nodes] = constant_of(language.listed_mass_at(nodes, weights))
        return self._masses[nodes]

    def probability(self, graph: Graph) -> Fraction:
        """Return a graph's exact probability, which is 0 outside the language and the bounds."""
        from dagmata.runs.weigh import weigh

        graph = as_graph(graph)
        nodes, language = len(graph.labels), self._language
        if self.max_nodes is not None and nodes > self.max_nodes:
            return Fraction(0)
        budget = Budget.of(self._timeout)
        timeout = None if budget.timeout is None else budget.seconds_left
        result = weigh(language.rules.plain, graph, exact=True, roots=self.roots, timeout=timeout)
        if result.weight is None:
            raise TooCostlyError(result.reason)
        if not result.weight or not (chance := self._size_probability(nodes, budget)):
            return Fraction(0)
        return chance * result.weight / self._mass(nodes, budget)

    def sample(self, number: int = 1, seed: int = 0) -> Iterator[Graph]:
        """Lazily draw independent graphs, with the ids 1, 2, ...; a seed fixes them all."""
        if number < 0:
            raise InputError(f"the number of graphs to draw is 0 or more, not {number}")
        random = Random(seed)
        die = Die(self._sizes.items())

        def draw(position: int) -> Graph:
            self._language.budget = Budget.of(self._timeout)
            self._language.budget.spend()
            nodes = die.roll(random) if self._sizes else self._draw_geometric_size(random)
            return self._language.builder.graph(self._sampler.draw(nodes, random), str(position))

        return map(draw, range(1, number + 1))

    def automaton(self) -> Automaton:
        """Return an automaton whose weights are a rescaled distribution's, within the bounds."""
        if not self._is_rescaled:
            raise UnsupportedError(
                "a distribution conditioned on size need not factor over transitions, "
                "so it has no automaton; 'prove' with targets for sizes looks for one"
            )
        if self._rules.many_roots:
            raise UnsupportedError(
                "with many roots no weight occurs once in every graph, so none can take the "
                "normalising constant; 'prove' with a bound finds other weights of mass 1"
            )
        total = sum(self._masses.values())
        transitions = (transition for transition, _ in self._rules.spelt_out)
        scaled = [t if t.inputs else replace(t, weight=t.weight / total) for t in transitions]
        return Automaton(scaled, self.roots)

    @cached_property
    def _sampler(self) -> ListSampler | MoveSampler | TreeSampler:
        """Graphs are listed only where nothing else is exact."""
        language = self._language
        if language.trees:
            return TreeSampler(language, language.trees, max(self._sizes, default=0))
        return MoveSampler(language) if language.is_recurrence_exact else ListSampler(language)

    def _checked(self, sizes: Mapping[int, Number]) -> dict[int, Fraction]:
        chances = {nodes: to_fraction(chance) for nodes, chance in sorted(sizes.items())}
        if min(chances.values(), default=0) < 0:
            raise InputError("the probability of a size cannot be negative")
        if (total := sum(chances.values())) != 1:
            raise InputError(f"the probabilities of the sizes sum to {exact_text(total)}, not 1")
        chances = {nodes: chance for nodes, chance in chances.items() if chance}
        for nodes in chances:
            require_bound(nodes)
            if self.max_nodes is not None and nodes > self.max_nodes:
                raise InputError(f"the size {nodes} is past the bound of {self.max_nodes} nodes")
            # The search from the smallest size up soon proves an empty language so.
            if self._nth_size(0) is None or not self._language.has(nodes):
                raise InputError(f"no graph of {nodes} nodes has a positive weight")
        return chances

    def _nth_size(self, place: int) -> int | None:
        """Return the size with so many smaller ones that have mass, or None past the largest."""
        found = self._found
        while len(found) <= place and not self._is_complete:
            larger = self._language.sizes(found[-1] + 1 if found else 1, self.max_nodes)
            if nodes := next(larger, None):
                found.append(nodes)
            self._is_complete = nodes is None
        return found[place] if place < len(found) else None

    def _draw_geometric_size(self, random: Random) -> int:
        assert self._ratio is not None
        top, bottom = self._ratio.as_integer_ratio()
        place = 0
        while random.randrange(bottom) < top and self._nth_size(place + 1) is not None:
            place += 1
        return self._found[place]
