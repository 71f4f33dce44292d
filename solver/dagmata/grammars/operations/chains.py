"""Chain rules, cycles included, replaced by one step that stands for every sequence of them."""

from dataclasses import replace

import numpy as np

from dagmata.core.errors import InputError, TooCostlyError
from dagmata.learning.arrays import Floats, segments
from dagmata.learning.table import Backbone, RuleTable, Schema

MAX_CHAINED_STATES = 2_000
"""The most states that chain rules may mention."""


def is_chain(schema: Schema) -> bool:
    """Tell whether the right side is a lone symbol."""
    return isinstance(schema.labels[0], int)


def close_backbone(backbone: Backbone) -> Backbone:
    """Add a step from each chain rule's head to each symbol that 0 or more chain rules reach."""
    targets: dict[int, list[int]] = {}
    for schema in backbone.schemas:
        if is_chain(schema):
            targets.setdefault(schema.head, []).extend(schema.tails)
    _require_few(len(targets))
    ends = {schema.head for schema in backbone.schemas if not is_chain(schema)}
    steps = []
    for head in targets:
        reached, seen = [head], {head}
        for symbol in reached:
            new = sorted(set(targets.get(symbol, ())) - seen)
            reached += new
            seen.update(new)
        steps += [Schema(head, (symbol,), (0,)) for symbol in reached if symbol in ends]
    return replace(backbone, schemas=(*backbone.schemas, *steps)) if steps else backbone


class Closure:
    """A table with the weights of the steps that `close_backbone` added, as ``self.table``."""

    def __init__(self, table: RuleTable, closed: Backbone) -> None:
        chains = np.array([is_chain(schema) for schema in table.backbone.schemas])
        chained = self._chained = chains[table.schema]
        first_step = len(table.backbone.schemas)
        heads, tails = closed.signatures[first_step:, :2].T
        involved = np.isin(table.symbol_of_state, table.backbone.signatures[chains])
        _require_few(int(involved.sum()))
        number = np.cumsum(involved) - 1
        self._chain_cells = number[table.states(0)[chained]], number[table.states(1)[chained]]
        matrix = np.zeros((involved.sum(), involved.sum()))
        np.add.at(matrix, self._chain_cells, table.weights[chained])
        self._sums = path_sums(matrix, table.per_state(table.weights * ~chained)[involved] > 0)

        # A path too light for a float leaves a gap: a reaches b, and b reaches c, but a not c.
        reaches = (self._sums > 1e-300).astype(np.float32)
        self.underflows = bool(self._sums[self._sums > 0].min(initial=1) < 1e-150) and bool(
            ((reaches @ reaches > 0) > reaches).any()
        )

        step, position = segments(table.sizes[heads] * table.sizes[tails])
        tail, head = np.divmod(position, table.sizes[heads][step])
        self._step_cells = (
            number[table.first_state[heads][step] + head],
            number[table.first_state[tails][step] + tail],
        )
        weights = self._sums[self._step_cells]
        self.table = table.extended(closed, first_step + step, (head, tail), weights)

    def pull_back(self, gradient: Floats) -> Floats:
        """Turn derivatives by the weights of ``self.table`` into those by the original weights."""
        by_sums = np.zeros_like(self._sums)
        by_sums[self._step_cells] = gradient[len(self._chained) :]
        result = gradient[: len(self._chained)].copy()
        result[self._chained] = (self._sums.T @ by_sums @ self._sums.T)[self._chain_cells]
        return result


@np.errstate(over="ignore", invalid="ignore")
def path_sums(matrix: Floats, can_stop: np.typing.NDArray[np.bool_]) -> Floats:
    """Return 1 + M + M^2 + ... by Kleene's elimination, which keeps zeros and tiny weights."""
    # A cycle that nothing leaves derives no tree, so it may weigh anything.
    useful = can_stop.copy()
    pending = np.flatnonzero(useful).tolist()
    for state in pending:
        new = np.flatnonzero((matrix[:, state] > 0) & ~useful)
        useful[new] = True
        pending += new.tolist()
    paths = matrix * useful
    for state in range(len(paths)):
        if paths[state, state] >= 1 - 1e-15:
            raise InputError(
                "a cycle of chain rules weighs 1 or more, so trees weigh infinitely much"
            )
        into, out = np.flatnonzero(paths[:, state]), np.flatnonzero(paths[state])
        through = np.outer(paths[into, state], paths[state, out]) / (1 - paths[state, state])
        paths[np.ix_(into, out)] += through
    return paths + np.eye(len(paths))


def _require_few(states: int) -> None:
    if states > MAX_CHAINED_STATES:
        raise TooCostlyError(
            f"chain rules mention {states:,} states or more (limit {MAX_CHAINED_STATES:,}); "
            "put the rules of the right side in their place"
        )
