"""Tables in plain text."""

from dagmata.core.numbers import LONGEST_EXACT


def table_lines(rows: list[tuple[str, ...]]) -> list[str]:
    """Set rows in right-aligned columns. A very long cell sticks out instead of widening one."""
    widths = [
        max(len(cell) for cell in column if len(cell) <= LONGEST_EXACT)
        for column in zip(*rows, strict=True)
    ]
    return ["  ".join(map(str.rjust, row, widths)) for row in rows]
