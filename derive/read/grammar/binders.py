"""Operators that bind a variable: sums, integrals, limits, optima and evaluation at a point."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, NamedTuple

from derive.read.grammar import algebra, densities, references, sets, statements
from derive.read.grammar.trees import bare, conjuncts
from derive.read.names import Entry, Key, Kind, read_written
from derive.read.text.cursor import Cursor
from derive.read.text.spelling import AT, CLOSE, OPEN, is_letter
from derive.read.text.vocabulary import COMPARISONS, RELATIONS
from derive.tree import SCALAR, Expr, Op, Shape, build, free_names, substitute, walk

if TYPE_CHECKING:
    from derive.read.grammar.parser import Parser

DIFFERENTIALS = ("d", r"\mathrm{d}")
_COUNTERS = frozenset("ijklmnKLMNT")  # undeclared, these go to infinity through the integers


class Bound(NamedTuple):
    """A name that an operator binds, and the variable that it is outside, if it is one."""

    key: Key
    symbol: Expr
    outer: Entry | None


def bound_name(p: Parser, part: range, shape: Shape | None = None) -> Bound:
    cursor = Cursor(p.source, part)
    written = read_written(cursor)
    if cursor.peek() or (written.sup and written.key.sup.isdigit()):
        raise p.error(f"`{p.source.quote(part)}` is not a variable. Use a single name.", part)
    outer = references.lookup(p, written.key)
    if outer:
        p.scope.require(outer, p, part)
    elif written.sub and references.match(p, written):
        message = "An entry or a member of a family cannot be bound here."
        raise p.error(f"{message} Give it a name of its own.", part)
    if outer and outer.kind in (Kind.VARIABLE, Kind.BOUND) and shape in (None, outer.shape):
        shape = outer.shape
    elif outer and outer.kind is Kind.DEFINITION and shape is None:
        shape, outer = outer.shape, None
    else:
        outer = None
    return Bound(written.key, p.fresh(written.latex, shape or SCALAR), outer)


def seen_through(p: Parser, body: Expr, bound: Bound) -> Expr:
    """Let the bound variable take the declared one's place inside definitions."""
    outer = bound.outer
    if outer is not None and outer.kind is Kind.VARIABLE:
        if carrier := p.scope.carrier(outer.name, body):
            raise p.error_in(
                body,
                f"The declaration of `{carrier}` depends on `{outer.name}`, so `{outer.name}`"
                " cannot be bound here. Write that dependence out in the formula.",
            )
        body = substitute(body, {outer.name: bound.symbol})
    for node in walk(body) if p.scope.has_densities else ():
        if node.op is Op.DENSITY and bound.symbol in (*node.args[0].args, *node.args[1].args):
            message = "A density's own variable can only run over its whole range."
            raise p.error_in(node, rf"{message} Write `\int … \, dz` or `\sum_z`.")
    return body


def _big_operator(p: Parser) -> Expr:
    start = p.pos
    op = Op.SUM if p.take() == r"\sum" else Op.PRODUCT
    below, above = p.scripts()
    if not below:
        raise p.error("Say what this runs over, as in `_{i=1}^{n}`.", p.since(start))
    head, parts = p.since(start), p.source.split(below, ",")
    relations = p.source.find(below, RELATIONS)
    if not relations and not above:
        if op is Op.SUM and all(densities.is_variable(p, part) for part in parts):
            over = densities.variables(p, below)
            if not all(p.is_integer(build.symbol(v.name)) for v in over):
                raise p.error(r"A sum needs a discrete variable. Write `\int` for this one.", below)
            if any(p.scope.is_of_a_density(v.name) for v in over) or len(over[0].args):
                body = p.signed_term()
                return Expr(Op.TOTAL, (body, build.group(*over)), body.shape, "sum")
        if len(parts) == 1 and all(map(is_letter, p.source.at(below))):
            parts = [below[place : place + 1] for place in range(len(below))]
        return _inferred(p, op, parts, head)
    if len(relations) == 1 and not above and p.texts[relations[0]] in (r"\ne", "<", ">", r"\le"):
        return _restricted(p, op, below, relations[0], head)

    exclusions = [part for part in parts[1:] if p.source.find(part, (r"\ne",))]
    below = range(below.start, exclusions[0].start - 1) if exclusions else below
    with ExitStack() as stack:
        ranges = sets.index_ranges(p, below, above, stack)
        guards = [statements.condition(p, part) for part in exclusions]
        body = _guarded(op, _body(p, op), guards)
    for span in reversed(ranges):
        body = Expr(op, (body, span.index, span.first, span.last), body.shape)
    return body


