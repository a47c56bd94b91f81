"""Integrals."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from derive.read.grammar import algebra, binders, densities, references, sets
from derive.read.grammar.trees import bare
from derive.read.names import Key, read_written
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.lexer import THIN
from derive.read.tokens.source import DIFFERENTIALS
from derive.read.tokens.spelling import is_letter
from derive.read.tokens.vocabulary import RELATIONS
from derive.tree import SCALAR, Expr, Op, build

if TYPE_CHECKING:
    from derive.read.grammar.parser import Parser


def _integral(p: Parser) -> Expr:
    start = p.pos
    p.pos += 1
    below, above = p.scripts()
    head = p.since(start)
    inside, variable, stop = _integrand(p, head)

    def read() -> Expr:
        return p.read(inside) if inside else build.number(1)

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

    over = densities.variables(p, variable) if densities.is_variable(p, variable) else []
    is_density = bool(over) and p.scope.is_of_a_density(over[0].name)
    is_whole = is_density and [bare(end) for end in ends] == _own_ends(p, over[0])
    if over and (not ends or is_whole):
        if domain and domain.shape != over[0].shape:
            raise algebra.misfit(p, "The variable must have the shape of the domain", over[0])
        is_restricted = domain and p.scope.facts_about(over[0].name)
        if is_density or not (is_restricted or p.scope.by_name[over[0].name].random):
            body, p.pos = read(), stop
            return Expr(Op.TOTAL, (body, build.group(*over)), body.shape)
    if not ends and not domain:
        message = "Give this integral its limits, or declare its variable without a law."
        raise p.error(message, head)

    bound = binders.bound_name(p, variable, domain.shape if domain else None)
    if ends and not bound.symbol.shape.is_scalar:
        bound = binders.bound_name(p, variable, SCALAR)
    with p.binding(bound.key, bound.symbol):
        body, p.pos = binders.seen_through(p, read(), bound), stop
    if not ends:
        return Expr(Op.TOTAL, (body, build.group(bound.symbol)), body.shape)
    return Expr(Op.INTEGRAL, (body, bound.symbol, *ends), body.shape)


def _without_variable(p: Parser, limit: range, variable: range) -> range:
    """The `0` of a limit written `t = 0`."""
    start = [*p.source.at(variable), "="]
    return limit[len(start) :] if p.source.at(limit)[: len(start)] == start else limit


def _own_ends(p: Parser, variable: Expr) -> list[Expr]:
    """The interval that a variable is declared in."""
    ends = [build.neg(build.INFINITY), build.INFINITY]
    for fact in p.scope.facts_about(variable.name):
        if fact.op is not Op.RELATION or fact.args[0] != variable or fact.name[0] not in "<>":
            return []
        ends[fact.name[0] == "<"] = fact.args[1]
    return ends


def _integrand(p: Parser, head: range) -> tuple[range, range, int]:
    """The integrand, the variable, and where the integral ends."""
    inner = 0
    for position in p.source.outer(p.rest):
        if p.texts[position] in RELATIONS:
            break
        inner += p.texts[position] == r"\int"
        if not (cursor := _after_a_differential(p, position)):
            continue
        name = cursor.group() if cursor.peek() == "{" else read_written(cursor).part
        if inner:
            inner -= 1
        elif position == p.pos and _leads(p, cursor):
            signs = p.source.find(cursor.rest, RELATIONS | {"+", "-"})
            stop = signs[0] if signs else p.end
            return range(cursor.pos, stop), name, stop
        else:
            return range(p.pos, position), name, cursor.pos
    raise p.error(r"This integral has no differential. End it with one, such as `\, dx`.", head)


def _after_a_differential(p: Parser, position: int) -> Cursor | None:
    if p.texts[position] not in DIFFERENTIALS or p.texts[position - 1] in ("^", "_"):
        return None
    cursor = Cursor(p.source, range(position + 1, p.end))
    if cursor.peek() != "{" and not is_letter(cursor.peek()):
        return None
    # A declared d that stands apart, as in `c d x \, dx`, is a factor if a differential follows.
    is_apart = p.source.tokens[position].gap < THIN and not cursor.touches()
    if is_apart and p.texts[position] == "d" and references.lookup(p, Key("d")):
        later = p.source.find(cursor.rest, {*DIFFERENTIALS, *RELATIONS, r"\int"})
        if later and p.texts[later[0]] in DIFFERENTIALS and p.source.tokens[later[0]].gap >= THIN:
            return None
    return cursor


def _leads(p: Parser, after: Cursor) -> bool:
    r"""Whether the integrand follows the differential, as in `\int dx \, f(x)`."""
    position, p.pos = p.pos, after.pos
    follows = p.at_factor() and p.peek() not in DIFFERENTIALS
    p.pos = position
    return follows


PREFIXES: dict[str, Callable[[Parser], Expr]] = {r"\int": _integral}
