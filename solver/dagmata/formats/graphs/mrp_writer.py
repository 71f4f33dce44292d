"""Writing MRP that mtool reads and validates, and that reads back as the same graph."""

import json
import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from dagmata.core.errors import InputError
from dagmata.dags.attributes import Attributes, escaped
from dagmata.dags.graph import Graph
from dagmata.dags.labels import composed
from dagmata.dags.roles import Arc, arcs_of, is_inverse, values_among
from dagmata.formats.graphs.constants import amr_value
from dagmata.formats.graphs.losses import Losses
from dagmata.formats.graphs.metadata import translated
from dagmata.formats.graphs.mrp import (
    AMR_NORMALS,
    EDGE_KEYS,
    FLAVORS,
    NODE_KEYS,
    RECORD_KEYS,
    Json,
    JsonText,
    constant_label,
    node_label,
)

ITEM_END = "\n"

_NEAREST_FRAMEWORK = {"umr": "amr", "sdp": "dm"}
_FRAMEWORK_OF_FLAVOR = {"0": "dm", "1": "ptg"}
_NO_TIME = "1970-01-01"  # Today's date would make the same graph give another file tomorrow.
_WHOLE_NUMBER = re.compile("0|-?[1-9][0-9]{0,17}")
_to_json = json.JSONEncoder(default=str, check_circular=False).encode


def write_item(graph: Graph, position: int, losses: Losses) -> str:
    """Write a graph as one line, the file's line at ``position``. Nothing is lost."""
    record = _header(graph, position)
    if _is_bare(graph):
        record["nodes"] = [{"id": node, "label": label} for node, label in enumerate(graph.labels)]
        record["edges"] = [{"source": source, "target": target} for source, target in graph.edges]
    else:
        _add_structure(record, graph)
    for key in [*record.get("placeholders", ()), "placeholders"]:
        if key in record and key != "id":
            record[key] = record.pop(key)  # What says nothing goes last.
    return _to_json(record)


def _is_bare(graph: Graph) -> bool:
    """Tell whether labels and edges are all that the graph has, as when it is listed or drawn."""
    if graph.role_nodes or graph.constants or graph.tops or any(graph.attributes):
        return False
    return graph.names == tuple(map(str, range(len(graph.labels))))


def _add_structure(record: Json, graph: Graph) -> None:
    is_amr = record["framework"].lower() == "amr"
    nodes, arcs, values = _folded(graph)
    attributes = list(graph.attributes)
    names = list(map(graph.names.__getitem__, nodes))
    are_ids = len(set(names)) == len(names) and all(map(_WHOLE_NUMBER.fullmatch, names))
    ids = dict(zip(nodes, map(int, names) if are_ids else range(len(nodes)), strict=True))
    properties: dict[int, list[int]] = {}
    edges: list[int] = []
    for number, (source, _, target, _) in enumerate(arcs):
        (properties.setdefault(source, []) if target in values else edges).append(number)
    if graph.tops:
        record["tops"] = [ids[top] for top in graph.tops]
    record["nodes"] = []
    written = edges[:]
    for node in nodes:
        own = []
        if node in properties:
            written += properties[node]
            own = [_property(graph, attributes, arcs[n], is_amr) for n in properties[node]]
        record["nodes"].append(_node(graph, node, attributes[node], ids[node], own))
    record["edges"] = [_edge(attributes, arcs[number], number, ids, is_amr) for number in edges]
    if written != sorted(written):
        record["link_order"] = sorted(range(len(written)), key=written.__getitem__)


def _header(graph: Graph, position: int) -> Json:
    """Return the metadata, with a placeholder for each field that mtool needs and it lacks."""
    metadata = translated(graph, "input") if graph.metadata else {}
    framework = graph.framework
    if framework in _NEAREST_FRAMEWORK:
        metadata["framework"], framework = framework, _NEAREST_FRAMEWORK[framework]
    elif metadata.get("framework") == framework:
        metadata.pop("framework", None)
    record: Json = {"id": graph.id or str(position)}
    placeholders = [] if graph.id and ("id" in metadata or graph.line is None) else ["id"]
    if metadata.get("id") == graph.id or isinstance(metadata.get("id"), JsonText):
        del metadata["id"]
    # Reading takes no note of the flavor that the framework implies.
    telling = {"0", "1", "2"} - {str(FLAVORS.get(framework or ""))}
    flavor = metadata.pop("flavor") if metadata.get("flavor") in telling else None
    if framework is None:
        placeholders.append("framework")
        is_anchored = any(given.get("anchors") for given in filter(None, graph.attributes))
        framework = _FRAMEWORK_OF_FLAVOR.get(flavor or str(2 - is_anchored), "amr")
    if flavor is None and ("framework" in placeholders or framework not in FLAVORS):
        placeholders.append("flavor")
    record |= {"flavor": int(flavor or FLAVORS.get(framework, 2)), "framework": framework}
    for key, is_valid, placeholder in ("time", _is_time, _NO_TIME), ("input", _is_text, "_"):
        if is_valid(metadata.get(key, "")):
            record[key] = metadata.pop(key)
        else:
            record[key] = placeholder
            placeholders.append(key)
    others = {k: json.loads(v) if isinstance(v, JsonText) else v for k, v in metadata.items()}
    record |= escaped(others, RECORD_KEYS | record.keys())
    if placeholders:
        record["placeholders"] = {key: record[key] for key in placeholders}
    return record


