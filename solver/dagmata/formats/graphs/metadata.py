"""A graph's metadata, which each format keeps under keys of its own."""

from collections.abc import Iterable

from dagmata.dags.graph import SENTENCE_KEYS, Graph

Entry = tuple[str, str]

COMMENT = "#"
"""The key of comments that have none."""


def collected(entries: Iterable[Entry]) -> dict[str, str]:
    """Make metadata of keys and values. A key that comes with several values has a line for each.

    >>> collected([("id", "1"), ("note", "a"), ("id", "1"), ("note", "b")])
    {'id': '1', 'note': 'a\\nb'}
    """
    metadata: dict[str, str] = {}
    later: dict[str, list[str]] = {}
    for key, value in entries:
        if metadata.setdefault(key, value) != value or key in later:
            later.setdefault(key, []).append(value)
    for key, values in later.items():
        metadata[key] = "\n".join([metadata[key], *values])
    return metadata


def translated(graph: Graph, sentence_key: str) -> dict[str, str]:
    """Return the metadata with the sentence under a format's key, and the id under ``id``.

    >>> translated(Graph("a", id="s1", metadata={"sent_id": "s1", "text": "Fog."}), "snt")
    {'id': 's1', 'snt': 'Fog.'}
    """
    metadata = graph.metadata
    # In an AMR bank, `text` is a key like any other.
    candidates = [key for key in SENTENCE_KEYS if key != "text" or graph.framework != "amr"]
    found = [key for key in (sentence_key, *candidates) if key in metadata]
    renamed = {found[0]: sentence_key} if found else {}
    if "id" not in metadata and metadata.get("sent_id") == graph.id:
        renamed["sent_id"] = "id"
    return {renamed.get(key, key): value for key, value in metadata.items()}
