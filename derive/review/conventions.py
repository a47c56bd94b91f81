"""The usual meaning of the usual quantities, as premises for the ones that a link mentions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import product, takewhile

from derive.infer.densities import is_density
from derive.infer.spelling import Key, key_of, script, unraised
from derive.infer.usage import Usage
from derive.read.names.built_in import MOMENTS
from derive.read.syntax import edits
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.tokens.cursor import BRACKETS
from derive.review.step import Premise, detached, tokens_of

Pieces = Sequence[str | Node]
Meaning = Callable[[Node, Sequence[Node]], Pieces | None]  # also gets all the nodes of the link


def conventions(tree: Node, premises: Sequence[Premise], usage: Usage) -> Iterator[Premise]:
    nodes = list(tree.walk())
    yield from _densities_of_laws(nodes, premises)
    own = {_head(premise) for premise in premises if premise.names and premise.sign == "="}
    seen = set[tuple[str, ...]]()
    for node in nodes:
        for meaning in _MEANINGS if node.head.kind is Syntax.NAME or node.sub else ():
            if (key := key_of(node.tokens)) not in seen and (pieces := meaning(node, nodes)):
                seen.add(key)
                power = node.superscript if node.kind is Syntax.NAME else None
                left = [node.source.tokens[i] for i in node.part if i not in (power or ())]
                right = edits.from_pieces(
                    *(p if isinstance(p, str) else tokens_of(p) for p in pieces)
                )
                usual = Premise(detached(left), detached(right.tokens))
                is_own = key_of(node.head.tokens) in own or "own" in usage.of(node.head.text)
                yield usual._replace(condition=usual.text) if is_own else usual


def _head(premise: Premise) -> Key:
    return key_of(takewhile(lambda text: text not in BRACKETS, (t.text for t in premise.left)))


def _densities_of_laws(nodes: Sequence[Node], premises: Sequence[Premise]) -> Iterator[Premise]:
    r"""After `X \sim \mathcal{N}(m, S)`, `f_X(x)` and `p(x)` are that law's density."""
    laws = [premise for premise in premises if premise.sign == r"\sim"]
    heads = {node.word for node in nodes if is_density(node)}
    for node, law in product(filter(is_density, nodes), laws):
        point, variable = node.content, key_of(token.text for token in law.left)
        texts = [token.text for token in law.right]
        is_own = variable in (script(node.head, node.head.sub), key_of(point.tokens))
        if (
            is_own
            and point.kind is not Syntax.LIST
            and texts[1:2] == ["("]
            and "|" not in key_of(texts)
        ):
            right = edits.from_pieces(law.right[:2], tokens_of(point), ";", law.right[2:])
            found = law._replace(left=tokens_of(node), right=detached(right.tokens), sign="=")
            is_sure = len(heads) == 1 and node.word != "q"  # or it may be the law of another
            yield found if is_sure else found._replace(condition=found.text)


def _variables(density: Node) -> list[Node]:
    items = density.content.split(r"\mid", ";")[0].split(",")
    return items if all(item.kind is Syntax.NAME for item in items) else []


def _integral(density: Node, *body: str | Node) -> Pieces | None:
    """The mean of the body under the density."""
    if not (variables := _variables(density)):
        return None
    ends = (piece for variable in variables for piece in (r"\, \mathrm{d}", variable))
    return [*[r"\int "] * len(variables), density, r"\cdot (", *body, ")", *ends]


def _called(name: Node, nodes: Sequence[Node]) -> Node | None:
    """The density that is written here, or that goes by this name elsewhere in the link."""
    if name.argument or name.kind is not Syntax.NAME:
        return name if name.argument and name.argument.is_bracket else None
    calls = (n for n in nodes if is_density(n) and key_of(n.head.tokens) == key_of(name.tokens))
    return next(calls, None)


def _sample_mean(node: Node, nodes: Sequence[Node]) -> Pieces | None:
    if node.kind is not Syntax.NAME or not node.text.startswith(r"\bar{") or node.sub:
        return None
    letter = node.text[5:-1]
    for total in (n for n in nodes if n.text == r"\sum" and n.sup and n.kind is Syntax.OPERATOR):
        index, *start = script(total, total.sub) or ("",)
        members = (n for n in total.walk() if n.text == letter and script(n, n.sub) == (index,))
        if start == ["=", "1"] and total.sup and any(members):
            last = parse(total.source, total.sup)
            return [r"\frac{1}{", last, rf"}} \sum_{{{index}=1}}^{{", last, f"}} {letter}_{index}"]
    return None


def _group_size(node: Node, nodes: Sequence[Node]) -> Pieces | None:
    """The end of a ragged range is the number of its terms."""
    totals = (n for n in nodes if n.text == r"\sum" and n.sub and n.sup and node.sub)
    total = next((n for n in totals if script(n, n.sup) == key_of(node.tokens)), None)
    if total is None or script(total, total.sub)[1:] != ("=", "1"):
        return None
    return [rf"\sum_{{{script(total, total.sub)[0]}=1}}^{{", node, "} 1"]


