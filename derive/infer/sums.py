"""Sums, products and integrals. A set or an interval is modelled by finitely many points."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial

from derive.infer.atoms import Atom, Binder
from derive.infer.lowering import Lowering, Run
from derive.infer.spelling import INDICES, Key, key_of, printed, script
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.tokens.spelling import is_letter
from derive.tree import Expr, IndexRange, Op, build, free_names, walk

_ITERATED = (r"\sum", r"\prod")
_WHOLE = re.compile(
    r"(\\int)?(all.*|\\math(cal|bb)\{.\}(\^[^+]+)?:?|\\(Theta|Omega):?|-\\infty:\\infty:)"
)
_EXCLUDING = ("=", r"\ne", "<", ">", r"\notin", r"\setminus")
_INTEGER_OPS = (Op.NUMBER, Op.SYMBOL, Op.ADD, Op.NEG, Op.MUL)


def iterated(low: Lowering, node: Node) -> Expr | None:
    runs = [_stated(low, run) for run in _runs(low, node)]
    op = Op.SUM if node.text == r"\sum" else Op.PRODUCT
    return over(low, op, runs, node, partial(_body, low, node)) if runs else None


def integral(low: Lowering, node: Node) -> Expr | None:
    runs = [_stated(low, run) for run in _runs(low, node)]
    if not runs or runs[0].variable[0] not in key_of(node.inside.tokens):
        return None  # nothing shows what varies
    ranges = {tuple(run.condition) for run in _all_runs(low) if run.condition.count(":") == 2}
    if len(ranges) > 2 and node.sub and node.sup and low.statement.signs == ["="]:
        line = runs[0]._replace(condition=[r"\int", "all"])
        return over(low, Op.SUM, [line], node, partial(_between, low, node, line.variable))
    return over(low, Op.SUM, runs, node, partial(_body, low, node))


def _between(low: Lowering, node: Node, variable: Key) -> Expr:
    """Each end is a weight on the whole line, so that adjacent ranges add up."""
    lower, upper = (
        _weight(low, node, ["w", "(", *variable, ",", *_end(node, end), ")"])
        for end in (node.sub, node.sup)
    )
    return Expr(Op.MUL, (Expr(Op.ADD, (upper, build.neg(lower))), _body(low, node)))


def _end(integral: Node, part: range | None) -> list[str]:
    tokens = integral.source.at(part) if part else []
    return tokens[1:] if tokens[:1] == ["+"] else tokens


def _body(low: Lowering, node: Node) -> Expr:
    return low.value(node.inside) if node.inside.part else build.number(1)


def whole_range(low: Lowering, variable: Key) -> Run | None:
    """The run of a sum or an integral of the statement, over all the values of this variable."""
    runs = (_stated(low, run) for run in _all_runs(low) if run.variable == variable)
    return next((run for run in runs if _WHOLE.fullmatch("".join(run.condition))), None)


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


def _runs(low: Lowering, node: Node) -> list[Run]:
    if node.kind is Syntax.INTEGRAL:
        limits = [t for part in (node.sub, node.sup) if part for t in (*_end(node, part), ":")]
        condition = [r"\int", *limits] if limits else []
        variable = key_of(node.children[1].tokens)
        return [Run(variable, condition, is_integral=True)] if variable else []
    if not node.sub:
        return [Run((letter,)) for letter in _only_index(low, node.inside)]
    below = parse(node.source, node.sub)
    *names, last = below.split(",", ";")
    above = node.source.split(node.sup, "=")[-1] if node.sup else None
    is_plain = all(name.kind is Syntax.NAME for name in names)
    if is_plain and last.signs == ["="] and above and last.inside.kind is Syntax.NAME:
        ends = low.script(node, last.children[1].part), low.script(node, above)
        condition = [*ends[0].tokens, ":", *ends[1].tokens]
        return [Run(key_of(name.tokens), condition, *ends) for name in (*names, last.inside)]
    if below.kind is Syntax.PRODUCT and all(len(f.part) == 1 for f in below.children):
        names, last = list(below.children[:-1]), below.children[-1]  # as in `\sum_{ij}`
    items = [*names, last]
    subjects = [subject for item in items for subject in _subjects(item)]
    variables = dict.fromkeys(key_of(s.tokens) for s in subjects if s.kind is Syntax.NAME)
    if below.kind is Syntax.LIST and below.text not in ",;":
        variables = dict.fromkeys([key_of(below.inside.tokens[:1])])
    if all(item.kind is Syntax.NAME for item in items):
        return [Run(v, ["1", ":", *node.source.at(above)] if above else ()) for v in variables]
    condition = [*below.tokens, *(node.source.at(node.sup) if node.sup else ())]
    if len(items) == 1 and last.signs == [r"\in"]:
        condition = last.children[1].tokens
    return [Run(variable, condition) for variable in variables]


def _subjects(item: Node) -> Sequence[Node]:
    r"""The `i` of `i \in S`, and both letters of `1 \le i < j \le n`."""
    is_relation = item.kind is Syntax.RELATION
    return (item.children[1:-1] or item.children[:1]) if is_relation else (item,)


def _only_index(low: Lowering, body: Node) -> list[str]:
    bound = {binder.variable for binder in low.binders}
    letters = {
        t for n in body.walk() for t in script(n, n.sub) if t in INDICES and (t,) not in bound
    }
    return list(letters) if len(letters) == 1 else []


def _all_runs(low: Lowering) -> list[Run]:
    if low.runs is None:
        nodes = low.statement.walk()
        ranged = (n for n in nodes if n.kind is Syntax.INTEGRAL or (n.sub and n.text in _ITERATED))
        low.runs = [run for node in ranged for run in _runs(low, node)]
    return low.runs


def _stated(low: Lowering, run: Run) -> Run:
    """An operator with no range has that of the statement's others over its variable."""
    if run.condition:
        return run
    same = [other for other in _all_runs(low) if other.variable == run.variable]
    if run.is_integral:  # an antiderivative has no ends
        same = [other for other in same if _WHOLE.fullmatch("".join(other.condition) or "all")]
    if stated := [other for other in same if other.condition]:
        line = rf"{printed(run.variable)} \text{{ has one range throughout}}"
        is_agreed = len({tuple(other.condition) for other in stated}) == 1 or run.is_integral
        if (is_agreed and not _is_partial(low, stated[0])) or not low.doubts(line):
            return stated[0]
    letter = "i" if run.variable[0] in INDICES else run.variable[0]
    condition = ["all", letter] if len(run.variable) < 3 else ["all", *run.variable]
    is_summed = not run.is_integral or any(not other.is_integral for other in same)
    return run._replace(condition=condition if is_summed else [r"\int", "all", *run.variable])


