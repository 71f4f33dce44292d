"""Writing PENMAN notation, laid out as it was read where the graph remembers that."""

import re
from collections import Counter
from functools import lru_cache
from itertools import chain

from dagmata.dags.attributes import Attributes, ByNode
from dagmata.dags.graph import Graph
from dagmata.dags.labels import composed
from dagmata.dags.roles import Arc, arcs_of, is_inverse, values_among
from dagmata.formats.graphs.constants import SEPARATORS, amr_label, is_string, is_symbol, quote
from dagmata.formats.graphs.losses import Losses, unwritable
from dagmata.formats.graphs.metadata import COMMENT, translated
from dagmata.formats.graphs.penman_items import ALIGNMENT, comment_entries

ITEM_END = "\n\n"

_NOT_IN_ROLE = re.compile(rf"[{SEPARATORS}\0]")
_NOT_IN_KEY = re.compile(r"[\s\0]+|^:|^$")
_LINE_END = re.compile(r"\r\n?|[\n\0]")
_ALIGNMENT = re.compile(ALIGNMENT)
_ALIGNMENTS = ("alignment", "variable_alignment")
_SPELLING_AND_LAYOUT = frozenset({"label", "value", "inverted", "defined_later"})
_NOT_CONNECTED = "PENMAN needs a connected graph with a role on every edge"
_DEEPEST_INDENT = 40  # Indenting without end would take quadratic space.


_Branch = tuple[int, int, str, int]
"""One way to write an arc: its number, the node at which it stands, its role, and the other end."""


def write_item(graph: Graph, position: int, losses: Losses) -> str:
    """Write a connected graph whose edges all have roles, as the file's graph at ``position``."""
    nodes, arcs = arcs_of(graph)
    if not nodes or None in [arc.role for arc in arcs]:
        raise unwritable(graph, _NOT_CONNECTED)
    top = graph.top if graph.top is not None and graph.top in nodes else nodes[0]
    constants = graph.constants
    if not graph.tops and not constants:
        # Such a graph came from an automaton or from a program, and only its labels can tell.
        constants = frozenset(n for n in nodes if amr_label(graph.labels[n]) == graph.labels[n])
    values = values_among(graph, constants, arcs) - {top}
    attributes = {node: each for node, each in enumerate(graph.attributes) if each}
    branches, defining = _layout(nodes, arcs, attributes, top, values)
    if len(defining) + 1 < len(nodes):
        turned = "PENMAN would read a role's ending -of the wrong way round"
        raise unwritable(graph, turned if graph.is_connected else _NOT_CONNECTED)
    alignments, of_variables = (_alignments(attributes, key) for key in _ALIGNMENTS)
    _note_losses(graph, arcs, attributes, top, values, losses)
    labels = {node: _label(graph.labels[node], attributes.get(node), losses) for node in nodes}
    variables = _variables(
        graph, [n for n in nodes if n not in values], {labels[n] for n in values}
    )
    for node in nodes if alignments else ():
        labels[node] += alignments.get(node, "")
    pieces = [_comments(graph, position, losses), f"({variables[top]} / {labels[top]}"]
    walk = [iter(branches[top])]
    while walk:
        indent = "    " * min(len(walk), _DEEPEST_INDENT)
        for arc, _, role, child in walk[-1]:
            role_node = arcs[arc].node
            start = f"\n{indent}:{role}{alignments.get(role_node, '')} "
            if child in values:
                pieces.append(start + labels[child])
            elif defining.get(child) != arc:
                pieces.append(start + variables[child] + of_variables.get(role_node, ""))
            elif branches[child]:
                pieces.append(f"{start}({variables[child]} / {labels[child]}")
                walk.append(iter(branches[child]))
                break
            else:
                pieces.append(f"{start}({variables[child]} / {labels[child]})")
        else:
            walk.pop()
            pieces.append(")")
    return "".join(pieces)


@lru_cache(maxsize=4096)
def _spellings(role: str) -> tuple[str, bool, str | None]:
    """Return a role as PENMAN can hold it, whether that reads as an inverse, and its inverse."""
    text = _NOT_IN_ROLE.sub("_", role)
    return text, is_inverse(text), f"{text}-of" if is_inverse(f"{text}-of") else None


