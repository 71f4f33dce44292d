"""The best, the k best and random derivations of a grammar, or of one tree in it."""

import heapq
import math
import random
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, count, islice

from dagmata.core.errors import InputError, TooCostlyError
from dagmata.core.k_best import Option, ranked
from dagmata.core.reachability import forward_chain
from dagmata.trees.grammar import Grammar, Rule
from dagmata.trees.tree import Tree

MAX_RULES = 1_000_000
"""The most rule applications in one derivation."""


@dataclass(slots=True)
class _Edge:
    head: object
    rule: int
    log_weight: float
    tails: Sequence[object]


@dataclass(frozen=True)
class Derivation:
    """A tree, the rules that derive it from left to right, and their summed log-weights."""

    tree: Tree
    rules: tuple[Rule, ...]
    log_weight: float


def best_derivations(grammar: Grammar, k: int = 1, *, of: Tree | None = None) -> list[Derivation]:
    """Return the ``k`` heaviest derivations, or all if there are fewer; with ``of``, of that tree.

    The weights count as written. An ambiguous tree appears once for each derivation.

    >>> from dagmata import parse_grammar
    >>> grammar = parse_grammar("q \\n q -> A(q) # 0.5 \\n q -> b # 0.5")
    >>> [str(derivation.tree) for derivation in best_derivations(grammar, 3)]
    ['b', '(A b)', '(A (A b))']
    """
    if k < 0:
        raise InputError(f"k must be 0 or more, not {k}")
    edges = _edges(grammar) if of is None else _edges_of_tree(grammar, of)
    goal: object = grammar.start if of is None else (grammar.start, 0)
    options = _sorted_options(_useful(edges, goal), goal)

    def option(node: object, choice: int) -> Option[int, object] | None:
        return options[node][choice] if choice < len(options[node]) else None

    return [_derivation(grammar, steps) for _, steps in islice(ranked(goal, option), k)]


def sample_derivations(
    grammar: Grammar, *, seed: int = 0, max_rules: int = MAX_RULES
) -> Iterator[Derivation]:
    """Yield random derivations without end, choosing among a state's rules by their weights.

    Rules that lead to no tree are never chosen, and the others' weights need not sum to 1.
    """
    choices = defaultdict(list)
    for edge in _useful(_edges(grammar), grammar.start):
        choices[edge.head].append(edge)
    if not choices:
        raise InputError("the grammar derives no tree")
    totals = {
        state: list(accumulate(grammar.rules[edge.rule].weight for edge in own))
        for state, own in choices.items()
    }
    draw = random.Random(seed).random
    while True:
        agenda: list[object] = [grammar.start]
        steps: list[int] = []
        while agenda:
            state = agenda.pop()
            bounds = totals[state]
            edge = choices[state][bisect(bounds, draw() * bounds[-1], hi=len(bounds) - 1)]
            steps.append(edge.rule)
            agenda += reversed(edge.tails)
            if len(steps) > max_rules:
                raise TooCostlyError(
                    f"a sample grew past {max_rules:,} rules; the grammar's recursion may never end"
                )
        yield _derivation(grammar, steps)


def without_idle_chains(grammar: Grammar) -> Grammar:
    """Give weight 0 to chain rules that no derivation uses, whose cycles may weigh anything."""
    chains = {n for n, rule in enumerate(grammar.rules) if grammar.is_chain(rule)}
    if not chains:
        return grammar
    idle = chains.difference(edge.rule for edge in _useful(_edges(grammar), grammar.start))
    return grammar.with_weights([r.weight * (n not in idle) for n, r in enumerate(grammar.rules)])


def _edges(grammar: Grammar) -> list[_Edge]:
    return [
        _Edge(rule.state, number, math.log(rule.weight), grammar.tails(rule))
        for number, rule in enumerate(grammar.rules)
        if rule.weight
    ]


def _derivation(grammar: Grammar, steps: list[int]) -> Derivation:
    rules = tuple(grammar.rules[number] for number in steps)
    unused = iter(rules)
    labels, ranks = [], []
    agenda = [(grammar.start, 0)]
    while agenda:
        label, rank = agenda.pop()
        if not rank and label in grammar.totals:
            agenda += reversed(list(next(unused).tree.nodes()))
        else:
            labels.append(label)
            ranks.append(rank)
    log_weight = math.fsum(math.log(rule.weight) for rule in rules)
    return Derivation(Tree(tuple(labels), tuple(ranks)), rules, log_weight)


