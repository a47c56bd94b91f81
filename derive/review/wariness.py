"""A link read again without presumptions, and what it needs if it no longer holds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from derive.infer.atoms import Atom
from derive.infer.binding import bound_in, free_letters
from derive.infer.doubts import Doubts, family_of
from derive.infer.model import Assuming
from derive.infer.origins import reals
from derive.infer.spelling import (
    CAPITAL,
    NOISE,
    ORDERS,
    Key,
    in_subscripts,
    key_of,
    printed,
    stem,
    unbold,
    unraised,
)
from derive.infer.usage import Usage, base_of
from derive.read.syntax.nodes import Node, Syntax
from derive.read.tokens.spelling import word_of
from derive.review.constancy import LOOSE
from derive.review.drafts import Draft
from derive.review.readings import MOST_SHAPES, Reading, Style
from derive.review.rules import tree_of_side
from derive.review.screening import Screen
from derive.review.step import Premise
from derive.tree import ONE, Size

_OF_REALS = {"|", r"\|", "log", r"\sqrt", "<", ">", r"\le", r"\ge"}
_VAGUE = {*LOOSE, *ORDERS, r"\dots"}


def warily(reading: Reading, premises: Sequence[Premise]) -> tuple[Reading, list[str]]:
    """The reading to prove, and the lines that it needs and the text was not seen to say."""
    doubts = _doubts(premises, reading.draft.usage)
    outline = reading.style.outline(reading.draft, doubts)
    models = reading.style.models(outline, MOST_SHAPES) if outline and doubts.lines else ()
    if model := next((each for each in models if Screen().holds(each)), None):
        reading = reading._replace(model=model)
    lines = [*(() if model else doubts.lines), *_of_premises(reading.draft, doubts)]
    return reading, [*lines, *_narrowing(reading)]


def _of_premises(draft: Draft, doubts: Doubts) -> Iterator[str]:
    for premise in filter(None, (*draft.premises, draft.hypothesis)):
        yield from filter(None, [premise.condition])
        if premise.is_instance:
            left, right = (tree_of_side(s, draft.usage) for s in (premise.left, premise.right))
            for letter in sorted(free_letters(right) - free_letters(left)):
                if moved := doubts.letters_behind([letter]) & free_letters(left):
                    yield rf"{letter} \text{{ does not vary with }} {min(moved)}"
    vague = [p for p in draft.premises if _VAGUE & {*key_of(t.text for t in p.right)}]
    if len(vague) > 1:
        yield r"\text{what these equations leave out is the same}"


def _doubts(premises: Sequence[Premise], usage: Usage) -> Doubts:
    depends, redefined, parameters = dict[Key, frozenset[str]](), set[str](), set[str]()
    for premise in reversed(premises):  # from the earliest, so that each may build on those
        left, right = (tree_of_side(side, usage) for side in (premise.left, premise.right))
        name = left.inside if left.kind is Syntax.DERIVATIVE else left.head
        letters = free_letters(right)
        parameters.update(letters if premise.sign == r"\sim" else ())
        if premise.sign != "=" or name.kind is not Syntax.NAME:
            continue
        if right.is_bracket and right.unbracketed.text == ",":  # its components
            depends |= {
                family_of(n.tokens): frozenset([unbold(name.text)])
                for n in right.unbracketed.children
            }
        if name is not left:  # a function, or what has a derivative
            arguments = free_letters(left.children[1]) if left.children[1:] else frozenset()
            is_formula = bool(left.argument) and arguments <= letters and _is_elementary(right)
            is_formula &= name.text not in letters
            redefined.update([name.text] * (is_formula and bool(arguments)))
            letters = arguments
        else:
            redefined.add(stem(name))
        if noise := frozenset(filter(NOISE.search, letters)):
            letters = noise  # data do not vary with a model of them
        inherited = (depends.get(family_of([letter]), ()) for letter in letters)
        depends[family_of(unraised(name))] = frozenset(map(unbold, letters)).union(*inherited)
    return Doubts(depends, redefined, parameters)


def _is_elementary(formula: Node) -> bool:
    kinds = {node.kind for node in formula.walk()}
    return not bound_in(formula) and kinds.isdisjoint((Syntax.DERIVATIVE, Syntax.FACTORIAL))


def _narrowing(reading: Reading) -> Iterator[str]:
    """What the reading needs of its names, where the document shows nothing either way."""
    model, draft = reading.model, reading.draft
    if reading.is_strained:
        yield printed(draft.source.texts) + r" \text{ is meant}"
    yield from (rf"{text} \text{{ constant}}" for text in model.constants)
    atoms = model.shaping.atoms.by_name
    yield from (rf"{atoms[name].text} \in \mathbb{{R}}" for name in model.shaping.demoted)
    unreal = (atom for atom in model.atoms if _may_be_complex(atom, draft))
    yield from (rf"{atom.text} \text{{ real}}" for atom in unreal)
    yield from _against_stated_sizes(reading)
    yield from _narrowed_capitals(reading)


def _may_be_complex(atom: Atom, draft: Draft) -> bool:
    """Whether it was said to be, or may be the imaginary unit where that would matter."""
    key = key_of(draft.source.texts)
    indices = {key[position] for position, is_below in in_subscripts(key) if is_below}
    letter = word_of(atom.text) or atom.text
    is_unit = letter in ("i", "j") and letter not in indices and not atom.is_count
    return "unreal" in draft.usage.of(atom.stem) or (is_unit and not _OF_REALS.isdisjoint(key))


def _against_stated_sizes(reading: Reading) -> Iterator[str]:
    for atom in (atom for atom in reading.model.atoms if atom.stem == atom.text):
        stated, shape = (
            reading.draft.usage.of(atom.stem).get("shape"),
            reading.model.shaping.shape(atom.name),
        )
        if stated and all(len(size) == 1 and size.isalpha() for size in stated.sizes):
            sizes = [*map(Size.of, stated.sizes), ONE, ONE][:2]
            yield from [rf"{atom.text} \in {reals(shape)}"] * (list(shape) != sizes)


def _narrowed_capitals(reading: Reading) -> Iterator[str]:
    """The capitals that it takes for scalars or vectors, if it fails where they are matrices."""
    model, draft = reading.model, reading.draft
    capitals = (
        atom
        for atom in model.atoms
        if CAPITAL.search(base_of(atom.stem) if draft.usage.has_arrays else atom.stem)
    )
    shapes = {atom.text: model.shaping.shape(atom.name) for atom in capitals}
    narrow = {text: shape for text, shape in shapes.items() if ONE in shape}
    general = replace(draft, usage=replace(draft.usage, has_arrays=True))
    outline = general.outline(reading.style.depth) if narrow else None
    for wider in Style().models(outline) if outline else ():
        widened = [
            atom.text
            for atom in wider.atoms
            if atom.text in narrow
            and wider.shaping.shape(atom.name).count(ONE) < narrow[atom.text].count(ONE)
        ]
        if widened and Screen().holds(wider, Assuming.NOTHING) is False:
            yield from (rf"{text} \in {reals(narrow[text])}" for text in widened)
