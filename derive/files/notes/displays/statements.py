r"""Split a display into a paper's statements, which are finer than an audit's claims.

Authors also lay out several statements with `split` or `array`, tie them with arrows and with
"where", and give reasons in forms that an audit leaves in the claim, to be safe.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from derive.files.notes.displays import rows as r
from derive.files.notes.displays.atoms import IFF, Atom, Formula
from derive.files.notes.displays.rows import GAPS, Row, Statement
from derive.read.tokens.vocabulary import commands, words

_GRIDS = words("array matrix cases dcases")
_WRAPPERS = commands("boxed small footnotesize scriptsize tiny large Large normalsize displaystyle")
_BRACES = words(r"\left\{ \left\lbrace \left. \right. \right\} \right\rbrace")
_ALSO_RELATIONS = commands("eqqcolon cong subset subseteq supseteq leftarrow gets perp notin")
_ARROWS = commands("rightarrow longrightarrow leftrightarrow therefore")
_REFERENCES = commands("eqref ref cref Cref autoref because")
_QUALIFIES = re.compile(
    r"[\s(\[,.]*(?:for|if|when|where|with|whenever|otherwise|else|s\.t|subject|such|as\b|and\b|or\b"
    r"|all|const|provided|unless|given|assuming|up to|i\.?i\.?d|a\.[se]\.|almost|in distribution)",
    re.IGNORECASE,
)
_DEEPEST = 20


def statements_of(formula: Formula, environment: str) -> list[Statement]:
    atoms = formula.atoms(formula.after_options(environment, 0), len(formula.tokens))
    pieces = [piece for row in _rows(formula, atoms, 0) for piece in _pieces(formula, row)]
    found = map(r.finished, _ordered(_grouped(pieces)))
    return [statement for statement in found if statement.rows]


def _rows(formula: Formula, atoms: Row, depth: int) -> Iterator[Row]:
    """The rows, through every environment that only lays them out."""
    for row in _by_column(r.split(list(map(_recognised, atoms)))):
        solid = [atom for atom in row if not _is_filling(atom)]
        inners = [_laid_out(formula, atom) for atom in solid] if depth < _DEEPEST else []
        if inners and all(inners):
            for inner in inners:
                yield from _rows(formula, inner, depth + 1)
        else:
            yield row


def _recognised(atom: Atom) -> Atom:
    return atom._replace(kind="relation") if atom.word in _ALSO_RELATIONS else atom


def _is_filling(atom: Atom) -> bool:
    is_joint = atom.kind in (*GAPS, "stop") or (atom.kind == "text" and atom.word.strip() == "and")
    return is_joint or atom.word in _WRAPPERS or atom.word in _BRACES or atom.word == "$"


def _laid_out(formula: Formula, atom: Atom) -> Row:
    """What stands in an environment or a group, if that is whole statements."""
    if atom.kind == "group":
        inside = formula.atoms(atom.start + 1, atom.stop - 1)
        return inside if r.relations(inside) or any(map(r.is_layout, inside)) else []
    if atom.kind != "environment" or not (r.is_layout(atom) or atom.word in _GRIDS):
        return []
    inside = formula.inside(atom)
    return inside if r.is_layout(atom) or r.relations(inside) else []


def _by_column(rows: list[Row]) -> list[Row]:
    """Two chains that run down side by side are read one after the other."""
    halves = []
    for row in filter(r.trimmed, rows):
        tabs = [place for place, atom in enumerate(row) if atom.kind == "tab"]
        if len(tabs) != 3 or any(r.first_kind(row[tabs[at] :]) != "relation" for at in (0, 2)):
            return rows
        halves.append((row[: tabs[1]], row[tabs[1] + 1 :]))
    if not any(r.first_kind(right) == "relation" for _, right in halves):
        return rows
    return [left for left, _ in halves] + [right for _, right in halves]


def _pieces(formula: Formula, row: Row) -> Iterator[Statement]:
    """A row's statements or parts of them. One that is known to start anew has a connective."""
    row, reason = _apart_from_reason(row)
    found = []
    for connective, clause in _clauses(row):
        for count, part in enumerate(r.beside(formula, clause, ("=", r"\sim", r"\equiv"))):
            found.append(Statement([part], [], "beside" if count else connective))
    found[-1].reasons += [reason] if reason else []
    yield from found


