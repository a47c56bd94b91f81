"""A note's macros so far, and which of them a text needs."""

from __future__ import annotations

import re
from collections.abc import Iterable

from derive.files.notes.latex import COMMAND
from derive.files.notes.marks import Macro

_ALIAS = re.compile(r"\\let\s*\\[A-Za-z]+\s*=?\s*(\\[A-Za-z]+)$")


class Macros:
    """A claim carries only those that it uses, so that a long preamble costs it nothing."""

    def __init__(self) -> None:
        self._definitions: dict[str, str] = {}

    def define(self, macro: Macro) -> None:
        if macro.definition.startswith(r"\providecommand") and macro.name in self._definitions:
            return
        alias = _ALIAS.match(macro.definition)
        if alias and alias[1] in (r"\relax", r"\undefined"):
            self._definitions.pop(macro.name, None)
        else:
            self._definitions[macro.name] = macro.definition

    def needed_by(self, texts: Iterable[str]) -> str:
        if not self._definitions:
            return ""
        needed: dict[str, str] = {}
        waiting = list(texts)
        while waiting:
            for name in COMMAND.findall(waiting.pop()):
                if name in self._definitions and name not in needed:
                    needed[name] = self._definitions[name]
                    waiting.append(needed[name])
        return "\n".join(reversed(needed.values()))

    def unfolded(self, text: str) -> str:
        """With each macro's body in place of its name: enough to see its letters and relations."""
        for _ in range(_DEEPEST):
            shallower, text = text, COMMAND.sub(self._body, text) if self._definitions else text
            if text == shallower or len(text) > _LONGEST:
                break
        return text

    def _body(self, command: re.Match[str]) -> str:
        if (definition := self._definitions.get(command[0])) is None:
            return command[0]
        body = definition.partition(command[0])[2].lstrip("} =")
        body = re.sub(r"^(?:\[[^\]]*\]|#\d|\s)*", "", body)
        return f" {body[1:-1] if body.startswith('{') else body} "


_DEEPEST = 8
_LONGEST = 20_000
