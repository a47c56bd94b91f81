"""Which bars pair up. One that is left over parts a condition, or the two sides of a divergence."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from derive.read.syntax.atoms import ends_operand
from derive.read.syntax.nodes import Node, Syntax, unreadable
from derive.read.tokens import vocabulary as v

_DOUBLE = (r"\|", r"\lVert", r"\rVert")
_OPENING, _CLOSING = (r"\lvert", r"\lVert"), (r"\rvert", r"\rVert")
_BOUNDARIES = v.RELATIONS | v.OTHER_RELATIONS | v.CONNECTIVES | {",", ";", ":"}

Read = Callable[[list[Node], int], Node]  # a row of atoms, and its position in case it is empty


def paired(row: list[Node], read: Read) -> list[Node]:
    result: list[Node] = []
    start = 0
    for place, atom in enumerate(row):
        if atom.kind is Syntax.SIGN and atom.text in _BOUNDARIES:
            result += [*_paired(row[start:place], read), atom]
            start = place + 1
    return result + _paired(row[start:], read)


def _bar(atom: Node) -> str:
    """`|` or `\\|` for any spelling of those, and else nothing."""
    atom = atom.unscripted
    if atom.kind is not Syntax.SIGN or atom.text not in v.BARS:
        return ""
    return r"\|" if atom.text in _DOUBLE else "|"


def _paired(row: list[Node], read: Read) -> list[Node]:
    row = _with_doubles_joined(row)
    bars = [_bar(atom) for atom in row]
    left = {bar: bars.count(bar) for bar in ("|", r"\|")}
    result: list[Node] = []
    opened: list[int] = []  # places in `result`
    for place, (atom, bar) in enumerate(zip(row, bars, strict=True)):
        if not bar:
            result.append(atom)
            continue
        left[bar] -= 1
        text = atom.unscripted.text
        is_after_operand = bool(result) and opened[-1:] != [len(result) - 1]
        is_blank = len(result) == 1 and result[0].is_sign(r"\cdot")  # as in `p(\cdot | x)`
        is_after_operand = is_blank or (is_after_operand and ends_operand(result[-1]))
        can_close = bool(opened) and _bar(result[opened[-1]]) == bar and text not in _OPENING
        if can_close and text in ("|", r"\|", r"\mid") and result[opened[-1]].text in _OPENING:
            can_close = not any(later.unscripted.text in _CLOSING for later in row[place:])
        spare = left[bar] - sum(_bar(result[each]) == bar for each in opened)
        if can_close and (is_after_operand or text in _CLOSING or spare < 1):
            start = opened.pop()
            result[start:] = [_group(result[start], result[start + 1 :], atom, read)]
        elif _opens(text, spare, is_after_operand):
            if is_after_operand and _may_close_another_way(row, place):
                message = r"These bars can pair up in two ways. Write `\lvert` and `\rvert`."
                error = atom.source.error(atom.part, message)
                return [unreadable(atom.source, range(row[0].part[0], row[-1].part.stop), error)]
            opened.append(len(result))
            result.append(atom)
        elif is_after_operand and atom.kind is Syntax.SIGN and not atom.has_scripts:
            result.append(replace(atom, text=r"\mid" if bar == "|" else bar))
        else:
            result.append(_unclosed(atom))
    for start in opened:
        result[start] = _unclosed(result[start])
    return result


def _opens(text: str, spare: int, is_after_operand: bool) -> bool:
    if spare < 1 or text in _CLOSING:
        return False
    return not is_after_operand or (spare % 2 == 1 and text != r"\mid")


def _may_close_another_way(row: list[Node], place: int) -> bool:
    """As in `|2|x| + 1|`."""
    is_after_bars = place > 1 and row[place - 2].is_sign("|") and not row[place - 1].is_sign("|")
    return row[place].is_sign("|") and is_after_bars and row[place + 1].is_sign("+", "-")


def _with_doubles_joined(row: list[Node]) -> list[Node]:
    """The only two bars of a row, side by side as in `P || Q`, are one sign."""
    places = [place for place, atom in enumerate(row) if _bar(atom)]
    if len(places) != 2 or places[0] + 1 != places[1] or not places[0]:
        return row
    first, second = (row[place] for place in places)
    double = replace(first, text=r"\|", part=range(first.part.start, second.part.stop))
    return [*row[: places[0]], double, *row[places[1] + 1 :]]


def _group(opener: Node, row: list[Node], closer: Node, read: Read) -> Node:
    start, bar, inside = opener.part.start, _bar(opener), read(row, opener.part.stop)
    if bar == "|" and inside.is_group("|") and (opener.text == r"\lvert" or not inside.gap):
        bar, inside = r"\|", inside.inside
    part = range(start, closer.part.start + 1)
    return _scripted_as(closer, Node(Syntax.GROUP, opener.source, part, bar, (inside,)))


def _scripted_as(closer: Node, group: Node) -> Node:
    """The group with the scripts that stood on its closing bar."""
    part = range(group.part.start, closer.part.stop)
    if closer.kind is not Syntax.SIGN:
        return replace(closer, part=part, children=(_scripted_as(closer.inside, group),))
    if closer.has_scripts:
        return replace(closer, kind=Syntax.SCRIPTS, part=part, text="", children=(group,))
    return group


def _unclosed(bar: Node) -> Node:
    first = bar.part[:1]
    message = f"`{bar.source.quote(first)}` is never closed. Add its partner."
    return unreadable(bar.source, bar.part, bar.source.error(first, message))