def _is_partial(low: Lowering, run: Run) -> bool:
    r"""Whether it seems to leave values out, as `j \ne i`, `j = 2, \dots` and `j \le i` do."""
    others = {other.variable[0] for other in _all_runs(low)} - {run.variable[0]}
    is_late = run.first is not None and run.first.tokens not in (["0"], ["1"], ["-", r"\infty"])
    return is_late or not {*_EXCLUDING, *others}.isdisjoint(run.condition)


def over(
    low: Lowering, op: Op, runs: Sequence[Run], node: Node, term: Callable[[], Expr]
) -> Expr | None:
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
            # A range that moves is a weight on a fixed one. An inequality needs a measure too.
            if outer or (r"\int" in domain and low.statement.signs != ["="]):
                tokens = ["w", "(", *run.variable, ",", *run.condition, ")"]
                weights.append(_weight(low, node, tokens))
        body = Expr(Op.MUL, (*weights, term()))
    for span in reversed(spans):
        body = Expr(op, (body, span.index, span.first, span.last))
    return body


def _outer_letters(low: Lowering, run: Run) -> Iterator[Key]:
    """The running variables, and those of derivatives, on which a range depends."""
    letters = {text for text in key_of(run.condition) if is_letter(text)}
    moving = (*(binder.variable for binder in low.binders), *low.slopes)
    return (
        v for v in moving if v[0] in letters and v != run.variable and "all" not in run.condition
    )


def _weight(low: Lowering, node: Node, tokens: Sequence[str]) -> Expr:
    if any(variable[0] in key_of(tokens) for variable in low.slopes):
        return low.atom(node, tokens)
    return low.atoms.member(tokens, low.binders, Atom("", is_positive=True, is_hidden=True))


def _integer(low: Lowering, end: Node) -> Expr | None:
    """The end of a range, if it is a polynomial. Its names are then counts."""
    if any(node.kind not in _PLAIN or node.sup or "." in node.text for node in end.walk()):
        return None
    if any(
        binder.variable[0] in script(node, node.sub)
        for node in end.walk()
        for binder in low.binders
    ):
        return None  # a ragged range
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
