"""The state of turning a syntax tree into an expression whose shapes are still open."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum, auto
from itertools import count
from typing import NamedTuple

from derive.infer.atoms import Atom, Atoms, Binder
from derive.infer.doubts import Doubts
from derive.infer.spelling import Key, key_of, printed, stem
from derive.infer.usage import Usage
from derive.read.names.application import resolved
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.tree import Expr, Op, build

_RATES = ("'", r"\dot{", r"\ddot{")


class Depth(IntEnum):
    """How much of a statement is understood. What is proved of less holds for more."""

    PLAIN = auto()
    DETAILED = auto()  # subscripts may be entries, and densities obey the rules of probability
    LITERAL = auto()  # functions, named laws, limits and integrals are what they are


class Run(NamedTuple):
    """One variable of a sum, a product or an integral."""

    variable: Key
    condition: Sequence[str] = ()  # all that its scripts say of the variable's range
    first: Node | None = None
    last: Node | None = None
    is_integral: bool = False


def call(name: str, *args: Expr) -> Expr:
    """An operation that `shaping` gives its meaning, which may depend on the shapes."""
    return Expr(Op.FUNCTION, args, name=name)


class Lowering(ABC):
    def __init__(
        self, statement: Node, usage: Usage, depth: Depth, wary: Doubts | None = None
    ) -> None:
        self.statement, self.usage, self.wary = statement, usage, wary
        self.is_detailed, self.is_literal = depth >= Depth.DETAILED, depth is Depth.LITERAL
        self.has_detailed_reading = self.has_literal_reading = False
        self.wholes: dict[str, Node] = {}  # the vectors and matrices that have entries here
        self.atoms = Atoms()
        self.binders: list[Binder] = []
        self.runs: list[Run] | None = None  # of the whole statement, once they are needed
        self.taken_constant: list[str] = []  # in a mean, with little to show for it
        self.numbers = count(1)
        self.slopes: dict[Key, Node] = {}  # the variables of the statement's derivatives
        self.dependents: set[tuple[Key, Key]] = set()  # names, each with a variable of its own

    @abstractmethod
    def value(self, node: Node) -> Expr: ...

    def doubts(self, line: str) -> bool:
        """Whether to do without a likely reading. `line` says what that would presume."""
        if self.wary:
            self.wary.lines.append(line)
        return self.wary is not None

    def is_redefined(self, name: Node) -> bool:
        """Whether to do without the usual meaning of a name such as `e`."""
        is_own = self.wary is not None and (
            stem(name) in self.wary.redefined or "own" in self.usage.of(stem(name))
        )
        return is_own and self.doubts(rf"{name.text} \text{{ has its usual meaning}}")

    def varies(self, tokens: Sequence[str], variable: Key) -> bool:
        """Whether to let a part vary with a variable that is none of its arguments."""
        marks = _RATES if variable[0].startswith(r"\hat") else (*_RATES, r"\hat")  # an output
        is_rate = variable in self.slopes and any(text.startswith(marks) for text in tokens)
        is_tied = self.wary and (is_rate or self.wary.depends(tokens, variable))
        return bool(is_tied) and self.doubts(
            rf"{printed(tokens)} \text{{ does not vary with }} {printed(variable)}"
        )

    def script(self, node: Node, part: range) -> Node:
        return resolved(parse(node.source, part), self.usage)

    def index(self) -> Expr:
        return build.symbol(f"k#{next(self.numbers) + 100}")

    @contextmanager
    def binding(self, binder: Binder) -> Iterator[None]:
        self.binders.append(binder)
        try:
            yield
        finally:
            self.binders.pop()

    def atom(
        self, node: Node, tokens: Sequence[str] | None = None, *, is_positive: bool = False
    ) -> Expr:
        """The node as an unknown: a function of the variables of derivatives that it mentions."""
        tokens = node.tokens if tokens is None else tokens
        key, is_named = key_of(tokens), node.head.kind is Syntax.NAME
        variables = [
            variable
            for name, variable in self.slopes.items()
            if name != key
            and (
                (key, name) in self.dependents
                or _holds(node, key, name)
                or self.varies(tokens, name)
            )
        ]
        for binder in self.binders if self.wary else ():
            if not binder.runs_in(tokens) and self.varies(tokens, binder.variable):
                tokens = [*tokens, "(", *binder.variable, ")"]
        model = Atom("", "", stem(node) if is_named else "", node, arity=len(variables))
        model.is_positive = is_positive
        symbol = self.atoms.member(tokens, self.binders, model)
        if not variables:
            return symbol
        return self.applied(symbol, list(map(self.value, variables)))

    def applied(self, symbol: Expr, arguments: Sequence[Expr]) -> Expr:
        value = Expr(Op.APPLY, (build.group(*symbol.args), *arguments), name=symbol.name)
        return call("exp", value) if self.atoms.by_name[symbol.name].is_positive else value

    def is_atom(self, expr: Expr) -> bool:
        return expr.op in (Op.SYMBOL, Op.APPLY) and expr.name in self.atoms.by_name


def _holds(node: Node, key: Key, variable: Key) -> bool:
    if node.kind is Syntax.NAME:
        return False
    return variable[0] in key
