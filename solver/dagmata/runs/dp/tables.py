"""A node as sparse tables whose rows correspond one to one to the ways to give its edges states.

Where every option fixes each edge's state, one table has a row per option. Otherwise the node is a
chain of tables that read one edge each and pass on a tally of the states read so far. Tallies
forget order, so the chain is polynomial in the degree.
"""

from array import array
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from math import lcm, prod
from operator import and_
from typing import NamedTuple

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.core.numbers import log_of
from dagmata.dags.definition import require_short_weight
from dagmata.dags.transition import ONE
from dagmata.runs.index import Index, Signature
from dagmata_encodings.run_problem import Port

_SURELY_FEW_EDGES = 12

Shares = tuple[tuple[int, Fraction], ...]
"""The positions of the transitions that a row uses, each with its part of the node's weight."""


class Table:
    """Rows of ``width`` cells, each with a weight. A cell is a state, or the number of a tally."""

    def __init__(
        self, cells: "array[int]", weights: Sequence[Fraction], uses: Sequence[int | Shares] = ()
    ) -> None:
        self.cells = cells
        self.weights = weights
        self.logs = array("d", [0.0 if weight is ONE else log_of(weight) for weight in weights])
        self.rows = len(weights)
        self.uses = uses
        """For a node's last table, each row's transition, or its `Shares`."""
        self._scaled: tuple[list[int], int] | None = None

    def scaled(self, budget: Budget) -> tuple[list[int], int]:
        """Return the weights as integers over a common denominator, which multiply much faster."""
        if self._scaled is None:
            denominators = {weight.denominator for weight in self.weights}
            common = reduce(lcm, budget.each(denominators), 1)
            factors = {d: common // d for d in budget.each(denominators)}
            self._scaled = [w.numerator * factors[w.denominator] for w in self.weights], common
        return self._scaled


def flat_table(index: Index, signature: Signature, alive: int, domains: Sequence[int]) -> Table:
    """Build the table of exact options on edges whose domains, on each side, do not overlap.

    The columns are the incoming edges, then the outgoing ones.
    """
    in_degree, width = signature.degrees[0], len(domains)
    column_of: tuple[dict[str, int], dict[str, int]] = {}, {}
    states, numbers = index.states, index.numbers
    for column, domain in enumerate(domains):
        side = column_of[column >= in_degree]
        for state in index.members[domain]:
            side[states[state]] = column
    into, out_of = column_of
    cells = array("i")
    used, weights = [], []
    blank = [-1] * (width + 1)  # The spare cell takes states that no edge can have.
    for position in index.positions_of(signature, alive):
        transition = index.transitions[position]
        row = blank.copy()
        for name in transition.inputs:
            row[into.get(name, width)] = numbers[name]
        for name in transition.outputs:
            row[out_of.get(name, width)] = numbers[name]
        row.pop()
        if -1 not in row:
            cells.extend(row)
            used.append(position)
            weights.append(transition.weight)
    return Table(cells, weights, used)


class _Tallies:
    """Counts of a node's ports, packed in an integer, and the options that they leave alive.

    A count stops at a cap past which no option can tell the difference.
    """

    def __init__(
        self, index: Index, signature: Signature, alive: int, reads: Sequence[Port], budget: Budget
    ) -> None:
        self.index, self.signature = index, signature
        width = len(reads).bit_length()
        self.mask = (1 << width) - 1
        available = Counter(
            (side, state) for side, domain in budget.each(reads) for state in index.members[domain]
        )
        self.shifts = {port: place * width for place, port in enumerate(available)}
        self.permits: dict[Port, list[int]] = {port: [0] for port in available}
        """Entry n has the options that allow edge n + 1; the last entry serves past the cap."""
        self.repeat_weights: dict[Port, Fraction] = {}
        unbounded: dict[Port, list[int]] = {}
        present = [{state for on, state in available if on == side} for side in (0, 1)]
        for number in budget.each(index.members[alive]):
            option = index.options[signature.positions[number]]
            for side in 0, 1:
                states = present[side]
                for state, least, most in (option.inputs, option.outputs)[side]:
                    if state not in states:
                        continue
                    port = side, state
                    if most > least and most >= available[port]:
                        unbounded.setdefault(port, []).append(number)
                        self._permit(port, 0, least)
                    else:
                        self._permit(port, 1 << number, min(most, available[port]))
        for port, numbers in unbounded.items():
            weight, *others = [self._repeat_weight(number, port) for number in numbers]
            if any(other != weight for other in others):
                self._permit(port, 0, available[port])
            self.repeat_weights[port] = weight
            options = sum(1 << number for number in numbers)
            self.permits[port] = [permitted | options for permitted in self.permits[port]]

    def _permit(self, port: Port, options: int, count: int) -> None:
        permits = self.permits[port]
        permits += [0] * (count + 1 - len(permits))
        for edge in range(count):
            permits[edge] |= options

    def _repeat_weight(self, number: int, port: Port) -> Fraction:
        transition = self.index.transitions[self.signature.positions[number]]
        repeat = transition.repeat(port[0], self.index.states[port[1]])
        assert repeat is not None
        return repeat.weight

    def closings(self, tally: int, alive: int) -> list[tuple[Fraction, int | Shares]]:
        """List the weight and transitions of a complete tally, if any match.

        Only planar transitions, which can differ in order alone, give more than one entry.
        """
        positions = self.index.positions_of(self.signature, alive)
        transitions = self.index.transitions
        if self.signature.is_exact:
            return [(transitions[position].weight, position) for position in positions]
        sides: tuple[list[str], list[str]] = [], []
        for (side, state), shift in self.shifts.items():
            sides[side].extend([self.index.states[state]] * (tally >> shift & self.mask))
        require_short_weight(self.index.automaton, len(sides[0]) + len(sides[1]))
        parts = [
            (position, weight)
            for position in positions
            if (weight := transitions[position].weight_on(*sides)) is not None
        ]
        if len(parts) < 2:
            return [(weight, position) for position, weight in parts]
        total = sum((weight for _, weight in parts), Fraction(0))
        return [(total, tuple((position, weight / (total or 1)) for position, weight in parts))]


class TallyChain(NamedTuple):
    """A node's tables, the number of tallies before each, and the rows that it took to make."""

    tables: list[Table]
    sizes: list[int]
    rows: int


def chain_tables(
    index: Index,
    signature: Signature,
    alive: int,
    reads: Sequence[Port],
    max_rows: int,
    budget: Budget,
) -> TallyChain:
    """Build a table (tally before, state, tally after) for each (side, domain) in ``reads``.

    One more table, of one column, closes the last tally with the node's weight.
    """
    if _fewest_tallies(index, signature, alive, reads) > max_rows:
        raise too_many_tallies(len(reads), max_rows)
    tallies = _Tallies(index, signature, alive, reads, budget)
    mask = tallies.mask
    layer = {(0, alive): 0}
    layers = []
    rows = 0
    for side, domain in reads:
        following: dict[tuple[int, int], int] = {}
        arcs = array("i")
        for state in budget.each(index.members[domain]):
            shift, permits = tallies.shifts[side, state], tallies.permits[side, state]
            cap, step = len(permits) - 1, 1 << shift
            for before, (tally, options) in enumerate(layer):
                count = tally >> shift & mask
                if options := options & permits[count]:
                    key = (tally + step if count < cap else tally), options
                    arcs.extend((before, state, following.setdefault(key, len(following)), count))
            if rows + len(arcs) // 4 > max_rows:
                raise too_many_tallies(len(reads), max_rows)
        rows += len(arcs) // 4
        layers.append(arcs)
        layer = following

    live: dict[int, int] = {}
    cells, weights, uses = array("i"), [], []
    for number, key in enumerate(budget.each(layer)):
        for weight, used in tallies.closings(*key):
            cells.append(live.setdefault(number, len(live)))
            weights.append(weight)
            uses.append(used)
    tables = [Table(cells, weights, uses)]
    sizes = [len(live)]
    for side, _ in budget.each(reversed(reads)):
        table, live = _without_dead_ends(tallies, side, layers.pop(), live)
        tables.append(table)
        sizes.append(len(live))
    return TallyChain(tables[::-1], sizes[::-1], rows)


def _fewest_tallies(index: Index, signature: Signature, alive: int, reads: Sequence[Port]) -> int:
    """Bound the tallies from below by the sub-multisets of states that every edge can take."""
    if len(reads) <= _SURELY_FEW_EDGES:
        return 0
    common = [reduce(and_, (domain for s, domain in reads if s == side), -1) for side in (0, 1)]
    return max(
        prod(least + 1 for state, least, _ in side if states >> state & 1)
        for option in index.options_of(signature, alive)
        for side, states in zip((option.inputs, option.outputs), common, strict=True)
    )


def too_many_tallies(edges: int, max_rows: int) -> TooCostlyError:
    """Return the error for a node whose chain is too large."""
    return TooCostlyError(
        f"a node is too wide for the dynamic program: its {edges} edges can share their states "
        f"out in over {max_rows:,} ways; recognition does not need it"
    )


def _without_dead_ends(
    tallies: _Tallies, side: int, arcs: "array[int]", live_after: dict[int, int]
) -> tuple[Table, dict[int, int]]:
    live: dict[int, int] = {}
    cells = array("i")
    weights = []
    columns = iter(arcs)
    for before, state, after, count in zip(columns, columns, columns, columns, strict=True):
        if after in live_after:
            cells.extend((live.setdefault(before, len(live)), state, live_after[after]))
            past_cap = tallies.repeat_weights and count == len(tallies.permits[side, state]) - 1
            weights.append(tallies.repeat_weights[side, state] if past_cap else ONE)
    return Table(cells, weights), live
