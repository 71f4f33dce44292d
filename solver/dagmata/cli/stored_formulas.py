"""``dagmata encode --check``: today's formulas beside those in a folder."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from dagmata import Automaton, FormulaFormat, Graph, InputError, TooCostlyError, encode
from dagmata.cli.guard import file_stem
from dagmata.cli.output import Report, say, tracked
from dagmata.core.limits import Budget
from dagmata.formats.files import numbered_lines, read_lines
from dagmata.formats.formulas import SUFFIXES, parse_formula
from dagmata.runs.changes import compare

_LANGUAGES = {suffix: language for language, suffix in SUFFIXES.items()}
_RUNS = {True: ", and so did the runs", False: ", but the runs are the same", None: ""}
_DETAILS_SHOWN = 12


class StoredFormulas:
    """The formulas in a folder, in one language or in each that it has."""

    def __init__(self, folder: Path, language: FormulaFormat | None, report: Report) -> None:
        try:
            files = sorted(folder.iterdir(), key=lambda path: (len(path.name), path.name))
        except OSError as error:
            raise InputError(f"cannot read the folder: {error.strerror}", str(folder)) from error
        suffixes = [SUFFIXES[language]] if language else list(_LANGUAGES)
        self._unclaimed = dict.fromkeys(path for path in files if path.suffix in suffixes)
        held = {path.suffix for path in self._unclaimed}
        self._suffixes = sorted(held) or suffixes[:1]
        self._folder, self._report = folder, report
        self._outcomes: Counter[str] = Counter()

    def check(
        self,
        automaton: Automaton,
        graphs: Sequence[Graph],
        keywords: Mapping[str, Any],
        timeout: float | None,
    ) -> None:
        """Report on each graph's formula."""
        pairs = [pair for suffix in self._suffixes for pair in self._paired(graphs, suffix)]
        for graph, path, is_stored in tracked("Formulas", pairs, len(pairs)):
            if not is_stored:
                self._show(path, graph, "missing", [f"graph {graph.id} has no stored formula"])
                continue
            language, budget = _LANGUAGES[path.suffix], Budget(timeout)
            try:
                text = encode(automaton, graph, language, timeout=budget, **keywords).text
            except TooCostlyError as error:
                self._show(path, graph, "unknown", [f"graph {graph.id} is not encoded: {error}"])
                continue
            try:
                self._compare(path, graph, text, budget)
            except InputError as error:
                place = f"line {error.line}: " if error.line else ""
                self._show(path, graph, "damaged", [place + error.cause])

    def report_extras(self) -> None:
        """Report the files that no graph has claimed."""
        for path in self._unclaimed:
            self._show(path, None, "extra", ["no graph has this formula"])

    def sum_up(self) -> None:
        """Count the outcomes."""
        if not self._outcomes and not self._report.bad_items:
            raise InputError("there is nothing to check")
        if self._outcomes and not self._report.as_json:
            say("formulas: " + ", ".join(f"{n:,} {word}" for word, n in self._outcomes.items()))

    def _paired(self, graphs: Sequence[Graph], suffix: str) -> Iterator[tuple[Graph, Path, bool]]:
        """Give each graph its own file or, if it has moved in the bank, the next with its id."""
        own = [self._folder / (file_stem(n, graph) + suffix) for n, graph in enumerate(graphs, 1)]
        in_place = {path for path in own if path in self._unclaimed}
        spare: dict[str, list[Path]] = {}
        for path in self._unclaimed:
            if path not in in_place:
                spare.setdefault(_without_position(path), []).append(path)
        for graph, path in zip(graphs, own, strict=True):
            if path not in in_place and spare.get(_without_position(path)):
                path = spare[_without_position(path)].pop(0)
            yield graph, path, path in self._unclaimed
            self._unclaimed.pop(path, None)

    def _compare(self, path: Path, graph: Graph, text: str, budget: Budget) -> None:
        language, stored = _LANGUAGES[path.suffix], list(read_lines(path))
        if [line for _, line in stored] != text.splitlines():
            old, new = (parse_formula(lines, language) for lines in (stored, numbered_lines(text)))
            if old != new:
                self._show(path, graph, "changed", *compare(old, new, graph, budget))
                return
        self._show(path, graph, "unchanged", [], False)

    def _show(
        self,
        path: Path,
        graph: Graph | None,
        outcome: str,
        details: Sequence[str],
        runs_changed: bool | None = None,
    ) -> None:
        self._outcomes[outcome] += 1
        self._report.unknown_items += outcome == "unknown"
        self._report.failed_items += outcome not in ("unchanged", "unknown")
        if outcome == "unchanged" and not self._report.as_json:
            return
        record = {"file": str(path), "id": graph.id if graph else None, "outcome": outcome}
        if len(shown := list(details)) > _DETAILS_SHOWN:
            # The last lines are those about the runs.
            more = f"and {len(shown) - _DETAILS_SHOWN + 1:,} more, which --json gives"
            shown[_DETAILS_SHOWN - 4 : -3] = [more]
        self._report.show(
            {**record, "runs_changed": runs_changed, "details": details},
            f"{path}: {outcome}{_RUNS[runs_changed]}",
            *(f"  {line}" for line in shown),
        )


def _without_position(path: Path) -> str:
    return re.sub("^[0-9]+", "", path.name)
