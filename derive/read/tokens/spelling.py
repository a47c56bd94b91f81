r"""Raw tokens to one spelling of each symbol.

A letter with its font and accents becomes one token (`\hat{\mathbf{x}}`), and so does an upright
word (`\mathrm{tr}`). Sizes, spaces and labels go.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from derive.read import limits
from derive.read.tokens import vocabulary as v
from derive.read.tokens.environments import option_length
from derive.read.tokens.lexer import BLANK, THICK, THIN, TOUCHING, WIDE, Stream, Token, error_at

OPEN, CLOSE, AT = r"\left.", r"\right.", r"\at"  # as in `\left. f \right|_{x = a}`
CELL, ROW, END = r"\cell", r"\row", r"\end"  # inside a matrix or cases

_LEFT = {"|": r"\lvert", r"\|": r"\lVert", ".": OPEN, "<": r"\langle"}
_RIGHT = {"|": r"\rvert", r"\|": r"\rVert", ".": CLOSE, ">": r"\rangle"}
_DECORATED = re.compile(r"\\(mathrm|mathbf|boldsymbol|mathbb|mathcal|mathfrak|[a-z]+(?=\{))\{")
_CONNECTIVE_WORDS = {"and": r"\land", "or": r"\lor", "iff": r"\iff", "implies": r"\implies"}
_OTHER_EQUALITIES = v.words(r"c C + +c +C const d D \mathcalD \mathcalL law")
_MARKERS = v.commands("boxed cancel bcancel xcancel")  # these also group
_WITH_OPTIONS = v.commands("bbox smash")
_DEFINING_LABELS = {"def", "def.", r"\Delta", r"\triangle"}


@lru_cache(maxsize=4096)
def is_letter(text: str) -> bool:
    """Whether a token can start a name."""
    if len(text) == 1:
        return text.isascii() and text.isalpha()
    return text in v.GREEK or (bool(_DECORATED.match(text)) and not text.startswith(r"\begin"))


def is_digit(text: str) -> bool:
    return len(text) == 1 and "0" <= text <= "9"


def word_of(text: str) -> str:
    """The letters of an upright word, or nothing for any other token."""
    return text[8:-1] if text.startswith(r"\mathrm{") else ""


def upright(word: str) -> str:
    return rf"\mathrm{{{word}}}"


def bold(letter: str) -> str:
    if letter in v.GREEK:
        return rf"\boldsymbol{{{letter}}}"
    accent, _, inner = letter.partition("{")
    if accent in v.ACCENTS:
        return f"{accent}{{{bold(inner[:-1])}}}"
    if len(plain := word_of(letter) or letter) == 1 and plain.isalnum():
        return rf"\mathbf{{{plain}}}"
    return letter


def respell(text: str, tokens: list[Token], depth: int = 0) -> list[Token]:
    return _Speller(text, tokens, depth).run()


class _Speller(Stream):
    def __init__(self, text: str, tokens: list[Token], depth: int) -> None:
        super().__init__(text, tokens)
        if depth > limits.NESTING and tokens:
            raise error_at(text, tokens[0], f"Nesting is limited to {limits.NESTING} levels.")
        self.depth = depth
        self.out: list[Token] = []
        self.gap = TOUCHING
        self.environments: list[str] = []
        self.begun: list[tuple[str, Token]] = []  # the same environments, by their typed names
        self.lefts: list[str] = []

    def run(self) -> list[Token]:
        while self.rest:
            token = self.rest.pop()
            if token.text in v.ALIASES:
                token = token.spelled(v.ALIASES[token.text])
            if handler := _HANDLERS.get(token.text):
                handler(self, token)
            else:
                self.emit(token)
        for name, token in self.begun[-1:]:
            message = rf"`\begin{{{name}}}` is never closed. Add `\end{{{name}}}`."
            raise error_at(self.text, token, message)
        return self.out

    def emit(self, token: Token) -> None:
        self.out.append(token._replace(gap=self.gap) if self.gap > token.gap else token)
        self.gap = TOUCHING

    def emit_all(self, tokens: list[Token], owner: Token, end: int) -> None:
        """Emit what a command made of its argument, which stays one argument of a script."""
        if len(tokens) == 1:
            tokens = [Token(tokens[0].text, owner.start, max(end, owner.end), owner.gap)]
        elif self.out and self.out[-1].text in ("^", "_"):
            tokens = [owner.spelled("{"), *tokens, Token("}", end - 1, end)]
        elif tokens:
            tokens[0] = tokens[0]._replace(gap=owner.gap)
        for token in tokens:
            self.emit(token)

    def inner(self, tokens: list[Token]) -> list[Token]:
        return respell(self.text, tokens, self.depth + 1)

    def decorated(self, owner: Token) -> tuple[list[Token], int]:
        r"""An argument, which may be a command with its own, as in `\hat\mathbf{x}`."""
        tokens, end = self.argument(owner)
        while tokens and v.ALIASES.get(tokens[-1].text, tokens[-1].text) in _DECORATORS:
            more, end = self.argument(tokens[-1])
            braced = [owner.spelled("{"), *more, owner.spelled("}")]
            tokens += more if len(more) == 1 else braced
        return tokens, end

    def space(self, token: Token) -> None:
        is_sim = token.text == "~" and token.gap == BLANK and self._before_a_law()
        if is_sim:
            self.emit(token.spelled(r"\sim"))
        else:
            is_thick = token.text in v.THICK_SPACES or self.gap == THIN
            narrow = THICK if is_thick else THIN
            self.gap = max(self.gap, WIDE if token.text in v.WIDE_SPACES else narrow)

    def _before_a_law(self) -> bool:
        """Whether a `~` is plain text's "is distributed as", and not a space."""
        if not self.out or any(token.text in v.RELATIONS for token in self.out[-20:]):
            return False
        ahead = "".join(token.text for token in self.rest[:-14:-1])
        return bool(re.match(r"(\\mathcal\{?N\}?|N|[A-Z][a-z]{2,})(\\left)?\(", ahead))

    def skip_argument(self, token: Token) -> None:
        self.accept("*")
        self.optional()
        self.argument(token)

    def transparent(self, token: Token) -> None:
        if token.text in _WITH_OPTIONS:
            self.optional()
        tokens, end = self.argument(token)
        is_marked = token.text in _MARKERS and not any(
            v.ALIASES.get(t.text, t.text) in v.RELATIONS for t in tokens
        )
        if is_marked and tokens and tokens[0].text not in ("+", "-"):
            tokens = [token.spelled("{"), *tokens, Token("}", end - 1, end)]
        if token.text == r"\substack":
            tokens = [t.spelled(",") if t.text == r"\\" else t for t in tokens]
        self.push(tokens)

    def brace(self, token: Token) -> None:
        r"""`\underbrace{a}_{label}` is the group `{a}`."""
        tokens, end = self.argument(token)
        if self.accept("_") or self.accept("^"):
            end = self.decorated(token)[1]
        self.emit_all(
            [token.spelled("{"), *self.inner(tokens), Token("}", end - 1, end)], token, end
        )

    def stacked(self, token: Token) -> None:
        r"""`\overset{label}{=}` is `=`."""
        label = self.argument(token)[0]
        tokens, end = self.decorated(token)
        below = self.inner(tokens)
        said = "".join(t.text for t in label if t.text not in ("{", "}") and t.text[1:] != "text")
        said = re.sub(r"\\(mathrm|rm|tiny|scriptsize)|\.", "", said)
        if [t.text for t in below] == ["="] and said in _DEFINING_LABELS:
            below = [token.spelled(":=")]
        elif [t.text for t in below] == ["="] and said in _OTHER_EQUALITIES:
            below = [token.spelled(r"\equalsinlaw")]
        elif below and _takes_a_script(token.text, below):
            below += [
                token.spelled("_" if token.text == r"\underset" else "^"),
                token.spelled("{"),
                *self.inner(label),
                token.spelled("}"),
            ]
        self.emit_all(below, token, end)

    def switch(self, token: Token) -> None:
        r"""`{\rm tr}` is `\mathrm{tr}`."""
        if self.out and self.out[-1].text == "{":
            opener = self.out.pop()
            tokens, end = self.until("}", opener)
            command = opener.spelled(v.FONT_SWITCHES[token.text])
            self.push([command, opener, *tokens, Token("}", end - 1, end)])
        else:
            self.push([token.spelled(v.FONT_SWITCHES[token.text])])

    def font(self, token: Token) -> None:
        raw, end = self.decorated(token)
        if (word := "".join(t.text for t in raw)) in v.PLAIN_WORDS:
            self.emit_all([token.spelled(upright(word))], token, end)
            return
        tokens, depth, previous = self.inner(raw), 0, ""
        for place, inner in enumerate(tokens):
            if inner.text == "{" and (depth or previous in ("^", "_")):
                depth += 1
            elif depth:
                depth -= inner.text == "}"
            elif previous not in ("^", "_") and (is_letter(inner.text) or inner.text in ("0", "1")):
                is_bold = token.text == r"\mathbf"
                styled = bold(inner.text) if is_bold else f"{token.text}{{{inner.text}}}"
                tokens[place] = inner.spelled(styled)
            previous = inner.text
        self.emit_all(_unbraced(tokens), token, end)

    def accent(self, token: Token) -> None:
        raw, end = self.decorated(token)
        tokens = _unbraced(self.inner(raw))
        if not tokens:
            raise error_at(self.text, token, f"`{token.text}` needs a letter to stand on.")
        has_subscript = len(tokens) > 1 and tokens[1].text == "_"
        is_one_name = has_subscript and (len(tokens) == 3 or tokens[-1].text == "}")
        under, rest = (tokens[:1], tokens[1:]) if is_one_name else (tokens, [])
        if any(t.text in v.INFIXES for t in rest if rest[1].text != "{"):
            under, rest = tokens, []
        letter = f"{token.text}{{{' '.join(t.text for t in under)}}}"
        self.emit_all([token.spelled(letter), *rest], token, end)

    def words(self, token: Token) -> None:
        r"""`\mathrm` and `\text`. In text, spaces part the words, and `$` goes back to math."""
        self.accept("*")
        raw, end = self.decorated(token)
        is_text = token.text == r"\text"
        tokens: list[Token] = []
        stream, word = Stream(self.text, raw), list[Token]()

        def finish_word() -> None:
            if letters := "".join(t.text for t in word).replace("\\_", "_"):
                is_differential = len(letters) == 2 and letters[0] == "d" and not is_text
                texts = [upright("d"), letters[1]] if is_differential else [upright(letters)]
                texts = [_CONNECTIVE_WORDS[letters]] if letters in _CONNECTIVE_WORDS else texts
                tokens.extend(Token(text, word[0].start, word[-1].end) for text in texts)
            word.clear()

        while stream.rest:
            part = stream.rest.pop()
            if part.text in v.THIN_SPACES or (is_text and part.gap):
                finish_word()
            is_inside = bool(word) and (is_digit(part.text) or part.text in (".", "-", "\\_"))
            if is_inside or (len(part.text) == 1 and is_letter(part.text)):
                word.append(part)
            elif part.text == "$":
                finish_word()
                tokens += self.inner(stream.until("$", part)[0])
            elif part.text[0] == "\\" and part.text not in v.THIN_SPACES and not word:
                tokens += self.inner([part, *reversed(stream.rest)])
                break
            elif part.text not in v.THIN_SPACES and part.text not in v.IGNORED:
                finish_word()
                tokens.append(part.spelled(v.ALIASES.get(part.text, part.text)))
        finish_word()
        self.emit_all(_unbraced(tokens), token, end)

    def sized(self, token: Token) -> None:
        if not self.rest:
            raise error_at(self.text, token, f"`{token.text}` needs a bracket after it.")
        bracket = self.rest.pop()
        text = v.ALIASES.get(bracket.text, bracket.text)
        is_paired = token.text.endswith(("left", "right"))
        if text == "." and not is_paired:
            return
        if token.text in v.LEFT_SIZES:
            text = _LEFT.get(text, text)
            self.lefts += [text] * is_paired
        elif token.text in v.RIGHT_SIZES:
            text = _RIGHT.get(text, text)
            opener = self.lefts.pop() if is_paired and self.lefts else ""
            if opener == OPEN and text == r"\rvert" and self.peek() in ("_", "^"):
                self.emit(token.spelled(CLOSE))
                text = AT
            elif opener == OPEN:
                # A bracket that spans rows is split as `\left( \right.` and `\left. \right)`.
                self._forget_opener()
                text = r"\mid" if text == r"\rvert" else text
            if text == CLOSE:
                return
        elif token.text in v.MIDDLE_SIZES and text == "|":
            text = r"\mid"
        self.emit(Token(text, token.start, bracket.end, token.gap))

    def _forget_opener(self) -> None:
        depth = 0
        for place in reversed(range(len(self.out))):
            depth += (self.out[place].text == CLOSE) - (self.out[place].text == OPEN)
            if depth < 0:
                del self.out[place]
                return

    def environment(self, token: Token) -> None:
        raw, end = self.argument(token)
        typed = "".join(t.text for t in raw)
        name = typed.rstrip("*")
        token = token._replace(end=end)
        if name not in v.GRID_ENVIRONMENTS and name not in v.LAYOUT_ENVIRONMENTS:
            raise error_at(self.text, token, f"The environment `{name}` is not supported.")
        if token.text == r"\begin":
            ahead = [t.text for t in self.rest[: -limits.OPTIONS : -1]]
            del self.rest[len(self.rest) - option_length(typed, ahead) :]
            is_layout = name == "array" and not self.out
            self.environments.append("" if is_layout else v.GRID_ENVIRONMENTS.get(name, ""))
            self.begun.append((name, token))
            if self.environments[-1]:
                self.emit(token.spelled(rf"\begin{{{self.environments[-1]}}}"))
        elif not self.environments:
            raise error_at(self.text, token, rf"`\end{{{name}}}` has no `\begin{{{name}}}`.")
        elif (begun := self.begun.pop()[0]) != name:
            message = rf"`\begin{{{begun}}}` is closed by `\end{{{name}}}`. Give them one name."
            raise error_at(self.text, token, message)
        elif self.environments.pop():
            self.emit(token)

    def separator(self, token: Token) -> None:
        if token.text == r"\\" and self.peek() == "[" and self.rest[-1].gap == TOUCHING:
            ahead = "".join(t.text for t in self.rest[:-12:-1])
            if re.match(r"\[-?[\d.]+[a-z]{2}\]", ahead):
                self.optional()
        if self.environments and self.environments[-1]:
            self.emit(token.spelled(CELL if token.text == "&" else ROW))
        elif token.text == "&":
            is_reason = [t.text for t in self.rest[:-4:-1]] == [r"\text", "{", "("]
            self.gap = max(self.gap, WIDE if is_reason or self.accept("&") else BLANK)
        else:
            self.emit(token)

    def negation(self, token: Token) -> None:
        self.emit(token.spelled(r"\ne") if self.accept("=") else token)

    def perpendicular(self, token: Token) -> None:
        if not self.out or self.out[-1].text != r"\perp":
            self.emit(token)

    def transpose(self, token: Token) -> None:
        r"""Authors define `\T` with its caret or without."""
        before = [t.text for t in self.out[-3:] if t.text not in ("{", "-")]
        if before[-1:] != ["^"]:
            self.emit(token.spelled("^"))
        self.emit(token.spelled(r"\top"))

    def prime(self, token: Token) -> None:
        r"""`^\prime` and `^{\prime\prime}` are plain primes."""
        primes = [token.spelled("'")]
        while self.accept(r"\prime"):
            primes.append(primes[0])
        if [t.text for t in self.out[-2:]] == ["^", "{"]:
            del self.out[-2:]
            if self.peek() == "}":
                primes[-1] = primes[-1]._replace(end=self.rest.pop().end)
            else:
                self.push([token.spelled("^"), token.spelled("{")])
        elif self.out and self.out[-1].text == "^":
            self.out.pop()
        self.out += primes


