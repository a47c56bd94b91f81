"""Check one statement, in this process."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from derive.api.statements import Exportable
from derive.claim import Claim, Document, Question
from derive.results import Result

if TYPE_CHECKING:
    import sympy


@dataclass(frozen=True, repr=False)
class Checked(Result, Exportable):
    """A result that knows its question. It is true only if the statement passes."""

    question: Question = field(kw_only=True, compare=False)

    def __bool__(self) -> bool:
        return self.passes

    def __repr__(self) -> str:
        return f"<{self.verdict}: {self.statement or self.question.check}>"

    def __str__(self) -> str:
        from derive.report.terminal import plain
        from derive.run.locate import Locator
        from derive.run.outcome import Outcome

        claim = Claim("check", 0, **vars(self.question))
        return plain(Locator().locate(Outcome(Document(Path(), ""), claim, self)))

    def _repr_markdown_(self) -> str:
        from derive.report.evidence import result_markdown

        return result_markdown(self, self.question.check)


def check(
    statement: str | sympy.Basic,
    given: str | Iterable[str] = (),
    wrt: str | Iterable[str] = (),
    *,
    macros: str = "",
    repairs: bool = True,
    unneeded: bool = False,
) -> Checked:
    """Prove or refute a statement: LaTeX, or a SymPy relation, whose symbols declare themselves.

    With no `given`, the lines are inferred from the use of the names, and the result lists them.
    LaTeX that cannot be read gives the verdict `error`. `unneeded` also finds the assumptions
    that a passing statement does without.
    """
    from derive.judge import judge

    lines = _texts(given)
    if not isinstance(statement, str):
        from derive.export.from_sympy import from_sympy

        converted = from_sympy(statement)
        statement, lines = converted.check, converted.given + lines
    question = Question(statement, lines, _texts(wrt), macros)
    result = judge(question, repairs=repairs, unneeded=unneeded, infers=True)
    if result.origins:
        question = replace(question, given=result.given)
    return Checked(**vars(result), question=question)


def _texts(texts: str | Iterable[str]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)
