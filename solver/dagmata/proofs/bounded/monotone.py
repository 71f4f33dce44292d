"""Reasoning from monotonicity: no mass falls when a weight rises.

None of it needs the mass as a polynomial in all the weights, so it reaches large bounds.
"""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from fractions import Fraction
from itertools import accumulate

from dagmata.core.numbers import rounded_text
from dagmata.language.bounded import horizons
from dagmata.language.polynomial import Expression, Polynomial, constant_of
from dagmata.proofs.bounded.algebraic import Real, rising_root
from dagmata.proofs.bounded.conditions import (
    Condition,
    SmtRefutation,
    confirmed,
    in_range,
    script_of,
    solve,
)
from dagmata.proofs.bounded.question import BoundedQuestion
from dagmata.proofs.bounded.weight_ranges import WeightRanges

_LINEAR_TRIES = 12

_HIGH_DEGREE = 32
"""From here on, bisection finds a root much sooner than z3, which factors the polynomial."""


def refute_by_floors(question: BoundedQuestion) -> tuple[int, SmtRefutation] | None:
    """Look for a size at which the mass passes 1 although every weight is at its floor."""
    for masses in _growing_lower_bounds(question):
        for nodes, total in enumerate(accumulate(masses)):
            if total > 1:
                reason = (
                    f"with every weight at its floor, the graphs up to size {nodes} "
                    f"already have a mass of at least {rounded_text(total, up=False)}"
                )
                return nodes, _by_size(question, masses[: nodes + 1], True, reason)
    return None


def refute_by_ceilings(question: BoundedQuestion) -> SmtRefutation | None:
    """See whether the mass stays below 1 although every weight is at its ceiling."""
    language, ceilings = question.language, question.box.ceilings
    if ceilings is None or question.partial:
        return None
    masses = None
    if language.has_recurrence:
        masses = language.most_masses(language.rules.weights(ceilings), question.max_nodes)
    if masses is None or (sum(masses) >= 1 and not language.is_recurrence_exact):
        masses = list(map(constant_of, question.masses(ceilings)))
    if sum(masses) >= 1:
        return None
    most = rounded_text(sum(masses), up=True)
    reason = f"with every weight at its ceiling, the mass is at most {most}"
    return _by_size(question, masses, False, reason)


def _growing_lower_bounds(question: BoundedQuestion) -> Iterator[list[Fraction]]:
    """Yield lower bounds on the masses at the floors of ever more sizes, the cheap ones first."""
    language = question.language
    weights = language.rules.weights(question.box.floors)
    if not any(weights):
        return
    with nullcontext() if language.is_recurrence_exact else question.budget.attempt():
        for horizon in horizons(question.max_nodes) if language.has_recurrence else ():
            yield language.least_masses(weights, horizon)
    if not language.is_recurrence_exact:
        masses = [Fraction(0)]
        for nodes in range(1, question.max_nodes + 1):
            masses.append(constant_of(language.listed_mass(nodes).at(weights)))
            if masses[-1]:
                yield masses


def _by_size(
    question: BoundedQuestion, masses: Sequence[Fraction], is_floor: bool, reason: str
) -> SmtRefutation:
    sizes = [nodes for nodes, mass in enumerate(masses) if mass]
    note = f"the mass with every weight at its {'floor' if is_floor else 'ceiling'}"
    conditions = [
        Condition(Polynomial.variable(nodes), ">=" if is_floor else "<=", masses[nodes], note)
        for nodes in sizes
    ]
    total = Polynomial.sum(map(Polynomial.variable, sizes))
    conditions.append(Condition(total, "<=" if is_floor else ">=", 1, question.total_note))
    legend = {nodes: f"the mass of the graphs of {nodes} nodes" for nodes in sizes}
    heading = f"No weights suit {question.scope}.", "A mass never falls when a weight rises."
    script = script_of(conditions, question.budget, legend, heading)
    return confirmed(script, reason, question.budget)


