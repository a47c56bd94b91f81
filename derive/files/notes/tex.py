"""Run through a LaTeX file as TeX does, and tell the note what is typeset."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from derive.claim import Citation
from derive.files.access import Access
from derive.files.errors import FileError
from derive.files.notes.assemble import Note
from derive.files.notes.atoms import DISPLAYS
from derive.files.notes.display import CLOSERS, Display, collect, lays_out
from derive.files.notes.includes import INCLUDERS, Includes
from derive.files.notes.inputs import Inputs
from derive.files.notes.source import FileStream, Source
from derive.read import ReadError, limits
from derive.read.tokens.lexer import Token, is_directive, spell
from derive.read.tokens.macros import expander
from derive.read.tokens.tex.conditionals import close_conditionals
from derive.read.tokens.tex.packages import STANDARD
from derive.read.tokens.tex.table import Macro
from derive.read.tokens.vocabulary import commands
from derive.results import Verdict

_HEADINGS = (r"\part", r"\chapter", r"\section", r"\subsection", r"\subsubsection", r"\paragraph")
_LITERALS = commands("verb lstinline mintinline url href path")
_NOT_TYPESET = re.compile(r"(?:[BL]?[Vv]erbatim|lstlisting|minted|comment|alltt|filecontents)\*?")
_LIKE_A_DISPLAY = re.compile(
    r"(?!sub)\w*(?:eqn|equation|align|darray|dseries)\w*\*?(?<!ed)(?<!edat)"
)
_DIRECTIVE = re.compile(r"%[% \t]*derive:((?:[^%\\]|\\.)*)")
_STAMP = re.compile(
    rf"\s*(%)[% \t]*derive:[ \t]*({'|'.join(Verdict)}) ([^:\n]+:.+) ([0-9a-f]{{8}})[ \t]*$", re.M
)
_PARAGRAPH = re.compile(r"\n[ \t]*\n")
_WORK = 2_000_000  # tokens that any document may take, and some more for each of its characters
_WORK_A_CHARACTER = 10


class Typesetter:
    """What the files of one document share."""

    def __init__(self, note: Note, access: Access) -> None:
        self.note = note
        self.inputs = Inputs(note, access)
        self.includes = Includes(self.inputs, self.scan, self.scan_style)
        self.in_preamble = False
        self.at_document: list[Token] = []
        self.styled: set[str] = set()  # the macros of style files
        self.work = _WORK

    def spend(self, work: int, source: Source, offset: int) -> None:
        """This keeps the time linear, however many macros run away or groups stay open."""
        self.work -= work
        if self.work < 0:
            problem = "the macros and unclosed groups of this document take too long to read"
            raise FileError(problem, source.file, source.line(offset))

    def scanner(self, source: Source, is_style: bool = False) -> Scanner:
        self.work += _WORK_A_CHARACTER * len(source.text)
        return Scanner(self, source, is_style)

    def scan(self, source: Source, is_style: bool = False) -> None:
        scanner = self.scanner(source, is_style)
        while token := scanner.stream.take_text():
            scanner.step(token)
        close_conditionals(scanner.tex, 0)

    def scan_style(self, source: Source) -> None:
        """Only for its macros. A journal's style is a program, of which much is beyond us."""
        table = self.note.table
        before = dict(table.own)
        self.scan(source, is_style=True)
        for name, macro in list(table.own.items()):
            if macro is before.get(name):
                continue
            self.styled.add(name)
            if self._is_opaque(name, macro):
                opaque = before.get(name) if name in STANDARD else macro._replace(is_opaque=True)
                table.set(name, opaque)

    def _is_opaque(self, name: str, macro: Macro) -> bool:
        tex = expander(FileStream(""), self.note.table)
        private = (
            token.text for token in macro.body if token.text[0] == "\\" and "@" in token.text
        )
        is_known = (tex.table.get(t) or t in tex.commands or t in tex.expandable for t in private)
        return not all(is_known) and (name in STANDARD or not lays_out(name, tex.table))


