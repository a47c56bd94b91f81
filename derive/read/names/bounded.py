"""The names that only a bound such as `a > 0` or `0 < p, q < 1` declares."""

from __future__ import annotations

from collections.abc import Container, Iterator
from itertools import takewhile

from derive.read.names.entries import Form, Line
from derive.read.names.lines import classify, dimension_places, sized_names
from derive.read.syntax.lists import is_number, shared_bounds, with_subject
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.syntax.ranges import split_qualifier
from derive.read.syntax.written import Written
from derive.read.tokens.source import from_tokens
from derive.read.tokens.spelling import bold, is_letter, word_of
from derive.read.tokens.vocabulary import PLAIN_WORDS

_ORDERS = {"<", r"\le", ">", r"\ge"}
_CONSTANTS = ("e", r"\mathrm{e}", r"\pi", "I")


def with_declarations(lines: list[Line], integers: Container[str]) -> list[Line]:
    r"""Put `a \in \mathbb{R}` before each such bound, or `\mathbb{Z}` for one of `integers`."""
    stated = [line for line in lines if line.form is not Form.ASSUMPTION]
    taken = {w.key for line in lines for w in sized_names(line.source, dimension_places(line))}
    taken |= {line.head.key for line in stated}
    result = []
    for line in lines:
        body, tail = split_qualifier(line.source, line.body)
        for name in _bounded(parse(line.source, body)) if line.form is Form.ASSUMPTION else ():
            if name.key in taken or any(_may_be_meant(other, name) for other in stated):
                continue
            if tail is None or name.sub:
                taken.add(name.key)
                rest = range(body.stop, line.body.stop)
                result += (new := _declaration(name, rest, is_integer=name.latex in integers))
                stated += new
        result.append(line)
    return result


def _bounded(node: Node) -> Iterator[Written]:
    """The names that a number bounds, directly or through other names."""
    waiting = list[Node]()
    for item in shared_bounds(node.split(",")):
        if item.kind is not Syntax.RELATION:
            waiting.append(item)
            continue
        for relation in (*(with_subject(item, subject) for subject in waiting), item):
            sides = relation.children if set(relation.signs) <= _ORDERS else ()
            for place in (place for place, side in enumerate(sides) if is_number(side)):
                for onward in (reversed(sides[:place]), sides[place + 1 :]):
                    yield from map(Written.of, takewhile(_is_scalar_name, onward))
        waiting = []


def _is_scalar_name(node: Node) -> bool:
    if node.kind is not Syntax.NAME or not is_letter(node.text) or node.tokens[0] != node.text:
        return False
    is_taken = word_of(node.text) in PLAIN_WORDS or (node.text in _CONSTANTS and not node.sub)
    is_bold = r"\mathbf" in node.text or r"\boldsymbol" in node.text
    return not is_taken and not is_bold and Written.of(node).key.sup in ("", "*")


def _may_be_meant(line: Line, name: Written) -> bool:
    """Whether the name may be a part of what the line declares, or a misspelling of it."""
    base = line.head.base
    if base != name.base:
        is_variant = base.replace(r"\var", "\\") == name.base.replace(r"\var", "\\")
        return is_variant or base == bold(name.base) or word_of(name.base) == base
    is_scalar = line.form is Form.SET and not {"^", r"\Delta"} & set(line.source.at(line.body))
    is_kin = line.tail is not None or line.call is not None or bool(name.sub)
    is_kin |= line.form is Form.DEFINITION and bool(line.head.sub)
    return is_kin and not (is_scalar and line.tail is None)


def _declaration(name: Written, rest: range, *, is_integer: bool) -> list[Line]:
    tokens = name.source.tokens
    words = r"\in", r"\mathbb{Z}" if is_integer else r"\mathbb{R}"
    made = [*(tokens[i] for i in name.part), *map(tokens[name.part[-1]].spelled, words)]
    lines = classify(from_tokens(name.source.text, [*made, *(tokens[i] for i in rest)]))
    for line in lines:
        line.is_presumed = not is_integer and not rest
    return lines
