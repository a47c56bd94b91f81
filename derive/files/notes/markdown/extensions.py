"""What HTML, MyST and site generators add to Markdown: tags, directives and included files."""

from __future__ import annotations

import re
from pathlib import Path

from derive.files.notes.markdown.blocks import CODE
from derive.files.notes.markdown.formulas import display, fenced, inline
from derive.files.notes.markdown.page import Page

_TEMPLATE = re.compile(r"\{[{%<-]+ *(\w+) *(.*?) *[-%>}]+\}")
_TEMPLATE_CLOSER = re.compile(r"\{%-? *(?:end(\w+)|e(m)) *-?%\}|\{\{[<%] */(\w+) *[>%]\}\}")
_LONGEST_TAG = 20_000  # characters from a template's tag to its end
_DELIMITED = re.compile(r"\s*(?:\$|\\[\[(])")
_RST_MATH = re.compile(r"^([ \t]*)\.\. math::(.*\n(?:\1[ \t].*\n|[ \t]*\n)*)", re.MULTILINE)


def html_heading(page: Page, opener: re.Match[str]) -> None:
    page.leave_out(opener.start())
    page.said = opener.start()
    page.note.heading(int(opener[0][2]))


def html_code(page: Page, opener: re.Match[str]) -> None:
    """A script may hold a formula, or MathJax's settings."""
    if (end := page.close(f"</{opener[0][1:]}>")) is None:
        return
    start = page.text.find(">", opener.end(), end) + 1
    attributes = page.text[opener.end() : start]
    if "math/tex" in attributes:
        (display if "display" in attributes else inline)(page, opener.start(), start, end)
    elif opener[0] == "<script":
        page.book.settings.read_script(page.text[opener.end() : end], page.source.file)
    page.leave_out(opener.start())


def colon_fence(page: Page, opener: re.Match[str]) -> None:
    """The inside of any other directive is Markdown, and is read as it comes."""
    fence, _, name = opener[0].strip(" \t>").rstrip("}").partition("{")
    if name not in ("math", "include") and name not in CODE:
        return
    if (end := page.close(fence.strip())) is None:
        page.remark(opener.start(), f"this `{opener[0].strip()}` is never closed")
        return
    page.leave_out(opener.start())
    if name == "math":
        opening = opener.start() + opener[0].index(":")
        fenced(page, opening, opener.end(), page.source.line_start(end), is_directive=True)
    elif name == "include":
        include(page, page.text[opener.end() : end].strip().partition("\n")[0], opener.start())


def restructured_text(page: Page, start: int, stop: int) -> None:
    for math in _RST_MATH.finditer(page.text, start, stop):
        fenced(page, math.end(1), *math.span(2), is_directive=True)


def template(page: Page, opener: re.Match[str]) -> None:
    """A tag of Liquid, or a shortcode of Hugo or Quarto."""
    name, argument = found.groups() if (found := _TEMPLATE.match(opener[0])) else ("", "")
    opening, start = opener.span()
    if name in ("include", "include_relative"):
        page.leave_out(opening)
        include(page, argument.partition(" ")[0], opening, is_liquid=opener[0][1] == "%")
    elif name in ("math", "katex", "latex", "m", "comment", "highlight"):
        closer = _TEMPLATE_CLOSER.search(page.text, start, start + _LONGEST_TAG)
        if not closer or name not in closer.groups():
            return
        stop = closer.start()
        if name not in ("comment", "highlight") and _DELIMITED.match(page.text, start, stop):
            return  # the tag only shields a formula that has its own delimiters
        page.position = closer.end()
        if name in ("math", "latex") or (name == "katex" and "display" in argument):
            display(page, opening, start, stop)
        elif name in ("m", "katex"):
            inline(page, opening, start, stop)
        page.leave_out(opening)


def include(page: Page, name: str, offset: int, is_liquid: bool = False) -> None:
    book, name = page.book, name.strip("\"'")
    if is_liquid and Path(name).suffix not in (".md", ".markdown"):
        return  # a template of the site or of its theme, which the settings cover
    inputs, where = book.typesetter.inputs, (page.source.file, page.source.line(offset))
    folders = [page.source.file.parent, *book.settings.folders]
    if is_liquid:
        folders += [folder / "_includes" for folder in book.settings.folders]
    if file := inputs.require([folder / name.lstrip("/") for folder in folders], name, where):
        with inputs.opened(file, where) as source:
            if source and file.suffix == ".tex":
                book.typesetter.scan(source)
            elif source:
                book.scan(source, book)
