"""Graphs and trees in Graphviz's DOT language, and rendering it."""

import shutil
import subprocess
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from unicodedata import east_asian_width

from dagmata.core.errors import InputError, TooCostlyError, UnsupportedError
from dagmata.core.limits import DEFAULT_TIMEOUT
from dagmata.core.text import printable
from dagmata.dags.graph import Graph
from dagmata.trees.tree import Tree

_LONGEST_WAIT = 2_000_000
"""The seconds past which the system's timers overflow."""

_LONGEST_LINE = 160
_LETTER_POINTS, _LEVEL_POINTS = 8, 40
_STATE_COLOUR = "#0b5cad"
_MARKED = 'color="#c2281b", fontcolor="#a01d12", penwidth=2.5'


@dataclass(frozen=True)
class Picture:
    """A drawing as DOT text, which Graphviz renders."""

    dot: str

    def render(self, format: str = "svg", timeout: float | None = DEFAULT_TIMEOUT) -> bytes:
        """Return the picture as ``dot``, or through Graphviz as ``svg``, ``png`` or ``pdf``."""
        if format in ("dot", "gv"):
            return self.dot.encode()
        if format not in ("svg", "png", "pdf"):
            raise InputError(f"a picture is written as dot, svg, png or pdf, not {format!r}")
        program = shutil.which("dot")
        if program is None:
            raise UnsupportedError(
                f"{format} needs the program `dot` of Graphviz (https://graphviz.org/download/), "
                "which is not on the PATH; a .dot file needs nothing"
            )
        try:
            done = subprocess.run(
                [program, f"-T{format}"],
                input=self.dot.encode(),
                capture_output=True,
                timeout=None if timeout is None else min(timeout, _LONGEST_WAIT),
            )
        except subprocess.TimeoutExpired:
            raise TooCostlyError(f"Graphviz took over {timeout:g} s; write a .dot file") from None
        if done.returncode:
            complaint = done.stderr.decode(errors="replace").strip()
            raise UnsupportedError(f"Graphviz failed: {complaint}")
        return done.stdout

    def _repr_svg_(self) -> str | None:
        return self.render().decode() if shutil.which("dot") else None


def quoted(text: str) -> str:
    """Return a DOT string that shows as the text, with an overlong line cut short.

    >>> print(quoted('a "b" \\\\N &lt;'))
    "a \\"b\\" \\\\N &amp;lt;"
    """
    lines = (
        line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"
        for line in printable(text).split("\n")
    )
    escaped = (
        line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines
    )
    return '"' + "\\n".join(escaped) + '"'


def digraph(statements: Iterable[str], caption: str = "") -> Picture:
    """Wrap statements in a directed graph with the house style."""
    style = (
        f"graph [label={quoted(caption)}]",
        'graph [fontname="Helvetica", fontsize=12, ranksep=0.3, pad=0.15]',
        'node [fontname="Helvetica", fontsize=12, height=0.35, width=0.35, margin="0.08,0.03"]',
        f'edge [fontname="Helvetica", fontsize=10, fontcolor="{_STATE_COLOUR}", arrowsize=0.6]',
    )
    return Picture("digraph {\n" + "".join(f"  {line}\n" for line in (*style, *statements)) + "}\n")


def graph_statements(
    graph: Graph,
    states: Sequence[str] | None = None,
    marked_nodes: Collection[int] = (),
    marked_edges: Collection[int] = (),
    prefix: str = "n",
) -> Iterator[str]:
    """Draw a graph, with states on its edges and some parts marked by colour and weight."""
    nodes, edges = set(marked_nodes), set(marked_edges)
    tops = set(graph.tops)
    for node in range(len(graph.labels)):
        attributes = [f"label={quoted(_node_text(graph, node))}"]
        if node in graph.role_nodes:
            attributes.append(f"shape={'box' if node in nodes else 'plain'}, fontsize=10")
        elif node in graph.constants:
            attributes.append(f"shape={'box' if node in nodes else 'plaintext'}")
        if node in tops:
            attributes.append("peripheries=2")
        if node in nodes:
            attributes.append(f'{_MARKED}, style=filled, fillcolor="#fde3e0"')
        yield f"{prefix}{node} [{', '.join(attributes)}]"
    for edge, (source, target) in enumerate(graph.edges):
        attributes = [] if states is None else [f"label={quoted(f' {states[edge]} ')}"]
        if target in graph.role_nodes:
            attributes.append("arrowhead=none")
        if edge in edges:
            attributes.append(_MARKED)
        yield f"{prefix}{source} -> {prefix}{target} [{', '.join(attributes)}]"


def _node_text(graph: Graph, node: int) -> str:
    name, label = graph.names[node], graph.labels[node]
    if node in graph.role_nodes or node in graph.constants:
        return label
    if (word := graph.word(node)) is not None:
        return word if label in (word, "_") else f"{word}\n{label}"
    return label if name.isdecimal() else f"{name} / {label}"


def tree_statements(tree: Tree) -> Iterator[str]:
    """Draw a tree with its tagged words in order on one line."""
    # Graphviz's own layouts cross branches if the leaves share a rank.
    yield "graph [layout=nop, splines=line]"
    yield "node [shape=plain]"
    yield "edge [arrowhead=none, tailport=s, headport=n]"
    parents: list[int] = []
    levels: list[int] = []
    waiting = [-1]
    for node, rank in enumerate(tree.ranks):
        parents.append(waiting.pop())
        levels.append(levels[parents[node]] + 1 if node else 0)
        waiting += [node] * rank
    bottom = max(levels)
    for node, middle in enumerate(_middles(tree, parents)):
        label, rank = tree.labels[node], tree.ranks[node]
        colour = "" if rank else f', fontcolor="{_STATE_COLOUR}"'
        is_word = not rank and tree.ranks[parents[node]] == 1
        height = 0 if is_word else _LEVEL_POINTS * (bottom - levels[node])
        yield f'n{node} [label={quoted(label)}, pos="{middle:.1f},{height}"{colour}]'
        if node:
            yield f"n{parents[node]} -> n{node}"


def _middles(tree: Tree, parents: list[int]) -> list[float]:
    """Give each leaf a column that fits the labels straight above it, and centre the parents."""
    middles = [0.0] * len(parents)
    left = width = 0
    for node, (label, rank) in enumerate(tree.nodes()):
        letters = sum(1 + (east_asian_width(letter) in "WF") for letter in label)
        width = 0 if rank > 1 else max(width, _LETTER_POINTS * (letters + 1))
        if not rank:
            middles[node], left, width = left + width / 2, left + width, 0
    for node in reversed(range(1, len(parents))):
        middles[parents[node]] += middles[node] / tree.ranks[parents[node]]
    return middles
