"""The state-splitting algorithm: split, EM, merge, EM, over and over (Dietze, Figure 1)."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from typing import TypeVar

import numpy as np

from dagmata.core.limits import Progress
from dagmata.core.parallel import Cluster, Jobs, hired
from dagmata.core.workers import stop_if_unwanted
from dagmata.learning.arrays import Floats, Ints, segments
from dagmata.learning.em import MStep, RelativeFrequencies, Smoothing, fit
from dagmata.learning.hierarchy import UNSPLIT, SplitGrammar
from dagmata.learning.likelihood import Likelihood
from dagmata.learning.merge_losses import pair_losses
from dagmata.learning.reports import CycleReport, Training
from dagmata.learning.settings import CycleSettings
from dagmata.learning.split_merge import split_table
from dagmata.learning.table import RuleTable

Trained = TypeVar("Trained", bound=Training)
_Cycled = tuple[SplitGrammar, CycleReport]

# Losses are sums of logarithms, so a merge that costs nothing may seem to cost this much.
_ROUNDING = 1e-13


@dataclass
class Trainer:
    """Runs split-merge cycles on one likelihood: ``trainer.cycles(trainer.start(table), 5)``."""

    likelihood: Likelihood
    settings: CycleSettings
    judge: Callable[[SplitGrammar], float] | None = None
    """A grammar's held-out log-likelihood, which chooses the cycle and among the values of mu."""
    m_step: MStep | None = None
    """Replaces relative frequencies, with their pruning and smoothing, in every update."""
    max_memory: float | None = None
    progress: Progress = None
    on_iteration: Callable[[float], object] = lambda log_likelihood: None

    def start(self, table: RuleTable) -> Training:
        """Return cycle 0, in which each of the grammars is this table."""
        grammar, first = self._judged(table, ("",) * table.state_count)
        reports = tuple(replace(first, grammar=index) for index in range(self.settings.grammars))
        return Training((grammar,) * len(reports), (grammar,) * len(reports), reports)

    def cycles(self, training: Trained, last: int, jobs: Jobs = 1) -> Iterator[Trained]:
        """Yield the training as it is, and then after each cycle up to ``last``.

        If ``jobs`` is a cluster, its workers share the grammars. Cores are the likelihood's to use.
        """
        with self._members(jobs) as cycle_all:
            yield training
            while training.cycles_done < last:
                latest, new = zip(*cycle_all(training.latest), strict=True)
                best = [report for report in training.reports if report.cycle == training.cycle]
                if self.judge is None or _held_out(new) > _held_out(best):
                    training = replace(training, grammars=latest)
                training = replace(training, latest=latest, reports=training.reports + new)
                yield training

    @contextmanager
    def _members(
        self, jobs: Jobs
    ) -> Iterator[Callable[[Sequence[SplitGrammar]], Iterator[_Cycled]]]:
        """Yield what runs one cycle on each of the grammars."""
        if not isinstance(jobs, Cluster):
            yield lambda grammars: map(self._cycle, grammars, count())
            return

        def cycle_all(grammars: Sequence[SplitGrammar]) -> Iterator[_Cycled]:
            for cycled, log_likelihoods in answers(enumerate(grammars)):
                for log_likelihood in log_likelihoods:
                    self.on_iteration(log_likelihood)
                if self.progress:
                    self.progress(len(log_likelihoods))
                yield cycled

        # The caller's observers stay here, and hear of a cycle's updates when it is over.
        unobserved = replace(self, progress=None, on_iteration=Trainer.on_iteration)
        with hired(unobserved._cycle_on_worker, jobs) as answers:
            yield cycle_all

    def _cycle_on_worker(
        self, member: tuple[int, SplitGrammar]
    ) -> Iterator[tuple[_Cycled, list[float]]]:
        log_likelihoods: list[float] = []
        observed = replace(
            self, progress=lambda _: stop_if_unwanted(), on_iteration=log_likelihoods.append
        )
        yield observed._cycle(member[1], member[0]), log_likelihoods

    def counted(self, table: RuleTable, paths: tuple[str, ...]) -> tuple[SplitGrammar, float]:
        """Return the table with its states' expected counts, and its log-likelihood."""
        log_likelihood, counts = self.likelihood.expect(table)
        return SplitGrammar(table, paths, table.per_state(counts)), log_likelihood

    def states_to_split(self, grammar: SplitGrammar) -> Ints:
        """Choose the most frequent states, and never the start. A subclass may choose others."""
        by_frequency = 1 + np.argsort(-grammar.counts[1:], kind="stable")
        return by_frequency[: math.ceil(self.settings.split_fraction * len(by_frequency))]

    def updater(self, smoothing: Smoothing | None) -> MStep:
        """Return the M-step for one stage of a cycle."""
        unit = self.likelihood.counts.min()
        return self.m_step or RelativeFrequencies(unit, self.settings.prune, smoothing)

    def smoothed(self, grammar: SplitGrammar) -> tuple[RuleTable, list[float]]:
        """Run a cycle's last stage. Return the log-likelihood before each update too."""
        smoothing = None if self.m_step else self._smoothing(grammar)
        return self._fit(grammar.table, self.settings.smooth_iterations, smoothing)

    def refit(self, grammar: SplitGrammar, index: int) -> tuple[SplitGrammar, CycleReport]:
        """Run the stages that follow a merge."""
        table, after_merge = self._fit(grammar.table, self.settings.merge_iterations)
        table, smoothed = self.smoothed(replace(grammar, table=table))
        result, report = self._judged(table, grammar.paths)
        trace = {"split": [], "merge": after_merge, "smooth": smoothed}
        return result, replace(report, grammar=index, iterations=trace)

    def _cycle(self, grammar: SplitGrammar, index: int) -> tuple[SplitGrammar, CycleReport]:
        settings = self.settings
        table, paths = self._split(grammar, index)
        table, after_split = self._fit(table, settings.split_iterations)
        split, before = self.counted(table, paths)

        pairs = np.flatnonzero([path.endswith("1") for path in paths])
        if settings.mu or 0 < settings.merge_fraction < 1:
            losses = pair_losses(table, self.likelihood, pairs, split.counts, settings.exact)
        else:
            losses = np.zeros(len(pairs))
        candidates = []
        for mu in settings.mu or (None,):
            merged = _merged(split, pairs[self._cheap(losses, mu, before)])
            result, report = self.refit(merged, index)
            trace = {**report.iterations, "split": after_split}
            report = replace(report, split_states=len(paths), mu=mu, iterations=trace)
            candidates.append((result, report))
        return max(candidates, key=lambda candidate: _held_out([candidate[1]]))

    def _judged(self, table: RuleTable, paths: tuple[str, ...]) -> tuple[SplitGrammar, CycleReport]:
        """Return a grammar, and a report that says nothing yet of how it came about."""
        grammar, log_likelihood = self.counted(table, paths)
        held_out = self.judge(grammar) if self.judge else None
        sizes = table.state_count, table.state_count, len(table.weights)
        return grammar, CycleReport(grammar.cycle, 0, *sizes, log_likelihood, held_out, None, {})

    def _split(self, grammar: SplitGrammar, index: int) -> tuple[RuleTable, tuple[str, ...]]:
        parts = np.ones(len(grammar.paths), np.int64)
        parts[self.states_to_split(grammar)] = 2
        projection, half = segments(parts)
        random = np.random.default_rng([self.settings.seed, index, grammar.cycle])
        table = split_table(grammar.table, projection, self.settings.noise, random, self.max_memory)
        steps = np.where(parts[projection] == 2, half.astype(str), UNSPLIT).tolist()
        paths = (grammar.paths[old] + step for old, step in zip(projection, steps, strict=True))
        return table, tuple(paths)

    def _cheap(self, losses: Floats, mu: float | None, log_likelihood: float) -> Ints:
        if mu is None:
            merged = int(self.settings.merge_fraction * len(losses))
            return np.argsort(losses, kind="stable")[:merged]
        allowed = -math.log(mu) if mu else math.inf
        return np.flatnonzero(losses <= allowed + _ROUNDING * abs(log_likelihood))

    def _fit(
        self, table: RuleTable, iterations: int, smoothing: Smoothing | None = None
    ) -> tuple[RuleTable, list[float]]:
        if smoothing and iterations:
            table = smoothing.widen(table)
        observers = self.progress, self.on_iteration
        table, history = fit(
            table, self.likelihood, iterations, self.updater(smoothing), *observers
        )
        return table.without_zeros(), history

    def _smoothing(self, grammar: SplitGrammar) -> Smoothing:
        """Smooth among the states on one side of their symbol's first split."""
        backbone = grammar.table.backbone
        with_tails = backbone.signatures[backbone.has_tails, 0]
        has_tails = np.isin(grammar.table.symbol_of_state, with_tails)
        amounts = np.where(has_tails, self.settings.smooth_rules, self.settings.smooth_words)
        return Smoothing(grammar.projection([branch[:1] for branch in grammar.branches]), amounts)


def _merged(grammar: SplitGrammar, pairs: Ints) -> SplitGrammar:
    paths = list(grammar.paths)
    for second in pairs:
        paths[second - 1] = paths[second] = paths[second][:-1] + UNSPLIT
    return grammar.merged(paths)


def _held_out(reports: Sequence[CycleReport]) -> float:
    return sum(report.held_out_log_likelihood or 0.0 for report in reports)
