"""A note's macros so far, and which of them a text needs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import chain, count

from derive.files.notes.latex import COMMAND
from derive.files.notes.marks import Macro
from derive.files.notes.rows import RELATION

_FORGETS = re.compile(r"\\let\s*\\[A-Za-z]+\s*=?\s*\\(?:relax|undefined)$")
_WRAPPING = re.compile(r"\\mathrel|\\[,;:!]|[\s{}]")
_REMEMBERED = 4  # definitions of one name
_DEEPEST = 8
_LONGEST = 20_000


class Macros:
    """A claim carries only those that it uses, so that a long preamble costs it nothing."""

    def __init__(self) -> None:
        self._definitions: dict[str, str] = {}
        self._history: dict[str, list[tuple[int, str]]] = {}  # `\let` may copy an older meaning
        self._order = count()

    def define(self, macro: Macro) -> None:
        if _FORGETS.match(macro.definition):
            self._definitions.pop(macro.name, None)
            self._history.pop(macro.name, None)
        elif (known := self._definitions.get(macro.name)) != macro.definition and not (
            known and macro.definition.startswith(r"\providecommand")
        ):
            self._definitions[macro.name] = macro.definition
            self._history.setdefault(macro.name, []).append((next(self._order), macro.definition))

    def needed_by(self, texts: Iterable[str]) -> str:
        needed: dict[str, list[tuple[int, str]]] = {}
        waiting = list(texts) if self._history else []
        while waiting:
            for name in COMMAND.findall(waiting.pop()):
                if name in self._history and name not in needed:
                    needed[name] = self._history[name][-_REMEMBERED:]
                    waiting += [definition for _, definition in needed[name]]
        return "\n".join(definition for _, definition in sorted(chain(*needed.values())))

    def unfolded(self, text: str) -> str:
        """With each macro's body in place of its name: enough to see its letters and relations."""
        for _ in range(_DEEPEST):
            shallower, text = text, COMMAND.sub(self._body, text) if self._definitions else text
            if text == shallower or len(text) > _LONGEST:
                break
        return text

    def with_relations(self, text: str) -> str:
        """With each macro that stands for a relation spelled out, since rows are split by them."""

        def spelled(command: re.Match[str]) -> str:
            meaning = _WRAPPING.sub("", self.unfolded(command[0]))
            is_relation = command[0] in self._definitions and RELATION.fullmatch(meaning)
            return f"{meaning} " if is_relation else command[0]

        return COMMAND.sub(spelled, text) if self._definitions else text

    def _body(self, command: re.Match[str]) -> str:
        if (definition := self._definitions.get(command[0])) is None:
            return command[0]
        body = definition.partition(command[0])[2].lstrip("} =")
        body = re.sub(r"^(?:\[[^\]]*\]|#\d|\s)*", "", body)
        return f" {body[1:-1] if body.startswith('{') else body} "
