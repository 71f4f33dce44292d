"""The weights of trees, and EM, for any regular tree grammar."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from dagmata.core.errors import InputError, OnError, TooCostlyError, pass_on
from dagmata.grammars.arrays import Floats
from dagmata.grammars.derivations import without_idle_chains
from dagmata.grammars.fitting import fit
from dagmata.grammars.lexicon import OpenVocabulary
from dagmata.grammars.likelihood import Likelihood
from dagmata.grammars.model import Model, SplitGrammar
from dagmata.grammars.settings import Settings
from dagmata.grammars.table import Backbone, RuleTable, Tabulated, tabulate
from dagmata.trees.grammar import Grammar, fresh_names
from dagmata.trees.tree import Corpus, Tree, counted_trees
from dagmata.trees.treebank import binarize

# With more rules, an edge for each rule and node makes too large a forest; with a larger group, a
# value for each of its states and each node makes too large a chart.
_MANY_RULES = 5_000
_LARGEST_GROUP = 512
_UNSPLIT_SHARE = 1e-6


@dataclass(frozen=True)
class Estimate:
    """The grammar that EM ends with, and the log-likelihood after 0, 1, 2... updates."""

    grammar: Grammar
    log_likelihoods: tuple[float, ...]


def score(grammar: Grammar | Model, tree: Tree) -> float:
    """Return the natural logarithm of a tree's weight, summed over its derivations; -inf if none.

    >>> from dagmata import parse_grammar, parse_tree
    >>> grammar = parse_grammar("q \\n q -> A(q) # 0.5 \\n q -> b # 0.25 \\n q -> A(b) # 0.875")
    >>> round(score(grammar, parse_tree("A(b)")), 12)
    0.0
    """
    return score_all(grammar, [tree])[0]


def score_all(grammar: Grammar | Model, trees: Iterable[Tree], *, jobs: int = 1) -> list[float]:
    """`score` many trees at once, which is much faster.

    A model takes trees as the treebank has them, and averages the probabilities of its grammars.
    If it was pruned, its unsplit grammar has a share of 1e-6.
    """
    if isinstance(grammar, Grammar):
        table = _tabulate_compactly(without_idle_chains(grammar)).table
        likelihood = Likelihood(table.backbone, list(trees), jobs)
        log_weights = _rescued(likelihood.log_weights(table), table, likelihood)
    else:
        backbone = grammar.grammars[0].table.backbone
        scorer = ModelScorer(backbone, grammar.vocabulary, grammar.settings, list(trees), jobs)
        each = [scorer.log_weights(member) for member in grammar.grammars]
        log_weights = np.logaddexp.reduce(each) - np.log(len(each))
        if grammar.settings.prune and grammar.cycle:
            unsplit = grammar.grammars[0].coarsened(0)
            log_weights = backed_off(log_weights, scorer.log_weights(unsplit))
    return list(log_weights.tolist())


def backed_off(log_weights: Floats, unsplit: Floats) -> Floats:
    """Mix in a little of the unsplit grammar, so that a pruned rule rules out no tree."""
    mixed: Floats = np.logaddexp(
        log_weights + np.log1p(-_UNSPLIT_SHARE), unsplit + np.log(_UNSPLIT_SHARE)
    )
    return mixed


def em(
    grammar: Grammar,
    corpus: Corpus,
    iterations: int,
    *,
    jobs: int = 1,
    on_error: OnError = None,
    on_iteration: Callable[[float], object] = lambda log_likelihood: None,
) -> Estimate:
    """Normalise the weights, then make exactly ``iterations`` updates.

    The rules keep their order, and a state that no tree uses keeps its weights. A tree without a
    derivation is raised as an error, or passed to ``on_error`` and left out.
    """
    if iterations < 0:
        raise InputError(f"iterations must be 0 or more, not {iterations}")
    table, _, positions = _tabulate_compactly(grammar.normalized())
    likelihood = derivable_likelihood(table, counted_trees(corpus), jobs, on_error)
    history: list[float] = []

    def record(log_likelihood: float) -> None:
        history.append(log_likelihood)
        on_iteration(log_likelihood)

    table = fit(table, likelihood, iterations, record)
    weights = table.weights[np.argsort(positions)]
    return Estimate(grammar.with_weights(weights.tolist()), (*history, likelihood(table)))


def derivable_likelihood(
    table: RuleTable, trees: Sequence[Tree], jobs: int = 1, on_error: OnError = None
) -> Likelihood:
    """Return the likelihood of the trees that have a derivation, reporting each of the others."""
    likelihood = Likelihood(table.backbone, trees, jobs)
    log_weights = likelihood.log_weights(table)
    if (_rescued(log_weights, table, likelihood) > log_weights).any():
        raise TooCostlyError("in a deep tree, states that share a scale differ by over 1e308")
    kept = []
    for tree, log_weight in zip(trees, log_weights, strict=True):
        if log_weight > -np.inf:
            kept.append(tree)
            continue
        text = str(tree)
        error = tree.error(f"the grammar cannot derive {text[:60]}{'...' * (len(text) > 60)}")
        pass_on(error, on_error)
    if not kept:
        raise InputError("there are no trees to learn from")
    return likelihood if len(kept) == len(trees) else Likelihood(table.backbone, kept, jobs)


def _rescued(log_weights: Floats, table: RuleTable, likelihood: Likelihood) -> Floats:
    """Score again, with a scale for each state, the trees that a shared scale may have lost."""
    lost = np.flatnonzero(log_weights == -np.inf)
    if not len(lost) or table.sizes.max() == 1:
        return log_weights
    labels = {str(label) for shape in table.backbone.shapes for label in shape.labels}
    names = fresh_names((f"q{state}" for state in range(table.state_count)), labels)
    apart = tabulate(table.to_grammar(names)).table
    rescued = log_weights.copy()
    trees = [likelihood.trees[number] for number in lost.tolist()]
    rescued[lost] = Likelihood(apart.backbone, trees).log_weights(apart)
    return rescued


class ModelScorer:
    """Some trees, ready to be scored by any grammar that is split from one backbone."""

    def __init__(
        self,
        backbone: Backbone,
        vocabulary: OpenVocabulary | None,
        settings: Settings,
        trees: list[Tree],
        jobs: int,
    ) -> None:
        self._vocabulary = vocabulary
        self._word_factors = np.zeros(len(trees))
        if vocabulary is not None:
            binary = (binarize(tree, function_tags=settings.function_tags) for tree in trees)
            covered = list(map(vocabulary.cover, binary))
            backbone, trees = vocabulary.backbone, [tree for tree, _ in covered]
            self._word_factors = np.array([factor for _, factor in covered], float)
        self.likelihood = Likelihood(backbone, trees, jobs)

    def log_weights(self, grammar: SplitGrammar) -> Floats:
        """Return each tree's log-probability."""
        table = grammar.table
        if self._vocabulary is not None:
            table = self._vocabulary.table(table, grammar.counts)
        return self.likelihood.log_weights(table) + self._word_factors


def _tabulate_compactly(grammar: Grammar) -> Tabulated:
    """In a large split grammar, let states with the same root labels be substates of one symbol."""
    labels = defaultdict(set)
    for rule in grammar.rules:
        labels[rule.state].add(rule.tree.label)
    groups = {state: frozenset(roots) for state, roots in labels.items()}
    sizes = Counter(groups.values())
    if len(grammar.rules) <= _MANY_RULES:
        return tabulate(grammar)
    return tabulate(grammar, {q: key for q, key in groups.items() if sizes[key] <= _LARGEST_GROUP})
