"""The manual's examples run as written, and its reference is complete."""

import doctest
import io
import re
import shlex
import shutil
from contextlib import redirect_stderr, redirect_stdout, suppress

import pytest
import typer

import dagmata
from dagmata.cli.app import COMMANDS, build_app, run
from tests.paths import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RELEASED = sorted((ROOT / "tests" / "data").glob("manual-*/*.md"))
"""The examples in the manuals of earlier releases, which must go on working."""

BLOCK = re.compile(r"^```(pycon|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def terminal_output(arguments):
    screen = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    with redirect_stdout(screen), redirect_stderr(screen), suppress(SystemExit):
        run(arguments)
    return screen.buffer.getvalue().decode()


def check_session(session):
    for entry in re.split(r"^\$ ", session.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, _, expected = entry.partition("\n")
        program, *arguments = shlex.split(command, comments=True)
        assert program == "dagmata"
        shown = terminal_output(arguments)
        assert doctest.OutputChecker().check_output(expected, shown, FLAGS), f"$ {command}\n{shown}"


@pytest.mark.parametrize("page", PAGES + RELEASED, ids=lambda p: f"{p.parent.name}/{p.name}")
def test_examples_and_links(page, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    names = {}
    for language, block in BLOCK.findall(text):
        if language == "console":
            check_session(block)
            continue
        test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
        assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
        names = test.globs
    prose = re.sub(r"```.*?```|`[^`]*`", "", text, flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
        assert (page.parent / target).exists(), target


def test_the_reference_lists_every_command_and_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    names = [name for group in COMMANDS.values() for name in group] + dagmata.__all__
    assert [name for name in names if not re.search(rf"`{name}\b", reference)] == []
    assert [name for name in dagmata.__all__ if not getattr(dagmata, name).__doc__] == []


def test_every_command_and_option_has_help():
    commands = typer.main.get_command(build_app()).commands
    assert sorted(commands) == sorted(name for group in COMMANDS.values() for name in group)
    for name, command in commands.items():
        assert command.help, name
        assert [parameter.name for parameter in command.params if not parameter.help] == [], name


def test_the_manual_stays_short():
    pages = (ROOT / "docs").glob("*.md")
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in pages) <= 13_000
