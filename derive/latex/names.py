"""Names as they are printed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count

from derive.tree import Expr, Op
from derive.tree.walk import SCOPES, bound_variables

SLOT = r"\cdot"  # where a family's index goes in its name
ROW, COLUMN = r"[\cdot]_{\cdot,:}", r"[\cdot]_{:,\cdot}"  # of a matrix, named like a family
ENTRYWISE_QUOTIENT, ENTRYWISE_POWER = r"\cdot \oslash \cdot", r"\cdot^{\odot \cdot}"
_SLOTS = re.compile(r"\\cdot(?![a-zA-Z])")
_SAFE = {
    "_": " _ ",
    r"\_": r"\text{-}",
    "*": r"\ast ",
    r"\{": r"\lbrace ",
    r"\}": r"\rbrace ",
    "<": r"\lt ",
    ">": r"\gt ",
    "|": r"\vert ",
    r"\|": r"\Vert ",
    "](": "] (",
}
_UNSAFE = re.compile("|".join(map(re.escape, sorted(_SAFE, key=len, reverse=True))))
_NAMED = (Op.SYMBOL, Op.SLICE, Op.APPLY, Op.DENSITY, Op.DEFINED)


@lru_cache(maxsize=1024)
def safe(text: str) -> str:
    """With no character that Markdown would take for its own."""
    return " ".join(_UNSAFE.sub(lambda found: _SAFE[found[0]], text).split()).replace(" }", "}")


def stem(name: str) -> str:
    return name.partition("#")[0]


def finite_set(first: Expr, last: Expr) -> str:
    """The name of the set that a range stands for. A size that was typed has a span."""
    is_size = last.op is Op.SYMBOL and last.name.startswith("|") and last.span is None
    return safe(last.name[1:-1]) if is_size and first.value == 1 else ""


def slots(name: str) -> int:
    return len(_SLOTS.findall(name))


def script(text: str) -> str:
    is_one_token = len(text) == 1 or re.fullmatch(r"\\[a-zA-Z]+", text)
    return text if is_one_token and text not in (r"\ast", "+") else f"{{{text}}}"


def indexed(name: str, indices: list[str]) -> str:
    """A member of a family, with the indices printed already."""
    if slots(name) == len(indices):
        waiting = iter(indices)
        return _SLOTS.sub(lambda _: next(waiting), safe(name))
    if not indices:
        return safe(re.sub(r"_\{\\cdot(,\\cdot)*\}", "", name))
    found = re.fullmatch(r"(.*?)('*(?:\^.*)?)", name)
    assert found
    return f"{safe(found[1])} _ {script(','.join(indices))}{safe(found[2])}"


def binds(node: Expr) -> tuple[tuple[Expr, ...], tuple[int, ...]]:
    """The variables that a node binds for a reader, and the arguments in which it does."""
    if node.op in (Op.TOTAL, Op.EXPECTATION_UNDER):
        return tuple(v for v in node.args[1].args if "#" in v.name), (0, 1, 2)
    return bound_variables(node), SCOPES.get(node.op, ())


def visible(node: Expr, known: dict[Expr, frozenset[str]]) -> frozenset[str]:
    """The free names that printing shows: those inside a definition stay hidden."""
    if node not in known:
        names = {node.name.removesuffix("()")} if node.op in _NAMED else set()
        if node.op in (Op.IDENTITY, Op.ONES, Op.ZEROS, Op.ARRAY):
            names |= node.shape.letters
        variables, scope = binds(node)
        own = {variable.name for variable in variables}
        for place, arg in enumerate(node.args):
            if node.op is not Op.DEFINED or place:
                names |= visible(arg, known) - own if place in scope else visible(arg, known)
        known[node] = frozenset(names)
    return known[node]


def unused(name: str, taken: Iterable[str]) -> str:
    """The bound name's own letter if that is free, and else one like it."""
    taken = set(taken)
    return next(letter for letter in _candidates(stem(name)) if letter not in taken)


def _candidates(letter: str) -> Iterator[str]:
    if re.match(r"[A-Za-z]($|[_^'])|\\", letter):
        yield letter
    yield from "ijklmrs" if letter in tuple("ijklmnrst") or len(letter) > 1 else "uvwsr"
    yield from "abcgh"
    yield from (f"i_{{{number}}}" for number in count(1))
