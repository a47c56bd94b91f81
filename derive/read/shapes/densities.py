"""Declared densities, their variables, and conditions after a bar."""

from __future__ import annotations

from derive.latex.names import SLOT, stem
from derive.read.errors import ReadError
from derive.read.names.entries import Entry, Form, Kind
from derive.read.shapes import algebra, calls, indexing, integers, lookup, members
from derive.read.shapes.reader import Reader
from derive.read.shapes.trees import bare, meaning
from derive.read.syntax.nodes import Node, Syntax
from derive.read.tokens.vocabulary import RELATIONS
from derive.tree import Expr, Op, build, free_names, substitute, walk
from derive.tree.walk import fresh


def split_condition(p: Reader, node: Node) -> tuple[Node, Node | None]:
    """The two sides of a conditioning bar."""
    parts = node.split(r"\mid")
    if len(parts) > 2:
        raise p.unexpected(node.marks[-1])
    return parts[0], parts[1] if parts[1:] else None


def _item(p: Reader, node: Node) -> Expr:
    name = p.alone(node)
    found = lookup.find(p, name)
    if found and len(found.indices) == 1:
        p.require(found.entry)
        sliced = _slice(p, found.entry, found.indices[0])
    else:
        sliced = None if found else _whole_family(p, name)
    return p.spanned(sliced, node.part) if sliced else p.argument(node)


def _slice(p: Reader, entry: Entry, part: range) -> Expr | None:
    ends, opener = p.source.split(part, ":"), p.texts[part.start]
    if entry.kind is not Kind.VARIABLE or not entry.shape or not entry.ranges:
        return None
    whole = entry.ranges[0]
    if len(ends) == 2:
        first, last = (indexing.read(p, end) for end in ends)
    elif opener in ("<", r"\le"):
        first, last = whole.first, integers.shifted(indexing.read(p, part[1:]), -(opener == "<"))
    elif opener in (">", r"\ge"):
        first, last = integers.shifted(indexing.read(p, part[1:]), opener == ">"), whole.last
    else:
        return None
    # A slice may be empty, so each end may lie one step outside.
    indexing.use(p, first, whole.first, integers.shifted(whole.last, 1), entry.name)
    indexing.use(p, last, integers.shifted(whole.first, -1), whole.last, entry.name)
    return Expr(Op.SLICE, (first, last), entry.shape, entry.name)


def _whole_family(p: Reader, name: Node) -> Expr | None:
    is_bare = name.kind is Syntax.NAME and not name.has_scripts
    for entry in p.scope.families(name.text) if is_bare else ():
        p.require(entry)
        if entry.kind is Kind.VARIABLE and entry.shape and len(entry.ranges) == 1:
            ends = entry.ranges[0].first, entry.ranges[0].last
            return Expr(Op.SLICE, ends, entry.shape, entry.name)
    return None


def _items(p: Reader, node: Node | None) -> list[Expr]:
    r"""A list in which `x_1, \dots, x_n` is a slice."""
    if node is None:
        return []
    if node.is_group("(", r"\{"):
        node = node.inside
    result: list[Expr] = []
    pieces = iter(node.split(","))
    for piece in pieces:
        if not piece.is_sign(r"\dots"):
            result.append(_item(p, piece))
            continue
        last, run = _last_member(p, next(pieces, piece)), list[Expr]()
        while result and _precedes(result[-1], run[-1] if run else last, is_adjacent=bool(run)):
            run.append(result.pop())
        if not run:
            raise p.error(r"Dots stand between members of one family: `x_1, \dots, x_n`.", piece)
        ends = run[-1].args[0], last.args[0]
        indexing.check_upward(p, ends[0], ends[1], node.part)
        result.append(
            Expr(Op.SLICE, ends, last.shape, last.name, span=algebra.covering(*run, last))
        )
    for item in result:
        if item.op is not Op.SLICE and any(arg.op is Op.SLICE for arg in item.args):
            raise p.error_in(item, "A slice stands alone, as a variable or a condition.")
    return result


