"""The one loop that expands macros. What a macro's body yields has the place of the whole call."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from derive.read import limits
from derive.read.errors import ReadError
from derive.read.tokens.lexer import Stream, Token, error_at
from derive.read.tokens.tex.arguments import name_of, take_arguments
from derive.read.tokens.tex.table import UNDECIDED, Macro, Table

Command = Callable[["Expander", Token], Token | None]  # gives a token, if it leaves one to typeset
END_OF_ENVIRONMENT = r"\@endenvironment"
_NUMBERS = {digit: int(digit) - 1 for digit in "123456789"}


@dataclass
class Budget:
    tokens: int = limits.TOKENS  # that macros may still yield


@dataclass
class Expander:
    stream: Stream
    table: Table
    expandable: Mapping[str, Command]
    commands: Mapping[str, Command]  # those that act, such as definitions
    is_math: bool = True
    budget: Budget = field(default_factory=Budget)
    conditionals: list[bool] = field(default_factory=list)  # the open ones: is each decided?
    is_global: bool = False  # of the next definition
    last_made: str = ""  # by `\csname`

    def rest(self) -> list[Token]:
        """Carry out all that is left, and give what is typeset."""
        result = []
        while token := self.stream.take():
            if kept := self.run(token):
                result.append(kept)
        return result

    def run(self, token: Token) -> Token | None:
        """Take one step. Gives the token back if it is neither a macro nor a command."""
        if (command := self.commands.get(token.text)) and not self.table.get(token.text):
            return command(self, token)
        return self.expand(token)

    def expand(self, token: Token) -> Token | None:
        if token.text[0] != "\\":
            return token
        if not (macro := self.table.get(token.text)):
            return self.expand_primitive(token)
        if macro.is_opaque and not self.is_math:
            return token
        self._call(token, macro)
        return None

    def expand_primitive(self, token: Token) -> Token | None:
        name = UNDECIDED if self.is_foreign_conditional(token.text) else token.text
        command = self.expandable.get(name)
        return command(self, token) if command else token

    def is_foreign_conditional(self, name: str) -> bool:
        r"""A package's `\ifdraft`. One that takes its branches in braces has no `\fi`."""
        is_unknown = name.startswith(r"\if") and name != r"\iff" and name not in self.expandable
        return is_unknown and self.stream.peek() not in ("{", "}")

    def next_expanded(self, owner: Token) -> Token:
        while True:
            if kept := self.expand(self.next(owner)):
                return kept

    def expanded(self, tokens: list[Token]) -> list[Token]:
        r"""As `\edef` has them."""
        stream = Stream(self.stream.text, tokens)
        return Expander(stream, self.table, self.expandable, {}, self.is_math, self.budget).rest()

    def next(self, owner: Token) -> Token:
        if (token := self.stream.take()) is None:
            raise self.error(owner, f"`{owner.text}` needs something after it.")
        return token

    def argument(self, owner: Token) -> list[Token]:
        return self.stream.argument(owner)[0]

    def name(self, owner: Token) -> str:
        """An argument that names something, such as a file or a toggle."""
        tokens = self.expanded(self.argument(owner))
        return "".join(" " * bool(token.gap) + token.text for token in tokens).strip()

    def error(self, token: Token, message: str) -> ReadError:
        return error_at(self.stream.text, token, message)

    def define(self, name: str, macro: Macro | None, is_global: bool = False) -> None:
        self.table.set(name, macro, is_global or self.is_global)
        self.is_global = False

    def push(self, owner: Token, tokens: list[Token]) -> None:
        self.budget.tokens -= len(tokens) + 1
        if self.budget.tokens < 0:
            raise self._runaway(owner)
        self.stream.push(tokens)

    def insert(self, owner: Token, tokens: list[Token]) -> None:
        """Push tokens that come from elsewhere."""
        self.push(owner, [Token(each.text, owner.start, owner.end, each.gap) for each in tokens])

    def environment(self, command: Token) -> tuple[str, list[Token]]:
        r"""The name after `\begin` or `\end`, and the tokens that gave it."""
        if self.stream.peek() != "{":
            return "", []
        brace = self.stream.rest.pop()
        inside, end = self.stream.until("}", brace)
        return name_of(self.expanded(inside)), [brace, *inside, Token("}", end - 1, end, 0)]

    def defines_environment(self, name: str) -> bool:
        return bool(self.table.get(f"\\{name}") and self.table.get(f"\\end{name}"))

    def enter(self, name: str, command: Token) -> None:
        self.table.begin(name)
        if self.defines_environment(name):
            self.push(command, [command.spelled(f"\\{name}")])

    def leave(self, name: str, command: Token) -> None:
        if self.defines_environment(name):
            ending = (f"\\end{name}", END_OF_ENVIRONMENT, name)
            self.push(command, [command.spelled(text) for text in ending])
        else:
            self.table.end(name)

    def _call(self, call: Token, macro: Macro) -> None:
        arguments, call = take_arguments(self.stream, call, macro.parameters)
        body, is_number = list[Token](), False
        for token in macro.body:
            if is_number and (index := _NUMBERS.get(token.text, 9)) < len(arguments):
                body[-1:] = arguments[index]
                if len(body) > self.budget.tokens:
                    break
            elif not (is_number and token.text == "#"):
                body.append(
                    Token(token.text, call.start, call.end, token.gap if body else call.gap)
                )
            is_number = token.text == "#" and not is_number
        self.push(call, body)

    def _runaway(self, call: Token) -> ReadError:
        reached, waiting = set[str](), [call.text]
        while waiting:
            macro = self.table.get(waiting.pop())
            used = {token.text for token in macro.body} if macro else set()
            waiting += used - reached
            reached |= used
        if call.text in reached:
            message = f"The macro `{call.text}` is recursive. Define it without using itself."
        else:
            message = (
                f"The macros expand past the limit of {limits.TOKENS:,} tokens. Simplify them."
            )
        return self.error(call, message)
