"""The front door to proofs: the whole language, or a bounded one with side constraints."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar, Unpack, overload

from dagmata.core.errors import InputError
from dagmata.core.limits import DEFAULT_TIMEOUT, Budget, Progress, TimeLimit
from dagmata.core.results import Feasibility
from dagmata.dags.automaton import Automaton, Roots
from dagmata.language.limits import MAX_GRAPHS, SEARCH_LIMIT, Limits
from dagmata.language.rules import required_root_mode
from dagmata.proofs.bounded.constraints import Constraints, graph_targets

if TYPE_CHECKING:
    from dagmata.proofs.bounded.prove import BoundedProof
    from dagmata.proofs.whole.feasibility import WholeProof

Proof = TypeVar("Proof", bound="WholeProof | BoundedProof", covariant=True)
_Answer = TypeVar("_Answer")

_FIRST_TURN = 100_000
"""The steps after which a root mode that is not done lets the other try."""


class BoundedOptions(Limits, Constraints):
    """The keywords of a proof about a bounded language."""


class BothModes(NamedTuple, Generic[Proof]):
    """A proof for each root mode, where neither the call nor the automaton names one."""

    single: Proof
    multi: Proof

    @property
    def verdict(self) -> Feasibility:
        """The verdict that holds for both. If they are decided and differ, raise `InputError`."""
        single, multi = self.single.verdict, self.multi.verdict
        if Feasibility.UNKNOWN in (single, multi):
            return Feasibility.UNKNOWN
        if single != multi:
            raise InputError(
                f"the language is {single} with one root and {multi} with many; "
                "take .single or .multi, or give roots="
            )
        return single

    def __bool__(self) -> bool:
        single, multi = bool(self.single), bool(self.multi)
        if single != multi:
            raise TypeError("only one root mode is feasible; test .single or .multi")
        return single


def in_each_mode(
    answer: Callable[[Roots, Budget], _Answer],
    mode: Roots | None,
    budget: Budget,
    is_bounded: bool = False,
) -> list[_Answer]:
    """Answer for the given root mode or, within one limit, for one root and for many.

    The mode that is mostly quick goes first: for a whole language many roots, which is
    polynomial, and for a bounded one a single root. If it is not done in a first turn, the other
    has a turn too, so that a hard question cannot starve an easy one.
    """
    if mode:
        return [answer(mode, budget)]
    quick, slow = (Roots.SINGLE, Roots.MULTI) if is_bounded else (Roots.MULTI, Roots.SINGLE)
    answers: dict[Roots, _Answer] = {}
    for roots in quick, slow:
        with budget.attempt(_FIRST_TURN) as turn:
            found = answer(roots, turn)
            if turn.steps_left:
                answers[roots] = found
                break
    for roots in quick, slow:
        if roots not in answers:
            answers[roots] = answer(roots, budget)
    return [answers[Roots.SINGLE], answers[Roots.MULTI]]


@overload
def prove(
    automaton: Automaton,
    roots: Roots | str,
    max_nodes: None = None,
    *,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
) -> "WholeProof": ...


@overload
def prove(
    automaton: Automaton,
    roots: Roots | str,
    max_nodes: int,
    *,
    smallest: bool = False,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
    **options: Unpack[BoundedOptions],
) -> "BoundedProof": ...


@overload
def prove(
    automaton: Automaton,
    roots: Roots | str | None = None,
    max_nodes: int | None = None,
    *,
    smallest: bool = False,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
    **options: Unpack[BoundedOptions],
) -> "WholeProof | BoundedProof | BothModes[WholeProof | BoundedProof]": ...


def prove(
    automaton: Automaton,
    roots: Roots | str | None = None,
    max_nodes: int | None = None,
    *,
    smallest: bool = False,
    max_degree: int | None = None,
    max_graphs: int = MAX_GRAPHS,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
    progress: Progress = None,
    **constraints: Unpack[Constraints],
) -> "WholeProof | BoundedProof | BothModes[WholeProof | BoundedProof]":
    """Decide whether some weights make the language a distribution with full support.

    With ``max_nodes`` the question is about the graphs up to that size alone, and takes any of
    the `Constraints`. Past ``timeout`` seconds, or ``max_graphs`` listed, it is ``unknown``.
    With no root mode in the call or the automaton, the answer is `BothModes`, under the one
    limit. With ``smallest``, each proof is that of `smallest_infeasible_bound`.

    >>> from dagmata import parse_automaton
    >>> paths = parse_automaton("{} -[a]-> {p}\\n{p} -[b]-> {p}\\n{p} -[e]-> {}")
    >>> [prove(paths, "single", n, min_weight="2/3").verdict.value for n in (1, 4, 5)]
    ['empty', 'feasible', 'infeasible']
    >>> [proof.verdict.value for proof in prove(paths)]
    ['feasible', 'feasible']
    """
    # A misspelt keyword would otherwise be a constraint left out in silence.
    if unknown := constraints.keys() - Constraints.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if smallest and max_nodes is None:
        max_nodes = SEARCH_LIMIT
    if max_nodes is None:
        for name, value in {"max_degree": max_degree, **constraints}.items():
            if value is not None and value is not False and value not in ({}, [], ()):
                raise InputError(f"{name} applies to a bounded language only; give max_nodes too")
    else:
        # These may be iterators, which each root mode has to see in full.
        constraints["ties"] = list(constraints.get("ties") or ())
        constraints["graph_targets"] = graph_targets(constraints)
    limits = Limits(max_degree=max_degree, max_graphs=max_graphs, progress=progress)

    def in_mode(mode: Roots, budget: Budget) -> "WholeProof | BoundedProof":
        if max_nodes is None:
            from dagmata.proofs.whole.feasibility import prove_whole

            return prove_whole(automaton, mode, timeout=budget)
        from dagmata.proofs.bounded.prove import prove_bounded

        return prove_bounded(automaton, mode, max_nodes, smallest, constraints, limits, budget)

    mode = automaton.root_mode(roots)
    proofs = in_each_mode(in_mode, mode, Budget.of(timeout), max_nodes is not None)
    return proofs[0] if mode else BothModes(*proofs)


def smallest_infeasible_bound(
    automaton: Automaton,
    roots: Roots | str | None = None,
    max_nodes: int = SEARCH_LIMIT,
    *,
    timeout: TimeLimit = DEFAULT_TIMEOUT,
    **options: Unpack[BoundedOptions],
) -> "BoundedProof":
    """Return the proof at the first bound, up to ``max_nodes``, that is not shown feasible.

    Its verdict is ``infeasible`` or ``unknown``; if there is none, return the proof at
    ``max_nodes``. The search starts at the first bound that holds a graph and every target.
    The options are those of `prove`.
    """
    mode = required_root_mode(automaton, roots)
    return prove(automaton, mode, max_nodes, smallest=True, timeout=timeout, **options)
