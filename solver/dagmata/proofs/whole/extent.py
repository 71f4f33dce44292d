"""How much of a language there is: emptiness, finiteness and the transitions that matter."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from dagmata.certificates import Certificate, Claim
from dagmata.checker.rules import covering_rules, is_spelled_out
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.graph import Graph
from dagmata.dags.transition import Transition
from dagmata.deadline import DEFAULT_TIMEOUT, Deadline
from dagmata.errors import TooCostlyError, UnsupportedError
from dagmata.proofs.whole.certify import certify
from dagmata.proofs.whole.decide import Question
from dagmata.proofs.whole.phases import Net
from dagmata.proofs.whole.specimens import Catalogue, pieces
from dagmata.proofs.whole.survey import survey
from dagmata.verdicts import Verdict


class Extent(Verdict):
    """The answers about emptiness and finiteness."""

    EMPTY = "empty"
    NONEMPTY = "nonempty"
    FINITE = "finite"
    INFINITE = "infinite"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class ExtentProof:
    """A verdict with its certificate, or ``unknown`` with the reason.

    ``graph`` is an accepted one, for ``nonempty`` and ``infinite``, unless it is too large.
    """

    roots: Roots
    verdict: Extent
    certificate: Certificate | None = field(default=None, repr=False)
    graph: Graph | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Trimmed:
    """An automaton with the same graphs, runs and weights, and the names of what was removed.

    The ``undecided`` transitions stay: in the time given, they were shown neither used nor useless.
    """

    automaton: Automaton
    removed: tuple[str, ...]
    undecided: tuple[str, ...]


def decide_emptiness(
    automaton: Automaton, roots: Roots | str, *, timeout: float | None = DEFAULT_TIMEOUT
) -> ExtentProof:
    """Decide whether the language is ``empty`` or ``nonempty``.

    >>> from dagmata import parse_automaton
    >>> pair = parse_automaton("{} -[a]-> {p}\\n{p, p} -[j]-> {}")
    >>> decide_emptiness(pair, "single").verdict.value, decide_emptiness(pair, "multi").graph.labels
    ('empty', ('a', 'a', 'j'))
    """
    return _decide(automaton, Roots(roots), Question.EXISTENCE, timeout)


def decide_finiteness(
    automaton: Automaton, roots: Roots | str, *, timeout: float | None = DEFAULT_TIMEOUT
) -> ExtentProof:
    """Decide whether the language is ``finite``, as an empty one is, or ``infinite``."""
    proof = _decide(automaton, Roots(roots), Question.SIZE, timeout)
    if proof.certificate and proof.verdict == Extent.EMPTY:
        certificate = replace(proof.certificate, claim=Claim.FINITE)
        return replace(proof, verdict=Extent.FINITE, certificate=certificate)
    return proof


def _decide(
    automaton: Automaton, roots: Roots, question: Question, timeout: float | None
) -> ExtentProof:
    try:
        certificate, _ = certify(automaton, roots, question, Deadline(timeout))
    except TooCostlyError as error:
        return ExtentProof(roots, Extent.UNKNOWN, reason=str(error))
    found = pieces(certificate.witness) if certificate.witness else []
    graph = automaton.derived(Catalogue).specimen(found[0], "witness").graph if found else None
    return ExtentProof(roots, Extent(certificate.claim), certificate, graph)


def trim(
    automaton: Automaton,
    roots: Roots | str | None = None,
    *,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Trimmed:
    """Remove the transitions that no accepted graph uses.

    Without a root mode, here or in the automaton, both languages are kept. The result of trimming
    for one root records that mode, since its language with many roots may be smaller.
    """
    if automaton.is_planar:
        raise UnsupportedError("whether a planar transition is ever used is undecidable")
    if any(transition.by_class for transition in automaton.transitions):
        raise UnsupportedError(
            "an automaton with label classes cannot be trimmed: "
            "a label that loses its transitions would pass to a class"
        )
    mode = automaton.root_mode(roots)
    serving = automaton.derived(covering_rules)
    open_rules = set(serving)
    used: set[Transition] = set()
    with suppress(TooCostlyError):
        for rule, is_used in survey(Net(serving), mode or Roots.MULTI, Deadline(timeout)):
            if is_used:
                used.update(filter(is_spelled_out, serving[rule]))
            else:
                open_rules.remove(rule)
    kept = {transition for rule in open_rules for transition in serving[rule]}
    named = list(zip(automaton.names, automaton.transitions, strict=True))
    return Trimmed(
        Automaton((t for t in automaton.transitions if t in kept), mode),
        tuple(name for name, t in named if t not in kept),
        tuple(name for name, t in named if t in kept and t not in used),
    )
