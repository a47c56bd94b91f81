"""A display as a list of atoms, in which a group, an environment or a `\\text` is just one."""

from __future__ import annotations

import re
from typing import NamedTuple

from derive.read import limits
from derive.read.tokens.directives import defines
from derive.read.tokens.environments import option_length
from derive.read.tokens.lexer import Stream, Token, is_directive, lex, spell
from derive.read.tokens.macros import unfolded
from derive.read.tokens.tex.arguments import name_of
from derive.read.tokens.tex.table import Table
from derive.read.tokens.vocabulary import commands, words

_STARRED = "equation displaymath align flalign alignat xalignat xxalignat gather multline eqnarray"
DISPLAYS = frozenset(
    name + star
    for name in f"{_STARRED} subeqnarray IEEEeqnarray dmath darray".split()
    for star in ("", "*")
)
INNER_LAYOUTS = words(
    "aligned alignedat gathered lgathered rgathered split multlined IEEEeqnarraybox autobreak"
)
BREAKS = words(r"\\ \cr \newline")
INTERTEXT = (r"\intertext", r"\shortintertext")
# What only numbers or annotates a row, and how many arguments each takes.
NUMBERING = {
    **dict.fromkeys(
        commands(
            "nonumber notag qedhere numberthis allowdisplaybreaks displaybreak MoveEqLeft"
            " IEEEnonumber IEEEyesnumber IEEEyessubnumber IEEEnosubnumber IEEEQEDhere"
            " IEEEeqnarraynumspace IEEEstrut"
        ),
        0,
    ),
    **dict.fromkeys(
        commands("label tag intertext shortintertext noalign vspace stepcounter refstepcounter"), 1
    ),
    **dict.fromkeys(commands("addtocounter setcounter"), 2),
}

RELATIONS = words("= < > <= >= != :=") | commands(
    "le leq leqq leqslant ge geq geqq geqslant lt gt ne neq approx propto sim simeq equiv succ"
    " succeq succcurlyeq prec preceq preccurlyeq coloneq coloneqq triangleq doteq defeq eqdef in"
    " asymp lesssim gtrsim ll gg"
)
IMPLIES = commands("implies Rightarrow Longrightarrow")
IFF = commands("iff Leftrightarrow Longleftrightarrow")
_KINDS = {
    **dict.fromkeys(RELATIONS | commands("overset underset stackrel xlongequal"), "relation"),
    **dict.fromkeys(IMPLIES | IFF, "arrow"),
    **dict.fromkeys(
        words("* /") | commands("times cdot otimes odot land lor wedge vee rightarrow"), "operator"
    ),
    **dict.fromkeys(words(r"+ - \pm \mp"), "sign"),
    **dict.fromkeys(words(r"~ \, \; \: \!") | {"\\ ", "\\\n"}, "gap"),
    **dict.fromkeys(commands("quad qquad"), "quad"),
    **dict.fromkeys(commands("hspace phantom hphantom"), "space"),
    **dict.fromkeys(commands("text textrm textit textnormal mbox"), "text"),
    **dict.fromkeys(words(r"( [ \{ \lbrace \lbrack"), "open"),
    **dict.fromkeys(words(r") ] \} \rbrace \rbrack"), "close"),
    **dict.fromkeys(BREAKS, "break"),
    **dict.fromkeys(words(", ; ."), "stop"),
    "&": "tab",
}
_SIZES = commands("left right") | {
    rf"\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r")
}
_ROW_SPACING = re.compile(r"\[-?[\d.]*(?:pt|em|ex|mm|cm|in|\\[a-z]+)\]")
_INHERITED = ("relation", "arrow", "sign", "open", "close")
_WRAPPING = words(r"\mathrel { } \, \; \: \!")


class Atom(NamedTuple):
    kind: str  # a value of `_KINDS`, "environment", "group", or empty
    word: str  # its command or character, an environment's name, or the words of a text
    start: int  # among the display's tokens
    stop: int


class Aside(NamedTuple):
    """A label, a tag, an `\\intertext` or a directive."""

    command: Token
    argument: list[Token]
    place: int  # of the token that follows it


