"""Each notion from its definition, on explicit entries, with SymPy alone.

`sympy_script` copies this file to the top of every script, so it must import nothing of `derive`.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import sympy as sp

Value = Any  # a SymPy scalar or matrix
Laws = list[tuple[Value, str, tuple[Value, ...]]]  # a draw, its family and the parameters


def span(first: Value, last: Value) -> list[Value]:
    return [sp.Integer(k) for k in range(int(first), int(last) + 1)]


def mat(a: Value) -> Value:
    return sp.Matrix(a if isinstance(a, sp.MatrixBase) else [a])


def unknown(name: str, rows: int, columns: int, *structure: str) -> Value:
    def entry(i: int, j: int) -> Value:
        if ("upper triangular" in structure and i > j) or (
            "lower triangular" in structure and i < j
        ):
            return 0
        if "diagonal" in structure and i != j:
            return 0
        if "skew-symmetric" in structure and i >= j:
            return -entry(j, i) if i > j else 0
        if "symmetric" in structure and i > j:
            return entry(j, i)
        return sp.Symbol(f"{name}_{i + 1}" + (f"{j + 1}" if columns > 1 else ""), real=True)

    return sp.Matrix(rows, columns, entry)


def arbitrary(name: str, rows: int, columns: int, *arguments: Value) -> Value:
    entries = [entry for argument in arguments for entry in mat(argument)]
    return sp.Matrix(rows, columns, lambda i, j: sp.Function(f"{name}_{i + 1}{j + 1}")(*entries))


def inverse(a: Value) -> Value:
    if a.is_diagonal():
        return sp.diag(*(1 / entry for entry in a.diagonal()))
    return a.adjugate(method="berkowitz") / determinant(a)


def determinant(a: Value) -> Value:
    return sp.expand(a.det(method="berkowitz"))


def derivative(body: Value, variable: Value) -> Value:
    """By each entry. A symbol that fills two entries gives half to each."""
    entries = list(mat(variable))

    def by(entry: Value, part: Value) -> Value:
        if entry == 0:
            return sp.Integer(0)
        (symbol,) = entry.free_symbols
        return sp.diff(part, symbol) * (entry / symbol) / sum(e.has(symbol) for e in entries)

    if not isinstance(variable, sp.MatrixBase):
        return sp.diff(body, variable)
    if not isinstance(body, sp.MatrixBase):
        return variable.applyfunc(lambda entry: by(entry, body))
    return sp.Matrix([[by(entry, part) for entry in entries] for part in body])


def at(body: Value, variable: Value, point: Value) -> Value:
    pairs = zip(mat(variable), mat(point), strict=True)
    return body.subs({old: new for old, new in pairs if old.is_Symbol}, simultaneous=True)


def log_normal(point: Value, mean: Value, covariance: Value) -> Value:
    gap, covariance = mat(point - mean), mat(covariance)
    distance = (gap.T * inverse(covariance) * gap)[0]
    return -(distance + sp.log(determinant(covariance)) + len(gap) * sp.log(2 * sp.pi)) / 2


def expectation(body: Value, laws: Laws) -> Value:
    """Average over each draw in turn, the last one first."""
    if isinstance(body, sp.MatrixBase):
        return body.applyfunc(lambda entry: expectation(entry, laws))
    for draw, family, parameters in reversed(laws):
        if body.has(*mat(draw)):
            average = _normal_mean if family == "Normal" else _scalar_mean
            body = sp.Add(*(average(t, draw, family, *parameters) for t in sp.Add.make_args(body)))
    return body


def _normal_mean(body: Value, draw: Value, _: str, mean: Value, covariance: Value) -> Value:
    noise = sp.Matrix([sp.Dummy(real=True) for _ in mat(draw)])
    body = body.xreplace(dict(zip(mat(draw), mat(mean) + noise, strict=True)))
    if not body.is_polynomial(*noise):
        density = sp.exp(log_normal(noise, 0 * noise, covariance))
        return sp.integrate(body * density, *((u, -sp.oo, sp.oo) for u in noise), conds="none")

    @cache
    def moment(factors: tuple[int, ...]) -> Value:  # the sum over all pairings
        if not factors:
            return 1
        first, *rest = factors
        pairs = ((j, (*rest[:k], *rest[k + 1 :])) for k, j in enumerate(rest))
        return sum(mat(covariance)[first, j] * moment(others) for j, others in pairs)

    terms = sp.Poly(body, *noise, domain=sp.polys.domains.EXRAW).terms()
    return sum(c * moment(sum(((i,) * k for i, k in enumerate(ks)), ())) for ks, c in terms)


def _scalar_mean(body: Value, draw: Value, family: str, *parameters: Value) -> Value:
    from sympy import stats

    return stats.E(body.subs(draw, getattr(stats, family)("draw", *parameters)))


def covariance(a: Value, b: Value, laws: Laws) -> Value:
    a, b = mat(a), mat(b)
    return expectation(a * b.T, laws) - expectation(a, laws) * expectation(b, laws).T


def cross_entropy(p: tuple[Value, Value], q: tuple[Value, Value]) -> Value:
    """Minus the mean, under the normal law `p`, of the logarithm of the normal density `q`."""
    draw = sp.Matrix([sp.Dummy(real=True) for _ in mat(p[0])])
    return -expectation(log_normal(draw, mat(q[0]), q[1]), [(draw, "Normal", p)])


class Facts:
    """Equations, and bounds on single symbols. Other assumptions are not used."""

    def __init__(self, *relations: tuple[Value, str, Value]) -> None:
        self.relations = relations
        equal = [mat(a - b) for a, sign, b in relations if sign == "="]
        self.zeros = [sp.expand(sp.numer(sp.together(e))) for gap in equal for e in gap]

    def also(self, *relations: tuple[Value, str, Value]) -> Facts:
        return Facts(*self.relations, *relations)

    def equal(self, a: Value, b: Value) -> bool:
        left = [entry for entry in mat(a - b) if not self._is_zero(entry)]
        if left:
            print("left - right =", sp.factor(left[0]))
        return not left

    def _is_zero(self, value: Value) -> bool:
        value = sp.expand(sp.numer(sp.together(value.doit())))
        if value == 0:
            return True
        if value.is_polynomial():
            return any(self.zeros) and self._follows(value)
        return all(sp.simplify(sp.logcombine(v, force=True)) == 0 for v in self._within(value))

    def _follows(self, value: Value) -> bool:
        symbols = sorted(sp.Tuple(value, *self.zeros).free_symbols, key=str)
        zeros = [zero for zero in self.zeros if zero != 0 and zero.is_polynomial()]
        if sp.reduced(value, zeros, *symbols, order="grevlex")[1] == 0:
            return True
        return bool(sp.groebner(zeros, *symbols, order="grevlex").contains(value))

    def _within(self, value: Value) -> list[Value]:
        """`value` with each bounded symbol written by a positive one, and at its closed ends."""
        bounds: dict[Value, dict[bool, tuple[Value, bool]]] = {}
        for a, sign, b in self.relations:
            if sign in ("<", "<=", ">", ">=") and (a.is_Symbol or b.is_Symbol):
                symbol, end = (a, b) if a.is_Symbol else (b, a)
                if end.is_number and end.is_finite:
                    is_lower = (sign[0] == ">") == a.is_Symbol
                    bounds.setdefault(symbol, {})[is_lower] = (end, "=" in sign)
        values = [value]
        for symbol, ends in bounds.items():
            u = sp.Dummy(positive=True)  # squared, so that square roots come out rational
            if len(ends) == 2:
                inside = ends[True][0] + (ends[False][0] - ends[True][0]) * (u / (1 + u)) ** 2
            else:
                inside = ends[True][0] + u**2 if True in ends else ends[False][0] - u**2
            points = [inside, *(end for end, is_closed in ends.values() if is_closed)]
            values = list(dict.fromkeys(v.subs(symbol, p) for v in values for p in points))
        return values

    def holds(self, a: Value, sign: str, b: Value) -> bool:
        if sign == "=":
            return self.equal(a, b)
        gaps = [sp.factor(sp.simplify(v)) for v in self._within(b - a if "<" in sign else a - b)]
        asked = {"!=": "is_nonzero", "<": "is_positive", ">": "is_positive"}
        return all(getattr(gap, asked.get(sign, "is_nonnegative")) for gap in gaps)

    def free_of(self, value: Value, *variables: Value) -> bool:
        value = value.expand()
        symbols = set().union(*(mat(variable).free_symbols for variable in variables))
        return all(self.equal(sp.diff(value, s), 0 * value) for s in sorted(symbols, key=str))

    def optimal(self, sign: str, body: Value, variable: Value, feasible: Any, best: Value) -> bool:
        """`best` is feasible, and no feasible point does better."""
        moved = [(at(a, variable, best), s, at(b, variable, best)) for a, s, b in feasible]
        is_feasible = all(self.holds(*relation) for relation in moved)
        return is_feasible and self.also(*feasible).holds(at(body, variable, best), sign, body)

    def optimum(self, sign: str, body: Value, variable: Value, feasible: Any, value: Value) -> bool:
        """A stationary point, or an end of the range, is optimal and has this value."""
        ends = [side for a, _, b in feasible for side in (a, b) if not side.has(variable)]
        free = sp.Dummy()
        points = ends + sp.solve(sp.diff(body, variable).subs(variable, free), free)
        return any(
            self._is_zero(at(body, variable, point) - value)
            and self.optimal(sign, body, variable, feasible, point)
            for point in points
        )


def conclude(outcomes: list[bool]) -> None:
    if not outcomes or not all(outcomes):
        raise SystemExit("SymPy did not confirm the claim.")
    print("SymPy confirms the claim at these sizes, where both sides are defined.")
