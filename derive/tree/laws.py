"""The signature of each named law: all that is known of it apart from its formulas.

Each back end has its own formulas, in one rule for each law.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from derive.tree import build
from derive.tree.context import Context
from derive.tree.nodes import Expr, Op
from derive.tree.walk import free_names, walk


class Range(Enum):
    """Of a parameter."""

    REAL = auto()
    POSITIVE = auto()
    ABOVE = auto()  # the first parameter
    COUNT = auto()
    PROBABILITY = auto()
    SUCCESS = auto()  # a probability above 0
    POSITIVES = auto()  # a vector
    SIMPLEX = auto()  # a vector
    MEAN = auto()  # as many rows as the next parameter, and columns as any after that
    COVARIANCE = auto()  # a matrix or a scalar; singular only where no density is needed
    DEFINITE = auto()  # a matrix
    DEGREES = auto()  # above the first parameter's size less 1


class Region(Enum):
    """What ties the entries of a draw together."""

    BOX = auto()  # nothing
    SIMPLEX = auto()
    COUNTS = auto()  # they add up to the first parameter
    DEFINITE = auto()


class Own(NamedTuple):
    """An end that a parameter sets: its value, or its length if it is a vector."""

    place: int


End = int | Own | None  # None is infinite
_REAL, _POSITIVE = Range.REAL, Range.POSITIVE
_LINE = (None, None)


def _as_they_are(*parameters: Expr) -> tuple[Expr, ...]:
    return parameters


def _by_rate(*parameters: Expr) -> tuple[Expr, ...]:
    return (*parameters[:-1], build.power(parameters[-1], -1))


def _exponentials(*parameters: Expr) -> tuple[Expr, ...]:
    return tuple(build.function("exp", parameter) for parameter in parameters)


def _by_shape(shape: Expr, scale: Expr) -> tuple[Expr, ...]:
    return build.function("factorial", build.power(shape, -1)), scale


def _size_less_one(matrix: Expr) -> Expr:
    return build.sub(build.size(matrix.shape.rows), build.number(1))


@dataclass(frozen=True)
class Signature:
    words: str  # spellings that may also be typed as plain letters; the first is the printed one
    spellings: str  # the others
    parameters: tuple[Range, ...]
    ends: tuple[End, End] = (0, None)  # of a draw, or of each of its entries
    is_discrete: bool = False
    defaults: tuple[int, ...] = ()  # of the last parameters, which may be left out together
    # Spellings that papers also use for other things, so that a review takes them for no law.
    short: str = ""
    shaped_like: int | None = None  # the parameter whose shape a draw has, if it is no scalar
    region: Region = Region.BOX
    for_vectors: str = ""  # the law that its spellings mean when a parameter is no scalar
    symbol: str = ""  # printed in place of the word
    subscript: bool = False  # the parameters may stand there
    # For each of the first parameters: an end, and the least value at which that is no pole.
    poles: tuple[tuple[int, int], ...] = ()
    has_kink: bool = False  # in its density, between the ends
    is_steep: bool = False  # its log-density falls faster than any polynomial
    is_heavy: bool = False  # its tail may fall more slowly than any exponential
    # From the parameters, what each moment is at most a polynomial in.
    growth: Callable[..., tuple[Expr, ...]] = _as_they_are
    # From the parameters, the order from which on its moments are infinite, if there is one.
    tail_index: Callable[..., Expr] | None = None
    is_reviewed: bool = False  # papers agree on its parameters, so a review may read its density
    sympy: tuple[str, str] | None = None  # its name in `sympy.stats`, and its parameters there

    @property
    def title(self) -> str:
        return self.words.split()[0]

    @property
    def is_finite(self) -> bool:
        return self.is_discrete and self.ends[1] is not None

    @property
    def has_chances(self) -> bool:
        """Whether its last parameter can rule out outcomes, by being 0 or 1."""
        return self.parameters[-1] in (Range.PROBABILITY, Range.SUCCESS, Range.SIMPLEX)

    @property
    def is_box(self) -> bool:
        return self.region is Region.BOX

    @property
    def is_on_line(self) -> bool:
        """Whether its density is positive everywhere."""
        return self.ends == _LINE and self.is_box

    @property
    def has_positive_draws(self) -> bool:
        low = self.ends[0]
        if isinstance(low, Own):
            return self.parameters[low.place] is _POSITIVE
        return low is not None and (low > 0 or (low == 0 and not self.is_discrete))


# The keys are the names in the tree, and so in fingerprints.
LAWS = {
    "normal": Signature(
        "Normal Gaussian",
        r"\mathcal{N} N Norm MVN",
        (Range.MEAN, Range.COVARIANCE),
        _LINE,
        shaped_like=0,
        symbol=r"\mathcal{N}",
        is_reviewed=True,
        sympy=("Normal", "{0}, {1}"),
    ),
    "gamma": Signature(
        "Gamma",
        "Gam Ga",
        (_POSITIVE, _POSITIVE),
        poles=((0, 1),),
        growth=_by_rate,
        is_reviewed=True,
        sympy=("Gamma", "{0}, 1 / {1}"),
    ),
    "laplace": Signature(
        "Laplace",
        "Lap",
        (_REAL, _POSITIVE),
        _LINE,
        has_kink=True,
        is_reviewed=True,
        sympy=("Laplace", "{0}, {1}"),
    ),
    "beta": Signature(
        "Beta",
        "Bet Be",
        (_POSITIVE, _POSITIVE),
        (0, 1),
        poles=((0, 1), (1, 1)),
        is_reviewed=True,
        sympy=("Beta", "{0}, {1}"),
    ),
    "bernoulli": Signature(
        "Bernoulli Bern",
        "Ber",
        (Range.PROBABILITY,),
        (0, 1),
        is_discrete=True,
        is_reviewed=True,
        sympy=("Bernoulli", "{0},"),
    ),
    "binomial": Signature(
        "Binomial Bin",
        "Binom",
        (Range.COUNT, Range.PROBABILITY),
        (0, Own(0)),
        is_discrete=True,
        is_reviewed=True,
        sympy=("Binomial", "{0}, {1}"),
    ),
    "categorical": Signature(
        "Categorical Cat", "", (Range.SIMPLEX,), (1, Own(0)), is_discrete=True
    ),
    "dirichlet": Signature(
        "Dirichlet Dir", "", (Range.POSITIVES,), shaped_like=0, region=Region.SIMPLEX
    ),
    "poisson": Signature(
        "Poisson Pois",
        "Poiss Poi Po",
        (_POSITIVE,),
        is_discrete=True,
        is_reviewed=True,
        sympy=("Poisson", "{0},"),
    ),
    "exponential": Signature(
        "Exponential Exp",
        "Expo",
        (_POSITIVE,),
        growth=_by_rate,
        is_reviewed=True,
        sympy=("Exponential", "{0},"),
    ),
    "uniform": Signature(
        "Uniform Unif",
        r"U \mathcal{U}",
        (_REAL, Range.ABOVE),
        (Own(0), Own(1)),
        sympy=("Uniform", "{0}, {1}"),
    ),
    "chi2": Signature(
        "ChiSquared",
        r"\chi",
        (_POSITIVE,),
        symbol=r"\chi^2",
        subscript=True,
        poles=((0, 2),),
        sympy=("ChiSquared", "{0},"),
    ),
    "student_t": Signature(
        "StudentT",
        "Student Student-t Student-T Studentt",
        (_POSITIVE, _REAL, _POSITIVE),
        _LINE,
        defaults=(0, 1),
        for_vectors="vector_t",
        short=r"t St \mathcal{T}",
        subscript=True,
        is_heavy=True,
        tail_index=lambda degrees, *_: degrees,
    ),
    "f": Signature(
        "FisherF",
        "FDist",
        (_POSITIVE, _POSITIVE),
        short="F",
        symbol=r"\mathrm{F}",
        subscript=True,
        poles=((0, 2),),
        is_heavy=True,
        tail_index=lambda _, degrees: build.div(degrees, build.number(2)),
        sympy=("FDistribution", "{0}, {1}"),
    ),
    "inverse_gamma": Signature(
        "InvGamma",
        "InverseGamma Inv-Gamma Inverse-Gamma InvGam Inv-gamma",
        (_POSITIVE, _POSITIVE),
        short=r"IG",
        is_heavy=True,
        tail_index=lambda shape, _: shape,
        sympy=("GammaInverse", "{0}, {1}"),
    ),
    "lognormal": Signature(
        "LogNormal",
        "Lognormal Log-Normal Log-normal lognormal LogN LogNorm",
        (_REAL, _POSITIVE),
        short="LN",
        is_heavy=True,
        growth=_exponentials,
        sympy=("LogNormal", "{0}, sp.sqrt({1})"),
    ),
    "cauchy": Signature(
        "Cauchy",
        "",
        (_REAL, _POSITIVE),
        _LINE,
        is_heavy=True,
        tail_index=lambda *_: build.number(1),
        sympy=("Cauchy", "{0}, {1}"),
    ),
    "logistic": Signature(
        "Logistic", "", (_REAL, _POSITIVE), _LINE, sympy=("Logistic", "{0}, {1}")
    ),
    "gumbel": Signature(
        "Gumbel", "", (_REAL, _POSITIVE), _LINE, is_steep=True, sympy=("Gumbel", "{1}, {0}")
    ),
    "pareto": Signature(
        "Pareto",
        "",
        (_POSITIVE, _POSITIVE),
        (Own(0), None),
        short="Par Pa",
        is_heavy=True,
        tail_index=lambda _, shape: shape,
        sympy=("Pareto", "{0}, {1}"),
    ),
    "weibull": Signature(
        "Weibull",
        "Weib",
        (_POSITIVE, _POSITIVE),
        poles=((0, 1),),
        is_heavy=True,
        growth=_by_shape,
        sympy=("Weibull", "{1}, {0}"),
    ),
    "geometric": Signature(
        "Geometric",
        "",
        (Range.SUCCESS,),
        (1, None),
        is_discrete=True,
        short="Geom Geo",
        growth=_by_rate,
        sympy=("Geometric", "{0},"),
    ),
    "negative_binomial": Signature(
        "NegBinomial",
        "NegativeBinomial NegBin NegBinom Neg-Bin Negative-Binomial",
        (_POSITIVE, Range.SUCCESS),
        is_discrete=True,
        short="NB",
        growth=_by_rate,
    ),
    "multinomial": Signature(
        "Multinomial",
        "Multinom",
        (Range.COUNT, Range.SIMPLEX),
        (0, Own(0)),
        is_discrete=True,
        short="Mult Multi",
        shaped_like=1,
        region=Region.COUNTS,
    ),
    "vector_t": Signature(
        "MultivariateT",
        "MVT",
        (_POSITIVE, Range.MEAN, Range.DEFINITE),
        _LINE,
        shaped_like=1,
        is_heavy=True,
        tail_index=lambda degrees, *_: degrees,
    ),
    "wishart": Signature(
        "Wishart",
        "Wish",
        (Range.DEFINITE, Range.DEGREES),
        _LINE,
        short=r"\mathcal{W}",
        shaped_like=0,
        region=Region.DEFINITE,
    ),
    "inverse_wishart": Signature(
        "InvWishart",
        "InverseWishart Inv-Wishart Inverse-Wishart",
        (Range.DEFINITE, Range.DEGREES),
        _LINE,
        short="IW",
        shaped_like=0,
        region=Region.DEFINITE,
        is_heavy=True,
        tail_index=lambda scale, degrees: build.div(
            build.sub(degrees, _size_less_one(scale)), build.number(2)
        ),
    ),
    "matrix_normal": Signature(
        "MatrixNormal",
        "MatNormal",
        (Range.MEAN, Range.DEFINITE, Range.DEFINITE),
        _LINE,
        short="MN",
        shaped_like=0,
    ),
}
SURE_SPELLINGS = {
    spelling: name
    for name, law in LAWS.items()
    for spelling in f"{law.words} {law.spellings}".split()
}
SPELLINGS = SURE_SPELLINGS | {s: name for name, law in LAWS.items() for s in law.short.split()}
DISCRETE = frozenset(name for name, law in LAWS.items() if law.is_discrete)


def support(law: Expr) -> tuple[Expr | None, Expr | None]:
    """The ends of a draw's range, where they are finite."""

    def value(end: End) -> Expr | None:
        if not isinstance(end, Own):
            return None if end is None else build.number(end)
        parameter = law.args[end.place]
        return parameter if parameter.shape.is_scalar else build.size(parameter.shape.rows)

    low, high = map(value, LAWS[law.name].ends)
    return low, high


