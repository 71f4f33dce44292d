"""Plots of a language's growth and of a training run. They need matplotlib."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from dagmata.core.errors import InputError, UnsupportedError
from dagmata.core.numbers import log_of

if TYPE_CHECKING:
    from dagmata.language.count import SizeCount
    from dagmata.learning.reports import CycleReport

_STAGES = {
    "split": ("C0", "after the split"),
    "merge": ("C1", "after the merge"),
    "smooth": ("C2", "with smoothing"),
}
_CORPORA = {"log_likelihood": ("C0", "training"), "held_out_log_likelihood": ("C3", "held-out")}


def plot_counts(rows: Sequence["SizeCount"]) -> Any:
    """Return a matplotlib figure of the graphs and the mass by size, from `dagmata.count`.

    A size that has only bounds shows as a bar between them.
    """
    figure, panels = _figure("Graphs by size", "Mass by size")
    for axes, quantity in zip(panels, ("graphs", "mass"), strict=True):
        exact, bounded = [], []
        for row in rows:
            amount = getattr(row, quantity)
            if isinstance(amount, int | Fraction):
                exact += [(row.nodes, _log10(amount))] if amount else []
            elif amount.low and amount.high:
                bounded.append((row.nodes, _log10(amount.low), _log10(amount.high)))
        # Logarithms are plotted, since counts soon leave the range of floats.
        axes.plot([x for x, _ in exact], [y for _, y in exact], "o", markersize=4, label="exact")
        if bounded:
            sizes, lows, highs = zip(*bounded, strict=True)
            axes.vlines(sizes, lows, highs, color="C1", label="bounds")
            axes.plot(sizes * 2, lows + highs, "_", color="C1")
            axes.legend()
        axes.set(xlabel="nodes", ylabel=f"log10 of the {quantity}")
    return figure


def plot_training(reports: Sequence["CycleReport"]) -> Any:
    """Return a figure of the likelihood by iteration and by cycle, from ``model.reports``."""
    if not reports:
        raise InputError("the model holds no record of its training")
    figure, (by_iteration, by_cycle) = _figure("Likelihood by iteration", "Likelihood by cycle")
    for grammar in sorted({report.grammar for report in reports}):
        own = [report for report in reports if report.grammar == grammar]
        done = 0
        for stage, likelihoods in (item for report in own for item in report.iterations.items()):
            steps = range(done, done + len(likelihoods))
            colour, label = _STAGES[stage]
            by_iteration.plot(steps, likelihoods, color=colour, label=label)
            done = steps.stop
        for name, (colour, label) in _CORPORA.items():
            points = [(r.cycle, getattr(r, name)) for r in own if getattr(r, name) is not None]
            if points and points[0][1]:
                # The two corpora differ in size, so each is measured against its own start.
                gains = [100 * (1 - value / points[0][1]) for _, value in points]
                by_cycle.plot([cycle for cycle, _ in points], gains, "o-", c=colour, label=label)
    by_iteration.set(xlabel="EM iteration", ylabel="log-likelihood")
    by_cycle.set(xlabel="cycle", ylabel="gain in log-likelihood over cycle 0 (%)")
    for axes in by_iteration, by_cycle:
        if lines := {line.get_label(): line for line in axes.lines}:
            axes.legend(lines.values(), lines.keys())
    return figure


def _log10(amount: int | Fraction) -> float:
    return log_of(amount) / math.log(10)


def _figure(*titles: str) -> tuple[Any, Any]:
    try:
        from matplotlib.figure import Figure
    except ModuleNotFoundError:
        raise UnsupportedError("plots need matplotlib; install it, or the extra `plot`") from None
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    panels = figure.subplots(1, len(titles))
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(title)
        axes.grid(alpha=0.3)
        axes.locator_params(axis="x", integer=True)
    return figure, panels
