"""From trees as a treebank has them to trees of words alone, telling its conventions on the way."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import compress, count, groupby, islice
from operator import attrgetter, ne, not_

from dagmata.core.errors import InputError, OnError, pass_on
from dagmata.core.text import counted
from dagmata.trees import corpus_search
from dagmata.trees.conventions import FEATURES, Conventions, Scheme
from dagmata.trees.corpus_search import Removed
from dagmata.trees.tree import TRACE, Tree
from dagmata.trees.treebank import pruned

Item = Tree | InputError
OnNote = Callable[[str], object]

_WINDOW = 200
"""How many CorpusSearch trees are looked at together, to tell whether they have lemmas."""

_SIGN = re.compile(r"\n(?:\*|(?:ID|CODE|VERSION|0)\n)|;[{*]")
_POSITION = re.compile(r"([0-9]{1,9})=.")
_MAY_HOLD_NOTES = corpus_search.NOTE_LABELS | {"META", "ORTHO"}
_UNKNOWN = Conventions()


class Cleaner:
    """Cleans streams of trees, and keeps the ``conventions`` that it found and what it ``removed``.

    Each file is judged on its own. It counts as Penn's until a tree shows otherwise, so only
    CorpusSearch's trees are read ahead. With ``keep_traces``, other trees keep their shape.
    """

    def __init__(self, given: Conventions | None = None, *, keep_traces: bool = False) -> None:
        self._given = self.conventions = _UNKNOWN.over(given)
        self._keep_traces = keep_traces
        self.removed = Counter[Removed]()

    def trees(self, trees: Iterable[Tree], on_error: OnError = None) -> Iterator[Tree]:
        """Yield the cleaned trees. One that is refused is raised, or passed to ``on_error``."""
        for item in self.items(trees):
            if isinstance(item, Tree):
                yield item
            else:
                pass_on(item, on_error)

    def items(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield one item for each: the cleaned tree, which may have no words, or an error."""
        for _, of_one_file in groupby(items, attrgetter("source")):
            yield from self._file(of_one_file)

    def report(self, on_note: OnNote) -> None:
        """Say what was removed, if anything was, and from what kind of treebank."""
        things = [counted(self.removed[kind], kind) for kind in Removed if self.removed[kind]]
        scheme = self.conventions.scheme or Scheme.PENN
        if scheme is Scheme.SPMRL and not self._keep_traces:
            things.append("the ##features## of labels")
        if things:
            on_note(f"read as a {scheme} treebank, without {', '.join(things)}")

    def _file(self, items: Iterator[Item]) -> Iterator[Item]:
        conventions, has_traces = self._given, False
        for item in items:
            if isinstance(item, InputError):
                yield item
                continue
            has_traces = has_traces or TRACE in item.labels
            if item.conventions is not None:
                conventions = self._note(self._given.over(item.conventions))
            elif conventions.scheme is None and (scheme := _scheme_of(item, has_traces)):
                conventions = self._note(replace(conventions, scheme=scheme))
            if conventions.scheme is Scheme.CORPUSSEARCH:
                window = [item, *islice(items, _WINDOW - 1)]
                conventions, cleaned = self._corpus_search(window, conventions)
                yield from cleaned
            elif self._given.scheme is not Scheme.PENN and _is_discontinuous(item):
                yield item.error(
                    f"this is a discontinuous tree, whose leaves are numbered as in "
                    f"{item.leaves[0]}; make it continuous first, as `discodop treetransforms` can"
                )
            else:
                if not self._keep_traces and TRACE in item.labels:
                    item = item.reshaped(*self._pruned(item, _trace))
                is_marked = conventions is (item.conventions or _UNKNOWN)
                yield item if is_marked else _read_by(conventions, item, item.labels, item.ranks)

    def _note(self, found: Conventions) -> Conventions:
        if found is not self.conventions:
            self.conventions = self.conventions.over(found)
        return found

    def _corpus_search(
        self, window: list[Item], conventions: Conventions
    ) -> tuple[Conventions, list[Item]]:
        """Clean some trees, and return them with the conventions that they show."""
        raw = {
            place: self._pruned(_folded(tree), corpus_search.non_word, _without_indices)
            for place, tree in enumerate(window)
            if isinstance(tree, Tree) and not is_clean(tree)
        }
        leaves = {
            place: list(compress(labels, map(not_, ranks)))
            for place, (labels, ranks) in raw.items()
        }
        if conventions.lemmas is None and corpus_search.shows_lemmas(leaves.values()):
            conventions = self._note(replace(conventions, lemmas=True))
        for place, item in enumerate(window):
            if isinstance(item, InputError):
                continue
            labels, ranks = raw.get(place) or (list(item.labels), list(item.ranks))
            if place in raw and conventions.lemmas is not False:
                words = corpus_search.without_lemmas(leaves[place], bool(conventions.lemmas))
                self.removed[Removed.LEMMA] += sum(map(ne, words, leaves[place]))
                for node, word in zip(compress(count(), map(not_, ranks)), words, strict=False):
                    labels[node] = word
            window[place] = _read_by(conventions, item, labels, ranks)
        return conventions, window

    def _pruned(
        self,
        tree: Tree,
        non_word: Callable[[str, str], Removed | None],
        relabel: Callable[[str], str] = str,
    ) -> tuple[list[str], list[int]]:
        """Return the labels and ranks without non-words, and count those."""

        def is_word(tag: str, leaf: str) -> bool:
            if kind := non_word(tag, leaf):
                self.removed[kind] += 1
            return not kind

        return pruned(tree, is_word, relabel)


