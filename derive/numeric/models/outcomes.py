"""A finite joint law of the arbitrary random variables, and expectations under it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from flint import fmpq

from derive.evidence import Shown
from derive.numeric.evaluate import (
    Key,
    Scope,
    Undefined,
    Unsupported,
    Value,
    declared_draw,
    divide,
    multiply,
    relate,
    subtract,
    total,
    transpose,
)
from derive.numeric.models.keys import label, name_of, shown, symbol_of
from derive.tree import Context, Expr, Op, build, free_names
from derive.tree.means import MOMENTS
from derive.tree.walk import bound_variables

Row = tuple[Value, dict[Key, Value]]  # a probability, and the value of each variable
_AT_ONE_OUTCOME = "named laws only"


class Outcomes:
    def __init__(self, rows: Sequence[Row], context: Context) -> None:
        self.rows, self.context = rows, context
        self.keys = list(rows[0][1])
        self._names = frozenset(map(name_of, self.keys))
        self._named = frozenset(v.name for v in context.variables.values() if v.laws)
        self._marginals: dict[tuple[Key, ...], list[Row]] = {}

    @cached_property
    def _tags(self) -> list[dict[Key, str]]:
        return [{key: str(value) for key, value in values.items()} for _, values in self.rows]

    def marginal(self, keys: Iterable[Key]) -> list[Row]:
        wanted = set(keys)
        kept = tuple(key for key in self.keys if key in wanted)
        if kept not in self._marginals:
            rows: dict[tuple[str, ...], Row] = {}
            for (mass, values), tags in zip(self.rows, self._tags, strict=True):
                tag = tuple(tags[key] for key in kept)
                before = rows[tag][0] if tag in rows else 0
                rows[tag] = before + mass, {key: values[key] for key in kept}
            self._marginals[kept] = list(rows.values())
        return self._marginals[kept]

    def mentioned(
        self, expr: Expr, scope: Scope, free: bool = False, bound: frozenset[str] = frozenset()
    ) -> Iterator[Key]:
        """The variables that `expr` may depend on; if `free`, not those that it averages out."""
        names = free_names(expr)
        if not names & (self._names | self._named):
            return
        if expr.op in (Op.SYMBOL, Op.SLICE):
            if expr.name in self._named:  # its parameters may hold any of them
                laws = self.context.variables[expr.name].laws
                is_mixed = any(
                    free_names(w.distribution) & (self._names | self._named) for w in laws
                )
                yield from self.keys if is_mixed else ()
            elif names & (bound | self._names) - {expr.name}:
                yield from (key for key in self.keys if name_of(key) == expr.name)
            elif expr.name in self._names:
                yield from scope.keys(expr)
        args = conditions_of(expr) if free and expr.op in MOMENTS else expr.args
        for arg in args:
            inner = bound | {variable.name for variable in bound_variables(expr)}
            yield from self.mentioned(arg, scope, free, inner)

    def scopes(self, statement: Expr, scope: Scope) -> list[Scope]:
        keys = list(self.mentioned(statement, scope, free=True))
        return [scope.binding(values) for _, values in self.marginal(keys)] if keys else [scope]

    def value(self, node: Expr, scope: Scope) -> Value | None:
        if node.name == _AT_ONE_OUTCOME or not (keys := list(self.mentioned(node, scope))):
            return None
        conditions = conditions_of(node)
        named = [c for c in conditions if free_names(c) & self._named]
        rows = [(mass, scope.binding(values)) for mass, values in self.marginal(keys)]
        for condition in (c for c in conditions if c not in named):
            rows = [row for row in rows if self._agree(condition, row[1], scope)]
        if not rows:
            raise Undefined("the condition has probability zero")
        if named:
            rows = [(multiply(m, self._likelihood(named, inner)), inner) for m, inner in rows]

        def mean(body: Expr, op: Op = Op.EXPECTATION) -> Value:
            terms = [
                multiply(mass, self._given_all(body, op, named, inner)) for mass, inner in rows
            ]
            return divide(total(terms), total([mass for mass, _ in rows]))

        if node.op is not Op.COVARIANCE:
            return mean(node.args[0], node.op)
        a, b = node.args[:2]
        both = mean(build.mul(a, build.transpose(b)))
        return subtract(both, multiply(mean(a), transpose(mean(b))))

    def _agree(self, condition: Expr, outcome: Scope, actual: Scope) -> bool:
        if condition.op >= Op.RELATION:  # an event
            return _certain(outcome.truth(condition))
        is_plain = condition.op in (Op.SLICE, Op.SYMBOL)
        keys = actual.keys(condition) if is_plain else self.mentioned(condition, actual)
        if (is_same := all(outcome.lookup(k) == actual.lookup(k) for k in keys)) or is_plain:
            return is_same
        if (equal := relate("=", outcome.value(condition), actual.value(condition))) is None:
            actual.ledger.estimate()
        return equal is not False

    def _likelihood(self, conditions: Sequence[Expr], scope: Scope) -> Value:
        """The density of the named variables that are conditioned on, at one outcome."""
        if any(c.op not in (Op.SYMBOL, Op.SLICE) for c in conditions):
            raise Unsupported("an arbitrary variable is conditioned on a function of named ones")
        result: Value = fmpq(1)
        for key in dict.fromkeys(scope.keys(build.group(*conditions))):
            draw = declared_draw(self.context.variables[name_of(key)], key, scope)
            if draw is None or free_names(draw.distribution) & self._named:
                raise Unsupported("an arbitrary variable is conditioned on a chain of named ones")
            pdf = Expr(Op.PDF, (symbol_of(key, self.context), draw.distribution))
            result = multiply(result, scope.binding(draw.indices).value(pdf))
        return result

    def _given_all(self, body: Expr, op: Op, named: Sequence[Expr], scope: Scope) -> Value:
        """The expectation or probability at one outcome, over the named laws that are left."""
        if free_names(body) & self._named:
            return scope.value(Expr(op, (body, *named), body.shape, _AT_ONE_OUTCOME))
        if op is Op.EXPECTATION:
            return scope.value(body)
        return fmpq(int(_certain(scope.truth(body))))

    def describe(self) -> dict[str, Shown]:
        table: dict[str, Shown] = {}
        for mass, values in self.marginal(self.keys):
            event = ", ".join(f"{label(key)} = {shown(value)}" for key, value in values.items())
            table[f"Pr[{event}]"] = str(mass)
        return {"joint law": table}


def conditions_of(node: Expr) -> tuple[Expr, ...]:
    return node.args[2 if node.op is Op.COVARIANCE else 1 :]


def _certain(truth: bool | None) -> bool:
    if truth is None:
        raise Unsupported("an event is too close to call")
    return truth
