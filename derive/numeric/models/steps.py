"""Arbitrary functions of binned variables may be constant on the bins, which keeps sums exact."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from derive.numeric.evaluate import StandIn, Value, dimensions, matrix
from derive.numeric.models.bins import Bins
from derive.numeric.models.survey import plain_names
from derive.tree import Context, Expr, Op, build, free_names, walk
from derive.tree.walk import transform


@dataclass(frozen=True)
class Stepped:
    """`function` at the middle of the bin, in each argument that has `bins`."""

    function: StandIn
    bins: tuple[Bins | None, ...]

    def __call__(self, arguments: Sequence[Value]) -> Value:
        pairs = zip(arguments, self.bins, strict=True)
        return self.function([_middle(value, bins) if bins else value for value, bins in pairs])

    def describe(self) -> str:
        formula = getattr(self.function, "describe", lambda: "a function")()
        return f"{formula}, taken at the middle of each bin"


def _middle(value: Value, bins: Bins) -> Value:
    middle = [(low + high) / 2 for low, high in bins.boxes[bins.holding(value)]]
    if not hasattr(value, "nrows"):
        return middle[0]
    width = dimensions(value)[1]
    return matrix([middle[start : start + width] for start in range(0, len(middle), width)])


def stepped_calls(texts: Sequence[Expr], free: frozenset[str], context: Context) -> dict[str, Expr]:
    """A call of each function of the `free` variables, if they occur in no other way.

    Each such function must be unconstrained, and always take those variables in the same places.
    """
    calls = [n for text in texts for n in walk(text) if n.op is Op.APPLY]
    found = {call.name: call for call in calls if not free.isdisjoint(free_names(call))}
    constrained = {v.name for v in context.wrt}.union(*map(free_names, context.assumptions))

    def places(call: Expr) -> list[bool | None]:
        return [
            False if free.isdisjoint(free_names(a)) else a.op is Op.SYMBOL or None
            for a in call.args
        ]

    for call in (call for call in calls if call.name in found):
        is_plain = places(call) == places(found[call.name]) and None not in places(call)
        if not is_plain or call.name in constrained or context.functions[call.name].properties:
            return {}

    def blank(node: Expr) -> Expr:
        return build.zero(node.shape) if node.op is Op.APPLY else node

    is_alone = all(free.isdisjoint(plain_names(transform(text, blank))) for text in texts)
    return found if is_alone else {}
