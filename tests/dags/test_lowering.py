"""The lowering against brute force. The checker trusts it, so no certificate can show it wrong."""

from collections import Counter
from itertools import combinations_with_replacement, product
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagmata import Automaton, Graph, LabelClass, Transition
from dagmata.core.limits import Budget
from dagmata.dags.lowering import paths
from dagmata.dags.lowering.labels import can_stretch, may_be_endless
from dagmata.dags.lowering.lowered import Lowering
from dagmata.dags.lowering.paths import PlainRule, covering_rules, is_link, is_spelled_out
from dagmata.dags.lowering.restrictions import low_degree_rules, on_common_states, positive_part
from tests.oracles.runs import brute_runs, serving, side_weight
from tests.strategies import automata, queries

MOST = 4
SIDES = [side for n in range(MOST + 1) for side in combinations_with_replacement("pq", n)]
NODES = [PlainRule(*sides) for sides in product(SIDES, repeat=2) if sum(map(len, sides)) <= MOST]
STARRED = automata("starred", most_states=2, most_nodes=4)


def allows(t, node):
    sides = (node.inputs, t.inputs, t.more_inputs), (node.outputs, t.outputs, t.more_outputs)
    return all(side_weight(Counter(seen), *side) is not None for seen, *side in sides)


def spelled_nodes(rules):
    """Follow every path of rules, and return the small nodes that they contract to."""
    nodes, pending, seen = set(), [(None, PlainRule((), ()), False)], set()
    for link, node, is_root in pending:
        for rule in rules:
            if next(filter(is_link, rule.inputs), None) == link:
                sides = ([q for q in side if not is_link(q)] for side in rule)
                grown = PlainRule(
                    *(tuple(sorted([*a, *b])) for a, b in zip(node, sides, strict=True))
                )
                place = next(filter(is_link, rule.outputs), None), grown, is_root or not rule.inputs
                if grown in NODES and place not in seen:
                    seen.add(place)
                    if place[0]:
                        pending.append(place)
                    else:
                        assert place[2] == (not grown.inputs), "just the roots have a root's path"
                        nodes.add(grown)
    return nodes


@pytest.mark.parametrize("longest", [1, paths.LONGEST_CHAIN])
@settings(max_examples=30)
@given(STARRED)
def test_paths_spell_every_node_and_no_other_unless_a_limit_is_dropped(longest, automaton):
    with patch.object(paths, "LONGEST_CHAIN", longest):
        covering = covering_rules(automaton)
        for t in automaton.transitions:
            spelled = spelled_nodes([rule for rule in covering if t in covering[rule]])
            allowed = {node for node in NODES if allows(t, node)}
            assert spelled == allowed if is_spelled_out(t) else spelled >= allowed


@settings(max_examples=30)
@given(STARRED)
def test_the_way_back_finds_the_transitions_that_allow_a_node(automaton):
    lowering = Lowering(automaton)
    for node in NODES:
        expected = [i for i, t in enumerate(automaton.transitions) if allows(t, node)]
        assert (lowering.positions(node), lowering.allows(node)) == (expected, bool(expected))


@settings(max_examples=20)
@given(STARRED)
def test_restrictions_hold_only_nodes_that_are_allowed(automaton):
    allowed = {n for n in NODES if any(allows(t, n) for t in automaton.transitions)}
    lowest = next(low_degree_rules(automaton.transitions, Budget()))
    assert set(lowest) == {node for node in allowed if len(node.inputs + node.outputs) <= 3}
    assert set(next(low_degree_rules(on_common_states(automaton, 1), Budget()))) <= allowed


@pytest.mark.parametrize("variant", ["starred", "classes"])
@settings(max_examples=30)
@given(data=st.data())
def test_the_positive_part_has_the_runs_of_positive_weight(variant, data):
    automaton, graph, _ = data.draw(queries(variant))
    part = positive_part(automaton, Budget())
    positive = {run: weight for run, weight, _ in brute_runs(automaton, graph) if weight}
    assert {run: weight for run, weight, _ in brute_runs(part, graph)} == positive


WILDCARDS = st.lists(st.sampled_from(["x", "y", "*", "?", "[xy]", "[!x]"]), min_size=1, max_size=2)
PATTERNS = st.lists(WILDCARDS.map("".join), min_size=1, max_size=2).map(tuple)


@settings(max_examples=40)
@given(st.lists(PATTERNS, min_size=1, max_size=2), st.sets(st.sampled_from(["x", "xxxxxx"])))
def test_classes_are_endless_or_finite_only_where_they_are_said_to_be(patterns, listed):
    classes = [LabelClass(f"c{i}", frozenset(listed), (p,)) for i, p in enumerate(patterns)]
    names = [*(group.name for group in classes), "*"]
    automaton = Automaton([Transition([], n, [], by_class=True) for n in names], classes=classes)
    lowering = Lowering(automaton)
    for position, t in enumerate(automaton.transitions):
        if t.label in lowering.samples:
            assert brute_runs(automaton, Graph([lowering.label(t)], []))[0][2] == [{position: 1}]
    for first, n, last in product(["", "y"], range(1, 11), ["", "y", "z"]):
        label = first + "x" * n + last
        (position,) = serving(automaton, label)
        if len(label) > 2 and label not in listed:
            assert may_be_endless(automaton, automaton.transitions[position])
        if can_stretch(automaton, label):
            assert serving(automaton, first + "x" * (n + 20) + last) == [position]
