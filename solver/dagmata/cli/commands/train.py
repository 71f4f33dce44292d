"""``dagmata train``."""

import sys
import time
from dataclasses import asdict, fields, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from dagmata.cli.guard import Reads, Writes
from dagmata.cli.options import AsJson, Jobs, SkipBad
from dagmata.cli.output import note, progress, say, say_json, skipping
from dagmata.cli.tree_options import TreeNotation
from dagmata.core.errors import InputError
from dagmata.core.numbers import to_fraction
from dagmata.formats.files import descriptor
from dagmata.formats.kinds import Kind
from dagmata.formats.tiburon import load_grammar
from dagmata.formats.trees import read_trees
from dagmata.grammars.training.settings import Settings


def _setting(name: str, help: str, *flags: str) -> Any:
    default = getattr(Settings(), name)
    shown = False if default == () else str(default).lower()
    return typer.Option(*flags, help=help, show_default=shown, rich_help_panel="Algorithm")


def _ratio(text: str) -> float:
    ratio = to_fraction(text)
    if not (ratio == 0 or sys.float_info.min <= ratio <= 1):
        raise InputError(f"mu must be 0, or from 1e-307 to 1, not {text}")
    return float(ratio)


def command(
    context: typer.Context,
    trees: Annotated[
        list[Path],
        typer.Argument(metavar="TREES...", help="Files of trees; - for stdin."),
        Reads(Kind.TREES),
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="The model, which is saved after every cycle."),
        Writes(Kind.MODEL),
    ],
    cycles: Annotated[int, typer.Option(min=0, help="Rounds of splitting and merging.")] = 5,
    start: Annotated[
        Path | None,
        typer.Option(metavar="G.rtg", help="Start from this grammar, with the trees as they are."),
        Reads(Kind.GRAMMAR),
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
    seed: Annotated[int | None, _setting("seed", "The same seed gives the same model.")] = None,
    grammars: Annotated[int | None, _setting("grammars", "How many, for a product.")] = None,
    binarize: Annotated[
        bool | None, _setting("binarize", "Normalise and binarise, as parsing needs.")
    ] = None,
    function_tags: Annotated[
        bool | None, _setting("function_tags", "Keep whole labels such as NP-SBJ, less indices.")
    ] = None,
    rare: Annotated[float | None, _setting("rare", "Pool words up to this count.")] = None,
    split_fraction: Annotated[
        float | None,
        _setting("split_fraction", "Split only this most frequent part of the states."),
    ] = None,
    noise: Annotated[float | None, _setting("noise", "How uneven a split is.")] = None,
    merge_fraction: Annotated[
        float | None, _setting("merge_fraction", "Merge this cheapest part of the new pairs.")
    ] = None,
    mu: Annotated[
        list[str] | None,
        _setting("mu", "Instead, merge if the likelihood keeps this ratio. Repeat to try several."),
    ] = None,
    exact: Annotated[
        bool | None,
        _setting(
            "exact",
            "How merge losses are found.",
            "--exact-losses/--approximate-losses",
            "--exact/--approximate",
        ),
    ] = None,
    split_iterations: Annotated[
        int | None, _setting("split_iterations", "EM after a split.")
    ] = None,
    merge_iterations: Annotated[
        int | None, _setting("merge_iterations", "EM after a merge.")
    ] = None,
    smooth_iterations: Annotated[
        int | None, _setting("smooth_iterations", "EM with smoothing, last.")
    ] = None,
    smooth_rules: Annotated[float | None, _setting("smooth_rules", "Smoothing of phrases.")] = None,
    smooth_words: Annotated[float | None, _setting("smooth_words", "Smoothing of tags.")] = None,
    prune: Annotated[float | None, _setting("prune", "Drop rules below this count.")] = None,
    max_memory: Annotated[
        float | None,
        typer.Option(min=0, metavar="GIB", help="Refuse a larger split; by default half the RAM."),
    ] = None,
    format: TreeNotation = None,
    skip_bad: SkipBad = False,
    jobs: Jobs = 1,
    as_json: AsJson = False,
) -> None:
    """Learn a grammar with refined states from trees, by splitting, EM and merging."""
    from dagmata.formats.model import load_model, save_model
    from dagmata.grammars.training.train import train_cycles

    if descriptor(output) is not None:
        raise InputError(f"a model is saved after every cycle, so it needs a file, not {output}")
    if mu and merge_fraction is not None:
        raise InputError("give --mu or --merge-fraction, not both")
    if start and binarize:
        raise InputError("--start takes the trees as they are, so it does not go with --binarize")
    earlier = load_model(output) if resume and output.exists() else None
    given = {field.name: context.params[field.name] for field in fields(Settings)}
    given["mu"] = tuple(map(_ratio, mu or ()))
    defaults = Settings.bare() if bare else earlier.settings if earlier else Settings()
    settings = replace(defaults, **{k: v for k, v in given.items() if v not in (None, ())})

    on_error = skipping(skip_bad)
    read = partial(read_trees, format=format, on_error=on_error)
    updates = settings.updates_per_cycle * (cycles - (earlier.cycles_done if earlier else 0))
    began, shown = time.monotonic(), 0
    with progress("Training", updates) as advance:
        for model in train_cycles(
            (tree for path in trees for tree in read(path)),
            cycles,
            settings,
            grammar=load_grammar(start) if start else None,
            held_out=read(held_out) if held_out else None,
            resume=earlier,
            jobs=jobs,
            max_memory=max_memory,
            on_error=on_error,
            on_note=note,
            progress=advance,
        ):
            # The starting grammar is not worth an earlier model.
            if model.cycles_done or not cycles or not output.exists():
                save_model(model, output)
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
