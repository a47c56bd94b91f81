"""The derivative of a normal form by one entry of a variable."""

from __future__ import annotations

from collections.abc import Callable

from derive.symbolic.form.functions import DERIVATIVES, apply
from derive.symbolic.form.linalg import commute, exponential, inverse, matrix_power, root
from derive.symbolic.form.matrices import Matrix, at, disclosed, trace
from derive.symbolic.form.poly import (
    ZERO,
    Atom,
    Kind,
    Monomial,
    Poly,
    Unsupported,
    linearly,
    product,
    term,
    total,
)
from derive.symbolic.form.scalars import HALF, delta, log, raised, reciprocal
from derive.symbolic.form.scope import facts, index
from derive.symbolic.form.structure import may_invert
from derive.symbolic.form.substitute import opened
from derive.symbolic.form.sums import summed
from derive.symbolic.form.tensors import function_head


def by_entry(poly: Poly, target: Atom) -> Poly:
    """For a symmetric variable, this is an entry of the symmetric gradient."""

    def same(a: tuple[Poly, ...], b: tuple[Poly, ...]) -> Poly:
        return product(delta(i - j) for i, j in zip(a, b, strict=True))

    def of_variable(atom: Atom) -> Poly:
        direct = same(atom.args, target.args)
        if len(set(atom.head.roles)) == len(atom.head.roles):
            return direct
        return (direct + same((*atom.args[:-2], *atom.args[:-3:-1]), target.args)) * HALF

    return Derivation(target.head.name, of_variable).of(poly)


class Derivation:
    """Extends the change of one variable's entries to all expressions, by the chain rule."""

    def __init__(self, name: str, of_variable: Callable[[Atom], Poly]) -> None:
        self.name, self.of_variable = name, of_variable
        self.done: dict[Atom, Poly] = {}

    def of(self, poly: Poly) -> Poly:
        return linearly(poly, self._of_monomial) if self.name in poly.names else ZERO

    def _of_monomial(self, monomial: Monomial) -> Poly:
        parts = []
        for atom, e in monomial:
            if self.name in atom.names:
                if atom not in self.done:
                    self.done[atom] = self._of_atom(atom)
                if self.done[atom]:
                    parts.append(term((*monomial, (atom, -1))) * self.done[atom] * e)
        return total(parts)

    def _of_matrix(self, whole: Poly) -> Matrix:
        return disclosed(whole).map(self.of)

    def _of_atom(self, atom: Atom) -> Poly:
        args = atom.args
        if atom.head.derivative:
            return atom.head.derivative(atom, self)
        match atom.kind:
            case Kind.VARIABLE if atom.head.name == self.name:
                return self.of_variable(atom)
            case Kind.SUM if (whole := _traced(atom, Kind.ROOT)) and may_invert(disclosed(whole)):
                return trace(inverse(root(disclosed(whole))) @ self._of_matrix(whole)) * HALF
            case Kind.SUM if whole := _traced(atom, Kind.EXPONENTIAL):
                return trace(exponential(disclosed(whole)) @ self._of_matrix(whole))
            case Kind.SUM:
                body, bound = opened(atom)
                return summed(self.of(body), bound)
            case Kind.BASE:
                return self.of(args[0])
            case Kind.EXP:
                return atom.poly * self.of(args[0])
            case Kind.LOG if args[0].is_a(Kind.DETERMINANT):
                return self._of_log_determinant(args[0].args[0])
            case Kind.LOG:
                return self.of(args[0]) * reciprocal(args[0])
            case Kind.ABS if facts().may_divide_by(args[0]):
                return atom.poly * self.of(log(args[0]))
            case Kind.ABS if not any(a.kind is Kind.ABS for a in args[0].deep_atoms()):
                # At a kink this is the mean of both sides, which is the derivative if there is one.
                return apply("sign", args[0]) * self.of(args[0])
            case Kind.FLIP if facts().continuous or facts().nonzero(args[0]):
                return ZERO  # piecewise constant
            case Kind.NEGATIVE if facts().may_divide_by(args[0]):
                return ZERO
            case Kind.FUNCTION if atom.head.name == "pow" and self.name not in args[1].names:
                return args[1] * raised(args[0], args[1] - 1) * self.of(args[0])
            case Kind.FUNCTION if atom.head.name in DERIVATIVES and not any(
                self.name in arg.names for arg in args[:-1]
            ):
                return DERIVATIVES[atom.head.name](*args) * self.of(args[-1])
            case Kind.DETERMINANT if may_invert(disclosed(args[0])):
                return atom.poly * self._of_log_determinant(args[0])
            case Kind.INVERSE:
                own = inverse(disclosed(args[0]))
                return -_entry(own @ self._of_matrix(args[0]) @ own, atom)
            case Kind.POWER if facts().nonnegative(args[1]):
                r, base = index(args[1]), disclosed(args[0])
                before, after = matrix_power(base, r - 1), matrix_power(base, args[1] - r)
                return summed(_entry(before @ self._of_matrix(args[0]) @ after, atom), [r])
            case Kind.EXPONENTIAL if commute(disclosed(args[0]), self._of_matrix(args[0])):
                return _entry(self._of_matrix(args[0]) @ exponential(disclosed(args[0])), atom)
            case Kind.APPLY:
                return self._of_call(atom)
        raise Unsupported(f"no rule for the derivative of {atom.kind.name.lower()}")

    def _of_log_determinant(self, whole: Poly) -> Poly:
        return trace(inverse(disclosed(whole)) @ self._of_matrix(whole))

    def _of_call(self, atom: Atom) -> Poly:
        assert isinstance(atom.head.payload, tuple)
        name, members, by = atom.head.payload
        axes, parts = atom.head.axes, []
        start = len(atom.args) - len(axes)
        for number, argument in enumerate(atom.args[members:start]):
            if self.name not in argument.names:
                continue
            if argument.is_a(Kind.MATRIX):
                assert argument.atom
                value, bound = opened(argument.atom)
                bound = [i for i in bound if i.args[0] != i.args[1]]
            else:
                value, bound = argument, []
            new_by = tuple(sorted((*by, (number, len(bound)))))
            cut = len(axes) - sum(count for other, count in by if other > number)
            new_axes = (*axes[:cut], *(i.args[1] for i in bound), *axes[cut:])
            head = function_head(name, members, new_axes, new_by)
            slope = head(*atom.args[: start + cut], *bound, *atom.args[start + cut :])
            parts.append(summed(slope * self.of(value), bound))
        return total(parts)


def _traced(atom: Atom, kind: Kind) -> Poly | None:
    """The M of tr f(M), whose derivative has a closed form although that of f(M) has none."""
    body, *bound = atom.args
    is_trace = body.is_a(kind) and list(body.args[1:]) == bound * 2
    if (
        is_trace
        and bound[0].args == body.args[0].args[1].args
        and bound[0].name not in body.args[0].names
    ):
        return body.args[0]
    return None


def _entry(matrix: Matrix, atom: Atom) -> Poly:
    return matrix.entry(at(matrix.rows, atom.args[-2]), at(matrix.columns, atom.args[-1]))
