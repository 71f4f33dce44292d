"""Tree grammars by brute force, and strategies that draw small ones."""

import math
from collections import Counter
from itertools import product

from hypothesis import strategies as st

from dagmata import Grammar, Rule, Tree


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


def rule_counts(grammar, corpus):
    counts = Counter()
    for tree, count in corpus.items():
        whole = weight(grammar, tree)
        for derivation in derivations(grammar, tree):
            for number in derivation:
                counts[number] += count * derivation_weight(grammar, derivation) / whole
    return counts


def em_update(grammar, corpus):
    counts, totals = rule_counts(grammar, corpus), Counter()
    for number, count in counts.items():
        totals[grammar.rules[number].state] += count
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
    trees = draw(st.lists(trees_of(grammar), min_size=1, max_size=5))
    return grammar, {tree: draw(st.sampled_from([0.5, 1, 3])) for tree in trees}


@st.composite
def trees_of(draw, grammar):
    """A tree of one of the grammars above. After a few free choices, it takes the shortest way."""
    free = draw(st.integers(0, 4))

    def expand(label, children):
        nonlocal free
        if children or label not in grammar.states:
            return Tree.of(label, *children)
        rules = [rule for rule in grammar.rules if rule.state == label]
        free -= 1
        rule = draw(st.sampled_from(rules)) if free >= 0 else rules[-1 if label == "s" else 0]
        return rule.tree.fold(expand)

    return expand(grammar.start, [])
