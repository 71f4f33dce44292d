"""``dagmata count``."""

from fractions import Fraction
from functools import lru_cache

from dagmata import Interval, SizeCount, count, load_automaton
from dagmata.cli import language_options, options
from dagmata.cli.output import Report, progress, say, say_json
from dagmata.cli.tables import table_lines
from dagmata.core.limits import DEFAULT_TIMEOUT
from dagmata.core.numbers import exact_text, rounded_text, short_text

_Amount = int | Fraction | Interval

_NAMES = "graphs", "runs", "mass"
_SECONDS_PER_ROW = 2e-5


def command(
    automaton_file: options.AutomatonFile,
    max_nodes: language_options.MaxNodes,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    *,
    language: language_options.Language,
    report: Report,
) -> None:
    """Count the graphs, runs and mass of each size. Past a limit, give bounds instead."""
    budget = language_options.search_budget(timeout, max_nodes * _SECONDS_PER_ROW)
    automaton = load_automaton(automaton_file)
    with progress("Graphs listed") as advance:
        rows = count(
            automaton, max_nodes=max_nodes, timeout=budget, progress=advance, **vars(language)
        )
    if report.as_json:
        for row in rows:
            say_json(_record(row))
    else:
        cells = [(str(row.nodes), *map(_text, _amounts(row))) for row in rows]
        say(*table_lines([("nodes", *_NAMES), *cells]))
    note_bounds(rows, report)


def note_bounds(rows: list[SizeCount], report: Report) -> None:
    """Report the first size whose amounts are not exact."""
    for row in [row for row in rows if not row.is_exact][:1]:
        report.unknown(f"from {row.nodes} nodes on, some are bounds; {row.reason}")


def _amounts(row: SizeCount) -> tuple[_Amount, ...]:
    return row.graphs, row.runs, row.mass


def _record(row: SizeCount) -> dict[str, object]:
    fields = _fields(*_amounts(row))
    return {"nodes": row.nodes, **fields, **({} if row.is_exact else {"reason": row.reason})}


# Past a limit, all the rows have the same amounts.
@lru_cache(maxsize=1)
def _fields(*amounts: _Amount) -> dict[str, object]:
    record: dict[str, object] = {}
    bounds = {}
    for name, amount in zip(_NAMES, amounts, strict=True):
        record[name] = None if isinstance(amount, Interval) else exact_text(amount)
        if isinstance(amount, Interval):
            low, high = (
                exact_text(amount.low),
                None if amount.high is None else exact_text(amount.high),
            )
            bounds[name] = {"low": low, "high": high, "least": low, "most": high}
    return {**record, "bounds": bounds} if bounds else record


def _text(amount: _Amount) -> str:
    if not isinstance(amount, Interval):
        return exact_text(amount) if amount.denominator == 1 else short_text(amount)
    if amount.high is None:
        return "unknown"
    return f"{rounded_text(amount.low, up=False)} to {rounded_text(amount.high, up=True)}"
