"""Certificates built in Python, with values that no file can hold."""

import dataclasses
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction

import numpy
import pytest

from dagmata import Roots, prove, verify
from dagmata.certificates.data import Bound, Certificate, FiringSequence, Potential, Rank
from dagmata.core.results import Claim
from dagmata.dags.lowering.paths import PlainRule, covering_rules
from tests.proofs.whole.samples import case

THEOREM = case("theorem1")
SMALLEST = FiringSequence(
    (PlainRule((), ("p",)), PlainRule(("p",), ("p'",)), PlainRule(("p'",), ()))
)


class Whole(int):
    pass


class Lying(str):
    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other):
        return True


def feasible(roots, step):
    return Certificate(roots, Claim.FEASIBLE, SMALLEST, (), tuple(covering_rules(THEOREM)), (step,))


def with_one_integer_changed(value, change):
    """Yield the value once for each integer in it, with that one changed."""
    if type(value) is int:
        yield change(value)
    elif dataclasses.is_dataclass(value):
        for name, part in vars(value).items():
            for new in with_one_integer_changed(part, change):
                yield dataclasses.replace(value, **{name: new})
    elif isinstance(value, dict):
        for key, part in value.items():
            rest = {k: v for k, v in value.items() if k != key}
            yield from (rest | {new: part} for new in with_one_integer_changed(key, change))
            yield from (rest | {key: new} for new in with_one_integer_changed(part, change))
    elif isinstance(value, tuple):
        build = getattr(value, "_make", tuple)
        for i, part in enumerate(value):
            for new in with_one_integer_changed(part, change):
                yield build((*value[:i], new, *value[i + 1 :]))


@pytest.mark.parametrize("change", [float, numpy.int64, bool, Fraction, Decimal, Whole])
def test_every_number_must_be_a_python_integer(change):
    tried = 0
    for name in "theorem1", "example3", "parity_odd", "two_chains", "binary_trees":
        for roots in Roots:
            certificate = prove(case(name), roots).certificate
            assert verify(case(name), certificate)
            for altered in with_one_integer_changed(certificate, change):
                assert "must be an integer" in verify(case(name), altered).fault
                tried += 1
    assert tried > 20


def test_rounding_and_overflow_prove_nothing():
    rounded = Bound(Potential({"p": 1e30, "p'": 1e30, "q": -1}, {}), ())
    assert "float" in verify(THEOREM, feasible(Roots.SINGLE, rounded)).fault
    assert "int64" in verify(THEOREM, feasible(Roots.MULTI, Rank(numpy.int64(2**62), {}))).fault


def test_a_mapping_is_read_once():
    class Changing(Mapping):
        calls = 0

        def __getitem__(self, state):
            self.calls += 1
            return -(10**self.calls)

        def __iter__(self):
            return iter(["p", "p'", "q"])

        def __len__(self):
            return 3

    assert not verify(THEOREM, feasible(Roots.MULTI, Rank(1, Changing())))


def test_text_counts_for_its_letters_alone():
    run = FiringSequence((PlainRule((), (Lying("p"),)), PlainRule((Lying("q"),), ())))
    assert not verify(THEOREM, Certificate(Roots.SINGLE, Claim.NONEMPTY, run))
    assert not verify(THEOREM, Certificate(Roots.SINGLE, Lying("nonempty"), SMALLEST))


def test_plain_words_and_lists_will_do_but_no_iterator():
    rules = [list(map(list, rule)) for rule in SMALLEST.rules]
    assert verify(THEOREM, Certificate("single", "nonempty", FiringSequence(rules)))
    assert not verify(THEOREM, Certificate("single", "nonempty", FiringSequence(iter(rules))))
    assert not verify(THEOREM, Certificate("single", "true", FiringSequence(rules)))
