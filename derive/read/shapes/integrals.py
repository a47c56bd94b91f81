"""Integrals."""

from __future__ import annotations

from derive.read.shapes import algebra, binders, densities, sets
from derive.read.shapes.reader import Reader
from derive.read.shapes.trees import bare
from derive.read.syntax.nodes import Node
from derive.read.tokens.cursor import Cursor
from derive.tree import SCALAR, Expr, Op, build


def integral(p: Reader, node: Node) -> Expr:
    (inside, name), below, above = node.children, node.sub, node.sup
    cursor = Cursor(p.source, node.part[1:])
    cursor.scripts()
    head, variable = cursor.since(node.part.start), name.part
    if not variable:
        raise p.error(r"This integral has no differential. End it with one, such as `\, dx`.", head)

    def read() -> Expr:
        return p.read(inside) if inside.part else build.number(1)

    domain = sets.read_set(p, below) if below and not above and sets.is_set(p, below) else None
    if below and above:
        parts = [_without_variable(p, part, variable) for part in (below, above)]
        ends = [algebra.scalar(p, p.read(part), "A limit") for part in parts]
    elif domain and domain.shape.is_scalar and not domain.integer:
        ends = [domain.low or build.neg(build.INFINITY), domain.high or build.INFINITY]
    elif above or (below and not domain and p.source.at(below) != p.source.at(variable)):
        raise p.error(r"An integral runs from `_a` to `^b`, or over `_{\mathbb{R}^n}`.", head)
    elif domain and (domain.low or domain.high or domain.integer or domain.properties):
        raise p.error(r"An integral over vectors runs over all of `\mathbb{R}^n`.", head)
    else:
        ends = []

    over = densities.variables(p, name) if densities.is_variable(p, name) else []
    is_density = bool(over) and p.scope.is_of_a_density(over[0].name)
    is_whole = is_density and [bare(end) for end in ends] == _own_ends(p, over[0])
    if over and (not ends or is_whole):
        if domain and domain.shape != over[0].shape:
            raise algebra.misfit(p, "The variable must have the shape of the domain", over[0])
        is_restricted = domain and p.scope.facts_about(over[0].name)
        if is_density or not (is_restricted or p.scope.by_name[over[0].name].random):
            body = read()
            return Expr(Op.TOTAL, (body, build.group(*over)), body.shape)
    if not ends and not domain:
        message = "Give this integral its limits, or declare its variable without a law."
        raise p.error(message, head)

    bound = binders.bound_name(p, variable, domain.shape if domain else None)
    if ends and not bound.symbol.shape.is_scalar:
        bound = binders.bound_name(p, variable, SCALAR)
    with binders.binding(p, bound):
        body = binders.seen_through(p, read(), bound)
    if not ends:
        return Expr(Op.TOTAL, (body, build.group(bound.symbol)), body.shape)
    return Expr(Op.INTEGRAL, (body, bound.symbol, *ends), body.shape)


def _without_variable(p: Reader, limit: range, variable: range) -> range:
    """The `0` of a limit written `t = 0`."""
    start = [*p.source.at(variable), "="]
    return limit[len(start) :] if p.source.at(limit)[: len(start)] == start else limit


def _own_ends(p: Reader, variable: Expr) -> list[Expr]:
    """The interval that a variable is declared in."""
    ends = [build.neg(build.INFINITY), build.INFINITY]
    for fact in p.scope.facts_about(variable.name):
        if fact.op is not Op.RELATION or fact.args[0] != variable or fact.name[0] not in "<>":
            return []
        ends[fact.name[0] == "<"] = fact.args[1]
    return ends
