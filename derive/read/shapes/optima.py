"""Limits and optima."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from derive.read.errors import ShapeError
from derive.read.shapes import algebra, binders, calls, entrywise, lookup, members, sets, statements
from derive.read.shapes.reader import BuiltIn, Reader, Rule
from derive.read.shapes.trees import conjuncts
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.written import Key, read_written
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.spelling import is_letter
from derive.read.tokens.vocabulary import COMPARISONS, RELATIONS
from derive.tree import SCALAR, Expr, Op, build, substitute

_COUNTERS = frozenset("ijklmnKLMNT")  # undeclared, these go to infinity through the integers


def _facts(p: Reader, bounds: list[binders.Bound]) -> list[Expr]:
    """What `given` says of the declared variables, said of the bound ones."""
    renamed = {
        b.outer.name: b.symbol
        for b in bounds
        if b.outer and b.outer in p.scope.entries and not b.outer.member_of
    }
    facts = [fact for name in renamed for fact in p.scope.facts_about(name)]
    return [substitute(fact, renamed) for fact in facts]


def _limit(p: Reader, node: Node) -> Expr:
    below = node.sub or range(0)
    arrows = p.source.find(below, (r"\to", r"\downarrow", r"\uparrow"))
    if len(arrows) != 1:
        raise p.error(
            r"Say where the limit goes, as in `\lim_{x \to 0}`.",
            range(node.part.start, node.inside.part.start),
        )
    goal = range(arrows[0] + 1, below.stop)
    side = {r"\downarrow": "+", r"\uparrow": "-"}.get(p.texts[arrows[0]], "")
    for sign in "+-":
        for ending in (["^", "{", sign, "}"], ["^", sign], [sign]):
            if p.source.at(goal)[-len(ending) :] == ending:
                side, goal = sign, goal[: -len(ending)]
    bound = binders.bound_name(p, range(below.start, arrows[0]))
    if not bound.symbol.shape.is_scalar:
        raise p.error("A limit is taken in a scalar variable.", below)
    target = algebra.scalar(p, p.read(goal), "The target of a limit")
    domain = _facts(p, [bound])
    counts = not bound.outer and bound.key.base in _COUNTERS and target == build.INFINITY
    domain += [sets.has_property("integer", bound.symbol)] * counts
    with binders.binding(p, bound, integer=counts or bool(bound.outer and bound.outer.integer)):
        body = binders.seen_through(p, p.read(node.inside), bound)
    return Expr(
        Op.LIMIT, (body, bound.symbol, build.conjunction(*domain), target), body.shape, side
    )


def _extremum(p: Reader, call: Node) -> Expr:
    """`\\max(a, b)`."""
    word = lookup.word(call.head)
    _refuse_unknown(p, word, call.head)
    values = calls.arguments(p, call) if call.argument and len(word) == 3 else []
    if len(values) < 2:
        message = rf"Write `\{word[-3:]}(a, b)`, or name the variable: `\{word[-3:]}_x`."
        raise p.error(message, call)
    return entrywise.mapped(p, rf"\{word}()", partial(build.function, word), values)


def _refuse_unknown(p: Reader, word: str, node: Node) -> None:
    if word.removeprefix("arg") not in ("max", "min"):
        raise p.error(r"Only `\max`, `\min`, `\arg\max` and `\arg\min` are read.", node.part[:1])


def _optimum(p: Reader, node: Node) -> Expr:
    _refuse_unknown(p, node.text, node)
    op = Op.OPTIMIZER if node.text.startswith("arg") else Op.OPTIMUM
    name, below = node.text[-3:], node.sub or range(0)
    head, *tail = p.source.split(below, ":", r"\mid", r"\mathrm{s.t.}")
    pieces = p.source.split(head, ",")
    bounds: list[binders.Bound] = []
    with ExitStack() as stack:
        for place, piece in enumerate(pieces):
            later = range(piece.start, head.stop)
            relations = p.source.find(later, RELATIONS)
            is_member = bool(relations) and p.texts[relations[0]] == r"\in"
            within = next(part for part in pieces if relations[0] in part) if is_member else None
            domain = sets.read_set(p, range(relations[0] + 1, within.stop)) if within else None
            part = _variable_in(p, piece, is_first=not place)
            if part is None or _is_constraint(p, part, bounds):
                continue
            bound = binders.bound_name(
                p, part, domain.shape if domain else None, may_be_member=True
            )
            finite = bound.outer.member_of if bound.outer else domain.finite if domain else None
            integer = bool((domain and domain.integer) or (bound.outer and bound.outer.integer))
            is_new = not bound.outer and not domain
            is_argument = is_new and members.is_argument(p, part, node.inside.part)
            if is_new and not is_argument and bound.key.base in p.scope.bases:
                message = f"`{p.source.quote(part)}` is not a variable, so it cannot be optimized."
                raise p.error(f"{message} Use a scalar, a vector or a matrix.", part)
            if is_argument or (
                is_new and lookup.is_in_a_script(p, bound.key.base, node.inside.part)
            ):
                integer, p.indices.uses[bound.symbol.name] = True, []
            elif is_new:
                stack.enter_context(_presumed_scalar(p, part))
            stack.enter_context(binders.binding(p, bound, integer=integer, member_of=finite))
            bounds.append(bound)
        if not bounds:
            raise p.error(r"Name the variable first, as in `\max_{x : g(x) \le 0}`.", below)
        stated = [
            statements.condition(p, p.tree(part)) for part in (*_constraints(p, pieces), *tail)
        ]
        body = algebra.scalar(p, _objective(p, op, node, bounds), "What is optimized")
        feasible = [part for statement in stated for part in conjuncts(statement)]
        for symbol in (bound.symbol for bound in bounds if bound.symbol.name in p.indices.uses):
            feasible.append(sets.has_property("integer", symbol))
            for first, last in p.indices.uses.pop(symbol.name):
                feasible += [
                    build.relation(">=", symbol, first),
                    build.relation("<=", symbol, last),
                ]
        for bound in bounds:  # the name of an enclosing sum's member has no facts in `given`
            if finite := members.set_of(p, bound.symbol):
                feasible += members.facts(bound.symbol, finite)
        feasible = list(dict.fromkeys([*feasible, *_facts(p, bounds)]))
        for bound in bounds:
            body = binders.seen_through(p, body, bound)
            feasible = [binders.seen_through(p, part, bound) for part in feasible]
    symbols = [bound.symbol for bound in bounds]
    shape = symbols[0].shape if op is Op.OPTIMIZER and len(symbols) == 1 else SCALAR
    return Expr(op, (body, build.group(*symbols), build.conjunction(*feasible)), shape, name)


def _objective(p: Reader, op: Op, node: Node, bounds: list[binders.Bound]) -> Expr:
    """An optimum reaches past its first term only for a variable that means nothing outside."""
    first, *rest = node.inside.parts(Syntax.SUM)
    if op is Op.OPTIMIZER or not rest:
        return p.read(node.inside)
    later = range(rest[0].part.start, node.part.stop)
    if any(bound.outer and bound.key.base in p.source.at(later) for bound in bounds):
        a, b = first.quote, p.source.quote(later)
        readings = rf"\{node.text} ({a} {b})", rf"(\{node.text} {a}) {b}"
        raise p.source.two_readings(node.inside.part, *readings)
    return algebra.add(p, [p.read(first), algebra.add(p, p.values(rest))])


@contextmanager
def _presumed_scalar(p: Reader, name: range) -> Iterator[None]:
    try:
        yield
    except ShapeError as error:
        message = f"`{p.source.quote(name)}` is not declared, and does not fit as a scalar."
        raise p.error(f"{message} Declare it in `given`. {error.message}", name) from None


def _variable_in(p: Reader, piece: range, *, is_first: bool) -> range | None:
    """The variable of `x`, `x > 0`, `0 < x < 1`, or of a first constraint such as `|x| = 1`."""
    sides = p.source.split(piece, *RELATIONS)
    for side in sides[1:2] if len(sides) == 3 else sides[:2]:
        cursor = Cursor(p.source, side)
        is_name = is_letter(cursor.peek()) and not read_written(cursor).key.sup.isdigit()
        if is_name and not cursor.peek():
            return side
        if side and is_letter(p.texts[side.start]):
            break
    if not is_first:
        return None
    letters = {
        p.texts[position]: position
        for position in sides[0]
        if (entry := lookup.entry(p, Key(p.texts[position]))) and not entry.integer
    }
    position = next(iter(letters.values()), 0)
    return range(position, position + 1) if len(letters) == 1 else None


def _is_constraint(p: Reader, name: range, bounds: list[binders.Bound]) -> bool:
    """Whether a later piece, such as the last of `x > 0, x < 1`, binds nothing new."""
    return any(read_written(Cursor(p.source, name)).key == bound.key for bound in bounds)


def _constraints(p: Reader, pieces: list[range]) -> list[range]:
    """The pieces up to the last that has a relation: `x, y > 0` bounds both."""
    related = [piece for piece in pieces if p.source.find(piece, COMPARISONS | {r"\in"})]
    return [range(pieces[0].start, related[-1].stop)] if related else []


_EXTREMES = ("max", "min", "arg", "argmax", "argmin", "sup", "inf", "argsup", "arginf")

OPERATORS: dict[str, Rule] = {"lim": _limit, **dict.fromkeys(_EXTREMES, _optimum)}
NAMES = dict.fromkeys(_EXTREMES, BuiltIn(_extremum))
