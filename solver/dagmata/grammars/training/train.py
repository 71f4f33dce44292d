"""Training on a treebank: preparing the trees for the split-merge cycles, and resuming."""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from typing import Any

from dagmata.core.errors import InputError, OnError
from dagmata.core.limits import Progress
from dagmata.grammars.operations.likelihood import derivable_likelihood
from dagmata.grammars.tables import tabulate
from dagmata.grammars.training.lexicon import Lexicon, OpenVocabulary
from dagmata.grammars.training.model import Model, Treebank
from dagmata.grammars.training.scoring import ModelScorer, held_out_judge
from dagmata.grammars.training.settings import Settings
from dagmata.learning.cycles import Trainer
from dagmata.learning.table import RuleTable
from dagmata.trees.cleaning import Cleaner
from dagmata.trees.conventions import Conventions, Scheme
from dagmata.trees.grammar import Grammar, treebank_grammar
from dagmata.trees.labels import doubts, phrase_labels
from dagmata.trees.tree import TRACE, Corpus, Tree, counted_trees
from dagmata.trees.treebank import binarize_all, wrapper_of


def train(
    corpus: Corpus, cycles: int = 5, settings: Settings | None = None, **options: Any
) -> Model:
    """Train a model. `train_cycles` explains the arguments, and gives every cycle's model."""
    return deque(train_cycles(corpus, cycles, settings, **options), maxlen=1)[0]


def train_cycles(
    corpus: Corpus,
    cycles: int = 5,
    settings: Settings | None = None,
    *,
    grammar: Grammar | None = None,
    conventions: Conventions | None = None,
    held_out: Corpus | None = None,
    resume: Model | None = None,
    jobs: int = 1,
    progress: Progress = None,
    max_memory: float | None = None,
    on_error: OnError = None,
    on_note: Callable[[str], object] = lambda text: None,
    on_iteration: Callable[[float], object] = lambda log_likelihood: None,
) -> Iterator[Model]:
    """Yield the starting model, then the model after each cycle up to ``cycles``.

    Training starts from the trees' own grammar, or from ``grammar``, which takes the trees as they
    are. ``held_out`` trees choose the cycle, and among the values of ``settings.mu``. Resuming from
    a model gives what an unbroken run would have. ``max_memory`` is in GiB, by default half of the
    machine's. A tree that cannot be used is raised as an error, or passed to ``on_error``.
    Trees that are to be binarised are cleaned first, by ``conventions`` and by what they show.
    ``progress`` counts EM updates, of which a cycle has `Settings.updates_per_cycle`.
    """
    settings = settings or (resume.settings if resume else Settings())
    if grammar is not None:
        settings = replace(settings, binarize=False)
    if cycles < 0:
        raise InputError(f"cycles must be 0 or more, not {cycles}")
    if len(settings.mu) > 1 and held_out is None:
        raise InputError("choosing among several values of mu needs held-out trees")
    trees = counted_trees(corpus)
    unseen = None if held_out is None else counted_trees(held_out)
    as_given = trees, unseen
    cleaner = Cleaner((conventions or Conventions()).over(resume.conventions if resume else None))
    if settings.binarize:
        trees = list(cleaner.trees(trees, on_error))
        unseen = unseen and list(cleaner.trees(unseen, on_error))
        cleaner.report(on_note)
        for doubt in doubts(phrase_labels(trees), cleaner.conventions, settings.function_tags):
            on_note(doubt)
    conventions = cleaner.conventions
    # CorpusSearch's trees may come raw or as `read_trees` cleans them, and are the same data.
    is_cleaned = conventions.scheme is Scheme.CORPUSSEARCH
    fingerprint = _fingerprint(*((trees, unseen) if is_cleaned else as_given), grammar)
    if resume is not None:
        _require_same_run(resume, settings, conventions, fingerprint, cycles)

    worded = [tree for tree in trees if _has_words(tree)]
    if len(worded) < len(trees):
        on_note(f"{len(trees) - len(worded)} of {len(trees)} trees have no words to learn from")
    table, trees, treebank = _starting_point(worded, settings, conventions, grammar, on_error)
    if resume is not None and resume.latest[0].table.backbone.schemas != table.backbone.schemas:
        raise InputError("cannot resume: the model's rules are not those of these trees")
    likelihood = derivable_likelihood(table, trees, jobs, on_error)
    likelihood.constant = treebank.lexicon.rare_log_likelihood if treebank else 0.0
    trainer = Trainer(
        likelihood, settings, max_memory=max_memory, progress=progress, on_iteration=on_iteration
    )
    if unseen is not None:
        vocabulary = OpenVocabulary(table.backbone, treebank.lexicon) if treebank else None
        if treebank is not None:
            unseen = list(
                binarize_all(filter(_has_words, unseen), on_error, settings.function_tags)
            )
        scorer = ModelScorer(table.backbone, vocabulary, unseen, jobs)
        unsplit, _ = trainer.counted(table, ("",) * table.state_count)
        trainer.judge = held_out_judge(scorer, unsplit, on_note)

    model = resume or Model(
        **vars(trainer.start(table)), treebank=treebank, settings=settings, fingerprint=fingerprint
    )
    yield from trainer.cycles(model, cycles)


