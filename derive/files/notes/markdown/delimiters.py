"""Where Markdown's formulas end, and which of them are displays."""

from __future__ import annotations

import re

from derive.files.notes.displays.atoms import DISPLAYS, INNER_LAYOUTS, RELATIONS
from derive.files.notes.displays.collecting import lays_out
from derive.files.notes.markdown.formulas import display, inline, unclosed
from derive.files.notes.markdown.page import BLANK_LINE, Page
from derive.read.tokens.lexer import Token, lex
from derive.read.tokens.tex.definitions import DEFINERS

_SINGLE = re.compile(r"\$((?:[^$\\]|\\.)+)\$", re.DOTALL)
_NEW_BLOCK = re.compile(r"\n[ \t>]*(?:#{1,6} |```|<!--\s*derive:)")
_WORDS_FOLLOW = re.compile(r"[ \t,.:;*)—–-]*[^\W\d_]")
_MARK_FOLLOWS = re.compile(r"[ \t]*[,.:;)|?!]")
_MATHEMATICAL = re.compile(r"[=<>≤≥]|\\[A-Za-z]")
_PREAMBLE = {*DEFINERS, r"\input", r"\usepackage"}


def single_dollars(page: Page, opener: re.Match[str]) -> None:
    for formula in _SINGLE.finditer(page.text, *opener.span()):
        page.position = formula.end()
        inline(page, formula.start(), *formula.span(1))
    page.position = opener.end()


def role(page: Page, opener: re.Match[str]) -> None:
    """An inline formula between backticks."""
    start, stop = opener.start() + opener[0].index("`"), opener.start() + opener[0].rindex("`")
    inline(page, opener.start(), start + 1, stop)


def price(page: Page, opener: re.Match[str]) -> None:
    page.leave_out(opener.start())
    page.note.say(page.source, Token(r"\$", opener.start(), opener.end(), 0))


def double_dollars(page: Page, opener: re.Match[str]) -> None:
    """A stray `$$` in a sentence must not pair with the next equation and turn all inside out."""
    text, (opening, start) = page.text, opener.span()
    stands_out = page.begins_line(opening)
    opens_block = text.startswith("\n", start) and not BLANK_LINE.match(text, start)
    end = page.close("$$", within_paragraph=not (stands_out or opens_block))
    if end is None or _NEW_BLOCK.search(text, start, end):
        page.position = start
        page.leave_out(opening)
        if stands_out:
            unclosed(page, opener)
        else:
            page.remark(opening, "this `$$` is never closed, and is read as text")
    elif _is_inline(page, opening, start, end):
        inline(page, opening, start, end)
    else:
        display(page, opening, start, end)


def _is_inline(page: Page, opening: int, start: int, end: int) -> bool:
    text, formula, after = page.text, page.text[start:end], end + 2
    has_words_before = not page.begins_line(opening)
    has_words_after = bool(_WORDS_FOLLOW.match(text, after))
    if "\n" in formula and not (page.dialect.is_kramdown and has_words_before and has_words_after):
        return False
    if RELATIONS.isdisjoint(token.text for token in lex(formula)):
        # It states nothing, and matters only if the next display goes on from it.
        is_in_heading = text.startswith("#", page.source.line_start(opening))
        is_in_sentence = has_words_before and _MARK_FOLLOWS.match(text, after)
        if has_words_after or is_in_sentence or is_in_heading:
            return True
        if page.dialect.is_kramdown and _continues_in_words(text, after):
            return True
    if not page.dialect.is_kramdown or not (has_words_before or has_words_after):
        return False
    if page.note.claims.scope.has_given and "=" in formula:
        page.remark(start, "in Jekyll, `$$` within a sentence is inline, and so not checked")
    return True


def _continues_in_words(text: str, offset: int) -> bool:
    return text.startswith("\n", offset) and text[offset + 1 : offset + 2].isalpha()


def bracket(page: Page, opener: re.Match[str]) -> None:
    r"""`\[` and `\(` are also how Markdown escapes a bracket."""
    text, (opening, start) = page.text, opener.span()
    closer = opener[0].replace("[", "]").replace("(", ")")
    is_block = text.startswith("\n", start) and page.begins_line(opening)
    if (end := page.close(closer, within_paragraph=not is_block)) is None:
        if is_block and closer[-1] == "]":
            unclosed(page, opener)
    elif closer[-1] == "]":
        if is_block or _MATHEMATICAL.search(text, start, end):
            display(page, opening, start, end)
    elif _NEW_BLOCK.search(text, start, end) or "$$" in text[start:end]:
        page.position = start
    else:
        inline(page, opening, start, end)


def environment(page: Page, opener: re.Match[str]) -> None:
    name = opener[0][len(r"\begin{") : -1]
    if name in DISPLAYS or name in INNER_LAYOUTS:
        if page.close(rf"\end{{{name}}}") is not None:
            display(page, opener.start(), opener.start(), page.position)
        elif page.begins_line(opener.start()):
            unclosed(page, opener)
    elif name == "comment" and page.close(r"\end{comment}") is not None:
        page.leave_out(opener.start())
    elif lays_out(f"\\{name}", page.note.table):
        _as_latex(page, opener)


def command(page: Page, opener: re.Match[str]) -> None:
    """Pandoc passes LaTeX on, and expands the macros that it defines."""
    table = page.note.table
    if opener[0] in _PREAMBLE or (opener[0] in table.own and lays_out(opener[0], table)):
        _as_latex(page, opener)


def _as_latex(page: Page, opener: re.Match[str]) -> None:
    page.leave_out(opener.start())
    end = page.book.typesetter.command_at(page.latex, opener.start())
    page.position = page.said = max(end, opener.end())
