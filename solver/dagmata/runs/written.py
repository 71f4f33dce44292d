"""A formula as `encode` wrote it, and solvers that are asked about its edges and states."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dagmata.core.limits import Budget
from dagmata_encodings.cnf import Formula
from dagmata_encodings.runs_smt import LOGIC
from dagmata_encodings.smtlib import all_of

EdgeName = tuple[str, str, int]
"""The names of an edge's ends, and how many edges between them come before it."""

EdgeState = tuple[EdgeName, str]
Variable = int | str
Token = int | str
"""A literal of DIMACS, or a word or a bracket of SMT-LIB."""


class WrittenFormula(NamedTuple):
    """What a formula's text says, without its layout. ``sorts`` is None for DIMACS."""

    edges: Sequence[EdgeName]
    legend: Mapping[Variable, EdgeState]
    constraints: Sequence[tuple[Token, ...]]
    sorts: Mapping[str, str] | None


class RunSolver(ABC):
    """Questions about the runs of a formula. A state that it does not mention is never taken."""

    def __init__(self, written: WrittenFormula, budget: Budget) -> None:
        self._variables: dict[EdgeState, Any] = {c: v for v, c in written.legend.items()}
        self._budget = budget

    def allows(self, values: Mapping[EdgeState, bool]) -> bool:
        """Return whether some run has these values."""
        if any(is_true and choice not in self._variables for choice, is_true in values.items()):
            return False
        return self._solve({self._variables[c]: values[c] for c in values if c in self._variables})

    def variations(self, choices: Sequence[EdgeState]) -> Iterator[dict[EdgeState, bool]]:
        """Yield each way in which the runs make these choices, once."""
        known = [choice for choice in choices if choice in self._variables]
        for values in self._projections([self._variables[choice] for choice in known]):
            yield dict.fromkeys(choices, False) | dict(zip(known, values, strict=True))

    @abstractmethod
    def close(self) -> None:
        """Free the solver."""

    @abstractmethod
    def _solve(self, values: Mapping[Any, bool]) -> bool: ...

    @abstractmethod
    def _projections(self, variables: Sequence[Any]) -> Iterator[list[bool]]: ...


def run_solver(written: WrittenFormula, budget: Budget) -> RunSolver:
    """Load a formula into the solver for its language."""
    return _ForDimacs(written, budget) if written.sorts is None else _ForSmtlib(written, budget)


class _ForDimacs(RunSolver):
    def __init__(self, written: WrittenFormula, budget: Budget) -> None:
        from dagmata.backends.sat import SatSolver

        super().__init__(written, budget)
        self._formula = Formula()
        for clause in written.constraints:
            self._formula.clauses.append(list(map(int, clause)))
        used = (abs(literal) for clause in self._formula.clauses for literal in clause)
        self._formula.variables = max([0, *used, *self._variables.values()])
        self._solver = SatSolver(self._formula, budget)

    def close(self) -> None:
        self._solver.__exit__()

    def _solve(self, values: Mapping[Any, bool]) -> bool:
        return self._solver.solve([v if is_true else -v for v, is_true in values.items()])

    def _projections(self, variables: Sequence[Any]) -> Iterator[list[bool]]:
        listing = self._formula.fresh()
        while self._solver.solve([listing]):
            model = self._solver.model()
            yield [model[v - 1] > 0 for v in variables]
            self._solver.add([-listing, *(-model[v - 1] for v in variables)])


class _ForSmtlib(RunSolver):
    def __init__(self, written: WrittenFormula, budget: Budget) -> None:
        from dagmata.backends.smt import SmtSolver

        super().__init__(written, budget)
        lines = [f"(declare-const {name} {sort})" for name, sort in (written.sorts or {}).items()]
        lines += (" ".join(map(str, tokens)) for tokens in written.constraints)
        self._solver = SmtSolver("\n".join(lines), LOGIC)

    def close(self) -> None:
        """z3 frees its own memory."""

    def _solve(self, values: Mapping[Any, bool]) -> bool:
        with self._solver.scope():
            self._solver.add(f"(assert {self._term(values)})")
            return self._solver.check(self._budget)

    def _projections(self, variables: Sequence[Any]) -> Iterator[list[bool]]:
        with self._solver.scope():
            while self._solver.check(self._budget):
                model = self._solver.values()
                values = {name: bool(model.get(name)) for name in variables}
                yield list(values.values())
                self._solver.add(f"(assert (not {self._term(values)}))")

    @staticmethod
    def _term(values: Mapping[Any, bool]) -> str:
        return all_of(name if is_true else f"(not {name})" for name, is_true in values.items())
