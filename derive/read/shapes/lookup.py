"""Which declared name a written one is, and which of its scripts are then left over."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from derive.latex.names import SLOT
from derive.read.errors import ComplexError, ReadError, UnknownNameError
from derive.read.names.entries import Entry, Kind, Pattern
from derive.read.shapes.reader import Reader
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.written import Key, Written, items
from derive.read.tokens.source import letter_run
from derive.read.tokens.spelling import AT, bold, is_letter, upright, word_of
from derive.read.tokens.vocabulary import words
from derive.tree import ONE

_NOT_INDEXED = (r"\nabla", r"\partial", r"\int", AT, *map(upright, ("lim", "max", "min")))
NOT_COMPLEX = "Complex numbers are not supported. State the real and imaginary parts apart."
_IMAGINARY = words("i j")
_OF_COMPLEX = words(r"Re Im \Re \Im \imath \jmath conj")
_CODE = words("np numpy torch math scipy sympy jnp tf")
_LOOKALIKES = [(r"\epsilon", r"\varepsilon"), (r"\phi", r"\varphi"), (r"\theta", r"\vartheta")]


class Match(NamedTuple):
    """A declared name in a written one, and the scripts that are left over."""

    entry: Entry
    indices: list[range]
    sub: list[range]
    sup: range | None
    primes: int


def entry(p: Reader, key: Key) -> Entry | None:
    return p.local.get(key) or p.scope.exact(key) or p.indices.get(key)


def word(name: Node) -> str:
    """How a built-in name is listed: the letters of an upright word, or else its token."""
    return word_of(name.text) or name.text


def find(p: Reader, name: Node) -> Match | None:
    if name.kind is not Syntax.NAME:
        return None
    written = Written.of(name)
    base = written.base
    found = _match_before_a_power(p, written) or match(p, written)
    if not found and written.sub and bold(base) != base:
        found = match(p, written._replace(base=bold(base)))
        found = found if found and found.sub else None  # only entries may be plain
    if not found and len(letter := word_of(base)) == 1 and letter not in "deEHPIT":
        found = match(p, written._replace(base=letter))
    return found


def _match_before_a_power(p: Reader, written: Written) -> Match | None:
    r"""In `s^{*2}` and `x^{(i)\top}`, the superscript only starts with part of the name."""
    sup = written.sup
    if not sup or p.texts[sup.start] not in ("*", "(", "["):
        return None
    middle = p.source.partner.get(sup.start, sup.start) + 1
    found = match(p, written._replace(sup=range(sup.start, middle))) if middle < sup.stop else None
    return found._replace(sup=range(middle, sup.stop)) if found and not found.sup else None


def match(p: Reader, written: Written) -> Match | None:
    base, sub, sup, primes = written.key
    if not (sub or sup or primes):
        plain = entry(p, Key(base))
        return Match(plain, [], [], None, 0) if plain else None
    for own_sup, own_primes in _decorations(sup, primes):
        left_sup, left_primes = None if own_sup else written.sup, primes - own_primes
        if exact := entry(p, Key(base, sub, own_sup, own_primes)):
            _refuse_running_subscript(p, written, exact)
            return Match(exact, [], [], left_sup, left_primes)
        plain = entry(p, Key(base, "", own_sup, own_primes)) if sub else None
        is_bound_vector = plain and plain.kind is Kind.BOUND and not _is_scalar(p, plain)
        for family in () if is_bound_vector else p.scope.families(base):
            assert family.pattern
            fits = family.pattern.primes == own_primes and bool(family.pattern.sup) == bool(own_sup)
            if fits and (found := _member(p, written, family, family.pattern)):
                return found._replace(sup=left_sup, primes=left_primes)
        if plain and written.sub and sub != "KL" and not _is_scalar(p, plain):
            return Match(plain, [], [written.sub], left_sup, left_primes)
    return None


def _decorations(sup: str, primes: int) -> Iterator[tuple[str, int]]:
    """What of a superscript and primes may be part of the name, the most first."""
    if sup:
        yield sup, primes
    for count in range(primes, -1, -1):
        yield "", count


def _is_scalar(p: Reader, entry: Entry) -> bool:
    if entry.takes_arguments:
        return False
    shape = p.scope.shape_of(entry)
    return shape is not None and shape.is_scalar


def _refuse_running_subscript(p: Reader, written: Written, entry: Entry) -> None:
    index = p.local.get(Key(entry.key.sub)) if entry.kind is not Kind.BOUND else None
    if index and index.integer:
        name, letter = written.source.quote(written.part), entry.key.sub
        raise p.error(
            f"`{name}` is declared as one name, so it does not vary with {letter}."
            rf" To make it a family, add `\text{{ for }} {letter} = 1, \dots, n` to its line.",
            written.part,
        )


def _member(p: Reader, written: Written, entry: Entry, pattern: Pattern) -> Match | None:
    below, above = list[range](), list[range]()
    if pattern.sub:
        if not written.sub:
            return None
        count = len(pattern.sub)
        shape = None if entry.takes_arguments else entry.shape
        extra = 0 if shape is None else sum(size != ONE for size in shape)
        below = items(p.source, written.sub, (count, count + extra))
        if len(below) not in (count, count + extra):
            return None
    elif written.sub:
        below = [written.sub]
    if pattern.sup and (inside := written.sup):
        if pattern.brackets:
            if p.texts[inside[0]] + p.texts[inside[-1]] != pattern.brackets:
                return None
            inside = inside[1:-1]
        above = items(p.source, inside, (len(pattern.sup),)) if inside else []
        if len(above) != len(pattern.sup):
            return None
    pairs = [*zip(pattern.sub, below, strict=False), *zip(pattern.sup, above, strict=True)]
    if any(item not in (SLOT, written.flat(part)) for item, part in pairs):
        return None
    indices = [part for item, part in pairs if item == SLOT]
    return Match(entry, indices, below[len(pattern.sub) :], None, 0)


def is_in_a_script(p: Reader, letter: str, part: range) -> bool:
    return any(
        letter in p.texts[position + 1 : p.source.partner.get(position + 1, position + 1) + 1]
        for position in part
        if (p.texts[position] == "_" and p.texts[position - 1] not in _NOT_INDEXED)
        or p.texts[position : position + 3] == ["^", "{", "("]
    )


def not_declared(p: Reader, written: Written) -> ReadError:
    start, base = written.part.start, written.base
    letter = word_of(base) or base
    if letter in _OF_COMPLEX:
        return _of_complex(written, f"`{letter}` is not read. {NOT_COMPLEX}")
    if not is_letter(base.partition(" ")[0]) and not is_letter(base):
        return p.unexpected(start)
    while start and len(p.texts[start - 1]) == 1 and is_letter(p.texts[start - 1]):
        if p.source.tokens[start].gap:
            break
        start -= 1
    run = letter_run(p.source, start, len(p.texts))
    if run in _CODE and p.texts[start + len(run) : start + len(run) + 1] == ["."]:
        message = f"`{run}.` is code, not LaTeX. Write the formula as a paper would print it."
        return p.error(message, range(start, start + len(run)))
    name = written._replace(sup=None).latex
    twins = [bold(base), *(b if a == base else a for a, b in _LOOKALIKES if base in (a, b))]
    twins += [other for other in p.scope.bases if bold(other) == base]
    near = [entry for twin in (base, *twins) for entry in p.scope.bases.get(twin, ())]
    if near:
        known = near[0].lines[0].head.latex if near[0].lines else near[0].name
        mend = f"Did you mean `{known}`? If not, declare it in `given`."
    elif letter in _IMAGINARY and len(run) < 4 and not _is_indexed(p, written):
        mend = f"If it is an index, give it a range. {NOT_COMPLEX}"
        return _of_complex(written, f"`{name}` is not declared. {mend}")
    elif word_of(base):
        mend = "It is no built-in function either. Declare or define it in `given`."
    else:
        mend = "Declare it in `given`."
    if len(run) > 3:
        mend += f" The letters of `{run}` are read as a product."
    return UnknownNameError(f"`{name}` is not declared. {mend}", p.source.place(written.part))


def _of_complex(written: Written, message: str) -> ReadError:
    error = ComplexError(message, written.source.place(written.part))
    error.name = written.base
    return error


def _is_indexed(p: Reader, written: Written) -> bool:
    """Whether the letter has a subscript or stands in one, or counts as in `x^i` and `i!`."""
    letter, text = re.escape(written.base), "".join(p.texts)
    counts = re.search(rf"(?<!e)\^{letter}|{letter}!|\\binom", text)
    return bool(written.sub or counts) or is_in_a_script(p, written.base, p.source.whole)
