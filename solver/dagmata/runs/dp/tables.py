"""A node as sparse tables whose rows correspond one to one to the ways to give its edges states.

Where an option can be laid on the edges in few ways, one table has a row for each. Otherwise the
node is a chain of tables that read one edge each and pass on a tally of the states read so far.
Tallies forget order, so the chain is polynomial in the degree.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from itertools import pairwise, product
from math import exp, inf, lcm, log2, prod
from operator import and_, eq, itemgetter, or_
from typing import Any, NamedTuple

from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.core.numbers import log_of
from dagmata.dags.definition import require_short_weight
from dagmata.dags.transition import ONE
from dagmata.runs.dp.arrays import FEW_PRODUCTS, packed
from dagmata.runs.dp.blocks import places_in_block
from dagmata.runs.dp.joins import FEW_ROWS, Column, Columns, distinct_rows
from dagmata.runs.index import Index, Signature
from dagmata_encodings.run_problem import Port

_SURELY_FEW_EDGES = 12
_FEW_ORDERINGS = 6
_FEW_ROWS = 200
_PADDING = 8
_FEW_LINKS = 3
"""A table with more links is padded to at most `_PADDING` times its rows."""

Shares = tuple[tuple[int, Fraction], ...]
"""The positions of the transitions that a row uses, each with its part of the node's weight."""


Projection = tuple[Column | None, Columns, int]
"""The new row of each row, or None if that is the same; then the new columns, and their length."""


class Table:
    """Rows with a weight each, kept by column. A cell is a variable's value."""

    def __init__(
        self,
        columns: Columns,
        weights: Sequence[Fraction],
        uses: Sequence[int | Shares] = (),
        logs: Sequence[float] = (),
    ) -> None:
        self.weights = weights
        self.rows = len(weights)
        self.uses = uses
        """For a node's last table, each row's transition, or its `Shares`."""
        self._logs: list[float] | None = None
        logs = logs or self._logarithms()
        unit = self.log_unit = max(logs) if logs else 0.0
        ratios = [exp(log - unit) for log in logs] if unit > -inf else [0.0] * self.rows
        is_long = self.rows > FEW_PRODUCTS
        self.columns = tuple(map(packed, columns)) if is_long else columns
        self.ratios: Sequence[float] = array("d", ratios) if is_long else ratios
        """The weights divided by the largest, whose logarithm is ``log_unit``."""
        self._scaled: tuple[list[int], int, float] | None = None
        self.recipes: dict[tuple[int, ...], Any] = {}
        """For the places to be kept, how `direct` multiplies the others out."""
        self._projections: dict[object, Projection] = {}

    def logs(self) -> list[float]:
        """Return the logarithms of the weights. Many nodes may share a table, so they are kept."""
        if self._logs is None:
            self._logs = self._logarithms()
        return self._logs

    def _logarithms(self) -> list[float]:
        return [0.0 if weight is ONE else log_of(weight) for weight in self.weights]

    def scaled(self, tick: Callable[[], None]) -> tuple[list[int], int, float]:
        """Return the weights as integers, their common denominator, and the bits in their sum."""
        if self._scaled is None:
            ratios = [weight.as_integer_ratio() for weight in self.weights]
            common, factors = 1, {denominator: 1 for _, denominator in ratios}
            for denominator in factors:
                tick()
                common = lcm(common, denominator)
            for denominator in factors:
                tick()
                factors[denominator] = common // denominator
            numbers = [numerator * factors[denominator] for numerator, denominator in ratios]
            self._scaled = numbers, common, log2(sum(numbers) or 1)
        return self._scaled

    def projected(self, places: tuple[int, ...], sizes: tuple[int, ...]) -> Projection:
        """Keep some columns, and merge the rows that are then alike.

        If the columns' ``sizes`` are given and small, every choice of values gets a row.
        """
        found = self._projections.get((places, sizes))
        if found is None:
            columns = tuple([self.columns[place] for place in places])
            rows = prod(sizes)
            if (
                sizes
                and rows <= FEW_ROWS
                and (len(sizes) <= _FEW_LINKS or rows <= _PADDING * self.rows)
            ):
                out, columns = packed(places_in_block(columns, sizes)), _all_choices(sizes)
            else:
                out, columns, rows = distinct_rows(list(zip(*columns, strict=True)))
            is_same = rows == self.rows and all(map(eq, out, range(rows)))
            found = self._projections[places, sizes] = None if is_same else out, columns, rows
        return found


@lru_cache(maxsize=1024)
def _all_choices(sizes: tuple[int, ...]) -> Columns:
    return tuple(zip(*product(*map(range, sizes)), strict=True))


