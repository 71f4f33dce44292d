"""Forward chaining: a rule fires once all that it needs is reached, and reaches what it gives.

The same fixed point finds the markable transitions of a Petri net, the productive states of a
grammar and the unknowns of a polynomial system that are not 0. It takes linear time.
"""

from collections.abc import Hashable, Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

Rule = TypeVar("Rule", bound=Hashable)
Item = TypeVar("Item", bound=Hashable)


class Reached(NamedTuple, Generic[Rule, Item]):
    """The rules that fire, and the first rule to give each item; both in the order of firing."""

    rules: list[Rule]
    givers: dict[Item, Rule]


def forward_chain(
    rules: Mapping[Rule, tuple[Iterable[Item], Iterable[Item]]],
) -> Reached[Rule, Item]:
    """Fire rules, each given as what it needs and what it gives, starting from nothing.

    >>> forward_chain({"join": ("pq", "r"), "root": ("", "pq"), "stuck": ("s", "p")})
    Reached(rules=['root', 'join'], givers={'p': 'root', 'q': 'root', 'r': 'join'})
    """
    missing = dict.fromkeys(rules, 0)
    waiting: dict[Item, list[Rule]] = {}
    for rule, (needs, _) in rules.items():
        for item in needs:
            missing[rule] += 1
            waiting.setdefault(item, []).append(rule)
    fired = [rule for rule, count in missing.items() if not count]
    givers: dict[Item, Rule] = {}
    for rule in fired:
        for item in rules[rule][1]:
            if item in givers:
                continue
            givers[item] = rule
            for other in waiting.get(item, ()):
                missing[other] -= 1
                if not missing[other]:
                    fired.append(other)
    return Reached(fired, givers)
