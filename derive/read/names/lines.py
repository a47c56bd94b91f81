"""What kind of line each `given` line is, before its mathematics is read."""

from __future__ import annotations

import re

from derive.latex.names import SLOT
from derive.read.names.entries import Form, Line, Pattern
from derive.read.names.tensors import as_family
from derive.read.syntax import ranges
from derive.read.syntax.lists import shared_bounds
from derive.read.syntax.parser import parse
from derive.read.syntax.properties import property_words
from derive.read.syntax.ranges import split_qualifier
from derive.read.syntax.written import Key, Written, items, read_written
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.source import Source, from_tokens, letter_run
from derive.read.tokens.spelling import is_digit, is_letter, upright, word_of
from derive.read.tokens.vocabulary import INCREMENTS, JOINTS

_FORMS = {r"\in": Form.SET, ":": Form.FUNCTION, r"\sim": Form.LAW, ":=": Form.DEFINITION}
_DENSITY = upright("density")
_FINITE = re.compile(r"(is|are)?a?(non-?empty,?)?finite((,|\\land)?non-?empty)?(sets?)?")
SIMPLICES = (r"\Delta", r"\triangle", r"\boldsymbol{\Delta}")


def classify(source: Source) -> list[Line]:
    if not source.tokens:
        raise Cursor(source).unexpected()
    if source.texts[0] == r"\forall":
        return [Line(source, Form.ASSUMPTION, Written(source, source.whole, ""), source.whole)]
    source = _with_a_for(source)
    whole, lines = source.whole, []
    for part in source.split(whole, ";") if len(source.find(whole, JOINTS)) > 1 else [whole]:
        for piece in _declarations(source, part):
            lines += _classify(*as_family(source, piece))
    return lines


def _with_a_for(source: Source) -> Source:
    r"""`x_1, \dots, x_n \in …` is `x_i \in … \text{ for } i = 1, \dots, n`."""
    marks = source.find(source.whole, (r"\in", r"\sim"))
    pieces = source.split(range(marks[0]), ",") if marks else []
    if len(pieces) < 3 or source.at(pieces[-2]) != [r"\dots"]:
        return source
    members = [read_written(Cursor(source, piece)) for piece in (*pieces[:-2], pieces[-1])]
    first, tokens = members[0], source.tokens
    if not first.sub or any(m.base != first.base or not m.sub for m in members):
        raise source.error(range(marks[0]), r"Dots stand between members: `x_1, \dots, x_n`.")
    dots = tokens[pieces[-2].start]
    index = dots.spelled(next(x for x in (*"ijkt", r"\iota") if x not in source.vocabulary))
    ends = [[tokens[i] for i in member.sub or ()] for member in members]
    listed = [
        token for end in (*ends[:-1], [dots], ends[-1]) for token in (dots.spelled(","), *end)
    ]
    head = [*tokens[: first.sub.start], index, *tokens[first.sub.stop : first.part.stop]]
    tail = [dots.spelled(upright("for")), index, dots.spelled("="), *listed[1:]]
    return from_tokens(source.text, [*head, *tokens[marks[0] :], *tail])


def _declarations(source: Source, part: range) -> list[range]:
    r"""Split `x \in \mathbb{R}, y \in \mathbb{R}^n` at the comma after each set."""
    if len(source.find(part, JOINTS)) < 2 or split_qualifier(source, part)[1] is not None:
        return [part]
    groups: list[range] = []
    is_open = False
    for piece in source.split(part, ",", r"\land"):
        is_words = bool(groups) and not is_open and property_words(source.at(piece))
        if groups and (is_open or is_words):
            groups[-1] = range(groups[-1].start, piece.stop)
        else:
            groups.append(piece)
        is_open = not source.find(groups[-1], JOINTS)
    has_logic = source.find(part, (r"\lor", r"\implies", r"\iff", r"\perp"))
    return [part] if has_logic else _with_bounds_joined(source, groups)


def _with_bounds_joined(source: Source, groups: list[range]) -> list[range]:
    """The two halves of `0 < p, q < 1` are one line."""
    lines = groups[:1]
    for group in groups[1:]:
        both = range(lines[-1].start, group.stop)
        items = parse(source, both).split(",")
        lines[-1:] = [lines[-1], group] if shared_bounds(items) == items else [both]
    return lines


def _classify(source: Source, part: range) -> list[Line]:
    if finite := _finite_sets(source, part):
        return finite
    main, tail = split_qualifier(source, part)
    marks = source.find(main, (*_FORMS, _DENSITY))
    form = _FORMS.get(source.texts[marks[0]], Form.DENSITY) if marks else Form.ASSUMPTION
    if form is not Form.ASSUMPTION:
        left, body = range(main.start, marks[0]), range(marks[0] + 1, main.stop)
        while form is Form.DENSITY and left and word_of(source.texts[left[-1]]) in ("is", "a"):
            left = left[:-1]
        if form is Form.LAW:  # the parameters say what a law is conditional on
            left = source.split(left, r"\mid", "|")[0]
        heads = [_head(source, piece, form) for piece in source.split(left, ",")]
        if all(heads):
            return [Line(source, form, h[0], body, h[1], tail) for h in heads if h]
        if form is not Form.SET and not (form is Form.LAW and source.find(left, ("+", "-"))):
            raise source.error(
                left,
                f"`{source.quote(left)}` is not a name. The left of `{source.texts[marks[0]]}`"
                " is one letter with its scripts, and perhaps arguments.",
            )
    return [Line(source, Form.ASSUMPTION, Written(source, part, ""), part)]


