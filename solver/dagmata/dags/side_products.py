"""The ways to pair two sides' states edge by edge: tables of counts with bounded margins."""

from collections.abc import Container, Iterator, Mapping
from itertools import product

from dagmata.dags.transition import Range

Pair = tuple[str, str]


def side_products(
    rows: Mapping[str, Range], columns: Mapping[str, Range], usable: Container[Pair]
) -> Iterator[dict[Pair, Range]]:
    """Yield disjoint sides over usable pairs, which together hold every table that suits both.

    >>> list(side_products({"p": (2, 2)}, {"q": (1, 1), "r": (0, None)}, {("p", "q"), ("p", "r")}))
    [{('p', 'q'): (1, 1), ('p', 'r'): (1, 1)}]
    """
    cells = [pair for pair in product(rows, columns) if pair in usable]
    last_in_row = {p: place for place, (p, _) in enumerate(cells)}
    last_in_column = {q: place for place, (_, q) in enumerate(cells)}
    for margins, covered in (rows, last_in_row), (columns, last_in_column):
        if any(least and state not in covered for state, (least, _) in margins.items()):
            return
    pending: list[tuple[dict[Pair, Range], dict[str, Range], dict[str, Range]]] = [
        ({}, dict(rows), dict(columns))
    ]
    while pending:
        chosen, row_needs, column_needs = pending.pop()
        place = len(chosen)
        if place == len(cells):
            yield {pair: count for pair, count in chosen.items() if count != (0, 0)}
            continue
        p, q = cells[place]
        closes = last_in_row[p] == place, last_in_column[q] == place
        alone = all(closes) and not any(pair[0] == p or pair[1] == q for pair in chosen)
        for count in reversed(_counts(row_needs[p], column_needs[q], closes, alone)):
            pending.append(
                (
                    chosen | {(p, q): count},
                    row_needs | {p: _less(row_needs[p], count[0])},
                    column_needs | {q: _less(column_needs[q], count[0])},
                )
            )


def _counts(row: Range, column: Range, closes: tuple[bool, bool], alone: bool) -> list[Range]:
    # The last cell of a row or column must make up what that still lacks.
    least = max(row[0] * closes[0], column[0] * closes[1])
    most = min((bound for bound in (row[1], column[1]) if bound is not None), default=None)
    if most is None:
        enough = max(row[0], column[0])
        return [*((count, count) for count in range(least, enough)), (enough, None)]
    if alone:
        return [(least, most)] if least <= most else []
    return [(count, count) for count in range(least, most + 1)]


def _less(needs: Range, count: int) -> Range:
    least, most = needs
    return max(0, least - count), None if most is None else most - count
