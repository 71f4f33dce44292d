import math
from collections import Counter
from itertools import islice

import pytest
from hypothesis import given

from dagmata import InputError, TooCostlyError, best_derivations, parse_grammar, sample_derivations
from tests.oracles import grammars as oracle


def heavier_than(grammar, least):
    """The weights of all derivations above a bound, by expanding the leftmost state."""
    found, agenda = [], [(1.0, (grammar.start,))]
    while agenda:
        weight, states = agenda.pop()
        if not states:
            found.append(weight)
        for rule in grammar.rules if states else ():
            if rule.state == states[0] and weight * rule.weight > least:
                agenda.append((weight * rule.weight, grammar.tails(rule) + states[1:]))
    return sorted(found, reverse=True)


@given(oracle.grammars())
def test_the_k_best_are_the_heaviest_in_order(grammar):
    wanted = heavier_than(grammar, 1.01e-3)
    best = best_derivations(grammar, len(wanted) + 1)
    weights = [math.exp(each.log_weight) for each in best]
    assert weights[: len(wanted)] == pytest.approx(wanted)
    assert all(weight <= 1.01e-3 for weight in weights[len(wanted) :])


@given(oracle.grammars_with_corpora())
def test_the_derivations_of_one_tree(case):
    grammar, corpus = case
    for tree in corpus:
        best = best_derivations(grammar, 10_000, of=tree)
        wanted = [oracle.derivation_weight(grammar, d) for d in oracle.derivations(grammar, tree)]
        assert {each.tree for each in best} == {tree}
        assert [math.exp(d.log_weight) for d in best] == pytest.approx(sorted(wanted, reverse=True))


def test_weights_above_one_and_cycles():
    grammar = parse_grammar("q\n q -> a # .5\n q -> A(r) # 10\n r -> b # .1\n r -> r\n z -> z # 2")
    assert [str(each.tree) for each in best_derivations(grammar, 3)] == ["(A b)"] * 3
    with pytest.raises(InputError, match="no derivation is the best"):
        best_derivations(parse_grammar("q\n q -> a\n q -> A(q) # 2"))
    assert best_derivations(parse_grammar("q\n q -> A(q)")) == []


def test_samples_follow_the_weights():
    grammar = parse_grammar("q\n q -> a # 3\n q -> A(q) # 1\n q -> B(dead)\n dead -> B(dead)")
    drawn = Counter(str(each.tree) for each in islice(sample_derivations(grammar), 4000))
    assert [drawn["a"], drawn["(A a)"]] == pytest.approx([3000, 750], rel=0.1)


def test_a_sample_that_never_ends_is_stopped():
    grammar = parse_grammar("q\n q -> A(q q) # 1\n q -> a # 1e-9")
    with pytest.raises(TooCostlyError):
        next(sample_derivations(grammar, max_rules=1000))
