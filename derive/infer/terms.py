"""Names, arithmetic and functions. Whatever has no rule is an atom."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from derive.infer import calculus, densities, entries, laws, means, sums
from derive.infer.atoms import Atom, Transparent
from derive.infer.doubts import Doubts
from derive.infer.lowering import Depth, Lowering, call
from derive.infer.spelling import (
    DENSITIES,
    IDENTITIES,
    ONES,
    ORDERS,
    is_label,
    is_pseudoinverse,
    key_of,
    printed,
    script,
    stem,
    unraised,
)
from derive.infer.usage import FUNCTIONS, Usage
from derive.read import limits
from derive.read.names.built_in import INVERSES, MOMENTS, SPELLINGS, WRITTEN_OUT, beta
from derive.read.syntax.nodes import Node, Syntax, product
from derive.read.syntax.terms import JOINTS
from derive.read.tokens.spelling import word_of
from derive.read.tokens.vocabulary import TRANSPOSES
from derive.tree import Expr, Op, build
from derive.tree.laws import SURE_SPELLINGS as LAWS

_ONE = build.number(1)
_LIKELIHOODS = ("f", "g", "h", "L")


class TermLowering(Lowering):
    def __init__(
        self, statement: Node, usage: Usage, depth: Depth, wary: Doubts | None = None
    ) -> None:
        super().__init__(statement, usage, depth, wary)
        self.wholes = entries.wholes(statement)
        calculus.note_derivatives(self)

    def value(self, node: Node) -> Expr:
        rule = _RULES.get(node.kind)
        return (rule and rule(self, node)) or self.atom(node)


def _number(_: Lowering, node: Node) -> Expr:
    return build.number(Fraction(node.text))


def _sum(low: Lowering, node: Node) -> Expr | None:
    terms = [term.inside if term.kind is Syntax.SIGNED else term for term in node.children]
    if any(term.kind in (Syntax.SIGN, Syntax.EMPTY) for term in terms):
        return None  # dots stand for terms that it does not show
    return Expr(Op.ADD, map(low.value, node.children))


def _signed(low: Lowering, node: Node) -> Expr:
    value = low.value(node.inside)
    if node.text in (r"\pm", r"\mp"):
        value = Expr(Op.MUL, (low.atom(node, [r"(\pm 1)"]), value))
    return build.neg(value) if node.text in ("-", r"\mp") else value


def _product(low: Lowering, node: Node) -> Expr | None:
    factors = node.children
    signs = [place for place, factor in enumerate(factors) if factor.kind is Syntax.SIGN]
    is_joined = all(factors[place].text in JOINTS and place + 1 not in signs for place in signs)
    if not is_joined or {0, len(factors) - 1} & {*signs}:
        return None
    result, joint = None, ""
    for start, stop in zip([-1, *signs], [*signs, len(factors)], strict=True):
        run, joint = list(_factors(low, factors[start + 1 : stop])), factors[start].text
        if result is None:
            result = Expr(Op.MUL, run)
        elif joint == "/":
            result = Expr(Op.MUL, (Expr(Op.DIV, (result, run[0])), *run[1:]))
        elif joint != r"\cdot" and low.doubts(rf"{joint} \text{{ is an inner product}}"):
            result = Expr(Op.MUL, (result, *run))
        else:
            result = call("dot", result, Expr(Op.MUL, run))
    return result


def _factors(low: Lowering, factors: Sequence[Node]) -> Iterator[Expr]:
    waiting = list(reversed(factors))
    while waiting:
        factor = waiting.pop()
        is_double = factor.kind is Syntax.INTEGRAL and waiting and waiting[-1].word == "d"
        if is_double and low.doubts(r"d \text{ is a factor}"):
            raise Transparent
        is_call = low.wary and waiting and low.usage.may_take(factor, waiting[-1])
        if is_call and low.doubts(rf"{printed(factor.tokens)} \text{{ is a factor}}"):
            yield low.atom(product([factor, waiting.pop()]))
        else:
            yield low.value(factor)


def _tensor(low: Lowering, node: Node) -> Expr | None:
    if r"\oslash" in node.signs:
        return None
    may_compose = not low.usage.has_arrays or any(c.text in FUNCTIONS for c in node.children)
    if may_compose and low.doubts(r"\circ \text{ is a product, and no composition}"):
        return None
    result, *others = map(low.value, node.children)
    for sign, other in zip(node.signs, others, strict=True):
        result = Expr(Op.HADAMARD if sign == r"\odot" else Op.KRONECKER, (result, other))
    return result


def _group(low: Lowering, node: Node) -> Expr | None:
    inside = node.inside
    if node.text == r"\langle":
        parts = inside.split(",")
        return (
            call("inner", *map(low.value, parts))
            if parts[1:] == parts[-1:]
            else means.mean(low, node)
        )
    if inside.kind in (Syntax.LIST, Syntax.RELATION, Syntax.EMPTY, Syntax.QUALIFIED):
        return None
    if node.text == "|" and inside.text.startswith(r"\mathcal"):
        return None  # the size of a set
    name = {"|": "bars", r"\|": "norm", r"\lfloor": "floor", r"\lceil": "ceil"}.get(node.text)
    return call(name, low.value(inside)) if name else low.value(inside)


def _scripts(low: Lowering, node: Node) -> Expr | None:
    base, below = node.inside, script(node, node.sub)
    if base.is_group("[") and node.sub and (node.sup or "=" in below):
        return calculus.evaluated(low, node)
    if base.is_group(r"\langle") and node.sub and len(base.inside.split(",")) == 1:
        value = means.mean(low, node)
    elif len(below) == 1 and base.kind is Syntax.NUMBER and base.text in ("0", "1"):
        value = build.number(0) if base.text == "0" else _filled(low, Op.ONES, node)
    elif base.is_group(r"\|") and below == ("2",):
        value = call("spectral", low.value(base.inside))
    elif not below or (base.is_group(r"\|") and below == ("F",)):
        value = low.value(base)
    else:
        value = entries.of_bracket(low, node) or low.atom(node, unraised(node))
    if node.primes and base.kind is Syntax.GROUP and not low.usage.has_arrays:
        return None
    if value is None or (is_label(node) and node.sup and node.tokens[-2:] != [")", "}"]):
        return None
    return _raised(low, node, call("transpose", value) if node.primes % 2 else value)


def _raised(low: Lowering, node: Node, base: Expr, exponent: range | None = None) -> Expr:
    if not (exponent := exponent or node.sup):
        return base
    if is_pseudoinverse(node):
        return call("pinv", base)
    *before, last = node.source.at(exponent)
    if last in TRANSPOSES and (last != "T" or low.usage.has_arrays):
        if not before:
            return call("transpose", base)
        if before in (["-"], ["-", "1"]):
            return call("transpose", Expr(Op.POWER, (base, build.number(-1))))
    return Expr(Op.POWER, (base, low.value(low.script(node, exponent))))


def _name(low: Lowering, node: Node) -> Expr:
    low.has_detailed_reading |= is_pseudoinverse(node)
    if is_label(node) or (is_pseudoinverse(node) and not low.is_detailed):
        return _unknown(low, node, node.tokens)
    tokens, sup = unraised(node), node.sup
    if sup and len(sup) > 1 and node.source.texts[sup.start] in ("*", "("):  # as in `x^{(i)\top}`
        middle = node.source.partner.get(sup.start, sup.start) + 1
        rest = "".join(node.source.at(range(middle, sup.stop)))
        if rest in TRANSPOSES or (middle - sup.start < 4 and rest in ("2", "-1")):
            label = ["^", "{", *node.source.at(range(sup.start, middle)), "}"]
            return _raised(low, node, _unknown(low, node, tokens + label), range(middle, sup.stop))
    is_exponential = key_of(tokens) == ("e",) and not node.is_transposed
    if is_exponential and sup and not low.is_redefined(node):
        return call("exp", low.value(low.script(node, sup)))
    if node.primes == 1 and low.usage.primes_transpose and not _doubts_primes(low):
        value = call("transpose", _unknown(low, node, [t for t in tokens if t != "'"]))
    else:
        value = (node.sub and entries.of_name(low, node)) or _unknown(low, node, tokens)
    return _raised(low, node, value)


def _doubts_primes(low: Lowering) -> bool:
    return not low.usage.has_arrays and low.doubts(r"\text{a prime is a transpose}")


def _unknown(low: Lowering, node: Node, tokens: Sequence[str]) -> Expr:
    key = key_of(tokens)
    for binder in reversed(low.binders):
        if binder.variable == key:
            return binder.value or low.atom(node, tokens)
    if node.text in ("e", r"\pi", "I") and low.is_redefined(node):
        return low.atom(node, tokens)
    is_constant = not low.usage.of(stem(node)).keys() & {"array", "shape"}
    if key == (r"\pi",) and is_constant:  # as often a probability
        low.has_literal_reading |= not {r"\Gamma", r"\int", r"\mathcal{N}"}.isdisjoint(
            node.source.texts
        )
        return build.PI if low.is_literal else low.atom(node, tokens, is_positive=True)
    if key == ("e",) and is_constant:
        return call("exp", _ONE)
    if node.text == r"\mathbf{0}":
        return build.number(0)
    is_sized = len(key) in (1, 3) and not any(b.variable == key[2:] for b in low.binders)
    if node.text in ONES and is_sized:
        return _filled(low, Op.ONES, node)
    is_sized &= key[2:] not in (("0",), ("1",))
    if node.text in IDENTITIES and is_sized and (low.usage.has_arrays or node.text[1:2] == "m"):
        return _filled(low, Op.IDENTITY, node)
    return low.atom(node, tokens)


def _filled(low: Lowering, op: Op, node: Node) -> Expr:
    size = low.value(low.script(node, node.sub)) if node.sub and len(node.sub) == 1 else None
    if size is not None and size.op is Op.SYMBOL and low.is_atom(size):
        low.atoms.by_name[size.name].is_count = True
        return Expr(op, name=size.name)
    return Expr(op, name=str(size.value) if size is not None and size.op is Op.NUMBER else "")


def _call(low: Lowering, node: Node) -> Expr | None:
    head, inside = node.head, node.content
    if head.kind is not Syntax.NAME:
        return None
    word = head.word
    if word in (*MOMENTS, *SPELLINGS, "B") and not word_of(head.text) and low.is_redefined(head):
        return _function(low, node, inside)
    if word in MOMENTS and (head.text == "E" or low.usage.is_operator(head)):
        value = means.moment(low, MOMENTS[word], node, inside)
        return value and _raised(low, head, value)
    items = inside.split(",")
    if inside.kind is not Syntax.LIST and word in SPELLINGS and not head.primes:
        return _built_in(low, SPELLINGS[word], head, inside)
    if inside.kind is not Syntax.LIST and word == r"\Gamma" and head.primes == 1:
        value = low.value(inside)
        return Expr(Op.MUL, (call("gamma", value), call("digamma", value)))
    if word in ORDERS and _recurs(low, node) and low.doubts(rf"{word} \text{{ is one function}}"):
        return low.atom(node, [*node.tokens, "_", str(node.part.start)])
    if word == "B" and len(items) == 2 and not head.has_scripts:
        return beta(*map(low.value, items))
    if word in ("max", "min") and len(items) > 1:
        return call(word, *map(low.value, items))
    return laws.density(low, node) or densities.density(low, node) or _function(low, node, inside)


def _recurs(low: Lowering, node: Node) -> bool:
    """Whether one side of the statement has it twice."""
    sides = ([key_of(n.tokens) for n in side.walk()] for side in low.statement.children)
    return any(keys.count(key_of(node.tokens)) > 1 for keys in sides)


def _built_in(low: Lowering, name: str, head: Node, inside: Node) -> Expr | None:
    above = head.sup
    if script(head, above) == ("-", "1"):
        if name not in INVERSES:
            return None
        name, above = INVERSES[name], None
    if (head.sub and name != "log") or name in ("softmax", "logsumexp", "rank") or is_label(head):
        return None
    value = low.value(inside)
    value = WRITTEN_OUT[name](value) if name in WRITTEN_OUT else call(name, value)
    if head.sub:
        value = Expr(Op.DIV, (value, call("log", low.value(low.script(head, head.sub)))))
    return _raised(low, head, value) if above else value


def _function(low: Lowering, node: Node, inside: Node) -> Expr:
    """An unknown function. Only a literal reading looks at its arguments."""
    head, items = node.head, inside.split(",", ";")
    word = head.word
    is_density = word in DENSITIES or word in LAWS or inside.text == r"\mid"
    is_power = head.sup and not is_label(head) and script(head, head.sup) != ("-", "1")
    tokens = unraised(head) if is_power else head.tokens
    are_values = all(item.kind not in (Syntax.LIST, Syntax.RELATION, Syntax.SIGN) for item in items)
    if are_values and not is_density:
        is_computed = any(item.kind is not Syntax.NAME or item.sup for item in items)
        low.has_literal_reading |= is_computed or bool(head.primes and low.slopes)
    variables = (*low.slopes, *(binder.variable for binder in low.binders if not binder.is_index))
    is_read = low.is_literal and are_values and not is_density
    if not is_read or any(variable[0] in key_of(tokens[1:]) for variable in variables):
        is_sure = densities.is_density(node) or word in (*LAWS, *_LIKELIHOODS)
        is_sure &= "own" not in low.usage.of(stem(node))
        is_positive = is_density and (is_sure or not low.doubts(f"{printed(node.tokens)} > 0"))
        value = low.atom(node, [*tokens, *node.children[1].tokens], is_positive=is_positive)
        return _raised(low, head, value) if is_power else value
    model = Atom("", "", stem(node), node, arity=len(items))
    is_slope = bool(head.primes) and len(items) == 1
    name = [text for text in tokens if text != "'" or not is_slope]
    symbol, arguments = low.atoms.member(name, low.binders, model), list(map(low.value, items))
    if is_slope:
        variable = low.index()
        value = low.applied(symbol, [variable])
        for _ in range(min(head.primes, limits.DERIVATIVE_ORDER)):
            value = Expr(Op.DERIVATIVE, (value, variable))
        value = Expr(Op.AT, (value, variable, arguments[0]))
    else:
        value = low.applied(symbol, arguments)
    return _raised(low, head, value) if is_power else value


def _root(low: Lowering, node: Node) -> Expr:
    radicand, degree, *_ = *map(low.value, node.children), build.number(2)
    return Expr(Op.POWER, (radicand, Expr(Op.DIV, (_ONE, degree))))


def _grid(low: Lowering, node: Node) -> Expr | None:
    rows = [row.children for row in node.children]
    is_full = all(len(row) == len(rows[0]) for row in rows) and not any(
        cell.kind in (Syntax.SIGN, Syntax.EMPTY) for row in rows for cell in row
    )
    if node.text == "cases" or not is_full:
        return None
    matrix = Expr(Op.BLOCKS, (build.group(*map(low.value, row)) for row in rows))
    return call("det", matrix) if node.text == "vmatrix" else matrix


def _operator(low: Lowering, node: Node) -> Expr | None:
    rule = _OPERATORS.get(node.text)
    return rule and rule(low, node)


def _of_children(op: Op, name: str = "") -> Callable[[Lowering, Node], Expr]:
    return lambda low, node: Expr(op, map(low.value, node.children), name=name)


def _or_finite(
    literal: Callable[[Lowering, Node], Expr | None],
    finite: Callable[[Lowering, Node], Expr | None],
) -> Callable[[Lowering, Node], Expr | None]:
    """An operator as it is, if no atom hides its variable, and else in the finite model."""

    def rule(low: Lowering, node: Node) -> Expr | None:
        try:
            value = literal(low, node)
        except Transparent:
            value = None
        low.has_literal_reading |= value is not None
        return value if value is not None and low.is_literal else finite(low, node)

    return rule


_OPERATORS: dict[str, Callable[[Lowering, Node], Expr | None]] = {
    r"\sum": _or_finite(sums.series, sums.iterated),
    r"\prod": sums.iterated,
    r"\nabla": calculus.derivative,
    r"\partial": calculus.derivative,
    "lim": _or_finite(calculus.limit, lambda low, node: None),
}
_RULES: dict[Syntax, Callable[[Lowering, Node], Expr | None]] = {
    Syntax.NUMBER: _number,
    Syntax.NAME: _name,
    Syntax.CALL: _call,
    Syntax.SUM: _sum,
    Syntax.SIGNED: _signed,
    Syntax.PRODUCT: _product,
    Syntax.TENSOR: _tensor,
    Syntax.GROUP: _group,
    Syntax.SCRIPTS: _scripts,
    Syntax.ROOT: _root,
    Syntax.GRID: _grid,
    Syntax.FRACTION: _of_children(Op.DIV),
    Syntax.BINOMIAL: _of_children(Op.FUNCTION, "binomial"),
    Syntax.FACTORIAL: _of_children(Op.FUNCTION, "factorial"),
    Syntax.OPERATOR: _operator,
    Syntax.INTEGRAL: _or_finite(calculus.integral, sums.integral),
    Syntax.DERIVATIVE: calculus.derivative,
    Syntax.AT: calculus.evaluated,
}
