"""Which lines of Markdown are headings, code or fenced mathematics.

markdown-it knows CommonMark. What other dialects nest in a fence or under an indent is parsed
again, as the Markdown that it is.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin

from derive.read.tokens.vocabulary import words

# Pandoc's lists, definitions and footnotes, MkDocs's tabs, LaTeX and HTML.
_OWNS_AN_INDENT = re.compile(
    r"[ >]*(?:[-*+] +)?"
    r"(?:\(?(?:\d+|[A-Za-z]|[ivxlc]+|[IVXLC]+|#|@[\w-]*)[.)]\s|\[\^[^\]]+\]:|[:~]\s|===\+? "
    r"|\\begin\{|<(?:div|p|li|center|details|summary|blockquote|section|td)\b)"
)
_DIRECTIVE = re.compile(r"\{([\w:=-]+)(?:[ ,][^{}]*)?\}[ \t]*(.*)")
CODE = words(
    "code code-block code-cell sourcecode literalinclude ipython3 raw raw-cell eval-rst mermaid"
    " graphviz dot tikz r R python julia bash sh sql js ojs css stan Rcpp toctree bibliography"
)
_KNITTED_TEXT = words(
    "theorem lemma corollary proposition conjecture definition example exercise hypothesis proof"
    " remark solution block block2 asis =latex =tex =html =markdown"
)
_MATH = re.compile(r"(?i)(?:math|katex)(?:\s.*)?|\{\.math\b.*")
_CHILD = re.compile(r"""child\s*=\s*["']([^"']+)|\n#\| *child: *["']?([^"'\n]+)""")
_DEEPEST = 20


class Block(NamedTuple):
    kind: str  # heading, underlined, math, directive, rst, include, title, indented or code
    first: int  # row
    last: int  # the row after it
    text: str = ""  # a heading's words, or a directive's argument
    level: int = 0  # of a heading
    closer: int = 0  # the row that ends a fence


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt().use(admon_plugin).disable(["inline", "reference"])


def blocks(text: str, is_knitted: bool, top: int = 0, depth: int = 0) -> Iterator[Block]:
    """In R Markdown and Quarto, a fence with a name in braces is code, but for a few names."""
    tokens, lines = _parser().parse(text), text.split("\n")
    for token, following in zip(tokens, tokens[1:] + tokens[:1], strict=True):
        first, last = (top + row for row in token.map or (0, 0))
        if token.type == "heading_open" and not depth:
            # An underlined heading takes effect at its underline, which may be in an equation.
            kind = "heading" if token.markup[0] == "#" else "underlined"
            yield Block(kind, last - 1, last - 1, following.content, int(token.tag[1]))
        elif token.type == "fence":
            yield from _fence(token, first, last, is_knitted, depth)
        elif token.type == "code_block":
            if depth < _DEEPEST and _continues_an_item(lines, first - top):
                yield from blocks(token.content, is_knitted, first, depth + 1)
            else:
                yield Block("indented", first, last)


def _fence(token: Token, first: int, last: int, is_knitted: bool, depth: int) -> Iterator[Block]:
    info = token.info.strip()
    name, argument = found.groups() if (found := _DIRECTIVE.match(info)) else ("", "")
    closer = first + 1 + token.content.count("\n")
    is_text = name in _KNITTED_TEXT or (bool(name) and not is_knitted and name not in CODE)
    if name == "math" or _MATH.fullmatch(info):
        yield Block("directive" if name else "math", first, last, argument, closer=closer)
    elif name == "eval-rst":
        yield Block("rst", first, last, closer=closer)
    elif name == "include":
        yield Block("include", first, last, argument)
    elif child := _CHILD.search(info) or (name and _CHILD.match(f"\n{token.content}")):
        yield Block("include", first, last, child[1] or child[2])
    elif (is_text or info.startswith("ad-")) and depth < _DEEPEST:  # `ad-note` is Obsidian's
        yield Block("title", first, first + 1, argument)
        yield from blocks(token.content, is_knitted, first + 1, depth + 1)
        yield Block("code", closer, last)
    else:
        yield Block("code", first, last)


def _continues_an_item(lines: list[str], row: int) -> bool:
    """Whether the last paragraph above with less indent is one whose indented lines are its own."""
    indent, has_text = _indent(lines[row]), False
    for line in (lines[above] for above in range(row - 1, max(row - 200, -1), -1)):
        if not line.strip(" >\t"):
            if has_text:
                return False
        elif _indent(line) < indent:
            if _OWNS_AN_INDENT.match(line):
                return True
            has_text = True
    return False


def _indent(line: str) -> int:
    line = line.expandtabs(4)
    return len(line) - len(line.lstrip(" >"))
