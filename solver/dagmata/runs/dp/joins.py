"""Sparse joins that record their products, and sweeps that evaluate them in any semiring.

Every row of every table has a slot. A product ``(left, right, out)`` says that slot ``out``
receives the product of two others. The code runs as it stands or compiled by numba, so it keeps to
what numba supports.
"""

from collections.abc import Callable, MutableSequence, Sequence
from typing import Any

Integers = Sequence[int]
IntArray = MutableSequence[int]
Operation = Callable[[Any, Any], Any]

Topology = tuple[Integers, Integers, Integers, Integers]
"""Each table's width, all tables' variables in turn, each table's rows, each variable's size."""

JoinTable = tuple[IntArray, IntArray, IntArray]
"""Variables, their values one column after another, and the rows' slots."""

Matches = tuple[IntArray, IntArray, IntArray, int]
"""Rows' keys, the second table's rows `grouped` by key, and the number of pairs that match."""

TOO_COSTLY = -2
NO_RUN = -1


def zeros(length: int) -> IntArray:
    """Return zeros: a list here, and an array of 32-bit integers when compiled."""
    return [0] * length


def join_all(
    topology: Topology,
    cells: Integers,
    values: Integers,
    pairs: Integers,
    max_products: int,
    tick: Callable[[], None],
) -> tuple[int, IntArray, IntArray]:
    """Carry out a plan. Return the final slot, the products in one list, and where each join ends.

    ``values`` lists every variable's values in turn. The slot is `NO_RUN`, or `TOO_COSTLY` where
    the next join would take the products past ``max_products``.
    """
    relations, slots = first_relations(topology, cells, values)
    sizes = topology[3]
    spent = zeros(0), zeros(0), zeros(0)
    products, ends = zeros(3 * slots), zeros(len(pairs) // 2)
    used = 0
    for step in range(len(ends)):
        tick()
        a, b = relations[pairs[2 * step]], relations[pairs[2 * step + 1]]
        matches = match(a, b, sizes)
        count = matches[3]
        if count == 0 or used + count > max_products:
            return TOO_COSTLY if count else NO_RUN, spent[0], ends
        if 3 * (used + count) > len(products):
            larger = zeros(3 * min(2 * used + count, max_products))
            larger[: 3 * used] = products[: 3 * used]
            products = larger
        relations.append(join(a, b, sizes, matches, slots, products, 3 * used, tick))
        relations[pairs[2 * step]] = relations[pairs[2 * step + 1]] = spent
        slots += len(relations[-1][2])
        used += count
        ends[step] = 3 * used
    last = relations[-1][2]
    return last[0] if len(last) else NO_RUN, products[: 3 * used], ends


def first_relations(
    topology: Topology, cells: Integers, values: Integers
) -> tuple[list[JoinTable], int]:
    """Keep the rows within the domains, with each value replaced by its rank in its domain."""
    widths, variables, rows, sizes = topology
    starts = zeros(len(sizes) + 1)
    for v in range(len(sizes)):
        starts[v + 1] = starts[v] + sizes[v]
    relations = []
    slot = first_cell = first_variable = 0
    for table in range(len(widths)):
        width, height = widths[table], rows[table]
        ranks, slots, kept = zeros(width * height), zeros(height), 0
        for row in range(height):
            inside = True
            for place in range(width):
                v = variables[first_variable + place]
                rank = rank_of(cells[first_cell + row * width + place], values, starts[v], sizes[v])
                ranks[kept * width + place] = rank
                inside = inside and rank >= 0
            if inside:
                slots[kept] = slot + row
                kept += 1
        scope, columns, links = zeros(width), zeros(width * kept), 0
        for place in range(width):
            if sizes[variables[first_variable + place]] > 1:
                scope[links] = variables[first_variable + place]
                for row in range(kept):
                    columns[links * kept + row] = ranks[row * width + place]
                links += 1
        relations.append((scope[:links], columns, slots[:kept]))
        slot += height
        first_cell += width * height
        first_variable += width
    return relations, slot


def rank_of(value: int, values: Integers, start: int, size: int) -> int:
    """Find a value among the ``size`` sorted ones from ``start``, or return -1."""
    low, high = 0, size - 1
    if 0 <= value - values[start] < size and values[start + value - values[start]] == value:
        return value - values[start]
    while low < high:
        middle = (low + high) // 2
        if values[start + middle] < value:
            low = middle + 1
        else:
            high = middle
    return low if values[start + low] == value else -1


def match(a: JoinTable, b: JoinTable, sizes: Integers) -> Matches:
    """Give the rows of both tables keys, by the values of their shared variables."""
    a_rows, b_rows = len(a[2]), len(b[2])
    # Both tables' rows stand in one list, so that equal values get equal numbers.
    keys, bound = zeros(a_rows + b_rows), 1
    for place in range(len(a[0])):
        for other in range(len(b[0])):
            if a[0][place] != b[0][other]:
                continue
            both = zeros(a_rows + b_rows)
            both[:a_rows] = a[1][place * a_rows : (place + 1) * a_rows]
            both[a_rows:] = b[1][other * b_rows : (other + 1) * b_rows]
            bound = refine(keys, bound, both, 0, sizes[a[0][place]])
    order, starts = grouped(keys[a_rows:], bound)
    count = 0
    for row in range(a_rows):
        count += starts[keys[row] + 1] - starts[keys[row]]
    return keys, order, starts, count


def join(
    a: JoinTable,
    b: JoinTable,
    sizes: Integers,
    matches: Matches,
    first_slot: int,
    products: IntArray,
    at: int,
    tick: Callable[[], None],
) -> JoinTable:
    """Write the products of matching rows from ``at``, summing shared variables out."""
    keys, b_order, b_starts, count = matches
    a_slots, b_slots = a[2], b[2]
    a_rest, a_bound = number_the_rest(a, b[0], sizes)
    b_rest, b_bound = number_the_rest(b, a[0], sizes)
    # Rows of `a` that agree on what stays come together, so `b`'s part finds a result row.
    slot_of = zeros(b_bound)
    most = min(count, a_bound * b_bound)
    from_a, from_b, height = zeros(most), zeros(most), 0
    group, group_start = -1, first_slot
    for a_row in grouped(a_rest, a_bound)[0]:
        if a_row % 64 == 63:
            tick()
        if a_rest[a_row] != group:
            group, group_start = a_rest[a_row], first_slot + height
        for position in range(b_starts[keys[a_row]], b_starts[keys[a_row] + 1]):
            b_row = b_order[position]
            if slot_of[b_rest[b_row]] < group_start:
                slot_of[b_rest[b_row]] = first_slot + height
                from_a[height], from_b[height] = a_row, b_row
                height += 1
            products[at], products[at + 1] = a_slots[a_row], b_slots[b_row]
            products[at + 2] = slot_of[b_rest[b_row]]
            at += 3

    width = len(a[0]) + len(b[0])
    for v in a[0]:
        width -= 2 * (v in b[0])
    result = zeros(width), zeros(width * height), zeros(height)
    copy_the_rest(b, a[0], from_b, result, copy_the_rest(a, b[0], from_a, result, 0))
    for row in range(height):
        result[2][row] = first_slot + row
    return result


def number_the_rest(relation: JoinTable, shared: IntArray, sizes: Integers) -> tuple[IntArray, int]:
    """Number the rows by their variables that are not shared, and bound the numbers."""
    scope, columns, slots = relation
    keys, bound = zeros(len(slots)), 1
    for place in range(len(scope)):
        if scope[place] not in shared:
            bound = refine(keys, bound, columns, place * len(slots), sizes[scope[place]])
    return keys, bound


def copy_the_rest(
    relation: JoinTable, shared: IntArray, rows: IntArray, result: JoinTable, to: int
) -> int:
    """Copy ``rows`` of the columns not shared to the result's, from ``to``; return the next one."""
    scope, columns, slots = relation
    target, height = result[1], len(result[2])
    for place in range(len(scope)):
        if scope[place] not in shared:
            result[0][to] = scope[place]
            for row in range(height):
                target[to * height + row] = columns[place * len(slots) + rows[row]]
            to += 1
    return to


def refine(keys: IntArray, bound: int, digits: IntArray, start: int, size: int) -> int:
    """Renumber rows by their key and one more digit below ``size``, and return the new bound."""
    if bound * size <= 4 * len(keys) + 64:
        for row in range(len(keys)):
            keys[row] = keys[row] * size + digits[start + row]
        return bound * size
    # The keys would be too sparse to index by, so count off the pairs that occur, key by key.
    number_of, key, first, following = zeros(size), -1, 0, 0
    for row in grouped(keys, bound)[0]:
        if keys[row] != key:
            key, first = keys[row], following
        if number_of[digits[start + row]] <= first:
            following += 1
            number_of[digits[start + row]] = following
        keys[row] = number_of[digits[start + row]] - 1
    return following


def grouped(keys: IntArray, bound: int) -> tuple[IntArray, IntArray]:
    """Sort rows by key, by counting. Return them, and where each key's rows start."""
    starts, order = zeros(bound + 2), zeros(len(keys))
    for key in keys:
        starts[key + 2] += 1
    for key in range(bound):
        starts[key + 2] += starts[key + 1]
    for row in range(len(keys)):
        order[starts[keys[row] + 1]] = row
        starts[keys[row] + 1] += 1
    return order, starts


def sweep_up(
    values: MutableSequence[Any], products: Integers, plus: Operation, times: Operation
) -> None:
    """Turn the values of the first tables' slots, with zeros after them, into inside values."""
    for at in range(0, len(products), 3):
        out = products[at + 2]
        values[out] = plus(values[out], times(values[products[at]], values[products[at + 1]]))


def sweep_down(
    outside: MutableSequence[Any],
    inside: Sequence[Any],
    products: Integers,
    plus: Operation,
    times: Operation,
) -> None:
    """Turn a one in the final slot, with zeros elsewhere, into outside values."""
    for at in range(len(products) - 3, -1, -3):
        left, right, above = products[at], products[at + 1], outside[products[at + 2]]
        outside[left] = plus(outside[left], times(above, inside[right]))
        outside[right] = plus(outside[right], times(above, inside[left]))
