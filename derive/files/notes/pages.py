"""Markdown pages and notebooks, with the settings of the book or the site that they belong to."""

from __future__ import annotations

import re

from derive.files.notes.markdown import Dialect, scan_markdown
from derive.files.notes.notebook import markdown_cells
from derive.files.notes.settings import Settings
from derive.files.notes.source import Source
from derive.files.notes.tex import Typesetter

_DOUBLE_IN_A_SENTENCE = re.compile(r"\w \$\$(?:[^$=<>\n\\]|\\(?![lg]eq?\b)){1,40}\$\$[,.]? \w")
_SINGLE = re.compile(r"(?<![$\\])\$[^$\s](?:[^$\n]*[^$\s])?\$(?![$\d])")
_LAYOUT = re.compile(r"\A---[ \t]*\n(?:(?!---).*\n)*?layout[ \t]*:")


def scan_page(source: Source, typesetter: Typesetter) -> None:
    settings = Settings(typesetter)
    settings.read_project()
    suffix, text = source.file.suffix.lower(), source.text
    is_plain = suffix in (".md", ".markdown")
    # Without its site, a page shows kramdown by its layout, or by `$$x$$` where others write `$x$`.
    is_kramdown = is_plain and bool(
        settings.is_jekyll
        or _LAYOUT.match(text)
        or (_DOUBLE_IN_A_SENTENCE.search(text) and not _SINGLE.search(text))
    )
    dialect = Dialect(is_kramdown, is_plain, is_knitted=suffix in (".qmd", ".rmd"))
    for page in markdown_cells(source) if suffix == ".ipynb" else [source]:
        scan_markdown(page, typesetter, settings, dialect)
