"""Compiling with numba, whether or not there is a place to keep the result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from dagmata.core.errors import UnsupportedError

Function = TypeVar("Function", bound=Callable[..., Any])


class NotCompiledError(Exception):
    """A function is not in numba's cache, and compiling it was ruled out."""


def jit(*signature: str, **options: object) -> Callable[[Function], Function]:
    """Return ``numba.njit`` with a cache on disk, or without one where no folder is writable."""
    if numba.config.DISABLE_JIT:
        raise UnsupportedError("this needs compiled code; unset NUMBA_DISABLE_JIT")

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(*signature, cache=True, **options)(function))
        except RuntimeError:
            return cast(Function, numba.njit(*signature, **options)(function))

    return decorate


class _Refusal(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        raise NotCompiledError

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def from_cache_only() -> Iterator[None]:
    """Let functions load from numba's cache; one that is not there raises `NotCompiledError`."""
    with event.install_listener("numba:compile", _Refusal()):
        yield
