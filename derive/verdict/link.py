"""The verdict table, for one link of a claim."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from derive.evidence import Counterexample, Finding, NoEvidence, Proof, Support
from derive.latex import latex
from derive.numeric import Effort
from derive.results import Verdict
from derive.tree import Context, Expr, Lemma, Op, build, expand, walk
from derive.verdict import backends
from derive.verdict.conditions import Condition, negation, side_conditions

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


def rule(link: Expr, context: Context, lemmas: Sequence[Lemma], may_prove: bool = True) -> Ruling:
    statement = expand(link)
    conditions = tuple(side_conditions(link, context))

    def ruling(verdict: Verdict, message: str) -> Ruling:
        return Ruling(link, verdict, message, finding, conditions)

    # A glance tries too few rivals to an optimum, and the prover is slow to give up on those.
    is_optimum = any(side.op in (Op.OPTIMUM, Op.OPTIMIZER) for side in statement.args)
    finding = backends.search(statement, context, Effort.CONFIRM if is_optimum else Effort.GLANCE)
    proof, doubt = None, None
    if not isinstance(finding, Counterexample):
        proof = backends.prove(statement, context, lemmas) if may_prove else None
        if proof is not None:
            doubt = next(_unshown(conditions, context), None)
            if doubt is None:
                finding = backends.search(statement, context, Effort.CONFIRM)
        if proof is None or doubt is not None or _needs_a_closer_look(finding):
            finding = backends.search(statement, context, Effort.THOROUGH)

    if isinstance(finding, Counterexample):
        if proof is not None:
            return ruling(Verdict.UNDECIDED, _DISAGREEMENT)
        return ruling(Verdict.REFUTED, finding.note or "False: there is a counterexample.")
    if isinstance(finding, NoEvidence):
        return _without_a_point(ruling(Verdict.UNDECIDED, ""), finding, context)
    if finding.gaps or finding.only_at_one:
        return _conditional(ruling(Verdict.CONDITIONAL, ""), finding, context)
    if proof is None:
        return ruling(Verdict.TESTED, "Not proved; the numeric search found nothing against it.")
    if doubt is not None:
        return ruling(
            Verdict.TESTED,
            f"Not proved: it follows where `{latex(doubt.shown)}`, which was only tested.",
        )
    return replace(ruling(Verdict.PROVED, ""), proof=_with_provisos(proof, statement))


def _needs_a_closer_look(finding: Finding) -> bool:
    """A quick search may have missed the points, or the sizes, at which everything is defined."""
    return isinstance(finding, NoEvidence) or (
        isinstance(finding, Support) and bool(finding.only_at_one)
    )


def _unshown(conditions: Sequence[Condition], context: Context) -> Iterator[Condition]:
    """The conditions of a right side that do not provably follow from those before them."""
    for place, condition in enumerate(conditions):
        if condition.owed and not condition.thin:
            earlier = (c for c in conditions[:place] if set(c.premises) <= set(condition.premises))
            facts = (*(c.statement for c in earlier if not c.local), *condition.premises)
            known = context.declaring(*condition.local).assuming(*map(expand, facts))
            if backends.prove(expand(condition.statement), known) is None:
                yield condition


def _with_provisos(proof: Proof, statement: Expr) -> Proof:
    """The prover takes convergence for granted, so a right side's rests on the numeric check."""
    if statement.op is not Op.RELATION:
        return proof
    subject = set(walk(statement.args[0]))
    limits = (Op.INTEGRAL, Op.LIMIT)
    if any(
        node not in subject
        and (node.op in limits or (node.op is Op.SUM and build.INFINITY in node.args))
        for node in walk(statement.args[1])
    ):
        proviso = "That the right side converges was checked numerically, not proved."
        return replace(proof, provisos=(*proof.provisos, proviso))
    return proof


def _conditional(ruling: Ruling, support: Support, context: Context) -> Ruling:
    if support.only_at_one:
        one = build.number(1)
        missing = [build.relation("=", build.symbol(name), one) for name in support.only_at_one]
        reason = "The left side exists only at size 1."
    else:
        owed = [condition for condition in ruling.conditions if condition.owed]
        unshown = list(_unshown(ruling.conditions, context))
        at_fault = [c for c in owed if expand(c.node) in support.gaps or c in unshown]
        missing = [c.shown for c in at_fault or owed if not c.local]
        reason = f"`{latex(support.gaps[0])}` can be undefined where the left side is defined."
    lines = " and ".join(f"`{latex(line)}`" for line in missing)
    advice = f" Add {lines} to the given lines." if missing else ""
    return replace(ruling, message=reason + advice, missing=tuple(missing))


def _without_a_point(ruling: Ruling, finding: NoEvidence, context: Context) -> Ruling:
    """An error if there provably is no point at which to judge the link, and else undecided."""
    link = ruling.statement
    if link.op is Op.IMPLIES:
        context = context.assuming(expand(link.args[0]))
    if backends.contradictory(context):
        message = "No values meet the assumptions, so the claim says nothing."
        if link.op is Op.IMPLIES:
            message = f"The premise `{latex(link.args[0])}` never holds, so the claim says nothing."
        return replace(ruling, verdict=Verdict.ERROR, message=message, culprit=link.args[0])
    for condition in ruling.conditions:
        if condition.is_global:
            need = expand(condition.statement)
            if _impossible(need, context):
                message = (
                    f"`{latex(condition.node)}` is never defined: "
                    f"it needs `{latex(condition.statement)}`, which cannot hold."
                )
                return replace(
                    ruling, verdict=Verdict.ERROR, message=message, culprit=condition.node
                )
            context = context.assuming(need)
    reason = finding.reason.rstrip(".")
    return replace(ruling, message=f"No point could be checked: {reason}.")


def _impossible(need: Expr, context: Context) -> bool:
    opposite = negation(need)
    if need.op is Op.HAS_PROPERTY and need.name == "invertible":
        opposite = build.relation("=", build.determinant(need.args[0]), build.number(0))
    if opposite is not None and backends.prove(opposite, context) is not None:
        return True
    return backends.contradictory(context.assuming(need))
