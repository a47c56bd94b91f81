r"""TeX's conditionals, and those of LaTeX and its packages that take their branches in braces.

A test gives `None` if it cannot be decided. Text then reads both branches, so that no display
is hidden, and a formula is an error.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from dataclasses import replace

from derive.read.errors import ReadError
from derive.read.tokens.lexer import Stream, Token, lex
from derive.read.tokens.tex.arguments import NO_VALUE, TRUE, name_of
from derive.read.tokens.tex.definitions import UNDEFINED
from derive.read.tokens.tex.expander import Command, Expander
from derive.read.tokens.tex.packages import STANDARD
from derive.read.tokens.tex.table import IN_DOUBT, UNDECIDED
from derive.read.tokens.vocabulary import commands

Test = Callable[[Expander, Token], bool | None]

_ORDERS = {"<": operator.lt, "=": operator.eq, ">": operator.gt}
_OF_SOME_CLASSES = commands("chapter institute pdfoutput XeTeXversion directlua HCode")


class Undecided(ReadError):
    pass


def undecided(tex: Expander, token: Token) -> Undecided:
    error = tex.error(token, f"`{token.text}` cannot be decided here. Keep one branch.")
    return Undecided(error.message, error.place)


def _open(tex: Expander, token: Token, truth: bool | None) -> None:
    if truth is None:
        if tex.is_math:
            raise undecided(tex, token)
        tex.table.fork()
        tex.conditionals.append(False)
    elif truth or _skip(tex, token, r"\else") != r"\fi":
        tex.conditionals.append(True)


def _skip(tex: Expander, opener: Token, *stops: str) -> str:
    r"""Pass over a branch, up to one of `stops` or its `\fi`."""
    depth = 0
    while token := tex.stream.take():
        if token.text[0] != "\\":
            continue
        name = macro.alias if (macro := tex.table.get(token.text)) else token.text
        if name == r"\newif":
            tex.stream.take()
        elif name in _TESTS or name == r"\ifcase" or tex.is_foreign_conditional(name):
            depth += 1
        elif not depth and (name in stops or name == r"\fi"):
            return name
        elif name == r"\fi":
            depth -= 1
    raise tex.error(opener, rf"`{opener.text}` is never closed. Add `\fi`.")


def _else(tex: Expander, token: Token) -> Token | None:
    if not tex.conditionals:
        return token
    if tex.conditionals[-1]:
        _skip(tex, token)
        tex.conditionals.pop()
    else:
        tex.table.switch()
    return None


def _fi(tex: Expander, token: Token) -> Token | None:
    if not tex.conditionals:
        return token
    close_conditionals(tex, len(tex.conditionals) - 1)
    return None


def close_conditionals(tex: Expander, depth: int) -> None:
    while len(tex.conditionals) > depth:
        if not tex.conditionals.pop():
            tex.table.join()


def _case(tex: Expander, token: Token) -> None:
    if (number := _number(tex, token)) is None:
        return _open(tex, token, None)
    stop = r"\or"
    while number and stop == r"\or":
        number, stop = number - 1, _skip(tex, token, r"\or", r"\else")
    return None if stop == r"\fi" else _open(tex, token, True)


def _unless(tex: Expander, token: Token) -> None:
    conditional = tex.next(token)
    name = macro.alias if (macro := tex.table.get(conditional.text)) else conditional.text
    truth = _TESTS[name](tex, conditional) if name in _TESTS else None
    _open(tex, conditional, _not(truth))


def _not(truth: bool | None) -> bool | None:
    return None if truth is None else not truth


def _same_character(tex: Expander, token: Token) -> bool | None:
    first = tex.next_expanded(token)
    is_typed_letter = first.text[0] != "\\" and first.end - first.start == 1
    if is_typed_letter and tex.stream.peek() and tex.stream.rest[-1].gap:
        return False  # as in `\if0`, which compares the 0 with the space after it
    texts = first.text, tex.next_expanded(token).text
    if any(text[0] == "\\" and not _is_defined(tex, text) for text in texts):
        return None
    return texts[0] == texts[1] or texts[0][0] == texts[1][0] == "\\"


def _same_meaning(tex: Expander, token: Token) -> bool | None:
    names = [tex.next(token).text, tex.next(token).text]
    one, other = macros = [tex.table.get(name) for name in names]
    if any(macro and IN_DOUBT in macro.rest for macro in macros):
        return None
    if one and other:
        return one.means(other)
    for name, against in (names, names[::-1]):
        # `\csname` makes an undefined command `\relax`.
        if against in UNDEFINED or (against == r"\relax" and name == tex.last_made):
            return _not(_is_defined(tex, name))
    first, second = (m.alias if m else name for m, name in zip(macros, names, strict=True))
    return first == second


def _is_defined(tex: Expander, name: str) -> bool | None:
    if macro := tex.table.own.get(name) or (tex.is_math and tex.table.get(name)):
        return macro.alias != r"\relax"
    if name in _OF_SOME_CLASSES:
        return None
    return name[0] != "\\" or name in STANDARD or name in tex.commands or name in tex.expandable


def _number(tex: Expander, owner: Token) -> int | None:
    """Digits, typed or from a macro. The value of a counter or a register is not known."""
    digits = ""
    while tex.stream.peek() and len(digits) < 12:
        token = tex.stream.rest.pop()
        is_ended = bool(digits.strip("-") and token.gap)
        if not is_ended and tex.table.get(token.text) and not tex.expand(token):
            continue
        if is_ended or not re.fullmatch(r"-?[0-9]*", digits + token.text):
            tex.stream.push([] if token.text == r"\relax" else [token])
            break
        digits += token.text
    return int(digits) if digits.strip("-") else None


def _compares(tex: Expander, token: Token) -> bool | None:
    left = _number(tex, token)
    if left is None or tex.stream.peek() not in _ORDERS:
        return None
    order, right = _ORDERS[tex.next(token).text], _number(tex, token)
    return None if right is None else bool(order(left, right))


def _is_odd(tex: Expander, token: Token) -> bool | None:
    return None if (number := _number(tex, token)) is None else number % 2 == 1


def _name_is_defined(tex: Expander, token: Token) -> bool | None:
    return _is_defined(tex, "\\" + name_of(tex.expanded(tex.stream.until(r"\endcsname", token)[0])))


def _flag(tex: Expander, name: str) -> bool | None:
    macro = tex.table.get(rf"\if{name}")
    return {r"\iftrue": True, r"\iffalse": False}.get(macro.alias) if macro else None


def _condition(tex: Expander, owner: Token) -> bool | None:
    r"""The first argument of `\ifthenelse`, which is read from left to right."""
    stream = Stream(tex.stream.text, tex.argument(owner))
    return _propositions(replace(tex, stream=stream, conditionals=[]), owner)


def _propositions(tex: Expander, owner: Token) -> bool | None:
    truth = _proposition(tex, owner)
    while truth is not None and (joint := tex.stream.take()) and joint.text != r"\)":
        other = _proposition(tex, owner)
        if other is None or joint.text.lower() not in (r"\and", r"\or"):
            return None
        truth = (truth and other) if joint.text.lower() == r"\and" else (truth or other)
    return truth


def _proposition(tex: Expander, owner: Token) -> bool | None:
    if tex.stream.accept(r"\not") or tex.stream.accept(r"\NOT"):
        return _not(_proposition(tex, owner))
    if tex.stream.accept(r"\("):
        return _propositions(tex, owner)
    test = _PROPOSITIONS.get(tex.stream.peek())
    return test(tex, tex.next(owner)) if test else _compares(tex, owner)


def _primitive(test: Test) -> Command:
    return lambda tex, token: _open(tex, token, test(tex, token))


def branching(test: Test, branches: str = "TF") -> Command:
    """A command that takes a branch in braces for each letter of `branches`."""

    def command(tex: Expander, token: Token) -> None:
        truth = test(tex, token)
        given = {letter: tex.argument(token) for letter in branches}
        true, false = given.get("T", []), given.get("F", [])
        if truth is None:
            _open(tex, token, None)
            middle, end = (token.spelled(each.text) for each in lex(r"\else\fi"))
            tex.push(token, [*true, middle, *false, end])
        else:
            tex.push(token, true if truth else false)

    return command


def _is_next(tex: Expander, token: Token) -> None:
    wanted = "*" if token.text == r"\@ifstar" else name_of(tex.argument(token))
    true, false = tex.argument(token), tex.argument(token)
    wanted = "{" if wanted == r"\bgroup" else wanted
    is_next = tex.stream.accept("*") if token.text == r"\@ifstar" else tex.stream.peek() == wanted
    tex.push(token, true if is_next else false)


def _text(tex: Expander, token: Token) -> str:
    return name_of(tex.argument(token))


def _is_empty(tex: Expander, token: Token) -> bool:
    return not tex.argument(token)


def _is_undefined(tex: Expander, token: Token) -> bool | None:
    return _not(_is_defined(tex, _text(tex, token) or r"\relax"))


def _name_is_undefined(tex: Expander, token: Token) -> bool | None:
    return _not(_is_defined(tex, f"\\{tex.name(token)}"))


def _boolean(tex: Expander, token: Token) -> bool | None:
    return _flag(tex, tex.name(token))


def _toggle(tex: Expander, token: Token) -> bool | None:
    return _flag(tex, f"@toggle@{tex.name(token)}")


def _is_equal(tex: Expander, token: Token) -> bool:
    return tex.name(token) == tex.name(token)


def _body_is(text: Callable[[Expander, Token], str]) -> Test:
    """Whether the macro in the first argument is defined as that text."""

    def test(tex: Expander, token: Token) -> bool | None:
        macro, wanted = tex.table.get(_text(tex, token)), text(tex, token)
        return name_of(macro.body) == wanted if macro and IN_DOUBT not in macro.rest else None

    return test


def _numbers_are(order: str = "") -> Test:
    """Without an order, it is the argument between the numbers."""

    def test(tex: Expander, token: Token) -> bool | None:
        left, sign, right = tex.name(token), order or tex.name(token), tex.name(token)
        is_known = sign in _ORDERS and re.fullmatch(r"(?:-?[0-9]{1,12} ){2}", f"{left} {right} ")
        return bool(_ORDERS[sign](int(left), int(right))) if is_known else None

    return test


def _unknown(tex: Expander, token: Token) -> None:
    tex.argument(token)


_TESTS: dict[str, Test] = {
    **dict.fromkeys(commands("iftrue ifpdf ifpdftex ifPDFTeX"), lambda tex, token: True),
    **dict.fromkeys(
        commands("iffalse ifxetex ifluatex ifXeTeX ifLuaTeX"), lambda tex, token: False
    ),
    **dict.fromkeys(commands("ifcat ifdim") | {UNDECIDED}, lambda tex, token: None),
    r"\ifmmode": lambda tex, token: tex.is_math,
    r"\ifdefined": lambda tex, token: _is_defined(tex, tex.next(token).text),
    r"\ifcsname": _name_is_defined,
    r"\if": _same_character,
    r"\ifx": _same_meaning,
    r"\ifnum": _compares,
    r"\ifodd": _is_odd,
}
_PROPOSITIONS: dict[str, Test] = {
    r"\boolean": _boolean,
    r"\equal": _is_equal,
    r"\isempty": _is_empty,
    r"\isundefined": _is_undefined,
}
_XPARSE: dict[str, Test] = {
    r"\IfBoolean": lambda tex, token: _text(tex, token) == TRUE,
    r"\IfNoValue": lambda tex, token: _text(tex, token) == NO_VALUE,
    r"\IfValue": lambda tex, token: _text(tex, token) != NO_VALUE,
    r"\IfBlank": _is_empty,
}
CONDITIONALS: dict[str, Command] = {
    **{name: _primitive(test) for name, test in _TESTS.items()},
    **{
        name + branches: branching(test, branches)
        for name, test in _XPARSE.items()
        for branches in ("T", "F", "TF")
    },
    **dict.fromkeys(commands("else or"), _else),
    **dict.fromkeys(commands("@ifnextchar @ifstar"), _is_next),
    **dict.fromkeys(commands("ifstrempty ifblank @ifmtarg"), branching(_is_empty)),
    **dict.fromkeys(commands("@ifundefined ifcsundef"), branching(_name_is_undefined)),
    **dict.fromkeys(commands("@ifpackageloaded @ifclassloaded ifboolexpr"), branching(_unknown)),
    **dict.fromkeys(commands("IfEq IfStrEq"), branching(_is_equal)),
    r"\ifdefempty": branching(_body_is(lambda tex, token: "")),
    r"\ifdefstring": branching(_body_is(_text)),
    r"\ifnumcomp": branching(_numbers_are()),
    r"\ifnumequal": branching(_numbers_are("=")),
    r"\ifnumless": branching(_numbers_are("<")),
    r"\ifnumgreater": branching(_numbers_are(">")),
    r"\fi": _fi,
    r"\ifcase": _case,
    r"\unless": _unless,
    r"\ifthenelse": branching(_condition),
    r"\ifbool": branching(_boolean),
    r"\notbool": branching(_boolean, "FT"),
    r"\iftoggle": branching(_toggle),
    r"\nottoggle": branching(_toggle, "FT"),
    r"\ifundef": branching(_is_undefined),
    r"\ifdef": branching(_is_undefined, "FT"),
    r"\ifcsdef": branching(_name_is_undefined, "FT"),
    r"\notblank": branching(_is_empty, "FT"),
    r"\ifstrequal": branching(lambda tex, token: _text(tex, token) == _text(tex, token)),
}
