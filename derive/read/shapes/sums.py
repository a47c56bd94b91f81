"""Sums and products over an index."""

from __future__ import annotations

from contextlib import ExitStack

from derive.read.names.entries import Kind
from derive.read.shapes import binders, densities, lookup, members, sets, statements
from derive.read.shapes.reader import Reader, Rule
from derive.read.shapes.trees import bare
from derive.read.syntax.nodes import Node
from derive.read.syntax.written import Key
from derive.read.tokens.source import cut
from derive.read.tokens.spelling import is_letter
from derive.read.tokens.vocabulary import RELATIONS
from derive.tree import SCALAR, Expr, Op, build, free_names


def _big_operator(p: Reader, node: Node) -> Expr:
    op, below, above = _op(node), node.sub, node.sup
    if not below and not above and (index := _only_index(p, node.inside.part)):
        return _inferred(p, node, [index])
    if not below:
        raise p.error("Say what this runs over, as in `_{i=1}^{n}`.", _head(node))
    parts = p.source.split(below, ",")
    relations = p.source.find(below, RELATIONS)
    if not relations and not above:
        if op is Op.SUM and all(densities.is_variable(p, p.tree(part)) for part in parts):
            over = densities.variables(p, p.tree(below))
            if not all(p.is_integer(build.symbol(v.name)) for v in over):
                raise p.error(r"A sum needs a discrete variable. Write `\int` for this one.", below)
            is_of_members = all(members.set_of(p, v) and not v.args for v in over)
            is_weighted = any(p.scope.is_of_a_density(v.name) for v in over) or over[0].args
            if is_weighted and not is_of_members:
                return _total(p, node, over)
        if len(parts) == 1 and all(map(is_letter, p.source.at(below))):
            parts = [below[place : place + 1] for place in range(len(below))]
        return _inferred(p, node, parts)
    if len(relations) == 1 and not above and p.texts[relations[0]] == r"\ge":
        return _from(p, node, *cut(below, relations))
    if len(relations) == 1 and not above and p.texts[relations[0]] in (r"\ne", "<", ">", r"\le"):
        return _restricted(p, node, below, relations[0])

    exclusions = [part for part in parts[1:] if p.source.find(part, (r"\ne",))]
    below = range(below.start, exclusions[0].start - 1) if exclusions else below
    if op is Op.SUM and not exclusions and (total := _over_a_density(p, node, below, above)):
        return total
    with ExitStack() as stack:
        ranges = sets.index_ranges(p, below, above, stack)
        guards = [statements.condition(p, p.tree(part)) for part in exclusions]
        body = _body(p, node, guards)
        entries = [p.bound[span.index.name] for span in ranges]
    for span, entry in reversed(list(zip(ranges, entries, strict=True))):
        outer = p.scope.exact(entry.key)
        if not entry.member_of:
            binders.refuse_in_densities(p, body, span.index)
        elif outer and outer.member_of is entry.member_of:
            body = binders.seen_through(p, body, binders.Bound(entry.key, span.index, outer))
        body = Expr(op, (body, span.index, span.first, span.last), body.shape)
    return body


def _head(node: Node) -> range:
    return range(node.part.start, node.inside.part.start)


def _only_index(p: Reader, term: range) -> range | None:
    r"""The one undeclared letter in the subscripts of a term, as in `\sum x_i y_i`."""
    letters = {
        text: range(position, position + 1)
        for position in term
        if len(text := p.texts[position]) == 1 and is_letter(text)
    }
    found = [
        part
        for text, part in letters.items()
        if not lookup.entry(p, Key(text)) and lookup.is_in_a_script(p, text, term)
    ]
    is_alone = not {r"\sum", r"\prod"} & set(p.source.at(term))
    return found[0] if len(found) == 1 and is_alone else None


def _over_a_density(p: Reader, node: Node, below: range, above: range | None) -> Expr | None:
    r"""`\sum_{z=1}^{K}` is `\sum_z` if z is a density's variable, and that is its range."""
    name = p.source.split(below, "=", r"\in")[0]
    if not p.scope.has_densities or not densities.is_variable(p, p.tree(name)):
        return None
    if len(name) != 1 or members.named_set(p, range(name.stop + 1, below.stop)):
        return _over_a_member(p, node, name, range(name.stop + 1, below.stop))
    entry = lookup.entry(p, Key(p.texts[name.start]))
    if not entry or entry.member_of or not p.scope.is_of_a_density(entry.name):
        return None
    with ExitStack() as stack:
        ends = [(bare(r.first), bare(r.last)) for r in sets.index_ranges(p, below, above, stack)]
    if ends != [p.scope.stated_range(entry)]:
        return None
    return _total(p, node, densities.variables(p, p.tree(name)))


