"""Statements: relations, chains, logic, and a trailing `for`."""

from __future__ import annotations

from contextlib import ExitStack
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from derive.read.grammar import algebra, densities, distributions, integers, references, sets
from derive.read.grammar.sizing import describe_shape
from derive.read.tokens.source import Source, cut, letter_run
from derive.read.tokens.spelling import is_digit, upright, word_of
from derive.read.tokens.vocabulary import COMPARISONS, CONNECTIVES, RELATIONS
from derive.tree import Expr, Op, Property, build, walk

if TYPE_CHECKING:
    from derive.read.grammar.parser import Parser

JOINTS = RELATIONS | CONNECTIVES
_NAMES = {"=": "=", r"\ne": "!=", "<": "<", r"\le": "<=", ">": ">", r"\ge": ">="}
_LOEWNER = {r"\succ": "succ", r"\succeq": "succeq", r"\prec": "succ", r"\preceq": "succeq"}
_CONSTANTS = ("const", "const.", "constant", "constants", "cst", "Const")
_MOST_PROPERTIES = 12  # words or commas after a set
_OPTIMIZERS = {upright(word) for word in ("arg", "argmax", "argmin")}
_LOOSEST_FIRST = [[r"\iff"], [r"\implies", r"\impliedby"], [r"\lor"], [r"\land"]]
_QUALIFIERS = ("for", "if", "when", "whenever", "where", "provided")


class _Side(NamedTuple):
    expr: Expr
    has_constant: bool = False
    order: tuple[Expr, Expr] | None = None  # the small variable and its power


def split_qualifier(source: Source, part: range) -> tuple[range, range | None]:
    """The text before a trailing `for`, and after it."""
    for position in list(source.outer(part))[1:]:
        text = source.texts[position]
        is_plain = text == "f" and source.tokens[position].gap
        is_plain = is_plain and letter_run(source, position, part.stop) == "for"
        if is_plain or text == r"\forall" or word_of(text) in _QUALIFIERS:
            stop, after, end = position, position + (3 if is_plain else 1), part.stop
            while after < end and word_of(source.texts[after]) in ("all", "each", "every", "any"):
                after += 1
            return range(part.start, stop - (source.texts[stop - 1] in (",", ";"))), range(
                after, end
            )
    relations = source.find(part, RELATIONS) if source.find(part, (r"\dots",)) else []
    commas = [i for i in source.find(part, (",",)) if i > relations[0]] if relations[1:] else []
    for comma in commas[:_MOST_PROPERTIES]:  # as in `x_t > 0, \quad t = 1, \dots, T`
        if sets.is_range(source, tail := range(comma + 1, part.stop)):
            return range(part.start, comma), tail
    return part, None


def statement(p: Parser, part: range, *, is_given: bool = False) -> Expr:
    """A whole statement, with any `for` or `if` after it."""
    body, tail = split_qualifier(p.source, part)
    if tail is None:
        return condition(p, body)
    if not p.source.find(tail, RELATIONS):
        for name in p.source.split(tail, ","):
            if is_given and references.lookup(p, sets.index_key(p, name)[0]):
                raise p.error("An assumption is about the declared value, not all values.", tail)
        return condition(p, body)
    if not sets.is_range(p.source, tail):
        if is_given:
            raise p.error(r"Write the range as in `\text{ for } i = 1, \dots, n`.", tail)
        return _node(p, Op.IMPLIES, [condition(p, tail), condition(p, body)], part)
    with ExitStack() as stack:
        ranges = sets.index_ranges(p, tail, None, stack)
        return sets.for_all(condition(p, body), ranges).with_span(p.source.span(part))


def _node(p: Parser, op: Op, args: list[Expr], part: range) -> Expr:
    return args[0] if len(args) == 1 else Expr(op, args, span=p.source.span(part))


def condition(p: Parser, part: range) -> Expr:
    """Logic over relations."""
    marks = p.source.find(part, CONNECTIVES)
    present = {p.texts[mark] for mark in marks}
    for texts in _LOOSEST_FIRST:
        if not present.intersection(texts):
            continue
        cuts = [mark for mark in marks if p.texts[mark] in texts]
        parts = [condition(p, _trimmed(p, piece)) for piece in cut(part, cuts)]
        if texts[0] in (r"\lor", r"\land"):
            return _node(p, Op.OR if texts[0] == r"\lor" else Op.AND, parts, part)
        # `P \implies Q \implies R` is a derivation: each step follows from the one before.
        op = Op.IFF if texts[0] == r"\iff" else Op.IMPLIES
        steps = [
            Expr(
                op,
                (b, a) if p.texts[mark] == r"\impliedby" else (a, b),
                span=algebra.covering(a, b),
            )
            for mark, (a, b) in zip(cuts, pairwise(parts), strict=True)
        ]
        return _node(p, Op.AND, steps, part)
    return _node(p, Op.AND, _listed(p, part), part)


