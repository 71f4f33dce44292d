"""How much of a language there is: emptiness, finiteness and the transitions that matter."""

from dataclasses import dataclass, field, replace

from dagmata.certificates.data import Certificate
from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, TimeLimit
from dagmata.core.results import Cardinality, Claim, NoTruthValue
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.graph import Graph
from dagmata.dags.lowering.lowered import Lowering
from dagmata.language.rules import required_root_mode
from dagmata.proofs.whole.certify import certify
from dagmata.proofs.whole.decide import Question
from dagmata.proofs.whole.witness_graphs import connected_graphs, labelled


@dataclass(frozen=True)
class CardinalityProof(NoTruthValue):
    """A verdict with its certificate, or ``unknown`` with the reason.

    ``graph`` is an accepted one, for ``nonempty`` and ``infinite``, unless it is too large.
    """

    _test_instead = "its verdict, as in verdict == 'empty' or verdict == 'finite'"

    roots: Roots
    verdict: Cardinality
    certificate: Certificate | None = field(default=None, repr=False)
    graph: Graph | None = None
    reason: str | None = None


def decide_emptiness(
    automaton: Automaton, roots: Roots | str | None = None, *, timeout: TimeLimit = DEFAULT_TIMEOUT
) -> CardinalityProof:
    """Decide whether the language is ``empty`` or ``nonempty``.

    >>> from dagmata import parse_automaton
    >>> pair = parse_automaton("{} -[a]-> {p}\\n{p, p} -[j]-> {}")
    >>> decide_emptiness(pair, "single").verdict.value, decide_emptiness(pair, "multi").graph.labels
    ('empty', ('a', 'a', 'j'))
    """
    return _decide(automaton, roots, Question.EXISTENCE, timeout)


def decide_finiteness(
    automaton: Automaton, roots: Roots | str | None = None, *, timeout: TimeLimit = DEFAULT_TIMEOUT
) -> CardinalityProof:
    """Decide whether the language is ``finite``, as an empty one is, or ``infinite``."""
    proof = _decide(automaton, roots, Question.SIZE, timeout)
    if proof.certificate and proof.verdict == Cardinality.EMPTY:
        certificate = replace(proof.certificate, claim=Claim.FINITE)
        return replace(proof, verdict=Cardinality.FINITE, certificate=certificate)
    return proof


def _decide(
    automaton: Automaton, roots: Roots | str | None, question: Question, timeout: TimeLimit
) -> CardinalityProof:
    roots = required_root_mode(automaton, roots)
    try:
        certificate = certify(automaton, roots, question, Budget.of(timeout)).certificate
    except TooCostlyError as error:
        return CardinalityProof(roots, Cardinality.UNKNOWN, reason=str(error))
    found = connected_graphs(certificate.witness) if certificate.witness else []
    graph = labelled(Lowering.of(automaton), found[0], "witness").graph if found else None
    return CardinalityProof(roots, Cardinality(certificate.claim), certificate, graph)