def _body(p: Parser, op: Op) -> Expr:
    body = p.signed_term()
    if op is Op.PRODUCT and not body.shape.is_scalar:
        raise p.error_in(body, r"`\prod` is read only for scalars, whose order does not matter.")
    return body


def _guarded(op: Op, body: Expr, guards: list[Expr]) -> Expr:
    if not guards:
        return body
    neutral = build.zero(body.shape) if op is Op.SUM else build.number(1)
    return Expr(Op.CASES, (body, build.conjunction(*guards), neutral, build.TRUE), body.shape)


def _restricted(p: Parser, op: Op, below: range, relation: int, head: range) -> Expr:
    r"""`\sum_{j \ne i}` and `\sum_{i < j}`. A second letter that is unknown is summed too."""
    left, right = range(below.start, relation), range(relation + 1, below.stop)
    other = p.source.at(right)
    is_new = len(other) == 1 and is_letter(other[0]) and not references.lookup(p, Key(other[0]))
    if is_new and any(text == other[0] for text in p.texts[: head.start]):
        raise p.error(f"Declare `{other[0]}`, or give it a sum of its own.", right)
    return _inferred(p, op, [left, right] if is_new else [left], head, below)


def _inferred(
    p: Parser, op: Op, parts: list[range], head: range, guard: range | None = None
) -> Expr:
    """An operator whose indices take their ranges from their uses."""
    if not parts:
        guards = [statements.condition(p, guard)] if guard else []
        return _guarded(op, _body(p, op), guards)
    key, index, outer = bound_name(p, parts[0], SCALAR)
    uses = p.indices.uses[index.name] = []
    with p.binding(key, index, integer=True):
        body = _inferred(p, op, parts[1:], head, guard)
    del p.indices.uses[index.name]
    if outer and outer.kind is Kind.VARIABLE and (stated := p.scope.stated_range(outer)):
        uses = [stated]
    uses = list(dict.fromkeys((p.sizing.fill(a), p.sizing.fill(b)) for a, b in uses))
    if len(uses) != 1 or not all(p.entry_of(n) for end in uses[0] for n in free_names(end)):
        name = p.source.quote(parts[0])
        raise p.error(f"The range of `{name}` is unclear. State it: `_{{{name}=1}}^{{n}}`.", head)
    return Expr(op, (body, index, *uses[0]), body.shape)


