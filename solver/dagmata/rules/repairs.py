"""The search for the fewest edits that mend a violation and cause no other."""

from collections.abc import Callable, Iterator, Sequence, Set
from functools import cache
from itertools import islice

from dagmata.core.limits import Budget
from dagmata.rules import wording
from dagmata.rules.conditions import AllOf, Flaw, HasEdges, inner_tests, reach
from dagmata.rules.ranking import Ranker
from dagmata.rules.results import Repair
from dagmata.rules.rule_set import Breach, NodeRule, RuleSet
from dagmata.rules.screen import Screen
from dagmata.rules.sorts import can_be_sorted
from dagmata.rules.view import ABOVE, Change, View

Changes = tuple[Change, ...]
Try = tuple[Changes, int]
"""Changes, and how much of the violation was left before the last of them."""
Mend = Callable[[int, Budget], tuple[Repair, ...]]
"""What finds up to so many repairs of one violation."""

MOST_EDITS = 4
MOST_EDGES = 12
"""The edges at one violation whose roles are tried."""
_MOST_FOR_A_MODEL = 200
_NODES_FOR_A_MODEL = 20_000
"""A model scores that many repairs, or fewer of a large graph."""
_STEPS_TO_SCORE_A_NODE = 2


def best_repairs(
    view: View,
    ranker: Ranker,
    candidates: Sequence[Change],
    left_after: Callable[[Changes, int], int | None],
    excess: int,
    number: int,
    budget: Budget,
) -> tuple[Repair, ...]:
    """Return the likeliest of the shortest repairs, by breadth-first search.

    ``left_after`` tells how much of the violation's ``excess`` some changes leave. It returns None
    if they break something else, and may if they leave as much as its second argument. Only changes
    that lessen the excess are extended.
    """
    budget.spend(2 * len(candidates))
    ranked = ranker.ranked(candidates)
    affordable = min(_MOST_FOR_A_MODEL, _NODES_FOR_A_MODEL // len(view.labels))
    wanted = number if ranker.model is None else max(number, affordable)
    promising: list[Try] = [((), excess)]
    found: list[Changes] = []
    for _ in range(MOST_EDITS):
        starts, promising = promising, []
        tries = _extensions(starts, ranked)
        for changes, before in _varied(tries, found) if ranker.model is None else tries:
            budget.spend()
            left = left_after(changes, before if len(promising) < number else 1)
            if left == 0:
                found.append(changes)
                if len(found) == wanted:
                    break
            elif left is not None and left < before and len(promising) < number:
                promising.append((changes, left))
        if found:
            break
    if ranker.model is not None and len(found) > 1:
        budget.spend(_STEPS_TO_SCORE_A_NODE * len(found) * len(view.labels))
        found.sort(key=ranker.by_model, reverse=True)
    return tuple(wording.repair(view, changes) for changes in found[:number])


def _varied(tries: Iterator[Try], found: Sequence[Changes]) -> Iterator[Try]:
    """Put off further labels for a node that has one: they would crowd out the roles."""
    later = []
    for changes, left in tries:
        place, new = changes[-1]
        if isinstance(new, str) and any(
            c.place == place and isinstance(c.new, str) for repair in found for c in repair
        ):
            later.append((changes, left))
        else:
            yield changes, left
    yield from later


def _extensions(starts: Sequence[Try], ranked: Sequence[Change]) -> Iterator[Try]:
    seen = set()
    changed = [{(place, isinstance(new, str)) for place, new in start} for start, _ in starts]
    for change in ranked:
        target = change.place, isinstance(change.new, str)
        for (start, left), places in zip(starts, changed, strict=True):
            if target not in places and (together := frozenset((*start, change))) not in seen:
                seen.add(together)
                yield (*start, change), left


class RuleMender:
    """Repairs the violations of one graph, each as if the others stayed."""

    def __init__(
        self,
        rules: RuleSet,
        view: View,
        ranker: Ranker,
        breaches: Sequence[Breach],
        violations: Sequence[Sequence[Breach]],
    ) -> None:
        self._rules, self._view, self._ranker = rules, view, ranker
        self._open = [breach for breach in breaches if breach.demand.truth is not False]
        self._known = {b.key: b.demand.excess for violation in violations for b in violation}

    def repairs(
        self, violation: Sequence[Breach], number: int, budget: Budget
    ) -> tuple[Repair, ...]:
        """Return up to ``number`` repairs."""
        excess = violation[0].demand.excess if violation[0].demand.truth is False else 1
        return best_repairs(
            self._view,
            self._ranker,
            list(dict.fromkeys(self._candidates(violation))),
            self._judge(violation, budget),
            excess,
            number,
            budget,
        )

    def _candidates(self, violation: Sequence[Breach]) -> Iterator[Change]:
        view = self._view
        for breach in violation:
            rule, node, demand = breach
            edges = list(demand.edges)
            if demand.flaw in (Flaw.FEW, Flaw.GAP) and rule.edges:
                edges += view.around[rule.edges.outward][node]
            # The roles that make the node one of this kind may be the slip too.
            kind = AllOf((rule.node, rule.must or AllOf()))
            for test in inner_tests(kind, far=False):
                if isinstance(test, HasEdges):
                    edges += view.around[test.outward][node]
                elif getattr(test, "field", None) == "deprel":
                    edges += view.around[0][node] or self._edges_from_above(node)
            for edge in islice(dict.fromkeys(edges), MOST_EDGES):
                yield from self._ranker.edge_changes(edge)
            for end in wording.involved(view, breach)[:MOST_EDGES]:
                yield from self._ranker.label_changes(end, [rule.name])

    def _edges_from_above(self, node: int) -> list[int]:
        return [n for n, edge in enumerate(self._view.edges) if edge[::2] == (ABOVE, node)]

    def _judge(
        self, violation: Sequence[Breach], budget: Budget
    ) -> Callable[[Changes, int], int | None]:
        """Return a ``left_after`` for `best_repairs`."""
        view, own = self._view, {breach.key for breach in violation}
        rule, node, demand = violation[0]
        if demand.truth is not False:
            return lambda changes, _: self._left_after(own, budget, changes)
        degree, as_seen = len(view.edges_at(node)), _seen_by(rule)
        worst: dict[object, int | None] = {}

        def left_after(changes: Changes, too_much: int) -> int | None:
            # Most changes are of no help, which one rule at one node shows.
            budget.spend(degree)
            if (seen := tuple(map(as_seen, changes))) not in worst:
                with view.changed(changes):
                    same = [b.demand for b in rule.unmet(view, node) if b.key in own]
                worst[seen] = max([d.excess for d in same if d.truth is False], default=None)
            if (excess := worst[seen]) is not None and excess >= too_much:
                return None
            return self._left_after(own, budget, changes)

        return left_after

    def _left_after(self, own: Set[object], budget: Budget, changes: Changes) -> int | None:
        view = self._view
        nearby = dict.fromkeys(node for change in changes for node in self._affected(change))
        budget.spend(len(nearby) + len(self._open) // 10)
        with view.changed(changes):
            left, open_breaches = 0, [b for b in self._open if b.node not in nearby]
            for breach in self._rules.derived(Screen).breaches_at(view, nearby, budget):
                if breach.demand.truth is not False:
                    open_breaches.append(breach)
                elif breach.key in own:
                    left += breach.demand.excess
                elif breach.demand.excess > self._known.get(breach.key, 0):
                    return None
        to_meet = [b for b in open_breaches if b.key in own or b.key not in self._known]
        return left if can_be_sorted(to_meet, len(self._rules.sorts), budget) else None

    def _affected(self, change: Change) -> Iterator[int]:
        """Yield the nodes from which a rule can see a change that is about to be made."""
        view, (place, new) = self._view, change
        farthest = self._rules.derived(_reach)
        if isinstance(new, str):
            yield from self._within(farthest, [place])
            return
        source, _, target = view.edges[place]
        ends = [end for end in (source, target, new[0], new[2]) if end != ABOVE]
        yield from self._within(farthest - 1, ends)
        if "deprel" in view.attributes[target]:
            yield from self._within(farthest, [target])

    def _within(self, distance: int, nodes: Sequence[int]) -> dict[int, None]:
        view, nearby = self._view, dict.fromkeys(nodes)
        for _ in range(distance):
            edges = [view.edges[edge] for node in nearby for edge in view.edges_at(node)]
            nearby |= dict.fromkeys(end for source, _, target in edges for end in (source, target))
        return nearby


def _seen_by(rule: NodeRule) -> Callable[[Change], object]:
    """Return what a rule can tell of a change: to it, the roles that it does not name are alike."""
    tests = list(rule.tests())
    named = [test.roles for test in tests if isinstance(test, HasEdges)]
    sees_all = any(getattr(test, "field", None) == "deprel" for test in tests)

    @cache
    def as_seen(change: Change) -> object:
        place, new = change
        if sees_all or isinstance(new, str) or any(new[1] in roles for roles in named):
            return change
        return place, new[0], new[2]

    return as_seen


def _reach(rules: RuleSet) -> int:
    return max(reach(AllOf((rule.node, rule.requirement))) for rule in rules.rules)
