"""Statements: relations, chains, logic, and a trailing `for`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from derive.read.shapes import (
    algebra,
    densities,
    distributions,
    dots,
    integers,
    lookup,
    members,
    sets,
)
from derive.read.shapes.reader import Reader, Rule
from derive.read.shapes.sizing import describe_shape
from derive.read.syntax.lists import shared_bounds, with_subject
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.properties import property_words
from derive.read.syntax.ranges import clauses, index_key, is_range
from derive.read.tokens.cursor import BRACKETS, Cursor
from derive.read.tokens.spelling import is_digit, upright
from derive.read.tokens.vocabulary import COMPARISONS, RELATIONS
from derive.tree import Expr, Op, Property, build, walk

_NAMES = {"=": "=", r"\ne": "!=", "<": "<", r"\le": "<=", ">": ">", r"\ge": ">="}
_LOEWNER = {r"\succ": "succ", r"\succeq": "succeq", r"\prec": "succ", r"\preceq": "succeq"}
_CONSTANTS = ("const", "const.", "constant", "constants", "cst", "Const")
_OPTIMIZERS = {upright(word) for word in ("arg", "argmax", "argmin")}


class _Side(NamedTuple):
    expr: Expr
    has_constant: bool = False
    order: tuple[Expr, Expr] | None = None  # the small variable and its power


def statement(p: Reader, node: Node, *, is_given: bool = False) -> Expr:
    """A whole statement, with any `for` or `if` after it."""
    if node.tokens[:1] == [r"\forall"]:
        body, tail = _quantified(p, node.part[1:])
    elif node.kind is Syntax.QUALIFIED:
        body, tail = node.children
    else:
        return condition(p, node)
    if not p.source.find(tail.part, RELATIONS):
        for name in tail.split(","):
            if is_given and lookup.entry(p, index_key(Cursor(p.source), name.part)[0]):
                raise p.error("An assumption is about the declared value, not all values.", tail)
        return condition(p, body)
    if not is_range(p.source, tail.part, partial(members.named_set, p)):
        if is_given:
            raise p.error(r"Write the range as in `\text{ for } i = 1, \dots, n`.", tail)
        return _node(Op.IMPLIES, p.each(partial(condition, p), (tail, body)), node)
    with ExitStack() as stack:
        ranges = sets.index_ranges(p, tail.part, None, stack)
        return sets.for_all(condition(p, body), ranges).with_span(node.span)


def _quantified(p: Reader, part: range) -> tuple[Node, Node]:
    r"""The statement and the range of `\forall i \in [n]: P`."""
    colons = p.source.find(part, (":",))
    for mark in colons[-1:] or reversed(p.source.find(part, (",",))):
        tail = range(part.start, mark)
        names = (name for clause in clauses(Cursor(p.source), tail) for name in clause.names)
        is_plain = all("_" not in p.source.at(name) for name in names)  # else it is the statement
        if (colons or is_plain) and is_range(p.source, tail, partial(members.named_set, p)):
            return p.tree(range(mark + 1, part.stop)), p.tree(tail)
    raise p.error(r"Write a range and a colon, as in `\forall i \in [n]: …`.", part)


def _node(op: Op, args: list[Expr], *nodes: Node) -> Expr:
    span = nodes[0].source.span(range(nodes[0].part.start, nodes[-1].part.stop))
    return args[0] if len(args) == 1 else Expr(op, args, span=span)


def condition(p: Reader, node: Node) -> Expr:
    """Logic over relations."""
    if node.kind is not Syntax.LOGIC:
        return _node(Op.AND, _listed(p, node), node)
    parts = p.each(partial(condition, p), node.children)
    if node.text in (r"\lor", r"\land"):
        return _node(Op.OR if node.text == r"\lor" else Op.AND, parts, node)
    # `P \implies Q \implies R` is a derivation: each step follows from the one before.
    op = Op.IFF if node.text == r"\iff" else Op.IMPLIES
    steps = [
        Expr(op, (b, a) if sign == r"\impliedby" else (a, b), span=algebra.covering(a, b))
        for sign, (a, b) in zip(node.signs, pairwise(parts), strict=True)
    ]
    return _node(Op.AND, steps, node)


def _listed(p: Reader, node: Node) -> list[Expr]:
    """Relations with commas between them. In `a, b > 0` one relation serves several subjects."""
    _refuse_commas_in_numbers(p, node)
    statements, waiting = list[Node](), list[Node]()
    for item in shared_bounds(node.split(",", ";")):
        if item.kind in (Syntax.RELATION, Syntax.DESCRIBED):
            statements += [*(with_subject(item, subject) for subject in waiting), item]
            waiting = []
        elif _is_bracketed_statement(item):
            statements.append(item)
        else:
            waiting.append(item)
    if waiting:
        p.read(waiting[0])
        message = f"`{waiting[0].quote}` states nothing."
        raise p.error(rf"{message} A statement needs a relation, such as `=` or `\le`.", waiting[0])
    return [fact for facts in p.each(partial(_item, p), statements) for fact in facts]


def _item(p: Reader, node: Node) -> list[Expr]:
    if node.kind is Syntax.GROUP:
        return [statement(p, node.inside)]
    if node.kind is Syntax.RELATION:
        return [_RELATIONS.get(" ".join(node.signs), _relation)(p, node)]
    subject, names = node.inside, property_words(node.children[1].tokens) or []
    if subject.signs == [r"\in"]:
        return [_element(p, subject, names)]
    value = p.read(subject)
    return [having(p, name, value) for name in names]


def _refuse_commas_in_numbers(p: Reader, node: Node) -> None:
    for comma in node.marks if node.text == "," else ():
        around = range(comma - 1, comma + 2)
        is_inside = node.part.start < comma < node.part[-1] and not p.source.tokens[comma + 1].gap
        if is_inside and all(is_digit(p.texts[position]) for position in around[::2]):
            message = "Write a number as `0.5` or `1{,}000`, and a space after a comma that parts."
            raise p.error(message, around)


def _is_bracketed_statement(node: Node) -> bool:
    if not node.is_group("{", *BRACKETS):
        return False
    kinds = Syntax.RELATION, Syntax.LOGIC, Syntax.DESCRIBED, Syntax.QUALIFIED
    return any(
        item.kind in kinds or _is_bracketed_statement(item) for item in node.inside.split(",", ";")
    )


def having(p: Reader, name: str, subject: Expr) -> Expr:
    if name in ("positive", "nonnegative"):
        subject = algebra.scalar(p, subject, f"What is {name}")
        return build.relation(">" if name == "positive" else ">=", subject, build.number(0))
    if name not in (*Property, "integer"):
        raise p.error_in(subject, rf"`{name}` belongs on the line that declares a name with `\in`.")
    sets.check_property(p, name, subject)
    return sets.has_property(name, subject)


def _relation(p: Reader, node: Node) -> Expr:
    signs, parts = node.signs, node.children
    for mark in node.marks:
        if p.texts[mark : mark + 2] == ["=", "="]:
            p.read(parts[0])  # an earlier fault comes first
            raise p.error("`==` is code, not LaTeX. Write `=`.", range(mark, mark + 2))
        if p.texts[mark] not in COMPARISONS:
            raise p.unexpected(mark)
    sides = p.each(partial(_side, p), parts)
    if p.scope.has_sets:
        is_equality = set(signs) <= {"=", r"\ne"} and all(s == _Side(s.expr) for s in sides)
        for side in () if is_equality else sides:
            members.as_number(p, side.expr)
        members.compare(p, [side.expr for side in sides if side.expr.op is not Op.UNKNOWN])
    if any(side.expr.op is Op.OPTIMIZER for side in sides):
        if any(side.expr.op is Op.UNKNOWN for side in sides):
            message = "`?` cannot stand for an optimizer. Ask for the gradient, or state the value."
            raise p.error(message, parts[-1])
        return _optimizers(p, sides, signs, parts)
    for place, side in enumerate(sides):
        if side.expr.op is Op.UNKNOWN:
            if place != 1 or signs != ["="] or sides[0] != _Side(sides[0].expr):
                raise p.error("`?` stands alone on the right of a single `=`.", parts[place])
            sides[1] = _Side(Expr(Op.UNKNOWN, shape=sides[0].expr.shape, span=side.expr.span))
    exprs = algebra.alike(p, "The sides of a relation need one shape", [s.expr for s in sides])
    sides = [side._replace(expr=expr) for side, expr in zip(sides, exprs, strict=True)]
    links = [
        _link(p, sign, a, b, right.part).with_span(
            p.source.span(range(left.part.start, right.part.stop))
        )
        for sign, (a, b), (left, right) in zip(signs, pairwise(sides), pairwise(parts), strict=True)
    ]
    is_linked = all(a.args[1] == b.args[0] for a, b in pairwise(links))
    return _node(Op.CHAIN if is_linked else Op.AND, links, *parts)


def _side(p: Reader, node: Node) -> _Side:
    if node.is_sign("?"):
        return _Side(Expr(Op.UNKNOWN, span=node.span))
    if node.is_group("(") and len(parts := node.inside.split(",")) > 1 and _has_optimizer(p):
        return _Side(p.spanned(build.group(*p.values(parts)), node.part))
    terms, has_constant, order = list[Node](), False, None
    for term in node.parts(Syntax.SUM):
        name, *rest = p.factors(term.inside if term.kind is Syntax.SIGNED else term)
        word = lookup.word(name) if name.kind is Syntax.NAME and not name.has_scripts else ""
        is_free = name.text not in p.scope.bases
        if word in _CONSTANTS and is_free and not rest:
            has_constant = True
        elif word in ("O", r"\mathcal{O}") and is_free and len(rest) == 1 and rest[0].is_group("("):
            if order:
                raise p.error("A side has at most one `O(…)` term.", term)
            order = _order(p, p.read(rest[0].inside))
        else:
            terms.append(term)
    if terms == [node]:
        return _Side(p.argument(node))
    if (has_constant or order) and terms and dots.is_dots(terms[-1]):
        raise p.error("Show the last term after these dots.", terms[-1])
    return _Side(dots.total(p, terms) if terms else build.number(0), has_constant, order)


def _has_optimizer(p: Reader) -> bool:
    return bool(p.source.vocabulary & _OPTIMIZERS) or "argm" in p.source.text


def _order(p: Reader, term: Expr) -> tuple[Expr, Expr]:
    variable, power = term.args if term.op is Op.POWER else (term, build.number(1))
    is_variable = variable.op is Op.SYMBOL and variable.shape.is_scalar
    if not is_variable or p.is_integer(variable) or power.op is not Op.NUMBER or power.value <= 0:
        message = r"`O(…)` takes a power of a real variable that goes to 0, as in `O(\epsilon^2)`."
        raise p.error_in(term, message)
    return variable, power


def _link(p: Reader, sign: str, left: _Side, right: _Side, part: range) -> Expr:
    a, b = left.expr, right.expr
    has_constant, order = left.has_constant or right.has_constant, right.order or left.order
    if has_constant or order:
        if sign not in ("=", r"\approx" if order else "=") or (has_constant and order):
            raise p.error(r"`\text{const}` or `O(…)` goes with `=`, and not both at once.", part)
        return Expr(Op.UP_TO_ORDER, (a, b, *order)) if order else Expr(Op.UP_TO_CONSTANT, (a, b))
    if sign == r"\propto":
        return Expr(Op.PROPORTIONAL, (a, b))
    if sign == r"\approx":
        return _approximately(p, a, b, part)
    if sign in _LOEWNER:
        a, b = (algebra.square(p, side, "The Loewner order") for side in (a, b))
        name = _LOEWNER[sign]
        name = {"succ": ">", "succeq": ">="}[name] if a.shape.is_scalar else name
        return build.relation(name, *((b, a) if "prec" in sign else (a, b)))
    if sign not in ("=", r"\ne") and not p.sizing.shape(a.shape).is_scalar:
        message = rf"`{sign}` compares scalars. Compare entries, or use `\succeq` for matrices."
        raise p.error(message, range(part.start - 1, part.start))
    return build.relation(_NAMES[sign], a, b)


def _approximately(p: Reader, a: Expr, b: Expr, part: range) -> Expr:
    """The unit is that of the last printed digit, also in `1.5 \\times 10^{-3}`."""
    mantissa, scale = b.args[0] if b.op is Op.NEG else b, Fraction(1)
    if mantissa.op is Op.MUL and mantissa.args[1].args[:1] == (build.number(10),):
        mantissa, power = mantissa.args
        scale = (power.op is Op.POWER and integers.constant(power)) or Fraction(0)
    value = integers.constant(b)
    if mantissa.op is not Op.NUMBER or value is None or not scale:
        message = r"`\approx` needs a decimal number on its right."
        raise p.error(rf"{message} For an expansion, write `= … + O(\epsilon^2)`.", part)
    texts = p.source.at(part)
    decimals = 0
    for text in texts[texts.index(".") + 1 :] if "." in texts else ():
        if not is_digit(text):
            break
        decimals += 1
    number = Expr(Op.NUMBER, value=value, span=b.span)
    return Expr(Op.APPROXIMATELY, (a, number), value=scale / 10**decimals)


def _optimizers(p: Reader, sides: list[_Side], signs: list[str], parts: Sequence[Node]) -> Expr:
    """Each optimizer in a chain is compared with the chain's first plain value."""
    whole = range(parts[0].part.start, parts[-1].part.stop)
    plain = [place for place, side in enumerate(sides) if side.expr.op is not Op.OPTIMIZER]
    if not plain or set(signs) != {"="} or any(s.has_constant or s.order for s in sides):
        raise p.error(r"An optimizer is compared with a value: `\arg\max_x f(x) = e`.", whole)
    links = []
    for optimizer in (side.expr for side in sides if side.expr.op is Op.OPTIMIZER):
        variables, value = optimizer.args[1].args, sides[plain[0]].expr
        values = list(value.args) if value.op is Op.TUPLE else [value]
        if len(values) != len(variables):
            raise p.error(f"Give {len(variables)} values, one for each variable.", parts[plain[0]])
        for place, variable in enumerate(variables):
            if (fitted := algebra.shaped(p, values[place], variable.shape)) is None:
                raise algebra.misfit(p, "An optimizer has its variable's shape", variable, value)
            values[place] = fitted
        value = values[0] if len(values) == 1 else value.with_args(values)
        links.append(Expr(Op.RELATION, (optimizer, value), name="=", span=p.source.span(whole)))
    for first, second in pairwise(plain):
        a, b = algebra.alike(
            p, "The sides need one shape", [sides[i].expr for i in (first, second)]
        )
        links.append(Expr(Op.RELATION, (a, b), name="=", span=algebra.covering(a, b)))
    is_linked = all(a.args[1] == b.args[0] for a, b in pairwise(links))
    return _node(Op.CHAIN if is_linked else Op.AND, links, *parts)


