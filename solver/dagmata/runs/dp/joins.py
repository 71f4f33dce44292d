"""Sparse joins that record their products, and sweeps that evaluate them in any semiring.

Every row of every table has a slot. A product ``(left, right, out)`` says that slot ``out``
receives the product of two others. The code runs as it stands or compiled by numba, so it keeps to
what numba supports.
"""

from collections.abc import Callable, MutableSequence, Sequence
from typing import Any

Ints = Sequence[int]
Operation = Callable[[Any, Any], Any]

Relation = tuple[list[int], list[list[int]], list[int]]
"""Variables, a column of values for each, and the rows' slots."""

TOO_COSTLY = -2
NO_RUN = -1

_SMALL_KEYS = 1 << 31


def join_all(
    widths: Ints,
    variables: Ints,
    rows: Ints,
    sizes: Ints,
    cells: Ints,
    values: Ints,
    pairs: Ints,
    budget: int,
    tick: Callable[[], None],
) -> tuple[int, list[int], list[int]]:
    """Carry out a plan. Return the final slot, the products in one list, and where each join ends.

    ``values`` lists every variable's values in turn. The slot is `NO_RUN`, or `TOO_COSTLY` where
    the next join would take the products past ``budget``.
    """
    relations, slots = first_relations(widths, variables, rows, sizes, cells, values)
    products = [0] * 0
    join_ends = [0] * 0
    for step in range(0, len(pairs), 2):
        tick()
        a, b = relations[pairs[step]], relations[pairs[step + 1]]
        fits, result = join(a, b, sizes, slots, products, 3 * budget - len(products))
        if not fits:
            return TOO_COSTLY, products, join_ends
        if not result[2]:
            return NO_RUN, products, join_ends
        a[1].clear()
        b[1].clear()
        slots += len(result[2])
        relations.append(result)
        join_ends.append(len(products))
    last = relations[-1][2]
    return last[0] if last else NO_RUN, products, join_ends


def first_relations(
    widths: Ints, variables: Ints, rows: Ints, sizes: Ints, cells: Ints, values: Ints
) -> tuple[list[Relation], int]:
    """Keep the rows within the domains, with each value replaced by its rank in its domain."""
    starts = [0]
    for size in sizes:
        starts.append(starts[-1] + size)
    largest = 0
    for cell in cells:
        largest = max(largest, cell)
    rank = [-1] * (largest + 1)
    relations = []
    slot = first_cell = first_variable = 0
    for table in range(len(widths)):
        width, height = widths[table], rows[table]
        inside = [True] * height
        scope = [0] * 0
        columns = []
        for place in range(width):
            v = variables[first_variable + place]
            for at in range(starts[v], starts[v + 1]):
                if values[at] <= largest:
                    rank[values[at]] = at - starts[v]
            column = [rank[cells[first_cell + row * width + place]] for row in range(height)]
            for at in range(starts[v], starts[v + 1]):
                if values[at] <= largest:
                    rank[values[at]] = -1
            for row in range(height):
                if column[row] < 0:
                    inside[row] = False
            if sizes[v] > 1:
                scope.append(v)
                columns.append(column)
        kept = [row for row in range(height) if inside[row]]
        if len(kept) < height:
            columns = [gather(column, kept) for column in columns]
        relations.append((scope, columns, [slot + row for row in kept]))
        slot += height
        first_cell += width * height
        first_variable += width
    return relations, slot