def _over_a_member(p: Reader, node: Node, name: range, within: range) -> Expr | None:
    r"""`\sum_{z_t \in \mathcal{S}}`, for one member of a family."""
    finite = members.named_set(p, within)
    over = densities.variables(p, p.tree(name)) if finite else []
    if not finite or not over[0].args:
        return None
    if p.scope.by_name[over[0].name].member_of is not finite or over[0].op is Op.SLICE:
        raise p.error(f"This is not a member of {members.label(finite)}.", name)
    return _total(p, node, over)


def _total(p: Reader, node: Node, over: list[Expr]) -> Expr:
    body = p.read(node.inside)
    return Expr(Op.TOTAL, (body, build.group(*over)), body.shape, "sum")  # the name is for printing


def _op(node: Node) -> Op:
    return Op.SUM if node.text == r"\sum" else Op.PRODUCT


def _body(p: Reader, node: Node, guards: list[Expr]) -> Expr:
    body = p.read(node.inside)
    if _op(node) is Op.PRODUCT and not body.shape.is_scalar:
        raise p.error_in(body, r"`\prod` is read only for scalars, whose order does not matter.")
    if not guards:
        return body
    neutral = build.zero(body.shape) if _op(node) is Op.SUM else build.number(1)
    return Expr(Op.CASES, (body, build.conjunction(*guards), neutral, build.TRUE), body.shape)


def _from(p: Reader, node: Node, name: range, lower: range) -> Expr:
    r"""`\sum_{k \ge 0}` runs as far as its uses allow, and to infinity if nothing limits it."""
    key, index, _ = binders.bound_name(p, name, SCALAR)
    first, uses = sets.limit(p, lower), p.indices.uses.setdefault(index.name, [])
    with p.binding(key, index, integer=True):
        members.as_number(p, index)
        body = _body(p, node, [])
    del p.indices.uses[index.name]
    if len(lasts := {last for _, last in uses} or {build.INFINITY}) > 1:
        raise p.error("The upper limit of this index is unclear. State it.", name)
    return Expr(_op(node), (body, index, first, lasts.pop()), body.shape)


def _restricted(p: Reader, node: Node, below: range, relation: int) -> Expr:
    r"""`\sum_{j \ne i}` and `\sum_{i < j}`. A second letter that is unknown is summed too."""
    left, right = range(below.start, relation), range(relation + 1, below.stop)
    other = p.source.at(right)
    is_new = len(other) == 1 and is_letter(other[0]) and not lookup.entry(p, Key(other[0]))
    if is_new and any(text == other[0] for text in p.texts[: node.part.start]):
        raise p.error(f"Declare `{other[0]}`, or give it a sum of its own.", right)
    return _inferred(p, node, [left, right] if is_new else [left], below)


def _inferred(p: Reader, node: Node, parts: list[range], guard: range | None = None) -> Expr:
    """An operator whose indices take their ranges from their uses."""
    if not parts:
        guards = [statements.condition(p, p.tree(guard))] if guard else []
        return _body(p, node, guards)
    key, index, outer = bound = binders.bound_name(p, parts[0], SCALAR, may_be_member=True)
    uses = p.indices.uses[index.name] = []
    with p.binding(key, index, integer=True, member_of=outer.member_of if outer else None):
        body = _inferred(p, node, parts[1:], guard)
    del p.indices.uses[index.name]
    if (
        outer
        and (outer.kind is Kind.VARIABLE or outer.member_of)
        and (stated := p.scope.stated_range(outer))
    ):
        uses, body = [stated], binders.seen_through(p, body, bound)
    uses = list(dict.fromkeys((p.sizing.fill(a), p.sizing.fill(b)) for a, b in uses))
    if len(uses) != 1 or not all(p.entry_of(n) for end in uses[0] for n in free_names(end)):
        name = p.source.quote(parts[0])
        raise p.error(
            f"The range of `{name}` is unclear. State it: `_{{{name}=1}}^{{n}}`.", _head(node)
        )
    return Expr(_op(node), (body, index, *uses[0]), body.shape)


OPERATORS: dict[str, Rule] = dict.fromkeys((r"\sum", r"\prod"), _big_operator)
