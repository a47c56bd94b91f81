"""Edits of an ill-shaped statement. It has no tree, so these work on its tokens."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, pairwise

from derive.claim import Question
from derive.latex import latex
from derive.read import ReadError, ShapeError, read_problem
from derive.repair import tokens
from derive.results import Place, Verdict
from derive.tree import Span, build
from derive.verdict.claim import decide
from derive.verdict.given import NOTHING

_REWORDINGS = 60  # of each kind, on each side
_SEPARATOR = re.compile(
    r"[-+,;|/&]|\\[\\|,;:! ]|\\(mid|otimes|odot|cdot|times|land|lor|implies|iff|partial|q?quad)"
)
_CALL = re.compile(r"\\(operatorname.*|det|log|ln|exp|sqrt|math(bb|cal|rm)\{(E|N|[Tt]r)\})")
_ACCENT = re.compile(r"\\(bar|hat|tilde|dot|overline|widehat|widetilde|vec|bm|boldsymbol)")
_SIGN = re.compile(r"\s*[-+]\s*")
_WRAPPER = re.compile(r"\\(begin|end)\s*\{(aligned|align\*?|split|gathered|equation\*?)\}")

Patch = tuple[int, int, str]


@dataclass(frozen=True)
class _Factor:
    """A name, a call or a bracket, with its scripts."""

    start: int
    end: int
    mark: Span | None  # its transpose
    is_raised: bool
    is_name: bool


def rewordings(question: Question, place: Place) -> Iterator[str]:
    """Edited texts: the right side first, then by kind of edit, then the nearest first."""

    def distance(patches: list[Patch]) -> tuple[int, int]:
        start = patches[0][0]
        return max(place.start - start, start - place.end, 0), -start

    text = question.check
    products = _products(text)
    declared = read_problem(replace(question, check=NOTHING, wrt=())).context.variables.values()
    unused = (latex(build.symbol(v.name)) for v in declared if not v.ranges and not v.integer)
    names = list(dict.fromkeys((*_names(text, products), *unused)))
    kinds: list[Callable[[str, list[list[_Factor]]], Iterator[list[Patch]]]] = [
        *(_transposes, _swaps, _moved_transposes, _bracketed, _wrapped),
        *(partial(_renamings, names), _drops, partial(_insertions, names)),
    ]
    ends = [0, *(sign.start for sign in _relations(text)), len(text)]
    for start, end in reversed(list(pairwise(ends))):
        if start < place.end and place.start < end:
            side = [run for run in products if start <= run[0].start < end]
            for kind in kinds:
                nearest = sorted(kind(text, side), key=distance)[:_REWORDINGS]
                yield from (_patched(text, patches) for patches in nearest)


def first_failed_link(question: Question) -> int:
    """The first link that is ill-shaped, unless one before it is false."""
    text = _WRAPPER.sub(lambda match: " " * len(match[0]), question.check)
    failed = 1
    for number, sign in enumerate(_relations(text)[1:], 1):
        head = replace(question, check=re.sub(r"(\s|&|\\\\|\\land)+$", "", text[: sign.start]))
        try:
            problem = read_problem(head)
        except ShapeError:
            break
        except ReadError:
            continue
        failed, fitting = number + 1, (head, problem)
    result = decide(*fitting).result if failed > 1 else None
    return result.failed_step or failed if result and result.verdict is Verdict.REFUTED else failed


def with_right_side_transposed(text: str) -> Iterator[str]:
    if len(signs := _relations(text)) == 1:
        yield rf"{text[: signs[0].end]} \left({text[signs[0].end :]}\right)^\top"


def _relations(text: str) -> list[Span]:
    found, depth = [], 0
    for span in tokens.spans(text):
        depth += tokens.depth_change(token := text[slice(*span)])
        if depth == 0 and tokens.is_relation(token):
            found.append(span)
    return found


def _products(text: str) -> list[list[_Factor]]:
    """Every run of factors, at any depth."""
    spans, words = tokens.spans(text), tokens.split(text)
    products: list[list[_Factor]] = []

    def operand(at: int, is_script: bool = False) -> int:
        """Where the token or the group at `at` ends."""
        if at >= len(words):
            return at
        if tokens.depth_change(words[at]) > 0:
            known = len(products)
            end = sequence(at + 1) + 1
            if is_script:
                del products[known:]
            return min(end, len(words))
        if words[at] == r"\frac":
            return operand(operand(at + 1))
        if _ACCENT.fullmatch(words[at]):
            return operand(at + 1, True)
        is_call = _CALL.fullmatch(words[at]) and not is_script
        return operand(at + 1) if is_call and words[at + 1 : at + 2] != ["_"] else at + 1

    def sequence(at: int) -> int:
        run: list[_Factor] = []
        while at < len(words) and tokens.depth_change(words[at]) >= 0:
            if _SEPARATOR.fullmatch(words[at]) or tokens.is_relation(words[at]):
                products.append(run)
                run, at = [], at + 1
                continue
            first, at = at, operand(at)
            is_name = tokens.depth_change(words[first]) == 0 and words[at - 1] not in ")]"
            mark, is_raised = None, False
            while at < len(words) and words[at] in ("^", "_", "ᵀ", "'"):
                script, at = at, operand(at + 1, True) if words[at] in "^_" else at + 1
                span = Span(spans[script].start, spans[at - 1].end)
                mark = span if tokens.TRANSPOSE.fullmatch(text[slice(*span)]) else mark
                is_raised |= words[script] == "^"
            run.append(_Factor(spans[first].start, spans[at - 1].end, mark, is_raised, is_name))
        products.append(run)
        return at

    sequence(0)
    return [run for run in products if run]


def _patched(text: str, patches: list[Patch]) -> str:
    for start, end, words in sorted(patches, reverse=True):
        text = tokens.join(text[:start], words, text[end:])
    return text


def _mark(text: str) -> str:
    return f"^{tokens.transpose_mark(text)}"


def _toggled(text: str, factor: _Factor) -> Patch:
    words = text[factor.start : factor.end]
    if factor.mark:
        return (*factor.mark, "")
    return factor.start, factor.end, (f"({words})" if factor.is_raised else words) + _mark(text)


def _base(text: str, factor: _Factor) -> Patch:
    end = factor.mark.start if factor.mark else factor.end
    return factor.start, end, text[factor.start : end]


def _transposes(text: str, products: list[list[_Factor]]) -> Iterator[list[Patch]]:
    return ([_toggled(text, factor)] for run in products for factor in run)


def _moved_transposes(text: str, products: list[list[_Factor]]) -> Iterator[list[Patch]]:
    pairs = (pair for run in products for pair in combinations(run, 2))
    return ([_toggled(text, a), _toggled(text, b)] for a, b in pairs)


def _swaps(text: str, products: list[list[_Factor]]) -> Iterator[list[Patch]]:
    for run in products:
        for a, b in combinations(run, 2):
            first, second = _base(text, a), _base(text, b)
            yield [(*first[:2], second[2]), (*second[:2], first[2])]
            if a.mark or b.mark:
                yield [
                    (a.start, a.end, text[b.start : b.end]),
                    (b.start, b.end, text[a.start : a.end]),
                ]
    for (*_, a), (b, *_) in pairwise(products):
        if text[a.end : b.start].strip() == r"\otimes":
            yield [(a.start, a.end, text[b.start : b.end]), (b.start, b.end, text[a.start : a.end])]


def _wrapped(text: str, products: list[list[_Factor]]) -> Iterator[list[Patch]]:
    """A whole term that lacks its transpose, its trace, its determinant or its identity."""
    for run in products:
        start, end = run[0].start, run[-1].end
        words = text[start:end]
        forms = (
            f"({words}){_mark(text)}",
            f"{words} I",
            rf"\operatorname{{tr}}({words})",
            rf"\det({words})",
        )
        yield from ([(start, end, form)] for form in (["I"] if words == "1" else forms))


def _bracketed(text: str, products: list[list[_Factor]]) -> Iterator[list[Patch]]:
    """A sum that has lost its brackets."""
    starts = {run[0].start: run for run in products}
    for run in products:
        last = run
        while (sign := _SIGN.match(text, last[-1].end)) and (last := starts.get(sign.end(), [])):
            yield from ([(a.start, a.start, "("), (b.end, b.end, ")")] for a in run for b in last)


def _names(text: str, products: list[list[_Factor]]) -> list[str]:
    names = (_base(text, factor)[2] for run in products for factor in run if factor.is_name)
    return [name for name in dict.fromkeys(names) if not re.match(r"\d|\\frac", name)]


def _renamings(names: list[str], text: str, products: list[list[_Factor]]) -> Iterator[list[Patch]]:
    for factor in (factor for run in products for factor in run if factor.is_name):
        yield from ([(*_base(text, factor)[:2], name)] for name in names)
    for match in re.finditer(r"(?<=I_)\w", text):
        yield [(match.start() - 1, match.end(), "")]


def _drops(text: str, products: list[list[_Factor]]) -> Iterator[list[Patch]]:
    return ([(f.start, f.end, "")] for run in products if len(run) > 1 for f in run)


def _insertions(
    names: list[str], text: str, products: list[list[_Factor]]
) -> Iterator[list[Patch]]:
    forms = [*names, *(name + _mark(text) for name in names if "^" not in name)]
    for run in products:
        yield from ([(f.start, f.start, f"{form} ")] for f in run for form in forms)
        yield from ([(run[-1].end, run[-1].end, f" {form}")] for form in forms)
