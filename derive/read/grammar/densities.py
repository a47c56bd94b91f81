"""Declared densities, their variables, and conditions after a bar."""

from __future__ import annotations

from typing import TYPE_CHECKING

from derive.read.grammar import algebra, integers, references
from derive.read.grammar.trees import bare, meaning
from derive.read.names import Entry, Kind, Written
from derive.read.tokens.spelling import is_letter
from derive.read.tokens.vocabulary import INFIXES, RELATIONS
from derive.tree import Expr, Op, build, free_names

if TYPE_CHECKING:
    from derive.read.grammar.parser import Parser


def split_condition(p: Parser, part: range) -> tuple[range, range | None]:
    """The two sides of a conditioning bar. Of plain bars, it is the one without a partner."""
    marks = p.source.find(part, (r"\mid",))[:1]
    if not marks and len(bars := p.source.find(part, ("|",))) % 2:
        marks = [
            bar
            for bar in bars[::2]
            if part.start < bar < part[-1]
            and p.texts[bar - 1] not in INFIXES
            and p.texts[bar + 1] not in ("^", ",", *RELATIONS)
        ][-1:]
    if not marks:
        return part, None
    return range(part.start, marks[0]), range(marks[0] + 1, part.stop)


def _item(p: Parser, part: range) -> Expr:
    p.slice_at = part.start
    item = p.read(part)
    p.slice_at = -1
    return item


def _items(p: Parser, part: range | None) -> list[Expr]:
    r"""A list in which `x_1, \dots, x_n` is a slice."""
    if part is None:
        return []
    if part and p.texts[part.start] in ("(", r"\{") and p.source.partner[part.start] == part[-1]:
        part = part[1:-1]
    result: list[Expr] = []
    pieces = iter(p.source.split(part, ","))
    for piece in pieces:
        if p.source.at(piece) != [r"\dots"]:
            result.append(_item(p, piece))
            continue
        last, run = p.read(next(pieces, piece)), list[Expr]()
        while result and _precedes(result[-1], run[-1] if run else last, is_adjacent=bool(run)):
            run.append(result.pop())
        if not run:
            raise p.error(r"Dots stand between members of one family: `x_1, \dots, x_n`.", piece)
        ends = run[-1].args[0], last.args[0]
        p.indices.check_upward(*ends, part)
        result.append(
            Expr(Op.SLICE, ends, last.shape, last.name, span=algebra.covering(*run, last))
        )
    for item in result:
        if item.op is not Op.SLICE and any(arg.op is Op.SLICE for arg in item.args):
            raise p.error_in(item, "A slice stands alone, as a variable or a condition.")
    return result


def _precedes(a: Expr, b: Expr, *, is_adjacent: bool) -> bool:
    if not (a.op is b.op is Op.SYMBOL and a.name == b.name and len(a.args) == len(b.args) == 1):
        return False
    return not is_adjacent or integers.offset(b.args[0], a.args[0]) == 1


def random_items(p: Parser, part: range | None) -> list[Expr]:
    if part and p.source.find(part, RELATIONS):
        message = r"Conditioning on an event is not supported. Condition on a variable: `\mid Y`."
        raise p.error(message, part)
    return _items(p, part)


def variables(p: Parser, part: range | None) -> list[Expr]:
    """Declared variables, members and slices."""
    if part and p.source.find(part, RELATIONS):
        raise p.error("A density's arguments are declared variables, not events.", part)
    found = _items(p, part)
    for item in found:
        if item.op not in (Op.SYMBOL, Op.SLICE):
            message = f"`{p.quote(item)}` is not a declared variable."
            raise p.error_in(item, f"{message} A density's argument says by name which is meant.")
    return found


def is_variable(p: Parser, part: range) -> bool:
    """Whether a stretch starts with a declared variable, and holds nothing after its scripts."""
    if not part or not is_letter(p.texts[part.start]):
        return False
    saved = p.pos, p.end
    p.pos, p.end = part.start, part.stop
    found = references.find(p)
    is_alone = p.pos == p.end
    p.pos, p.end = saved
    if not found:
        return len(part) == 1 and bool(p.scope.families(p.texts[part.start]))
    entry = found[1].entry
    is_declared = entry.kind is Kind.VARIABLE and entry.name in p.scope.by_name
    return is_alone and is_declared and not found[1].sub and not found[1].sup


def head(p: Parser, name: str, inside: range, below: range | None) -> Expr:
    """`p(x | z)` with its parameters, which are a subscript or follow a semicolon."""
    main, *after = p.source.split(inside, ";")
    left, right = split_condition(p, main)
    lists = [below] * (below is not None) + after
    parameters = [p.read(piece) for part in lists if part for piece in p.source.split(part, ",")]
    is_blank = p.source.at(left) == [r"\cdot"]
    own, given = (
        _only_variables(p, name, left) if is_blank else variables(p, left),
        variables(p, right),
    )
    if len({*own, *given}) < len(own) + len(given):
        raise p.error("A variable stands twice in this density.", inside)
    groups = build.group(*own), build.group(*given), build.group(*parameters)
    return Expr(Op.DENSITY, groups, name=name)


