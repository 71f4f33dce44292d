"""Training on trees: putting the data, the start and the split-merge cycles together."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from dagmata.core.errors import InputError, OnError
from dagmata.core.limits import Progress
from dagmata.core.parallel import Jobs, worker_count
from dagmata.grammars.operations.likelihood import derivable_likelihood
from dagmata.grammars.tables import tabulate
from dagmata.grammars.training.model import Model
from dagmata.grammars.training.preparation import (
    binarized_held_out,
    binarized_treebank,
    training_data,
    with_words,
)
from dagmata.grammars.training.resuming import require_same_rules, require_same_run
from dagmata.grammars.training.scoring import held_out_judge, tree_scorer
from dagmata.grammars.training.settings import Settings
from dagmata.grammars.training.trainer import TreebankTrainer
from dagmata.grammars.training.warm_start import grown, refitted, require_startable, with_remembered
from dagmata.grammars.training.word_rules import WordRules
from dagmata.learning.cycles import Trainer
from dagmata.learning.hierarchy import SplitGrammar
from dagmata.learning.table import RuleTable
from dagmata.trees.conventions import Conventions
from dagmata.trees.grammar import Grammar, treebank_grammar
from dagmata.trees.tree import Corpus, Tree


def train(
    corpus: Corpus, cycles: int | None = None, settings: Settings | None = None, **options: Any
) -> Model:
    """Train a model. `train_cycles` explains the arguments, and gives every cycle's model."""
    return deque(train_cycles(corpus, cycles, settings, **options), maxlen=1)[0]


def train_cycles(
    corpus: Corpus,
    cycles: int | None = None,
    settings: Settings | None = None,
    *,
    grammar: Grammar | None = None,
    conventions: Conventions | None = None,
    held_out: Corpus | None = None,
    start: Model | None = None,
    resume: Model | None = None,
    jobs: Jobs = 1,
    progress: Progress = None,
    max_memory: float | None = None,
    on_error: OnError = None,
    on_note: Callable[[str], object] = lambda text: None,
    on_iteration: Callable[[float], object] = lambda log_likelihood: None,
) -> Iterator[Model]:
    """Yield the starting model, then the model after each cycle up to ``cycles``.

    Training starts from the trees' own grammar; from ``grammar``, which takes the trees as they
    are; or from the model ``start``, which is refitted, and split further only if the trees include
    its own. ``cycles`` is by default 5, or that of ``start``. Resuming from a model of the same
    trees gives what an unbroken run would have.

    ``held_out`` trees choose the cycle, and among the values of ``settings.mu``. Trees that are to
    be binarised are cleaned first, by ``conventions`` and by what they show. One that cannot be
    used is raised as an error, or passed to ``on_error``. ``max_memory`` is in GiB, by default half
    of the machine's. ``progress`` counts EM updates, `Settings.updates_per_cycle` in a cycle.
    With a `Cluster` for ``jobs``, each of ``settings.grammars`` is trained by one worker.
    """
    earlier = resume or start
    settings = settings or (earlier.settings if earlier else Settings())
    cycles = cycles_wanted(cycles, start)
    _require_usable(cycles, settings, grammar, start, held_out)
    if grammar is not None:
        settings = replace(settings, binarize=False)
    conventions = (conventions or Conventions()).over(earlier.conventions if earlier else None)
    data = training_data(corpus, held_out, grammar, conventions, settings, on_error, on_note)
    if resume is not None:
        require_same_run(resume, data, settings, cycles)

    trees, cores = with_words(data.trees, on_note), worker_count(jobs)
    fingerprint, remembered = data.fingerprint, None
    trainer: Trainer
    if settings.binarize:
        binary, treebank = binarized_treebank(trees, data.conventions, settings, earlier, on_error)
        if start and not resume and (both := with_remembered(start, treebank, fingerprint, cycles)):
            (treebank, fingerprint), remembered = both, start
        table, words = binary.relative_frequencies(), WordRules(binary.backbone, treebank.lexicon)
        trainer = TreebankTrainer(binary.likelihood(cores), settings=settings, words=words)
    else:
        table, treebank = tabulate((grammar or treebank_grammar(trees)).normalized()).table, None
        trainer = Trainer(derivable_likelihood(table, trees, cores, on_error), settings)
    trainer.max_memory, trainer.progress, trainer.on_iteration = max_memory, progress, on_iteration
    if resume is not None:
        require_same_rules(resume, table.backbone)
    if data.held_out is not None:
        trainer.judge = _judge(trainer, table, data.held_out, remembered, cores, on_error, on_note)

    if resume is None:
        remembers = remembered is not None
        first = (
            refitted(trainer, table, start, cycles, remembers) if start else trainer.start(table)
        )
        resume = Model(**vars(first), treebank=treebank, settings=settings, fingerprint=fingerprint)
    yield from trainer.cycles(resume, cycles, jobs)


def cycles_wanted(cycles: int | None, start: Model | None) -> int:
    """Return the last cycle of a training. One from a model stays at that model's by default."""
    return cycles if cycles is not None else start.cycle if start else 5


def _require_usable(
    cycles: int,
    settings: Settings,
    grammar: Grammar | None,
    start: Model | None,
    held_out: Corpus | None,
) -> None:
    if start is not None:
        require_startable(start, settings, grammar)
    if cycles < 0:
        raise InputError(f"cycles must be 0 or more, not {cycles}")
    if len(settings.mu) > 1 and held_out is None:
        raise InputError("choosing among several values of mu needs held-out trees")


def _judge(
    trainer: Trainer,
    table: RuleTable,
    held_out: list[Tree],
    remembered: Model | None,
    cores: int,
    on_error: OnError,
    on_note: Callable[[str], object],
) -> Callable[[SplitGrammar], float]:
    """Return a grammar's held-out log-likelihood. A ``remembered`` model's rules count as seen."""
    words = None
    if isinstance(trainer, TreebankTrainer):
        words, held_out = trainer.words, binarized_held_out(held_out, trainer.settings, on_error)
    scorer = tree_scorer(table.backbone, words, held_out, cores)
    if remembered is None:
        unsplit, _ = trainer.counted(table, ("",) * table.state_count)
    else:
        unsplit = grown(remembered.grammars[0].coarsened(0), table)[0]
    counts = np.array([tree.count for tree in held_out], float)
    return held_out_judge(scorer, counts, unsplit, on_note)
