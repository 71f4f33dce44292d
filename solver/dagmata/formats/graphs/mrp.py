"""Reading MRP JSON Lines, the format of the CoNLL 2019 and 2020 shared tasks.

Keys that MRP does not define are kept as metadata and attributes. Those in `RECORD_KEYS`,
`NODE_KEYS` and `EDGE_KEYS` have a meaning, and ``::`` before a key takes it away.
"""

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from dagmata.core.errors import InputError
from dagmata.dags.attributes import ByNode, unescaped
from dagmata.dags.graph import Graph
from dagmata.dags.labels import composed
from dagmata.dags.roles import Link, LinkedGraph, is_inverse, unfold
from dagmata.formats.files import Passage, lines_of
from dagmata.formats.graphs.constants import amr_label, amr_value
from dagmata.formats.graphs.options import ReadOptions

Json = dict[str, Any]

RECORD_KEYS = frozenset({"framework", "tops", "nodes", "edges", "placeholders", "link_order"})
NODE_KEYS = frozenset({"id", "label", "properties", "values", "variable", "stands_for", "details"})
EDGE_KEYS = frozenset({"source", "target", "label"})
FLAVORS = {
    **dict.fromkeys(("ccd", "dm", "pas", "psd", "ud"), 0),
    **dict.fromkeys(("eds", "ptg", "ucca"), 1),
    **dict.fromkeys(("amr", "drg"), 2),
}
AMR_NORMALS = {"mod": "domain", "consist-of": "consist"}
"""The ``normal`` that mtool gives to roles of AMR that are not turned round."""

_SURROGATE = re.compile("[\ud800-\udfff]")


class JsonText(str):
    """Metadata that was no text in the file, as JSON, so that it is written back as it was."""

    __slots__ = ()


class _Structure(NamedTuple):
    linked: LinkedGraph
    origins: list[tuple[Json, int | None]]
    """For each link its edge, or its node and the place among that node's properties."""
    position: dict[str, int]
    is_amr: bool


def split_items(passages: Iterable[Passage]) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not blank."""
    return ((number, line) for number, line in lines_of(passages) if line.strip())


def read_item(item: tuple[int, str], position: int, options: ReadOptions) -> Graph:
    """Return the graph on a numbered line."""
    number, line = item
    try:
        return _graph(line, number, position, options)
    except InputError as error:
        raise InputError(error.cause, line=number) from None


def _graph(line: str, number: int, position: int, options: ReadOptions) -> Graph:
    record = _decode(line)
    graph_id = _text(record.get("id", position), "the id")
    linked, _, nodes, _ = _structure(record, options.properties)
    # A placeholder that someone has since replaced is real.
    placeholders = [k for k, v in _object(record.get("placeholders")).items() if record.get(k) == v]
    framework = None if "framework" in placeholders else record.get("framework")
    if framework is not None:
        framework = _text(framework, "the framework")
    header = {key: value for key, value in record.items() if key not in RECORD_KEYS}
    is_renamed = "::framework" in header and "::framework" not in placeholders
    marked = _marked(record, linked) if '"stands_for"' in line or "framework" not in record else {}
    return unfold(
        linked,
        graph_id,
        tops=[_node(top, "a top", nodes) for top in _listed(record, "tops")],
        constants=[*marked.get("constant", ()), *range(len(nodes), len(linked.labels))],
        role_nodes=marked.get("role", ()),
        metadata=partial(_metadata, header, placeholders, framework),
        framework=_as_metadata(header["::framework"]) if is_renamed else framework,
        attributes=partial(_attributes, line, options.properties),
        source=options.source,
        line=number,
    )


def _metadata(header: Json, placeholders: list[str], framework: str | None) -> dict[str, str]:
    is_implied = framework in FLAVORS and header.get("flavor") == FLAVORS[framework]
    known = unescaped(header, [*placeholders, *["flavor"] * is_implied])
    return {key: _as_metadata(value) for key, value in known.items()}


def _as_metadata(value: object) -> str:
    return value if isinstance(value, str) else JsonText(json.dumps(value))


def _decode(line: str) -> Json:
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
    if type(value) is int:
        return str(value)
    if isinstance(value, str):
        if not value.isascii() and _SURROGATE.search(value):
            raise InputError(f"{what} holds half of a surrogate pair")
        return value
    if isinstance(value, int | float):
        return json.dumps(value)
    raise InputError(f"{what} is missing, or is neither text nor a number")


def node_label(value: object) -> str:
    """Return the label for a node's ``label``, which may be missing or a number."""
    return "_" if value is None else _text(value, "a label")


def constant_label(value: object, role: str | None, is_amr: bool) -> str:
    """Return the label for a property's value."""
    text = _text(value, "a property's value")
    return amr_label(text, role) if is_amr and isinstance(value, str) else text


def _listed(record: Json, key: str, kind: type | None = None) -> list[Any]:
    items = record.get(key)
    if items is None:
        return []
    if not isinstance(items, list) or (kind and not set(map(type, items)) <= {kind}):
        raise InputError(f'"{key}" must be a list{" of objects" if kind is dict else ""}')
    return items


def _node(value: object, what: str, position: dict[str, int]) -> int:
    name = f"{value}" if type(value) is int else _text(value, what)
    if name not in position:
        raise InputError(f"{what} is {name}, but no node has that id")
    return position[name]


