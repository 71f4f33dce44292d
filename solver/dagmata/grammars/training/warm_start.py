"""Going on from a model with more trees, which may bring new words, rules and labels."""

import hashlib
from collections import Counter
from dataclasses import replace

import numpy as np

from dagmata.core.errors import InputError
from dagmata.grammars.training.model import Model, Treebank, require_tree_model
from dagmata.grammars.training.settings import Settings
from dagmata.learning.arrays import segments
from dagmata.learning.cycles import Trainer
from dagmata.learning.hierarchy import UNSPLIT, SplitGrammar
from dagmata.learning.reports import Training
from dagmata.learning.table import RuleTable
from dagmata.trees.grammar import Grammar

# The part of its weight in the new trees with which a known rule is offered to every substate.
_KNOWN_RULE = 1e-3
# A new rule starts with this many of the most frequent substates of each tail.
_NEW_TAILS = 4


def require_startable(start: Model, settings: Settings, grammar: Grammar | None) -> None:
    """Refuse a model from which a training with these arguments cannot go on."""
    require_tree_model(start, "train")
    if grammar is not None:
        raise InputError("start from a grammar or from a model, not from both")
    if start.treebank is None:
        raise InputError("this model was not binarised; export it, and start from that grammar")
    for name in "binarize", "function_tags", "grammars":
        if (value := getattr(start.settings, name)) != getattr(settings, name):
            raise InputError(f"cannot start from the model: it was trained with {name} = {value}")


def with_remembered(
    start: Model, treebank: Treebank, fingerprint: str, cycles: int
) -> tuple[Treebank, str] | None:
    """Add the model's own treebank and fingerprint to those of trees that lack its own.

    Return None if they include its own, so that nothing need be remembered.
    """
    if start.treebank is None or _includes(treebank, start.treebank):
        return None
    if cycles > start.cycle:
        raise InputError(
            f"to go past the model's {start.cycle} cycles, give its own trees with the new"
        )
    digest = hashlib.sha256((start.fingerprint + fingerprint).encode()).hexdigest()
    return _joined(start.treebank, treebank), digest


def refitted(
    trainer: Trainer, unsplit: RuleTable, start: Model, cycles: int, remembers: bool
) -> Training:
    """Fit a model's grammars to the trainer's trees, and if it ``remembers``, to their own too."""
    results = []
    for index, member in enumerate(start.grammars):
        grammar, counts = grown(member.coarsened(cycles), unsplit)
        trainer.likelihood.remembered = counts if remembers else None
        results.append(trainer.refit(grammar, index))
    grammars, reports = zip(*results, strict=True)
    before = [report for report in start.reports if report.cycle < grammars[0].cycle]
    return Training(grammars, grammars, (*before, *reports))


def _includes(treebank: Treebank, earlier: Treebank) -> bool:
    """Tell whether a treebank has every word of an earlier one as often, and so its trees."""
    counts = treebank.lexicon.counts
    return all(counts.get(key, 0) >= n * (1 - 1e-9) for key, n in earlier.lexicon.counts.items())


def _joined(earlier: Treebank, more: Treebank) -> Treebank:
    """Add up what is known of two sets of trees. ``more`` has the stems of both."""
    words, neighbours = Counter(earlier.lexicon.counts), Counter(earlier.neighbours)
    words.update(more.lexicon.counts)
    neighbours.update(more.neighbours)
    lexicon = replace(earlier.lexicon, counts=dict(words), stem_of=more.lexicon.stem_of)
    chain = max(earlier.longest_chain, more.longest_chain)
    return replace(earlier, lexicon=lexicon, longest_chain=chain, neighbours=dict(neighbours))


def grown(grammar: SplitGrammar, unsplit: RuleTable) -> tuple[SplitGrammar, RuleTable]:
    """Extend a grammar so that it derives the trees of ``unsplit``, whose backbone extends its own.

    Also return its own rules over that backbone, with their expected counts for weights.
    """
    old, backbone = grammar.table, unsplit.backbone
    added = len(backbone.symbols) - len(old.sizes)
    paths = (*grammar.paths, *[UNSPLIT * grammar.cycle] * added)
    counts = np.append(grammar.counts, np.ones(added))
    nothing = replace(unsplit.select(np.arange(0)), sizes=np.append(old.sizes, np.ones(added, int)))
    known = nothing.extended(backbone, old.schema, list(old.substates.T), old.weights)

    sizes, symbols = np.append(known.sizes, 1), known.symbol_of_state
    by_frequency = np.append(np.lexsort((-counts, symbols)) - known.first_state[symbols], 0)
    # Words share their substates, so each needs a rule for every one.
    schema = np.flatnonzero((unsplit.weights > 0) | ~backbone.has_tails)
    is_new = np.arange(len(backbone.schemas)) >= len(old.backbone.schemas)
    weights = (unsplit.weights.clip(min=1e-9) * np.where(is_new, 1, _KNOWN_RULE))[schema]
    columns: list[np.typing.NDArray[np.integer]] = []
    for column in backbone.signatures.T:
        choices = sizes[column[schema]]
        if columns:
            choices = np.minimum(choices, np.where(is_new[schema], _NEW_TAILS, 1))
            weights = weights / choices
        rule, rank = segments(choices)
        schema, weights = schema[rule], weights[rule]
        columns = [each[rule] for each in columns]
        columns.append(by_frequency[known.first_state[column[schema]] + rank])

    table = known.extended(backbone, schema, columns, weights).collected()
    table = replace(table, weights=table.weights / table.per_state(table.weights)[table.states()])
    remembered = replace(known, weights=known.weights * counts[known.states()])
    return SplitGrammar(table, paths, counts), remembered
