"""The part of a context that bears on a statement."""

from __future__ import annotations

from dataclasses import replace

from derive.read.shapes.trees import bare
from derive.tree import Context, Expr, IndexRange, Op, Problem, build, free_names, walk


def needed(problem: Problem) -> Context:
    """All that assumptions, laws, densities and shapes connect to the statement."""
    # A matrix keeps its properties under an evaluation bar, though it is not free there.
    nodes = walk(build.group(problem.statement, *problem.context.assumptions))
    set_here = (problem.context.variables.get(n.args[1].name) for n in nodes if n.op is Op.AT)
    kept = [variable.name for variable in set_here if variable and variable.properties]
    return connected(problem, *kept, through_one_dimension=True)


def connected(problem: Problem, *kept: str, through_one_dimension: bool) -> Context:
    """As `needed`. Optionally, to share one dimension letter does not connect an assumption."""
    context = problem.context
    letters = frozenset[str]().union(
        *(variable.shape.letters for variable in context.variables.values()),
        *(_names(*_ends(variable.ranges)) for variable in context.variables.values()),
    )

    def connects(mentioned: frozenset[str]) -> bool:
        shared = mentioned & names
        is_slight = len(shared) == 1 and shared <= letters and not mentioned <= letters
        is_slight = is_slight and any(not _is_count(context, name) for name in mentioned)
        return bool(shared or not mentioned) and (through_one_dimension or not is_slight)

    names, waiting = set[str](), {*kept, *_names(bare(problem.statement), *context.wrt)}
    left = {fact: free_names(fact) for fact in context.assumptions}
    while True:
        while waiting:
            names.add(name := waiting.pop())
            waiting |= _mentions(context, name) - names
        reached = [fact for fact, mentioned in left.items() if connects(_reach(context, mentioned))]
        if not reached:
            break
        waiting = set().union(*map(left.pop, reached)) - names
    return replace(
        context,
        variables={name: v for name, v in context.variables.items() if name in names},
        functions={name: f for name, f in context.functions.items() if name in names},
        densities=tuple(density for density in context.densities if density.head.name in names),
        assumptions=tuple(fact for fact in context.assumptions if fact not in left),
    )


def _is_count(context: Context, name: str) -> bool:
    variable = context.variables.get(name)
    return variable is not None and variable.integer and not variable.ranges


def _reach(context: Context, names: frozenset[str]) -> frozenset[str]:
    """An assumption about a random variable or a density also restricts its parameters."""
    found, waiting = set(names), list(names)
    while waiting:
        variable = context.variables.get(name := waiting.pop())
        laws = [law.distribution for law in variable.laws] if variable else []
        laws += [d.definition for d in context.densities if d.definition and d.head.name == name]
        waiting += _names(*laws) - found
        found |= _names(*laws)
    return frozenset(found)


def _mentions(context: Context, name: str) -> frozenset[str]:
    if variable := context.variables.get(name):
        laws = [law.distribution for law in variable.laws]
        return variable.shape.letters | _names(*_ends(variable.ranges), *laws)
    if function := context.functions.get(name):
        shapes = (function.shape, *function.arguments)
        return _names(*_ends(function.ranges)).union(*(shape.letters for shape in shapes))
    parts: list[Expr] = []
    for density in context.densities:
        if density.head.name == name:
            parts += [density.head, density.definition or build.TRUE, *_ends(density.ranges)]
    return _names(*parts)


def _ends(ranges: tuple[IndexRange, ...]) -> list[Expr]:
    return [end for span in ranges for end in (span.first, span.last)]


def _names(*exprs: Expr) -> frozenset[str]:
    return frozenset[str]().union(*map(free_names, exprs))
