"""Writing PENMAN notation, laid out as it was read where the graph remembers that."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from dagmata.dags.graph import Graph
from dagmata.dags.labels import composed
from dagmata.dags.roles import Arc, arcs_of, is_inverse, values_among
from dagmata.formats.graphs.constants import SEPARATORS, amr_label, is_string, is_symbol, quote
from dagmata.formats.graphs.losses import Losses, unwritable
from dagmata.formats.graphs.metadata import COMMENT, translated
from dagmata.formats.graphs.penman_items import ALIGNMENT, comment_entries

ITEM_END = "\n\n"

_NOT_IN_ROLE = re.compile(rf"[{SEPARATORS}\0]")
_ALIGNMENT = re.compile(ALIGNMENT)
_ALIGNMENTS = ("alignment", "variable_alignment")
_SPELLING_AND_LAYOUT = frozenset({"label", "value", "inverted", "defined_later"})
_DEEPEST_INDENT = 40  # Indenting without end would take quadratic space.


class _Branch(NamedTuple):
    """One way to write an arc: at ``parent``, leading to ``child``."""

    arc: int
    parent: int
    role: str
    child: int


def write_item(graph: Graph, position: int, losses: Losses) -> str:
    """Write a connected graph whose edges all have roles, as the file's graph at ``position``."""
    nodes, arcs = arcs_of(graph)
    if any(arc.role is None for arc in arcs) or not graph.is_connected:
        raise unwritable(graph, "PENMAN needs a connected graph with a role on every edge")
    top = graph.top if graph.top is not None and graph.top in nodes else nodes[0]
    constants = graph.constants
    if not graph.tops and not constants:
        # Such a graph came from an automaton or from a program, and only its labels can tell.
        constants = frozenset(n for n in nodes if amr_label(graph.labels[n]) == graph.labels[n])
    values = values_among(graph, constants, arcs) - {top}
    branches, defining = _layout(graph, arcs, top, values)
    if len(defining) + 1 < len(nodes):
        raise unwritable(graph, "PENMAN would read a role's ending -of the wrong way round")
    _note_losses(graph, arcs, top, values, losses)
    labels = {node: _label(graph, node, losses) for node in nodes}
    variables = _variables(
        graph, [n for n in nodes if n not in values], {labels[n] for n in values}
    )

    def opening(node: int) -> str:
        return f"({variables[node]} / {labels[node]}{_alignment(graph, node)}"

    pieces = [*_comments(graph, position, losses), opening(top)]
    walk = [iter(branches[top])]
    while walk:
        branch = next(walk[-1], None)
        if branch is None:
            walk.pop()
            pieces.append(")")
            continue
        role_node, child = arcs[branch.arc].node, branch.child
        indent = "    " * min(len(walk), _DEEPEST_INDENT)
        pieces.append(f"\n{indent}:{branch.role}{_alignment(graph, role_node)} ")
        if child in values:
            pieces.append(labels[child] + _alignment(graph, child))
        elif defining.get(child) == branch.arc:
            pieces.append(opening(child))
            walk.append(iter(branches[child]))
        else:
            pieces.append(variables[child] + _alignment(graph, role_node, "variable_alignment"))
    return "".join(pieces)


def _layout(
    graph: Graph, arcs: list[Arc], top: int, values: frozenset[int]
) -> tuple[list[list[_Branch]], dict[int, int]]:
    """Return each node's branches, and for each node but the top the arc that introduces it."""
    chosen: list[_Branch] = []
    usual: list[list[_Branch]] = [[] for _ in graph.labels]
    fallbacks: list[list[_Branch]] = [[] for _ in graph.labels]
    for number, (source, role, target, node) in enumerate(arcs):
        text = _NOT_IN_ROLE.sub("_", role or "")
        attributes = {} if node is None else graph.attributes[node]
        ways = []
        if target in values or not is_inverse(text):
            ways.append(_Branch(number, source, text, target))
        if target not in values and is_inverse(f"{text}-of"):
            place = 0 if attributes.get("inverted") else len(ways)
            ways.insert(place, _Branch(number, target, f"{text}-of", source))
        chosen.append(ways[0])
        (fallbacks if attributes.get("defined_later") else usual)[ways[0].parent].append(ways[0])
        for way in ways[1:]:
            fallbacks[way.parent].append(way)
    defining = {top: -1}
    # Depth first along the usual branches; a fallback is taken only where these do not reach.
    spare = list(fallbacks[top])
    for start in chain(usual[top], spare):
        pending = [start]
        while pending:
            branch = pending.pop()
            if branch.child not in defining:
                defining[branch.child], chosen[branch.arc] = branch.arc, branch
                pending += reversed(usual[branch.child])
                spare += fallbacks[branch.child]
    branches: list[list[_Branch]] = [[] for _ in graph.labels]
    for branch in chosen:
        branches[branch.parent].append(branch)
    del defining[top]
    return branches, defining


