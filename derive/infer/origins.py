"""A reading as lines such as `x \\in \\mathbb{R}^n`, each with where it came from."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations, permutations, product
from typing import NamedTuple

from derive.infer.atoms import Atom
from derive.infer.model import Assuming, Model
from derive.infer.usage import Usage
from derive.latex import latex
from derive.results import Basis, Origin
from derive.tree import ONE, Property, Shape, Size, build

_BY_USE = {"array", "square", "rectangular", "scalar", "random"}

_USUAL_SIZE = re.compile(r"([dkmnprDKMN]) \\in \\mathbb\{[RN]\}")
_SHAPE = re.compile(r"(?<=\\mathbb\{R\}\^\{)[^{}]+(?=\})")


class Line(NamedTuple):
    text: str
    origin: Origin


def reading_lines(model: Model) -> list[Line]:
    """What the model takes each name, and each part that it leaves unread, to be."""
    lines: dict[str, Line] = {}
    for atom in model.atoms:
        if not atom.is_hidden:
            line = _declaration(atom, model)
            lines.setdefault(atom.text, line)
    return list(lines.values())


def added_by(model: Model, assuming: Assuming) -> Iterator[str]:
    """The lines that these assumptions add to what the document says."""
    for atom in model.atoms:
        if atom.is_hidden or atom.is_count or atom.arity:
            continue
        if model.is_positive(atom, assuming) != model.is_positive(atom, Assuming.NOTHING):
            yield f"{atom.text} > 0"
        if added := model.properties(atom, assuming) - model.properties(atom, Assuming.NOTHING):
            yield atom.text + in_words(added)


def _declaration(atom: Atom, model: Model) -> Line:
    shape, usage = model.shaping.shape(atom.name), model.shaping.usage
    is_positive = model.is_positive(atom, Assuming.NOTHING)
    space = r"\mathbb{N}" if atom.is_count else reals(shape, is_positive=is_positive)
    words = [*model.properties(atom, Assuming.NOTHING), *["random"] * atom.is_random]
    is_forced = atom.is_count or atom.is_random or not shape.is_scalar
    return Line(
        rf"{atom.text} \in {space}{in_words(words)}", origin_of(atom.stem, usage, is_forced)
    )


def origin_of(stem: str, usage: Usage, is_forced: bool) -> Origin:
    facts = usage.of(stem)
    if any(fact.is_stated for fact in facts.values()):
        return Origin(Basis.STATED, stem)
    return Origin(Basis.USE if is_forced or facts.keys() & _BY_USE else Basis.CONVENTION)


def reals(shape: Shape, *, is_positive: bool = False) -> str:
    if shape.is_scalar:
        return r"\mathbb{R}_{>0}" if is_positive else r"\mathbb{R}"
    sizes = [shape.rows] if shape.columns == ONE else [shape.rows, shape.columns]
    return r"\mathbb{R}^{" + r" \times ".join(map(_size, sizes)) + "}"


def _size(size: Size) -> str:
    return latex(build.size(size)).replace(" _ ", "_")


def in_words(properties: Collection[str]) -> str:
    words = [word for word in (*Property, "random") if word in properties]
    return rf" \text{{ {', '.join(words)}}}" if words else ""


def with_names_as_sizes(lines: Sequence[Line]) -> Iterator[list[Line]]:
    r"""The `n` of `\det(c A) = c^n \det A` is a number by its use, but may well be a size."""
    numbers = {found[1]: line for line in lines if (found := _USUAL_SIZE.fullmatch(line.text))}
    shapes = (shape for line in lines for shape in _SHAPE.findall(line.text))
    sizes = dict.fromkeys(size for shape in shapes for size in shape.split(r" \times "))
    for count in range(1, len(numbers) + 1):
        for names, old in product(combinations(numbers, count), permutations(sizes, count)):
            new, gone = dict(zip(old, names, strict=True)), [numbers[name] for name in names]
            yield [_resized(line, new) for line in lines if line not in gone]


def _resized(line: Line, new: Mapping[str, str]) -> Line:
    def renamed(shape: re.Match[str]) -> str:
        return r" \times ".join(new.get(size, size) for size in shape[0].split(r" \times "))

    return line._replace(text=_SHAPE.sub(renamed, line.text))
