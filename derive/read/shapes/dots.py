"""Sums and products with dots, where the terms that are shown fix one pattern."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from derive.read.shapes import algebra, entrywise, indexing, integers, patterns, products
from derive.read.shapes.reader import Reader
from derive.read.shapes.trees import bare
from derive.read.syntax.nodes import Node, Syntax, spanning
from derive.read.syntax.written import Key
from derive.tree import Expr, Op, Span, build, free_names, substitute, walk
from derive.tree.walk import fresh

_SHOWN_OF_A_SERIES = 3  # two terms start too many series
_MOST_SHOWN = 8


class _Run(NamedTuple):
    """A general term with its range, and how many terms before and after the dots it gives."""

    term: Expr
    variable: Expr
    first: Expr
    last: Expr
    before: int = 0
    after: int = 0

    def at(self, value: Expr, shift: int = 0) -> Expr:
        values = {self.variable.name: integers.shifted(value, shift)}
        return patterns.plain(substitute(bare(self.term), values))


def is_dots(node: Node) -> bool:
    return (node.inside if node.kind is Syntax.SIGNED else node).is_sign(r"\dots")


def total(p: Reader, nodes: Sequence[Node]) -> Expr:
    """The sum of these terms, among which there may be dots."""
    return algebra.add(p, entrywise.with_ones(_collapsed(p, Op.SUM, nodes)))


def product(p: Reader, nodes: list[Node]) -> Expr:
    """The product of these factors, with its dots before any `/`."""
    factors = list(takewhile(lambda node: not node.is_sign("/"), nodes))
    divisors = nodes[len(factors) :]
    if divisors and (len(divisors) != 2 or is_dots(divisors[1])):
        raise p.error(r"Write a quotient of products with `\frac`.", divisors[0])
    factors = [node for node in factors if not node.is_sign(r"\cdot", r"\times")]
    products.refuse_stray_signs(p, nodes)
    value = algebra.multiply(p, *_collapsed(p, Op.PRODUCT, factors))
    return algebra.divide(p, value, p.read(divisors[1])) if divisors else value


def _collapsed(p: Reader, op: Op, nodes: Sequence[Node]) -> list[Expr]:
    """The values of a row, with each run as one."""
    shown = p.values(node for node in nodes if not is_dots(node))
    rows, marks = [list[Expr]()], [node for node in nodes if is_dots(node)]
    if not marks:
        return shown
    if op is Op.SUM and shown:  # an `I` takes its size now, to be seen as the term `A^0`
        shown = algebra.alike(p, "The terms of a sum need one shape", shown)
    values = iter(shown)
    for node in nodes:
        if is_dots(node):
            rows.append([])
        else:
            rows[-1].append(next(values))
    whole = spanning(Syntax.SUM, list(nodes))
    if op is Op.PRODUCT and not all(value.shape.is_scalar for value in shown):
        raise p.error("Dots in a product stand among scalars, whose order does not matter.", whole)
    result, before = list[Expr](), rows[0]
    for mark, after in zip(marks, rows[1:], strict=True):
        own = after if mark is marks[-1] else after[:-1]  # the next run needs a first term
        run = _only_run(p, before, own, whole) if before and (own or mark is marks[-1]) else None
        if run is None or not _has_sign(run, mark):
            _require_an_integer(p, before[-1:], own[:1])
            message = r"The terms around these dots fix no pattern. Write `\sum` or `\prod`."
            raise p.error(message, whole)
        indexing.check_upward(p, run.first, run.last, whole.part)
        result += before[: -run.before]
        result.append(Expr(op, run[:4], run.term.shape, span=_span(before, own, run, mark)))
        before = after[run.after :]
    return result + before


def _require_an_integer(p: Reader, before: list[Expr], after: list[Expr]) -> None:
    """The one letter that is new after the dots counts the terms."""
    new = free_names(build.group(*after)) - free_names(build.group(*before))
    for node in walk(build.group(*after)) if before and len(new) == 1 else ():
        if node.op is Op.SYMBOL and node.name in new and node.shape.is_scalar and not node.args:
            indexing.integer(p, node, "The number of terms")


def _span(before: list[Expr], after: list[Expr], run: _Run, mark: Node) -> Span | None:
    end = after[run.after - 1] if after else build.TRUE.with_span(mark.span)
    return algebra.covering(before[-run.before], end)


def _has_sign(run: _Run, mark: Node) -> bool:
    """A minus before the dots must be that of the first term that they hide."""
    if mark.kind is not Syntax.SIGNED or mark.text == "+":
        return True
    return mark.text == "-" and run.at(run.first, run.before).op is Op.NEG


def _only_run(p: Reader, before: list[Expr], after: list[Expr], whole: Node) -> _Run | None:
    letter = next((x for x in "kijl" if x not in p.source.vocabulary), "k")
    taken = {node.name for term in (*before, *after) for node in walk(term)} | p.bound.keys()
    index = fresh(build.symbol(letter), taken)
    with p.binding(Key("#"), index, integer=True):
        if not after:
            runs = list(_endless(p, before, index))
        elif not (runs := list(_bounded(p, before, after, index))):
            turned = _bounded(p, after[::-1], before[::-1], index)
            runs = [run._replace(before=run.after, after=run.before) for run in turned]
        most = max((run.before + run.after for run in runs), default=0)
        best = [run for run in runs if run.before + run.after == most]
        if len({_meaning(run) for run in best}) > 1:
            message = "The terms around these dots fit several patterns."
            raise p.error(rf"{message} Show one more term, or write `\sum` or `\prod`.", whole)
        return best[0] if best and not _has_stray(p, best[0], before, after) else None


def _meaning(run: _Run) -> tuple[Expr, ...]:
    """What two runs share if they differ only in where their index starts."""
    count = run.last if run.last == build.INFINITY else build.sub(run.last, run.first)
    return run.at(build.add(run.first, run.variable)), patterns.plain(count)


def _bounded(p: Reader, before: list[Expr], after: list[Expr], index: Expr) -> Iterator[_Run]:
    """The runs that go up from the term before the dots to the term after them."""
    shown = [patterns.plain(term) for term in before[::-1][:_MOST_SHOWN]]
    ending = [patterns.plain(term) for term in after[:_MOST_SHOWN]]
    parts = [part for _, part in patterns.integer_parts(p, before[-1])]
    parts = [part for part in (build.number(1), *parts) if integers.polynomial(part) is not None]
    starts = dict.fromkeys(
        patterns.plain(integers.shifted(part, shift)) for part in parts for shift in (0, -1, 1, 2)
    )
    for term, end in patterns.up_to(p, after[0], index):
        run = _Run(term, index, end, end)
        for start in starts:
            if (count := _matched(run, start, shown, -1)) and _is_upward(p, start, end):
                more = _matched(run, end, ending, 1)
                ends = integers.shifted(start, 1 - count), integers.shifted(end, more - 1)
                yield _Run(term, index, *ends, count, more)


def _endless(p: Reader, before: list[Expr], index: Expr) -> Iterator[_Run]:
    shown = [patterns.plain(term) for term in before[::-1][:_MOST_SHOWN]]
    is_negated = before[-1].op is Op.NEG
    model = before[-1].args[0] if is_negated else before[-1]
    for term, here in patterns.onward(p, model, index):
        if any(index.name in free_names(part) for part in _indices(term)):
            continue  # no family goes on for ever
        parity = integers.shifted(index, int(here.value + is_negated) % 2)
        alternating = build.mul(build.power(build.neg(build.number(1)), parity), term)
        for signed in (build.neg(term) if is_negated else term, alternating):
            run = _Run(signed, index, here, build.INFINITY)
            if (count := _matched(run, here, shown, -1)) >= _SHOWN_OF_A_SERIES:
                yield run._replace(first=integers.shifted(here, 1 - count), before=count)


def _indices(term: Expr) -> Iterator[Expr]:
    for node in walk(term):
        if node.op in (Op.SYMBOL, Op.SLICE, Op.ENTRY, Op.EIGENVALUE):
            yield from node.args[node.op in (Op.ENTRY, Op.EIGENVALUE) :]
        elif node.op is Op.APPLY:
            yield node.args[0]


def _matched(run: _Run, start: Expr, shown: list[Expr], step: int) -> int:
    """How many of the shown terms the run gives, from this value of its index on."""
    fits = (run.at(start, step * place) == term for place, term in enumerate(shown))
    return sum(takewhile(bool, fits))


def _is_upward(p: Reader, start: Expr, end: Expr) -> bool:
    """Where the letters do not say which end is the greater, a size is."""
    if (gap := integers.difference(end, start)) is None:
        return True
    if gap.fixed is not None:
        return gap.fixed > 0
    rising = {name for names, count in gap.terms if count > 0 for name in names}
    sizes = {name for e in p.scope.entries if e.shape for name in e.shape.letters}
    sizes.update(*(free_names(span.last) for e in p.scope.entries for span in e.ranges))
    return bool(rising) and bool(rising & sizes or not gap.letters & sizes)


def _has_stray(p: Reader, run: _Run, before: list[Expr], after: list[Expr]) -> bool:
    r"""Whether a term beside the run looks like one of it, as in `x_1 + x_3 + \dots + x_n`."""
    pairs = [(after[run.after], after[run.after - 1])] if after[run.after :] else []
    if before[: -run.before]:
        stray, first = before[-run.before - 1], before[-run.before]
        pairs += [(stray, first), (stray.args[0] if stray.op is Op.NEG else stray, first)]
    ends = [end for end in (run.first, run.last) if end != build.INFINITY]
    near = {run.at(end, shift) for end in ends for shift in range(-4, 5)}
    return any(
        patterns.outline(p, stray) == patterns.outline(p, member) or patterns.plain(stray) in near
        for stray, member in pairs
    )
