"""The public interface is whole, and the layers keep to their conventions."""

import ast
import inspect
import re
from pathlib import Path

import dagmata
from tests.paths import ROOT

PACKAGE = ROOT / "solver" / "dagmata"
MODULES = {path: ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py")}
DEFINITIONS = [
    node
    for module in MODULES.values()
    for node in module.body
    if isinstance(node, ast.ClassDef | ast.FunctionDef)
]
CLASSES = [node.name for node in DEFINITIONS if isinstance(node, ast.ClassDef)]
WORKINGS = {"Guesses", "Habit", "NodeRule", "Parameters", "TransitionColumns", "WordRules"}
"""What an `Automaton`, a `RuleSet`, a `Model` and a `GraphModel` hold for their own use."""


def returned(definition):
    """Yield the annotations of what a function returns, or of a class's public members."""
    if isinstance(definition, ast.FunctionDef):
        yield definition.returns
    for member in definition.body if isinstance(definition, ast.ClassDef) else ():
        if isinstance(member, ast.FunctionDef) and not member.name.startswith("_"):
            yield member.returns
        elif isinstance(member, ast.AnnAssign) and not member.target.id.startswith("_"):
            yield member.annotation


def is_exported(definition):
    if definition.name not in dagmata.__all__:
        return False
    home = Path(inspect.getfile(inspect.unwrap(getattr(dagmata, definition.name)))).resolve()
    return definition in MODULES[home].body


def test_every_returned_type_is_exported():
    mentioned = {
        word
        for definition in DEFINITIONS
        if is_exported(definition)
        for annotation in returned(definition)
        for word in re.findall(r"\w+", ast.unparse(annotation))
    }
    assert mentioned.intersection(CLASSES).difference(dagmata.__all__) == WORKINGS


def test_no_two_public_classes_have_one_name():
    assert sorted(n for n in set(CLASSES) if CLASSES.count(n) > 1 and n[0] != "_") == []
