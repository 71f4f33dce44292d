"""Backing a grammar's counts off along its split hierarchy.

EM gives a rule that was seen a few times to a few combinations of substates, and none to the rest.
Here the count of each rule of one cycle is shared among its splits in the next: by their own
counts, and for `strength` more observations as if the rule's states were split independently.
"""

from dataclasses import replace

import numpy as np

from dagmata.learning.arrays import Floats, Ints, located, offsets, segments, sums
from dagmata.learning.hierarchy import SplitGrammar
from dagmata.learning.table import RuleTable

# A split rule with less than this part of an observation is dropped, to keep the table small.
_LEAST_COUNT = 0.005


def backed_off_table(
    grammar: SplitGrammar, counts: Floats, strength: float, unit: float
) -> RuleTable:
    """Return the table for the rules' expected counts, of which ``unit`` stands for once.

    Rules without tails keep their weights, and so does a state that nothing is left of.
    """
    table = grammar.table
    has_tails = table.backbone.has_tails[table.schema]
    rules = np.flatnonzero(has_tails)
    spread = _spread(grammar, replace(table.select(rules), weights=counts[rules] / unit), strength)
    totals = spread.per_state(spread.weights)
    factors = table.per_state(table.weights * has_tails) / totals.clip(min=1e-300)
    kept = table.select(np.flatnonzero(~has_tails | (totals[table.states()] == 0)))
    weights = spread.weights * factors[spread.states()]
    return kept.extended(
        table.backbone, spread.schema, list(spread.substates.T), weights
    ).collected()


def _spread(grammar: SplitGrammar, fine: RuleTable, strength: float) -> RuleTable:
    """Go from the unsplit rules to the finest, a cycle at a time. Weights are counts here."""
    schemas, columns = len(fine.backbone.schemas), range(fine.substates.shape[1])
    states = [fine.states(column) for column in columns]
    # The last state stands for the padding past a rule's tails.
    symbol_of_state = np.append(fine.symbol_of_state, len(fine.sizes))
    state_counts = np.append(grammar.counts, 1) + 1e-9
    seen = sums(fine.schema, fine.weights, schemas)
    schema = np.flatnonzero(seen)
    cells = [fine.backbone.signatures[schema, column] % (len(fine.sizes) + 1) for column in columns]
    seen = spread = seen[schema]
    coarse, substate = symbol_of_state, np.zeros(len(fine.sizes) + 1, np.int64)
    for cycle in range(1, grammar.cycle + 1):
        projection = grammar.projection([path[:cycle] for path in grammar.paths])
        projection = np.append(projection, projection[-1] + 1)
        example = np.flatnonzero(np.diff(projection, prepend=-1))
        parent, symbol = coarse[example], symbol_of_state[example]
        substate = np.arange(len(symbol)) - offsets(np.bincount(symbol))[symbol]
        parts, width = np.bincount(parent), int(substate.max()) + 1
        totals = sums(projection, state_counts)
        shares = totals / sums(parent, totals)[parent]

        origin, independent = np.arange(len(schema)), np.ones(len(schema))
        split: dict[int, Ints] = {}
        for column in (*columns[1:], 0):
            places = fine.schema * width + substate[projection[states[column]]]
            margins = sums(places, fine.weights, schemas * width + 1)
            before, half = segments(parts[cells[column][origin]])
            origin = origin[before]
            old = cells[column][origin]
            first = offsets(parts)[old]
            at = schema[origin] * width + substate[first]
            both = margins[at] + (parts[old] - 1) * margins[at + 1]
            independent = independent[before] * (margins[at + half] + shares[first + half])
            independent /= both + 1
            split = {each: new[before] for each, new in split.items()} | {column: first + half}

        wanted = schema[origin], [substate[split[column]] for column in columns]
        own = _counts_of(*wanted, fine, [substate[projection[each]] for each in states], width)
        spread = spread[origin] * (own + strength * independent) / (seen[origin] + strength)
        kept = np.flatnonzero(spread > _LEAST_COUNT * np.minimum(totals[split[0]], 1))
        schema, spread, seen = schema[origin[kept]], spread[kept], own[kept]
        cells, coarse = [split[column][kept] for column in columns], projection
    substates = np.stack([substate[cell] for cell in cells], axis=1).astype(np.int32)
    return replace(fine, schema=schema.astype(np.int32), substates=substates, weights=spread)


def _counts_of(
    schema: Ints, substates: list[Ints], fine: RuleTable, projected: list[Ints], width: int
) -> Floats:
    """Sum the counts of the fine rules that project onto each of some distinct coarse ones."""
    shape = len(fine.backbone.schemas), *[width] * len(substates)
    keys = np.ravel_multi_index((schema, *substates), shape)
    wanted = np.ravel_multi_index((fine.schema, *projected), shape)
    order = np.argsort(keys)
    places, is_there = located(keys[order], wanted)
    return sums(order[places], fine.weights * is_there, len(keys))
