"""LaTeX's `% derive:` comments, which are directives or citations."""

from __future__ import annotations

import re

from derive.claim import Citation
from derive.files.notes.latex.state import OpenFile
from derive.read.tokens.lexer import Token
from derive.results import Verdict

_DIRECTIVE = re.compile(r"%[% \t]*derive:((?:[^%\\]|\\.)*)")
_STAMP = re.compile(
    rf"\s*(%)[% \t]*derive:[ \t]*({'|'.join(Verdict)}) ([^:\n]+:.+) ([0-9a-f]{{8}})[ \t]*$", re.M
)


def comment(file: OpenFile, token: Token) -> None:
    if file.is_style or token.start == file.cited:
        return
    if citation := citation_at(file, token.start):
        file.note.citations.append(citation)
    elif directive := _DIRECTIVE.match(token.text):
        file.note.claims.direct(file.source, token.spelled(directive[1]))


def citation_at(file: OpenFile, offset: int) -> Citation | None:
    if not (stamp := _STAMP.match(file.source.text, offset)):
        return None
    file.cited = stamp.start(1)
    return Citation(file.source.file, file.source.line(file.cited), stamp[3], stamp[2], stamp[4])
