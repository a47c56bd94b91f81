"""A scalar sum over one denominator, with its polynomials factored."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from derive.repair.parts import ONE, negated, rescaled
from derive.tree import Expr, Op, build
from derive.tree.linear import constant

_MOST_ATOMS = 8
_HIGHEST_POWER = 12


def factored(node: Expr) -> Expr:
    """Whatever is not arithmetic counts as a variable."""
    atoms = list(dict.fromkeys(_atoms(node)))
    if not 0 < len(atoms) <= _MOST_ATOMS:
        return node
    ring = fmpq_mpoly_ctx.get(("x", len(atoms)), "deglex")
    top, bottom = _ratio(node, dict(zip(atoms, ring.gens(), strict=True)), ring)
    if top == 0 or bottom == 0:
        return node
    common = top.gcd(bottom)
    (a, above), (b, below) = (_factors(part / common, atoms) for part in (top, bottom))
    weight = a / b
    above, below = (
        rescaled(part, Fraction(count))
        for part, count in ((above, abs(weight.numerator)), (below, weight.denominator))
    )
    whole = above if below == ONE else build.div(above, below)
    return negated(whole) if weight < 0 else whole


def _operands(node: Expr) -> tuple[Expr, ...]:
    if node.op is Op.POWER and (power := constant(node.args[1])) is not None:
        return node.args[:1] if power % 1 == 0 and abs(power) <= _HIGHEST_POWER else ()
    is_arithmetic = node.op in (Op.ADD, Op.NEG, Op.MUL, Op.DIV)
    return node.args if is_arithmetic and all(arg.shape.is_scalar for arg in node.args) else ()


def _atoms(node: Expr) -> list[Expr]:
    if operands := _operands(node):
        return [atom for operand in operands for atom in _atoms(operand)]
    return [] if node.op is Op.NUMBER else [node]


def _ratio(node: Expr, letters: dict[Expr, Any], ring: Any) -> tuple[Any, Any]:
    one = ring.constant(1)
    if node.op is Op.NUMBER:
        return one * fmpq(node.value.numerator, node.value.denominator), one
    if node in letters:
        return letters[node], one
    (top, bottom), *others = (_ratio(operand, letters, ring) for operand in _operands(node))
    if node.op is Op.POWER:
        power = int(constant(node.args[1]) or 0)
        return (top**power, bottom**power) if power >= 0 else (bottom**-power, top**-power)
    for above, below in others:
        if node.op is Op.ADD:
            top, bottom = top * below + above * bottom, bottom * below
        else:
            top, bottom = (
                (top * above, bottom * below)
                if node.op is Op.MUL
                else (top * below, bottom * above)
            )
    return -top if node.op is Op.NEG else top, bottom


def _factors(polynomial: Any, atoms: list[Expr]) -> tuple[Fraction, Expr]:
    content, parts = polynomial.factor()
    powers = [_raised(_sum(part, atoms), count) for part, count in parts]
    powers.sort(key=lambda power: power.op is Op.ADD)
    return Fraction(str(content)), build.mul(*powers) if powers else ONE


def _sum(polynomial: Any, atoms: list[Expr]) -> Expr:
    monomials = []
    for exponents, weight in polynomial.terms():
        powers = [_raised(atom, int(n)) for atom, n in zip(atoms, exponents, strict=True) if n]
        monomials.append(rescaled(build.mul(*powers) if powers else ONE, Fraction(str(weight))))
    return build.add(*monomials)


def _raised(base: Expr, power: int) -> Expr:
    return base if power == 1 else build.power(base, power)
