"""The paper's split and merge on any grammar, for any splitter, merger and distributor."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from dagmata.core.errors import InputError
from dagmata.core.names import fresh_names
from dagmata.grammars.operations.likelihood import derivable_likelihood
from dagmata.grammars.tables import spell_out, tabulate
from dagmata.learning.arrays import Floats, sums
from dagmata.learning.likelihood import Likelihood
from dagmata.learning.merge_losses import pair_losses
from dagmata.learning.split_merge import distributor_of, merge_table, split_table
from dagmata.learning.table import RuleTable
from dagmata.trees.grammar import Grammar
from dagmata.trees.tree import Corpus, counted_trees


def binary_splitter(grammar: Grammar) -> dict[str, str]:
    """Return the splitter of Figure 1: each ``q`` but the start becomes ``q_1`` and ``q_2``."""
    sources = [state for state in grammar.states if state != grammar.start for _ in range(2)]
    wanted = (f"{state}_{1 + position % 2}" for position, state in enumerate(sources))
    names = fresh_names(wanted, _terminals(grammar) | {grammar.start})
    return dict(zip(names, sources, strict=True))


def split(
    grammar: Grammar,
    splitter: Mapping[str, str] | None = None,
    *,
    noise: float = 0.01,
    seed: int = 0,
    max_memory: float | None = None,
) -> Grammar:
    """Return a proper split, in which every tree has the weight that it had.

    ``splitter`` maps each new state to its source, and states that are no source stay. ``noise``,
    from 0 to 1, is how far the shares of a rule's splits stray from equal ones.

    >>> from dagmata import parse_grammar
    >>> halves = split(parse_grammar("s \\n s -> A(q) \\n q -> b"), noise=0)
    >>> [(rule.state, str(rule.tree), rule.weight) for rule in halves.rules][:3]
    [('s', '(A q_1)', 0.5), ('s', '(A q_2)', 0.5), ('q_1', 'b', 1.0)]
    """
    if not 0 <= noise <= 1:
        raise InputError(f"noise must be from 0 to 1, not {noise}")
    splitter = binary_splitter(grammar) if splitter is None else splitter
    parts: dict[str, list[str]] = {}
    for part, source in splitter.items():
        parts.setdefault(source, []).append(part)
    _require_states(grammar, list(parts))
    if parts.get(grammar.start, [grammar.start]) != [grammar.start]:
        raise InputError(f"the start state {grammar.start} cannot be split")
    table, old_names, _ = tabulate(grammar)
    new = [(part, i) for i, state in enumerate(old_names) for part in parts.get(state, [state])]
    names = _new_names(grammar, [name for name, _ in new])
    projection = np.array([source for _, source in new])
    random = np.random.default_rng(seed)
    return spell_out(split_table(table, projection, noise, random, max_memory), names)


def merge(
    grammar: Grammar,
    merger: Mapping[str, str],
    distributor: Mapping[str, float] | None = None,
    *,
    corpus: Corpus | None = None,
) -> Grammar:
    """Merge the states that ``merger`` maps to one name; the others stay.

    ``distributor`` gives each state's share of its merged state. Without it, shares go by the
    expected counts in ``corpus``, or are equal. A proper grammar stays proper.
    """
    _require_states(grammar, [*merger, *(distributor or ())])
    targets = {state: merger.get(state, state) for state in grammar.states}
    if [state for state in targets if targets[state] == grammar.start] != [grammar.start]:
        raise InputError(f"the start state {grammar.start} cannot be merged or renamed")
    if distributor is not None and corpus is not None:
        raise InputError("give a distributor or a corpus to derive one from, not both")
    table, states, _ = tabulate(grammar, targets)
    names = _new_names(grammar, [targets[symbol] for symbol in table.backbone.symbols])
    projection = table.symbol_of_state
    if distributor is None:
        counts = np.ones(len(states)) if corpus is None else _counted(table, corpus)[1]
        shares = distributor_of(projection, counts)
    else:
        alone = table.sizes[projection] == 1
        shares = np.array(
            [distributor.get(s, a) for s, a in zip(states, alone, strict=True)], float
        )
        for name, total in zip(names, sums(projection, shares), strict=True):
            if not math.isclose(total, 1) or shares.min() < 0:
                raise InputError(f"shares must be from 0 up and sum to 1; those of {name} do not")
    return spell_out(merge_table(table, projection, shares), names)


def merge_losses(
    grammar: Grammar, pairs: Sequence[tuple[str, str]], corpus: Corpus, *, exact: bool = True
) -> list[float]:
    """Return how far the corpus's log-likelihood falls if one pair of states is merged, for each.

    The distributor goes by expected counts. Figure 1 merges a pair if ``exp(-loss) >= mu``. No
    state may be in two pairs. ``exact=False`` gives the approximation of Petrov et al. (2006).
    """
    groups = {state: number for number, pair in enumerate(pairs) for state in pair}
    _require_states(grammar, list(groups))
    if len(groups) != 2 * len(pairs) or grammar.start in groups:
        raise InputError("a state may be in one pair only, and the start state in none")
    table, states, _ = tabulate(grammar, groups)
    likelihood, counts = _counted(table, corpus)
    number = {state: position for position, state in enumerate(states)}
    seconds = np.array([max(number[one], number[other]) for one, other in pairs], np.int64)
    return list(pair_losses(table, likelihood, seconds, counts, exact).tolist())


def expected_counts(grammar: Grammar, corpus: Corpus) -> dict[str, float]:
    """Return how often each state is expected to occur in the derivations of the corpus."""
    table, states, _ = tabulate(grammar)
    return dict(zip(states, _counted(table, corpus)[1].tolist(), strict=True))


def _counted(table: RuleTable, corpus: Corpus) -> tuple[Likelihood, Floats]:
    likelihood = derivable_likelihood(table, counted_trees(corpus))
    return likelihood, table.per_state(likelihood.expect(table)[1])


def _terminals(grammar: Grammar) -> set[str]:
    return {leaf for rule in grammar.rules for leaf in rule.tree.leaves} - grammar.totals.keys()


def _require_states(grammar: Grammar, states: list[str]) -> None:
    for state in states:
        if state not in grammar.totals:
            raise InputError(f"{state} is not a state of the grammar")


def _new_names(grammar: Grammar, names: list[str]) -> list[str]:
    for name, fresh in zip(names, fresh_names(names, _terminals(grammar)), strict=True):
        if name != fresh:
            raise InputError(f"the new state {name} is named like another state or a terminal")
    return names
