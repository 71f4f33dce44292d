"""Tree grammars by brute force, and strategies that draw small ones."""

import math
from collections import Counter
from itertools import islice, product

from hypothesis import assume
from hypothesis import strategies as st

from dagmata import Grammar, Rule, Tree, sample_derivations
from dagmata.core.errors import DagmataError


def derivations(grammar, tree, state=None):
    """Every derivation of the tree, as the positions of its rules. Chains must not cycle."""
    state = grammar.start if state is None else state
    return [
        (number, *rest)
        for number, rule in enumerate(grammar.rules)
        if rule.state == state
        for rest in _matches(grammar, rule.tree, tree)
    ]


def _matches(grammar, pattern, tree):
    if not pattern.children and pattern.label in grammar.states:
        return derivations(grammar, tree, pattern.label)
    if (pattern.label, pattern.ranks[0]) != (tree.label, tree.ranks[0]):
        return []
    below = [_matches(grammar, *pair) for pair in zip(pattern.children, tree.children, strict=True)]
    return [sum(parts, ()) for parts in product(*below)]


def derivation_weight(grammar, derivation):
    return math.prod(grammar.rules[number].weight for number in derivation)


def weight(grammar, tree):
    return sum(derivation_weight(grammar, each) for each in derivations(grammar, tree))


def em_update(grammar, corpus):
    counts, totals = Counter(), Counter()
    for tree, count in corpus.items():
        whole = weight(grammar, tree)
        for derivation in derivations(grammar, tree):
            for number in derivation:
                share = count * derivation_weight(grammar, derivation) / whole
                counts[number] += share
                totals[grammar.rules[number].state] += share
    return [
        counts[number] / totals[rule.state] if totals[rule.state] else rule.weight
        for number, rule in enumerate(grammar.rules)
    ]


@st.composite
def grammars(draw, chains=True):
    """Proper, ambiguous grammars with deep right sides, ranks up to 3 and acyclic chain rules."""
    states = ["s", "p", "q", "r"][: draw(st.integers(2, 4))]
    weights = st.sampled_from([0.1, 0.3, 1.0, 2.0])
    leaf = st.sampled_from([*states, *states[1:], "a"])
    child = st.one_of(leaf, leaf, st.builds(Tree.of, st.just("A"), leaf))
    rules = []
    for position, state in enumerate(states):
        if position:
            rules.append(Rule(state, Tree.of(draw(st.sampled_from("ab"))), 3 * draw(weights)))
        for _ in range(draw(st.integers(1, 3))):
            children = draw(st.lists(child, min_size=1, max_size=3))
            rules.append(
                Rule(state, Tree.of(draw(st.sampled_from("AB")), *children), draw(weights))
            )
        if chains and states[position + 1 :] and draw(st.booleans()):
            target = draw(st.sampled_from(states[position + 1 :]))
            rules.append(Rule(state, Tree.of(target), draw(weights)))
    rules.append(Rule("s", Tree.of("B", "p", states[-1]), 2.0))
    return Grammar("s", rules).normalized()


@st.composite
def grammars_with_corpora(draw, chains=True):
    """A grammar, and a mapping from a few of its trees to counts."""
    grammar = draw(grammars(chains))
    corpus = {}
    first = draw(st.integers(0, 1000))
    for seed in range(first, first + 8):
        try:
            (derivation,) = islice(sample_derivations(grammar, seed=seed, max_rules=7), 1)
        except DagmataError:
            continue
        corpus[derivation.tree] = draw(st.sampled_from([0.5, 1, 3]))
    assume(corpus)
    return grammar, corpus
