"""The macros in force, through groups and through conditionals that cannot be decided."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from derive.read.tokens.lexer import Token, spell
from derive.read.tokens.tex.arguments import Parameter

PRIMITIVE = r"\primitive"  # as in LuaTeX: the next command has the meaning that it began with
IN_DOUBT = r"\@indoubt"  # begins a macro that has two meanings
UNDECIDED = r"\ifundecided"


class Macro(NamedTuple):
    body: list[Token]
    parameters: tuple[Parameter, ...] = ()
    definer: str = r"\def"
    rest: str = ""  # of its definition, after the name
    is_opaque: bool = False  # it is written in a package's private commands, so text leaves it be
    is_certain: bool = True  # false if only one branch of an undecided conditional defines it

    @staticmethod
    def of(*texts: str) -> Macro:
        body = [Token(text, 0, 0, 0) for text in texts]
        return Macro(body, rest=f"{{{spell(body)}}}")

    @property
    def alias(self) -> str:
        r"""The built-in command or the character that `\let` made it."""
        return self.body[1].text if len(self.body) == 2 and self.body[0].text == PRIMITIVE else ""

    def means(self, other: Macro) -> bool:
        return self.rest.replace(" ", "") == other.rest.replace(" ", "")

    def definition(self, name: str) -> str:
        if not re.fullmatch(r"\\([A-Za-z@]+|.)", name):
            return rf"\expandafter{self.definer}\csname {name[1:]}\endcsname{self.rest}"
        return self.definer + (name if self.definer == r"\def" else f"{{{name}}}") + self.rest


Meanings = dict[str, Macro | None]


class Table:
    def __init__(self, fallback: Mapping[str, Macro], is_latex: bool = False) -> None:
        self.fallback = fallback
        self.is_latex = is_latex  # MathJax lets `\newcommand` redefine, and LaTeX does not
        self.own: dict[str, Macro] = {}
        # What has been worked out about each macro, until any of them changes.
        self.kinds: dict[str, tuple[str, str]] = {}
        self.layouts: dict[str, bool] = {}
        self._groups: list[tuple[str, Meanings]] = []  # each one's name, and what to restore
        self._open: Counter[str] = Counter()
        self._forks: list[tuple[Meanings, Meanings]] = []  # before, and after the first branch

    def get(self, name: str) -> Macro | None:
        return self.own.get(name) or self.fallback.get(name)

    def set(self, name: str, macro: Macro | None, is_global: bool = False) -> None:
        if is_global:
            for _, saved in self._groups:
                saved.pop(name, None)
        elif self._groups:
            self._groups[-1][1].setdefault(name, self.own.get(name))
        if self._forks:
            self._forks[-1][0].setdefault(name, self.own.get(name))
        self._store({name: macro})

    def _store(self, meanings: Meanings) -> None:
        for name, macro in meanings.items():
            self.kinds.clear()
            self.layouts.clear()
            if macro:
                self.own[name] = macro
            else:
                self.own.pop(name, None)

    @property
    def group(self) -> str:
        return self._groups[-1][0] if self._groups else ""

    def begin(self, name: str) -> None:
        self._groups.append((name, {}))
        self._open[name] += 1

    def end(self, name: str) -> None:
        """An environment also ends what was left open in it. A stray end does nothing."""
        while self._open[name] and (name != "{" or self.group == "{"):
            ended, saved = self._groups.pop()
            self._open[ended] -= 1
            self._store(saved)
            if ended == name:
                return

    @property
    def is_forked(self) -> bool:
        return bool(self._forks)

    def fork(self) -> None:
        """Both branches of a conditional are to be read, each from the meanings of now."""
        self._forks.append(({}, {}))

    def switch(self) -> None:
        before, first = self._forks[-1]
        for name in before:
            now = self.own.get(name)
            first[name] = _either(name, first[name], now) if name in first else now
        self._store(before)

    def join(self) -> None:
        before, first = self._forks.pop()
        for name, old in before.items():
            self._store({name: _either(name, first.get(name, old), self.own.get(name))})
            if self._forks:
                self._forks[-1][0].setdefault(name, old)


def _either(name: str, one: Macro | None, other: Macro | None) -> Macro | None:
    if not one or not other:
        only = one or other
        return only._replace(is_certain=False) if only else None
    if one.means(other):
        return one
    if name.startswith(r"\if"):
        return Macro.of(PRIMITIVE, UNDECIDED)
    # A formula refuses it. Text takes the longer meaning, which is the less likely to hide any.
    longer, doubt = max(one, other, key=lambda macro: len(macro.body)), Macro.of(IN_DOUBT)
    return doubt._replace(body=doubt.body + longer.body, parameters=longer.parameters)
