import os
import subprocess
import sys

import pytest

SCRIPT = """
import ctypes
import scipy.optimize
from dagmata.backends.cones import ConeSolver
from dagmata.core.limits import Budget

solve, printf = scipy.optimize.linprog, ctypes.CDLL(None).printf

def noisy(*arguments, **options):
    calls.append(printf(b"noise"))
    return solve(*arguments, **options)

calls, scipy.optimize.linprog = [], noisy
printf(b"before ")
ConeSolver().cheap_point([1.0] * 300, [{0: 1, 1: -50}], [{1: 1}], Budget())
printf(b"after %d", len(calls))
"""


@pytest.mark.skipif(os.name != "posix", reason="calls the C library by its POSIX name")
def test_what_highs_prints_is_dropped_and_nothing_else():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, check=True)
    assert done.stdout == b"before after 2"
