"""python-sat, under a time limit and open to Ctrl-C."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, Self

from pysat.solvers import Cadical195, Minicard

from dagmata.core.limits import Budget
from dagmata_encodings.cnf import Clause, Formula

_EASY_CONFLICTS = 5000
_EASY_ROUNDS = 12
_SLICE_CONFLICTS = 8000
_SLICE_PROPAGATIONS = 1_500_000
"""A slice of search ends at either count, which is a fraction of a second's work."""
_MOST_CLAUSES_TO_SIMPLIFY = 150_000
"""CaDiCaL's simplification heeds no budget, and on a larger formula one round takes seconds."""
_SECONDS_PER_PROOF_BYTE = 2e-7
_CLAUSES_PER_CHECK = 20_000
_CLAUSES_PER_STEP = 10
PROPAGATIONS_PER_STEP = 30


def load(solver: Any, clauses: list[Clause], budget: Budget) -> None:
    """Add clauses to one of python-sat's solvers, within a budget."""
    add = solver.add_clause
    for start in range(0, len(clauses), _CLAUSES_PER_CHECK):
        batch = clauses[start : start + _CLAUSES_PER_CHECK]
        budget.spend(1 + len(batch) // _CLAUSES_PER_STEP)
        for clause in batch:
            add(clause)


class SatSolver:
    """An incremental solver of one formula, which it takes over.

    Most formulas are easy, and cost only their loading, so they start on Minicard, which takes
    exclusive groups as they are. One that proves hard, or needs a proof, moves to CaDiCaL.
    Glucose would not do: it can overrun a budget without end, and then cannot be stopped.
    """

    def __init__(self, formula: Formula, budget: Budget, proof: bool = False) -> None:
        self._formula = formula
        self._budget = budget
        self._is_hard = proof
        if proof:
            self._load_cadical(proof=True)
        else:
            self._load(Minicard(), formula.clauses)
            for group in formula.exclusive:
                self._solver.add_atmost(group, 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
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
            self._load_cadical(proof=False)
        return self._solve_in_slices(assuming)

    def quick_verdict(self, assuming: Sequence[int] = ()) -> Literal["sat", "unsat", "unknown"]:
        """Search briefly, before any `solve`, which then gains from what was learnt."""
        self._solver.conf_budget(_EASY_CONFLICTS)
        self._solver.prop_budget(_SLICE_PROPAGATIONS + self._formula.variables)
        # expect_interrupt keeps python-sat from installing its own signal handler.
        outcome = self._solver.solve_limited(assuming, expect_interrupt=True)
        self._pay_for_search()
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
        size = os.fstat(self._solver.prfile.fileno()).st_size
        self._budget.require(size * _SECONDS_PER_PROOF_BYTE, "the proof")
        lines: list[str] = self._solver.get_proof()
        return lines if "0" in lines else [*lines, "0"]

    def _load(self, solver: Any, clauses: list[Clause]) -> None:
        self._solver, self._propagations = solver, 0
        load(solver, clauses, self._budget)

    def _pay_for_search(self) -> int:
        """Spend steps for the propagations since the last call, and return their number."""
        new: int = self._solver.accum_stats()["propagations"] - self._propagations
        self._propagations += new
        self._budget.spend(1 + new // PROPAGATIONS_PER_STEP)
        return new

    def _load_cadical(self, proof: bool) -> None:
        clauses = self._formula.plain_clauses()
        solver = Cadical195(with_proof=proof)
        if len(clauses) > _MOST_CLAUSES_TO_SIMPLIFY:
            solver.configure({"inprocessing": 0})
        self._load(solver, clauses)

    def _solve_in_slices(self, assuming: Sequence[int]) -> bool:
        # CaDiCaL cannot be interrupted, so it runs on conflict budgets. On the main thread
        # python-sat would jump out of it at Ctrl-C and leave SIGINT blocked.
        # One conflict can take a propagation for every variable.
        most = min(_SLICE_CONFLICTS, 10 * _SLICE_PROPAGATIONS // (self._formula.variables + 1) + 1)
        conflicts = min(200, most)
        self._pay_for_search()
        with ThreadPoolExecutor(1) as worker:
            while True:
                self._solver.conf_budget(conflicts)
                outcome = worker.submit(self._solver.solve_limited, assuming).result()
                propagations = self._pay_for_search()
                if outcome is not None:
                    return bool(outcome)
                # Slices change the search, so work sizes them and the clock does not.
                affordable = conflicts * _SLICE_PROPAGATIONS // max(1, propagations)
                conflicts = min(affordable + 1, 2 * conflicts, most)
