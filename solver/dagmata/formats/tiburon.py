"""Tiburon's notation: trees such as ``A(b c)``, and ``.rtg`` files of rules."""

import math
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from dagmata.core.errors import InputError
from dagmata.core.numbers import to_fraction
from dagmata.formats.files import FilePath, numbered_lines, read_lines, source_name, write_text
from dagmata.formats.kinds import Kind, identify, output_content
from dagmata.trees.grammar import Grammar, Rule
from dagmata.trees.tree import Tree

_BARE = r'(?!")(?:[^\s()%-]+|-(?!>))++'
# Tiburon cannot quote a symbol that holds a quote mark, so that one stands in triple quotes.
_TRIPLE = r'"""[^\s()"]*+"[^\s()]*"""(?![^\s()])'
_TOKEN = re.compile(rf'%.*|{_TRIPLE}|"""|"[^"]*"|->|{_BARE}|\S')
_MARKS = frozenset({"(", ")", "->"})
# As in Tiburon, # and @ are letters except where they start the numbers that end a line.
_NUMBERS = re.compile(r"(?:#\s*[-+.0-9][^#@]*+)?(?:@\s*[-+0-9][^#@]*+)?$")
# A rule as `format_rule` writes it: the state, the right side and the weight.
_AS_WRITTEN = re.compile(rf'({_BARE}|"[^" ]+") -> (.*\)) # ([0-9][-+.e0-9]*)\s*')
_AFTER_TREE = re.compile(r"[#@]|[^\s#@]+")


def scan_tiburon(
    lines: Iterable[tuple[int, str]], source: str | None
) -> Iterator[Tree | InputError]:
    """Yield the tree of each numbered line, or an error; ``tree # 2.5`` gives a count."""
    for number, line in lines:
        try:
            if tokens := _tokens(line):
                tree, rest = _tree(tokens)
                yield replace(tree, count=_weight(rest), source=source, line=number)
        except InputError as error:
            yield InputError(error.cause, source, number)


def load_grammar(path: FilePath) -> Grammar:
    """Read an ``.rtg`` file."""
    return _grammar(read_lines(identify(path, Kind.GRAMMAR).path), source_name(path))


def parse_grammar(text: str) -> Grammar:
    """Read the text of an ``.rtg`` file: the start state, then a rule a line.

    >>> print(format_grammar(parse_grammar("q \\n q -> A(q b) # 1/4 \\n q -> b")), end="")
    % TYPE RTG
    q
    q -> A(q b) # 0.25
    q -> b # 1.0
    """
    return _grammar(numbered_lines(text), None)


def save_grammar(grammar: Grammar, path: FilePath) -> None:
    """Write an ``.rtg`` file, with every digit of the weights."""
    output_content(path, Kind.GRAMMAR)
    write_text(path, format_grammar(grammar))


def format_grammar(grammar: Grammar) -> str:
    """Return the text of an ``.rtg`` file."""
    return "\n".join(["% TYPE RTG", _spelled(grammar.start), *map(format_rule, grammar.rules), ""])


def format_rule(rule: Rule) -> str:
    """Write a rule as in an ``.rtg`` file."""
    tie = "" if rule.tie is None else f" @ {rule.tie}"
    return f"{_spelled(rule.state)} -> {_right_side_text(rule.tree)} # {float(rule.weight)!r}{tie}"


def format_term(tree: Tree) -> str:
    """Write a tree in Tiburon's notation.

    >>> print(format_term(Tree.of("NP", Tree.of("CD", "50"), Tree.of("SYM", "#"))))
    NP(CD(50) SYM("#"))
    """
    return tree.spell(lambda label: _spelled(label) + "(", _spelled)


_right_side_text = lru_cache(maxsize=1 << 16)(format_term)
"""In a split grammar, many rules share each right side."""


def _grammar(lines: Iterable[tuple[int, str]], source: str | None) -> Grammar:
    start: tuple[str, int] | None = None
    rules = []
    for number, line in lines:
        try:
            written = _AS_WRITTEN.fullmatch(line) if start else None
            if written and (tree := _right_side(written[2])):
                rules.append(Rule(_symbol(written[1]), tree, _weight(["#", written[3]])))
            elif not (tokens := _tokens(line)):
                continue
            elif start is not None:
                rules.append(_rule(tokens))
            elif len(tokens) == 1:
                start = _symbol(tokens[0]), number
            else:
                raise InputError("a grammar begins with its start state, alone on a line")
        except InputError as error:
            raise InputError(error.cause, source, number) from None
    if start is None:
        raise InputError("the grammar is empty: it needs a start state and rules", source)
    try:
        return Grammar(start[0], rules)
    except InputError as error:
        raise InputError(error.cause, source, start[1]) from None


