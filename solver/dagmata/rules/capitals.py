"""Rules that miss their graphs only by capital letters, and so would pass them unseen."""

from collections.abc import Iterator

from dagmata.dags.graph import Graph
from dagmata.rules.conditions import HasEdges, HasValue
from dagmata.rules.rule_set import RuleSet
from dagmata.rules.wildcards import Wildcards


class Capitals:
    """How a bank spells the roles and labels that the rules name."""

    def __init__(self, rules: RuleSet) -> None:
        self._named: list[tuple[str, Wildcards]] = []
        for rule in rules.rules:
            for test in rule.tests():
                if isinstance(test, HasEdges):
                    self._named.append((rule.name, test.roles))
                elif isinstance(test, HasValue) and test.field == "label":
                    self._named.append((rule.name, test.values))
        self._spellings: dict[str, set[str]] = {
            text.lower(): set() for _, texts in self._named for text in texts.listed
        }

    def add(self, graph: Graph) -> None:
        """Take note of a graph's labels."""
        for label in graph.labels:
            if (spellings := self._spellings.get(label.lower())) is not None:
                spellings.add(label)

    def near_misses(self) -> Iterator[tuple[str, str, str]]:
        """Yield a rule, a text of it that no graph has, and the spelling that they have instead."""
        for rule, texts in self._named:
            found = [(text, s) for text in texts.listed for s in self._spellings[text.lower()]]
            if found and not any(spelling in texts for _, spelling in found):
                yield rule, *min(found)
