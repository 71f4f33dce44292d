"""python-sat's RC2 MaxSAT solver, under a time limit and open to Ctrl-C."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait

from pysat.examples.rc2 import RC2Stratified
from pysat.formula import WCNF

from dagmata.backends.sat import PROPAGATIONS_PER_STEP, load
from dagmata.core.limits import Budget
from dagmata_encodings.cnf import Formula


def cheapest_model(formula: Formula, costs: Mapping[int, int], budget: Budget) -> list[int]:
    """Return a model whose false literals among ``costs`` cost least. There must be a model."""
    problem = WCNF()
    clauses = formula.plain_clauses()
    problem.nv = formula.variables
    for literal, cost in budget.each(costs.items()):
        problem.append([literal], weight=cost)
    with RC2Stratified(problem, solver="g4", minz=True) as solver, ThreadPoolExecutor(1) as worker:
        load(solver.oracle, clauses, budget)
        search = worker.submit(solver.compute, expect_interrupt=True)
        try:
            while wait([search], 0.05).not_done:
                budget.spend(0)
        finally:
            while not search.done():
                solver.interrupt()
                wait([search], 0.01)
        budget.spend(solver.oracle.accum_stats()["propagations"] // PROPAGATIONS_PER_STEP)
        true = set(search.result())
    return [v if v in true else -v for v in range(1, formula.variables + 1)]
