"""Lines that `given` may lack. None of them shrinks a claim to size 1 or a variable to zero."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, permutations

from derive.latex import latex
from derive.tree import Context, Expr, Op, Property, Variable, build, expand, free_names, walk

Lines = tuple[str, ...]


def usual(link: Expr, context: Context) -> Iterator[Lines]:
    """What authors take for granted."""
    variables = _variables(link, context)
    plain = _lacking(variables, Property.SYMMETRIC)
    yield from ((_has(v, Property.SYMMETRIC),) for v in plain)
    for count in range(2, min(len(plain), 3) + 1):
        for some in combinations(plain[:4], count):
            yield tuple(_has(v, Property.SYMMETRIC) for v in some)
    names = free_names(expand(link))
    unknown = [v for v in context.variables.values() if v.random and not v.laws and not v.ranges]
    for a, b in combinations([v for v in unknown if v.name in names], 2):
        yield (rf"{_name(a)} \perp {_name(b)}",)
    is_equation = link.name == "="
    if not is_equation or any(
        node.op in (Op.MATRIX_ROOT, Op.FUNCTION, Op.POWER) for node in walk(expand(link))
    ):
        for quality in (Property.POSITIVE_SEMIDEFINITE, Property.POSITIVE_DEFINITE):
            yield from ((_has(v, quality),) for v in _lacking(variables, quality))
    for variable in variables:
        if variable.shape.is_scalar and not variable.integer:
            yield from ((f"{_name(variable)} {bound}",) for bound in (r"\ge 0", "> 0"))
        elif variable.shape.is_vector and not is_equation:
            yield (rf"{_name(variable)} \ne 0",)


def strong(link: Expr, context: Context) -> Iterator[Lines]:
    """What makes a claim a special case."""
    variables = _variables(link, context)
    sizes = [_name(v) for v in variables if v.integer]
    yield from ((f"{a} = {b}",) for a, b in combinations(sizes, 2))
    yield from ((rf"{a} \le {b}",) for a, b in permutations(sizes, 2))
    yield from ((f"{size} {bound}",) for size in sizes for bound in (r"\ge 2", "= 2", "= 3"))
    squares = [v for v in variables if v.shape.is_square and not v.shape.is_scalar]
    for a, b in combinations(squares, 2):
        if a.shape == b.shape:
            yield (f"{_name(a)} {_name(b)} = {_name(b)} {_name(a)}",)
    for quality in (Property.INVERTIBLE, Property.ORTHOGONAL, Property.DIAGONAL):
        yield from ((_has(v, quality),) for v in _lacking(variables, quality))


def _variables(link: Expr, context: Context) -> list[Variable]:
    """Those that are not random or a family; last, those that a derivative is taken by."""
    statement = expand(link)
    names = free_names(statement)
    varied = {node.args[1].name for node in walk(statement) if node.op is Op.DERIVATIVE}
    found = [
        v for v in context.variables.values() if v.name in names and not v.random and not v.ranges
    ]
    return sorted(found, key=lambda variable: variable.name in varied)


def _lacking(variables: list[Variable], quality: Property) -> list[Variable]:
    squares = (v for v in variables if v.shape.is_square and not v.shape.is_scalar)
    return [variable for variable in squares if quality not in variable.properties]


def _name(variable: Variable) -> str:
    return latex(build.symbol(variable.name, variable.shape))


def _has(variable: Variable, quality: Property) -> str:
    return rf"{_name(variable)} \text{{ {quality}}}"
