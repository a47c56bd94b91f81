"""Expectations, covariances, probabilities, divergences and entropies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from derive.read.errors import ShapeError
from derive.read.grammar import (
    algebra,
    binders,
    densities,
    distributions,
    functions,
    references,
    scripts,
    statements,
)
from derive.read.grammar.integers import polynomial
from derive.read.grammar.trees import bare
from derive.read.names import Kind
from derive.read.tokens.source import cut
from derive.read.tokens.spelling import word_of
from derive.read.tokens.vocabulary import RELATIONS, synonyms
from derive.tree import ONE, Expr, Op, Shape, build, free_names

if TYPE_CHECKING:
    from derive.read.grammar.parser import Parser


_MOMENTS = synonyms(
    {
        "E": r"E \mathbb{E} \mathbf{E} \mathcal{E}",
        "Var": r"Var var V \mathbb{V}",
        "Cov": r"Cov cov \mathbb{C}",
        "Corr": "Corr corr Cor",
    }
)


def _moment(p: Parser) -> Expr:
    start = p.pos
    is_letter = len(p.peek()) == 1 and references.built_in_name(p)[1] == 1
    name = _MOMENTS[references.take_built_in(p)]
    below, above = p.scripts()
    if is_letter and not p.at_bracket():
        p.pos = start
        return references.undeclared(p)
    if below and _is_a_density(p, below):
        result = _under(p, name, below, start)
    else:
        values, conditions = _operands(p, name, start)
        conditions += _held_fixed(p, below, values) if below else []
        _refuse_nothing_random(p, values, start)
        if is_letter and not any(map(p.scope.random_names, values)):
            p.pos = start
            return references.undeclared(p)
        result = _of_random(name, values, conditions)
    return scripts.raised(p, result, above, start) if above else result


def _operands(p: Parser, name: str, start: int) -> tuple[list[Expr], list[Expr]]:
    if not p.at_bracket():
        values, conditions = [functions.operand(p, start)], list[Expr]()
    else:
        is_round, head = p.peek() == "(", p.source.quote(p.since(start))
        main, given = densities.split_condition(p, p.bracket(start))
        values = [p.read(part) for part in p.source.split(main, ",")]
        conditions = densities.random_items(p, given)
        if name == "E" and is_round and values[0].op is Op.ADD and p.peek() in ("^", "("):
            text = p.source.quote(main)
            raise p.two_readings(
                range(start, p.pos + 2), f"{head}[({text}) …]", f"{head}[{text}] …"
            )
    if len(values) not in {"Cov": (1, 2), "Corr": (2,)}.get(name, (1,)):
        raise p.error(f"`{name}` does not take {len(values)} arguments.", p.since(start))
    if name == "Corr":
        values = [algebra.scalar(p, value, "What is correlated") for value in values]
    elif name != "E":
        values = [algebra.column(p, value, f"`{name}`") for value in values]
    return values, conditions


def _of_random(name: str, values: list[Expr], conditions: list[Expr]) -> Expr:
    def covariance(a: Expr, b: Expr) -> Expr:
        return Expr(Op.COVARIANCE, (a, b, *conditions), Shape(a.shape.rows, b.shape.rows))

    if name == "E":
        return Expr(Op.EXPECTATION, (values[0], *conditions), values[0].shape)
    return _second_moment(name, values, covariance)


def _second_moment(name: str, values: list[Expr], covariance: Callable[[Expr, Expr], Expr]) -> Expr:
    a, b = values[0], values[-1]
    if name != "Corr":
        return covariance(a, b)
    scale = build.power(build.mul(covariance(a, a), covariance(b, b)), algebra.HALF)
    return build.div(covariance(a, b), scale)


def _refuse_nothing_random(p: Parser, values: list[Expr], start: int) -> None:
    if any(map(p.scope.random_names, values)):
        return
    for name in sorted(free_names(build.group(*values))):
        if p.scope.is_of_a_density(name):
            message = f"`{name}` has a density but no law of its own."
            raise p.error(rf"{message} Name the density: `\mathbb{{E}}_{{p(…)}}`.", p.since(start))


def _held_fixed(p: Parser, below: range, values: list[Expr]) -> list[Expr]:
    r"""The conditions that `\mathbb{E}_z` implies: the other random variables, and z's parents."""
    main, given = densities.split_condition(p, below)
    over, stated = densities.variables(p, main), densities.random_items(p, given)
    names = {item.name for item in over}
    if not all(map(p.scope.random_names, over)):
        if not any(map(p.scope.random_names, over)) and any(map(p.scope.random_names, values)):
            return stated  # a parameter, as in `\mathbb{E}_\theta`
        message = f"`{p.source.quote(main)}` is not random."
        raise p.error(rf"{message} Give it a law with `\sim`, or name a density here.", below)
    inside = p.scope.random_symbols(build.group(*values))
    parents = p.scope.random_symbols(
        build.group(*(law for item in over for law in p.scope.laws_of(item)))
    )
    others = [s for s in dict.fromkeys(inside + parents) if s.name not in names and s not in stated]
    is_partial = any(s.name in names and s not in over for s in inside + parents) and any(
        item.op is Op.SYMBOL and item.args for item in over
    )
    is_unclear = any(
        names & p.scope.ancestors(other.name) or not all(map(p.entry_of, free_names(other)))
        for other in others
    )
    if is_partial or is_unclear:
        message = f"It is unclear what stays fixed while `{p.source.quote(main)}` varies."
        raise p.error(rf"{message} Write the conditions out: `\mathbb{{E}}[… \mid …]`.", below)
    return stated + others


