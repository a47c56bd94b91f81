"""Densities as ratios of joint weights, so that the rules of probability are plain algebra.

p(x | y) is P(x, y) / P(y), and P(y) is the sum of P(x, y) if the statement sums over x.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product

from derive.infer import sums
from derive.infer.lowering import Lowering, Run
from derive.infer.spelling import DENSITIES, is_label, key_of, printed, script, stem, unbold
from derive.read.syntax.nodes import Node, Syntax
from derive.tree import Expr, Op

Item = tuple[str, ...]

_SELDOM = ("Q", r"\pi")  # these are densities only with a condition
_MOST_SUMMED = 3


def density(low: Lowering, node: Node) -> Expr | None:
    if not is_density(node):
        return None
    kin = [n for n in low.statement.walk() if is_density(n) and _head(n) == _head(node)]
    summed = {
        item: run
        for each in kin
        for item in _items(each)[0]
        if (
            run := sums.whole_range(
                low, key_of(item[item.index("=") + 1 :] if "=" in item else item)
            )
        )
    }
    is_related = bool(summed) or len({key_of(each.tokens) for each in kin}) > 2
    low.has_detailed_reading |= is_related
    is_diagonal = len({run.variable for run in summed.values()}) < len(summed)
    if not (low.is_detailed and is_related) or is_diagonal or len(summed) > _MOST_SUMMED:
        return None
    if low.wary and (line := _presumed(low, kin, summed)) and low.doubts(line):
        return None
    own, conditions = _items(node)
    weight = partial(_weight, low, node, summed)
    if not conditions and not summed:
        return weight(own)
    return Expr(Op.DIV, (weight([*own, *conditions]), weight(conditions)))


def _presumed(low: Lowering, kin: Sequence[Node], summed: Mapping[Item, Run]) -> str:
    """What it takes for these to be the marginals and conditionals of one joint density."""
    name, lists = printed(kin[0].head.tokens), [_items(each) for each in kin]
    orders = {tuple(map(key_of, own)) for own, _ in lists}
    if len(orders) > len({frozenset(order) for order in orders}):
        return rf"\text{{the order of the arguments of }} {name} \text{{ is free}}"
    head = kin[0].head
    is_own = low.wary and head.text in low.wary.redefined
    if summed and (is_own or head.text == r"\tilde{p}" or "own" in low.usage.of(stem(kin[0]))):
        return rf"{name} \text{{ is normalised}}"
    for run in summed.values():
        sets = (text[9:-1].lower() for text in run.condition if text.startswith(r"\mathcal{"))
        if any(letter != unbold(run.variable[0]).lower() for letter in sets):
            return rf"{printed(run.variable)} \text{{ runs through all its values}}"
    items = {item for own, conditions in lists for item in (*own, *conditions)}
    if any((*item, "'") in items for item in items):
        return rf"{name} \text{{ is no transition kernel}}"
    others = items - {*summed}
    for item, variable in product(sorted(others), (run.variable for run in summed.values())):
        if len(variable) == 1 and variable[0] in item and item[1:2] not in (("_",), ("'",)):
            return rf"{printed(item)} \text{{ does not vary with }} {printed(variable)}"
    return ""


def is_density(node: Node) -> bool:
    if not node.argument or not node.argument.is_bracket or node.head.kind is not Syntax.NAME:
        return False
    head, has_condition = node.head, r"\mid" in node.tokens
    word = head.word
    is_of_variable = word == "f" and "".join(script(head, head.sub)).isupper()
    is_named = word in DENSITIES and (word not in _SELDOM or has_condition)
    is_named &= script(head, head.sub) not in ((r"\pi",), ("*",)) or word == "p"  # action values
    is_plain = not head.primes and (not head.sup or is_label(head) or not _is_power(head))
    return (is_named or is_of_variable) and is_plain


def _is_power(head: Node) -> bool:
    """A Latin letter above a density more often says which one it is."""
    return not "".join(script(head, head.sup)).isalpha()


def _head(node: Node) -> tuple[str, ...]:
    return key_of(node.head.tokens)


def _items(node: Node) -> tuple[list[Item], list[Item]]:
    """Its variables, and its conditions and parameters."""
    own, *others = node.content.split(r"\mid", ";")
    first, *rest = ([tuple(i.tokens) for i in part.split(",")] for part in (own, *others))
    return first, [item for part in rest for item in part]


def _weight(low: Lowering, node: Node, summed: dict[Item, Run], items: Sequence[Item]) -> Expr:
    def joint() -> Expr:
        ordered = sorted({*items, *summed}, key=key_of)
        listed = [text for item in ordered for text in (",", *item)][1:]
        return low.atom(node, [*node.head.tokens, "(", *listed, ")"], is_positive=True)

    runs = [run for item, run in summed.items() if item not in items]
    return sums.over(low, Op.SUM, runs, node, joint) or joint()
