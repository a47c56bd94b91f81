"""What a paper says and shows of its names, and which of that holds at each place."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from derive.infer import survey
from derive.infer.spelling import Key, names_in
from derive.infer.usage import Fact, Usage, base_of
from derive.paper import Equation, Paper, Passage, Section
from derive.read.syntax.nodes import Node
from derive.review import prose
from derive.review.misfits import Misfits
from derive.review.prose import tree_of
from derive.review.step import TRANSPOSE

_SHAPES = ("shape", "array", "scalar", "random")
_RECENT = 12  # descriptions of one name
_DEEPEST_SCOPE = 2  # a deeper heading starts no new scope


class Description(NamedTuple):
    position: int  # of its passage
    section: int
    fact: Fact
    place: str


class Descriptions:
    """Each formula of the paper is parsed here, once."""

    def __init__(self, paper: Paper) -> None:
        self.passages = [part for part in paper.parts if isinstance(part, Passage)]
        equations = [part for part in self.passages if isinstance(part, Equation)]
        self.trees = {id(part): tree_of(part.text, part.macros) for part in equations}
        others = (part for part in self.passages if not isinstance(part, Equation))
        self.inlines = {id(part): list(prose.inlines(part)) for part in others}
        trees = [tree for tree in self.trees.values() if isinstance(tree, Node)]
        trees += [inline.tree for each in self.inlines.values() for inline in each]
        levels = (isinstance(p, Section) and p.level <= _DEEPEST_SCOPE for p in paper.parts)
        numbers = zip(paper.parts, accumulate(levels, initial=0), strict=False)
        self._sections = [number for part, number in numbers if isinstance(part, Passage)]
        self._by_stem: dict[str, list[Description]] = {}
        for each in self._descriptions():
            self._by_stem.setdefault(each.fact.stem, []).append(each)
        said = [each.fact for found in self._by_stem.values() for each in found]
        spelling = survey.spelling_of(trees)
        made = [survey.with_calls(tree, spelling) for tree in trees]
        self.usage = survey.gathered(spelling, made, said)
        self._mentions = Counter(
            name for t in trees for name in names_in(t.source.texts).elements()
        )
        self.misfits = Misfits(made, said)
        self.transpose = _usual_transpose(trees)

    def at(
        self, position: int, words: Collection[str], declared: Sequence[Fact]
    ) -> tuple[Usage, dict[str, str]]:
        """What bears on these words here, and where each name was described.

        A name means what the latest section to describe it says. A directive wins over all else.
        """
        usage, overruled = self.usage.about(words), {base_of(fact.stem) for fact in declared}
        kept = [fact for fact in usage.facts if base_of(fact.stem) not in overruled]
        stems = dict.fromkeys(fact.stem for fact in kept if fact.is_stated)
        found = [each for stem in stems for each in self._in_force(stem, position)]
        facts = (*(f for f in kept if not f.is_stated), *(each.fact for each in found), *declared)
        has_arrays = usage.has_arrays or any(fact.sizes for fact in declared)
        usage = replace(usage, facts=tuple(dict.fromkeys(facts)), has_arrays=has_arrays)
        return usage, {each.fact.stem: each.place for each in found}

    def strays(self, relation: Node) -> tuple[Key, ...]:
        """The names that stand in one of its members, and nowhere else in the paper."""
        counts = (pair for member in relation.children for pair in names_in(member.tokens).items())
        return tuple(name for name, count in counts if self._mentions[name] == count)

    def _in_force(self, stem: str, position: int) -> list[Description]:
        found = self._by_stem[stem]
        here = self._sections[position], position + 1  # a "where …" may follow
        end = bisect_right(found, here, key=lambda each: (each.section, each.position))
        if not end:
            return [each for each in found[:_RECENT] if each.fact.says in _SHAPES]
        section = found[end - 1].section
        return [each for each in found[max(end - _RECENT, 0) : end] if each.section == section]

    def _descriptions(self) -> Iterator[Description]:
        for position, (part, section) in enumerate(zip(self.passages, self._sections, strict=True)):
            if isinstance(tree := self.trees.get(id(part)), Node):
                for fact in survey.stated(tree):
                    yield Description(position, section, fact, place(part))
            for inline in (inlines := self.inlines.get(id(part), [])):
                for fact in prose.facts(part, inline, inlines):
                    yield Description(position, section, fact, place(part, inline.start))


def place(passage: Passage, offset: int = 0) -> str:
    return f"{passage.file.as_posix()}:{passage.line_at(offset)}"


def _usual_transpose(trees: Sequence[Node]) -> str:
    nodes = (node for tree in trees for node in tree.walk() if node.is_transposed)
    spellings = Counter(node.source.quote(node.superscript) for node in nodes if node.superscript)
    return next((text for text, _ in spellings.most_common() if "_" not in text), TRANSPOSE)
