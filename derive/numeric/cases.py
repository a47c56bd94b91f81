"""A statement as conclusions under premises, so that each is sampled where its premises hold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from derive.numeric.degeneracy import degenerate_cases
from derive.numeric.evaluate import NoValue, Undefined
from derive.numeric.sampling import Draft, Recipe, Sampler, Space, conditions
from derive.numeric.statements import BITS, Ruling, Trial, decide
from derive.tree import Context, Expr, Op, build, free_names, walk

_CONDITIONAL = (Op.IMPLIES, Op.IFF)


def split(
    statement: Expr, premises: tuple[Expr, ...] = ()
) -> Iterator[tuple[tuple[Expr, ...], Expr]]:
    if statement.op in _CONDITIONAL:
        directions = [statement.args, statement.args[::-1]][: 1 + (statement.op is Op.IFF)]
        for premise, conclusion in directions:
            for option in premise.args if premise.op is Op.OR else (premise,):
                yield from split(conclusion, (*premises, option))
    elif statement.op is Op.AND and any(part.op in _CONDITIONAL for part in statement.args):
        for part in statement.args:
            yield from split(part, premises)
    else:
        yield premises, statement


@dataclass(frozen=True)
class Visit:
    """What came of one point: a ruling, or the reason for none."""

    draft: Draft
    ruling: Ruling | None = None
    error: NoValue | None = None


@dataclass
class Case:
    context: Context
    premises: tuple[Expr, ...]
    conclusion: Expr
    # Conditions under which the conclusion is defined, learnt from points where it was not.
    domain: dict[Expr, None] = field(default_factory=dict)
    _inside: Sampler | None = None
    _feasible: dict[Expr, Sampler] = field(default_factory=dict)

    @cached_property
    def sampler(self) -> Sampler:
        return self._sampler()

    @property
    def space(self) -> Space:
        return self.sampler.space

    @cached_property
    def hunter(self) -> Sampler | None:
        """A sampler of the points where the conclusion fails, if those may be rare."""
        opposite = conditions.negation(self.conclusion)
        if opposite is None or opposite.name == "!=" or self.space.needs_model:
            return None
        if any(node.op in (Op.OPTIMUM, Op.OPTIMIZER) for node in walk(opposite)):
            return None
        return self._sampler(opposite)

    def outside_domains(self) -> Iterator[Sampler]:
        """For each operation of the right side with a limited domain, a sampler of the rest."""
        for node in walk(self.conclusion.args[1]) if self.conclusion.op is Op.RELATION else ():
            condition = self._domain(node)
            for part in conditions.conjuncts(condition) if condition else ():
                if part.name in (">", ">=", "<", "<="):
                    yield self._sampler(
                        build.relation("<" if ">" in part.name else ">", *part.args)
                    )

    def degenerate(self) -> Iterator[Sampler]:
        """Samplers of the parameters at which the conclusion's formulas degenerate."""
        return map(self._sampler, degenerate_cases(self.conclusion, self.context))

    def _sampler(self, *more: Expr) -> Sampler:
        return Sampler(Space(self.context, self.conclusion, (*self.premises, *more)))

    def visit(self, draft: Draft, zeal: int, bits: int = BITS, simple: bool = False) -> Visit:
        trial = Trial(self.sampler, zeal, simple, self._feasible)
        try:
            return Visit(draft, decide(self.conclusion, draft, trial, bits))
        except NoValue as error:
            return Visit(draft, error=error)

    def visits(self, recipe: Recipe, zeal: int) -> Iterator[Visit]:
        """The recipe's point and, where the conclusion is undefined there, one in its domain."""
        sampler: Sampler | None = self.sampler
        for _ in range(4):
            if sampler is None or (draft := sampler.sample(recipe)) is None:
                return
            yield (visit := self.visit(draft, zeal))
            if not isinstance(visit.error, Undefined):
                return
            self._learn(visit.error.node)
            sampler = self._inside if self._inside is not sampler else None

    def _learn(self, node: Expr | None) -> None:
        condition = node and self._domain(node)
        if condition and condition not in self.domain:
            self.domain[condition] = None
            self._inside = self._sampler(build.conjunction(*self.domain))

    def _domain(self, node: Expr) -> Expr | None:
        """What makes the node defined, if the sampler can arrange it."""
        condition = conditions.domain(node, self.conclusion)
        variables = map(self.context.variables.get, free_names(condition or build.TRUE))
        return (
            condition if all(variable and not variable.random for variable in variables) else None
        )