def clean_trees(
    trees: Iterable[Tree],
    conventions: Conventions | None = None,
    *,
    on_error: OnError = None,
    on_note: OnNote = lambda text: None,
) -> Iterator[Tree]:
    """Yield each tree without ids, notes, empty elements and lemmas, as `train` cleans them.

    A tree that has nothing else becomes ``(())``. At the end, ``on_note`` hears what was removed.

    >>> from dagmata import parse_tree
    >>> print(*clean_trees([parse_tree("( (IP-MAT (NP-SBJ *pro*) (VBD dived)) (ID PIER,.2))")]))
    ( (IP-MAT (VBD dived)))
    """
    cleaner = Cleaner(conventions)
    yield from cleaner.trees(trees, on_error)
    cleaner.report(on_note)


def is_clean(tree: Tree) -> bool:
    """Whether the tree has been cleaned as CorpusSearch's, which must not be done twice."""
    return tree.conventions is not None and tree.conventions.scheme is Scheme.CORPUSSEARCH


def _read_by(
    conventions: Conventions, tree: Tree, labels: Iterable[str], ranks: Iterable[int]
) -> Tree:
    return Tree(tuple(labels), tuple(ranks), tree.count, tree.source, tree.line, conventions)


def _scheme_of(tree: Tree, has_traces: bool) -> Scheme | None:
    # Searching one string spares nearly every Penn tree a walk.
    text = "\n".join((*tree.labels, ""))
    if "##" in text and any(rank and FEATURES.search(label) for label, rank in tree.nodes()):
        return Scheme.SPMRL
    if _SIGN.search(text) and corpus_search.shows_corpus_search(tree, has_traces):
        return Scheme.CORPUSSEARCH
    return None


def _is_discontinuous(tree: Tree) -> bool:
    """Whether the leaves are ``0=word``, ``1=word`` and so on, in any order."""
    if "=" not in tree.labels[-1]:
        return False
    positions = sorted(int(at[1]) if (at := _POSITION.match(w)) else -1 for w in tree.leaves)
    first = 1 if positions[0] == 1 and len(positions) > 1 else 0
    return positions == list(range(first, first + len(positions)))


def _trace(tag: str, leaf: str) -> Removed | None:
    return Removed.EMPTY if tag == TRACE else None


def _folded(tree: Tree) -> Tree:
    # An id that is last, and has no space in it, is one leaf already.
    is_plain = _MAY_HOLD_NOTES.isdisjoint(tree.labels) and "ID" not in tree.labels[:-2]
    return tree if is_plain else corpus_search.with_notes_folded(tree)


@lru_cache(maxsize=4096)
def _without_indices(label: str) -> str:
    return "".join(Conventions(Scheme.CORPUSSEARCH).split(label))
