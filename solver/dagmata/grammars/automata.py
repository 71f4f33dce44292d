"""A tree grammar as a DAG automaton, and a tree as a graph."""

from collections import defaultdict
from fractions import Fraction

from dagmata.core.errors import UnsupportedError
from dagmata.core.numbers import to_fraction
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.graph import Graph
from dagmata.dags.transition import Transition
from dagmata.grammars.operations.derivations import without_idle_chains
from dagmata.trees.grammar import Grammar
from dagmata.trees.tree import Tree


def tree_to_graph(tree: Tree) -> Graph:
    """Return the tree with a node ``:1``, ``:2``... on each edge, since siblings have no order.

    >>> tree_to_graph(Tree.of("A", "b", "c")).labels
    ('A', 'b', 'c', ':1', ':2')
    """
    labels = list(tree.labels)
    edges: list[tuple[int, int]] = []
    unfilled: list[tuple[int, int]] = []
    for node, rank in enumerate(tree.ranks):
        if unfilled:
            parent, position = unfilled.pop()
            edges += (parent, len(labels)), (len(labels), node)
            labels.append(f":{position}")
        unfilled += ((node, position) for position in range(rank, 0, -1))
    return Graph(labels, edges)


def grammar_to_automaton(grammar: Grammar) -> Automaton:
    """Return the automaton that gives `tree_to_graph` of a tree the tree's weight in the grammar.

    The grammar's states become ``q0``, ``q1``... in order. Chain rules are multiplied out exactly.
    """
    names = {state: f"q{number}" for number, state in enumerate(grammar.states)}
    own: dict[str, dict[tuple[str, tuple[str, ...]], Fraction]] = defaultdict(dict)
    chains: dict[str, dict[str, Fraction]] = defaultdict(dict)
    inner: dict[tuple[str, tuple[str, ...]], str] = {}
    positions: dict[str, Transition] = {}

    def outputs(children: list[str]) -> tuple[str, ...]:
        for position, child in enumerate(children, 1):
            state = f"{child}.{position}"
            positions.setdefault(state, Transition([state], f":{position}", [child]))
        return tuple(f"{child}.{position}" for position, child in enumerate(children, 1))

    def state_of(label: str, children: list[str]) -> str:
        if not children and label in names:
            return names[label]
        return inner.setdefault((label, outputs(children)), f"n{len(inner)}")

    for rule in without_idle_chains(grammar).rules:
        head, label, weight = names[rule.state], rule.tree.label, to_fraction(rule.weight)
        if grammar.is_chain(rule):
            chains[head][names[label]] = chains[head].get(names[label], 0) + weight
        else:
            key = label, outputs([child.fold(state_of) for child in rule.tree.children])
            own[head][key] = own[head].get(key, 0) + weight

    transitions = [Transition([state], *right) for right, state in inner.items()]
    for head, reach in _chain_sums(list(names.values()), chains).items():
        weights: dict[tuple[str, tuple[str, ...]], Fraction] = defaultdict(Fraction)
        for target, factor in reach.items():
            for right, weight in own[target].items():
                weights[right] += factor * weight
        for inputs in [[], [head]] if head == names[grammar.start] else [[head]]:
            transitions += (Transition(inputs, *right, w) for right, w in weights.items() if w)
    return Automaton([*transitions, *positions.values()], Roots.SINGLE)


def _chain_sums(
    states: list[str], chains: dict[str, dict[str, Fraction]]
) -> dict[str, dict[str, Fraction]]:
    """Sum the weights of all sequences of chain rules between two states, in exact numbers.

    EM does this on a dense matrix of floats. Here rows stay sparse, so the states have no limit.
    """
    for middle in list(chains):
        loop = chains[middle].get(middle, Fraction(0))
        if loop >= 1:
            raise UnsupportedError("a cycle of chain rules weighs 1 or more")
        onward = dict(chains[middle])
        for paths in chains.values():
            if into := paths.get(middle):
                for target, weight in onward.items():
                    paths[target] = paths.get(target, 0) + into * weight / (1 - loop)
    return {q: {**chains[q], q: chains[q].get(q, Fraction(0)) + 1} for q in states}
