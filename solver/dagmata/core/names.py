"""Making up names that clash with none in use."""

from collections.abc import Collection, Iterable


def fresh_names(wanted: Iterable[str], taken: Collection[str]) -> list[str]:
    """Add primes to names until they differ from each other and from those taken.

    >>> fresh_names(["q", "r", "r"], {"q"})
    ["q'", 'r', "r'"]
    """
    names: dict[str, None] = {}
    for name in wanted:
        while name in taken or name in names:
            name += "'"
        names[name] = None
    return list(names)
