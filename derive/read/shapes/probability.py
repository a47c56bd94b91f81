"""Expectations, covariances, probabilities, divergences and entropies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from itertools import pairwise
from typing import NamedTuple

from derive.read.errors import ShapeError
from derive.read.names.application import Takes
from derive.read.names.built_in import MOMENTS
from derive.read.names.entries import Kind
from derive.read.shapes import (
    algebra,
    binders,
    calls,
    densities,
    distributions,
    functions,
    lookup,
    members,
    references,
    scripts,
    statements,
)
from derive.read.shapes.integers import polynomial
from derive.read.shapes.reader import BuiltIn, Reader
from derive.read.shapes.trees import bare
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.written import Written
from derive.read.tokens.source import cut
from derive.read.tokens.vocabulary import RELATIONS
from derive.tree import ONE, Expr, Op, Shape, build, free_names
from derive.tree.laws import DISCRETE


def _moment(p: Reader, call: Node) -> Expr:
    name, below, above = MOMENTS[lookup.word(call.head)], call.head.sub, call.head.sup
    is_plain_letter = len(call.head.text) == 1
    if is_plain_letter and not (call.argument and call.argument.is_bracket):
        return references.undeclared(p, call)
    if below and _is_a_density(p, below):
        result = _under(p, name, below, call)
    else:
        values, conditions = _operands(p, name, call)
        conditions += _held_fixed(p, p.tree(below), values) if below else []
        _refuse_nothing_random(p, values, call)
        if is_plain_letter and not any(map(p.scope.random_names, values)):
            return references.undeclared(p, call)
        result = _of_random(name, values, conditions)
    return scripts.raised(p, result, above, call.part) if above else result


def _operands(p: Reader, name: str, call: Node) -> tuple[list[Expr], list[Expr]]:
    if not call.argument or not call.argument.is_bracket:
        values, conditions = [functions.operand(p, call)], list[Expr]()
    else:
        main, given = densities.split_condition(p, calls.bracket(p, call))
        values, conditions = p.values(main.split(",")), densities.random_items(p, given)
        stop, head = call.part.stop, call.head.quote
        goes_on = call.argument.is_group("(") and p.texts[stop : stop + 1] in (["^"], ["("])
        if name == "E" and goes_on and values[0].op is Op.ADD:
            readings = f"{head}[({main.quote}) …]", f"{head}[{main.quote}] …"
            raise p.source.two_readings(range(call.part.start, stop + 2), *readings)
    if len(values) not in {"Cov": (1, 2), "Corr": (2,)}.get(name, (1,)):
        raise p.error(f"`{name}` does not take {len(values)} arguments.", call)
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


def _refuse_nothing_random(p: Reader, values: list[Expr], call: Node) -> None:
    if any(map(p.scope.random_names, values)):
        return
    for name in sorted(free_names(build.group(*values))):
        if p.scope.is_of_a_density(name):
            message = f"`{name}` has a density but no law of its own."
            raise p.error(rf"{message} Name the density: `\mathbb{{E}}_{{p(…)}}`.", call)


def _held_fixed(p: Reader, below: Node, values: list[Expr]) -> list[Expr]:
    r"""The conditions that `\mathbb{E}_z` implies: the other random variables, and z's parents."""
    main, given = densities.split_condition(p, below)
    over, stated = densities.variables(p, main), densities.random_items(p, given)
    names = {item.name for item in over}
    if not all(map(p.scope.random_names, over)):
        if not any(map(p.scope.random_names, over)) and any(map(p.scope.random_names, values)):
            return stated  # a parameter, as in `\mathbb{E}_\theta`
        message = f"`{main.quote}` is not random."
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
        message = f"It is unclear what stays fixed while `{main.quote}` varies."
        raise p.error(rf"{message} Write the conditions out: `\mathbb{{E}}[… \mid …]`.", below)
    return stated + others


def _is_a_density(p: Reader, part: range) -> bool:
    if p.source.find(part, (r"\sim", "(", r"\prod")):
        return True
    return any(entry.kind is Kind.DENSITY for entry in p.scope.bases.get(p.texts[part.start], ()))


def _under(p: Reader, name: str, below: range, call: Node) -> Expr:
    """A moment under a density that the subscript names."""
    with ExitStack() as stack:
        draws = [_draw(p, part, stack) for part in _draws(p, below)]
        values, conditions = _operands(p, name, call)
        for place, bound in ((k, draw.bound) for k, draw in enumerate(draws, 1) if draw.bound):
            values = [binders.seen_through(p, value, bound) for value in values]
            draws[place:] = [
                later._replace(density=binders.seen_through(p, later.density, bound))
                for later in draws[place:]
            ]
    if conditions:
        raise p.error("Put the condition in the density of the subscript.", call)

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


