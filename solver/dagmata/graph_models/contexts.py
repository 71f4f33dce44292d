"""What a prediction may know about the tree so far: facts about a node, and contexts of facts."""

import numpy as np

from dagmata.graph_models.compiled import loop
from dagmata.graph_models.counts import KEY_BITS
from dagmata.learning.arrays import Ints
from dagmata.learning.simd import wrapped_product

(
    LABEL,
    GROUP,  # The label's group, such as frames.
    CLASS,  # The token that most often follows the label.
    STATE,  # The likeliest substate, given the tree so far.
    ROLE,  # The edge that led here.
    DEPTH,
    PARENT,  # The parent's label, and its other facts when this node was made.
    PARENT_CLASS,
    PARENT_STATE,
    PARENT_ROLE,
    PARENT_EDGES,
    GRANDPARENT,
    SIBLING,  # The label of the parent's child before this one.
    EDGE,  # The node's latest edge.
    EDGES,  # All its edges so far.
    CHILD,  # Its latest child's label.
    CHILD_EDGES,
    PREVIOUS,  # The latest label in the whole tree.
    BEFORE_PREVIOUS,
    CONSTANT,  # The latest constant in the whole tree.
    RAREST,  # The rarest label in the whole tree.
    HISTORY,  # The latest few tokens.
    SIZE,  # Roughly, the logarithm of the tree's size.
    UP,  # The parent itself.
    LEVEL,  # The depth, however large.
    INVERSIONS,  # How many edges on the way here were followed backwards.
    SYMBOL,  # The automaton's symbol for the node as it now is.
    STEP,  # When the latest edge was drawn.
    FLOOR,  # Edges come in order, so the next is at least this one.
    LABEL_FLOOR,  # So do the labels under equal edges.
    FACTS,
) = range(31)

_Contexts = list[tuple[int, ...]]

# The contexts that are counted in the training bank, and those counted in the tree so far.
_FOR_EDGES: tuple[_Contexts, _Contexts] = (
    [
        (),
        (ROLE,),
        (LABEL,),
        (GROUP, EDGE),
        (LABEL, EDGE),
        (CLASS, ROLE, EDGES),
        (LABEL, ROLE, EDGES),
        (LABEL, ROLE, EDGE, PARENT),
        (GROUP, ROLE, EDGE, PARENT),
        (CLASS, ROLE, EDGE, PARENT_EDGES),
        (ROLE, EDGE, PARENT, GRANDPARENT),
        (LABEL, EDGE, CHILD),
        (CLASS, EDGE, CHILD_EDGES),
        (GROUP, EDGE, DEPTH, SIZE),
        (HISTORY,),
        (STATE,),
        (STATE, EDGE, ROLE),
    ],
    [(), (GROUP, EDGE), (LABEL, EDGE), (LABEL, ROLE, EDGES, PREVIOUS)],
)
_FOR_LABELS: tuple[_Contexts, _Contexts] = (
    [
        (),
        (ROLE,),
        (ROLE, PARENT, CONSTANT),
        (ROLE, PARENT),
        (ROLE, PARENT_CLASS, PARENT_EDGES),
        (ROLE, PARENT, PARENT_ROLE),
        (ROLE, PARENT, GRANDPARENT),
        (ROLE, PARENT, SIBLING),
        (HISTORY,),
        (ROLE, PARENT_ROLE, GRANDPARENT),
        (SIBLING,),
        (PREVIOUS,),
        (ROLE, PREVIOUS, BEFORE_PREVIOUS),
        (ROLE, CONSTANT),
        (RAREST,),
        (ROLE, DEPTH, SIZE),
        (ROLE, PARENT_STATE),
    ],
    [(), (ROLE,), (ROLE, PARENT), (ROLE, PARENT, GRANDPARENT, PREVIOUS)],
)

ONCE_PER = {
    _FOR_LABELS[0].index(coarse): _FOR_LABELS[0].index(fine)
    for coarse, fine in [
        ((), (ROLE, PARENT)),
        ((ROLE,), (ROLE, PARENT)),
        ((ROLE, PARENT), (ROLE, PARENT, GRANDPARENT)),
    ]
}
"""As in Kneser-Ney smoothing, these contexts count a label once for each of a finer context."""

IN_BANK, IN_GRAPH = map(len, _FOR_EDGES)
COUNT = IN_BANK + IN_GRAPH

CONTEXTS = np.array(
    [
        [[*facts, -1, -1, -1, -1][:4] for facts in (*in_bank, *in_graph)]
        for in_bank, in_graph in (_FOR_EDGES, _FOR_LABELS)
    ]
)
"""For edges and for labels, each context's facts, padded with -1."""

OUTCOME_BITS = 22
"""A context's key leaves so many low bits free for an outcome."""


@loop
def mixed(code: int, fact: int) -> int:
    """Hash a fact into a code."""
    code = wrapped_product(code ^ (fact + 2), 0x2545F4914F6CDD1D)
    return code ^ (code >> 29 & 0x7FFFFFFFF)


@loop
def fill_keys(contexts: Ints, menu: int, facts: Ints, node: int, keys: Ints, row: int) -> None:
    """Hash each context of a node. Contexts that collide share counts, and nothing worse."""
    for context in range(COUNT):
        code = mixed(menu, context << 8)
        for place in range(contexts.shape[2]):
            fact = contexts[menu >> 1, context, place]
            if fact < 0:
                break
            code = mixed(code, facts[node, fact])
        keys[row, context] = code & (1 << KEY_BITS) - (1 << OUTCOME_BITS)
