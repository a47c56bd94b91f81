"""The other ways in which a person might read a statement, each as the brackets that say so."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from enum import IntEnum, auto
from itertools import pairwise, takewhile
from typing import NamedTuple

from derive.read.syntax import edits
from derive.read.syntax.edits import Edit
from derive.read.syntax.lists import double_bounds, is_shared
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.terms import JOINTS, bound_letters
from derive.read.tokens.lexer import THIN
from derive.read.tokens.source import Source
from derive.read.tokens.spelling import word_of
from derive.read.tokens.vocabulary import PLAIN_WORDS, words

_TRIGONOMETRIC = words("sin cos tan cot sec csc sinh cosh tanh")
_LOGARITHMS = words("log ln")
_MEANS = (r"\mathbb{E}", r"\mathrm{E}", "E", r"\mathbf{E}")
_ITERATED = (r"\sum", r"\prod")


class Likelihood(IntEnum):
    LOOSE = auto()  # against the documented rules, but papers do write so
    PLAUSIBLE = auto()
    USUAL = auto()  # at least as likely as the documented reading


class Rival(NamedTuple):
    edit: Edit
    likelihood: Likelihood
    site: range  # the tokens that have two readings
    kind: int = 0  # rivals of one kind come from one habit of writing
    needs_lost_primes: bool = False  # it rests on taking `s` for the index `s'`


def rivals(statement: Node) -> list[Rival]:
    """Those of a tree whose calls are made, the likeliest first."""
    found = [
        rival._replace(kind=kind)
        for node in statement.walk()
        for kind, rule in enumerate(_RULES, 1)
        for rival in rule(node, statement)
    ]
    found += _powers_of_t(statement)
    return sorted(found, key=lambda rival: -rival.likelihood)


def _shorter_reach(node: Node, statement: Node) -> Iterator[Rival]:
    """An operator that stops before the end of its term."""
    is_slope = _is_slope(node)
    if not is_slope and not (node.kind is Syntax.OPERATOR and node.text in (r"\prod", "lim")):
        return
    factors, letters = node.inside.parts(Syntax.PRODUCT), _letters(node)
    for place, (last, following) in enumerate(pairwise(factors), 1):
        taken = range(factors[0].part.start, last.part.stop)
        rest = range(following.part.start, node.part.stop)
        if last.is_sign(*JOINTS) or not letters & {*node.source.at(taken)}:
            continue
        varies, likelihood = bool(letters & {*node.source.at(rest)}), Likelihood.LOOSE
        is_call = any(map(_is_users_call, last.walk()))
        is_subject = node.part.start == statement.part.start
        if is_slope and varies and following.is_sign(r"\cdot", r"\times"):
            likelihood = Likelihood.USUAL if is_call or not is_subject else Likelihood.PLAUSIBLE
        elif is_slope and varies and is_call and place == 1 and not is_subject:
            likelihood = Likelihood.PLAUSIBLE
        elif node.text == r"\prod" and not varies:
            others = [f for f in factors[place:] if not f.is_sign(*JOINTS)]
            is_beside = bool(others) and others[0].text == r"\prod"
            likelihood = Likelihood.USUAL if is_beside else Likelihood.PLAUSIBLE
        elif not is_slope and varies:
            continue
        yield Rival(edits.wrapping(range(node.part.start, last.part.stop)), likelihood, node.part)


def _longer_reach(node: Node, statement: Node) -> Iterator[Rival]:
    """An operator that takes in the terms after its own, as it must if its index lives on."""
    for place, term in enumerate(node.children[:-1] if node.kind is Syntax.SUM else ()):
        later = node.children[place + 1 :]
        for operator in _open_operators(term):
            letters, start = _letters(operator), operator.inside.part.start
            using = [each for each in later if _free_in(each, letters)]
            is_index = operator.text in _ITERATED
            for last in dict.fromkeys([*using[-1:], later[-1]]):
                likelihood = Likelihood.LOOSE
                if is_index and using and last is using[-1]:
                    outside = _free_in(statement, letters) - sum(
                        _free_in(u, letters) for u in using
                    )
                    likelihood = Likelihood.PLAUSIBLE if outside else Likelihood.USUAL
                site = range(operator.part.start, last.part.stop)
                own = _primed(operator.source, operator.sub or range(0), letters)
                after = _primed(operator.source, range(operator.part.stop, site.stop), letters)
                is_other = bool(own and after) and own.isdisjoint(after)
                edit = edits.wrapping(range(start, site.stop))
                yield Rival(edit, likelihood, site, needs_lost_primes=is_other)


def _primed(source: Source, part: range, letters: set[str]) -> set[tuple[str, int]]:
    """These letters as they occur there, each with its number of primes."""
    places = (place for place in part if source.texts[place] in letters)
    return {
        (source.texts[place], len([*takewhile("'".__eq__, source.texts[place + 1 : part.stop])]))
        for place in places
    }


def _function_reach(node: Node, _: Node) -> Iterator[Rival]:
    """A function that takes less of a row without brackets, or more than its bracket."""
    if node.kind is Syntax.CALL and node.children[1].kind is Syntax.PRODUCT:
        for last, following in pairwise(node.children[1].children):
            is_apart = following.gap >= THIN or last.tokens[-1] in (")", "]")
            is_usual = is_apart and node.head.text not in _MEANS
            edit = edits.wrapping(range(node.part.start, last.part.stop))
            yield Rival(edit, Likelihood.USUAL if is_usual else Likelihood.LOOSE, node.part)
    is_power = node.kind is Syntax.SCRIPTS and node.sup is not None
    if is_power and (bracket := node.inside.argument) and _takes_loosely(node.inside):
        is_usual = node.inside.head.text in _MEANS and bracket.is_group("(")
        is_usual = is_usual and bracket.inside.kind is Syntax.SUM
        edit = edits.wrapping(range(bracket.part.start, node.part.stop), "[", "]")
        yield Rival(edit, Likelihood.USUAL if is_usual else Likelihood.LOOSE, node.part)
    factors = node.children if node.kind is Syntax.PRODUCT else ()
    for place, factor in enumerate(factors):
        call = factor.unscripted
        if not call.argument or not _takes_loosely(call):
            continue
        is_angle = word_of(call.head.text) in _TRIGONOMETRIC and call.argument.is_group("(")
        for last in factors[place + 1 :]:
            if not last.is_sign(*JOINTS):
                is_plausible = is_angle and call.argument.inside.kind is Syntax.SUM
                is_plausible &= last is factors[place + 1] and last.kind is Syntax.NAME
                edit = edits.wrapping(range(call.argument.part.start, last.part.stop), "[", "]")
                likelihood = Likelihood.PLAUSIBLE if is_plausible else Likelihood.LOOSE
                yield Rival(edit, likelihood, range(call.part.start, last.part.stop))


def _divisors(node: Node, _: Node) -> Iterator[Rival]:
    """`a/bc` as `a/(bc)`."""
    factors = node.children if node.kind is Syntax.PRODUCT else ()
    for place in (place for place, factor in enumerate(factors) if factor.is_sign("/")):
        run = []
        for factor in factors[place + 1 :]:
            if factor.is_sign(*JOINTS):
                break
            run.append(factor)
        if len(run) > 1:
            is_usual = all(f.gap < THIN and f.unscripted.kind is Syntax.NAME for f in run[1:])
            edit = edits.wrapping(range(run[0].part.start, run[-1].part.stop))
            yield Rival(edit, Likelihood.USUAL if is_usual else Likelihood.LOOSE, node.part)


def _mixed_numbers(node: Node, _: Node) -> Iterator[Rival]:
    r"""`2\frac{1}{2}` as two and a half."""
    for whole, fraction in pairwise(node.children if node.kind is Syntax.PRODUCT else ()):
        parts = (whole, *fraction.children)
        is_digits = all(part.kind is Syntax.NUMBER and part.text.isdigit() for part in parts)
        if (
            fraction.kind is Syntax.FRACTION
            and is_digits
            and int(parts[1].text) < int(parts[2].text)
        ):
            site = range(whole.part.start, fraction.part.stop)
            is_usual = len(node.children) == 2 and not fraction.gap
            edit = edits.wrapping(site) + edits.after(whole.part, " + ")
            yield Rival(edit, Likelihood.USUAL if is_usual else Likelihood.PLAUSIBLE, site)


def _bounds(node: Node, _: Node) -> Iterator[Rival]:
    """`a < x, y < b` as bounds on both x and y."""
    items = list(node.children) if node.kind is Syntax.LIST and node.text == "," else []
    for start, stop in double_bounds(items):
        first, last = items[start], items[stop]
        if stop == start + 1 and not is_shared(first, last):
            lower, upper = (
                range(first.part.start, first.marks[0] + 1),
                last.part[len(last.inside.part) :],
            )
            edit = edits.after(first.part, " ", upper) + edits.before(last.part, lower, " ")
            yield Rival(edit, Likelihood.PLAUSIBLE, range(first.part.start, last.part.stop))


def _powers_of_t(statement: Node) -> Iterator[Rival]:
    """`A^T` as a power, which it can be only where T is a number."""
    at = statement.source.at
    raised = [(n, n.sup) for n in statement.walk() if n.sup and n.kind is not Syntax.OPERATOR]
    bases = {node.text for node, sup in raised if len(sup) > 2 and "T" in at(sup)}
    marks = [(node, sup) for node, sup in raised if at(sup) == ["T"]]
    for node, sup in marks if statement.tokens.count("T") > len(marks) else ():
        is_usual = node.kind is Syntax.NAME and node.text in bases  # as beside `A^{T-1}`
        likelihood = Likelihood.USUAL if is_usual else Likelihood.PLAUSIBLE
        yield Rival(edits.replacing(sup, r"{1 \cdot T}"), likelihood, node.part)


def _is_slope(node: Node) -> bool:
    """Whether it is a derivative that stands before its operand."""
    if node.kind is Syntax.DERIVATIVE:
        return node.inside.part.start >= node.children[-1].part.stop
    return node.kind is Syntax.OPERATOR and node.text in (r"\nabla", r"\partial")


def _is_users_call(node: Node) -> bool:
    return node.kind is Syntax.CALL and word_of(node.head.text) not in PLAIN_WORDS


def _takes_loosely(call: Node) -> bool:
    return call.head.text in _MEANS or word_of(call.head.text) in _TRIGONOMETRIC | _LOGARITHMS


def _letters(operator: Node) -> set[str]:
    if operator.kind is Syntax.DERIVATIVE:
        return {v.tokens[0] for v in operator.children[1:] if v.part}
    return bound_letters(operator.source, operator.sub) if operator.sub else set()


def _open_operators(term: Node) -> Iterator[Node]:
    """Those whose reach ends where the term does."""
    while term.children and term.kind in (Syntax.SIGNED, Syntax.PRODUCT):
        term = term.children[-1]
    if term.kind is Syntax.OPERATOR or _is_slope(term):
        yield term
        yield from _open_operators(term.inside)


def _free_in(node: Node, letters: set[str]) -> int:
    """How often the letters occur outside the operators that bind them."""
    if node.kind is Syntax.OPERATOR and node.text not in (r"\nabla", r"\partial"):
        letters = letters - _letters(node)
    scripts = [text for part in (node.sub, node.sup) if part for text in node.source.at(part)]
    own = sum(text in letters for text in (node.text, *scripts))
    return own + sum(_free_in(child, letters) for child in node.children) if letters else 0


_RULES: tuple[Callable[[Node, Node], Iterator[Rival]], ...] = (
    _shorter_reach,
    _longer_reach,
    _function_reach,
    _divisors,
    _mixed_numbers,
    _bounds,
)
