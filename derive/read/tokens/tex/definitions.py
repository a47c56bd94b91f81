"""The commands that define macros and environments."""

from __future__ import annotations

from derive.read.tokens.lexer import Stream, Token, lex, spell
from derive.read.tokens.tex import arguments as kinds
from derive.read.tokens.tex.arguments import Parameter, name_of
from derive.read.tokens.tex.expander import Command, Expander
from derive.read.tokens.tex.packages import STANDARD
from derive.read.tokens.tex.table import PRIMITIVE, Macro
from derive.read.tokens.vocabulary import commands, words

UNDEFINED = commands("undefined @undefined UnDeFiNeD @@undefined")
_LONGEST_PARAMETERS = 80  # tokens
_BRACKETS = {"o": ("[", "]"), "g": ("{", "}")}

Signature = tuple[tuple[Parameter, ...], str]  # with its text


def _name(tex: Expander, definer: Token) -> str:
    tex.stream.accept("*")
    name = name_of(tex.argument(definer))
    if not name.startswith("\\"):
        raise tex.error(definer, rf"`{definer.text}` needs the name of a command, such as `\R`.")
    return name


def _declare(tex: Expander, definer: Token, name: str, macro: Macro) -> None:
    known = tex.table.own.get(name)
    if definer.text.lower().startswith(r"\provide"):
        is_kept = known.alias != r"\relax" if known else name in STANDARD
    else:  # LaTeX complains of a second `\newcommand`, and goes on with the first
        is_known = known is not None and known.is_certain and known.definer == r"\newcommand"
        is_repeated = is_known and definer.text == r"\newcommand"
        is_kept = is_repeated and tex.table.is_latex
    if not is_kept:
        tex.define(name, macro)


def _macro(definer: str, signature: Signature, body: list[Token]) -> Macro:
    return Macro(body, signature[0], definer, f"{signature[1]}{{{spell(body)}}}")


def _def(tex: Expander, definer: Token) -> None:
    name, text = tex.next(definer), list[Token]()
    if name.text == "{":  # TeX refuses `\def{\R}`, but claim files have it
        name = name.spelled(name_of(tex.stream.until("}", name)[0]) or "{")
    while tex.stream.peek() not in ("{", "}", "") and len(text) < _LONGEST_PARAMETERS:
        text.append(tex.stream.rest.pop())
    if tex.stream.peek() != "{":
        raise tex.error(definer, f"`{definer.text}` needs a name, and then a body in braces.")
    is_spaced = bool(text and tex.stream.rest[-1].gap)
    body = tex.argument(definer)
    if definer.text.endswith(("edef", "xdef")):
        body = tex.expanded(body)
    gap = " " * (not text or text[0].text != "#") * bool(text)
    signature = _parameter_text(text, is_spaced), gap + spell(text) + " " * is_spaced
    tex.define(name.text, _macro(r"\def", signature, body), definer.text.endswith(("gdef", "xdef")))


def _parameter_text(text: list[Token], is_spaced: bool) -> tuple[Parameter, ...]:
    """As in `(#1,#2)`."""
    starts = [place for place, token in enumerate(text) if token.text == "#"]
    prefix = tuple(token.text for token in text[: starts[0] if starts else None])
    parameters = [Parameter(kinds.PREFIX, prefix)] if prefix else []
    for start, stop in zip(starts, [*starts[1:], len(text)], strict=False):
        if marks := tuple(token.text for token in text[start + 2 : stop]):
            parameters.append(Parameter(kinds.UNTIL, marks))
        elif start + 1 == len(text):
            parameters[-1:] = [Parameter(kinds.BEFORE_BRACE)]
        else:
            has_space = text[stop].gap if stop < len(text) else is_spaced
            parameters.append(Parameter(kinds.WORD if has_space else kinds.MANDATORY))
    return tuple(parameters)


def _let(tex: Expander, definer: Token) -> None:
    name = _name(tex, definer)
    tex.stream.accept("=")
    target = tex.next(definer)
    if target.text == "{" and tex.stream.peek().startswith("\\"):
        target = target.spelled(name_of(tex.stream.until("}", target)[0]))
    # The copy is of today's meaning, so a later macro of that name must not apply to it.
    copy = tex.table.get(target.text) or Macro.of(PRIMITIVE, target.text)
    tex.define(name, None if target.text in UNDEFINED else copy)


def _counted(tex: Expander, definer: Token) -> Signature:
    """LaTeX's `[2][default]`."""
    count = name_of(tex.stream.optional() or []) or "0"
    if count not in set("0123456789"):
        raise tex.error(definer, "A macro takes from 0 to 9 arguments.")
    parameters = [Parameter()] * int(count)
    text = f"[{count}]" if parameters else ""
    if (default := tex.stream.optional()) is not None and parameters:
        parameters[0] = Parameter(kinds.BETWEEN, _BRACKETS["o"], default)
        text += f"[{spell(default)}]"
    return tuple(parameters), text


