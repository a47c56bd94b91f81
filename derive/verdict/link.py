"""The verdict table, for one link of a claim."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from derive.evidence import TAKEN_TO_CONVERGE, Counterexample, Finding, NoEvidence, Proof, Support
from derive.latex import latex
from derive.numeric import Effort
from derive.results import Verdict
from derive.tree import Context, Expr, Lemma, Op, build, expand, free_names, walk
from derive.verdict import backends
from derive.verdict.conditions import Condition, all_conditions, is_convergence
from derive.verdict.emptiness import (
    assumed_at_one_point,
    confined_variables,
    idle_operators,
    tied_draws,
    without_a_point,
)
from derive.verdict.obligations import lines_for, unshown
from derive.verdict.requirements import is_real_power, is_taken_to_converge, may_diverge

_ATTAINED = "optima of arbitrary functions are taken to be attained"
_CONVERGING = "its series and integrals surely converge"
_UNSIGNED = "no real power has a negative base"
_CONFINED = (
    "A premise restricts `{0}`, which an integral or a sum also runs over. "
    "State its range in the given lines, or use another letter for the one value."
)
_TIED = (
    "`{0}` ties `{1}` to another random variable, but a named law is tied to others only through "
    "its parameters. Define the dependent variable with `:=`, or give it a law of its own."
)
_DISAGREEMENT = (
    "The prover accepts this, but the numeric check finds a counterexample. "
    "This is a bug in derive; please report it with the claim."
)


@dataclass(frozen=True)
class Ruling:
    statement: Expr
    verdict: Verdict
    message: str
    finding: Finding
    conditions: tuple[Condition, ...] = ()
    proof: Proof | None = None
    missing: tuple[Expr, ...] = ()
    culprit: Expr | None = None


def rule(
    link: Expr,
    context: Context,
    lemmas: Sequence[Lemma],
    may_prove: bool = True,
    effort: Effort = Effort.THOROUGH,
) -> Ruling:
    """`effort` is that of the search where there is no whole proof."""
    confined = map(_CONFINED.format, confined_variables(expand(link)))
    tied = (_TIED.format(latex(tie), name) for tie, name in tied_draws(expand(link), context))
    for message in chain(confined, tied):
        return Ruling(link, Verdict.UNDECIDED, message, NoEvidence(message))
    ruling = _rule(link, context, lemmas, may_prove, effort)
    note, is_empty = idle_operators(link, context)
    if is_empty and ruling.verdict in (Verdict.PROVED, Verdict.TESTED):
        message = f"{note} So the claim holds, but says nothing."
        return replace(ruling, verdict=Verdict.UNDECIDED, message=message, proof=None)
    if ruling.verdict is Verdict.REFUTED:
        note = note or assumed_at_one_point(expand(link), context)
    return replace(ruling, message=f"{ruling.message} {note}".strip())


def _rule(
    link: Expr, context: Context, lemmas: Sequence[Lemma], may_prove: bool, effort: Effort
) -> Ruling:
    statement, conditions = expand(link), all_conditions(link, context)
    listed = tuple(c for c in conditions if not is_convergence(c.statement))

    def ruling(verdict: Verdict, message: str) -> Ruling:
        return Ruling(link, verdict, message, finding, listed)

    def conditional(reason: str, missing: Iterable[Expr]) -> Ruling:
        lines = tuple(dict.fromkeys(missing))
        quoted = " and ".join(f"`{latex(line)}`" for line in lines)
        advice = f" Add {quoted} to the given lines." if lines else ""
        return replace(ruling(Verdict.CONDITIONAL, reason + advice), missing=lines)

    def lines_of(some: Iterable[Condition]) -> list[Expr]:
        return [line for condition in some for line in lines_for(condition, context)]

    finding = backends.search(statement, context, Effort.GLANCE)
    if isinstance(finding, NoEvidence):  # the prover is slow to give up on a false claim
        finding = backends.search(statement, context, Effort.CONFIRM)
    if isinstance(finding, NoEvidence) and (error := without_a_point(link, listed, context)):
        return replace(ruling(Verdict.ERROR, error[0]), culprit=error[1])
    proof, doubts = None, []
    if not isinstance(finding, Counterexample):
        proof = backends.prove(statement, context, lemmas) if may_prove else None
        if proof is not None and not (doubts := list(unshown(conditions, context))):
            finding = backends.search(statement, context, Effort.CONFIRM)
        if proof is None or doubts or _needs_a_closer_look(finding):
            finding = backends.search(statement, context, effort)

    if isinstance(finding, Counterexample):
        if proof is not None and not doubts:
            return ruling(Verdict.UNDECIDED, _DISAGREEMENT)
        return ruling(Verdict.REFUTED, finding.note or "False: there is a counterexample.")
    if isinstance(finding, NoEvidence):
        if finding.undefined is not None and not free_names(statement):
            message = f"`{latex(finding.undefined)}` has no value, so the claim says nothing."
            return replace(ruling(Verdict.ERROR, message), culprit=finding.undefined)
        return ruling(
            Verdict.UNDECIDED, f"No point could be checked: {finding.reason.rstrip('.')}."
        )
    if finding.only_at_one:
        ones = (build.relation("=", build.symbol(n), build.number(1)) for n in finding.only_at_one)
        return conditional("The left side exists only at size 1.", ones)
    if finding.gaps:
        owed = [condition for condition in conditions if condition.owed]
        doubts = doubts if proof else list(unshown(conditions, context))
        at_fault = [c for c in owed if expand(c.node) in finding.gaps or c in doubts]
        reason = f"`{latex(finding.gaps[0])}` can be undefined where the left side is defined."
        return conditional(reason, lines_of(at_fault or owed))
    if doubts:
        reason = f"Proved only where `{latex(doubts[0].node)}` is defined, which is not shown."
        return conditional(reason, lines_of(doubts))
    if proof is not None:
        return replace(ruling(Verdict.PROVED, ""), proof=_with_provisos(proof, statement, context))
    if may_prove:
        rates = lines_of(c for c in conditions if c not in listed)
        rates += backends.integrability_lines(statement)
        # A negative base has a power wherever the exponent happens to be whole.
        bases = lines_of(c for c in listed if is_real_power(c.node))
        for lines, where in ((rates, _CONVERGING), (bases, _UNSIGNED)):
            if lines and backends.prove(statement, context.assuming(*map(expand, lines)), lemmas):
                return conditional(f"Proved only where {where}.", lines)
    return ruling(Verdict.TESTED, "Not proved; the numeric search found nothing against it.")


def _needs_a_closer_look(finding: Finding) -> bool:
    """A quick search may have missed the points, or the sizes, at which everything is defined."""
    return isinstance(finding, NoEvidence) or (
        isinstance(finding, Support) and bool(finding.only_at_one)
    )


def _with_provisos(proof: Proof, statement: Expr, context: Context) -> Proof:
    taken = (n for n in walk(statement) if may_diverge(n) and is_taken_to_converge(n, context))
    words = (_ATTAINED if node.op is Op.OPTIMUM else TAKEN_TO_CONVERGE for node in taken)
    return replace(proof, provisos=tuple(dict.fromkeys((*proof.provisos, *words))))
