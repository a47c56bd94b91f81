"""Sums, products and integrals. A set or an interval is modelled by finitely many points."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from derive.infer.atoms import Atom, Binder
from derive.infer.lowering import Lowering
from derive.infer.spelling import Key, key_of, script
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.tokens.spelling import is_letter
from derive.tree import Expr, IndexRange, Op, build, free_names, walk

_INDICES = "ijklmnst"
_INTEGER_OPS = (Op.NUMBER, Op.SYMBOL, Op.ADD, Op.NEG, Op.MUL)


class _Run(NamedTuple):
    """One variable of an operator."""

    variable: Key
    condition: Sequence[str] = ()  # all that its scripts say of the variable's range
    first: Node | None = None
    last: Node | None = None


def iterated(low: Lowering, node: Node) -> Expr | None:
    runs = [_stated(low, node, run) for run in _runs(low, node)]
    return _over(low, Op.SUM if node.text == r"\sum" else Op.PRODUCT, runs, node) if runs else None


def integral(low: Lowering, node: Node) -> Expr | None:
    variable = key_of(node.children[1].tokens)
    if not variable or variable[0] not in key_of(node.inside.tokens):
        return None  # nothing shows what varies
    ends = [text for part in (node.sub, node.sup) if part for text in (*node.source.at(part), ":")]
    ends = [text for text in ends if text != "+"]
    return _over(low, Op.SUM, [_Run(variable, [r"\int", *(ends or variable)])], node)


def series(low: Lowering, node: Node) -> Expr | None:
    """An infinite sum as it is."""
    runs = _runs(low, node)
    if len(runs) != 1 or not (first := runs[0].first) or script(node, node.sup) != (r"\infty",):
        return None
    index = low.index()
    if (lower := _integer(low, first)) is None:
        return None
    with low.binding(Binder(runs[0].variable, None, index)):
        return Expr(Op.SUM, (low.value(node.inside), index, lower, build.INFINITY))


def _runs(low: Lowering, node: Node) -> list[_Run]:
    if not node.sub:
        return [_Run((letter,)) for letter in _only_index(low, node.inside)]
    below = parse(node.source, node.sub)
    *names, last = below.split(",", ";")
    above = node.source.split(node.sup, "=")[-1] if node.sup else None
    is_plain = all(name.kind is Syntax.NAME for name in names)
    if is_plain and last.signs == ["="] and above and last.inside.kind is Syntax.NAME:
        ends = low.script(node, last.children[1].part), low.script(node, above)
        condition = [*ends[0].tokens, ":", *ends[1].tokens]
        return [_Run(key_of(name.tokens), condition, *ends) for name in (*names, last.inside)]
    if below.kind is Syntax.PRODUCT and all(len(f.part) == 1 for f in below.children):
        names, last = list(below.children[:-1]), below.children[-1]  # as in `\sum_{ij}`
    items = [*names, last]
    subjects = [i.children[len(i.children) > 2] if i.kind is Syntax.RELATION else i for i in items]
    variables = dict.fromkeys(key_of(s.tokens) for s in subjects if s.kind is Syntax.NAME)
    if below.kind is Syntax.LIST and below.text not in ",;":
        variables = dict.fromkeys([key_of(below.inside.tokens[:1])])
    if all(item.kind is Syntax.NAME for item in items):
        return [_Run(v, ["1", ":", *node.source.at(above)] if above else ()) for v in variables]
    condition = [*below.tokens, *(node.source.at(node.sup) if node.sup else ())]
    if len(items) == 1 and last.signs == [r"\in"]:
        condition = last.children[1].tokens
    return [_Run(variable, condition) for variable in variables]


def _only_index(low: Lowering, body: Node) -> list[str]:
    bound = {binder.variable for binder in low.binders}
    letters = {
        t for n in body.walk() for t in script(n, n.sub) if t in _INDICES and (t,) not in bound
    }
    return list(letters) if len(letters) == 1 else []


def _stated(low: Lowering, node: Node, run: _Run) -> _Run:
    """A sum with no range has that of the statement's other sums over its letter."""
    if run.condition:
        return run
    others = (n for n in low.statement.walk() if n.kind is Syntax.OPERATOR and n.sub)
    same = (r for other in others if other.text in (r"\sum", r"\prod") for r in _runs(low, other))
    found = next((r for r in same if r.variable == run.variable and r.condition), None)
    letter = "i" if run.variable[0] in _INDICES else run.variable[0]
    return found or run._replace(
        condition=["all", letter] if len(run.variable) < 3 else ["all", *run.variable]
    )


def _over(low: Lowering, op: Op, runs: Sequence[_Run], node: Node) -> Expr | None:
    spans, weights = [], []
    with ExitStack() as stack:
        for run in runs:
            index = low.index()
            ends = [_integer(low, end) for end in (run.first, run.last) if end]
            if len(ends) == 2 and ends[0] is not None and ends[1] is not None:
                spans.append(IndexRange(index, ends[0], ends[1]))
                stack.enter_context(low.binding(Binder(run.variable, spans[-1], index)))
                continue
            outer = list(_outer_letters(low, run))
            if outer and op is Op.PRODUCT:
                return None
            domain = tuple(
                t for t in key_of(run.condition) if (t,) != run.variable or t in run.condition[1:2]
            )
            spans.append(IndexRange(index, build.number(1), low.atoms.count(domain)))
            stack.enter_context(low.binding(Binder(run.variable, spans[-1], None, domain)))
            if outer:  # a range that moves is a weight on a fixed one
                tokens = ["w", "(", *run.variable, ",", *run.condition, ")"]
                weights.append(_weight(low, node, tokens))
        body = Expr(
            Op.MUL, (*weights, low.value(node.inside) if node.inside.part else build.number(1))
        )
    for span in reversed(spans):
        body = Expr(op, (body, span.index, span.first, span.last))
    return body


def _outer_letters(low: Lowering, run: _Run) -> Iterator[Key]:
    """The running variables, and those of derivatives, on which a range depends."""
    letters = {text for text in key_of(run.condition) if is_letter(text)}
    moving = (*(binder.variable for binder in low.binders), *low.slopes)
    return (
        v for v in moving if v[0] in letters and v != run.variable and run.condition[0] != "all"
    )


def _weight(low: Lowering, node: Node, tokens: Sequence[str]) -> Expr:
    if any(variable[0] in key_of(tokens) for variable in low.slopes):
        return low.atom(node, tokens)
    return low.atoms.member(tokens, low.binders, Atom("", is_positive=True, is_hidden=True))


def _integer(low: Lowering, end: Node) -> Expr | None:
    """The end of a range, if it is a polynomial. Its names are then counts."""
    if any(node.kind not in _PLAIN or node.sup or "." in node.text for node in end.walk()):
        return None
    value = low.value(end)
    steps = {
        binder.span.index.name for binder in low.binders if binder.value is None and binder.span
    }
    if any(node.op not in _INTEGER_OPS for node in walk(value)) or steps & free_names(value):
        return None
    for node in walk(value):
        if low.is_atom(node):
            low.atoms.by_name[node.name].is_count = True
    return value


_PLAIN = (Syntax.NUMBER, Syntax.NAME, Syntax.SUM, Syntax.SIGNED, Syntax.PRODUCT, Syntax.GROUP)
