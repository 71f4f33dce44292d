"""Holding graphs against rules."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from dagmata.core.errors import InputError, TooCostlyError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, Progress
from dagmata.core.parallel import Jobs, ordered_map
from dagmata.dags.automaton import Automaton, Roots
from dagmata.dags.graph import Graph
from dagmata.dags.networks import as_graph
from dagmata.rules import wording
from dagmata.rules.ranking import Ranker
from dagmata.rules.repairs import Mend, RuleMender
from dagmata.rules.results import CheckResult, GraphScorer, Repair, Violation
from dagmata.rules.rule_set import Breach, RuleSet
from dagmata.rules.screen import Screen
from dagmata.rules.view import View

DEFAULT_REPAIRS = 3
_STEPS_TO_REPAIR_ONE, _STEPS_TO_REPAIR_ALL = 100_000, 300_000


def check(
    rules: RuleSet | Automaton,
    graph: Graph,
    *,
    model: GraphScorer | None = None,
    repairs: int = DEFAULT_REPAIRS,
    roots: Roots | str | None = None,
    allow_cycles: bool = False,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> CheckResult:
    """Find every violation of the rules in a graph, with up to ``repairs`` repairs of each.

    A ``model`` of graphs ranks the repairs. ``roots`` and ``allow_cycles`` are for an automaton,
    as in `recognize`; rules hold on any directed graph. A graph of another framework than the
    rules are for raises `InputError`.
    """
    rules, graph, budget = RuleSet.of(rules), as_graph(graph), Budget(timeout)
    require_fitting(rules, graph, roots)
    if repairs < 0:
        raise InputError(f"repairs is a number from 0 up, not {repairs}")
    if rules.automaton is not None:
        from dagmata.rules.blame import blamed

        search = blamed(rules, graph, roots, allow_cycles, model, budget)
    else:
        search = _broken(rules, graph, model, budget)
    violations: list[Violation] = []
    menders, reason = [], None
    try:
        for violation, mend in search:
            violations.append(violation)
            menders.append(mend)
        if repairs and violations:
            with budget.attempt(_STEPS_TO_REPAIR_ALL) as for_all:
                for number, mend in enumerate(menders):
                    with for_all.attempt(_STEPS_TO_REPAIR_ONE) as part:
                        found = mend(repairs, part) if mend else ()
                        violations[number] = replace(violations[number], repairs=found)
    except TooCostlyError as error:
        reason = str(error)
    violations.sort(key=lambda violation: violation.line or 0)
    return CheckResult(graph.id, graph.source, graph.line, tuple(violations), reason)


def check_all(
    rules: RuleSet | Automaton,
    graphs: Iterable[Graph],
    *,
    model: GraphScorer | None = None,
    repairs: int = DEFAULT_REPAIRS,
    roots: Roots | str | None = None,
    allow_cycles: bool = False,
    timeout: float | None = DEFAULT_TIMEOUT,
    jobs: Jobs = 1,
    progress: Progress = None,
) -> Iterator[CheckResult]:
    """Stream `check` over graphs, in their order, on ``jobs`` cores. The limit is per graph."""
    check_one = partial(
        check,
        RuleSet.of(rules),
        model=model,
        repairs=repairs,
        roots=roots,
        allow_cycles=allow_cycles,
        timeout=timeout,
    )
    for result in ordered_map(check_one, graphs, jobs):
        if progress is not None:
            progress(1)
        yield result


def is_for(rules: RuleSet, graph: Graph) -> bool:
    """Tell whether the rules suit a graph's framework, as they do if either names none."""
    return not (rules.framework and graph.framework) or graph.framework.lower() == rules.framework


def require_fitting(
    rules: RuleSet, graph: Graph | None = None, roots: Roots | str | None = None
) -> None:
    """Refuse a graph of another framework than the rules are for, and a root mode for rules."""
    if roots is not None and rules.automaton is None:
        raise InputError("--roots is for an automaton, not for rules")
    if graph is not None and not is_for(rules, graph):
        held, own = str(graph.framework).lower(), str(rules.framework)
        advice = f"; try `dagmata check {held}`" if held in ("amr", "ud") else ""
        cause = f"the rules of {rules.source} are for {own.upper()}, "
        raise InputError(f"{cause}but this is {held.upper()}{advice}", graph.source, graph.line)


def _broken(
    rules: RuleSet, graph: Graph, model: GraphScorer | None, budget: Budget
) -> Iterator[tuple[Violation, Mend | None]]:
    view = View(graph, rules.frames, rules.basic)
    breaches: list[Breach] = []
    violations: list[list[Breach]] = []
    mender: list[RuleMender] = []

    def mend(violation: list[Breach], number: int, part: Budget) -> tuple[Repair, ...]:
        if not mender:
            mender.append(RuleMender(rules, view, Ranker(rules, view, model), breaches, violations))
        return mender[0].repairs(violation, number, part)

    def found(violation: list[Breach]) -> tuple[Violation, Mend]:
        violations.append(violation)
        return wording.violation(view, violation, rules.sorts), partial(mend, violation)

    for breach in rules.derived(Screen).breaches(view, budget):
        breaches.append(breach)
        if breach.demand.truth is False:
            yield found([breach])
    if len(breaches) > len(violations):
        from dagmata.rules.sorts import sort_conflicts

        undecided = [breach for breach in breaches if breach.demand.truth is not False]
        for conflict in sort_conflicts(undecided, len(rules.sorts), budget):
            yield found(sorted(conflict, key=lambda breach: rules.names.index(breach.rule.name)))
