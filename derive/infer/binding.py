"""The parts of a formula, and which of its letters its own operators bind."""

from __future__ import annotations

from collections.abc import Iterator

from derive.infer.spelling import is_label, key_of
from derive.read.names.built_in import MOMENTS
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.syntax.terms import bound_letters
from derive.read.tokens.spelling import is_letter
from derive.read.tokens.vocabulary import GREEK


def with_exponents(tree: Node) -> Iterator[Node]:
    """Its nodes, and those of its exponents."""
    for node in tree.walk():
        yield node
        if node.sup and node.superscript and not is_label(node):
            yield from with_exponents(parse(node.source, node.sup))


def bound_by(node: Node) -> set[str]:
    """The letters that run in a sum, an optimum, a limit or an integral."""
    if node.kind is Syntax.INTEGRAL:
        return set(key_of(node.children[1].tokens)[:1])
    is_binder = node.kind is Syntax.OPERATOR and node.text not in (r"\nabla", r"\partial")
    return bound_letters(node.source, node.sub) if is_binder and node.sub else set()


def bound_in(tree: Node) -> set[str]:
    return {letter for node in tree.walk() for letter in bound_by(node)}


def free_letters(tree: Node) -> frozenset[str]:
    """Those on which its value may depend. A mean depends on its Greek parameters alone."""
    means = [node.part for node in tree.walk() if node.argument and node.word in MOMENTS]
    places = (i for i in tree.part if not any(i in mean for mean in means))
    texts = [*(tree.source.texts[i] for i in places), *GREEK.intersection(tree.tokens)]
    return frozenset(filter(is_letter, texts)) - bound_in(tree)
