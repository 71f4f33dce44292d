"""A kernel gives the same bytes as plain Python and compiled, and is compiled only if that pays."""

import copy
import math
import os
import subprocess
import sys
from collections import Counter
from itertools import islice

import numpy as np
import pytest

import dagmata
from dagmata.core.interpreter import attempt, counting, meter
from dagmata.core.kernels import Kernel
from dagmata.grammars.parsing.options import Decoder
from tests.paths import EXAMPLES

SCRIPT = """
import sys
import numpy as np
from dagmata.learning.simd import kernel
import callee

@kernel
def add_up(sums, turns):
    for turn in range(turns):
        sums[0] += callee.step()

sums = np.zeros(1)
for _ in range(int(sys.argv[1])):
    add_up(sums, int(sys.argv[2]))
print(int(sums[0]), "compiled" if add_up._is_compiled else "plain", "numba" in sys.modules)
"""
CALLEE = "from dagmata.learning.simd import kernel\n@kernel\ndef step():\n    return {}\n"


def as_bytes(value):
    if isinstance(value, tuple):
        return list(map(as_bytes, value))
    return value.tobytes() if isinstance(value, np.ndarray) else value


@pytest.fixture
def compared(monkeypatch):
    """Run some calls of each kernel both ways, and count them by name."""
    seen, plain_call = Counter(), Kernel.__call__

    def call(self, *arguments):
        if meter.is_running:
            return plain_call(self, *arguments)
        name = f"{self.__module__.rpartition('.')[2]}.{self.__name__}"
        seen[name] += 1
        if seen[name].bit_count() > 1 and seen[name] > 8:
            return self._compiled(*arguments)
        copies = copy.deepcopy(arguments)
        plain = attempt(self._interpreted, copies, 10**9)
        result = self._compiled(*arguments)
        assert plain.finished, name
        assert as_bytes((plain.result, copies)) == as_bytes((result, arguments)), name
        return result

    monkeypatch.setattr(Kernel, "__call__", call)
    return seen


def test_the_kernels_of_trees_agree(compared):
    trees = list(dagmata.read_trees(EXAMPLES / "harbour.mrg"))
    for exact in False, True:
        dagmata.train(trees, 1, dagmata.Settings(exact=exact))
    model = dagmata.train(trees, 2)
    for decoder in Decoder:
        dagmata.Parser(model, decoder=decoder).parse(trees[0].tokens * 3)
        dagmata.Parser(model, decoder=decoder).parse(trees[1].tokens)
    assert len(compared) >= 12


def test_rules_of_any_rank_agree(compared, tmp_path):
    (tmp_path / "g.rtg").write_text("q\nq -> f(q q q) # 0.3\nq -> g(q) # 0.3\nq -> a # 0.4\n")
    (tmp_path / "t.trees").write_text("f(g(a) a f(a a g(a)))\ng(a)\n")
    trees = list(dagmata.read_trees(tmp_path / "t.trees"))
    dagmata.em(dagmata.load_grammar(tmp_path / "g.rtg"), trees, 2)
    assert len(compared) >= 3


def test_the_kernels_of_graphs_agree(compared):
    graphs = list(islice(dagmata.read_graphs(EXAMPLES / "harbour-log.amr"), 9))
    model = dagmata.train_graph_model(graphs[:3])
    list(model.score_all(graphs))
    list(model.sample(2))
    assert {"walk._walk", "mixer._descend", "pointers._choose"} <= compared.keys()


def logarithms(numbers):
    for place in range(len(numbers)):
        numbers[place] = math.log(numbers[place])


def squares(numbers):
    for place in range(len(numbers)):
        for _ in range(10):
            numbers[place] *= numbers[place]


@pytest.mark.parametrize(
    ("function", "numbers", "turns"),
    [
        (logarithms, np.array([2.0, 3.0, 0.0]), 100),
        (squares, np.array([1, 3], np.uint32), 100),
        (squares, np.full(20, 0.5), 100),
    ],
    ids=["no logarithm", "overflow", "too long"],
)
def test_an_attempt_that_fails_leaves_no_trace(function, numbers, turns):
    before = numbers.copy()
    assert not attempt(counting(function), (numbers,), turns).finished
    assert np.array_equal(numbers, before)


def test_a_long_loop_is_given_up_early():
    tried = attempt(counting(squares), (np.ones(10_000),), 100_000)
    assert not tried.finished
    assert tried.turns < 20_000


@pytest.fixture
def script(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))

    def run(calls, turns):
        command = [sys.executable, "-B", tmp_path / "script.py", str(calls), str(turns)]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output(command, env=environment, text=True).split()

    return run


def test_work_adds_up_over_runs_until_compiling_pays(script):
    assert script(10, 1000) == ["10000", "plain", "False"]
    assert script(121, 1000) == ["121000", "plain", "True"]
    assert ["121000", "compiled", "True"] in (script(121, 1000) for _ in range(3))


def test_an_edit_to_a_callee_is_noticed(script, tmp_path):
    assert script(1, 10**7) == [str(10**7), "compiled", "True"]
    (tmp_path / "callee.py").write_text(CALLEE.format(2))
    assert script(1, 10**7) == [str(2 * 10**7), "compiled", "True"]
