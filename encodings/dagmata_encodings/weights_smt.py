"""Conditions on weights, as polynomials over the reals in SMT-LIB."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple

from dagmata_encodings.smtlib import any_of, comment, number, product, total

Relation = Literal["<", "<=", "=", ">=", ">"]

_LONGEST_FLAT = 4


class Atom(NamedTuple):
    """``sum of terms  relation  bound``. A monomial lists its variables, sorted, with repeats."""

    terms: Mapping[tuple[int, ...], Fraction | int]
    relation: Relation
    bound: Fraction | int
    note: str = ""


def symbol(variable: int) -> str:
    """Return what a script calls a variable."""
    return f"x{variable}"


def real_script(
    clauses: Sequence[Sequence[Atom]], legend: Mapping[int, str], heading: Iterable[str] = ()
) -> str:
    """Return a script that is satisfiable exactly when some atom of each clause can hold.

    It declares the variables that occur, each with its line from ``legend``.

    >>> print(real_script([[Atom({(0, 0, 0): 2}, "=", 1, "mass 1")]], {0: "t1"}), end="")
    (set-logic QF_NRA)
    (declare-const x0 Real) ; t1
    ; mass 1
    (assert (= (* 2 x0 x0 x0) 1))
    (check-sat)
    """
    monomials = {monomial for clause in clauses for atom in clause for monomial in atom.terms}
    is_linear = all(len(monomial) <= 1 for monomial in monomials)
    lines = [*map(comment, heading), f"(set-logic {'QF_LRA' if is_linear else 'QF_NRA'})"]
    for variable in sorted(set().union(*monomials)):
        note = f" {comment(legend[variable])}" if variable in legend else ""
        lines.append(_declaration(variable) + note)
    return "\n".join([*lines, f"{assertions(clauses)}(check-sat)\n"])


def assertions(clauses: Iterable[Sequence[Atom]], new_variables: Iterable[int] = ()) -> str:
    """Return the commands that add clauses to a script."""
    lines = list(map(_declaration, new_variables))
    note = ""
    for clause in clauses:
        if clause[0].note not in ("", note):
            lines.append(comment(clause[0].note))
        note = clause[0].note
        lines.append(f"(assert {any_of(map(_comparison, clause))})")
    return "".join(f"{line}\n" for line in lines)


def highest_power(script: str) -> int:
    """Return the highest exponent that a script names, or 0 if all are low enough to write out.

    >>> highest_power(real_script([[Atom({(0,) * 600: 1}, "=", 2)]], {}))
    600
    """
    return max(map(int, re.findall(r"\(x\d+_(\d+) \(\*", script)), default=0)


def _declaration(variable: int) -> str:
    return f"(declare-const {symbol(variable)} Real)"


def _comparison(atom: Atom) -> str:
    terms = []
    named: set[tuple[int, int]] = set()
    for monomial in sorted(atom.terms, key=lambda monomial: (len(monomial), monomial)):
        factors = [] if atom.terms[monomial] == 1 else [number(atom.terms[monomial])]
        for power in Counter(monomial).items():
            named.add(power)
            factors += _factors(*power)
        terms.append(product(factors))
    text = f"({atom.relation} {total(terms)} {number(atom.bound)})"
    # The standard has no power operator, and flat products would make the text quadratic. A let
    # names the powers, since z3 keeps a define-fun in its context after the solver is gone.
    levels: dict[int, list[str]] = {}
    for variable, exponent in sorted({(v, half) for v, n in named for half in _halvings(n)}):
        halves = _factors(variable, exponent // 2) + _factors(variable, exponent - exponent // 2)
        binding = f"({symbol(variable)}_{exponent} {product(halves)})"
        levels.setdefault((exponent - 1).bit_length(), []).append(binding)
    for level in sorted(levels, reverse=True):
        text = f"(let ({' '.join(levels[level])}) {text})"
    return text


def _factors(variable: int, exponent: int) -> list[str]:
    if exponent > _LONGEST_FLAT:
        return [f"{symbol(variable)}_{exponent}"]
    return [symbol(variable)] * exponent


@lru_cache(maxsize=4096)
def _halvings(exponent: int) -> frozenset[int]:
    """Return the exponents that need a name when a power is built by halving."""
    if exponent <= _LONGEST_FLAT:
        return frozenset()
    return _halvings(exponent // 2) | _halvings(exponent - exponent // 2) | {exponent}
