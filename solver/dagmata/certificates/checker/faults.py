"""How the checker says that something does not hold, and what its messages share."""

from collections.abc import Mapping

from dagmata.dags.lowering.paths import PlainRule


class Fault(Exception):
    """Something in a certificate that does not hold."""


def require(condition: object, fault: str) -> None:
    """Reject the certificate unless the condition holds."""
    if not condition:
        raise Fault(fault)


def rule_text(rule: PlainRule) -> str:
    """Write a rule as ``{p, q} -> {r}``."""
    return " -> ".join(f"{{{', '.join(side)}}}" for side in rule)


def change(rule: PlainRule, numbers: Mapping[str, int]) -> int:
    """Return what firing the rule adds to the sum of the numbers of all open edges."""
    inputs, outputs = (sum(numbers.get(state, 0) for state in side) for side in rule)
    return outputs - inputs
