"""Sums, integrals, derivatives, optima and probability."""

from __future__ import annotations

from collections.abc import Callable

from derive.latex import names
from derive.latex.algebra import shows_size
from derive.latex.names import script
from derive.latex.printer import Forms, Level, Printer, Text, bracketed
from derive.tree import Expr, Op, build
from derive.tree.laws import LAWS


def _reaching(p: Printer, head: str, body: Expr) -> Text:
    if p.shows_reach and body.op is Op.MUL and not head.startswith(r"\sum"):
        return Text(f"{head} {bracketed(p.text(body))}", Level.FACTOR, is_open=True)
    return Text(f"{head} {p.at(body, Level.TENSOR).text}", Level.FACTOR, is_open=True)


def _big(p: Printer, node: Expr) -> Text:
    body, index, first, last = node.args
    lower, upper = p.tight(first), p.tight(last)
    sign = r"\sum" if node.op is Op.SUM else r"\prod"
    with p.binding(node):
        if finite := names.finite_set(first, last):
            return _reaching(p, rf"{sign} _ {{{p.text(index)} \in {finite}}}", body)
        return _reaching(p, f"{sign} _ {{{p.text(index)}={lower}}}^{{{upper}}}", body)


def _integrand(p: Printer, body: Expr) -> str:
    text = p.at(body, Level.TENSOR).text
    is_like_a_differential = "d" in names.visible(body, p.known)
    return bracketed(text) if is_like_a_differential else text


def _integral(p: Printer, node: Expr) -> Text:
    body, variable, lower, upper = node.args
    head = rf"\int _ {{{p.tight(lower)}}}^{{{p.tight(upper)}}}"
    with p.binding(node):
        return Text(rf"{head} {_integrand(p, body)} \thinspace d{p.text(variable)}", Level.FACTOR)


def _total(p: Printer, node: Expr) -> Text:
    body, over = node.args
    if node.name == "sum":
        return _reaching(p, rf"\sum _ {{{p.listed(over.args)}}}", body)
    with p.binding(node):
        signs = [
            r"\int" + (f" _ {{{p.space(v.shape)}}}" if "#" in v.name else "") for v in over.args
        ]
        ends = [rf"\thinspace d{p.text(variable)}" for variable in over.args]
        return Text(" ".join([*reversed(signs), _integrand(p, body), *ends]), Level.FACTOR)


def _at(p: Printer, node: Expr) -> Text:
    body, variable, value = node.args
    is_own_name = value.op is Op.DEFINED and names.stem(variable.name) == value.name
    if is_own_name and body.op is Op.DERIVATIVE:
        outer, p.renamed = p.renamed, {**p.renamed, variable.name: value.name}
        shown, p.renamed = p.show(body), outer
        return shown
    call, order = body, 0
    while call.op is Op.DERIVATIVE and call.args[1] == variable:
        call, order = call.args[0], order + 1
    is_call = call.op is Op.APPLY or (call.op is Op.DEFINED and call.name.endswith("()"))
    is_call = is_call and call.args[0].op is not Op.ARRAY
    is_primed = is_call and order and call.args[-1] == variable and len(call.args) == 2
    if is_primed and "#" in variable.name and value.op is not Op.SYMBOL:
        name = p.name(
            call.name.removesuffix("()"), call.args[0].args if call.op is Op.APPLY else ()
        )
        if variable.shape.is_scalar and "^" not in name:
            return Text(name + "'" * order + bracketed(p.text(value)))
        if order <= 2:
            head = r"\nabla" + "^2" * (order == 2)
            return Text(f"{head} {name}{bracketed(p.text(value))}", Level.FACTOR)
    point = p.text(value)
    with p.binding(node):
        text = rf"\left. {p.text(body)} \right\rvert _ {{{p.text(variable)} = {point}}}"
    return Text(text, Level.FACTOR)


def _derivative(p: Printer, node: Expr) -> Text:
    body, variable = node.args
    order = 1
    while body.op is Op.DERIVATIVE and body.args[1] == variable:
        body, order = body.args[0], order + 1
    inner, by = p.show(body), p.show(variable)
    if variable.shape.is_scalar or not body.shape.is_scalar or order > 2:
        if order > 1 and by.level is Level.FACTOR:
            body, order, inner = node.args[0], 1, p.show(node.args[0])
        power = f"^{script(str(order))}" * (order > 1)
        below = rf"\partial {by.text}{power}"
        if body.op in (Op.SYMBOL, Op.DEFINED, Op.APPLY):
            return Text(rf"\frac{{\partial{power} {inner.text}}}{{{below}}}", Level.FACTOR)
        return _reaching(p, rf"\frac{{\partial{power}}}{{{below}}}", body)
    head = rf"\nabla _ {script(by.text)}" + "^2" * (order == 2)
    first = body
    while first.op in _LEFT_FIRST:
        first = first.args[0]
    is_call = first.op in (Op.APPLY, Op.DENSITY) or first.name.endswith("()")
    has_gradient = r"\nabla" in inner.text and body.op is not Op.DERIVATIVE
    is_unrelated = variable.name not in names.visible(body, p.known)
    if has_gradient or (is_call and (first is not body or is_unrelated)):
        return Text(f"{head} {bracketed(inner.text)}", Level.FACTOR, is_open=True)
    return _reaching(p, head, body)


_LEFT_FIRST = {Op.MUL, Op.POWER, Op.TRANSPOSE, Op.INVERSE, Op.MATRIX_POWER, Op.HADAMARD}
_LEFT_FIRST |= {Op.KRONECKER, Op.PSEUDOINVERSE, Op.MATRIX_ROOT, Op.ENTRY}


