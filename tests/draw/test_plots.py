import math

import pytest

import dagmata
from tests.paths import EXAMPLES
from tests.runs import builders


def test_counts_are_plotted_beyond_the_range_of_floats():
    figure = dagmata.plot_counts(dagmata.count(builders.example("example1"), "single", 403))
    nodes, height = figure.axes[0].lines[0].get_xydata()[-1]
    assert (nodes, height) == (403, pytest.approx(math.log10(math.factorial(200))))


def test_a_training_run_is_plotted_iteration_by_iteration():
    model = dagmata.train(list(dagmata.read_trees(EXAMPLES / "harbour.mrg")), cycles=1)
    plotted = [
        y for line in dagmata.plot_training(model.reports).axes[0].lines for y in line.get_ydata()
    ]
    recorded = [
        y for report in model.reports for stage in report.iterations.values() for y in stage
    ]
    assert recorded
    assert sorted(plotted) == sorted(recorded)


def test_the_command_writes_the_format_that_is_named(cli, tmp_path):
    query = "plot", EXAMPLES / "example6.dga", "--max-nodes", 7, "-o"
    assert cli(*query, tmp_path / "a.png").status == 0
    assert (tmp_path / "a.png").read_bytes()[1:4] == b"PNG"
    assert cli(*query, tmp_path / "a.bmp").status == 2
