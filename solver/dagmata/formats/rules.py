"""Files of rules, in TOML, and the rule sets that ship."""

import re
import tomllib
from dataclasses import replace
from functools import cache
from pathlib import Path

from dagmata.core.errors import InputError
from dagmata.formats.files import FilePath, format_suffix, read_lines, source_name
from dagmata.formats.kinds import Kind, evident_kind, identify
from dagmata.formats.rule_kinds import EDGE_KEYS, NODE_KEYS, SIDES, KindReader
from dagmata.formats.rule_tables import TomlTable
from dagmata.rules import rule_set
from dagmata.rules.conditions import AllOf, NodeTest
from dagmata.rules.rule_set import Habit, NodeRule, RuleSet, unknown

SHIPPED = ("amr", "ud")

_FILE_KEYS = ("extends", "framework", "edges", "subtypes", "sorts", "kinds", "rules", "usual")
_RULE_KEYS = ("message", "default", "node", "must", *EDGE_KEYS)
_PLACE = re.compile(r"(.*) \(at line (\d+), column \d+\)", re.DOTALL)


def load_rules(
    rules: FilePath,
    *,
    frames: FilePath | None = None,
    select: str | list[str] | tuple[str, ...] = (),
    ignore: str | list[str] | tuple[str, ...] = (),
) -> RuleSet:
    """Load a ``.toml`` file of rules, a ``.dga`` automaton, or the set ``amr`` or ``ud``.

    ``frames`` is a copy of PropBank's folder; without it, the rules that need it are skipped.
    ``select`` names the rules to keep in place of the default ones, and ``ignore`` those to drop.
    Both take wildcards.
    """
    found = _automaton(rules) or _rule_file(rules)[0]
    if str(rules) not in SHIPPED:
        found = replace(found, habits_of=_shipped_habits)
    if frames is not None:
        from dagmata.formats.propbank import read_frames

        if not any(rule.needs_frames for rule in found.rules):
            raise InputError("none of these rules consults the frames", found.source)
        found = replace(found, frames=read_frames(frames))
    return found.in_force(*([x] if isinstance(x, str) else x for x in (select, ignore)))


def names_rules(path: FilePath) -> bool:
    """Tell whether a name is that of a rule set that ships, or of a file of rules."""
    return str(path) in SHIPPED or format_suffix(path) == ".toml"


@cache
def _shipped_habits(framework: str) -> tuple[Habit, ...]:
    """What is usual in AMR or UD ranks the repairs of any rules on such graphs."""
    return _rule_file(framework)[0].habits if framework in SHIPPED else ()


def _automaton(path: FilePath) -> RuleSet | None:
    if names_rules(path):
        return None
    if not format_suffix(path) and str(path) != "-" and not Path(path).exists():
        cause = f"there is no file or rule set {unknown(str(path), SHIPPED)}"
        raise InputError(f"{cause} (RULES comes before the files to check)")
    kind = evident_kind(path)
    if kind is Kind.GRAPHS:
        cause = "this file holds graphs; first name the rules: amr, ud, a .toml or a .dga file"
        raise InputError(cause, source_name(path))
    if kind is None and format_suffix(path) != ".dga":
        return None
    from dagmata.formats.dga import load_automaton

    return RuleSet.of(load_automaton(identify(path, Kind.AUTOMATON).path), source_name(path))


def _rule_file(path: FilePath) -> tuple[RuleSet, dict[str, NodeTest]]:
    """Return all of a file's rules, and its kinds by name."""
    top = _top_table(path)
    top.allow(_FILE_KEYS)
    parent = top.word("extends", SHIPPED)
    base, inherited = _rule_file(parent) if parent else (RuleSet("", ()), {})
    sorts = tuple(dict.fromkeys(top.texts("sorts")))
    subtypes = top.get("subtypes", bool)
    subtypes = parent == "ud" if subtypes is None else subtypes
    reader = KindReader(top.inner("kinds"), inherited, sorts, subtypes)
    rules = {rule.name: rule for rule in base.rules}
    rules |= {name: _rule(name, table, reader) for name, table in top.inner("rules").tables()}
    if not rules:
        top.fail(None, "there is no rule here; start one with a line such as [rules.my-rule]")
    found = RuleSet(
        top.source,
        tuple(rules),
        rules=tuple(rules.values()),
        sorts=sorts,
        habits=tuple(_habit(top.inner("usual", item), reader) for item in top.items("usual")),
        framework=(top.get("framework", str) or "").lower() or base.framework,
        basic=bool(top.word("edges", ["basic"])) or base.basic,
    )
    return found, reader.named


def _top_table(path: FilePath) -> TomlTable:
    source = source_name(path)
    if source in SHIPPED:
        path = Path(rule_set.__file__).with_name("sets") / f"{source}.toml"
    lines = [line for _, line in read_lines(path)]
    try:
        return TomlTable(tomllib.loads("\n".join([*lines, ""])), source, lines)
    except RecursionError:
        raise InputError("the tables nest too deeply", source) from None
    except ValueError as error:
        place = _PLACE.fullmatch(str(error))
        cause, line = (place[1], int(place[2])) if place else (str(error), len(lines))
        advice = '; a text needs straight quotes, as in ":ARG0"' * (cause == "Invalid value")
        raise InputError(
            f"this is not TOML: {cause[:1].lower()}{cause[1:]}{advice}", source, line
        ) from None


def _rule(name: str, table: TomlTable, reader: KindReader) -> NodeRule:
    for key in (key for key in NODE_KEYS if key in table):
        table.fail(key, f"this belongs in a kind, as in node = {{ {key} = ... }} or must = ...")
    table.allow(_RULE_KEYS)
    must, edges = reader.optional_kind(table, "must"), reader.edges(table)
    if must is None and edges is None:
        table.fail(None, "nothing is asked; add `must`, or `out` or `in` with a limit")
    return NodeRule(
        name,
        reader.optional_kind(table, "node") or AllOf(),
        must,
        edges,
        " ".join((table.get("message", str) or "").split()),
        table.get("default", bool) is not False,
    )


def _habit(table: TomlTable, reader: KindReader) -> Habit:
    table.allow(("node", "to", "side", "roles"))
    if "roles" not in table:
        table.fail(None, "the list of `roles` is missing")
    source, target = (reader.optional_kind(table, key) or AllOf() for key in ("node", "to"))
    return Habit(source, target, table.word("side", SIDES), reader.roles(table, "roles"))
