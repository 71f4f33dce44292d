from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

from dagmata.mass.brent import find_root


@given(st.floats(1e-6, 0.99), st.floats(0.2, 9), st.floats(1.001, 50))
def test_the_points_tried_are_scipys(root, power, divergence):
    def tried(search):
        points = []

        @cache
        def excess(x):
            points.append(x)
            mass = (x / root) ** power
            return (
                1 if mass > divergence else 0 if abs(mass - 1) < 1e-9 else (mass - 1) / (mass + 1)
            )

        search(excess)
        return points

    expected = tried(lambda f: brentq(f, 0, 1, xtol=1e-300, maxiter=40, disp=False))
    assert tried(lambda f: find_root(f, 0, 1, 40)) == pytest.approx(expected)
