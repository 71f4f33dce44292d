"""The state-splitting algorithm: split, EM, merge, EM, over and over (Dietze, Figure 1)."""

import hashlib
import math
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from dagmata.core.errors import InputError, OnError
from dagmata.grammars.arrays import Floats, Ints, runs
from dagmata.grammars.fitting import Smoothing, fit
from dagmata.grammars.lexicon import Lexicon, OpenVocabulary
from dagmata.grammars.likelihood import Likelihood
from dagmata.grammars.losses import approximate_losses, exact_losses
from dagmata.grammars.model import UNSPLIT, CycleReport, Model, SplitGrammar, Treebank
from dagmata.grammars.projection import split_table
from dagmata.grammars.scoring import ModelScorer, backed_off, derivable_likelihood
from dagmata.grammars.settings import Settings
from dagmata.grammars.table import RuleTable, tabulate
from dagmata.trees.grammar import Grammar, treebank_grammar
from dagmata.trees.tree import TRACE, Corpus, Tree, counted_trees
from dagmata.trees.treebank import taggable, wrapper_of

# Losses are sums of logarithms, so a merge that costs nothing may seem to cost this much.
_ROUNDING = 1e-13


def train(
    corpus: Corpus,
    cycles: int = 5,
    settings: Settings | None = None,
    *,
    grammar: Grammar | None = None,
    held_out: Corpus | None = None,
    jobs: int = 1,
) -> Model:
    """Train a model. `train_cycles` explains the arguments, and gives every cycle's model."""
    models = train_cycles(corpus, cycles, settings, grammar=grammar, held_out=held_out, jobs=jobs)
    return deque(models, maxlen=1)[0]