class Formula:
    """The tokens of a display, with its asides taken out."""

    def __init__(self, tokens: list[Token], table: Table) -> None:
        self.table = table
        self.tokens: list[Token] = []
        self.asides: list[Aside] = []
        stream = Stream("", tokens)
        while token := stream.take():
            if token.text in INTERTEXT and self.tokens and self.tokens[-1].text not in BREAKS:
                self.tokens.append(Token("\\\\", token.start, token.start))  # it ends its row
            if token.text in NUMBERING:
                self.asides.append(Aside(token, _arguments(stream, token), len(self.tokens)))
            elif token.text in (r"\eqno", r"\leqno"):  # all that follows is the number
                number = [each for each in reversed(stream.rest) if each.text not in ("(", ")")]
                self.asides.append(Aside(token.spelled(r"\tag"), number, len(self.tokens)))
                break
            elif is_directive(token):
                self.asides.append(Aside(token, [], len(self.tokens)))
            else:
                self.tokens.append(token)
        self.texts = [token.text for token in self.tokens]
        self._closers = _closers(self.texts)

    def atoms(self, start: int, stop: int) -> list[Atom]:
        atoms = []
        while start < stop:
            kind, word, end = self._atom(start)
            atoms.append(Atom(kind, word, start, min(end, stop)))
            start = end
        return atoms

    def inside(self, environment: Atom) -> list[Atom]:
        """The atoms of an environment's body, without its options and columns."""
        start, stop = self.after(environment.start + 1), environment.stop
        stop = next(
            (at for at in range(stop - 1, start - 1, -1) if self.texts[at] == r"\end"), stop
        )
        return self.atoms(self.after_options(environment.word, start), stop)

    def after_options(self, environment: str, start: int) -> int:
        return start + option_length(environment, self.texts[start : start + limits.OPTIONS])

    def after(self, place: int) -> int:
        """Past the token or the group at `place`."""
        return self._closers.get(place, place) + 1

    def text(self, atoms: list[Atom]) -> str:
        return spell(self.tokens[atoms[0].start : atoms[-1].stop]) if atoms else ""

    def _atom(self, start: int) -> tuple[str, str, int]:
        text = self.texts[start]
        if text == "{":
            inner = self.texts[start + 1 : min(self.after(start) - 1, start + 3)]
            kind = _KINDS.get(inner[0], "group") if len(inner) == 1 else "group" if inner else "gap"
            kind = kind if kind in ("relation", "sign", "gap") else "group"
            return kind, "".join(inner), self.after(start)
        if text == r"\begin" and start in self._closers:
            name = "".join(self.texts[start + 2 : self.after(start + 1) - 1])
            return "environment", name, self.after(self._closers[start] + 1)
        if text in _SIZES and start + 1 < len(self.texts):
            bracket = self.texts[start + 1]
            kind = _KINDS.get(bracket, "")
            return kind if kind in ("open", "close") else "", text + bracket, start + 2
        if text in ("^", "_"):
            is_sign = _KINDS.get("".join(self.texts[start + 1 : start + 2])) in ("sign", "operator")
            return "", text, start + 1 + is_sign  # as in `x^*` and `A^+`
        if text in self.table.own:
            return *self._meaning(text), start + 1
        if not text.isascii():
            text = lex(text)[0].text
        kind, end = _KINDS.get(text, ""), start + 1
        if kind == "break":
            end += self.texts[end : end + 1] == ["*"] and not self.tokens[end].gap
            ahead = "".join(self.texts[end : end + 12])
            if spacing := _ROW_SPACING.match(ahead):
                end = self.texts.index(spacing[0][-1], end) + 1
        elif kind in ("text", "space"):
            end += self.texts[end : end + 1] == ["*"]
            first, end = end, self.after(end)
            text = spell(self.tokens[first + 1 : end - 1]) if kind == "text" else text
        elif text in (r"\overset", r"\underset", r"\stackrel"):
            first, end = self.after(end), self.after(self.after(end))
            below = [each for each in self.texts[first:end] if each not in ("{", "}")]
            kind = _KINDS.get(below[0], "") if len(below) == 1 else ""
            text = ":=" if defines(self.tokens[start:end]) else "".join(below)
        elif text == ":" and self.texts[end : end + 1] == ["="]:
            return "relation", ":=", end + 1
        return kind, text, end

    def _meaning(self, name: str) -> tuple[str, str]:
        """A macro acts as the relation, the sign or the bracket that it stands for."""
        if name not in self.table.kinds:
            tokens = unfolded([Token(name, 0, 0)], self.table)
            if tokens and tokens[0].text == r"\mathrel":
                tokens = tokens[2:-1]
            formula = Formula(tokens, Table({}))
            atoms = [atom for atom in formula.atoms(0, len(formula.tokens)) if atom.kind != "gap"]
            is_one = len(atoms) == 1 and atoms[0].kind in _INHERITED
            self.table.kinds[name] = atoms[0][:2] if is_one else ("", name)
        return self.table.kinds[name]

    def plain_relation(self, name: str) -> str:
        r"""`=` for a macro such as `\mathrel{=}`, and nothing for any other."""
        if name not in self.table.own or self._meaning(name)[0] != "relation":
            return ""
        tokens = unfolded([Token(name, 0, 0)], self.table)
        word = name_of([token for token in tokens if token.text not in _WRAPPING])
        return word if word in RELATIONS else ""


def _arguments(stream: Stream, command: Token) -> list[Token]:
    """Take a command's arguments, and give the last. An unclosed brace takes all the rest."""
    if command.text != r"\nonumber" and stream.peek() == "*" and not stream.rest[-1].gap:
        stream.take()
    if command.text in (r"\label", r"\displaybreak", r"\MoveEqLeft") and stream.peek() == "[":
        ahead = name_of(stream.rest[:-12:-1])
        if re.match(r"\[\w+\]\{" if command.text == r"\label" else r"\[[\d.]+\]", ahead):
            stream.optional()
    argument = list[Token]()
    for _ in range(NUMBERING[command.text]):
        argument, depth = [], 0
        while token := stream.take():
            argument.append(token)
            depth += (token.text == "{") - (token.text == "}")
            if depth <= 0:
                break
    return argument[1:-1] if len(argument) > 1 else argument


def _closers(texts: list[str]) -> dict[int, int]:
    r"""From each `{` to its `}`, and from each `\begin` to its `\end`."""
    closers, braces, environments = {}, list[int](), list[int]()
    for place, text in enumerate(texts):
        if text in ("{", r"\begin"):
            (braces if text == "{" else environments).append(place)
        elif text in ("}", r"\end") and (opened := braces if text == "}" else environments):
            closers[opened.pop()] = place
    return closers | dict.fromkeys(braces, len(texts))
