"""Masses of whole languages by closed forms and iteration. Shares no code with `dagmata.mass`."""

from math import factorial, gcd, log1p, prod, sqrt

_POWERS = 80


def iterated_mass(automaton):
    """Sum the runs of an automaton without joins, in which siblings never look alike."""
    rules = [
        (t.inputs[0] if t.inputs else None, t.outputs, float(t.weight))
        for t in automaton.transitions
    ]
    inside = dict.fromkeys((q for left, right, _ in rules for q in (left, *right)), 0.0)
    while True:
        sums = dict.fromkeys(inside, 0.0)
        for left, right, weight in rules:
            sums[left] += weight * prod(map(inside.get, right))
        if all(sums[q] <= inside[q] * (1 + 1e-12) for q in inside):
            return sums[None]
        inside = sums


def _binary_trees(fork, leaf, power=1):
    """Sum a power of the weight of each unordered binary tree."""
    fork, leaf = float(fork), float(leaf)
    if not ((fork * leaf) ** power):
        return leaf**power
    rest = leaf**power + fork**power * _binary_trees(fork, leaf, 2 * power) / 2
    return 2 * rest / (1 + sqrt(1 - 2 * fork**power * rest))


def _necklaces(beads):
    """Sum the directed rings, where ``beads(d)`` sums the d-th powers of the beads' weights."""
    totients = ((d, sum(gcd(d, i) == 1 for i in range(d))) for d in range(1, _POWERS))
    return sum(-totient / d * log1p(-beads(d)) for d, totient in totients)


def _bracelets(beads):
    mirrored = (2 * beads(1) + beads(1) ** 2 + beads(2)) / (1 - beads(2))
    return _necklaces(beads) / 2 + mirrored / 4


def _rings_of_chains(root, left, right, leaf):
    """A chain fixes the direction of a ring; without any, a ring has two runs."""
    pair = root * leaf
    return _necklaces(lambda d: pair**d / (1 - left**d) / (1 - right**d)) + pair / (1 - pair)


def _trees_on_rings(pair, fork, leaf):
    # Scaled to a leaf of weight 1, no power leaves the range of floats.
    return _bracelets(lambda d: (pair * leaf) ** d * _binary_trees(fork * leaf, 1, d))


CLOSED_FORMS = {
    ("example3", "multi"): lambda a, b, c: _rings_of_chains(a, b, 0, c),
    ("two_chains", "multi"): _rings_of_chains,
    ("two_chains", "single"): lambda a, b, c, e: a * e * (1 + 1 / (1 - b) / (1 - c)),
    ("double_edge", "multi"): lambda a, e: a * e / (1 - a * e),
    ("in_trees", "multi"): lambda a, j, e: a * e * _binary_trees(j * a, 1),
    ("unicyclic_with_trees", "single"): lambda a, j, f, x: a * j * x * _binary_trees(f * x, 1),
    ("unicyclic_with_trees", "multi"): lambda a, j, f, x: _trees_on_rings(a * j, f, x),
    # Each `a` is an edge between two other nodes, and the two runs direct the cycle either way.
    ("unicyclic_shared_rules", "multi"): lambda a, j, x: 2 * _trees_on_rings(a * j, a * j, a * x),
    # The 255 shed edges are taken in any order, and 128 pairs of parallel edges can swap states.
    ("binary_counter", "single"): lambda a, *ones: a * prod(ones) * factorial(255) * 2**128,
}
"""The mass of a stored case as a function of its weights, where sums by size are too slow."""
