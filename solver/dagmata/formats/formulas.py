"""Reading back the DIMACS and SMT-LIB that `encode` writes, with the legend in their comments."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from dagmata.core.errors import InputError
from dagmata.runs.export import FormulaFormat
from dagmata.runs.written import EdgeName, EdgeState, Token, Variable, WrittenFormula

SUFFIXES = {FormulaFormat.DIMACS: ".cnf", FormulaFormat.SMTLIB: ".smt2"}

_NAME = r'("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+")'
_NUMBER = "[0-9]{1,9}"
_EDGE = re.compile(rf"edge ({_NUMBER}) from {_NAME} to {_NAME}")
_VARIABLE = re.compile(rf"var ({_NUMBER}|e[0-9]+q[0-9]+) edge ({_NUMBER}) state {_NAME}")
_HEADER = re.compile(rf"p\s+cnf\s+({_NUMBER})\s+({_NUMBER})")
_CLAUSE = re.compile(r"(?:-?[1-9][0-9]{0,8}\s++)++0")
_DECLARATION = re.compile(r"\(declare-const (\w+) (Bool|Int)\)")
_ASSERTION = re.compile(r"\(assert [\w\s()<>=+-]*\)", re.ASCII)

Lines = list[tuple[int, str]]


def parse_formula(lines: Iterable[tuple[int, str]], language: FormulaFormat) -> WrittenFormula:
    """Read numbered lines. What `encode` cannot have written raises `InputError`."""
    is_dimacs = language is FormulaFormat.DIMACS
    edges: list[EdgeName] = []
    between: Counter[tuple[str, str]] = Counter()
    legend: dict[Variable, EdgeState] = {}
    body: Lines = []
    has_title = False
    for number, line in lines:
        line = line.strip()
        comment = line[1:].lstrip()
        if not line.startswith("c" if is_dimacs else ";"):
            body += [(number, line)] if line else []
        elif (edge := _EDGE.fullmatch(comment)) and int(edge[1]) == len(edges):
            ends = json.loads(edge[2]), json.loads(edge[3])
            edges.append((*ends, between[ends]))
            between[ends] += 1
        elif (entry := _VARIABLE.fullmatch(comment)) and int(entry[2]) < len(edges):
            variable = int(entry[1]) if entry[1].isdecimal() else entry[1]
            legend[variable] = edges[int(entry[2])], json.loads(entry[3])
        elif re.match(r"(edge|var) e?[0-9]", comment):
            raise InputError("this line does not fit the legend before it", line=number)
        else:
            has_title |= comment.startswith("dagmata: runs on graph")
    if not (has_title and body):
        raise InputError("this is no formula with the comments that `dagmata encode` writes")
    if len(set(legend.values())) < len(legend):
        raise InputError("the legend has two variables for one edge and state")
    return (_dimacs if is_dimacs else _smtlib)(edges, legend, body)


def _dimacs(
    edges: list[EdgeName], legend: dict[Variable, EdgeState], body: Lines
) -> WrittenFormula:
    if not (header := _HEADER.fullmatch(body[0][1])):
        raise InputError("the line 'p cnf VARIABLES CLAUSES' is missing", line=body[0][0])
    clauses: list[tuple[Token, ...]] = []
    used: set[int] = set()
    for number, line in body[1:]:
        if not _CLAUSE.fullmatch(line):
            raise InputError("this is not a clause that ends in 0", line=number)
        clauses.append(literals := tuple(map(int, line.split()[:-1])))
        used.update(map(abs, literals))
    if len(clauses) != int(header[2]):
        raise InputError(f"there are {len(clauses):,} clauses, not {header[2]}", line=body[0][0])
    # A solver allocates for the highest variable, which therefore has to be in proportion.
    if max(used, default=0) > min(int(header[1]), 10 * len(used) + 10_000):
        raise InputError("a variable is out of range", line=body[0][0])
    if not used.issuperset(legend):
        raise InputError("the legend has a variable that is in no clause")
    return WrittenFormula(edges, legend, clauses, None)


def _smtlib(
    edges: list[EdgeName], legend: dict[Variable, EdgeState], body: Lines
) -> WrittenFormula:
    if body[-1][1] != "(check-sat)":
        raise InputError("the formula does not end in (check-sat)", line=body[-1][0])
    sorts: dict[str, str] = {}
    assertions: list[tuple[Token, ...]] = []
    for number, line in body[:-1]:
        tokens = re.findall(r"[()]|[^\s()]+", line)
        *inner, last = accumulate((token == "(") - (token == ")") for token in tokens)
        if declaration := _DECLARATION.fullmatch(line):
            sorts[declaration[1]] = declaration[2]
        # No other command may reach z3, since some write files.
        elif _ASSERTION.fullmatch(line) and all(inner) and not last:
            assertions.append(tuple(tokens))
        elif not line.startswith(("(set-option :produce-models", "(set-logic ")):
            raise InputError("this is not one declaration or one assertion", line=number)
    if any(sorts.get(str(variable)) != "Bool" for variable in legend):
        raise InputError("the legend has a variable that is no declared Boolean")
    return WrittenFormula(edges, legend, assertions, sorts)