def _edges_of_tree(grammar: Grammar, tree: Tree) -> list[_Edge]:
    """Intersect the grammar with one tree: a node is a state and a position in preorder."""
    ends = [0] * len(tree.labels)
    for node in reversed(range(len(ends))):
        ends[node] = node + 1
        for _ in range(tree.ranks[node]):
            ends[node] = ends[ends[node]]
    by_root = defaultdict(list)
    for number, rule in enumerate(grammar.rules):
        if rule.weight:
            root = None if grammar.is_chain(rule) else rule.tree.label
            by_root[rule.state, root].append((number, rule))
    edges: list[_Edge] = []
    reached = [(grammar.start, 0)]
    seen = set(reached)
    for state, top in reached:
        for number, rule in by_root[state, tree.labels[top]] + by_root[state, None]:
            node, tails = top, []
            for label, rank in rule.tree.nodes():
                if not rank and label in grammar.totals:
                    tails.append((label, node))
                    node = ends[node]
                elif (label, rank) == (tree.labels[node], tree.ranks[node]):
                    node += 1
                else:
                    break
            else:
                edges.append(_Edge((state, top), number, math.log(rule.weight), tails))
                reached += (tail for tail in tails if tail not in seen)
                seen.update(tails)
    return edges


def _useful(edges: list[_Edge], goal: object) -> list[_Edge]:
    """Keep the edges that are in some derivation of the goal."""
    productive = forward_chain({at: (edge.tails, (edge.head,)) for at, edge in enumerate(edges)})
    incoming: dict[object, list[_Edge]] = defaultdict(list)
    for at in productive.rules:
        incoming[edges[at].head].append(edges[at])
    useful = incoming.pop(goal, [])
    for edge in useful:
        for tail in edge.tails:
            useful += incoming.pop(tail, ())
    return useful


def _sorted_options(edges: list[_Edge], goal: object) -> dict[object, list[Option[int, object]]]:
    """Find each node's best derivation by Knuth's algorithm; weights above 1 reopen nodes."""
    users = defaultdict(list)
    for position, edge in enumerate(edges):
        for tail in edge.tails:
            users[tail].append(position)
    best = {edge.head: -math.inf for edge in edges}
    chosen: dict[object, int] = {}
    heights: dict[object, int] = {}
    sizes: dict[object, float] = {}
    ages = count()

    def through(edge: _Edge) -> float:
        return edge.log_weight + sum(map(best.__getitem__, edge.tails))

    def improves(score: float, head: object) -> bool:
        # Rounding must not make a cycle of weight 1 look like a gain.
        return score - 1e-12 * (1 + abs(score)) > best[head]

    heap = [(-edge.log_weight, next(ages), at) for at, edge in enumerate(edges) if not edge.tails]
    heapq.heapify(heap)
    while heap:
        at = heapq.heappop(heap)[2]
        head, tails = edges[at].head, edges[at].tails
        if not improves(score := through(edges[at]), head):
            continue
        height = 1 + max((heights[tail] for tail in tails), default=0)
        if height > len(best):
            raise InputError(
                "no derivation is the best: a recursion multiplies the weight by over 1"
            )
        best[head], chosen[head], heights[head] = score, at, height
        sizes[head] = 1.0 + sum(sizes[tail] for tail in tails)
        for position in users[head]:
            if improves(score := through(edges[position]), edges[position].head):
                heapq.heappush(heap, (-score, next(ages), position))
    if max(sizes.values(), default=0) > MAX_RULES:
        raise TooCostlyError(f"a best derivation has more than {MAX_RULES:,} rules")

    options: dict[object, list[Option[int, object]]] = {goal: []}
    # The chosen edge goes first even in a tie, so that always taking the first comes to an end.
    order = [(chosen[edge.head] != at, -through(edge), at) for at, edge in enumerate(edges)]
    for _, cost, at in sorted(order):
        options.setdefault(edges[at].head, []).append((-cost, edges[at].rule, edges[at].tails))
    return options
