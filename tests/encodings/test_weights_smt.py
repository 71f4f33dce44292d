from fractions import Fraction
from math import prod

from hypothesis import given
from hypothesis import strategies as st

from dagmata.backends.reals import solve_reals
from dagmata.core.limits import Budget
from dagmata_encodings.weights_smt import Atom, real_script, symbol

fractions = st.fractions(-3, 3, max_denominator=4)
monomials = st.tuples(st.integers(0, 40), st.integers(0, 6)).map(
    lambda n: (0,) * n[0] + (1,) * n[1]
)


@given(st.dictionaries(monomials, fractions, max_size=4), fractions, fractions)
def test_a_script_evaluates_its_polynomial(terms, x, y):
    pins = [[Atom({(0,): 1}, "=", x)], [Atom({(1,): 1}, "=", y)]]
    script = real_script([*pins, [Atom({**terms, (2,): -1}, "=", 0)]], {})
    value = sum(c * prod((x, y)[variable] for variable in m) for m, c in terms.items())
    assert solve_reals(script, [symbol(2)], Budget()) == [value]


def test_one_atom_of_a_clause_is_enough():
    sign = [Atom({(0,): 1}, "<", -1), Atom({(0,): 1}, ">", 1)]
    assert solve_reals(real_script([sign, [Atom({(0,): 1}, "=", 2)]], {}), [], Budget()) == []
    assert solve_reals(real_script([sign, [Atom({(0,): 1}, "=", 0)]], {}), [], Budget()) is None


def test_the_text_is_stable_and_names_stay_comments():
    atom = Atom({(0,) * 9: Fraction(1, 3), (): 1}, "<=", 2, "a\n(assert false)")
    assert real_script([[atom]], {0: "t|1"}, ["why"]) == (
        "; why\n(set-logic QF_NRA)\n(declare-const x0 Real) ; t|1\n; a\\n(assert false)\n"
        "(assert (let ((x0_5 (* x0 x0 x0 x0 x0))) (let ((x0_9 (* x0 x0 x0 x0 x0_5))) "
        "(<= (+ 1 (* (/ 1 3) x0_9)) 2))))\n(check-sat)\n"
    )


def test_a_script_grows_with_the_terms_and_not_with_their_degrees():
    atom = Atom({(0,) * n: 1 for n in range(1, 501)}, "=", 1)
    assert len(real_script([[atom]], {})) < 20_000