def _element(p: Reader, node: Node, words: Sequence[str] = ()) -> Expr:
    left, right = node.children
    element = p.argument(left)
    if right.kind is Syntax.OPERATOR and right.text.startswith("arg"):
        members.compare(p, [optimizer := p.read(right), element])
        return _optimizers(p, [_Side(optimizer), _Side(element)], ["="], [left, right])
    stop = next(iter(p.source.words(right.part)), right.part.stop)
    domain = sets.read_set(p, range(right.part.start, stop))
    members.fit(p, element, domain.finite)
    if (fitted := algebra.shaped(p, element, domain.shape)) is None:
        raise algebra.misfit(p, f"This set holds {describe_shape(domain.shape)}", element)
    if property_words(p.texts[stop : right.part.stop]) is None:
        raise p.error("This is not a known property.", range(stop, right.part.stop))
    names = ["integer"] * domain.integer + [*domain.properties, *words]
    facts = [having(p, name, fitted) for name in names] + sets.membership(p, fitted, domain)
    return build.conjunction(*facts).with_span(node.span)


def _independence(p: Reader, node: Node) -> Expr:
    right, given = densities.split_condition(p, node.children[1])
    sides = [densities.random_items(p, group) for group in (node.children[0], right, given)]
    if not all(p.scope.random_names(item) for side in sides[:2] for item in side):
        return densities.independence(p, node, *sides)
    return Expr(Op.INDEPENDENT, (build.group(*side) for side in sides), span=node.span)


