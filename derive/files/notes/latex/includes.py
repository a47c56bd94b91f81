r"""LaTeX's ways to read another file: `\input` and its kin, packages, and their options."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from derive.files.notes.inputs import Inputs, Where
from derive.files.notes.latex.state import OpenFile
from derive.files.notes.source import Source
from derive.read.tokens.lexer import Token, spell
from derive.read.tokens.tex.conditionals import branching
from derive.read.tokens.tex.expander import Expander
from derive.read.tokens.tex.primitives import use_package
from derive.read.tokens.vocabulary import commands

_INPUTS = commands("input include subfile subfileinclude includestandalone")
_IMPORTS = commands("import subimport inputfrom subinputfrom includefrom subincludefrom")
_PACKAGES = commands("usepackage RequirePackage RequirePackageWithOptions")
_CLASSES = commands("documentclass documentstyle LoadClass LoadClassWithOptions")
_OPTIONS = commands("DeclareOption ExecuteOptions ProcessOptions")
_TESTS = commands("IfFileExists InputIfFileExists")
INCLUDERS = _INPUTS | _IMPORTS | _PACKAGES | _CLASSES | _OPTIONS | _TESTS | {r"\includeonly"}
_BODY = re.compile(r"(?m)^[^%\n]*?(\\begin\s*\{document\})")
_OF_TEX_ITSELF = ("glyphtounicode", "epsf", "xy", "xypic", "amssym", "amssym.def", "pdfcolor")


class Includes:
    def __init__(
        self, inputs: Inputs, scan: Callable[[Source], None], scan_style: Callable[[Source], None]
    ) -> None:
        self._inputs, self._scan, self._scan_style = inputs, scan, scan_style
        self._folders = [inputs.note.path.parent]  # `\import` adds one
        self._only: set[str] | None = None
        self._loaded: set[Path] = set()
        self._class_options: list[str] = []
        self._options: list[str] = []  # of the package that is being read
        self._declared: dict[str, list[Token]] = {}

    def carry_out(self, caller: OpenFile, command: Token) -> None:
        tex, is_style = caller.tex, caller.is_style
        where, name = caller.where(command), command.text
        if name in _PACKAGES or name in _CLASSES:
            self._packages(tex, command, where)
        elif name in _OPTIONS:
            self._option(tex, command)
        elif name in _TESTS:
            file = self._inputs.first(self._candidates(tex.name(command), where))
            branching(lambda tex, token: bool(file))(tex, command)
            if file and name == r"\InputIfFileExists":
                self._read(file, where, is_style)
        elif name == r"\includeonly":
            self._only = {_stem(each) for each in tex.name(command).split(",")}
        elif name in _IMPORTS:
            tex.stream.accept("*")
            base = self._folders[-1 if name.startswith(r"\sub") else 0]
            self._folders.append(base / tex.name(command))
            self._input(name, tex.name(command), where, is_style)
            self._folders.pop()
        else:
            self._input(name, _file_name(tex, command), where, is_style)

    def _candidates(self, name: str, where: Where) -> list[Path]:
        name = name.strip('"')
        macro = self._inputs.note.table.get(r"\input@path")
        listed = re.findall(r"\{([^{}]*)\}", spell(macro.body)) if macro else []
        searched = [*reversed(self._folders), *(self._folders[0] / each for each in listed)]
        folders = dict.fromkeys([*searched, where[0].parent])
        return [folder / file for folder in folders for file in (f"{name}.tex", name)]

    def _find(self, name: str, where: Where) -> Path | None:
        """TeX may also have been run from a folder above the main file."""
        above = (folder / name for folder in self._inputs.ancestors(self._folders[0]))
        further = (file for each in above for file in (Path(f"{each}.tex"), each))
        return self._inputs.first(self._candidates(name, where)) or self._inputs.first(further)

    def _input(self, command: str, name: str, where: Where, is_style: bool) -> None:
        inputs, typed = self._inputs, f"{command}{{{name}}}"
        file = self._find(name, where)
        if command == r"\include" and self._only is not None and _stem(name) not in self._only:
            inputs.note.included.update([inputs.access.identity(file)] if file else [])
            inputs.note.remark(*where, rf"`{typed}` is left out by `\includeonly`")
            return
        if not file and not is_style and _stem(name) not in _OF_TEX_ITSELF:
            inputs.require(self._candidates(name, where), typed, where)
        if file:
            self._read(file, where, is_style, has_preamble=not command.startswith(r"\subfile"))

    def _read(self, file: Path, where: Where, is_style: bool, has_preamble: bool = True) -> None:
        is_style = is_style or file.suffix in (".sty", ".cls")
        with self._inputs.opened(file, where, is_needed=not is_style) as source:
            if source and not has_preamble and (body := _BODY.search(source.text)):
                blank = re.sub(".", " ", source.text[: body.end()])
                source = source.with_text(blank + source.text[body.end() :])
            if source:
                (self._scan_style if is_style else self._scan)(source)

    def _packages(self, tex: Expander, command: Token, where: Where) -> None:
        options = [each.strip() for each in spell(tex.stream.optional() or []).split(",")]
        suffix = ".sty" if command.text in _PACKAGES else ".cls"
        if command.text == r"\documentclass":
            self._class_options = options
        for name in (each.strip() for each in tex.name(command).split(",")):
            if name == "subfiles" and suffix == ".cls":
                self._parent(options[0], where)
            elif use_package(tex, command, name):
                continue
            elif file := self._find(name + suffix, where):
                self._package(file, options, where)
            elif "/" in name:
                self._inputs.note.remark(*where, f"`{name}{suffix}`: no such file, so no macros")

    def _package(self, file: Path, options: list[str], where: Where) -> None:
        if (identity := self._inputs.access.identity(file)) not in self._loaded:
            self._loaded.add(identity)
            outer = self._options, self._declared
            self._options, self._declared = [*self._class_options, *options], {}
            self._read(file, where, is_style=True)
            self._options, self._declared = outer

    def _parent(self, name: str, where: Where) -> None:
        """A subfile that is read by itself takes the preamble of its main file."""
        file = self._find(name, where)
        if file and where[0] == self._inputs.note.path and not self._inputs.is_open(file):
            included = set(self._inputs.note.included)
            with self._inputs.opened(file, where, is_needed=False) as source:
                if source:
                    self._folders.append(file.parent)
                    body = _BODY.search(source.text)
                    preamble = source.text[: body.start(1) if body else None]
                    self._scan_style(Source(file, preamble))
            self._inputs.note.included = included

    def _option(self, tex: Expander, command: Token) -> None:
        is_starred = tex.stream.accept("*")
        if command.text == r"\DeclareOption":
            name = "*" if is_starred else tex.name(command)
            self._declared[name] = tex.argument(command)
            return
        is_given = command.text == r"\ProcessOptions"
        names = self._options if is_given else re.split(r"\s*,\s*", tex.name(command))
        for name in reversed(self._declared):
            if name in names:
                tex.insert(command, self._declared[name])


def _file_name(tex: Expander, command: Token) -> str:
    r"""In braces, or bare as in `\input intro`."""
    stream = tex.stream
    if stream.peek() == "[":
        stream.optional()
    if stream.peek() == "{":
        return tex.name(command)
    tokens = [tex.next(command)]
    while stream.peek()[:1] not in ("", "\\", "{", "}", "%") and not stream.rest[-1].gap:
        if stream.rest[-1].start > tokens[-1].end:
            break
        tokens.append(stream.rest.pop())
    return spell(tex.expanded(tokens))


def _stem(name: str) -> str:
    return name.strip().removeprefix("./").removesuffix(".tex")
