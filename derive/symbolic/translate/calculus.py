"""Translation rules for derivatives, sums, products, integrals and limits."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from derive.symbolic.form.cases import Case, decide_nonnegative, split_on
from derive.symbolic.form.derivative import by_entry
from derive.symbolic.form.facts import ABOVE, NULL
from derive.symbolic.form.linalg import determinant
from derive.symbolic.form.matrices import (
    ONLY,
    UNIT,
    Matrix,
    at,
    diagonal_matrix,
    enclosed,
    filled,
    from_entries,
    kept,
    scalar,
)
from derive.symbolic.form.poles import may_meet_zero, poles
from derive.symbolic.form.poly import ONE, ZERO, Head, Kind, Poly, Unsupported, as_poly, product
from derive.symbolic.form.scope import facts, fresh_name, index
from derive.symbolic.form.structure import diagonal_entry, spanned
from derive.symbolic.form.substitute import substitute
from derive.symbolic.form.sums import multiplied, summed
from derive.symbolic.moments.gaussian import over_all_space
from derive.symbolic.moments.integrals import Limit, integral, new_variable
from derive.symbolic.order.domain import hides_dependence
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import captures, contains, has_jumps
from derive.symbolic.rewrite.spectra import product_over_spectrum, spectral_sums
from derive.symbolic.translate.openness import nearby
from derive.symbolic.translate.translator import Rule, Translator
from derive.tree import Context, Expr, Op, Property, Variable, build, free_names, walk
from derive.tree.walk import SCOPES, varied

# Their entries are not free, so a derivative by one has no single meaning in the normal form.
TIED = {
    Property.SKEW_SYMMETRIC,
    Property.PERMUTATION,
    Property.LOWER_TRIANGULAR,
    Property.UPPER_TRIANGULAR,
}


_NEED_A_VARIABLE = {Op.DERIVATIVE, Op.LIMIT, Op.INTEGRAL, Op.SUM, Op.PRODUCT, Op.TOTAL}
# Their normal forms may use that a matrix is orthogonal, which it is not nearby.
_SPECTRAL = {Op.DETERMINANT, Op.PDF, Op.KL, Op.ENTROPY, Op.EIGENVALUE, Op.TOTAL}
_SPECTRAL |= {Op.MATRIX_POWER, Op.MATRIX_EXP}


def worked_out(matrix: Matrix) -> Matrix:
    """Evaluate now, so that a failure belongs to this node."""
    matrix = kept(matrix)
    for _ in matrix.entries():
        pass
    return matrix


def _varies_freely(variable: Expr, body: Expr) -> bool:
    """Whether the body's normal form holds near the variable's value, and not only at it."""
    name = (variable if variable.op is Op.SYMBOL else variable.args[0]).name
    known, ops = facts().properties.get(name, frozenset()), {node.op for node in walk(body)}
    if Property.ORTHOGONAL in known and (Property.DIAGONAL in known or ops & _SPECTRAL):
        return False
    return not known & TIED and name not in {*facts().pinned, *facts().choices}


def _around(to: Translator, derivative: Expr) -> Translator:
    """For the body, whose closed forms may use only what also holds near the variable's value."""
    names = frozenset({varied(derivative)})
    if not contains(derivative, SCOPES) or (context := nearby(to.context, names)) is to.context:
        return to
    return Translator(context, to.rules, to.bound, to, names, to.shared)


def _derivative(to: Translator, node: Expr) -> Matrix:
    body, variable = _around(to, node)(node.args[0]), to(node.args[1])
    if not _varies_freely(node.args[1], node.args[0]):
        raise Unsupported("a derivative by a variable with this structure")

    def slope(value: Poly, entry: Poly) -> Poly:
        """A diagonal variable's entry comes with a delta."""
        if not entry:
            return ZERO
        monomial = next(iter(entry.terms))
        targets = [atom for atom, _ in monomial if atom.kind is Kind.VARIABLE]
        if len(entry.terms) > 1 or len(targets) != 1:
            raise Unsupported("a derivative by something that is not a variable")
        return by_entry(value, targets[0]) * as_poly(
            tuple(f for f in monomial if f[0] not in targets)
        )

    if body.is_scalar and node.args[0].shape.is_scalar:
        return worked_out(variable.map(lambda entry: slope(body.scalar, entry)))
    if node.args[1].shape.is_scalar:
        return worked_out(body.map(lambda value: slope(value, variable.scalar)))
    values, by = (m if m.columns == UNIT else m.T for m in (kept(body), variable))
    return worked_out(
        from_entries(
            values.rows, by.rows, lambda r, c: slope(values.entry(r, ONLY), by.entry(c, ONLY))
        )
    )


