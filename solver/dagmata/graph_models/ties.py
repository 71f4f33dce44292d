"""Ordering edges by what they lead to, so that no choice depends on how a file wrote them.

Trees that hang off the graph are hashed from their leaves inward (Aho, Hopcroft and Ullman). What
remains is the core, which is small in real graphs, and only ties there need a canonical labelling.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import pairwise

from dagmata.language.canonical import ColouredGraph

Branch = tuple[str, str, int, int]
"""An edge from one of its ends: its token there, the other end's token, that end, and the edge."""

Rank = tuple[int, ...]


def sort_branches(tokens: Sequence[str], branches: Sequence[list[Branch]]) -> None:
    """Sort each node's branches, so that isomorphic graphs agree up to an automorphism.

    The last node is the root, which is a neighbour of every piece.
    """
    tied = []
    for each in branches:
        if len(each) > 1:
            each.sort()
            for one, other in pairwise(each):
                # Equal leaves can trade places.
                if one[:2] == other[:2] and len(branches[one[2]]) + len(branches[other[2]]) > 2:
                    tied.append(each)
                    break
    rank = _ranks(tokens, branches) if tied else []
    for each in tied:
        each.sort(key=lambda branch: (branch[0], branch[1], rank[branch[2]]))


def _ranks(tokens: Sequence[str], branches: Sequence[Sequence[Branch]]) -> Sequence[Rank]:
    """A rank starts with the size of the trees that hang off the node, and then their hash."""
    root = len(tokens) - 1
    degree = list(map(len, branches))
    size, mark = [1] * len(tokens), [0] * len(tokens)
    hanging: dict[int, list[int]] = defaultdict(list)
    leaves = [node for node in range(root) if degree[node] == 1]
    for node in leaves:
        degree[node] = 0
        if node in hanging:
            mark[node] = hash(tuple(sorted(hanging.pop(node))))
        way, _, other, _ = next(branch for branch in branches[node] if degree[branch[2]])
        hanging[other].append(hash((_code(way), _code(tokens[node]), mark[node])))
        size[other] += size[node]
        degree[other] -= 1
        if degree[other] == 1 and other != root:
            leaves.append(other)
    for node, marks in hanging.items():
        mark[node] = hash(tuple(sorted(marks)))

    core = [node for node, left in enumerate(degree) if left]
    inner = {node: [branch for branch in branches[node] if degree[branch[2]]] for node in core}
    rank: list[Rank] = list(zip(size, mark, strict=True))
    twins: Counter[object] = Counter()
    for node, each in inner.items():
        around = sorted((_code(way), _code(token), mark[other]) for way, token, other, _ in each)
        # Equal nodes with the very same neighbours can trade places, so any numbering will do.
        twin = tokens[node], mark[node], *sorted((way, other) for way, _, other, _ in each)
        rank[node] += (hash(tuple(around)), twins[twin])
        twins[twin] += 1
    if any(_has_tie(each, rank) for each in inner.values()):
        number = {node: index for index, node in enumerate(core)}
        arcs = [(number[n], number[b[2]], 1 + _code(b[0])) for n in core for b in inner[n]]
        order = ColouredGraph([(tokens[node], rank[node]) for node in core], arcs).order()
        for position, index in enumerate(order):
            rank[core[index]] += (position,)
    return rank


def _has_tie(branches: Sequence[Branch], rank: Sequence[Rank]) -> bool:
    first: dict[tuple[str, str, Rank], int] = {}
    return any(
        first.setdefault((way, token, rank[other]), other) != other
        for way, token, other, _ in branches
    )


@lru_cache(maxsize=1 << 14)
def _code(token: str) -> int:
    """Return a number for a token that, unlike its hash, is the same in every process."""
    return int.from_bytes(blake2b(token.encode(errors="surrogatepass"), digest_size=7).digest())