def _trimmed(p: Parser, part: range) -> range:
    return part[:-1] if part and p.texts[part[-1]] == "," else part


def _listed(p: Parser, part: range) -> list[Expr]:
    """Relations with commas between them. In `a, b > 0` one relation serves several subjects."""
    if p.source.find(part, (r"\perp",)):
        return [_independence(p, part)]
    if p.source.find(part, (r"\sim",)):
        return [_distributed(p, part)]
    if (properties := _properties(p, part)) is not None:
        return properties
    _refuse_commas_in_numbers(p, part)
    result, waiting = [], list[range]()
    for piece in p.source.split(part, ",", ";"):
        marks = p.source.find(piece, RELATIONS)
        if marks:
            sides = cut(piece, marks)
            result += [
                _relation(p, [subject, *sides[1:]], marks) for subject in (*waiting, sides[0])
            ]
            waiting = []
        elif _is_bracketed_statement(p, piece):
            result.append(statement(p, piece[1:-1]))
        elif (properties := _properties(p, piece)) is not None:
            result += properties
        else:
            waiting.append(piece)
    if waiting:
        p.read(waiting[0])
        message = f"`{p.source.quote(waiting[0])}` states nothing."
        raise p.error(rf"{message} A statement needs a relation, such as `=` or `\le`.", waiting[0])
    return result


def _refuse_commas_in_numbers(p: Parser, part: range) -> None:
    for comma in p.source.find(part, (",",)):
        around = range(comma - 1, comma + 2)
        is_inside = part.start < comma < part[-1] and not p.source.tokens[comma + 1].gap
        if is_inside and all(is_digit(p.texts[position]) for position in around[::2]):
            message = "Write a number as `0.5` or `1{,}000`, and a space after a comma that parts."
            raise p.error(message, around)


def _is_bracketed_statement(p: Parser, part: range) -> bool:
    if not part or p.source.partner.get(part.start) != part[-1] or r"\begin" in p.texts[part.start]:
        return False
    inside = part[1:-1]
    if p.source.find(inside, JOINTS) or _property_start(p, inside):
        return True
    return _is_bracketed_statement(p, inside)


def _property_start(p: Parser, part: range) -> int | None:
    if len(part) < 2 or not word_of(p.texts[part[-1]]) or p.source.find(part, RELATIONS):
        return None
    starts = p.source.words(part)[-_MOST_PROPERTIES:]
    return next((i for i in starts if sets.property_words(p.texts[i : part.stop])), None)


def _properties(p: Parser, part: range) -> list[Expr] | None:
    r"""`A^\top A \text{ is positive definite}`."""
    if (start := _property_start(p, part)) is None:
        return None
    subjects = [p.read(piece) for piece in p.source.split(range(part.start, start), ",")]
    names = sets.property_words(p.texts[start : part.stop]) or []
    return [having(p, name, subject) for subject in subjects for name in names]


def having(p: Parser, name: str, subject: Expr) -> Expr:
    if name in ("positive", "nonnegative"):
        subject = algebra.scalar(p, subject, f"What is {name}")
        return build.relation(">" if name == "positive" else ">=", subject, build.number(0))
    if name not in (*Property, "integer"):
        raise p.error_in(subject, rf"`{name}` belongs on the line that declares a name with `\in`.")
    sets.check_property(p, name, subject)
    return sets.has_property(name, subject)


def _relation(p: Parser, parts: list[range], marks: list[int]) -> Expr:
    signs, whole = [p.texts[mark] for mark in marks], range(parts[0].start, parts[-1].stop)
    if signs == [r"\in"]:
        return _element(p, *parts)
    for mark in marks:
        if p.texts[mark : mark + 2] == ["=", "="]:
            p.read(parts[0])  # an earlier fault comes first
            raise p.error("`==` is code, not LaTeX. Write `=`.", range(mark, mark + 2))
        if p.texts[mark] not in COMPARISONS:
            p.pos, p.end = mark, mark + 1
            raise p.unexpected()
    sides = [p.within(part, lambda: _side(p)) for part in parts]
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
        _link(p, sign, a, b, right).with_span(p.source.span(range(left.start, right.stop)))
        for sign, (a, b), (left, right) in zip(signs, pairwise(sides), pairwise(parts), strict=True)
    ]
    is_linked = all(a.args[1] == b.args[0] for a, b in pairwise(links))
    return _node(p, Op.CHAIN if is_linked else Op.AND, links, whole)


