"""Kinds of node and conditions on edges, as a rule file writes them."""

from dagmata.dags.roles import is_inverse
from dagmata.formats.rule_tables import TomlTable
from dagmata.rules.conditions import (
    AllOf,
    AnyOf,
    HasEdges,
    HasSort,
    HasValue,
    InFrames,
    NodeTest,
    Not,
)
from dagmata.rules.rule_set import unknown
from dagmata.rules.view import MARKS
from dagmata.rules.wildcards import Wildcards

MAX_CONDITIONS = 2000
"""The most conditions in one kind, with every name written out."""
MAX_NESTING = 40
MAX_COUNT = 1_000_000

EDGE_KEYS = (
    *("out", "in", "except", "to", "side", "defined"),
    *("min", "max", "only", "each", "distinct", "consecutive"),
)
SIDES = ("before", "after")
_COLUMNS = ("label", "form", "lemma", "upos", "xpos", "deprel", "feats", "misc")
NODE_KEYS = (*_COLUMNS, "attributes", *MARKS, "in-frames", "sort", "not", "any", "all")
_ANYTHING = Wildcards(("*",))


class KindReader:
    """Reads the conditions of one file, given its named kinds and those that it inherits."""

    def __init__(
        self,
        declared: TomlTable,
        inherited: dict[str, NodeTest],
        sorts: tuple[str, ...],
        subtypes: bool,
    ) -> None:
        self._declared, self._sorts, self._subtypes = declared, sorts, subtypes
        self.named = {name: kind for name, kind in inherited.items() if name not in declared}
        self._sizes: dict[str, int] = {}
        self._opened: list[str | None] = []
        self._size = 0
        for name in declared.entries:
            self._by_name(declared, name, name)

    def kind(self, table: TomlTable, key: str, value: object = None) -> NodeTest:
        """Read the kind under a key: a table of conditions, or the name of one."""
        value = table.entries[key] if value is None else value
        if not self._opened:
            self._size = 0
        self._grow(table, key, 1)
        if isinstance(value, str):
            return self._by_name(table, key, value)
        if not isinstance(value, dict):
            advice = "; for a choice write { any = [...] }" * isinstance(value, list)
            table.fail(key, f"expected a kind's name, or a table of conditions{advice}")
        self._opened.append(None)
        parts = self._conditions(table.inner(key, value))
        self._opened.pop()
        return parts[0] if len(parts) == 1 else AllOf(tuple(parts))

    def optional_kind(self, table: TomlTable, key: str) -> NodeTest | None:
        """Read the kind under a key, if the key is there."""
        return self.kind(table, key) if key in table else None

    def _grow(self, table: TomlTable, key: str, size: int) -> None:
        self._size += size
        if self._size > MAX_CONDITIONS or len(self._opened) > MAX_NESTING:
            limits = f"{MAX_CONDITIONS:,} conditions, nested {MAX_NESTING} deep"
            table.fail(key, f"a kind may have up to {limits}")

    def _by_name(self, table: TomlTable, key: str, name: str) -> NodeTest:
        if name in self.named:
            self._grow(table, key, self._sizes.get(name, 1) if self._opened else 0)
        elif name not in self._declared:
            known = [*self.named, *self._declared.entries]
            advice = f' (for a label, write {{ label = "{name}" }})'
            table.fail(key, f"there is no kind {unknown(name, dict.fromkeys(known))}{advice}")
        elif name in self._opened:
            table.fail(key, f"the kind {name} is defined by itself")
        else:
            before = self._size = self._size if self._opened else 0
            self._opened.append(name)
            self.named[name] = self.kind(self._declared, name)
            self._opened.pop()
            self._sizes[name] = self._size - before
        return self.named[name]

    def _conditions(self, table: TomlTable) -> list[NodeTest]:
        table.allow((*NODE_KEYS, *EDGE_KEYS))
        parts: list[NodeTest] = []
        for key in (key for key in _COLUMNS if key in table):
            if key in ("feats", "misc") and isinstance(table.entries[key], dict):
                features = table.inner(key)
                parts += (HasValue(key, Wildcards(features.texts(f)), f) for f in features.entries)
            else:
                texts = table.texts(key)
                parts.append(
                    HasValue(key, Wildcards(self._widened(texts) if key == "deprel" else texts))
                )
        others = table.inner("attributes")
        parts += (HasValue(key, Wildcards(others.texts(key))) for key in others.entries)
        for key in (key for key in (*MARKS, "in-frames") if key in table):
            test = HasValue(key, _ANYTHING) if key in MARKS else InFrames()
            parts.append(test if table.get(key, bool) else Not(test))
        if "sort" in table:
            for name in (name for name in table.texts("sort") if name not in self._sorts):
                table.fail("sort", f"there is no sort {unknown(name, self._sorts)}")
            parts.append(HasSort(frozenset(map(self._sorts.index, table.texts("sort")))))
        parts += (self.kind(table, "all", item) for item in table.items("all"))
        parts += (Not(self.kind(table, "not", item)) for item in table.items("not"))
        if "any" in table:
            parts.append(AnyOf(tuple(self.kind(table, "any", item) for item in table.items("any"))))
        if edges := self.edges(table, in_kind=True):
            parts.append(edges)
        return parts

    def roles(self, table: TomlTable, key: str) -> tuple[str, ...]:
        """Read roles, whose colon may be left out."""
        return tuple(r if r[:1] in (":", "*", "") else f":{r}" for r in table.texts(key))

    def _widened(self, relations: tuple[str, ...]) -> tuple[str, ...]:
        return (*relations, *(f"{r}:*" for r in relations)) if self._subtypes else relations

    def edges(self, table: TomlTable, in_kind: bool = False) -> HasEdges | None:
        """Read a table's condition on edges. In a kind, one without limits asks for an edge."""
        if "out" in table and "in" in table:
            table.fail("in", "give `out` or `in`, not both; a kind can hold the other")
        direction = "out" if "out" in table else "in"
        if direction not in table:
            for key in (key for key in EDGE_KEYS if key in table):
                table.fail(key, "this needs `out` or `in`, to say which edges are meant")
            return None
        for role in self.roles(table, direction):
            if is_inverse(role.removeprefix(":")):
                other = "in" if direction == "out" else "out"
                advice = f'write {other} = "{role.removesuffix("-of")}"'
                table.fail(direction, f"an edge written {role} counts the other way; {advice}")
        least, most = table.count("min", MAX_COUNT), table.count("max", MAX_COUNT)
        consecutive = bool(table.get("consecutive", bool))
        if least is None and most is None and not consecutive and "only" not in table:
            if not in_kind:
                table.fail(direction, "nothing is asked of these edges; add `min`, `max` or `only`")
            least = 1
        if most is not None and (least or 0) > most:
            table.fail("min", f"{least} is more than max, which is {most}")
        if consecutive and "to" in table:
            table.fail("consecutive", "this looks at all the roles, so it cannot go with `to`")
        each = table.entries.get("each", False)
        if not isinstance(each, bool):
            each = table.word("each", ("role", "pair"))
        return HasEdges(
            direction == "out",
            Wildcards(*(self._widened(self.roles(table, key)) for key in (direction, "except"))),
            least or 0,
            most,
            self.optional_kind(table, "to"),
            self.optional_kind(table, "only"),
            "role" if each is True else each or None,
            bool(table.get("distinct", bool)),
            consecutive,
            table.word("side", SIDES),
            table.get("defined", bool),
        )
