"""Training on a treebank: preparing the trees for the split-merge cycles, and resuming."""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from dagmata.core.errors import InputError, OnError, pass_on
from dagmata.core.limits import Progress
from dagmata.core.parallel import Jobs, worker_count
from dagmata.grammars.operations.likelihood import derivable_likelihood
from dagmata.grammars.tables import tabulate
from dagmata.grammars.training.binary_corpus import BinaryCorpus
from dagmata.grammars.training.growing import grown, includes, joined
from dagmata.grammars.training.lexicon import Lexicon
from dagmata.grammars.training.model import Model, Treebank, require_tree_model
from dagmata.grammars.training.neighbours import neighbour_counts
from dagmata.grammars.training.scoring import held_out_judge, tree_scorer
from dagmata.grammars.training.settings import Settings
from dagmata.grammars.training.trainer import TreebankTrainer
from dagmata.grammars.training.word_rules import WordRules, stems_of_tags
from dagmata.learning.cycles import Trainer
from dagmata.learning.reports import Training
from dagmata.learning.table import RuleTable
from dagmata.trees.cleaning import Cleaner
from dagmata.trees.conventions import Conventions, Scheme
from dagmata.trees.grammar import Grammar, treebank_grammar
from dagmata.trees.labels import doubts, phrase_labels
from dagmata.trees.tree import TRACE, Corpus, Tree, counted_trees
from dagmata.trees.treebank import binarize, binarize_all, wrapper_of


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
    """Yield the starting model, then the model after each cycle up to ``cycles``, by default 5.

    Training starts from the trees' own grammar; from ``grammar``, which takes the trees as they
    are; or from the model ``start``, which is refitted, and split further only if the trees include
    its own. Resuming from a model of the same trees gives what an unbroken run would have.

    ``held_out`` trees choose the cycle, and among the values of ``settings.mu``. Trees that are to
    be binarised are cleaned first, by ``conventions`` and by what they show. One that cannot be
    used is raised as an error, or passed to ``on_error``. ``max_memory`` is in GiB, by default half
    of the machine's. ``progress`` counts EM updates, `Settings.updates_per_cycle` in a cycle.
    With a `Cluster` for ``jobs``, each of ``settings.grammars`` is trained by one worker.
    """
    earlier = resume or start
    settings = settings or (earlier.settings if earlier else Settings())
    cycles = cycles_wanted(cycles, start)
    if start is not None:
        _require_parser(start, settings, grammar)
    if grammar is not None:
        settings = replace(settings, binarize=False)
    if cycles < 0:
        raise InputError(f"cycles must be 0 or more, not {cycles}")
    if len(settings.mu) > 1 and held_out is None:
        raise InputError("choosing among several values of mu needs held-out trees")
    trees = counted_trees(corpus)
    unseen = None if held_out is None else counted_trees(held_out)
    as_given = trees, unseen
    cleaner = Cleaner((conventions or Conventions()).over(earlier.conventions if earlier else None))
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
    observers: dict[str, Any] = {
        "max_memory": max_memory,
        "progress": progress,
        "on_iteration": on_iteration,
    }
    trainer: Trainer
    cores = worker_count(jobs)
    remembers = False
    if settings.binarize:
        binary = BinaryCorpus(
            _distinct_binarized(worded, on_error, settings.function_tags),
            _stems(conventions, earlier),
            earlier.latest[0].table.backbone if earlier else None,
        )
        table, treebank = binary.relative_frequencies(), _treebank(worded, binary, conventions)
        if start and start.treebank and not resume and not includes(treebank, start.treebank):
            if cycles > start.cycle:
                raise InputError(
                    f"to go past the model's {start.cycle} cycles, give its own trees with the new"
                )
            treebank, remembers = joined(start.treebank, treebank), True
            fingerprint = hashlib.sha256((start.fingerprint + fingerprint).encode()).hexdigest()
        words = WordRules(table.backbone, treebank.lexicon)
        trainer = TreebankTrainer(
            binary.likelihood(cores), settings=settings, words=words, **observers
        )
    else:
        table = tabulate((grammar or treebank_grammar(worded)).normalized()).table
        likelihood = derivable_likelihood(table, worded, cores, on_error)
        trainer, treebank, words = Trainer(likelihood, settings, **observers), None, None
    if resume is not None and resume.latest[0].table.backbone.schemas != table.backbone.schemas:
        raise InputError("cannot resume: the model's rules are not those of these trees")
    if unseen is not None:
        if treebank is not None:
            unseen = list(
                binarize_all(filter(_has_words, unseen), on_error, settings.function_tags)
            )
        scorer = tree_scorer(table.backbone, words, unseen, cores)
        unsplit, _ = trainer.counted(table, ("",) * table.state_count)
        if start and remembers:
            unsplit = grown(start.grammars[0].coarsened(0), table)[0]
        counts = np.array([tree.count for tree in unseen], float)
        trainer.judge = held_out_judge(scorer, counts, unsplit, on_note)

    if resume is None:
        first = (
            _refitted(trainer, table, start, cycles, remembers) if start else trainer.start(table)
        )
        resume = Model(**vars(first), treebank=treebank, settings=settings, fingerprint=fingerprint)
    yield from trainer.cycles(resume, cycles, jobs)


