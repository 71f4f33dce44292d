"""Small nodes whose options amount to "these states do not go together".

Colourings and matchings are of this kind, and solvers are several times faster on their binary
clauses than on selectors.
"""

from collections import Counter
from functools import lru_cache
from itertools import combinations, combinations_with_replacement, product

from dagmata_encodings.run_problem import NodeOption, Port


@lru_cache(maxsize=4096)
def pairwise_form(
    options: tuple[NodeOption, ...], states: tuple[tuple[int, ...], ...], degrees: tuple[int, int]
) -> tuple[list[tuple[Port, Port]], list[int]] | None:
    """Return the pairs of ports that clash and the states always needed, if the clashes say it all.

    The options are exact, and ``states`` has those that each side's edges can take.
    """
    allowed = {
        tuple((side, q) for side in (0, 1) for q, least, _ in sorted(o[side]) for _ in range(least))
        for o in ((option.inputs, option.outputs) for option in options)
    }
    together = {pair for multiset in allowed for pair in combinations(multiset, 2)}
    ports = [[(side, state) for state in sorted(states[side])] for side in (0, 1)]
    for into, out_of in product(*map(combinations_with_replacement, ports, degrees)):
        if into + out_of not in allowed and together.issuperset(combinations(into + out_of, 2)):
            return None
    every = ports[0] + ports[1]
    uses = Counter(state for multiset in allowed for state in {state for _, state in multiset})
    clashes = [pair for pair in combinations_with_replacement(every, 2) if pair not in together]
    return clashes, sorted(state for state in uses if uses[state] == len(allowed))
