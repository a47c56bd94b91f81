"""Atoms, and polynomials in them with rational coefficients and rational exponents."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum, auto
from fractions import Fraction
from typing import Any
from zlib import crc32

from derive.symbolic.session import session

Rational = int | Fraction
MOST_TERMS = 20_000
_NO_NAMES: frozenset[str] = frozenset()


class Unsupported(Exception):
    """The normal form cannot express this, or it grew past its bounds."""


class Kind(IntEnum):
    INDEX = auto()  # (first, last)
    VARIABLE = auto()  # (*family indices, *entry indices)
    APPLY = auto()  # (*family indices, *arguments, *entry and derivative indices)
    OPAQUE = auto()  # a node that is only equal to itself: (*enclosing indices, *entry indices)
    PI = auto()
    SUM = auto()  # (monomial, *indices)
    MATRIX = auto()  # (entry, row, column): a whole matrix, as an argument of another atom
    BASE = auto()  # (p): a sum or a prime under a negative or fractional exponent
    ABS = auto()  # (p)
    LOG = auto()  # (p): log |p|
    EXP = auto()  # (monomial)
    FLIP = auto()  # (monomial): -1 to an integer power
    NEGATIVE = auto()  # (p): 1 where p < 0, else 0
    DELTA = auto()  # (p): 1 where p = 0, else 0
    FUNCTION = auto()  # (*arguments)
    INVERSE = auto()  # (MATRIX, row, column), as are the next two
    PSEUDOINVERSE = auto()
    ROOT = auto()
    POWER = auto()  # (MATRIX, exponent, row, column)
    DETERMINANT = auto()  # (MATRIX)
    RANK = auto()  # (MATRIX)
    EIGENVALUE = auto()  # (MATRIX, i)
    MEAN = auto()  # (monomial): an expectation that has no closed form
    DENSITY = auto()  # these three are laid out by the probability package
    PRODUCT = auto()
    INTEGRAL = auto()
    EXPONENTIAL = auto()  # (MATRIX, row, column)


@dataclass(eq=False, slots=True)
class Head:
    """What an atom is, apart from its arguments. Heads are compared by identity."""

    kind: Kind
    name: str = ""
    # Makes the normal form of this head on new arguments; by default, just the atom.
    build: Callable[[tuple[Poly, ...]], Poly] | None = None
    # Rewrites a power of the atom that is not in normal form.
    settle: Callable[[Atom, Rational], Poly | None] | None = None
    axes: tuple[Poly, ...] = ()  # the sizes of its last arguments, which index entries
    roles: tuple[int, ...] = ()  # axes with equal roles are interchangeable
    skew: bool = False
    diagonal: bool = False  # the entries of a diagonal matrix, as a vector
    permutation: bool = False
    depends: frozenset[str] = frozenset()  # names that its arguments do not show
    hides: frozenset[str] = frozenset()  # names in its arguments that it does not depend on
    payload: object = field(default=None, repr=False)
    # For heads that bring their own rules.
    positive: bool = False
    derivative: Callable[[Atom, Any], Poly] | None = None  # given the `Derivation`
    render: Callable[[Atom, Callable[[Poly], Any]], Any] | None = None  # given how to render parts

    rank: int = field(init=False)
    binds: bool = field(init=False)

    def __post_init__(self) -> None:
        self.rank = crc32(self.name.encode(), self.kind)
        self.binds = self.kind is Kind.SUM or self.kind is Kind.MATRIX

    def __call__(self, *args: Poly) -> Poly:
        return self.build(args) if self.build else self.atom(*args).poly

    def atom(self, *args: Poly) -> Atom:
        key, atoms = (self, args), session().atoms
        found: Atom | None = atoms.get(key)
        if found is None:
            found = atoms[key] = Atom(self, args)
        return found


def shared_head(key: object, make: Callable[[], Head]) -> Head:
    heads: dict[object, Head] = session().heads
    if (found := heads.get(key)) is None:
        found = heads[key] = make()
    return found


class Atom:
    """A head on arguments. Equal atoms are one object, and `rank` orders them the same anywhere."""

    __slots__ = ("_look", "args", "fixed", "head", "kind", "level", "names", "poly", "rank")

    def __init__(self, head: Head, args: tuple[Poly, ...]) -> None:
        self.head, self.args, self.kind = head, args, head.kind
        fixed, indices, level, ranks = head.depends, [], 0, [head.rank]
        for arg in args:
            if (atom := arg.atom) is None:
                fixed, inner = fixed | arg.names, arg.level
                ranks.append(hash(arg))
            else:
                inner = atom.level
                ranks.append(atom.rank)
                if atom.kind is Kind.INDEX and atom.args[0] is ONE:
                    fixed = fixed | atom.args[1].names
                    indices.append(atom.head.name)
                else:
                    fixed = fixed | atom.names
            if inner > level:
                level = inner
        if head.binds:
            names = fixed = fixed.difference([index.name for index in args[1:]])
            level += 1
        else:
            names = fixed.union(indices) if indices else fixed
        self.fixed: frozenset[str] = fixed  # its names, but for indices that are whole arguments
        self.names: frozenset[str] = names - head.hides if head.hides else names
        self.level: int = level  # how deeply binders nest inside
        self.rank: int = hash(tuple(ranks))
        self._look: int | None = None
        self.poly = poly = Poly({((self, 1),): 1})
        poly.atom, poly._names, poly._level, poly._hash = self, self.names, level, self.rank

    @property
    def look(self) -> int:
        """A hash that ignores which indices are used."""
        if self._look is None:
            looks = sorted(arg.look for arg in self.args)
            self._look = 0 if self.kind is Kind.INDEX else hash((self.head.rank, *looks))
        return self._look

    def __repr__(self) -> str:
        if self.kind is Kind.INDEX or not self.args:
            return self.head.name or self.kind.name
        return f"{self.head.name or self.kind.name}({', '.join(map(repr, self.args))})"


Factor = tuple[Atom, Rational]
Monomial = tuple[Factor, ...]


def exact(value: Rational) -> Rational:
    """Whole numbers as ints, which are much faster than fractions."""
    return value.numerator if value.denominator == 1 else value


def magnitude(value: Rational) -> Rational:
    return -value if value < 0 else value


def _by_rank(factor: Factor) -> int:
    return factor[0].rank


class Poly:
    """An immutable sum of monomials."""

    __slots__ = ("_hash", "_level", "_names", "atom", "terms")

    def __init__(self, terms: dict[Monomial, Rational]) -> None:
        self.terms = terms
        self.atom: Atom | None = None  # set if the polynomial is just that atom
        self._hash: int | None = None
        self._names: frozenset[str] | None = None
        self._level: int | None = None

    @staticmethod
    def of(terms: dict[Monomial, Rational]) -> Poly:
        if len(terms) == 1:
            ((monomial, coefficient),) = terms.items()
            if coefficient == 1 and len(monomial) == 1 and monomial[0][1] == 1:
                return monomial[0][0].poly
            if coefficient == 1 and not monomial:
                return ONE
        return Poly(terms)

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(sum(map(_term_rank, self.terms.items())))
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __repr__(self) -> str:
        terms = (
            " ".join([str(c), *(f"{atom}^{e}" if e != 1 else repr(atom) for atom, e in monomial)])
            for monomial, c in self.terms.items()
        )
        return repr(self.atom) if self.atom else " + ".join(terms) or "0"

    @property
    def names(self) -> frozenset[str]:
        if self._names is None:
            self._names = _NO_NAMES.union(*[atom.names for m in self.terms for atom, _ in m])
        return self._names

    @property
    def level(self) -> int:
        if self._level is None:
            self._level = max([atom.level for m in self.terms for atom, _ in m], default=0)
        return self._level

    @property
    def look(self) -> int:
        return self.atom.look if self.atom else hash(sum(map(monomial_look, self.terms)))

    @property
    def name(self) -> str:
        """The name of the index or variable that this is."""
        assert self.atom
        return self.atom.head.name

    @property
    def args(self) -> tuple[Poly, ...]:
        assert self.atom
        return self.atom.args

    @property
    def value(self) -> Rational | None:
        """The number that this is, if it is one."""
        return self.terms.get(()) if len(self.terms) == 1 else None if self.terms else 0

    @property
    def constant_term(self) -> Rational:
        return self.terms.get((), 0)

    def is_a(self, kind: Kind) -> bool:
        return self.atom is not None and self.atom.kind is kind

    def atoms(self) -> dict[Atom, None]:
        """The atoms at the top level, as an ordered set."""
        return {atom: None for monomial in self.terms for atom, _ in monomial}

    def deep_atoms(self) -> Iterator[Atom]:
        seen: set[Atom] = set()
        stack = list(self.atoms())
        while stack:
            if (atom := stack.pop()) not in seen:
                seen.add(atom)
                yield atom
                for arg in atom.args:
                    stack.extend(arg.atoms())

    def leading(self) -> tuple[Monomial, Rational]:
        """One term, chosen as far as possible without regard to the names of indices."""
        return max(self.terms.items(), key=lambda t: (monomial_look(t[0]), _term_rank((t[0], 1))))

    def select(self, keep: Callable[[Monomial], bool]) -> Poly:
        return Poly.of({m: c for m, c in self.terms.items() if keep(m)})

    def __add__(self, other: Poly | Rational) -> Poly:
        return total((self, other if isinstance(other, Poly) else constant(other)))

    def __neg__(self) -> Poly:
        return self * -1

    def __sub__(self, other: Poly | Rational) -> Poly:
        return self + -other

    def __mul__(self, other: Poly | Rational) -> Poly:
        if not isinstance(other, Poly):
            if other == 1 or not other:
                return self if other else ZERO
            return Poly.of({m: exact(c * other) for m, c in self.terms.items()})
        if self is ONE or other is ONE:
            return other if self is ONE else self
        if len(self.terms) == 1 == len(other.terms):
            ((left, a),), ((right, b),) = self.terms.items(), other.terms.items()
            terms: dict[Monomial, Rational]
            terms = _merged(left + right) if left and right else {left or right: 1}
            scale = b if a == 1 else a if b == 1 else a * b
            return Poly.of(terms if scale == 1 else {m: exact(c * scale) for m, c in terms.items()})
        if (number := self.value) is not None:
            return other * number
        if (number := other.value) is not None:
            return self * number
        if len(self.terms) * len(other.terms) > MOST_TERMS:
            raise Unsupported("the expansion is too large")
        terms = {}
        for left, a in self.terms.items():
            for right, b in other.terms.items():
                _accumulate(terms, _merged(left + right), a * b)
        return Poly.of(terms)

    def __pow__(self, count: int) -> Poly:
        if len(self.terms) == 1:
            ((monomial, c),) = self.terms.items()
            return term((atom, e * count) for atom, e in monomial) * c**count if count else ONE
        return product(self for _ in range(count))


ZERO = Poly({})
ONE = Poly({(): 1})


def constant(value: Rational) -> Poly:
    return Poly.of({(): exact(value)}) if value else ZERO


def _term_rank(item: tuple[Monomial, Rational]) -> int:
    # Doubled, because hash(-1) == hash(-2).
    return hash((2 * item[1], *[(atom.rank, 2 * e) for atom, e in item[0]]))


def monomial_look(monomial: Monomial) -> int:
    return hash(sum(hash((atom.look, 2 * e)) for atom, e in monomial))


def _merged(factors: Iterable[Factor]) -> dict[Monomial, Rational]:
    powers: dict[Atom, Rational] = {}
    for atom, e in factors:
        powers[atom] = powers[atom] + e if atom in powers else e
    kept, settled = [], []
    for atom, e in powers.items():
        if e:
            if atom.head.settle and (other := atom.head.settle(atom, e)) is not None:
                settled.append(other)
            else:
                kept.append((atom, e if type(e) is int else exact(e)))
    kept.sort(key=_by_rank)
    terms: dict[Monomial, Rational] = {tuple(kept): 1}
    return product([Poly(terms), *settled]).terms if settled else terms


def _accumulate(
    terms: dict[Monomial, Rational], more: dict[Monomial, Rational], scale: Rational = 1
) -> None:
    for monomial, c in more.items():
        if scale != 1:
            c = scale if c == 1 else c * scale
        if monomial in terms and not (c := terms[monomial] + c):
            del terms[monomial]
        else:
            terms[monomial] = c if type(c) is int else exact(c)


def term(factors: Iterable[Factor]) -> Poly:
    """The product of these powers of atoms."""
    return Poly.of(_merged(factors))


def bare(atom: Atom, exponent: Rational) -> Poly:
    """A power that the caller knows to be in normal form."""
    return Poly.of({((atom, exact(exponent)),): 1}) if exponent else ONE


def total(polys: Iterable[Poly]) -> Poly:
    terms: dict[Monomial, Rational] = {}
    for poly in polys:
        _accumulate(terms, poly.terms)
    return Poly.of(terms)


def product(polys: Iterable[Poly]) -> Poly:
    result = ONE
    for poly in polys:
        result = poly if result is ONE else result * poly
    return result


def linearly(poly: Poly, image: Callable[[Monomial], Poly]) -> Poly:
    """Extend a map of monomials to polynomials."""
    terms: dict[Monomial, Rational] = {}
    for monomial, c in poly.terms.items():
        if c == 1 and len(poly.terms) == 1:
            return image(monomial)
        _accumulate(terms, image(monomial).terms, c)
    return Poly.of(terms)


def is_natural(exponent: Rational) -> bool:
    return type(exponent) is int and exponent > 0


def split(monomial: Monomial, names: frozenset[str] | set[str]) -> tuple[Monomial, Monomial]:
    """The factors that mention any of these names, and the others."""
    inside: list[Factor] = []
    outside: list[Factor] = []
    for factor in monomial:
        (outside if names.isdisjoint(factor[0].names) else inside).append(factor)
    return tuple(inside), tuple(outside)


def as_poly(monomial: Monomial) -> Poly:
    return Poly.of({monomial: 1})


def linear_in(poly: Poly, atom: Atom) -> tuple[Poly, Poly] | None:
    """The a and b of poly = a * atom + b, if the atom occurs in neither at the top level."""
    slope: dict[Monomial, Rational] = {}
    rest: dict[Monomial, Rational] = {}
    for monomial, c in poly.terms.items():
        exponent = dict(monomial).get(atom, 0)
        if exponent not in (0, 1):
            return None
        (slope if exponent else rest)[tuple(f for f in monomial if f[0] is not atom)] = c
    return Poly.of(slope), Poly.of(rest)
