"""Densities, their marginals and conditionals, and sums and integrals over a whole range."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from random import Random

from flint import fmpq

from derive.evidence import Shown
from derive.numeric.evaluate import (
    Key,
    Scope,
    StandIn,
    Unsupported,
    Value,
    divide,
    matrix,
    multiply,
    relate,
    total,
)
from derive.numeric.models import joint
from derive.numeric.models.bins import Bins, Box, cut
from derive.numeric.models.factors import Factor, Factors, arguments
from derive.numeric.models.kernels import Smooth, Tabled
from derive.numeric.models.keys import (
    Instance,
    Range,
    is_range,
    keys_of,
    label,
    name_of,
    range_of,
    symbol_of,
)
from derive.numeric.models.steps import Stepped, stepped_calls
from derive.numeric.models.style import Style
from derive.numeric.models.survey import (
    has_density,
    integrated_names,
    kinked_names,
    needs_smoothness,
    plain_names,
    pointwise_names,
)
from derive.tree import Expr, Op, Shape, build, free_names, substitute, walk

_UNPINNED = fmpq(-1)
_STEPS, _STEPS_IN_QUADRATURE = 5, 150  # what one density's value is charged


def _pin(key: Key) -> Key:
    """Where a scope keeps the bin of a variable that is being integrated over it."""
    return f"#bin {label(key)}"


class Densities:
    """Continuous variables are all binned, or, if that would not do, all smooth."""

    def __init__(
        self,
        texts: Sequence[Expr],
        scope: Scope,
        seed: int,
        own_seeds: Mapping[str, int],
        style: Style,
    ) -> None:
        self._own_seeds, self.style = own_seeds, style
        self.context, self.seed, self._scope = scope.point.context, seed, scope
        nodes = [node for text in texts for node in walk(text)]
        self.factors = Factors(frozenset(n.name for n in nodes if n.op is Op.DENSITY), scope)
        keys = [key for factor in self.factors.all for key in factor.keys]
        keys += [k for name in integrated_names(texts, self.context) for k in keys_of(name, scope)]
        self._keys = list(dict.fromkeys(keys))
        self.names = frozenset(map(name_of, self._keys))
        self._ranges = {key: range_of(key, scope, self.names) for key in self._keys}
        continuous = frozenset(
            name_of(key) for key, r in self._ranges.items() if not (r.values and r.whole)
        )
        self.smooth = needs_smoothness(texts, continuous, self.context)
        self._plain = frozenset[str]().union(*map(plain_names, texts))
        self._hidden = frozenset[str]().union(
            *(plain_names(line.definition) for line in self.context.densities if line.definition),
            *(plain_names(a) for a in self.context.assumptions if has_density(a)),
        )
        # Definitions that only multiply tables have one value for each cell.
        self._is_fixed = not self.smooth and all(
            line.definition is None or _only_multiplies(line.definition)
            for line in self.context.densities
        )
        self._is_fixed &= not any(map(has_density, self.context.assumptions))
        self._masses: dict[object, Value] = {}
        # The logarithm of a skewed density has no mean in closed form.
        has_logarithm = any(n.op in (Op.KL, Op.ENTROPY) or n.name == "log" for n in nodes)
        has_logarithm |= texts[0].op is Op.TUPLE  # the statement is not known yet
        size = sum(scope.size(self.context.variables[name_of(k)].shape.rows) for k in self._keys)
        self._is_skewed = seed % 3 == 2 and (size == 1 or not has_logarithm)
        free = continuous - {name_of(key) for key, r in self._ranges.items() if r != Range()}
        is_known = not self.smooth and texts[0].op is not Op.TUPLE
        self._calls = stepped_calls(texts, free, self.context) if is_known else {}
        self._stepped = free if self._calls else frozenset()
        kinked = kinked_names(texts)
        self.lacks_tails = not self.smooth and any(
            not r.whole if r.values else None in (r.low, r.high) and name_of(key) in kinked
            for key, r in self._ranges.items()
            if name_of(key) in self._plain
        )
        self.is_loose = self._is_loose(continuous)
        self._bins: dict[Key, Bins] = {}
        self._kernels: dict[Factor, Tabled | Smooth] = {}
        self._open: list[Factor] = []

    def _is_loose(self, continuous: frozenset[str]) -> bool:
        """Whether an assumption may fail at some values that the densities give mass to."""
        drawn = self.names
        if self.smooth:  # the integrals keep to a range themselves, but a normal law does not
            keys = [
                k for factor in self.factors.all if not factor.definition for k in factor.variables
            ]
            if any(name_of(k) in continuous and self._ranges[k] != Range() for k in keys):
                return True
            drawn = (drawn - continuous).union(map(name_of, keys))
        return any(
            names & continuous if has_density(a) else not is_range(a, self._scope, self.names)
            for a in self.context.assumptions
            if (names := pointwise_names(a) & drawn)
        )

    def pins(self) -> dict[Key, Value]:
        return {_pin(key): _UNPINNED for key in self._keys}

    def bins(self, key: Key) -> Bins | None:
        """None for a variable that is left to exact integration over its whole range."""
        if key not in self._bins:
            extent = self._ranges.get(key)
            if extent is None or (self.smooth and not (extent.values and extent.whole)):
                return None
            variable = self.context.variables[name_of(key)]
            is_stepped = variable.name in self._stepped  # those share their bins
            self._bins[key] = cut(
                extent,
                self._scope.size(variable.shape.rows) * self._scope.size(variable.shape.columns),
                Random(f"{self.seed} {'' if is_stepped else key}"),
                self.style,
                narrow=(self.style.extreme or self.seed % 3 == 2) and len(self._keys) <= 4,
                cuts=2 if variable.name in self._plain and not is_stepped else 1,
            )
        return self._bins[key]

    def stepped(self, functions: Mapping[Key, StandIn]) -> dict[Key, StandIn]:
        result = dict(functions)
        for key, function in functions.items():
            if call := self._calls.get(name_of(key)):
                first = {name_of(key): key for key in self._keys}
                bins = (
                    self.bins(first[a.name]) if a.name in self._stepped else None
                    for a in call.args[1:]
                )
                smooth = function.function if isinstance(function, Stepped) else function
                result[key] = Stepped(smooth, tuple(bins))
        return result

    def value(self, node: Expr, scope: Scope) -> Value | None:
        if node.op is Op.DENSITY:
            return self._density(node, scope)
        keys = scope.keys(node.args[1])
        if not any(map(self.bins, keys)) and (node.op is Op.TOTAL or not has_density(node)):
            return None
        if not any(map(self.bins, keys)):
            return scope.value(Expr(Op.TOTAL, (_integrand(node), node.args[1]), node.shape))
        return self._total(_integrand(node), keys, scope)

    def _density(self, node: Expr, scope: Scope) -> Value:
        if scope.ledger.quadratures > 1:
            raise Unsupported("an integral of densities in several dimensions has no closed form")
        scope.spend(_STEPS_IN_QUADRATURE if scope.ledger.quadratures else _STEPS)
        for item in (*node.args[0].args, *node.args[1].args):
            if "#" in item.name:  # bound by a sum or an integral with limits
                key = item.name.partition("#")[0]
                scope = scope.binding({key: scope.value(item), _pin(key): _UNPINNED})
                node = substitute(node, {item.name: build.symbol(key, item.shape)})
        variables, conditions = arguments(node, scope)
        if not variables:
            return fmpq(1)
        factor = self.factors.source(node.name, variables, conditions)
        if len(factor.parameters) != len(node.args[2].args):
            raise Unsupported(f"{node.name} is used with other parameters than it was declared")
        if factor.parameters:
            given = zip(factor.parameters, map(scope.value, node.args[2].args), strict=True)
            scope = scope.binding(dict(given))
        above = self._marginal(factor, variables | conditions, scope)
        if conditions == set(factor.conditions):
            return above
        return divide(above, self._marginal(factor, conditions, scope))

    def _marginal(self, factor: Factor, keys: frozenset[Key], scope: Scope) -> Value:
        kernel = None if factor.definition else self._kernel(factor)
        if isinstance(kernel, Tabled):
            return kernel.marginal(keys, scope, lambda key: self._where(key, scope))
        if kernel or not self._is_fixed or factor.parameters:
            return self._worked_out(factor, keys, scope)
        cell = factor, keys, tuple(self._where(key, scope) for key in factor.keys if key in keys)
        if cell not in self._masses:
            self._masses[cell] = self._worked_out(factor, keys, scope)
        return self._masses[cell]

    def _worked_out(self, factor: Factor, keys: frozenset[Key], scope: Scope) -> Value:
        if missing := [key for key in factor.variables if key not in keys]:
            return self._total(self._head(factor), missing, scope)
        if factor.definition is None:
            kernel = self._kernel(factor)
            assert isinstance(kernel, Smooth)
            return kernel.value(scope)
        if factor in self._open:
            raise Unsupported(f"{factor.title} is defined by itself")
        self._open.append(factor)
        try:
            return scope.binding(factor.definition.indices).value(factor.definition.statement)
        finally:
            self._open.pop()

    def _head(self, factor: Factor) -> Expr:
        parts = (factor.variables, factor.conditions, factor.parameters)
        groups = (build.group(*(symbol_of(key, self.context) for key in part)) for part in parts)
        return Expr(Op.DENSITY, groups, name=factor.name)

    def _kernel(self, factor: Factor) -> Tabled | Smooth:
        if factor not in self._kernels:
            bins = {key: found for key in factor.keys if (found := self.bins(key))}
            number = self._own_seeds.get(factor.name, self.seed)
            # Some seeds make the densities of the same variables equal, where bounds are tight.
            seed = f"{number} {factor.keys if number % 16 == 13 else factor.title}"
            if len(bins) == len(factor.keys):
                self._kernels[factor] = Tabled(factor, bins, seed, self.style.extreme)
            else:
                scalars = (
                    k for k in factor.variables if symbol_of(k, self.context).shape.is_scalar
                )
                if any(k not in bins and self._ranges[k] != Range() for k in scalars):
                    raise Unsupported(f"no smooth density on the range of {factor.title}")
                self._kernels[factor] = Smooth(factor, bins, seed, self._is_skewed)
        return self._kernels[factor]

    def _where(self, key: Key, scope: Scope) -> int:
        bins, pinned = self.bins(key), scope.lookup(_pin(key))
        assert bins is not None
        return bins.holding(scope.lookup(key)) if pinned == _UNPINNED else int(pinned)

    def cells(self, keys: Sequence[Key], scope: Scope) -> Iterator[tuple[joint.Cell, Scope]]:
        """Every choice of a bin for each of the `keys`, with a scope at the middle of it."""
        every = [bins for key in keys if (bins := self.bins(key))]
        for cell in joint.cells([len(bins.volumes) for bins in every]):
            values: dict[Key, Value] = {}
            for key, bins, number in zip(keys, every, cell, strict=True):
                values[_pin(key)] = fmpq(number)
                values[key] = (
                    bins.values[number]
                    if bins.values
                    else self._shaped(key, [(a + b) / 2 for a, b in bins.boxes[number]], scope)
                )
            yield cell, scope.binding(values)

    def _shaped(self, key: Key, coordinates: Sequence[Value], scope: Scope) -> Value:
        shape = self.context.variables[name_of(key)].shape
        return coordinates[0] if shape.is_scalar else matrix(_rows(coordinates, shape, scope))

    def _total(self, body: Expr, keys: Sequence[Key], scope: Scope) -> Value:
        binned = {key: bins for key in keys if (bins := self.bins(key))}
        varying = plain_names(body) | (self._hidden if has_density(body) else set())
        if rest := [symbol_of(key, self.context) for key in keys if key not in binned]:
            body = Expr(Op.TOTAL, (body, build.group(*rest)), body.shape)
        terms = []
        for cell, inner in self.cells(list(binned), scope):
            volume, integral = fmpq(1), body
            for (key, bins), number in zip(binned.items(), cell, strict=True):
                if bins.edges and name_of(key) in varying - self._stepped:
                    integral = self._over_box(integral, key, bins.boxes[number], scope)
                else:
                    volume *= bins.volumes[number]
            terms.append(multiply(volume, inner.value(integral)))
        return total(terms)

    def _over_box(self, body: Expr, key: Key, box: Box, scope: Scope) -> Expr:
        variable = symbol_of(key, self.context)
        parts = [build.symbol(f"{label(key)}#{len(box)}{number}") for number in range(len(box))]
        rows = (build.group(*row) for row in _rows(parts, variable.shape, scope))
        whole = parts[0] if variable.shape.is_scalar else Expr(Op.BLOCKS, rows, variable.shape)
        body = Expr(Op.AT, (body, variable, whole), body.shape)
        for part, ends in zip(parts, box, strict=True):
            limits = (build.number(Fraction(int(end.p), int(end.q))) for end in ends)
            body = Expr(Op.INTEGRAL, (body, part, *limits), body.shape)
        return body

    def is_normalised(self, scope: Scope) -> bool:
        """False if a definition surely is no density at this point."""
        for factor in self.factors.all:
            if factor.definition and factor.definition.statement.op is not Op.PDF:
                try:
                    mass = self._total(self._head(factor), factor.variables, scope)
                except Unsupported:
                    continue
                if relate("=", mass, fmpq(1)) is False:
                    return False
        return True

    def holds(self, instance: Instance, scope: Scope) -> bool:
        """Whether an assumption holds for all values of its densities' arguments."""
        statement, scope = instance.statement, scope.binding(instance.indices)
        names = free_names(statement)
        keys = [key for key in self._keys if name_of(key) in names and self.bins(key)]
        truths = (inner.truth(statement) for _, inner in self.cells(keys, scope))
        is_equation = statement.op is Op.RELATION and statement.name == "="
        if not is_equation and any(self.bins(key) is None for key in self._keys):
            return False  # one point says nothing of an inequality between smooth densities
        return all(truth or (truth is None and is_equation) for truth in truths)

    def describe(self, scope: Scope) -> dict[str, Shown]:
        return {factor.title: kernel.describe(scope) for factor, kernel in self._kernels.items()}


def _only_multiplies(expr: Expr) -> bool:
    if expr.op in (Op.MUL, Op.PRODUCT):
        return all(map(_only_multiplies, expr.args[: 1 if expr.op is Op.PRODUCT else 2]))
    return expr.op is Op.DENSITY and not expr.args[2].args


def _rows(parts: Sequence[Value], shape: Shape, scope: Scope) -> list[list[Value]]:
    width = scope.size(shape.columns)
    return [list(parts[start : start + width]) for start in range(0, len(parts), width)]


def _integrand(node: Expr) -> Expr:
    first = node.args[0]
    if node.op is Op.TOTAL:
        return first
    if node.op is Op.EXPECTATION_UNDER:
        return build.mul(node.args[2], first)
    if node.op is Op.ENTROPY:
        return build.mul(first, build.neg(build.function("log", first)))
    return build.mul(first, build.function("log", build.div(first, node.args[2])))
