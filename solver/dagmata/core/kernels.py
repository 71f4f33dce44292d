"""Inner loops that run as plain Python until loading or compiling them pays.

A process interprets until it has done about as much work as loading numba takes, and then looks in
numba's cache. A kernel that is not there is compiled once its interpreted work, in this run and in
earlier ones, comes to the price of compiling it. Both ways give the same bytes.
"""

import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, update_wrapper
from importlib import import_module
from inspect import getmodule
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from dagmata.core.interpreter import attempt, copy_of, counting, meter
from dagmata.core.jit import Function, NotCompiledError, from_cache_only, jit

_TURNS_WORTH_LOADING = 100_000
_TURNS_TO_COMPILE_A_BYTE = 360
"""The time to compile grows with the length of the bytecode."""
_CALLS_EXPECTED = 10
"""A call is seldom the last, so one that takes this part of the price is not interpreted."""
_TURNS_IN_A_MARK = 20_000


class _Process:
    """What all kernels share."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.turns_before_loading = _TURNS_WORTH_LOADING


_process = _Process()


class _Tally:
    """The turns for which a kernel has been missed, kept as the length of a file in the cache."""

    def __init__(self, file: Path | None) -> None:
        self._file, self.turns = file, 0
        if file and file.exists():
            self.turns = file.stat().st_size * _TURNS_IN_A_MARK

    def add(self, turns: int) -> None:
        marks = (self.turns + turns) // _TURNS_IN_A_MARK - self.turns // _TURNS_IN_A_MARK
        self.turns += turns
        if marks and self._file:
            with suppress(OSError), self._file.open("ab") as stream:
                stream.write(b"." * marks)


class Kernel:
    """A function in numba's subset of Python, which Python and other kernels can call."""

    def __init__(self, source: Callable[..., Any], needs: str, options: dict[str, Any]) -> None:
        update_wrapper(self, source)
        self._source, self._needs, self._options = source, needs, options
        self._is_compiled = False
        self._missed: _Tally | None = None

    def __call__(self, *arguments: Any) -> Any:
        if meter.is_running:
            return self._interpreted(*arguments)
        if not self._is_compiled:
            with _process.lock:
                while turns := self._turns_to_interpret(arguments):
                    tried = attempt(self._interpreted, arguments, turns)
                    if self._missed:
                        self._missed.add(tried.turns if tried.finished else self._price)
                    elif tried.finished:
                        _process.turns_before_loading -= tried.turns
                    else:
                        _process.turns_before_loading = 0
                    if tried.finished:
                        return tried.result
        return self._compiled(*arguments)

    def _turns_to_interpret(self, arguments: tuple[Any, ...]) -> int:
        """Return the work that a call may take as plain Python, or load or compile and return 0."""
        if self._is_compiled:
            return 0
        if _process.turns_before_loading > 0:
            return _process.turns_before_loading
        types = tuple(map(self._compiled.typeof_pyval, arguments))
        if self._missed is None:
            try:
                with from_cache_only():
                    self._compiled.compile(types)
            except NotCompiledError:
                folder = self._compiled.stats.cache_path
                self._missed = _Tally(folder and Path(folder, f"{self._version}.missed"))
        if self._missed and self._missed.turns < self._price:
            return min(self._price - self._missed.turns, self._price // _CALLS_EXPECTED)
        self._compiled.compile(types)
        self._is_compiled = True
        return 0

    @cached_property
    def _interpreted(self) -> Callable[..., Any]:
        return counting(self._source)

    @cached_property
    def _compiled(self) -> Any:
        function = copy_of(self._source)
        function.__qualname__ = self._version
        return jit(**self._options)(function)

    @cached_property
    def _callee(self) -> Any:
        """What compiled callers use. Without a wrapper for Python's calls it compiles sooner."""
        return jit(cache=False, no_cpython_wrapper=True, **self._options)(self._source)

    @property
    def _numba_type_(self) -> Any:
        return self._callee._numba_type_

    @cached_property
    def _price(self) -> int:
        kernels = (part for part in self._parts if isinstance(part, Kernel))
        return _TURNS_TO_COMPILE_A_BYTE * sum(len(k._source.__code__.co_code) for k in kernels)

    @cached_property
    def _version(self) -> str:
        """The name in the cache. By itself, numba would not notice an edit to another file."""
        modules = (getmodule(part) for part in (*self._parts, import_module(self._needs)))
        files = sorted({getattr(module, "__file__", None) or "" for module in modules})
        text = b"".join(Path(file).read_bytes() for file in files if file.endswith(".py"))
        return f"{self._source.__name__}_{zlib.crc32(text):08x}"

    @cached_property
    def _parts(self) -> list[Any]:
        """This kernel, and the functions and modules that it uses, directly or through others."""
        parts: list[Any] = [self]
        for part in parts:
            for used in part._uses() if isinstance(part, Kernel) else ():
                if used not in parts:
                    parts.append(used)
        return parts

    def _uses(self) -> Iterator[Any]:
        names = self._source.__code__.co_names
        for value in map(self._source.__globals__.get, names):
            if isinstance(value, ModuleType):
                yield value
                yield from (v for v in map(vars(value).get, names) if isinstance(v, Kernel))
            elif callable(value):
                yield value


def kernels(needs: str, **options: object) -> Callable[[Function], Function]:
    """Return a decorator for kernels, with numba's options and a module to import beforehand."""

    def decorate(function: Function) -> Function:
        return cast(Function, Kernel(function, needs, options))

    return decorate
