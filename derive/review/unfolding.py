"""Writing into a link what the document has said its names and quantities equal.

The search is best-first: it prefers the drafts whose two sides come closest to the same names.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from derive.infer.binding import bound_by
from derive.infer.spelling import Key, is_label, names_in
from derive.infer.usage import APART
from derive.read.syntax import edits
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.tokens.lexer import Token
from derive.review.drafts import Draft
from derive.review.rules import Operators, Rule, Use
from derive.review.step import Premise

_MOST_VISITED = 10
_MOST_KEPT = 6
_DEEPEST = 4
_LONGEST = 900  # tokens


class Distance(NamedTuple):
    names: int  # that only one side has
    shared: int  # how often a name on both sides was written out, which seldom helps
    depth: int
    mentions: int  # the difference in how often the sides have their names


class _Choice(NamedTuple):
    side: int
    use: Use


def unfoldings(draft: Draft, premises: Sequence[Premise]) -> list[Draft]:
    """The draft with premises written in, the closest first."""
    rules = [Rule(premise, draft.usage) for premise in premises]
    waiting: list[tuple[Distance, int, Draft, Sequence[_Choice]]] = []
    found: dict[Key, tuple[Distance, Draft]] = {}
    order, current, distance = count(), draft, Distance(0, 0, 0, 0)
    while rules and len(found) < _MOST_VISITED:
        sides = [names_in(side.tokens) for side in current.tree.children]
        for each in _choices(current, rules) if distance.depth < _DEEPEST else ():
            heappush(waiting, (_distance(sides, each, distance), next(order), current, each))
        while waiting:
            distance, _, parent, choices = heappop(waiting)
            current = _written_in(parent, [choice.use for choice in choices])
            is_new = current.key not in found and current.bare != draft.bare  # or it went round
            if is_new and len(current.key) <= _LONGEST and current.is_link:
                found[current.key] = distance, current
                break
        else:
            break
    return [each for _, each in sorted(found.values(), key=lambda pair: pair[0])][:_MOST_KEPT]


def _distance(
    sides: Sequence[Counter[Key]], choices: Sequence[_Choice], before: Distance
) -> Distance:
    left, right = after = [side.copy() for side in sides]
    for side, use in choices:
        after[side].subtract(names_in(use.old))
        after[side].update(names_in([token.text for token in use.body]))
    left, right = +left, +right
    shared = before.shared + (
        len({choice.side for choice in choices}) > 1 and len({c.use.key for c in choices}) == 1
    )
    mentions = ((left - right) + (right - left)).total()
    return Distance(len(left.keys() ^ right.keys()), shared, before.depth + 1, mentions)


def _choices(draft: Draft, rules: Sequence[Rule]) -> Iterator[list[_Choice]]:
    """Each premise wherever it applies to one part, and then the latest for all one-sided parts."""
    by_head: dict[str, list[Rule]] = {}
    for rule in rules:
        if rule.premise not in draft.premises:
            by_head.setdefault(rule.pattern.head.text, []).append(rule)
    by_key: dict[Key, dict[Premise, list[_Choice]]] = {}
    for side, member in enumerate(draft.tree.children):
        for node, operators in _parts(member, {}):
            uses = (rule.use(node, operators) for rule in by_head.get(node.head.text, ()))
            for use in filter(None, uses):
                by_key.setdefault(use.key, {}).setdefault(use.premise, []).append(
                    _Choice(side, use)
                )
    options = [kept for each in by_key.values() if (kept := [*filter(_is_telling, each.values())])]
    yield from (choices for each in options for choices in each)
    one_sided = [each[0] for each in options if len({choice.side for choice in each[0]}) == 1]
    if len(one_sided) > 1:
        yield [choice for choices in one_sided for choice in choices]


def _is_telling(choices: Sequence[_Choice]) -> bool:
    """A number for a name on both sides would check one special case, and hide the others."""
    is_shared = len({choice.side for choice in choices}) > 1
    return not is_shared or bool(names_in([token.text for token in choices[0].use.body]))


def _parts(node: Node, bound: Operators) -> Iterator[tuple[Node, Operators]]:
    """Its values: not the name of a function, nor a letter that an operator runs through."""
    if node.kind is not Syntax.NAME or node.sub or node.text not in bound:
        yield node, bound
    children, letters = node.children, bound_by(node)
    if node.kind is Syntax.CALL:
        children = children[1:]
    elif node.kind in (Syntax.DERIVATIVE, Syntax.INTEGRAL):
        letters |= {variable.text for variable in children[1:] if not variable.sub}
        children = children[:1]
    bound = {**bound, **dict.fromkeys(letters, node)} if letters else bound
    for child in children:
        yield from _parts(child, bound)
    if node.sup and node.kind in (Syntax.NAME, Syntax.SCRIPTS) and not is_label(node):
        yield from _parts(parse(node.source, node.sup), bound)


def _written_in(draft: Draft, uses: Sequence[Use]) -> Draft:
    old, tokens, position, used = draft.source.tokens, list[Token](), 0, list[Premise]()
    for use in sorted(uses, key=lambda use: (use.part.start, -use.part.stop)):
        if use.part.start < position:
            continue
        own = [old[i] for i in use.part if i not in use.kept]
        # The brackets stand where the name did, so that an edit around them is one around it.
        bracketed = [own[0].spelled("(")._replace(gap=APART), *use.body, own[-1].spelled(")")]
        tokens += [*old[position : use.part.start], *bracketed, *(old[i] for i in use.kept)]
        position = use.part.stop
        used.append(use.premise)
    source = edits.from_pieces([*tokens, *old[position:]])
    return replace(draft, source=source, premises=(*draft.premises, *dict.fromkeys(used)))