def _last_member(p: Reader, node: Node) -> Expr:
    r"""That of `x_1, \dots, x_{t-1}`, which is one step outside where the list is empty."""
    try:
        return p.argument(node)
    except ReadError:
        found = lookup.find(p, p.alone(node))
        if not found or len(found.indices) != 1 or found.sub or found.sup or found.primes:
            raise
        entry = found.entry
        if entry.kind is not Kind.VARIABLE or not entry.shape or not entry.ranges:
            raise
    index, whole = indexing.read(p, found.indices[0]), entry.ranges[0]
    indexing.use(p, index, integers.shifted(whole.first, -1), whole.last, entry.name)
    return p.spanned(build.symbol(entry.name, entry.shape, index), node.part)


def _precedes(a: Expr, b: Expr, *, is_adjacent: bool) -> bool:
    if not (a.op is b.op is Op.SYMBOL and a.name == b.name and len(a.args) == len(b.args) == 1):
        return False
    return not is_adjacent or integers.offset(b.args[0], a.args[0]) == 1


def random_items(p: Reader, node: Node | None) -> list[Expr]:
    if node and p.source.find(node.part, RELATIONS):
        message = r"Conditioning on an event is not supported. Condition on a variable: `\mid Y`."
        raise p.error(message, node)
    return _items(p, node)


def variables(p: Reader, node: Node | None) -> list[Expr]:
    """Declared variables, members and slices."""
    if node and p.source.find(node.part, RELATIONS):
        raise p.error("A density's arguments are declared variables, not events.", node)
    found = _items(p, node)
    for item in found:
        if item.op not in (Op.SYMBOL, Op.SLICE):
            message = f"`{p.quote(item)}` is not a declared variable."
            raise p.error_in(item, f"{message} A density's argument says by name which is meant.")
    return found


def is_variable(p: Reader, node: Node) -> bool:
    """Whether it is a declared variable, with no scripts but its own."""
    name = p.alone(node)
    if not (found := lookup.find(p, name)):
        return len(name.part) == 1 and bool(p.scope.families(name.text))
    is_declared = found.entry.kind is Kind.VARIABLE and found.entry.name in p.scope.by_name
    return is_declared and not (found.sub or found.sup or found.primes)


def head(p: Reader, name: str, inside: Node, below: range | None) -> Expr:
    """`p(x | z)` with its parameters, which are a subscript or follow a semicolon."""
    main, *after = inside.split(";")
    left, right = split_condition(p, main)
    lists = [p.tree(below), *after] if below else after
    parameters = [p.read(item) for node in lists if node.part for item in node.split(",")]
    is_blank = left.is_sign(r"\cdot")
    own = _only_variables(p, name, left.part) if is_blank else variables(p, left)
    given = variables(p, right)
    if len({*own, *given}) < len(own) + len(given):
        raise p.error("A variable stands twice in this density.", inside)
    for item in (*own, *given):
        if "#" in item.name and (declared := p.scope.by_name.get(stem(item.name))):
            members.fit(p, item, declared.member_of)
    groups = build.group(*own), build.group(*given), build.group(*parameters)
    return Expr(Op.DENSITY, groups, name=name)


def _only_variables(p: Reader, name: str, blank: range) -> list[Expr]:
    r"""What the dot of `q(\cdot \mid x)` stands for."""
    entry = p.scope.by_name[name]
    is_head = any(
        line.source is p.source and line.call and blank.start in line.call for line in entry.lines
    )
    options = set() if is_head else {line.args[0] for line in p.scope.heads(entry)}
    if len(options) != 1 or any("#" in free for free in free_names(*options)):
        raise p.error("Write the variable in place of this dot.", blank)
    return list(options.pop().args)


