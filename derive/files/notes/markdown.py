"""Scan Markdown, as GitHub, Obsidian, Quarto and Jupyter write it.

markdown-it says which lines are code and which are headings. It knows nothing of mathematics, so a
line of an equation such as `=` or `- x` misleads it. One pass over the text therefore finds the
equations and comments, and heeds a block only where it begins outside them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin

from derive.claim import Citation
from derive.files.notes.latex import DEFINER, DISPLAYS, macro_at, take_macros
from derive.files.notes.marks import Cited, Directive, Display, Heading, Inline, Mark, Source, Title
from derive.results import Verdict

_INLINE = r"\$(?:[^$`\\\n<]|\\.|<(?!!--))++\$"
_OPENER = re.compile(
    rf"""
      (?P<dollars>\$\$)
    | (?P<inline>(?:{_INLINE})+(?![$\d]))
    | (?P<ticks>`+)
    | (?P<comment><!--|%%)
    | <h(?P<heading>[1-6])(?=[\s>])
    | <(?P<tag>pre|code|script|style)(?=[\s>])
    | \\begin\{{(?P<environment>{DISPLAYS}|aligned|gathered|split)\}}
    | (?P<bracket>\\\\?\[)
    | (?P<macro>{DEFINER.pattern})
    | \\[\\$`<]
    | (?P<given>(?:\*\*|__)Given:?(?:\*\*|__):?)
    | \[(?P<verdict>{"|".join(Verdict)}):\s(?P<claim>[^\[\]\n:]+:[^\[\]\n]+?)
        \s(?P<fingerprint>[0-9a-f]{{8}})\]\((?:[^()\n]|\([^()\n]*\))*+\)
    """,
    re.VERBOSE,
)
# A notebook's cell often begins with a rule, which is not front matter.
_FRONT_MATTER = re.compile(r"---[ \t]*\n(?:#.*\n|\n)*+[\w-]+:(?:.*\n)+?(?:---|\.\.\.)[ \t]*$", re.M)
_CONTAINERS = re.compile(r"(?:\s*(?:>|[-*+]\s|\d+[.)]\s))*+\s*")
_BLANK_LINE = re.compile(r"\n[ \t>]*\n")
_NEW_BLOCK = re.compile(r"\n[ \t>]*(?:#{1,6} |```|<!--\s*derive:)")
_LAYOUT = re.compile(r"[\s>]*")
_LINE_END = re.compile(r"[ \t.]*(?:\Z|\n(?![ \t>]*[a-z]))")
_LABEL = re.compile(r"[ \t]*(?:\n[ \t>]*)?\{[^{}#\n]*#([^\s{}]+)[^{}\n]*\}")
_TITLED_DIV = re.compile(r":::.*(?:callout|#(?:thm|lem|cor|prp|cnj|def|exm|exr|sol|rem)-)")
_MATHEMATICAL = re.compile(r"[=<>≤≥]|\\[A-Za-z]")
# The rest of the line, and the lines that go on with the same quote or with more mathematics.
_GIVEN_LINES = re.compile(
    r"(?:(?!<!--).)*"
    r"(?:\n[ \t]*(?:>[ \t>]*+|(?=\$))(?!\$\$|<!--|```|#|\\begin|\\\[|\*\*Given|__Given).+)*+"
)
_ONLY_MATHEMATICS = re.compile(r"(?:\s*\$[^$]+\$\s*[;,.]?)+\s*")


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt().use(admon_plugin).disable(["inline", "reference"])


def scan_markdown(source: Source) -> Iterator[Mark]:
    return _Scanner(source).marks()


class _Scanner:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = source.text
        self.position = self.prose = 0
        self.display_end: int | None = None

    def marks(self) -> Iterator[Mark]:
        if front := _FRONT_MATTER.match(self.text):
            self.position = self.prose = front.end()
            if title := re.search(r"^title:[ \t]*(\S.*)", front[0], re.MULTILINE):
                yield Title(title[1].strip().strip("\"'"))
        opener = _OPENER.search(self.text, self.position)
        for start, end, block, following in [*self._blocks(), (len(self.text), 0, None, None)]:
            while opener and opener.start() < start:
                if opener.start() >= self.position:
                    self.position = opener.end()
                    marks = list(self._span(opener))
                    is_hidden = opener["comment"] or opener["tag"] or opener["macro"]
                    if is_hidden or any(isinstance(mark, Display) for mark in marks):
                        yield from self._prose(opener.start())
                    yield from marks
                opener = _OPENER.search(self.text, self.position)
            if block and following and start >= self.position:
                self.position = end
                yield from self._prose(start)
                yield from self._block(block, following, start, end)
        yield from self._prose(len(self.text))

    def _prose(self, end: int) -> Iterator[Mark]:
        if self.text[self.prose : end].strip():
            yield self.source.prose(self.prose, end)
        self.prose = self.position

    def _blocks(self) -> Iterator[tuple[int, int, Token | None, Token | None]]:
        starts = [*self.source.starts, len(self.text)]
        tokens = _parser().parse("\n" * self.source.row(self.position) + self.text[self.position :])
        for token, following in zip(tokens, tokens[1:] + tokens[:1], strict=True):
            first, last = token.map or (0, 0)
            if token.type == "heading_open":
                # An underlined heading takes effect at its underline, which may be in an equation.
                yield starts[last - 1], starts[last - 1], token, following
            elif token.type in ("fence", "code_block"):
                yield starts[first], starts[min(last, len(starts) - 1)], token, following

    def _block(self, block: Token, following: Token, start: int, end: int) -> Iterator[Mark]:
        if block.type == "heading_open":
            if self._is_heading(block, start):
                yield Heading(int(block.tag[1]))
                if block.tag == "h1":
                    yield Title(re.sub(r"\s*\{[#.][^{}]*\}$", "", following.content))
        elif block.info.strip() in ("math", "{math}"):
            label = re.search(r"^:label:[ \t]*(\S+)", block.content, re.MULTILINE)
            body = re.sub(r"(?m)^:\w+:.*|\$\$", "", block.content)
            lines = self.source.lines(start, end)
            yield from self._display(Display(self.source.file, lines, "\n" + body), label)

    def _is_heading(self, block: Token, start: int) -> bool:
        if block.markup in ("-", "="):  # under an equation, a row of dashes is a rule
            return not self._follows_display(start) and not self._line_above(start).startswith(
                ":::"
            )
        return not _TITLED_DIV.match(self._line_above(start))

    def _line_above(self, offset: int) -> str:
        """The nearest one that is not blank."""
        starts = self.source.starts
        rows = range(self.source.row(offset), 0, -1)
        return next(filter(None, (self.text[starts[r - 1] : starts[r]].strip() for r in rows)), "")

    def _follows_display(self, offset: int) -> bool:
        end = self.display_end
        return end is not None and bool(_LAYOUT.fullmatch(self.text, end, offset))

    def _span(self, opener: re.Match[str]) -> Iterator[Mark]:
        if opener["dollars"]:
            yield from self._dollars(opener)
        elif opener["inline"]:
            yield from take_macros(opener[0])[0]
            yield Inline(self.source, opener.start() + 1, opener.end() - 1)
        elif opener["ticks"]:
            self._close(opener[0], within_paragraph=True)
        elif opener["heading"]:
            yield Heading(int(opener["heading"]))
        elif opener["tag"]:
            self._close(f"</{opener['tag']}>")
        elif opener["comment"]:
            yield from self._comment(opener)
        elif opener["environment"]:
            if self._close(rf"\end{{{opener['environment']}}}") is not None:
                yield from self._display(self._between(opener.start(), self.position))
        elif opener["bracket"]:  # also how Markdown escapes a bracket
            end = self._close(opener[0].replace("[", "]"), within_paragraph=True)
            if end is not None and _MATHEMATICAL.search(self.text, opener.end(), end):
                yield from self._display(self._between(opener.end(), end))
        elif opener["macro"]:
            if found := macro_at(self.text, opener.start()):
                macro, self.position = found
                yield macro
        elif opener["given"]:
            yield from self._given(opener)
        elif opener["verdict"]:
            yield self._citation(opener)

    def _close(self, closer: str, within_paragraph: bool = False) -> int | None:
        """Move past `closer`, if it comes, and give the offset at which it begins."""
        end = self.source.find(closer, self.position)
        if end < 0 or (within_paragraph and _BLANK_LINE.search(self.text, self.position, end)):
            return None
        self.position = end + len(closer)
        return end

    def _begins_line(self, offset: int) -> bool:
        return bool(_CONTAINERS.fullmatch(self.text, self._line_start(offset), offset))

    def _line_start(self, offset: int) -> int:
        return self.source.starts[self.source.row(offset)]

    def _dollars(self, opener: re.Match[str]) -> Iterator[Mark]:
        # A stray `$$` in a sentence must not pair with the next equation and turn all inside out.
        start = opener.end()
        stands_out = self._begins_line(opener.start())
        end = self._close("$$", not (stands_out or self.text.startswith("\n", start)))
        if end is not None and not _NEW_BLOCK.search(self.text, start, end):
            if not stands_out and not re.search(r"[=<>\n]", self.text[start:end]):
                return
            label = _LABEL.match(self.text, self.position)
            self.position = label.end() if label else self.position
            yield from self._display(self._between(start, end), label)
            return
        self.position = start
        if stands_out:
            lines = (self.source.line(start),)
            yield Display(self.source.file, lines, "", error="this `$$` is never closed")

    def _between(self, start: int, end: int) -> Display:
        return Display(self.source.file, self.source.lines(start, end), self._unquoted(start, end))

    def _unquoted(self, start: int, end: int) -> str:
        """The text, less the `>` of the quotes in which it began."""
        containers = _CONTAINERS.match(self.text, self._line_start(start), start)
        depth = containers[0].count(">") if containers else 0
        text = self.text[start:end]
        return re.sub(rf"\n(?:[ \t]*>){{1,{depth}}}", "\n", text) if depth else text

    def _display(self, display: Display, label: re.Match[str] | None = None) -> Iterator[Mark]:
        self.display_end = self.position
        yield Display(display.file, display.lines, display.text, label[1] if label else "")

    def _comment(self, opener: re.Match[str]) -> Iterator[Mark]:
        is_html = opener[0] == "<!--"
        if not is_html and self.text[opener.start() - 1 : opener.start()].isalnum():
            return  # as in 50%%
        end = self._close("-->" if is_html else "%%")
        if end is None or (not is_html and self.text[self.position : self.position + 1].isalpha()):
            self.position = opener.end()  # as from one %%magic to the next
            return
        body = self._unquoted(opener.end(), end).strip("-")
        if body.lstrip().startswith("derive:"):
            for text in re.split(r"(?m)^\s*derive:", body)[1:]:
                yield Directive(self.source.file, self.source.line(opener.start()), text)

    def _given(self, opener: re.Match[str]) -> Iterator[Mark]:
        start = opener.start()
        lines = _GIVEN_LINES.match(self.text, opener.end())
        if not lines or not self._begins_line(start):
            return
        text = self._unquoted(opener.end(), lines.end()).partition("$$")[0]
        if "$" in text and (">" in self.source.before(start) or _ONLY_MATHEMATICS.fullmatch(text)):
            yield Directive(self.source.file, self.source.line(start), f"given {text}")

    def _citation(self, link: re.Match[str]) -> Cited:
        claim = re.sub(r"\\(.)", r"\1", link["claim"])
        line = self.source.line(link.start())
        citation = Citation(self.source.file, line, claim, link["verdict"], link["fingerprint"])
        is_alone = bool(_LINE_END.match(self.text, link.end()))
        return Cited(citation, is_alone and self._follows_display(link.start()))
