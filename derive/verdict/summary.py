"""One result from the rulings on a claim's links."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from derive.evidence import Counterexample, Proof, Support
from derive.latex import latex
from derive.results import Evidence, Link, Place, Result, Step, Verdict
from derive.theorems import PREFIX
from derive.verdict.link import Ruling


def summarize(rulings: Sequence[Ruling], text: str) -> Result:
    """The weakest link decides; among equals, the first."""
    number, weakest = min(enumerate(rulings, 1), key=lambda pair: pair[1].verdict.strength)
    is_chain = len(rulings) > 1
    message = weakest.message
    result = Result(
        weakest.verdict,
        f"Step {number}: {message}" if is_chain and message else message,
        conditions=once(latex(c.shown) for ruling in rulings for c in ruling.conditions),
        missing=once(latex(line) for ruling in rulings for line in ruling.missing),
        links=tuple(Link(latex(r.statement), r.verdict) for r in rulings) if is_chain else (),
    )
    if (culprit := weakest.culprit) is not None:
        if culprit.span is not None:
            typed = text[slice(*culprit.span)]
            result = replace(
                result, message=result.message.replace(f"`{latex(culprit)}`", f"`{typed}`", 1)
            )
        return replace(result, place=Place(text, *(culprit.span or (0, len(text)))))
    if isinstance(found := weakest.finding, Counterexample):
        return replace(
            result,
            failed_step=number if weakest.verdict is Verdict.REFUTED else None,
            counterexample=found.values,
            sides=None if found.left is None else (found.left, found.right),
        )
    supports = [ruling.finding for ruling in rulings if isinstance(ruling.finding, Support)]
    if len(supports) == len(rulings):
        result = replace(result, evidence=_evidence(supports))
    if weakest.verdict is not Verdict.PROVED:
        return result
    proofs = [ruling.proof for ruling in rulings if ruling.proof is not None]
    return replace(
        result,
        steps=tuple(Step(m.rule, latex(m.result)) for proof in proofs for m in proof.moves),
        theorems=once(name for proof in proofs for name in _theorems(proof)),
        provisos=once(words for proof in proofs for words in proof.provisos),
    )


def _theorems(proof: Proof) -> list[str]:
    cited = [name.removeprefix(PREFIX) for name in proof.lemmas if name.startswith(PREFIX)]
    return [*proof.theorems, *cited]


def _evidence(supports: Sequence[Support]) -> Evidence:
    sizes = {tuple(size.items()): size for support in supports for size in support.sizes}
    digits = [support.digits for support in supports if support.digits is not None]
    samples = min(support.samples for support in supports)
    return Evidence(tuple(sizes.values()), samples, min(digits, default=None))


def once(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))
