"""The named distributions, and the ranges of their parameters."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from derive.read.errors import ShapeError
from derive.read.grammar import algebra, densities, references, sets
from derive.read.grammar.integers import expression
from derive.read.grammar.sizing import describe_shape
from derive.read.tokens.vocabulary import synonyms
from derive.tree import ONE, SCALAR, Expr, Op, Shape, build

if TYPE_CHECKING:
    from derive.read.grammar.parser import Parser


class Family(NamedTuple):
    spellings: str
    parameters: str  # the range of each
    is_discrete: bool = False


FAMILIES = {
    "normal": Family(r"\mathcal{N} N Normal Norm Gaussian MVN", "real covariance"),
    "gamma": Family("Gamma Gam Ga", "positive positive"),
    "laplace": Family("Laplace Lap", "real positive"),
    "beta": Family("Beta Bet Be", "positive positive"),
    "bernoulli": Family("Bernoulli Bern Ber", "probability", is_discrete=True),
    "binomial": Family("Binomial Binom Bin", "count probability", is_discrete=True),
    "categorical": Family("Categorical Cat", "simplex", is_discrete=True),
    "dirichlet": Family("Dirichlet Dir", "positives"),
    "poisson": Family("Poisson Pois Poiss Poi Po", "positive", is_discrete=True),
    "exponential": Family("Exponential Exp Expo", "positive"),
    "uniform": Family(r"Uniform Unif U \mathcal{U}", "real above"),
    "chi2": Family(r"\chi", "positive"),
}
SPELLINGS = synonyms({name: family.spellings for name, family in FAMILIES.items()})


def starts_here(p: Parser, part: range) -> bool:
    """Whether a stretch is a named distribution with no point, such as one side of a KL."""
    position, p.pos = p.pos, part.start
    name, length = references.built_in_name(p) if part else ("", 0)
    p.pos = position
    if name not in SPELLINGS or (length == 1 and p.scope.is_called(p.texts[part.start])):
        return False
    opener = part.start + length
    if p.source.partner.get(opener) != part[-1]:
        return name == r"\chi"
    return _split_point(p, range(opener + 1, part[-1]))[0] is None


def read(p: Parser, part: range, shape: Shape | None = None) -> Expr:
    """A distribution whose draws have this shape, if one is given."""
    point, law = p.within(part, lambda: _take(p))
    if point is not None and shape is None:
        shape = p.read(point).shape if point and p.source.at(point) != [r"\cdot"] else None
    return law if shape is None else with_draws(p, law, shape)


def with_draws(p: Parser, law: Expr, shape: Shape) -> Expr:
    if not p.sizing.same_shape(law.shape, shape):
        rule = f"The variable is {describe_shape(shape)}"
        raise ShapeError(
            f"{rule}, but a draw of `{p.quote(law)}` is {describe_shape(law.shape)}.",
            p.place(law.span),
        )
    return p.sizing.current(law)


def density(p: Parser) -> Expr:
    r"""`\mathcal{N}(x \mid \mu, \Sigma)`."""
    start = p.pos
    name = references.built_in_name(p)[0]
    if (len(name) == 1 and p.peek(1) != "(") or (name == r"\chi" and p.peek(1) not in ("^", "_")):
        return references.undeclared(p)
    point, law = _take(p)
    if point is None:
        message = r"A distribution is not a number. For its density write `\mathcal{N}(x \mid …)`."
        raise p.error(message, p.since(start))
    value = p.read(point)
    if algebra.is_zero(value):
        value = algebra.shaped(p, value, law.shape) or value
    return Expr(Op.PDF, (value, with_draws(p, law, value.shape)))


def _split_point(p: Parser, inside: range) -> tuple[range | None, range]:
    parts = p.source.split(inside, ";")
    point, rest = parts if len(parts) == 2 else densities.split_condition(p, inside)
    return (None, inside) if rest is None else (point, rest)


def _take(p: Parser) -> tuple[range | None, Expr]:
    start = p.pos
    spelling = references.take_built_in(p)
    name = "gamma" if spelling == r"\Gamma" else SPELLINGS.get(spelling)
    if name is None:
        known = ", ".join(name.title() for name in FAMILIES)
        message = f"`{p.source.quote(p.since(start))}` is not a known distribution."
        raise p.error(f"{message} These are: {known}.", p.since(start))
    below, above = p.scripts()
    if (name == "chi2") != bool(above) or (above and p.source.at(above) != ["2"]):
        raise p.error(r"This is not a known distribution. Did you mean `\chi^2_k`?", p.since(start))
    if name == "chi2" and below:
        point, parts = p.bracket(start) if p.peek() == "(" else None, [below]
    else:
        point, inside = _split_point(p, p.bracket(start))
        parts = p.source.split(inside, ",")
    kinds = FAMILIES[name].parameters.split()
    if len(parts) != len(kinds):
        count = f"{len(kinds)} parameter{'s' * (len(kinds) > 1)}"
        message = f"The {name} distribution takes {count}, unlike"
        raise p.error(f"{message} `{p.source.quote(p.since(start))}`.", p.since(start))
    values, shape = [p.read(part) for part in parts], SCALAR
    if name == "normal":
        values = _normal(p, *values)
        shape = values[0].shape
        if below and point is None and not p.is_integer(p.read(below)):
            point = below  # as in `\mathcal{N}_x(m, S)`
        elif below and not p.sizing.same(shape.rows, p.indices.size(below)):
            raise algebra.misfit(p, "The mean must have the stated dimension", values[0])
    elif kinds[0] in ("simplex", "positives"):
        if values[0].shape.is_scalar:
            raise algebra.misfit(p, f"The {name} distribution takes a vector", values[0])
        values = [algebra.column(p, values[0], f"The {name} distribution")]
        shape = values[0].shape if name == "dirichlet" else SCALAR
    else:
        values = [algebra.scalar(p, value, "This parameter") for value in values]
        if kinds[0] == "count":
            p.indices.integer(values[0], "The number of trials")
    return point, p.spanned(Expr(Op.DISTRIBUTION, values, p.sizing.shape(shape), name), start)


def _normal(p: Parser, mean: Expr, covariance: Expr) -> list[Expr]:
    if algebra.is_zero(covariance) and not algebra.is_zero(mean):
        size = mean.shape.rows
        covariance = algebra.shaped(p, covariance, Shape(size, size)) or covariance
    covariance = algebra.square(p, covariance, "A covariance")
    if (fitted := algebra.shaped(p, mean, Shape(covariance.shape.rows, ONE))) is None:
        raise algebra.misfit(p, "A mean needs a covariance of its size", mean, covariance)
    return [fitted, p.sizing.current(covariance)]


def parameter_ranges(p: Parser, law: Expr) -> list[Expr]:
    """What a law implies of its parameters."""
    zero, one = build.number(0), build.number(1)
    bounds = {
        "positive": ((">", zero),),
        "positives": ((">", zero),),
        "probability": ((">=", zero), ("<=", one)),
        "count": ((">=", zero),),
        "simplex": ((">=", zero),),
        "above": ((">", law.args[0]),),
    }
    facts = []
    for kind, value in zip(FAMILIES[law.name].parameters.split(), law.args, strict=True):
        if kind == "covariance":
            facts.append(_definite(value))
        facts += sets.membership(p, value, sets.Domain(bounds=bounds.get(kind, ())))
        if kind == "simplex":
            index, size = p.fresh("k"), expression(value.shape.rows)
            total = Expr(Op.SUM, (Expr(Op.ENTRY, (value, index, one)), index, one, size))
            facts.append(build.relation("=", total, one))
    return facts


def _definite(covariance: Expr) -> Expr:
    if covariance.op is Op.MUL and covariance.args[1].op is Op.IDENTITY:
        covariance = covariance.args[0]
    name = ">" if covariance.shape.is_scalar else "succ"
    return build.relation(name, covariance, build.zero(covariance.shape))
