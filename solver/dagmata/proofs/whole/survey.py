"""Which rules are used by some accepted graph."""

from collections.abc import Iterator
from contextlib import suppress

from dagmata.certificates.data import Run
from dagmata.core.errors import TooCostlyError
from dagmata.core.limits import Budget
from dagmata.dags.automaton import Roots
from dagmata.dags.lowering.paths import Rule
from dagmata.proofs.whole.decide import find_graph
from dagmata.proofs.whole.flows import Flows
from dagmata.proofs.whole.phases import Net, PhaseGraph, all_derivations
from dagmata.proofs.whole.potentials import Effort, simplify


def survey(net: Net, roots: Roots, budget: Budget) -> Iterator[tuple[Rule, bool]]:
    """Yield each rule with whether some accepted graph uses it, the easy ones first."""
    effort = Effort(budget)
    _, graph = simplify(all_derivations(net, roots), effort)
    if roots == Roots.MULTI and graph.moves:
        flows = Flows(graph, effort)
        if not flows.solve(flows.balance, [{rule: 1} for rule in graph.rules]):
            _, graph = simplify(graph, Effort(budget, exact=True))
    live = set(graph.rules)
    yield from ((rule, False) for index, rule in enumerate(net.rules) if index not in live)
    if roots == Roots.MULTI:
        yield from ((net.rules[index], True) for index in graph.rules)
    else:
        yield from _survey_one_root(graph, budget)


def _survey_one_root(graph: PhaseGraph, budget: Budget) -> Iterator[tuple[Rule, bool]]:
    rules = graph.net.rules
    # A useless join takes the rules that feed it along, so joins come first.
    pending = {rules[i]: i for i in sorted(graph.rules, key=lambda i: -len(rules[i].inputs))}
    for rule in _plainly_used(graph, budget):
        if pending.pop(rule, None) is not None:
            yield rule, True
    seconds = 0.25
    while pending:
        for rule, index in list(pending.items()):
            budget.spend()
            if rule in pending:
                with suppress(TooCostlyError):
                    turn = Effort(Budget(min(seconds, budget.seconds_left)))
                    run = find_graph(graph, index, turn).witness
                    if isinstance(run, Run):
                        settled = set(run.rules)
                    else:
                        others = graph.keeping(move for move in graph.moves if move.rule != index)
                        graph = simplify(others, Effort(budget))[1]
                        settled = pending.keys() - {rules[live] for live in graph.rules}
                    for rule in settled & pending.keys():
                        del pending[rule]
                        yield rule, run is not None
        seconds *= 4


def _plainly_used(graph: PhaseGraph, budget: Budget) -> Iterator[Rule]:
    """Yield rules that trees use, and then those that can be used with what trees supply.

    A state that can lead to two of itself supplies any number of every state below it. Those
    states then act as roots, of which there can be many, and that question is polynomial.
    """
    import networkx

    net = graph.net
    closable = set(net.mirror.first_writers(r for r in graph.rules if not net.is_join(r)))
    forks = [r for r in graph.rules if closable.issuperset(net.writes[r]) and not net.is_join(r)]
    reached = set(net.first_writers(forks))
    used = {r for r in forks if reached.issuperset(net.reads[r])}
    yield from (net.rules[r] for r in used)
    below = networkx.DiGraph((p, q) for r in used for p in net.reads[r] for q in net.writes[r])
    part = {q: i for i, qs in enumerate(networkx.strongly_connected_components(below)) for q in qs}
    hubs = {
        part[p]: p
        for inputs, outputs in (net.rules[r] for r in used)
        for p in inputs
        if sum(part[q] == part[p] for q in outputs) > 1
    }
    inner = [net.rules[r] for r in graph.rules if net.reads[r]]
    supplied: set[str] = set()
    for hub in hubs.values() if len(used) < len(graph.rules) else ():
        if hub not in supplied:
            plenty = networkx.descendants(below, hub) | {hub}
            supplied |= plenty
            fed = Net([*(Rule((), (state,)) for state in sorted(plenty)), *inner])
            found = survey(fed, Roots.MULTI, budget)
            yield from (rule for rule, is_used in found if is_used and rule.inputs)
