"""Relations and logic."""

from __future__ import annotations

from contextlib import ExitStack

from derive.latex.algebra import shows_size
from derive.latex.names import finite_set
from derive.latex.operators import conditioned
from derive.latex.printer import Forms, Level, Printer, Text, bracketed, decimal
from derive.tree import Expr, Op, build

_SIGNS = {"=": "=", "!=": r"\ne", "<": r"\lt", "<=": r"\le", ">": ">", ">=": r"\ge"}
_SIGNS |= {"succ": r"\succ", "succeq": r"\succeq"}
_CONNECTIVES = {
    Op.AND: (r" \land ", Level.AND),
    Op.OR: (r" \lor ", Level.OR),
    Op.IMPLIES: (r" \implies ", Level.IMPLIES),
    Op.IFF: (r" \iff ", Level.IFF),
}


def _continuation(p: Printer, link: Expr, *, is_sized: bool) -> str:
    """A link without its left side."""
    right = p.show(link.args[1], is_sized=is_sized).text
    if link.op is Op.UP_TO_CONSTANT:
        return rf" = {right} + \text{{const}}"
    if link.op is Op.UP_TO_ORDER:
        variable, order = link.args[2:]
        small = variable if order == build.number(1) else build.power(variable, order)
        return f" = {right} + O({p.text(small)})"
    if link.op is Op.APPROXIMATELY:
        places = len(str(link.value.denominator)) - 1
        power = len(str(link.value.numerator)) - 1
        digits = decimal(link.args[1].value / link.value.numerator, places)
        return rf" \approx {digits}" + rf" \times 10^{{{power}}}" * bool(power)
    sign = r"\propto" if link.op is Op.PROPORTIONAL else _SIGNS[link.name]
    return f" {sign} {right}"


def _chain(p: Printer, node: Expr) -> Text:
    links = node.args if node.op is Op.CHAIN else (node,)
    sides = [links[0].args[0], *(link.args[1] for link in links)]
    is_sized = any(map(shows_size, sides))
    text = p.show(sides[0], is_sized=is_sized).text
    for place, link in enumerate(links):
        # A remainder on a side also belongs to the next link.
        before = links[place - 1].op if place else link.op
        if before in (Op.UP_TO_CONSTANT, Op.UP_TO_ORDER) and link.op is not before:
            return _connective(p, build.conjunction(*links))
        text += _continuation(p, link, is_sized=is_sized)
    return Text(text, Level.RELATION)


def _connective(p: Printer, node: Expr) -> Text:
    if not node.args:
        return Text("0 = 0" if node.op is Op.AND else "0 = 1", Level.RELATION)
    sign, level = _CONNECTIVES[node.op]
    return Text(sign.join(p.at(arg, Level(level + 1)).text for arg in node.args), level)


def _for_all(p: Printer, node: Expr) -> Text:
    ranges = []
    with ExitStack() as stack:
        while node.op is Op.FOR_ALL:
            first, last = map(p.text, node.args[2:])
            stack.enter_context(p.binding(node))
            finite = finite_set(*node.args[2:])
            within = rf"\in {finite}" if finite else rf"= {first}, \dots, {last}"
            ranges.append(f"{p.text(node.args[1])} {within}")
            node = node.args[0]
        return Text(rf"{p.text(node)} \text{{ for }} {', '.join(ranges)}", Level.QUALIFIED)


def _property(p: Printer, node: Expr) -> Text:
    subject = node.args[0]
    if node.name == "integer":
        text = rf" \in {p.space(subject.shape, is_integer=True)}"
    else:
        text = rf" \text{{ {node.name}}}"
    return Text(p.text(subject) + text, Level.RELATION)


def _independent(p: Printer, node: Expr) -> Text:
    a, b = (
        p.listed(g.args) if len(g.args) == 1 else bracketed(p.listed(g.args)) for g in node.args[:2]
    )
    return Text(conditioned(p, rf"{a} \perp {b}", node.args[2].args), Level.RELATION)


def _distributed(p: Printer, node: Expr) -> Text:
    subject = conditioned(p, p.text(node.args[0]), node.args[2:])
    return Text(rf"{subject} \sim {p.show(node.args[1], is_sized=True).text}", Level.RELATION)


_LINKS = (Op.RELATION, Op.UP_TO_CONSTANT, Op.PROPORTIONAL, Op.APPROXIMATELY, Op.UP_TO_ORDER)

FORMS: Forms = {
    **dict.fromkeys((*_LINKS, Op.CHAIN), _chain),
    **dict.fromkeys(_CONNECTIVES, _connective),
    Op.FOR_ALL: _for_all,
    Op.HAS_PROPERTY: _property,
    Op.INDEPENDENT: _independent,
    Op.DISTRIBUTED: _distributed,
}