def _side(p: Parser) -> _Side:
    if p.accept("?"):
        return _Side(p.spanned(Expr(Op.UNKNOWN), p.pos - 1))
    is_bracket = p.peek() == "(" and p.source.partner[p.pos] == p.end - 1
    if is_bracket and len(parts := p.source.split(p.rest[1:-1], ",")) > 1 and _has_optimizer(p):
        start, p.pos = p.pos, p.end
        return _Side(p.spanned(build.group(*map(p.read, parts)), start))
    terms, has_constant, order = list[Expr](), False, None
    while True:
        start = p.pos
        p.accept("+", "-")
        name, length = references.built_in_name(p)
        is_free = p.peek() not in p.scope.bases or length > 1
        if name in _CONSTANTS and is_free:
            p.pos += length
            has_constant = True
        elif name in ("O", r"\mathcal{O}") and is_free and p.peek(1) == "(":
            p.pos += 1
            if order:
                raise p.error("A side has at most one `O(…)` term.")
            order = _order(p, p.read(p.group()))
        else:
            p.pos = start
            terms.append(p.signed_term())
        if p.peek() not in ("+", "-"):
            return _Side(algebra.add(p, terms) if terms else build.number(0), has_constant, order)


def _has_optimizer(p: Parser) -> bool:
    return bool(p.source.vocabulary & _OPTIMIZERS) or "argm" in p.source.text


def _order(p: Parser, term: Expr) -> tuple[Expr, Expr]:
    variable, power = term.args if term.op is Op.POWER else (term, build.number(1))
    is_variable = variable.op is Op.SYMBOL and variable.shape.is_scalar
    if not is_variable or p.is_integer(variable) or power.op is not Op.NUMBER or power.value <= 0:
        message = r"`O(…)` takes a power of a real variable that goes to 0, as in `O(\epsilon^2)`."
        raise p.error_in(term, message)
    return variable, power


def _link(p: Parser, sign: str, left: _Side, right: _Side, part: range) -> Expr:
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


def _approximately(p: Parser, a: Expr, b: Expr, part: range) -> Expr:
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


def _optimizers(p: Parser, sides: list[_Side], signs: list[str], parts: list[range]) -> Expr:
    """Each optimizer in a chain is compared with the chain's first plain value."""
    whole = range(parts[0].start, parts[-1].stop)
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
    return _node(p, Op.CHAIN if is_linked else Op.AND, links, whole)


def _element(p: Parser, left: range, right: range) -> Expr:
    element = p.read(left)
    if right and word_of(p.texts[right.start]).startswith("arg"):
        return _optimizers(p, [_Side(p.read(right)), _Side(element)], ["="], [left, right])
    words = p.source.words(right)
    stop = words[0] if words else right.stop
    domain = sets.read_set(p, range(right.start, stop))
    if (fitted := algebra.shaped(p, element, domain.shape)) is None:
        raise algebra.misfit(p, f"This set holds {describe_shape(domain.shape)}", element)
    if (names := sets.property_words(p.texts[stop : right.stop])) is None:
        raise p.error("This is not a known property.", range(stop, right.stop))
    names = ["integer"] * domain.integer + [*domain.properties, *names]
    facts = [having(p, name, fitted) for name in names] + sets.membership(p, fitted, domain)
    return build.conjunction(*facts).with_span(p.source.span(range(left.start, right.stop)))


def _independence(p: Parser, part: range) -> Expr:
    main, given = densities.split_condition(p, part)
    groups = p.source.split(main, r"\perp")
    if len(groups) != 2:
        raise p.error(r"Write independence for two sides at a time: `X \perp (Y, Z)`.", part)
    sides = [densities.random_items(p, group) for group in (*groups, given)]
    if not all(p.scope.random_names(item) for side in sides[:2] for item in side):
        message = r"`\perp` is the independence of random variables. For vectors write"
        raise p.error(rf"{message} `x^\top y = 0`, and for densities `p(x \mid y) = p(x)`.", part)
    return Expr(Op.INDEPENDENT, (build.group(*side) for side in sides), span=p.source.span(part))


def _distributed(p: Parser, part: range) -> Expr:
    left, *right = p.source.split(part, r"\sim")
    if len(right) != 1:
        raise p.error(r"A statement has one `\sim`.", part)
    main, given = densities.split_condition(p, left)
    subject = p.read(main)
    if list(p.source.at(right[0])) == ["?"]:
        law = Expr(Op.UNKNOWN, shape=subject.shape, span=p.source.span(right[0]))
    else:
        law = distributions.read(p, right[0], subject.shape)
    conditions = densities.random_items(p, given)
    return Expr(Op.DISTRIBUTED, (subject, law, *conditions), span=p.source.span(part))


def check_placement(p: Parser, root: Expr) -> None:
    """Refuse the nodes that mean something only in certain places."""
    for node in walk(build.group(root)) if _has_optimizer(p) else ():
        for place, arg in enumerate(node.args):
            if arg.op is Op.OPTIMIZER and (node.op, node.name, place) != (Op.RELATION, "=", 0):
                raise p.error_in(arg, r"`\arg\max` and `\arg\min` stand alone on one side of `=`.")
            if node.op is Op.RELATION and node.args[0].op is Op.TUPLE:
                raise p.error_in(arg, "Lists are not compared. State each equation by itself.")
