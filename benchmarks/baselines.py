"""What a careful user would write for recognition, weighing and counting without dagmata.

    python benchmarks/baselines.py python-sat|opt_einsum|ganak AUTOMATON.dga BANK.amr|GRAPHS.mrp

It prints a line of JSON for each graph. Each baseline looks transitions up by label and degrees,
and narrows every edge to the states that both its ends allow. The readers check nothing, and take
only plain automata, and MRP without labels on its edges. Each job imports just what it needs.
"""

import gc
import json
import logging
import math
import os
import sys
from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache
from itertools import combinations
from pathlib import Path

MAX_CELLS = 2**26


class Graph:
    """Labels, edges as pairs of nodes, and the edges into and out of each node."""

    def __init__(self, labels, edges):
        self.labels, self.edges = labels, edges
        self.incoming, self.outgoing = [[] for _ in labels], [[] for _ in labels]
        for edge, (source, target) in enumerate(edges):
            self.outgoing[source].append(edge)
            self.incoming[target].append(edge)

    def is_acyclic(self):
        waiting = list(map(len, self.incoming))
        order = [node for node, count in enumerate(waiting) if not count]
        for node in order:
            for edge in self.outgoing[node]:
                target = self.edges[edge][1]
                waiting[target] -= 1
                if not waiting[target]:
                    order.append(target)
        return len(order) == len(self.labels)


def read_penman(file):
    """Give each concept, constant and role a node."""
    import penman
    from penman.models import amr

    # The AMR model's roles, such as :consist-of, are not inverses, but it is slow to tell.
    model = penman.model.Model(roles={role: {} for role in amr.roles if role.endswith("-of")})
    for graph in penman.iterdecode(file, model):
        numbers, labels, edges = {}, [], []
        for variable, role, concept in graph.triples:
            if role == ":instance":
                numbers[variable] = len(labels)
                labels.append(concept)
        for source, role, target in graph.triples:
            if role != ":instance":
                node = len(labels)
                labels.append(role)
                if target not in numbers:
                    labels.append(target)
                edges += (numbers[source], node), (node, numbers.get(target, node + 1))
        yield Graph(labels, edges)


def read_mrp(file):
    for graph in map(json.loads, file):
        numbers = {node["id"]: number for number, node in enumerate(graph["nodes"])}
        edges = [(numbers[edge["source"]], numbers[edge["target"]]) for edge in graph["edges"]]
        yield Graph([node["label"] for node in graph["nodes"]], edges)


class Index:
    """Transitions by (label, in-degree, out-degree), with the states on each side."""

    def __init__(self, lines):
        @cache
        def side_of(text):
            states = text.strip("{} ").replace(",", " ").split()
            counts = dict.fromkeys(states, 1)
            return counts if len(counts) == len(states) else Counter(states), len(states)

        weight_of = cache(lambda text: float(Fraction(text.strip() or 1)))
        self.groups = defaultdict(lambda: ([], set(), set()))
        for line in lines:
            if not line.startswith("{"):
                continue
            left, _, rest = line.partition(" -[")
            label, _, rest = rest.rpartition("]-> ")
            right, _, weight = rest.rstrip().partition("@")
            if "\\" in label:
                label = label.replace("\\]", "]").replace("\\\\", "\\")
            (into, in_degree), (out_of, out_degree) = side_of(left), side_of(right)
            options, inputs, outputs = self.groups[label, in_degree, out_degree]
            options.append((into, out_of, weight_of(weight)))
            inputs.update(into)
            outputs.update(out_of)

    def narrow(self, graph):
        """Return each node's transitions and each edge's states, or None if one has none."""
        keys = zip(graph.labels, map(len, graph.incoming), map(len, graph.outgoing), strict=True)
        groups = [self.groups.get(key) for key in keys]
        if None in groups or not graph.is_acyclic():
            return None
        domains = [groups[source][2] & groups[target][1] for source, target in graph.edges]
        return ([group[0] for group in groups], domains) if all(domains) else None


def run_formula(index, graph):
    """Return a variable per edge and state, and clauses with a selector per transition."""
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
                    from pysat.card import CardEnc
                    from pysat.formula import IDPool

                    pool = IDPool(start_from=top + 1)
                    counter = CardEnc.atleast(literals, count, vpool=pool)
                    top = max(top, pool.top)
                    clauses += ([-selector, *clause] for clause in counter.clauses)
        if not selectors:
            return None
        clauses.append(selectors)
    return variables, clauses


def sat_recognize(index, graph):
    """A run from CaDiCaL, or None."""
    from pysat.solvers import Cadical195

    if (formula := run_formula(index, graph)) is None:
        return None
    variables, clauses = formula
    with Cadical195() as solver:
        for clause in clauses:
            solver.add_clause(clause)
        if not solver.solve():
            return None
        model = solver.get_model()
    return [next(q for q, v in edge.items() if model[v - 1] > 0) for edge in variables]


def ganak_count(index, graph):
    """The number of runs: the models of the same formula, projected on the edges' variables."""
    import pyganak

    if (formula := run_formula(index, graph)) is None:
        return 0
    variables, clauses = formula
    counter = pyganak.Counter()
    counter.add_clauses(clauses)
    counter.set_sampling_set([literal for edge in variables for literal in edge.values()])
    return counter.count()


def einsum_weigh(index, graph):
    """opt_einsum over a dense tensor per node; None where a tensor would be too large."""
    import numpy as np
    import opt_einsum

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


JOBS = {"python-sat": sat_recognize, "opt_einsum": einsum_weigh, "ganak": ganak_count}


def main():
    job, automaton, bank = JOBS[sys.argv[1]], Path(sys.argv[2]), Path(sys.argv[3])
    logging.disable(logging.WARNING)
    # dagmata's command line spares itself idle threads and needless collections, so this does too.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    with automaton.open(encoding="utf-8") as lines:
        index = Index(lines)
    gc.freeze()
    gc.enable()
    with bank.open(encoding="utf-8") as file:
        for graph in (read_mrp if bank.suffix == ".mrp" else read_penman)(file):
            print(json.dumps(job(index, graph)))


if __name__ == "__main__":
    main()