def _draws(p: Reader, below: range) -> list[range]:
    r"""Split `x \sim p(x), z \sim q(z \mid x)` at the comma after each density."""
    commas, tildes = p.source.find(below, (",",)), p.source.find(below, (r"\sim",))
    after = [next((comma for comma in commas if a < comma < b), b) for a, b in pairwise(tildes)]
    return cut(below, after if tildes else commas)


def _draw(p: Reader, part: range, stack: ExitStack) -> _Draw:
    *left, right = map(p.tree, p.source.split(part, r"\sim"))
    if not left or not distributions.is_law(p, right):
        over = densities.variables(p, left[0]) if left else None
        density = densities.named(p, right, over) or p.read(right)
        own = _own(p, density)
        if over and {item.name for item in over} != {item.name for item in own}:
            raise p.error(f"`{right.quote}` is a density of other variables.", part)
        return _Draw(own, density)
    declared = densities.variables(p, left[0]) if densities.is_variable(p, left[0]) else []
    law = distributions.read(p, right, declared[0].shape if declared else None)
    for variable in declared:
        members.as_number(p, variable)
    if declared and declared[0].op is Op.SYMBOL and not p.scope.random_names(declared[0]):
        is_in_its_law = declared[0].name in free_names(law) and not declared[0].args
        if not is_in_its_law:
            return _Draw(declared, Expr(Op.PDF, (declared[0], law), span=law.span))
    bound = binders.bound_name(p, left[0].part, law.shape)
    is_discrete = law.name in DISCRETE
    stack.enter_context(binders.binding(p, bound, integer=is_discrete))
    return _Draw([bound.symbol], Expr(Op.PDF, (bound.symbol, law), span=law.span), bound)


def _own(p: Reader, density: Expr) -> list[Expr]:
    if (own := densities.own_variables(density)) is None:
        message = f"`{p.quote(density)}` is not a density or a product of densities."
        raise p.error_in(density, rf"{message} Declare one with `\text{{ density}}`.")
    return own


def _probability(p: Reader, call: Node) -> Expr:
    if call.head.text == "P" and not (call.argument and RELATIONS & {*call.argument.tokens}):
        return references.undeclared(p, call)
    _refuse_scripts(p, call)
    main, given = densities.split_condition(p, calls.bracket(p, call))
    event = statements.condition(p, main)
    _refuse_nothing_random(p, [event], call)
    if not given or not p.source.find(given.part, RELATIONS):
        return Expr(Op.PROBABILITY, (event, *densities.random_items(p, given)))
    premise = statements.condition(p, given)
    both = Expr(Op.PROBABILITY, (build.conjunction(event, premise),))
    return build.div(both, Expr(Op.PROBABILITY, (premise,)))


def _refuse_scripts(p: Reader, call: Node) -> None:
    if call.head.has_scripts:
        raise lookup.not_declared(p, Written.of(call.head))


def _divergence(p: Reader, call: Node) -> Expr:
    if lookup.word(call.head) == "KL":
        _refuse_scripts(p, call)
    elif Written.of(call.head).key[1:] not in (("KL", "", 0), ("kl", "", 0)):
        return references.undeclared(p, call)
    inside = calls.bracket(p, call)
    parts = list(inside.children) if inside.kind is Syntax.LIST else []
    if len(parts) != 2:
        raise p.error(r"A divergence has two sides: `\operatorname{KL}(P \| Q)`.", call)

    are_laws = [distributions.is_law(p, part) for part in parts]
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
        a, b = (part.quote for part in parts)
        message = f"A KL needs the same variables on both sides, but `{a}` and `{b}` differ."
        raise ShapeError(message, p.source.place(inside.part))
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


def _entropy(p: Reader, call: Node) -> Expr:
    if not call.argument or call.head.has_scripts:
        return references.undeclared(p, call)
    inside = calls.bracket(p, call)
    if distributions.is_law(p, inside):
        return Expr(Op.ENTROPY, (distributions.read(p, inside), build.group()))
    density = densities.named(p, inside) or p.read(inside)
    laws = p.scope.laws_of(density) if density.op is Op.SYMBOL else []
    if len(laws) == 1 and not p.scope.random_names(laws[0]):
        return Expr(Op.ENTROPY, (laws[0], build.group()))
    return Expr(Op.ENTROPY, (density, build.group(*_own(p, density))))


NAMES: dict[str, BuiltIn] = {
    **dict.fromkeys(distributions.DENSITY_NAMES, BuiltIn(distributions.density)),
    **dict.fromkeys(MOMENTS, BuiltIn(_moment, Takes.OPERAND)),
    **dict.fromkeys(("Pr", "P", "Prob", r"\mathbb{P}"), BuiltIn(_probability)),
    **dict.fromkeys(("KL", "D", r"\mathcal{D}", r"\mathbb{D}"), BuiltIn(_divergence)),
    **dict.fromkeys(("H", r"\mathbb{H}", r"\mathcal{H}"), BuiltIn(_entropy)),
}