def _is_text(text: str) -> bool:
    return bool(text) and not isinstance(text, JsonText)


def _is_time(text: str) -> bool:
    for form in ("%Y-%m-%d", "%Y-%m-%d (%H:%M)") if text else ():
        with suppress(ValueError):
            return bool(datetime.strptime(text, form))
    return False


def _folded(graph: Graph) -> tuple[list[int], list[Arc], frozenset[int]]:
    """Make edges of roles and properties of constants, as far as reading restores the numbering."""
    remaining, arcs = arcs_of(graph)
    edges = []
    for source, _, target, node in arcs:
        edges += [(source, target)] if node is None else [(source, node), (node, target)]
    roles = [arc.node for arc in arcs if arc.node is not None]
    has_colons = {graph.labels[node][:1] for node in roles} <= {":"}
    everything = list(range(len(graph.labels)))
    if tuple(edges) == graph.edges and has_colons and set(graph.tops).isdisjoint(roles):
        for values in values_among(graph, graph.constants, arcs) - {*graph.tops}, frozenset[int]():
            nodes = [node for node in remaining if node not in values]
            leaves = [arc.target for arc in arcs if arc.target in values]
            if nodes + leaves + roles == everything:
                return nodes, arcs, values
    return everything, [Arc(start, None, end, None) for start, end in graph.edges], frozenset()


def _node(
    graph: Graph, node: int, given: Attributes, id: int, properties: list[tuple[Any, ...]]
) -> Json:
    record: Json = {"id": id, "label": graph.labels[node]}
    if "label" in given:
        with suppress(InputError):
            if composed(node_label(given["label"])) == record["label"]:
                record["label"] = given["label"]
        if record["label"] is None:
            del record["label"]
    if properties:
        record["properties"], record["values"], details = zip(*properties, strict=True)
        if any(details):
            record["details"] = details
    if (name := graph.names[node]) != str(id):
        record["variable"] = name
    if node in graph.role_nodes or node in graph.constants:
        record["stands_for"] = "role" if node in graph.role_nodes else "constant"
    if given:
        others = {key: given[key] for key in given if key not in ("label", "bare_edges")}
        record |= escaped(others, NODE_KEYS)
    return record


def _property(
    graph: Graph, given: list[Attributes], arc: Arc, is_amr: bool
) -> tuple[str | None, Any, Json]:
    """Return a constant's role, its value, and what else is known of the two."""
    label, attributes = graph.labels[arc.target], _copy(given[arc.target])
    written = attributes.pop("label", None)
    if isinstance(written, str) and composed(written) == label:
        label = written
    value = attributes.pop("value", None)
    if not isinstance(value, str | int | float) or constant_label(value, arc.role, is_amr) != label:
        value = amr_value(label) if is_amr else label
    details: Json = {}
    if constant_label(value, arc.role, is_amr) != label:
        details["spelling"] = label
    if arc.node is not None and given[arc.node]:
        details["role"] = dict(given[arc.node])
    if attributes:
        details["value"] = attributes
    return arc.role, value, details


def _copy(attributes: Attributes) -> Json:
    return dict(attributes) if attributes else {}


def _edge(
    given: list[Attributes], arc: Arc, number: int, ids: dict[int, int], is_amr: bool
) -> Json:
    start, role, end, node = arc
    source, target = ids[start], ids[end]
    if node is None or role is None:
        bare = given[start].get("bare_edges")
        others = bare.get(str(number), {}) if isinstance(bare, dict) else {}
        return {"source": source, "target": target} | escaped(others, EDGE_KEYS)
    attributes = _copy(given[node])
    text = f":{role}" if role.startswith(":") else role  # Reading takes one colon off.
    inverse = str(attributes.pop("label", f"{text}-of"))
    if (attributes.pop("inverted", False) or (is_amr and is_inverse(role))) and is_inverse(inverse):
        attributes.pop("normal", None)
        record = {"source": target, "target": source, "label": inverse, "normal": text}
    else:
        record = {"source": source, "target": target, "label": text}
        if is_amr and role in AMR_NORMALS:
            record["normal"] = AMR_NORMALS[role]
    return record | escaped(attributes, EDGE_KEYS) if attributes else record
