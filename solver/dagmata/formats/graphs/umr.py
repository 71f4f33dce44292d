"""The sentence graphs of Uniform Meaning Representation.

A sentence's block has a header and three sections: its graph, in PENMAN, the words that the
variables are aligned to, and the document-level annotation. All but the graph becomes metadata.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from dagmata.core.errors import InputError
from dagmata.dags.attributes import ByNode
from dagmata.dags.graph import Graph, redescribed
from dagmata.formats.files import Passage, lines_of
from dagmata.formats.graphs import penman, penman_items
from dagmata.formats.graphs.metadata import COMMENT, Entry, collected
from dagmata.formats.graphs.options import ReadOptions

Block = dict[str, list[Passage]]
"""The text of each part. The first passage is the line of its heading."""

_HEADING = re.compile(
    r"\s*#\s*(?:(?P<meta>meta-info)|(?P<sentence>::\s*snt\d+)|(?P<graph>sentence[- ]level graph)"
    r"|(?P<alignment>alignments?\s*(?::|$))|(?P<document>document[- ]level (?:annotation|graph)))",
    re.IGNORECASE,
)
_SECTIONS = {"graph", "alignment", "document"}
_ENDED_BY = {"meta": {"meta", *_SECTIONS}, "sentence": {"sentence", *_SECTIONS}, "graph": {"graph"}}
"""For a heading, the parts after which it starts the next sentence."""
_RULE = re.compile(r"\s*#{5,}\s*")
_COMMENT_LINE = re.compile(r"\n([^\S\n]*+#.*)")
_STRAY_QUOTE = re.compile(r'"(?<![^\n]")(?![^\n])')
_HEADER_PARTS = ("meta", "sentence", "preamble")


def read_item(block: Block | penman_items.Item, position: int, options: ReadOptions) -> Graph:
    """Return a sentence's graph, with the rest of its block as metadata."""
    if isinstance(block, penman_items.Item):
        return penman.read_item(block, position, options)
    # A lone " stands in for a line that is not text, which must not vanish into the metadata.
    for part in block.values():
        for number, text in part:
            if '"' in text and (stray := _STRAY_QUOTE.search(text)):
                line = number + text.count("\n", 0, stray.start())
                raise InputError("a quotation mark is never closed", line=line)
    header = collected(_entries({part: block[part] for part in block if part in _HEADER_PARTS}))
    name = header.get("sent_id") or header.get("id") or header.get("sentence") or str(position)
    heading, *body = block.get("graph") or next(iter(block.values()))[:1]
    graphs = [penman.read_item(item, position, options) for item in penman.split_items(body)]
    if not graphs:
        raise InputError(f"sentence {name} has no graph", line=heading[0])
    if len(graphs) > 1:
        cause = f"sentence {name} has a second graph; is a bracket closed early?"
        raise InputError(cause, line=graphs[1].line)
    return redescribed(
        graphs[0],
        name,
        metadata=partial(_metadata, block, graphs[0]),
        framework="umr",
        attributes=partial(_attributes, block.get("alignment", []), graphs[0]),
    )


def split_items(passages: Iterable[Passage]) -> Iterator[Block | penman_items.Item]:
    """Yield each sentence's block or, from a file without any headings, each graph."""
    block: Block = {}
    part = "preamble"
    for number, text in _with_comments_apart(passages):
        if "#" in text and "\n" not in text:
            if _RULE.fullmatch(text):
                continue
            if heading := _HEADING.match(text):
                part = str(heading.lastgroup)
                if part in _ENDED_BY and not _ENDED_BY[part].isdisjoint(block):
                    yield block
                    block = {}
                if part not in block:
                    block[part] = [(number, text[heading.start(part) :])]
                continue
        if part in block:
            block[part].append((number, text))
        elif text.strip():
            # The first line that is not blank serves as the preamble's heading.
            start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
            lines = text[start:].split("\n", 1)
            block[part] = list(enumerate(lines, number + text.count("\n", 0, start)))
    if block.keys() == {"preamble"}:
        yield from penman.split_items(block["preamble"])
    elif block:
        yield block


def _with_comments_apart(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Make a passage of each line that starts with ``#``, as headings and rules do."""
    for number, text in passages:
        for place, piece in enumerate(_COMMENT_LINE.split("\n" + text)):
            if piece:
                yield number, piece if place % 2 else piece[1:]
                number += piece.count("\n") or 1


def _entries(block: Block) -> Iterator[Entry]:
    for part, ((_, heading), *body) in block.items():
        lines = [line for _, text in body for line in map(str.strip, text.split("\n")) if line]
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


def _metadata(block: Block, graph: Graph) -> dict[str, str]:
    return collected([*collected(_entries(block)).items(), *graph.metadata.items()])


def _attributes(alignment: list[Passage], graph: Graph) -> ByNode:
    nodes = {variable: node for node, variable in enumerate(graph.names)}
    attributes = {node: each for node, each in enumerate(graph.attributes) if each}
    for _, line in lines_of(alignment[1:]):
        variable, _, words = map(str.strip, line.partition(":"))
        if variable in nodes:
            attributes[nodes[variable]] = {**graph.attributes[nodes[variable]], "words": words}
    return attributes
