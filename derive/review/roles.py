"""The statements of a formula, and whether each defines, assumes or claims."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from derive.infer.densities import is_density
from derive.infer.spelling import key_of
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.ranges import is_range
from derive.results import Role
from derive.review.cues import Cue
from derive.review.supports import supports
from derive.tree.laws import SURE_SPELLINGS as LAWS

_ASSUMED = (r"\sim", r"\in", r"\perp", r"\notin", r"\subset", r"\subseteq")
UPDATES = (r"\leftarrow", r"\gets", r"\longleftarrow")
_DEFINING = (":=", r"\mapsto", r"\eqqcolon", *UPDATES)


class Purpose(NamedTuple):
    role: Role  # unless a check shows it to follow, or to have a slip
    defines: bool = False  # by its first link
    is_checked: bool = True


def relations(node: Node, is_restricted: bool = False) -> Iterator[tuple[Node, bool]]:
    """The statements of a formula, and whether each is claimed only under a condition."""
    if node.kind is Syntax.RELATION:
        yield node, is_restricted
    elif node.kind is Syntax.QUALIFIED:
        body, tail = node.children
        is_condition = tail.kind is Syntax.RELATION and not is_range(node.source, tail.part)
        yield from relations(body, is_restricted or is_condition)
    elif node.kind in (Syntax.LOGIC, Syntax.LIST, Syntax.DESCRIBED) or node.is_group("{"):
        is_consequence = node.kind is Syntax.LOGIC and node.text != r"\land"
        for child in node.children:
            yield from relations(child, is_restricted or is_consequence)


def conditions(formula: Node) -> list[Node]:
    """What follows its `for` or `if`, or the inequalities that stand beside its equations."""
    if formula.kind is Syntax.QUALIFIED:
        beside = formula.children[1].split(",")
    else:
        beside = [item for item in formula.split(",", ";")[1:] if "=" not in item.signs]
    has_dots = any(r"\dots" in item.tokens for item in beside)
    return [item for item in beside if item.kind is Syntax.RELATION and not has_dots]


def is_claimed(relation: Node, cue: Cue, *, is_restated: bool) -> bool:
    """Whether it is meant as exact and general. One equation by itself is often neither."""
    if Cue.LOOSE in cue:
        return False
    if len(relation.marks) > 1 or not relation.inside.part:
        return True
    if is_restated:
        return Cue.DERIVED in cue
    return Cue.DERIVED in cue or not cue & (Cue.CASE | Cue.GOAL | Cue.CONSTRAINT)


def purpose(relation: Node, left: Node, *, is_new: bool, sets_up: bool, has_row: bool) -> Purpose:
    """`left` has its calls made, and `is_new` if it is a name that has stood on no left side."""
    sign, *more = relation.signs
    is_law = left.word in LAWS and "|" in key_of(left.tokens)
    is_new = is_new and sign == "=" and not is_law
    if more:
        return Purpose(Role.STEP, sign in _DEFINING or is_new)
    if sign in _ASSUMED:
        return Purpose(Role.ASSUMPTION, is_checked=False)
    if not (is_new or sign in _DEFINING):
        return Purpose(Role.ASSUMPTION if sets_up else Role.STEP)
    if is_new and (has_row or is_density(left)):  # it may follow from the row above, or a law
        return Purpose(Role.DEFINITION)
    may_fail = bool(supports(left, relation.children[1]))
    return Purpose(Role.DEFINITION, defines=True, is_checked=may_fail)
