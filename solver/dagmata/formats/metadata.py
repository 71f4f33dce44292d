"""A graph's metadata, which each format keeps under keys of its own."""

from dagmata.dags.graph import SENTENCE_KEYS, Graph

COMMENT = "#"
"""The key of comments that have none."""


def add_entry(metadata: dict[str, str], key: str, value: str) -> None:
    """Set a key, or give it one more line if it has another value already."""
    if metadata.setdefault(key, value) != value:
        metadata[key] += "\n" + value


def translated(graph: Graph, sentence_key: str) -> dict[str, str]:
    """Return the metadata with the sentence under a format's key, and the id under ``id``.

    >>> translated(Graph("a", id="s1", metadata={"sent_id": "s1", "text": "Fog."}), "snt")
    {'id': 's1', 'snt': 'Fog.'}
    """
    metadata = graph.metadata
    # In an AMR bank, `text` is a key like any other.
    candidates = [key for key in SENTENCE_KEYS if key != "text" or graph.framework != "amr"]
    renamed = {next((k for k in (sentence_key, *candidates) if k in metadata), ""): sentence_key}
    renamed.pop("", None)
    if "id" not in metadata and metadata.get("sent_id") == graph.id:
        renamed["sent_id"] = "id"
    return {renamed.get(key, key): value for key, value in metadata.items()}