def use(p: Reader, entry: Entry, call: Node, below: list[range]) -> Expr:
    inside = calls.bracket(p, call)
    if not below and (value := _as_function(p, entry, inside)) is not None:
        return value
    if not below and (value := _elsewhere(p, entry, inside)) is not None:
        return value
    node = head(p, entry.name, inside, below[0] if below else None)
    heads = [line for line in p.scope.heads(entry) if _gives(line, node)]
    if not heads:
        raise p.error(
            f"No line gives `{call.quote}`: it is not a marginal or conditional"
            f" of a declared `{entry.name}`. Declare it, or join the factors with a `:=` line.",
            call,
        )
    parameters = node.args[2].args
    options = list(dict.fromkeys(line.args[2] for line in heads))
    if not parameters:
        return node.with_args((*node.args[:2], options[0])) if len(options) == 1 else node
    if not any([a.shape for a in o.args] == [a.shape for a in parameters] for o in options):
        if not any(len(option.args) == len(parameters) for option in options):
            raise p.error(f"`{entry.name}` is not declared with this subscript.", call)
        raise algebra.misfit(p, f"`{entry.name}` has a parameter of another shape", *parameters)
    return node


def _as_function(p: Reader, entry: Entry, inside: Node) -> Expr | None:
    """A density that one formula defines, at values other than its own variables."""
    (declared, *others), line = p.scope.heads(entry), entry.lines[0]
    own = (*declared.args[0].args, *declared.args[1].args)
    if others or line.form is not Form.DEFINITION or any(item.args for item in own):
        return None
    parts = inside.split(r"\mid", ",")
    if len(parts) != len(own) or p.source.find(inside.part, (";", ":")):
        return None
    if parts[0].is_sign(r"\cdot"):
        return None
    given, body = p.each(p.argument, parts), p.scope.density_body(line)
    if all(arg in own for arg in given) or not body:
        return None
    if any(node.op is Op.DENSITY for node in walk(body)):
        return None
    values = {}
    for item, arg in zip(own, given, strict=True):
        if (fitted := algebra.shaped(p, arg, item.shape)) is None:
            raise algebra.misfit(p, "The argument must have the variable's shape", item, arg)
        members.fit(p, arg, members.set_of(p, item))
        values[item.name] = bare(fitted)
    return substitute(body, values)


def _elsewhere(p: Reader, entry: Entry, inside: Node) -> Expr | None:
    """A density of one line at other values than its variables, where places say which is which.

    So it is with one argument, and with members of sets that differ on each side of the bar.
    """
    (declared, *others), (left, right) = p.scope.heads(entry), split_condition(p, inside)
    own, given = declared.args[0].args, declared.args[1].args
    variables, parts = (*own, *given), [*left.split(","), *(right.split(",") if right else ())]
    if (
        others
        or entry.lines[0].ranges
        or (len(left.split(",")), len(parts)) != (len(own), len(variables))
    ):
        return None
    if any(v.args for v in variables) or p.source.find(inside.part, (";", r"\dots", *RELATIONS)):
        return None
    sets = {v: members.set_of(p, v) for v in variables}
    is_placed = all(sets.values()) and all(len({*map(sets.get, s)}) == len(s) for s in (own, given))
    if left.is_sign(r"\cdot") or not (is_placed or len(variables) == 1):
        return None
    values = p.each(p.argument, parts)
    names = [
        stem(value.name) if value.op is Op.SYMBOL and not value.args else "" for value in values
    ]
    if {*names[: len(own)]} == {v.name for v in own} and {*names[len(own) :]} == {
        v.name for v in given
    }:
        return None
    for name, variable in zip(names, variables, strict=True):
        # `p(x \mid y)` is not `p(y \mid x)` with its values swapped, but `P(s \mid s')` is.
        if build.symbol(name) in variables and name.rstrip("'") != variable.name.rstrip("'"):
            return None
    meaning = declared
    for variable, value in zip(variables, values, strict=True):
        members.fit(p, value, sets[variable])
        if not sets[variable]:
            _refuse_other_range(p, entry, variable, value)
    taken = {name for value in values for name in free_names(value)} | p.bound.keys()
    moved = [
        (v, fresh(v, taken), bare(x)) for v, x in zip(variables, values, strict=True) if v != x
    ]
    meaning = substitute(meaning, {variable.name: new for variable, new, _ in moved})
    for _, new, value in moved:
        meaning = Expr(Op.AT, (meaning, new, value))
    slots = r" \mid ".join(", ".join([SLOT] * len(side)) for side in (own, given) if side)
    return Expr(Op.DEFINED, (meaning, *values), name=f"{entry.name}({slots})")


