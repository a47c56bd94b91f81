"""An edited tree as an edit of the user's own text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fractions import Fraction

from derive.latex import latex
from derive.repair import tokens
from derive.repair.parts import STATEMENTS, written, written_places
from derive.tree import Expr, Op, Span, build

# How tightly a text holds together, and so how tight a place can take it without brackets.
_SUM, _INFIX, _OPEN_ENDED, _PRODUCT, _SCRIPTED, _ATOM = range(6)
_TIGHTNESS = {
    **dict.fromkeys((Op.ADD, Op.NEG), _SUM),
    **dict.fromkeys((Op.KRONECKER, Op.HADAMARD), _INFIX),
    **dict.fromkeys((Op.SUM, Op.PRODUCT, Op.DERIVATIVE, Op.LIMIT, Op.OPTIMUM), _OPEN_ENDED),
    Op.MUL: _PRODUCT,
    **dict.fromkeys((Op.DIV, Op.POWER, Op.MATRIX_POWER, Op.MATRIX_ROOT, Op.INTEGRAL), _SCRIPTED),
    **dict.fromkeys((Op.TRANSPOSE, Op.INVERSE, Op.PSEUDOINVERSE), _SCRIPTED),
}
_RELATIONS = {"<": "<", ">": ">", "<=": r"\le", ">=": r"\ge", "succeq": r"\succeq"}
_BOUNDARIES = frozenset({",", ";", "&", "\\\\", "=", r"\mid"})
_TRANSPOSE = re.compile(
    r"\^\s*\{?\s*(\\top|\\intercal|\\(?:math\w+|text\w*|operatorname)\s*\{T\}|T)"
)


def spellings(text: str, old: Expr, new: Expr) -> Iterator[str]:
    """Texts that should read as `new`, the most natural first. Only reading them makes sure."""
    if old.name != new.name:
        yield from _with_relation(text, old, new.name)
        return
    for is_cautious in (False, True):
        speller = Speller(text, old, is_cautious)
        edited = speller.splice(old, new, Span(0, len(text)))
        if edited is not None:
            yield tokens.keep_layout(text, edited)


def _with_relation(text: str, link: Expr, name: str) -> Iterator[str]:
    left, right = (side.span for side in link.args)
    if left and right and left.end <= right.start:
        between = text[left.end : right.start]
        for sign in (token for token in tokens.split(between) if tokens.is_relation(token)):
            yield tokens.join(
                text[: left.end], between.replace(sign, _RELATIONS[name]), text[right.start :]
            )


class Speller:
    """Prints a tree, taking the words for each part that the user wrote from their text."""

    def __init__(self, text: str, statement: Expr, is_cautious: bool = False) -> None:
        self._text, self._is_cautious = text, is_cautious
        self._originals: dict[tuple[Op, Span | None], Expr] = {}
        self._known: dict[Expr, str] = {}
        for node in written(statement):
            for child in (node.args[place] for place in written_places(node)):
                if child.span is not None and (child.span != node.span or node.op in STATEMENTS):
                    self._originals[child.op, child.span] = child
                    self._known.setdefault(child, text[slice(*self._bare(child.span))])
        mark = _TRANSPOSE.search(text)
        self._mark = mark[1] if mark and (Op.TRANSPOSE in {n.op for n in self._known}) else r"\top"

    def spell(self, node: Expr) -> str:
        if node in self._known and node.op not in (Op.NEG, Op.NUMBER):
            return self._known[node]
        original = self._originals.get((node.op, node.span))
        spliced = original and node.span and self.splice(original, node, self._bare(node.span))
        return spliced or self._compose(node)

    def splice(self, old: Expr, new: Expr, span: Span) -> str | None:
        """The text at `span` with only the changed arguments spelt anew, if those have a place."""
        patches = self._patches(old, new)
        if patches is None:
            return None
        pieces, position = [], span.start
        for (start, end), words in sorted(patches.items()):
            if start < position or end > span.end:
                return None
            pieces += [self._text[position:start], words]
            position = end
        return tokens.join(*pieces, self._text[position : span.end])

    def _patches(self, old: Expr, new: Expr) -> dict[Span, str] | None:
        if (old.op, old.name, len(old.args)) != (new.op, new.name, len(new.args)):
            return None
        patches: dict[Span, str] = {}
        for place in written_places(old):
            before, after = old.args[place], new.args[place]
            if before == after:
                continue
            inner = (
                self._patches(before, after) if before.args and before.span == after.span else None
            )
            if inner:
                patches |= inner
            elif before.span is None or (before.span == old.span and old.op not in STATEMENTS):
                return None
            elif Op.NEG in (old.op, before.op, after.op) and old.op in (Op.ADD, Op.NEG):
                if old.op is Op.ADD or after.op is Op.NEG:
                    return None
                patches |= [self._patch(old, place, before.span, after)]
            else:
                patches |= [self._patch(old, place, before.span, after)]
        return patches

    def _patch(self, parent: Expr, place: int, span: Span, new: Expr) -> tuple[Span, str]:
        start, end = span = self._bare(span)
        head, tail = tokens.split(self._text[:start]), tokens.split(self._text[end:])
        previous, following = head[-1] if head else "=", tail[0] if tail else "="
        if previous in ("^", "_"):
            words = self.spell(new)
            return span, words if len(words) == 1 else f"{{{words}}}"
        is_enclosed = (previous in _BOUNDARIES or tokens.depth_change(previous) > 0) and (
            following in _BOUNDARIES or tokens.depth_change(following) < 0
        )
        return span, self._within(new, _SUM if is_enclosed else _room(parent, place))

    def _bare(self, span: Span) -> Span:
        """Without the round or square brackets, or the braces, that enclose all of it."""
        inside = self._text[span.start : span.end]
        parts, places = tokens.split(inside), tokens.spans(inside)
        depth = 0
        for count, part in enumerate(parts, 1):
            depth += tokens.depth_change(part)
            if depth <= 0 and count < len(parts):
                return span
        if len(parts) < 3 or parts[0][-1] not in "([{":
            return span
        return self._bare(Span(span.start + places[1].start, span.start + places[-2].end))

    def _within(self, node: Expr, room: int) -> str:
        words = self.spell(node)
        tightness = _TIGHTNESS.get(node.op, _ATOM)
        if node.op is Op.DIV and not words.startswith("\\"):
            tightness = _INFIX
        if node.op in (Op.FUNCTION, Op.TRACE, Op.DETERMINANT) and words[-1] not in ")]|":
            tightness = _OPEN_ENDED
        if self._is_cautious and node.args and room >= _OPEN_ENDED:
            tightness = _SUM
        return words if tightness >= room else f"({words})"

    def _compose(self, node: Expr) -> str:
        op, args = node.op, node.args
        if op is Op.ADD:
            signed = (
                f" - {self._within(t.args[0], _INFIX)}"
                if t.op is Op.NEG
                else f" + {self._within(t, _INFIX)}"
                for t in args[1:]
            )
            return self.spell(args[0]) + "".join(signed)
        if op is Op.NEG:
            return "-" + self._within(args[0], _INFIX)
        if op is Op.MUL:
            left, right = self._within(args[0], _PRODUCT), self._within(args[1], _OPEN_ENDED)
            return f"{left} \\cdot {right}" if right[0].isdigit() else f"{left} {right}"
        if op is Op.DIV and args[0].shape.is_scalar:
            return f"\\frac{{{self.spell(args[0])}}}{{{self.spell(args[1])}}}"
        if op is Op.POWER and args[1] == build.number(Fraction(1, 2)):
            return f"\\sqrt{{{self.spell(args[0])}}}"
        if (script := self._script(node)) is not None:
            base, words = script
            is_short = len(words) == 1 or re.fullmatch(r"\\[a-z]+", words)
            return f"{self._within(base, _ATOM)}^" + (words if is_short else f"{{{words}}}")
        if op in (Op.DEFINED, Op.DENSITY, Op.TUPLE) or op in STATEMENTS:
            return latex(node)
        shown = list(args)
        for place in written_places(node):
            if args[place].args and args[place].op not in (Op.TUPLE, Op.DISTRIBUTION, *STATEMENTS):
                words = self._within(
                    args[place], _room(node, place) if op in _TIGHTNESS or op is Op.ENTRY else _SUM
                )
                shown[place] = build.symbol(words, args[place].shape)
            elif args[place].op is Op.SYMBOL:
                shown[place] = build.symbol(self.spell(args[place]), args[place].shape)
        return latex(node if op is Op.COVARIANCE else node.with_args(shown))

    def _script(self, node: Expr) -> tuple[Expr, str] | None:
        if node.op in (Op.POWER, Op.MATRIX_POWER):
            power = node.args[1]
            is_ratio = power.op is Op.DIV and not any(arg.op is Op.ADD for arg in power.args)
            return node.args[0], "/".join(map(self.spell, power.args)) if is_ratio else self.spell(
                power
            )
        if node.op not in (Op.TRANSPOSE, Op.INVERSE):
            return None
        if {node.op, node.args[0].op} == {Op.TRANSPOSE, Op.INVERSE}:
            return node.args[0].args[0], f"-{self._mark}"
        return node.args[0], self._mark if node.op is Op.TRANSPOSE else "-1"


def _room(parent: Expr, place: int) -> int:
    """How tight the argument must be, unless something encloses it."""
    if parent.op in STATEMENTS or parent.op is Op.TUPLE:
        return _SUM
    if parent.op in (Op.ADD, Op.NEG):
        return _INFIX
    if parent.op is Op.MUL:
        return _OPEN_ENDED if place else _PRODUCT
    if _TIGHTNESS.get(parent.op) == _OPEN_ENDED or parent.op is Op.INTEGRAL:
        return _SUM if place else _OPEN_ENDED
    return (
        _PRODUCT
        if _TIGHTNESS.get(parent.op) == _INFIX
        else _SUM
        if place and parent.op is Op.ENTRY
        else _ATOM
    )
