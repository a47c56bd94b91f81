"""The prover's entry: takes a statement apart, and hands each piece to what can prove it.

What only some claims need is imported where it is used, so that a matrix identity starts quickly.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from derive.evidence import CONVERGENT, Move, Proof
from derive.symbolic.equality import prove_equality
from derive.symbolic.lemmas import instances
from derive.symbolic.order.signs import Signs
from derive.symbolic.order.terms import captures, conjuncts, contains, is_improper
from derive.symbolic.reductions import reductions
from derive.symbolic.replacing import is_moved, rewritten, throughout
from derive.symbolic.session import in_session
from derive.symbolic.ties import with_ties
from derive.symbolic.translate.premises import clauses
from derive.tree import Context, Expr, Lemma, Op, Variable, build, free_names, substitute, walk
from derive.tree.laws import LAWS, Own, within
from derive.tree.means import MOMENTS, at_a_point, ranging, unaveraged
from derive.tree.walk import fresh

_LAWS = (Op.DISTRIBUTED, Op.INDEPENDENT)
_PROBABILITY = {Op.DENSITY, Op.PROBABILITY, *_LAWS}


@in_session()
def prove(statement: Expr, context: Context, lemmas: Sequence[Lemma] = ()) -> Proof | None:
    """A proof that the statement holds wherever all its parts are defined."""
    if (goals := _subgoals(statement, context)) is not None:
        proof = _joined((label, prove(goal, inner, lemmas)) for label, goal, inner in goals)
        if proof or statement.op not in (Op.IMPLIES, Op.IFF):
            return proof
        return _by_order(statement, context, lemmas)
    if not _has_convergence(statement) and not any(map(is_improper, walk(statement))):
        return _of_relation(statement, context, lemmas)
    from derive.symbolic.obligations import convergent

    if statement.op is Op.HAS_PROPERTY and statement.name == CONVERGENT:
        is_shown = convergent.converges(statement.args[0], Signs(context), prove)
        return Proof((Move("it converges", statement),)) if is_shown else None
    cases = convergent.cases(statement, context, prove)
    labels = [f"case {k}: " for k in range(1, len(cases) + 1)] if len(cases) > 1 else [""]
    proofs = (_of_relation(goal, inner, lemmas) for goal, inner in cases)
    return _joined(zip(labels, proofs, strict=True))


@in_session()
def discharge(
    obligation: Expr, context: Context, facts: Sequence[Expr] = (), over: Collection[str] = ()
) -> bool:
    """Whether a side condition follows from the facts, but for a set of measure zero.

    It is needed at every value of the variables in `over`.
    """
    from derive.symbolic.obligations.generic import almost_everywhere

    def shows(statement: Expr, inner: Context) -> bool:
        if statement.op is Op.HAS_PROPERTY and statement.name == CONVERGENT:
            from derive.symbolic.obligations import convergent

            return convergent.converges_almost_everywhere(statement.args[0], Signs(inner), shows)
        if (goals := _subgoals(statement, inner)) is not None:
            return all(shows(goal, known) for _, goal, known in goals)
        return almost_everywhere(statement, Signs(inner), prove)

    plain = [fact for fact in facts if not _has_convergence(fact)]
    # What holds at one point says nothing of an integral.
    averaged = ranging(obligation).union(over)
    general = (fact for fact in plain if averaged.isdisjoint(at_a_point(fact)))
    known = context.assuming(*general, *_implied(context))
    if shows(obligation, known):
        return True
    from derive.symbolic.obligations import convergent

    more = [convergent.consequence(f, Signs(known), prove) for f in facts if f not in plain]
    more = [fact for fact in more if fact != build.TRUE]
    return bool(more) and shows(obligation, known.assuming(*more))


@in_session()
def convergence_criterion(node: Expr, context: Context) -> Expr | None:
    """A condition on its parameters under which a series or an integral converges."""
    from derive.symbolic.obligations import convergent

    return convergent.criterion(node, Signs(context))


def integrability_lines(statement: Expr) -> list[Expr]:
    """For each integral with a derivative in it, a line that lets it be taken by parts."""
    if not any(node.op in (Op.TOTAL, Op.EXPECTATION_UNDER) for node in walk(statement)):
        return []
    from derive.symbolic.probability.parts import integrability, summands

    return [
        integrability(node, min(terms, key=lambda term: len(list(walk(term)))))
        for node in walk(statement)
        if node.args and (terms := [term for term, _ in summands(node)])
        if contains(node, [Op.DERIVATIVE])
    ]


@in_session()
def models(statement: Expr, context: Context) -> list[dict[str, Fraction]]:
    """Values of scalar variables at which the statement may fail. They are unchecked guesses."""
    from derive.symbolic.obligations import convergent
    from derive.symbolic.order.solutions import counterexamples

    signs = Signs(context)
    claims = (*convergent.degenerate(statement, signs), statement)
    return [point for claim in claims for point in counterexamples(claim, signs)]


def _implied(context: Context) -> Iterator[Expr]:
    """What a `for` says without its index, and the ranges that a law's parameters set."""
    for line in conjuncts(context.assumptions):
        is_idle = line.op is Op.FOR_ALL and line.args[1].name not in free_names(line.args[0])
        if is_idle and Signs(context).at_least(line.args[3], line.args[2]):
            yield line.args[0]
    for variable in context.variables.values():
        for law in variable.laws:
            is_moving = any(isinstance(end, Own) for end in LAWS[law.distribution.name].ends)
            if not (is_moving and variable.shape.is_scalar):
                continue
            draw = build.symbol(variable.name, variable.shape, *law.indices)
            bound = build.conjunction(*within(draw, law.distribution))
            for span in reversed(law.ranges):
                bound = Expr(Op.FOR_ALL, (bound, span.index, span.first, span.last))
            yield bound


