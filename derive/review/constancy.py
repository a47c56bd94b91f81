r"""Links that hold up to a constant: `\propto`, `+ \text{const}`, and changes inside an arg max.

Each becomes an equation between the sides at two or three values of the variables.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from derive.infer.doubts import Doubts
from derive.infer.spelling import (
    INDICES,
    ORDERS,
    Key,
    is_label,
    key_of,
    printed,
    subscript_end,
    unraised,
)
from derive.read.syntax.nodes import Node, Syntax
from derive.read.tokens.lexer import Token
from derive.read.tokens.spelling import is_letter

# Where these stand, a step may drop a term or a factor on purpose.
LOOSE = {"const", "const.", "constant", r"\propto", *ORDERS - {"o", r"\Theta", r"\Omega"}}
_WORDS = (("const",), ("const", "."), ("const.",), ("constant",), ("c", "o", "n", "s", "t"))
_ACCENTS = (r"\check", r"\breve")  # for the other values of a variable


class Slack(StrEnum):
    """How the sides a and b may differ. A, B and X, Y are the same at other values."""

    TERM = "a - b = A - B"
    FACTOR = "a B = A b"
    SCALE = "( a - A ) ( b - Y ) = ( a - X ) ( b - B )"
    ORDER = r"( a - A ) ( b - B ) \ge 0"


class UpTo(NamedTuple):
    slack: Slack
    variables: tuple[Key, ...]

    @property
    def text(self) -> str:
        names = ", ".join(map(printed, self.variables))
        return rf"\text{{the constant is free of }} {names}"

    def equation(
        self, left: Sequence[Token], right: Sequence[Token], wary: Doubts | None
    ) -> list[str | list[Token]]:
        """Empty, if a side has none of the variables."""
        sides = {"a": list(left), "b": list(right)}
        for names, accent in zip(("AB", "XY"), _ACCENTS, strict=True):
            sides |= {
                n: list(self._moved(s, accent, wary))
                for n, s in zip(names, (left, right), strict=True)
            }
        if sides["a"] == sides["A"] or sides["b"] == sides["B"]:
            return []
        parts = ([r"{(", sides[p], ")}"] if p in sides else [p] for p in self.slack.split())
        return [piece for part in parts for piece in part]  # type: ignore[misc]

    def _moved(self, tokens: Sequence[Token], accent: str, wary: Doubts | None) -> Iterator[Token]:
        texts = [token.text for token in tokens]
        for position, token in enumerate(tokens):
            name = key_of(texts[position : subscript_end(texts, position)])
            is_member = {*name[2:]} - {"{", "}"} <= INDICES - {"n"} and name[:1] in self.variables
            is_variable = name in self.variables or is_member
            is_called = texts[subscript_end(texts, position) :][:1] == ["("]
            is_name = is_letter(token.text) and not (is_variable or is_called)
            if wary and is_name and any(wary.depends(name, each) for each in self.variables):
                wary.lines.append(rf"{printed(name)} \text{{ constant}}")
                is_variable = True
            yield token._replace(text=f"{accent}{{{token.text}}}") if is_variable else token


def variables_of(subject: Node) -> tuple[Key, ...]:
    r"""Those of a function or a density, or of its logarithm: the θ of `\log p(\theta \mid y)`."""
    if subject.argument and subject.word in ("log", "ln"):
        subject = subject.content
    if not subject.argument or not subject.argument.is_bracket:
        return ()
    return names_of(subject.content.split(r"\mid", ";")[0].split(","))


def names_of(items: Sequence[Node]) -> tuple[Key, ...]:
    r"""The `\sigma` of `\sigma^2`, both names of `z = k`, and the `x` of `x \in A`."""
    sides = (item.children[: 1 + (item.signs == ["="])] if item.marks else [item] for item in items)
    names = (name for each in sides for name in each if name.kind is Syntax.NAME)
    return tuple(key_of(name.tokens if is_label(name) else unraised(name)) for name in names)


def constant_terms(side: Node) -> list[Node]:
    terms = (term for term in side.parts(Syntax.SUM) if term.kind is Syntax.SIGNED)
    return [term for term in terms if key_of(term.inside.tokens) in _WORDS]
