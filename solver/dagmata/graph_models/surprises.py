"""The choices in a graph that its model least expected."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dagmata.dags.graph import Graph
from dagmata.graph_models import tokens as t
from dagmata.graph_models.alphabet import CONCEPTS, Alphabet
from dagmata.graph_models.parameters import Parameters, Scored
from dagmata.graph_models.spanning import GraphDerivation
from dagmata.graph_models.walk import EXPECT, SKIP, walk
from dagmata.learning.arrays import Floats, segments

_LEAST_BITS = 1.0
_CONCEPT = t.MENUS[CONCEPTS]
_LEADS_TO = {t.CHILD: " to a concept", t.CONSTANT: " to a constant"}
_KINDS = {t.TOP: "edge", t.PIECE: "edge", t.ROLE: "edge", t.STOP: "stop", t.LAST_PIECE: "stop"}


@dataclass(frozen=True)
class Surprise:
    """An unlikely choice: of an ``edge``, a ``label``, a reentrancy's ``target``, or to ``stop``.

    ``node`` is the graph's node, for an edge its role node, and ``text`` names it as the file does.
    ``bits`` ranks surprises. ``expected`` is the likeliest choice that the model found there.
    If ``found`` ``is_new`` to the model, ``probability`` is that of a new one, however spelled.
    """

    kind: str
    node: int | None
    text: str
    file: str | None
    line: int | None
    bits: float
    found: str
    probability: float
    expected: str
    expected_probability: float
    is_new: bool

    def __str__(self) -> str:
        what = f"{self.found} is new, which" if self.is_new else self.found
        choice = f"{what} has probability {self.probability:.2g}"
        if self.expected_probability > self.probability:
            choice += f"; expected {self.expected} ({self.expected_probability:.2g})"
        return f"{self.text}: {choice}"


def find_surprises(
    parameters: Parameters,
    graphs: Sequence[Graph],
    derivations: Sequence[GraphDerivation],
    scored: Scored,
    most: int,
) -> list[list[Surprise]]:
    """List up to ``most`` surprises for each graph, the greatest first."""
    starts, trace, pointers, choices, _ = scored
    bits = _bits(parameters, scored)
    owner, position = segments(np.diff(starts))
    chosen = np.lexsort((-bits, owner))[position < most]
    chosen = chosen[bits[chosen] >= _LEAST_BITS]
    tasks = np.full(len(bits), SKIP)
    tasks[chosen] = EXPECT
    best = walk(parameters.predictor, trace.outcomes, tasks)
    pointer_at = dict(zip(pointers.places.tolist(), range(len(pointers.places)), strict=True))

    result: list[list[Surprise]] = [[] for _ in graphs]
    columns = owner, position, bits, trace.probabilities, best.expected, best.probabilities
    for place, index, at, score, chance, outcome, best_chance in zip(
        chosen.tolist(), *(column[chosen].tolist() for column in columns), strict=True
    ):
        graph, (tokens, _, places) = graphs[index], derivations[index]
        kind = _KINDS.get(tokens[at][0], "label")
        found, expected = _contrasted(parameters.alphabet, tokens[at], outcome)
        is_new = tokens[at] not in parameters.alphabet.numbers
        pointer = pointer_at.get(place)
        if pointer is not None and choices.probabilities[pointer] < chance:
            concepts = [n for n, token in zip(places, tokens, strict=True) if token[0] in _CONCEPT]
            kind, chance, is_new = "target", float(choices.probabilities[pointer]), False
            found = graph.describe(concepts[choices.targets[pointer] - 1])
            expected = graph.describe(concepts[choices.expected[pointer] - 1])
            best_chance = float(choices.expected_probabilities[pointer])
        if best_chance < chance:
            expected, best_chance = found, chance
        node = places[at] if places[at] >= 0 else None
        text = "the graph" if node is None else graph.describe(node)
        line = graph.line if node is None else graph.lines[node]
        choice = found, chance, expected, best_chance, is_new
        result[index].append(Surprise(kind, node, text, graph.source, line, score, *choice))
    return result


def _contrasted(alphabet: Alphabet, token: str, outcome: int) -> tuple[str, str]:
    """Write a token and an outcome in its place, so that they read alike only if they are."""
    other = alphabet.tokens[outcome]
    found, expected = t.shown(token), t.shown(other)
    if other[0] == t.ROLE:
        if alphabet.questions.is_escape[outcome]:
            return found, "a new role"
        if found == expected and {token[-1], other[-1]} == _LEADS_TO.keys():
            return found + _LEADS_TO[token[-1]], expected + _LEADS_TO[other[-1]]
    return found, expected


def _bits(parameters: Parameters, scored: Scored) -> Floats:
    """Return each choice's surprisal, adjusted so that slips come before mere rarities.

    A label is forgiven half of what it costs anywhere. What it costs beyond that may be the fault
    of its edge, whose bits are raised by as much, and at most doubled.
    """
    questions, outcomes = parameters.alphabet.questions, scored.trace.outcomes
    bits: Floats = -np.log2(scored.trace.probabilities)
    bits[scored.pointers.places] -= np.log2(scored.choices.probabilities)
    labels = np.flatnonzero(outcomes >= questions.bounds[CONCEPTS])
    rarity = -np.log2(np.diff(questions.mass)[outcomes[labels]])
    bits[labels - 1] += np.clip(bits[labels] - rarity, 0, bits[labels - 1])
    bits[labels] -= rarity / 2
    return bits
