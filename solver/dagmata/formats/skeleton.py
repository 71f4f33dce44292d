"""Reading a well-formed tree in brackets without a step of Python for each token.

The labels are the text split at brackets and spaces. The ranks follow from its skeleton, in which
each label is ``x``: ``(NP (DT a) (NN bell))`` has ``(x(xx)(xx))``. Skeletons repeat in parts.
"""

import re
from functools import lru_cache

_SPACES = b" \t\n\r\f\v"
_TO_SPACES = bytes.maketrans(b"()", b"  ")
_TO_CLASSES = bytes(
    ord(" ") if byte in _SPACES else byte if byte in b"()\0" else ord("x") for byte in range(256)
)
_COMMON = {b"(xx)": b"t", b"(xt)": b"1", b"(xtt)": b"2", b"(xttt)": b"3"}
"""A tag with its word, and phrases of a few of those."""
_RANKS = {"x": (0,), "t": (1, 0), **{str(n): (n, *(1, 0) * n) for n in (1, 2, 3)}}
_WELL_FORMED = re.compile(r"x(?:[xt123][xt123)]*)?")

_MOST_LABELS = 1 << 18


class _Labels(dict[bytes, str]):
    """One string for each label, so that a corpus does not hold a copy for every node."""

    def __missing__(self, spelling: bytes) -> str:
        if len(self) == _MOST_LABELS:
            self.clear()
        return self.setdefault(spelling, spelling.decode(errors="surrogatepass"))


_LABELS = _Labels()


def one_tree(text: str) -> tuple[tuple[str, ...], tuple[int, ...]] | None:
    """Return the labels and ranks if the text is just one tree, and all below its root is labelled.

    >>> one_tree("( (NN fog))"), one_tree("(NN fog) (NN fog)")
    ((('', 'NN', 'fog'), (1, 1, 0)), None)
    """
    data = text.encode(errors="surrogatepass")
    # Title case marks the first byte of each label, and the others can then go.
    skeleton = data.translate(_TO_CLASSES).title().translate(None, b"x ").lower()
    if not (skeleton.startswith(b"(") and data.rstrip().endswith(b")")):
        return None
    labels = tuple(map(_LABELS.__getitem__, data.translate(_TO_SPACES).split()))
    inside = skeleton[1:]
    if inside.startswith(b"("):
        labels, inside = ("", *labels), b"x" + inside
    for shape, letter in _COMMON.items():
        inside = inside.replace(shape, letter)
    # Node 0 stands above the root, and counts what follows the root's end.
    ranks, open_nodes = [0], [0]
    try:
        for new_ranks, after_closers in map(_piece, inside.split(b"(")):
            ranks[open_nodes[-1]] += 1
            open_nodes.append(len(ranks))
            ranks += new_ranks
            for children in after_closers:
                del open_nodes[-1]
                ranks[open_nodes[-1]] += children
    except (IndexError, ValueError):
        return None
    return (labels, tuple(ranks[1:])) if ranks[0] == len(open_nodes) == 1 else None


@lru_cache(maxsize=4096)
def _piece(skeleton: bytes) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the ranks up to the next opening bracket, and how many nodes follow each closer."""
    text = skeleton.decode()
    if not _WELL_FORMED.fullmatch(text):
        raise ValueError(text)
    own, *later = text[1:].split(")")
    ranks = (rank for letter in text[1:] if letter != ")" for rank in _RANKS[letter])
    return (len(own), *ranks), tuple(map(len, later))
