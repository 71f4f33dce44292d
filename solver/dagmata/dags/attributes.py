"""What a file says about each node besides its label."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import repeat
from types import MappingProxyType
from typing import Any

Attributes = Mapping[str, Any]
ByNode = Mapping[int, Attributes]

_NONE: Attributes = MappingProxyType({})


def escaped(entries: Attributes, reserved: Collection[str]) -> dict[str, Any]:
    """Put ``::`` before the keys that a format has its own use for.

    >>> escaped({"nodes": "3", "date": "May"}, ["nodes"])
    {'::nodes': '3', 'date': 'May'}
    """
    return {
        f"::{key}" if key in reserved or key.startswith("::") else key: value
        for key, value in entries.items()
    }


def unescaped(entries: Attributes, reserved: Collection[str]) -> dict[str, Any]:
    """Undo `escaped`, leaving out the format's own keys."""
    return {key.removeprefix("::"): value for key, value in entries.items() if key not in reserved}


class SparseAttributes(Sequence[Attributes]):
    """The attributes of ``size`` nodes, given for those that have any.

    >>> [dict(each) for each in SparseAttributes(2, {1: {"form": "Gulls"}})]
    [{}, {'form': 'Gulls'}]
    """

    __slots__ = ("_given", "_size")

    def __init__(self, size: int, given: ByNode) -> None:
        self._size, self._given = size, given

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, node: Any) -> Any:
        if isinstance(node, slice):
            return tuple(self)[node]
        return self._given.get(range(self._size)[node], _NONE)

    def __iter__(self) -> Iterator[Attributes]:
        return map(self._given.get, range(self._size), repeat(_NONE))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr([dict(each) for each in self])
