"""A page's macros from its front matter, its book's settings and its site's templates."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from derive.files.errors import FileError
from derive.files.notes.source import Source
from derive.files.notes.tex import Typesetter

_YAML = ("_config.yml", "_quarto.yml", "_quarto.yaml", "_metadata.yml", "myst.yml", "_output.yml")
_OTHERS = ("conf.py", "preamble.sty", ".vscode/settings.json")
_TEMPLATES = ("_includes", "_layouts", "layouts/partials", "docs/javascripts", "javascripts")
_HEADERS = re.compile(
    r"header-includes|include-(?:in-header|before(?:-body)?)|in_header|before_body|preamble"
    r"|metadata-files"
)
_WORTH_PARSING = re.compile(rf"(?i)macros|physics|^\s*math\s*:\s*$|{_HEADERS.pattern}", re.M)
_JEKYLL = re.compile(r"(?m)kramdown|jekyll|^(?:remote_)?theme\s*:|^permalink\s*:")
_STRING = r"""(?:String\.raw|r)?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`)"""
_MACROS = re.compile(r"""(?i)macros["']?\s*[:=]\s*\{""")
_ENTRY = re.compile(
    rf"""(?:[\s,]|(?://|\#).*)*+["']?\\*([A-Za-z]+)["']?\s*:\s*"""
    rf"""(?:({_STRING})|\[\s*({_STRING})(?:\s*,\s*(\d))?(?:\s*,\s*({_STRING}))?[\s,]*\])"""
)
_PHYSICS = re.compile(r"""\[tex\]/physics|physics\.js|\[\+\]["']?\s*:\s*\[[^\]]*physics""")


class Settings:
    def __init__(self, typesetter: Typesetter) -> None:
        self._typesetter = typesetter
        self._inputs = typesetter.inputs
        self.folders = list(self._inputs.ancestors(typesetter.note.path.parent))
        self.is_jekyll = False
        self.is_vault = any(self._inputs.access.within(each / ".obsidian") for each in self.folders)

    def read_project(self) -> None:
        """From the outermost folder in, so that the nearest settings win."""
        access = self._inputs.access
        for folder in reversed(self.folders):
            for file in filter(access.has, (folder / name for name in (*_YAML, *_OTHERS))):
                self._file(file)
            for file in (file for name in _TEMPLATES for file in access.within(folder / name)):
                if file.suffix in (".html", ".js") and (text := self._text(file)):
                    self._markup(text, file)

    def _text(self, file: Path) -> str:
        try:
            return self._inputs.access.read(file)
        except FileError as error:
            self._inputs.note.remark(error.path, error.line, error.message)
            return ""

    def _file(self, file: Path) -> None:
        with self._inputs.opened(file, (file, 1), is_needed=False) as source:
            if source and file.suffix in (".yml", ".yaml"):
                self.is_jekyll |= file.name == "_config.yml" and bool(_JEKYLL.search(source.text))
                self.read_yaml(source.text, file)
            elif source and file.suffix in (".py", ".json"):
                self.read_script(source.text, file)
            elif source:
                self._markup(source.text, file)

    def read_yaml(self, text: str, file: Path) -> None:
        if not _WORTH_PARSING.search(text):
            return
        settings, line = _parsed(text)
        if line:
            self._inputs.note.remark(
                file, line, "this is not valid YAML, so its macros are not read"
            )
        for key, value in _pairs(settings):
            if key.lower() in ("macros", "math") and isinstance(value, dict):
                for name, meaning in value.items():
                    meaning = meaning.get("macro") if isinstance(meaning, dict) else meaning
                    parts = meaning if isinstance(meaning, list) else [meaning]
                    if parts and all(isinstance(part, str) for part in parts):
                        self._define(file, str(name).lstrip("\\"), *parts[:3])
            elif key in ("[+]", "packages") and isinstance(value, list) and "physics" in value:
                self._latex(r"\usepackage{physics}", file)
            elif _HEADERS.fullmatch(key):
                for _, each in _pairs({key: value}):
                    if isinstance(each, str):
                        self._header(each, file)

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
        if re.search(r"\\(?:[a-z]*command|def|let|Declare|New|usepackage|input|require)", text):
            self._latex(re.sub(r"\{%-?\s*(?:end)?raw\s*-?%\}", "", text), file)

    def read_script(self, text: str, file: Path) -> None:
        """MathJax's or KaTeX's `macros: {…}`, in JavaScript, JSON or Python. None of it is run."""
        if _PHYSICS.search(text):
            self._latex(r"\usepackage{physics}", file)
        for opening in _MACROS.finditer(text):
            position = opening.end()
            while entry := _ENTRY.match(text, position):
                position = entry.end()
                default = [_unquoted(entry[5])] if entry[5] else []
                self._define(
                    file, entry[1], _unquoted(entry[2] or entry[3]), entry[4] or "", *default
                )

    def _define(self, file: Path, name: str, body: str, count: str = "", *default: str) -> None:
        count = count or max(re.findall(r"#(\d)", body), default="")
        options = "".join(f"[{option}]" for option in (count, *default)) if count else ""
        self._latex(rf"\newcommand{{\{name}}}{options}{{{body}}}", file, is_plain=True)

    def _latex(self, text: str, file: Path, is_plain: bool = False) -> None:
        if is_plain:
            self._typesetter.scan(Source(file, text), is_style=True)
        else:
            self._typesetter.scan_style(Source(file, text))


def _unquoted(string: str) -> str:
    inside = string.removeprefix("String.raw").removeprefix("r")[1:-1]
    return re.sub(r"""\\([\\"'])""", r"\1", inside) if string[0] in "\"'`" else inside


@lru_cache(maxsize=16)
def _parsed(text: str) -> tuple[object, int]:
    """The settings, or else the line at fault."""
    import yaml

    try:
        return yaml.load(text, yaml.BaseLoader), 0  # only strings, lists and dictionaries
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        return None, mark.line + 1 if mark else 1


def _pairs(settings: object) -> Iterator[tuple[str, object]]:
    """Every key with its value, at any depth and in order. An alias is looked into once."""
    waiting, seen = [("", settings)], set()
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, dict | list):
            if id(value) in seen:
                continue
            seen.add(id(value))
            items = value.items() if isinstance(value, dict) else [("", each) for each in value]
            waiting += reversed([(str(name), each) for name, each in items])
        yield key, value
