"""From the edges of a derivation to the tree that the user sees."""

from collections.abc import Iterator, Sequence

from dagmata.grammars.parsing.forest import Forest
from dagmata.grammars.parsing.grammar import ParsingGrammar, Template
from dagmata.trees.sentence import Sentence
from dagmata.trees.tree import Tree
from dagmata.trees.treebank import ROOT, unbinarize

FLAT = "X"
"""The label of a stopgap tree, and the tag of a word in it that has no other."""


class TreeBuilder:
    """Builds the trees of one forest, given the tags of all their words, in order."""

    def __init__(self, grammar: ParsingGrammar, forest: Forest, tags: Sequence[str | None]) -> None:
        self._grammar = grammar
        self._tags = iter(tags)
        # Memory views give Python numbers, faster than arrays do.
        self._symbol, self._head, self._schema = (column.data for column in forest.graph[:3])
        self._first_state = grammar.members[0].table.first_state.tolist()

    def tree(self, sentence: Sentence, edges: list[int], substates: list[int] | None) -> Tree:
        """Return a derivation's tree. With ``substates``, each rule's root bears its state."""
        steps = self._templates(iter(sentence.words), edges, substates)
        nodes: list[tuple[str, int]] = []
        agenda: list[tuple[str, int] | None] = [None]
        while agenda:
            if node := agenda.pop():
                nodes.append(node)
            else:
                agenda += next(steps)[::-1]
        if sentence.tags and substates is None:
            nodes = _with_tags(nodes, sentence.tags)
        labels, ranks = zip(*nodes, strict=True)
        tree = Tree(labels, ranks)
        return unbinarize(tree, self._grammar.wrapper) if self._grammar.is_binarized else tree

    def _templates(
        self, words: Iterator[str], edges: list[int], substates: list[int] | None
    ) -> Iterator[Template]:
        templates, first_word = self._grammar.templates, self._grammar.first_word
        for step, edge in enumerate(edges):
            template: Template
            if (schema := self._schema[edge]) >= first_word:
                tag, word = next(self._tags), (next(words), 0)
                template = (word,) if tag is None else ((tag, 1), word)
            elif schema >= len(templates) or not (template := templates[schema]):
                continue
            if substates and template[0] and template[0][1]:
                state = self._first_state[self._symbol[self._head[edge]]] + substates[step]
                template = ((self._grammar.names[state], template[0][1]), *template[1:])
            yield template


def _with_tags(nodes: list[tuple[str, int]], tags: Sequence[str | None]) -> list[tuple[str, int]]:
    """Put each given tag over its word, in the place of any other."""
    given, tagged = iter(tags), list[tuple[str, int]]()
    for node in nodes:
        if not node[1] and (tag := next(given)):
            if tagged and tagged[-1][1] == 1:
                tagged.pop()
            tagged.append((tag, 1))
        tagged.append(node)
    return tagged


def flat_tree(grammar: ParsingGrammar, words: Sequence[str], tags: Sequence[str | None]) -> Tree:
    """Return the stopgap for a sentence without a parse."""
    tree = Tree.of(FLAT, *map(Tree.of, (tag or FLAT for tag in tags), words))
    return unbinarize(Tree.of(ROOT, tree), grammar.wrapper) if grammar.is_binarized else tree