def solve_in_box(question: BoundedQuestion) -> list[Real] | None:
    """Find positive weights in the box that meet R2; None leaves the question open.

    This is bisection along a path from the floors to the ceilings. It need not find a mass of 1:
    once it is near, a few *movers*, in which the mass is linear if possible, are solved for exactly
    while the other weights stay short fractions.
    """
    box, mass = question.box, question.total
    own: list[Fraction] = box.spread({})
    if not all(own):
        return None
    if mass(own) == 1 or (question.partial and mass(own).constant < 1):
        return list(own)
    least = mass(box.floors).constant
    if least >= 1:
        return list(box.floors) if least == 1 and all(box.floors) else None
    # Each weight without a ceiling grows with one variable, so this is the mass at the top.
    top = mass(box.spread({v: box.ranges[v].high or Polynomial.variable(0) for v in box.free}))
    if not question.partial and not top.degree and top.constant <= 1:
        highest = box.spread({v: high for v in box.free if (high := box.ranges[v].high)})
        return list(highest) if top == 1 else None
    below, above = Fraction(0), Fraction(1)
    movers: list[int] = []
    while True:
        question.budget.spend()
        # Squaring finds a tiny step in few tries.
        step = (below + above) / 2 if below or above > Fraction(1, 32) else above**2
        point = {leader: _along(box, leader, step) for leader in box.free}
        total = mass(box.spread(point)).constant
        if total == 1 or (question.partial and total < 1):
            return list(box.spread(point))
        below, above = (step, above) if total < 1 else (below, step)
        if not question.partial and (total < 1 or step == Fraction(1, 2)):
            movers = movers or _movers(question, point)
            if movers and (weights := _solve_for(question, point, movers)):
                return weights
        if step == Fraction(1, 8) and total > 1 and all(box.floors):
            # So near the floors, leaving the others on them keeps the numbers short.
            if question.partial:
                return list(box.floors)
            point = {v: point[v] if v in movers else box.ranges[v].low for v in box.free}
            if weights := _solve_for(question, point, movers):
                return weights


def _along(box: WeightRanges, leader: int, step: Fraction) -> Fraction:
    """Return a weight on the path from the floors, at step 0, to the ceilings, at step 1."""
    low, high = box.ranges[leader].low, box.ranges[leader].high
    middle = box.own[leader]
    if middle <= low or (high is not None and middle >= high):
        middle = low + middle if high is None else (low + high) / 2
    if 2 * step <= 1:
        return low + 2 * step * (middle - low)
    return middle * step / (1 - step) if high is None else middle + (2 * step - 1) * (high - middle)


def _line(
    box: WeightRanges, point: dict[int, Fraction], movers: Sequence[int]
) -> dict[int, Expression]:
    """Return the point with the movers' distances from their floors scaled by one variable."""
    line: dict[int, Expression] = dict(point)
    for leader in movers:
        low = box.ranges[leader].low
        scale = Polynomial.variable(0)
        line[leader] = scale if len(movers) == 1 else scale * (point[leader] - low) + low
    return line


def _movers(question: BoundedQuestion, point: dict[int, Fraction]) -> list[int]:
    """Choose all roots if the mass is linear in them, else one weight of low degree."""
    language, box = question.language, question.box
    transitions = language.rules.automaton.transitions

    def degree(movers: list[int]) -> int:
        return question.total(box.spread(_line(box, point, movers))).degree

    roots = [v for v in box.free if v < len(transitions) and not transitions[v].inputs]
    if roots and degree(roots) == 1:
        return roots
    degrees: dict[int, int] = {}
    if language.is_recurrence_exact:
        for leader in box.free:
            if found := degree([leader]):
                degrees[leader] = found
            if found == 1 or len(degrees) == _LINEAR_TRIES:
                break
    else:
        degrees = question.total(box.values).degrees
    return [min(degrees, key=degrees.__getitem__)]


def _solve_for(
    question: BoundedQuestion, point: dict[int, Fraction], movers: Sequence[int]
) -> list[Real] | None:
    box = question.box
    line = _line(box, point, movers)
    mass = question.total(box.spread(line))
    if mass.degree >= _HIGH_DEGREE:
        [mover] = movers
        value = rising_root(mass + -1, box.ranges[mover].low, box.ranges[mover].high)
    else:
        conditions = [Condition(mass, "=", 1)]
        for leader in movers:
            conditions += (part.at(line) for part in in_range(leader, box.ranges[leader], True))
        solution = solve(script_of(conditions, question.budget), [0], question.budget)
        value = solution[0] if solution else None
    if isinstance(value, Fraction):
        return list(box.spread({v: constant_of(Polynomial.of(line[v]).at([value])) for v in line}))
    # An irrational root has one mover: several are chosen only where the mass is linear in them.
    return box.spread(point | {movers[0]: value}) if value else None
