"""What can be seen of a language among the frontiers of a few edges, by trying everything.

Whatever it finds is true; what it does not find may need larger frontiers.
"""

from collections import Counter, defaultdict
from functools import cached_property

import networkx

START, END = "start", ()


class Frontiers:
    def __init__(self, automaton, roots, most_edges=7):
        self.roots = roots
        steps, queue = {START: []}, [START]
        for frontier in queue:
            edges = Counter(() if frontier == START else frontier)
            for t in automaton.transitions:
                allowed = t.inputs or frontier == START or (roots == "multi" and frontier)
                if allowed and Counter(t.inputs) <= edges:
                    after = tuple(
                        sorted((edges - Counter(t.inputs) + Counter(t.outputs)).elements())
                    )
                    if len(after) <= most_edges:
                        steps[frontier].append((t, after))
                        if after not in steps:
                            steps[after] = []
                            queue.append(after)
        graph = networkx.DiGraph((f, after) for f in steps for _, after in steps[f])
        useful = {END, *networkx.ancestors(graph, END)} if END in graph else set()
        self.graph = graph.subgraph(useful)
        self.steps = [(f, t, after) for f in useful for t, after in steps[f] if after in useful]

    @property
    def used(self):
        return {t for _, t, _ in self.steps}

    @cached_property
    def blows_up(self):
        return self._has_pump() if self.roots == "single" else self._most_excess() > 0

    @property
    def is_infinite(self):
        if self.roots == "single":
            return not networkx.is_directed_acyclic_graph(self.graph)
        return self._most_excess() >= 0

    def _most_excess(self):
        """The most edges less nodes in an small accepted graph, connected or not."""
        best = {START: 0}
        for _ in range(16):
            for before, t, after in self.steps:
                if before in best:
                    excess = best[before] + len(t.outputs) - 1
                    best[after] = max(best.get(after, excess), excess)
        return best.get(END, -1)

    def _has_pump(self):
        """Look for M ->* M + D ->* N + D ->* N, with a join on a state of D in the last part."""
        later = {f: {f} | networkx.descendants(self.graph, f) for f in self.graph if f != START}
        counts = {f: Counter(f) for f in later}
        filled = defaultdict(set)
        for low in later:
            for high in later[low]:
                if len(low) < len(high) and counts[low] < counts[high]:
                    filled[tuple(sorted((counts[high] - counts[low]).elements()))] |= later[high]
        joins = [step for step in self.steps if len(step[1].inputs) > 1]
        for surplus, highs in filled.items():
            for high in highs:
                if Counter(surplus) <= counts[high]:
                    low = tuple(sorted((counts[high] - Counter(surplus)).elements()))
                    if low in later[high] and any(
                        before in later[high]
                        and low in later[after]
                        and set(t.inputs) & set(surplus)
                        for before, t, after in joins
                    ):
                        return True
        return False

    def refutes(self, claim):
        if claim == "empty":
            return bool(self.steps)
        if claim == "finite":
            return self.is_infinite or self.blows_up
        return claim in ("feasible", "summable") and self.blows_up
