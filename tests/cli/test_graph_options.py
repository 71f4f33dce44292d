"""Cycles, basic edges, losses, and one time limit for all that is done about a graph."""

from pathlib import Path

import pytest

from dagmata.cli.commands import draw, recognize, weigh
from dagmata.core import limits as budget
from dagmata.core.errors import TooCostlyError
from dagmata.draw.dot import Picture
from dagmata.runs.recognize import Recognition

RELATIVE_CLAUSE = (
    "1\tgulls\tgull\tNOUN\t_\t_\t0\troot\t0:root|2:nsubj\t_\n"
    "2\tdiving\tdive\tVERB\t_\t_\t1\tacl\t1:acl\t_\n"
)


def test_a_cyclic_sentence_is_answered_with_either_option(cli, files):
    Path("s.conllu").write_text(RELATIVE_CLAUSE)
    assert "--edges basic" in cli("induce", "s.conllu").err
    for option in ["--allow-cycles"], ["--edges", "basic"]:
        assert cli("induce", "s.conllu", "-o", "s.dga", *option).status == 0
        for command in "recognize", "weigh":
            asked = (command, "s.dga", "s.conllu", "--json")
            verdicts = [cli(*asked, *more).records[0]["verdict"] for more in (option, [])]
            assert verdicts == ["accepted", "rejected"]
        assert "accepted" in cli("draw", "s.dga", "s.conllu", *option).out
        formulas = [cli("encode", "s.dga", "s.conllu", *more).out for more in (option, [])]
        assert formulas[0] != formulas[1]


def test_convert_names_each_loss_once(cli, files):
    Path("s.conllu").write_text("\n".join([RELATIVE_CLAUSE] * 3))
    done = cli("convert", "s.conllu", "--to", "penman")
    assert (done.status, done.out.count("/ NOUN"), done.err.count("lemma")) == (0, 3, 1)


@pytest.fixture
def spending(monkeypatch):
    """Stop the clock; then let a function take some seconds, and list the limits that it gets."""
    clock = [0.0]
    monkeypatch.setattr(budget, "monotonic", lambda: clock[0])

    def spend(owner, name, seconds):
        function, limits = getattr(owner, name), []

        def slow(*arguments, **options):
            limit = options["timeout"] if "timeout" in options else arguments[-1]
            limits.append(budget.Budget.of(limit).seconds_left)
            result = function(*arguments, **options)
            clock[0] += seconds
            return result

        monkeypatch.setattr(owner, name, slow)
        return limits

    return spend


def test_proof_and_explanation_get_the_time_that_is_left(cli, files, spending):
    Path("a.dga").write_text("{} -[z]-> {}")
    limits = [
        spending(recognize, "recognize", 30),
        spending(recognize, "refute", 15),
        spending(Recognition, "explain", 0),
    ]
    cli("recognize", "a.dga", "x.mrp", "--proofs", "out", "--explain", 40, "--timeout", 50)
    assert limits == [[50] * 4, [20] * 4, [5] * 4]


def test_graphviz_gets_the_time_that_is_left(cli, files, spending):
    Path("a.dga").write_text("{} -[z]-> {}")
    spending(draw, "recognize", 30)
    spending(Recognition, "explain", 5)
    limits = spending(Picture, "render", 0)
    assert cli("draw", "a.dga", "x.mrp", "-o", "out", "--timeout", 50).status == 0
    assert limits == [15] * 4


def test_a_picture_past_the_limit_costs_only_itself(cli, files, monkeypatch):
    def render(picture, format, timeout):
        if "nested" in picture.dot:
            raise TooCostlyError("too slow")
        return b""

    monkeypatch.setattr(Picture, "render", render)
    assert cli("draw", "x.mrp", "-o", "out").status == 3
    assert len(list(Path("out").iterdir())) == 3


def test_writing_the_best_runs_counts_against_the_limit(cli, files, spending):
    Path("a.dga").write_text("{} -[a]-> {} @ 1e-9000")
    Path("a.amr").write_text("(a / a)")
    spending(weigh, "weigh", 100)
    late, unlimited = (
        cli("weigh", "a.dga", "a.amr", "--exact", "--best", 1, "--json", *more)
        for more in ([], ["--timeout", "inf"])
    )
    assert (late.status, late.records[0]["verdict"]) == (3, "unknown")
    assert unlimited.records[0]["weight"] == "1/1" + "0" * 9000
