"""One result in Markdown: the statement as read, and why it has its verdict."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from derive.report import wording
from derive.report.markup import block, bullets, code, display, inline, message, text
from derive.results import Repair, Result, Verdict
from derive.theorems import THEOREMS

NUMBER = re.compile(r"(-?)(\d+(?:\.\d+)?)(?:/(\d+)|e([-+]?\d+))?")
LONG_DECIMAL = re.compile(r"(\.0*\d{8})\d{3,}")
NAME = re.compile(r"(?:\\[A-Za-z]+|[^\W\d_](?![^\W\d_])|\{[^{}]*\}|[\d_^{}()'*, ])+")
PLAINLY_FALSE = re.compile(r"(Step \d+: )?False: there is a counterexample\.")  # shown anyway
EDIT_MARKS = {"same": "", "removed": "~~", "added": "**"}


def result_markdown(result: Result, typed: str = "") -> str:
    """`typed` is the user's own text, against which repairs are shown."""
    return "\n\n".join([badge(result), *paragraphs(result, typed)])


def badge(result: Result) -> str:
    if result.verdict is Verdict.ERROR:
        return "**ERROR**"
    return f"**{result.outcome}** ({wording.verdict_words(result.verdict)})"


def sentence(words: str) -> str:
    words = wording.one_line(words)
    if re.match(r"[a-z]{2,} ", words):  # never a symbol or an id
        words = words[0].upper() + words[1:]
    return words if words.endswith((".", "?", "!")) else f"{words}."


def paragraphs(result: Result, typed: str = "") -> Iterator[str]:
    if result.statement:
        yield display(result.statement)
    elif typed and not result.place:
        yield block(typed.strip().splitlines(), "latex")
    yield from _formulas("Given", result.given)
    yield from _formulas("Side conditions:", result.conditions)
    if result.message and not (result.counterexample and PLAINLY_FALSE.fullmatch(result.message)):
        yield message(sentence(result.message))
    if place := result.place:
        start = max(0, place.start - 60)
        shown = ("…" if start else "") + place.text[start : place.start]
        marked = place.text[place.start : place.end][:120]
        after = place.text[place.start + len(marked) :][:60]
        yield block([shown + marked + after, " " * len(shown) + "^" * max(1, len(marked))])
    yield from _formulas("Add to the assumptions:", result.missing)
    if result.closed_form:
        yield from (f"**Closed form**{wording.unless_proved(result)}", display(result.closed_form))
    if len(result.links) > 1 and result.verdict is not Verdict.PROVED:
        yield "**Link by link**"
        yield "\n".join(
            f"{number}. {badge(result.of(link))} {inline(link.statement)}"
            for number, link in enumerate(result.links, 1)
        )
    yield from _derivation(result)
    if result.evidence:
        subject = "Where both sides are defined, it" if result.missing else "It"
        yield f"**Numeric check.** {subject} {text(wording.evidence_words(result.evidence))}."
    yield from _counterexample(result)
    if result.residual:
        yield from ("**Left side minus right side**", display(result.residual))
    for number, repair in enumerate(result.repairs):
        yield repair_markdown(repair, typed, "Another repair" if number else "Repair")
    yield from (message(sentence(remark)) for remark in result.remarks)
    if result.unneeded:
        yield f"**Not needed:** {'; '.join(map(code, result.unneeded))}."


def repair_markdown(repair: Repair, typed: str, label: str) -> str:
    """The user's text, with what goes struck out and what comes in bold."""
    parts = [f"**{label}.**", *([message(sentence(repair.says))] if repair.says else [])]
    stretches = wording.difference(typed or repair.check, repair.check)
    edit = []
    if not typed or any(kind != "same" for kind, _ in stretches):
        edit = [
            EDIT_MARKS[kind] + code(stretch) + EDIT_MARKS[kind]
            for kind, stretch in stretches
            if stretch.strip()
        ]
    edit += [f"given **{code(line)}**" for line in repair.given]
    return " ".join(parts) + (f"\n\n> {' '.join(edit)}" if edit else "")


def _formulas(label: str, formulas: tuple[str, ...]) -> Iterator[str]:
    if len(formulas) > 4 or sum(map(len, formulas)) > 240:
        yield from (f"**{label}**", bullets(map(inline, formulas)))
    elif formulas:
        yield f"**{label}** {'; '.join(map(inline, formulas))}."


def _derivation(result: Result) -> Iterator[str]:
    if result.steps:
        yield "**Derivation**"
        yield "\n".join(
            f"{number}. {text(sentence(step.rule)[:-1])}: {inline(step.expression)}"
            for number, step in enumerate(result.steps, 1)
        )
    if result.theorems:
        titles = (THEOREMS[key].title if key in THEOREMS else key for key in result.theorems)
        yield f"**Theorems cited.** {text('; '.join(titles))}."
    if result.provisos:
        yield f"**Taken for granted.** {' '.join(text(sentence(p)) for p in result.provisos)}"


def _counterexample(result: Result) -> Iterator[str]:
    if result.counterexample:
        values = (_equation(name, value) for name, value in result.counterexample.items())
        yield f"**Counterexample.** {', '.join(values)}."
    if result.sides and None not in result.sides:
        left, right = (_value(side) for side in result.sides)
        if left == right:  # they differ only in late digits
            left, right = (code(wording.value_text(side)) for side in result.sides)
        yield f"The left side is {left} and the right side is {right}."


def _equation(name: str, value: Any) -> str:
    latex = _latex(value)
    if latex and NAME.fullmatch(name):
        return inline(f"{name} = {latex}")
    return code(f"{name} = {wording.value_text(value)}")


def _value(value: Any) -> str:
    latex = _latex(value)
    return inline(latex) if latex else code(wording.value_text(value))


def _latex(value: Any) -> str | None:
    """A number, a vector or a matrix as LaTeX; None for anything else."""
    if isinstance(value, list) and value:
        rows = [row if isinstance(row, list) else [row] for row in value]
        cells = [[_number(cell) for cell in row] for row in rows]
        if all(row and all(row) for row in cells):
            if len(cells) == len(cells[0]) == 1:
                return cells[0][0]
            body = r" \\ ".join(" & ".join(row) for row in cells)
            return rf"\begin{{bmatrix}} {body} \end{{bmatrix}}"
    return _number(value) or None


def _number(value: Any) -> str:
    if not (match := NUMBER.fullmatch(str(value))):
        return ""
    sign, digits, denominator, exponent = match.groups()
    if denominator:
        return rf"{sign}\tfrac{{{digits}}}{{{denominator}}}"
    digits = LONG_DECIMAL.sub(r"\1\\ldots", digits)
    return sign + digits + (rf" \times 10^{{{int(exponent)}}}" if exponent else "")
