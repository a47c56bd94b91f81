"""An edited tree as an edit of the user's own text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

from derive.latex import latex
from derive.read.syntax.edits import joined_text
from derive.repair import tokens
from derive.repair.parts import POWERS, STATEMENTS, terms, unsigned, written, written_places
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
_BLANKS = 0xE000  # private-use characters, which stand for arguments while a frame is printed
_SIGN = re.compile("[-+−]")


def spellings(text: str, old: Expr, new: Expr) -> Iterator[str]:
    """Texts that should read as `new`, the most natural first. Only reading them makes sure."""
    if old.name != new.name:
        yield from _with_relation(text, old, new.name)
        return
    for is_cautious in (False, True):
        if edited := _Speller(text, old, is_cautious).splice(old, new, Span(0, len(text))):
            yield edited


def _with_relation(text: str, link: Expr, name: str) -> Iterator[str]:
    left, right = (side.span for side in link.args)
    if left and right and left.end <= right.start:
        between = text[left.end : right.start]
        for sign in filter(tokens.is_relation, tokens.split(between)):
            edited = between.replace(sign, _RELATIONS[name])
            yield joined_text(text[: left.end], edited, text[right.start :])


class _Speller:
    """Prints a tree, taking the words for each part that the user wrote from their text."""

    def __init__(self, text: str, statement: Expr, is_cautious: bool) -> None:
        self._text, self._is_cautious = text, is_cautious
        self._placed: dict[tuple[Op, Span | None], Expr] = {}
        self._known: dict[Expr, Span] = {}
        self._joints: dict[tuple[Op, Span | None], str] = {}  # what precedes a term or a factor
        for node in written(statement):
            for child in (node.args[place] for place in written_places(node)):
                if child.span is not None and child.span != node.span:
                    self._placed[child.op, child.span] = child
                    self._known.setdefault(child, child.span)
            for a, b in pairwise(node.args) if node.op in (Op.ADD, Op.MUL) else ():
                if a.span and (span := unsigned(b).span):
                    joint = text[a.span.end : span.start]
                    if not any(map(tokens.depth_change, tokens.split(joint))):
                        self._joints[node.op, span] = joint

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
        return joined_text(*pieces, self._text[position : span.end])

    def _patches(self, old: Expr, new: Expr) -> dict[Span, str] | None:
        if (old.op, old.name, len(old.args)) != (new.op, new.name, len(new.args)):
            return None
        patches: dict[Span, str] = {}
        for place in written_places(old):
            before, after = old.args[place], new.args[place]
            if before == after:
                continue
            if before.span == after.span and (inner := self._patches(before, after)):
                patches |= inner
            elif before.span is None or before.span == old.span:
                return None
            elif old.op is Op.ADD and Op.NEG in (before.op, terms(after)[0].op):
                return None  # a sign between terms belongs to the sum
            else:
                patches |= [self._patch(old, place, before.span, after)]
        return patches

    def _patch(self, parent: Expr, place: int, whole: Span, new: Expr) -> tuple[Span, str]:
        start, end = span = tokens.inside(self._text, whole)
        previous = ["=", *tokens.split(self._text[:start])][-1]
        following = [*tokens.split(self._text[end:]), "="][0]
        if previous in ("^", "_"):
            words = self._spell(new)
            return span, words if len(words) == 1 else f"{{{words}}}"
        # Brackets go where a name needs none, and stay with the old part where that is wrapped.
        is_tight = new.op is Op.SYMBOL or (new.op in POWERS and new.args[0] == parent.args[place])
        if is_tight and span != whole and previous != "{" and parent.op in _TIGHTNESS:
            return whole, self._within(new, _room(parent, place))
        is_enclosed = (previous in _BOUNDARIES or tokens.depth_change(previous) > 0) and (
            following in _BOUNDARIES or tokens.depth_change(following) < 0
        )
        return span, self._within(new, _SUM if is_enclosed else _room(parent, place))

    def _spell(self, node: Expr) -> str:
        if node in self._known and node.op not in (Op.NEG, Op.NUMBER):
            return self._text[slice(*tokens.inside(self._text, self._source(node)))]
        original = self._placed.get((node.op, node.span))
        if original is None or node.span is None or node.op is Op.NUMBER:
            return self._compose(node)
        span = tokens.inside(self._text, node.span)
        return self.splice(original, node, span) or self._compose(node)

    def _source(self, node: Expr) -> Span:
        """Where a node was written: at its own place if it is unchanged, or else at its first."""
        is_own = self._placed.get((node.op, node.span)) == node
        return node.span if is_own and node.span else self._known[node]

    def _within(self, node: Expr, room: int) -> str:
        words = self._spell(node)
        tightness = _TIGHTNESS.get(node.op, _ATOM)
        if node.op is Op.DIV and not words.startswith(("\\frac", "\\dfrac", "\\tfrac")):
            tightness = _INFIX
        if node.op in (Op.FUNCTION, Op.TRACE, Op.DETERMINANT) and words[-1] not in ")]|":
            tightness = _OPEN_ENDED
        if self._is_cautious and node.args and room >= _OPEN_ENDED and tightness != _PRODUCT:
            tightness = _SUM
        if tightness >= room:
            return words
        if node.span is not None and (node.op, node.span) in self._placed:
            start, end = tokens.inside(self._text, node.span)
            opener, closer = self._text[node.span.start : start], self._text[end : node.span.end]
            if opener and opener[0] != "{":
                return joined_text(opener, words, closer)
        return f"({words})"

    def _compose(self, node: Expr) -> str:
        op, args = node.op, node.args
        if op is Op.NUMBER and "." in self._text:
            digits = f"{Decimal(node.value.numerator) / node.value.denominator:f}"
            return digits if Fraction(digits) == node.value else latex(node)
        if op is Op.ADD:
            return self._spell(args[0]) + "".join(map(self._later_term, args[1:]))
        if op is Op.NEG:
            return "-" + self._within(args[0], _INFIX)
        if op is Op.MUL:
            left, right = self._within(args[0], _PRODUCT), self._within(args[1], _OPEN_ENDED)
            joint = r" \cdot " if right[0].isdigit() else self._joints.get((op, args[1].span), " ")
            return joined_text(left, joint, right)
        if op is Op.DIV and args[0].shape.is_scalar:
            return f"\\frac{{{self._spell(args[0])}}}{{{self._spell(args[1])}}}"
        if op is Op.POWER and args[1] == build.number(Fraction(1, 2)):
            return f"\\sqrt{{{self._spell(args[0])}}}"
        if (script := self._script(node)) is not None:
            base, words = script
            is_short = len(words) == 1 or re.fullmatch(r"\\[a-z]+(\{T\})?", words)
            return f"{self._within(base, _ATOM)}^" + (words if is_short else f"{{{words}}}")
        return self._printed(node)

    def _later_term(self, term: Expr) -> str:
        if term.op is Op.ADD:
            return "".join(map(self._later_term, term.args))
        joint = self._joints.get((Op.ADD, unsigned(term).span), "")
        joint = joint if len(_SIGN.findall(joint)) == 1 else " + "
        sign = "-" if term.op is Op.NEG else "+"
        return _SIGN.sub(sign, joint) + self._within(unsigned(term), _INFIX)

    def _script(self, node: Expr) -> tuple[Expr, str] | None:
        if node.op in (Op.POWER, Op.MATRIX_POWER):
            base, power = node.args
            if power.op is Op.NUMBER:
                return base, str(power.value)
            is_ratio = power.op is Op.DIV and not any(arg.op is Op.ADD for arg in power.args)
            return base, "/".join(map(self._spell, power.args if is_ratio else [power]))
        if node.op not in (Op.TRANSPOSE, Op.INVERSE):
            return None
        mark = tokens.transpose_mark(self._text)
        if node.op is Op.TRANSPOSE and node.args[0].op is Op.INVERSE:
            return node.args[0].args[0], f"-{mark}"
        return node.args[0], mark if node.op is Op.TRANSPOSE else "-1"

    def _printed(self, node: Expr) -> str:
        """The printer's frame for the node, around the user's words for its arguments."""
        shown, words = list(node.args), {}
        for place in written_places(node):
            arg = node.args[place]
            is_index = place > 0 and node.op in (Op.ENTRY, Op.SUM, Op.PRODUCT)
            is_kept = node.op in (Op.SYMBOL, Op.DEFINED, Op.COVARIANCE) or is_index
            if not is_kept and arg.op not in (Op.TUPLE, Op.DISTRIBUTION, Op.NUMBER, *STATEMENTS):
                is_bare = node.op in _TIGHTNESS or node.op is Op.ENTRY
                words[_BLANKS + place] = self._within(arg, _room(node, place) if is_bare else _SUM)
                shown[place] = build.symbol(chr(_BLANKS + place), arg.shape)
        return latex(node.with_args(shown)).replace(" _ ", "_").translate(words)


def _room(parent: Expr, place: int) -> int:
    """How tight the argument must be, unless something encloses it."""
    if parent.op in (Op.ADD, Op.TUPLE, *STATEMENTS):
        return _SUM
    if parent.op is Op.NEG:
        return _INFIX
    if parent.op is Op.MUL:
        return _OPEN_ENDED if place else _PRODUCT
    if _TIGHTNESS.get(parent.op) == _OPEN_ENDED or parent.op is Op.INTEGRAL:
        return _SUM if place else _OPEN_ENDED
    return _PRODUCT if _TIGHTNESS.get(parent.op) == _INFIX else _ATOM
