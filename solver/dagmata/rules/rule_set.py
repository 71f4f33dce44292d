"""Rules, and sets of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from dagmata.core.errors import InputError
from dagmata.core.text import abridged
from dagmata.dags.automaton import Automaton
from dagmata.rules.conditions import (
    AllOf,
    Demand,
    Flaw,
    HasEdges,
    InFrames,
    NodeTest,
    inner_tests,
)
from dagmata.rules.truths import implies
from dagmata.rules.view import Frames, View

Derived = TypeVar("Derived")

SHAPE_RULES = ("cycle", "roots", "disconnected", "crossing", "no-transition")
"""The names of an automaton's violations that belong to no transition."""


@dataclass(frozen=True, eq=False)
class NodeRule:
    """Every node of the kind ``node`` is of the kind ``must``, and has the ``edges`` asked for."""

    name: str
    node: NodeTest = field(default_factory=AllOf)
    must: NodeTest | None = None
    edges: HasEdges | None = None
    message: str = ""
    is_default: bool = True

    @cached_property
    def requirement(self) -> NodeTest:
        """All that is asked of such a node."""
        return AllOf(tuple(part for part in (self.must, self.edges) if part is not None))

    def tests(self, far: bool = True) -> Iterator[NodeTest]:
        """Yield every condition in the rule; without ``far``, those on the node itself."""
        return inner_tests(AllOf((self.node, self.requirement)), far)

    @property
    def needs_frames(self) -> bool:
        """Whether the rule consults PropBank."""
        return any(
            isinstance(test, InFrames) or (isinstance(test, HasEdges) and test.defined is not None)
            for test in self.tests()
        )

    def unmet(self, view: View, node: int) -> Iterator["Breach"]:
        """Yield the demands on a node that fail, or that hold under some sorts only."""
        applies = self.node.holds(view, node)
        if applies is False:
            return
        demands = list(self.edges.demands(view, node)) if self.edges else []
        if self.must is not None:
            demands.append(Demand(self.must.holds(view, node), Flaw.NODE))
        for demand in demands:
            if demand.truth is not True:
                truth = implies(applies, demand.truth)
                yield Breach(self, node, demand if applies is True else Demand(truth, *demand[1:]))


class Breach(NamedTuple):
    """A demand of a rule that a node does not surely meet."""

    rule: NodeRule
    node: int
    demand: Demand

    @property
    def key(self) -> tuple[object, ...]:
        """What stays the same when the graph is edited."""
        return self.rule.name, self.node, self.demand.flaw, self.demand.group


class Habit(NamedTuple):
    """The roles that usually join two kinds of node, the likeliest first. It only ranks repairs."""

    source: NodeTest
    target: NodeTest
    side: str | None
    roles: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class RuleSet:
    """What `check` holds graphs against, as `load_rules` returns it: rules, or an automaton.

    ``names`` are the rules in force, and ``skipped`` those that would be if there were frames.
    """

    source: str
    names: tuple[str, ...]
    skipped: tuple[str, ...] = ()
    rules: tuple[NodeRule, ...] = field(default=(), repr=False)
    sorts: tuple[str, ...] = field(default=(), repr=False)
    habits: tuple[Habit, ...] = field(default=(), repr=False)
    habits_of: Callable[[str], Sequence[Habit]] | None = field(default=None, repr=False)
    framework: str | None = field(default=None, repr=False)
    basic: bool = field(default=False, repr=False)
    frames: Frames | None = field(default=None, repr=False)
    automaton: Automaton | None = field(default=None, repr=False)

    @classmethod
    def of(cls, rules: "RuleSet | Automaton", source: str = "the automaton") -> "RuleSet":
        """Take an automaton as rules, one for each transition."""
        if isinstance(rules, RuleSet):
            return rules
        if not isinstance(rules, Automaton):
            raise InputError(f"expected what load_rules returns, not {type(rules).__name__}")
        return cls(source, (*rules.names, *SHAPE_RULES), automaton=rules)

    def __getstate__(self) -> dict[str, Any]:
        # Indexes stay behind when the rules go to another process.
        return {key: value for key, value in vars(self).items() if key != "_derived"}

    def derived(self, build: Callable[["RuleSet"], Derived]) -> Derived:
        """Return ``build(self)``, computed once to live as long as the rules."""
        built = vars(self).setdefault("_derived", {})
        if build not in built:
            built[build] = build(self)
        result: Derived = built[build]
        return result

    def in_force(self, select: Sequence[str], ignore: Sequence[str]) -> "RuleSet":
        """Keep the rules selected, or else the default ones, less those ignored."""
        defaults = self.names if self.automaton else [r.name for r in self.rules if r.is_default]
        chosen = self._matching(select) if select else set(defaults)
        chosen -= self._matching(ignore)
        idle = [r.name for r in self.rules if r.name in chosen and r.needs_frames]
        idle = idle if self.frames is None else []
        for name in (name for name in idle if name in select):
            raise InputError(f"the rule {name} needs PropBank's frames; give --frames FOLDER")
        chosen.difference_update(idle)
        if not chosen:
            cause = "no rule is left to check" + " without --frames" * bool(idle)
            raise InputError(cause, self.source)
        return replace(
            self,
            names=tuple(name for name in self.names if name in chosen),
            skipped=tuple(idle),
            rules=tuple(rule for rule in self.rules if rule.name in chosen),
        )

    def _matching(self, wildcards: Sequence[str]) -> set[str]:
        found = set()
        for wildcard in wildcards:
            names = [name for name in self.names if name == wildcard or fnmatchcase(name, wildcard)]
            if not names:
                raise InputError(f"there is no rule {unknown(wildcard, self.names)}", self.source)
            found.update(names)
        return found


def unknown(word: str, known: Iterable[str]) -> str:
    """Quote a word that is not known, with the nearest that is, or else with the choices.

    >>> print(unknown("maxx", ["min", "max"]))
    'maxx'; did you mean 'max'?
    """
    choices = list(known)
    if close := get_close_matches(word[:100].lower(), choices, n=1):
        return f"{word!r}; did you mean {close[0]!r}?"
    return f"{word!r}; " + (f"there are {abridged(choices, 30)}" if choices else "none is declared")