def _specified(tex: Expander, definer: Token, environment: str = "") -> Signature:
    """xparse's `{s O{default} m}`."""
    text = tex.argument(definer)
    letters, parameters = Stream(tex.stream.text, text), list[Parameter]()

    def group() -> list[Token]:
        return letters.argument(definer)[0]

    while token := letters.take():
        letter, has_default = token.text.lower(), token.text.isupper()
        if letter in _BRACKETS or letter in ("d", "r"):
            marks = _BRACKETS.get(letter) or (name_of(group()), name_of(group()))
            parameters.append(Parameter(kinds.BETWEEN, marks, group() if has_default else None))
        elif letter in ("s", "t"):
            parameters.append(Parameter(kinds.FLAG, ("*" if letter == "s" else name_of(group()),)))
        elif letter == "e":
            scripts, defaults = group(), Stream(tex.stream.text, group() if has_default else [])
            for script in scripts:
                default = defaults.argument(definer)[0] if defaults.rest else None
                parameters.append(Parameter(kinds.SCRIPT, (script.text,), default))
        elif letter == "u":
            parameters.append(Parameter(kinds.UNTIL, tuple(mark.text for mark in group())))
        elif letter in words("m l b"):
            parameters.append(Parameter(letter, (environment,)))
        elif letter not in ("+", "!"):
            raise tex.error(definer, f"The argument type `{token.text}` is not supported.")
    return tuple(parameters), f"{{{spell(text)}}}"


def _new_command(tex: Expander, definer: Token) -> None:
    name, signature = _name(tex, definer), _counted(tex, definer)
    _declare(tex, definer, name, _macro(r"\newcommand", signature, tex.argument(definer)))


def _document_command(tex: Expander, definer: Token) -> None:
    name, signature = _name(tex, definer), _specified(tex, definer)
    _declare(tex, definer, name, _macro(r"\NewDocumentCommand", signature, tex.argument(definer)))


def _operator(tex: Expander, definer: Token) -> None:
    name, word = _name(tex, definer), tex.argument(definer)
    body = [*lex(r"\mathrm{"), *word, *lex("}")]
    tex.define(name, Macro(body, (), definer.text, f"{{{spell(word)}}}"))


def _delimiter(tex: Expander, definer: Token) -> None:
    """Those of mathtools. The size is the first argument here, so the others move up by one."""
    name = _name(tex, definer)
    has_body, has_ends = "X" in definer.text, "PP" in definer.text
    parameters, count = _counted(tex, definer) if has_body else ((Parameter(),), "")
    parts = [tex.argument(definer) for _ in range(2 + has_body + 2 * has_ends)]
    rest = count + "".join(f"{{{spell(part)}}}" for part in parts)
    before, left, right, after, inside = (
        parts if has_ends else [[], *parts[:2], [], parts[2] if has_body else lex("#1")]
    )
    left, right = left or lex("."), right or lex(".")
    body = [*before, *lex(r"\left"), *left, *inside, *lex(r"\right"), *right, *after]
    for place, token in enumerate(body[1:], 1):
        if body[place - 1].text == "#" and token.text in words("1 2 3 4 5 6 7 8"):
            body[place] = token.spelled(str(int(token.text) + 1))
    tex.define(name, Macro(body, (Parameter(kinds.SIZE), *parameters), definer.text, rest))


def _environment(tex: Expander, definer: Token) -> None:
    r"""As in LaTeX, `\begin{name}` calls `\name`, and `\end{name}` calls `\endname`."""
    tex.stream.accept("*")
    name = tex.name(definer)
    is_specified = "Document" in definer.text
    signature = _specified(tex, definer, name) if is_specified else _counted(tex, definer)
    opening = tex.argument(definer)
    if definer.text.endswith("Environ"):  # of the package `environ`
        number = lex(f"#{len(signature[0]) + 1}")
        opening = [t for each in opening for t in (number if each.text == r"\BODY" else [each])]
        signature, closing = ((*signature[0], Parameter(kinds.BODY, (name,))), signature[1]), []
    else:
        closing = tex.argument(definer)
    if is_specified:  # its closing may use the arguments too
        opening = [*lex(r"\def"), definer.spelled(f"\\end{name}"), *_braced(closing), *opening]
    kind = r"\NewDocumentCommand" if is_specified else r"\newcommand"
    _declare(tex, definer, f"\\{name}", _macro(kind, signature, opening))
    _declare(tex, definer, f"\\end{name}", _macro(r"\def", ((), ""), closing))


def _braced(tokens: list[Token]) -> list[Token]:
    return [*lex("{"), *tokens, *lex("}")]


def _new_if(tex: Expander, definer: Token) -> None:
    name = _name(tex, definer)
    tex.define(name, Macro.of(PRIMITIVE, r"\iffalse"))
    for truth in ("true", "false"):
        tex.define(f"\\{name[3:]}{truth}", Macro.of(r"\let", name, rf"\if{truth}"))


def _global(tex: Expander, prefix: Token) -> None:
    tex.is_global = tex.stream.peek() in DEFINERS or tex.stream.peek().endswith(("true", "false"))
    tex.is_global |= tex.stream.peek() in (r"\long", r"\expandafter")


_XPARSE = ("New", "Renew", "Provide", "Declare")
DEFINERS: dict[str, Command] = {
    **dict.fromkeys(commands("def gdef edef xdef protected@edef protected@xdef"), _def),
    **dict.fromkeys(commands("let LetLtxMacro NewCommandCopy RenewCommandCopy"), _let),
    **dict.fromkeys(
        commands(
            "newcommand renewcommand providecommand DeclareRobustCommand"
            " newrobustcmd renewrobustcmd providerobustcmd"
        ),
        _new_command,
    ),
    **{
        rf"\{verb}{kind}DocumentCommand": _document_command
        for verb in _XPARSE
        for kind in ("", "Expandable")
    },
    **{rf"\{verb}DocumentEnvironment": _environment for verb in _XPARSE},
    **dict.fromkeys(
        commands("newenvironment renewenvironment NewEnviron RenewEnviron"), _environment
    ),
    **{rf"\DeclarePairedDelimiter{kind}": _delimiter for kind in ("", "X", "XPP")},
    r"\DeclareMathOperator": _operator,
    r"\newif": _new_if,
    r"\global": _global,
}
