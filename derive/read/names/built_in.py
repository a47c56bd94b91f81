"""The built-in functions and moments, by their spellings."""

from __future__ import annotations

from collections.abc import Callable

from derive.read.tokens.vocabulary import synonyms, words
from derive.tree import Expr, build
from derive.tree.build import add, div, function, mul, neg, sub

_ONE = build.number(1)
INVERSES = {"sin": "arcsin", "cos": "arccos", "tan": "arctan"}
INVERSES |= {"sinh": "arsinh", "cosh": "arcosh", "tanh": "artanh"}

# These have nodes, and work entry by entry on a vector.
ENTRYWISE = synonyms(
    {
        **{name: name for name in (*INVERSES, "exp", "erf", "abs", "floor", "ceil")},
        "log": "log ln",
        "sign": "sign sgn",
        "arcsin": "arcsin asin",
        "arccos": "arccos acos",
        "arctan": "arctan atan",
        "arsinh": "arsinh arcsinh asinh",
        "arcosh": "arcosh arccosh acosh",
        "artanh": "artanh arctanh atanh",
        "gamma": r"\Gamma",
        "digamma": r"\psi digamma",
    }
)
WRITTEN_OUT: dict[str, Callable[[Expr], Expr]] = {
    "cot": lambda x: div(function("cos", x), function("sin", x)),
    "sec": lambda x: div(_ONE, function("cos", x)),
    "csc": lambda x: div(_ONE, function("sin", x)),
    "coth": lambda x: div(function("cosh", x), function("sinh", x)),
    "sech": lambda x: div(_ONE, function("cosh", x)),
    "erfc": lambda x: sub(_ONE, function("erf", x)),
    "sigmoid": lambda x: div(_ONE, add(_ONE, function("exp", neg(x)))),
    "logit": lambda x: function("log", div(x, sub(_ONE, x))),
    "softplus": lambda x: function("log", add(_ONE, function("exp", x))),
    "relu": lambda x: function("max", x, build.number(0)),
}


_NAMED = (*WRITTEN_OUT, *words("tr det logdet rank sqrt diag vec softmax logsumexp"))
SPELLINGS = {
    **{name: name for name in _NAMED},
    **{name.title(): name for name in _NAMED},
    **ENTRYWISE,
    **synonyms({"tr": "trace Trace", "rank": "rk", "relu": "ReLU", "logsumexp": "LSE lse"}),
}
MOMENTS = synonyms(
    {
        "E": r"E \mathbb{E} \mathbf{E} \mathcal{E}",
        "Var": r"Var var V \mathbb{V}",
        "Cov": r"Cov cov \mathbb{C}",
        "Corr": "Corr corr Cor",
    }
)


def beta(a: Expr, b: Expr) -> Expr:
    return div(mul(function("gamma", a), function("gamma", b)), function("gamma", add(a, b)))
