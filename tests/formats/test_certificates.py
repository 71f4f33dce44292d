import json
from contextlib import suppress
from typing import get_args

import pytest
from hypothesis import given

from dagmata import InputError, Roots, load_automaton, load_certificates, save_certificates, verify
from dagmata.certificates.data import Certificate, Rank, Step, Witness
from dagmata.core.results import Claim
from dagmata.formats.certificates import format_certificates, parse_certificates
from tests.formats.mutations import mutated
from tests.paths import CASES, EXAMPLES

STORED = CASES.parent / "certificates"
TEXT = (STORED / "parity_then_bound.v1.json").read_text()


def automaton_of(path):
    name = path.name.partition(".")[0] + ".dga"
    return load_automaton(next(f / name for f in (STORED, CASES, EXAMPLES) if (f / name).exists()))


def test_every_version_keeps_opening_and_verifying_in_every_kind():
    kinds = set()
    for path in STORED.glob("*.v?.json"):
        for certificate in load_certificates(path):
            assert verify(automaton_of(path), certificate), path
            kinds.update(map(type, (certificate.witness, *certificate.steps)))
    assert kinds >= set(get_args(Witness | Step))


@pytest.mark.parametrize("path", sorted(STORED.glob("*.v?.json")), ids=lambda path: path.name)
def test_a_file_names_the_earliest_version_that_has_its_steps(path):
    text = format_certificates(load_certificates(path))
    assert json.loads(text)["version"] == int(path.suffixes[0][2:])
    if '"version": 2' in text:
        with pytest.raises(InputError, match="a step of version 2"):
            parse_certificates(text.replace('"version": 2', '"version": 1'))


def test_huge_numbers_survive_as_strings(tmp_path):
    certificate = Certificate(Roots.MULTI, Claim.FINITE, steps=(Rank(10**5000, {"é": -(2**60)}),))
    save_certificates([certificate], tmp_path / "c.json.gz")
    assert load_certificates(tmp_path / "c.json.gz") == [certificate]
    assert f'"{-(2**60)}"' in format_certificates([certificate])


def test_layout_byte_order_marks_and_line_ends_do_not_matter(tmp_path):
    pretty = json.dumps(json.loads(TEXT), indent=2, sort_keys=True)
    (tmp_path / "c.json").write_text(pretty, encoding="utf-8-sig", newline="\r\n")
    assert load_certificates(tmp_path / "c.json") == parse_certificates(TEXT)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT[:-20], r"c\.json:3: this is not JSON"),
        ("[]", "not a certificate"),
        ("(set-logic QF_NRA)", "SMT-LIB"),
        ("[" * 100_000, "nested too deeply"),
        (TEXT.replace('"version": 1', '"version": 3'), "up to version 2 only"),
        (TEXT.replace('"version": 1', '"version": 1, "version": 1'), "given twice"),
        (TEXT.replace('"feasible"', '"fine"'), r"claims\[0\]\.claim must be one of feasible"),
        (TEXT.replace('"bound"', '"trust"'), r"steps\[\d\]\.kind must be one of siphon"),
        (TEXT.replace('"modulus": 2', '"modulus": 2.0'), "modulus must be an integer"),
        (TEXT.replace('"labels": []', '"labels": [], "mass": 1'), "exactly the fields"),
        ('{"format": "dagmata-certificate", "version": 1, "claims": []}', "no claim"),
    ],
    ids=range(11),
)
def test_malformed_files_name_the_place(text, message, tmp_path):
    (tmp_path / "c.json").write_text(text)
    with pytest.raises(InputError, match=message):
        load_certificates(tmp_path / "c.json")


@given(mutated(TEXT))
def test_any_text_is_refused_or_checked(text):
    automaton = automaton_of(STORED / "parity_then_bound.v1.json")
    with suppress(InputError):
        for certificate in parse_certificates(text):
            truth = "feasible" if certificate.roots == "single" else "infeasible"
            assert certificate.claim == truth or not verify(automaton, certificate)
