"""The range of each variable that a density is of, or that a total runs over."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from derive.symbolic.form.poly import Poly, Unsupported
from derive.symbolic.form.scope import facts
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import is_call
from derive.symbolic.probability.lines import has_density
from derive.symbolic.probability.runs import Run
from derive.symbolic.probability.variables import Domain
from derive.symbolic.translate.translator import Translator
from derive.tree import Context, Expr, Op, Variable, build, free_names, walk
from derive.tree.laws import LAWS
from derive.tree.linear import constant
from derive.tree.means import TOTALS


def ranging_names(texts: Iterable[Expr], context: Context) -> frozenset[str]:
    lists = [part for line in context.densities for part in line.head.args[:2]]
    lists += [node.args[1] for text in texts for node in walk(text) if node.op in TOTALS]
    return frozenset(item.name for part in lists for item in part.args) & set(context.variables)


def bound_of(clause: Expr, names: frozenset[str], context: Context) -> tuple[str, str, Expr] | None:
    """The variable, the relation and the end, if the clause bounds every member of one of them."""
    spans = []
    while clause.op is Op.FOR_ALL:
        spans.append(clause.args[1:])
        clause = clause.args[0]
    if clause.op is not Op.RELATION or clause.name[0] not in "<>":
        return None
    turned = clause.name.translate(str.maketrans("<>", "><"))
    for (own, end), relation in ((clause.args, clause.name), (clause.args[::-1], turned)):
        entries = []
        if own.op is Op.ENTRY and own.args[2] == build.number(1):
            own, i, one = own.args
            entries = [(i, one, build.size(own.shape.rows))]
        if own.op is Op.SYMBOL and own.name in names and names.isdisjoint(free_names(end)):
            ranges = context.variables[own.name].ranges
            declared = [(i, r.first, r.last) for i, r in zip(own.args, ranges, strict=True)]
            is_whole = spans == declared + entries and own.shape.columns.fixed == 1
            if is_whole and all(i.name not in free_names(end) for i, _, _ in spans):
                return own.name, relation, end
    return None


def divides_by_no_mass(mean: Expr, to: Translator) -> bool:
    """Whether a mean's body may divide by its weight at an outcome that the weight rules out."""
    context = to.context
    signs, weights = Signs(context), _nodes_behind(mean.args[2], context)
    chances = (n.args[-1] for n in weights if n.op is Op.DISTRIBUTION and LAWS[n.name].has_chances)
    doubtful = [p for p in chances if not _is_interior(p, signs)]
    names = frozenset[str]().union(*map(free_names, doubtful))
    names = names.union(*(free_names(a) for a in context.assumptions if names & free_names(a)))
    if not facts().nonzero(to.scalar(mean.args[2])):  # as outside a named law's support
        names |= {item.name for item in mean.args[1].args}
    parts = (n for d in _divisors(mean.args[0]) for n in _nodes_behind(d, context))
    return bool(names) and any(part.op is Op.SYMBOL and part.name in names for part in parts)


def _nodes_behind(expr: Expr, context: Context) -> list[Expr]:
    """The nodes of an expression, and of the definitions of the densities that it leads to."""
    nodes, pending = list(walk(expr)), [line for line in context.densities if line.definition]
    while line := next((d for d in pending if any(n.name == d.head.name for n in nodes)), None):
        pending.remove(line)
        nodes += walk(line.definition or expr)
    return nodes


def _is_interior(chance: Expr, signs: Signs) -> bool:
    is_below = not chance.shape.is_scalar or signs.at_least(build.number(1), chance, strict=True)
    return is_below and signs.positive(chance)


def _divisors(expr: Expr) -> Iterator[Expr]:
    """Outside logarithms, since p log p tends to 0, unless an exponential undoes them."""
    if is_call(expr, "exp"):
        yield from (node for node in walk(expr) if is_call(node, "log"))
    if expr.op is Op.DIV or (expr.op is Op.POWER and (constant(expr.args[1]) or -1) < 0):
        yield expr.args[expr.op is Op.DIV]
    if not is_call(expr, "log"):
        yield from (divisor for arg in expr.args for divisor in _divisors(arg))


def domain_of(variable: Variable, names: frozenset[str], to: Translator) -> Domain:
    if len(variable.ranges) > 1 or (variable.integer and not variable.shape.is_scalar):
        raise Unsupported("a density of this kind of variable")
    ends: dict[str, Poly] = {}
    for clause in to.context.assumptions:
        if variable.name in free_names(clause) and not has_density(clause):
            if not (bound := bound_of(clause, names, to.context)):
                raise Unsupported("a range that is not an interval")
            side, end = bound[1][0], to.scalar(bound[2])
            if variable.integer and not facts().is_whole(end):
                raise Unsupported("a range whose end may not be whole")
            if variable.integer and "=" not in bound[1]:
                end += 1 if side == ">" else -1
            if side in ends:
                inward = (end - ends[side]) * (1 if side == ">" else -1)
                if not facts().nonnegative(inward) and not facts().nonnegative(-inward):
                    raise Unsupported("a range with two ends on one side")
                end = end if facts().nonnegative(inward) else ends[side]
            ends[side] = end
    span = [to.scalar(end) for r in variable.ranges for end in (r.first, r.last)]
    members = Run(variable.name, *span)
    return Domain(
        members, bool(span), variable.integer, ends.get(">"), ends.get("<"), variable.shape
    )
