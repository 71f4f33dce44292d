from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagmata import Automaton, FormulaFormat, Graph, InputError, encode, parse_automaton
from dagmata.core.limits import Budget
from dagmata.formats.files import numbered_lines
from dagmata.formats.formulas import parse_formula
from dagmata.runs.changes import compare
from tests.formats.mutations import mutated
from tests.oracles.runs import brute_runs
from tests.strategies import KINDS, automata, graphs

COLOURS = "{} -[r]-> {p}\n{p} -[a]-> {p}\n{p} -[a]-> {q}\n{q} -[a]-> {p}\n{p} -[e]-> {}\n"


def written(automaton, graph, language):
    return parse_formula(numbered_lines(encode(automaton, graph, language).text), language)


def path(inner):
    return Graph("r" + "a" * inner + "e", [(n, n + 1) for n in range(inner + 1)])


@pytest.mark.parametrize("language", list(FormulaFormat))
@pytest.mark.parametrize("variant", KINDS)
@settings(max_examples=25)
@given(data=st.data())
def test_the_runs_changed_just_if_brute_force_says_so(variant, language, data):
    graph = data.draw(graphs(most_nodes=4, most_edges=4))
    whole = data.draw(automata(variant, graph=graph))
    dropped = data.draw(st.lists(st.integers(0, len(whole.transitions)), min_size=2, max_size=2))
    pair = [
        Automaton([t for n, t in enumerate(whole.transitions) if n != gone], None, whole.classes)
        for gone in dropped
    ]
    before, after = ({tuple(run) for run, _, _ in brute_runs(each, graph)} for each in pair)
    change = compare(*(written(each, graph, language) for each in pair), graph, Budget())
    assert change.runs_changed == (before != after)


@pytest.mark.parametrize("language", list(FormulaFormat))
def test_runs_are_compared_without_listing_them(language):
    graph = path(60)
    old = written(parse_automaton(COLOURS), graph, language)
    for more, changed in (
        ("{q} -[a]-> {dead}\n{dead} -[a]-> {dead}", False),
        ("{q} -[e]-> {}", True),
    ):
        new = written(parse_automaton(COLOURS + more), graph, language)
        assert new != old
        assert compare(old, new, graph, Budget().part(200_000)).runs_changed is changed
        assert compare(old, new, graph, Budget(0)).runs_changed is None


@pytest.mark.parametrize("language", list(FormulaFormat))
@given(data=st.data())
def test_any_text_is_refused_or_compared(language, data):
    automaton, graph = parse_automaton(COLOURS), path(2)
    text = data.draw(mutated(encode(automaton, graph, language).text))
    with suppress(InputError):
        old = parse_formula(numbered_lines(text), language)
        assert compare(old, written(automaton, graph, language), graph, Budget()).details