def _has_words(tree: Tree) -> bool:
    # Listing the tokens is slow, and needless without a trace or an empty leaf.
    return (tree.labels[-1] != "" and TRACE not in tree.labels) or bool(tree.tokens)


def _starting_point(
    trees: list[Tree],
    settings: Settings,
    conventions: Conventions,
    grammar: Grammar | None,
    on_error: OnError,
) -> tuple[RuleTable, list[Tree], Treebank | None]:
    if not settings.binarize:
        return tabulate((grammar or treebank_grammar(trees)).normalized()).table, trees, None
    binary = list(binarize_all(trees, on_error, settings.function_tags))
    lexicon = Lexicon.of(binary, settings.rare)
    binary = [lexicon.with_terminals(tree) for tree in binary]
    table = tabulate(treebank_grammar(binary)).table
    labels = dict(sorted((schema.head, str(schema.labels[0])) for schema in table.backbone.schemas))
    table = replace(table, backbone=replace(table.backbone, symbols=tuple(labels.values())))
    wrapper = Counter(map(wrapper_of, trees)).most_common(1)[0][0]
    return table, binary, Treebank(lexicon, wrapper, _longest_chain(binary), conventions)


def _longest_chain(trees: list[Tree]) -> int:
    # In preorder a chain is a run of nodes of rank 1, less the tag if the run ends at a word.
    ranks = b"".join(bytes(tree.ranks) for tree in trees).replace(b"\1\0", b"\0")
    length = 1
    while b"\1" * (length + 1) in ranks:
        length += 1
    return length


def _fingerprint(trees: list[Tree], held_out: list[Tree] | None, grammar: Grammar | None) -> str:
    digest = hashlib.sha256(repr(grammar and (grammar.start, grammar.rules)).encode())
    for part in (trees, held_out or []):
        for tree in part:
            text = "\0".join(tree.labels) + repr((tree.ranks, float(tree.count)))
            digest.update(text.encode(errors="replace"))
        digest.update(b"\1")
    return digest.hexdigest()


def _require_same_run(
    model: Model, settings: Settings, conventions: Conventions, fingerprint: str, cycles: int
) -> None:
    if model.conventions not in (None, conventions):
        raise InputError("cannot resume: the model read its treebank by other conventions")
    if model.fingerprint != fingerprint:
        raise InputError("cannot resume: the model was trained on other trees or another grammar")
    for name, value in asdict(model.settings).items():
        if value != getattr(settings, name):
            raise InputError(f"cannot resume: the model was trained with {name} = {value}")
    if model.cycles_done > cycles:
        raise InputError(f"cannot resume: the model has already had {model.cycles_done} cycles")
