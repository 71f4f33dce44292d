"""Rules read straight from their TOML tables, with every choice of sorts tried."""

import re
from fnmatch import fnmatchcase
from itertools import product

from dagmata.dags.roles import arcs_of


def matches(text, wildcards):
    wildcards = [wildcards] if isinstance(wildcards, str) else wildcards
    return any(fnmatchcase(text, wildcard) for wildcard in wildcards)


class Reading:
    """One graph under one choice of sorts."""

    def __init__(self, graph, sorts):
        self.graph, self.sorts = graph, sorts
        self.arcs = [
            (a.source, f":{a.role}" if a.role else "", a.target) for a in arcs_of(graph)[1]
        ]

    def is_of(self, node, kind):
        graph = self.graph
        tests = {
            "label": lambda value: matches(graph.labels[node], value),
            "constant": lambda value: (node in graph.constants) == value,
            "top": lambda value: (node in graph.tops) == value,
            "lemma": lambda value: graph.attributes[node].get("lemma") == value,
            "sort": lambda value: matches(self.sorts[node], value),
            "not": lambda value: not self.is_of(node, value),
            "any": lambda value: any(self.is_of(node, each) for each in value),
            "all": lambda value: all(self.is_of(node, each) for each in value),
        }
        own = all(tests[key](value) for key, value in kind.items() if key in tests)
        return own and self.edges_fit(node, kind)

    def edges_fit(self, node, table):
        if "out" not in table and "in" not in table:
            return True
        roles = table.get("out", table.get("in"))
        arcs = self.arcs if "out" in table else [arc[::-1] for arc in self.arcs]

        def is_meant(role):
            return matches(role, roles) and not matches(role, table.get("except", []))

        edges = [
            (role, far)
            for near, role, far in arcs
            if near == node and is_meant(role) and self.is_of(far, table.get("to", {}))
            if {None: True, "before": far < node, "after": far > node}[table.get("side")]
        ]
        if not all(self.is_of(far, table.get("only", {})) for _, far in edges):
            return False
        if table.get("consecutive"):
            found = [m for role, _ in edges if (m := re.fullmatch(r"(\D*)(\d+)", role))]
            for stem in {match[1] for match in found}:
                numbers = {int(match[2]) for match in found if match[1] == stem}
                if len(numbers) <= max(numbers) - min(numbers):
                    return False
        constants, labels = self.graph.constants, self.graph.labels
        edges = [(role, labels[far] if far in constants else far) for role, far in edges]
        groups = [edges]
        if table.get("each") == "pair":
            groups = [[edge] * edges.count(edge) for edge in edges]
        elif table.get("each"):
            written = [role for role in roles if not set(role) & set("*?[") and is_meant(role)]
            groups = [[e for e in edges if e[0] == r] for r in {*written, *dict(edges)}]
        least = table.get("min", 0 if table.keys() & {"max", "only", "consecutive"} else 1)
        counts = [len({far for _, far in g} if table.get("distinct") else g) for g in groups]
        return all(least <= count <= table.get("max", count) for count in counts)

    def obeys(self, node, rule):
        if not self.is_of(node, rule.get("node", {})):
            return True
        return self.is_of(node, rule.get("must", {})) and self.edges_fit(node, rule)


def readings(document, graph):
    nodes = arcs_of(graph)[0]
    for sorts in product(document.get("sorts", [None]), repeat=len(nodes)):
        yield Reading(graph, dict(zip(nodes, sorts, strict=True)))


def broken_pairs(document, graph):
    """For each choice of sorts, the set of (rule, node's name) that fail."""
    pairs = list(product(document["rules"].items(), arcs_of(graph)[0]))
    return [
        {(name, node) for (name, rule), node in pairs if not reading.obeys(node, rule)}
        for reading in readings(document, graph)
    ]


def passes(document, graph):
    return set() in broken_pairs(document, graph)
