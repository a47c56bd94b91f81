"""Sums and products."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING

from derive.read.grammar import binders, densities, references, sets, statements
from derive.read.grammar.trees import bare
from derive.read.names import Key, Kind
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.source import cut
from derive.read.tokens.spelling import is_letter
from derive.read.tokens.vocabulary import RELATIONS
from derive.tree import SCALAR, Expr, Op, build, free_names

if TYPE_CHECKING:
    from derive.read.grammar.parser import Parser


def _big_operator(p: Parser) -> Expr:
    start = p.pos
    op = Op.SUM if p.take() == r"\sum" else Op.PRODUCT
    below, above = p.scripts()
    if not below and not above and (index := _only_index(p)):
        return _inferred(p, op, [index], p.since(start))
    if not below:
        raise p.error("Say what this runs over, as in `_{i=1}^{n}`.", p.since(start))
    head, parts = p.since(start), p.source.split(below, ",")
    relations = p.source.find(below, RELATIONS)
    if not relations and not above:
        if op is Op.SUM and all(densities.is_variable(p, part) for part in parts):
            over = densities.variables(p, below)
            if not all(p.is_integer(build.symbol(v.name)) for v in over):
                raise p.error(r"A sum needs a discrete variable. Write `\int` for this one.", below)
            if any(p.scope.is_of_a_density(v.name) for v in over) or over[0].args:
                return _total(p, over)
        if len(parts) == 1 and all(map(is_letter, p.source.at(below))):
            parts = [below[place : place + 1] for place in range(len(below))]
        return _inferred(p, op, parts, head)
    if len(relations) == 1 and not above and p.texts[relations[0]] == r"\ge":
        return _from(p, op, *cut(below, relations))
    if len(relations) == 1 and not above and p.texts[relations[0]] in (r"\ne", "<", ">", r"\le"):
        return _restricted(p, op, below, relations[0], head)

    exclusions = [part for part in parts[1:] if p.source.find(part, (r"\ne",))]
    below = range(below.start, exclusions[0].start - 1) if exclusions else below
    if op is Op.SUM and not exclusions and (total := _over_a_density(p, below, above)):
        return total
    with ExitStack() as stack:
        ranges = sets.index_ranges(p, below, above, stack)
        guards = [statements.condition(p, part) for part in exclusions]
        end, p.end = p.end, _next_product(p, below) if op is Op.PRODUCT else p.end
        body, p.end = _guarded(op, _body(p, op), guards), end
    for span in reversed(ranges):
        binders.refuse_in_densities(p, body, span.index)
        body = Expr(op, (body, span.index, span.first, span.last), body.shape)
    return body


def _only_index(p: Parser) -> range | None:
    r"""The one undeclared letter in the subscripts of a term, as in `\sum x_i y_i`."""
    term = p.source.split(p.rest, "+", "-")[0]
    letters = {
        text: range(position, position + 1)
        for position in term
        if len(text := p.texts[position]) == 1 and is_letter(text)
    }
    found = [
        part
        for text, part in letters.items()
        if not references.lookup(p, Key(text)) and references.is_in_a_script(p, text, term)
    ]
    is_alone = not {r"\sum", r"\prod"} & set(p.source.at(term))
    return found[0] if len(found) == 1 and is_alone else None


def _next_product(p: Parser, below: range) -> int:
    r"""Where a `\prod` over the same letter starts: it stands beside this one, not inside it."""
    for position in p.source.outer(p.rest):
        if p.texts[position] in ("+", "-"):
            break
        if p.texts[position] == r"\prod" and position > p.pos:
            other = Cursor(p.source, range(position + 1, p.end)).scripts()[0]
            if other and p.source.at(other)[:2] == p.source.at(below)[:2]:
                return position - (p.texts[position - 1] in (r"\cdot", r"\times"))
    return p.end


def _over_a_density(p: Parser, below: range, above: range | None) -> Expr | None:
    r"""`\sum_{z=1}^{K}` is `\sum_z` if z is a density's variable, and that is its range."""
    name = p.source.split(below, "=", r"\in")[0]
    if not p.scope.has_densities or len(name) != 1 or not densities.is_variable(p, name):
        return None
    entry = references.lookup(p, Key(p.texts[name.start]))
    if not entry or not p.scope.is_of_a_density(entry.name):
        return None
    with ExitStack() as stack:
        ends = [(bare(r.first), bare(r.last)) for r in sets.index_ranges(p, below, above, stack)]
    if ends != [p.scope.stated_range(entry)]:
        return None
    return _total(p, densities.variables(p, name))


