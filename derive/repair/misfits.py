"""An ill-shaped statement has no typed tree, so its repairs are edits of its syntax."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from derive.claim import Question
from derive.latex import latex
from derive.read import ReadError, ShapeError, read_problem
from derive.read.problem import syntax_of
from derive.read.syntax import edits
from derive.read.syntax.edits import Edit, edited_text
from derive.read.syntax.nodes import Node, Syntax
from derive.repair import rewordings as kinds
from derive.repair import tokens
from derive.results import Place, Verdict
from derive.tree import build
from derive.verdict.claim import decide
from derive.verdict.given import NOTHING

_REWORDINGS = 60  # of each kind, on each side


def rewordings(question: Question, place: Place) -> Iterator[str]:
    """Edited texts: the right side first, then by kind of edit, then the nearest first."""
    tree = syntax_of(question, question.check)

    def distance(edit: Edit) -> tuple[int, int]:
        start = tree.source.span(edit[0].part).start
        return max(place.start - start, start - place.end, 0), -start

    declared = read_problem(replace(question, check=NOTHING, wrt=())).context.variables.values()
    unused = (latex(build.symbol(v.name)) for v in declared if not v.ranges and not v.integer)
    names = list(dict.fromkeys((*kinds.names_in(list(kinds.runs(tree))), *unused)))
    mark = f"^{tokens.transpose_mark(question.check)}"
    for side in reversed([side for relation in _relations(tree) for side in relation.children]):
        if side.span.start < place.end and place.start < side.span.end:
            runs = list(kinds.runs(side))
            for kind in (
                kinds.transposes(runs, mark),
                kinds.swaps(runs),
                kinds.moved_transposes(runs, mark),
                kinds.bracketed(runs),
                kinds.wrapped(runs, mark),
                kinds.renamings(runs, names),
                kinds.drops(runs),
                kinds.insertions(runs, names, mark),
            ):
                nearest = sorted(kind, key=distance)[:_REWORDINGS]
                yield from filter(None, (edited_text(tree.source, edit) for edit in nearest))


def first_failed_link(question: Question) -> int:
    """The first link that is ill-shaped, unless one before it is false."""
    tree = syntax_of(question, question.check)
    ends = [side.part.stop for relation in _relations(tree) for side in relation.children[1:]]
    failed, fitting = 1, None
    for number, end in enumerate(ends[:-1], 1):
        text = edited_text(tree.source, edits.replacing(range(end, tree.part.stop)))
        head = replace(question, check=text or "")
        try:
            failed, fitting = number + 1, (head, read_problem(head))
        except ShapeError:
            break
        except ReadError:
            continue
    result = decide(*fitting).result if fitting else None
    return result.failed_step or failed if result and result.verdict is Verdict.REFUTED else failed


def with_right_side_transposed(question: Question) -> Iterator[str]:
    tree = syntax_of(question, question.check)
    if tree.kind is Syntax.RELATION and len(tree.children) == 2:
        edit = edits.wrapping(tree.children[1].part, r"\left(", r"\right)^\top")
        yield from filter(None, [edited_text(tree.source, edit)])


def _relations(node: Node) -> list[Node]:
    if node.kind in (Syntax.LOGIC, Syntax.LIST):
        return [relation for child in node.children for relation in _relations(child)]
    if node.kind is Syntax.QUALIFIED or node.kind is Syntax.GROUP:
        return _relations(node.inside)
    return [node] if node.kind is Syntax.RELATION else []
