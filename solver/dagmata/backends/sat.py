"""python-sat, under a time limit and open to Ctrl-C."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from types import TracebackType
from typing import Any, Literal, Self

from pysat.solvers import Cadical195, Minicard

from dagmata.deadline import NEVER, Deadline
from dagmata_encodings.cnf import Clause, Formula

_EASY_CONFLICTS = 5000
_EASY_ROUNDS = 12
_SLICE_SECONDS = 0.25
_CLAUSES_PER_CHECK = 100_000


class SatSolver:
    """An incremental solver of one formula, which it takes over.

    Most formulas are easy, and cost only their loading, so they start on Minicard, which takes
    exclusive groups as they are. One that proves hard, or needs a proof, moves to CaDiCaL.
    Glucose would not do: it can overrun a budget without end, and then cannot be stopped.
    """

    def __init__(self, formula: Formula, deadline: Deadline = NEVER, proof: bool = False) -> None:
        self._formula = formula
        self._deadline = deadline
        self._is_hard = proof
        if proof:
            self._load(Cadical195(with_proof=True), formula.plain_clauses())
        else:
            self._load(Minicard(), formula.clauses)
            for group in formula.exclusive:
                self._solver.add_atmost(group, 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._solver.delete()

    def add(self, clause: Clause) -> None:
        """Add a clause."""
        self._formula.clauses.append(clause)
        self._solver.add_clause(clause)

    def solve(self, assuming: Sequence[int] = ()) -> bool:
        """Return whether there is a model. Raises `OutOfTimeError`, so False is a proof."""
        for _ in range(0 if self._is_hard else _EASY_ROUNDS):
            if (verdict := self.quick_verdict(assuming)) != "unknown":
                return verdict == "sat"
        if not self._is_hard:
            self._is_hard = True
            self._solver.delete()
            self._load(Cadical195(), self._formula.plain_clauses())
        return self._solve_in_slices(assuming)

    def quick_verdict(self, assuming: Sequence[int] = ()) -> Literal["sat", "unsat", "unknown"]:
        """Search briefly, before any `solve`, which then gains from what was learnt."""
        self._deadline.check()
        self._solver.conf_budget(_EASY_CONFLICTS)
        # expect_interrupt keeps python-sat from installing its own signal handler.
        outcome = self._solver.solve_limited(assuming, expect_interrupt=True)
        return "unknown" if outcome is None else "sat" if outcome else "unsat"

    def model(self) -> list[int]:
        """After a model is found, return its literals in variable order."""
        model: list[int] = self._solver.get_model() or []
        return model + [-v for v in range(len(model) + 1, self._formula.variables + 1)]

    def core(self) -> list[int]:
        """After none is found, return assumed literals that suffice for the conflict."""
        return list(self._solver.get_core() or ())

    def proof(self) -> list[str]:
        """After none is found without assumptions, return the lines of a DRAT refutation."""
        lines: list[str] = self._solver.get_proof()
        return lines if "0" in lines else [*lines, "0"]

    def _load(self, solver: Any, clauses: list[Clause]) -> None:
        self._solver = solver
        add = solver.add_clause
        for start in range(0, len(clauses), _CLAUSES_PER_CHECK):
            self._deadline.check()
            for clause in clauses[start : start + _CLAUSES_PER_CHECK]:
                add(clause)

    def _solve_in_slices(self, assuming: Sequence[int]) -> bool:
        # CaDiCaL cannot be interrupted, so it runs on conflict budgets. On the main thread
        # python-sat would jump out of it at Ctrl-C and leave SIGINT blocked.
        conflicts = 2000
        with ThreadPoolExecutor(1) as worker:
            while True:
                self._deadline.check()
                started = monotonic()
                self._solver.conf_budget(conflicts)
                outcome = worker.submit(self._solver.solve_limited, assuming).result()
                if outcome is not None:
                    return bool(outcome)
                if monotonic() - started < _SLICE_SECONDS:
                    conflicts *= 2
                elif monotonic() - started > 3 * _SLICE_SECONDS:
                    conflicts = max(100, conflicts // 2)
