"""MRP JSON Lines, the format of the CoNLL 2019 and 2020 shared tasks."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from dagmata.dags.graph import Graph
from dagmata.dags.roles import Link, LinkedGraph, constant_name, fold, is_inverse, unfold
from dagmata.errors import InputError

_SURROGATE = re.compile("[\ud800-\udfff]")


def scan_mrp(
    lines: Iterable[tuple[int, str]], properties: bool = True
) -> Iterator[Graph | InputError]:
    """Yield the graph on each line, or the error in its place."""
    filled = ((number, line) for number, line in lines if line.strip())
    for position, (number, line) in enumerate(filled, 1):
        try:
            record = _decode(line)
            graph_id = _text(record.get("id", position), "the id")
            linked = _linked_graph(record, properties)
            constants = range(len(record.get("nodes") or ()), len(linked.labels))
            yield unfold(linked, graph_id, constants=constants)
        except InputError as error:
            yield InputError(error.cause, line=number)


def _decode(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        cause = f"column {error.colno}: {error.msg}; MRP has one whole JSON object on each line"
        raise InputError(cause) from None
    except (RecursionError, ValueError):
        raise InputError("the JSON nests too deeply or has an overlong number") from None
    if not isinstance(record, dict) or not record.keys() & {"nodes", "framework"}:
        raise InputError('expected a JSON object with "nodes"')
    if "links" in record and "edges" not in record:
        raise InputError('MRP calls the edges "edges", not "links"')
    return record


def _text(value: object, what: str) -> str:
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise InputError(f"{what} holds half of a surrogate pair")
        return value
    if isinstance(value, int | float):
        return json.dumps(value)
    raise InputError(f"{what} is missing, or is neither text nor a number")


def _listed(record: dict[str, Any], key: str, kind: type = object) -> list[Any]:
    items = record.get(key)
    if items is None:
        return []
    if not isinstance(items, list) or not all(isinstance(item, kind) for item in items):
        raise InputError(f'"{key}" must be a list{" of objects" if kind is dict else ""}')
    return items


def _linked_graph(record: dict[str, Any], properties: bool) -> LinkedGraph:
    nodes = _listed(record, "nodes", dict)
    position: dict[str, int] = {}
    labels: list[str] = []
    for node in nodes:
        name = _text(node.get("id"), "a node's id")
        if position.setdefault(name, len(labels)) != len(labels):
            raise InputError(f"two nodes have the id {name}")
        labels.append("_" if node.get("label") is None else _text(node["label"], "a label"))
    links = [_link(edge, position) for edge in _listed(record, "edges", dict)]
    names = list(position)
    for owner, node in enumerate(nodes if properties else ()):
        keys, values = _listed(node, "properties"), _listed(node, "values")
        if len(keys) != len(values):
            raise InputError(
                f"node {names[owner]} has {len(keys)} properties but {len(values)} values"
            )
        for key, value in zip(keys, values, strict=True):
            role = _text(key, "a property")
            links.append((owner, role, len(labels)))
            labels.append(_text(value, "a property's value"))
            names.append(constant_name(names[owner], role, labels[-1]))
    return LinkedGraph(labels, names, links)


def _link(edge: dict[str, Any], position: dict[str, int]) -> Link:
    ends = []
    for end in ("source", "target"):
        name = _text(edge.get(end), f"an edge's {end}")
        if name not in position:
            raise InputError(f"an edge's {end} is {name}, but no node has that id")
        ends.append(position[name])
    source, target = ends
    if edge.get("label") is None:
        return source, None, target
    role = _text(edge["label"], "an edge's label").removeprefix(":")
    if edge.get("normal") is not None and is_inverse(role):
        return target, _text(edge["normal"], "an edge's normal").removeprefix(":"), source
    return source, role, target


def mrp_record(graph: Graph) -> dict[str, Any]:
    """Return the JSON object that reads back as this graph, with nodes and edges in order."""
    linked = fold(graph)
    if unfold(linked) != graph or any(role and role[0] == ":" for _, role, _ in linked.links):
        linked = LinkedGraph(graph.labels, graph.names, [(s, None, t) for s, t in graph.edges])
    return {
        "id": graph.id,
        "nodes": [{"id": node, "label": label} for node, label in enumerate(linked.labels)],
        "edges": [
            {"source": source, "target": target} | ({} if role is None else {"label": role})
            for source, role, target in linked.links
        ],
    }
