"""Polynomial arithmetic over the reals, decided by z3. Any other term is an unknown, an atom."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, lru_cache

from derive.symbolic.order import z3_client
from derive.symbolic.order.terms import OPPOSITES, is_call, is_inner_product
from derive.tree import Expr, Op, build, substitute, walk
from derive.tree.linear import constant
from derive.tree.walk import SCOPES

_HIGHEST_POWER = 24
_METHODS: dict[str, tuple[str, dict[str, bool]]] = {
    "linear": ("smt", {"arith.nl": False}),  # each product is one more unknown
    "incremental": ("smt", {}),
    "complete": ("qfnra-nlsat", {}),  # doubly exponential in the number of atoms
}
_NARROW, _WIDE = 12, 24  # numbers of atoms, which decide the methods
_WORK = 60_000  # z3's own count of its steps, for one attempt
_CONNECTIVES = {
    Op.AND: "and true",
    Op.CHAIN: "and true",
    Op.OR: "or false",
    Op.IMPLIES: "=>",
    Op.IFF: "=",
}
_RELATIONS = {**{name: name for name in OPPOSITES}, "!=": "distinct"}


def is_arithmetic(statement: Expr) -> bool:
    if statement.op in _CONNECTIVES:
        return all(map(is_arithmetic, statement.args))
    is_relation = statement.op is Op.RELATION and statement.name in _RELATIONS
    return is_relation and statement.args[0].shape.is_scalar


def _is_atom(expr: Expr) -> bool:
    if expr.op is Op.POWER:
        exponent = constant(expr.args[1])
        return exponent is None or exponent.denominator > 1 or abs(exponent) > _HIGHEST_POWER
    if expr.op in (Op.NUMBER, Op.ADD, Op.NEG, Op.MUL, Op.DIV, Op.DELTA, Op.RELATION, *_CONNECTIVES):
        return is_inner_product(expr)
    return not is_call(expr, "abs", "max", "min", "sign")


@lru_cache(maxsize=8192)
def atoms(expr: Expr) -> tuple[Expr, ...]:
    """Those of a scalar or an arithmetic statement, in reading order."""
    return (expr,) if _is_atom(expr) else tuple(atoms_of(expr.args))


def atoms_of(exprs: Iterable[Expr]) -> list[Expr]:
    return list(dict.fromkeys(atom for expr in exprs for atom in atoms(expr)))


def replaced(expr: Expr, atom: Expr, value: Expr) -> Expr:
    """Where it stands as an atom: inside another, a derivative say, it need not have this value."""
    if _is_atom(expr):
        return value if expr == atom else expr
    return expr.with_args(replaced(arg, atom, value) for arg in expr.args)


def _numeral(value: Fraction) -> str:
    text = f"(/ {abs(value.numerator)}.0 {value.denominator}.0)"
    return f"(- {text})" if value < 0 else text


@lru_cache(maxsize=8192)
def _anonymous(expr: Expr) -> Expr:
    """The same for two expressions that differ only in the names of bound variables."""
    expr = expr.with_args(map(_anonymous, expr.args))
    if expr.op not in (Op.SUM, Op.PRODUCT, Op.INTEGRAL, Op.AT) or "#" not in expr.args[1].name:
        return expr
    height = sum(node.op in SCOPES for node in walk(expr))
    variable = build.symbol(f"#bound{height}", expr.args[1].shape)
    body = substitute(expr.args[0], {expr.args[1].name: variable})
    return expr.with_args((body, variable, *expr.args[2:]))


def _names(statements: Sequence[Expr]) -> dict[Expr, str]:
    numbers: dict[Expr, int] = {}
    found = atoms_of(statements)
    return {atom: f"v{numbers.setdefault(_anonymous(atom), len(numbers))}" for atom in found}


def _lines(statements: Sequence[Expr], integers: Sequence[Expr]) -> Iterator[str]:
    """SMT-LIB, in which atoms are numbered: no name of the user's enters it."""
    names = _names(statements)
    whole = {names.get(atom) for atom in integers}
    for name in dict.fromkeys(names.values()):
        if name in whole:
            yield f"(declare-const i{name} Int) (define-fun {name} () Real (to_real i{name}))"
        else:
            yield f"(declare-const {name} Real)"
    yield "(define-fun max2 ((a Real) (b Real)) Real (ite (< a b) b a))"
    yield "(define-fun min2 ((a Real) (b Real)) Real (ite (< a b) a b))"

    @cache
    def text(expr: Expr) -> str:
        if expr in names:
            return names[expr]
        if expr.op is Op.NUMBER:
            return _numeral(expr.value)
        parts = [text(arg) for arg in expr.args]
        if expr.op is Op.POWER:
            exponent = int(constant(expr.args[1]) or 0)
            power = f"(let ((b {parts[0]})) (* 1.0 1.0{' b' * abs(exponent)}))"
            return power if exponent >= 0 else f"(/ 1.0 {power})"
        if expr.op is Op.DELTA:
            return f"(ite (= {parts[0]} {parts[1]}) 1.0 0.0)"
        if is_call(expr, "abs"):
            return f"(let ((b {parts[0]})) (max2 b (- b)))"
        if is_call(expr, "sign"):
            return f"(let ((b {parts[0]})) (ite (> b 0.0) 1.0 (ite (< b 0.0) (- 1.0) 0.0)))"
        if expr.op is Op.FUNCTION:
            opened = "".join(f"({expr.name}2 {part} " for part in parts[:-1])
            return opened + parts[-1] + ")" * (len(parts) - 1)
        heads = {**_CONNECTIVES, Op.ADD: "+", Op.NEG: "-", Op.MUL: "*", Op.DIV: "/"}
        return f"({heads.get(expr.op) or _RELATIONS[expr.name]} {' '.join(parts)})"

    for statement in statements:
        yield f"(assert {text(statement)})"


def _solve(
    statements: Sequence[Expr], integers: Sequence[Expr], methods: Sequence[str]
) -> tuple[bool | None, dict[Expr, Fraction]]:
    """Whether there is a solution, if z3 can tell; and the atoms' values in one."""
    text = "\n".join(_lines(statements, integers))
    steps = _WORK * (3 if len(atoms_of(statements)) <= _NARROW else 1)
    for method in methods:
        found, values = z3_client.ask(text, *_METHODS[method], steps)
        if found is False or (found and method != "linear"):
            values = {name.removeprefix("i"): value for name, value in values.items()}
            return found, {a: values[n] for a, n in _names(statements).items() if n in values}
    return None, {}


def satisfiable(statements: Sequence[Expr], integers: Sequence[Expr] = ()) -> bool | None:
    width = len(atoms_of(statements))
    methods = ["linear"] * (width > _NARROW) + ["complete"] * (width <= _WIDE) + ["incremental"]
    found, values = _solve(statements, (), methods)
    if any(values.get(atom, Fraction(0)).denominator > 1 for atom in integers):
        found, _ = _solve(statements, integers, ["incremental"])
    return found


def model(statements: Sequence[Expr], integers: Sequence[Expr]) -> dict[Expr, Fraction]:
    """Values of the atoms, with irrational ones rounded; none if no solution was found."""
    return _solve(statements, integers, ["complete"] * (not integers) + ["incremental"])[1]
