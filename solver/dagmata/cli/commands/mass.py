"""``dagmata mass``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagmata import load_automaton
from dagmata.cli import options
from dagmata.cli.output import Report, progress
from dagmata.cli.whole_report import interval_record, sentence
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget

if TYPE_CHECKING:
    from dagmata.proofs.total_mass import TotalMass


def command(
    automaton_file: options.AutomatonFile,
    roots: options.RootMode = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    *,
    report: Report,
) -> None:
    """Sum the automaton's own weights over its whole language: is it a distribution?

    Without a root mode, both are answered, within the one time limit.
    """
    from dagmata import total_mass
    from dagmata.proofs.prove import in_each_mode

    budget = Budget(timeout)
    automaton = load_automaton(automaton_file)
    with progress("Rounds of narrowing") as advance:
        totals = in_each_mode(
            lambda mode, limit: total_mass(automaton, mode, timeout=limit, progress=advance),
            automaton.root_mode(roots),
            budget,
        )
    for total in totals:
        report.unknown_items += "unknown" in (
            total.verdict,
            total.probabilistic,
            total.full_support,
        )
        report.show(_record(total), *_lines(total))


def _record(total: "TotalMass") -> dict[str, object]:
    return {
        "roots": total.roots,
        "verdict": total.verdict,
        "mass": interval_record(total.mass),
        "probabilistic": total.probabilistic,
        "full_support": total.full_support,
        "all_positive": total.all_positive,
        "reason": total.reason,
    }


def _lines(total: "TotalMass") -> Iterator[str]:
    amount = "infinite" if total.mass is None else total.mass.text()
    yield f"{total.roots}: the mass is {'unknown, but ' * (total.verdict == 'unknown')}{amount}"
    if total.verdict != "converges" or total.cut_short:
        yield from sentence(total.reason)
    is_near = total.probabilistic == "unknown" and total.verdict == "converges"
    yield f"  probabilistic: {total.probabilistic}{' (1 is in the interval)' * is_near}"
    has_zero = total.all_positive == "no"
    yield f"  with full support: {total.full_support}{' (some graph weighs 0)' * has_zero}"