def _layout(
    nodes: list[int], arcs: list[Arc], attributes: ByNode, top: int, values: frozenset[int]
) -> tuple[dict[int, list[_Branch]], dict[int, int]]:
    """Return each node's branches, and for each node but the top the arc that introduces it."""
    chosen: list[_Branch] = []
    usual: dict[int, list[_Branch]] = {node: [] for node in nodes}
    fallbacks: dict[int, list[_Branch]] = {node: [] for node in nodes}
    for number, (source, role, target, node) in enumerate(arcs):
        text, reads_backwards, inverse = _spellings(role)
        noted = None if node is None else attributes.get(node)
        way, other = (number, source, text, target), None
        if inverse is not None and target not in values:
            other = number, target, inverse, source
            if reads_backwards:
                way, other = other, None
            elif noted and noted.get("inverted"):
                way, other = other, way
        chosen.append(way)
        (fallbacks if noted and noted.get("defined_later") else usual)[way[1]].append(way)
        if other is not None:
            fallbacks[other[1]].append(other)
    defining = {top: -1}
    # Depth first along the usual branches; a fallback is taken only where these do not reach.
    spare = list(fallbacks[top])
    for start in chain(usual[top], spare):
        if len(defining) == len(nodes):
            break
        pending = [start]
        while pending:
            arc, _, _, child = branch = pending.pop()
            if child not in defining:
                defining[child], chosen[arc] = arc, branch
                pending += usual[child][::-1]
                spare += fallbacks[child]
    branches: dict[int, list[_Branch]] = {node: [] for node in nodes}
    for branch in chosen:
        branches[branch[1]].append(branch)
    del defining[top]
    return branches, defining


def _label(label: str, attributes: Attributes | None, losses: Losses) -> str:
    written = attributes and attributes.get("label")
    if isinstance(written, str) and composed(written) == label:
        label = written
    if is_symbol(label) or is_string(label):
        return label
    losses.add(
        "PENMAN needs quotes around some labels, which then count as part of them:", quote(label)
    )
    return quote(label)


def _variables(graph: Graph, nodes: list[int], constants: set[str]) -> dict[int, str]:
    """Keep the user's names, except those that would not read back as that one variable."""
    names = graph.names
    wanted = {n: f"v{name}" if (name := names[n])[:1].isdigit() else name for n in nodes}
    uses = Counter([*wanted.values(), *constants])
    for node, name in wanted.items():
        if uses[name] > 1 or not (name.isalnum() or is_symbol(name)):
            name = f"v{node}"
            while name in uses:
                name += "_"
            wanted[node] = name
    return wanted


def _alignments(attributes: ByNode, key: str) -> dict[int | None, str]:
    return {
        node: f"~{each[key]}"
        for node, each in attributes.items()
        if key in each and _is_alignment(each[key])
    }


def _is_alignment(value: object) -> bool:
    return isinstance(value, str) and _ALIGNMENT.fullmatch(value) is not None


def _note_losses(
    graph: Graph,
    arcs: list[Arc],
    attributes: ByNode,
    top: int,
    values: frozenset[int],
    losses: Losses,
) -> None:
    where = f"graph {graph.id}"
    if len(graph.tops) > 1:
        losses.add("PENMAN has one top, so only the first is kept, as in", where)
    elif graph.top != top and graph.line is not None:
        losses.add("PENMAN needs a top, so the first node becomes one, as in", where)
    if graph.constants - values:
        losses.add("PENMAN's constants are leaves, so others become concepts, as in", where)
    for arc in arcs:
        if arc.role and _spellings(arc.role)[0] != arc.role:
            kind = "PENMAN cannot hold some characters of roles, which become _, as in"
            losses.add(kind, quote(arc.role))
    for node, each in attributes.items():
        for key in each:
            is_kept = (
                key in _SPELLING_AND_LAYOUT
                or (key in _ALIGNMENTS and _is_alignment(each[key]))
                or (key == "words" and "alignment" in graph.metadata)
            )
            if not is_kept:
                owners = "edges" if node in graph.role_nodes else "nodes"
                losses.add(f"PENMAN cannot hold these attributes of {owners}:", key, every=True)


def _comments(graph: Graph, position: int, losses: Losses) -> str:
    metadata = translated(graph, "snt")
    is_position = graph.line is not None and graph.id == str(position) and not metadata.get("id")
    if graph.id and not is_position and metadata.get("id", "").split()[:1] != [graph.id]:
        metadata.pop("id", None)
        metadata = {"id": "_".join(graph.id.split()), **metadata}
        if metadata["id"] != graph.id:
            losses.add("PENMAN's ids have no white space, so it becomes _, as in", quote(graph.id))
    if graph.framework not in (None, "amr"):
        metadata.setdefault("framework", graph.framework)
    lines = []
    for key, value in metadata.items():
        name = key if key.isalnum() else _NOT_IN_KEY.sub("_", key)
        if name != key:
            losses.add("PENMAN's keys have no white space, so it becomes _, as in", quote(key))
        for text in [value] if value.isprintable() else _LINE_END.split(value):
            line = f" {text}" if key == COMMENT else f" ::{name} {text}"
            if "::" in text and [found for found, _ in comment_entries(line)] != [name]:
                losses.add(
                    "PENMAN would take :: for a new key, so it becomes : :, as in", quote(text)
                )
                line = line.removesuffix(text) + re.sub(":(?=:)", ": ", text)
            lines.append(f"#{line.rstrip()}\n")
    return "".join(lines).encode(errors="backslashreplace").decode()
