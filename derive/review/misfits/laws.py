"""A named law that is written at the wrong point, or with the wrong parameters."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from derive.infer.binding import free_letters
from derive.infer.densities import is_density
from derive.infer.spelling import Key, is_label, key_of, names_in, script, unbold, unraised
from derive.read.syntax import edits
from derive.read.syntax.nodes import Node, Syntax
from derive.repair.rewordings import raised
from derive.review.drafts import family
from derive.review.step import Misfit
from derive.tree.laws import LAWS, SURE_SPELLINGS

_USUAL = 2  # other places that show a habit
_DEVIATION = re.compile(r"\\sigma\b|^s$|^\\tau$")


class Law(NamedTuple):
    call: Node
    name: str
    point: Node | None
    parameters: Sequence[Node]

    @staticmethod
    def of(node: Node) -> Law | None:
        is_called = node.argument and node.argument.is_bracket and not node.head.has_scripts
        if not (is_called and (name := SURE_SPELLINGS.get(node.word))):
            return None
        *points, last = node.content.split(";", r"\mid")
        parameters = last.split(",")
        if points[1:] or (len(node.word) == 1 and not (name == "normal" and parameters[1:])):
            return None
        return Law(node, name, next(iter(points), None), parameters)

    @property
    def deviation(self) -> Node | None:
        r"""The `\sigma` of a normal law's `\sigma^2` or `\sigma^2 I`, squared or not."""
        if self.name != "normal" or len(self.parameters) != 2:
            return None
        name, *rest = self.parameters[1].parts(Syntax.PRODUCT)
        is_deviation = name.kind is Syntax.NAME and _DEVIATION.search(name.text)
        return name if is_deviation and all(unbold(each.text) == "I" for each in rest) else None


def laws(tree: Node) -> Iterator[Law]:
    return filter(None, map(Law.of, tree.walk()))


class Habits:
    """How a paper writes its laws."""

    def __init__(self, trees: Iterable[Node]) -> None:
        found = [law for tree in trees for law in laws(tree)]
        deviations = filter(None, (law.deviation for law in found))
        self._squared = Counter(_key(n) for n in deviations if script(n, n.sup) == ("2",))
        self._forms = Counter((law.name, len(law.parameters)) for law in found)

    def broken(self, tree: Node) -> Iterator[Misfit]:
        for law in laws(tree):
            yield from self._lost_square(law)
            yield from self._miscounted(law)

    def _lost_square(self, law: Law) -> Iterator[Misfit]:
        if (name := law.deviation) and not name.sup and self._squared[_key(name)] >= _USUAL:
            message = f"The paper's other normal laws have a variance where `{name.quote}` is."
            yield Misfit(raised(name, "^2"), message, ("square", *_key(name)), is_habit=True)

    def _miscounted(self, law: Law) -> Iterator[Misfit]:
        own, usual = len(law.parameters), len(LAWS[law.name].parameters)
        is_bundled = r"\theta" in unbold(law.parameters[0].text)
        is_optional = own == usual - len(LAWS[law.name].defaults)
        is_short = (
            own < usual and not is_optional and law.point and _is_name(law.point) and not is_bundled
        )
        if is_short and self._forms[law.name, usual] >= _USUAL:
            message = f"This law has {usual} parameters elsewhere, and {own} here."
            place = edits.replacing(law.call.part, law.call.part)  # no mend is known
            yield Misfit(place, message, ("parameters", law.name), is_habit=True)


def misplaced(relation: Node) -> Iterator[Misfit]:
    r"""In `p(x \mid z) = \mathcal{N}(x; m, v)`, the law is of `x`, and its parameters are not."""
    if relation.signs[:1] != ["="] or not is_density(left := relation.inside):
        return
    variable, *given = left.content.split(r"\mid", ";")
    law = Law.of(relation.children[1])
    if not (law and law.point and _is_name(variable) and _is_name(law.point)):
        return
    conditions = [item for part in given for item in part.split(",")]
    own, point = key_of(variable.tokens), key_of(law.point.tokens)
    holding = (each for each in law.parameters if variable.text in free_letters(each))
    inside = [node for each in holding for node in each.walk() if key_of(node.tokens) == own]
    if point == own and inside and len(conditions) == 1 and _is_name(conditions[0]):
        message = f"`{variable.quote}` is this density's variable, so no parameter can hold it."
        yield Misfit(edits.replacing(inside[0].part, conditions[0].part), message)
    is_absent = family(variable.text) not in map(family, law.call.tokens)
    is_given = any(key_of(item.tokens) == point for item in conditions)
    # Any other point may be a residual or a statistic of the variable.
    is_standard = all(unbold(t) in ("0", "1", "I") for p in law.parameters for t in p.tokens)
    if is_absent and (is_given or (is_standard and not conditions)):
        message = f"The left side is a density of `{variable.quote}`, which the right side lacks."
        yield Misfit(edits.replacing(law.point.part, variable.part), message)


def _is_name(node: Node) -> bool:
    return node.kind is Syntax.NAME and (not node.sup or is_label(node))


def _key(name: Node) -> Key:
    return next(iter(names_in(unraised(name))), ())
