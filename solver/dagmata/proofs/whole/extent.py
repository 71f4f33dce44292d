"""How much of a language there is: emptiness, finiteness and the transitions that matter."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from dagmata.certificates.data import Certificate, Claim
from dagmata.core.errors import TooCostlyError, UnsupportedError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, TimeLimit
from dagmata.core.results import NoTruthValue, Verdict
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.graph import Graph
from dagmata.dags.lowering.lowered import Lowering
from dagmata.dags.lowering.paths import covering_rules, is_spelled_out
from dagmata.language.rules import required_root_mode
from dagmata.proofs.whole.certify import certify
from dagmata.proofs.whole.decide import Question
from dagmata.proofs.whole.phases import Net
from dagmata.proofs.whole.specimens import pieces, specimen
from dagmata.proofs.whole.survey import survey


class Extent(Verdict):
    """The answers about emptiness and finiteness."""

    EMPTY = "empty"
    NONEMPTY = "nonempty"
    FINITE = "finite"
    INFINITE = "infinite"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class ExtentProof(NoTruthValue):
    """A verdict with its certificate, or ``unknown`` with the reason.

    ``graph`` is an accepted one, for ``nonempty`` and ``infinite``, unless it is too large.
    """

    _test_instead = "its verdict, as in verdict == 'empty' or verdict == 'finite'"

    roots: Roots
    verdict: Extent
    certificate: Certificate | None = field(default=None, repr=False)
    graph: Graph | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Trimmed(NoTruthValue):
    """An automaton with the same graphs, runs and weights, and the names of what was removed.

    The ``undecided`` transitions stay: in the time given, they were shown neither used nor useless.
    """

    _test_instead = "automaton.transitions, removed or undecided"

    automaton: Automaton
    removed: tuple[str, ...]
    undecided: tuple[str, ...]


def decide_emptiness(
    automaton: Automaton, roots: Roots | str | None = None, *, timeout: TimeLimit = DEFAULT_TIMEOUT
) -> ExtentProof:
    """Decide whether the language is ``empty`` or ``nonempty``.

    >>> from dagmata import parse_automaton
    >>> pair = parse_automaton("{} -[a]-> {p}\\n{p, p} -[j]-> {}")
    >>> decide_emptiness(pair, "single").verdict.value, decide_emptiness(pair, "multi").graph.labels
    ('empty', ('a', 'a', 'j'))
    """
    return _decide(automaton, roots, Question.EXISTENCE, timeout)


def decide_finiteness(
    automaton: Automaton, roots: Roots | str | None = None, *, timeout: TimeLimit = DEFAULT_TIMEOUT
) -> ExtentProof:
    """Decide whether the language is ``finite``, as an empty one is, or ``infinite``."""
    proof = _decide(automaton, roots, Question.SIZE, timeout)
    if proof.certificate and proof.verdict == Extent.EMPTY:
        certificate = replace(proof.certificate, claim=Claim.FINITE)
        return replace(proof, verdict=Extent.FINITE, certificate=certificate)
    return proof


def _decide(
    automaton: Automaton, roots: Roots | str | None, question: Question, timeout: TimeLimit
) -> ExtentProof:
    roots = required_root_mode(automaton, roots)
    try:
        certificate = certify(automaton, roots, question, Budget.of(timeout)).certificate
    except TooCostlyError as error:
        return ExtentProof(roots, Extent.UNKNOWN, reason=str(error))
    found = pieces(certificate.witness) if certificate.witness else []
    graph = specimen(Lowering.of(automaton), found[0], "witness").graph if found else None
    return ExtentProof(roots, Extent(certificate.claim), certificate, graph)


def trim(
    automaton: Automaton,
    roots: Roots | str | None = None,
    *,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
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
    mode, budget = automaton.root_mode(roots), Budget.of(timeout)
    # By identity, since a transition with many repeats is slow to hash and serves many rules.
    kept = set(map(id, automaton.transitions))
    used: set[int] = set()
    with suppress(TooCostlyError):
        serving = automaton.derived(covering_rules, budget)
        open_rules = set(serving)
        with suppress(TooCostlyError):
            for rule, is_used in survey(Net(serving), mode or Roots.MULTI, budget):
                if is_used:
                    used.update(map(id, serving[rule]))
                else:
                    open_rules.remove(rule)
        kept = {id(transition) for rule in open_rules for transition in serving[rule]}
    named = list(zip(automaton.names, automaton.transitions, strict=True))
    return Trimmed(
        Automaton((t for t in automaton.transitions if id(t) in kept), mode),
        tuple(name for name, t in named if id(t) not in kept),
        tuple(
            name for name, t in named if id(t) in kept and not (id(t) in used and is_spelled_out(t))
        ),
    )
