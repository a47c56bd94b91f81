"""Expectations, as averages over finitely many outcomes, and which atoms they take to be random."""

from __future__ import annotations

from collections.abc import Iterator

from derive.infer.atoms import Atom
from derive.infer.lowering import Lowering, call
from derive.infer.randomness import suspects, variables_of
from derive.infer.spelling import script
from derive.infer.usage import base_of
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.written import joined
from derive.tree import Expr, IndexRange, Op, build, walk


class NothingRandom(Exception):
    """Every mean of the statement would be that of a constant."""


def mean(low: Lowering, node: Node) -> Expr | None:
    r"""`\langle f \rangle`, perhaps with a subscript."""
    return moment(low, "E", node, node.unscripted.inside)


def moment(low: Lowering, name: str, node: Node, inside: Node) -> Expr | None:
    main, *conditions = inside.split(r"\mid")
    items = main.split(",")
    if len(items) not in {"Cov": (1, 2), "Corr": (2,)}.get(name, (1,)) or main.kind is Syntax.EMPTY:
        return None
    # Means with another subscript or condition are under another law.
    law = joined(
        [*script(node.head, node.head.sub), *(t for c in conditions for t in ("|", *c.tokens))]
    )
    if any(binder.variable[0] in law for binder in low.binders):
        return None

    def average(body: Expr) -> Expr:
        return Expr(Op.EXPECTATION, (body,), name=law)

    def covariance(a: Expr, b: Expr) -> Expr:
        left, right = (Expr(Op.ADD, (x, build.neg(average(x)))) for x in (a, b))
        return average(Expr(Op.MUL, (left, call("transpose", right))))

    a, b = low.value(items[0]), low.value(items[-1])
    if name == "Corr":
        scale = call("sqrt", Expr(Op.MUL, (covariance(a, a), covariance(b, b))))
        return Expr(Op.DIV, (covariance(a, b), scale))
    return average(a) if name == "E" else covariance(a, b)


def averaged(low: Lowering, statement: Expr, *, by_convention: bool = False) -> Expr:
    """With each mean as an average. All is random that never stands outside such a mean.

    By convention, a small letter is a constant if the document shows others to be random.
    """
    laws = dict.fromkeys(mean.name for mean in _means(statement))
    doubted = _may_be_random(low, statement) if low.wary and laws else {}
    for law in laws:
        fixed, inside = set(_outside(low, statement, law)), _inside(low, statement, law)
        known = {name for name, atom in inside.items() if _is_known_random(low, atom, law)}
        unfixed = inside.keys() - fixed
        random = (known - fixed or unfixed) if by_convention else known | unfixed
        for name in sorted(inside.keys() - random):
            text = inside[name].text
            if text in doubted.get(law, ()) and low.doubts(rf"{text} \text{{ constant}}"):
                random.add(name)
        random -= {n.args[1].name for n in walk(statement) if n.op is Op.DERIVATIVE}
        if not random:
            raise NothingRandom
        doubtful = {*(known | unfixed), *_in_empty_means(low, statement, law, random)}
        for name in sorted((doubtful & inside.keys()) - random):
            low.taken_constant.append(inside[name].text)
        statement = _Averaging(low, law, random).of(statement, None)
    return statement


def _means(statement: Expr, law: str | None = None) -> Iterator[Expr]:
    return (n for n in walk(statement) if n.op is Op.EXPECTATION and law in (None, n.name))


def _inside(low: Lowering, statement: Expr, law: str) -> dict[str, Atom]:
    parts = (part for mean in _means(statement, law) for part in walk(mean) if low.is_atom(part))
    atoms = (low.atoms.by_name[part.name] for part in parts)
    return {atom.name: atom for atom in atoms if not atom.is_count}


def _may_be_random(low: Lowering, statement: Expr) -> dict[str, set[str]]:
    """For each law, the texts that a wary reading lets be random wherever they stand."""
    inside = {mean.name: _inside(low, statement, mean.name) for mean in _means(statement)}
    unfixed = {
        law: {atoms[name].text for name in atoms.keys() - {*_outside(low, statement, law)}}
        for law, atoms in inside.items()
    }
    random = set[str]().union(*unfixed.values())
    found = {law: suspects(low, law, atoms, random) for law, atoms in inside.items()}
    parts = (part for mean in _means(statement) for part in walk(mean) if low.is_atom(part))
    for atom in (low.atoms.by_name[part.name] for part in parts):
        is_random_count = atom.is_count and "random" in low.usage.of(atom.stem)
        if is_random_count and low.doubts(rf"{atom.text} \text{{ constant}}"):
            raise NothingRandom
    # A conditional law moves with the outcome of the mean around it.
    nested = {(a.name, b.name) for a in _means(statement) for b in _means(a) if a.name != b.name}
    for outer, inner in (pair for pair in sorted(nested) if "|" in pair[1]):
        if (inner, outer) in nested and low.doubts(r"\text{its means commute}"):
            raise NothingRandom
        found[outer] |= unfixed[inner]
    return found


def _in_empty_means(low: Lowering, statement: Expr, law: str, random: set[str]) -> Iterator[str]:
    for mean in _means(statement, law):
        names = {node.name for node in walk(mean) if low.is_atom(node)}
        yield from () if names & random else names


def _is_known_random(low: Lowering, atom: Atom, law: str) -> bool:
    if atom.is_hidden or atom.node is None:
        return False
    if variables := variables_of(law):
        return not atom.mentions.isdisjoint(variables)
    names = [node for node in atom.node.walk() if node.kind is Syntax.NAME]
    if atom.node.kind is Syntax.NAME:
        return "random" in low.usage.of(atom.stem) and f"|{base_of(atom.stem)}" not in law
    return any("random" in low.usage.of(name.text) for name in names[1:]) and not atom.is_positive


def _outside(low: Lowering, node: Expr, law: str) -> Iterator[str]:
    if node.op is not Op.EXPECTATION or node.name != law:
        yield from [node.name] * low.is_atom(node)
        for arg in node.args:
            yield from _outside(low, arg, law)


class _Averaging:
    def __init__(self, low: Lowering, law: str, random: set[str]) -> None:
        self.low, self.law, self.random = low, law, random
        self.size = low.atoms.count(("mean", law))

    def of(self, node: Expr, span: IndexRange | None) -> Expr:
        if node.op is Op.EXPECTATION and node.name == self.law:
            own = IndexRange(self.low.index(), build.number(1), self.size)
            total = Expr(Op.SUM, (self.of(node.args[0], own), own.index, own.first, own.last))
            return Expr(Op.DIV, (total, self.size))
        node = node.with_args(self.of(arg, span) for arg in node.args)
        is_random = span is not None and self.low.is_atom(node) and node.name in self.random
        return self.low.atoms.along(node, span) if span and is_random else node