def _forgetting(context: Context, variable: Variable) -> Context:
    """With this in the place of the variable of its name, and nothing assumed of it."""
    others = tuple(line for line in context.assumptions if variable.name not in free_names(line))
    return replace(context, assumptions=others).declaring(variable)


def at_value(to: Translator, variable: Expr, value: Matrix) -> Translator:
    """What is declared or assumed of a variable need not hold of a value that takes its place."""
    context = _forgetting(to.context, Variable(variable.name, variable.shape))
    return to.binding({variable.name: value}, context)


def _unknown(
    to: Translator, variable: Expr, properties: frozenset[Property] = frozenset()
) -> tuple[Translator, Head]:
    """A translator in which a bound variable is a new one of the normal form."""
    new = Variable(fresh_name(), variable.shape, properties=properties)
    context = _forgetting(to.context, replace(new, name=variable.name))
    head = Translator(context.declaring(new), to.rules, to.bound).head(new.name, new.shape)
    facts().free |= {head.name}
    facts().properties = {**facts().properties, new.name: properties}
    return to.binding({variable.name: to.tensor(head, variable.shape)}, context), head


def _at(to: Translator, node: Expr) -> Matrix:
    body, variable, value = node.args[0], node.args[1], to(node.args[2])
    declared = to.context.variables.get(variable.name)
    if declared and hides_dependence(body, variable, Signs(to.context)):
        raise Unsupported("a value for a parameter of a law")
    if captures(body, node.args[2], to.context):
        raise Unsupported("a value that a mean would run over")
    if not any(n.op in _NEED_A_VARIABLE for n in walk(body)):
        return at_value(to, variable, value)(body)
    known = declared.properties if declared else frozenset()
    is_lopsided = Property.SYMMETRIC in known and enclosed(value.T) != enclosed(value)
    is_full = Property.DIAGONAL in known and not diagonal_entry(enclosed(value))
    if known & TIED or is_lopsided or is_full:
        raise Unsupported("a structured variable at another value")
    # Only these two change a gradient. The others need not hold of the value.
    inner, head = _unknown(to, variable, known & {Property.SYMMETRIC, Property.DIAGONAL})

    def entry(args: tuple[Poly, ...]) -> Poly:
        places = iter(args * 2 if head.diagonal else args)
        row, column = (next(places) if side.fixed != 1 else ONE for side in variable.shape)
        return value.entry(at(value.rows, row), at(value.columns, column))

    return worked_out(inner(body).map(lambda poly: substitute(poly, {head.name: entry})))


def running(to: Translator, variable: Expr, first: Expr, last: Expr) -> tuple[Translator, Poly]:
    """A translator in which the variable is a new index over this range."""
    i = index(to.scalar(last), to.scalar(first))
    context = to.context.declaring(Variable(variable.name, integer=True)).assuming(
        build.relation(">=", variable, first), build.relation("<=", variable, last)
    )
    return to.binding({variable.name: scalar(i)}, context), i


def _array(to: Translator, node: Expr) -> Matrix:
    inner, places = to, []
    for variable, side in zip(node.args[1].args, node.shape, strict=True):
        inner, i = running(inner, variable, build.number(1), build.size(side))
        places.append(i.name)
    general = inner.scalar(node.args[0])
    return worked_out(
        from_entries(
            *to.spaces(node.shape),
            lambda r, c: substitute(general, {places[0]: r.flat, places[1]: c.flat}),
        )
    )


def _is_infinite(node: Expr) -> bool:
    return build.INFINITY in walk(node)


def _refuse_averaged_ends(to: Translator, node: Expr) -> None:
    if captures(node.args[0], build.group(*node.args[2:]), to.context):
        raise Unsupported("an end that a mean in the body runs over")


def _repeated(to: Translator, node: Expr) -> Matrix:
    _refuse_averaged_ends(to, node)
    first, last = node.args[2:]
    if _is_infinite(first) or _is_infinite(last):
        return _closed_form(to, node)
    count = to.scalar(last) - to.scalar(first) + 1
    if not facts().is_whole(count):
        raise Unsupported("limits that may not be whole")
    if facts().sign(count) == NULL or not decide_nonnegative(count):
        return filled(*to.spaces(node.shape), ZERO if node.op is Op.SUM else ONE)
    if facts().positive(count):
        return _over_terms(to, node, count)
    with to.supposing():
        if _needs_a_term(node, count, to):
            split_on(Case(count, ABOVE), Case(count, NULL, scalar(count)))
        return _over_terms(to, node, count)


