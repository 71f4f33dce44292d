import math
import random
import re
from itertools import pairwise

import pytest
from hypothesis import given

import dagmata
from dagmata import Grammar, InputError, Rule, Tree, em, parse_grammar, parse_tree, score, score_all
from dagmata.grammars.operations.likelihood import TreeLikelihood
from dagmata.grammars.operations.matching import Matcher
from dagmata.grammars.tables import tabulate, tabulate_compactly
from tests.oracles import grammars as oracle


@given(oracle.grammars_with_corpora(), oracle.grammars_with_corpora())
def test_score_sums_every_derivation(case, other):
    grammar, trees = case[0], [*case[1], *other[1]]
    weights = [math.exp(log_weight) for log_weight in score_all(grammar, trees)]
    assert weights == pytest.approx([oracle.weight(grammar, t) for t in trees], rel=1e-11, abs=0)


@given(oracle.grammars_with_corpora())
def test_an_update_equals_counting_over_every_derivation(case):
    weights = [rule.weight for rule in em(*case, 1).grammar.rules]
    assert weights == pytest.approx(oracle.em_update(*case))


@given(oracle.grammars_with_corpora())
def test_em_never_lowers_the_likelihood(case):
    estimate = em(*case, 6)
    assert estimate.grammar.is_proper
    assert len(estimate.log_likelihoods) == 7
    assert all(after >= before - 1e-10 for before, after in pairwise(estimate.log_likelihoods))


@given(oracle.grammars_with_corpora())
def test_the_dag_automaton_gives_the_same_weight(case):
    grammar, corpus = case
    automaton = dagmata.grammar_to_automaton(grammar)
    mirrored = [tree.fold(lambda label, below: Tree.of(label, *below[::-1])) for tree in corpus]
    for tree in [*corpus, *mirrored][::3]:
        weight = dagmata.weigh(automaton, dagmata.tree_to_graph(tree), exact=True).weight
        assert float(weight) == pytest.approx(math.exp(score(grammar, tree)), rel=1e-11, abs=0)


def test_cycles_of_chain_rules_are_summed_and_trained():
    grammar = parse_grammar("q\n q -> r # .5\n q -> a # .5\n r -> q # .5\n r -> b # .5")
    a, b = Tree.of("a"), Tree.of("b")
    assert [math.exp(x) for x in score_all(grammar, [a, b])] == pytest.approx([2 / 3, 1 / 3])
    weighed = dagmata.weigh(dagmata.grammar_to_automaton(grammar), dagmata.Graph(["a"]), exact=True)
    assert weighed.weight * 3 == 2
    # A derivation of "a" goes round the cycle 1/3 times on average.
    weights = [rule.weight for rule in em(grammar, [a], 1).grammar.rules]
    assert weights == pytest.approx([1 / 4, 3 / 4, 1, 0])


def test_a_heavy_cycle_is_refused_only_if_it_derives_something():
    with pytest.raises(InputError, match="infinitely"):
        score(parse_grammar("q\n q -> q\n q -> a"), Tree.of("a"))
    for rest in ("q -> r\n r -> r", "r -> r\n r -> b"):
        grammar = parse_grammar(f"q\n q -> a\n {rest}")
        assert score(grammar, Tree.of("a")) == 0
        automaton = dagmata.grammar_to_automaton(grammar)
        assert dagmata.weigh(automaton, dagmata.Graph(["a"]), exact=True).weight == 1


def test_a_shared_scale_loses_no_tree():
    rules = "s\n s -> S(q)\n p -> A(p)\n p -> a\n q -> A(q) # 1e-9\n q -> a\n"
    large = parse_grammar(rules + "".join(f"z -> w{n}\n" for n in range(5000)))
    tree = Tree(("S", *"A" * 50, "a"), (1,) * 51 + (0,))
    assert score(large, tree) == pytest.approx(50 * math.log(1e-9))
    with pytest.raises(dagmata.TooCostlyError, match="share a scale"):
        dagmata.merge_losses(parse_grammar(rules), [("p", "q")], [tree])


def test_em_at_the_edge_of_floats_is_right_or_refused():
    a, b = Tree.of("a"), Tree.of("b")
    with pytest.raises(dagmata.TooCostlyError):
        em(parse_grammar("q\n q -> a # 1e-300\n q -> b"), [a, b], 1)
    history = em(parse_grammar("q\n q -> a\n q -> b"), {a: 1e-260, b: 1}, 2).log_likelihoods
    assert history[1:] == pytest.approx((0, 0))


def test_chains_too_light_for_floats_do_not_read_as_no_derivation():
    grammar = parse_grammar("q\n q -> r # 1e-200\n r -> s # 1e-200\n s -> a")
    with pytest.raises(dagmata.TooCostlyError):
        score(grammar, Tree.of("a"))