def _integral(p: Parser) -> Expr:
    start = p.pos
    p.pos += 1
    below, above = p.scripts()
    head = p.since(start)
    inside, variable, stop = _integrand(p, head)

    def read() -> Expr:
        return p.read(inside) if inside else build.number(1)

    domain = sets.read_set(p, below) if below and not above and sets.is_set(p, below) else None
    if below and above:
        ends = [algebra.scalar(p, p.read(part), "A limit") for part in (below, above)]
    elif domain and domain.shape.is_scalar and not domain.integer:
        ends = [domain.low or build.neg(build.INFINITY), domain.high or build.INFINITY]
    elif above or (below and not domain and p.source.at(below) != p.source.at(variable)):
        raise p.error(r"An integral runs from `_a` to `^b`, or over `_{\mathbb{R}^n}`.", head)
    elif domain and (domain.low or domain.high or domain.integer or domain.properties):
        raise p.error(r"An integral over vectors runs over all of `\mathbb{R}^n`.", head)
    else:
        ends = []

    over = densities.variables(p, variable) if densities.is_variable(p, variable) else []
    is_whole = [bare(end) for end in ends] == [build.neg(build.INFINITY), build.INFINITY]
    is_density = bool(over) and p.scope.is_of_a_density(over[0].name)
    if over and (not ends or (is_whole and is_density)):
        if domain and domain.shape != over[0].shape:
            raise algebra.misfit(p, "The variable must have the shape of the domain", over[0])
        is_restricted = domain and p.scope.facts_about(over[0].name)
        if is_density or not (is_restricted or p.scope.by_name[over[0].name].random):
            body, p.pos = read(), stop
            return Expr(Op.TOTAL, (body, build.group(*over)), body.shape)
    if not ends and not domain:
        message = "Give this integral its limits, or declare its variable without a law."
        raise p.error(message, head)

    bound = bound_name(p, variable, domain.shape if domain else None)
    if ends and not bound.symbol.shape.is_scalar:
        bound = bound_name(p, variable, SCALAR)
    with p.binding(bound.key, bound.symbol):
        body, p.pos = seen_through(p, read(), bound), stop
    if not ends:
        return Expr(Op.TOTAL, (body, build.group(bound.symbol)), body.shape)
    return Expr(Op.INTEGRAL, (body, bound.symbol, *ends), body.shape)


def _integrand(p: Parser, head: range) -> tuple[range, range, int]:
    """The integrand, the variable, and where the integral ends."""
    inner = 0
    for position in p.source.outer(p.rest):
        text = p.texts[position]
        if text in RELATIONS:
            break
        inner += text == r"\int"
        is_script = p.texts[position - 1] in ("^", "_")
        if text in DIFFERENTIALS and not is_script and position + 1 < p.end:
            cursor = Cursor(p.source, range(position + 1, p.end))
            if cursor.peek() == "{" or is_letter(cursor.peek()):
                name = cursor.group() if cursor.peek() == "{" else read_written(cursor).part
                if inner:
                    inner -= 1
                elif position == p.pos and _leads(p, cursor):
                    signs = p.source.find(cursor.rest, RELATIONS | {"+", "-"})
                    stop = signs[0] if signs else p.end
                    return range(cursor.pos, stop), name, stop
                else:
                    return range(p.pos, position), name, cursor.pos
    raise p.error(r"This integral has no differential. End it with one, such as `\, dx`.", head)


def _leads(p: Parser, after: Cursor) -> bool:
    r"""Whether the integrand follows the differential, as in `\int dx \, f(x)`."""
    position, p.pos = p.pos, after.pos
    follows = p.at_factor() and p.peek() not in DIFFERENTIALS
    p.pos = position
    return follows


def _facts(p: Parser, bounds: list[Bound]) -> list[Expr]:
    """What `given` says of the declared variables, said of the bound ones."""
    renamed = {b.outer.name: b.symbol for b in bounds if b.outer and b.outer.kind is Kind.VARIABLE}
    facts = [fact for name in renamed for fact in p.scope.facts_about(name)]
    return [substitute(fact, renamed) for fact in facts]


def _limit(p: Parser) -> Expr:
    start = p.pos
    references.take_built_in(p)
    below = p.scripts()[0] or range(0)
    arrows = p.source.find(below, (r"\to", r"\downarrow", r"\uparrow"))
    if len(arrows) != 1:
        raise p.error(r"Say where the limit goes, as in `\lim_{x \to 0}`.", p.since(start))
    goal = range(arrows[0] + 1, below.stop)
    side = {r"\downarrow": "+", r"\uparrow": "-"}.get(p.texts[arrows[0]], "")
    for sign in "+-":
        for ending in (["^", "{", sign, "}"], ["^", sign], [sign]):
            if p.source.at(goal)[-len(ending) :] == ending:
                side, goal = sign, goal[: -len(ending)]
    bound = bound_name(p, range(below.start, arrows[0]))
    if not bound.symbol.shape.is_scalar:
        raise p.error("A limit is taken in a scalar variable.", below)
    target = algebra.scalar(p, p.read(goal), "The target of a limit")
    domain = _facts(p, [bound])
    counts = not bound.outer and bound.key.base in _COUNTERS and target == build.INFINITY
    domain += [sets.has_property("integer", bound.symbol)] * counts
    with p.binding(
        bound.key, bound.symbol, integer=counts or bool(bound.outer and bound.outer.integer)
    ):
        body = seen_through(p, p.signed_term(), bound)
    return Expr(
        Op.LIMIT, (body, bound.symbol, build.conjunction(*domain), target), body.shape, side
    )


