"""What the sentences between displays say: their formulas, theorems and references."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from derive.infer import survey
from derive.infer.spelling import key_of
from derive.infer.usage import Fact
from derive.paper import Passage
from derive.read.errors import ReadError
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.tokens.source import scan
from derive.review.cues import sentence_end, sentence_start
from derive.review.restrictions import Sentence, restriction
from derive.tree import Property

_INLINE = re.compile(r"(?<!\\)\$((?:[^$\\]|\\.)+)\$", re.DOTALL)
_NAMED = (
    r"(?:\\begin\s*\{|\*\*|__|^#+ *|\{(?:prf:)?|\\(?:textbf|emph|paragraph)\{|\{\.|\{#"
    r"|^(?=\w+[ \d.]*[.:]))"
)
_MARKS = re.compile(
    rf"{_NAMED}(?P<THEOREM>theorem|lemma|proposition|corollary|claim|thm|lem|prop)\b"
    rf"|(?P<PROOF>(?:{_NAMED}|[*_])(?:proof|solution)\b)"
    r"|(?P<STATED>\\end\s*\{(?:theorem|lemma|proposition|corollary|claim|thm|lem|prop))"
    r"|(?P<PROVED>\\end\s*\{proof)",
    re.IGNORECASE | re.MULTILINE,
)
_SUPPOSES = re.compile(r"\b(?:if|when|unless)\b", re.IGNORECASE)
_DENIES = re.compile(
    r"\b(?:whether|(?:not|n't|cannot) (?:\w+ ){1,3}that|either)\s[^,;]*$", re.IGNORECASE
)
_LETS = re.compile(r"\blet(?: now)?\s*$", re.IGNORECASE)
_EXPLAINS = re.compile(r"[\s,.]*(?:where|with|in which|here)\b", re.IGNORECASE)
_REFERENCE = re.compile(
    r"\\(?:eq|auto|[cC])?ref\s*\{([^{}]+)\}|\{eq\}`([^`]+)`|@(eq-[\w-]+)|\((\d[\d.]*)\)"
)
_CONTEXT = 200  # characters on each side of a formula in which words may describe it


class Mark(Enum):
    THEOREM = auto()  # its statement starts
    STATED = auto()  # and ends
    PROOF = auto()
    PROVED = auto()


class Inline(NamedTuple):
    start: int
    end: int
    tree: Node


def tree_of(text: str, macros: str) -> Node | ReadError:
    try:
        return parse(scan(text, macros))
    except ReadError as error:
        return error
    except RecursionError:
        return ReadError("It is nested too deeply.")


def inlines(prose: Passage) -> Iterator[Inline]:
    for found in _INLINE.finditer(prose.text):
        if isinstance(tree := tree_of(found[1], prose.macros), Node) and not tree.source.faults:
            yield Inline(*found.span(), tree)


def marks(prose: Passage) -> Iterator[tuple[int, Mark]]:
    return ((found.start(), Mark[found.lastgroup or ""]) for found in _MARKS.finditer(prose.text))


def facts(prose: Passage, inline: Inline, inlines: Sequence[Inline]) -> Iterator[Fact]:
    """What one of the passage's formulas and the words around it say of its names."""
    before = prose.text[max(inline.start - _CONTEXT, 0) : inline.start]
    after = prose.text[inline.end : inline.end + _CONTEXT]
    found = [*survey.stated(inline.tree)]
    found += [f for name in inline.tree.split(",") for f in survey.described(name, before, after)]
    # A case that leads up to no display ends with its sentence.
    is_passing = inline.start < sentence_start(prose, len(prose.text.rstrip()))
    opening = prose.text[sentence_start(prose, inline.start) : inline.start]
    is_case = bool(_DENIES.search(opening) or (is_passing and _SUPPOSES.search(opening)))
    if inline.tree.signs and found:
        around = sentence(prose, inlines, inline.start, inline.end)
        bounds = restriction(inline.tree.inside, inline.tree, around).bounds
        is_case |= not all(bound.is_range for bound in bounds)
    yield from (fact for fact in found if not is_case or fact.says not in (*Property, "positive"))


def introduced(prose: Passage, inline: Inline) -> list[Node]:
    """The names to which a "let" gives a new meaning."""
    if not _LETS.search(prose.text, max(inline.start - _CONTEXT, 0), inline.start):
        return []
    items = inline.tree.split(",")
    subjects = (item.inside if item.kind is Syntax.RELATION else item for item in items)
    return [subject for subject in subjects if key_of(subject.tokens)]


def sentence(prose: Passage, inlines: Sequence[Inline], start: int, end: int) -> Sentence:
    """The one that has a formula between these places. `inlines` are all of the passage's."""
    first, last = sentence_start(prose, start), sentence_end(prose, end)
    near = inlines[bisect_left(inlines, (first,)) : bisect_left(inlines, (last,))]
    others = [each for each in near if not start <= each.start < end]
    formulas = [(prose.text[first : each.start], each.tree) for each in others]
    return Sentence(formulas, prose.text[end:last])


def explanation(prose: Passage) -> int:
    """The length of its first sentence, if that is a "where …" about the display above."""
    return len(re.split(r"\.\s", prose.text)[0]) if _EXPLAINS.match(prose.text) else 0


def references(text: str) -> list[str]:
    """The labels and tags of the equations that a text points to."""
    return ["".join(groups) for groups in _REFERENCE.findall(text)]
