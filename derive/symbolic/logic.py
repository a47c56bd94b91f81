"""The prover's entry: takes a statement apart, and hands each piece to what can prove it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from derive.evidence import Move, Proof
from derive.symbolic.equality import prove_equality
from derive.symbolic.lemmas import instances
from derive.symbolic.reductions import reductions
from derive.symbolic.session import in_session
from derive.symbolic.translate.premises import clauses
from derive.tree import Context, Expr, Lemma, Op, Variable, build, free_names, substitute, walk
from derive.tree.walk import fresh, transform

_PROBABILITY = {Op.DENSITY, Op.PROBABILITY, Op.DISTRIBUTED, Op.INDEPENDENT}


@in_session()
def prove(statement: Expr, context: Context, lemmas: Sequence[Lemma] = ()) -> Proof | None:
    """A proof that the statement holds wherever all its parts are defined."""
    if (goals := _subgoals(statement, context)) is not None:
        proof = _joined((label, prove(goal, inner, lemmas)) for label, goal, inner in goals)
        if proof or statement.op not in (Op.IMPLIES, Op.IFF):
            return proof
        return _by_order(statement, context, lemmas)
    if _needs_probability(statement, context):
        from derive.symbolic.probability import prove_probability

        if proof := prove_probability(statement, context, lemmas):
            return proof
    return prove_directly(statement, context, lemmas)


def prove_directly(statement: Expr, context: Context, lemmas: Sequence[Lemma] = ()) -> Proof | None:
    """As `prove`, for one relation, and without the rules of general probability."""
    if not _is_equality(statement):
        return _by_order(statement, context, lemmas)
    if statement.op is not Op.RELATION:
        return prove_equality(statement, context) or _by_lemmas(statement, context, lemmas)
    attempts: list[Callable[[Expr, Context], Proof | None]]
    attempts = [prove_equality, partial(_by_lemmas, lemmas=lemmas), _by_reduction]
    if any(side.op is Op.PSEUDOINVERSE and side.args[0].args for side in statement.args):
        attempts.reverse()  # checking a pseudoinverse is much quicker than finding it
    attempts += [_by_analysis, partial(_by_order, lemmas=lemmas)]
    return next(filter(None, (attempt(statement, context) for attempt in attempts)), None)


def _is_equality(statement: Expr) -> bool:
    if statement.op is Op.RELATION:
        return statement.name == "=" and not any(
            a.op in (Op.OPTIMUM, Op.OPTIMIZER) for a in statement.args
        )
    return statement.op in (Op.UP_TO_CONSTANT, Op.PROPORTIONAL)


def _needs_probability(statement: Expr, context: Context) -> bool:
    arbitrary = {v.name for v in context.variables.values() if v.random and not v.laws}
    functions = context.functions.keys()
    return not arbitrary.isdisjoint(free_names(statement)) or any(
        n.op in _PROBABILITY or (n.op is Op.TOTAL and not functions.isdisjoint(free_names(n)))
        for n in walk(statement)
    )


def _subgoals(statement: Expr, context: Context) -> list[tuple[str, Expr, Context]] | None:
    match statement.op, statement.args:
        case ((Op.AND | Op.CHAIN), parts):
            return [(f"part {k}: ", part, context) for k, part in enumerate(parts, 1)]
        case Op.IFF, (a, b):
            both = (("forwards: ", a, b), ("backwards: ", b, a))
            return [(label, Expr(Op.IMPLIES, pair), context) for label, *pair in both]
        case Op.IMPLIES, (premise, conclusion) if premise.op is Op.OR:
            cases = enumerate(premise.args, 1)
            return [(f"case {k}: ", Expr(Op.IMPLIES, (p, conclusion)), context) for k, p in cases]
        case Op.IMPLIES, (premise, conclusion):
            return [("", conclusion, context.assuming(*clauses(premise)))]
        case Op.FOR_ALL, (body, index, first, last):
            new = fresh(index, {*context.variables, *free_names(body)})
            inner = context.declaring(Variable(new.name, integer=True)).assuming(
                build.relation(">=", new, first), build.relation("<=", new, last)
            )
            return [("", substitute(body, {index.name: new}), inner)]
    return None


def _joined(parts: Iterable[tuple[str, Proof | None]]) -> Proof | None:
    whole = Proof(())
    for label, proof in parts:
        if proof is None:
            return None
        whole = Proof(
            whole.moves + tuple(Move(label + move.rule, move.result) for move in proof.moves),
            tuple(dict.fromkeys(whole.theorems + proof.theorems)),
            tuple(dict.fromkeys(whole.lemmas + proof.lemmas)),
            tuple(dict.fromkeys(whole.provisos + proof.provisos)),
        )
    return whole


def _by_order(statement: Expr, context: Context, lemmas: Sequence[Lemma]) -> Proof | None:
    from derive.symbolic.order import prove_order

    return prove_order(statement, context, lemmas)


def _by_analysis(statement: Expr, context: Context) -> Proof | None:
    from derive.symbolic.analysis import scalar_identity

    a, b = statement.args
    if a.shape.is_scalar and scalar_identity(a, b, context):
        return Proof((Move("left minus right simplifies to zero (SymPy)", build.number(0)),))
    return None


def _by_reduction(statement: Expr, context: Context) -> Proof | None:
    for rule, goals in reductions(statement, context):
        if proof := prove_equality(build.conjunction(*goals), context):
            return replace(proof, moves=(Move(rule, build.conjunction(*goals)), *proof.moves))
    return None


def _by_lemmas(statement: Expr, context: Context, lemmas: Sequence[Lemma]) -> Proof | None:
    used = [
        (lemma.name, fact)
        for lemma in lemmas
        for instance in instances(lemma, statement, context, prove)
        for fact in _detached(instance, context)
    ]
    if not used:
        return None
    facts = [fact for _, fact in used]
    # The normal form proves most lemmas itself, so they tell it most after a side is replaced.
    known = _replacements(context.assumptions)
    variants = [transform(fact, lambda node: known.get(node, node)) for fact in facts]
    inner = context.assuming(*dict.fromkeys(variants + facts))
    stated = _replacements(facts)
    rewritten = statement.with_args(
        transform(a, lambda n: stated.get(n, n)) for a in statement.args
    )
    for goal in dict.fromkeys([rewritten, statement]):
        if proof := prove_equality(goal, inner):
            moves = tuple(Move(f"by {name}", fact) for name, fact in used)
            return Proof(moves + proof.moves, lemmas=tuple(dict.fromkeys(name for name, _ in used)))
    return None


def _detached(instance: Expr, context: Context) -> Iterator[Expr]:
    """What an instance says outright, once its premises are shown."""
    for clause in clauses(instance):
        if clause.op not in (Op.IMPLIES, Op.IFF):
            yield clause
            continue
        for premise, conclusion in (clause.args, clause.args[::-1])[: 1 + (clause.op is Op.IFF)]:
            if prove(premise, context):
                yield from _detached(conclusion, context)


def _replacements(statements: Iterable[Expr]) -> dict[Expr, Expr]:
    equations = [s for s in statements if s.op is Op.RELATION and s.name == "="]
    return {s.args[0]: s.args[1] for s in equations if s.args[0].args}