def _limit(p: Printer, node: Expr) -> Text:
    body, variable, _, target = node.args
    goal = p.text(target) + (f"^{{{node.name}}}" if node.name else "")
    with p.binding(node):
        return _reaching(p, rf"\lim _ {{{p.text(variable)} \to {goal}}}", body)


_OF_DEFINITE = ("positive semidefinite", "symmetric", "invertible")


def _optimum(p: Printer, node: Expr) -> Text:
    body, variables, feasible = node.args
    head = r"\arg" * (node.op is Op.OPTIMIZER) + "\\" + node.name
    with p.binding(node):
        facts = list(feasible.args) if feasible.op is Op.AND else [feasible]
        are_scalars = all(v.shape.is_scalar for v in variables.args)
        integers = {f.args[0] for f in facts if f.op is Op.HAS_PROPERTY and f.name == "integer"}
        heads = [
            p.text(v)
            + ("" if are_scalars and not integers else rf" \in {p.space(v.shape, v in integers)}")
            for v in variables.args
        ]
        for place, v in enumerate(variables.args):
            low = build.relation(">=", v, build.number(1))
            for high in [f for f in facts if f.name == "<=" and f.args[0] == v and low in facts]:
                if finite := names.finite_set(low.args[1], high.args[1]):
                    heads[place] = rf"{p.text(v)} \in {finite}"
                    facts = [f for f in facts if f not in (low, high)]
        definite = {f.args[0] for f in facts if f.name == "positive definite"}
        facts = [
            f
            for f in facts
            if f.name != "integer" and not (f.name in _OF_DEFINITE and f.args[0] in definite)
        ]
        is_simple = len(heads) == len(facts) == 1 and not integers and facts[0].op is Op.RELATION
        if is_simple and facts[0].args[0] == variables.args[0] and facts[0].args[0].shape.is_scalar:
            heads, facts = [p.text(facts[0])], []
        below = ", ".join(heads) + (" : " + p.text(build.conjunction(*facts)) if facts else "")
        return _reaching(p, f"{head} _ {script(below)}", body)


def _law(p: Printer, node: Expr, point: Expr | None = None) -> str:
    is_sized = p.is_sized or any(map(shows_size, node.args)) or bool(point and shows_size(point))
    texts = [p.show(arg, is_sized=is_sized or arg.op is Op.ZEROS).text for arg in node.args]
    law = LAWS[node.name]
    if law.symbol and law.subscript and not point:
        return f"{law.symbol} _ {script(', '.join(texts))}"
    before = rf"{p.text(point)} \mid " if point else ""
    return (law.symbol or rf"\mathrm{{{law.title}}}") + bracketed(before + ", ".join(texts))


def conditioned(p: Printer, main: str, conditions: tuple[Expr, ...]) -> str:
    return main + (rf" \mid {p.listed(conditions)}" if conditions else "")


def _density(p: Printer, node: Expr) -> str:
    own, given, parameters = (group.args for group in node.args)
    inside, name = conditioned(p, p.listed(own), given), p.name(node.name)
    if parameters and "_" in node.name:
        inside += "; " + p.listed(parameters)
    elif parameters:
        name = names.indexed(node.name, [p.listed(parameters)])
    return name + bracketed(inside)


def _square(head: str, inside: str) -> Text:
    return Text(head + bracketed(inside, "[", "]"))


def _covariance(p: Printer, node: Expr) -> Text:
    a, b = node.args[:2]
    head = r"\mathrm{Var}" if a == b and a.shape.is_scalar else r"\mathrm{Cov}"
    return _square(head, conditioned(p, p.listed([a] if a == b else [a, b]), node.args[2:]))


def _under(p: Printer, node: Expr) -> Text:
    body, over, density = node.args
    with p.binding(node):
        if density.op is Op.PDF and over.args == density.args[:1]:
            below = rf"{p.text(density.args[0])} \sim {_law(p, density.args[1])}"
        else:
            below = p.text(density)
        return _square(rf"\mathbb{{E}} _ {{{below}}}", p.text(body))


def _moment(head: str) -> Callable[[Printer, Expr], Text]:
    return lambda p, node: _square(head, conditioned(p, p.text(node.args[0]), node.args[1:]))


def _divergence(p: Printer, node: Expr) -> str:
    return r"\mathrm{KL}" + bracketed(rf"{p.text(node.args[0])} \parallel {p.text(node.args[2])}")


FORMS: Forms = {
    **dict.fromkeys((Op.SUM, Op.PRODUCT), _big),
    **dict.fromkeys((Op.OPTIMUM, Op.OPTIMIZER), _optimum),
    Op.INTEGRAL: _integral,
    Op.TOTAL: _total,
    Op.AT: _at,
    Op.DERIVATIVE: _derivative,
    Op.LIMIT: _limit,
    Op.DISTRIBUTION: _law,
    Op.PDF: lambda p, node: _law(p, node.args[1], node.args[0]),
    Op.DENSITY: _density,
    Op.EXPECTATION: _moment(r"\mathbb{E}"),
    Op.PROBABILITY: _moment(r"\Pr"),
    Op.COVARIANCE: _covariance,
    Op.EXPECTATION_UNDER: _under,
    Op.KL: _divergence,
    Op.ENTROPY: lambda p, node: _square(r"\mathrm{H}", p.text(node.args[0])),
}