def _over_terms(to: Translator, node: Expr, count: Poly) -> Matrix:
    body, variable, first, last = node.args
    if any(
        n.op is Op.FUNCTION and n.name == "binomial" and variable.name in free_names(n)
        for n in walk(body)
    ):
        with suppress(Unsupported):
            return _closed_form(to, node)
    inner, i = running(to, variable, first, last)
    if node.op is Op.SUM:
        return worked_out(inner(body).map(lambda entry: spectral_sums(summed(entry, [i]))))
    factor = inner.scalar(body)
    if isinstance(count.value, int) and count.value <= 32:
        values = (substitute(factor, {i.name: i.args[0] + k}) for k in range(count.value))
        return scalar(product(values))
    if (found := product_over_spectrum(factor, i)) is not None:
        return scalar(found)
    if i.args[0] == ONE and facts().positive(count) and not facts().may_divide_by(factor):
        with suppress(Unsupported):
            return scalar(multiplied(factor, i))
        return scalar(determinant(diagonal_matrix(spanned(factor, (i,), ()))))
    return scalar(multiplied(factor, i))


def _needs_a_term(node: Expr, count: Poly, to: Translator) -> bool:
    """Whether a sum's normal form could assume, of an empty sum, what only its terms need."""
    body, variable, first, last = node.args
    inner, i = running(to, variable, first, last)
    inverted = (n.args[0] for n in walk(body) if n.op is Op.INVERSE)
    if count.names <= facts().parameters and not all(
        map(Signs(inner.context).invertible, inverted)
    ):
        return True
    found = (pole for entry, _, _ in inner(body).entries() for pole in poles(entry))
    return any(i.name not in pole.names and may_meet_zero(pole, count) for pole in found)


def _closed_form(to: Translator, node: Expr) -> Matrix:
    from derive.symbolic import analysis

    if (found := analysis.closed_form(node, to.context)) is None:
        raise Unsupported("no closed form")
    return to(found)


def _integral(to: Translator, node: Expr) -> Matrix:
    _refuse_averaged_ends(to, node)
    body, variable, lower, upper = node.args
    try:
        ends = [None if _is_infinite(end) else to.scalar(end) for end in (lower, upper)]
        if lower == build.INFINITY or (ends[1] is None and upper != build.INFINITY):
            raise Unsupported("a reversed infinite integral")
        if ends[0] is None or ends[1] is None or decide_nonnegative(ends[1] - ends[0]):
            return _integrated(to, body, variable, *ends)
        return -_integrated(to, body, variable, ends[1], ends[0])
    except Unsupported:
        return _closed_form(to, node)


def _integrated(to: Translator, body: Expr, variable: Expr, lower: Limit, upper: Limit) -> Matrix:
    width = ONE if lower is None or upper is None else upper - lower
    if not facts().positive(width):
        fixed = (node for node in walk(body) if variable.name not in free_names(node))
        if any(has_jumps(node) and free_names(node) & width.names for node in fixed):
            raise Unsupported("an integrand that may jump where its range closes")
    with to.supposing(is_reached=facts().positive(width)):
        x, context = new_variable(lower, upper), to.context.declaring(Variable(variable.name))
        inner = to.binding({variable.name: scalar(x)}, context)
        return worked_out(inner(body).map(lambda entry: integral(entry, x, lower, upper)))


def _total(to: Translator, node: Expr) -> Matrix:
    body, over = node.args
    if len(over.args) > 1:
        others = node.with_args((body, build.group(*over.args[1:])))
        return _total(to, node.with_args((others, build.group(over.args[0]))))
    (variable,) = over.args
    declared = to.context.variables.get(variable.name, Variable(variable.name))
    restricted = any(variable.name in free_names(a) for a in to.context.assumptions)
    if restricted or variable.args or declared.integer or declared.random or declared.properties:
        raise Unsupported("a total over this variable")
    if any(n.op is Op.DENSITY for n in walk(body)):
        raise Unsupported("a total over this variable")
    if variable.shape.is_scalar:
        ends = (build.neg(build.INFINITY), build.INFINITY)
        return to(Expr(Op.INTEGRAL, (body, variable, *ends), node.shape))
    inner, head = _unknown(to, variable)
    return worked_out(inner(body).map(lambda entry: over_all_space(entry, head)))


RULES: dict[Op, Rule] = {
    Op.DERIVATIVE: _derivative,
    Op.AT: _at,
    Op.ARRAY: _array,
    Op.SUM: _repeated,
    Op.PRODUCT: _repeated,
    Op.INTEGRAL: _integral,
    Op.TOTAL: _total,
    Op.LIMIT: _closed_form,
}
