"""Building formulas in conjunctive normal form.

Every auxiliary variable made here is a function of the variables that it is made from, so that
counting models counts solutions.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, product

Clause = Sequence[int]

Tick = Callable[[int], None]
"""Is told a formula's size as it grows, and may raise to stop it."""

_MOST_FOR_PAIRS = 8


def unlimited(size: int) -> None:
    """The `Tick` that stops nothing."""


class Formula:
    """Clauses, and groups of literals of which at most one holds, over variables from 1."""

    def __init__(self, tick: Tick = unlimited) -> None:
        self._tick = tick
        self.variables = 0
        self.clauses: list[Clause] = []
        self.exclusive: list[Sequence[int]] = []

    def tick(self, coming: int = 0) -> None:
        """Report the clauses so far, with any that are about to be added."""
        self._tick(len(self.clauses) + coming)

    def fresh(self) -> int:
        """Return a new variable."""
        self.variables += 1
        return self.variables

    def one_of(self, count: int) -> range:
        """Return ``count`` new variables of which exactly one is true."""
        literals = range(self.variables + 1, self.variables + 1 + count)
        self.variables += count
        if count > _MOST_FOR_PAIRS or not len(self.clauses) % 64:
            self.tick()
        self.require_any(literals)
        if count > 1:
            self.exclusive.append(literals)
        return literals

    def require_any(self, literals: Clause) -> None:
        """Add a clause; an empty one is spelled ``x`` and ``not x``, which every tool reads."""
        if literals:
            self.clauses.append(literals)
        else:
            never = self.fresh()
            self.clauses += ((never,), (-never,))

    def conjunction(self, literals: Sequence[int]) -> int:
        """Return a new variable that is true exactly when all the literals are."""
        result = self.fresh()
        self.clauses += ((-result, literal) for literal in literals)
        self.clauses.append((result, *(-literal for literal in literals)))
        return result

    def counter(self, literals: Sequence[int], cap: int) -> list[int]:
        """Return literals for "at least 1 is true", "at least 2", and so on up to ``cap``.

        This is a totalizer cut off at ``cap``, of about ``len(literals) * cap`` clauses.
        """
        level = [[literal] for literal in literals]
        while len(level) > 1:
            pairs = zip(level[::2], level[1::2], strict=False)
            level = [self._add(a, b, cap) for a, b in pairs] + level[len(level) & ~1 :]
        return level[0] if level else []

    def binary_sum(self, literals: Sequence[int]) -> list[int]:
        """Return how many literals are true, in binary with the low bit first, at linear size."""
        bits = []
        column = deque(literals)
        while column:
            carries: deque[int] = deque()
            while len(column) > 1:
                self.tick()
                added = [column.popleft() for _ in range(min(3, len(column)))]
                bit, carry = self.fresh(), self.fresh()
                for values in product((False, True), repeat=len(added)):
                    unless = [-x if value else x for x, value in zip(added, values, strict=True)]
                    self.clauses.append((*unless, bit if sum(values) % 2 else -bit))
                    self.clauses.append((*unless, carry if sum(values) > 1 else -carry))
                column.append(bit)
                carries.append(carry)
            bits.append(column[0])
            column = carries
        return bits

    def reaches(self, bits: Sequence[int], bound: int) -> int:
        """Return a literal for "the binary number is at least ``bound``", which fits its width."""
        result = self.conjunction(())
        for place, bit in enumerate(bits):
            if bound >> place & 1:
                result = self.conjunction((bit, result))
            else:
                result = -self.conjunction((-bit, -result))
        return result

    def _add(self, a: list[int], b: list[int], cap: int) -> list[int]:
        total = [self.fresh() for _ in range(min(cap, len(a) + len(b)))]
        self.tick(len(a) * len(b))
        for i in range(len(a) + 1):
            for j in range(min(len(b), len(total) - i) + 1):
                if i + j:
                    reached = (-x for x in (*a[i - 1 : i], *b[j - 1 : j]))
                    self.clauses.append((*reached, total[i + j - 1]))
                if i + j < len(total):
                    self.clauses.append((*a[i : i + 1], *b[j : j + 1], -total[i + j]))
        return total

    def plain_clauses(self) -> list[Clause]:
        """Rewrite the exclusive groups as clauses, and return all the clauses.

        >>> formula = Formula()
        >>> _ = formula.one_of(2)
        >>> [list(clause) for clause in formula.plain_clauses()]
        [[1, 2], [-1, -2]]
        """
        for group in self.exclusive:
            self.tick()
            if len(group) <= _MOST_FOR_PAIRS:
                self.clauses += combinations([-literal for literal in group], 2)
                continue
            so_far = group[0]
            for literal in group[1:-1]:
                self.clauses.append((-so_far, -literal))
                so_far = -self.conjunction((-so_far, -literal))
            self.clauses.append((-so_far, -group[-1]))
        self.exclusive = []
        return self.clauses


def dimacs_lines(formula: Formula, comments: Iterable[str] = ()) -> Iterator[str]:
    """Yield the formula in DIMACS, after one-line comments."""
    clauses = formula.plain_clauses()
    yield from (f"c {comment}\n" for comment in comments)
    yield f"p cnf {formula.variables} {len(clauses)}\n"
    for clause in clauses:
        yield ("%d " * len(clause) + "0\n") % tuple(clause)
