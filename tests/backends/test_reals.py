import os
import select
import subprocess
import sys

import pytest

# The solver's process inherits one end of a pipe, says through it that it runs, and then solves.
SCRIPT = """
import math, subprocess, sys
from dagmata.backends.reals import solve_reals
from dagmata.core.limits import Budget
from dagmata.language.polynomial import Polynomial
from dagmata.proofs.bounded.conditions import Condition, script_of

run, pipe = subprocess.run, int(sys.argv[1])
announce = f'''
import os, dagmata.backends.reals as reals
solve = reals._solve
reals._solve = lambda *arguments: os.write({pipe}, b"!") and solve(*arguments)
'''
subprocess.run = lambda words, **k: run([*words[:-1], announce + words[-1]], pass_fds=[pipe], **k)
mass = Polynomial.sum(Polynomial.variable(0) ** n * math.factorial(n) for n in range(1, 900))
solve_reals(script_of([Condition(mass, "=", 1)], Budget()), [], Budget())
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_the_solvers_process_ends_when_its_parent_is_killed():
    reading, writing = os.pipe()
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT, str(writing)], pass_fds=[writing]
    ) as parent:
        os.close(writing)
        assert os.read(reading, 1) == b"!"
        parent.kill()
    assert select.select([reading], [], [], 10)[0]
    assert os.read(reading, 1) == b""
    os.close(reading)