def _is_a_density(p: Parser, part: range) -> bool:
    if p.source.find(part, (r"\sim", "(", r"\prod")):
        return True
    return any(entry.kind is Kind.DENSITY for entry in p.scope.bases.get(p.texts[part.start], ()))


def _under(p: Parser, name: str, below: range, start: int) -> Expr:
    """A moment under a density that the subscript names."""
    with ExitStack() as stack:
        draws = [_draw(p, part, stack) for part in _draws(p, below)]
        values, conditions = _operands(p, name, start)
        for bound in (draw.bound for draw in draws if draw.bound):
            values = [binders.seen_through(p, value, bound) for value in values]
    if conditions:
        raise p.error("Put the condition in the density of the subscript.", p.since(start))

    def mean(body: Expr) -> Expr:
        for over, density, _ in reversed(draws):
            body = Expr(Op.EXPECTATION_UNDER, (body, build.group(*over), density), body.shape)
        return body

    def covariance(a: Expr, b: Expr) -> Expr:
        product = mean(build.mul(a, build.transpose(b)))
        return build.sub(product, build.mul(mean(a), build.transpose(mean(b))))

    return mean(values[0]) if name == "E" else _second_moment(name, values, covariance)


class _Draw(NamedTuple):
    over: list[Expr]
    density: Expr
    bound: binders.Bound | None = None


def _draws(p: Parser, below: range) -> list[range]:
    r"""Split `x \sim p(x), z \sim q(z \mid x)` at the comma after each density."""
    commas, tildes = p.source.find(below, (",",)), p.source.find(below, (r"\sim",))
    after = [next((comma for comma in commas if a < comma < b), b) for a, b in pairwise(tildes)]
    return cut(below, after if tildes else commas)


def _draw(p: Parser, part: range, stack: ExitStack) -> _Draw:
    *left, right = p.source.split(part, r"\sim")
    if not left or not distributions.starts_here(p, right):
        over = densities.variables(p, left[0]) if left else None
        density = densities.named(p, right, over) or p.read(right)
        own = _own(p, density)
        if over and {item.name for item in over} != {item.name for item in own}:
            raise p.error(f"`{p.source.quote(right)}` is a density of other variables.", part)
        return _Draw(own, density)
    declared = densities.variables(p, left[0]) if densities.is_variable(p, left[0]) else []
    law = distributions.read(p, right, declared[0].shape if declared else None)
    if declared and declared[0].op is Op.SYMBOL and not p.scope.random_names(declared[0]):
        is_in_its_law = declared[0].name in free_names(law) and not declared[0].args
        if not is_in_its_law:
            return _Draw(declared, Expr(Op.PDF, (declared[0], law), span=law.span))
    bound = binders.bound_name(p, left[0], law.shape)
    is_discrete = distributions.FAMILIES[law.name].is_discrete
    stack.enter_context(p.binding(bound.key, bound.symbol, integer=is_discrete))
    return _Draw([bound.symbol], Expr(Op.PDF, (bound.symbol, law), span=law.span), bound)


def _own(p: Parser, density: Expr) -> list[Expr]:
    if (own := densities.own_variables(density)) is None:
        message = f"`{p.quote(density)}` is not a density or a product of densities."
        raise p.error_in(density, rf"{message} Declare one with `\text{{ density}}`.")
    return own


