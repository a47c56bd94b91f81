"""What a statement asks of a model, read off its tree."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from math import inf

from derive.tree import Context, Expr, Op, free_names, walk
from derive.tree.means import TOTALS

_PIECEWISE = (Op.CASES, Op.DELTA, Op.NORM)
_JUMPING = (Op.CASES, Op.DELTA, Op.RANK, Op.PSEUDOINVERSE)
_JUMPS = ("sign", "floor", "ceil")
_KINKS = ("abs", "max", "min", *_JUMPS)


def arbitrary_variables(context: Context) -> frozenset[str]:
    return frozenset(v.name for v in context.variables.values() if v.random and not v.laws)


def shaping_names(context: Context) -> frozenset[str]:
    """What a model has to be drawn again for: its densities, and the parameters of assumptions."""
    about = (free_names(a) for a in context.assumptions if is_about_laws(a, context))
    arguments = (free_names(line.head) - {line.head.name} for line in context.densities)
    parameters = frozenset[str]().union(*about).difference(*arguments)
    return parameters | {line.head.name for line in context.densities}


def is_about_laws(assumption: Expr, context: Context) -> bool:
    """Whether it speaks of a density or an arbitrary variable, and so is for the model to meet."""
    names = free_names(assumption)
    return has_density(assumption) or bool(names & arbitrary_variables(context))


@lru_cache(maxsize=4096)
def has_density(expr: Expr) -> bool:
    return expr.op is Op.DENSITY or any(map(has_density, expr.args))


def texts_behind(statement: Expr, context: Context) -> list[Expr]:
    """The statement, the assumptions about laws, and the lines that those rest on."""
    texts = [statement, *(a for a in context.assumptions if is_about_laws(a, context))]
    names = set[str]()
    for text in texts:  # grows on the way
        for name in sorted(free_names(text) - names):
            names.add(name)
            for line in context.densities:
                if line.head.name == name:
                    texts += filter(None, [line.head, line.definition])
                    texts += [end for span in line.ranges for end in (span.first, span.last)]
            if variable := context.variables.get(name):
                texts += [law.distribution for law in variable.laws]
                texts += [end for span in variable.ranges for end in (span.first, span.last)]
    return texts


def names_behind(statement: Expr, context: Context) -> frozenset[str]:
    """The free names, with those that densities' definitions and laws' assumptions hide."""
    return frozenset[str]().union(*map(free_names, texts_behind(statement, context)))


def needs_model(statement: Expr, context: Context) -> bool:
    if context.functions and integrated_names([statement], context):
        return True
    if not context.densities and not arbitrary_variables(context):
        return False
    return any(is_about_laws(text, context) for text in texts_behind(statement, context))


def integrated_names(texts: Iterable[Expr], context: Context) -> list[str]:
    """The variables of totals that converge only if an arbitrary function falls off."""
    return [
        item.name
        for text in texts
        for node in walk(text)
        if node.op is Op.TOTAL
        for item in node.args[1].args
        if (variable := context.variables.get(item.name)) and not variable.random
        if not variable.integer and _decay(node.args[0], item.name, context) > 0
    ]


@lru_cache(maxsize=4096)
def plain_names(expr: Expr) -> frozenset[str]:
    """The names that occur other than as the argument of a density."""
    if expr.op is Op.DENSITY:
        return free_names(expr.args[2])
    if expr.op in TOTALS:
        return frozenset[str]().union(*map(plain_names, expr.args[:1] + expr.args[2:]))
    own = [expr.name] if expr.op in (Op.SYMBOL, Op.SLICE) else []
    return frozenset(own).union(*map(plain_names, expr.args))


def pointwise_names(expr: Expr) -> frozenset[str]:
    """The names that occur outside every density, and every sum or mean over a whole range."""
    if expr.op in (Op.DENSITY, *TOTALS, Op.INDEPENDENT):
        return frozenset()
    own = [expr.name] if expr.op in (Op.SYMBOL, Op.SLICE) else []
    return frozenset(own).union(*map(pointwise_names, expr.args))


def kinked_names(texts: Iterable[Expr]) -> frozenset[str]:
    """The names under a function that may be constant on one range and not on another."""
    nodes = (node for text in texts for node in walk(text))
    kinks = (n for n in nodes if n.op in _PIECEWISE or (n.op is Op.FUNCTION and n.name in _KINKS))
    return frozenset[str]().union(*map(free_names, kinks))


def jumps_with_density(statement: Expr) -> bool:
    """Whether the faintest change of a density may change a value by much."""
    nodes = walk(statement)
    jumps = (n for n in nodes if n.op in _JUMPING or (n.op is Op.FUNCTION and n.name in _JUMPS))
    return any(part.op in TOTALS for jump in jumps for part in walk(jump))


def needs_smoothness(texts: Iterable[Expr], continuous: frozenset[str], context: Context) -> bool:
    """Whether steps on bounded bins would misrepresent a density of the `continuous` variables."""
    for node in (node for text in texts for node in walk(text)):
        if node.op is Op.PDF and free_names(node.args[0]) & continuous:
            return True
        if node.op is Op.DENSITY and any(name in continuous for name in _renamed(node)):
            return True
        if node.op is Op.INTEGRAL or (node.op is Op.DISTRIBUTION and _has_named_law(context)):
            return True
        moves = node.op in (Op.DERIVATIVE, Op.AT, Op.LIMIT, Op.OPTIMUM, Op.OPTIMIZER)
        if moves and free_names(node.args[1]) & continuous:
            return True
        if node.op is Op.UP_TO_ORDER and free_names(node.args[2]) & continuous:
            return True
        if node.op in (Op.TOTAL, Op.EXPECTATION_UNDER):
            body, weight = node.args[0], int(node.op is Op.EXPECTATION_UNDER)
            names = {v.name for v in node.args[1].args} & continuous & plain_names(body)
            if not all(weight + _decay(body, name, context) > 0 for name in names):
                return True
    return False


def _renamed(density: Expr) -> list[str]:
    """The variables of a density that an enclosing integral, limit or optimum binds."""
    items = (*density.args[0].args, *density.args[1].args)
    return [item.name.partition("#")[0] for item in items if "#" in item.name]


def _has_named_law(context: Context) -> bool:
    return any(variable.laws for variable in context.variables.values())


def _decay(expr: Expr, name: str, context: Context) -> float:
    """How many factors of `expr` may be taken to vanish once `name` leaves its bins."""
    if name not in free_names(expr):
        return 0
    parts = [_decay(arg, name, context) for arg in expr.args]
    match expr.op:
        case Op.DENSITY:
            return name in free_names(expr.args[0])
        case Op.APPLY:
            is_plain = all(arg.op is Op.SYMBOL for arg in expr.args[1:])
            return is_plain and not context.functions[expr.name].properties
        case Op.MUL:
            return sum(parts)
        case Op.DIV:
            return parts[0] - parts[1]
        case Op.ADD:
            return min(parts)
        case Op.POWER if expr.args[1].op is Op.NUMBER:
            return parts[0] * float(expr.args[1].value)
        case Op.POWER | Op.FUNCTION if expr.name in ("", "exp") and has_density(expr):
            return -inf  # it may be any power of a density
        case Op.FUNCTION if expr.name == "exp":  # an energy may be taken to be endless outside
            return any(n.op is Op.APPLY and _decay(n, name, context) for n in walk(expr))
        case Op.FUNCTION if expr.name == "abs":
            return parts[0]
        case Op.FUNCTION | Op.CASES if expr.name != "log":
            return min(0, *parts)
        case Op.NEG | Op.TRANSPOSE | Op.NORM | Op.SUM | Op.PRODUCT | Op.TOTAL | Op.DERIVATIVE:
            return parts[0]
    return 0
