"""Runs as SMT-LIB in QF_LIA: a Boolean per edge and state, counted by sums.

Nothing else is declared, so models correspond one to one to runs.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations

from dagmata_encodings.cnf import Tick, unlimited
from dagmata_encodings.run_problem import NodeConstraint, RunProblem, SideRanges
from dagmata_encodings.smtlib import all_of, any_of, total

LOGIC = "QF_LIA"

_MOST_FOR_PAIRS = 8


def variable(edge: int, state: int) -> str:
    """Name the Boolean that puts an edge in a state."""
    return f"e{edge}q{state}"


def exactly_one(names: Sequence[str]) -> str:
    """Return the term that holds when exactly one of the Booleans does."""
    if len(names) > _MOST_FOR_PAIRS:
        return all_of([any_of(names), f"(<= {count(names)} 1)"])
    return all_of([any_of(names), *(f"(not (and {a} {b}))" for a, b in combinations(names, 2))])


def count(names: Sequence[str]) -> str:
    """Return the term for how many of the Booleans hold."""
    return total(f"(ite {name} 1 0)" for name in names)


class RunScript:
    """The declarations and assertions of a run problem, and the way back from a model.

    >>> from dagmata_encodings.run_problem import NodeOption
    >>> leaf = NodeConstraint(0, [0], [], [NodeOption(((3, 1, 1),), ())])
    >>> RunScript(RunProblem([[3]], [leaf])).commands
    ['(declare-const e0q3 Bool)', '(assert e0q3)', '(assert e0q3)']
    """

    def __init__(self, problem: RunProblem, tick: Tick = unlimited) -> None:
        self._tick, self._terms = tick, 0
        self.domains = problem.domains
        self.commands: list[str] = []
        for edge, domain in enumerate(problem.domains):
            self._grow(len(domain))
            names = [variable(edge, state) for state in domain]
            self.commands += (f"(declare-const {name} Bool)" for name in names)
            self.commands.append(f"(assert {exactly_one(names)})")
        for node in problem.nodes:
            self._add_node(node)

    def run(self, model: Mapping[str, object]) -> list[int]:
        """Return each edge's state, given a value for each Boolean."""
        return [
            next(state for state in domain if model.get(variable(edge, state)))
            for edge, domain in enumerate(self.domains)
        ]

    def blocking_command(self, model: Mapping[str, object]) -> str:
        """Return the assertion that excludes just this model's run."""
        return f"(assert (not {all_of(self._chosen(model))}))"

    def _grow(self, terms: int) -> None:
        """Report about how many terms are to be written next."""
        self._terms += terms
        self._tick(self._terms)

    def _chosen(self, model: Mapping[str, object]) -> list[str]:
        return [variable(edge, state) for edge, state in enumerate(self.run(model))]

    def _add_node(self, node: NodeConstraint) -> None:
        inputs, outputs = self._holders(node.incoming), self._holders(node.outgoing)
        terms, degree = [], len(node.incoming) + len(node.outgoing)
        for option in node.options:
            self._grow(degree)
            if (into := self._conditions(option.inputs, inputs, option.exact)) is None:
                continue
            if (out_of := self._conditions(option.outputs, outputs, option.exact)) is not None:
                terms.append(all_of(into + out_of))
        self.commands.append(f"(assert {any_of(terms)})")

    def _holders(self, edges: Sequence[int]) -> dict[int, list[str]]:
        holders: dict[int, list[str]] = {}
        for edge in edges:
            self._grow(len(self.domains[edge]))
            for state in self.domains[edge]:
                holders.setdefault(state, []).append(variable(edge, state))
        return holders

    def _conditions(
        self, side: SideRanges, holders: dict[int, list[str]], exact: bool
    ) -> list[str] | None:
        conditions = []
        for state, least, most in side:
            names = holders.get(state, [])
            if len(names) > _MOST_FOR_PAIRS:
                self._grow(len(names))
            if len(names) < least:
                return None
            if least == len(names):
                conditions += names
            elif least:
                conditions.append(any_of(names) if least == 1 else f"(>= {count(names)} {least})")
            # Lower bounds that add up to the degree are tight already.
            if not exact and most < len(names):
                conditions.append(f"(<= {count(names)} {most})")
        if not exact:
            allowed = {state for state, _, _ in side}
            conditions += (
                f"(not {x})" for q, names in holders.items() if q not in allowed for x in names
            )
        return conditions
