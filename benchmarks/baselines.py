"""What a careful user would write for recognition and weighing without dagmata.

Each baseline looks transitions up by label and degrees, and narrows every edge to the states that
both its ends allow. The index is built beforehand, as part of loading.
"""

import math
from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
import opt_einsum
from pysat.card import CardEnc
from pysat.formula import IDPool
from pysat.solvers import Cadical195

MAX_CELLS = 2**26


class Index:
    """Transitions by (label, in-degree, out-degree), with the states on each side."""

    def __init__(self, automaton):
        self.groups = defaultdict(lambda: ([], set(), set()))
        for t in automaton.transitions:
            options, inputs, outputs = self.groups[t.label, len(t.inputs), len(t.outputs)]
            options.append((Counter(t.inputs), Counter(t.outputs), float(t.weight)))
            inputs.update(t.inputs)
            outputs.update(t.outputs)

    def narrow(self, graph):
        """Return each node's transitions and each edge's states, or None if one has none."""
        keys = zip(graph.labels, map(len, graph.incoming), map(len, graph.outgoing), strict=True)
        groups = [self.groups.get(key) for key in keys]
        if None in groups or not graph.is_acyclic:
            return None
        domains = [groups[source][2] & groups[target][1] for source, target in graph.edges]
        return ([group[0] for group in groups], domains) if all(domains) else None


def sat_recognize(index, graph):
    """CaDiCaL, with a variable per edge and state and a selector per transition."""
    narrowed = index.narrow(graph)
    if narrowed is None:
        return None
    options, domains = narrowed
    top = 0
    variables, clauses = [], []
    for domain in domains:
        literals = range(top + 1, top + 1 + len(domain))
        top += len(domain)
        variables.append(dict(zip(sorted(domain), literals, strict=True)))
        clauses.append(list(literals))
        clauses += ([-a, -b] for a, b in combinations(literals, 2))
    for node, transitions in enumerate(options):
        selectors = []
        into, out_of = defaultdict(list), defaultdict(list)
        for holders, edges in (into, graph.incoming[node]), (out_of, graph.outgoing[node]):
            for edge in edges:
                for state, literal in variables[edge].items():
                    holders[state].append(literal)
        for inputs, outputs, _ in transitions:
            if not (inputs.keys() <= into.keys() and outputs.keys() <= out_of.keys()):
                continue
            needs = [(into[state], count) for state, count in inputs.items()]
            needs += [(out_of[state], count) for state, count in outputs.items()]
            top = selector = top + 1
            selectors.append(selector)
            for literals, count in needs:
                if count == 1:
                    clauses.append([-selector, *literals])
                elif count > len(literals):
                    clauses.append([-selector])
                elif count == len(literals):
                    clauses += ([-selector, literal] for literal in literals)
                else:
                    pool = IDPool(start_from=top + 1)
                    counter = CardEnc.atleast(literals, count, vpool=pool)
                    top = max(top, pool.top)
                    clauses += ([-selector, *clause] for clause in counter.clauses)
        if not selectors:
            return None
        clauses.append(selectors)
    with Cadical195() as solver:
        for clause in clauses:
            solver.add_clause(clause)
        if not solver.solve():
            return None
        model = solver.get_model()
    return [next(q for q, v in edge.items() if model[v - 1] > 0) for edge in variables]


def einsum_weigh(index, graph):
    """opt_einsum over a dense tensor per node; None where a tensor would be too large."""
    narrowed = index.narrow(graph)
    if narrowed is None:
        return -math.inf
    options, domains = narrowed
    axes = [{state: i for i, state in enumerate(sorted(domain))} for domain in domains]
    operands = []
    for node, transitions in enumerate(options):
        incoming, outgoing = graph.incoming[node], graph.outgoing[node]
        shape = [len(axes[edge]) for edge in incoming + outgoing]
        if math.prod(shape) > MAX_CELLS:
            return None
        tensor = np.zeros(shape)
        for inputs, outputs, weight in transitions:
            for left in _placements(inputs, incoming, axes):
                for right in _placements(outputs, outgoing, axes):
                    tensor[left + right] = weight
        operands += (tensor, list(incoming + outgoing))
    weight = float(opt_einsum.contract(*operands, [], optimize="greedy"))
    return math.log(weight) if weight else -math.inf


def _placements(side, edges, axes):
    partial = [((), side)]
    for edge in edges:
        axis = axes[edge]
        partial = [
            ((*cells, axis[state]), {**left, state: count - 1})
            for cells, left in partial
            for state, count in left.items()
            if count and state in axis
        ]
    return [cells for cells, _ in partial]