def _has_convergence(statement: Expr) -> bool:
    return any(node.op is Op.HAS_PROPERTY and node.name == CONVERGENT for node in walk(statement))


def _of_relation(statement: Expr, context: Context, lemmas: Sequence[Lemma]) -> Proof | None:
    if statement.op in (Op.UP_TO_CONSTANT, Op.PROPORTIONAL):
        context = with_ties(context)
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
        case Op.IMPLIES, (premise, conclusion) if _is_an_event(premise, conclusion, context):
            return None
        case Op.IMPLIES, (premise, conclusion) if _may_split(premise, conclusion, context):
            cases = enumerate(premise.args, 1)
            return [(f"case {k}: ", Expr(Op.IMPLIES, (p, conclusion)), context) for k, p in cases]
        case Op.IMPLIES, (premise, conclusion):
            return [("", conclusion, context.assuming(*clauses(premise)))]
        case Op.FOR_ALL, (body, _, *ends) if captures(body, build.group(*ends), context):
            return None
        case Op.FOR_ALL, (body, index, first, last):
            new = fresh(index, {*context.variables, *free_names(body)})
            inner = context.declaring(Variable(new.name, integer=True)).assuming(
                build.relation(">=", new, first), build.relation("<=", new, last)
            )
            return [("", substitute(body, {index.name: new}), inner)]
    return None


def _is_an_event(premise: Expr, conclusion: Expr, context: Context) -> bool:
    """Whether it is about one draw or one point, and so says nothing of a mean or a law."""
    averaged = ranging(build.group(conclusion, *context.assumptions))
    if any(averaged & at_a_point(c) for c in conjuncts([premise]) if not contains(c, [Op.DENSITY])):
        return True
    drawn = {name for name, variable in context.variables.items() if variable.laws}
    return not contains(premise, _LAWS) and _mixes_outcomes(drawn, premise, conclusion, context)


def _may_split(premise: Expr, conclusion: Expr, context: Context) -> bool:
    """A random or integrated variable may fall into each case in turn, so none always holds."""
    random = {name for name, variable in context.variables.items() if variable.random}
    averaged = ranging(build.group(conclusion, *context.assumptions))
    if premise.op is not Op.OR or averaged & at_a_point(premise):
        return False
    return not _mixes_outcomes(random, premise, conclusion, context)


def _mixes_outcomes(names: set[str], premise: Expr, conclusion: Expr, context: Context) -> bool:
    """Whether the premise is about one outcome of these, and something else about all of them."""
    has_means = contains(build.group(premise, conclusion, *context.assumptions), MOMENTS)
    return bool(names & unaveraged(premise)) and (has_means or contains(conclusion, _LAWS))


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
    if not (used := _lemma_facts(statement, context, lemmas)):
        return None
    facts = [fact for _, fact in used]
    # The normal form proves most lemmas itself, so they tell it most after a side is replaced.
    known = _replacements(context.assumptions)
    variants = [rewritten(fact, known, {}, context) for fact in facts]
    inner = context.assuming(*dict.fromkeys(variants + facts))
    lasting = _lemma_facts(*throughout(statement, context), lemmas) if is_moved(statement) else []
    tables = _replacements(facts), _replacements(fact for _, fact in lasting)
    for goal in dict.fromkeys([rewritten(statement, *tables, context), statement]):
        if proof := prove_equality(goal, inner):
            moves = tuple(Move(f"by {name}", fact) for name, fact in used)
            return Proof(moves + proof.moves, lemmas=tuple(dict.fromkeys(name for name, _ in used)))
    return None


def _lemma_facts(goal: Expr, context: Context, lemmas: Sequence[Lemma]) -> list[tuple[str, Expr]]:
    return [
        (lemma.name, fact)
        for lemma in lemmas
        for instance in instances(lemma, goal, context, prove)
        for fact in _detached(instance, context)
    ]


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
