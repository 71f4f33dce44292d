"""The total weight of a language under the automaton's own weights (Definitions 7 and 8)."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction

from dagmata.certificates.data import Certificate
from dagmata.core.errors import OutOfTimeError, TooCostlyError
from dagmata.core.intervals import ANYTHING, NOTHING, Interval
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, Progress, TimeLimit
from dagmata.core.results import Answer, Claim, Convergence, NoTruthValue
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.lowering.lowered import Lowering
from dagmata.dags.lowering.paths import covering_rules
from dagmata.dags.lowering.restrictions import positive_part
from dagmata.language.rules import required_root_mode
from dagmata.mass.bounds import SummableLanguage
from dagmata.mass.equations import DivergesError
from dagmata.mass.listing import graph_weights, sums_by_size
from dagmata.mass.summation import LISTING_STEPS, mass_bounds
from dagmata.proofs.whole.certify import certify, size_bound
from dagmata.proofs.whole.control_graph import PetriNet, all_derivations
from dagmata.proofs.whole.decide import Question, witness_using
from dagmata.proofs.whole.potentials import simplify
from dagmata.proofs.whole.summable import (
    can_weigh_nothing,
    has_joins,
    is_exact,
    spelled_out,
    summable_language,
)
from dagmata.proofs.whole.witness_graphs import connected_graphs, labelled
from dagmata.runs.weigh import weigh

_GROWTH_STEPS = 2_000_000


@dataclass(frozen=True)
class TotalMass(NoTruthValue):
    """The total weight of a language. ``mass`` is sure to hold it, and is None if it diverges.

    ``all_positive`` says whether every accepted graph has a positive weight. Divergence by
    factorial growth has a certificate, which is about the transitions of positive weight.
    ``cut_short`` says that the time limit ended the search, so more time may give more.
    """

    _test_instead = "verdict == 'converges', probabilistic == 'yes' or full_support == 'yes'"

    roots: Roots
    verdict: Convergence
    mass: Interval | None
    reason: str
    all_positive: Answer = Answer.UNKNOWN
    certificate: Certificate | None = field(default=None, repr=False)
    cut_short: bool = field(default=False, repr=False)

    @property
    def probabilistic(self) -> Answer:
        """Whether the mass is exactly 1 (Definition 7); an interval around 1 leaves that open."""
        if self.mass is None or 1 not in self.mass:
            return Answer.NO
        return Answer.YES if self.mass.is_exact else Answer.UNKNOWN

    @property
    def full_support(self) -> Answer:
        """Whether the automaton is probabilistic with full support (Definition 8)."""
        answers = {self.probabilistic, self.all_positive}
        return next(a for a in (Answer.NO, Answer.UNKNOWN, Answer.YES) if a in answers)


def total_mass(
    automaton: Automaton,
    roots: Roots | str | None = None,
    *,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
    progress: Progress = None,
) -> TotalMass:
    """Bound the sum of the weights of all accepted graphs, or prove it infinite.

    ``progress`` is told of each round of narrowing.

    >>> from dagmata import parse_automaton
    >>> paths = parse_automaton("{} -[a]-> {p}\\n{p} -[b]-> {p} @ 1/3\\n{p} -[e]-> {} @ 2/3")
    >>> total = total_mass(paths, "single")
    >>> total.mass.low, total.mass.high, total.full_support.value
    (Fraction(1, 1), Fraction(1, 1), 'yes')
    """
    roots, budget = required_root_mode(automaton, roots), Budget.of(timeout)
    try:
        positive = positive_part(automaton, budget)
        summed = _plain_total if is_exact(positive) else _expanded_total
        total = summed(positive, roots, budget, progress)
    except TooCostlyError as error:
        is_late = isinstance(error, OutOfTimeError)
        total = TotalMass(roots, Convergence.UNKNOWN, ANYTHING, str(error), cut_short=is_late)
    with suppress(TooCostlyError):
        return replace(total, all_positive=_all_positive(automaton, roots, budget))
    return total


def _expanded_total(
    automaton: Automaton, roots: Roots, budget: Budget, progress: Progress
) -> TotalMass:
    """Spell out the repeats; if they have no low limit, that gives only a lower bound."""
    with budget.attempt(_GROWTH_STEPS) as part:
        settled = _by_growth(certify(automaton, roots, Question.GROWTH, part).certificate)
        if settled is not None:
            return settled
    exact, degree = spelled_out(automaton, roots, budget)
    total = _plain_total(exact, roots, budget, progress)
    if degree is None or total.mass is None:
        return total
    reason = f"with so many repeated edges, only the graphs of degree up to {degree} are summed"
    return TotalMass(roots, Convergence.UNKNOWN, Interval(total.mass.low, None), reason)


def _by_growth(certificate: Certificate) -> TotalMass | None:
    roots = certificate.roots
    if certificate.claim == Claim.EMPTY:
        return TotalMass(roots, Convergence.CONVERGES, NOTHING, "no graph has a positive weight")
    if certificate.claim == Claim.INFEASIBLE:
        reason = "too many graphs have a positive weight: no such weights have a finite sum"
        return TotalMass(roots, Convergence.DIVERGES, None, reason, certificate=certificate)
    return None


def _plain_total(
    automaton: Automaton, roots: Roots, budget: Budget, progress: Progress = None
) -> TotalMass:
    waiting = 0
    if has_joins(automaton):
        certificate, waiting, _ = certify(automaton, roots, Question.GROWTH, budget)
        if (settled := _by_growth(certificate)) is not None:
            return settled
    mass, cut_short = ANYTHING, ""
    try:
        for mass in _bounds(summable_language(automaton, roots, waiting, budget), budget):
            if progress:
                progress(1)
            if mass.is_exact:
                return TotalMass(roots, Convergence.CONVERGES, mass, "the sum is exact")
        if mass.high is None and (reason := _diverges_in_part(automaton, roots, budget)):
            return TotalMass(roots, Convergence.DIVERGES, None, reason)
    except DivergesError:
        reason = "the weights are too high: a lower bound on their sum is infinite"
        return TotalMass(roots, Convergence.DIVERGES, None, reason)
    except OutOfTimeError as error:
        cut_short = str(error)
    if mass.high is None:
        cause = cut_short or "the weights are nearly too high, or the sum is too costly"
        verdict, reason = Convergence.UNKNOWN, f"no upper bound was found: {cause}"
    else:
        verdict, reason = Convergence.CONVERGES, "the sum lies between rigorous bounds"
        reason += f"; {cut_short} before they were final" if cut_short else ""
    return TotalMass(roots, verdict, mass.shortened(), reason, cut_short=bool(cut_short))


def _bounds(language: SummableLanguage, budget: Budget) -> Iterator[Interval]:
    """Yield ever narrower bounds; where no upper one is found, small graphs raise the lower."""
    weights = [transition.weight for transition in language.automaton.transitions]
    for mass, _ in mass_bounds(language, weights, budget):
        yield mass
    if mass.high is None:
        for _, low in sums_by_size(language, weights, LISTING_STEPS, budget):
            mass &= Interval(low, None)
            yield mass


def _few_graph_weights(automaton: Automaton, roots: Roots, budget: Budget) -> list[Fraction] | None:
    return graph_weights(automaton, roots, size_bound(automaton, roots, budget), budget)


def _diverges_in_part(automaton: Automaton, roots: Roots, budget: Budget) -> str | None:
    """Return why the sum is infinite, if a simpler argument than the equations shows it."""
    if all(transition.weight >= 1 for transition in automaton.transitions):
        with budget.attempt(_GROWTH_STEPS) as part:
            if certify(automaton, roots, Question.SIZE, part).certificate.claim == Claim.INFINITE:
                return "infinitely many graphs weigh 1 or more"
    if roots == Roots.MULTI:
        with budget.attempt(_GROWTH_STEPS) as part:
            if _plain_total(automaton, Roots.SINGLE, part).mass is None:
                return "the graphs with one root alone have an infinite sum"
    budget.spend(0)
    return None


def _all_positive(automaton: Automaton, roots: Roots, budget: Budget) -> Answer:
    """Look for a graph of weight 0 among those that can use a transition of weight 0."""
    weightless = set(filter(can_weigh_nothing, automaton.transitions))
    if not weightless:
        return Answer.YES
    serving = automaton.derived(covering_rules, budget)
    lowering = Lowering.of(automaton)
    _, graph = simplify(all_derivations(PetriNet(serving), roots), budget)
    answer = Answer.YES
    for index in budget.each(graph.rules):
        rule = graph.net.rules[index]
        if suspects := weightless.intersection(serving[rule]):
            witness = witness_using(graph, roots, index, budget)
            if witness is not None or roots == Roots.MULTI:
                answer = Answer.UNKNOWN
            for sketch in connected_graphs(witness) if witness else ():
                if all(map(lowering.allows, sketch.nodes)):
                    found = labelled(lowering, sketch, "weightless", suspects).graph
                    weighed = weigh(automaton, found, exact=True, roots=roots, timeout=budget)
                    if weighed.runs and weighed.weight == 0:
                        return Answer.NO
    if answer == Answer.UNKNOWN and (listed := _few_graph_weights(automaton, roots, budget)):
        return Answer.YES if all(listed) else Answer.NO
    return answer
