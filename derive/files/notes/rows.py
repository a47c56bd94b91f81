"""Split a display into its equations, and set aside what only numbers or annotates them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from derive.files.notes.latex import BRACKETS, DISPLAYS, outermost, unbracketed, without_comments
from derive.read import is_definition

_RELATION = (
    r"[=<>≤≥≠≈∝≻⪰≺⪯∼≔∈]|:=|\\(?:[lg]eq?(?:slant|q)?|[lg]t|neq?|approx|propto|sim(?:eq)?|equiv"
    r"|(?:succ|prec)(?:eq|curlyeq)?|coloneqq?|triangleq|doteq|defeq|eqdef|in|asymp|lesssim|gtrsim"
    r"|ll|gg|overset|underset|stackrel)(?![A-Za-z])"
)
_CONNECTIVE = (
    r"[*/×·⟹⟺⇒⇔∧∨]|\\(?:times|cdot|otimes|odot|implies|iff|land|lor|wedge|vee"
    r"|(?:Long)?(?:[Ll]eft)?[Rr]ightarrow)(?![A-Za-z])"
)
_SIGN = r"[-+−]|\\(?:pm|mp)(?![A-Za-z])"
_GAP = r"(?:[\s&~]|\{\s*\}|\\[,;:! ]|\\q?quad(?![A-Za-z])|\\(?:hspace\*?|h?phantom)\{[^{}]*\})"
_TEXT = r"\\(?:text|textrm|textit|mbox)\s*"

RELATION = re.compile(_RELATION)
_CARRIES_ON = re.compile(rf"{_GAP}*+(?:{_RELATION}|{_CONNECTIVE}|{_TEXT}\{{\s*for\b)")
_RELATES = re.compile(rf"{_GAP}*+(?:{_RELATION})")
_SIGNED = re.compile(rf"{_GAP}*+(?:{_SIGN})")
_ALIGNED_LEFT_SIDE = re.compile(rf"{_GAP}*+(?<!&)[^&]+&{_GAP}*+(?:{_RELATION})")
_UNFINISHED = re.compile(rf"(?:{_RELATION}|{_CONNECTIVE}|{_SIGN})$")
_PUNCTUATION = re.compile(r"(?<!\\right)[,;.]$")
_GAPS = re.compile(rf"{_GAP}*+")
_LAST_GAP = re.compile(r"(?:[\s&~]|\{\}|(?<!\\)\\[,;:! ]|\\q?quad)\Z")
_ENVIRONMENT = re.compile(
    rf"\s*\\begin\s*\{{(?P<name>{DISPLAYS}|aligned|alignedat|gathered|split|multlined)\}}"
    r"(?:\[[tcb]\])?(?P<body>.*)\\end\s*\{(?P=name)\}(?P<end>[\s,.;]|\\[,; ])*",
    re.DOTALL,
)
_WITH_COLUMNS = ("alignat", "alignedat", "IEEEeqnarray")
_SINGLE = ("multline", "split", "dmath")
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*+\})*+\}"
_LABEL = re.compile(r"\\label\s*(?:\[\w+\])?\{([^{}]*)\}")
_NUMBERING = re.compile(
    rf"\\(?:tag\*?|(?:short)?intertext|vspace\*?)\s*{_GROUP}|\\displaybreak(?:\[\d\])?"
    r"|\\(?:nonumber|notag|qedhere|numberthis|allowdisplaybreaks|MoveEqLeft)(?![A-Za-z])"
)
_ROW_SPACING = re.compile(r"\*?(?:\[\s*-?[\d.]*\s*(?:pt|em|ex|mm|cm|in|\\[a-z]+)\s*\])?")
# A reason in words beside a row. Words that may state a condition are left for the reader.
_REMARK = re.compile(
    rf"(?:&|\\q?quad)\s*(?:\(\s*{_TEXT}(?=\{{)|{_TEXT}(?=\{{\s*(?:[(\[]|by\b|using\b)))"
    rf"(?!\{{[\s(\[]*(?:for|if|when|where|const)){_GROUP}\s*\)?[\s.,]*$"
    rf"|&\s*&\s*{_TEXT}(?!\{{[\s(\[]*(?:for|if|when|where|const)){_GROUP}[\s.,]*$"
)
_BESIDE = re.compile(rf"(?:[,;]|&|\\q?quad){_GAP}*+(?:{_TEXT}\{{\s*and\s*\}}{_GAP}*+)?")
_WHERE = re.compile(rf"{_TEXT}\{{[\s,]*(?:where|with)\s*\}}")
_WIDE = re.compile(r"&|quad|and")
_CONDITION = re.compile(r"\\[lc]?dots|…|\\forall|\\text|^[^=]{1,12}=\s*-?[\d.]+[\s.,]*$")
_WIDEST_ROW = 1000  # characters; a longer one is not several equations side by side
_DIRECTIVE = re.compile(r"(?<!\\)%[%\s]*derive:(.*)")


@dataclass
class Equation:
    text: str
    row: int  # the line of the display on which it starts, from 0
    labels: list[str] = field(default_factory=list)
    directives: list[str] = field(default_factory=list)  # those among the rows of the display
    typed: str = ""
    first: int = 0


def equations(display: str) -> list[Equation]:
    labels = [(row, label[1].strip()) for row, label in _by_line(_LABEL, without_comments(display))]
    text = _NUMBERING.sub(_blank, without_comments(display))
    found = [
        equation for rows, is_single in _rows(text, 0) for equation in _grouped(rows, is_single)
    ]
    if found and labels and not any(equation.labels for equation in found):
        found[0].labels.append(labels[0][1])
    for row, directive in _by_line(_DIRECTIVE, display):
        if found:
            following = (equation for equation in found if equation.row >= row)
            next(following, found[-1]).directives.append(directive[1])
    for equation in found:
        equation.typed = _trimmed(_PUNCTUATION.sub("", _trimmed(equation.text)))
        equation.text, equation.first = " ".join(equation.typed.split()), equation.row
    for equation in [equation for equation in found if equation.row == found[0].row]:
        equation.row = 0  # it starts where the display does
    return [equation for equation in found if equation.text]


def whole(display: str) -> str:
    """The display as one statement."""
    return r" \land ".join(equation.text for equation in equations(display))


def chained(definition: str) -> tuple[str, str]:
    """`L := a = b` defines `L := a`, and claims `a = b`. Most definitions claim nothing."""
    relations = [token for token in unbracketed(definition) if RELATION.fullmatch(token[0])]
    if len(relations) < 2 or relations[1][0] != "=" or _CONDITION.search(definition):
        return definition, ""
    own = _trimmed(_trimmed(definition[: relations[1].start()]).removesuffix("\\\\"))
    return own, definition[relations[0].end() :].strip()


def _by_line(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, re.Match[str]]]:
    for row, line in enumerate(text.split("\n")):
        yield from ((row, match) for match in pattern.finditer(line))


def _blank(match: re.Match[str]) -> str:
    return " " + "\n" * match[0].count("\n")


def _rows(text: str, row: int, is_single: bool = False) -> Iterator[tuple[list[Equation], bool]]:
    """The rows inside the environments that wrap all of `text`."""
    while environment := _wrapping(text):
        name, text = environment["name"], environment["body"]
        row += environment.string.count("\n", 0, environment.start("body"))
        is_single = name.startswith(_SINGLE)
        if name.startswith(_WITH_COLUMNS):
            text = re.sub(r"^\{[^{}]*\}", "", text)
    rows, start = [], 0
    breaks = [token.span() for token in outermost(text) if token[0] in ("\\\\", r"\cr")]
    for end, after in [*breaks, (len(text), len(text))]:
        piece = text[start:end]
        labels = [label.strip() for label in _LABEL.findall(piece)]
        piece = _LABEL.sub(_blank, piece)
        indent = len(piece) - len(piece.lstrip())
        rows.append(
            Equation(_REMARK.sub("", piece).strip(), row + piece.count("\n", 0, indent), labels)
        )
        spacing = _ROW_SPACING.match(text, after)
        after = spacing.end() if spacing else after
        row += text.count("\n", start, after)
        start = after
    yield rows, is_single


def _wrapping(text: str) -> re.Match[str] | None:
    """The environment that holds all of `text` but its labels, if one does."""
    begin, end = text.find("\\begin"), text.rfind("\\end")
    if not 0 <= begin < end:
        return None
    outside = _LABEL.sub(_blank, text[:begin]) + text[begin:end] + _LABEL.sub(_blank, text[end:])
    environment = _ENVIRONMENT.fullmatch(outside)
    if not environment:
        return None
    body, name = environment["body"], environment["name"]
    closed_first = body.find(rf"\end{{{name}}}") < body.find(rf"\begin{{{name}}}")
    return None if closed_first else environment


def _grouped(rows: list[Equation], is_single: bool) -> list[Equation]:
    groups: list[list[Equation]] = []
    has_relation, depth = False, 0
    for row, below in zip(rows, [*(row.text for row in rows[1:]), ""], strict=True):
        if not _trimmed(row.text):
            if groups:
                groups[-1][-1].labels += row.labels
            continue
        is_complete = has_relation and depth <= 0 and not is_single
        if not groups or (is_complete and _starts_anew(groups[-1][-1], row, below)):
            groups.append([])
            has_relation, depth = False, 0
        groups[-1].append(row)
        has_relation = has_relation or _has_relation(row.text)
        depth += sum(BRACKETS.get(token[0], 0) for token in outermost(row.text))
    return [equation for group in groups for equation in _side_by_side(group)]


def _starts_anew(above: Equation, row: Equation, below: str) -> bool:
    """Whether a row has a left side of its own, where the rows above are a whole equation."""
    text, end = row.text, _trimmed(above.text)[-30:]
    if _CARRIES_ON.match(text) or _UNFINISHED.search(end):
        return False
    is_left_side = bool(_RELATES.match(below))
    if _PUNCTUATION.search(end):
        return _has_relation(text) or is_left_side
    if _SIGNED.match(text):
        is_named = bool(above.labels and row.labels) and not text.startswith("&")
        return bool(_ALIGNED_LEFT_SIDE.match(text)) or (is_named and _has_relation(text))
    is_indented = text.startswith(("&", r"\quad", r"\qquad"))
    return _has_relation(text) or (is_left_side and (bool(above.labels) or not is_indented))


def _has_relation(text: str) -> bool:
    return any(RELATION.fullmatch(token[0]) for token in unbracketed(text))


def _side_by_side(group: list[Equation]) -> list[Equation]:
    """The rows of one equation joined, or the equations that share one row."""
    labels = [label for row in group for label in row.labels]
    *above, last = group
    if (where := _WHERE.search(last.text)) and is_definition(last.text[where.end() :]):
        before = Equation(last.text[: where.start()], last.row, last.labels)
        main = _side_by_side([*above, before] if _trimmed(before.text) or not above else above)
        return [*_side_by_side([Equation(last.text[where.end() :], group[0].row)]), *main]
    if len(group) > 1:
        texts = [_trimmed(row.text) for row in group]
        for place, below in enumerate(texts[1:]):
            if _CARRIES_ON.match(below):
                texts[place] = texts[place].removesuffix(",")
        joined = texts[0]
        for row, text in zip(group[1:], texts[1:], strict=True):
            joined += r" \\ " + "\n" * (row.row - group[0].row - joined.count("\n")) + text
        return [Equation(joined, group[0].row, labels)]
    text, parts, start = group[0].text, [], 0
    for token in unbracketed(text) if len(text) <= _WIDEST_ROW else ():
        gap = _BESIDE.match(text, token.start()) if token.start() >= start else None
        if (
            gap
            and _WIDE.search(gap[0])
            and _are_apart(text[start : gap.start()], text[gap.end() :])
        ):
            parts.append(text[start : gap.start()])
            start = gap.end()
    found = [Equation(part, group[0].row) for part in (*parts, text[start:])]
    found[0].labels = labels
    return found


def _are_apart(left: str, right: str) -> bool:
    if _UNFINISHED.search(_trimmed(left)[-30:]) or not _has_relation(left):
        return False
    if _CARRIES_ON.match(right) or _SIGNED.match(right):
        return False
    relation = next((t[0] for t in unbracketed(right) if RELATION.fullmatch(t[0])), None)
    if relation == "=":
        return not _CONDITION.search(right)
    return relation in (":=", "≔", r"\coloneqq", r"\triangleq")


def _trimmed(text: str) -> str:
    """Without the spacing at either end."""
    lead = _GAPS.match(text)
    start, end = lead.end() if lead else 0, len(text)
    while gap := _LAST_GAP.search(text, max(start, end - 6), end):
        end = gap.start()
    return text[start:end]