def flat_table(index: Index, signature: Signature, domains: Sequence[int]) -> Table | None:
    """Build the one table of a node, unless its options can be laid on its edges in many ways.

    The columns are the incoming edges, then the outgoing ones.
    """
    if len(domains) > _SURELY_FEW_EDGES:
        return None
    if not signature.is_exact:
        return _only_row(index, signature, domains)
    split = signature.degrees[0]
    into, out_of = _side(index, domains[:split]), _side(index, domains[split:])
    positions = list(signature.candidates(into.domains, out_of.domains))[::-1]
    orderings = into.orderings * out_of.orderings
    if orderings > _FEW_ORDERINGS and orderings * len(positions) > _FEW_ROWS:
        return None
    reads, writes = index.columns.inputs, index.columns.outputs
    if signature.dense_options:
        # Rows in order may be those of the padded table already.
        positions.sort(key=lambda position: reads[position] + writes[position])
    rows: list[tuple[Any, ...]] = []
    used = []
    columns: Columns
    if into.in_order is None or out_of.in_order is None:
        for position in positions:
            for outputs in out_of[writes[position]]:
                for inputs in into[reads[position]]:
                    rows.append(inputs + outputs)
                    used.append(position)
        columns = tuple(zip(*rows, strict=True))
    else:
        ranks, rank = into.in_order + out_of.in_order, dict.get
        for position in positions:
            row = tuple(map(rank, ranks, reads[position] + writes[position]))
            if None not in row:
                rows.append(row)
                used.append(position)
        columns, used = _arranged(rows, used, into, out_of)
    weights, logs = index.columns.weight, index.logs
    return Table(columns, [weights[p] for p in used], used, [logs[p] for p in used])


def _arranged(
    rows: list[tuple[int, ...]], used: list[int], into: "_Side", out_of: "_Side"
) -> tuple[Columns, list[int]]:
    """Hand the cells of each row, which are in the order of their states, to the edges."""
    if not rows or not rows[0]:
        return (), used
    split = len(into.domains)
    ways = [a + [split + place for place in b] for a in into.ways for b in out_of.ways]
    if len(ways) == 1:
        return tuple(map(tuple(zip(*rows, strict=True)).__getitem__, ways[0])), used
    pickers = [itemgetter(*way) for way in ways]
    found = {pick(row): use for row, use in zip(rows, used, strict=True) for pick in pickers}
    return tuple(zip(*found, strict=True)), list(found.values())


def _only_row(index: Index, signature: Signature, domains: Sequence[int]) -> Table | None:
    """Weigh a node with repeats directly, if each of its edges has one state."""
    if (states := index.settled(domains)) is None:
        return None
    split = signature.degrees[0]
    positions = list(signature.candidates(domains[:split], domains[split:]))[::-1]
    found = _closings(index, positions, states[:split], states[split:])
    columns = ((0,) * len(found),) * len(domains)
    return Table(columns, [weight for weight, _ in found], [used for _, used in found])


def _closings(
    index: Index, positions: Sequence[int], inputs: list[str], outputs: list[str]
) -> list[tuple[Fraction, int | Shares]]:
    """Return the weight and the transitions of a node with these states, if any match."""
    require_short_weight(index.automaton, len(inputs) + len(outputs))
    transitions = index.automaton.transitions
    parts = [
        (position, weight)
        for position in positions
        if (weight := transitions[position].weight_on(inputs, outputs)) is not None
    ]
    if len(parts) < 2:
        return [(weight, position) for position, weight in parts]
    total = sum((weight for _, weight in parts), Fraction(0))
    return [(total, tuple((position, weight / (total or 1)) for position, weight in parts))]


class _Side(dict[tuple[str, ...], Sequence[tuple[int, ...]]]):
    """The edges on one side of a node. Maps a multiset of states to the ways to lay it on them."""

    def __init__(self, index: Index, domains: Sequence[int]) -> None:
        self._index, self.domains = index, domains
        self.orderings = _orderings(domains)
        ascending = sorted(domains)
        # A multiset's states are sorted, and states are numbered in that order.
        is_apart = all(a == b or a < b & -b for a, b in pairwise(ascending))
        is_sorted = is_apart and not index.automaton.is_planar
        self.in_order = list(map(index.ranks.__getitem__, ascending)) if is_sorted else None
        """If the domains are equal or ranges apart: the ranks in that of each state in turn."""

    @cached_property
    def ways(self) -> list[list[int]]:
        """The ways to give each edge a place `in_order`."""
        ascending = sorted(self.domains)
        ways: list[list[int]] = [[]]
        for domain in self.domains:
            places = range(bisect_left(ascending, domain), bisect_right(ascending, domain))
            ways = [[*way, place] for way in ways for place in places if place not in way]
        return ways

    def __missing__(self, states: tuple[str, ...]) -> Sequence[tuple[int, ...]]:
        rows = {(-1,) * len(states): None}
        for state in states:
            rows = {
                (*row[:edge], ranks[state], *row[edge + 1 :]): None
                for edge, ranks in enumerate(map(self._index.ranks.__getitem__, self.domains))
                if state in ranks
                for row in rows
                if row[edge] < 0
            }
        self._index.table_rows += 1 + len(rows)
        found = self[states] = list(rows)
        return found


