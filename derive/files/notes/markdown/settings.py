"""A page's macros from its front matter, its book's settings and its site's templates."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from derive.files.errors import FileError
from derive.files.notes.latex.typesetter import Typesetter
from derive.files.notes.markdown import configuration
from derive.files.notes.source import Source

# A notebook's cell often begins with a rule, which is not front matter.
FRONT_MATTER = re.compile(
    r"---[ \t]*\n(?:#.*\n|\n)*+[\w-]+[ \t]*:(?:.*\n)+?(?:---|\.\.\.)[ \t]*$"
    r"|\+\+\+[ \t]*\n\w+ *=(?:.*\n)+?\+\+\+[ \t]*$",
    re.MULTILINE,
)
RAW = re.compile(r"\{%-?[ \t]*(?:end)?raw[ \t]*-?%\}")  # Liquid's guards

_FILES = (
    *("_config.yml", "myst.yml", "conf.py"),  # Jekyll, Jupyter Book and Sphinx
    *("_quarto.yml", "_quarto.yaml", "_metadata.yml", "_output.yml"),  # Quarto and bookdown
    *("hugo.toml", "hugo.yaml", "config.toml"),
    *("preamble.sty", ".vscode/settings.json"),  # Obsidian and VS Code
)
_TEMPLATES = (
    *("_includes", "_layouts", "layouts/partials", "layouts/_partials"),
    *("docs/javascripts", "javascripts"),
)
_PARSERS: dict[str, Callable[[str], object]] = {
    ".yml": configuration.from_yaml,
    ".yaml": configuration.from_yaml,
    ".toml": configuration.from_toml,
    ".py": configuration.from_python,
    ".json": configuration.from_script,
}
_HEADERS = re.compile(
    r"header-includes|include-(?:in-header|before(?:-body)?)|in_header|before_body|preamble"
    r"|metadata-files"
)
_WORTH_PARSING = re.compile(rf"(?i)macros|physics|^\s*math\s*:\s*$|{_HEADERS.pattern}", re.M)
_JEKYLL = re.compile(r"(?m)kramdown|jekyll|^(?:remote_)?theme\s*:|^permalink\s*:")
_MYST = re.compile(r"(?m)myst_|^sphinx\s*:|^execute\s*:")
_PHYSICS = re.compile(r"""\[tex\]/physics|physics\.js|\[\+\]["']?\s*:\s*\[[^\]]*physics""")
_DEFINES = re.compile(r"\\(?:[a-z]*command|def|let|Declare|New|usepackage|input|require)")


class Settings:
    def __init__(self, typesetter: Typesetter) -> None:
        self._typesetter = typesetter
        self._inputs = typesetter.inputs
        self.folders = list(self._inputs.ancestors(typesetter.note.path.parent))
        self.is_jekyll = self.is_myst = False
        self.is_vault = any(self._inputs.access.within(each / ".obsidian") for each in self.folders)

    def read_project(self) -> None:
        """From the outermost folder in, so that the nearest settings win."""
        access, page = self._inputs.access, self._inputs.note.path
        for folder in reversed(self.folders):
            for file in filter(access.has, (folder / name for name in _FILES)):
                self._file(file)
            for file in (file for name in _TEMPLATES for file in access.within(folder / name)):
                if file.suffix in (".html", ".js"):
                    self._markup(self._text(file), file)
        # bookdown joins a book's chapters, so each has the macros of the first.
        index = page.with_name("index.Rmd")
        if page.suffix.lower() == ".rmd" and page != index and access.has(index):
            text = self._text(index)
            if front := FRONT_MATTER.match(text):
                self.read_front_matter(front[0], index)
            self._markup(text[front.end() if front else 0 :], index)

    def read_front_matter(self, front: str, file: Path) -> None:
        inside = front.partition("\n")[2].rpartition("\n")[0]
        self._read(inside, _PARSERS[".toml" if front.startswith("+") else ".yml"], file)

    def read_script(self, text: str, file: Path) -> None:
        if _PHYSICS.search(text):
            self._latex(r"\usepackage{physics}", file)
        self._read(text, configuration.from_script, file)

    def _text(self, file: Path) -> str:
        try:
            return self._inputs.access.read(file)
        except FileError as error:
            self._inputs.note.remark(error.path, error.line, error.message)
            return ""

    def _file(self, file: Path) -> None:
        if file.suffix == ".toml":  # it may also be a claim file, which is not part of the page
            self._read(self._text(file), configuration.from_toml, file)
            return
        with self._inputs.opened(file, (file, 1), is_needed=False) as source:
            text = source.text if source else ""
            self.is_jekyll |= file.name == "_config.yml" and bool(_JEKYLL.search(text))
            is_sphinx = file.name in ("_config.yml", "conf.py") and bool(_MYST.search(text))
            self.is_myst |= is_sphinx or file.name == "myst.yml"
            if parse := _PARSERS.get(file.suffix):
                self._read(text, parse, file)
            else:
                self._markup(text, file)

    def _read(self, text: str, parse: Callable[[str], object], file: Path) -> None:
        try:
            settings = parse(text) if _WORTH_PARSING.search(text) else None
        except configuration.Invalid as kind:
            message = f"these settings are not valid {kind}, so their macros are not read"
            self._inputs.note.remark(file, 1, message)
            return
        for key, value in configuration.pairs(settings):
            if key.lower() in ("macros", "math") and isinstance(value, dict):
                for name, meaning in value.items():
                    self._define(str(name).lstrip("\\"), meaning, file)
            elif key in ("[+]", "packages") and isinstance(value, list) and "physics" in value:
                self._latex(r"\usepackage{physics}", file)
            elif _HEADERS.fullmatch(key):
                for _, each in configuration.pairs({key: value}):
                    if isinstance(each, str):
                        self._header(each, file)

    def _define(self, name: str, meaning: object, file: Path) -> None:
        """A body, or a list of the body, the number of arguments and the first one's default."""
        meaning = meaning.get("macro") if isinstance(meaning, dict) else meaning
        body, *more = meaning if isinstance(meaning, list) and meaning else [meaning]
        if not isinstance(body, str) or not all(isinstance(each, str | int) for each in more):
            return
        count = (more and more[0]) or max(re.findall(r"#(\d)", body), default="")
        options = "".join(f"[{option}]" for option in (count, *more[1:2])) if count else ""
        definition = rf"\newcommand{{\{name}}}{options}{{{body}}}"
        self._typesetter.scan(Source(file, definition), is_style=True)

    def _header(self, text: str, file: Path) -> None:
        """Some LaTeX or HTML, or the name of a file of it."""
        if not re.fullmatch(r"[\w./ -]+\.\w+", text):
            self._markup(text, file)
        elif found := self._inputs.first([file.parent / text]):
            self._file(found)
        else:
            self._inputs.note.remark(file, 1, f"`{text}`: no such file, so no macros")

    def _markup(self, text: str, file: Path) -> None:
        text = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", text)
        self.read_script(text, file)
        if _DEFINES.search(text):
            self._latex(RAW.sub("", text), file)

    def _latex(self, text: str, file: Path) -> None:
        self._typesetter.scan_style(Source(file, text))
