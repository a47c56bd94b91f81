"""Definite integrals of scalars."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import sympy

from derive.symbolic.analysis.bridge import Bridge, Formula
from derive.symbolic.analysis.budget import bounded
from derive.symbolic.analysis.checks import holds, if_defined
from derive.symbolic.analysis.identities import is_zero
from derive.symbolic.analysis.limits import Approach, value_of
from derive.symbolic.analysis.paths import end_sign, interiors, is_before
from derive.symbolic.analysis.tables import from_tables
from derive.symbolic.order import core
from derive.symbolic.order.domain import Grade, hides_dependence, regularity
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import ZERO, at_least, is_call, minus, positive, with_abs
from derive.tree import Context, Expr, Op, build, free_names, substitute, walk
from derive.tree.build import add, div, neg, sub
from derive.tree.linear import linear
from derive.tree.walk import transform

_MOST_SPLITS = 3


class Integral:
    def __init__(self, body: Expr, x: Expr, lower: Expr, upper: Expr, signs: Signs) -> None:
        self.body, self.x, self.lower, self.upper, self.signs = body, x, lower, upper, signs
        self.bridge = Bridge(signs, x)

    def varies(self, expr: Expr) -> bool:
        return self.x.name in free_names(expr)

    def interiors(self) -> list[Signs]:
        return interiors(self.x, self.lower, self.upper, self.signs)

    def value(self, splits: int = _MOST_SPLITS) -> Expr | None:
        kinks = (n for n in walk(self.body) if is_call(n, "abs") and self.varies(n))
        if kink := next(kinks, None):
            return self._around(kink, splits - 1) if splits else None
        return self._gaussian() or self._by_antiderivative(splits) or self._from_tables()

    def _around(self, kink: Expr, splits: int) -> Expr | None:
        """Cut the range where an absolute value of a linear function turns."""
        inner = kink.args[0]

        def piece(side: Expr, lower: Expr, upper: Expr) -> Expr | None:
            body = transform(self.body, lambda node: side if node == kink else node)
            return Integral(body, self.x, lower, upper, self.signs).value(splits)

        for side in (inner, neg(inner)):
            if all(holds(at_least(side), inside) for inside in self.interiors()):
                return piece(side, self.lower, self.upper)
        rate = core.normal(core.derivative(inner, self.x), self.signs)
        if self.varies(rate) or not (self.signs.positive(rate) or self.signs.positive(neg(rate))):
            return None
        corner = core.normal(neg(div(substitute(inner, {self.x.name: ZERO}), rate)), self.signs)
        if not all(
            is_before(*ends, self.signs) for ends in ((self.lower, corner), (corner, self.upper))
        ):
            return None
        rising = inner if self.signs.positive(rate) else neg(inner)
        left, right = piece(neg(rising), self.lower, corner), piece(rising, corner, self.upper)
        return left and right and add(left, right)

    def _tree(self, job: Callable[[Formula, Formula], Formula | None]) -> Expr | None:
        def translated() -> Expr | None:
            answer = job(self.bridge.formula(self.body), self.bridge.formula(self.x))
            return None if answer is None else self.bridge.tree(answer)

        return bounded(translated)

    def _gaussian(self) -> Expr | None:
        """Polynomials and waves under a bell, over the whole line."""

        def job(f: Formula, x: Formula) -> Formula | None:
            total = 0
            for term in sympy.Add.make_args(
                sympy.expand(f.rewrite((sympy.sin, sympy.cos), sympy.exp))
            ):
                parts = sympy.Mul.make_args(term)
                exponent = sympy.Add(*(p.args[0] for p in parts if isinstance(p, sympy.exp)))
                weight = sympy.Poly(
                    sympy.Mul(*(p for p in parts if not isinstance(p, sympy.exp))), x
                )
                a, b, c = sympy.Poly(exponent, x).all_coeffs()
                if not holds(positive(self.bridge.tree(-a)), self.signs):
                    return None
                rate = sympy.Symbol("rate")
                mass = sympy.sqrt(sympy.pi / -a) * sympy.exp(c - rate**2 / (4 * a))
                total += sympy.Add(*(k * mass.diff(rate, n) for (n,), k in weight.terms())).subs(
                    rate, b
                )
            waves = sympy.expand(total).replace(
                lambda e: isinstance(e, sympy.exp) and e.has(sympy.I), sympy.expand_complex
            )
            return sympy.expand(waves)

        is_whole_line = (end_sign(self.lower), end_sign(self.upper)) == (-1, 1)
        return if_defined(self._tree(job), self.signs) if is_whole_line else None

    def _by_antiderivative(self, splits: int) -> Expr | None:
        """The fundamental theorem, with the antiderivative checked, and shown to be smooth."""
        if (primitive := self._tree(_antiderivative)) is None:
            return None
        conditions = regularity(primitive, free_names(primitive), Grade.DEFINED, self.signs).args
        for condition in (c for c in conditions if not self.varies(c)):
            if not holds(condition, self.signs):
                return self._by_cases(condition, splits - 1) if splits else None
        smooth = regularity(primitive, frozenset([self.x.name]), Grade.SMOOTH, self.signs)
        interiors = self.interiors()
        if not all(holds(smooth, inside) for inside in interiors):
            return None
        sides = ("+", "-") if len(interiors) == 1 else ("", "")
        start, end = (
            value_of(primitive, Approach(self.x, target, side, self.signs, self.signs))
            for target, side in zip((self.lower, self.upper), sides, strict=True)
        )
        return start and end and sub(end, start)

    def _by_cases(self, condition: Expr, splits: int) -> Expr | None:
        """The antiderivative divides by something that may be zero: integrate that case anew."""
        if condition.op is not Op.RELATION or condition.name != "!=":
            return None
        form = linear(gap := minus(*condition.args))
        for symbol in (atom for atom in form if atom.op is Op.SYMBOL and not atom.args):
            root = core.normal(sub(symbol, div(gap, build.number(form[symbol]))), self.signs)
            if symbol.name not in free_names(root):
                ends = (self.lower, self.upper)
                body, lower, upper = (
                    substitute(p, {symbol.name: root}) for p in (self.body, *ends)
                )
                usual = Integral(self.body, self.x, *ends, self.signs.assuming(condition)).value(
                    splits
                )
                special = Integral(body, self.x, lower, upper, self.signs).value(splits)
                return usual and special and Expr(Op.CASES, (usual, condition, special, build.TRUE))
        return None

    def _from_tables(self) -> Expr | None:
        """SymPy's own definite integral, over an endless range on which the integrand is smooth."""
        whole = Expr(Op.INTEGRAL, (self.body, self.x, self.lower, self.upper))
        smooth = regularity(self.body, frozenset([self.x.name]), Grade.SMOOTH, self.signs)
        is_endless = end_sign(self.lower) or end_sign(self.upper)
        if not is_endless or not all(holds(smooth, inside) for inside in self.interiors()):
            return None
        return from_tables(whole, self.x, self.signs, partial(sympy.integrate, meijerg=True))


def _antiderivative(f: Formula, x: Formula) -> Formula | None:
    found = sympy.integrate(f, x, conds="none")
    found = found.replace(lambda e: isinstance(e, sympy.Piecewise), _general_branch)
    if found.has(sympy.Integral) or not is_zero(found.diff(x) - f):
        return None
    # On either side of a zero of u, log |u| has the derivative that log u has.
    return found.replace(sympy.log, lambda u: sympy.log(sympy.Abs(u, evaluate=bool(u.is_positive))))


def _general_branch(cases: Formula) -> Formula:
    general = (value for value, test in cases.args if not test.has(sympy.Eq))
    return next(general, cases.args[-1][0])


def integral(node: Expr, context: Context) -> Expr | None:
    body, old, lower, upper = node.args
    signs, x = Signs(context).declaring(old, node)
    if hides_dependence(body, old, signs):
        return None
    body = transform(substitute(body, {old.name: x}), with_abs)
    return Integral(body, x, lower, upper, signs).value()
