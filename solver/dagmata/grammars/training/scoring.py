"""The weights of trees under a grammar or a model, and the judge of held-out trees."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from dagmata.core.errors import InputError
from dagmata.core.parallel import Cluster, Jobs, answering, batches
from dagmata.grammars.operations.derivations import without_idle_chains
from dagmata.grammars.operations.likelihood import TreeLikelihood, rescued_log_weights
from dagmata.grammars.tables import tabulate_compactly
from dagmata.grammars.training.binary_corpus import BinaryCorpus
from dagmata.grammars.training.model import Model, require_tree_model
from dagmata.grammars.training.vocabulary import OpenVocabulary
from dagmata.grammars.training.word_rules import WordRules
from dagmata.learning.arrays import Floats, segments, sums
from dagmata.learning.hierarchy import SplitGrammar, backed_off
from dagmata.learning.table import Backbone
from dagmata.trees.cleaning import clean_trees
from dagmata.trees.conventions import Conventions
from dagmata.trees.grammar import Grammar
from dagmata.trees.tree import Tree
from dagmata.trees.treebank import binarize_all

_TREES_FOR_A_WORKER = 20_000


class _ModelScorer:
    """Binarised trees with any words, to be scored by any split of a model's backbone."""

    def __init__(self, words: WordRules, trees: list[Tree], jobs: int) -> None:
        self._words, lexicon, known = words, words.lexicon, words.backbone.phrasal
        corpus = BinaryCorpus(trees, lambda tag: lexicon.stem_of.get(tag, tag), known)
        self._backbone, self._likelihood = corpus.backbone, corpus.likelihood(jobs)

        # Only a word's case depends on its place, and no substate on that.
        keys = 2 * corpus.schema[corpus.leaves] + corpus.starts_sentence
        keys, key = np.unique(keys, return_inverse=True)
        labels = [self._backbone.schemas[number].labels for number in (keys // 2).tolist()]
        self._guesses = lexicon.guess([str(word) for _, word in labels], (keys % 2).tolist())
        tags = np.array([lexicon.tags.get(str(tag), -1) for tag, _ in labels], int)
        stems = lexicon.stem_of_tag[tags]
        factors = self._guesses.log_probability + np.log(
            self._guesses.stems[range(len(keys)), stems]
        )
        self._word_factors = sums(corpus.tree[corpus.leaves], factors[key], len(trees))
        self._rows = np.flatnonzero((np.diff(keys // 2, prepend=-1) != 0) & (tags >= 0))
        self._schemas, self._tags = keys[self._rows] // 2, tags[self._rows]

    def log_weights(self, grammar: SplitGrammar) -> Floats:
        """Return each tree's log-probability."""
        vocabulary = OpenVocabulary(self._words, grammar, grammar.cycle)
        guesses, rows, stems = (
            self._guesses,
            self._rows,
            self._words.lexicon.stem_of_tag[self._tags],
        )
        weights = vocabulary.weights(guesses, rows, stems) / guesses.stems[rows, stems][:, None]
        for stem in self._words.lexicon.rich_stems:
            leaves = np.flatnonzero(stems == stem)
            tags, shares = vocabulary.whole_tags(guesses, rows[leaves], stem)
            weights[leaves] *= shares[range(len(leaves)), np.searchsorted(tags, self._tags[leaves])]

        table = grammar.table.phrasal()
        sizes = np.ones(len(self._backbone.symbols), np.int64)
        sizes[: len(table.sizes)] = table.sizes
        table = replace(table, sizes=sizes)
        leaf, substate = segments(vocabulary.sizes[stems])
        table = table.extended(
            self._backbone, self._schemas[leaf], [substate], weights[leaf, substate]
        )
        return self._likelihood.log_weights(table) + self._word_factors


def tree_scorer(
    backbone: Backbone, words: WordRules | None, trees: list[Tree], jobs: int
) -> Callable[[SplitGrammar], Floats]:
    """Return the log-probability of each tree, binarised if there are words, under any split."""
    if words is not None:
        return _ModelScorer(words, trees, jobs).log_weights
    likelihood = TreeLikelihood(backbone, trees, jobs)
    return lambda grammar: likelihood.log_weights(grammar.table)


def held_out_judge(
    scorer: Callable[[SplitGrammar], Floats],
    counts: Floats,
    unsplit: SplitGrammar,
    on_note: Callable[[str], object],
) -> Callable[[SplitGrammar], float]:
    """Return the likelihood, under any grammar, of the trees that the unsplit one derives."""
    floor = scorer(unsplit)
    usable = floor > -np.inf
    if not usable.any():
        raise InputError("the grammar derives none of the held-out trees")
    if not usable.all():
        on_note(
            f"{(~usable).sum()} of {len(usable)} held-out trees need a rule that the grammar "
            "lacks; the held-out likelihood is that of the others"
        )

    def judge(grammar: SplitGrammar) -> float:
        mixed = backed_off(scorer(grammar), floor)
        return float((counts[usable] * mixed[usable]).sum())

    return judge


def score(grammar: Grammar | Model, tree: Tree) -> float:
    """Return the natural logarithm of a tree's weight, summed over its derivations; -inf if none.

    >>> from dagmata import parse_grammar, parse_tree
    >>> grammar = parse_grammar("q \\n q -> A(q) # 0.5 \\n q -> b # 0.25 \\n q -> A(b) # 0.875")
    >>> round(score(grammar, parse_tree("A(b)")), 12)
    0.0
    """
    return score_all(grammar, [tree])[0]


def score_all(
    grammar: Grammar | Model,
    trees: Iterable[Tree],
    *,
    conventions: Conventions | None = None,
    jobs: Jobs = 1,
) -> list[float]:
    """`score` many trees at once, which is much faster.

    Unlike the lazy `weigh_all`, it reads all the trees first and returns a list.

    A model takes trees as the treebank has them, cleans them by the ``conventions`` or else its
    own, and averages the probabilities of its grammars. If it was pruned, its unsplit grammar has
    a share of 1e-6.
    """
    if isinstance(grammar, Model) and grammar.treebank is not None:
        trees = clean_trees(trees, (conventions or Conventions()).over(grammar.conventions))
    if isinstance(jobs, Cluster):
        work = partial(score_all, grammar, conventions=conventions)
        with answering(work, batches(trees, _TREES_FOR_A_WORKER), jobs) as scores:
            return list(scores)
    if isinstance(grammar, Grammar):
        table = tabulate_compactly(without_idle_chains(grammar)).table
        likelihood = TreeLikelihood(table.backbone, list(trees), jobs)
        log_weights = rescued_log_weights(likelihood.log_weights(table), table, likelihood)
    else:
        require_tree_model(grammar, "score_all")
        if grammar.treebank is not None:
            trees = binarize_all(trees, None, grammar.settings.function_tags)
        backbone = grammar.grammars[0].table.backbone
        scorer = tree_scorer(backbone, grammar.word_rules, list(trees), jobs)
        each = [scorer(member) for member in grammar.grammars]
        log_weights = np.logaddexp.reduce(each) - np.log(len(each))
        if grammar.settings.prune and grammar.cycle:
            unsplit = grammar.grammars[0].coarsened(0)
            log_weights = backed_off(log_weights, scorer(unsplit))
    return list(log_weights.tolist())
