"""Real banks, where they are at hand."""

import pytest

import dagmata

CYCLIC = [f"lpp_1943.{number}" for number in (231, 283, 611, 1196, 1209)]


@pytest.fixture(scope="module")
def bank(shared):
    return list(dagmata.read_graphs(shared / "data/amr/amr-bank-struct-v3.0.txt"))


@pytest.fixture(scope="module")
def induced(bank):
    with pytest.warns(UserWarning, match="cyclic"):
        return dagmata.induce(bank)


@pytest.fixture(scope="module")
def split(shared):
    return dagmata.load_automaton(shared / "workloads/prince-k4.dga")


def test_induction_finds_the_reference_transitions(shared, induced):
    reference = dagmata.load_automaton(shared / "workloads/prince-k1.dga")
    assert {t.rule for t in induced.transitions} == {t.rule for t in reference.transitions}


@pytest.mark.parametrize("engine", list(dagmata.Engine))
@pytest.mark.parametrize("automaton", ["induced", "split"])
def test_every_acyclic_graph_is_accepted(request, bank, automaton, engine):
    results = dagmata.recognize_all(request.getfixturevalue(automaton), bank, engine=engine)
    rejected = {result.id: result.explain().cause for result in results if not result}
    assert rejected == dict.fromkeys(CYCLIC, "cycle")


def test_run_counts_are_exact(shared, bank, split):
    rows = (shared / "workloads/prince-k4.runs.tsv").read_text().splitlines()[1:]
    counted = {r.id: str(r.runs) for r in dagmata.weigh_all(split, bank, exact=True) if r.runs}
    assert counted == {name: runs for name, runs in map(str.split, rows) if runs != "0"}


def test_every_cubic_graph_is_decided(shared):
    automaton = dagmata.load_automaton(shared / "workloads/edge-colouring.dga")
    for result in dagmata.recognize_all(
        automaton, dagmata.read_graphs(shared / "workloads/cubic.mrp")
    ):
        assert bool(result) == result.id.startswith(("k33", "random"))


def test_a_generalised_automaton_covers_held_out_graphs_but_not_corrupted_ones(bank):
    automaton = dagmata.induce(bank[:1200], generalize=True, on_cyclic=lambda graph: None)
    found = dagmata.coverage(automaton, bank[1200:])
    assert found.accepted >= 0.8 * found.graphs
    assert found.corrupted_accepted <= 0.45 * found.corrupted


@pytest.fixture(scope="module")
def treebank(shared):
    return list(dagmata.read_graphs(shared / "data/ud/en_ewt-ud-dev.conllu"))


@pytest.mark.parametrize("name", ["bank", "treebank"])
def test_half_a_bank_generalises_to_the_other_half(request, name):
    graphs = request.getfixturevalue(name)
    half = len(graphs) // 2
    automaton = dagmata.induce(graphs[:half], generalize=True, allow_cycles=True)
    found = dagmata.coverage(automaton, graphs[half:], allow_cycles=True)
    assert found.accepted >= 0.8 * len(graphs[half:])


@pytest.mark.parametrize("generalize", [False, True])
def test_every_dependency_graph_is_accepted_with_cycles_allowed(treebank, generalize):
    automaton = dagmata.induce(treebank, generalize=generalize, allow_cycles=True)
    for engine in dagmata.Engine:
        results = dagmata.recognize_all(automaton, treebank, engine=engine, allow_cycles=True)
        assert sum(map(bool, results)) == 2001
