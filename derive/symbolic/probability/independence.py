"""Which sets of random variables are independent given which, by the semigraphoid rules."""

from __future__ import annotations

from derive.symbolic.probability.network import parents, random_names, whole_names, with_ancestors
from derive.tree import Context, Expr, Op

Names = frozenset[str]
_MOST_VARIABLES = 7


def plain_names(items: Expr, context: Context) -> Names | None:
    """The names in a list, if each item is a whole random variable or a whole family of them."""
    names = whole_names(items.args, context) & random_names(context, items)
    return names if len(names) == len(set(items.args)) else None


def _memberwise(statement: Expr, context: Context) -> Names | None:
    """The two families of `X_i ⊥ Y_i` for all their i."""
    if statement.op is not Op.FOR_ALL or statement.args[0].op is not Op.INDEPENDENT:
        return None
    (left, right, given), index, *ends = statement.args[0].args, *statement.args[1:]
    items = (*left.args, *right.args)
    is_whole = all(
        item.op is Op.SYMBOL
        and item.args == (index,)
        and [[r.first, r.last] for r in context.variables[item.name].ranges] == [ends]
        for item in items
    )
    names = frozenset(item.name for item in items)
    return names if is_whole and len(items) == len(names) == 2 and not given.args else None


class Independences:
    """A family's name stands for all its members."""

    def __init__(self, context: Context) -> None:
        self.stated: list[tuple[Names, Names, Names]] = []
        for statement in context.assumptions:
            if statement.op is Op.INDEPENDENT:
                a, b, c = (plain_names(part, context) for part in statement.args)
                if a and b and c is not None:
                    self.stated += [(a, b, c), (b, a, c)]
        self.memberwise = list(filter(None, (_memberwise(a, context) for a in context.assumptions)))
        self.conditions = [given for _, _, given in self.stated if given]
        random = [v for v in context.variables.values() if v.random]
        for variable in (v for v in random if v.laws):
            own = frozenset({variable.name})
            given = parents(variable.name, context) - own
            earlier = (v.name for v in random if not own & with_ancestors([v.name], context))
            others = frozenset(earlier) - given
            self.stated += [(own, others, given), (others, own, given)]
            self.conditions += [given] if given else []
        self._seen: dict[tuple[Names, Names, Names], bool] = {}

    def holds(self, left: Names, right: Names, given: Names) -> bool:
        left, right = left - given, right - given
        if not left or not right:
            return True
        if left & right or len(left | right | given) > _MOST_VARIABLES:
            return False
        key = left, right, given
        if key not in self._seen:
            self._seen[key] = False
            self._seen[key] = (
                self._is_stated(*key)
                or self._contracts(*key)
                or self._contracts(right, left, given)
            )
        return self._seen[key]

    def _is_stated(self, left: Names, right: Names, given: Names) -> bool:
        """By decomposition and weak union."""
        return any(left <= a and right <= b and c <= given <= a | b | c for a, b, c in self.stated)

    def _contracts(self, left: Names, right: Names, given: Names) -> bool:
        parts = (frozenset({name}) for name in sorted(right) if len(right) > 1)
        if any(
            self.holds(left, p, given) and self.holds(left, right - p, given | p) for p in parts
        ):
            return True
        # It may also follow from a wider statement that contraction gives.
        extra = frozenset[str]().union(*(c for _, _, c in self.stated)) - left - right - given
        return any(
            self.holds(left, p, given) and self.holds(left, right, given | p)
            for p in (frozenset({name}) for name in sorted(extra))
        )