def _apart_from_reason(row: Row) -> tuple[Row, Row]:
    solid = next((at for at, atom in enumerate(row) if atom.kind not in GAPS), len(row))
    for place, atom in r.outside_brackets(row):
        if atom.kind not in ("tab", "quad", "space") or place < solid:
            continue
        head = [each for each in row[place + 1 : place + 5] if each.word not in ("(", r"\left(")]
        if not head or head[0].kind in GAPS or r.is_unfinished(row[max(place - 5, 0) : place]):
            continue
        first, is_bracketed = head[0], row[place + 1].kind == "open"
        if first.word in _REFERENCES:
            return row[:place], row[place + 1 :]
        if first.kind != "text" or _QUALIFIES.match(first.word):
            continue
        is_worded = first.word.lstrip().startswith(("(", "[")) or is_bracketed
        is_worded |= bool(re.match(r"(?i)\s*(?:by|using|since|because|from|via|see)\b", first.word))
        rest = r.unpunctuated(row[place + 1 :])
        is_only_words = all(each.kind in ("text", *GAPS) for each in rest)
        if is_worded or (is_only_words and r.relations(row[:place]) and " " in first.word.strip()):
            return row[:place], rest
        if place and row[place - 1].kind == atom.kind == "tab" and not r.relations(rest):
            return row[:place], rest
    return row, []


def _clauses(row: Row) -> Iterator[tuple[str, Row]]:
    """Cut at each arrow and each "where" that an equation follows."""
    outer = list(r.outside_brackets(row))
    cuts = [(place, word) for place, atom in outer if (word := _connective(atom))]
    related = [place for place, atom in outer if atom.kind == "relation"] if cuts else []
    start, connective = 0, ""
    for (place, word), (stop, _) in pairwise([*cuts[:20], (len(row), "")]):
        after = [row[at].word for at in related if place < at < stop]
        is_equation = bool(after) and (after[0] == "=" or after[0] in r.DEFINING)
        is_first = not r.trimmed(row[start:place])
        is_whole = is_first or any(start <= at < place for at in related)
        if is_whole and (is_equation or (is_first and after and word != "where")):
            if not is_first:
                yield connective, row[start:place]
            start, connective = place + 1, word
    yield connective, row[start:]


def _connective(atom: Atom) -> str:
    if atom.kind == "arrow" or atom.word in _ARROWS:
        return r"\iff" if atom.word in IFF or atom.word == r"\leftrightarrow" else r"\implies"
    if atom.kind == "text" and re.fullmatch(r"(?i)[\s,]*(?:so|hence|thus|i\.e\.)[\s,]*", atom.word):
        return r"\implies"
    if atom.kind == "text" and atom.word.strip(" ,") == "and":
        return "beside"
    return "where" if r.is_where(atom) else ""


def _grouped(pieces: list[Statement]) -> list[Statement]:
    groups: list[Statement] = []
    has_relation, depth = False, 0
    pieces = [piece for piece in pieces if r.trimmed(piece.rows[0])]
    for piece, following in pairwise([*pieces, Statement([[]])]):
        [row], [below] = piece.rows, following.rows
        if groups and not piece.connective:
            above = groups[-1].rows[-1]
            # A bracket that the author never closed must not swallow the statements below.
            is_complete = has_relation and (depth <= 0 or r.has_aligned_left_side(row))
            if not (is_complete and r.starts_anew(above, row, below, False, False)):
                groups[-1].rows.append(row)
                groups[-1].reasons += piece.reasons
                piece = groups[-1]
        if not groups or piece is not groups[-1]:
            groups.append(piece)
            has_relation, depth = False, 0
        has_relation = has_relation or bool(r.relations(row))
        depth *= r.first_kind(row) != "relation"
        depth += sum((atom.kind == "open") - (atom.kind == "close") for atom in row)
    return groups


def _ordered(statements: list[Statement]) -> list[Statement]:
    """What follows a "where" comes before the statement that uses it."""
    ordered, main = list[Statement](), 0
    for statement in statements:
        if statement.connective == "beside":
            is_clause = main > 0 and ordered[main - 1].connective == "where"
            statement.connective = "where" if is_clause else ""
        if statement.connective == "where":
            ordered.insert(main, statement)
            main += 1
        else:
            main = len(ordered)
            ordered.append(statement)
    return ordered
