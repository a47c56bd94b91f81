"""What else may be random in a mean, though it also stands outside it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from derive.infer.atoms import Atom
from derive.infer.binding import with_exponents
from derive.infer.densities import is_density
from derive.infer.lowering import Lowering
from derive.infer.spelling import NOISE, key_of, printed, script, unraised
from derive.read.syntax.nodes import Node, Syntax

_VARIABLES = re.compile(r"^[^|]*(?=\\sim)|(?<=\()[^|;)]+")  # as in `z \sim q` or `q(z | x)`
_LETTER = re.compile(r"\\[a-zA-Z]+(?:\{\\?[a-zA-Z]+\})?|[a-zA-Z]")
_ACCENT = re.compile(r"\\(?:bar|tilde)\{(.+)\}")
_CAPITALS = frozenset("UVWXYZ")  # random variables, in a paper without matrices
_PARAMETERS = frozenset((r"\theta", r"\phi", r"\mu", "t", "n"))  # that may index a law


def letters_of(law: str) -> list[str]:
    return _LETTER.findall(law)


def variables_of(law: str) -> set[str]:
    """The letters of those that it names."""
    found = _VARIABLES.search(law)
    return set(letters_of(found[0])) if found and "|" not in law[: found.start()] else set()


def suspects(low: Lowering, law: str, inside: Mapping[str, Atom], random: set[str]) -> set[str]:
    """Of the atoms in the means under this law. `random` has the texts of those that surely are."""
    nodes = {atom.text: atom.node for atom in inside.values() if atom.node and not atom.is_hidden}
    name, _, condition = law.partition("|")
    if letters := variables_of(law) or set(_arguments(low, name)):
        return {text for text, node in nodes.items() if letters & {*_letters(low, node)}}
    held = {_bare(item.partition("=")[0]) for item in re.split("[,|]", condition)}
    sure = [node for text, node in nodes.items() if text in random]
    letters = set(letters_of(name)) - _PARAMETERS
    letters.update(node.text for node in sure if node.kind is Syntax.NAME)
    if name:  # nothing says which of their arguments the law is of
        letters.update(letter for node in sure for letter in _letters(low, node))

    def may_vary(part: Node) -> bool:
        is_capital = part.text in _CAPITALS or (part.text.isupper() and bool(part.sub))
        own = [*_letters(low, part)]
        is_usual = is_capital and not low.usage.has_arrays
        is_usual |= any(text.startswith(r"\hat") or NOISE.search(text) for text in own)
        return (is_usual or bool(letters & {*own})) and _bare(printed(unraised(part))) not in held

    return {
        text
        for text, node in nodes.items()
        if any(map(may_vary, _names(node))) and (name or not is_density(node))
    }


def _arguments(low: Lowering, name: str) -> Iterator[str]:
    """The variables of the density that goes by this name in the statement."""
    for node in low.statement.walk():
        if is_density(node) and name in (node.head.text, "".join(key_of(node.head.tokens))):
            yield from (part.text for part in _names(node.content.split(r"\mid", ";")[0]))


def _names(node: Node) -> Iterator[Node]:
    heads = {id(part.head) for part in node.walk() if part.argument}
    return (n for n in with_exponents(node) if n.kind is Syntax.NAME and id(n) not in heads)


def _letters(low: Lowering, node: Node) -> Iterator[str]:
    """Those of its names, and of what the text has set them equal to."""
    for name in _names(node):
        yield _ACCENT.sub(r"\1", name.text)
        yield from low.wary.letters_behind(unraised(name)) if low.wary else ()


def _bare(text: str) -> str:
    return re.sub(r"[\s{}]", "", text)


def moves_a_law(low: Lowering, law: str, variable: Node) -> bool:
    """Whether the variable of a derivative may be a parameter of the law."""
    letters = letters_of(law)
    heads = (node.head for node in low.statement.walk() if node.argument)
    letters += [text for head in heads if head.text in letters for text in script(head, head.sub)]
    return variable.text in letters or (
        low.wary is not None and variable.text in low.wary.parameters
    )
