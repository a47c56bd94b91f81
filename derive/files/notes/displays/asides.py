"""Which statement of a display each label, tag or `\\intertext` belongs to."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from derive.files.notes.displays.atoms import BREAKS, Aside, Formula
from derive.files.notes.displays.rows import Statement
from derive.read.tokens.lexer import spell


def arguments_of(formula: Formula, statements: list[Statement], name: str) -> list[list[str]]:
    """For each statement, the arguments of a command such as `\\label` in its rows."""
    owned = asides_of(formula, statements, (name,), is_before=False)
    return [[spell(aside.argument) for aside in asides] for asides in owned]


def asides_of(
    formula: Formula, statements: list[Statement], names: tuple[str, ...], is_before: bool
) -> list[list[Aside]]:
    """For each statement, the asides in its rows, or with `is_before` those that lead up to it."""
    owned: list[list[Aside]] = [[] for _ in statements]
    if not (asides := [aside for aside in formula.asides if aside.command.text in names]):
        return owned
    breaks = [place for place, text in enumerate(formula.texts) if text in BREAKS]
    owners = _owners(statements, breaks)
    rows = sorted(owners)
    for aside in asides:
        row = bisect_left(breaks, aside.place)
        at = bisect_left(rows, row) if is_before else bisect_right(rows, row) - 1
        owned[owners[rows[min(max(at, 0), len(rows) - 1)]]].append(aside)
    return owned


def _owners(statements: list[Statement], breaks: list[int]) -> dict[int, int]:
    """From each row to the first statement in it. A "where" clause owns no row."""
    owners: dict[int, int] = {}
    for owner, statement in sorted(enumerate(statements), key=lambda pair: pair[1].start):
        is_clause = owner + 1 < len(statements) and statements[owner + 1].start < statement.start
        for atoms in () if is_clause else statement.rows:
            first, last = bisect_left(breaks, atoms[0].start), bisect_left(breaks, atoms[-1].stop)
            for row in range(first, last + 1):
                owners.setdefault(row, owner)
    return owners
