"""The normal form of an expression, put back into the user's own parts and names."""

from __future__ import annotations

from collections.abc import Iterator

from derive.repair.collect import collect, is_symmetric, length
from derive.repair.parts import ONE, negated, replace_all, terms, unsigned, written
from derive.tree import (
    Context,
    Expr,
    Op,
    Property,
    Variable,
    build,
    expand,
    free_names,
    substitute,
    walk,
)
from derive.tree.walk import transform
from derive.verdict.backends import simplify

_MOST_PARTS = 6  # of the user's, that are each tried
_STEPS = 60  # ways to collect one sum
_LONGEST = 400  # a normal form with more symbols is no answer for a person


def tidy(expr: Expr, context: Context, model: Expr | None = None) -> Expr | None:
    """A short form of `expr`. Sums, densities and defined names of `model` are kept whole."""
    plain = simplify(expand(expr), context)
    if plain is None or sum(1 for _ in walk(plain)) > _LONGEST:
        return None
    kept: dict[str, Expr] = {}
    if model is None:
        return transform(collect(plain, context, 0), _as_written)
    best = _finished(plain, context, kept)
    best = min(best, _unshifted(plain, context) or best, key=length)
    for part in _sums(model, context):
        name = f"u#{len(kept)}"
        if (folded := _in_terms_of(plain, part, name, context)) is not None:
            form = _finished(*folded, {**kept, name: part})
            if length(form) <= length(best):
                (plain, context), best, kept[name] = folded, form, part
    for part in _multipliers(model):
        if (rest := simplify(build.div(expand(expr), expand(part)), context)) is not None:
            whole = build.mul(part, collect(rest, context, _STEPS))
            best = min(best, _finished(whole, context, {}), key=length)
    return _with_names(best, model, context)


def _finished(plain: Expr, context: Context, kept: dict[str, Expr]) -> Expr:
    return substitute(transform(collect(plain, context, _STEPS), _as_written), kept)


def _as_written(node: Expr) -> Expr:
    """Usual forms for a derivative at a variable, a norm, and an inverse with two transposes."""
    if node.op is Op.AT and node.args[0].op is Op.DERIVATIVE:
        derivative, dummy, value = node.args
        if value.op is Op.SYMBOL and value.name not in free_names(derivative):
            return transform(derivative, lambda part: value if part == dummy else part)
    if node.op is Op.POWER and node.args[1].value * 2 == 1 and node.args[0].op is Op.POWER:
        base, exponent = node.args[0].args
        if base.op is Op.NORM and exponent.value == 2:
            return base
    if node.op is Op.TRANSPOSE and node.args[0].op is Op.INVERSE:
        matrix = node.args[0].args[0]
        return build.inverse(matrix.args[0]) if matrix.op is Op.TRANSPOSE else node
    inner = node.args[0] if node.op is Op.TRACE else node
    if inner.op is not Op.MUL or not node.shape.is_scalar or inner.args[0].shape.is_scalar:
        return node
    left, right = inner.args
    for a, b in ((left, right), (right, left)):
        if a.op is Op.TRANSPOSE and a.args[0] == b and (b.op is Op.ADD or "#" in b.name):
            return build.power(Expr(Op.NORM, (b,), name="2"), 2)
    return node


def _sums(model: Expr, context: Context) -> list[Expr]:
    """The model's sums, each normal variable at its mean, and a KL's difference of means."""
    means = {
        v.name: v.laws[0].distribution.args[0]
        for v in context.variables.values()
        if v.laws and not v.ranges and v.laws[0].distribution.name == "normal"
    }
    found = [
        substitute(expand(node), means) if free_names(node) & means.keys() else node
        for node in written(model)
        if expand(node).op is Op.ADD and node not in model.args[: 2 * (model.op is Op.RELATION)]
    ]
    for node in written(model):
        if node.op is Op.KL and node.args[0].name == node.args[2].name == "normal":
            found.append(build.sub(node.args[0].args[0], node.args[2].args[0]))
    closed = [
        part
        for part in dict.fromkeys(found)
        if free_names(part) <= {*context.variables, *context.functions}
    ]
    return sorted(closed, key=lambda part: part.op is not Op.DEFINED)[:_MOST_PARTS]


def _in_terms_of(
    plain: Expr, part: Expr, name: str, context: Context
) -> tuple[Expr, Context] | None:
    """Change variables: solve `name = part` for a term that is a plain symbol, and substitute."""
    whole = expand(part)
    for place, term in enumerate(summands := terms(whole)):
        pivot, others = unsigned(term), summands[:place] + summands[place + 1 :]
        variable = (
            context.variables.get(pivot.name) if pivot.op is Op.SYMBOL and not pivot.args else None
        )
        if variable is None or variable.integer or pivot.name not in free_names(plain):
            continue
        if any(pivot.name in free_names(other) for other in others):
            continue
        value = build.add(build.symbol(name, whole.shape), *map(negated, others))
        is_own_transpose = not whole.shape.is_scalar and is_symmetric(whole, context)
        properties = frozenset([Property.SYMMETRIC] if is_own_transpose else [])
        wider = context.declaring(Variable(name, whole.shape, properties=properties))
        changed = substitute(plain, {pivot.name: negated(value) if term.op is Op.NEG else value})
        folded = simplify(changed, wider)
        return None if folded is None else (folded, wider)
    return None


def _unshifted(plain: Expr, context: Context) -> Expr | None:
    """The normal form writes Γ(a) as Γ(a + 1) / a, and likewise ψ. This goes back."""
    frozen: dict[str, Expr] = {}

    def lower(node: Expr) -> Expr:
        if node.op is not Op.FUNCTION or node.name not in ("gamma", "digamma"):
            return node
        others = [term for term in terms(node.args[0]) if term != ONE]
        if len(others) in (0, len(terms(node.args[0]))):
            return node
        a = build.add(*others)
        call = node.with_args([a])
        name = next((n for n in frozen if frozen[n] == call), f"g#{len(frozen)}")
        frozen[name] = call
        if node.name == "gamma":
            return build.mul(a, build.symbol(name))
        return build.add(build.symbol(name), build.div(ONE, a))

    lowered = transform(plain, lower)
    gammas = (build.symbol(name) for name, call in frozen.items() if call.name == "gamma")
    wider = context.declaring(*map(Variable, frozen))
    wider = wider.assuming(*(build.relation(">", gamma, build.number(0)) for gamma in gammas))
    result = simplify(lowered, wider) if frozen else None
    return result and _finished(result, wider, frozen)


def _multipliers(model: Expr) -> Iterator[Expr]:
    """Parts that the normal form takes apart, but that come back as factors of a derivative."""
    for node in dict.fromkeys(written(model)):
        if node.op is Op.DERIVATIVE and expand(node.args[0]).op in (Op.PDF, Op.DETERMINANT):
            yield node.args[0]


def _with_names(form: Expr, model: Expr, context: Context) -> Expr:
    names: dict[Expr, Expr] = {}
    for node in dict.fromkeys(written(model)):
        if node.op is Op.DEFINED and length(node) < length(meaning := expand(node)):
            plain = simplify(meaning, context) or meaning
            names |= dict.fromkeys((meaning, plain, collect(plain, context, _STEPS)), node)
    return replace_all(
        form, {meaning: name for meaning, name in names.items() if meaning != form and meaning.args}
    )
