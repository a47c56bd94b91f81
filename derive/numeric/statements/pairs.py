"""Equality up to a term or a factor: compare two points that differ only in `wrt`."""

from __future__ import annotations

from dataclasses import replace

from flint import arb

from derive.numeric.evaluate import (
    Key,
    NoValue,
    Scope,
    Value,
    entries,
    multiply,
    precision,
    sign,
    subtract,
)
from derive.numeric.sampling import Draft, Manner
from derive.numeric.sampling.space import name_of
from derive.numeric.statements.trial import Trial
from derive.numeric.statements.truth import Ruling, Truth, related, right_side, weakest
from derive.tree import Expr, Op

_MANNERS = (
    Manner.GENERIC,
    Manner.NEGATIVE,
    Manner.POSITIVE,
    Manner.SCALED,
    Manner.CONSTANTS,
    Manner.SMALL,
)
_SIMPLE_MANNERS = (Manner.SPARSE, Manner.SMALL, Manner.SMALL, *_MANNERS)


def rule(statement: Expr, draft: Draft, scope: Scope, trial: Trial) -> Ruling:
    here = _sides(statement, scope)
    keys = _varying(draft, scope)
    seed = draft.recipe.seed
    manners = _SIMPLE_MANNERS if trial.simple else _MANNERS
    rulings: list[Ruling] = []
    for attempt in range(len(manners)):
        manner = manners[
            attempt if trial.simple or not attempt else (attempt + seed) % len(manners)
        ]
        recipe = replace(draft.recipe, seed=seed * 31 + attempt + 1000, manner=manner, pins={})
        twin = trial.sampler.varied(draft, keys, recipe)
        if twin is None or twin.approximate:
            continue
        try:
            there = _sides(statement, twin.scope(scope.bits))
        except NoValue:
            continue
        with precision(scope.bits):
            compare = _same_term if statement.op is Op.UP_TO_CONSTANT else _same_factor
            ruling = compare(here, there, scope)
        rulings.append(replace(ruling, left=here[0], right=here[1], twin=twin, twin_sides=there))
        if ruling.truth is Truth.FALSE or (len(rulings) > trial.zeal and not trial.simple):
            break
    return weakest(rulings) if rulings else Ruling(Truth.UNKNOWN, final=True)


def _sides(statement: Expr, scope: Scope) -> tuple[Value, Value]:
    return scope.value(statement.args[0]), right_side(statement.args[1], scope)


def _varying(draft: Draft, scope: Scope) -> list[Key]:
    wrt = draft.space.context.wrt
    whole = [symbol.name for symbol in wrt if not symbol.args]
    known = (*draft.values, *draft.supplied, *draft.functions)
    members = [key for symbol in wrt if symbol.args for key in scope.keys(symbol)]
    return [*whole, *members, *(key for key in known if name_of(key) in whole)]


def _same_term(here: tuple[Value, Value], there: tuple[Value, Value], scope: Scope) -> Ruling:
    ruling = related("=", subtract(*here), subtract(*there), scope)
    return replace(ruling, note="the difference of the sides changes")


def _same_factor(here: tuple[Value, Value], there: tuple[Value, Value], scope: Scope) -> Ruling:
    lefts, rights = (entries(here[side]) + entries(there[side]) for side in (0, 1))
    pairs = list(zip(lefts, rights, strict=True))
    if any({sign(a), sign(b)} in ({0, 1}, {0, -1}) for a, b in pairs):
        return Ruling(Truth.FALSE, note="one side is zero and the other is not")
    top, bottom = max(pairs, key=lambda pair: arb(pair[1]).abs_lower())
    ruling = weakest(related("=", multiply(a, bottom), multiply(b, top), scope) for a, b in pairs)
    return replace(ruling, note="the ratio of the sides changes")
