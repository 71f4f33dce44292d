"""What each claim needs: which witness, and which steps."""

from dataclasses import dataclass

from dagmata.certificates.checker.faults import Fault, require
from dagmata.certificates.checker.steps import check_steps
from dagmata.certificates.checker.witnesses import check_witness
from dagmata.certificates.data import Certificate
from dagmata.certificates.plain_values import rebuilt
from dagmata.core.errors import InputError
from dagmata.core.limits import Budget
from dagmata.core.results import Claim
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.lowering.labels import may_be_endless


@dataclass(frozen=True)
class Verification:
    """Whether a certificate proves its claim, and if not, the first thing wrong with it.

    ``unchecked`` names what a reader might take to be covered, and is not.
    """

    holds: bool
    fault: str | None = None
    unchecked: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.holds


def verify_by(automaton: Automaton, certificate: Certificate, budget: Budget) -> Verification:
    """Check one claim against the transitions of an automaton, or raise `OutOfTimeError`."""
    try:
        check_claim(automaton, rebuilt(certificate, Certificate, "certificate"), budget)
    except (Fault, InputError) as fault:
        return Verification(False, str(fault))
    return Verification(True)


def check_claim(automaton: Automaton, certificate: Certificate, budget: Budget) -> None:
    """Raise `Fault` unless a certificate, which `rebuilt` has returned, proves its claim."""
    claim, roots = certificate.claim, certificate.roots
    if claim in (Claim.EMPTY, Claim.FINITE):
        require(certificate.witness is None, f"the claim {claim} takes no witness")
        check_steps(automaton, certificate, budget)
        return
    if certificate.witness is None:
        raise Fault(f"the claim {claim} needs a witness")
    shown = check_witness(automaton, roots, certificate.witness, certificate.labels, budget)
    summable = claim in (Claim.FEASIBLE, Claim.SUMMABLE)
    if summable and not automaton.is_planar:
        check_steps(automaton, certificate, budget)
    else:
        require(not certificate.steps, f"the claim {claim} takes no steps here")
    if summable and automaton.is_planar:
        endless = any(may_be_endless(automaton, t) for t in automaton.transitions)
        require(not endless, "a transition may stand for infinitely many labels")
    if claim == Claim.FEASIBLE:
        require(shown.tree or can_reach_one(automaton, roots), "mass 1 is not shown to be in reach")
    if claim == Claim.INFEASIBLE:
        require(shown.blows_up, "the witness does not show factorial growth")
    if claim == Claim.INFINITE:
        require(shown.infinite, "the witness does not show infinitely many graphs")


def can_reach_one(automaton: Automaton, roots: Roots) -> bool:
    """Return whether a finite mass can be made 1 without a tree (Lemma 1 and Theorem 6)."""
    if roots == Roots.SINGLE:
        return not any(t.more_inputs and not t.inputs for t in automaton.transitions)
    return not (automaton.is_planar or automaton.has_repeats)