def _total(p: Parser, over: list[Expr]) -> Expr:
    body = p.signed_term()
    return Expr(Op.TOTAL, (body, build.group(*over)), body.shape, "sum")  # the name is for printing


def _body(p: Parser, op: Op) -> Expr:
    body = p.signed_term()
    if op is Op.PRODUCT and not body.shape.is_scalar:
        raise p.error_in(body, r"`\prod` is read only for scalars, whose order does not matter.")
    return body


def _guarded(op: Op, body: Expr, guards: list[Expr]) -> Expr:
    if not guards:
        return body
    neutral = build.zero(body.shape) if op is Op.SUM else build.number(1)
    return Expr(Op.CASES, (body, build.conjunction(*guards), neutral, build.TRUE), body.shape)


def _from(p: Parser, op: Op, name: range, lower: range) -> Expr:
    r"""`\sum_{k \ge 0}` runs as far as its uses allow, and to infinity if nothing limits it."""
    key, index, _ = binders.bound_name(p, name, SCALAR)
    first, uses = sets.limit(p, lower), p.indices.uses.setdefault(index.name, [])
    with p.binding(key, index, integer=True):
        body = _body(p, op)
    del p.indices.uses[index.name]
    if len(lasts := {last for _, last in uses} or {build.INFINITY}) > 1:
        raise p.error("The upper limit of this index is unclear. State it.", name)
    return Expr(op, (body, index, first, lasts.pop()), body.shape)


def _restricted(p: Parser, op: Op, below: range, relation: int, head: range) -> Expr:
    r"""`\sum_{j \ne i}` and `\sum_{i < j}`. A second letter that is unknown is summed too."""
    left, right = range(below.start, relation), range(relation + 1, below.stop)
    other = p.source.at(right)
    is_new = len(other) == 1 and is_letter(other[0]) and not references.lookup(p, Key(other[0]))
    if is_new and any(text == other[0] for text in p.texts[: head.start]):
        raise p.error(f"Declare `{other[0]}`, or give it a sum of its own.", right)
    return _inferred(p, op, [left, right] if is_new else [left], head, below)


def _inferred(
    p: Parser, op: Op, parts: list[range], head: range, guard: range | None = None
) -> Expr:
    """An operator whose indices take their ranges from their uses."""
    if not parts:
        guards = [statements.condition(p, guard)] if guard else []
        return _guarded(op, _body(p, op), guards)
    key, index, outer = bound = binders.bound_name(p, parts[0], SCALAR)
    uses = p.indices.uses[index.name] = []
    with p.binding(key, index, integer=True):
        body = _inferred(p, op, parts[1:], head, guard)
    del p.indices.uses[index.name]
    if outer and outer.kind is Kind.VARIABLE and (stated := p.scope.stated_range(outer)):
        uses, body = [stated], binders.seen_through(p, body, bound)
    uses = list(dict.fromkeys((p.sizing.fill(a), p.sizing.fill(b)) for a, b in uses))
    if len(uses) != 1 or not all(p.entry_of(n) for end in uses[0] for n in free_names(end)):
        name = p.source.quote(parts[0])
        raise p.error(f"The range of `{name}` is unclear. State it: `_{{{name}=1}}^{{n}}`.", head)
    return Expr(op, (body, index, *uses[0]), body.shape)


PREFIXES: dict[str, Callable[[Parser], Expr]] = dict.fromkeys((r"\sum", r"\prod"), _big_operator)