def test_deep_and_wide_trees_do_not_underflow():
    grammar = parse_grammar("q\n q -> A(q) # 1e-9\n q -> b\n r -> A(r)\n r -> b")
    deep = Tree(("A",) * 5000 + ("b",), (1,) * 5000 + (0,))
    assert score(grammar, deep) == pytest.approx(5000 * math.log(1e-9))
    assert em(grammar, [deep], 1).grammar.rules[0].weight == pytest.approx(5000 / 5001)
    wide = parse_grammar(f"s\n s -> A({'q ' * 1500})\n q -> b # 0.01\n q -> c # 0.99")
    assert em(wide, [Tree.of("A", *"b" * 1500)], 1).log_likelihoods == pytest.approx(
        (1500 * math.log(0.01), 0)
    )


def test_a_large_split_grammar_scores_as_its_source():
    grammar = parse_grammar("s\n s -> S(q q)\n q -> A(q q) # .3\n q -> b # .7")
    fine = dagmata.split(grammar, {f"q{n}": "q" for n in range(18)}, noise=1)
    tree = parse_tree("S(A(b A(b b)) b)")
    assert len(fine.rules) > 5000
    assert score(fine, tree) == pytest.approx(score(grammar, tree))


def test_a_tree_without_a_derivation_is_reported():
    grammar, trees = parse_grammar("q\n q -> a\n q -> b # 0"), [Tree.of(x) for x in "abc"]
    with pytest.raises(InputError, match="cannot derive b"):
        em(grammar, trees, 1)
    errors = []
    assert em(grammar, trees, 1, on_error=errors.append).log_likelihoods == (0, 0)
    assert len(errors) == 2


@pytest.mark.parametrize("name", ["three", "wrtg2", "wrtg3"])
def test_tiburons_answers(shared, name):
    folder = shared / "data" / "tiburon"
    grammar = dagmata.load_grammar(folder / f"{name}.rtg")
    trees = list(dagmata.read_trees(folder / f"{name}.trees"))
    for path in folder.glob(f"expected/{name}.em?.rtg"):
        trained = em(grammar, trees, int(path.stem[-1])).grammar.without_zero_rules()
        got, wanted = (
            {(rule.state, rule.tree): rule.weight for rule in each.rules}
            for each in (trained, dagmata.load_grammar(path))
        )
        assert got == pytest.approx(wanted, abs=1e-6)
    table = (folder / "expected" / f"{name}.em5.loglik.tsv").read_text().split()[3::2]
    assert em(grammar, trees, 4).log_likelihoods == pytest.approx(
        list(map(float, table)), abs=1e-11
    )

    (path,) = folder.glob(f"expected/{name}.k*.txt")
    listed = sorted((str(tree), tree.count) for tree in dagmata.read_trees(path))
    best = dagmata.best_derivations(grammar, int(re.sub(r"\D", "", path.suffixes[0])))
    found = sorted((str(each.tree), math.exp(each.log_weight)) for each in best)
    assert [text for text, _ in found] == [text for text, _ in listed]
    assert [w for _, w in found] == pytest.approx([w for _, w in listed], abs=1e-6)


def one_symbol_grammar(states, leaves, rules_each):
    """Random rules for one binary symbol; each state also has one of some leaves."""
    choose, names = random.Random(0).choice, [f"q{n}" for n in range(states)]
    rules = [Rule("s", Tree.of("g", name)) for name in names]
    for number, name in enumerate(names):
        rules.append(Rule(name, Tree.of(f"a{number % leaves}"), 0.5))
        pairs = (Tree.of("f", choose(names), choose(names)) for _ in range(rules_each))
        rules += (Rule(name, pair, 0.5 / rules_each) for pair in pairs)
    return Grammar("s", rules)


@pytest.mark.parametrize(("states", "leaves"), [(500, 1), (520, 1), (520, 10), (2000, 1)])
def test_a_dense_grammar_needs_one_edge_a_node_at_any_number_of_states(states, leaves):
    grammar = one_symbol_grammar(states, leaves, 20)
    tree = parse_tree("g(f(f(a0 a0) a0))")
    forest, _ = Matcher(tabulate_compactly(grammar).table.backbone).match([tree], False)
    assert len(forest.head) == len(tree.labels)
    apart = tabulate(grammar).table
    wanted = TreeLikelihood(apart.backbone, [tree]).log_weights(apart)[0]
    assert score(grammar, tree) == pytest.approx(wanted)


def test_many_states_that_seldom_match_get_no_value_at_every_node():
    assert tabulate_compactly(one_symbol_grammar(3000, 3000, 2)).table.sizes.max() == 1
