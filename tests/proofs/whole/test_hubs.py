"""A proof about hubs, held against the plain prover on the transitions spelled out."""

from hypothesis import given, settings
from hypothesis import strategies as st

import dagmata
from dagmata.certificates.data import Hubs
from dagmata.core.limits import Budget
from dagmata.proofs.whole.feasibility import prove_whole

STATES = st.sampled_from("pqr")
EDGES = st.lists(STATES, min_size=1, max_size=2)


@st.composite
def joins_below_a_star(draw):
    """A root writes any number of q edges, and a leaf can read two."""
    lines = ["{} -[a]-> {p, q*}", "{p} -[b]-> {}", "{q, q} -[c]-> {}"]
    for label in "defg"[: draw(st.integers(1, 4))]:
        inputs, outputs = (
            ", ".join(draw(edges) + [f"{s}*" for s in draw(st.lists(STATES, max_size=1))])
            for edges in (EDGES, st.lists(STATES, max_size=2))
        )
        lines.append(f"{{{inputs}}} -[{label}]-> {{{outputs}}}")
    return dagmata.parse_automaton("\n".join(lines))


def proof_of(automaton):
    return prove_whole(automaton, "single", timeout=Budget().part(20_000))


def test_no_part_of_a_language_with_few_hubs_is_infeasible():
    confirmed = []

    @settings(max_examples=60)
    @given(joins_below_a_star())
    def check(automaton):
        certificate = proof_of(automaton).certificate
        if certificate and any(isinstance(step, Hubs) for step in certificate.steps):
            verdict = proof_of(dagmata.expand(automaton, 5).automaton).verdict
            assert verdict != "infeasible"
            confirmed.append(verdict == "feasible")

    check()
    assert sum(confirmed) >= 3