def _takes_a_script(command: str, tokens: list[Token]) -> bool:
    r"""Whether a label is a script, as on `\max` or `\sum`, and not a remark."""
    is_name = command == r"\underset" and is_letter(tokens[-1].text)
    return is_name or tokens[0].text in (r"\sum", r"\prod", r"\int")


def _unbraced(tokens: list[Token]) -> list[Token]:
    while len(tokens) == 3 and tokens[0].text == "{":
        tokens = tokens[1:2]
    return tokens


_DECORATORS = v.FONTS | v.ACCENTS | v.UPRIGHT
_HANDLERS: dict[str, Callable[[_Speller, Token], None]] = {
    **dict.fromkeys(v.THIN_SPACES | v.WIDE_SPACES, _Speller.space),
    **dict.fromkeys(v.IGNORED, lambda speller, token: None),
    **dict.fromkeys(v.IGNORED_WITH_ARGUMENT, _Speller.skip_argument),
    **dict.fromkeys(v.TRANSPARENT, _Speller.transparent),
    **dict.fromkeys(v.commands("underbrace overbrace"), _Speller.brace),
    **dict.fromkeys(v.commands("overset underset stackrel"), _Speller.stacked),
    **dict.fromkeys(v.FONT_SWITCHES, _Speller.switch),
    **dict.fromkeys(v.FONTS, _Speller.font),
    **dict.fromkeys(v.ACCENTS, _Speller.accent),
    **dict.fromkeys(v.UPRIGHT, _Speller.words),
    **dict.fromkeys(v.SIZES | v.LEFT_SIZES | v.RIGHT_SIZES | v.MIDDLE_SIZES, _Speller.sized),
    **dict.fromkeys((r"\begin", r"\end"), _Speller.environment),
    **dict.fromkeys(("&", r"\\"), _Speller.separator),
    **dict.fromkeys(v.commands("T transpose"), _Speller.transpose),
    r"\not": _Speller.negation,
    r"\perp": _Speller.perpendicular,
    r"\prime": _Speller.prime,
}
