"""Any tree grammar as rules of one or two tails and a lexicon, with the same derivations.

A rule is read as the row of its leaves, and a template keeps the rest of its tree. Each word in it
gets a state, and so does each prefix of a long row.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping

import numpy as np

from dagmata.grammars.parsing.closed_words import ClosedLexicon, WordRule, spelling
from dagmata.grammars.parsing.grammar import ParsingGrammar, Template
from dagmata.grammars.parsing.options import THRESHOLD
from dagmata.grammars.tables import MANY_RULES, state_groups
from dagmata.learning.arrays import Floats, Ints, offsets, sums
from dagmata.learning.hierarchy import UNSPLIT, SplitGrammar
from dagmata.learning.table import Backbone, RuleTable, Schema
from dagmata.trees.grammar import Grammar, Rule
from dagmata.trees.treebank import PART, ROOT

_TOLERANCE = 1e-10
# Chains that only the k best would need may have this length, and this many states in all layers.
_CHAIN_FOR_BEST, _LAYERED_STATES = 1_000, 200_000
_GENERATIONS = 50
# The halves that `train` and `split` put after a name, as in NP_01_2.
_BRANCH = re.compile(r"(?:_[012]+)+(?='*$)")


def normal_form(grammar: Grammar, best: int, threshold: float | None) -> ParsingGrammar:
    """Prepare a grammar for finding the ``best`` derivations of sentences."""
    from dagmata.grammars.parsing.unary_cycles import longest_chains

    is_exported = _is_exported(grammar)
    is_grouped = is_exported or len(grammar.rules) > MANY_RULES
    rows = _Rows(grammar, state_groups(grammar) if is_grouped else {}, is_exported)
    unary: dict[tuple[int, int], float] = defaultdict(float)
    for (_, head, left, right), weight in zip(rows.rules, rows.weights, strict=True):
        if right < 0 and weight:
            unary[head, left] += weight
    is_pruned = is_exported if threshold is None else threshold > 0
    chains = longest_chains(unary, best, (threshold or THRESHOLD) if is_pruned else _TOLERANCE)
    for state in chains.endless:
        rows.groups[state] = state
    split, number, templates = rows.tabulated()
    symbol = split.table.symbol_of_state[number].tolist()
    affordable = 0 if is_pruned else min(_CHAIN_FOR_BEST, _LAYERED_STATES // len(split.table.sizes))
    lexicon = ClosedLexicon(split, rows.words, number, set(symbol[: len(grammar.states)]))
    return ParsingGrammar(
        members=[split],
        lexicon=lexicon,
        templates=templates,
        names=[rows.names[state] for state in np.argsort(number)],
        chain=max(chains.for_total, min(chains.for_best, affordable)),
        is_binarized=is_exported,
        wrapper=ROOT,
        endless=[symbol[state] for state in chains.endless],
    )


def _is_exported(grammar: Grammar) -> bool:
    """Tell whether the grammar derives trees of `binarize`, and has its parts or substates."""
    states = grammar.totals
    roots = {(rule.state, rule.tree.labels[0]) for rule in grammar.rules if rule.weight}
    labels = {label for _, label in roots}

    def is_flat(rule: Rule) -> bool:
        names, ranks = rule.tree.labels, rule.tree.ranks
        is_binary = ranks == (2, 0, 0) and names[1] in states and names[2] in states
        return is_binary or ranks == (1, 0) or not rule.weight

    return (
        {label for state, label in roots if state == grammar.start} == {ROOT}
        and (len(labels) < len(roots) or any(label.startswith(PART) for label in labels))
        and all(map(is_flat, grammar.rules))
    )


def _word_classes(grammar: Grammar) -> dict[str, dict[str, float]]:
    """Return the words and weights of each state whose rules are all lone, distinct words."""
    classes: dict[str, dict[str, float]] = {state: {} for state in grammar.states}
    for rule in grammar.rules:
        if rule.weight and (words := classes.get(rule.state)) is not None:
            if rule.tree.ranks[0] or grammar.is_chain(rule) or spelling(rule.tree.label) in words:
                del classes[rule.state]
            else:
                words[spelling(rule.tree.label)] = rule.weight
    return classes


class _Rows:
    """A grammar's rules over numbered states. States of one group become a symbol's substates.

    With ``whole_tags``, a word's tags under one symbol are summed over, as in a model.
    """

    def __init__(self, grammar: Grammar, groups: Mapping[str, Hashable], whole_tags: bool) -> None:
        self._whole_tags = whole_tags
        self.names = list(dict.fromkeys([grammar.start, *grammar.states]))
        self.groups: list[Hashable] = [
            None,
            *((groups.get(name, name),) for name in self.names[1:]),
        ]
        self.words: list[WordRule] = []
        # Each is a template's number, the head and two tails. The first keeps the table binary.
        self.rules, self.weights = [(0, 0, 0, 0)], [0.0]
        self._templates: dict[Template, int] = {(): 0}
        self._states = {name: state for state, name in enumerate(self.names)}
        self._added: dict[Hashable, int] = {}
        self._own_tags: dict[Hashable, str | None] = {}
        self._repeats = Counter[Hashable]()
        self._classes = _word_classes(grammar)
        for rule in grammar.rules:
            if rule.weight:
                self._add(rule)

    def _add(self, rule: Rule) -> None:
        head, labels, ranks = self._states[rule.state], rule.tree.labels, rule.tree.ranks
        if len(ranks) <= 2 and labels[-1] not in self._states:
            word, tag = spelling(labels[-1]), labels[0] if ranks[0] else None
            is_own = self._own_tags.setdefault(self.groups[head], tag) == tag
            if self._whole_tags or (is_own and not self._repeats[head, word]):
                self._repeats[head, word] = 1
                self.words.append(WordRule(word, head, rule.weight, tag))
                return
        nodes: list[tuple[str, int] | None] = []
        tails: list[int] = []
        words: list[tuple[int, str, str | None]] = []
        for at, label in enumerate(labels):
            if ranks[at]:
                nodes.append((label, ranks[at]))
                continue
            nodes.append(None)
            tag = labels[at - 1] if ranks[at - 1] == 1 else None
            if label not in self._states:
                words.append((len(tails), spelling(label), tag))
            if tag is not None and label in self._classes:
                tails.append(self._tagged(("class", label), tag, self._classes[label]))
            else:
                tails.append(self._states.get(label, -1))
        template = self._templates.setdefault(
            tuple(nodes) if ranks[0] else (), len(self._templates)
        )
        if len(tails) == len(words) == 1:
            self._add_shaped_word(head, template, *words[0][1:], rule.weight)
            return
        for at, word, tag in words:
            tails[at] = self._tagged(("word", word), tag, {word: 1.0})
        left = tails[0]
        for right in tails[1:-1]:
            prefix, is_new = self._state(
                (left, right), ("prefix", self.groups[left], self.groups[right])
            )
            if is_new:
                self._add_rule(0, prefix, left, right, 1.0)
            left = prefix
        self._add_rule(template, head, left, tails[-1] if len(tails) > 1 else -1, rule.weight)

    def _tagged(self, key: Hashable, tag: str | None, words: Mapping[str, float]) -> int:
        """Return a state for some words under one tag, so that a given tag can choose it."""
        state, is_new = self._state((key, tag), (key, tag))
        if is_new:
            self.words += (WordRule(word, state, weight, tag) for word, weight in words.items())
        return state

    def _add_shaped_word(
        self, head: int, template: int, word: str, tag: str | None, weight: float
    ) -> None:
        """Let all the words under one template share a state; an equal rule needs another."""
        self._repeats[head, template, word] += 1
        shape = template, self._repeats[head, template, word]
        state, is_new = self._state(("shape", head, shape), ("shape", self.groups[head], shape))
        if is_new:
            self._add_rule(template, head, state, -1, 1.0)
        self.words.append(WordRule(word, state, weight, tag))

    def _add_rule(self, template: int, head: int, left: int, right: int, weight: float) -> None:
        self.rules.append((template, head, left, right))
        self.weights.append(weight)

    def _state(self, key: Hashable, group: Hashable) -> tuple[int, bool]:
        """Return a state that the grammar itself lacks, and whether it is new."""
        state = self._added.setdefault(key, len(self.names))
        if is_new := state == len(self.names):
            self.names.append("")
            self.groups.append(group)
        return state, is_new

    def tabulated(self) -> tuple[SplitGrammar, Ints, list[Template]]:
        """Return the grammar, each state's number in it, and each schema's template."""
        symbols = {group: number for number, group in enumerate(dict.fromkeys(self.groups))}
        symbol = np.array([symbols[group] for group in self.groups])
        sizes = np.bincount(symbol)
        paths = [""] * len(symbol)
        if sizes.max() > 1:
            paths = ["".join(_BRANCH.findall(name)).replace("_", "") for name in self.names]
            cycle = max(1, *map(len, paths))
            paths = [path.ljust(cycle, UNSPLIT) for path in paths]
        order = np.lexsort((np.array(paths), symbol))
        number = np.argsort(order)

        rules, weights = np.array(self.rules), np.array(self.weights)
        # The last entries are for a missing tail.
        signatures = np.append(symbol, -1)[rules[:, 1:]]
        substates = np.append(number - offsets(sizes)[symbol], 0)[rules[:, 1:]].astype(np.int32)
        schema = rules[:, 0]
        for column in signatures.T:
            keys = schema * (len(sizes) + 1) + column + 1
            _, firsts, schema = np.unique(keys, return_index=True, return_inverse=True)
        schemas = tuple(
            Schema(head, (left, right) if right >= 0 else (left,))
            for head, left, right in signatures[firsts].tolist()
        )
        backbone = Backbone(tuple(map(str, range(len(sizes)))), schemas)
        table = RuleTable(backbone, sizes, schema, substates, weights)
        table = table.select(np.argsort(table.sort_keys(), kind="stable"))
        counts = self._expected_counts(rules, weights)[order]
        templates = list(self._templates)
        split = SplitGrammar(table, tuple(paths[state] for state in order), counts)
        return split, number, [templates[each] for each in rules[firsts, 0].tolist()]

    @np.errstate(over="ignore")
    def _expected_counts(self, rules: Ints, weights: Floats) -> Floats:
        """Count the states in the first generations of random derivations, to weigh projections."""
        _, head, left, right = rules.T
        states = len(self.names)
        totals = sums(head, weights, states)
        for _, state, weight, _ in self.words:
            totals[state] += weight
        chances = weights / np.maximum(totals, 1e-307)[head]
        counts, generation = np.zeros(states), np.eye(1, states)[0]
        for _ in range(_GENERATIONS):
            counts += generation
            flow = generation[head] * chances
            generation = sums(left, flow, states) + sums(right + 1, flow, states + 1)[1:]
        # With no share at all, a state's rules would be missing from the projections.
        return counts.clip(min=1e-12 * counts.max())
