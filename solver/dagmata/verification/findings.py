"""Checking certificates against an automaton, its root mode, and the verdict that is expected."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from dagmata.certificates.bounded import AnyCertificate, BoundedCertificate
from dagmata.certificates.checker.claims import Verification, check_claim
from dagmata.certificates.checker.faults import Fault
from dagmata.certificates.data import Certificate
from dagmata.certificates.plain_values import rebuilt
from dagmata.core.errors import InputError, UnsupportedError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, TimeLimit
from dagmata.core.results import Claim
from dagmata.core.text import either
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.lowering.parameters import parameters_of

_ALSO_SHOWN = {
    Claim.FEASIBLE: (Claim.NONEMPTY,),
    Claim.SUMMABLE: (Claim.NONEMPTY,),
    Claim.INFEASIBLE: (Claim.NONEMPTY, Claim.INFINITE),
    Claim.INFINITE: (Claim.NONEMPTY,),
    Claim.EMPTY: (Claim.FINITE,),
}
_ABOUT_WEIGHTS = (Claim.FEASIBLE, Claim.SUMMABLE)
_ABOUT_SIZE = (Claim.NONEMPTY, Claim.FINITE, Claim.INFINITE)


class Finding(NamedTuple):
    """The check of one certificate or, without one, a root mode or a verdict that none covers."""

    roots: Roots
    claim: Claim | None
    outcome: Verification
    certificate: AnyCertificate | None = None


def verify(
    automaton: Automaton,
    certificate: AnyCertificate | Sequence[AnyCertificate],
    *,
    roots: Roots | str | None = None,
    expect: Claim | str | None = None,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
) -> Verification:
    """Check a certificate, or a list of them, against the transitions of an automaton.

    The root mode of the call, or else of the automaton, must be covered, and shown to be as
    ``expect`` says. Without one, ``expect`` is for each mode that has a claim. A certificate that
    does not hold says nothing about the claim, which may still be true. Past ``timeout`` seconds,
    or the checker's reach, `TooCostlyError` is raised.

    >>> from dagmata import parse_automaton, prove
    >>> triple = parse_automaton("roots: multi\\n{} -[a]-> {p, p, p}\\n{p, p, p} -[e]-> {}")
    >>> one_root = prove(triple, "single").certificate
    >>> verify(triple, one_root).holds, verify(triple, one_root, roots="single").holds
    (False, True)
    """
    given = list(certificate) if isinstance(certificate, list | tuple) else [certificate]
    if not given:
        return Verification(False, "there is no certificate")
    try:
        claims = list(map(_rebuilt, given))
    except InputError as fault:
        return Verification(False, str(fault))
    outcomes = [f.outcome for f in findings(automaton, claims, roots, expect, Budget.of(timeout))]
    faults = [outcome.fault for outcome in outcomes if not outcome]
    unchecked = tuple(dict.fromkeys(part for outcome in outcomes for part in outcome.unchecked))
    return Verification(not faults, faults[0] if faults else None, unchecked)


def findings(
    automaton: Automaton,
    certificates: Sequence[AnyCertificate],
    roots: Roots | str | None,
    expect: Claim | str | None,
    budget: Budget,
) -> Iterator[Finding]:
    """Check each claim, or those for ``roots``. Then yield what is wanted and not claimed.

    The certificates are as `rebuilt` returns them, and as a file gives them.
    """
    if expect is not None and expect not in list(Claim):
        raise InputError(f"a certificate can show {either(Claim)}, not {str(expect)!r}")
    wanted, mode = None if expect is None else Claim(expect), automaton.root_mode(roots)
    chosen = [c for c in certificates if roots is None or c.roots == mode]
    others = [c for c in certificates if roots is not None and c.roots != mode]
    skipped = [f"the claim '{c.roots}: {c.claim}'" for c in others]
    for certificate in chosen:
        outcome = _checked(automaton, certificate, budget)
        left_open = _left_open(automaton, certificate, chosen, mode) if outcome else ()
        outcome = replace(outcome, unchecked=(*outcome.unchecked, *left_open, *skipped))
        yield Finding(certificate.roots, certificate.claim, outcome, certificate)
    for each in [mode] if mode else dict.fromkeys(c.roots for c in chosen):
        own = [c for c in chosen if c.roots == each]
        if not own:
            whose = "asked for" if roots else "that the automaton names"
            fault = f"the certificate makes no claim for {each}, the root mode {whose}"
        elif wanted is not None and not any(wanted in _shown_by(c) for c in own):
            claimed = " and ".join(dict.fromkeys(c.claim for c in own))
            fault = f"the claim for {each} is {claimed}, but {wanted} was expected"
        else:
            continue
        yield Finding(each, wanted, Verification(False, fault, tuple(skipped)))


def _rebuilt(certificate: object) -> AnyCertificate:
    kind = BoundedCertificate if type(certificate) is BoundedCertificate else Certificate
    copy: AnyCertificate = rebuilt(certificate, kind, "certificate")
    return copy


def _checked(automaton: Automaton, certificate: AnyCertificate, budget: Budget) -> Verification:
    needed_solver = False
    try:
        if isinstance(certificate, BoundedCertificate):
            from dagmata.verification.refutations import recheck

            needed_solver = recheck(automaton, certificate, budget)
        else:
            check_claim(automaton, certificate, budget)
    except (Fault, InputError, UnsupportedError) as fault:
        return Verification(False, str(fault))
    trusted = "the last step, in which the prover's algebra and z3 refute the derived conditions"
    return Verification(True, None, (trusted,) if needed_solver else ())


def _shown_by(certificate: AnyCertificate) -> tuple[Claim, ...]:
    if isinstance(certificate, BoundedCertificate):
        return certificate.claim, Claim.NONEMPTY
    return certificate.claim, *_ALSO_SHOWN.get(certificate.claim, ())


def _left_open(
    automaton: Automaton,
    certificate: AnyCertificate,
    checked: Sequence[AnyCertificate],
    mode: Roots | None,
) -> Iterator[str]:
    """Yield what a reader might take a verified claim to settle."""
    claim, roots = certificate.claim, certificate.roots
    if claim in _ABOUT_WEIGHTS or set(parameters_of(automaton).values()) - {1}:
        yield "the automaton's own weights, which may be 0 or have any mass; `mass` sums them"
    if is_bounded := isinstance(certificate, BoundedCertificate):
        yield f"the whole language for {roots}, which may be feasible without the constraints"
    elif all(c.claim in _ABOUT_SIZE for c in checked if c.roots == roots):
        yield f"whether the language for {roots} is feasible"
    # The graphs with one root are among those with many, so their blow-up settles both modes.
    settles_both = (roots, claim) == (Roots.SINGLE, Claim.INFEASIBLE) and not is_bounded
    if mode is None and all(c.roots == roots for c in checked) and not settles_both:
        yield f"the root mode {Roots.MULTI if roots == Roots.SINGLE else Roots.SINGLE}"
