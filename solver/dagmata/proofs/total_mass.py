"""The total weight of a language under the automaton's own weights (Definitions 7 and 8)."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction

from dagmata.certificates.data import Certificate
from dagmata.core.errors import OutOfTimeError, TooCostlyError, UnsupportedError
from dagmata.core.intervals import ANYTHING, NOTHING, ZERO, Interval
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, TimeLimit
from dagmata.core.results import Answer, Claim, Convergence, NoTruthValue
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.lowering.expansion import expand
from dagmata.dags.lowering.labels import may_be_endless
from dagmata.dags.lowering.lowered import Lowering
from dagmata.dags.lowering.paths import covering_rules
from dagmata.dags.lowering.restrictions import positive_part
from dagmata.language.rules import required_root_mode
from dagmata.mass.bounds import TOLERANCE, SummableLanguage, narrowing_bounds
from dagmata.mass.equations import DivergesError
from dagmata.mass.listing import graph_weights, listing_bounds
from dagmata.proofs.whole.certify import certify, size_bound
from dagmata.proofs.whole.control_graph import PetriNet, all_derivations
from dagmata.proofs.whole.decide import Question, witness_using
from dagmata.proofs.whole.potentials import simplify
from dagmata.proofs.whole.trimming import possibly_useful
from dagmata.proofs.whole.witness_graphs import connected_graphs, labelled
from dagmata.runs.weigh import weigh

_LOWER_DEGREE = 8
_MOST_SPELLED = 256
_GROWTH_STEPS = 2_000_000
_STEPS_PER_ORDER = 400_000
_LISTING_STEPS = 500_000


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
    automaton: Automaton, roots: Roots | str | None = None, *, timeout: TimeLimit = DEFAULT_TIMEOUT
) -> TotalMass:
    """Bound the sum of the weights of all accepted graphs, or prove it infinite.

    >>> from dagmata import parse_automaton
    >>> paths = parse_automaton("{} -[a]-> {p}\\n{p} -[b]-> {p} @ 1/3\\n{p} -[e]-> {} @ 2/3")
    >>> total = total_mass(paths, "single")
    >>> total.mass.low, total.mass.high, total.full_support.value
    (Fraction(1, 1), Fraction(1, 1), 'yes')
    """
    roots, budget = required_root_mode(automaton, roots), Budget.of(timeout)
    try:
        positive = positive_part(automaton, budget)
        is_plain = not (positive.has_repeats or positive.has_classes)
        total = (_plain_total if is_plain else _expanded_total)(positive, roots, budget)
    except TooCostlyError as error:
        is_late = isinstance(error, OutOfTimeError)
        total = TotalMass(roots, Convergence.UNKNOWN, ANYTHING, str(error), cut_short=is_late)
    with suppress(TooCostlyError):
        return replace(total, all_positive=_all_positive(automaton, roots, budget))
    return total


def _expanded_total(automaton: Automaton, roots: Roots, budget: Budget) -> TotalMass:
    """Spell out the repeats; if they have no low limit, that gives only a lower bound."""
    with budget.attempt(_GROWTH_STEPS) as part:
        settled = _by_growth(certify(automaton, roots, Question.GROWTH, part).certificate)
        if settled is not None:
            return settled
    positions = possibly_useful(automaton, roots, budget, search_steps=0)
    useful = [automaton.transitions[position] for position in positions]
    for transition in useful:
        if transition.by_class:
            kind = "infinitely many" if may_be_endless(automaton, transition) else "wildcard"
            raise UnsupportedError(
                f"the mass cannot be summed over the {kind} labels of {transition.rule}"
            )
    limits = [repeat.limit for transition in useful for repeat in transition.repeats]
    spelled = [limit for limit in limits if limit is not None and limit <= _MOST_SPELLED]
    degree = max((transition.degree for transition in useful), default=0)
    degree = degree + sum(spelled) if spelled == limits else max(degree, _LOWER_DEGREE)
    total = _plain_total(expand(Automaton(useful), degree, timeout=budget).automaton, roots, budget)
    if spelled == limits or total.mass is None:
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


def _plain_total(automaton: Automaton, roots: Roots, budget: Budget) -> TotalMass:
    certificate, waiting, _ = certify(automaton, roots, Question.GROWTH, budget)
    if (settled := _by_growth(certificate)) is not None:
        return settled
    mass, cut_short = ANYTHING, ""
    try:
        useful = possibly_useful(automaton, roots, budget)
        for bounds in _bounds(SummableLanguage(automaton, roots, waiting, useful), budget):
            mass &= bounds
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
    """Yield intervals that hold the mass: from equations, and then from lists of graphs."""
    weights = [transition.weight for transition in language.automaton.transitions]
    for parts in narrowing_bounds(language, weights, _STEPS_PER_ORDER, budget):
        yield parts.total
        if parts.total.is_within(TOLERANCE):
            break
    if listed := _few_graph_weights(language.automaton, language.roots, budget):
        yield Interval.exactly(sum(listed, ZERO))
    elif parts.total.high is None:
        yield listing_bounds(language, weights, _LISTING_STEPS, budget)[0]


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
    weightless = {
        t
        for t in automaton.transitions
        if not (t.weight and all(repeat.weight for repeat in t.repeats))
    }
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
                    seconds = budget.seconds_left
                    weighed = weigh(automaton, found, exact=True, roots=roots, timeout=seconds)
                    if weighed.runs and weighed.weight == 0:
                        return Answer.NO
    if answer == Answer.UNKNOWN and (listed := _few_graph_weights(automaton, roots, budget)):
        return Answer.YES if all(listed) else Answer.NO
    return answer