@dataclass
class Scanner:
    typesetter: Typesetter
    source: Source
    is_style: bool
    reached: int = 0  # the end of the last token that the file itself gave
    cited: int = -1  # where the citation under the last display starts
    failed: set[str] = field(default_factory=set)  # the macros that ran away
    shown: set[tuple[Token, ...]] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.note = self.typesetter.note
        self.stream = FileStream(self.source.text)
        self.tex = expander(self.stream, self.note.table, is_math=False)
        self.caller = Token("", 0, 0)

    def command_at(self, start: int) -> int:
        """Carry out one command with all that it yields, and give the offset at which that ends."""
        self.stream.seek(start)
        self.reached = start
        while token := self.stream.take():
            self.step(token)
            rest = self.stream.rest
            if not rest or (len(rest) == 1 and rest[0].end == self.stream.position > self.reached):
                return rest[0].start if rest else self.stream.position
        return self.stream.position

    def step(self, token: Token) -> None:
        """What fails is passed over, and the text after it is read again, so that none is lost."""
        budget, made = self.tex.budget, self.stream.made
        if token.start >= self.reached:
            self.reached, self.caller, budget.tokens = token.end, token, limits.TOKENS
            budget.tokens += len(self.source.text)
        if token.text[0] not in "\\${}%" or token.text in self.failed:
            self._say(token)
            return
        left = budget.tokens
        try:
            if kept := token if token.text in _FIXED else self.tex.run(token):
                _HANDLERS.get(kept.text, Scanner._other)(self, kept)
        except (ReadError, RecursionError) as error:
            if budget.tokens < 0 or isinstance(error, RecursionError):
                self.failed.add(self.caller.text)
            self.stream.seek(self.reached)
            cause = error.message if isinstance(error, ReadError) else "The macros nest too deeply."
            if self.caller.text not in self.typesetter.styled:
                self._remark(self.caller, f"`{self.caller.text}` was passed over. {cause}")
        work = left - budget.tokens + self.stream.made - made
        self.typesetter.spend(work, self.source, token.start)

    def _where(self, token: Token) -> tuple[Path, int]:
        return self.source.file, self.source.line(token.start)

    def _remark(self, token: Token, message: str) -> None:
        if not self.is_style:
            self.note.remark(*self._where(token), message)

    @property
    def _is_prose(self) -> bool:
        return not self.is_style and not self.typesetter.in_preamble

    def _say(self, *tokens: Token) -> None:
        if self._is_prose:
            self.note.say(self.source, *tokens)

    def _other(self, token: Token) -> None:
        if self.is_style:
            return
        if not is_directive(token):
            self._say(token)
        elif token.start == self.cited:
            return
        elif citation := self._citation(token.start):
            self.note.citations.append(citation)
        elif directive := _DIRECTIVE.match(token.text):
            self.note.direct(*self._where(token), directive[1])

    def _citation(self, offset: int) -> Citation | None:
        if not (stamp := _STAMP.match(self.source.text, offset)):
            return None
        self.cited, line = stamp.start(1), self.source.line(stamp.start(1))
        return Citation(self.source.file, line, stamp[3], stamp[2], stamp[4])

    def _heading(self, token: Token) -> None:
        if not self.is_style:
            self.note.heading(_HEADINGS.index(token.text) + 1)
        self._say(token)

    def _title(self, token: Token) -> None:
        self.stream.optional()
        if self.stream.peek() == "{":
            words = spell(self.tex.argument(token)).replace("\\\\", " ").split()
            self.note.title = self.note.title or " ".join(words)

    def _literal(self, token: Token) -> None:
        if self.stream.rest or not self.source.is_typed(token):
            return
        options = re.compile(r"\*?(?:\[[^\]\n]*\])?" + r"\{\w+\}" * (token.text == r"\mintinline"))
        start = found.end() if (found := options.match(self.source.text, token.end)) else token.end
        closer = self.source.text[start : start + 1].replace("{", "}")
        if closer == "}" or (token.text[1] in "vlm" and closer.strip()):
            end, line_end = self.source.find(closer, start + 1), self.source.find("\n", start)
            if 0 <= end < line_end or line_end < 0 <= end:
                self.stream.seek(end + 1)

    def _verbatim(self, token: Token) -> None:
        r"""`\verbatim` or `\comment`, with which an author's environment begins."""
        if not self.source.is_typed(token) and self.note.table.group not in ("", "{", "group"):
            self._skip(self.note.table.group, token)

    def _skip(self, name: str, token: Token) -> None:
        closer = rf"\end{{{name}}}"
        if (end := self.source.find(closer, token.end)) < 0:
            raise self.tex.error(token, f"It has no `{closer}`.")
        if self.stream.position < end + len(closer):
            self.stream.seek(end)
        while self.stream.rest and self.stream.rest[-1].start < end:  # it is a macro's argument
            self.stream.rest.pop()

    def _environment(self, token: Token) -> None:
        name, named = self.tex.environment(token)
        whole = token._replace(end=named[-1].end) if named else token
        is_own = self.tex.defines_environment(name) and not self._is_opaque(name)
        if token.text == r"\end":
            self._end(name, whole)
        elif name in DISPLAYS:
            self._display(whole, name)
        elif name == "document":
            self.typesetter.in_preamble = False
            self.tex.insert(whole, self.typesetter.at_document)
            self.typesetter.at_document = []
        elif name == "math":
            self._inline(whole)
        elif _NOT_TYPESET.fullmatch(name) and not (is_own and name == "comment"):
            self._skip(name, whole)
        else:
            if _LIKE_A_DISPLAY.fullmatch(name) and not is_own:
                self._remark(token, f"the environment `{name}` is not known, and is read as text")
            self._say(whole.spelled(rf"\begin{{{name}}}"))
            self.tex.enter(name, whole)

    def _is_opaque(self, environment: str) -> bool:
        macro = self.note.table.get(f"\\{environment}")
        return bool(macro and macro.is_opaque)

    def _end(self, name: str, token: Token) -> None:
        if name == "document" and not self.note.table.is_forked and not self.is_style:
            self.stream.seek(self.stream.stop)
        elif name in DISPLAYS:
            self._stray(token)
        elif not _NOT_TYPESET.fullmatch(name) or self.tex.defines_environment(name):
            self._say(token.spelled(rf"\end{{{name}}}"))
            self.tex.leave(name, token)

    def _stray(self, token: Token) -> None:
        self._remark(token, "a display ends here, but its beginning was not found")

    def _end_input(self, token: Token) -> None:
        """The rest of the line is still read."""
        if not self.note.table.is_forked:
            end = self.source.find("\n", token.end)
            self.stream.stop = len(self.source.text) if end < 0 else end
            rest = [each for each in self.stream.rest if each.start < self.stream.stop]
            self.stream.seek(min(self.stream.position, self.stream.stop))
            self.stream.rest += rest

    def _at_document(self, token: Token) -> None:
        code = self.tex.argument(token)
        if self.typesetter.in_preamble:
            self.typesetter.at_document += code
        else:
            self.tex.push(token, code)

    def _include(self, token: Token) -> None:
        if token.text in (r"\documentclass", r"\documentstyle"):
            self.typesetter.in_preamble = True
        was_preamble = self.typesetter.in_preamble
        self.typesetter.includes.carry_out(self.tex, token, self.source, self.is_style)
        self.typesetter.in_preamble |= was_preamble and token.text == r"\documentclass"

    def _takes_dollar(self) -> Token | None:
        is_next = self.stream.peek() == "$" and not self.stream.rest[-1].gap
        return self.stream.take() if is_next else None

    def _dollar(self, token: Token) -> None:
        if self.is_style:
            return
        if second := self._takes_dollar():
            self._display(Token("$$", token.start, second.end))
        else:
            self._inline(token)

    def _inline(self, opener: Token) -> None:
        if self.is_style:
            return
        tokens, depth, end = list[Token](), 0, opener.end
        while token := self.stream.take():
            if not depth and token.text in ("$", r"\)", r"\end"):
                if token.text == r"\end" and self.source.text.startswith("{math}", token.end):
                    self.tex.argument(token)
                    token = token.spelled("$")
                if token.text != r"\end":
                    if self._is_prose:
                        self.note.inline(self.source, opener, tokens, token)
                    return
            tokens.append(token)
            depth += (token.text == "{") - (token.text == "}")
            is_display = token.text == r"\[" or (token.text == r"\begin" and self._begins_display())
            if depth < 0 or is_display or _PARAGRAPH.search(self.source.text, end, token.start):
                break
            end = token.end
        self._say(opener.spelled(r"\$"))
        self.tex.push(opener, tokens)

    def _begins_display(self) -> bool:
        name, named = self.tex.environment(self.caller)
        self.stream.push(named)
        return name in DISPLAYS

    def _ensure_math(self, token: Token) -> None:
        tokens, end = self.stream.argument(token)
        if self._is_prose:
            self.note.inline(self.source, token, tokens, Token("$", end - 1, end, 0))

    def _opener(self, token: Token) -> None:
        self._display(token, token.text[1:].strip("["))

    def _display(self, opener: Token, environment: str = "") -> None:
        if self.is_style:
            return
        own = rf"\begin{environment}" if environment else opener.text
        unclosed = []

        def ends(word: str, token: Token) -> bool:
            if word in (own, r"\enddocument"):
                unclosed.append(token)
                return True
            if opener.text == "$$":
                return word == "$" and bool(self._takes_dollar())
            # LaTeX makes `\[` and `equation*` of one another.
            is_plain = environment in ("", "equation", "equation*", "displaymath")
            return word == rf"\end{environment}" or (is_plain and word in _PLAIN_CLOSERS)

        label = self._label_option() if environment.startswith("dmath") else ""
        self.note.table.begin("display")
        display = Display(self.source, opener.start, [], environment, label)
        try:
            tokens, closer = collect(self.tex, ends)
            typed = self.source.text[opener.start : opener.end][:40]
            error = f"this `{typed}` is never closed" if unclosed or not closer else ""
        except ReadError as failure:
            tokens, closer, error = [], None, failure.message
        if error or not closer:
            self.stream.seek(max(self.reached, opener.end))
            self.note.display(replace(display, error=error))
        elif (key := tuple(tokens)) not in self.shown:  # a macro may use its argument twice
            self.shown.update([key] if self.stream.rest else [])
            citation = self._citation(
                closer.end + (self.source.is_typed(closer) and closer.text == "$")
            )
            self.note.display(replace(display, tokens=tokens, citation=citation))
        self.note.table.end("display")

    def _label_option(self) -> str:
        """breqn's `[label={eq:a}]`."""
        if self.stream.peek() != "[" or self.stream.rest[-1].gap:
            return ""
        label = re.search(r"label\s*=\s*\{?([^{},]+)", spell(self.stream.optional() or []))
        return label[1].strip() if label else ""


_PLAIN_CLOSERS = {r"\]", r"\endequation", r"\endequation*", r"\enddisplaymath"}
_FIXED = {*_HEADINGS, *_LITERALS - {r"\path"}, r"\title"} | commands(
    "begin end input include documentclass usepackage RequirePackage"
)
_HANDLERS: dict[str, Callable[[Scanner, Token], None]] = {
    **dict.fromkeys(_HEADINGS, Scanner._heading),
    **dict.fromkeys(_LITERALS, Scanner._literal),
    **dict.fromkeys(INCLUDERS, Scanner._include),
    **dict.fromkeys(CLOSERS, Scanner._stray),
    **dict.fromkeys((r"\[", *(f"\\{name}" for name in DISPLAYS)), Scanner._opener),
    **dict.fromkeys(commands("begin end"), Scanner._environment),
    **dict.fromkeys(commands("verbatim comment"), Scanner._verbatim),
    **dict.fromkeys(commands("AtBeginDocument AtEndPreamble"), Scanner._at_document),
    "$": Scanner._dollar,
    r"\(": Scanner._inline,
    r"\ensuremath": Scanner._ensure_math,
    r"\title": Scanner._title,
    r"\endinput": Scanner._end_input,
}
