from collections import Counter

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import dagmata
from dagmata import InputError, TooCostlyError, Tree, merge, parse_grammar, score_all, split
from tests.oracles import grammars as oracle


def summed(grammar):
    weights = Counter()
    for rule in grammar.rules:
        weights[rule.state, rule.tree] += rule.weight
    return dict(weights)


def log_likelihood(grammar, corpus):
    return sum(n * x for n, x in zip(corpus.values(), score_all(grammar, corpus), strict=True))


def any_splitter(grammar, data):
    parts = {state: data.draw(st.integers(1, 3)) for state in grammar.states[1:]}
    return {f"{state}{n}": state for state, count in parts.items() for n in range(count)}


@given(oracle.grammars_with_corpora(), st.data())
def test_a_proper_split_keeps_every_trees_probability(case, data):
    grammar, corpus = case
    fine = split(grammar, any_splitter(grammar, data), noise=1)
    assert fine.is_proper
    assert score_all(fine, corpus) == pytest.approx(score_all(grammar, corpus))


@given(oracle.grammars(), st.data())
def test_merge_undoes_split_under_any_distributor(grammar, data):
    splitter = any_splitter(grammar, data)
    shares = {part: data.draw(st.integers(1, 9)) for part in splitter}
    totals = Counter(splitter[part] for part in Counter(shares).elements())
    distributor = {part: share / totals[splitter[part]] for part, share in shares.items()}
    merged = merge(split(grammar, splitter, noise=1), splitter, distributor)
    assert summed(merged) == pytest.approx(summed(grammar))


@given(oracle.grammars_with_corpora())
def test_merging_by_expected_counts_is_an_em_update_and_proper(case):
    grammar, corpus = case
    # Until EM converges, this holds for the weights after an update and the counts before it.
    updated = grammar.with_weights(oracle.em_update(grammar, corpus))
    counts = dagmata.expected_counts(grammar, corpus)
    merger = dict.fromkeys(grammar.states[1:], "all")
    total = sum(counts[state] for state in merger)
    assume(total)
    shares = {state: counts[state] / total for state in merger}
    assert summed(merge(grammar, merger, corpus=corpus)) == pytest.approx(
        summed(merge(grammar, merger, shares))
    )

    pooled = Counter()
    for number, count in oracle.rule_counts(grammar, corpus).items():
        rule = grammar.rules[number]
        labels = tuple(merger.get(label, label) for label in rule.tree.labels)
        whole = total if rule.state in merger else counts[rule.state]
        pooled[merger.get(rule.state, rule.state), Tree(labels, rule.tree.ranks)] += count / whole
    merged = merge(updated, merger, shares)
    assert merged.is_proper
    assert summed(merged.without_zero_rules()) == pytest.approx(dict(pooled))


@given(oracle.grammars_with_corpora())
def test_expected_counts_sum_over_every_derivation(case):
    grammar, corpus = case
    counts = dagmata.expected_counts(grammar, corpus)
    wanted = Counter()
    for number, count in oracle.rule_counts(grammar, corpus).items():
        wanted[grammar.rules[number].state] += count
    assert counts == pytest.approx({state: wanted[state] for state in grammar.states})


@given(st.booleans().flatmap(oracle.grammars_with_corpora), st.integers(0, 2))
def test_the_exact_loss_equals_merging_and_scoring_again(case, updates):
    grammar, corpus = case
    fine = dagmata.em(split(grammar, noise=1), corpus, updates).grammar
    states = fine.states[1:]
    # Halves of one state, and then states that have nothing in common.
    for order in (states, states[1:] + states[:1]):
        pairs = list(zip(order[::2], order[1::2], strict=True))
        merged = (merge(fine, dict.fromkeys(pair, "both"), corpus=corpus) for pair in pairs)
        wanted = [log_likelihood(fine, corpus) - log_likelihood(each, corpus) for each in merged]
        assert dagmata.merge_losses(fine, pairs, corpus) == pytest.approx(wanted, abs=1e-9)


def test_the_approximate_loss_is_exact_only_for_single_occurrences():
    rules = "p -> a # .9\n p -> b # .1\n q -> a # .2\n q -> b # .8"
    grammar = parse_grammar(f"s\n s -> A(p)\n s -> B(q)\n s -> C(p p)\n s -> C(q q)\n {rules}")
    once = {dagmata.parse_tree(text): n for n, text in enumerate(["A(a)", "B(b)", "B(a)"], 1)}
    twice = [dagmata.parse_tree("C(a a)"), dagmata.parse_tree("C(b b)")]

    def losses(corpus):
        return [dagmata.merge_losses(grammar, [("p", "q")], corpus, exact=e)[0] for e in (1, 0)]

    exact, approximate = losses(once)
    assert approximate == pytest.approx(exact)
    # Merging either of two nodes already cuts their tie, so the approximation counts it twice.
    exact, approximate = losses(twice)
    assert approximate == pytest.approx(2 * exact, rel=0.05)


def test_a_split_too_large_is_refused_with_the_remedy():
    with pytest.raises(TooCostlyError, match="binarise"):
        split(parse_grammar(f"s\n s -> A({'q ' * 80})\n q -> b"))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda g: split(g, {"s1": "s", "s2": "s"}), "start state"),
        (lambda g: split(g, {"a": "p"}), "named like"),
        (lambda g: split(g, {"x": "y"}), "not a state"),
        (lambda g: merge(g, {"p": "s"}), "start state"),
        (lambda g: merge(g, {"p": "q"}, {"p": 0.5, "q": 0.6}), "sum to 1"),
        (lambda g: dagmata.merge_losses(g, [("p", "p")], []), "one pair"),
    ],
)
def test_what_is_no_splitter_or_merger_is_refused(call, cause):
    with pytest.raises(InputError, match=cause):
        call(parse_grammar("s\n s -> A(p q)\n p -> a\n q -> b"))
