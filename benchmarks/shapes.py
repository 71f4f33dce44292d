"""Fifteen simple constraints on AMRs, as dagmata's rules and as SHACL shapes, and a bank as RDF."""

import json

from dagmata.dags.roles import arcs_of

CONSTRAINTS = [
    *((None, f"ARG{number}", "max = 1", "sh:maxCount 1") for number in range(6)),
    *((None, role, "max = 1", "sh:maxCount 1") for role in ("op1", "op2", "name")),
    ("name", "op1", "min = 1", "sh:minCount 1"),
    ("name", "op1", "only = { constant = true }", "sh:nodeKind sh:Literal"),
    ("or", "op2", "min = 1", "sh:minCount 1"),
    (None, "name", 'only = { label = "name" }', "sh:class <urn:concept:name>"),
    (None, "wiki", "only = { constant = true }", "sh:nodeKind sh:Literal"),
    (None, "unit", "only = { constant = false }", "sh:nodeKind sh:IRI"),
]
"""The concept or None for any, the role, and what each language asks of it."""


def as_toml():
    return "".join(
        f'[rules.r{number}]\nout = ":{role}"\n{asked}\n'
        + (f'node = {{ label = "{concept}" }}\n' if concept else "")
        for number, (concept, role, asked, _) in enumerate(CONSTRAINTS)
    )


def as_shacl(by_class):
    """A rule on any node targets the class of all nodes or, faster, only those with the role."""
    shapes = ["@prefix sh: <http://www.w3.org/ns/shacl#> ."]
    for number, (concept, role, _, asked) in enumerate(CONSTRAINTS):
        path = f"<urn:role:{role}>"
        target = "sh:targetClass <urn:Node>" if by_class else f"sh:targetSubjectsOf {path}"
        target = f"sh:targetClass <urn:concept:{concept}>" if concept else target
        shapes.append(f"<urn:r{number}> a sh:PropertyShape; {target}; sh:path {path}; {asked} .")
    return "\n".join(shapes)


def as_triples(graphs, by_class):
    lines = []
    is_a = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
    for number, graph in enumerate(graphs):
        nodes, arcs = arcs_of(graph)
        terms = {node: f"<urn:node:{number}.{node}>" for node in nodes}
        for node in nodes:
            if node in graph.constants:
                terms[node] = json.dumps(graph.labels[node], ensure_ascii=False)
            else:
                lines.append(f"{terms[node]} {is_a} <urn:concept:{graph.labels[node]}> .\n")
                lines += [f"{terms[node]} {is_a} <urn:Node> .\n"] * by_class
        lines += (f"{terms[a.source]} <urn:role:{a.role}> {terms[a.target]} .\n" for a in arcs)
    return "".join(lines)
