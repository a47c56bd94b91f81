"""Members of finite sets.

A set is the integers from 1 to its size. So that this never shows, `Reader.read` refuses a member,
and the few places where one may stand check its set here.
"""

from __future__ import annotations

from derive.latex.names import stem
from derive.read.names.entries import Entry, Kind
from derive.read.shapes.declarations import Declarations
from derive.read.shapes.reader import Reader
from derive.read.shapes.trees import bare, conjuncts
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.written import Key, Written
from derive.tree import Expr, Op, build, free_names, substitute, walk
from derive.tree.means import at_a_point, runs_over
from derive.tree.walk import transform


def named_set(p: Reader, text: Node | range) -> Entry | None:
    """The finite set that a text is the name of."""
    node = p.tree(text).unbraced
    key = Written.of(node).key if node.kind is Syntax.NAME else Key("")
    entry = p.scope.exact(key)
    if not entry or entry.kind is not Kind.SET or key in p.local:
        return None
    p.require(entry)
    return entry


def ends(finite: Entry) -> tuple[Expr, Expr]:
    return build.number(1), build.symbol(finite.name)


def facts(member: Expr, finite: Entry) -> list[Expr]:
    first, last = ends(finite)
    bounds = build.relation(">=", member, first), build.relation("<=", member, last)
    return [Expr(Op.HAS_PROPERTY, (member,), name="integer"), *bounds]


def label(finite: Entry) -> str:
    return f"`{finite.lines[0].head.latex}`"


def set_of(p: Reader, expr: Expr) -> Entry | None:
    if expr.op is Op.OPTIMIZER:
        limits = (f.args[1] for f in conjuncts(expr.args[2]) if f.name == "<=")
        sizes = (p.scope.by_name.get(end.name) for end in limits if end.span is None)
        found = next((size for size in sizes if size and size.kind is Kind.SET), None)
        return found if len(expr.args[1].args) == 1 else None
    entry = p.entry_of(expr.name) if expr.op is Op.SYMBOL else None
    return entry.member_of if entry else None


def as_number(p: Reader, expr: Expr) -> Expr:
    if expr.op is Op.SYMBOL and (entry := p.entry_of(expr.name)):
        if entry.member_of:
            message = f"`{p.quote(expr)}` is a member of {label(entry.member_of)}, and no number."
            raise p.error_in(expr, f"{message} Apply a function to it, or compare it with `=`.")
        p.indices.numbers.add(entry)
    return expr


def require(p: Reader, expr: Expr, finite: Entry) -> Expr:
    """Refuse all but a member of this set. An index that awaits its range becomes one."""
    if (entry := _awaiting(p, expr)) and not entry.member_of:
        entry.member_of = finite
    if (found := set_of(p, expr)) is not finite:
        what = f"a member of {label(found)}" if found else "not declared as one"
        message = f"A member of {label(finite)} must stand here, and `{p.quote(expr)}` is {what}."
        raise p.error_in(expr, message)
    p.indices.mark(expr)
    p.indices.note(expr, *ends(finite))
    return expr


def _awaiting(p: Reader, expr: Expr) -> Entry | None:
    entry = p.entry_of(expr.name) if expr.op is Op.SYMBOL and expr.name in p.indices.uses else None
    return None if entry in p.indices.numbers else entry


def is_argument(p: Reader, name: range, body: range) -> bool:
    """Whether a name stands by itself as an argument of a function on finite sets."""
    for start in (start for start in body[1:] if p.texts[start] == "(" and p.scope.has_sets):
        entry = p.scope.exact(Key(p.texts[start - 1]))
        pieces = p.source.split(range(start + 1, p.source.partner[start]), ",")
        if entry and entry.kind is Kind.FUNCTION and p.source.at(name) in map(p.source.at, pieces):
            p.require(entry)
            if entry.sets:
                return True
    return False


def fit(p: Reader, expr: Expr, finite: Entry | None) -> Expr:
    """A member of this set, or with no set a number."""
    return require(p, expr, finite) if finite else as_number(p, expr)


def compare(p: Reader, exprs: list[Expr]) -> None:
    """A member is compared only with others of its set."""
    finite = next(filter(None, (set_of(p, expr) for expr in exprs)), None)
    for expr in exprs:
        fit(p, expr, finite)


def check_index(p: Reader, index: Expr, first: Expr, last: Expr) -> None:
    """A member is an index only of what has one entry for each member of its set."""
    finite = p.scope.by_name.get(last.name) if first == build.number(1) else None
    if finite and finite.kind is Kind.SET and (set_of(p, index) or _awaiting(p, index)):
        require(p, index, finite)
    else:
        as_number(p, index)


def at_other_members(p: Reader, body: Expr, values: dict[str, Expr]) -> Expr:
    """A density in a definition keeps its variable's name, and is evaluated at the argument."""
    densities = (node for node in walk(body) if node.op is Op.DENSITY)
    items = [item for node in densities for side in node.args[:2] for item in side.args]
    for item in dict.fromkeys(items):
        value = values.get(item.name, item)
        if set_of(p, value) and (value.args or stem(value.name) != stem(item.name)):
            body = Expr(Op.AT, (body, item, item), body.shape)
    return body


def with_totals(p: Reader, statement: Expr) -> Expr:
    """Let what runs over a density's member variable run over it by its declared name.

    That is the form in which the back ends know sums and means against a density.
    """

    scope = p.scope

    def renamed(node: Expr) -> Expr:
        if node.op is Op.SUM and _is_weighted(node) and (name := _declared(scope, node.args[1])):
            body, index = node.args[:2]
            if _is_free_for(body, index, name):
                own = build.symbol(name)
                parts = substitute(body, {index.name: own}), build.group(own)
                return Expr(Op.TOTAL, parts, node.shape, "sum", span=node.span)
        for index in node.args[1].args if runs_over(node) else ():
            if name := _declared(scope, index):
                if not _is_free_for(node, index, name):
                    raise p.error_in(node, f"`{name}` has two meanings here. Rename one.")
                node = substitute(node, {index.name: build.symbol(name)})
        return node

    return transform(statement, renamed) if scope.has_sets and scope.has_densities else statement


def _is_weighted(total: Expr) -> bool:
    densities = (node for node in walk(bare(total.args[0])) if node.op is Op.DENSITY)
    return any(total.args[1] in side.args for node in densities for side in node.args[:2])


def _declared(scope: Declarations, index: Expr) -> str | None:
    name, mark, _ = index.name.partition("#")
    entry = scope.by_name.get(name)
    return name if mark and entry and entry.member_of else None


def _is_free_for(body: Expr, index: Expr, name: str) -> bool:
    """Whether the index can take the declared name with neither capturing the other."""
    totals = (node for node in walk(body) if name in runs_over(node))
    return name not in at_a_point(body) and all(index.name not in free_names(t) for t in totals)
