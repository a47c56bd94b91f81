"""Subscripts as entries and rows, where a statement also has the whole vector or matrix."""

from __future__ import annotations

from collections.abc import Sequence

from derive.infer.atoms import Atom
from derive.infer.lowering import Lowering, call
from derive.infer.spelling import IDENTITIES, ONES, is_label, script, unbold
from derive.read.syntax.nodes import Node, Syntax
from derive.read.tokens.spelling import bold
from derive.tree import Expr, Op, build

_FREE = frozenset("ijklmnrsu")
_UNBOUND = build.number(0)


def wholes(statement: Node) -> dict[str, Node]:
    """The names that stand with no subscript, and those by whose entries it differentiates."""
    nodes = list(statement.walk())
    heads = {id(node.head) for node in nodes if node.argument}
    names = [n for n in nodes if n.kind is Syntax.NAME and id(n) not in heads and not is_label(n)]
    variables = (v for n in nodes if n.kind is Syntax.DERIVATIVE for v in n.children[1:])
    found = {v.text: v for v in variables if v.kind is Syntax.NAME and v.sub and v.text.isalpha()}
    found |= {name.text: name for name in names if not name.sub}
    return {text: node for text, node in found.items() if text not in (*IDENTITIES, *ONES)}


def of_name(low: Lowering, node: Node) -> Expr | None:
    """`x_i` beside `x`, `a_{ij}` beside `A`, and `x_i` as a row of `X`."""
    letters = _letters(low, node)
    if not letters or is_label(node) or node.primes:
        return None
    if node.text == r"\delta" and len(letters) == 2 and not low.is_redefined(node):
        return _detailed(low, Expr(Op.DELTA, _indices(low, letters)[::2]))
    plain = unbold(node.text)
    capitals = (plain.upper(), bold(plain.upper())) if len(plain) == 1 else ()
    is_entry = node.text == plain or len(letters) == 2 or plain.isupper()
    own = (node.text, bold(plain)) if is_entry else ()
    order = (*capitals, *own) if len(letters) == 2 else (*own, *capitals)
    if not (whole := next((low.wholes[text] for text in order if text in low.wholes), None)):
        return None
    model = Atom("", stem=whole.text, node=whole)
    symbol = low.atoms.member([whole.text], low.binders, model) if low.is_detailed else _UNBOUND
    is_row = len(letters) == 1 and whole.text in capitals and not plain.isupper()
    return _detailed(low, call("row" if is_row else "entry", symbol, *_indices(low, letters)))


def of_bracket(low: Lowering, node: Node) -> Expr | None:
    """`[A B]_{ij}`."""
    if not node.inside.is_bracket or not (letters := _letters(low, node)):
        return None
    return _detailed(low, call("entry", low.value(node.inside), *_indices(low, letters)))


def _detailed(low: Lowering, value: Expr) -> Expr | None:
    low.has_detailed_reading = True
    return value if low.is_detailed else None


def _letters(low: Lowering, node: Node) -> list[str]:
    letters = [text for text in script(node, node.sub) if text != ","]
    indices = _FREE | {binder.variable[0] for binder in low.binders if binder.span}
    return letters if len(letters) < 3 and indices.issuperset(letters) else []


def _indices(low: Lowering, letters: Sequence[str]) -> list[Expr]:
    """Each index, and then the last value that it takes."""
    found = []
    for letter in letters:
        span = next((b.span for b in reversed(low.binders) if b.variable == (letter,)), None)
        if span or not low.is_detailed:
            found += [span.index, span.last] if span else [_UNBOUND] * 2
            continue
        index = low.atoms.member([letter], [], Atom(""))
        low.atoms.by_name[index.name].is_count = True
        found += [index, _UNBOUND]
    return found
