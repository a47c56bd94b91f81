"""Signs that show in the form of an expression and in the assumptions, with no search.

Every answer is "surely, wherever the expression is defined" or "don't know".
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, reduce

from derive.symbolic.order import definiteness, ranges, words
from derive.symbolic.order.definiteness import LEVELS, Level
from derive.symbolic.order.intervals import NONNEGATIVE, POSITIVE, REALS, ZERO, Interval
from derive.symbolic.order.matching import match
from derive.symbolic.order.terms import (
    LOEWNER,
    ONE,
    at_least,
    captures,
    conjuncts,
    contains,
    difference,
    gap_of,
    is_call,
    is_inner_product,
    minus,
)
from derive.tree import Context, Expr, Op, Property, Variable, build, free_names, substitute, walk
from derive.tree.laws import DISCRETE
from derive.tree.linear import UNIT, Linear, combine, constant, linear
from derive.tree.means import AVERAGES, runs_over
from derive.tree.walk import fresh, is_endless

_CHAINED = 3  # how many assumed bounds one answer may add up
_DEEPEST = 30
_TRIANGULAR = frozenset({Property.DIAGONAL, Property.LOWER_TRIANGULAR, Property.UPPER_TRIANGULAR})
_Gap = tuple[Linear, bool]  # a sum that is above zero, and whether strictly


class Signs:
    def __init__(self, context: Context, busy: list[Expr] | None = None) -> None:
        self.context = context
        # What is being worked out, here or outside this sum: circular assumptions end at it.
        self._busy = [] if busy is None else busy
        self._bounds: dict[Expr, Interval] = {}
        self._levels: dict[Expr, Level] = {}
        self._instances: dict[Expr, list[Expr]] = {}
        self._gaps_by_atom: dict[Expr, list[_Gap]] = {}

    @cached_property
    def statements(self) -> tuple[Expr, ...]:
        return tuple(dict.fromkeys(conjuncts(self.context.assumptions)))

    @cached_property
    def _facts(self) -> list[Expr]:
        """An optimizer may be one of several, so its `=` is no equation."""
        return [known for known in self.statements if not contains(known, [Op.OPTIMIZER])]

    def assuming(self, *statements: Expr) -> Signs:
        new = [statement for statement in statements if statement not in self.statements]
        return Signs(self.context.assuming(*new), self._busy) if new else self

    def forgetting(self, name: str) -> Signs:
        kept = tuple(known for known in self.statements if name not in free_names(known))
        return Signs(replace(self.context, assumptions=kept))

    def declaring(self, like: Expr, *beside: Expr, integer: bool = False) -> tuple[Signs, Expr]:
        """A new variable, of which nothing is known, with the shape of the symbol `like`."""
        mentioned = map(free_names, (*beside, *self.context.assumptions))
        symbol = fresh(like, set(self.context.variables).union(*mentioned))
        context = self.context.declaring(Variable(symbol.name, symbol.shape, integer))
        return Signs(context, self._busy), symbol

    def entering(self, binder: Expr, *beside: Expr) -> tuple[Signs, Expr, Expr]:
        """What is known inside a sum, product, `for` or rising integral; its body and variable."""
        body, old, first, last = binder.args
        is_open = binder.op is Op.INTEGRAL
        inside, new = self.declaring(old, binder, body, *beside, integer=not is_open)
        ends = [at_least(new, first, is_open), at_least(last, new, is_open)]
        if captures(body, build.group(first, last), self.context):
            ends = []  # they hold at one outcome, and a mean in the body runs over all
        finite = (end for end in ends if build.INFINITY not in walk(end))
        return inside.assuming(*finite), substitute(body, {old.name: new}), new

    def under(self, average: Expr) -> Signs:
        """What is known at all the points that a total or a mean under a density runs through.

        A variable's range holds there, unless a named law brings its own.
        """
        names = runs_over(average)
        is_named = average.op is Op.EXPECTATION_UNDER and average.args[2].op is Op.PDF

        def holds(known: Expr) -> bool:
            if names.isdisjoint(free_names(known)) or contains(known, {*AVERAGES, Op.DENSITY}):
                return True
            while known.op is Op.FOR_ALL:
                known = known.args[0]
            sides = [side for side in known.args if not names.isdisjoint(free_names(side))]
            is_bound = known.name[:1] in ("<", ">") and [s.op for s in sides] == [Op.SYMBOL]
            return is_bound and not is_named

        kept = tuple(filter(holds, self.statements))
        declared = (v for name, v in self.context.variables.items() if is_named and name in names)
        is_whole = is_named and average.args[2].args[1].name in DISCRETE
        drawn = [replace(v, integer=is_whole, laws=()) for v in declared if v.laws or v.integer]
        if len(kept) == len(self.statements) and not drawn:
            return self
        return Signs(replace(self.context.declaring(*drawn), assumptions=kept), self._busy)

    def any_entry(self, vector: Expr) -> tuple[Signs, Expr]:
        index, is_row = build.symbol("i#0"), vector.shape.rows.fixed == 1
        entry = Expr(Op.ENTRY, (vector, ONE, index) if is_row else (vector, index, ONE))
        length = build.size(vector.shape.columns if is_row else vector.shape.rows)
        return self.entering(Expr(Op.SUM, (entry, index, ONE, length)))[:2]

    # Statements

    def evident(self, statement: Expr) -> bool:
        op, args, name = statement.op, statement.args, statement.name
        if statement in self.statements:
            return True
        if op in (Op.AND, Op.CHAIN, Op.OR):
            return (any if op is Op.OR else all)(map(self.evident, args))
        if op is Op.FOR_ALL:
            inside, body, _ = self.entering(statement)
            return inside.evident(body)
        if op is Op.HAS_PROPERTY:
            return self._has(name, args[0])
        if op is not Op.RELATION:
            return False
        if name in ("=", "!="):
            return self.nonzero(minus(*args)) if name == "!=" else not difference(*args)
        gap, strict = gap_of(statement)
        if name in LOEWNER:
            return self.definite(gap) if strict else self.semidefinite(gap)
        return self.positive(gap) if strict else self.nonnegative(gap)

    def _has(self, quality: str, a: Expr) -> bool:
        if quality in LEVELS:
            return self.level(a) >= LEVELS[quality]
        tests = {
            "integer": lambda: self.is_integer(a),
            Property.INVERTIBLE: lambda: self.invertible(a),
            Property.FULL_COLUMN_RANK: lambda: definiteness.injective(a, self),
            Property.FULL_ROW_RANK: lambda: definiteness.injective(build.transpose(a), self),
            Property.DIAGONAL: lambda: definiteness.is_diagonal(a, self),
        }
        return quality in self.properties(a) or (quality in tests and tests[quality]())

    def about(self, node: Expr) -> list[Expr]:
        """The assumptions, with those that have a `for` applied where they speak of this node."""
        if node not in self._instances:
            found = self._instances[node] = [s for s in self._facts if s.op is not Op.FOR_ALL]
            if node.args and len(found) < len(self._facts):
                for statement in self._facts:
                    if statement.op is Op.FOR_ALL:
                        found.extend(self._applied(statement, node))
        return self._instances[node]

    def _applied(self, statement: Expr, node: Expr) -> Iterator[Expr]:
        spans = []
        while statement.op is Op.FOR_ALL:
            spans.append(statement.args[1:])
            statement = statement.args[0]
        names = {index.name for index, _, _ in spans}
        patterns = (p for p in walk(statement) if p.op is node.op and p.name == node.name)
        for values in (match(pattern, node, names, {}) for pattern in patterns):
            if (
                values is not None
                and len(values) == len(spans)
                and not captures(statement, build.group(*values.values()), self.context)
                and all(
                    self.is_within(*(substitute(part, values) for part in span)) for span in spans
                )
            ):
                yield substitute(statement, values)

    def is_within(self, index: Expr, first: Expr, last: Expr) -> bool:
        is_below = last == build.INFINITY or self.at_least(last, index)
        return is_below and self.is_integer(index) and self.at_least(index, first)

    # Scalars, and matrices entry by entry

    def positive(self, expr: Expr) -> bool:
        return self._above(linear(expr), True)

    def nonnegative(self, expr: Expr) -> bool:
        return self._above(linear(expr), False)

    def at_least(self, a: Expr, b: Expr, strict: bool = False) -> bool:
        return self._above(difference(a, b), strict)

    def nonzero(self, expr: Expr) -> bool:
        """For a matrix: that some entry is not zero."""
        op, args, form = expr.op, expr.args, linear(expr)
        for known in self.about(expr):
            if known.op is Op.RELATION and known.name == "!=":
                gap = difference(*known.args)
                if gap and form in (gap, combine({}, gap, -1)):
                    return True
        if not expr.shape.is_scalar:
            is_turned = op in (Op.TRANSPOSE, Op.NEG) and self.nonzero(args[0])
            is_long = self.positive(Expr(Op.NORM, (expr,), name="2"))
            return is_turned or is_long or definiteness.injective(expr, self)
        if op is Op.DETERMINANT and definiteness.injective(args[0], self):
            return True
        if op in (Op.MUL, Op.NEG) and not is_inner_product(expr) and all(map(self.nonzero, args)):
            return True
        is_pivot = op is Op.ENTRY and args[1] == args[2] and self.properties(args[0]) & _TRIANGULAR
        if is_pivot and self.invertible(args[0]):
            return True
        if op in (Op.DIV, Op.POWER) and self.nonzero(args[0]):
            return True
        if op is Op.PRODUCT and not is_endless(expr):
            inside, body, _ = self.entering(expr)
            return inside.nonzero(body)
        return self._above(form, True) or self._above(combine({}, form, -1), True)

    def is_integer(self, expr: Expr) -> bool:
        return expr.shape.is_scalar and self._is_integral(linear(expr))

    def _is_integral(self, form: Linear) -> bool:
        return all(w.denominator == 1 and self._is_whole(atom) for atom, w in form.items())

    def _is_whole(self, atom: Expr) -> bool:
        op, args = atom.op, atom.args
        if op is Op.SYMBOL:
            variable = self.context.variables.get(atom.name)
            is_declared = variable is not None and variable.integer
            return is_declared or Expr(Op.HAS_PROPERTY, (atom,), name="integer") in self.statements
        if op is Op.POWER:
            return all(map(self.is_integer, args)) and (constant(args[1]) or 0) > 0
        if op is Op.MUL or is_call(atom, "abs", "max", "min"):
            return all(map(self.is_integer, args))
        return op in (Op.NUMBER, Op.RANK, Op.DELTA) or is_call(atom, "floor", "ceil", "sign")

    def bounds(self, expr: Expr) -> Interval:
        form = linear(expr)
        result = self._added_up(form)
        if result.low <= 0 and len(form) > (UNIT in form):
            for side in (1, -1):
                signed = combine({}, form, side)
                if self._above(signed, False):
                    half = POSITIVE if self._above(signed, True) else NONNEGATIVE
                    return result.meet(half.scaled(side))
        return result

    def _added_up(self, form: Linear) -> Interval:
        parts = [self._of_atom(atom).scaled(weight) for atom, weight in form.items()]
        return reduce(Interval.plus, parts) if parts else ZERO

    def _of_atom(self, atom: Expr) -> Interval:
        if (result := self._bounds.get(atom)) is None:
            if self._is_circular(atom):
                return REALS
            with self._working_on(atom):
                result, gaps = ranges.of_node(atom, self), self._gaps(atom)
            for gap, strict in gaps:
                if gap.keys() <= {atom, UNIT}:
                    end = -gap.get(UNIT, Fraction(0))
                    result = result.meet(Interval(end, low_open=strict).scaled(1 / gap[atom]))
            self._bounds[atom] = result
        return result

    def _is_circular(self, node: Expr) -> bool:
        return bool(node.args) and (node in self._busy or len(self._busy) > _DEEPEST)

    @contextmanager
    def _working_on(self, node: Expr) -> Iterator[None]:
        self._busy.append(node)
        try:
            yield
        finally:
            self._busy.pop()

    def _above(self, form: Linear, strict: bool, chained: int = _CHAINED) -> bool:
        whole = self._added_up(form)
        if whole.above(0, strict):
            return True
        if not chained or whole.below(0, not strict):
            return False
        # Some bound must mend an unbounded term, so it is enough to try those of the first.
        loose = [
            a for a, weight in form.items() if self._of_atom(a).scaled(weight).low == REALS.low
        ]
        is_counting = not any(atom.args for atom in form) and self._is_integral(form)
        for atom in loose[:1] or form:
            for gap, is_strict in self._gaps(atom):
                is_detour = is_counting and any(other.args for other in gap)
                if len(gap) > 1 + (UNIT in gap) and gap[atom] * form[atom] > 0 and not is_detour:
                    rest = combine(form, gap, -form[atom] / gap[atom])
                    if self._above(rest, strict and not is_strict, chained - 1):
                        return True
        return False

    def _gaps(self, atom: Expr) -> list[_Gap]:
        if atom == UNIT:
            return []
        if atom not in self._gaps_by_atom:
            gaps = (gap for known in self.about(atom) for gap in self._gaps_of(known, atom))
            self._gaps_by_atom[atom] = list(gaps)
        return self._gaps_by_atom[atom]

    def _gaps_of(self, known: Expr, atom: Expr) -> Iterator[_Gap]:
        if known.op is not Op.RELATION or known.name in ("!=", *LOEWNER):
            return
        if not any(atom in linear(side) for side in known.args):
            return
        gap, strict = gap_of(known)
        if atom in (form := linear(gap)):
            if strict and gap.shape.is_scalar and self._is_integral(form):
                form, strict = combine(form, {UNIT: Fraction(1)}, -1), False
            yield form, strict
            if known.name == "=":
                yield combine({}, form, -1), False

    # Matrices

    def properties(self, matrix: Expr) -> frozenset[Property]:
        variable = self.context.variables.get(matrix.name) if matrix.op is Op.SYMBOL else None
        declared = variable.properties if variable else frozenset()
        return declared | {
            Property(known.name)
            for known in self.about(matrix)
            if known.op is Op.HAS_PROPERTY and known.args[0] == matrix and known.name != "integer"
        }

    def level(self, matrix: Expr) -> Level:
        if matrix not in self._levels:
            if self._is_circular(question := build.group(matrix)):
                return Level.UNKNOWN
            with self._working_on(question):
                self._levels[matrix] = definiteness.of_matrix(matrix, self)
        return self._levels[matrix]

    def symmetric(self, matrix: Expr) -> bool:
        return self.level(matrix) >= Level.SYMMETRIC

    def semidefinite(self, matrix: Expr) -> bool:
        return self.level(matrix) >= Level.SEMIDEFINITE

    def definite(self, matrix: Expr) -> bool:
        return self.level(matrix) is Level.DEFINITE

    def invertible(self, matrix: Expr) -> bool:
        return matrix.shape.is_square and definiteness.injective(matrix, self)

    def matrix_gaps(self, matrix: Expr) -> Iterator[tuple[Linear, Level]]:
        """The sums of matrices that are assumed symmetric or better."""
        for known in self.about(matrix):
            if known.op is Op.HAS_PROPERTY and known.name in LEVELS:
                yield linear(known.args[0]), LEVELS[known.name]
            elif known.op is Op.RELATION and known.name in LOEWNER:
                gap, strict = gap_of(known)
                yield linear(gap), Level.DEFINITE if strict else Level.SEMIDEFINITE
                yield from ((linear(side), Level.SYMMETRIC) for side in known.args)

    def equals(self, matrix: Expr) -> Iterator[Expr]:
        """What it is assumed to be equal to."""
        for known in self.about(matrix):
            if known.op is Op.RELATION and known.name == "=" and matrix in known.args:
                yield known.args[known.args[0] == matrix]

    def assumed_injective(self, matrix: Expr) -> bool:
        """Whether it is, or ends, a product that is assumed to have independent columns."""
        for known in self.about(matrix):
            for whole in _injective_by(known):
                word = words.split(whole, lambda _: False)[1]
                if matrix == whole or word[-1:] == (matrix,):
                    return True
                if whole.shape.is_square and words.transposed(word[:1], lambda _: False) == (
                    matrix,
                ):
                    return True
        return False


def _injective_by(known: Expr) -> Iterator[Expr]:
    ranks = (Property.INVERTIBLE, Property.POSITIVE_DEFINITE, Property.FULL_COLUMN_RANK)
    if known.op is Op.HAS_PROPERTY and known.name in ranks:
        yield known.args[0]
    elif known.op is Op.RELATION:
        for side, other in (known.args, known.args[::-1]):
            excludes_zero = (
                (other.op is Op.IDENTITY or bool(constant(other)))
                if known.name == "="
                else known.name in ("!=", "<", ">", "succ") and not linear(other)
            )
            if not excludes_zero:
                continue
            if side.op is Op.DETERMINANT or (
                side.op is Op.NORM and side.args[0].shape.columns.fixed == 1
            ):
                yield side.args[0]
            elif known.name in ("=", "succ") or side.shape.columns.fixed == 1:
                yield side
