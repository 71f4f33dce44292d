"""Violations and repairs in the user's own names."""

from collections.abc import Iterator, Sequence

from dagmata.core.text import abridged
from dagmata.rules.conditions import (
    AllOf,
    AnyOf,
    Flaw,
    HasEdges,
    HasSort,
    HasValue,
    InFrames,
    NodeTest,
    Not,
    feature_value,
    inner_tests,
)
from dagmata.rules.results import Edit, Repair, Violation
from dagmata.rules.rule_set import Breach
from dagmata.rules.view import ABOVE, MARKS, Change, View
from dagmata.runs.misfits import clipped

_MOST_NAMED = 6


def violation(view: View, breaches: Sequence[Breach], sorts: Sequence[str]) -> Violation:
    """Word one broken demand, or several that no sorts meet together."""
    nodes = list(dict.fromkeys(node for breach in breaches for node in involved(view, breach)))
    rules = tuple(dict.fromkeys(breach.rule.name for breach in breaches))
    if breaches[0].demand.truth is False:
        message = f"{_fault(view, breaches[0], sorts)}. {breaches[0].rule.message}".rstrip()
    else:
        needs = "; ".join(f"{b.rule.name} needs {_need(view, b, sorts)}" for b in breaches[:10])
        more = f"; and {len(breaches) - 10:,} more" if len(breaches) > 10 else ""
        reasons = dict.fromkeys(breach.rule.message for breach in breaches)
        message = " ".join(filter(None, [f"no sorts fit: {needs}{more}.", *reasons]))
    roles = sorted({view.edges[edge][1] for breach in breaches for edge in breach.demand.edges})
    return Violation(
        rules[0],
        tuple(map(view.name, nodes)),
        _line(view, breaches[0]),
        message,
        rules=rules,
        subject=subject(view, nodes, roles),
    )


def involved(view: View, breach: Breach) -> list[int]:
    """List the node of a breach, and the far ends of the edges in it."""
    outward = breach.rule.edges is not None and breach.rule.edges.outward
    return [breach.node, *(view.far_end(edge, outward) for edge in breach.demand.edges)]


def subject(view: View, nodes: Sequence[int], roles: Sequence[str] = ()) -> str:
    """Say what is at fault by words, labels and roles alone."""
    words = [" ".join(filter(None, (view.graph.word(n), view.labels[n]))) for n in nodes]
    return " ".join([*words[:1], *roles, *sorted(words[1:])])


def _line(view: View, breach: Breach) -> int | None:
    edges = breach.demand.edges
    if not edges or breach.demand.flaw is Flaw.FEW:
        return view.graph.lines[breach.node]
    return view.line(edges[-1])


def _node(view: View, node: int) -> str:
    return clipped(view.name(node) if node in view.graph.constants else view.graph.describe(node))


def _edge(view: View, edge: int, outward: bool) -> str:
    role, far = (
        clipped(view.edges[edge][1]) or "an edge to",
        _node(view, view.far_end(edge, outward)),
    )
    return f"{role} {far}" if outward else f"{role.removesuffix(' to')} from {far}"


def _fault(view: View, breach: Breach, sorts: Sequence[str]) -> str:
    rule, node, (_, flaw, group, edges, _) = breach
    who, test = _node(view, node), rule.edges
    if flaw is Flaw.NODE or test is None:
        assert rule.must is not None
        facts = " and ".join(dict.fromkeys(_facts(view, node, AllOf((rule.node, rule.must)))))
        wanted = "" if rule.message else f", but must have {_wanted(rule.must, sorts)}"
        if facts:
            return f"{who} has {facts}{wanted}"
        return f"{who} is not allowed" if rule.message else who + wanted.removeprefix(", but")
    listed = abridged((_edge(view, edge, test.outward) for edge in edges), _MOST_NAMED)
    roles = clipped(group if isinstance(group, str) else str(test.roles))
    match flaw:
        case Flaw.FORBIDDEN if test.defined is False and view.labels[node] in view.frames:
            defined = view.frames[view.labels[node]].items()
            meanings = ", ".join(f"{role} ({clipped(text, 40)})" for role, text in defined)
            return f"{who} has {listed}, but its frame has {meanings or 'no argument'}"
        case Flaw.FORBIDDEN:
            facts = " and ".join(dict.fromkeys(_facts(view, node, rule.node)))
            return f"{who}{f', with {facts},' if facts else ''} may not have {listed}"
        case Flaw.FAR_END if test.only is not None and not rule.message:
            return f"{who} has {listed}, which must have {_wanted(test.only, sorts)}"
        case Flaw.FAR_END:
            return f"{who} has {listed}"
        case Flaw.GAP:
            return f"{who} has {listed}, but no {roles}"
        case Flaw.MANY:
            return f"{who} has {listed}, but may have only {test.most:,}"
    wanted = _selection(test, roles, sorts)
    if edges:
        return f"{who} has only {listed}, but needs {test.least:,} of {wanted}"
    return f"{who} has no {wanted}" + f", but needs {test.least:,}" * (test.least > 1)


