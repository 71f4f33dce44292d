"""Evaluating a circuit's steps: sums upward in any semiring, and chances downward."""

# ruff: noqa: B905 (a keyword makes these short loops a tenth slower)

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from dagmata.core.semirings import LOG, Semiring
from dagmata.runs.dp.arrays import FEW_PRODUCTS, numpy_loops, numpy_pays
from dagmata.runs.dp.joins import Column
from dagmata.runs.dp.steps import Step, Values, length

Tick = Callable[[], None]

_STEPS_PER_TICK = 200
_PRODUCTS_PER_TICK = 5000


def sweep_up(
    steps: Sequence[Step], values: list[Values], semiring: Semiring, tick: Tick, keep: bool
) -> None:
    """Append the values of each step's result to those of the first tables.

    Unless told to ``keep`` them, let go of the operands: numbers grow with the length of a graph.
    """
    zero, plus, times, ufuncs = semiring
    is_ordinary = plus is operator.add and times is operator.mul
    for step in steps if len(steps) <= _STEPS_PER_TICK else _ticking(steps, tick, _STEPS_PER_TICK):
        first, rows, factors, out, size = step
        terms = values[first]
        products = len(terms if out is None else out)
        if products > FEW_PRODUCTS and ufuncs and numpy_pays(products * (len(factors) or 1)):
            tick()
            result = numpy_loops().evaluate(step, values, semiring)
        elif products > _PRODUCTS_PER_TICK:
            each = _ticking(_terms(step, values, times), tick, _PRODUCTS_PER_TICK)
            result = _summed(each, out, size, semiring)
        elif is_ordinary and out is not None and len(factors) <= 2:
            # Nearly all steps are of these kinds, and calls would treble their time.
            result = sums = [zero] * size
            if not factors:
                for to, term in zip(out, terms):
                    sums[to] += term
            elif len(factors) == 2:
                (a, a_rows), (b, b_rows) = factors
                of_a, of_b = values[a], values[b]
                for to, term, i, j in zip(out, terms, a_rows, b_rows):
                    sums[to] += term * of_a[i] * of_b[j]
            elif rows is None:
                of_a = values[factors[0][0]]
                for to, term, i in zip(out, terms, factors[0][1]):
                    sums[to] += term * of_a[i]
            else:
                of_a = values[factors[0][0]]
                for to, row, i in zip(out, rows, factors[0][1]):
                    sums[to] += terms[row] * of_a[i]
        else:
            result = _summed(_terms(step, values, times), out, size, semiring)
        values.append(result)
        if not keep:
            values[first] = ()
            for table, _ in factors:
                values[table] = ()


def sweep_down(
    steps: Sequence[Step],
    values: Sequence[Values],
    chances: list[Values],
    semiring: Semiring,
    tick: Tick,
) -> None:
    """Fill in the chance that a run uses each row, from those of the tables that no step reads.

    ``values`` are those of `sweep_up`, as weights or as their logarithms.
    """
    for number, step in zip(range(len(values) - 1, -1, -1), reversed(steps), strict=False):
        tick()
        first, rows, factors, out, _ = step
        operands, own, above = [(first, rows), *factors], values[number], chances[number]
        if numpy_pays(length(step)):
            found = numpy_loops().hand_down(step, values, own, above, semiring)
        else:
            terms = _terms(step, values, semiring.times)
            if length(step) > _PRODUCTS_PER_TICK:
                terms = _ticking(terms, tick, _PRODUCTS_PER_TICK)
            each = zip(terms, range(length(step)) if out is None else out, strict=True)
            if semiring is LOG:
                shares = [math.exp(t - own[o]) * above[o] if above[o] else 0.0 for t, o in each]
            else:
                shares = [t / own[o] * above[o] if t else 0.0 for t, o in each]
            found = [_added(shares, column, len(values[operand])) for operand, column in operands]
        for (operand, _), below in zip(operands, found, strict=True):
            chances[operand] = below


def _terms(step: Step, values: Sequence[Values], times: Callable[[Any, Any], Any]) -> Iterable[Any]:
    first, rows, factors, _, _ = step
    terms: Iterable[Any] = values[first] if rows is None else map(values[first].__getitem__, rows)
    for operand, column in factors:
        terms = map(times, terms, map(values[operand].__getitem__, column))
    return terms


def _summed(terms: Iterable[Any], out: Column | None, size: int, semiring: Semiring) -> Values:
    if out is None:
        return list(terms)
    if semiring.plus is operator.add:
        return _added(terms, out, size, semiring.zero)
    sums, plus = [semiring.zero] * size, semiring.plus
    for to, term in zip(out, terms):
        sums[to] = plus(sums[to], term)
    return sums


def _added(terms: Iterable[Any], out: Column | None, size: int, zero: Any = 0.0) -> Values:
    if out is None:
        return list(terms)
    sums = [zero] * size
    for to, term in zip(out, terms):
        sums[to] += term
    return sums


def _ticking(items: Iterable[Any], tick: Tick, size: int) -> Iterator[Any]:
    def pieces(rest: Iterator[Any]) -> Iterator[list[Any]]:
        while piece := list(islice(rest, size)):
            tick()
            yield piece

    return chain.from_iterable(pieces(iter(items)))