def _side(index: Index, domains: Sequence[int]) -> _Side:
    """Many labels have the same roles on one side, and share this."""
    found: _Side | None = index.tables.get(domains)
    if found is None:
        found = index.tables[domains] = _Side(index, domains)
        index.table_rows += 10
    return found


def _orderings(domains: Sequence[int]) -> int:
    """Bound the ways in which one multiset of states can be laid on edges with these domains."""
    if len(domains) < 2 or sum(domains).bit_count() == sum(map(int.bit_count, domains)):
        return 1
    return prod(
        sum([bool(domain & other) for other in domains[place:]])
        for place, domain in enumerate(domains)
    )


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
        transition = self.index.automaton.transitions[self.signature.positions[number]]
        repeat = transition.repeat(port[0], self.index.states[port[1]])
        assert repeat is not None
        return repeat.weight

    def closings(self, tally: int, alive: int) -> list[tuple[Fraction, int | Shares]]:
        """List the weight and transitions of a complete tally, if any match.

        Only planar transitions, which can differ in order alone, give more than one entry.
        """
        positions = self.index.positions_of(self.signature, alive)
        if self.signature.is_exact:
            return [(self.index.columns.weight[position], position) for position in positions]
        sides: tuple[list[str], list[str]] = [], []
        for (side, state), shift in self.shifts.items():
            sides[side].extend([self.index.states[state]] * (tally >> shift & self.mask))
        return _closings(self.index, positions, *sides)


class TallyChain(NamedTuple):
    """A node's tables, the number of tallies before each, and the rows that it took to make."""

    tables: list[Table]
    sizes: list[int]
    rows: int


def chain_tables(
    index: Index, signature: Signature, reads: Sequence[Port], max_rows: int, budget: Budget
) -> TallyChain:
    """Build a table (tally before, state, tally after) for each (side, domain) in ``reads``.

    One more table, of one column, closes the last tally with the node's weight.
    """
    into, out_of = ([domain for s, domain in reads if s == side] for side in (0, 1))
    alive = signature.touching(into, out_of)
    if signature.is_exact:
        alive &= signature.inputs.within(reduce(or_, into, 0))
        alive &= signature.outputs.within(reduce(or_, out_of, 0))
    if alive and _fewest_tallies(index, signature, alive, reads) > max_rows:
        raise too_many_tallies(len(reads), max_rows)
    tallies = _Tallies(index, signature, alive, reads, budget)
    mask = tallies.mask
    layer = {(0, alive): 0}
    layers = []
    rows = 0
    for side, domain in reads:
        following: dict[tuple[int, int], int] = {}
        arcs = array("i")
        for rank, state in enumerate(budget.each(index.members[domain])):
            shift, permits = tallies.shifts[side, state], tallies.permits[side, state]
            cap, step = len(permits) - 1, 1 << shift
            for before, (tally, options) in enumerate(layer):
                count = tally >> shift & mask
                if options := options & permits[count]:
                    key = (tally + step if count < cap else tally), options
                    arcs.extend((before, rank, following.setdefault(key, len(following)), count))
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
    tables = [Table((cells,), weights, uses)]
    sizes = [len(live)]
    for read in budget.each(reversed(reads)):
        table, live = _without_dead_ends(tallies, read, layers.pop(), live)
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
    tallies: _Tallies, read: Port, arcs: "array[int]", live_after: dict[int, int]
) -> tuple[Table, dict[int, int]]:
    live: dict[int, int] = {}
    cells = array("i")
    weights = []
    side, states = read[0], tallies.index.members[read[1]]
    columns = iter(arcs)
    for before, rank, after, count in zip(columns, columns, columns, columns, strict=True):
        if after in live_after:
            cells.extend((live.setdefault(before, len(live)), rank, live_after[after]))
            state = states[rank]
            past_cap = tallies.repeat_weights and count == len(tallies.permits[side, state]) - 1
            weights.append(tallies.repeat_weights[side, state] if past_cap else ONE)
    return Table((cells[::3], cells[1::3], cells[2::3]), weights), live
