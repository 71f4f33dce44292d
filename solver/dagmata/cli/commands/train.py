"""``dagmata train``."""

import sys
import time
from collections.abc import Iterator
from dataclasses import Field, asdict, fields, make_dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

import dagmata
from dagmata import Grammar, InputError, Settings, Tree
from dagmata.cli import graph_models
from dagmata.cli.graph_input import GraphsOrTrees
from dagmata.cli.guard import Reads, Writes
from dagmata.cli.options import AsJson, SkipBad, Workers
from dagmata.cli.output import note, progress, say, say_json, skipping
from dagmata.cli.tree_options import TREEBANK, TreebankLabels
from dagmata.core.numbers import to_fraction
from dagmata.formats.files import FilePath, descriptor, good_items
from dagmata.formats.kinds import Kind, identify
from dagmata.formats.trees import scan_trees
from dagmata.trees.cleaning import Cleaner

_FLAGS = {"exact": ("--exact-losses/--approximate-losses", "--exact/--approximate")}


def _option(setting: Field[Any]) -> tuple[str, object, None]:
    """Declare the option for a field of `Settings`. It is None unless the user gives it."""
    kind: Any = list[str] if setting.name == "mu" else setting.type
    option = typer.Option(
        *_FLAGS.get(setting.name, ()),
        help=setting.metadata["help"],
        show_default=setting.default != () and str(setting.default).lower(),
        rich_help_panel="Algorithm",
    )
    return setting.name, Annotated[kind | None, option], None


_SettingOptions: Any = make_dataclass("SettingOptions", map(_option, fields(Settings)))


def _ratio(text: str) -> float:
    ratio = to_fraction(text)
    if not (ratio == 0 or sys.float_info.min <= ratio <= 1):
        raise InputError(f"mu must be 0, or from 1e-307 to 1, not {text}")
    return float(ratio)


def command(
    context: typer.Context,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="TREES|GRAPHS...", help="Files of either; - for stdin."),
        Reads(Kind.TREES, Kind.GRAPHS),
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="The model, which is saved after every cycle."),
        Writes(Kind.MODEL),
    ],
    chosen: _SettingOptions,
    reading: GraphsOrTrees,
    treebank: TreebankLabels,
    workers: Workers,
    cycles: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="Rounds of splitting and merging: 5, or a starting model's; for graphs at most 3.",
        ),
    ] = None,
    start: Annotated[
        Path | None,
        typer.Option(
            metavar="MODEL|G.rtg",
            help="Go on from a model with more trees; a grammar takes the trees as they are.",
        ),
        Reads(Kind.GRAMMAR, Kind.MODEL),
    ] = None,
    held_out: Annotated[
        Path | None,
        typer.Option(metavar="TREES", help="Trees that choose the cycle, and mu."),
        Reads(Kind.TREES),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the output, if it exists.")
    ] = False,
    bare: Annotated[
        bool,
        typer.Option("--bare", help="The paper's algorithm: no binarising, smoothing or pruning."),
    ] = False,
    max_memory: Annotated[
        float | None,
        typer.Option(min=0, metavar="GIB", help="Refuse a larger split; by default half the RAM."),
    ] = None,
    skip_bad: SkipBad = False,
    as_json: AsJson = False,
) -> None:
    """Learn a grammar from trees, or a distribution over graphs, by splitting, EM and merging."""
    from dagmata.formats.model import load_grammar_or_model, load_tree_model
    from dagmata.grammars.training.train import cycles_wanted

    first, kind, _ = identify(files[0], Kind.TREES, Kind.GRAPHS, format=reading.format)
    paths = [first, *files[1:]]
    if kind is Kind.GRAPHS:
        graph_models.refuse_options(context, TREEBANK, "for trees, and these are graphs")
        seed = chosen.seed or 0
        graph_models.train(context, paths, reading, output, cycles, seed, skip_bad, as_json)
        return
    graph_models.refuse_options(context, graph_models.READING, "for graphs, and these are trees")
    if descriptor(output) is not None:
        raise InputError(f"a model is saved after every cycle, so it needs a file, not {output}")
    if chosen.mu and chosen.merge_fraction is not None:
        raise InputError("give --mu or --merge-fraction, not both")
    source = load_grammar_or_model(start) if start else None
    grammar, first_model = (source, None) if isinstance(source, Grammar) else (None, source)
    cycles = cycles_wanted(cycles, first_model)
    if grammar and chosen.binarize:
        raise InputError("--start takes the trees as they are, so it does not go with --binarize")
    resumed = load_tree_model(output) if resume and output.exists() else None
    earlier = resumed or first_model
    given: dict[str, Any] = asdict(chosen) | {"mu": tuple(map(_ratio, chosen.mu or ()))}
    defaults = Settings.bare() if bare else earlier.settings if earlier else Settings()
    settings = replace(defaults, **{k: v for k, v in given.items() if v not in (None, ())})

    on_error = skipping(skip_bad)

    def read(*paths: FilePath) -> Iterator[Tree]:
        items = (item for path in paths for item in scan_trees(path, format=reading.format))
        if settings.binarize and not grammar:
            yield from good_items(items, on_error)
            return
        # Training takes these trees as they come, but an id is no part of any tree.
        cleaner = Cleaner(treebank.conventions, keep_traces=True)
        yield from good_items(cleaner.items(items), on_error)
        cleaner.report(note)

    done = resumed.cycles_done if resumed else min(cycles, first_model.cycle) if first_model else 0
    updates = settings.updates_per_cycle * (cycles - done)
    if first_model and not resumed:
        updates += settings.grammars * (settings.merge_iterations + settings.smooth_iterations)
    began, shown = time.monotonic(), 0
    with progress("Training", updates) as advance:
        for model in dagmata.train_cycles(
            read(*paths),
            cycles,
            settings,
            grammar=grammar,
            start=first_model,
            conventions=treebank.conventions,
            held_out=read(held_out) if held_out else None,
            resume=resumed,
            jobs=workers.chosen,
            max_memory=max_memory,
            on_error=on_error,
            on_note=note,
            progress=advance,
        ):
            # The starting grammar is not worth an earlier model.
            if model.cycles_done or not cycles or not output.exists():
                dagmata.save_model(model, output)
            elif not resume and output.is_file():
                note(f"{output} will be replaced after cycle 1; --resume would go on from it")
            for report in model.reports[shown:]:
                if as_json:
                    say_json({**asdict(report), "seconds": round(time.monotonic() - began, 2)})
                else:
                    say(report.summary(settings.grammars > 1))
            sys.stdout.flush()
            shown = len(model.reports)
    if held_out and not as_json:
        say(f"the model is that of cycle {model.cycle}, the best on the held-out trees")
