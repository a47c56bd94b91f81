r"""`\Phi` and `\phi` of the standard normal law. They are written out, so a result shows them."""

from __future__ import annotations

from derive.read.shapes import algebra, calls, lookup, references, scripts
from derive.read.shapes.reader import BuiltIn, Reader
from derive.read.syntax.nodes import Node
from derive.read.syntax.written import Written
from derive.tree import Expr, Op, build

_DENSITIES = (r"\phi", r"\varphi")


def _standard(p: Reader, call: Node) -> Expr:
    head, one, two = call.head, build.number(1), build.number(2)
    is_density = head.text in _DENSITIES
    letters = _DENSITIES if is_density else (head.text,)
    is_users = any(letter in base for base in p.scope.bases for letter in letters)
    if is_users or not call.argument or head.sub or head.primes > (not is_density):
        return references.undeclared(p, call)
    if head.sup and not "".join(p.source.at(head.sup)).isdigit():
        raise p.error("Of the standard normal law's functions, only whole powers are read.", head)
    parts = calls.arguments(p, call)
    if len(parts) != 1 or not parts[0].shape.is_scalar:
        raise lookup.not_declared(p, Written.of(head))
    if is_density or head.primes:
        law = Expr(Op.DISTRIBUTION, (build.number(0), one), name="normal")
        value = Expr(Op.PDF, (parts[0], law))
    else:
        scaled = build.div(parts[0], build.power(two, algebra.HALF))
        value = build.div(build.add(one, build.function("erf", scaled)), two)
    return scripts.raised(p, value, head.sup, call.part) if head.sup else value


NAMES = dict.fromkeys((r"\Phi", *_DENSITIES), BuiltIn(_standard))
