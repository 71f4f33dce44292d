"""Making a distribution, with proofs of emptiness and finiteness to tell where its sizes end."""

from collections.abc import Mapping

from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, Progress, TimeLimit
from dagmata.core.numbers import Number
from dagmata.dags.automaton import Automaton, Roots
from dagmata.language.bounded import BoundedLanguage
from dagmata.language.distribution import Distribution, Geometric
from dagmata.language.limits import MAX_GRAPHS, require_bound
from dagmata.language.rules import PlainRules
from dagmata.proofs.enumerate import proved_most_nodes


def normalize(
    automaton: Automaton,
    roots: Roots | str | None = None,
    max_nodes: int | None = None,
    *,
    sizes: Mapping[int, Number] | Geometric | None = None,
    max_degree: int | None = None,
    max_graphs: int = MAX_GRAPHS,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
    progress: Progress = None,
) -> Distribution:
    """Turn the automaton's weights into a distribution.

    Without ``sizes``, divide them by the mass up to ``max_nodes``. With it, first pick a size and
    then a graph of that size. ``timeout`` holds anew for each probability and each draw.

    >>> from dagmata import Graph, parse_automaton
    >>> paths = parse_automaton("{} -[a]-> {p}\\n{p} -[b]-> {p} @ 2\\n{p} -[e]-> {}")
    >>> normalize(paths, "single", 4).probability(Graph("ae", [(0, 1)]))
    Fraction(1, 7)
    >>> normalize(paths, "single", sizes=Geometric()).size_probability(4)
    Fraction(1, 8)
    """
    if max_nodes is not None:
        require_bound(max_nodes)
    budget = Budget.of(timeout)
    rules = PlainRules(automaton, roots, max_degree, max_nodes, budget)
    positive = Automaton(transition for transition in rules.transitions if transition.weight)
    language = BoundedLanguage(
        positive,
        rules.roots,
        max_nodes,
        proved_most_nodes,
        timeout=budget,
        max_graphs=max_graphs,
        progress=progress,
    )
    return Distribution(rules, language, max_nodes, sizes, timeout)
