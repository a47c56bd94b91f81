"""Which factors of a product are calls, and which letters make one name.

This is the one step of parsing that depends on names. An audit answers from the `given` lines, and
a review from how the document uses them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import Protocol

from derive.read import limits
from derive.read.syntax.nodes import Node, Syntax, product, spanning
from derive.read.syntax.terms import JOINTS
from derive.read.tokens.spelling import upright
from derive.read.tokens.vocabulary import INCREMENTS, PLAIN_WORDS

_LONGEST_WORD = 20


class Takes(Enum):
    NOTHING = auto()
    ARGUMENTS = auto()  # in a bracket, as a function of the user's does
    BRACKET = auto()  # likewise, but it is built in
    OPERAND = auto()  # a bracket, or else the factors up to the next function


class Names(Protocol):
    def knows(self, base: str) -> bool:
        """Whether this letter, word or increment, such as `\\Delta t`, is a name."""

    def takes(self, name: Node, following: Node | None) -> Takes: ...

    def is_operator(self, name: Node) -> bool:
        """Whether it ends the operand of a function before it, as in `\\sin a \\cos b`."""


def applied(factors: Sequence[Node], names: Names) -> list[Node]:
    """The factors of a product, with each function joined to its argument."""
    return _Application(factors, names).all()


def resolved(node: Node, names: Names) -> Node:
    """A whole tree with its calls made, for names that do not change under binders."""

    def within(node: Node) -> Node:
        if node.kind is Syntax.CALL and node.head.kind is Syntax.NAME:
            return node.with_children(node.head, resolved(node.children[1], names))
        if node.kind in (Syntax.SCRIPTS, Syntax.FACTORIAL):
            return node.with_children(within(node.inside))
        return node.with_children(*(resolved(child, names) for child in node.children))

    if not node.children:
        return node
    return product([within(factor) for factor in applied(node.parts(Syntax.PRODUCT), names)])


def _rebased(scripted: Node, base: Node) -> Node:
    """The scripts of one node on another, which starts earlier."""
    if scripted.kind not in (Syntax.SCRIPTS, Syntax.FACTORIAL):
        return base
    part = range(base.part.start, scripted.part.stop)
    return replace(scripted, part=part, children=(_rebased(scripted.inside, base),))


class _Application:
    def __init__(self, factors: Sequence[Node], names: Names) -> None:
        self.waiting = list(reversed(factors))
        self.names = names
        self.depth = 0

    def all(self) -> list[Node]:
        factors = []
        while self.waiting:
            factors.append(self._factor())
        return factors

    def _next(self) -> Node | None:
        return self.waiting[-1] if self.waiting else None

    def _factor(self) -> Node:
        node = self._with_name_joined()
        self.waiting.pop()
        if node.kind is Syntax.OPERATOR and node.text == r"\nabla":
            return self._gradient(node)
        if node.kind is Syntax.SIGNED:
            self.waiting.append(node.inside)
            inner = self._factor()
            return replace(node, part=range(node.part.start, inner.part.stop), children=(inner,))
        following = self._next()
        if following is None:
            return node
        takes = self._takes(node, following)
        bracket = following.unscripted
        if takes is not Takes.NOTHING and bracket.is_bracket:
            return _rebased(self.waiting.pop(), spanning(Syntax.CALL, [node, bracket]))
        if takes is Takes.OPERAND and not following.is_sign(*JOINTS):
            return spanning(Syntax.CALL, [node, self._operand()])
        return node

    def _takes(self, node: Node, following: Node | None) -> Takes:
        if node.kind is Syntax.NAME:
            return self.names.takes(node, following)
        # The derivative of a function is called too: `\frac{df}{dx}(0)`.
        is_of_name = node.kind is Syntax.DERIVATIVE and node.inside.kind is Syntax.NAME
        if is_of_name and following and following.unscripted.is_group("("):
            is_function = self.names.takes(node.inside, following) is Takes.ARGUMENTS
            return Takes.BRACKET if is_function else Takes.NOTHING
        return Takes.NOTHING

    def _operand(self) -> Node:
        if self.waiting[-1].unscripted.is_group("{"):
            return self.waiting.pop()
        self.depth += 1
        if self.depth > limits.NESTING:
            message = f"Nesting is limited to {limits.NESTING} levels. Name parts with `:=`."
            raise self.waiting[-1].source.error(self.waiting[-1].part, message)
        factors = [self._factor()]
        while self.waiting and not self._ends_operand():
            factors.append(self._factor())
        self.depth -= 1
        return product(factors)

    def _ends_operand(self) -> bool:
        node = self._with_name_joined()
        if node.kind in (Syntax.OPERATOR, Syntax.INTEGRAL) or node.is_sign(*JOINTS):
            return True
        return node.kind is Syntax.NAME and self.names.is_operator(node)

    def _gradient(self, node: Node) -> Node:
        r"""Before a call, `\nabla` takes only the call, as in `\nabla f(x)^\top v`."""
        body = node.inside
        inner = _Application(body.parts(Syntax.PRODUCT), self.names)
        function = inner._with_name_joined()
        if body.kind is not Syntax.PRODUCT or function.kind is not Syntax.NAME:
            return node
        first = inner._factor()
        call = first.unscripted
        if (
            call.kind is not Syntax.CALL
            or self._takes(function, call.argument) is not Takes.ARGUMENTS
        ):
            return node
        self.waiting += inner.waiting
        part = range(node.part.start, call.part.stop)
        return _rebased(first, replace(node, part=part, children=(call,)))

    def _with_name_joined(self) -> Node:
        """The next factor, once the letters of a long name have been made one."""
        waiting = self.waiting
        first = waiting[-1] = _without_braces(waiting[-1])
        if first.kind is not Syntax.NAME or first.has_scripts or len(waiting) < 2:
            return first
        if first.text in INCREMENTS:
            run, name = [first, waiting[-2]], f"{first.text} {waiting[-2].text}"
            is_name = waiting[-2].kind is Syntax.NAME and self.names.knows(name)
        else:
            run = self._letters()
            word = "".join(letter.text for letter in run)
            name = upright(word)
            is_built_in = word in PLAIN_WORDS and not all(map(self.names.knows, word))
            is_name = len(run) > 1 and (is_built_in or self.names.knows(name))
        if is_name:
            part = range(first.part.start, run[-1].part.stop)
            waiting[-len(run) :] = [replace(run[-1], text=name, part=part)]
        return waiting[-1]

    def _letters(self) -> list[Node]:
        """The plain letters that touch one another from here on."""
        run: list[Node] = []
        for node in self.waiting[: -_LONGEST_WORD - 2 : -1]:
            if node.kind is not Syntax.NAME or len(node.text) > 1 or (run and node.gap):
                break
            run.append(node)
            if node.has_scripts:
                break
        return run


def _without_braces(node: Node) -> Node:
    r"""`{x}_i` is `x_i`, and `{\|x\|}_2` is `\|x\|_2`."""
    is_scripted = node.kind is Syntax.SCRIPTS
    braces = node.inside if is_scripted else node
    if not braces.is_group("{"):
        return node
    inner = braces.unbraced
    if inner.kind is Syntax.NAME and not (is_scripted and inner.has_scripts):
        scripts = node if is_scripted else inner
        return replace(scripts, kind=Syntax.NAME, text=inner.text, part=node.part, children=())
    if is_scripted and inner.is_group("|", r"\|", r"\langle"):
        return node.with_children(replace(inner, part=braces.part))
    return node