def _extremum(p: Parser) -> Expr:
    start = p.pos
    word = references.take_built_in(p)
    if word == "arg":
        word += references.take_built_in(p)
    if word.removeprefix("arg") not in ("max", "min"):
        raise p.error(r"Only `\max`, `\min`, `\arg\max` and `\arg\min` are read.", p.since(start))
    below = p.scripts()[0]
    if below:
        return _optimum(p, Op.OPTIMIZER if word.startswith("arg") else Op.OPTIMUM, word[-3:], below)
    values = references.arguments(p, start) if p.at_bracket() and len(word) == 3 else []
    if len(values) < 2:
        message = rf"Write `\{word[-3:]}(a, b)`, or name the variable: `\{word[-3:]}_x`."
        raise p.error(message, p.since(start))
    if not all(value.shape.is_scalar for value in values):
        raise p.error(f"`{word}` is read only for scalars. Apply it to entries.", p.since(start))
    return build.function(word, *values)


def _optimum(p: Parser, op: Op, name: str, below: range) -> Expr:
    head, *tail = p.source.split(below, ":", r"\mid", r"\mathrm{s.t.}")
    pieces = p.source.split(head, ",")
    bounds: list[Bound] = []
    with ExitStack() as stack:
        for place, piece in enumerate(pieces):
            later = range(piece.start, head.stop)
            relations = p.source.find(later, RELATIONS)
            is_member = bool(relations) and p.texts[relations[0]] == r"\in"
            within = next(part for part in pieces if relations[0] in part) if is_member else None
            domain = sets.read_set(p, range(relations[0] + 1, within.stop)) if within else None
            part = _variable_in(p, piece, is_first=not place)
            if part is None or (tail == [] and bounds and _is_constraint(p, piece, part, bounds)):
                continue
            bound = bound_name(p, part, domain.shape if domain else None)
            integer = bool((domain and domain.integer) or (bound.outer and bound.outer.integer))
            stack.enter_context(p.binding(bound.key, bound.symbol, integer=integer))
            bounds.append(bound)
        if not bounds:
            raise p.error(r"Name the variable first, as in `\max_{x : g(x) \le 0}`.", below)
        stated = [statements.condition(p, part) for part in (*_constraints(p, pieces), *tail)]
        body = algebra.scalar(p, p.signed_term(), "What is optimized")
        feasible = [part for statement in stated for part in conjuncts(statement)]
        feasible = list(dict.fromkeys([*feasible, *_facts(p, bounds)]))
        for bound in bounds:
            body = seen_through(p, body, bound)
            feasible = [seen_through(p, part, bound) for part in feasible]
    symbols = [bound.symbol for bound in bounds]
    shape = symbols[0].shape if op is Op.OPTIMIZER and len(symbols) == 1 else SCALAR
    return Expr(op, (body, build.group(*symbols), build.conjunction(*feasible)), shape, name)


