"""Answering a corpus with text that workers make, and that this process only has to write."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar

from dagmata.cli.output import progress
from dagmata.core.errors import InputError
from dagmata.core.parallel import Jobs, answering, is_alone

Batch = TypeVar("Batch")


class Reply(NamedTuple):
    """An item's text for standard output, and the facts that the command needs, as for its totals.

    ``in_place`` says that the command prints something for them, before the next item's text.
    """

    text: str
    facts: Any
    in_place: bool = False


def bad_item(error: InputError) -> Reply:
    """Return what stands for a malformed item."""
    return Reply("", error, in_place=True)


@contextmanager
def printing(
    description: str,
    work: Callable[[Batch], Iterable[Reply]],
    batches: Iterable[Batch | Exception | None],
    jobs: Jobs,
) -> Iterator[Iterator[Any]]:
    """Write each item's text in order, under a progress bar, and give its facts after it."""
    paged = partial(_page_each if is_alone(jobs) else _page_together, work)

    def facts() -> Iterator[Any]:
        for text, page_facts in pages:
            if text:
                sys.stdout.write(text)
            advance(len(page_facts))
            yield from page_facts

    # The bar has a thread, so it comes second: a process with threads cannot fork.
    with answering(paged, batches, jobs) as pages, progress(description) as advance:
        yield facts()


Page = tuple[str, list[Any]]


def _page_each(work: Callable[[Batch], Iterable[Reply]], batch: Batch) -> Iterator[Page]:
    return ((text, [facts]) for text, facts, _ in work(batch))


def _page_together(work: Callable[[Batch], Iterable[Reply]], batch: Batch) -> Iterator[Page]:
    texts: list[str] = []
    facts: list[Any] = []
    try:
        for reply in work(batch):
            texts.append(reply.text)
            facts.append(reply.facts)
            if reply.in_place:
                yield "".join(texts), facts
                texts, facts = [], []
    except Exception:
        yield "".join(texts), facts
        raise
    yield "".join(texts), facts