def _logistic(node: Node, _: Sequence[Node]) -> Pieces | None:
    is_sigmoid = node.argument and node.head.tokens == [r"\sigma"]
    return [r"\frac{1}{1 + \exp(-(", node.content, "))}"] if is_sigmoid else None


def _logit(node: Node, _: Sequence[Node]) -> Pieces | None:
    is_logit = node.argument and key_of(node.head.tokens) == (r"\sigma", "^", "{", "-", "1", "}")
    return [r"\log \frac{", node.content, "}{1 - (", node.content, ")}"] if is_logit else None


def _inverse(node: Node, _: Sequence[Node]) -> Pieces | None:
    """A function of its own inverse."""
    if not node.argument or not node.content.argument:
        return None
    plain, inverse = sorted((node.head, node.content.head), key=lambda head: bool(head.sup))
    is_inverse = script(inverse, inverse.sup) == ("-", "1")
    is_undone = is_inverse and key_of(unraised(inverse)) == key_of(plain.tokens)
    return [node.content.content] if is_undone else None


def _distribution(node: Node, nodes: Sequence[Node]) -> Pieces | None:
    r"""`F_X(t)` and `f_X(t)`, in a link that has the probability of such an event."""
    sign = {"F": r"\le", "f": "="}.get(node.word) if node.argument and not node.head.sup else None
    if not sign or not node.head.sub or node.content.kind is Syntax.LIST:
        return None
    events = (n for n in nodes if is_density(n) and n.content.signs == [sign])
    name = script(node.head, node.head.sub)
    event = next((n for n in events if key_of(n.content.inside.tokens) == name), None)
    return (
        [event.head, "(", event.content.inside, f" {sign} ", node.content, ")"] if event else None
    )


def _divergence(node: Node, nodes: Sequence[Node]) -> Pieces | None:
    is_named = "KL" in "".join(key_of(node.head.tokens))
    sides = node.content.split(r"\|", r"\mid", ",") if node.argument and is_named else []
    p, q = (_called(side, nodes) for side in sides) if len(sides) == 2 else (None, None)
    return _integral(p, r"\log \frac{", p, "}{", q, "}") if p and q else None


def _entropy(node: Node, nodes: Sequence[Node]) -> Pieces | None:
    if not node.argument or node.word not in ("H", "h", r"\mathbb{H}", r"\mathcal{H}"):
        return None
    inside = node.content
    names = tuple(text.lower() for text in key_of(inside.tokens))
    of_names = (n for n in nodes if is_density(n) and key_of(n.content.tokens) == names)
    if not (p := _called(inside, nodes) or next(of_names, None)):
        return None
    joint: Node | None = p
    if "|" in names and not inside.argument:  # a conditional entropy is a mean too
        letters = {*names} - {"|"} | {","}
        joints = (n for n in nodes if is_density(n) and {*key_of(n.content.tokens)} == letters)
        joint = next(joints, None)
    logarithm = next((n.head for n in nodes if n.argument and n.word in ("log", "ln")), r"\log")
    mean = _integral(joint, logarithm, " ", p) if joint else None
    return mean and ["-", *mean]


def _mean(node: Node, nodes: Sequence[Node]) -> Pieces | None:
    r"""`\mathbb{E}_{q(z)}[f]`, in a link that also writes such a mean out."""
    is_angled = node.kind is Syntax.SCRIPTS and node.inside.is_group(r"\langle") and not node.sup
    if not (is_angled or (node.argument and MOMENTS.get(node.word) == "E")) or not node.head.sub:
        return None
    if not any(
        n.kind is Syntax.INTEGRAL or n.text == r"\sum" or _divergence(n, nodes) for n in nodes
    ):
        return None
    law = parse(node.source, node.source.split(node.head.sub, r"\sim")[-1])
    written = key_of(law.tokens)
    calls = (
        n for n in nodes if is_density(n) and written in (key_of(n.tokens), key_of(n.head.tokens))
    )
    body = node.inside.inside if is_angled else node.content
    drawn = script(node.head, node.source.split(node.head.sub, r"\sim")[0])
    letters = drawn if drawn != written else key_of(body.tokens)
    is_named = law.kind is not Syntax.NAME and drawn == written
    fitting = (n for n in calls if is_named or any(v.text in letters for v in _variables(n)))
    density = next(fitting, None)
    return _integral(density, body) if density else None


_MEANINGS: tuple[Meaning, ...] = (
    _sample_mean,
    _group_size,
    _logistic,
    _logit,
    _inverse,
    _distribution,
    _divergence,
    _entropy,
    _mean,
)
