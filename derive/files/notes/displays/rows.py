"""Split a display into an audit's claims. These rules fix their ids, which users store."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from derive.files.notes.displays.atoms import DISPLAYS, INNER_LAYOUTS, Atom, Formula
from derive.read.tokens.directives import defines
from derive.read.tokens.lexer import BLANK, Token

Row = list[Atom]

GAPS = ("gap", "quad", "tab", "space")
DEFINING = (":=", r"\coloneqq", r"\triangleq")
_JOINTS = ("relation", "arrow", "operator")
_SINGLE = ("multline", "split", "dmath", "autobreak")
_STATES_A_CONDITION = re.compile(r"[\s(\[]*(?:for|if|when|where|const)")
_GIVES_A_REASON = re.compile(r"\s*(?:[(\[]|by\b|using\b)")
_WHERE = re.compile(r"[\s,]*(?:where|with)\s*")
_CONDITION = re.compile(r"\\[lc]?dots|…|\\forall|\\text|^[^=]{1,12}=\s*-?[\d.]+[\s.,]*$")
_WIDEST_ROW = 500  # atoms; a longer one is not several equations side by side


@dataclass
class Statement:
    rows: list[Row]
    reasons: list[Row] = field(default_factory=list)
    connective: str = ""

    @property
    def start(self) -> int:
        return self.rows[0][0].start

    def tokens(self, formula: Formula) -> list[Token]:
        r"""Its rows, with a plain `\\` between them. A `\newline` stays as typed, as ids need."""
        tokens, above = list[Token](), 0
        for row in self.rows:
            own = formula.tokens[row[0].start : row[-1].stop]
            if tokens and r"\newline" in formula.texts[above : row[0].start]:
                tokens += formula.tokens[above : row[0].start]
            elif tokens:
                end = tokens[-1].end
                tokens += [Token("\\\\", end, end), own.pop(0)._replace(gap=BLANK)]
            tokens += own
            above = row[-1].stop
        return tokens


def claims_of(formula: Formula, environment: str) -> list[Statement]:
    atoms = formula.atoms(formula.after_options(environment, 0), len(formula.tokens))
    while len(inner := unpunctuated(atoms)) == 1 and is_layout(inner[0]):
        environment, atoms = inner[0].word, formula.inside(inner[0])
    rows = [_without_reason(row) for row in split(atoms)]
    groups = _grouped(formula, rows, environment.startswith(_SINGLE))
    found = (finished(each) for group in groups for each in _side_by_side(formula, group))
    return [statement for statement in found if statement.rows]


def is_layout(atom: Atom) -> bool:
    return atom.kind == "environment" and (atom.word in DISPLAYS or atom.word in INNER_LAYOUTS)


def split(atoms: Row) -> list[Row]:
    cuts = [place for place, atom in enumerate(atoms) if atom.kind == "break"]
    return [atoms[start + 1 : stop] for start, stop in pairwise([-1, *cuts, len(atoms)])]


def trimmed(row: Row) -> Row:
    start, stop = 0, len(row)
    while start < stop and row[start].kind in GAPS:
        start += 1
    while start < stop and row[stop - 1].kind in GAPS[:3]:
        stop -= 1
    return row[start:stop]


def unpunctuated(row: Row) -> Row:
    row = trimmed(row)
    return trimmed(row[:-1]) if row and row[-1].kind == "stop" else row


def finished(statement: Statement) -> Statement:
    """Without the spacing around its rows, and the punctuation of the sentence."""
    rows = [row for row in map(trimmed, statement.rows) if row]
    for row, below in pairwise(rows):
        if row[-1].word == "," and carries_on(below) and len(row) > 1:
            row.pop()
    rows[-1:] = map(unpunctuated, rows[-1:])
    statement.rows = list(filter(None, rows))
    return statement


def outside_brackets(row: Row) -> Iterator[tuple[int, Atom]]:
    depth = 0
    for place, atom in enumerate(row):
        depth += (atom.kind == "open") - (atom.kind == "close")
        if depth <= 0:
            yield place, atom


def relations(row: Row) -> list[Atom]:
    return [atom for _, atom in outside_brackets(row) if atom.kind == "relation"]


def first_kind(row: Row) -> str:
    return next((atom.kind for atom in row if atom.kind not in GAPS), "")


def carries_on(row: Row) -> bool:
    first = next((atom for atom in row if atom.kind not in GAPS), None)
    is_range = first and first.kind == "text" and re.match(r"\s*for\b", first.word)
    return bool(first and (first.kind in _JOINTS or is_range))


def is_unfinished(row: Row) -> bool:
    row = trimmed(row)
    return bool(row) and row[-1].kind in (*_JOINTS, "sign")


def has_aligned_left_side(row: Row) -> bool:
    """`a &= …`, and not `& a = …`."""
    tab = next((place for place, atom in enumerate(row) if atom.kind == "tab"), 0)
    return bool(trimmed(row[:tab])) and first_kind(row[tab:]) == "relation"


def _without_reason(row: Row) -> Row:
    """The row without the words beside it, unless they may state a condition."""
    stop = len(row)
    while stop and row[stop - 1].word in (".", ","):
        stop -= 1
    is_closed = bool(stop and row[stop - 1].word == ")")
    at = stop - 1 - is_closed
    if at < 1 or row[at].kind != "text" or _STATES_A_CONDITION.match(row[at].word):
        return row
    is_opened = row[at - 1].word == "("
    before = row[: at - is_opened]
    kinds = [atom.kind for atom in before[-2:]]
    if kinds[-1:] in (["tab"], ["quad"]) and (is_opened or _GIVES_A_REASON.match(row[at].word)):
        return before
    return before if kinds == ["tab", "tab"] and not is_closed else row


def _grouped(formula: Formula, rows: list[Row], is_single: bool) -> list[list[Row]]:
    labels = {aside.place for aside in formula.asides if aside.command.text == r"\label"}

    def is_labelled(row: Row) -> bool:
        return not labels.isdisjoint(range(row[0].start, row[-1].stop + 1))

    groups: list[list[Row]] = []
    has_relation, depth = False, 0
    for row, below in pairwise([*rows, []]):
        if not trimmed(row):
            continue
        is_complete = has_relation and depth <= 0 and not is_single
        above = groups[-1][-1] if groups else []
        if not groups or (
            is_complete and starts_anew(above, row, below, is_labelled(above), is_labelled(row))
        ):
            groups.append([])
            has_relation, depth = False, 0
        groups[-1].append(row)
        has_relation = has_relation or bool(relations(row))
        depth += sum((atom.kind == "open") - (atom.kind == "close") for atom in row)
    return groups


def starts_anew(above: Row, row: Row, below: Row, above_named: bool, is_named: bool) -> bool:
    """Whether a row has a left side of its own, where the rows above are a whole equation."""
    if carries_on(row) or is_unfinished(above):
        return False
    is_left_side, relates = first_kind(below) == "relation", bool(relations(row))
    if trimmed(above)[-1].kind == "stop":
        return relates or is_left_side
    if first_kind(row) == "sign":
        is_apart = above_named and is_named and row[0].kind != "tab"
        return has_aligned_left_side(row) or (is_apart and relates)
    return relates or (is_left_side and (above_named or row[0].kind not in ("tab", "quad")))


def _side_by_side(formula: Formula, group: list[Row]) -> list[Statement]:
    """The rows of one equation, or the equations that share one row."""
    *above, last = group
    where = next((at for at, atom in enumerate(last) if is_where(atom)), len(last))
    if (rest := last[where + 1 :]) and defines(formula.tokens[rest[0].start : rest[-1].stop]):
        main = [*above, last[:where]] if trimmed(last[:where]) or not above else above
        return [*_side_by_side(formula, [rest]), *_side_by_side(formula, main)]
    if above:
        return [Statement(group)]
    return [Statement([part]) for part in beside(formula, last, ("=",))]


def is_where(atom: Atom) -> bool:
    return atom.kind == "text" and bool(_WHERE.fullmatch(atom.word))


def beside(formula: Formula, row: Row, equalities: tuple[str, ...]) -> list[Row]:
    r"""`a = b, \qquad c = d` is two equations, but `a = b, \quad i = 1, \dots, n` is one."""
    parts, start = [], 0
    for place, atom in outside_brackets(row) if len(row) <= _WIDEST_ROW else ():
        if place < start or not (atom.kind in ("tab", "quad") or atom.word in (",", ";")):
            continue
        stop = place + 1
        while stop < len(row) and (row[stop].kind in GAPS or _is_and(row[stop])):
            stop += 1
        is_wide = any(each.kind in ("tab", "quad") or _is_and(each) for each in row[place:stop])
        if is_wide and _are_apart(formula, row[start:place], row[stop:], equalities):
            parts.append(row[start:place])
            start = stop
    return [*parts, row[start:]]


def _is_and(atom: Atom) -> bool:
    return atom.kind == "text" and atom.word.strip() == "and"


def _are_apart(formula: Formula, left: Row, right: Row, equalities: tuple[str, ...]) -> bool:
    if is_unfinished(left) or not relations(left):
        return False
    if carries_on(right) or first_kind(right) == "sign" or not (found := relations(right)):
        return False
    if found[0].word in equalities:
        return not is_condition(formula, right)
    return found[0].word in DEFINING


def is_condition(formula: Formula, row: Row) -> bool:
    return bool(_CONDITION.search(formula.text(row)))


def chained(formula: Formula, definition: Statement) -> tuple[Statement, Statement | None]:
    """`L := a = b` defines `L := a`, and claims `a = b`. Most definitions claim nothing."""
    atoms = [atom for row in definition.rows for atom in row]
    found = relations(atoms)
    if len(found) < 2 or found[1].word != "=" or is_condition(formula, atoms):
        return definition, None
    own = between(definition, 0, found[1].start)
    own.rows = [trimmed(row) for row in own.rows if trimmed(row)]
    return own, between(definition, found[0].stop, atoms[-1].stop)


def last_member(statement: Statement) -> Statement | None:
    """The right side of the last relation. There is none if words or a list qualify it."""
    atoms = [atom for row in statement.rows for atom in row]
    found = relations(atoms)
    for above, atom in pairwise(atom for _, atom in outside_brackets(atoms)):
        is_spaced = atom.kind == "quad" and above.kind not in ("tab", "relation")
        if is_spaced or atom.kind == "arrow" or atom.word in (",", ";", r"\forall", r"\land"):
            return None
        if atom.kind == "text" and not atom.word.isalpha():
            return None
    return between(statement, found[-1].stop if found else 0, atoms[-1].stop)


def between(statement: Statement, start: int, stop: int) -> Statement:
    rows = ([atom for atom in row if start <= atom.start < stop] for row in statement.rows)
    return Statement(list(filter(None, rows)))
