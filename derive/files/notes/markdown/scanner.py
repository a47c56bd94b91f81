"""One pass over a page of Markdown.

A Markdown parser knows nothing of mathematics, so a line of an equation such as `=` or `- x`
misleads it. This pass finds the equations and comments, and heeds a block only where it begins
outside them.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from derive.files.notes.markdown import comments, delimiters, extensions
from derive.files.notes.markdown.blocks import Block, blocks
from derive.files.notes.markdown.formulas import fenced
from derive.files.notes.markdown.page import LAYOUT, Book, Page
from derive.files.notes.markdown.settings import FRONT_MATTER, RAW
from derive.files.notes.source import Source

_IN_A_LINE = r"(?:[^$`\\\n<]|\\.|<(?!!--))"
_OVER_LINES = rf"(?!\s)(?:(?!\\begin|\\\[){_IN_A_LINE}|\n(?![ \t>]*[\n#])){{1,2000}}+(?<!\s)"
_TITLED_DIV = re.compile(r":::.*(?:callout|#(?:thm|lem|cor|prp|cnj|def|exm|exr|sol|rem)-)")
_DISPLAY = re.compile(r"[\s>]*(?:\$\$|\\\[|\\begin\{)")


def _code(page: Page, opener: re.Match[str]) -> None:
    if page.close(opener[0], within_paragraph=True) is not None:
        page.leave_out(opener.start())


def _escape(page: Page, opener: re.Match[str]) -> None:
    pass


# What each span begins with, and what reads the rest of it. The first that matches wins.
_SPANS: list[tuple[str, Callable[[Page, re.Match[str]], None]]] = [
    (r"\$\$", delimiters.double_dollars),
    (rf"(?:\${_IN_A_LINE}++\$)+(?![$\d])|\${_OVER_LINES}\$(?![$\d])", delimiters.single_dollars),
    (r"\$`[^`\n]+`\$|(?:\{math\}|:math:)`[^`\n]+`", delimiters.role),
    (r"\$", delimiters.price),
    (r"\\begin\{[A-Za-z]+\*?\}", delimiters.environment),
    (r"\\\\?[\[(]", delimiters.bracket),
    (r"\\[A-Za-z]+", delimiters.command),
    (r"\\[\\$`<]", _escape),
    (r"`+", _code),
    (r"<!--|%%", comments.comment),
    (r"^%", comments.myst_comment),
    (r"\{::comment\}", comments.kramdown_comment),
    (r"(?:\*\*|__)Given:?(?:\*\*|__):?", comments.given),
    (comments.LINK, comments.citation),
    (r"<h[1-6](?=[\s>])", extensions.html_heading),
    (r"<(?:pre|code|script|style)(?=[\s>])", extensions.html_code),
    (r"^[ \t>]*:::+[ \t]*\{[\w-]+\}", extensions.colon_fence),
    (r"\{%-? *\w+[^\n%]*%\}|\{\{[<%] *\w+[^\n}]*[>%]\}\}", extensions.template),
]
_READERS = {f"span{number}": reader for number, (_, reader) in enumerate(_SPANS)}
_OPENER = re.compile(
    "|".join(f"(?P<span{number}>{pattern})" for number, (pattern, _) in enumerate(_SPANS)),
    re.MULTILINE,
)


def scan_markdown(source: Source, book: Book) -> None:
    if "raw" in source.text:  # the `%` of Liquid's guards would begin a comment in a formula
        source = source.with_text(RAW.sub(lambda guard: " " * len(guard[0]), source.text))
    page, text = Page(source, book), source.text
    _front_matter(page)
    body = "\n" * source.row(page.position) + text[page.position :]
    opener = _OPENER.search(text, page.position)
    for block in [*blocks(body, book.dialect.is_knitted), None]:
        start = source.row_start(block.first) if block else len(text)
        while opener and opener.start() < start:
            page.position = opener.end()
            _READERS[opener.lastgroup or ""](page, opener)
            opener = _OPENER.search(text, page.position)
        if block and start >= page.position:
            page.position = source.row_start(block.last)
            _block(page, block, start)
            if opener and opener.start() < page.position:
                opener = _OPENER.search(text, page.position)
    page.leave_out(len(text))


def _front_matter(page: Page) -> None:
    if front := FRONT_MATTER.match(page.text):
        page.position = page.said = front.end()
        if title := re.search(r"^title[ \t]*[:=][ \t]*(\S.*)", front[0], re.MULTILINE):
            page.note.title = page.note.title or title[1].strip().strip("\"'")
        page.book.settings.read_front_matter(front[0], page.source.file)


def _block(page: Page, block: Block, start: int) -> None:
    page.leave_out(start)
    body, stop = page.source.row_start(block.first + 1), page.source.row_start(block.closer)
    if block.kind in ("heading", "underlined"):
        if _is_heading(page, block, start):
            page.note.heading(block.level)
            title = re.sub(r"\s*\{[#.][^{}]*\}$", "", block.text) if block.level == 1 else ""
            page.note.title = page.note.title or title
    elif block.kind in ("math", "directive"):
        if block.text:  # the formula begins beside the directive's name
            body = page.text.find(block.text, page.text.find("}", start), body)
        fenced(page, start, body, stop, is_directive=block.kind == "directive")
    elif block.kind == "rst":
        extensions.restructured_text(page, body, stop)
    elif block.kind == "include":
        extensions.include(page, block.text, start)
    elif block.kind == "indented" and _DISPLAY.match(page.text, start):
        page.remark(start, "this display is indented as code is, and so it is not read")
    elif block.kind == "title" and "$$" in block.text:
        page.remark(start, "a display in the title of a directive is not read")


def _is_heading(page: Page, block: Block, start: int) -> bool:
    above = _line_above(page.source, start)
    if block.kind == "heading":
        return not _TITLED_DIV.match(above)
    # Under an equation, a row of dashes is a rule.
    end = page.display_end
    follows_display = end is not None and LAYOUT.fullmatch(page.text, end, start)
    return not follows_display and not above.startswith(":::")


def _line_above(source: Source, offset: int) -> str:
    """The nearest one that is not blank."""
    rows = range(source.row(offset), 0, -1)
    lines = (source.text[source.row_start(row - 1) : source.row_start(row)] for row in rows)
    return next(filter(None, map(str.strip, lines)), "")
