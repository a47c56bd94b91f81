"""The verdict table, for one link of a claim."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from derive.evidence import Counterexample, Finding, NoEvidence, Proof, Support
from derive.latex import latex
from derive.numeric import Effort
from derive.results import Verdict
from derive.tree import Context, Expr, Lemma, Op, build, expand, free_names, walk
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

    finding = backends.search(statement, context, Effort.GLANCE)
    if isinstance(finding, NoEvidence):  # the prover is slow to give up on a false claim
        finding = backends.search(statement, context, Effort.CONFIRM)
    if isinstance(finding, NoEvidence) and (error := _emptiness(link, conditions, context)):
        return replace(ruling(Verdict.ERROR, error[0]), culprit=error[1])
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
        if finding.undefined is not None and not free_names(statement):
            message = f"`{latex(finding.undefined)}` has no value, so the claim says nothing."
            return replace(ruling(Verdict.ERROR, message), culprit=finding.undefined)
        return ruling(
            Verdict.UNDECIDED, f"No point could be checked: {finding.reason.rstrip('.')}."
        )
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


def _emptiness(
    link: Expr, conditions: Sequence[Condition], context: Context
) -> tuple[str, Expr] | None:
    """Why there provably is no point at which to judge the link, and the part at fault."""
    first = link.args[0]
    if backends.contradictory(context):
        return "No values meet the assumptions, so the claim says nothing.", link
    if link.op is Op.IMPLIES and backends.contradictory(context := context.assuming(expand(first))):
        return f"The premise `{latex(first)}` never holds, so the claim says nothing.", first
    for condition in (condition for condition in conditions if condition.is_global):
        if _impossible(need := expand(condition.statement), context):
            node, needs = latex(condition.node), latex(condition.statement)
            return (
                f"`{node}` is never defined: it needs `{needs}`, which cannot hold.",
                condition.node,
            )
        context = context.assuming(need)
    return None


def _impossible(need: Expr, context: Context) -> bool:
    opposite = negation(need)
    if need.op is Op.HAS_PROPERTY and need.name == "invertible":
        opposite = build.relation("=", build.determinant(need.args[0]), build.number(0))
    if opposite is not None and backends.prove(opposite, context) is not None:
        return True
    return backends.contradictory(context.assuming(need))
