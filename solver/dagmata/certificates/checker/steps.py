"""Steps: that no graph exists, or finitely many, or at most exponentially many.

The invariant: every accepting firing sequence is a path from a start to a final phase in a case
that is still open, or in one that a `Bound`, `Hubs` or a `Rank` has closed. The reasons are in
"The steps of a certificate", docs/internals/theorems.md.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar, assert_never

from dagmata.certificates.checker.faults import Fault, change, require, rule_text
from dagmata.certificates.data import (
    Bound,
    Branch,
    Certificate,
    Cover,
    Discard,
    Hubs,
    Move,
    Observe,
    Potential,
    Rank,
    Siphon,
    Step,
    Track,
)
from dagmata.core.limits import Budget
from dagmata.core.results import Claim
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.lowering.labels import may_be_endless
from dagmata.dags.lowering.paths import PlainRule, covering_rules, is_link

Note = TypeVar("Note")


@dataclass(frozen=True)
class Case:
    """A graph of phases. ``known`` holds the states whose number of open edges a phase fixes."""

    rules: Sequence[PlainRule]
    starts: set[int]
    finals: set[int]
    moves: set[Move]
    known: Mapping[int, set[str]]

    def reversed(self) -> "Case":
        rules = [PlainRule(rule.outputs, rule.inputs) for rule in self.rules]
        return Case(rules, self.finals, self.starts, _turned(self.moves), self.known)

    def after(self, phases: Iterable[int]) -> set[int]:
        return _reach(phases, self.moves)

    def before(self, phases: Iterable[int]) -> set[int]:
        return _reach(phases, _turned(self.moves))

    def only(self, moves: Iterable[Move]) -> "Case":
        """Keep those of the moves that lie on a path from a start to a final phase."""
        case = replace(self, moves=set(moves))
        live = case.after(case.starts) & case.before(case.finals)
        kept = {move for move in case.moves if move.source in live and move.target in live}
        return Case(self.rules, self.starts & live, self.finals & live, kept, self.known)

    def gain(self, potential: Potential, move: Move) -> int:
        step = potential.phases.get(move.target, 0) - potential.phases.get(move.source, 0)
        return step + change(self.rules[move.rule], potential.states)

    def require_rising(self, potential: Potential, moves: Iterable[Move]) -> None:
        require(all(self.gain(potential, move) >= 0 for move in moves), "a potential falls")


def _turned(moves: Iterable[Move]) -> set[Move]:
    return {Move(target, rule, source) for source, rule, target in moves}


def _reach(phases: Iterable[int], moves: set[Move]) -> set[int]:
    targets = defaultdict(set)
    for move in moves:
        targets[move.source].add(move.target)
    reached = set(phases)
    pending = list(reached)
    while pending:
        fresh = targets[pending.pop()] - reached
        reached |= fresh
        pending += fresh
    return reached


def check_steps(automaton: Automaton, certificate: Certificate, budget: Budget) -> None:
    """Check that the steps leave no case open, or raise `Fault`."""
    rules, claim = certificate.rules, certificate.claim
    covering, listed = automaton.derived(covering_rules, budget), set(rules)
    for rule in covering:
        require(rule in listed, f"the proof leaves out the transition {rule_text(rule)}")
    endless = {r for r, ts in covering.items() if any(may_be_endless(automaton, t) for t in ts)}
    single = certificate.roots == Roots.SINGLE
    # With one root, phase 0 comes before it and phase 1 after. With many there is only phase 0.
    moves = {Move(int(single and bool(r.inputs)), i, int(single)) for i, r in enumerate(rules)}
    whole = Case(rules, {0}, {int(single)}, moves, {}).only(moves)
    cases = [whole] if whole.moves else []
    for number, step in enumerate(budget.each(certificate.steps), 1):
        try:
            require(cases, "no case is left for it")
            case = cases.pop()
            if isinstance(step, Bound | Hubs | Rank):
                require(claim != Claim.EMPTY, "a bound does not show that a language is empty")
                require(single or isinstance(step, Rank), "this bound needs one root")
                require(automaton.has_repeats or not isinstance(step, Hubs), "hubs need repeats")
                labels = (rules[move.rule] in endless for move in case.moves)
                require(not any(labels), "a transition may stand for infinitely many labels")
            parts = _apply(step, case, claim == Claim.FINITE, budget)
            cases += (part for part in parts if part.moves)
        except Fault as fault:
            raise Fault(f"step {number}: {fault}") from None
    require(not cases, "the steps leave a case open")


def _apply(step: Step, case: Case, finite: bool, budget: Budget) -> list[Case]:
    """Return the cases that take the place of this one; the last is handled first."""
    match step:
        case Siphon(backward=True) | Track(backward=True) | Cover(backward=True):
            parts = _apply(replace(step, backward=False), case.reversed(), finite, budget)
            return [part.reversed() for part in parts]
        case Siphon():
            return [_siphon(case, set(step.states))]
        case Discard(potential):
            case.require_rising(potential, case.moves)
            most = max(potential.phases.get(phase, 0) for phase in case.finals)
            most -= min(potential.phases.get(phase, 0) for phase in case.starts)
            return [case.only(move for move in case.moves if case.gain(potential, move) <= most)]
        case Branch(chosen):
            require(chosen in case.moves, "the case has no such move")
            early, late = case.before([chosen.source]), case.after([chosen.target])
            around = {move for move in case.moves if move.target in early or move.source in late}
            making = replace(case, starts=case.starts & early, finals=case.finals & late)
            return [case.only(case.moves - {chosen}), making.only(around | {chosen})]
        case Track():
            return [_track(case, step)]
        case Observe():
            return [_observe(case, step)]
        case Cover():
            return [_cover(case, step, budget)]
        case Bound() | Hubs():
            _bound(case, step, finite)
        case Rank(scale, states):
            require(scale > 0, "the scale is not positive")
            for rule in {case.rules[move.rule] for move in case.moves}:
                excess = scale * (len(rule.inputs + rule.outputs) - 2) + change(rule, states)
                require(excess < 0 if finite else excess <= 0, f"{rule_text(rule)} adds edges")
        case _:
            assert_never(step)
    return []


def _siphon(case: Case, states: set[str]) -> Case:
    kept = [move for move in case.moves if states.isdisjoint(case.rules[move.rule].inputs)]
    written = (state for move in kept for state in case.rules[move.rule].outputs)
    require(states.isdisjoint(written), "a rule fills the siphon from outside")
    return case.only(kept)


def _cover(case: Case, step: Cover, budget: Budget) -> Case:
    for potential in budget.each(step.potentials):
        require(min(potential.states.values(), default=0) >= 0, "a potential is negative")
        require(all(case.gain(potential, move) <= 0 for move in case.moves), "a potential rises")
    basis, entering = defaultdict(list), defaultdict(list)
    for phase, counts in step.basis:
        basis[phase].append(+Counter(counts))
    for move in case.moves:
        rule = case.rules[move.rule]
        entering[move.target].append((move, Counter(rule.inputs), Counter(rule.outputs)))

    def is_excluded(phase: int, edges: Counter[str]) -> bool:
        budget.spend(1 + len(step.potentials) // 8 + len(basis[phase]) // 100)
        present = edges.keys()
        return any(least.keys() <= present and least <= edges for least in basis[phase]) or any(
            p.phases.get(phase, 0) + sum(n * p.states.get(q, 0) for q, n in edges.items()) > 0
            for p in step.potentials
        )

    require(not any(is_excluded(p, Counter()) for p in case.starts), "a start is excluded")
    for phase, moves in entering.items():
        for least in basis[phase]:
            for move, inputs, outputs in moves:
                # A loop that adds none of these edges can only come from the same set.
                if move.source != phase or any(outputs[q] > inputs[q] for q in least):
                    closed = is_excluded(move.source, inputs + (least - outputs))
                    require(closed, f"rule {move.rule} leads into the excluded frontiers")
    return case.only(
        m for m in case.moves if not is_excluded(m.source, Counter(case.rules[m.rule].inputs))
    )


def _track(case: Case, step: Track) -> Case:
    def advance(counts: Mapping[str, int], move: Move) -> Mapping[str, int] | None:
        inputs, outputs = map(Counter, case.rules[move.rule])
        if any(counts.get(state, needed) < needed for state, needed in inputs.items()):
            return None
        return {state: count - inputs[state] + outputs[state] for state, count in counts.items()}

    def at_rest(old: int, counts: Mapping[str, int]) -> bool:
        return not any(counts.values())

    split = _split(
        case, step.phases, step.moves, advance, at_rest, lambda a, b: a.items() <= b.items()
    )
    known = {new: split.known[new].union(counts) for new, (_, counts) in enumerate(step.phases)}
    return replace(split, known=known)


def _observe(case: Case, step: Observe) -> Case:
    potential, modulus = step.potential, step.modulus
    if not modulus:
        case.require_rising(potential, case.moves)
    last = max(potential.phases.get(phase, 0) for phase in case.finals)

    def advance(value: int, move: Move) -> int | None:
        value += case.gain(potential, move)
        return value if modulus or value <= last else None

    def agree(one: int, other: int) -> bool:
        return (one - other) % modulus == 0 if modulus else one == other

    def at_rest(old: int, value: int) -> bool:
        return agree(value, potential.phases.get(old, 0))

    return _split(case, step.phases, step.moves, advance, at_rest, agree)


def _split(
    case: Case,
    phases: Sequence[tuple[int, Note]],
    moves: Sequence[Move],
    advance: Callable[[Note, Move], Note | None],
    at_rest: Callable[[int, Note], bool],
    follows_from: Callable[[Note, Note], bool],
) -> Case:
    """Check that new phases, each an old one with a note on the frontier, keep up with every run.

    ``advance`` gives what is certain after a move, or None if no accepting run makes it.
    ``at_rest`` says whether a note is true of the empty frontier.
    """
    leaving, listed = defaultdict(list), defaultdict(list)
    for move in case.moves:
        leaving[move.source].append(move)
    for source, rule, target in moves:
        exists = 0 <= source < len(phases) and 0 <= target < len(phases)
        require(exists and 0 <= rule < len(case.rules), "a move is out of range")
        listed[source, rule, phases[target][0]].append(phases[target][1])
    for new, (old, note) in enumerate(phases):
        for move in leaving[old]:
            if (certain := advance(note, move)) is not None:
                options = listed[new, move.rule, move.target]
                followed = any(follows_from(option, certain) for option in options)
                require(followed, f"phase {new} has no move for rule {move.rule}")
    resting = {new: old for new, (old, note) in enumerate(phases) if at_rest(old, note)}
    require(case.starts <= set(resting.values()), "a start has no new phase")
    # A run needs just one place to start, but may end at any phase that it could be in.
    starts = {min(new for new, old in resting.items() if old == start) for start in case.starts}
    finals = {new for new, old in resting.items() if old in case.finals}
    known = {new: case.known.get(old, set()) for new, (old, _) in enumerate(phases)}
    return Case(case.rules, starts, finals, set(), known).only(moves)


def _bound(case: Case, step: Bound | Hubs, finite: bool) -> None:
    case.require_rising(step.potential, case.moves)
    free = [move for move in case.moves if case.gain(step.potential, move) == 0]
    require(not (finite and free), "a move can be made any number of times")
    bounded = defaultdict(set, {phase: set(states) for phase, states in case.known.items()})
    for ceiling in step.ceilings:
        early, late = case.before(ceiling.phases), case.after(ceiling.phases)
        rises = (case.gain(ceiling.before, m) > 0 for m in case.moves if m.target in early)
        require(not any(rises), "a potential rises")
        case.require_rising(ceiling.after, (move for move in case.moves if move.source in late))
        total = Counter(ceiling.before.states)
        total.update(ceiling.after.states)
        require(min(total.values(), default=0) >= 0, "a ceiling is negative")
        for phase in ceiling.phases:
            bounded[phase].update(+total)
    of_hubs = set(step.states if isinstance(step, Hubs) else ())
    joined_at = defaultdict(set)
    for move in free:
        inputs, outputs = case.rules[move.rule]
        if not any(state in of_hubs and is_link(state) for state in inputs):
            require(of_hubs.isdisjoint(outputs), "a node that is no hub writes a state of the hubs")
            waiting = [state for state in inputs if state not in of_hubs]
            for state in waiting if len(waiting) > 1 else ():
                joined_at[state].add(move.source)
    for state, phases in joined_at.items():
        piles = any(state not in bounded[phase] for phase in case.before(phases))
        require(not piles, f"{state} may pile up before it is joined")
