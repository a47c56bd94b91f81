"""Scan Markdown, as GitHub, Obsidian, Pandoc, Quarto, MyST, Jekyll, Hugo and Jupyter write it.

A Markdown parser knows nothing of mathematics, so a line of an equation such as `=` or `- x`
misleads it. One pass over the text therefore finds the equations and comments, and heeds a block
only where it begins outside them.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from derive.claim import Citation
from derive.files.notes.atoms import DISPLAYS, RELATIONS
from derive.files.notes.blocks import CODE, Block, blocks
from derive.files.notes.display import Display, collect, lays_out
from derive.files.notes.escapes import math_tokens
from derive.files.notes.settings import Settings
from derive.files.notes.source import Source
from derive.files.notes.tex import Typesetter
from derive.read import ReadError, limits
from derive.read.tokens.lexer import Stream, Token, lex
from derive.read.tokens.macros import expander
from derive.read.tokens.tex.definitions import DEFINERS
from derive.results import Verdict

_IN_A_LINE = r"(?:[^$`\\\n<]|\\.|<(?!!--))"
_OVER_LINES = rf"(?!\s)(?:(?!\\begin|\\\[){_IN_A_LINE}|\n(?![ \t>]*[\n#])){{1,2000}}+(?<!\s)"
_LINK = (
    rf"\[(?P<verdict>{'|'.join(Verdict)}):\s(?P<claim>[^\[\]\n:]+:[^\[\]\n]+?)"
    r"\s(?P<fingerprint>[0-9a-f]{8})\]\((?:[^()\n]|\([^()\n]*\))*+\)"
)
_OPENER = re.compile(
    rf"""
      (?P<dollars>\$\$)
    | (?P<inline>(?:\${_IN_A_LINE}++\$)+(?![$\d]) | \${_OVER_LINES}\$(?![$\d]))
    | (?P<role>\$`[^`\n]+`\$ | (?:\{{math\}}|:math:)`[^`\n]+`)
    | (?P<price>\$)
    | (?P<ticks>`+)
    | (?P<comment><!--|%%)
    | (?P<heading><h[1-6](?=[\s>]))
    | (?P<tag><(?:pre|code|script|style)(?=[\s>]))
    | (?P<environment>\\begin\{{[A-Za-z]+\*?\}})
    | (?P<bracket>\\\\?[\[(])
    | (?P<command>\\[A-Za-z]+)
    | \\[\\$`<]
    | (?P<colons>^[ \t]*:::+[ \t]*\{{[\w-]+\}})
    | (?P<template>\{{%-?[ ]*\w+[^\n%]*%\}} | \{{\{{[<%][ ]*\w+[^\n}}]*[>%]\}}\}})
    | (?P<given>(?:\*\*|__)Given:?(?:\*\*|__):?)
    | (?P<citation>{_LINK})
    """,
    re.VERBOSE | re.MULTILINE,
)
# A notebook's cell often begins with a rule, which is not front matter.
_FRONT_MATTER = re.compile(
    r"---[ \t]*\n(?:#.*\n|\n)*+[\w-]+[ \t]*:(?:.*\n)+?(?:---|\.\.\.)[ \t]*$"
    r"|\+\+\+[ \t]*\n\w+ *=(?:.*\n)+?\+\+\+[ \t]*$",
    re.MULTILINE,
)
_RAW = re.compile(r"\{%-?[ \t]*(?:end)?raw[ \t]*-?%\}")
_CONTAINERS = re.compile(r"(?:\s*(?:>|[-*+]\s|\d+[.)]\s))*+\s*")
_BLANK_LINE = re.compile(r"\n[ \t>]*\n")
_NEW_BLOCK = re.compile(r"\n[ \t>]*(?:#{1,6} |```|<!--\s*derive:)")
_LAYOUT = re.compile(r"[\s>]*")
_UNDER = re.compile(rf"[\s>]*+(?P<link>{_LINK})[ \t.]*(?:\Z|\n(?![ \t>]*[a-z]))")
_WORDS_FOLLOW = re.compile(r"[ \t,.:;*)]*[^\W\d_]")
_LABEL = re.compile(
    r"[ \t]*(?:\n[ \t>]*)?\{[^{}#\n]*#(?P<id>[^\s{}]+)[^{}\n]*\}"
    r"|[ \t]*\((?P<myst>[\w:.-]+)\)[ \t]*$|\s*:eqlabel:`(?P<d2l>[^`\n]+)`",
    re.MULTILINE,
)
_OPTIONS = re.compile(r"(?:[ \t>]*:[\w-]+:.*\n)*+(?:[ \t>]*---\n(?:.*\n){0,20}?[ \t>]*---\n)?")
_TITLED_DIV = re.compile(r":::.*(?:callout|#(?:thm|lem|cor|prp|cnj|def|exm|exr|sol|rem)-)")
_MATHEMATICAL = re.compile(r"[=<>≤≥]|\\[A-Za-z]")
# The rest of the line, and the lines that go on with the same quote or with more mathematics.
_GIVEN_LINES = re.compile(
    r"(?:(?!<!--).)*"
    r"(?:\n[ \t]*(?:>[ \t>]*+|(?=\$))(?!\$\$|<!--|```|#|\\begin|\\\[|\*\*Given|__Given).+)*+"
)
_ONLY_MATHEMATICS = re.compile(r"(?:\s*\$[^$]+\$\s*[;,.]?)+\s*")
_TEMPLATE = re.compile(r"\{[{%<-]+ *(\w+) *(.*?) *[-%>}]+\}")
_TEMPLATE_CLOSER = re.compile(r"\{%-? *(?:end(\w+)|e(m)) *-?%\}|\{\{[<%] */(\w+) *[>%]\}\}")
_LONGEST_TAG = 20_000  # characters from a template's tag to its end
_PREAMBLE = {*DEFINERS, r"\input", r"\usepackage"}


class Dialect(NamedTuple):
    is_kramdown: bool  # `$$` within a sentence is inline
    has_percent_comments: bool  # as Obsidian has
    is_knitted: bool


def scan_markdown(
    source: Source, typesetter: Typesetter, settings: Settings, dialect: Dialect
) -> None:
    if "raw" in source.text:  # Liquid's guards, whose `%` would begin a comment in a formula
        source = source.with_text(_RAW.sub(lambda guard: " " * len(guard[0]), source.text))
    _Scanner(source, typesetter, settings, dialect).run()


class _Scanner:
    def __init__(
        self, source: Source, typesetter: Typesetter, settings: Settings, dialect: Dialect
    ) -> None:
        self.source, self.text = source, source.text
        self.typesetter, self.note = typesetter, typesetter.note
        self.settings, self.dialect = settings, dialect
        self.latex = typesetter.scanner(source)
        self.position = 0
        self.said = 0  # the prose up to here has been passed on
        self.display_end: int | None = None
        self.starts = [*source.starts, len(self.text), len(self.text)]

    def run(self) -> None:
        self._front_matter()
        body = "\n" * self.source.row(self.position) + self.text[self.position :]
        opener = _OPENER.search(self.text, self.position)
        for block in [*blocks(body, self.dialect.is_knitted), None]:
            start = self.starts[block.first] if block else len(self.text)
            while opener and opener.start() < start:
                if opener.start() >= self.position:
                    self.position = opener.end()
                    if opener.lastgroup:
                        _SPANS[opener.lastgroup](self, opener)
                opener = _OPENER.search(self.text, self.position)
            if block and start >= self.position:
                self.position = self.starts[block.last]
                self._block(block, start)
        self._leave_out(len(self.text))

    def _front_matter(self) -> None:
        if front := _FRONT_MATTER.match(self.text):
            self.position = self.said = front.end()
            if title := re.search(r"^title[ \t]*[:=][ \t]*(\S.*)", front[0], re.MULTILINE):
                self.note.title = self.note.title or title[1].strip().strip("\"'")
            if front[0].startswith("-"):
                self.settings.read_yaml(front[0].rpartition("\n")[0], self.source.file)

    def _leave_out(self, start: int) -> None:
        """Pass on the prose before `start`. What lies from there to the position is none."""
        if self.said < start:
            self.note.say(self.source, Token(self.text[self.said : start], self.said, start, 0))
        self.said = max(self.said, self.position)

    def _remark(self, offset: int, message: str) -> None:
        self.note.remark(self.source.file, self.source.line(offset), message)

    def _block(self, block: Block, start: int) -> None:
        self._leave_out(start)
        if block.kind in ("heading", "underlined"):
            if self._is_heading(block, start):
                self.note.heading(block.level)
                title = re.sub(r"\s*\{[#.][^{}]*\}$", "", block.text) if block.level == 1 else ""
                self.note.title = self.note.title or title
        elif block.kind in ("math", "directive"):
            body = self.starts[block.first + 1]
            argument = self.text.find(block.text, self.text.find("}", start), body)
            stop = self.starts[block.level]
            self._fenced(start, argument if block.text else body, stop, block.kind == "directive")
        elif block.kind == "include":
            self._include(block.text, start)
        elif block.kind == "indented":
            if re.compile(r"[\s>]*(?:\$\$|\\\[|\\begin\{)").match(self.text, start):
                self._remark(start, "this display is indented as code is, and so it is not read")
        elif block.text == "eval-rst" and ".. math::" in self.text[start : self.position]:
            self._remark(start, "the mathematics of reStructuredText is not read")

    def _fenced(self, opening: int, start: int, stop: int, is_directive: bool) -> None:
        """In MyST's directive, a blank line parts two equations."""
        options = _OPTIONS.match(self.text, start, stop)
        label = options and re.search(r"\b(?:label|name):[ \t]*(\S+)", options[0])
        start, name = options.end() if options else start, label[1] if label else ""
        is_split = is_directive and r"\begin" not in self.text[start:stop]
        cuts = _BLANK_LINE.finditer(self.text, start, stop) if is_split else []
        for end in [*(cut.start() for cut in cuts), stop]:
            if self.text[start:end].strip():
                self._display(opening, start, end, name, is_last=end == stop)
                name = ""
                opening = found.end() if (found := _LAYOUT.match(self.text, end)) else end
            start = end

    def _is_heading(self, block: Block, start: int) -> bool:
        if block.kind == "underlined":  # under an equation, a row of dashes is a rule
            end = self.display_end
            follows_display = end is not None and _LAYOUT.fullmatch(self.text, end, start)
            return not follows_display and not self._line_above(start).startswith(":::")
        return not _TITLED_DIV.match(self._line_above(start))

    def _line_above(self, offset: int) -> str:
        """The nearest one that is not blank."""
        starts = self.source.starts
        rows = range(self.source.row(offset), 0, -1)
        return next(filter(None, (self.text[starts[r - 1] : starts[r]].strip() for r in rows)), "")

    def _close(self, closer: str, within_paragraph: bool = False) -> int | None:
        """Move past `closer`, if it comes, and give the offset at which it begins."""
        end = self.source.find(closer, self.position)
        if end < 0 or (within_paragraph and _BLANK_LINE.search(self.text, self.position, end)):
            return None
        self.position = end + len(closer)
        return end

    def _begins_line(self, offset: int) -> bool:
        return bool(_CONTAINERS.fullmatch(self.text, self.source.line_start(offset), offset))

    def _quotes(self, offset: int) -> int:
        containers = _CONTAINERS.match(self.text, self.source.line_start(offset), offset + 200)
        return containers[0].count(">") if containers else 0

    def _unquoted(self, start: int, end: int) -> str:
        """The text, less the `>` of the quotes in which it began."""
        text, depth = self.text[start:end], self._quotes(start)
        return re.sub(rf"\n(?:[ \t]*>){{1,{depth}}}", "\n", text) if depth else text

    def _formula(self, opening: int, start: int, stop: int) -> list[Token]:
        """Its tokens. As in MathJax, what it defines lasts for the rest of the page."""
        tokens = math_tokens(self.text, start, stop, self._quotes(opening))
        tex = expander(Stream(self.text, tokens), self.note.table)
        try:
            return collect(tex)[0]
        except RecursionError:
            raise tex.error(tokens[0], "The macros nest too deeply.") from None
        finally:
            self.typesetter.spend(limits.TOKENS - tex.budget.tokens, self.source, start)

    def _display(
        self, opening: int, start: int, stop: int, name: str = "", is_last: bool = True
    ) -> None:
        display = Display(self.source, opening, [], label=name)
        if is_last and (label := _LABEL.match(self.text, self.position)):
            self.position = label.end()
            found = label["id"] or label["myst"] or label["d2l"]
            display = replace(display, label=found, is_named=bool(label["id"]))
        self.display_end = self.position
        if is_last and (under := _UNDER.match(self.text, self.position)):
            self.position = under.end("link")
            display = replace(display, citation=self._cited(under, under.start("link")))
        self._leave_out(opening)
        try:
            tokens = self._formula(opening, start, stop)
        except ReadError as error:
            self.note.display(replace(display, error=error.message))
            return
        if [token.text for token in tokens[:2] + tokens[-2:]] == ["$"] * 4:  # in a fence as well
            tokens = tokens[2:-2]
        self.note.display(replace(display, tokens=tokens))

    def _inline(self, opening: int, start: int, stop: int) -> None:
        if not self.note.is_paper and not re.search(
            r"command|def|let|Declare|require", self.text[start:stop]
        ):
            return
        self._leave_out(opening)
        try:
            tokens = self._formula(opening, start, stop)
        except ReadError as error:
            self._remark(opening, f"this formula was passed over. {error.message}")
            return
        closer = Token("$", stop, self.position, 0)
        self.note.inline(self.source, Token("$", opening, start, 0), tokens, closer)

    def _single_dollars(self, opener: re.Match[str]) -> None:
        for formula in re.compile(r"\$((?:[^$\\]|\\.)+)\$", re.S).finditer(
            self.text, *opener.span()
        ):
            self.position = formula.end()
            self._inline(formula.start(), *formula.span(1))
        self.position = opener.end()

    def _role(self, opener: re.Match[str]) -> None:
        start, stop = opener.start() + opener[0].index("`"), opener.start() + opener[0].rindex("`")
        self._inline(opener.start(), start + 1, stop)

    def _price(self, opener: re.Match[str]) -> None:
        self._leave_out(opener.start())
        self.note.say(self.source, Token(r"\$", opener.start(), opener.end(), 0))

    def _dollars(self, opener: re.Match[str]) -> None:
        # A stray `$$` in a sentence must not pair with the next equation and turn all inside out.
        opening, start = opener.span()
        stands_out = self._begins_line(opening)
        end = self._close("$$", not (stands_out or self.text.startswith("\n", start)))
        if end is None or _NEW_BLOCK.search(self.text, start, end):
            self.position = start
            self._leave_out(opening)
            if stands_out:
                self.note.display(
                    Display(self.source, opening, [], error="this `$$` is never closed")
                )
        elif self._is_inline(stands_out, start, end):
            self._inline(opening, start, end)
        else:
            self._display(opening, start, end)

    def _is_inline(self, stands_out: bool, start: int, end: int) -> bool:
        if "\n" in self.text[start:end]:
            return False
        has_words_after = _WORDS_FOLLOW.match(self.text, end + 2)
        if has_words_after and RELATIONS.isdisjoint(
            each.text for each in lex(self.text[start:end])
        ):
            return True  # it states nothing
        if not self.dialect.is_kramdown or stands_out:
            return False
        if self.note.scope.has_given and "=" in self.text[start:end]:
            self._remark(start, "in Jekyll, `$$` within a sentence is inline, and so not checked")
        return True

    def _ticks(self, opener: re.Match[str]) -> None:
        if self._close(opener[0], within_paragraph=True) is not None:
            self._leave_out(opener.start())

    def _heading(self, opener: re.Match[str]) -> None:
        self._leave_out(opener.start())
        self.said = opener.start()
        self.note.heading(int(opener[0][2]))

    def _tag(self, opener: re.Match[str]) -> None:
        if (end := self._close(f"</{opener[0][1:]}>")) is None:
            return
        start = self.text.find(">", opener.end(), end) + 1
        attributes = self.text[opener.end() : start]
        if "math/tex" in attributes:
            (self._display if "display" in attributes else self._inline)(opener.start(), start, end)
        elif opener[0] == "<script":
            self.settings.read_script(self.text[opener.end() : end], self.source.file)
        self._leave_out(opener.start())

    def _environment(self, opener: re.Match[str]) -> None:
        name = opener[0][len(r"\begin{") : -1]
        if name in DISPLAYS or name in ("aligned", "gathered", "split", "alignedat"):
            if self._close(rf"\end{{{name}}}") is not None:
                self._display(opener.start(), opener.start(), self.position)
            elif self._begins_line(opener.start()):
                error = f"this `{opener[0]}` is never closed"
                self.note.display(Display(self.source, opener.start(), [], error=error))
        elif lays_out(f"\\{name}", self.note.table):
            self._latex(opener)

    def _command(self, opener: re.Match[str]) -> None:
        """Pandoc passes LaTeX on, and expands the macros that it defines."""
        is_shorthand = opener[0] in self.note.table.own and lays_out(opener[0], self.note.table)
        if is_shorthand or opener[0] in _PREAMBLE:
            self._latex(opener)

    def _latex(self, opener: re.Match[str]) -> None:
        self._leave_out(opener.start())
        self.position = self.said = max(self.latex.command_at(opener.start()), opener.end())

    def _bracket(self, opener: re.Match[str]) -> None:
        """This is also how Markdown escapes a bracket."""
        closer = opener[0].replace("[", "]").replace("(", ")")
        is_block = self.text.startswith("\n", opener.end()) and self._begins_line(opener.start())
        if (end := self._close(closer, within_paragraph=not is_block)) is None:
            if is_block and closer[-1] == "]":
                error = f"this `{opener[0]}` is never closed"
                self.note.display(Display(self.source, opener.start(), [], error=error))
        elif closer[-1] == ")":
            if (
                _NEW_BLOCK.search(self.text, opener.end(), end)
                or "$$" in self.text[opener.end() : end]
            ):
                self.position = opener.end()
            else:
                self._inline(opener.start(), opener.end(), end)
        elif is_block or _MATHEMATICAL.search(self.text, opener.end(), end):
            self._display(opener.start(), opener.end(), end)

    def _colons(self, opener: re.Match[str]) -> None:
        fence, _, name = opener[0].strip().rstrip("}").partition("{")
        if name not in ("math", "include") and name not in CODE:
            return
        if (end := self._close(fence.strip())) is None:
            self._remark(opener.start(), f"this `{opener[0].strip()}` is never closed")
            return
        start = opener.end() + self.text.startswith("\n", opener.end())
        self._leave_out(opener.start())
        if name == "math":
            self._fenced(opener.start(), start, self.source.line_start(end), is_directive=True)
        elif name == "include":
            self._include(self.text[start:end].strip().partition("\n")[0], start)

    def _template(self, opener: re.Match[str]) -> None:
        """A tag of Liquid, or a shortcode of Hugo or Quarto."""
        name, argument = found.groups() if (found := _TEMPLATE.match(opener[0])) else ("", "")
        if name in ("include", "include_relative"):
            self._leave_out(opener.start())
            self._include(argument.partition(" ")[0], opener.start(), is_liquid=opener[0][1] == "%")
        elif name in ("math", "katex", "latex", "m", "comment", "highlight"):
            closer = _TEMPLATE_CLOSER.search(self.text, opener.end(), opener.end() + _LONGEST_TAG)
            if not closer or name not in closer.groups():
                return
            start, stop = opener.end(), closer.start()
            if name not in ("comment", "highlight") and re.match(
                r"\s*(?:\$|\\[\[(])", self.text[start:stop]
            ):
                return  # it only shields the delimiters
            self.position = closer.end()
            if name in ("math", "latex") or (name == "katex" and "display" in argument):
                self._display(opener.start(), start, stop)
            elif name in ("m", "katex"):
                self._inline(opener.start(), start, stop)
            self._leave_out(opener.start())

    def _include(self, name: str, offset: int, is_liquid: bool = False) -> None:
        inputs, name = self.typesetter.inputs, name.strip("\"'")
        where = self.source.file, self.source.line(offset)
        folders = [self.source.file.parent, *self.settings.folders]
        if is_liquid:
            folders += [folder / "_includes" for folder in self.settings.folders]
        candidates = [folder / name.lstrip("/") for folder in folders]
        if is_liquid and Path(name).suffix not in (".md", ".markdown"):
            return  # a template of the site or of its theme, which the settings cover
        if file := inputs.require(candidates, name, where):
            with inputs.opened(file, where) as source:
                if source and file.suffix == ".tex":
                    self.typesetter.scan(source)
                elif source:
                    scan_markdown(source, self.typesetter, self.settings, self.dialect)

    def _comment(self, opener: re.Match[str]) -> None:
        is_html = opener[0] == "<!--"
        end = self._close("-->" if is_html else "%%")
        if end is None or not (is_html or self._is_comment(opener.start(), end)):
            self.position = opener.end()
            return
        self._leave_out(opener.start())
        body = self._unquoted(opener.end(), end).strip("-")
        if body.lstrip().startswith("derive:"):
            for text in re.split(r"(?m)^\s*derive:", body)[1:]:
                self.note.direct(self.source.file, self.source.line(opener.start()), text)

    def _is_comment(self, start: int, end: int) -> bool:
        """`%%` is also R's remainder, a notebook's magic, and a slip for 50%."""
        if self.text[start - 1 : start].isalnum() or self.text[end + 2 : end + 3].isalpha():
            return False
        if self.text[start + 2 : end].lstrip().startswith("derive:") or self.settings.is_vault:
            return True
        return self.dialect.has_percent_comments and self._begins_line(start)

    def _given(self, opener: re.Match[str]) -> None:
        start = opener.start()
        if not self._begins_line(start) or not (
            lines := _GIVEN_LINES.match(self.text, opener.end())
        ):
            return
        text = self._unquoted(opener.end(), lines.end())
        # In Jekyll, the quote's own formulas stand between double dollars.
        is_doubled = re.match(r"[ \t]*\$\$", text) and not re.search(r"(?m)^\s*\$\$\s*$", text)
        text = text.replace("$$", "$") if is_doubled else text.partition("$$")[0]
        if "$" in text and (self._quotes(start) or _ONLY_MATHEMATICS.fullmatch(text)):
            self.note.direct(self.source.file, self.source.line(start), f"given {text}")
            self.position = lines.end() if is_doubled else self.position

    def _citation(self, link: re.Match[str]) -> None:
        self.note.citations.append(self._cited(link, link.start()))

    def _cited(self, link: re.Match[str], start: int) -> Citation:
        claim, line = re.sub(r"\\(.)", r"\1", link["claim"]), self.source.line(start)
        return Citation(self.source.file, line, claim, link["verdict"], link["fingerprint"])


_SPANS: dict[str, Callable[[_Scanner, re.Match[str]], None]] = {
    "dollars": _Scanner._dollars,
    "inline": _Scanner._single_dollars,
    "role": _Scanner._role,
    "price": _Scanner._price,
    "ticks": _Scanner._ticks,
    "comment": _Scanner._comment,
    "heading": _Scanner._heading,
    "tag": _Scanner._tag,
    "environment": _Scanner._environment,
    "bracket": _Scanner._bracket,
    "command": _Scanner._command,
    "colons": _Scanner._colons,
    "template": _Scanner._template,
    "given": _Scanner._given,
    "citation": _Scanner._citation,
}
