"""The sentence graphs of Uniform Meaning Representation.

A sentence's block has a header and three sections: its graph, in PENMAN, the words that the
variables are aligned to, and the document-level annotation. All but the graph becomes metadata.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dagmata.core.errors import InputError
from dagmata.dags.attributes import SparseAttributes
from dagmata.dags.graph import Graph
from dagmata.formats.graphs import penman
from dagmata.formats.graphs.metadata import COMMENT, Entry, collected
from dagmata.formats.graphs.options import ReadOptions

Lines = list[tuple[int, str]]
Block = dict[str, Lines]
"""The lines of each part, from its heading on."""

_HEADING = re.compile(
    r"\s*#\s*(?:(?P<meta>meta-info)|(?P<sentence>::\s*snt\d+)|(?P<graph>sentence[- ]level graph)"
    r"|(?P<alignment>alignments?\s*(?::|$))|(?P<document>document[- ]level (?:annotation|graph)))",
    re.IGNORECASE,
)
_SECTIONS = {"graph", "alignment", "document"}
_ENDED_BY = {"meta": {"meta", *_SECTIONS}, "sentence": {"sentence", *_SECTIONS}, "graph": {"graph"}}
"""For a heading, the parts after which it starts the next sentence."""
_RULE = re.compile(r"\s*#{5,}\s*")


def read_item(block: Block | penman.Tokens, position: int, options: ReadOptions) -> Graph:
    """Return a sentence's graph, with the rest of its block as metadata."""
    if isinstance(block, penman.Tokens):
        return penman.read_item(block, position, options)
    # This line stands in for one that is not text, which must not vanish into the metadata.
    if strays := [number for part in block.values() for number, line in part if line == '"']:
        raise InputError("a quotation mark is never closed", line=strays[0])
    metadata = collected(_entries(block))
    name = metadata.get("sent_id") or metadata.get("id") or metadata.get("sentence") or position
    heading, *body = block.get("graph") or next(iter(block.values()))[:1]
    graphs = [penman.read_item(item, position, options) for item in penman.split_items(body)]
    if not graphs:
        raise InputError(f"sentence {name} has no graph", line=heading[0])
    if len(graphs) > 1:
        cause = f"sentence {name} has a second graph; is a bracket closed early?"
        raise InputError(cause, line=graphs[1].line)
    return _annotated(graphs[0], str(name), metadata, block.get("alignment", []))


def split_items(lines: Iterable[tuple[int, str]]) -> Iterator[Block | penman.Tokens]:
    """Yield each sentence's block or, from a file without any headings, each graph."""
    block: Block = {}
    part = "preamble"
    for number, line in lines:
        if "#" in line:
            if _RULE.fullmatch(line):
                continue
            if heading := _HEADING.match(line):
                part = str(heading.lastgroup)
                if not _ENDED_BY.get(part, set()).isdisjoint(block):
                    yield block
                    block = {}
                block.setdefault(part, [(number, line[heading.start(part) :])])
                continue
        if part in block or line.strip():
            block.setdefault(part, []).append((number, line))
    if block.keys() == {"preamble"}:
        yield from penman.split_items(block["preamble"])
    elif block:
        yield block


def _entries(block: Block) -> Iterator[Entry]:
    for part, ((_, heading), *body) in block.items():
        lines = [text for _, line in body if (text := line.strip())]
        if part == "meta":
            for entry in heading.split("::")[1:]:
                key, _, value = entry.partition("=")
                yield key.strip(), value.strip()
            yield from map(_header_entry, lines)
        elif part == "sentence":
            name, *words = heading.removeprefix("::").split(maxsplit=1)
            yield part, name
            yield from map(_header_entry, [*(f"Words: {text}" for text in words), *lines])
        elif part == "preamble":
            yield from map(_header_entry, [heading, *lines])
        elif part != "graph" and (words := " ".join([heading.partition(":")[2], *lines]).split()):
            yield part, " ".join(words)


def _header_entry(line: str) -> Entry:
    key, colon, value = line.partition(":")
    if not colon or line.startswith("#"):
        return COMMENT, line.lstrip("# ")
    if key == "Words":
        return "snt", " ".join(value.split())
    return "_".join(key.split()), value.strip()


def _annotated(graph: Graph, name: str, metadata: dict[str, str], alignment: Lines) -> Graph:
    nodes = {variable: node for node, variable in enumerate(graph.names)}
    attributes = {node: each for node, each in enumerate(graph.attributes) if each}
    for _, line in alignment[1:]:
        variable, _, words = map(str.strip, line.partition(":"))
        if variable in nodes:
            attributes[nodes[variable]] = {**graph.attributes[nodes[variable]], "words": words}
    return replace(
        graph,
        id=name,
        metadata=collected([*metadata.items(), *graph.metadata.items()]),
        framework="umr",
        attributes=SparseAttributes(len(graph.labels), attributes),
    )
