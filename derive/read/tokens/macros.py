"""The user's macros: read from a preamble, expanded in a statement, and written out again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache

from derive.read import limits
from derive.read.errors import ReadError
from derive.read.tokens.lexer import Stream, Token, error_at, lex
from derive.read.tokens.tex.expander import Budget, Expander
from derive.read.tokens.tex.packages import BASICS
from derive.read.tokens.tex.primitives import COMMANDS, EXPANDABLE
from derive.read.tokens.tex.table import Macro, Table

TOO_DEEP = "The macros nest too deeply."
_ACTIVE = {*COMMANDS, *EXPANDABLE} - {"{", "}"}
_GLANCE = 5_000  # tokens that macros may yield when a text is only looked at


def expander(stream: Stream, table: Table, is_math: bool = True) -> Expander:
    return Expander(stream, table, EXPANDABLE, COMMANDS, is_math)


def is_built_in(name: str) -> bool:
    return name in _ACTIVE


@cache
def basic_macros() -> Mapping[str, Macro]:
    return _read(BASICS, {})


@lru_cache(maxsize=32)
def read_macros(preamble: str) -> Mapping[str, Macro]:
    """The macros in force after a preamble. Everything else in it is passed over."""
    return _read(preamble, basic_macros())


def _read(preamble: str, fallback: Mapping[str, Macro]) -> Mapping[str, Macro]:
    table, tokens = Table(fallback), lex(preamble, is_preamble=True)
    if tokens:
        tex = expander(Stream(preamble, tokens), table, is_math=False)
        _finish(tex, tokens[0])
    return {**fallback, **table.own}


def expand_macros(
    text: str, tokens: list[Token], macros: Mapping[str, Macro], budget: int = limits.TOKENS
) -> list[Token]:
    if not any(token.text in macros or token.text in _ACTIVE for token in tokens):
        return tokens
    tex = expander(Stream(text, tokens), Table(macros))
    tex.budget = Budget(budget)
    return _finish(tex, tokens[0])


def _finish(tex: Expander, first: Token) -> list[Token]:
    try:
        return tex.rest()
    except RecursionError:
        raise error_at(tex.stream.text, first, TOO_DEEP) from None


class _View(Mapping[str, Macro]):
    """A table as a mapping, which notes the names that it is asked for."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.asked: set[str] = set()

    def __getitem__(self, name: str) -> Macro:
        self.asked.add(name)
        if macro := self.table.get(name):
            return macro
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter({**self.table.fallback, **self.table.own})

    def __len__(self) -> int:
        return sum(1 for _ in self)


def unfolded(tokens: list[Token], table: Table) -> list[Token]:
    """With macros expanded, or as they are if that fails. The reader reports it then."""
    if any(token.text in table.own for token in tokens):
        with suppress(ReadError):
            return expand_macros("", tokens, _View(table), _GLANCE)
    return tokens


def definitions_for(tokens: list[Token], table: Table) -> dict[str, str]:
    """The author's definitions that these tokens need, by name, for `read_macros` to read."""
    names = _reached(_mentions(tokens), table)
    if not names.isdisjoint(EXPANDABLE):  # `\csname` and toggles make names as they run
        view = _View(table)
        with suppress(ReadError):
            expand_macros("", tokens, view, _GLANCE)
        names = _reached(names | view.asked, table)
    return {name: table.own[name].definition(name) for name in names if name in table.own}


def preamble_for(table: Table, *texts: str) -> str:
    """Only the definitions that these texts use, so that a long preamble costs a claim nothing."""
    tokens = [token for text in texts for token in lex(text)] if table.own else []
    return preamble_of(definitions_for(tokens, table))


def preamble_of(definitions: Mapping[str, str]) -> str:
    return "\n".join(definitions[name] for name in sorted(definitions))


def _reached(names: Iterable[str], table: Table) -> set[str]:
    reached = set(names)
    waiting = list(reached)
    while waiting:
        if macro := table.get(waiting.pop()):
            defaults = (token for each in macro.parameters for token in each.default or ())
            new = set(_mentions([*macro.body, *defaults])) - reached
            waiting += new
            reached |= new
    return reached


def _mentions(tokens: list[Token]) -> Iterator[str]:
    for place, token in enumerate(tokens):
        if token.text == r"\begin":
            name = "".join(each.text for each in tokens[place + 2 : place + 40]).partition("}")[0]
            yield from (f"\\{name}", f"\\end{name}")
        elif token.text[0] == "\\":
            yield token.text
