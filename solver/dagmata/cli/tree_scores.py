"""What ``score`` does with trees, a chunk of the file at a time."""

import math
import pickle
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import dagmata
from dagmata import Grammar, InputError, Tree, binarize
from dagmata.cli.output import Report, json_line, note
from dagmata.cli.replies import Reply, bad_item, printing
from dagmata.core.numbers import weight_text
from dagmata.core.parallel import Jobs, with_failure
from dagmata.formats.files import FilePath
from dagmata.formats.trees import tree_chunks
from dagmata.trees.cleaning import Cleaner, is_clean
from dagmata.trees.conventions import Conventions
from dagmata.trees.corpus_search import Removed

if TYPE_CHECKING:
    from dagmata.grammars.training.model import Model

# A scorer is set up for each chunk, which for a large grammar takes as long as many trees. The last
# digit of a score can depend on its chunk, so chunks must not depend on the workers.
_TREES_FOR_A_MODEL, _TREES_FOR_A_GRAMMAR = 5_000, 20_000


class _Cleaned(NamedTuple):
    """The end of a chunk: the conventions that are known by then, and what it had removed."""

    conventions: Conventions
    removed: Counter[Removed]


@dataclass(frozen=True)
class TreeScorer:
    """How to score trees. They ``need_tags`` if they are to be binarised."""

    scorer: "Grammar | Model"
    conventions: Conventions
    need_tags: bool
    function_tags: bool
    as_json: bool

    def report(self, path: FilePath, format: str | None, jobs: Jobs) -> None:
        """Print each tree's weight in the file's order, and then the total."""
        report, cleaner = Report(self.as_json), self._cleaner(self.conventions)
        log_likelihood, words, derived, underivable = 0.0, 0.0, 0, 0
        size = _TREES_FOR_A_GRAMMAR if isinstance(self.scorer, Grammar) else _TREES_FOR_A_MODEL
        # Many chunks wait at once, and as bytes they take a third of the memory.
        chunks = with_failure(map(pickle.dumps, tree_chunks(path, size, format=format)))
        unanswered: deque[bytes | Exception] = deque()

        def handed_out() -> Iterator[bytes | Exception]:
            for chunk in chunks:
                unanswered.append(chunk)
                yield chunk

        # A chunk may show the treebank's conventions. Those after it then have to be done again.
        is_stale = True
        while is_stale:
            is_stale, work = False, partial(self._replies, cleaner.conventions)
            with printing("Trees", work, chain(list(unanswered), handed_out()), jobs) as all_facts:
                for facts in all_facts:
                    if isinstance(facts, InputError):
                        report.bad_item(facts)
                    elif isinstance(facts, _Cleaned):
                        unanswered.popleft()
                        cleaner.removed += facts.removed
                        if facts.conventions != cleaner.conventions:
                            cleaner.conventions, is_stale = facts.conventions, True
                            break
                    elif facts is None:
                        underivable += 1
                    else:
                        derived += 1
                        log_likelihood += facts[0]
                        words += facts[1]
        cleaner.report(note)
        if not self.as_json:
            rest = f"; without a derivation: {underivable}" if underivable else ""
            note(f"trees derived: {derived}, log-likelihood {log_likelihood:.6f}{rest}")
            if words:
                note(f"their perplexity per word {dagmata.perplexity([log_likelihood], words):.2f}")
        report.finish()

    def _cleaner(self, conventions: Conventions) -> Cleaner:
        return Cleaner(conventions, keep_traces=not self.need_tags)

    def _replies(self, known: Conventions, chunk: bytes) -> Iterator[Reply]:
        """Yield each tree's text with, if it is derivable, its log-likelihood and its words."""
        cleaner = self._cleaner(known)
        items = [
            self._prepared(item)
            for item in cleaner.items(pickle.loads(chunk).scan())
            # What held only an id or a note is no sentence.
            if isinstance(item, InputError) or not is_clean(item) or item.tokens
        ]
        trees = [item for item in items if isinstance(item, Tree)]
        scores = iter(dagmata.score_all(self.scorer, trees, conventions=self.conventions))
        has_lexicon = self.need_tags and not (self.as_json or isinstance(self.scorer, Grammar))
        for item in items:
            if isinstance(item, InputError):
                yield bad_item(item)
                continue
            log_weight = next(scores)
            words = len(item.tokens) if has_lexicon else 0
            facts = (item.count * log_weight, item.count * words)
            yield Reply(self._text(item, log_weight), facts if log_weight > -math.inf else None)
        yield Reply("", _Cleaned(cleaner.conventions, cleaner.removed))

    def _prepared(self, item: Tree | InputError) -> Tree | InputError:
        if isinstance(item, InputError) or not self.need_tags:
            return item
        is_grammar = isinstance(self.scorer, Grammar)
        # A model binarises for itself.
        if not is_grammar and item.is_tagged:
            return item
        try:
            binary = binarize(item, function_tags=self.function_tags)
        except InputError as error:
            return error
        return binary if is_grammar else item

    def _text(self, tree: Tree, log_weight: float) -> str:
        derivable = log_weight > -math.inf
        if self.as_json:
            return json_line({"line": tree.line, "derivable": derivable, "log_weight": log_weight})
        if derivable:
            return f"line {tree.line}: weight {weight_text(log_weight)} (log {log_weight:.6f})\n"
        return f"line {tree.line}: weight 0 (no derivation)\n"