def _is_amr(record: Json) -> bool:
    """Without a framework, a graph that is not tied to its sentence is taken for an AMR."""
    if record.get("framework") is not None:
        return str(record["framework"]).lower() == "amr"
    return record.get("flavor") not in (0, 1) and not any(
        node.get("anchors") for node in _listed(record, "nodes", dict)
    )


def _structure(record: Json, properties: bool) -> _Structure:
    nodes, edges = _listed(record, "nodes", dict), _listed(record, "edges", dict)
    is_amr = _is_amr(record)
    position: dict[str, int] = {}
    labels: list[str] = []
    names: list[str] = []
    for node in nodes:
        name = _text(node.get("id"), "a node's id")
        if position.setdefault(name, len(labels)) != len(labels):
            raise InputError(f"two nodes have the id {name}")
        labels.append(node_label(node.get("label")))
        names.append(_text(node["variable"], "a variable") if "variable" in node else name)
    # Bare nodes and edges, with neither a framework nor tops, are taken as they stand.
    has_inverses = is_amr and bool(record.keys() & {"framework", "tops"})
    links = [_link(edge, position, has_inverses) for edge in edges]
    origins: list[tuple[Json, int | None]] = [(edge, None) for edge in edges]
    for owner, node in enumerate(nodes if properties else ()):
        if "properties" in node or "values" in node:
            keys, values = _listed(node, "properties"), _listed(node, "values")
            if len(keys) != len(values):
                cause = f"node {names[owner]} has {len(keys)} properties but {len(values)} values"
                raise InputError(cause)
            for place, key in enumerate(keys):
                links.append((owner, _text(key, "a property"), -1))
                origins.append((node, place))
    # An order that no longer fits was left behind by a program that changed the graph.
    order = _listed(record, "link_order", int)
    if order and sorted(order) == list(range(len(links))):
        links, origins = [links[n] for n in order], [origins[n] for n in order]
    for link, (node, index) in enumerate(origins if len(links) > len(edges) else ()):
        if index is not None:
            owner, role, _ = links[link]
            links[link] = owner, role, len(labels)
            value = node["values"][index]
            spelling = _detail(node, index).get("spelling") if "details" in node else None
            is_current = isinstance(spelling, str) and amr_value(spelling) == value
            labels.append(
                _text(spelling, "a value") if is_current else constant_label(value, role, is_amr)
            )
    return _Structure(LinkedGraph(labels, names, links), origins, position, is_amr)


def _link(edge: Json, position: dict[str, int], has_inverses: bool) -> Link:
    source = _node(edge.get("source"), "an edge's source", position)
    target = _node(edge.get("target"), "an edge's target", position)
    if (label := edge.get("label")) is None:
        return source, None, target
    role = _text(label, "an edge's label").removeprefix(":")
    if "-of" in role and is_inverse(role):
        if edge.get("normal") is not None:
            return target, _text(edge["normal"], "an edge's normal").removeprefix(":"), source
        if has_inverses:
            return target, role.removesuffix("-of"), source
    return source, role, target


def _detail(node: Json, place: int) -> Json:
    """Return what the writer noted about one of a node's properties."""
    details = node.get("details")
    if isinstance(details, list) and len(details) == len(node["values"]):
        return _object(details[place])
    return {}


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _marked(record: Json, linked: LinkedGraph) -> dict[str, list[int]]:
    """Find the roles and the constants that are written as nodes."""
    nodes = _listed(record, "nodes")
    marked: dict[str, list[int]] = {}
    for number, node in enumerate(nodes):
        marked.setdefault(str(node.get("stands_for")), []).append(number)
    is_bare = "framework" not in record and all(role is None for _, role, _ in linked.links)
    if is_bare and _is_amr(record):
        edges = [(source, target) for source, _, target in linked.links]
        marked["role"] = list(Graph(linked.labels, edges).role_nodes)
    return marked


def _attributes(line: str, properties: bool) -> ByNode:
    record = _decode(line)
    (labels, _, links), origins, _, is_amr = _structure(record, properties)
    attributes: dict[int, Json] = {}
    for number, node in enumerate(_listed(record, "nodes")):
        attributes[number] = unescaped(
            node, NODE_KEYS if properties else NODE_KEYS | {"anchorings"}
        )
        if node.get("label") != composed(labels[number]):
            attributes[number]["label"] = node.get("label")
    role_node = len(labels)
    for edge_number, ((source, role, target), (origin, place)) in enumerate(
        zip(links, origins, strict=True)
    ):
        if role is None:
            if others := unescaped(origin, EDGE_KEYS):
                attributes[source].setdefault("bare_edges", {})[str(edge_number)] = others
            continue
        if place is None:
            attributes[role_node] = _edge_attributes(origin, role, is_amr)
        else:
            detail, value = _detail(origin, place), origin["values"][place]
            attributes[role_node] = _object(detail.get("role"))
            attributes[target] = _object(detail.get("value"))
            if composed(labels[target]) != labels[target]:
                attributes[target]["label"] = labels[target]
            if value != (amr_value(labels[target]) if is_amr else labels[target]):
                attributes[target]["value"] = value
        role_node += 1
    return attributes


def _edge_attributes(edge: Json, role: str, is_amr: bool) -> Json:
    attributes = unescaped(edge, EDGE_KEYS)
    label = _text(edge["label"], "an edge's label").removeprefix(":")
    if label != role:
        attributes.pop("normal", None)
        attributes["inverted"] = True
        if label != f"{role}-of":
            attributes["label"] = label
    elif is_amr and attributes.get("normal") == AMR_NORMALS.get(role):
        attributes.pop("normal", None)
    return attributes
