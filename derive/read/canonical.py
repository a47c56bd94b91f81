"""The canonical form, from which fingerprints are made. Users store those, so it never changes.

docs/claim-format.md defines it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from derive.latex.names import SLOT
from derive.read.shapes.trees import bare, conjuncts
from derive.tree import Context, Expr, IndexRange, Op, Shape, Size
from derive.tree.walk import SCOPES, bound_variables

_Bound = Mapping[str, int]

_WORDS = {
    Op.CONSTANT: "constant",
    Op.SYMBOL: "var",
    Op.SLICE: "slice",
    Op.TUPLE: "list",
    Op.UNKNOWN: "?",
    Op.ADD: "+",
    Op.NEG: "-",
    Op.MUL: "*",
    Op.DIV: "/",
    Op.POWER: "^",
    Op.FUNCTION: "fn",
    Op.CASES: "cases",
    Op.DELTA: "delta",
    Op.APPLY: "call",
    Op.IDENTITY: "identity",
    Op.ZEROS: "zeros",
    Op.ONES: "ones",
    Op.TRANSPOSE: "transpose",
    Op.INVERSE: "inverse",
    Op.PSEUDOINVERSE: "pseudoinverse",
    Op.MATRIX_POWER: "^",
    Op.MATRIX_ROOT: "root",
    Op.MATRIX_EXP: "expm",
    Op.TRACE: "tr",
    Op.DETERMINANT: "det",
    Op.RANK: "rank",
    Op.EIGENVALUE: "eigenvalue",
    Op.DIAGONAL_MATRIX: "diag",
    Op.DIAGONAL: "diag",
    Op.VEC: "vec",
    Op.SOFTMAX: "softmax",
    Op.HADAMARD: "hadamard",
    Op.KRONECKER: "kronecker",
    Op.NORM: "norm",
    Op.ENTRY: "entry",
    Op.BLOCKS: "blocks",
    Op.SUM: "sum",
    Op.PRODUCT: "product",
    Op.FOR_ALL: "for",
    Op.INTEGRAL: "integral",
    Op.AT: "at",
    Op.ARRAY: "array",
    Op.LIMIT: "limit",
    Op.OPTIMUM: "optimum",
    Op.OPTIMIZER: "optimizer",
    Op.DERIVATIVE: "derivative",
    Op.DISTRIBUTION: "law",
    Op.PDF: "pdf",
    Op.DENSITY: "density",
    Op.EXPECTATION: "mean",
    Op.COVARIANCE: "cov",
    Op.PROBABILITY: "probability",
    Op.TOTAL: "total",
    Op.EXPECTATION_UNDER: "mean-under",
    Op.KL: "kl",
    Op.ENTROPY: "entropy",
    Op.RELATION: "is",
    Op.UP_TO_CONSTANT: "up-to-constant",
    Op.PROPORTIONAL: "proportional",
    Op.APPROXIMATELY: "approximately",
    Op.UP_TO_ORDER: "up-to-order",
    Op.DISTRIBUTED: "distributed",
    Op.INDEPENDENT: "independent",
    Op.HAS_PROPERTY: "has",
    Op.CHAIN: "chain",
    Op.AND: "and",
    Op.OR: "or",
    Op.IMPLIES: "implies",
    Op.IFF: "iff",
}
_SIZED = (Op.IDENTITY, Op.ZEROS, Op.ONES, Op.ARRAY)
_WITH_A_DOMAIN = (Op.LIMIT, Op.OPTIMUM, Op.OPTIMIZER)
_USER_NAMED = (Op.SYMBOL, Op.SLICE, Op.APPLY, Op.DENSITY)


def canonical(statement: Expr, context: Context) -> str:
    lines = [_list("claim", _form(bare(statement), {})), *sorted(set(_given(context)))]
    if context.wrt:
        lines.append(_list("wrt", *sorted(_form(name, {}) for name in context.wrt)))
    return "\n".join(lines)


def _given(context: Context) -> Iterator[str]:
    for v in context.variables.values():
        flags = {"integer": v.integer, "random": v.random, "iid": v.iid}
        words = [*(word for word, is_set in flags.items() if is_set), *v.properties]
        spans = _ranges(v.ranges)[1]
        yield _list("variable", _name(v.name), _shape(v.shape), *spans, *_sorted(words))
        for law in v.laws:
            bound, spans = _ranges(law.ranges)
            member = _list("var", _name(v.name), *(_form(index, bound) for index in law.indices))
            yield _list("draw", member, _form(law.distribution, bound), *spans)
    for f in context.functions.values():
        shapes, spans = map(_shape, (*f.arguments, f.shape)), _ranges(f.ranges)[1]
        yield _list("function", _name(f.name), *shapes, *spans, *_sorted(f.properties))
    for density in context.densities:
        bound, spans = _ranges(density.ranges)
        parts = [_form(part, bound) for part in (density.head, density.definition) if part]
        yield _list("declare", *parts, *spans)
    for assumption in context.assumptions:
        yield _list("assume", _form(assumption, {}))


def _form(node: Expr, bound: _Bound) -> str:
    if node.op is Op.NUMBER:
        return str(node.value)
    if node.op is Op.SYMBOL and node.name in bound:
        return f"#{bound[node.name]}"
    if node.op is Op.SYMBOL and not node.args:
        return _name(node.name)
    variables, scope = bound_variables(node), SCOPES.get(node.op, ())
    if node.op in (Op.TOTAL, Op.EXPECTATION_UNDER):
        variables, scope = tuple(v for v in node.args[1].args if "#" in v.name), (0, 1, 2)
    inner = _binding(bound, variables)
    name = "" if node.op is Op.TOTAL else node.name  # whether it was typed as a sum is spelling
    labels = [_name(name) if node.op in _USER_NAMED else name.replace(" ", "-")]
    labels += [_shape(v.shape) for v in variables if not v.shape.is_scalar]
    labels += [_shape(node.shape)] if node.op in _SIZED else []
    labels += [str(node.value)] if node.op is Op.APPROXIMATELY else []
    args = [_form(arg, inner if place in scope else bound) for place, arg in enumerate(node.args)]
    if node.op in _WITH_A_DOMAIN:  # part of it comes from `given`, whose order must not matter
        args[2] = _list("and", *sorted(_form(fact, inner) for fact in conjuncts(node.args[2])))
    return _list(_WORDS[node.op], *filter(None, labels), *args)


def _binding(bound: _Bound, variables: Iterable[Expr]) -> _Bound:
    depth = max(bound.values(), default=0)
    return {**bound, **{v.name: depth + place + 1 for place, v in enumerate(variables)}}


def _ranges(ranges: tuple[IndexRange, ...]) -> tuple[_Bound, list[str]]:
    bound = _binding({}, (span.index for span in ranges))
    return bound, [_list("range", _form(r.first, bound), _form(r.last, bound)) for r in ranges]


def _name(name: str) -> str:
    name = re.sub(r"_\{\\cdot(,\\cdot)*\}", "", name).partition("#")[0].replace(SLOT, ".")
    return re.sub(r"\\mathrm(?![a-z])|[{} ]", "", name).replace("(", "[").replace(")", "]")


def _shape(shape: Shape) -> str:
    return _list("shape", *map(_size, shape))


def _size(size: Size) -> str:
    terms = [
        "*".join([str(count)] * (count != 1 or not names) + sorted(map(_name, names)))
        for names, count in size.terms
    ]
    return "+".join(sorted(terms))


def _sorted(words: Iterable[str]) -> list[str]:
    return sorted(word.replace(" ", "-") for word in words)


def _list(*parts: str) -> str:
    return f"({' '.join(parts)})"
