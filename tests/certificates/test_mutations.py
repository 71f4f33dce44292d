"""No altered certificate, and no certificate with an altered automaton, proves a false claim."""

import json
from dataclasses import replace
from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st

from dagmata import Automaton, InputError, Roots, decide_finiteness, verify
from dagmata.core.results import Claim
from dagmata.dags.lowering.paths import PlainRule
from dagmata.formats.certificates import format_certificates, parse_certificates
from dagmata.proofs.whole.feasibility import prove_whole
from tests.oracles.growth import Frontiers
from tests.proofs.whole.samples import EXPECTED, MODES, case, proof_of

NAMES = [name for name in EXPECTED if name != "binary_counter"]


def true_claims(verdict, finite):
    also = {"feasible": {"summable", "nonempty"}, "infeasible": {"nonempty"}}.get(verdict, set())
    return {verdict, "finite" if finite else "infinite", *also}


def expected_claims(name, roots):
    return true_claims(EXPECTED[name][roots]["verdict"], EXPECTED[name][roots]["finite"])


@cache
def certificates(name):
    finiteness = [decide_finiteness(case(name), roots).certificate for roots in MODES]
    return [proof_of(name, roots).certificate for roots in MODES] + finiteness


def restated(certificate):
    """Yield the same proof for each claim and mode, with and without each half."""
    halves = [certificate, replace(certificate, witness=None), replace(certificate, steps=())]
    return (
        replace(h, claim=claim, roots=roots) for h in halves for claim in Claim for roots in Roots
    )


def test_no_proof_serves_a_false_claim_about_any_case():
    accepted = 0
    for source in NAMES:
        related = [name for name in NAMES if set(case(name).states) <= set(case(source).states)]
        for certificate in (c for original in certificates(source) for c in restated(original)):
            for name in related:
                if verify(case(name), certificate):
                    assert certificate.claim in expected_claims(name, certificate.roots)
                    accepted += 1
    assert accepted > 4 * len(NAMES)


def places(value):
    members = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in members:
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


def mutate(document, states, random):
    holder, key = random.choice(list(places(document["claims"][0])))
    value = holder[key]
    if random.random() < 0.3:
        del holder[key]
    elif isinstance(value, bool):
        holder[key] = not value
    elif isinstance(value, int):
        holder[key] = random.choice([value + 1, value - 1, -value, 0, 2 * value])
    elif isinstance(value, list):
        holder[key] = random.choice([value[::-1], value + value[-1:], value[1:], []])
    elif isinstance(value, dict):
        value[random.choice([*states, "0", "1"])] = random.randint(-2, 2)
    else:
        holder[key] = random.choice(states)


def test_altered_certificates():
    rejected = []

    @settings(max_examples=600)
    @given(st.sampled_from(NAMES), st.randoms(use_true_random=False))
    def check(name, random):
        document = json.loads(format_certificates([random.choice(certificates(name))]))
        for _ in range(random.randint(1, 3)):
            mutate(document, case(name).states or ["p"], random)
        try:
            (altered,) = parse_certificates(json.dumps(document))
        except InputError:
            return
        rejected.extend([] if verify(case(name), altered) else [name])
        for certificate in restated(altered):
            if certificate.claim not in expected_claims(name, certificate.roots):
                assert not verify(case(name), certificate), certificate

    check()
    assert len(set(rejected)) > len(NAMES) / 2


def with_rule_changed(value, old, new):
    """Change a rule wherever a certificate has it, so that only the reasoning can fail."""
    if isinstance(value, PlainRule):
        return new if value == old else value
    if type(value) is tuple:
        return tuple(with_rule_changed(item, old, new) for item in value)
    fields = getattr(value, "__dataclass_fields__", None)
    changes = {name: with_rule_changed(getattr(value, name), old, new) for name in fields or ()}
    return replace(value, **changes) if fields else value


@settings(max_examples=150)
@given(st.sampled_from(NAMES), st.randoms(use_true_random=False))
def test_altered_automata(name, random):
    transitions, states = case(name).transitions, case(name).states or ["p"]
    old = random.choice(transitions)
    side = random.choice(["inputs", "outputs"])
    edges = random.sample(getattr(old, side), len(getattr(old, side)))[random.randint(0, 1) :]
    new = replace(
        old, label="new", **{side: edges + random.choices(states, k=random.randint(0, 1))}
    )
    altered = Automaton(new if t is old else t for t in transitions)
    rules = (PlainRule(t.inputs, t.outputs) for t in (old, new))
    adapted = with_rule_changed(tuple(certificates(name)), *rules)
    proved = {
        (certificate.roots, certificate.claim)
        for original in (*certificates(name), *adapted)
        for certificate in restated(original)
        if verify(altered, certificate)
    }
    for roots in {roots for roots, _ in proved}:
        claims = {claim for mode, claim in proved if mode == roots}
        finite = decide_finiteness(altered, roots).verdict == "finite"
        assert claims <= true_claims(prove_whole(altered, roots).verdict, finite)
        seen = Frontiers(altered, roots, 4)
        assert not any(map(seen.refutes, claims))
