"""The exported formulas, read back by the solvers' own parsers."""

import json
import os
import re
import shutil
import subprocess
import sys
from itertools import combinations

import pytest
import z3
from hypothesis import given
from hypothesis import strategies as st
from pysat.formula import CNF
from pysat.solvers import Glucose4

import dagmata
from dagmata import encode, parse_automaton
from dagmata_encodings.cnf import Formula
from tests.oracles.runs import brute_runs
from tests.paths import EXAMPLES, ROOT
from tests.runs import builders
from tests.strategies import VARIANTS, queries

GOLDEN = ROOT / "tests" / "data" / "golden"
MULTISET_VARIANTS = [variant for variant in VARIANTS if "planar" not in variant]


def all_models(clauses, variables):
    """Every assignment to all the variables, the auxiliary ones too."""
    mentions = [[v, -v] for v in range(1, variables + 1)]
    with Glucose4(bootstrap_with=[*mentions, *map(list, clauses)]) as solver:
        while solver.solve():
            model = solver.get_model() or []
            yield model
            solver.add_clause([-literal for literal in model])


def run_of(true_names, legend):
    return tuple(state for _, state in sorted(legend[n] for n in true_names if n in legend))


def dimacs_runs(encoded):
    variables = int(re.search(r"^p cnf (\d+)", encoded.text, re.MULTILINE)[1])
    models = all_models(CNF(from_string=encoded.text).clauses, variables)
    return sorted(run_of(model, encoded.legend) for model in models)


def smtlib_runs(encoded):
    solver = z3.SimpleSolver()
    solver.from_string(encoded.text)
    names = re.findall(r"^\(declare-const (\S+) Bool", encoded.text, re.MULTILINE)
    runs = []
    while solver.check() == z3.sat:
        values = {name: solver.model().eval(z3.Bool(name), True) for name in names}
        runs.append(run_of([name for name in names if z3.is_true(values[name])], encoded.legend))
        solver.add(z3.Or([z3.Bool(name) != value for name, value in values.items()]))
    return sorted(runs)


@pytest.mark.parametrize("variant", MULTISET_VARIANTS)
@pytest.mark.parametrize(
    ("language", "runs_of"), [("dimacs", dimacs_runs), ("smtlib", smtlib_runs)]
)
@given(data=st.data())
def test_models_match_runs_one_to_one(variant, language, runs_of, data):
    automaton, graph, arguments = data.draw(queries(variant))
    expected = sorted(states for states, _, _ in brute_runs(automaton, graph, **arguments))
    assert runs_of(encode(automaton, graph, language, **arguments)) == expected


@given(queries("planar"))
def test_planar_formulas_have_the_runs_of_brute_force(query):
    automaton, graph, arguments = query
    expected = sorted(states for states, _, _ in brute_runs(automaton, graph, **arguments))
    assert set(smtlib_runs(encode(automaton, graph, "smtlib", **arguments))) == set(expected)
    with Glucose4(CNF(from_string=encode(automaton, graph, **arguments).text)) as solver:
        assert solver.solve() == bool(expected)


def test_wide_domains_keep_models_one_to_one():
    automaton = parse_automaton(
        "".join(f"{{}} -[r]-> {{q{i}}}\n{{q{i}}} -[l]-> {{}}\n" for i in range(12))
    )
    expected = sorted((state,) for state in automaton.states)
    assert dimacs_runs(encode(automaton, builders.star(1))) == expected
    assert smtlib_runs(encode(automaton, builders.star(1), "smtlib")) == expected


@given(st.integers(1, 7), st.integers(1, 8))
def test_a_counter_is_a_function_of_its_inputs(size, cap):
    formula = Formula()
    inputs = [formula.fresh() for _ in range(size)]
    outputs = formula.counter(inputs, cap)
    models = list(all_models(formula.clauses, formula.variables))
    assert len(models) == 2**size
    for model in models:
        total = len(set(inputs) & set(model))
        assert [x in model for x in outputs] == [total > n for n in range(min(size, cap))]


@given(st.integers(1, 8), st.integers(1, 8))
def test_a_binary_sum_is_a_function_of_its_inputs(size, bound):
    formula = Formula()
    inputs = [formula.fresh() for _ in range(size)]
    enough = formula.reaches(formula.binary_sum(inputs), min(bound, size))
    models = list(all_models(formula.clauses, formula.variables))
    assert len(models) == 2**size
    for model in models:
        assert (enough in model) == (len(set(inputs) & set(model)) >= min(bound, size))


def golden_queries():
    nested = builders.example_graphs("example2.mrp")["nested"]
    k4 = dagmata.Graph("xxxx", list(combinations(range(4), 2)), "k4")
    starred = parse_automaton("{} -[r]-> {p+, q{0,2}}\n{p} -[l]-> {}\n{q} -[l]-> {}")
    return {
        "example1": (builders.example("example1"), nested),
        "planar": (builders.example("example6"), nested),
        "colouring": (builders.COLOURING, k4),
        "counted": (builders.star_automaton((3, 2)), builders.star(5)),
        "starred": (starred, builders.star(4)),
    }


@pytest.mark.parametrize("name", golden_queries())
@pytest.mark.parametrize(("language", "suffix"), [("dimacs", ".cnf"), ("smtlib", ".smt2")])
def test_formulas_match_their_golden_files(name, language, suffix):
    text = encode(*golden_queries()[name], language).text
    if os.environ.get("UPDATE_GOLDEN"):
        (GOLDEN / (name + suffix)).write_text(text)
    assert text == (GOLDEN / (name + suffix)).read_text()


@pytest.mark.skipif(not shutil.which("cvc5"), reason="cvc5 is not installed")
@pytest.mark.parametrize("name", golden_queries())
def test_another_solver_reads_the_smtlib_strictly(name):
    command = ["cvc5", "--strict-parsing", GOLDEN / f"{name}.smt2"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "sat\n"


def test_formulas_do_not_depend_on_the_hash_seed():
    command = [sys.executable, "-m", "dagmata", "encode", EXAMPLES / "unbounded.dga"]
    command += [EXAMPLES / "example2.mrp", "--id", "nested"]
    outputs = {
        subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize(
    ("counts", "most_clauses", "most_characters"),
    [
        ((19,), 100, 3000),
        ((10, 9), 1200, 7000),
        ((1,) * 19, 2300, 50_000),
        ((500, 500), 40_000, 400_000),
        ((50, 50), 24_000, 40_000),
    ],
)
def test_high_degrees_stay_within_their_size_budgets(counts, most_clauses, most_characters):
    query = builders.star_automaton(counts), builders.star(sum(counts))
    assert len(CNF(from_string=encode(*query).text).clauses) <= most_clauses
    assert len(encode(*query, "smtlib").text) <= most_characters


def test_formulas_grow_linearly_with_the_graph():
    for petals in 5, 50:
        text = encode(builders.COLOURING, builders.flower_snark(petals)).text
        assert len(CNF(from_string=text).clauses) <= 22 * 4 * petals


def test_names_stay_inside_comments():
    state, name = '|"é;\\', "x\n(assert false)\r1 0"
    automaton = dagmata.Automaton(
        [dagmata.Transition([], "a", [state]), dagmata.Transition([state], "e", [])]
    )
    graph = dagmata.Graph("ae", [(0, 1)], name, [name, name])
    assert smtlib_runs(encode(automaton, graph, "smtlib")) == [(state,)]
    assert dimacs_runs(encode(automaton, graph)) == [(state,)]
    assert f"c var 1 edge 0 state {json.dumps(state)}\n" in encode(automaton, graph).text
