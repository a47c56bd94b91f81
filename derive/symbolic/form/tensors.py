"""Heads whose atoms are the entries of a variable, a function or a matrix function."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from derive.symbolic.form.poly import ZERO, Head, Kind, Poly, shared_head


def tensor_head(template: Head, key: object = ()) -> Head:
    """The shared head like `template`, which keeps its interchangeable indices in order."""

    def make() -> Head:
        if template.build or len(set(template.roles)) == len(template.roles):
            return template
        head: Head = replace(template, build=lambda args: ordered(head, args))
        return head

    marks = (
        template.skew,
        template.diagonal,
        template.permutation,
        template.depends,
        template.settle,
    )
    return shared_head(
        (template.kind, template.name, template.axes, template.roles, marks, key), make
    )


def ordered(head: Head, args: Sequence[Poly]) -> Poly:
    """The atom with its interchangeable indices sorted."""
    if head.roles == (0, 0) and not head.skew:
        in_order = hash(args[-2]) <= hash(args[-1])
        return (head.atom(*args) if in_order else head.atom(*args[:-2], args[-1], args[-2])).poly
    start, slots = len(args) - len(head.roles), list(args)
    if head.skew:
        if slots[-1] == slots[-2]:
            return ZERO
        if hash(slots[-2]) > hash(slots[-1]):
            return -head.atom(*slots[:-2], slots[-1], slots[-2]).poly
    for role in set(head.roles):
        places = [start + k for k, other in enumerate(head.roles) if other == role]
        if len(places) > 1:
            for place, arg in zip(places, sorted([args[p] for p in places], key=hash), strict=True):
                slots[place] = arg
    return head.atom(*slots).poly


def variable_head(name: str, axes: tuple[Poly, ...] = ()) -> Head:
    """A variable without structure."""
    return tensor_head(Head(Kind.VARIABLE, name, axes=axes, depends=frozenset({name})))


def function_head(
    name: str, members: int, axes: tuple[Poly, ...], by: tuple[tuple[int, int], ...] = ()
) -> Head:
    """An arbitrary function's entries, or those of a derivative.

    `by` lists the argument of each derivative and how many indices that takes; their sizes end
    `axes`. Derivatives by the same vector commute.
    """
    roles = list(range(len(axes) - sum(count for _, count in by)))
    for argument, count in by:
        roles += [-1 - argument] if count == 1 else range(len(roles), len(roles) + count)
    template = Head(
        Kind.APPLY,
        name + "".join(f"'{argument}" for argument, _ in by),
        axes=axes,
        roles=tuple(roles),
        depends=frozenset({name}),
        payload=(name, members, by),
    )
    return tensor_head(template)