def within(point: Expr, law: Expr) -> list[Expr]:
    """The relations that put a scalar where the law's draws almost surely are."""
    names = (">=", "<=") if law.name in DISCRETE else (">", "<")
    ends = zip(names, support(law), strict=True)
    return [build.relation(name, point, end) for name, end in ends if end is not None]


def laws_behind(expr: Expr, context: Context) -> list[Expr]:
    """The laws that it names, and those of its random variables and of their ancestors."""
    found = [node for node in walk(expr) if node.op is Op.DISTRIBUTION]
    names = sorted(free_names(expr) & context.variables.keys())
    for name in names:  # grows on the way
        for line in context.variables[name].laws:
            found.append(line.distribution)
            names += sorted(free_names(line.distribution) & context.variables.keys() - set(names))
    return found


def has_heavy_tail(expr: Expr, context: Context) -> bool:
    return any(LAWS[law.name].is_heavy for law in laws_behind(expr, context))


def bounds(law: Expr) -> Iterator[tuple[Expr, Range, tuple[tuple[str, Expr], ...]]]:
    """Each parameter and its range, with the relations in which each of its entries stands."""
    zero, one = build.number(0), build.number(1)
    table = {
        Range.POSITIVE: ((">", zero),),
        Range.POSITIVES: ((">", zero),),
        Range.PROBABILITY: ((">=", zero), ("<=", one)),
        Range.SUCCESS: ((">", zero), ("<=", one)),
        Range.COUNT: ((">=", zero),),
        Range.SIMPLEX: ((">=", zero),),
        Range.DEGREES: ((">", _size_less_one(law.args[0])),),
        Range.ABOVE: ((">", law.args[0]),),
    }
    for value, kind in zip(law.args, LAWS[law.name].parameters, strict=True):
        yield value, kind, table.get(kind, ())
