"""The unknowns of a statement: its names, and the parts that it leaves unread.

A part that is not understood is an atom, equal to itself wherever it recurs. Under a sum, an
integral or a mean, an atom that mentions the running variable is a family, with a member for each
step. What is proved of any atoms and any finite number of steps holds for whatever they stand for.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from derive.infer.spelling import Key, in_subscripts, key_of, printed
from derive.latex.names import SLOT
from derive.read.syntax.nodes import Node
from derive.tree import SCALAR, Expr, IndexRange, Op, build, free_names, substitute


class Transparent(Exception):
    """An atom would hide a variable that an operator needs to see."""


@dataclass(frozen=True)
class Binder:
    variable: Key  # as it is written
    span: IndexRange | None  # None for a variable that runs through the real numbers
    value: Expr | None = None  # None for the points of a set, which make a family of their own
    domain: Key = ()

    @property
    def is_index(self) -> bool:
        """Whether it runs through subscripts too."""
        return self.span is not None and self.domain[:1] != (r"\int",)

    def runs_in(self, tokens: Sequence[str]) -> bool:
        return bool(_template(tokens, [self])[1])


@dataclass
class Atom:
    name: str
    text: str = ""  # as it first stands in the statement
    stem: str = ""  # under which the document's evidence is filed; empty for what is no name
    node: Node | None = None
    ranges: tuple[IndexRange, ...] = ()
    arity: int = 0  # as a function
    is_count: bool = False  # an integer from 1 up
    is_positive: bool = False  # as a probability or a density is taken to be
    is_random: bool = False
    is_hidden: bool = False  # it belongs to the finite model, and not to the text
    mentions: frozenset[str] = frozenset()


@dataclass
class Atoms:
    by_name: dict[str, Atom] = field(default_factory=dict)
    _names: dict[object, str] = field(default_factory=dict)

    def declare(self, identity: object, atom: Atom) -> Atom:
        """The atom of this identity, which is the one given if it is new."""
        if identity not in self._names:
            while atom.name in self.by_name:
                atom.name += "{}"
            self._names[identity], self.by_name[atom.name] = atom.name, atom
        return self.by_name[self._names[identity]]

    def count(self, identity: object) -> Expr:
        """The number of steps that stand for a set, an integral or a mean."""
        number = sum(atom.is_hidden and atom.is_count for atom in self.by_name.values()) + 1
        atom = Atom(rf"\mathcal{{N}}_{{{number}}}", is_count=True, is_hidden=True)
        return build.symbol(self.declare(("count", identity), atom).name)

    def member(self, tokens: Sequence[str], binders: Sequence[Binder], model: Atom) -> Expr:
        """The atom with this text, at the steps of the binders whose variables it mentions."""
        template, used = _template(tokens, binders)
        spans = _with_outer(used, binders)
        ranges = _closed(spans)
        name = printed(template if template.count(SLOT) == len(spans) else tokens)
        # The ranges may come in another order than the slots, and a_ij is not a_ji.
        slots = tuple((b.domain, spans.index(b.span)) for b in used if b.span)
        identity = key_of(template), ranges, model.arity, slots
        atom = self.declare(
            identity, replace(model, name=name, text=printed(tokens), ranges=ranges)
        )
        atom.mentions = frozenset(key_of(tokens))
        return build.symbol(atom.name, SCALAR, *(span.index for span in spans))

    def along(self, symbol: Expr, span: IndexRange) -> Expr:
        """A random atom, at one step of a mean."""
        old = self.by_name[symbol.name]
        own = IndexRange(build.symbol(f"k#{len(old.ranges)}"), span.first, span.last)
        old.is_random = True
        new = self.declare((old.name, span.last), replace(old, ranges=(*old.ranges, own)))
        if symbol.op is Op.APPLY:
            indices = build.group(*symbol.args[0].args, span.index)
            return Expr(Op.APPLY, (indices, *symbol.args[1:]), name=new.name)
        return build.symbol(new.name, SCALAR, *symbol.args, span.index)


def _template(tokens: Sequence[str], binders: Sequence[Binder]) -> tuple[list[str], list[Binder]]:
    """The text with a slot for each running letter, and the binders in the order of those."""
    template, used = list(tokens), list[Binder]()
    for position, is_below in in_subscripts(tokens) if binders else ():
        for binder in reversed(binders):
            is_label = is_below and not binder.is_index
            if is_label or not _stands_at(binder.variable, tokens, position):
                continue
            if binder.span is None:
                raise Transparent
            if len(binder.variable) == 1:  # a letter that recurs must be the same slot again
                template[position] = SLOT if binder not in used else rf"\#{used.index(binder)}"
            used += [binder] * (binder not in used)
            break
    return template, used


def _stands_at(variable: Key, tokens: Sequence[str], position: int) -> bool:
    if key_of(tokens[position : position + 1]) != variable[:1]:
        return False
    text = key_of(tokens[position : position + 3 * len(variable) + 1])
    if text[: len(variable)] == variable:
        return text[len(variable) : len(variable) + 1] != ("'",)
    # Another member of its family is apart from it, but the whole family is not.
    return "'" not in variable and (text[1:2] != ("_",) or ":" in variable or ":" in text)


def _with_outer(used: list[Binder], binders: Sequence[Binder]) -> list[IndexRange]:
    """Their ranges, after those on which their ends depend."""
    known = {b.span.index.name: b.span for b in binders if b.span}
    spans: list[IndexRange] = []

    def add(span: IndexRange) -> None:
        for name in sorted((free_names(span.first) | free_names(span.last)) & known.keys()):
            add(known[name])
        spans.extend([span] * (span not in spans))

    for binder in used:
        if binder.span:
            add(binder.span)
    return spans


def _closed(spans: list[IndexRange]) -> tuple[IndexRange, ...]:
    """With the indices named by their place, so that equal families have equal ranges."""
    names = {span.index.name: build.symbol(f"k#{place}") for place, span in enumerate(spans)}
    return tuple(
        IndexRange(names[s.index.name], substitute(s.first, names), substitute(s.last, names))
        for s in spans
    )
