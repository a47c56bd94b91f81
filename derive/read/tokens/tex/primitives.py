"""Groups, environments, and the commands with which preambles make macros by the dozen."""

from __future__ import annotations

from derive.read.tokens.lexer import Token, lex, spell
from derive.read.tokens.tex.arguments import name_of
from derive.read.tokens.tex.conditionals import CONDITIONALS
from derive.read.tokens.tex.definitions import DEFINERS
from derive.read.tokens.tex.expander import END_OF_ENVIRONMENT, Command, Expander
from derive.read.tokens.tex.overlays import OVERLAYS, STYLES
from derive.read.tokens.tex.packages import PACKAGES
from derive.read.tokens.tex.table import IN_DOUBT, PRIMITIVE, Macro
from derive.read.tokens.vocabulary import commands

_LONGEST_NAME = 200


def _primitive(tex: Expander, token: Token) -> Token | None:
    token = tex.next(token)._replace(gap=token.gap)
    command = tex.commands.get(token.text)
    return command(tex, token) if command else tex.expand_primitive(token)


def _expand_after(tex: Expander, token: Token) -> None:
    first = tex.next(token)
    second = tex.expand(tex.next(token))
    tex.push(token, [first, second] if second else [first])


def _make_name(tex: Expander, token: Token) -> None:
    name = "\\"
    while (letter := tex.next_expanded(token).text) != r"\endcsname":
        name += letter
        if letter[0] == "\\" or len(name) > _LONGEST_NAME:
            raise tex.error(token, r"`\csname` takes plain letters, up to `\endcsname`.")
    tex.last_made = name
    tex.push(token, [token.spelled(name)])


def _unexpanded(tex: Expander, token: Token) -> None:
    guard = token.spelled(r"\noexpand")
    tex.push(token, [each for kept in tex.argument(token) for each in (guard, kept)])


def _characters(tex: Expander, token: Token) -> None:
    text = name_of(tex.argument(token)).replace("\\", "/")
    tex.push(token, [Token(letter, token.start, token.end, 0) for letter in text])


def _in_doubt(tex: Expander, token: Token) -> None:
    if tex.is_math:
        cause = "has two definitions, under a condition that cannot be decided"
        raise tex.error(token, f"`{tex.stream.text[token.start : token.end]}` {cause}. Keep one.")


def _begin_group(tex: Expander, token: Token) -> Token | None:
    tex.table.begin("group" if token.text == r"\begingroup" else "{")
    return None if token.text == r"\begingroup" else token.spelled("{")


def _end_group(tex: Expander, token: Token) -> Token | None:
    tex.table.end("group" if token.text == r"\endgroup" else "{")
    return None if token.text == r"\endgroup" else token.spelled("}")


def _environment(tex: Expander, token: Token) -> Token | None:
    name, tokens = tex.environment(token)
    if not tex.defines_environment(name):
        tex.stream.push(tokens)
        return token
    (tex.enter if token.text == r"\begin" else tex.leave)(name, token._replace(end=tokens[-1].end))
    return None


def _packages(tex: Expander, token: Token) -> None:
    tex.stream.optional()
    for name in tex.name(token).split(","):
        use_package(tex, token, name.strip())


def use_package(tex: Expander, token: Token, name: str) -> bool:
    """Define the macros of a common package, if this is one."""
    if name in PACKAGES:
        tex.insert(token, lex(PACKAGES[name], is_preamble=True))
    return name in PACKAGES


def _items(tokens: list[Token]) -> list[list[Token]]:
    """`a, b`, or pgffor's `a, ..., z`."""
    items: list[list[Token]] = [[]]
    for token in tokens:
        if token.text == ",":
            items.append([])
        else:
            items[-1].append(token._replace(gap=0))
    match [name_of(item) for item in items]:
        case [first, *_, "...", last] if len(first + last) == 2 and (first + last).isalpha():
            return [lex(chr(code)) for code in range(ord(first), min(ord(last), 127) + 1)]
    return list(filter(None, items))


def _loop(tex: Expander, token: Token) -> Token | None:
    r"""`\@for\x:=a,b\do{…}`, `\@tfor\x:=ab\do{…}` and `\foreach \x in {a,b} {…}`."""
    head = [tex.next(token), tex.next(token)]
    if token.text != r"\foreach":
        listed = tex.expanded(tex.stream.until(r"\do", token)[0])
    elif head[1].text == "i" and tex.stream.accept("n"):
        listed = tex.expanded(tex.argument(token))
    else:
        tex.stream.push(head)
        return token
    body = tex.argument(token)
    if token.text == r"\foreach":
        body = [token.spelled(r"\begingroup"), *body, token.spelled(r"\endgroup")]
    items = [[each] for each in listed] if token.text == r"\@tfor" else _items(listed)
    for item in reversed(items):
        tex.push(token, body)
        tex.insert(token, [*lex(r"\def"), head[0], *lex("{"), *item, *lex("}")])
    return None


def _for_each_item(tex: Expander, token: Token) -> None:
    handler = tex.argument(token)
    for item in reversed(_items(tex.argument(token))):
        tex.insert(token, [*handler, *lex("{"), *item, *lex("}")])


def _append(tex: Expander, token: Token) -> None:
    name, more = name_of(tex.argument(token)), tex.argument(token)
    body = [*(tex.table.get(name) or Macro([])).body, *more]
    tex.budget.tokens -= len(body)
    tex.define(name, Macro(body, rest=f"{{{spell(body)}}}"), is_global=token.text[1] == "g")


EXPANDABLE: dict[str, Command] = {
    **CONDITIONALS,
    PRIMITIVE: _primitive,
    IN_DOUBT: _in_doubt,
    r"\expandafter": _expand_after,
    r"\csname": _make_name,
    r"\noexpand": Expander.next,
    r"\unexpanded": _unexpanded,
    r"\detokenize": _characters,
}
GROUPS: dict[str, Command] = {
    **dict.fromkeys(("{", r"\bgroup", r"\begingroup"), _begin_group),
    **dict.fromkeys(("}", r"\egroup", r"\endgroup"), _end_group),
}
COMMANDS: dict[str, Command] = {
    **DEFINERS,
    **OVERLAYS,
    **STYLES,
    **GROUPS,
    **dict.fromkeys(commands("begin end"), _environment),
    **dict.fromkeys(commands("usepackage RequirePackage require"), _packages),
    **dict.fromkeys(commands("@for @tfor foreach"), _loop),
    END_OF_ENVIRONMENT: lambda tex, token: tex.table.end(tex.next(token).text),
    r"\forcsvlist": _for_each_item,
    **dict.fromkeys(commands("g@addto@macro appto gappto"), _append),
}
