"""One relation as a problem for the back ends, under what its document shows of its names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from functools import cached_property

from derive.infer.atoms import Atom, Transparent
from derive.infer.doubts import Doubts
from derive.infer.lowering import Depth
from derive.infer.means import NothingRandom, averaged
from derive.infer.ranks import fittings
from derive.infer.shaping import Shaping
from derive.infer.spelling import CAPITAL, member
from derive.infer.terms import TermLowering
from derive.infer.usage import Usage, base_of
from derive.read.errors import ReadError
from derive.read.given.variables import closed
from derive.read.shapes.sets import for_all
from derive.read.syntax.nodes import Node, Syntax
from derive.tree import (
    SCALAR,
    Context,
    Expr,
    Function,
    IndexRange,
    Op,
    Property,
    Variable,
    build,
    free_names,
)

RELATIONS = {"=": "=", r"\le": "<=", "<": "<", r"\ge": ">=", ">": ">"}
_SPREADS = re.compile(r"\\(?:sigma|tau)\b")
_PAIR = re.compile(r"_\{\w,?\w\}")  # of variables, as on a covariance
# The usual letters of data and features. A factor shows itself by use, as in `L L^T`.
_SELDOM_SYMMETRIC = re.compile(r"(?:^|\{)(?:[XYZ]|\\Phi)\}*$")


class Assuming(IntEnum):
    """The usual assumptions that authors leave unstated. Each includes the ones before it."""

    NOTHING = auto()
    SYMMETRIC = auto()  # every square matrix that may well be so, and each name is as its kin
    POSITIVE = auto()  # every scalar is
    DEFINITE = auto()  # those matrices are


@dataclass(frozen=True)
class Outline:
    """A relation whose atoms have no shapes yet."""

    statement: Expr
    lowering: TermLowering

    @staticmethod
    def of(
        relation: Node,
        usage: Usage,
        depth: Depth = Depth.PLAIN,
        *,
        hypothesis: Node | None = None,
        by_convention: bool = False,
        wary: Doubts | None = None,
    ) -> Outline | None:
        low = TermLowering(relation, usage, depth, wary)
        relations = [hypothesis, relation] if hypothesis else [relation]
        try:
            lowered = [
                Expr(Op.RELATION, map(low.value, each.children), name=RELATIONS[each.signs[0]])
                for each in relations
            ]
            whole = Expr(Op.IMPLIES, lowered) if hypothesis else lowered[0]
            return Outline(averaged(low, whole, by_convention=by_convention), low)
        except (NothingRandom, Transparent, ReadError):
            return None

    def models(self, *, prefers_scalars: bool = False) -> Iterator[Model]:
        """From the likeliest shapes on. `Clash` if none fit."""
        low = self.lowering
        for statement, shaping in fittings(
            self.statement, low.atoms, low.usage, prefers_scalars=prefers_scalars
        ):
            *hypotheses, relation = statement.args if statement.op is Op.IMPLIES else [statement]
            yield Model(relation, shaping, tuple(hypotheses), tuple(low.taken_constant))


@dataclass(frozen=True)
class Model:
    statement: Expr
    shaping: Shaping
    hypotheses: tuple[Expr, ...] = ()
    constants: tuple[str, ...] = ()  # what it takes for constant, though it may be random

    @cached_property
    def names(self) -> frozenset[str]:
        return free_names(self.statement).union(*map(free_names, self.hypotheses))

    @cached_property
    def atoms(self) -> list[Atom]:
        """Those that it holds, with the counts that their ranges need."""
        table = self.shaping.atoms.by_name
        names = set(self.names)
        for name in names & table.keys():
            names.update(
                n for r in table[name].ranges for n in free_names(r.first) | free_names(r.last)
            )
        counts = {
            name: replace(table[name], is_count=True)
            for name in self.shaping.exponents & names & table.keys()
        }
        return [counts.get(name, atom) for name, atom in table.items() if name in names]

    @property
    def scalar_names(self) -> list[str]:
        names = (a for a in self.atoms if a.node and a.node.kind is Syntax.NAME and not a.ranges)
        return [atom.text for atom in names if self.shaping.shape(atom.name).is_scalar]

    @property
    def below_one(self) -> Iterator[Expr]:
        """That each real scalar is, as probabilities and correlations are."""
        for atom in self.atoms:
            if self.shaping.shape(atom.name).is_scalar and not (atom.is_count or atom.arity):
                ranges = tuple(map(self._typed, atom.ranges))
                member = build.symbol(atom.name, SCALAR, *(span.index for span in ranges))
                yield for_all(build.relation("<", member, build.number(1)), ranges)

    def context(self, assuming: Assuming) -> Context:
        variables, functions, facts = dict[str, Variable](), dict[str, Function](), list[Expr]()
        shapes = [self.shaping.shape(atom.name) for atom in self.atoms]
        letters = self.names - self.shaping.atoms.by_name.keys()
        letters = letters.union(*(shape.letters for shape in shapes))
        for letter in sorted(letters):
            variables[letter] = Variable(letter, integer=True)
            facts.append(build.relation(">=", build.symbol(letter), build.number(1)))
        for atom, shape in zip(self.atoms, shapes, strict=True):
            ranges = tuple(map(self._typed, atom.ranges))
            if atom.arity:
                given = self.shaping.arguments[atom.name]
                arguments = tuple(self.shaping.sizing.shape(each.shape) for each in given)
                functions[atom.name] = Function(atom.name, arguments, shape, ranges=ranges)
            elif atom.name not in letters:
                properties = closed(self.properties(atom, assuming), shape)
                variables[atom.name] = Variable(atom.name, shape, atom.is_count, properties, ranges)
                member = build.symbol(atom.name, shape, *(span.index for span in ranges))
                if atom.is_count:
                    facts.append(for_all(build.relation(">=", member, build.number(1)), ranges))
                elif self.is_positive(atom, assuming):
                    facts.append(for_all(build.relation(">", member, build.number(0)), ranges))
        for index, size in dict.fromkeys(self.shaping.bounds):
            facts.append(build.relation("<=", index, build.size(self.shaping.sizing.size(size))))
        return Context(variables, functions, assumptions=(*dict.fromkeys(facts), *self.hypotheses))

    def _typed(self, span: IndexRange) -> IndexRange:
        return IndexRange(span.index, self.shaping.typed(span.first), self.shaping.typed(span.last))

    def is_positive(self, atom: Atom, assuming: Assuming) -> bool:
        if not self.shaping.shape(atom.name).is_scalar:
            return False
        known = self.shaping.usage.of(atom.stem)
        is_known = atom.is_positive or "positive" in self._said_of(atom, assuming)
        is_spread = bool(_SPREADS.search(base_of(atom.stem))) and not _PAIR.search(atom.text)
        return is_known or (is_spread and "own" not in known) or assuming >= Assuming.POSITIVE

    def properties(self, atom: Atom, assuming: Assuming) -> set[str]:
        shape = self.shaping.shape(atom.name)
        if shape.is_scalar or not shape.is_square:
            return set()
        stated = self._said_of(atom, assuming) & {*Property}
        if assuming >= Assuming.SYMMETRIC and self.may_be_symmetric(atom):
            is_definite = assuming is Assuming.DEFINITE
            return {*stated, Property.POSITIVE_DEFINITE if is_definite else Property.SYMMETRIC}
        return set(stated)

    def _said_of(self, atom: Atom, assuming: Assuming) -> set[str]:
        if assuming is Assuming.NOTHING and atom.node:
            return self.shaping.usage.said_of(atom.stem, member(atom.node))
        return set(self.shaping.usage.of(atom.stem))

    def may_be_symmetric(self, atom: Atom) -> bool:
        shape, known = self.shaping.shape(atom.name), self.shaping.usage.of(atom.stem)
        is_square = shape.is_square and not shape.is_scalar and not atom.arity
        is_unlikely = "rectangular" in known or _SELDOM_SYMMETRIC.search(base_of(atom.stem))
        is_capital = CAPITAL.search(base_of(atom.stem)) or not atom.stem
        return is_square and bool(is_capital) and "orthogonal" not in known and not is_unlikely
