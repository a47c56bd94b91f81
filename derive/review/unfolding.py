"""Writing into a link what the document has said its names and quantities equal."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from derive.infer.spelling import Key, is_label, key_of
from derive.infer.usage import Usage
from derive.read.names.application import resolved
from derive.read.syntax import edits
from derive.read.syntax.edits import NOWHERE
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.tokens.lexer import Token
from derive.read.tokens.spelling import is_letter
from derive.repair.rewordings import superscript
from derive.review.drafts import Draft
from derive.review.step import Premise

_MOST_DRAFTS = 14
_DEEPEST = 3
_LONGEST = 900  # tokens
_INDICES = frozenset("ijklmnst")

Binding = dict[str, list[Token]]


class _Use(NamedTuple):
    """A premise that applies to one part of a draft."""

    premise: Premise
    part: range  # what it replaces
    kept: range  # a power or a transpose among those tokens, which stays
    body: list[Token]
    key: Key


class Rule:
    """A premise, whose indices and arguments may stand for others."""

    def __init__(self, premise: Premise, usage: Usage) -> None:
        self.premise = premise
        self.pattern = resolved(parse(edits.from_pieces(premise.left)), usage)

    @cached_property
    def variables(self) -> set[str]:
        head, argument = self.pattern.head, self.pattern.argument
        scripts = (head.sub, head.sup if is_label(head) else None)
        letters = {t for part in scripts if part for t in head.source.at(part)} & _INDICES
        if head.kind is not Syntax.NAME:
            return set()
        items = argument.unbraced.inside.split(",") if argument and argument.is_bracket else []
        is_function = not head.text.startswith((r"\mathbb", r"\mathrm{E", r"\mathrm{Var", "E"))
        names = {i.text for i in items if i.kind is Syntax.NAME and not i.has_scripts}
        body = {token.text for token in self.premise.right}
        return (letters | (names if is_function and head.text not in "pqP" else set())) & body

    def use(self, node: Node) -> _Use | None:
        pattern, binding = self.pattern, Binding()
        if (
            self.premise.sign != "="
            or node.kind is not pattern.kind
            or node.head.text != pattern.head.text
        ):
            return None
        kept = range(0)
        if node.kind is Syntax.NAME and not pattern.sup and not is_label(node):
            kept = superscript(node) or kept
        if not self._matches(pattern, node, binding, bool(kept)):
            return None
        body = [token for old in self.premise.right for token in binding.get(old.text, [old])]
        key = key_of(node.source.texts[i] for i in node.part if i not in kept)
        return _Use(self.premise, node.part, kept, body, key)

    def _matches(
        self, pattern: Node, node: Node, binding: Binding, is_raised: bool = False
    ) -> bool:
        if key_of(pattern.tokens) == key_of(node.tokens):
            return True
        if (
            pattern.kind is Syntax.NAME
            and pattern.text in self.variables
            and not pattern.has_scripts
        ):
            return node.kind is not Syntax.LIST and _bind(binding, pattern.text, node, node.part)
        is_bracket = pattern.is_bracket and node.is_bracket
        if pattern.kind is not node.kind or (pattern.text != node.text and not is_bracket):
            return False
        if (len(pattern.children), pattern.primes) != (len(node.children), node.primes):
            return False
        scripts = [(pattern.sub, node.sub), (pattern.sup, None if is_raised else node.sup)]
        return pattern.signs == node.signs and (
            all(self._script_matches(pattern, a, node, b, binding) for a, b in scripts)
            and all(map(lambda a, b: self._matches(a, b, binding), pattern.children, node.children))
        )

    def _script_matches(
        self, pattern: Node, own: range | None, node: Node, other: range | None, binding: Binding
    ) -> bool:
        if not own or not other:
            return not own and not other
        texts = pattern.source.at(own)
        if len(texts) == 1 and texts[0] in self.variables:
            letters = [text for text in node.source.at(other) if is_letter(text)]
            is_index = len(letters) == 1 and letters[0] in _INDICES
            return is_index and _bind(binding, texts[0], node, other)
        return len(own) == len(other) and all(
            _bind(binding, text, node, range(position, position + 1))
            if text in self.variables and node.source.texts[position] in _INDICES
            else key_of([text]) == key_of([node.source.texts[position]])
            for text, position in zip(texts, other, strict=True)
        )


def _bind(binding: Binding, letter: str, node: Node, part: range) -> bool:
    tokens = [
        t._replace(start=NOWHERE, end=NOWHERE) for t in node.source.tokens[part.start : part.stop]
    ]
    if len(tokens) > 1:
        is_script = part != node.part
        marks = ("{", "}") if is_script or node.kind is Syntax.NAME else ("{(", ")}")
        opening, closing = ([Token(text, NOWHERE, NOWHERE) for text in mark] for mark in marks)
        tokens = [*opening, *tokens, *closing]
    return [t.text for t in binding.setdefault(letter, tokens)] == [t.text for t in tokens]


def unfoldings(draft: Draft, premises: Sequence[Premise]) -> Iterator[Draft]:
    """The draft with premises written in, the fewest and the latest first."""
    rules = [Rule(premise, draft.usage) for premise in premises]
    waiting, seen = deque([(draft, 0)]), {draft.key}
    while waiting and rules:
        current, depth = waiting.popleft()
        for uses in _choices(current, rules):
            new = _written_in(current, uses)
            if new.key in seen or len(new.key) > _LONGEST or not new.is_link:
                continue
            yield new
            seen.add(new.key)
            if len(seen) > _MOST_DRAFTS:
                return
            if depth + 1 < _DEEPEST:
                waiting.append((new, depth + 1))


def _choices(draft: Draft, rules: Sequence[Rule]) -> Iterator[list[_Use]]:
    """What stands on one side only is written in all at once, and then each by itself."""
    by_key: dict[Key, dict[int, list[_Use]]] = {}
    sides: dict[Key, set[int]] = {}
    for side, member in enumerate(draft.tree.children):
        for node in _parts(member):
            for number, rule in enumerate(rules):
                if rule.premise not in draft.premises and (use := rule.use(node)):
                    by_key.setdefault(use.key, {}).setdefault(number, []).append(use)
                    sides.setdefault(use.key, set()).add(side)
    one_sided = [key for key in by_key if len(sides[key]) == 1]
    options = {key: [uses for _, uses in sorted(each.items())] for key, each in by_key.items()}
    for rank in (0, 1) if len(one_sided) > 1 else ():
        yield [use for key in one_sided for use in options[key][min(rank, len(options[key]) - 1)]]
    for key in sorted(by_key, key=lambda key: key not in one_sided):
        yield from options[key][: 4 if key in one_sided else 1]


def _parts(node: Node) -> Iterator[Node]:
    """Its values: not the name of a function, nor the variable of a derivative or an integral."""
    yield node
    if node.kind is Syntax.CALL:
        children = node.children[1:]
    elif node.kind in (Syntax.DERIVATIVE, Syntax.INTEGRAL):
        children = node.children[:1]
    else:
        children = node.children
    for child in children:
        yield from _parts(child)
    if node.sup and node.kind in (Syntax.NAME, Syntax.SCRIPTS) and not is_label(node):
        yield from _parts(parse(node.source, node.sup))


def _written_in(draft: Draft, uses: Sequence[_Use]) -> Draft:
    old, tokens, position, used = draft.source.tokens, list[Token](), 0, list[Premise]()
    for use in sorted(uses, key=lambda use: (use.part.start, -use.part.stop)):
        if use.part.start < position:
            continue
        own = [old[i] for i in use.part if i not in use.kept]
        # The brackets stand where the name did, so that an edit around them is one around it.
        bracketed = [own[0].spelled("("), *use.body, own[-1].spelled(")")]
        tokens += [*old[position : use.part.start], *bracketed, *(old[i] for i in use.kept)]
        position = use.part.stop
        used.append(use.premise)
    source = edits.from_pieces([*tokens, *old[position:]])
    return replace(draft, source=source, premises=(*draft.premises, *dict.fromkeys(used)))
