"""Single-rooted derivations with loops, u0 v1^n u1 ... vm^n um, in linear integer arithmetic.

After the root, each part takes ``depth`` steps, and each step fires many rules at once on edges
that were open before it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from dagmata_encodings.cones import Row, linear_form
from dagmata_encodings.smtlib import any_of, total


@dataclass(frozen=True)
class PumpProblem:
    """Rules as the edges that they read and write by state, and the shape of the derivation."""

    inputs: Sequence[Row]
    outputs: Sequence[Row]
    loops: int
    depth: int

    @property
    def steps(self) -> range:
        """The steps after the root, which is step 0."""
        return range(1, (2 * self.loops + 1) * self.depth + 1)

    def part(self, index: int) -> range:
        """Return the steps of a part; the odd ones are the loops."""
        return self.steps[index * self.depth : (index + 1) * self.depth]

    def rules_at(self, step: int) -> list[int]:
        """Return the rules that a step may fire."""
        return [rule for rule, inputs in enumerate(self.inputs) if bool(inputs) == (step > 0)]

    def fired(self, steps: Iterable[int], rules: Iterable[int] | None = None) -> str:
        """Return the term that counts the firings, of some rules or of all, in these steps."""
        chosen = set(range(len(self.inputs)) if rules is None else rules)
        return total(f"x{i}_{rule}" for i in steps for rule in self.rules_at(i) if rule in chosen)


def derivation(problem: PumpProblem) -> str:
    """Return a script whose models are the derivations that are valid for every n from 1."""
    states = sorted({state for side in (*problem.inputs, *problem.outputs) for state in side})
    reads, writes = (
        {q: {rule: side[q] for rule, side in enumerate(sides) if q in side} for q in states}
        for sides in (problem.inputs, problem.outputs)
    )
    lines = []
    for step in (0, *problem.steps):
        rules = set(problem.rules_at(step))
        for rule in sorted(rules):
            lines.append(f"(declare-const x{step}_{rule} Int) (assert (>= x{step}_{rule} 0))")
        for q in states:
            read, written = (
                linear_form({r: n for r, n in side[q].items() if r in rules}, f"x{step}_")
                for side in (reads, writes)
            )
            left = f"(- m{step - 1}_{q} {read})" if step else "0"
            lines.append(f"(declare-const m{step}_{q} Int) (assert (>= {left} 0))")
            lines.append(f"(assert (= m{step}_{q} (+ {left} {written})))")
    lines.append(f"(assert (= {problem.fired([0])} 1))")
    for q in states:
        lines.append(f"(assert (= m{problem.steps[-1]}_{q} 0))")
        for loop in range(1, problem.loops + 1):
            relation = ">=" if loop < problem.loops else "="
            lines.append(f"(assert ({relation} {_surplus(problem, loop, q)} 0))")
    return "\n".join(lines)


def _surplus(problem: PumpProblem, loops: int, state: int) -> str:
    parts = (problem.part(2 * loop + 1) for loop in range(loops))
    return total(f"(- m{part[-1]}_{state} m{part[0] - 1}_{state})" for part in parts)


def _loop_steps(problem: PumpProblem, first: int) -> list[int]:
    return [step for loop in range(first, problem.loops) for step in problem.part(2 * loop + 1)]


def piles_up(problem: PumpProblem) -> str:
    """Return the assertion that some loops leave a state open which a later loop joins."""
    joins: dict[int, list[int]] = {}
    for rule, inputs in enumerate(problem.inputs):
        for state in inputs if sum(inputs.values()) > 1 else ():
            joins.setdefault(state, []).append(rule)
    options = (
        f"(and (> {_surplus(problem, mark, state)} 0) "
        f"(> {problem.fired(_loop_steps(problem, mark), rules)} 0))"
        for mark in range(1, problem.loops)
        for state, rules in joins.items()
    )
    return f"(assert {any_of(options)})"


def repeats(problem: PumpProblem) -> str:
    """Return the assertion that some loop is not empty."""
    return f"(assert (> {problem.fired(_loop_steps(problem, 0))} 0))"


def at_most(problem: PumpProblem, nodes: int) -> str:
    """Return the assertion that the graph for n = 1 has at most this many nodes."""
    return f"(assert (< {problem.fired(problem.steps)} {nodes}))"


def decode_parts(problem: PumpProblem, values: Mapping[str, Fraction]) -> list[list[int]]:
    """Return the rules of u0, v1, u1 and so on, in an order in which they fire."""
    parts = [list(problem.part(index)) for index in range(2 * problem.loops + 1)]
    parts[0].insert(0, 0)
    return [
        [
            rule
            for step in part
            for rule in problem.rules_at(step)
            for _ in range(int(values.get(f"x{step}_{rule}", 0)))
        ]
        for part in parts
    ]