def _refuse_other_range(p: Reader, entry: Entry, variable: Expr, value: Expr) -> None:
    """A density is positive on the range of its variable, and nothing is said of it outside."""
    if value.shape != variable.shape:
        raise algebra.misfit(p, "The argument must have the variable's shape", variable, value)
    facts = (f for f in p.scope.facts_about(variable.name) if entry.name not in free_names(f))
    needed = {substitute(fact, {variable.name: bare(value)}) for fact in facts}
    is_declared = value.op is Op.SYMBOL and value.name in p.scope.by_name
    if needed and not (is_declared and needed <= {*p.scope.facts_about(value.name)}):
        message = f"`{p.quote(value)}` may lie outside the range of `{variable.name}`."
        raise p.error_in(value, f"{message} Declare both in one set.")


def _gives(line: Expr, use: Expr) -> bool:
    """Whether the sum and product rules can lead from a declared density to this one, by names."""
    own, given, wanted, known = (
        {item.name.partition("#")[0] for item in group.args}
        for group in (*line.args[:2], *use.args[:2])
    )
    return wanted <= own and known <= own | given and given - own <= known


def independence(p: Reader, node: Node, a: list[Expr], b: list[Expr], given: list[Expr]) -> Expr:
    """That the one density of all these variables is a product."""
    items = [*a, *b, *given]
    is_listed = len({*items}) == len(items) and all(v.op in (Op.SYMBOL, Op.SLICE) for v in items)
    joint = build.group(build.group(*a, *b), build.group(*given))
    entries = [entry for entry in p.scope.entries if is_listed and entry.kind is Kind.DENSITY]
    found = {(e, line.args[2]) for e in entries for line in p.scope.heads(e) if _gives(line, joint)}
    if len(found) != 1 or any("#" in name for name in free_names(next(iter(found))[1])):
        message = r"`\perp` is the independence of random variables, or of those of one density."
        mend = r"For vectors write `x^\top y = 0`, and else `p(x, y) = p(x) p(y)`."
        raise p.error(f"{message} {mend}", node)
    if p.source.vocabulary & {r"\implies", r"\impliedby", r"\iff", r"\lor", r"\mathrm{if}"}:
        message = "Independence under a density holds at all points at once, so it is no case."
        raise p.error(f"{message} Assume it in `given`, or claim it by itself.", node)
    entry, parameters = found.pop()
    p.require(entry)

    def density(*own: Expr) -> Expr:
        return Expr(Op.DENSITY, (build.group(*own), joint.args[1], parameters), name=entry.name)

    factors = build.mul(density(*a), density(*b))
    return build.relation("=", density(*a, *b), factors).with_span(node.span)


def named(p: Reader, node: Node, over: list[Expr] | None = None) -> Expr | None:
    """The density that a name alone stands for, where it has one reading."""
    found, part = lookup.find(p, p.alone(node)), node.part
    if not found or found.entry.kind is not Kind.DENSITY:
        return None
    entry, below = found.entry, found.sub
    heads = [h for h in p.scope.heads(entry) if over is None or set(h.args[0].args) == set(over)]
    if len(heads) != 1 or any("#" in name for name in free_names(heads[0])):
        readings = " or ".join(f"`{p.quote(h)}`" for h in heads[:2]) or "several densities"
        message = f"`{p.source.quote(part)}` alone may mean {readings}."
        raise p.error(f"{message} Write it with its arguments.", part)
    density = heads[0]
    if below:
        parameters = p.values(p.tree(below[0]).split(","))
        density = density.with_args((*density.args[:2], build.group(*parameters)))
    return density.with_span(node.span)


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
