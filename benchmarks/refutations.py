"""How many bounded refutations `verify` confirms from the automaton alone, and how fast.

python -m benchmarks.refutations
"""

from collections import Counter
from itertools import product
from pathlib import Path

import dagmata
from benchmarks.timing import cpu_seconds

ROOT = Path(__file__).parent.parent
QUESTIONS = [
    (30, {"min_weight": "3/4"}),
    (12, {"max_weight": "1/3"}),
    (7, {"min_probability": "1/3"}),
    (7, {"local": True}),
]
SECONDS_TO_PROVE = 5


def main():
    example1 = dagmata.load_automaton(ROOT / "examples" / "example1.dga")
    for floor in "1/2", "1/10":
        proof = dagmata.smallest_infeasible_bound(example1, "single", min_weight=floor)
        seconds, outcome = cpu_seconds(lambda p=proof: dagmata.verify(example1, p.certificate))
        print(f"Example 1 at {proof.max_nodes} nodes: {outcome.holds} in {seconds:.2f} s")
    outcomes, slowest = Counter(), 0
    paths = sorted((ROOT / "tests" / "data" / "cases").glob("*.dga"))
    for path, roots, (nodes, asked) in product(paths, ("single", "multi"), QUESTIONS):
        automaton = dagmata.load_automaton(path)
        claim = dagmata.prove(
            automaton, roots, nodes, timeout=SECONDS_TO_PROVE, **asked
        ).certificate
        if claim is None:
            continue
        try:
            seconds, outcome = cpu_seconds(lambda a=automaton, c=claim: dagmata.verify(a, c))
        except dagmata.TooCostlyError:
            outcomes["unknown"] += 1
            print(f"unknown: {path.stem}, {roots}, {nodes} nodes, {asked}")
            continue
        with_solver = any("z3" in part for part in outcome.unchecked)
        outcomes[outcome.fault or ("with z3" if with_solver else "without a solver")] += 1
        slowest = max(slowest, seconds)
    print(f"{dict(outcomes)}; the slowest took {slowest:.1f} s")


if __name__ == "__main__":
    main()
