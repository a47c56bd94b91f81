"""Expressions, with as few brackets as read back the same."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum, auto
from fractions import Fraction
from typing import NamedTuple

from derive.latex import names
from derive.latex.names import script
from derive.tree import ONE, Expr, Op, Shape, Size, build


class Level(IntEnum):
    """How tightly a piece of text holds together."""

    QUALIFIED = auto()  # it ends in `for`
    IFF = auto()
    IMPLIES = auto()
    OR = auto()
    AND = auto()
    RELATION = auto()
    SUM = auto()
    TERM = auto()  # also what starts with a sign
    TENSOR = auto()
    PRODUCT = auto()
    FACTOR = auto()  # it takes no further script
    SUBSCRIPTED = auto()  # it takes a superscript
    ATOM = auto()


class Text(NamedTuple):
    text: str
    level: Level = Level.ATOM
    is_open: bool = False  # it would swallow a factor after it, as a sum does


Forms = dict[Op, Callable[["Printer", Expr], Text | str]]


def bracketed(text: str, left: str = "(", right: str = ")") -> str:
    is_tall = any(word in text for word in (r"\frac", r"\sum", r"\prod", r"\int", r"\begin"))
    space = " " * left.startswith("\\")
    if is_tall:
        return rf"\left{left} {text} \right{right}"
    return f"{left}{space}{text}{space}{right}"


class Printer:
    def __init__(self, forms: Forms, root: Expr, *, shows_reach: bool = False) -> None:
        self.forms = forms
        self.shows_reach = shows_reach  # with brackets wherever an operator's end is a convention
        self.renamed: dict[str, str] = {}
        self.known: dict[Expr, frozenset[str]] = {}
        self.is_sized = False  # whether the neighbours show how large an identity is
        shown = names.visible(root, self.known)
        for name in sorted(name for name in shown if "#" in name):
            self.renamed[name] = names.unused(name, {*shown, *self.renamed.values()})

    def show(self, expr: Expr, *, is_sized: bool = False) -> Text:
        outer, self.is_sized = self.is_sized, is_sized
        text = self.forms[expr.op](self, expr)
        self.is_sized = outer
        return Text(text) if isinstance(text, str) else text

    def at(self, expr: Expr, level: Level, *, closed: bool = False, is_sized: bool = False) -> Text:
        shown = self.show(expr, is_sized=is_sized)
        if shown.level < level or (closed and shown.is_open):
            return Text(bracketed(shown.text))
        return shown

    def text(self, expr: Expr) -> str:
        return self.show(expr).text

    def listed(self, exprs: Iterable[Expr], separator: str = ", ") -> str:
        return separator.join(map(self.text, exprs))

    def tight(self, expr: Expr) -> str:
        """For a script."""
        return self.text(expr).replace(" + ", "+").replace(" - ", "-")

    def name(self, name: str, indices: Iterable[Expr] = ()) -> str:
        shown = self.renamed.get(name) or names.stem(name)
        return names.indexed(shown, [self.tight(index) for index in indices])

    def size(self, size: Size) -> str:
        return self.tight(build.size(size)).replace("+-", "-")

    def space(self, shape: Shape, is_integer: bool = False) -> str:
        sizes = [self.size(size) for size in shape[: 1 if shape.columns == ONE else 2]]
        return rf"\mathbb{{{'Z' if is_integer else 'R'}}}" + (
            "" if shape.is_scalar else "^" + script(r" \times ".join(sizes))
        )

    @contextmanager
    def binding(self, node: Expr) -> Iterator[None]:
        outer = self.renamed
        variables = names.binds(node)[0]
        own = {variable.name for variable in variables}
        shown = frozenset[str]().union(*(names.visible(arg, self.known) for arg in node.args))
        taken = {outer.get(name, name) for name in shown - own}
        if node.op is Op.PRODUCT:  # one with the letter of an outer product would read as beside it
            taken.update(outer.values())
        self.renamed = dict(outer)
        for variable in variables:
            if "#" in variable.name:
                self.renamed[variable.name] = names.unused(variable.name, taken)
                taken.add(self.renamed[variable.name])
        yield
        self.renamed = outer


def number(value: Fraction, *, is_typed: bool) -> Text:
    """A decimal if it was typed as one, or is too long for a fraction."""
    if value < 0:
        return Text("-" + number(-value, is_typed=is_typed).text, Level.TERM)
    if value.denominator == 1:
        return Text(str(value))
    places = next((n for n in range(1, 1001) if 10**n % value.denominator == 0), None)
    if places and (is_typed or value.denominator > 1000):
        return Text(decimal(value, places))
    return Text(rf"\frac{{{value.numerator}}}{{{value.denominator}}}", Level.FACTOR)


def decimal(value: Fraction, places: int) -> str:
    digits = str(abs(round(value * 10**places))).zfill(places + 1)
    return "-" * (value < 0) + (f"{digits[:-places]}.{digits[-places:]}" if places else digits)
