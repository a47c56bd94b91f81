"""Pass a stretch of a page on as a display or as an inline formula."""

from __future__ import annotations

import re
from dataclasses import replace

from derive.files.notes.displays.collecting import Display, collect
from derive.files.notes.markdown.comments import citation_under
from derive.files.notes.markdown.escapes import math_tokens
from derive.files.notes.markdown.page import BLANK_LINE, LAYOUT, Page
from derive.read import ReadError, limits
from derive.read.tokens.lexer import Stream, Token
from derive.read.tokens.macros import TOO_DEEP, expander

_LABEL = re.compile(
    r"[ \t]*(?:\n[ \t>]*)?\{[^{}#\n]*#(?P<id>[^\s{}]+)[^{}\n]*\}"
    r"|[ \t]*\((?P<myst>[\w:.-]+)\)[ \t]*$|\s*:eqlabel:`(?P<d2l>[^`\n]+)`",
    re.MULTILINE,
)
_OPTIONS = re.compile(
    r"(?:[ \t]*\n)?(?:[ \t>]*:[\w-]+:.*\n)*+(?:[ \t>]*---\n(?:.*\n){0,20}?[ \t>]*---\n)?"
)
_MAY_DEFINE = re.compile("command|def|let|Declare|require")


def display(
    page: Page, opening: int, start: int, stop: int, name: str = "", is_last: bool = True
) -> None:
    """The last display of a block also takes the label and the citation after it."""
    found = Display(page.source, opening, [], label=name)
    if is_last and (label := _LABEL.match(page.text, page.position)):
        page.position = label.end()
        name = label["id"] or label["myst"] or label["d2l"]
        found = replace(found, label=name, is_named=bool(label["id"]))
    page.display_end = page.position
    found = replace(found, citation=citation_under(page) if is_last else None)
    page.leave_out(opening)
    try:
        tokens = _tokens(page, opening, start, stop)
    except ReadError as error:
        page.note.display(replace(found, error=error.message))
        return
    if [token.text for token in tokens[:2] + tokens[-2:]] == ["$"] * 4:  # within a fence
        tokens = tokens[2:-2]
    page.note.display(replace(found, tokens=tokens))


def unclosed(page: Page, opener: re.Match[str]) -> None:
    error = f"this `{opener[0]}` is never closed"
    page.note.display(Display(page.source, opener.start(), [], error=error))


def fenced(page: Page, opening: int, start: int, stop: int, is_directive: bool) -> None:
    """A directive may begin with options, and a blank line in it parts two equations."""
    text = page.text
    options = _OPTIONS.match(text, start, stop)
    label = options and re.search(r"\b(?:label|name):[ \t]*(\S+)", options[0])
    start, name = options.end() if options else start, label[1] if label else ""
    is_split = is_directive and r"\begin" not in text[start:stop]
    cuts = BLANK_LINE.finditer(text, start, stop) if is_split else []
    for end in [*(cut.start() for cut in cuts), stop]:
        if text[start:end].strip():
            display(page, opening, start, end, name, is_last=end == stop)
            name = ""
            opening = found.end() if (found := LAYOUT.match(text, end)) else end
        start = end


def inline(page: Page, opening: int, start: int, stop: int) -> None:
    if not page.note.is_paper and not _MAY_DEFINE.search(page.text, start, stop):
        return
    page.leave_out(opening)
    try:
        tokens = _tokens(page, opening, start, stop)
    except ReadError as error:
        page.remark(opening, f"this formula was passed over. {error.message}")
        return
    closer = Token("$", stop, page.position, 0)
    page.note.inline(page.source, Token("$", opening, start, 0), tokens, closer)


def _tokens(page: Page, opening: int, start: int, stop: int) -> list[Token]:
    """As in MathJax, what a formula defines lasts for the rest of the page."""
    tokens = math_tokens(page.text, start, stop, page.quotes(opening))
    tex = expander(Stream(page.text, tokens), page.note.table)
    try:
        return collect(tex)[0]
    except RecursionError:
        raise tex.error(tokens[0], TOO_DEEP) from None
    finally:
        page.latex.job.spend(limits.TOKENS - tex.budget.tokens, page.source, start)