def train_cycles(
    corpus: Corpus,
    cycles: int = 5,
    settings: Settings | None = None,
    *,
    grammar: Grammar | None = None,
    held_out: Corpus | None = None,
    resume: Model | None = None,
    jobs: int = 1,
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
    fingerprint = _fingerprint(trees, unseen, grammar)
    if resume is not None:
        _require_same_run(resume, settings, fingerprint, cycles)

    worded = [tree for tree in trees if _has_words(tree)]
    if len(worded) < len(trees):
        on_note(f"{len(trees) - len(worded)} of {len(trees)} trees have no words to learn from")
    table, trees, treebank = _starting_point(worded, settings, grammar, on_error)
    if resume is not None and resume.latest[0].table.backbone.shapes != table.backbone.shapes:
        raise InputError("cannot resume: the model's rules are not those of these trees")
    likelihood = derivable_likelihood(table, trees, jobs, on_error)
    constant = treebank.lexicon.rare_log_likelihood if treebank else 0.0
    trainer = _Trainer(likelihood, constant, settings, max_memory, on_iteration)
    unsplit, log_likelihood = trainer.counted(table, ("",) * table.state_count)
    if unseen is not None:
        vocabulary = OpenVocabulary(table.backbone, treebank.lexicon) if treebank else None
        if treebank is not None:
            unseen = [tree for tree, _ in taggable(unseen, on_error, settings.function_tags)]
        scorer = ModelScorer(table.backbone, vocabulary, settings, unseen, jobs)
        trainer.judge = _judge(scorer, unsplit, on_note)

    model = resume
    if model is None:
        first = trainer.report(unsplit, 0, table.state_count, log_likelihood, None, {})
        reports = tuple(replace(first, grammar=index) for index in range(settings.grammars))
        grammars = (unsplit,) * settings.grammars
        model = Model(grammars, grammars, treebank, settings, reports, fingerprint)
    yield model
    while model.cycles_done < cycles:
        latest, new = zip(*map(trainer.cycle, model.latest, range(settings.grammars)), strict=True)
        best = [report for report in model.reports if report.cycle == model.cycle]
        improved = unseen is None or _held_out(new) > _held_out(best)
        grammars = latest if improved else model.grammars
        model = replace(model, grammars=grammars, latest=latest, reports=model.reports + new)
        yield model


@dataclass
class _Trainer:
    likelihood: Likelihood
    constant: float
    settings: Settings
    max_memory: float | None
    on_iteration: Callable[[float], object]
    judge: Callable[[SplitGrammar], float] | None = None

    def cycle(self, grammar: SplitGrammar, index: int) -> tuple[SplitGrammar, CycleReport]:
        settings = self.settings
        trace: dict[str, list[float]] = {"split": []}
        table, paths = self._split(grammar, index)
        table = self._fit(table, settings.split_iterations, trace["split"])
        split, before = self.counted(table, paths)

        pairs = np.flatnonzero([path.endswith("1") for path in paths])
        if settings.mu or 0 < settings.merge_fraction < 1:
            find_losses = exact_losses if settings.exact else approximate_losses
            losses = find_losses(table, self.likelihood, pairs, split.counts)
        else:
            losses = np.zeros(len(pairs))
        candidates = []
        for mu in settings.mu or (None,):
            trace = {**trace, "merge": [], "smooth": []}
            merged = _merged(split, pairs[self._cheap(losses, mu, before)])
            table = self._fit(merged.table, settings.merge_iterations, trace["merge"])
            if settings.smooth_iterations:
                smoothing = self._smoothing(merged)
                table = self._fit(table, settings.smooth_iterations, trace["smooth"], smoothing)
            result, after = self.counted(table, merged.paths)
            candidates.append((result, self.report(result, index, len(paths), after, mu, trace)))
        return max(candidates, key=lambda candidate: _held_out([candidate[1]]))

    def counted(self, table: RuleTable, paths: tuple[str, ...]) -> tuple[SplitGrammar, float]:
        log_likelihood, counts = self.likelihood.expect(table)
        return SplitGrammar(table, paths, table.per_state(counts)), log_likelihood + self.constant

    def report(
        self,
        grammar: SplitGrammar,
        index: int,
        split_states: int,
        log_likelihood: float,
        mu: float | None,
        trace: dict[str, list[float]],
    ) -> CycleReport:
        table, cycle = grammar.table, len(grammar.paths[0])
        held_out = self.judge(grammar) if self.judge else None
        sizes = split_states, table.state_count, len(table.weights)
        return CycleReport(cycle, index, *sizes, log_likelihood, held_out, mu, trace)

    def _split(self, grammar: SplitGrammar, index: int) -> tuple[RuleTable, tuple[str, ...]]:
        by_frequency = 1 + np.argsort(-grammar.counts[1:], kind="stable")
        parts = np.ones(len(grammar.paths), np.int64)
        parts[by_frequency[: math.ceil(self.settings.split_fraction * len(by_frequency))]] = 2
        projection, half = runs(parts)
        random = np.random.default_rng([self.settings.seed, index, len(grammar.paths[0])])
        table = split_table(grammar.table, projection, self.settings.noise, random, self.max_memory)
        steps = np.where(parts[projection] == 2, half.astype(str), UNSPLIT).tolist()
        return table, tuple(
            grammar.paths[old] + s for old, s in zip(projection, steps, strict=True)
        )

    def _cheap(self, losses: Floats, mu: float | None, log_likelihood: float) -> Ints:
        if mu is None:
            count = int(self.settings.merge_fraction * len(losses))
            return np.argsort(losses, kind="stable")[:count]
        allowed = -math.log(mu) if mu else math.inf
        return np.flatnonzero(losses <= allowed + _ROUNDING * abs(log_likelihood))

    def _fit(
        self,
        table: RuleTable,
        iterations: int,
        trace: list[float],
        smoothing: Smoothing | None = None,
    ) -> RuleTable:
        def record(log_likelihood: float) -> None:
            trace.append(log_likelihood + self.constant)
            self.on_iteration(trace[-1])

        prune = self.settings.prune
        table = fit(table, self.likelihood, iterations, record, prune=prune, smoothing=smoothing)
        return table.without_zeros()

    def _smoothing(self, grammar: SplitGrammar) -> Smoothing:
        """Smooth among the states on one side of their symbol's first split."""
        table = grammar.table
        signatures = table.backbone.signatures
        phrasal = signatures[(signatures[:, 1:] >= 0).any(axis=1), 0]
        is_phrasal = np.isin(table.symbol_of_state, phrasal)
        amounts = np.where(is_phrasal, self.settings.smooth_rules, self.settings.smooth_words)
        return Smoothing(grammar.projection([branch[:1] for branch in grammar.branches]), amounts)


def _merged(grammar: SplitGrammar, pairs: Ints) -> SplitGrammar:
    paths = list(grammar.paths)
    for second in pairs:
        paths[second - 1] = paths[second] = paths[second][:-1] + UNSPLIT
    return grammar.merged(paths)


def _held_out(reports: Sequence[CycleReport]) -> float:
    return sum(report.held_out_log_likelihood or 0.0 for report in reports)


def _judge(
    scorer: ModelScorer, unsplit: SplitGrammar, on_note: Callable[[str], object]
) -> Callable[[SplitGrammar], float]:
    floor = scorer.log_weights(unsplit)
    usable = floor > -np.inf
    if not usable.any():
        raise InputError("the grammar derives none of the held-out trees")
    if not usable.all():
        on_note(
            f"{(~usable).sum()} of {len(usable)} held-out trees need a rule that the grammar "
            "lacks; the held-out likelihood is that of the others"
        )

    def judge(grammar: SplitGrammar) -> float:
        mixed = backed_off(scorer.log_weights(grammar), floor)
        return float((scorer.likelihood.counts[usable] * mixed[usable]).sum())

    return judge


def _has_words(tree: Tree) -> bool:
    # Listing the tokens is slow, and needless without a trace or an empty leaf.
    return (tree.labels[-1] != "" and TRACE not in tree.labels) or bool(tree.tokens)


def _starting_point(
    trees: list[Tree], settings: Settings, grammar: Grammar | None, on_error: OnError
) -> tuple[RuleTable, list[Tree], Treebank | None]:
    if not settings.binarize:
        return tabulate((grammar or treebank_grammar(trees)).normalized()).table, trees, None
    binary = [tree for _, tree in taggable(trees, on_error, settings.function_tags)]
    lexicon = Lexicon.of(binary, settings.rare)
    binary = [lexicon.with_terminals(tree) for tree in binary]
    table = tabulate(treebank_grammar(binary)).table
    labels = dict(sorted((shape.head, str(shape.labels[0])) for shape in table.backbone.shapes))
    table = replace(table, backbone=replace(table.backbone, symbols=tuple(labels.values())))
    wrapper = Counter(map(wrapper_of, trees)).most_common(1)[0][0]
    return table, binary, Treebank(lexicon, wrapper, _longest_chain(binary))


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


def _require_same_run(model: Model, settings: Settings, fingerprint: str, cycles: int) -> None:
    if model.fingerprint != fingerprint:
        raise InputError("cannot resume: the model was trained on other trees or another grammar")
    for name, value in asdict(model.settings).items():
        if value != getattr(settings, name):
            raise InputError(f"cannot resume: the model was trained with {name} = {value}")
    if model.cycles_done > cycles:
        raise InputError(f"cannot resume: the model has already had {model.cycles_done} cycles")
