"""Uses of names: variables, members of families, defined names and calls."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from derive.latex.names import SLOT
from derive.read.errors import ReadError, ShapeError, UnknownNameError
from derive.read.grammar import algebra, densities, derivatives, integers, scripts
from derive.read.grammar.sizing import describe_shape
from derive.read.grammar.trees import bare
from derive.read.names import Entry, Key, Kind, Pattern, Written, items, read_written
from derive.read.tokens.source import letter_run
from derive.read.tokens.spelling import AT, bold, is_letter, upright, word_of
from derive.read.tokens.vocabulary import PLAIN_WORDS, words
from derive.tree import ONE, Expr, Op, build

if TYPE_CHECKING:
    from derive.read.grammar.parser import Parser

INCREMENTS = (r"\Delta", r"\delta")  # these may be the first half of a name
_NOT_INDEXED = (r"\nabla", r"\partial", r"\int", AT, *map(upright, ("lim", "max", "min")))
_PARTS = (Op.ENTRY, Op.VEC)
_CODE = words("np numpy torch math scipy sympy jnp tf")
_LOOKALIKES = [(r"\epsilon", r"\varepsilon"), (r"\phi", r"\varphi"), (r"\theta", r"\vartheta")]


class Match(NamedTuple):
    """A declared name in a written one, and the scripts that are left over."""

    entry: Entry
    indices: list[range]
    sub: list[range]
    sup: range | None
    primes: int


def lookup(p: Parser, key: Key) -> Entry | None:
    return p.local.get(key) or p.scope.exact(key) or p.indices.get(key)


def built_in_name(p: Parser) -> tuple[str, int]:
    """The word or letter that stands here, and how many tokens it takes."""
    text = p.peek()
    if len(text) == 1 and (run := _plain_word(p)):
        return run, len(run)
    return word_of(text) or text, 1


def take_built_in(p: Parser) -> str:
    name, length = built_in_name(p)
    p.pos += length
    return name


def _plain_word(p: Parser) -> str:
    """An operator that is typed without its backslash, unless it is a product of names."""
    if not p.touches(1):
        return ""
    run = letter_run(p.source, p.pos, p.end)
    is_word = run in PLAIN_WORDS and not all(lookup(p, Key(letter)) for letter in run)
    return run if is_word else ""


def take_base(p: Parser) -> str:
    text = p.peek()
    if p.scope.has_long_names:
        if text in INCREMENTS and (pair := f"{text} {p.peek(1)}") in p.scope.bases:
            p.pos += 2
            return pair
        run = letter_run(p.source, p.pos, p.end)
        if len(run) > 1 and upright(run) in p.scope.bases:
            p.pos += len(run)
            return upright(run)
    p.pos += 1
    return text


def find(p: Parser) -> tuple[Written, Match] | None:
    """Take the declared name that stands here, if one does."""
    start = p.pos
    base = take_base(p)
    if p.pos == start + 1:
        p.pos = start
        if len(base) == 1 and _plain_word(p):
            return None
        p.pos += 1
    written = read_written(p, base, start)
    found = _match_before_a_power(p, written) or match(p, written)
    if not found and written.sub and bold(base) != base:
        found = match(p, written._replace(base=bold(base)))
        found = found if found and found.sub else None  # only entries may be plain
    if not found and len(letter := word_of(base)) == 1 and letter not in "deEHPIT":
        found = match(p, written._replace(base=letter))
    if not found:
        p.pos = start
        return None
    return written, found


def _match_before_a_power(p: Parser, written: Written) -> Match | None:
    r"""In `s^{*2}` and `x^{(i)\top}`, the superscript only starts with part of the name."""
    sup = written.sup
    if not sup or p.texts[sup.start] not in ("*", "(", "["):
        return None
    middle = p.source.partner.get(sup.start, sup.start) + 1
    found = match(p, written._replace(sup=range(sup.start, middle))) if middle < sup.stop else None
    return found._replace(sup=range(middle, sup.stop)) if found and not found.sup else None


def match(p: Parser, written: Written) -> Match | None:
    base, sub, sup, primes = written.key
    if not (sub or sup or primes):
        entry = lookup(p, Key(base))
        return Match(entry, [], [], None, 0) if entry else None
    for own_sup, own_primes in _decorations(sup, primes):
        left_sup, left_primes = None if own_sup else written.sup, primes - own_primes
        if entry := lookup(p, Key(base, sub, own_sup, own_primes)):
            _refuse_running_subscript(p, written, entry)
            return Match(entry, [], [], left_sup, left_primes)
        plain = lookup(p, Key(base, "", own_sup, own_primes)) if sub else None
        is_bound_vector = plain and plain.kind is Kind.BOUND and not _is_scalar(p, plain)
        for entry in () if is_bound_vector else p.scope.families(base):
            assert entry.pattern
            fits = entry.pattern.primes == own_primes and bool(entry.pattern.sup) == bool(own_sup)
            if fits and (found := _member(p, written, entry, entry.pattern)):
                return found._replace(sup=left_sup, primes=left_primes)
        if plain and written.sub and sub != "KL" and not _is_scalar(p, plain):
            return Match(plain, [], [written.sub], left_sup, left_primes)
    return None


def _decorations(sup: str, primes: int) -> Iterator[tuple[str, int]]:
    """What of a superscript and primes may be part of the name, the most first."""
    if sup:
        yield sup, primes
    for count in range(primes, -1, -1):
        yield "", count


def _is_scalar(p: Parser, entry: Entry) -> bool:
    if entry.takes_arguments:
        return False
    shape = p.scope.shape_of(entry)
    return shape is not None and shape.is_scalar


def _refuse_running_subscript(p: Parser, written: Written, entry: Entry) -> None:
    index = p.local.get(Key(entry.key.sub)) if entry.kind is not Kind.BOUND else None
    if index and index.integer:
        name, letter = written.source.quote(written.part), entry.key.sub
        raise p.error(
            f"`{name}` is declared as one name, so it does not vary with {letter}."
            rf" To make it a family, add `\text{{ for }} {letter} = 1, \dots, n` to its line.",
            written.part,
        )


def _member(p: Parser, written: Written, entry: Entry, pattern: Pattern) -> Match | None:
    below, above = list[range](), list[range]()
    if pattern.sub:
        if not written.sub:
            return None
        count = len(pattern.sub)
        shape = None if entry.takes_arguments else entry.shape
        extra = 0 if shape is None else sum(size != ONE for size in shape)
        below = items(p.source, written.sub, (count, count + extra))
        if len(below) not in (count, count + extra):
            return None
    elif written.sub:
        below = [written.sub]
    if pattern.sup and (inside := written.sup):
        if pattern.brackets:
            if p.texts[inside[0]] + p.texts[inside[-1]] != pattern.brackets:
                return None
            inside = inside[1:-1]
        above = items(p.source, inside, (len(pattern.sup),)) if inside else []
        if len(above) != len(pattern.sup):
            return None
    pairs = [*zip(pattern.sub, below, strict=False), *zip(pattern.sup, above, strict=True)]
    if any(item not in (SLOT, written.flat(part)) for item, part in pairs):
        return None
    indices = [part for item, part in pairs if item == SLOT]
    return Match(entry, indices, below[len(pattern.sub) :], None, 0)


def declared(p: Parser) -> Expr | None:
    start = p.pos
    if not (found := find(p)):
        return _whole_family(p) if start == p.slice_at else None
    written, (entry, parts, sub, sup, primes) = found
    p.scope.require(entry, p)
    if entry.successor:
        p.pos = start  # reading its line showed it to be a family or a density
        return declared(p)
    if entry.kind is Kind.DENSITY:
        expr, sub = densities.use(p, entry, written, sub), []
    elif start == p.slice_at and len(parts) == 1 and (sliced := _slice(p, entry, parts[0])):
        return sliced
    else:
        indices = [p.indices.read(part, f"An index of `{entry.name}`") for part in parts]
        if entry.takes_arguments:
            p.indices.member(entry, indices)
            if sup and written.flat(sup).startswith("("):
                primes, sup = primes + derivatives.read_order(p, sup[1:-1]), None
            elif sup and written.flat(sup) == "-1":
                raise p.error(
                    r"Inverse functions are not supported. For a reciprocal use `\frac`.", sup
                )
            given = _understood_arguments(p, entry) or arguments(p, start)
            expr, primes = derivatives.primed(p, entry, indices, given, primes), 0
        else:
            expr = _member_or_start(p, entry, indices)
    if sub or sup or primes:
        expr = _own_span(p, expr, written, found[1]) if not entry.takes_arguments else expr
        return scripts.apply(p, expr, start, sub, sup, primes)
    return expr


def _member_or_start(p: Parser, entry: Entry, indices: list[Expr]) -> Expr:
    """`x_{t-1}` may reach an `x_0` that has a line of its own, and is of another kind."""
    before = p.scope.member_before(entry) if len(indices) == 1 else None
    if before:
        index, first = indices[0], entry.ranges[0].first
        if _steps_back(index) or p.indices.exceeds(first, index):
            p.scope.require(before, p)
            lowest = integers.shifted(first, -1)
            p.indices.use(index, lowest, entry.ranges[0].last, entry.name)
            values = [value(p, before, []), value(p, entry, indices)]
            start, member = algebra.alike(p, "The members of a family need one shape", values)
            cases = start, build.relation("=", index, lowest), member, build.TRUE
            return Expr(Op.CASES, cases, member.shape)
    p.indices.member(entry, indices)
    return value(p, entry, indices)


def _steps_back(index: Expr) -> bool:
    """Whether an index is like `t - 1`, with no sum to say where t starts."""
    size = integers.polynomial(index)
    if size is None or any("#" in letter for letter in size.letters):
        return False
    return dict(size.terms).get((), 0) < 0


def _understood_arguments(p: Parser, entry: Entry) -> list[Expr]:
    """Under a derivative, a function with no brackets is taken at its own variables."""
    if p.at_bracket() or not p.varying:
        return []
    if entry.kind is Kind.FUNCTION:
        is_of_entries = not any(shape.is_scalar for shape in entry.arguments)
        whole = [v.args[0] if is_of_entries and v.op in _PARTS else v for v in p.varying]
        return whole[:1] if len({*map(bare, whole)}) == len(entry.arguments) == 1 else []
    named = [lookup(p, key) for key in p.scope.parameter_keys(entry)]
    usable = [e for e in named if e and e.kind in (Kind.VARIABLE, Kind.BOUND)]
    for other in usable:
        p.scope.require(other, p)
    return [value(p, other, []) for other in usable] if len(usable) == len(named) else []


def _own_span(p: Parser, expr: Expr, written: Written, found: Match) -> Expr:
    """Span the name alone, up to the first script that is not part of it."""
    left = [part.start for part in (*found.sub, found.sup) if part]
    stop = min(left, default=written.part.stop - found.primes + 1) - 1
    while left and p.texts[stop] == "{":
        stop -= 1
    if left and p.texts[stop] not in ("_", "^"):
        return expr
    return expr.with_span(p.source.span(range(written.part.start, stop)))


def arguments(p: Parser, owner: int) -> list[Expr]:
    return [p.read(part) for part in p.source.split(p.bracket(owner), ",", ";")]


def value(p: Parser, entry: Entry, indices: list[Expr]) -> Expr:
    if entry.kind is Kind.BOUND and entry.value:
        return entry.value
    if entry in p.opaque:
        return p.opaque[entry]
    if entry.kind is Kind.DEFINITION:
        return call(p, entry, indices, [])
    assert entry.shape
    return build.symbol(entry.name, entry.shape, *indices)


def call(p: Parser, entry: Entry, indices: list[Expr], given: list[Expr]) -> Expr:
    """A defined name, or an arbitrary function at its arguments."""
    count = p.scope.arity(entry)
    if len(given) != count:
        raise p.error_in(given[0], f"`{entry.name}` takes {count} argument{'s' * (count != 1)}.")
    for place, shape in enumerate(entry.arguments):
        if (fitted := algebra.shaped(p, given[place], shape)) is None:
            wanted = describe_shape(shape)
            raise algebra.misfit(
                p, f"The argument of `{entry.name}` must be {wanted}", given[place]
            )
        given[place] = fitted
    if entry.kind is Kind.FUNCTION:
        assert entry.shape
        return Expr(Op.APPLY, (build.group(*indices), *given), entry.shape, entry.name)
    try:
        meaning = p.scope.meaning(p, entry, [bare(arg) for arg in (*indices, *given)])
    except ShapeError as error:
        if not given:
            raise
        message = f"`{entry.name}` does not fit this argument. {error.message}"
        raise ShapeError(message, p.place(algebra.covering(*given))) from None
    name = entry.name
    if given:  # so that a printer can tell indices from arguments
        name = (entry.pattern.template if entry.pattern else name) + "()"
    return p.check_size(Expr(Op.DEFINED, (meaning, *indices, *given), meaning.shape, name))


def _slice(p: Parser, entry: Entry, part: range) -> Expr | None:
    ends, opener = p.source.split(part, ":"), p.texts[part.start]
    if entry.kind is not Kind.VARIABLE or not entry.shape or not entry.ranges:
        return None
    whole = entry.ranges[0]
    if len(ends) == 2:
        first, last = map(p.indices.read, ends)
    elif opener in ("<", r"\le"):
        first, last = whole.first, integers.shifted(p.indices.read(part[1:]), -(opener == "<"))
    elif opener in (">", r"\ge"):
        first, last = integers.shifted(p.indices.read(part[1:]), opener == ">"), whole.last
    else:
        return None
    # A slice may be empty, so each end may lie one step outside.
    p.indices.use(first, whole.first, integers.shifted(whole.last, 1), entry.name)
    p.indices.use(last, integers.shifted(whole.first, -1), whole.last, entry.name)
    return Expr(Op.SLICE, (first, last), entry.shape, entry.name)


def _whole_family(p: Parser) -> Expr | None:
    for entry in p.scope.families(p.peek()) if p.pos + 1 == p.end else ():
        p.scope.require(entry, p)
        if entry.kind is Kind.VARIABLE and entry.shape and len(entry.ranges) == 1:
            p.pos += 1
            ends = entry.ranges[0].first, entry.ranges[0].last
            return Expr(Op.SLICE, ends, entry.shape, entry.name)
    return None


def undeclared(p: Parser) -> Expr:
    """A free index, if the letter can be one."""
    start = p.pos
    written = read_written(p)
    complaint = not_declared(p, written)
    is_index = p.indices.reading or is_in_a_script(p, written.base, p.source.whole)
    if written.sub or word_of(written.base) or _is_taken(p, written) or not is_index:
        raise complaint
    if written.sup:
        p.pos = start + 1 + written.primes
    return p.indices.declare_free(written._replace(sup=None), complaint)


def _is_taken(p: Parser, written: Written) -> bool:
    return written._replace(sup=None).latex in p.scope.by_name


def is_in_a_script(p: Parser, letter: str, part: range) -> bool:
    return any(
        letter in p.texts[position + 1 : p.source.partner.get(position + 1, position + 1) + 1]
        for position in part
        if (p.texts[position] == "_" and p.texts[position - 1] not in _NOT_INDEXED)
        or p.texts[position : position + 3] == ["^", "{", "("]
    )


def not_declared(p: Parser, written: Written) -> ReadError:
    start, base = written.part.start, written.base
    while start and len(p.texts[start - 1]) == 1 and is_letter(p.texts[start - 1]):
        if p.source.tokens[start].gap:
            break
        start -= 1
    run = letter_run(p.source, start, len(p.texts))
    if run in _CODE and p.texts[start + len(run) : start + len(run) + 1] == ["."]:
        message = f"`{run}.` is code, not LaTeX. Write the formula as a paper would print it."
        return p.error(message, range(start, start + len(run)))
    name = written._replace(sup=None).latex
    twins = [bold(base), *(b if a == base else a for a, b in _LOOKALIKES if base in (a, b))]
    twins += [other for other in p.scope.bases if bold(other) == base]
    near = [entry for twin in (base, *twins) for entry in p.scope.bases.get(twin, ())]
    if near:
        known = near[0].lines[0].head.latex if near[0].lines else near[0].name
        mend = f"Did you mean `{known}`? If not, declare it in `given`."
    elif word_of(base):
        mend = "It is no built-in function either. Declare or define it in `given`."
    else:
        mend = rf"Add a `given` line such as `{name} \in \mathbb{{R}}`."
    if len(run) > 3:
        mend += f" The letters of `{run}` are read as a product."
    return UnknownNameError(f"`{name}` is not declared. {mend}", p.source.place(written.part))
