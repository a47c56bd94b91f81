"""What the sentence that leads up to a formula says of its standing."""

from __future__ import annotations

import re
from enum import Flag, auto

from derive.paper import Passage

_CONTEXT = 200  # characters
_NO_WORDS = re.compile(r"(?<!\\)\$(?:[^$\\]|\\.)+\$|\]\([^()]*\)", re.DOTALL)
_FULL_STOP = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+(?=\S)")


class Cue(Flag):
    NONE = 0
    GIVEN = auto()  # it is set up, and is no result
    CONCLUDED = auto()
    DERIVED = auto()  # it is meant to follow from what came before
    ANOTHER = auto()  # it takes the place of an earlier one
    CASE = auto()  # it holds in one case among others
    GOAL = auto()  # it is yet to be shown, or is put in question
    CONSTRAINT = auto()  # it singles out some values, or rests on a property that is put in words
    ALIKE = auto()  # one name may stand for another
    LOOSE = auto()  # it leaves something out on purpose
    STATIONARY = auto()  # a derivative is set to zero


_WORDS = {
    Cue.GIVEN: r"let|assum\w+|suppos\w+|given an?|consider|where|with|defin\w+|denot\w+",
    Cue.CONCLUDED: r"then|thus|hence|therefore|so that|we have|it holds",
    Cue.DERIVED: r"thus|hence|therefore|so|recall\w*|\w*writ\w+|give[sn]|get|obtain\w*|yield\w*"
    r"|have|becomes?|simplif\w+|substitut\w+|plug\w+|appl\w+|using|follows?|finally|such that"
    r"|equivalent\w*|express\w+|result\w*|find|see|leads?|reduc\w+|combin\w+|arrive|again"
    r"|multiply\w*|divid(?:e|ing)|expand\w*|rearrang\w+|cancel\w*|subtract\w*|insert\w*|together"
    r"|i\.e|disappears?|vanish\w*",
    Cue.ANOTHER: r"instead|redefin\w+|second|(?:an)?other|alternative\w*|new|modif\w+|variant",
    Cue.CASE: r"if|iff|either|when|whenever|unless|case|e\.g|example|setting|taking|corresponds?"
    r"|under the|(?:for|at)(?=\W*$)",
    Cue.GOAL: r"(?:show|claim|prove|verify|check) that|(?:wish|want|need|must|aim)\w* (?:to )?"
    r"(?:show|prove)|whether|tests?|null|hypothes[ie]s|contradiction|(?:can)?not|wrong\w*|is it"
    r"|mistake\w*|might|tempt\w+|unlike",
    Cue.CONSTRAINT: r"solve|satisf\w+|boundary|condition|system|balanc\w+|independent"
    r"|uncorrelated|even|odd|\w*symmetric|negative|\w*commut\w+|zero|equal"
    r"|scalars?|numbers|one.dimension\w*|univariate|eigen\w+",
    Cue.ALIKE: r"i\.?i\.?d|identical\w*|same|stationar\w+|\w*symmetr\w+|exchang\w+|converge[ds]"
    r"|optim\w+|substitut\w+|replac\w+|plug\w*|renam\w+|relabel\w+|evaluat\w+|similar\w*",
    Cue.LOOSE: r"up to|ignor\w+|neglect\w*|drop\w*|omit\w*|discard\w*|absorb\w*|line to line"
    r"|to (?:first|second|leading).order|approximately|roughly",
    Cue.STATIONARY: r"set\w*|zero|\w+imi[sz]\w+|\w+imum|optim\w+|stationary|solv\w+|equat(?:e|ing)"
    r"|root|critical|estimat\w+",
}
_PATTERNS = {cue: re.compile(rf"\b(?:{words})\b", re.IGNORECASE) for cue, words in _WORDS.items()}


def sentence_start(prose: Passage, end: int) -> int:
    start = max(end - _CONTEXT, 0)
    return max((stop.end() for stop in _FULL_STOP.finditer(prose.text, start, end)), default=start)


def sentence_end(prose: Passage, start: int) -> int:
    stop = _FULL_STOP.search(prose.text, start, start + _CONTEXT)
    return stop.start() if stop else start + _CONTEXT


def cues(prose: Passage, end: int) -> Cue:
    """Those of the sentence up to here."""
    words = _NO_WORDS.sub("", prose.text[sentence_start(prose, end) : end])
    found = Cue(sum(cue.value for cue, pattern in _PATTERNS.items() if pattern.search(words)))
    is_closed = Cue.CONCLUDED in found or words.rstrip().endswith(".")
    return found & ~Cue.GIVEN if is_closed else found
