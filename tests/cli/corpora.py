"""Commands on small corpora with every kind of fault, to be run by any workers."""

import gzip
import io
import shutil
from contextlib import redirect_stderr, redirect_stdout
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import pytest

import dagmata
from dagmata.cli.app import run
from dagmata.formats.baseline import baseline_entries, write_baseline
from tests.paths import EXAMPLES

COMMANDS = [
    "recognize a.dga bank.amr --explain 30",
    "recognize a.dga bank.amr --json -n 2 --id 20 --id absent --id 41",
    "recognize a.dga bank.amr --pin 9=absent",
    "recognize a.dga cut.amr.gz --explain 0",
    "recognize a.dga absent.amr",
    "recognize a.dga bank.amr --label upos",
    "recognize pairs.dga bank.mrp --explain 0 --proofs proofs",
    "weigh a.dga bank.amr --exact --best 1",
    "weigh pairs.dga bank.mrp --json --marginals",
    "check amr bank.amr absent.amr bank.conllu bank.mrp",
    "check amr bank.amr --json --baseline known.jsonl",
    "check amr bank.amr --timeout 0 --github",
    "check ud bank.conllu --json",
    "check own.toml bank.amr",
    "score graphs.model bank.amr --json",
    "score trees.model trees.mrg",
    "score trees.model trees.mrg --json",
    "score trees.rtg trees.mrg.gz --binarize",
    "parse trees.model text.txt --max-length 8 --probability",
    "parse trees.model text.txt --tokenize --json --best 2",
]


def write_corpora(folder: Path) -> None:
    good, slips = ((EXAMPLES / name).read_bytes() for name in ("harbour.amr", "slips.amr"))
    faults = b"(a / b :mod)\n\n# ::id lost\n\n(c / caf\xe9)\n\n(d / e))\n\nstray\n\n"
    nameless = b"(g / gull :ARG0-of (c / cry-01))\n\n(f / fog) (h / harbour)\n"
    bank = b"\n".join([good, faults, nameless, slips] * 3)
    penn, icelandic = ((EXAMPLES / name).read_bytes() for name in ("harbour.mrg", "pier.psd"))
    # Only a later chunk shows that these trees are CorpusSearch's.
    trees = b"\n".join([penn, b"(NP (NN caf\xe9))", penn, icelandic, b"(S (NP", penn, penn])
    text = b"\n" * 130 + b"She waited .\ncaf\xe9\n\nShe waited, and saw him.\n" + b"a " * 9
    contents = {
        "trees.mrg": trees,
        "trees.mrg.gz": gzip.compress(trees, 0)[:-100],
        "text.txt": (text + b"\n") * 2,
        "bank.amr": bank,
        "cut.amr.gz": gzip.compress(bank, 0)[:-2000],
        "bank.mrp": ((EXAMPLES / "example2.mrp").read_bytes() + b"{\n") * 6,
        "bank.conllu": ((EXAMPLES / "slips.conllu").read_bytes() + b"\n1\tshort\n\n") * 12,
        "pairs.dga": (EXAMPLES / "example1.dga").read_bytes(),
        "own.toml": b'[rules.once]\nout = ":arg[0-2]"\nmax = 1',
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    automaton = dagmata.induce(dagmata.read_graphs(EXAMPLES / "harbour.amr"))
    dagmata.save_automaton(automaton, folder / "a.dga")
    model = dagmata.train_graph_model(dagmata.read_graphs(EXAMPLES / "harbour.amr"), 0)
    dagmata.save_model(model, folder / "graphs.model")
    trees = list(dagmata.read_trees(EXAMPLES / "harbour.mrg"))
    dagmata.save_model(dagmata.train(trees, 1), folder / "trees.model")
    grammar = dagmata.treebank_grammar(list(map(dagmata.binarize, trees)))
    dagmata.save_grammar(grammar, folder / "trees.rtg")
    rules, graphs = dagmata.load_rules("amr"), list(dagmata.read_graphs(EXAMPLES / "slips.amr"))
    known = [e for g in graphs for e in baseline_entries(g, dagmata.check(rules, g))]
    write_baseline(known, folder / "known.jsonl")


def screen(command: str, *options: object) -> tuple[object, ...]:
    """Return the status, all that is printed, in order and with its stream, and the proofs."""
    writes: list[tuple[str, str]] = []
    with (
        redirect_stdout(_Recorder("out", writes)),
        redirect_stderr(_Recorder("err", writes)),
        pytest.raises(SystemExit) as stop,
    ):
        run([*command.split(), *map(str, options)])
    shown = [(name, "".join(text for _, text in part)) for name, part in groupby(writes, _name)]
    proofs = {path.name: path.read_bytes() for path in Path("proofs").glob("*")}
    shutil.rmtree("proofs", ignore_errors=True)
    return stop.value.code, shown, proofs


_name = itemgetter(0)


class _Recorder(io.TextIOBase):
    def __init__(self, name, writes):
        self._name, self._writes = name, writes

    def write(self, text):
        if text:
            self._writes.append((self._name, text))
        return len(text)
