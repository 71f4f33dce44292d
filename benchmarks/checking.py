"""`dagmata check` beside UD's validator and pySHACL, and how good its repairs are.

    python -m benchmarks.checking agreement TREEBANK.conllu ...
    python -m benchmarks.checking repairs amr|ud BANK [--frames FOLDER] [--model MODEL]
    python -m benchmarks.checking speed BANK.amr TREEBANK.conllu --frames FOLDER

`udvalidate` (from udtools) and `pyshacl` must be on the PATH. Times are the CPU seconds of whole
processes, the best of five interleaved runs.
"""

import argparse
import json
import random
import re
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import cycle, islice, product
from pathlib import Path

import dagmata
from benchmarks import planting, shapes
from benchmarks.timing import print_header, print_row, process_cost

DAGMATA = sys.executable, "-m", "dagmata"
UDVALIDATE = "udvalidate", "--lang", "ud", "--level", "3", "--max-err", "0"


def output_of(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    assert "Traceback" not in done.stderr, done.stderr[-2000:]
    return done.stdout + done.stderr


def agreement(arguments, folder):
    """Compare the (sentence, test) pairs that fail, among the tests that both have."""
    print_header("Treebank", "Sentences", "Both fail", "Only ours", "Only theirs", "Pairs agreeing")
    rules = dagmata.load_rules("ud")
    for treebank in arguments.files:
        planted = folder / "planted.conllu"
        text = planting.with_errors(treebank.read_text("utf-8"), random.Random(arguments.seed))
        planted.write_text(text, "utf-8")
        found = re.findall(r"Sent (\S+?)\]: \[L[23] \w+ (\S+?)\]", output_of(*UDVALIDATE, planted))
        theirs = {pair for pair in found if pair[1] in rules.names}
        graphs = dagmata.read_graphs(planted, edges="basic")
        results = list(dagmata.check_all(rules, graphs, repairs=0))
        ours = {(result.id, found.rule) for result in results for found in result.violations}
        share = 1 - len(ours ^ theirs) / (len(results) * len(rules.names))
        counts = map(len, (results, ours & theirs, ours - theirs, theirs - ours))
        print_row(treebank.name, *counts, f"{share:.3%}")
        for pair in sorted(ours ^ theirs)[:20]:
            print(*pair, "only ours" if pair in ours else "only theirs", file=sys.stderr)


def repairs(arguments, _):
    """Plant one wrong role in sound graphs, and read the repairs of the first violation."""
    name, bank = arguments.files
    rules = dagmata.load_rules(name, frames=arguments.frames)
    model = arguments.model and dagmata.load_model(arguments.model)
    graphs = dagmata.read_graphs(bank, edges="basic" if rules.basic else None)
    sound = [g for g in graphs if g.role_nodes and dagmata.check(rules, g, repairs=0)]
    roles = Counter(graph.labels[node] for graph in sound for node in sorted(graph.role_nodes))
    chance = random.Random(arguments.seed)
    print_header("Wrong role", "Planted", "Caught", "Right role first", "Among three")
    for title, way in planting.role_ways(roles, chance).items():
        if ":ARG" in title and ":ARG0" not in roles:
            continue
        ranks, planted = [], 0
        for graph in islice(cycle(sound), 5000):
            wrong, node, gold = planting.with_wrong_role(graph, way, chance)
            planted += wrong != graph
            if violations := dagmata.check(rules, wrong, model=model).violations:
                ends = {
                    wrong.labels[n] if n in wrong.constants else wrong.names[n]
                    for n in wrong.role_ends(node)
                }
                right = gold + "-of" * bool(graph.attributes[node].get("inverted"))
                edits = [repair.edits[0] for repair in violations[0].repairs]
                ranks.append([e.new == right and set(e.nodes) == ends for e in edits])
                if len(ranks) == arguments.number:
                    break
        shares = (f"{sum(any(r[:k]) for r in ranks) / len(ranks):.1%}" for k in (1, 3) if ranks)
        print_row(title, planted, len(ranks), *shares)


def side_by_side(title, ours, theirs):
    def seconds(command):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        output_of(*command)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    mine, other = map(min, zip(*[(seconds(ours), seconds(theirs)) for _ in range(5)], strict=True))
    print_row(title, mine, other, other / mine)


def speed(arguments, folder):
    bank, treebank = arguments.files
    check, chance = (*DAGMATA, "check"), random.Random(arguments.seed)
    print_header("Job", "`check`", "The other", "Ratio")
    side_by_side("`ud`; udvalidate", (*check, "ud", treebank), (*UDVALIDATE, treebank))
    planted = folder / "planted.conllu"
    planted.write_text(planting.with_errors(treebank.read_text("utf-8"), chance, 0.2), "utf-8")
    title = "The same, with an error in a fifth of the sentences"
    side_by_side(title, (*check, "ud", planted), (*UDVALIDATE, planted))

    graphs = list(dagmata.read_graphs(bank))
    longest = sorted(graphs, key=lambda graph: -len(graph.labels))[:200]
    amr, toml, data, shacl = (folder / name for name in ("b.amr", "r.toml", "b.nt", "s.ttl"))
    toml.write_text(shapes.as_toml())
    for size, by_class in product((1000, 5000), (True, False)):
        some = list(islice(cycle(longest), size))
        dagmata.write_graphs(some, amr)
        shacl.write_text(shapes.as_shacl(by_class))
        data.write_text(shapes.as_triples(some, by_class), "utf-8")
        pyshacl = "pyshacl", "-s", shacl, "-df", "nt", data
        lines = output_of(*check, toml, amr, "--json").splitlines()
        count = sum(len(json.loads(line)["violations"]) for line in lines)
        assert count == output_of(*pyshacl).count("Constraint Violation in"), "they disagree"
        title = f"15 rules, {size:,} graphs; pySHACL, by {'class' if by_class else 'role'}"
        side_by_side(title, (*check, toml, amr), pyshacl)

    dagmata.write_graphs(graphs[:1000], amr)
    with_frames = *check, "amr", amr, "--frames", arguments.frames
    side_by_side("`amr --frames` on 1,000 graphs; `stats`", with_frames, (*DAGMATA, "stats", amr))

    print_header("Bank", "MiB", "MiB for ten times as much")
    for name, file in ("amr", bank), ("ud", treebank):
        larger = folder / f"larger{file.suffix}"
        larger.write_text((file.read_text("utf-8") + "\n") * 10, "utf-8")
        accept = "--accept", folder / "bank.baseline"
        peaks = (process_cost(*check[1:], name, f, *accept)[1] for f in (file, larger))
        print_row(file.name, *peaks)


def main():
    jobs = {job.__name__: job for job in (agreement, repairs, speed)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("job", choices=jobs)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--frames")
    parser.add_argument("--model")
    parser.add_argument("--number", type=int, default=500, help="the errors to catch in each way")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        jobs[arguments.job](arguments, Path(folder))


if __name__ == "__main__":
    main()
