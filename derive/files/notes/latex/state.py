"""What TeX keeps in mind: for the whole document, and for the file that it is reading."""

from __future__ import annotations

from dataclasses import dataclass, field

from derive.files.errors import FileError
from derive.files.notes.inputs import Where
from derive.files.notes.note import Note
from derive.files.notes.source import FileStream, Source
from derive.read.tokens.lexer import Token
from derive.read.tokens.macros import expander

_WORK = 2_000_000  # tokens that any document may take, and some more for each of its characters
_WORK_A_CHARACTER = 10


@dataclass
class Job:
    """Shared by the files of one document."""

    note: Note
    in_preamble: bool = False
    at_document: list[Token] = field(default_factory=list)  # of `\AtBeginDocument`
    styled: set[str] = field(default_factory=set)  # the macros of style files
    work: int = _WORK

    def spend(self, work: int, source: Source, offset: int) -> None:
        """This keeps the time linear, however many macros run away or groups stay open."""
        self.work -= work
        if self.work < 0:
            problem = "the macros and unclosed groups of this document take too long to read"
            raise FileError(problem, source.file, source.line(offset))


class OpenFile:
    def __init__(self, job: Job, source: Source, is_style: bool = False) -> None:
        job.work += _WORK_A_CHARACTER * len(source.text)
        self.job, self.note, self.source = job, job.note, source
        self.is_style = is_style  # read only for its macros
        self.stream = FileStream(source.text)
        self.tex = expander(self.stream, self.note.table, is_math=False)
        self.reached = 0  # the end of the last token that the file itself gave
        self.caller = Token("", 0, 0)  # that token
        self.cited = -1  # where the citation under the last display starts
        self.failed: set[str] = set()  # the macros that ran away
        self.shown: set[tuple[Token, ...]] = set()  # the displays that a macro was given

    @property
    def is_prose(self) -> bool:
        return not self.is_style and not self.job.in_preamble

    def where(self, token: Token) -> Where:
        return self.source.file, self.source.line(token.start)

    def remark(self, token: Token, message: str) -> None:
        if not self.is_style:
            self.note.remark(*self.where(token), message)

    def say(self, token: Token) -> None:
        if self.is_prose:
            self.note.say(self.source, token)