def join(
    a: Relation, b: Relation, sizes: Ints, first_slot: int, products: list[int], room: int
) -> tuple[bool, Relation]:
    """Match rows on the shared variables and sum those out, if the products fit in ``room``."""
    a_scope, a_columns, a_slots = a
    b_scope, b_columns, b_slots = b
    a_rows, b_rows = len(a_slots), len(b_slots)
    # Both tables' rows are numbered in one list, so that equal keys get equal numbers.
    keys, key_count = [0] * (a_rows + b_rows), 1
    a_rest, a_count = [0] * a_rows, 1
    b_rest, b_count = [0] * b_rows, 1
    for place, v in enumerate(a_scope):
        if v in b_scope:
            both = a_columns[place] + b_columns[b_scope.index(v)]
            key_count = extend_keys(keys, key_count, both, sizes[v])
        else:
            a_count = extend_keys(a_rest, a_count, a_columns[place], sizes[v])
    for place, v in enumerate(b_scope):
        if v not in a_scope:
            b_count = extend_keys(b_rest, b_count, b_columns[place], sizes[v])
    key_count = compact(keys, key_count)
    b_order, b_starts = grouped(keys[a_rows:], key_count)
    for row in range(a_rows):
        room -= 3 * (b_starts[keys[row] + 1] - b_starts[keys[row]])
    if room < 0:
        return False, a

    # Rows of `a` that agree on what stays come together, so a result row is found by `b`'s part.
    a_count = compact(a_rest, a_count)
    a_order = grouped(a_rest, a_count)[0]
    slot_of = [-1] * compact(b_rest, b_count)
    from_a, from_b = [0] * 0, [0] * 0
    group, group_start = -1, first_slot
    for a_row in a_order:
        if a_rest[a_row] != group:
            group, group_start = a_rest[a_row], first_slot + len(from_a)
        for at in range(b_starts[keys[a_row]], b_starts[keys[a_row] + 1]):
            b_row = b_order[at]
            if slot_of[b_rest[b_row]] < group_start:
                slot_of[b_rest[b_row]] = first_slot + len(from_a)
                from_a.append(a_row)
                from_b.append(b_row)
            products.append(a_slots[a_row])
            products.append(b_slots[b_row])
            products.append(slot_of[b_rest[b_row]])

    scope, columns = [0] * 0, []
    for own, other, kept in (a, b_scope, from_a), (b, a_scope, from_b):
        for place, v in enumerate(own[0]):
            if v not in other:
                scope.append(v)
                columns.append(gather(own[1][place], kept))
    return True, (scope, columns, list(range(first_slot, first_slot + len(from_a))))


def gather(column: list[int], rows: list[int]) -> list[int]:
    """Return a column's values in the given rows."""
    return [column[row] for row in rows]


def extend_keys(keys: list[int], count: int, column: list[int], size: int) -> int:
    """Append a column to keys below ``count``, as a digit, and return their new bound."""
    if count > _SMALL_KEYS:
        count = compact(keys, count)
    for row in range(len(keys)):
        keys[row] = keys[row] * size + column[row]
    return count * size


def compact(keys: list[int], count: int) -> int:
    """Renumber keys that are far sparser than their bound, and return the new bound."""
    if count <= 4 * len(keys) + 16:
        return count
    numbers = {-1: -1}
    for row in range(len(keys)):
        if keys[row] not in numbers:
            numbers[keys[row]] = len(numbers) - 1
        keys[row] = numbers[keys[row]]
    return len(numbers) - 1


def grouped(keys: list[int], count: int) -> tuple[list[int], list[int]]:
    """Sort rows by key, by counting. Return them, and where each key's rows start."""
    starts = [0] * (count + 2)
    for key in keys:
        starts[key + 2] += 1
    for key in range(count):
        starts[key + 2] += starts[key + 1]
    order = [0] * len(keys)
    for row, key in enumerate(keys):
        order[starts[key + 1]] = row
        starts[key + 1] += 1
    return order, starts


def sweep_up(
    values: MutableSequence[Any], products: Ints, plus: Operation, times: Operation
) -> None:
    """Turn the values of the first tables' slots, with zeros after them, into inside values."""
    for at in range(0, len(products), 3):
        out = products[at + 2]
        values[out] = plus(values[out], times(values[products[at]], values[products[at + 1]]))


def sweep_down(
    outside: MutableSequence[Any],
    inside: Sequence[Any],
    products: Ints,
    plus: Operation,
    times: Operation,
) -> None:
    """Turn a one in the final slot, with zeros elsewhere, into outside values."""
    for at in range(len(products) - 3, -1, -3):
        left, right, above = products[at], products[at + 1], outside[products[at + 2]]
        outside[left] = plus(outside[left], times(above, inside[right]))
        outside[right] = plus(outside[right], times(above, inside[left]))