def cycles_wanted(cycles: int | None, start: Model | None) -> int:
    """Return the last cycle of a training. One from a model stays at that model's by default."""
    return cycles if cycles is not None else start.cycle if start else 5


def _require_parser(start: Model, settings: Settings, grammar: Grammar | None) -> None:
    require_tree_model(start, "train")
    if grammar is not None:
        raise InputError("start from a grammar or from a model, not from both")
    if start.treebank is None:
        raise InputError("this model was not binarised; export it, and start from that grammar")
    for name in "binarize", "function_tags", "grammars":
        if (value := getattr(start.settings, name)) != getattr(settings, name):
            raise InputError(f"cannot start from the model: it was trained with {name} = {value}")


def _refitted(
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


def _has_words(tree: Tree) -> bool:
    # Listing the tokens is slow, and needless without a trace or an empty leaf.
    return (tree.labels[-1] != "" and TRACE not in tree.labels) or bool(tree.tokens)


def _distinct_binarized(trees: list[Tree], on_error: OnError, function_tags: bool) -> list[Tree]:
    """Binarise the trees. Equal ones become one, with the sum of their counts."""
    binary: list[Tree] = []
    places: dict[object, int] = {}
    for tree in trees:
        place = places.setdefault(key := (tree.labels, tree.ranks, tree.conventions), len(binary))
        if place < len(binary):
            first = binary[place]
            binary[place] = Tree(first.labels, first.ranks, first.count + tree.count)
            continue
        try:
            binary.append(binarize(tree, function_tags=function_tags))
        except InputError as error:
            del places[key]
            pass_on(error, on_error)
    if not binary:
        raise InputError("there are no trees to learn from")
    return binary


def _stems(conventions: Conventions, earlier: Model | None) -> Callable[[str], str]:
    """Return what gives a tag its stem. The tags of an earlier model keep theirs."""
    known = earlier.treebank.lexicon.stem_of if earlier and earlier.treebank else {}
    return lambda tag: known.get(tag) or conventions.split(tag, tag=True)[0]


def _treebank(trees: list[Tree], binary: BinaryCorpus, conventions: Conventions) -> Treebank:
    unit = min(1.0, float(np.median([tree.count for tree in trees])))
    lexicon = Lexicon(binary.word_counts(), stems_of_tags(binary.backbone), unit)
    wrapper = Counter(map(wrapper_of, trees)).most_common(1)[0][0]
    neighbours = neighbour_counts(binary.neighbours() if lexicon.rich_stems else (), lexicon)
    return Treebank(lexicon, wrapper, binary.longest_chain(), conventions, neighbours)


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
        cause = "cannot resume: the model was trained on other trees or another grammar"
        raise InputError(f"{cause}; to go on with more trees, start from it")
    for name, value in asdict(model.settings).items():
        if value != getattr(settings, name):
            raise InputError(f"cannot resume: the model was trained with {name} = {value}")
    if model.cycles_done > cycles:
        raise InputError(f"cannot resume: the model has already had {model.cycles_done} cycles")