def _only_variables(p: Parser, name: str, blank: range) -> list[Expr]:
    r"""What the dot of `q(\cdot \mid x)` stands for."""
    entry = p.scope.by_name[name]
    is_head = any(
        line.source is p.source and line.call and blank.start in line.call for line in entry.lines
    )
    options = set() if is_head else {line.args[0] for line in p.scope.heads(entry)}
    if len(options) != 1 or any("#" in free for free in free_names(*options)):
        raise p.error("Write the variable in place of this dot.", blank)
    return list(options.pop().args)


def use(p: Parser, entry: Entry, written: Written, below: list[range]) -> Expr:
    start = written.part.start
    inside = p.bracket(start)
    if not below and (value := p.scope.density_as_function(p, entry, inside)) is not None:
        return value
    node = head(p, entry.name, inside, below[0] if below else None)
    heads = [line for line in p.scope.heads(entry) if _gives(line, node)]
    if not heads:
        raise p.error(
            f"No line gives `{p.source.quote(p.since(start))}`: it is not a marginal or conditional"
            f" of a declared `{entry.name}`. Declare it, or join the factors with a `:=` line.",
            p.since(start),
        )
    parameters = node.args[2].args
    options = list(dict.fromkeys(line.args[2] for line in heads))
    if not parameters:
        return node.with_args((*node.args[:2], options[0])) if len(options) == 1 else node
    if not any([a.shape for a in o.args] == [a.shape for a in parameters] for o in options):
        if not any(len(option.args) == len(parameters) for option in options):
            raise p.error(f"`{entry.name}` is not declared with this subscript.", p.since(start))
        raise algebra.misfit(p, f"`{entry.name}` has a parameter of another shape", *parameters)
    return node


def _gives(line: Expr, use: Expr) -> bool:
    """Whether the sum and product rules can lead from a declared density to this one, by names."""
    own, given, wanted, known = (
        {item.name.partition("#")[0] for item in group.args}
        for group in (*line.args[:2], *use.args[:2])
    )
    return wanted <= own and known <= own | given and given - own <= known


def named(p: Parser, part: range, over: list[Expr] | None = None) -> Expr | None:
    """The density that a name alone stands for, where it has one reading."""
    if not part or not is_letter(p.texts[part.start]):
        return None
    saved = p.pos, p.end
    p.pos, p.end = part.start, part.stop
    found = references.find(p)
    is_alone = p.pos == p.end
    p.pos, p.end = saved
    if not found or not is_alone or found[1].entry.kind is not Kind.DENSITY:
        return None
    entry, below = found[1].entry, found[1].sub
    heads = [h for h in p.scope.heads(entry) if over is None or set(h.args[0].args) == set(over)]
    if len(heads) != 1 or any("#" in name for name in free_names(heads[0])):
        readings = " or ".join(f"`{p.quote(h)}`" for h in heads[:2]) or "several densities"
        message = f"`{p.source.quote(part)}` alone may mean {readings}."
        raise p.error(f"{message} Write it with its arguments.", part)
    node = heads[0]
    if below:
        parameters = map(p.read, p.source.split(below[0], ","))
        node = node.with_args((*node.args[:2], build.group(*parameters)))
    return node.with_span(p.source.span(part))


def own_variables(density: Expr) -> list[Expr] | None:
    """The variables left of the bars in a product of densities. None if it is no such product."""
    density = meaning(density)
    match density.op:
        case Op.DENSITY:
            return [bare(item) for item in density.args[0].args]
        case Op.PDF if density.args[0].op is Op.SYMBOL:
            return [bare(density.args[0])]
        case Op.MUL:
            left, right = map(own_variables, density.args)
            return None if left is None or right is None or {*left} & {*right} else left + right
        case Op.PRODUCT:
            body, index, first, last = density.args
            members = own_variables(body)
            if members is None or any(m.op is not Op.SYMBOL or len(m.args) != 1 for m in members):
                return None
            if any(integers.offset(member.args[0], index) is None for member in members):
                return None
            return [_sweep(member, index, bare(first), bare(last)) for member in members]
    return None


def _sweep(member: Expr, index: Expr, first: Expr, last: Expr) -> Expr:
    shift = integers.offset(member.args[0], index) or 0
    ends = integers.shifted(first, shift), integers.shifted(last, shift)
    return Expr(Op.SLICE, ends, member.shape, member.name)


def is_density_of(body: Expr, own: list[Expr]) -> bool:
    """Whether a definition's form makes it a density of these variables: a product or mixture."""
    found = own_variables(body)
    if found is not None:
        return {item.name for item in found} == {item.name for item in own}
    names = {item.name for item in own}

    def is_weighted(term: Expr) -> bool:
        if term.op in (Op.MUL, Op.DIV):
            a, b = term.args
            if not names & free_names(b):
                return is_weighted(a)
            if term.op is Op.MUL and not names & free_names(a):
                return is_weighted(b)
        return own_variables(term) is not None and is_density_of(term, own)

    terms = body.args if body.op is Op.ADD else body.args[:1] if body.op is Op.SUM else ()
    return bool(terms) and all(map(is_weighted, terms))
