"""How a paper uses each name, and so which `given` lines are likely."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

from derive.read import ReadError
from derive.read.syntax.written import Written, read_written
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.source import Source, read_source
from derive.read.tokens.spelling import is_letter, word_of
from derive.read.tokens.vocabulary import RELATIONS
from derive.results import Place
from derive.tree import Property

_INDEX = re.compile(r"([ijklnst])(?:[+-]\d)?")
_TRANSPOSED = ("T", r"\top")
_COVARIANCE = re.compile(r"\\(?:Sigma|Psi)")
_CAPITAL = re.compile(r"(?:^|\{)\\?[A-Z](?:[a-z]*)\}*$")
_PROPERTY = re.compile("|".join(sorted(Property, key=len, reverse=True)).replace(" ", r"[\s-]+"))
_FUNCTION = re.compile(r"[fghFJL](?:$|_)|\\(?:ell|phi|mathrm|mathcal)")
_NEXT = re.compile(r"\(?[a-z]\+1\)?")
_CLAUSE = r"[^$.;,()]{0,60}"
_GUESSED, _STATED = "guessed from its use", "from the text"


@dataclass(frozen=True)
class Proposal:
    lines: tuple[str, ...]
    origin: str
    rank: int = 0  # declarations, then laws, then definitions
    equation: str = ""  # the display that it stands for


class Macros:
    def __init__(self, preambles: Iterable[str]) -> None:
        self.lines = dict.fromkeys(line for each in preambles for line in each.splitlines())

    def needed_by(self, texts: Iterable[str]) -> str:
        return "\n".join(self.lines)


class Usage:
    def __init__(self, equations: list[str], inlines: list[re.Match[str]], macros: Macros) -> None:
        self.macros = macros
        self.sources = {text: source for text in equations if (source := self._source(text))}
        self.ranges: dict[str, tuple[str, str]] = {}  # of each index that a sum runs over
        self.families: dict[str, str] = {}  # each one's index
        self.hints: dict[str, Counter[str]] = defaultdict(Counter)
        self.stated: dict[str, list[str]] = defaultdict(list)
        self.definitions: dict[str, Proposal] = {}
        for source in self.sources.values():
            self._note_indices(source)
        for inline in inlines:
            self._note_sentence(inline)
        for source in self.sources.values():
            self._note_definition(source)
            for written in _names(source):
                self.hints[self._name(written)].update(_hints(written))

    def telling(self, text: str) -> int:
        """How much an equation shows of its shapes."""
        source = self.sources.get(text)
        hints = [hint for written in _names(source) for hint in _hints(written)] if source else []
        return sum(hint in ("array", "square") for hint in hints)

    def is_update(self, text: str) -> bool:
        """`x_{t+1} = …` says how to go on. It is no identity, and would only be refuted."""
        source = self.sources.get(text)
        if not source or not source.texts or not is_letter(source.texts[0]):
            return False
        head = next(_names(source), None)
        if not head or source.texts[head.part.stop : head.part.stop + 1] != ["="]:
            return False
        steps = any(_NEXT.fullmatch(head.flat(script)) for script in (head.sub, head.sup))
        return steps and self._name(head) not in self.definitions

    def name_at(self, place: Place) -> str | None:
        source = self._source(place.text)
        for written in _names(source) if source else ():
            span = written.source.span(written.part)
            if span.start < place.end and span.start >= place.start:
                return self._name(written)
        return None

    def proposals(self, name: str, chosen: Iterable[Proposal]) -> Iterator[Proposal]:
        """The likeliest first."""
        index = self.families.get(name, "")
        head, members = (f"{name}_{index}", self._members(name, index)) if index else (name, "")
        if name in self.definitions:
            yield self.definitions[name]
        stated = tuple(f"{head} {rest}{members}" for rest in dict.fromkeys(self.stated[name]))
        if stated:
            yield Proposal(stated, _STATED, rank=any(r"\sim" in line for line in stated))
        letters = re.findall(r"[{^ ]([A-Za-z])(?=[} ]|$)", " ".join(self._shapes(chosen)))
        for rest in self._guesses(name, list(dict.fromkeys(letters))[:3] or [self._spare()]):
            bounds = [line for line in stated if r"\in" not in line]
            yield Proposal((f"{head} {rest}{members}", *bounds), _GUESSED)

    def _shapes(self, chosen: Iterable[Proposal]) -> Iterator[str]:
        lines = [line for each in chosen for line in each.lines]
        for line in (*lines, *(rest for stated in self.stated.values() for rest in stated)):
            yield from re.findall(r"\\in.*?(\^(?:\{[^{}]*\}|.))", line)[:1]

    def _spare(self) -> str:
        """A letter for a dimension: one that the paper uses as a number at most."""
        taken = {*self.ranges, *(last for _, last in self.ranges.values())}
        free = [letter for letter in "dnpmq" if letter not in taken and letter not in self.hints]
        return next(iter(free), "D")

    def _guesses(self, name: str, sizes: list[str]) -> list[str]:
        hints, real = self.hints[name], r"\in \mathbb{R}"
        vectors = [f"{real}^{size}" for size in sizes]
        shapes = sorted(product(sizes, sizes), key=lambda shape: shape[0] != shape[1])
        definite = r" \text{ positive definite}" if _COVARIANCE.search(name) else ""
        matrices = [rf"{real}^{{{a} \times {b}}}{definite * (a == b)}" for a, b in shapes]
        scalars = [r"\in (0, \infty)" if name == r"\sigma" else real]
        if any(name == last for _, last in self.ranges.values()):
            return [r"\in \mathbb{N}"]
        if hints["call"] and not hints["plain"] and _FUNCTION.match(name):
            spaces = [r"\mathbb{R}", rf"\mathbb{{R}}^{sizes[0]}"]
            return [rf": {a} \to {b}" for b in spaces for a in spaces]
        if name in ("p", "q") and hints["call"]:
            return []  # which density it is, only the user can say
        is_capital, is_array = (
            _CAPITAL.search(name),
            hints["array"] or "bold" in name or "bf" in name,
        )
        if hints["square"] or (is_capital and (is_array or not hints["scalar"])):
            return matrices + scalars + vectors
        if is_array:
            return vectors + matrices + scalars
        return scalars + vectors + matrices

    def _members(self, name: str, index: str) -> str:
        first, last = self.ranges.get(index, ("1", "T" if index == "t" else "N"))
        first = "0" if first == "0" or self.hints[name]["from zero"] else "1"
        return rf" \text{{ for }} {index} = {first}, \dots, {last}"

    def _source(self, text: str) -> Source | None:
        try:
            return read_source(text, self.macros.needed_by([text]))
        except ReadError:
            return None

    def _name(self, written: Written) -> str:
        """Without indices, powers and transposes."""
        sub = written.flat(written.sub)
        is_entry = bool(re.fullmatch(r"[ijkl],?[ijkl]", sub) or _INDEX.fullmatch(sub))
        is_member = written.base in self.families and (sub.isdigit() or sub in ("T", "N"))
        keeps_sup = written.flat(written.sup) in ("*", r"\star", r"\ast")
        kept = written._replace(
            sub=None if is_entry or is_member else written.sub,
            sup=written.sup if keeps_sup else None,
        )
        return kept.latex

    def _note_indices(self, source: Source) -> None:
        flat = "".join(source.texts)
        for index, first, last in re.findall(r"(?:sum|prod)_\{(\w)=(\d)\}\^\{?([A-Za-z])", flat):
            self.ranges.setdefault(index, (first, last))
        for written in _names(source):
            if (index := _INDEX.fullmatch(written.flat(written.sub))) and written.base != "I":
                self.families.setdefault(written.base, index[1])

    def _note_sentence(self, inline: re.Match[str]) -> None:
        """`Let $x, y \\in \\mathbb{R}^n$`, `a symmetric $A \\in …$`, `$z \\sim …$`, `$a > 0$`."""
        text, (start, end) = inline.string, inline.span(1)
        source = self._source(" ".join(text[start:end].split()))
        relations = source.find(source.whole, {*RELATIONS, r"\in", r"\sim"}) if source else []
        if not source or len(relations) != 1:
            return
        at = relations[0]
        rest = source.text[source.tokens[at].start :].rstrip(",.")
        if source.texts[at] == r"\in":
            before = re.search(f"{_CLAUSE}$", text[max(start - 61, 0) : start - 1])
            after = re.compile(rf"\s*(?:is|be|are)\b{_CLAUSE}").match(text, end + 1)
            words = _PROPERTY.findall(" ".join(m[0] for m in (before, after) if m))
            if words and r"\times" in rest:
                words = [re.sub(r"(?<!skew)[\s-]+", " ", word) for word in words]
                rest += rf" \text{{ {', '.join(words)}}}"
        elif source.texts[at] != r"\sim" and source.texts[at:] not in ([">", "0"], [r"\ge", "0"]):
            return
        for part in source.split(range(at), ","):
            for written in _names(source):
                if written.part == part and written.flat(written.sup) in ("", "2", "*"):
                    known = self.stated[self._name(written)]
                    known += [] if any(line[:4] == rest[:4] for line in known) else [rest]

    def _note_definition(self, source: Source) -> None:
        """Papers define with `=`: a name alone on the left, where it first appears, is taken so."""
        relations = source.find(source.whole, {*RELATIONS, ":="})
        if not relations or not is_letter(source.texts[0]):
            return
        at, head = relations[0], next(_names(source), None)
        if not head or head.part.stop > at:
            return
        name = self._name(head)
        is_call = source.texts[head.part.stop] == "(" and source.partner[head.part.stop] == at - 1
        if source.texts[at] == ":=":
            self.definitions.setdefault(name, Proposal((source.text,), _STATED, 2))
            return
        is_new = name not in self.hints and all(
            self._name(other) != name for other in _names(source) if other.part.start
        )
        is_alone = (head.part.stop == at or is_call) and head.latex.startswith(name)
        is_alone &= "^" not in head.latex.removeprefix(name) and name not in ("p", "q")
        if source.texts[at] == "=" and is_new and is_alone:
            equals = source.tokens[at]
            end = source.tokens[relations[1]].start if relations[1:] else None
            line = f"{source.text[: equals.start]}:={source.text[equals.end : end]}"
            line = re.sub(r"(?:[\s&]|\\\\)+", " ", line).strip() if "begin" not in line else line
            if index := self.families.get(name):
                line += self._members(name, index)
            equation = "" if end else source.text
            self.definitions[name] = Proposal((line,), "taken as a definition", 2, equation)


def _names(source: Source) -> Iterator[Written]:
    for position, text in enumerate(source.texts):
        if is_letter(text):
            try:
                yield read_written(Cursor(source, range(position, len(source.texts))))
            except ReadError:
                continue


def _hints(written: Written) -> Iterator[str]:
    texts, part = written.source.texts, written.part
    before = texts[max(part.start - 2, 0) : part.start]
    after, power = texts[part.stop : part.stop + 1], written.flat(written.sup)
    yield "call" if after == ["("] else "plain"
    if written.flat(written.sub) == "0":
        yield "from zero"
    if power in _TRANSPOSED or {r"\|", r"\lVert"} & {*before[-1:]} or before[-1:] == [r"\top"]:
        yield "array"
    if before in ([r"\nabla", "_"], [r"\top", "}"]):
        yield "array"
    is_measured = after == [")"] and any(word_of(text).lower() in ("det", "tr") for text in before)
    if (power == "-1" and _CAPITAL.search(written.base)) or is_measured:
        yield "square"
    if power.isdigit() or "^" in before[-1:] or (before == ["}", "{"] and after == ["}"]):
        yield "scalar"
