"""The names that a formula uses and that a `given` line would have to declare."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from derive.infer.spelling import (
    IDENTITIES,
    ONES,
    has_transpose,
    is_label,
    is_pseudoinverse,
    key_of,
    printed,
    script,
)
from derive.infer.usage import Usage
from derive.read.names.application import resolved
from derive.read.names.built_in import MOMENTS, SPELLINGS
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.syntax.terms import bound_letters
from derive.read.tokens.spelling import is_letter, word_of
from derive.read.tokens.vocabulary import GREEK, NUMBER_SETS
from derive.tree.laws import SURE_SPELLINGS as LAWS

_SETS = [name for name in NUMBER_SETS if len(name) > 1]
_BUILT_IN = ("e", r"\mathrm{e}", r"\pi", r"\mathbf{0}", *IDENTITIES, *ONES, *_SETS)
_WORDS = ("const", "const.", "constant", "KL", "O", "Pr", "max", "min", r"\mathcal{O}")
_LOCAL = (r"\sum", r"\prod", "lim")

Bound = Mapping[str, Node]  # each running letter, with its operator


class Mention(NamedTuple):
    node: Node  # a NAME or a CALL
    bound: Bound
    is_count: bool = False  # it stands in the range of an index
    density: str = ""  # the density of which it is an argument


def mentions(node: Node, usage: Usage, bound: Bound) -> Iterator[Mention]:
    def within(part: range | None, bound: Bound = bound) -> Iterator[Mention]:
        return (
            mentions(resolved(parse(node.source, part), usage), usage, bound) if part else iter(())
        )

    if node.kind in (Syntax.NAME, Syntax.SCRIPTS) and not is_label(node):
        is_mark = has_transpose(node) or is_pseudoinverse(node)
        yield from within(None if is_mark else node.sup)
    if node.kind is Syntax.NAME:
        if is_letter(node.text.partition(" ")[0]) and not _is_known(node, usage, bound):
            yield Mention(node, bound)
    elif node.kind is Syntax.CALL:
        yield from _in_call(node, usage, bound)
    elif node.kind is Syntax.OPERATOR and node.text in _LOCAL:
        letters = bound_letters(node.source, node.sub) if node.sub else _unbound_index(node, bound)
        inner = {**bound, **dict.fromkeys(letters, node)}
        for each in (*within(node.sub, inner), *within(node.sup, inner)):
            yield each._replace(is_count=node.text != "lim")
        yield from mentions(node.inside, usage, inner)
    elif node.kind is Syntax.INTEGRAL and node.sub and node.sup and node.children[1].part:
        yield from (*within(node.sub), *within(node.sup))
        yield from mentions(node.inside, usage, {**bound, node.children[1].tokens[0]: node})
    elif node.kind is not Syntax.WORDS:
        yield from within(node.sub if node.kind is Syntax.OPERATOR else None)
        for child in node.children:
            yield from mentions(child, usage, bound)


def _is_known(name: Node, usage: Usage, bound: Bound) -> bool:
    if name.text in _BUILT_IN:
        is_member = name.sub and name.text in ("e", r"\pi")
        return "shape" not in usage.of(name.text) and not is_member
    is_delta = name.text == r"\delta" and len([t for t in script(name, name.sub) if t != ","]) == 2
    is_word = word_of(name.text) in _WORDS
    return (name.text in bound and not name.sub) or usage.is_operator(name) or is_delta or is_word


def _in_call(call: Node, usage: Usage, bound: Bound) -> Iterator[Mention]:
    head, argument = call.children
    word, inner = head.word, list(mentions(argument, usage, bound))
    is_law = word in LAWS and ("," in argument.tokens or len(word) > 1)
    is_of_law = any(each.density for each in inner) or not LAWS.keys().isdisjoint(
        key_of(argument.tokens)
    )
    is_entropy = (word == "H" and is_of_law) or "KL" in "".join(key_of(head.tokens))
    is_built_in = word in SPELLINGS or word in _WORDS or (word in MOMENTS and word != "V")
    if head.kind is not Syntax.NAME:
        yield from mentions(head, usage, bound)
    elif word in ("p", "q"):
        # A sum with no range runs over a declared variable.
        ranged = {k: total for k, total in bound.items() if script(total, total.sub) != (k,)}
        name, inner = printed(head.tokens), list(mentions(argument, usage, ranged))
        inner = [each._replace(density=each.density or name) for each in inner]
        inner += [Mention(n, bound) for n in _in_subscript(head, usage) if n.text in GREEK]
    elif word in MOMENTS and head.sub:  # the density that a mean is under
        laws = (node for node in _in_subscript(head, usage) if node.word in ("p", "q"))
        inner += [each for law in laws if law.argument for each in _in_call(law, usage, bound)]
    elif not (is_built_in or is_law or is_entropy or word == "P"):
        yield Mention(call, bound)
    yield from inner


def _in_subscript(name: Node, usage: Usage) -> Iterator[Node]:
    return resolved(parse(name.source, name.sub), usage).walk() if name.sub else iter(())


def _unbound_index(operator: Node, bound: Bound) -> set[str]:
    letters = {text for node in operator.inside.walk() for text in script(node, node.sub)}
    return (letters & {*"ijklmnt"}) - bound.keys()
