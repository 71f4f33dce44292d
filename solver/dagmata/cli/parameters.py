"""What a command's annotations declare: its inputs, its outputs and its groups of options."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Any, TypeVar

from typer.models import ParameterInfo

from dagmata.cli.guard import Reads, Writes, guard, output_path
from dagmata.cli.output import Report

Mark = TypeVar("Mark", Reads, Writes)


def for_typer(command: Callable[..., None]) -> Callable[..., None]:
    """Put a command behind the guard, and spread each dataclass parameter into its options."""
    declared = signature(command).parameters
    groups = {
        name: signature(parameter.annotation).parameters
        for name, parameter in declared.items()
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation)
    }
    spread = [
        parameter.replace(kind=Parameter.KEYWORD_ONLY)
        for name in declared
        for parameter in groups.get(name, {name: declared[name]}).values()
    ]
    for parameter in spread:
        marks = getattr(parameter.annotation, "__metadata__", ())
        if any(isinstance(mark, Writes) for mark in marks):
            info = next(mark for mark in marks if isinstance(mark, ParameterInfo))
            info.parser = path

    @wraps(command)
    def guarded(**values: Any) -> None:
        guard(list(_marked(spread, values, Reads)), list(_marked(spread, values, Writes)))
        for name, fields in groups.items():
            values[name] = declared[name].annotation(**{key: values.pop(key) for key in fields})
        command(**values)
        for value in values.values():
            if isinstance(value, Report):
                value.finish()

    guarded.__signature__ = Signature(spread)  # type: ignore[attr-defined]
    guarded.__annotations__ = {parameter.name: parameter.annotation for parameter in spread}
    return guarded


def path(text: str | Path) -> Path:
    """Read an output. Help shows this function's name as the type."""
    return output_path(str(text))


def _marked(
    parameters: list[Parameter], values: Mapping[str, Any], sort: type[Mark]
) -> Iterator[tuple[Path, Mark]]:
    for parameter in parameters:
        value = values[parameter.name]
        paths = [value] if isinstance(value, Path) else value
        for mark in getattr(parameter.annotation, "__metadata__", ()):
            if isinstance(mark, sort):
                yield from ((path, mark) for path in paths or ())
