"""The truth of statements about laws: `a | c ~ D`, and independence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, product

from flint import arb, fmpq, fmpq_mat

from derive.numeric.evaluate import (
    Key,
    NoValue,
    Point,
    Scope,
    Undefined,
    Unsupported,
    Value,
    declared_draw,
    entries,
    is_exact,
    multiply,
    precision,
    relate,
    sign,
)
from derive.numeric.models.keys import keys_of, name_of, symbol_of
from derive.numeric.models.outcomes import Outcomes
from derive.tree import Context, Expr, Law, Op, Variable, build, free_names
from derive.tree.laws import DISCRETE, LAWS, Region, support

HIGHEST_MOMENT = 4


def is_distributed(statement: Expr, scope: Scope) -> bool | None:
    subject, law, *conditions = statement.args
    context = scope.point.context
    # A random parameter that the statement does not condition on can only be meant as given.
    stated = frozenset[str]().union(*map(free_names, conditions))
    for name in sorted(_random_names(law, context) - stated):
        if name in free_names(subject):
            return None
        conditions += [symbol_of(key, context) for key in keys_of(name, scope)]
    try:
        return _by_density(subject, law, conditions, scope)
    except NoValue:
        if LAWS[law.name].tail_index is None or not law.shape.is_scalar:
            return _by_moments(subject, law, conditions, scope)
    with suppress(Undefined):  # a moment may be infinite
        return _by_moments(subject, law, conditions, scope)
    return _by_chances(subject, law, conditions, scope)


def _random_names(expr: Expr, context: Context) -> set[str]:
    return {n for n in free_names(expr) if n in context.variables and context.variables[n].random}


def _by_density(subject: Expr, law: Expr, conditions: Sequence[Expr], scope: Scope) -> bool:
    """Bayes' rule: the joint density, as a function of the subject, is a multiple of the law's."""
    context = scope.point.context
    if subject.op is not Op.SYMBOL or any(c.op not in (Op.SYMBOL, Op.SLICE) for c in conditions):
        raise Unsupported("not a variable")
    own = scope.key(subject)
    keys = list(dict.fromkeys([own, *scope.keys(build.group(*conditions))]))
    draws = {key: declared_draw(context.variables[name_of(key)], key, scope) for key in keys}
    laws = {key: draw for key, draw in draws.items() if draw}
    if len(laws) < len(keys):
        raise Unsupported("no named law")
    parents = {name for law, _ in laws.values() for name in _random_names(law, context)}
    if not {key for name in parents for key in keys_of(name, scope)} <= set(keys):
        raise Unsupported("a variable would have to be integrated out")
    prior = laws[own][0]
    if own in scope.keys(build.group(*conditions)) or _kind(prior) != _kind(law):
        raise Unsupported("the densities are not comparable")

    def densities(value: Value) -> tuple[Value, Value]:
        inner = scope.binding({own: value})
        together: Value = fmpq(1)
        for key, (distribution, indices) in laws.items():
            if sign(together) != 0:  # outside the prior's support, the children have no law
                pdf = Expr(Op.PDF, (symbol_of(key, context), distribution))
                together = multiply(together, inner.binding(indices).value(pdf))
        return together, inner.value(Expr(Op.PDF, (subject, law)))

    pairs = [densities(value) for value in _trial_values(prior, scope)]
    with precision(scope.bits):
        for (a, b), (c, d) in combinations(pairs, 2):
            if relate("=", multiply(a, d), multiply(b, c)) is False:
                return False
    if sum(sign(a) == sign(b) == 1 for a, b in pairs) < 2:
        raise Unsupported("too few values in the support")
    return True


def _kind(law: Expr) -> tuple[bool, Region]:
    return law.name in DISCRETE, LAWS[law.name].region


def _trial_values(law: Expr, scope: Scope) -> list[Value]:
    region = LAWS[law.name].region
    if region is Region.COUNTS:
        raise Unsupported("no trial values for a vector of counts")
    if law.name in DISCRETE:
        return list(map(fmpq, range(5)))
    seeds = [fmpq(n, 97) for n in (13, 41, 83, 151, 389, -59)]
    if law.shape.is_scalar:
        return seeds
    rows, columns = map(scope.size, law.shape)
    lists = [[seeds[(i + i * j + j) % 5] for i in range(rows * columns)] for j in range(4)]
    arrays = [fmpq_mat(rows, columns, items) for items in lists]
    if region is Region.DEFINITE:
        ridge = fmpq_mat(rows, rows, [int(i == j) for i in range(rows) for j in range(rows)])
        return [a * a.transpose() + ridge for a in arrays]
    return [a / sum(a.entries()) if region is Region.SIMPLEX else a for a in arrays]


def _projected(expr: Expr, scope: Scope, turn: int = 0) -> Expr:
    """A scalar that mixes all entries, with weights that no claim is likely to be blind to."""
    if expr.shape.is_scalar:
        return expr
    places = product(*(range(1, scope.size(size) + 1) for size in expr.shape))
    return build.add(
        *(
            build.mul(
                build.number(Fraction(7 + 13 * n * n, 11 + turn + 2 * n)),
                Expr(Op.ENTRY, (expr, *map(build.number, place))),
            )
            for n, place in enumerate(places)
        )
    )


def _by_moments(subject: Expr, law: Expr, conditions: Sequence[Expr], scope: Scope) -> bool | None:
    compared = 0
    with precision(scope.bits):
        try:
            for order, expected in enumerate(_moments(law, scope), 1):
                body = build.power(_projected(subject, scope), order)
                found = scope.value(Expr(Op.EXPECTATION, (body, *conditions)))
                if relate("=", found, expected) is False:
                    return False
                compared = order
        except Unsupported:
            if not compared:
                raise
    return True if compared == HIGHEST_MOMENT else None


def _moments(law: Expr, scope: Scope) -> Iterator[Value]:
    if law.name == "normal":  # by formula, so that a variance that is no variance is refuted too
        mean = scope.value(_projected(law.args[0], scope))
        variance = _quadratic_form(law.args[1], scope)
        before, moment = fmpq(1), mean
        for order in range(1, HIGHEST_MOMENT + 1):
            yield moment
            before, moment = moment, mean * moment + order * variance * before
        return
    draw, alone = _alone(law, scope)
    for order in range(1, HIGHEST_MOMENT + 1):
        yield alone.value(Expr(Op.EXPECTATION, (build.power(_projected(draw, scope), order),)))


def _alone(law: Expr, scope: Scope) -> tuple[Expr, Scope]:
    """A new variable with this law, and a scope that has nothing else."""
    parameters = [build.symbol(f"#{n}", arg.shape) for n, arg in enumerate(law.args)]
    values: dict[Key, Value] = {
        n: scope.lookup(n) for p in (law, *law.args) for n in p.shape.letters
    }
    values |= {p.name: scope.value(arg) for p, arg in zip(parameters, law.args, strict=True)}
    draw = Variable("#draw", law.shape, random=True, laws=(Law(law.with_args(parameters)),))
    declared = (Variable(parameter.name, parameter.shape) for parameter in parameters)
    alone = Scope(Point(Context().declaring(draw, *declared), values), scope.bits)
    return build.symbol(draw.name, law.shape), alone


def _by_chances(subject: Expr, law: Expr, conditions: Sequence[Expr], scope: Scope) -> bool | None:
    """For a law that may have no moments: the distribution function, at a few places."""
    draw, alone = _alone(law, scope)
    low = support(law)[0]
    with precision(scope.bits):
        start = fmpq(0) if low is None else scope.value(low)
        for step in (fmpq(41, 97), fmpq(151, 97), fmpq(-59 if low is None else 389, 97)):
            limit = build.symbol("#limit")
            found, expected = (
                inner.binding({limit.name: start + step}).value(
                    Expr(Op.PROBABILITY, (build.relation("<=", x, limit), *given))
                )
                for x, given, inner in ((subject, conditions, scope), (draw, (), alone))
            )
            if relate("=", found, expected) is False:
                return False
    return True


def _quadratic_form(covariance: Expr, scope: Scope) -> Value:
    """The variance of the projection of a vector with this covariance."""
    if covariance.shape.is_scalar:
        return scope.value(covariance)
    size = scope.size(covariance.shape.rows)
    weights = [fmpq(7 + 13 * n * n, 11 + 2 * n) for n in range(size)]
    pairs = zip(entries(scope.value(covariance)), product(weights, repeat=2), strict=True)
    return sum(entry * a * b for entry, (a, b) in pairs)


def are_independent(statement: Expr, scope: Scope, outcomes: Outcomes | None) -> bool | None:
    context = scope.point.context
    if outcomes and not any(context.variables[n].laws for n in _random_names(statement, context)):
        return _factorises(statement, scope, outcomes)
    # Independent variables have uncorrelated powers.
    mixes = []
    for group in statement.args[:2]:
        items = [part for item in group.args for part in _items(item, scope)]
        weighted = (
            build.mul(build.number(Fraction(3 + n, 3 + 7 * n)), _projected(item, scope, n))
            for n, item in enumerate(items)
        )
        mixes.append(build.add(*weighted) if items else build.number(0))
    for orders in ((1, 1), (1, 2), (2, 1), (2, 2)):
        powers = (build.power(mix, order) for mix, order in zip(mixes, orders, strict=True))
        covariance = scope.value(Expr(Op.COVARIANCE, (*powers, *statement.args[2].args)))
        if sign(covariance) in (-1, 1):
            return False
    return True


def _items(item: Expr, scope: Scope) -> list[Expr]:
    if item.op is not Op.SLICE:
        return [item]
    return [symbol_of(key, scope.point.context) for key in scope.keys(item)]


def _tag(number: Value) -> str:
    """Equal numbers have equal tags, though their balls may differ. So may close numbers."""
    if is_exact(number):
        number = arb(number)
    return "0" if number.contains(0) else f"{float(number):.12e}"


def _factorises(statement: Expr, scope: Scope, outcomes: Outcomes) -> bool | None:
    groups = [[x for item in part.args for x in _items(item, scope)] for part in statement.args]
    masses: dict[tuple[str | None, ...], Value] = defaultdict(fmpq)
    conditions: dict[str, list[Value]] = {}
    for mass, values in outcomes.marginal(outcomes.mentioned(statement, scope)):
        inner = scope.binding(values)
        seen = [[x for item in group for x in entries(inner.value(item))] for group in groups]
        a, b, c = (str(list(map(_tag, numbers))) for numbers in seen)
        if not all(
            x is y or x == y
            for x, y in zip(conditions.setdefault(c, seen[2]), seen[2], strict=True)
        ):
            raise Unsupported("two values of a condition are too close to tell apart")
        for cell in ((a, b, c), (a, None, c), (None, b, c), (None, None, c)):
            masses[cell] += mass
    return all(
        mass * masses[None, None, c] == masses[a, None, c] * masses[None, b, c]
        for (a, b, c), mass in masses.items()
    )
