"""Whether any weights make a whole language a distribution with full support."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from dagmata.certificates.data import Certificate, Hubs
from dagmata.core.errors import TooCostlyError
from dagmata.core.intervals import Interval
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, TimeLimit
from dagmata.core.notebook import Pictured
from dagmata.core.results import Claim, Feasibility, Result
from dagmata.dags.automaton import Automaton, Roots
from dagmata.mass.weights import Weighting, find_weights
from dagmata.proofs.whole.blow_up import BlowUp, explain
from dagmata.proofs.whole.certify import certify
from dagmata.proofs.whole.decide import Question
from dagmata.proofs.whole.summable import is_exact, summable_language


@dataclass(frozen=True)
class WholeProof(Result, Pictured):
    """A verdict on the whole language of one root mode. Weights and explanation come on demand."""

    automaton: Automaton = field(repr=False)
    roots: Roots
    verdict: Feasibility
    reason: str
    certificate: Certificate | None = field(default=None, repr=False)
    waiting: int = field(default=0, repr=False)
    timeout: float | None = field(default=None, repr=False)
    max_nodes: None = None

    @cached_property
    def blow_up(self) -> BlowUp | None:
        """For ``infeasible``: the transitions at fault, and the first graphs of their family."""
        if self.verdict != Feasibility.INFEASIBLE or not self.certificate:
            return None
        witness = self.certificate.witness
        return explain(self.automaton, witness) if witness else None

    @cached_property
    def weighting(self) -> Weighting | None:
        """Positive weights, and an interval that holds both their mass and 1.

        It is at most 1e-6 wide, or 1e-3 with many roots and joins. The weights are the automaton's
        own, rescaled, where those allow it. None if no such weights are found, as with any verdict
        but ``feasible`` or ``summable``, and with repeats or label classes.
        ``timeout`` holds anew for this, and past it `OutOfTimeError` is raised.
        """
        if self.verdict not in (Feasibility.FEASIBLE, Feasibility.SUMMABLE):
            return None
        automaton, budget = self.automaton, Budget(self.timeout)
        if not is_exact(automaton):
            return None
        language = summable_language(automaton, self.roots, self.waiting, budget)
        return find_weights(language, self.verdict == Feasibility.FEASIBLE, budget)

    @property
    def weights(self) -> dict[str, Fraction] | None:
        """The weights of `weighting`, by the names of the transitions."""
        if self.weighting is None:
            return None
        return dict(zip(self.automaton.names, self.weighting.weights, strict=True))

    @property
    def mass(self) -> Interval | None:
        """The interval that holds the total weight of the language under `weights`."""
        return self.weighting.mass if self.weighting else None


def prove_whole(
    automaton: Automaton, roots: Roots | str, *, timeout: TimeLimit = DEFAULT_TIMEOUT
) -> WholeProof:
    """Decide whether the language is feasible. Every verdict but ``unknown`` has been verified.

    The automaton's own weights play no part in the verdict. With ``timeout=None`` and one root, or
    a planar automaton, the search may never end.

    >>> from dagmata import parse_automaton
    >>> triple = parse_automaton("{} -[a]-> {p, p, p}\\n{p, p, p} -[e]-> {}")
    >>> [prove_whole(triple, roots).verdict.value for roots in ("single", "multi")]
    ['feasible', 'infeasible']
    """
    roots, budget = Roots(roots), Budget.of(timeout)
    try:
        certificate, waiting, _ = certify(automaton, roots, Question.GROWTH, budget)
    except TooCostlyError as error:
        return WholeProof(automaton, roots, Feasibility.UNKNOWN, str(error))
    verdict, reason = Feasibility(certificate.claim), _reason(automaton, certificate)
    return WholeProof(automaton, roots, verdict, reason, certificate, waiting, budget.timeout)


def _reason(automaton: Automaton, certificate: Certificate) -> str:
    if certificate.claim == Claim.EMPTY:
        return "the automaton accepts no graph"
    if certificate.claim == Claim.INFEASIBLE:
        return "all positive weights have an infinite sum"
    if automaton.is_planar:
        cause = "planar graphs are only exponentially many"
    elif any(isinstance(step, Hubs) for step in certificate.steps):
        cause = "apart from those of a few nodes, only boundedly many edges ever wait for a join"
    elif certificate.roots == Roots.SINGLE:
        cause = "only boundedly many edges ever wait for a join"
    else:
        cause = "no graph has more edges than nodes"
    if certificate.claim == Claim.SUMMABLE:
        return f"{cause}, so some weights have a finite sum; it is not shown that it can be 1"
    return cause
