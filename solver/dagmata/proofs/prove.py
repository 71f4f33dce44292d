"""The front door to proofs: the whole language, or a bounded one with side constraints."""

from typing import TYPE_CHECKING, Unpack, overload

from dagmata.dags.automaton import Automaton, Roots
from dagmata.errors import InputError
from dagmata.language.limits import DEFAULT_TIMEOUT, MAX_GRAPHS, Progress
from dagmata.language.rules import required_root_mode
from dagmata.proofs.bounded.constraints import Constraints, require_known

if TYPE_CHECKING:
    from dagmata.proofs.bounded.prove import BoundedProof
    from dagmata.proofs.whole import WholeProof


@overload
def prove(
    automaton: Automaton,
    roots: Roots | str | None = None,
    max_nodes: None = None,
    *,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> "WholeProof": ...


@overload
def prove(
    automaton: Automaton,
    roots: Roots | str | None = None,
    max_nodes: int = ...,
    *,
    max_degree: int | None = None,
    max_graphs: int = MAX_GRAPHS,
    timeout: float | None = DEFAULT_TIMEOUT,
    progress: Progress = None,
    **constraints: Unpack[Constraints],
) -> "BoundedProof": ...


def prove(
    automaton: Automaton,
    roots: Roots | str | None = None,
    max_nodes: int | None = None,
    *,
    max_degree: int | None = None,
    max_graphs: int = MAX_GRAPHS,
    timeout: float | None = DEFAULT_TIMEOUT,
    progress: Progress = None,
    **constraints: Unpack[Constraints],
) -> "WholeProof | BoundedProof":
    """Decide whether some weights make the language a distribution with full support.

    With ``max_nodes`` the question is about the graphs up to that size alone, and takes any of
    the `Constraints`. Past ``timeout`` seconds, or ``max_graphs`` listed, it is ``unknown``.

    >>> from dagmata import parse_automaton
    >>> paths = parse_automaton("{} -[a]-> {p}\\n{p} -[b]-> {p}\\n{p} -[e]-> {}")
    >>> [prove(paths, "single", n, min_weight="2/3").verdict.value for n in (1, 4, 5)]
    ['empty', 'feasible', 'infeasible']
    """
    if max_nodes is not None:
        from dagmata.proofs.bounded.prove import prove_bounded

        return prove_bounded(
            automaton,
            roots,
            max_nodes,
            max_degree=max_degree,
            max_graphs=max_graphs,
            timeout=timeout,
            progress=progress,
            **constraints,
        )
    require_known(constraints)
    for name, value in {"max_degree": max_degree, **constraints}.items():
        if value is not None and value is not False and value not in ({}, [], ()):
            raise InputError(f"{name} applies to a bounded language only; give max_nodes too")
    from dagmata.proofs.whole import prove_whole

    return prove_whole(automaton, required_root_mode(automaton, roots), timeout=timeout)