def _probability(p: Parser) -> Expr:
    start = p.pos
    is_letter = p.peek() == "P" and references.built_in_name(p)[1] == 1
    references.take_built_in(p)
    if is_letter and not (p.at_bracket() and p.source.find(p.rest[1:], RELATIONS)):
        p.pos = start
        return references.undeclared(p)
    main, given = densities.split_condition(p, p.bracket(start))
    event = statements.condition(p, main)
    _refuse_nothing_random(p, [event], start)
    if not given or not p.source.find(given, RELATIONS):
        return Expr(Op.PROBABILITY, (event, *densities.random_items(p, given)))
    premise = statements.condition(p, given)
    both = Expr(Op.PROBABILITY, (build.conjunction(event, premise),))
    return build.div(both, Expr(Op.PROBABILITY, (premise,)))


def _divergence(p: Parser) -> Expr:
    start = p.pos
    if references.take_built_in(p) != "KL":
        below = p.script() if p.peek() == "_" else range(0)
        if "".join(word_of(text) or text for text in p.source.at(below)).upper() != "KL":
            p.pos = start
            return references.undeclared(p)
    inside = p.bracket(start)
    bars = p.source.find(inside, ("|", r"\mid"))
    if marks := p.source.find(inside, (r"\|", r"\lVert", r"\rVert")) or p.source.find(inside, ","):
        parts = cut(inside, marks)
    else:
        parts = [range(inside.start, bars[0]), range(bars[-1] + 1, inside.stop)] if bars else []
    if len(parts) != 2 or (not marks and bars[-1] - bars[0] > 1):
        raise p.error(r"A divergence has two sides: `\operatorname{KL}(P \| Q)`.", p.since(start))

    are_laws = [distributions.starts_here(p, part) for part in parts]
    if all(are_laws):
        first = distributions.read(p, parts[0])
        second = distributions.read(p, parts[1], first.shape)
        return Expr(Op.KL, (first, build.group(), second))
    lead = are_laws.index(False)
    sides = {lead: densities.named(p, parts[lead]) or p.read(parts[lead])}
    over, other = _own(p, sides[lead]), parts[1 - lead]
    if are_laws[1 - lead] and len(over) == 1 and over[0].op is Op.SYMBOL:
        law = distributions.read(p, other, over[0].shape)
        sides[1 - lead] = Expr(Op.PDF, (over[0], law), span=law.span)
    else:
        sides[1 - lead] = densities.named(p, other, over) or p.read(other)
    if not _same_variables(over, _own(p, sides[1 - lead])):
        a, b = (p.source.quote(part) for part in parts)
        message = f"A KL needs the same variables on both sides, but `{a}` and `{b}` differ."
        raise ShapeError(message, p.source.place(inside))
    return Expr(Op.KL, (sides[0], build.group(*over), sides[1]))


def _same_variables(a: list[Expr], b: list[Expr]) -> bool:
    return _stretches(a) == _stretches(b)


def _stretches(items: list[Expr]) -> Counter[tuple[str, object]]:
    """A signed count of where each family's runs start and stop, so that adjacent runs join."""
    ends: Counter[tuple[str, object]] = Counter()
    for item in map(bare, items):
        is_run = item.op is Op.SLICE or len(item.args) == 1
        first, last = (polynomial(item.args[i]) if is_run else None for i in (0, -1))
        if first is None or last is None:
            ends[item.name, item] += 1
        else:
            ends[item.name, first] += 1
            ends[item.name, last.plus(ONE)] -= 1
    return ends


def _entropy(p: Parser) -> Expr:
    start = p.pos
    p.pos += 1
    if not p.at_bracket():
        p.pos = start
        return references.undeclared(p)
    inside = p.bracket(start)
    if distributions.starts_here(p, inside):
        return Expr(Op.ENTROPY, (distributions.read(p, inside), build.group()))
    density = densities.named(p, inside) or p.read(inside)
    laws = p.scope.laws_of(density) if density.op is Op.SYMBOL else []
    if len(laws) == 1 and not p.scope.random_names(laws[0]):
        return Expr(Op.ENTROPY, (laws[0], build.group()))
    return Expr(Op.ENTROPY, (density, build.group(*_own(p, density))))


NAMES: dict[str, Callable[[Parser], Expr]] = {
    **dict.fromkeys(distributions.SPELLINGS, distributions.density),
    **dict.fromkeys(_MOMENTS, _moment),
    **dict.fromkeys(("Pr", "P", "Prob", r"\mathbb{P}"), _probability),
    **dict.fromkeys(("KL", "D", r"\mathcal{D}", r"\mathbb{D}"), _divergence),
    **dict.fromkeys(("H", r"\mathbb{H}", r"\mathcal{H}"), _entropy),
}
