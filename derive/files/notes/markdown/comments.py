"""Markdown's comments, and what is addressed to `derive`: directives, `**Given**`, citations."""

from __future__ import annotations

import re

from derive.claim import Citation
from derive.files.notes.markdown.page import Page
from derive.read.tokens.lexer import Token
from derive.results import Verdict

LINK = (
    rf"\[(?P<verdict>{'|'.join(Verdict)}):\s(?P<claim>[^\[\]\n:]+:[^\[\]\n]+?)"
    r"\s(?P<fingerprint>[0-9a-f]{8})\]\((?:[^()\n]|\([^()\n]*\))*+\)"
)
_UNDER = re.compile(rf"[\s>]*+(?P<link>{LINK})[ \t.]*(?:\Z|\n(?![ \t>]*[a-z]))")
# The rest of the line, and the lines that go on with the same quote or with more mathematics.
_GIVEN_LINES = re.compile(
    r"(?:(?!<!--).)*"
    r"(?:\n[ \t]*(?:>[ \t>]*+|(?=\$))(?!\$\$|<!--|```|#|\\begin|\\\[|\*\*Given|__Given).+)*+"
)
_ONLY_MATHEMATICS = re.compile(r"(?:\s*\$[^$]+\$\s*[;,.]?)+\s*")
_LINE_END = re.compile(r"[ \t]*$", re.MULTILINE)


def comment(page: Page, opener: re.Match[str]) -> None:
    is_html = opener[0] == "<!--"
    end = page.close("-->" if is_html else "%%")
    if end is None or not (is_html or _is_obsidian_comment(page, opener.start(), end)):
        page.position = opener.end()
        return
    page.leave_out(opener.start())
    body = page.unquoted(opener.end(), end).strip("-")
    if body.lstrip().startswith("derive:"):
        for text in re.split(r"(?m)^\s*derive:", body)[1:]:
            page.note.claims.direct(page.source, Token(text, opener.start(), end))


def _is_obsidian_comment(page: Page, start: int, end: int) -> bool:
    """`%%` is also R's remainder, a notebook's magic, and a slip for 50%."""
    text = page.text
    if text[start - 1 : start].isalnum() or text[end + 2 : end + 3].isalpha():
        return False
    if text[start + 2 : end].lstrip().startswith("derive:") or page.book.settings.is_vault:
        return True
    is_block = page.begins_line(start) and bool(_LINE_END.match(text, end + 2))
    return page.dialect.may_be_obsidian and is_block


def myst_comment(page: Page, opener: re.Match[str]) -> None:
    if page.dialect.is_myst:
        end = page.source.find("\n", opener.end())
        page.position = len(page.text) if end < 0 else end
        page.leave_out(opener.start())


def kramdown_comment(page: Page, opener: re.Match[str]) -> None:
    if page.close("{:/") is not None:
        page.close("}", within_paragraph=True)
        page.leave_out(opener.start())


def given(page: Page, opener: re.Match[str]) -> None:
    start = opener.start()
    if not page.begins_line(start) or not (lines := _GIVEN_LINES.match(page.text, opener.end())):
        return
    text = page.unquoted(opener.end(), lines.end())
    # In Jekyll, the quote's own formulas stand between double dollars.
    is_doubled = re.match(r"[ \t]*\$\$", text) and not re.search(r"(?m)^\s*\$\$\s*$", text)
    text = text.replace("$$", "$") if is_doubled else text.partition("$$")[0]
    if "$" in text and (page.quotes(start) or _ONLY_MATHEMATICS.fullmatch(text)):
        page.note.claims.direct(page.source, Token(f"given {text}", opener.end(), lines.end()))
        page.position = lines.end() if is_doubled else page.position


def citation(page: Page, link: re.Match[str]) -> None:
    page.note.citations.append(_cited(page, link, link.start()))


def citation_under(page: Page) -> Citation | None:
    """Take the link that stands alone under the display that has just ended."""
    if not (under := _UNDER.match(page.text, page.position)):
        return None
    page.position = under.end("link")
    return _cited(page, under, under.start("link"))


def _cited(page: Page, link: re.Match[str], start: int) -> Citation:
    claim, line = re.sub(r"\\(.)", r"\1", link["claim"]), page.source.line(start)
    return Citation(page.source.file, line, claim, link["verdict"], link["fingerprint"])
