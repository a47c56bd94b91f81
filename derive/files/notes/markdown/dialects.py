"""Read a page or a notebook in the dialect, and with the settings, of the site that it is from."""

from __future__ import annotations

import re

from derive.files.notes.latex.typesetter import Typesetter
from derive.files.notes.markdown.notebook import markdown_cells
from derive.files.notes.markdown.page import Book, Dialect
from derive.files.notes.markdown.scanner import scan_markdown
from derive.files.notes.markdown.settings import Settings
from derive.files.notes.source import Source

_NAME = r"\$\$(?:[^$=<>\n\\]|\\(?![lg]eq?\b)){1,40}\$\$"
_NAME_IN_A_SENTENCE = re.compile(rf"\w \(?{_NAME}(?:\)?[,.]? \w|[.,]$)|^{_NAME} [a-z]", re.M)
_SINGLE = re.compile(r"(?<![$\\])\$[^$\s](?:[^$\n]*[^$\s])?\$(?![$\d])")
_LAYOUT = re.compile(r"\A---[ \t]*\n(?:(?!---).*\n)*?layout[ \t]*:")
_MYST = re.compile(r"^(?:```|:::)+\{[\w:-]+\}|^ +format_name: myst", re.MULTILINE)


def scan_page(source: Source, typesetter: Typesetter) -> None:
    settings = Settings(typesetter)
    settings.read_project()
    book = Book(typesetter, settings, _dialect(source, settings), scan_markdown)
    for page in markdown_cells(source) if source.file.suffix.lower() == ".ipynb" else [source]:
        scan_markdown(page, book)


def _dialect(source: Source, settings: Settings) -> Dialect:
    suffix, text = source.file.suffix.lower(), source.text
    is_plain = suffix in (".md", ".markdown")
    # Without its site, a page shows kramdown by its layout, or by `$$x$$` where others write `$x$`.
    is_kramdown = is_plain and bool(
        settings.is_jekyll
        or _LAYOUT.match(text)
        or (_NAME_IN_A_SENTENCE.search(text) and not _SINGLE.search(text))
    )
    is_myst = is_plain and (settings.is_myst or bool(_MYST.search(text)))
    return Dialect(is_kramdown, is_myst, suffix in (".qmd", ".rmd"), may_be_obsidian=is_plain)
