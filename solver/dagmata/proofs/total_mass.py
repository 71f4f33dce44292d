"""The total weight of a language under the automaton's own weights (Definitions 7 and 8)."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from dagmata.certificates.data import Certificate
from dagmata.core.errors import TooCostlyError, UnsupportedError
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
from dagmata.mass.bounds import TOLERANCE
from dagmata.mass.equations import DivergesError
from dagmata.mass.finite import graph_weights
from dagmata.mass.listing import by_listing
from dagmata.proofs.whole.certify import certify
from dagmata.proofs.whole.control_graph import all_derivations
from dagmata.proofs.whole.decide import Question, witness_using
from dagmata.proofs.whole.petri_net import PetriNet
from dagmata.proofs.whole.potentials import simplify
from dagmata.proofs.whole.summable import size_bound, summable_language
from dagmata.proofs.whole.trimming import possibly_useful
from dagmata.proofs.whole.witness_graphs import connected_graphs, labelled
from dagmata.runs.weigh import weigh

_LOWER_DEGREE = 8
_MOST_SPELLED = 256


@dataclass(frozen=True)
class TotalMass(NoTruthValue):
    """The total weight of a language. ``mass`` is sure to hold it, and is None if it diverges.

    ``all_positive`` says whether every accepted graph has a positive weight. Divergence by
    factorial growth has a certificate, which is about the transitions of positive weight.
    """

    _test_instead = "verdict == 'converges', probabilistic == 'yes' or full_support == 'yes'"

    roots: Roots
    verdict: Convergence
    mass: Interval | None
    reason: str
    all_positive: Answer = Answer.UNKNOWN
    certificate: Certificate | None = field(default=None, repr=False)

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
        total = _total(positive_part(automaton, budget), roots, budget)
    except TooCostlyError as error:
        total = TotalMass(roots, Convergence.UNKNOWN, ANYTHING, str(error))
    with suppress(TooCostlyError):
        return replace(total, all_positive=_all_positive(automaton, roots, budget))
    return total


def _without_idle(automaton: Automaton, roots: Roots, budget: Budget) -> Automaton:
    """Drop the transitions that linear programs show useless; the classes stay declared."""
    useful = possibly_useful(automaton, roots, budget, search_steps=0)
    return Automaton((automaton.transitions[i] for i in useful), classes=automaton.classes)


def _total(automaton: Automaton, roots: Roots, budget: Budget) -> TotalMass:
    if any(t.by_class or not t.is_exact for t in automaton.transitions):
        turn = budget.share(0.75)
        with suppress(TooCostlyError):
            settled = _by_growth(certify(automaton, roots, Question.GROWTH, turn).certificate)
            if settled is not None:
                return settled
        automaton = _without_idle(automaton, roots, budget)
    repeats = [r for t in automaton.transitions for r in t.repeats]
    classes = [t for t in automaton.transitions if t.by_class]
    unlimited = any(repeat.limit is None or repeat.limit > _MOST_SPELLED for repeat in repeats)
    if classes:
        kind = "infinitely many" if may_be_endless(automaton, classes[0]) else "wildcard"
        raise UnsupportedError(
            f"the mass cannot be summed over the {kind} labels of {classes[0].rule}"
        )
    if repeats:
        least = max(t.degree for t in automaton.transitions)
        degree = (
            max(least, _LOWER_DEGREE) if unlimited else least + sum(r.limit or 0 for r in repeats)
        )
        automaton = expand(automaton, degree, timeout=budget).automaton
    total = _plain_total(automaton, roots, budget)
    if unlimited and total.mass is not None:
        reason = f"with so many repeated edges, only the graphs of degree up to {degree} are summed"
        return TotalMass(roots, Convergence.UNKNOWN, Interval(total.mass.low, None), reason)
    return total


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
    measure = summable_language(automaton, roots, waiting, budget)
    weights = [transition.weight for transition in automaton.transitions]
    try:
        trees, cycles = measure.parts(weights, TOLERANCE, budget)
    except DivergesError:
        reason = "the weights are too high: a lower bound on their sum is infinite"
        return TotalMass(roots, Convergence.DIVERGES, None, reason)
    mass = trees + cycles
    if not mass.is_exact and (
        listed := graph_weights(automaton, roots, size_bound(automaton, roots, budget), budget)
    ):
        mass = Interval(exact := sum(listed, ZERO), exact)
    if mass.high is None:
        with suppress(TooCostlyError):
            mass &= by_listing(measure, weights, budget)[0]
    if mass.high is not None:
        reason = "the sum is exact" if mass.is_exact else "the sum lies between rigorous bounds"
        return TotalMass(roots, Convergence.CONVERGES, mass.shortened(), reason)
    with suppress(TooCostlyError):
        if reason_to_diverge := _diverges_in_part(automaton, roots, budget):
            return TotalMass(roots, Convergence.DIVERGES, None, reason_to_diverge)
    reason = "no upper bound was found: the weights are nearly too high, or the sum is too costly"
    return TotalMass(roots, Convergence.UNKNOWN, mass.shortened(), reason)


def _diverges_in_part(automaton: Automaton, roots: Roots, budget: Budget) -> str | None:
    heavy = all(transition.weight >= 1 for transition in automaton.transitions)
    if heavy and certify(automaton, roots, Question.SIZE, budget)[0].claim == Claim.INFINITE:
        return "infinitely many graphs weigh 1 or more"
    if roots == Roots.MULTI and _plain_total(automaton, Roots.SINGLE, budget).mass is None:
        return "the graphs with one root alone have an infinite sum"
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
                    seconds = min(budget.seconds_left, DEFAULT_TIMEOUT)
                    weighed = weigh(automaton, found, exact=True, roots=roots, timeout=seconds)
                    if weighed.runs and weighed.weight == 0:
                        return Answer.NO
    if answer == Answer.UNKNOWN and (
        listed := graph_weights(automaton, roots, size_bound(automaton, roots, budget), budget)
    ):
        return Answer.YES if all(listed) else Answer.NO
    return answer