def _distributed(p: Reader, node: Node) -> Expr:
    left, right = node.children
    main, given = densities.split_condition(p, left)
    subject = p.read(main)
    if right.is_sign("?"):
        law = Expr(Op.UNKNOWN, shape=subject.shape, span=right.span)
    else:
        law = distributions.read(p, right, subject.shape)
    conditions = densities.random_items(p, given)
    return Expr(Op.DISTRIBUTED, (subject, law, *conditions), span=node.span)


def _mutual_independence(p: Reader, node: Node) -> Expr:
    raise p.error(r"Write independence for two sides at a time: `X \perp (Y, Z)`.", node)


_RELATIONS: dict[str, Rule] = {
    r"\in": _element,
    r"\sim": _distributed,
    r"\perp": _independence,
    r"\perp \perp": _mutual_independence,
}


def check_placement(p: Reader, root: Expr) -> None:
    """Refuse the nodes that mean something only in certain places."""
    for node in walk(build.group(root)) if _has_optimizer(p) else ():
        for place, arg in enumerate(node.args):
            if arg.op is Op.OPTIMIZER and (node.op, node.name, place) != (Op.RELATION, "=", 0):
                raise p.error_in(arg, r"`\arg\max` and `\arg\min` stand alone on one side of `=`.")
            if node.op is Op.RELATION and node.args[0].op is Op.TUPLE:
                raise p.error_in(arg, "Lists are not compared. State each equation by itself.")
