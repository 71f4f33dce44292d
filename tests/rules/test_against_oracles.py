"""Random rules on random graphs: the checker, brute force and the exported automata agree."""

from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dagmata
from dagmata.core.limits import Budget
from dagmata.rules.screen import Screen
from dagmata.rules.sorts import can_be_sorted, sort_conflicts
from dagmata.rules.view import View
from tests.oracles.rules import broken_pairs, passes
from tests.oracles.runs import brute_runs
from tests.rules.rule_files import LABELS, ROLES, role_graphs, rule_documents, rules_from
from tests.strategies import VARIANTS, queries

some_graphs = st.lists(role_graphs(), min_size=3, max_size=3)


def named_pairs(graph, pairs):
    return {(rule, View(graph).name(node)) for rule, node in pairs}


@settings(max_examples=150)
@given(rule_documents(sorts=False), some_graphs)
def test_every_violation_is_found_and_no_other(document, graphs):
    rules = rules_from(document)
    for graph in graphs:
        found = dagmata.check(rules, graph, repairs=0).violations
        [expected] = broken_pairs(document, graph)
        assert {(each.rule, each.nodes[0]) for each in found} == named_pairs(graph, expected)


@settings(max_examples=120)
@given(rule_documents(most_rules=4), some_graphs)
def test_sorts_are_found_whenever_there_are_some(document, graphs):
    rules = rules_from(document)
    for graph in graphs:
        result = dagmata.check(rules, graph, repairs=0)
        assert bool(result) == passes(document, graph)
        for violation in result.violations:
            # The rules and nodes that it names fail by themselves, under every choice of sorts.
            for failing in broken_pairs(document, graph):
                named = named_pairs(graph, failing)
                assert any(r in violation.rules and n in violation.nodes for r, n in named)


@given(rule_documents(most_rules=4), role_graphs())
def test_conflicts_are_minimal_and_account_for_every_failure(document, graph):
    rules = rules_from(document)
    breaches = Screen(rules).breaches(View(graph), Budget())
    undecided = [breach for breach in breaches if breach.demand.truth is not False]
    conflicts = list(sort_conflicts(undecided, len(rules.sorts), Budget()))
    for conflict in conflicts:
        assert not can_be_sorted(conflict, len(rules.sorts), Budget())
        for fewer in combinations(conflict, len(conflict) - 1):
            assert can_be_sorted(fewer, len(rules.sorts), Budget())
    rest = [breach for breach in undecided if not any(breach in each for each in conflicts)]
    assert can_be_sorted(rest, len(rules.sorts), Budget())


@pytest.mark.parametrize("sorts", [False, True])
@given(data=st.data())
def test_an_exported_automaton_accepts_the_graphs_that_pass(sorts, data):
    document = data.draw(rule_documents(sorts, labels_only=True, most_rules=1))
    rules = rules_from(document)
    automaton = dagmata.rule_automaton(rules)
    saved = dagmata.parse_automaton(dagmata.format_automaton(automaton))
    listed = dagmata.rule_automaton(rules, labels=LABELS + [f":{role}" for role in ROLES])
    for graph in data.draw(some_graphs):
        expected = passes(document, graph)
        assert bool(dagmata.check(rules, graph, repairs=0)) == expected
        has_only_roles = len(graph.edges) == 2 * len(graph.role_nodes)
        for each in (saved, listed) if has_only_roles else (saved,):
            assert bool(dagmata.recognize(each, graph, engine="sat", allow_cycles=True)) == expected


def repaired(graph, repair):
    """Yield the graphs that a repair can mean: constants and parallel edges share their names."""
    view = View(graph)
    results = [list(graph.labels)]
    for edit in repair.edits:
        nodes = graph.role_nodes if edit.what == "role" else view.nodes
        ends = graph.role_ends if edit.what == "role" else lambda node: [node]
        places = [n for n in nodes if tuple(map(view.name, ends(n))) == edit.nodes]
        results = [
            [*labels[:n], edit.new, *labels[n + 1 :]]
            for labels in results
            for n in places
            if labels[n] == edit.old
        ]
    return map(graph.relabelled, results)


@pytest.mark.parametrize("sorts", [False, True])
@given(data=st.data())
def test_a_repair_mends_its_violation_and_breaks_nothing(sorts, data):
    document = data.draw(rule_documents(sorts))
    rules = rules_from(document)
    for graph in data.draw(some_graphs):
        violations = dagmata.check(rules, graph).violations
        for violation in violations:
            assert len({len(repair.edits) for repair in violation.repairs}) <= 1
            for repair in violation.repairs:
                meant = list(repaired(graph, repair))
                if len(violations) == 1:
                    assert any(passes(document, each) for each in meant)
                elif not sorts:
                    [before] = broken_pairs(document, graph)
                    assert any(broken_pairs(document, each)[0] <= before for each in meant)


@pytest.mark.parametrize("variant", VARIANTS)
@settings(max_examples=30)
@given(data=st.data())
def test_an_automaton_blames_the_fewest_nodes(variant, data):
    automaton, graph, options = data.draw(queries(variant))
    del options["pins"]
    result = dagmata.check(automaton, graph, **options)
    assert bool(result) == bool(brute_runs(automaton, graph, **options))
    if automaton.is_planar or not automaton.states:
        return
    shapes = ("cycle", "roots", "disconnected")
    blamed = [v for v in result.violations if v.rule not in shapes]
    nodes = set(range(len(graph.labels)))

    def has_run_without(culprits, graph=graph):
        return brute_runs(automaton, graph, allow_cycles=True, only_nodes=nodes - set(culprits))

    culprits = {int(violation.nodes[0]) for violation in blamed}
    assert has_run_without(culprits)
    assert not culprits or not any(map(has_run_without, combinations(nodes, len(culprits) - 1)))
    for violation in blamed:
        for [edit] in (repair.edits for repair in violation.repairs):
            node = int(edit.nodes[0])
            labels = (*graph.labels[:node], edit.new, *graph.labels[node + 1 :])
            assert has_run_without(culprits - {node}, replace(graph, labels=labels))