@lru_cache(maxsize=1 << 16)
def _right_side(text: str) -> Tree | None:
    """Read a text that is one tree and no more. In a split grammar, many rules share each."""
    with suppress(InputError):
        tree, rest = _tree(tokens := _TOKEN.findall(text))
        if not rest and tokens == _tokens(text):
            return tree
    return None


def _tokens(line: str) -> list[str]:
    tokens: list[str] = _TOKEN.findall(line)
    if tokens and tokens[-1].startswith("%"):
        tokens.pop()
    if '"' in tokens:
        raise InputError('a quote is never closed; the quote mark itself is written """')
    return tokens


def _rule(tokens: list[str]) -> Rule:
    if tokens[1:2] != ["->"]:
        raise InputError("a rule looks like: state -> A(b c) # 0.5")
    tree, rest = _tree(tokens[2:])
    tie = None
    if rest[-2:-1] == ["@"]:
        if not re.fullmatch("-?[0-9]{1,18}", rest[-1]):
            raise InputError(f"the tie after @ is a whole number, not {rest[-1][:40]!r}")
        rest, tie = rest[:-2], int(rest[-1])
    return Rule(_symbol(tokens[0]), tree, _weight(rest), tie)


def _tree(tokens: list[str]) -> tuple[Tree, list[str]]:
    """Read the tree that the tokens begin with, and return the rest of them."""
    labels: list[str] = []
    ranks: list[int] = []
    open_nodes: list[int] = []
    if tokens and tokens[1:2] != ["("] and tokens[0][0] != '"':
        text = " ".join(tokens)
        if (cut := next(_NUMBERS.finditer(text)).start()) < len(tokens[0]):
            tokens = [text[:cut], text[cut:]] if cut else []
    for position, token in enumerate(tokens):
        if token == "(" and position and tokens[position - 1] not in _MARKS:
            open_nodes.append(len(labels) - 1)
        elif labels and not open_nodes:
            return Tree(tuple(labels), tuple(ranks)), _AFTER_TREE.findall(
                " ".join(tokens[position:])
            )
        elif token == ")" and open_nodes:
            open_nodes.pop()
        else:
            labels.append(_symbol(token))
            ranks.append(0)
            if open_nodes:
                ranks[open_nodes[-1]] += 1
    if open_nodes or not labels:
        raise InputError("a '(' is never closed" if labels else "the tree is missing")
    return Tree(tuple(labels), tuple(ranks)), []


def _weight(tokens: list[str]) -> float:
    if not tokens:
        return 1.0
    if tokens[0] != "#":
        raise InputError(f"{tokens[0][:40]!r} follows a finished tree")
    text = " ".join(tokens[1:])
    try:
        weight = float(text)
    except ValueError:
        weight = math.nan
    if sys.float_info.min <= weight < math.inf:
        return weight
    exact = to_fraction(text)
    if exact < 0:
        raise InputError(f"the weight {text[:40]} is negative")
    if exact and not sys.float_info.min <= exact <= sys.float_info.max:
        raise InputError(f"the weight {text[:40]} is outside the range 1e-307 to 1e308")
    return float(exact)


@lru_cache(maxsize=1 << 16)
def _symbol(token: str) -> str:
    if token in _MARKS:
        raise InputError(f"a symbol is missing before {token!r}; a tree looks like A(b c)")
    if re.fullmatch(_TRIPLE, token):
        return token[3:-3]
    # To Tiburon, "r" and r differ. Quotes that a symbol cannot do without are no part of it, so
    # that it matches the same word in a treebank.
    return token[1:-1] if token[0] == '"' and _needs_quotes(token[1:-1]) else token


def _needs_quotes(symbol: str) -> bool:
    return "#" in symbol or "@" in symbol or not re.fullmatch(_BARE, symbol)


@lru_cache(maxsize=1 << 16)
def _spelled(symbol: str) -> str:
    for token in (symbol, f'"{symbol}"', f'"""{symbol}"""'):
        readable = token != '"' and (token.startswith('"') or not _needs_quotes(token))
        is_one_token = _TOKEN.findall(token) == [token] and not re.search("[\r\n\0]", token)
        if readable and is_one_token and _symbol(token) == symbol:
            return token
    raise InputError(f"Tiburon's notation has no way to write the symbol {symbol!r}")
