"""From a corpus as it is given to the trees, rules and lexicon that training starts from."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dagmata.core.errors import InputError, OnError, pass_on
from dagmata.grammars.training.binary_corpus import BinaryCorpus
from dagmata.grammars.training.lexicon import Lexicon
from dagmata.grammars.training.model import Model, Treebank
from dagmata.grammars.training.neighbours import neighbour_counts
from dagmata.grammars.training.settings import Settings
from dagmata.grammars.training.word_rules import stems_of_tags
from dagmata.trees.cleaning import Cleaner
from dagmata.trees.conventions import Conventions, Scheme
from dagmata.trees.grammar import Grammar
from dagmata.trees.labels import doubts, phrase_labels
from dagmata.trees.tree import TRACE, Corpus, Tree, counted_trees
from dagmata.trees.treebank import binarize, binarize_all, wrapper_of


@dataclass(frozen=True)
class TrainingData:
    """The trees of a training, the conventions that they showed, and a digest of them."""

    trees: list[Tree]
    held_out: list[Tree] | None
    conventions: Conventions
    fingerprint: str


def training_data(
    corpus: Corpus,
    held_out: Corpus | None,
    grammar: Grammar | None,
    conventions: Conventions,
    settings: Settings,
    on_error: OnError,
    on_note: Callable[[str], object],
) -> TrainingData:
    """Read both corpora, and clean them if they are to be binarised."""
    trees = counted_trees(corpus)
    unseen = None if held_out is None else counted_trees(held_out)
    as_given = trees, unseen
    cleaner = Cleaner(conventions)
    if settings.binarize:
        trees = list(cleaner.trees(trees, on_error))
        unseen = unseen and list(cleaner.trees(unseen, on_error))
        cleaner.report(on_note)
        for doubt in doubts(phrase_labels(trees), cleaner.conventions, settings.function_tags):
            on_note(doubt)
    # CorpusSearch's trees may come raw or as `read_trees` cleans them, and are the same data.
    is_cleaned = cleaner.conventions.scheme is Scheme.CORPUSSEARCH
    fingerprint = _fingerprint(*((trees, unseen) if is_cleaned else as_given), grammar)
    return TrainingData(trees, unseen, cleaner.conventions, fingerprint)


def with_words(trees: list[Tree], on_note: Callable[[str], object]) -> list[Tree]:
    """Leave out the trees that have no words, with a note."""
    worded = [tree for tree in trees if _has_words(tree)]
    if len(worded) < len(trees):
        on_note(f"{len(trees) - len(worded)} of {len(trees)} trees have no words to learn from")
    return worded


def binarized_treebank(
    trees: list[Tree],
    conventions: Conventions,
    settings: Settings,
    earlier: Model | None,
    on_error: OnError,
) -> tuple[BinaryCorpus, Treebank]:
    """Binarise trees and learn their lexicon. An earlier model's symbols and stems stay."""
    binary = BinaryCorpus(
        _distinct_binarized(trees, on_error, settings.function_tags),
        _stems(conventions, earlier),
        earlier.latest[0].table.backbone if earlier else None,
    )
    unit = min(1.0, float(np.median([tree.count for tree in trees])))
    lexicon = Lexicon(binary.word_counts(), stems_of_tags(binary.backbone), unit)
    wrapper = Counter(map(wrapper_of, trees)).most_common(1)[0][0]
    neighbours = neighbour_counts(binary.neighbours() if lexicon.rich_stems else (), lexicon)
    return binary, Treebank(lexicon, wrapper, binary.longest_chain(), conventions, neighbours)


def binarized_held_out(trees: list[Tree], settings: Settings, on_error: OnError) -> list[Tree]:
    """Binarise the held-out trees that have words."""
    return list(binarize_all(filter(_has_words, trees), on_error, settings.function_tags))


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


def _fingerprint(trees: list[Tree], held_out: list[Tree] | None, grammar: Grammar | None) -> str:
    digest = hashlib.sha256(repr(grammar and (grammar.start, grammar.rules)).encode())
    for part in (trees, held_out or []):
        for tree in part:
            text = "\0".join(tree.labels) + repr((tree.ranks, float(tree.count)))
            digest.update(text.encode(errors="replace"))
        digest.update(b"\1")
    return digest.hexdigest()