def _finite_sets(source: Source, part: range) -> list[Line]:
    r"""`\mathcal{S}, \mathcal{A} \text{ finite}`."""
    start = next(iter(source.words(part)), part.stop)
    body = range(start, part.stop)
    if not _FINITE.fullmatch("".join(word_of(text) or text for text in source.at(body))):
        return []
    heads = [
        _head(source, piece, Form.SET) for piece in source.split(part[: -len(body)], ",", r"\land")
    ]
    return (
        [Line(source, Form.FINITE, head[0], body) for head in heads if head] if all(heads) else []
    )


def _head(source: Source, part: range, form: Form) -> tuple[Written, range | None] | None:
    cursor = Cursor(source, part)
    if not is_letter(cursor.peek()):
        return None
    base, run = cursor.take(), letter_run(source, part.start, part.stop)
    if len(run) > 1 and (len(run) > 2 or form is not Form.SET or run.islower()):
        base, cursor.pos = upright(run), part.start + len(run)
    elif base in INCREMENTS and is_letter(cursor.peek()):
        base += " " + cursor.take()
    written = read_written(cursor, base, part.start)
    call = cursor.group() if cursor.peek() in ("(", "[") else None
    is_power = written.key.sup.lstrip("-").isdigit() or written.key.sup == r"\top"
    may_call = form in (Form.DEFINITION, Form.DENSITY)
    is_bare = call is None
    if (
        cursor.peek()
        or is_power
        or (not is_bare and not may_call)
        or (is_bare and form is Form.DENSITY)
    ):
        return None
    return written, call


def index_keys(line: Line) -> list[Key]:
    cursor = Cursor(line.source)
    clauses = ranges.clauses(cursor, line.tail) if line.tail is not None else []
    if line.tail is not None and not clauses:
        raise cursor.error(r"Write the range as in `\text{ for } t = 1, \dots, T`.", line.tail)
    return [ranges.index_key(cursor, name)[0] for clause in clauses for name in clause.names]


def family_of(head: Written, keys: list[Key]) -> tuple[Pattern, dict[Key, int]] | None:
    """The pattern of a head whose scripts hold these indices, and each one's shift, in order."""
    source, shifts = head.source, dict[Key, int]()

    def read(part: range | None) -> tuple[str, ...]:
        if not part:
            return ()
        if not any(key.base in source.at(part) for key in keys):
            return (head.flat(part),)
        return tuple(map(item, items(source, part, range(2, 5))))

    def item(part: range) -> str:
        cursor = Cursor(source, part)
        if is_letter(cursor.peek()) and (key := read_written(cursor).key) in keys:
            rest = source.at(cursor.rest)
            if not rest or (len(rest) == 2 and rest[0] in "+-" and is_digit(rest[1])):
                shifts[key] = int("".join(rest) or 0)
                return SLOT
        return head.flat(part)

    above, brackets = head.sup, ""
    if above and source.texts[above.start] in ("(", "[") and len(above) > 2:
        above, brackets = above[1:-1], source.texts[above[0]] + source.texts[above[-1]]
    pattern = Pattern(head.base, read(head.sub), read(above), brackets, head.primes)
    return (pattern, shifts) if shifts else None


def sized_names(source: Source, parts: list[range]) -> list[Written]:
    """The names in the places where a new letter is a dimension: in `parts`, and as in `I_n`."""
    parts = list(parts)
    for position, text in enumerate(source.texts[:-2]):
        if text in _SIZED and source.texts[position + 1] in ("_", "^"):
            below, above = Cursor(source, range(position + 1, len(source.texts))).scripts()
            part = above if text == r"\mathbb{R}" else below
            if part and not any(text in JOINTS for text in source.at(part)):
                parts.append(part)
    names = []
    for part in parts:
        cursor = Cursor(source, part)
        while cursor.peek():
            if is_letter(cursor.peek()) and not word_of(cursor.peek()):
                names.append(read_written(cursor)._replace(sup=None))
            else:
                cursor.pos += 1
    return names


_SIZED = {"I", r"\mathbf{I}", r"\mathbb{I}", r"\mathrm{I}", r"\mathbf{1}", r"\mathbb{1}"}
_SIZED |= {r"\mathcal{N}", r"\mathbf{0}", r"\chi", r"\mathbb{R}"}


def dimension_places(line: Line) -> list[range]:
    source, parts = line.source, list[range]()
    tail = split_qualifier(source, line.body)[1] if line.form is Form.ASSUMPTION else line.tail
    if tail is not None:
        parts += [clause.rest for clause in ranges.clauses(Cursor(source), tail)]
    if line.form in (Form.SET, Form.FUNCTION):
        for position in source.outer(line.body):
            inside = range(position + 1, source.partner.get(position, position))
            is_below = source.texts[position] == "_" and source.texts[position - 1] in SIMPLICES
            if source.texts[position] == "^" or is_below:
                parts.append(Cursor(source, range(position, line.body.stop)).script())
            elif r"\dots" in source.at(inside) or (
                source.texts[position] == "[" and len(inside) == 1
            ):
                parts.append(inside)
    return parts
