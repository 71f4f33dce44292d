"""Compiling with numba, whether or not there is a place to keep the result."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar, cast

from dagmata.core.errors import UnsupportedError

Function = TypeVar("Function", bound=Callable[..., Any])

_BLAS = "scipy.linalg.cython_blas"


class NotCompiledError(Exception):
    """A function is not in numba's cache, and compiling it was ruled out."""


@cache
def _numba() -> Any:
    import numba

    if "scipy.linalg" not in sys.modules:
        # Only to see whether there is a BLAS, this module would load all of `scipy.linalg`, which
        # is a third of numba's start. Matrix products look for themselves when they are compiled.
        sys.modules[_BLAS] = None  # type: ignore[assignment]
        try:
            import numba.np.arraymath
        finally:
            del sys.modules[_BLAS]
    return numba


def jit(*, cache: bool = True, **options: object) -> Callable[[Function], Function]:
    """Return ``numba.njit`` with a cache on disk, or without one where no folder is writable."""
    numba = _numba()
    if numba.config.DISABLE_JIT:
        raise UnsupportedError("this needs compiled code; unset NUMBA_DISABLE_JIT")
    options = {"no_cfunc_wrapper": True, **options}

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(cache=cache, **options)(function))
        except RuntimeError:
            return cast(Function, numba.njit(**options)(function))

    return decorate


@contextmanager
def from_cache_only() -> Iterator[None]:
    """Let functions load from numba's cache; one that is not there raises `NotCompiledError`."""
    from numba.core import event

    class Refusal(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            raise NotCompiledError

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Refusal()):
        yield
