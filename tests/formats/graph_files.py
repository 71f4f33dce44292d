"""What the tests of graph formats share."""

import dagmata
from dagmata.dags.roles import arcs_of
from tests.paths import INPUTS

SAMPLES = INPUTS.parent / "graphs"


def sample(name, **options):
    return list(dagmata.read_graphs(SAMPLES / name, **options))


def scan(folder, name, text, **options):
    (folder / name).write_bytes(text.encode(errors="surrogatepass"))
    return list(dagmata.scan_graphs(folder / name, **options))


def converted(graphs, path, **options):
    dagmata.write_graphs(graphs, path, **options)
    return list(dagmata.read_graphs(path))


def triples(graph):
    labels = graph.labels
    return sorted((labels[arc.source], arc.role, labels[arc.target]) for arc in arcs_of(graph)[1])


def whole(graph):
    """All that a graph holds, but for its place in a file and its format's word for a sentence."""
    metadata = {k: v for k, v in graph.metadata.items() if k not in ("snt", "input", "text")}
    metadata.pop("id", metadata.pop("sent_id", None))
    metadata.pop("framework", None)
    marks = graph.tops, graph.constants, graph.role_nodes, graph.framework
    return graph, graph.id, graph.names, marks, graph.sentence, metadata, list(graph.attributes)