def _facts(view: View, node: int, kind: NodeTest) -> Iterator[str]:
    """Yield what the node has of the attributes that a kind looks at."""
    for test in inner_tests(kind, far=False):
        if isinstance(test, HasValue) and test.field not in ("label", *MARKS):
            value = view.value(node, test.field)
            if test.feature and value:
                value = feature_value(value, test.feature)
            if value and value != view.labels[node]:
                yield (f"{test.feature}=" if test.feature else f"{test.field} ") + clipped(value)


def _need(view: View, breach: Breach, sorts: Sequence[str]) -> str:
    rule, node, (_, flaw, group, edges, _) = breach
    who, test = _node(view, node), rule.edges
    if any(isinstance(part, HasSort) for part in inner_tests(rule.node)):
        who += f", if it has {_wanted(rule.node, sorts)},"
    if flaw is Flaw.NODE or test is None:
        assert rule.must is not None
        return f"{who} to have {_wanted(rule.must, sorts)}"
    if flaw is Flaw.FAR_END and test.only is not None:
        far, role = view.far_end(edges[0], test.outward), clipped(view.edges[edges[0]][1])
        place = f"as {role} of {who}" if test.outward else f"with {role} {who}"
        return f"{_node(view, far)}, {place}, to have {_wanted(test.only, sorts)}"
    roles = clipped(group if isinstance(group, str) else str(test.roles))
    amount = {Flaw.FEW: f"at least {test.least}", Flaw.MANY: f"at most {test.most}", Flaw.GAP: "a"}
    return f"{who} to have {amount.get(flaw, 'no')} {_selection(test, roles, sorts)}"


def _selection(test: HasEdges, roles: str, sorts: Sequence[str]) -> str:
    words = [("incoming ", "")[test.outward] + roles]
    if test.side:
        words.append(f"{test.side} it")
    if test.to is not None:
        words.append(f"{('from', 'to')[test.outward]} a node with {_wanted(test.to, sorts)}")
    return " ".join(words)


def _wanted(test: NodeTest, sorts: Sequence[str]) -> str:
    """Put a kind in words, as what a node must have."""
    match test:
        case HasValue(field=field) if field in MARKS:
            return f"{field} = true"
        case Not(part=HasValue(field=field)) if field in MARKS:
            return f"{field} = false"
        case HasValue():
            return f"{test.feature or test.field} {clipped(str(test.values))}"
        case HasSort():
            return "sort " + " or ".join(sorts[sort] for sort in sorted(test.sorts))
        case InFrames():
            return "a label among the frames"
        case Not():
            return f"no {_wanted(test.part, sorts)}"
        case AllOf() | AnyOf():
            joint = " and " if isinstance(test, AllOf) else " or "
            return f"({joint.join(_wanted(part, sorts) for part in test.parts) or 'anything'})"
    limits = [f"at least {test.least} "] * (test.least > 1)
    limits += [f"at most {test.most} "] * (test.most is not None)
    only = "" if test.only is None else f" only with {_wanted(test.only, sorts)}"
    return "and ".join(limits) + _selection(test, clipped(str(test.roles)), sorts) + only


def repair(view: View, changes: Sequence[Change]) -> Repair:
    """Word changes as edits of what is written in the file."""
    edits, texts = zip(*(_edit(view, change) for change in changes), strict=True)
    return Repair(", and ".join(texts), edits)


def _edit(view: View, change: Change) -> tuple[Edit, str]:
    place, new = change
    if isinstance(new, str):
        edit = Edit("label", view.labels[place], new, (view.name(place),), view.graph.lines[place])
        return edit, f"change {_node(view, place)} to {clipped(new)}"
    source, role, target = view.edges[place]
    is_inverted, is_turned = view.is_inverted(place), new[0] != source
    first, second = (target, source) if is_inverted else (source, target)
    old_role, new_role = role + "-of" * is_inverted, new[1] + "-of" * (is_inverted != is_turned)
    names = view.name(first), view.name(second)
    where = clipped(f"({_mention(view, first)} {old_role} {_mention(view, second)})", 100)
    if not is_turned and new[2] != target:
        edit = Edit("target", names[1], view.name(new[2]), names, view.line(place))
        return edit, f"change {where} to point to {_node(view, new[2])}"
    meaning = view.frames.get(view.labels[new[0]], {}).get(new[1]) if new[0] != ABOVE else None
    text = f"change {where} to {clipped(new_role)}" + (
        f" ({clipped(meaning, 40)})" if meaning else ""
    )
    return Edit("role", old_role, new_role, names, view.line(place)), text


def _mention(view: View, node: int) -> str:
    word = None if node == ABOVE else view.graph.word(node)
    return view.name(node) if word is None else f"{view.name(node)} {word}"
