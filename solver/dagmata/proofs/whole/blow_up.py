"""Why a language is infeasible, in the terms of its transitions and graphs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from dagmata.certificates.data import Flow, Pump, Witness
from dagmata.dags.automaton import Automaton
from dagmata.dags.lowering.lowered import Lowering
from dagmata.dags.lowering.paths import PlainRule
from dagmata.proofs.whole.witness_graphs import (
    ExampleGraph,
    connected_graphs,
    cover,
    labelled,
    pumped,
)

_FIRST = (1, 2, 3)
_MOST_NAMED = 10
_NO_WEIGHTS = "Positive weights shrink only exponentially with size, so their sum is infinite."


@dataclass(frozen=True)
class BlowUp:
    """The cause of an infeasible verdict.

    ``transitions`` names those at fault and ``state`` is the one that piles up. ``family`` has
    one graph for each of n = 1, 2 and 3, unless they are too large to spell out.
    """

    account: str
    transitions: tuple[str, ...]
    state: str | None
    family: tuple[ExampleGraph, ...]


def explain(automaton: Automaton, witness: Witness) -> BlowUp:
    """Put the witness of an infeasible language into words and graphs."""
    lowering = Lowering.of(automaton)
    if isinstance(witness, Pump):
        loops = [rule for loop in witness.parts[1::2] for rule in loop]
        if all(map(lowering.allows, chain(*witness.parts))) and witness.state is not None:
            return _piling(lowering, witness, loops)
    elif isinstance(witness, Flow) and sum(n * (len(r.outputs) - 1) for r, n in witness.loop) > 0:
        return _covering(lowering, witness)
    return _labelling(lowering, witness)


def _names(lowering: Lowering, rules: Iterable[PlainRule]) -> tuple[str, ...]:
    automaton, covering = lowering.automaton, lowering.rules
    positions = {
        (lowering.positions(rule) or [automaton.transitions.index(covering[rule][0])])[0]
        for rule in set(rules)
    }
    return tuple(automaton.names[position] for position in sorted(positions))


def _listed(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED:,} more"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def _piling(lowering: Lowering, pump: Pump, loops: list[PlainRule]) -> BlowUp:
    early = list(chain(*pump.parts[1 : 2 * pump.mark : 2]))
    joins = [rule for rule in loops[len(early) :] if pump.state in rule.inputs and rule.inputs[1:]]
    written, read = (Counter(chain(*(rule[side] for rule in early))) for side in (1, 0))
    surplus = written[str(pump.state)] - read[str(pump.state)]
    edges = f"one more {pump.state} edge" if surplus == 1 else f"{surplus} more {pump.state} edges"
    size = f"{len(loops)}n + {sum(map(len, pump.parts[::2]))}"
    account = (
        f"Each round of {_listed(_names(lowering, early))} leaves {edges} open, and later rounds "
        f"of {_listed(_names(lowering, joins))} can take up the open ones in any order. So n "
        f"rounds give factorially many graphs of {size} nodes. {_NO_WEIGHTS}"
    )
    family = tuple(labelled(lowering, pumped(pump, n), f"n={n}") for n in _FIRST)
    return BlowUp(account, _names(lowering, loops), pump.state, family)


def _covering(lowering: Lowering, flow: Flow) -> BlowUp:
    base = next((graph for graph in connected_graphs(flow) if graph.excess > 0), None)
    if base is None:
        names = _names(lowering, (rule for rule, _ in flow.counts))
        account = (
            f"{_listed(names)} make a graph with more edges than nodes, too large to show. Its n "
            f"copies can be rewired into about n! connected graphs. {_NO_WEIGHTS}"
        )
        return BlowUp(account, names, None, ())
    family = tuple(labelled(lowering, cover(base, n), f"n={n}") for n in _FIRST)
    state = family[0].run[family[0].piling[0]]
    names = _names(lowering, base.nodes)
    account = (
        f"{_listed(names)} make a graph of {len(base.nodes)} nodes and {len(base.edges)} edges, "
        f"so it has two cycles if directions are ignored. One cycle ties n copies of it together, "
        f"and the n copies of an edge in state {state} on the other can trade targets freely. "
        f"That gives about n! graphs of {len(base.nodes)}n nodes. {_NO_WEIGHTS}"
    )
    return BlowUp(account, names, state, family)


def _labelling(lowering: Lowering, witness: Witness) -> BlowUp:
    automaton = lowering.automaton
    for graph in connected_graphs(witness):
        for position in chain(*map(lowering.positions, dict.fromkeys(graph.nodes))):
            if lowering.is_endless(automaton.transitions[position]):
                name = automaton.names[position]
                account = (
                    f"{name} takes infinitely many labels at one weight, so infinitely many "
                    "graphs differ in just one label and weigh the same."
                )
                found = labelled(lowering, graph, "n=1", [automaton.transitions[position]])
                return BlowUp(account, (name,), None, (found,))
    return BlowUp("A transition in use takes infinitely many labels at one weight.", (), None, ())
