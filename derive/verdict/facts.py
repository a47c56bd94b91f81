"""Conditions that hold at a glance, so that they are neither listed nor sent to the prover."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction

from derive.tree import Context, Expr, Op, Property, build, free_names, substitute, walk
from derive.tree.laws import LAWS
from derive.tree.linear import UNIT, Linear, combine, linear
from derive.tree.means import TOTALS, runs_over

_DEPTH = 4  # how many known bounds may be chained

_INTEGER_KEEPERS = frozenset({Op.ADD, Op.NEG, Op.MUL})


@dataclass(frozen=True)
class Facts:
    """What is known at one place of a statement. Every answer is "surely" or "don't know"."""

    context: Context
    statements: tuple[Expr, ...]
    indices: frozenset[str] = frozenset()

    @staticmethod
    def of(context: Context) -> Facts:
        return Facts(context, ()).knowing(*context.assumptions)

    def knowing(self, *statements: Expr) -> Facts:
        parts = (s.args if s.op in (Op.AND, Op.CHAIN) else (s,) for s in statements)
        return replace(self, statements=self.statements + tuple(s for part in parts for s in part))

    def forgetting(self, name: str) -> Facts:
        others = {other: v for other, v in self.context.variables.items() if other != name}
        kept = tuple(s for s in self.statements if name not in free_names(s))
        return Facts(replace(self.context, variables=others), kept, self.indices)

    def throughout(self, names: frozenset[str]) -> Facts:
        """What is known at all the values that these variables run through."""
        given = Facts.of(self.context).statements
        kept = (
            known
            for known in self.statements
            if not (is_at_one_point(known, names) if known in given else names & free_names(known))
        )
        return replace(self, statements=tuple(kept))

    def within(self, index: Expr, first: Expr, last: Expr) -> Facts:
        inner = self.knowing(build.relation("<=", first, index), build.relation("<=", index, last))
        return replace(inner, indices=self.indices | {index.name})

    def evident(self, statement: Expr) -> bool:
        if statement in self.statements:
            return True
        if statement.op in (Op.AND, Op.CHAIN):
            return all(map(self.evident, statement.args))
        if statement.op is Op.OR:
            return any(map(self.evident, statement.args))
        if statement.op is Op.HAS_PROPERTY:
            return self._has(statement.args[0], statement.name)
        if statement.op is not Op.RELATION or not statement.args[0].shape.is_scalar:
            return False
        if statement.name == "!=":
            gap = _gap(*statement.args)
            return self._above(gap, True) or self._above(combine({}, gap, -1), True)
        return any(self._above(gap, strict) for gap, strict in _bounds(statement))

    def is_integer(self, expr: Expr) -> bool:
        if expr.op is Op.SYMBOL:
            variable = self.context.variables.get(expr.name)
            return expr.name in self.indices or (variable is not None and variable.integer)
        if expr.op is Op.NUMBER:
            return expr.value.denominator == 1
        return expr.op in _INTEGER_KEEPERS and all(map(self.is_integer, expr.args))

    def positive(self, expr: Expr, strict: bool = True) -> bool:
        return self._above(linear(expr), strict)

    def _above(self, gap: Linear, strict: bool, depth: int = _DEPTH) -> bool:
        """Whether the sum is above zero: by the signs of its terms, or after using a bound."""
        doubtful = [a for a, weight in gap.items() if weight < 0 or not self._signed(a, False)]
        if not doubtful and (not strict or any(self._signed(atom, True) for atom in gap)):
            return True
        if depth == 0:
            return False
        for atom in [atom for atom in doubtful or gap if atom is not UNIT][:2] or [*gap][:2]:
            for statement in self._about(atom):
                for bound, is_strict in _bounds(statement):
                    if atom is not UNIT and bound.get(atom, 0) * gap[atom] > 0:
                        rest = combine(gap, bound, -gap[atom] / bound[atom])
                        if self._above(rest, strict and not is_strict, depth - 1):
                            return True
        return False

    def _about(self, atom: Expr) -> tuple[Expr, ...]:
        """The known statements, with those about a whole family applied to this member."""
        if atom.op is not Op.SYMBOL or len(atom.args) != 1:
            return self.statements
        # The member exists, so it is enough that the statement spans the declared range.
        variable = self.context.variables.get(atom.name)
        spans = [(span.first, span.last) for span in variable.ranges] if variable else []
        instances = (
            substitute(statement.args[0], {statement.args[1].name: atom.args[0]})
            for statement in self.statements
            if statement.op is Op.FOR_ALL and spans == [statement.args[2:]]
        )
        return self.knowing(*instances).statements

    def _signed(self, atom: Expr, strict: bool) -> bool:
        op, args = atom.op, atom.args
        if op in (Op.NUMBER, Op.CONSTANT) or (op is Op.FUNCTION and atom.name in ("exp", "cosh")):
            return True
        if op in (Op.MUL, Op.DIV):
            return all(arg.shape.is_scalar and self.positive(arg, strict) for arg in args)
        if op is Op.POWER:
            is_even = args[1].op is Op.NUMBER and args[1].value % 2 == 0
            return (is_even and not strict) or self.positive(args[0], strict)
        if op is Op.NORM or (op is Op.FUNCTION and atom.name == "abs"):
            return not strict
        if op is Op.EXPECTATION_UNDER and args[2].op is Op.PDF:  # a named law has its own range
            return self.forgetting(args[2].args[0].name).positive(args[0], strict)
        if op in (Op.EXPECTATION_UNDER, Op.TOTAL):
            return self.throughout(runs_over(atom)).positive(args[0], strict)
        if op is Op.EXPECTATION or (op is Op.FUNCTION and atom.name == "gamma"):
            return self.positive(args[0], strict)
        if op in (Op.SUM, Op.PRODUCT):
            if op is Op.SUM:
                may_vanish = not self._above(_gap(args[3], args[2]), False)
            else:
                may_vanish = build.INFINITY in walk(build.group(*args[2:]))
            return not (strict and may_vanish) and self.within(*args[1:]).positive(args[0], strict)
        if op is Op.DETERMINANT:
            return self._has(args[0], Property.POSITIVE_DEFINITE)
        if op is Op.PDF:
            return not strict or LAWS[args[1].name].is_on_line
        if op is Op.DENSITY:
            arbitrary = replace(self, context=replace(self.context, densities=()))
            defined = [d.definition for d in self.context.densities if d.definition is not None]
            return all(arbitrary.positive(definition, strict) for definition in defined)
        variable = self.context.variables.get(atom.name) if op is Op.SYMBOL else None
        laws = variable.laws if variable else ()
        return bool(laws) and all(LAWS[law.distribution.name].has_positive_draws for law in laws)

    def _has(self, matrix: Expr, quality: str) -> bool:
        """For the four properties that conditions ask for, all of which the identity has."""
        op, args = matrix.op, matrix.args
        if op is Op.SYMBOL:
            variable = self.context.variables.get(matrix.name)
            return variable is not None and quality in variable.properties
        if op in (Op.INVERSE, Op.TRANSPOSE):
            return self._has(args[0], quality)
        if op is Op.MATRIX_EXP:
            return quality == Property.INVERTIBLE or self._has(args[0], Property.SYMMETRIC)
        if op is Op.ZEROS:
            return quality in (Property.SYMMETRIC, Property.POSITIVE_SEMIDEFINITE)
        if op is Op.MUL and args[0].shape.is_scalar:
            return self.positive(args[0]) and self._has(args[1], quality)
        if op is Op.ADD:
            each = Property.POSITIVE_DEFINITE if quality == Property.INVERTIBLE else quality
            return all(self._has(term, each) for term in args)
        return op is Op.IDENTITY


def is_at_one_point(line: Expr, names: frozenset[str]) -> bool:
    """Whether a given line is about a function at the present value of one of these."""
    ops = {node.op for node in walk(line) if names & free_names(node)}
    return Op.APPLY in ops and ops.isdisjoint({*TOTALS, Op.DENSITY})


def _gap(larger: Expr, smaller: Expr) -> Linear:
    return combine(linear(larger), linear(smaller), Fraction(-1))


def _bounds(statement: Expr) -> list[tuple[Linear, bool]]:
    """A scalar inequality as a sum that is above zero, and whether strictly."""
    if statement.op is not Op.RELATION or statement.name not in ("<", "<=", ">", ">="):
        return []
    if not statement.args[0].shape.is_scalar:
        return []
    sides = statement.args if ">" in statement.name else statement.args[::-1]
    return [(_gap(*sides), "=" not in statement.name)]