def _label(graph: Graph, node: int, losses: Losses) -> str:
    label, written = graph.labels[node], graph.attributes[node].get("label")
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
    wanted = {n: f"v{name}" if (name := graph.names[n])[:1].isdigit() else name for n in nodes}
    uses = Counter([*wanted.values(), *constants])
    for node, name in wanted.items():
        if uses[name] > 1 or not is_symbol(name):
            name = f"v{node}"
            while name in uses:
                name += "_"
            wanted[node] = name
    return wanted


def _alignment(graph: Graph, node: int | None, key: str = "alignment") -> str:
    text = None if node is None else graph.attributes[node].get(key)
    return f"~{text}" if isinstance(text, str) and _ALIGNMENT.fullmatch(text) else ""


def _note_losses(
    graph: Graph, arcs: list[Arc], top: int, values: frozenset[int], losses: Losses
) -> None:
    where = f"graph {graph.id}"
    if len(graph.tops) > 1:
        losses.add("PENMAN has one top, so only the first is kept, as in", where)
    elif graph.top != top and graph.line is not None:
        losses.add("PENMAN needs a top, so the first node becomes one, as in", where)
    if graph.constants - values:
        losses.add("PENMAN's constants are leaves, so others become concepts, as in", where)
    for arc in arcs:
        if arc.role and _NOT_IN_ROLE.search(arc.role):
            kind = "PENMAN cannot hold some characters of roles, which become _, as in"
            losses.add(kind, quote(arc.role))
    for node, attributes in enumerate(graph.attributes):
        for key in attributes:
            is_kept = (
                key in _SPELLING_AND_LAYOUT
                or (key in _ALIGNMENTS and _alignment(graph, node, key))
                or (key == "words" and "alignment" in graph.metadata)
            )
            if not is_kept:
                owners = "edges" if node in graph.role_nodes else "nodes"
                losses.add(f"PENMAN cannot hold these attributes of {owners}:", key, every=True)


def _comments(graph: Graph, position: int, losses: Losses) -> Iterator[str]:
    metadata = translated(graph, "snt")
    is_position = graph.line is not None and graph.id == str(position) and not metadata.get("id")
    if graph.id and not is_position and metadata.get("id", "").split()[:1] != [graph.id]:
        metadata.pop("id", None)
        metadata = {"id": "_".join(graph.id.split()), **metadata}
        if metadata["id"] != graph.id:
            losses.add("PENMAN's ids have no white space, so it becomes _, as in", quote(graph.id))
    if graph.framework not in (None, "amr"):
        metadata.setdefault("framework", graph.framework)
    for key, value in metadata.items():
        name = re.sub(r"[\s\0]+|^:|^$", "_", key)
        if name != key:
            losses.add("PENMAN's keys have no white space, so it becomes _, as in", quote(key))
        for text in re.split(r"\r\n?|[\n\0]", value):
            line = f" {text}" if key == COMMENT else f" ::{name} {text}"
            if "::" in text and [found for found, _ in comment_entries(line)] != [name]:
                losses.add(
                    "PENMAN would take :: for a new key, so it becomes : :, as in", quote(text)
                )
                line = line.removesuffix(text) + re.sub(":(?=:)", ": ", text)
            yield f"#{line.rstrip()}\n".encode(errors="backslashreplace").decode()