def _variable_in(p: Parser, piece: range, *, is_first: bool) -> range | None:
    """The variable of `x`, `x > 0`, `0 < x < 1`, or of a first constraint such as `|x| = 1`."""
    sides = p.source.split(piece, *RELATIONS)
    for side in sides[1:2] if len(sides) == 3 else sides[:2]:
        cursor = Cursor(p.source, side)
        if is_letter(cursor.peek()) and not read_written(cursor).key.sup.isdigit():
            if not cursor.peek():
                return side
        if side and is_letter(p.texts[side.start]):
            break
    if not is_first:
        return None
    letters = {
        p.texts[position]: position
        for position in sides[0]
        if (entry := references.lookup(p, Key(p.texts[position]))) and not entry.integer
    }
    position = next(iter(letters.values()), 0)
    return range(position, position + 1) if len(letters) == 1 else None


def _is_constraint(p: Parser, piece: range, name: range, bounds: list[Bound]) -> bool:
    """Whether a later piece, such as the last of `x > 0, x < 1`, binds nothing new."""
    return any(read_written(Cursor(p.source, name)).key == bound.key for bound in bounds)


def _constraints(p: Parser, pieces: list[range]) -> list[range]:
    """The pieces up to the last that has a relation: `x, y > 0` bounds both."""
    related = [piece for piece in pieces if p.source.find(piece, COMPARISONS | {r"\in"})]
    return [range(pieces[0].start, related[-1].stop)] if related else []


def evaluated_term(p: Parser) -> Expr | None:
    r"""A term that ends in `|_{x = a}`."""
    for position in p.source.outer(p.rest):
        text = p.texts[position]
        if text in RELATIONS or (text in ("+", "-") and p.texts[position - 1] != "^"):
            break
        if text == AT and p.texts[position - 1] != CLOSE:
            start, p.pos = p.pos, position
            return p.spanned(_evaluated(p, range(start, position)), start)
    return None


def _evaluated_group(p: Parser) -> Expr:
    return _evaluated(p, p.group())


def _evaluated(p: Parser, inside: range) -> Expr:
    start = p.pos
    p.expect(AT)
    below, above = p.scripts()
    settings = [p.source.split(part, "=") for part in p.source.split(below or range(0), ",")]
    if any(len(setting) != 2 for setting in settings) or (above and len(settings) > 1):
        raise p.error("Say where this is evaluated, as in `|_{x = a}`.", p.since(start))
    result = _at(p, inside, settings)
    if not above:
        return result
    upper = _at(p, inside, [[settings[0][0], p.source.split(above, "=")[-1]]])
    return build.sub(upper, result)


def _at(p: Parser, inside: range, settings: list[list[range]]) -> Expr:
    pairs = []
    for name, part in settings:
        value, bound = p.read(part), bound_name(p, name)
        if not bound.outer:
            bound = bound_name(p, name, value.shape)
        if (fitted := algebra.shaped(p, value, bound.symbol.shape)) is None:
            raise algebra.misfit(p, "The value must have the variable's shape", bound.symbol, value)
        pairs.append((bound, fitted))
    # A derivative needs to know the properties, so such a variable keeps its declared name.
    renamed = [bound for bound, _ in pairs if not (bound.outer and bound.outer.properties)]
    with ExitStack() as stack:
        for bound in renamed:
            integer = bool(bound.outer and bound.outer.integer)
            stack.enter_context(p.binding(bound.key, bound.symbol, integer=integer))
        body = p.read(inside)
    for bound in renamed:
        body = seen_through(p, body, bound)
    for bound, value in pairs:
        kept = bound.outer and bound not in renamed
        symbol = (
            build.symbol(bound.outer.name, value.shape) if bound.outer and kept else bound.symbol
        )
        body = Expr(Op.AT, (body, symbol, value), body.shape)
    return body


PREFIXES: dict[str, Callable[[Parser], Expr]] = {
    r"\sum": _big_operator,
    r"\prod": _big_operator,
    r"\int": _integral,
    OPEN: _evaluated_group,
}
NAMES: dict[str, Callable[[Parser], Expr]] = {
    "lim": _limit,
    **dict.fromkeys(("max", "min", "arg", "argmax", "argmin", "sup", "inf"), _extremum),
}
