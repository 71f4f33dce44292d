"""Generalised automata, and the cross-validation that sets their threshold."""

import json
import random

from hypothesis import given
from hypothesis import strategies as st

import dagmata
from dagmata import Graph
from dagmata.dags.definition import node_rules
from dagmata.dags.generalize import Bank, Profiles
from dagmata.dags.induce import edge_states
from tests.strategies import graphs, several

WORDS = ["a", "b", "go-01", '"Ann"', "7", ":)"]


def with_roles(words, arcs):
    labels, edges = list(words), []
    for source, role, target in arcs:
        edges += [(source, len(labels)), (len(labels), target)]
        labels.append(f":{role}")
    return Graph(labels, edges, role_nodes=range(len(words), len(labels)))


def star(top, *roles, leaf="leaf"):
    arcs = [(0, role, node) for node, role in enumerate(roles, 1)]
    return with_roles([top] + [leaf] * len(roles), arcs)


@st.composite
def labelled(draw, words, roles):
    shape = draw(graphs(cyclic=True, most_nodes=3, most_edges=3))
    arcs = [(source, draw(st.sampled_from(roles)), target) for source, target in shape.edges]
    return with_roles(draw(several(words, len(shape.labels))), arcs)


def bank_of(some):
    bank = Bank()
    for graph in some:
        bank.add(node_rules(graph, edge_states(graph)), graph.role_nodes)
    return bank


def accepts(automaton, graph):
    return bool(dagmata.recognize(automaton, graph, allow_cycles=True))


def generalized(bank):
    chosen = []
    automaton = dagmata.induce(bank, generalize=True, on_validated=chosen.append)
    return automaton, *chosen


def random_bank(size, words, roles):
    rng = random.Random(0)
    return [
        star(rng.choice(words), *rng.choices(roles, k=rng.randrange(3)), leaf=f"w{number}")
        for number in range(size)
    ]


@given(
    st.lists(labelled(WORDS, "pq"), min_size=1, max_size=6),
    labelled([*WORDS, "new", "new-01", ":("], "pqr"),
    st.booleans(),
)
def test_plausibility_is_the_highest_threshold_that_accepts(seen, graph, has_rare_role):
    if has_rare_role:
        seen += [star("hub", *"p" * 200), star("a", "z")]
    bank = bank_of(seen)
    profiles = Profiles(bank.graphs)
    [words] = bank_of([graph]).graphs
    score = min(map(profiles.plausibility, words))
    for threshold in score, min(score + 1e-9, 1):
        automaton = profiles.automaton(bank.roles, threshold)
        assert accepts(automaton, graph) == (score >= threshold and score > 0)
        assert all(accepts(automaton, learnt) for learnt in seen)


def test_cross_validation_counts_what_recognition_accepts():
    seen = [star(f"top{n % 7}", *"pqrs"[n % 7 : n % 4], leaf=f"w{n}") for n in range(7, 400)]
    seen = [graph for graph in seen if graph.edges][:97]
    seen[10:10] = [star("top0", *roles) for roles in ("pp", "s", "")]
    _, chosen = generalized(seen)
    accepted = 0
    for block in range(4):
        start, end = len(seen) * block // 4, len(seen) * (block + 1) // 4
        rest = bank_of(seen[:start] + seen[end:])
        automaton = Profiles(rest.graphs).automaton(rest.roles, chosen.threshold)
        accepted += sum(accepts(automaton, graph) for graph in seen[start:end])
    assert 0.95 * len(seen) <= accepted == chosen.accepted < chosen.graphs == len(seen)


def test_a_regular_bank_stays_strict_and_a_drifting_one_does_not():
    def clauses(first, top, role, count):
        return [star(top, role, leaf=f"w{number}") for number in range(first, first + count)]

    regular = sorted(
        clauses(0, "a", "p", 50) + clauses(0, "b", "q", 150), key=lambda g: g.labels[1]
    )
    automaton, strict = generalized(regular)
    assert accepts(automaton, star("a", "p", leaf="new"))
    assert not any(accepts(automaton, star("a", *roles)) for roles in ("q", "pp", "pq", ""))
    automaton, loose = generalized(regular + clauses(200, "b", "p", 50))
    assert loose.threshold < strict.threshold
    assert accepts(automaton, star("a", "q"))


def test_copies_of_graphs_change_nothing():
    bank = random_bank(60, "abc", "pqr")
    assert generalized(bank * 3) == generalized(bank)


def test_a_new_role_goes_where_rare_ones_do():
    bank = [star("a", "p", leaf=f"w{n}") for n in range(600)]
    bank[::120] = [star("b", f"odd{n}") for n in range(5)]
    automaton, _ = generalized(bank)
    assert set(automaton.states) == {"p.in", "p.out", "rare.in", "rare.out"}
    assert accepts(automaton, star("b", "new"))
    assert not accepts(automaton, star("a", "p", "new"))


def test_the_states_stay_few_when_edges_have_no_roles():
    bank = [Graph(["top", f"w{n}"], [(0, 1)]) for n in range(300)]
    automaton, _ = generalized(bank)
    assert len(automaton.states) == 101
    assert all(dagmata.recognize_all(automaton, [*bank, Graph(["top", "new"], [(0, 1)])]))


def test_the_command_says_what_it_chose(cli, tmp_path):
    (tmp_path / "bank.amr").write_text("".join(f"(a / a :mod (w / w{n}))\n" for n in range(8)))
    _, chosen = generalized(dagmata.read_graphs(tmp_path / "bank.amr"))
    query = "induce", tmp_path / "bank.amr", "--generalize", "-o", tmp_path / "a.dga"
    assert f"threshold {chosen.threshold:.2g}, which accepts 8 of 8" in cli(*query).err
    assert json.loads(cli(*query, "--json").out)["cross_validation"] == chosen._asdict()
