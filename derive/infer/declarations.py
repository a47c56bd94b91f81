"""The `given` lines that a statement lacks, inferred from how it uses its names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from derive.claim import Question
from derive.infer import laws, survey
from derive.infer.atoms import Transparent
from derive.infer.binding import bound_by
from derive.infer.lowering import Depth
from derive.infer.means import NothingRandom, averaged
from derive.infer.mentions import Mention, mentions
from derive.infer.origins import Line, in_words, origin_of, reals
from derive.infer.ranks import fittings
from derive.infer.shaping import Clash, Shaping
from derive.infer.spelling import is_label, printed, script, stem, unraised
from derive.infer.terms import TermLowering
from derive.infer.usage import Usage
from derive.read.errors import ReadError
from derive.read.names.built_in import MOMENTS
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.tokens.source import scan
from derive.read.tokens.spelling import is_letter
from derive.results import Basis, Origin
from derive.tree import SCALAR, Expr, Op, Property, Shape, build, walk

_ALIKE = ("=", ":=", r"\approx", r"\propto", r"\ne", r"\le", "<", r"\ge", ">", r"\succ", r"\succeq")
_NO_VALUES = (Syntax.SIGN, Syntax.EMPTY, Syntax.WORDS, Syntax.UNREADABLE)
_SENTENCES = (Syntax.LIST, Syntax.LOGIC, Syntax.QUALIFIED, Syntax.DESCRIBED)


def missing_lines(question: Question, usage: Usage | None = None) -> list[Line]:
    """With no document to show otherwise, a capital letter is a matrix wherever one fits."""
    trees = [parse(scan(text, question.macros)) for text in (question.check, *question.given)]
    said = [fact for tree in trees for fact in survey.stated(tree)]
    if usage is None:
        spelling = survey.spelling_of(trees)
        made = (survey.with_calls(tree, spelling) for tree in trees)
        usage = replace(survey.gathered(spelling, made, said), has_arrays=True)
    else:
        usage = replace(usage, facts=(*usage.facts, *said))
    trees = [survey.with_calls(tree, usage) for tree in trees]
    declared = {name for tree in trees[1:] for name in _subjects(tree)}
    bodies = [trees[0], *(tree for tree in trees[1:] if r"\in" not in tree.source.texts)]
    found = [each for tree in bodies for each in mentions(tree, usage, _parameters(tree))]
    return list(_Declaring(bodies, found, usage).lines(declared))


def _subjects(line: Node) -> Iterator[str]:
    """The names that a `given` line declares or defines."""
    source = line.source
    signs = source.find(source.whole, (r"\in", r"\sim", ":=", ":", r"\mathrm{density}"))
    heads = source.outer(range(signs[0])) if signs else ()
    return (source.texts[i] for i in heads if source.texts[i - 1] not in ("_", "^"))


def _parameters(line: Node) -> dict[str, Node]:
    """The arguments of a function that the line defines, and the letters after its `for`."""
    body = line.inside if line.kind is Syntax.QUALIFIED else line
    letters = line.children[1].tokens[:1] if body is not line and r"\dots" in line.tokens else []
    if body.signs == [":="] and body.inside.argument:
        letters += body.inside.argument.tokens
    return dict.fromkeys(filter(is_letter, letters), line)


class _Declaring:
    def __init__(self, trees: Sequence[Node], found: Sequence[Mention], usage: Usage) -> None:
        self.found, self.usage = found, usage
        self.low = TermLowering(trees[0], usage, Depth.LITERAL)
        self.shaping = self._fitted(trees)
        self.nodes = [node for tree in trees for node in tree.walk()]
        self.summed = {letter for n in self.nodes if n.text == r"\sum" for letter in bound_by(n)}
        self.atoms = [a for a in self.low.atoms.by_name.values() if a.stem and not a.is_hidden]

    def _fitted(self, trees: Sequence[Node]) -> Shaping:
        """Shapes that fit the whole, or else its members, or else each name by itself."""
        names = [value for each in self.found for value in self._values(each.node.head)]
        parts = [part for tree in trees for part in self._parts(tree)]
        members = [
            arg for part in parts for arg in (part.args if part.op is Op.RELATION else [part])
        ]
        for statement in (parts, members, members[:1], []):
            known = self._stems(build.group(*statement))
            whole = build.group(*statement, *(n for n in names if not self._stems(n) & known))
            with suppress(Clash, NothingRandom, ReadError):
                return next(fittings(averaged(self.low, whole), self.low.atoms, self.usage))[1]
        return Shaping(self.low.atoms, {}, self.usage)

    def _stems(self, value: Expr) -> set[str]:
        return {self.low.atoms.by_name[n.name].stem for n in walk(value) if self.low.is_atom(n)}

    def _values(self, node: Node) -> list[Expr]:
        is_called = any(each.node.head is node is not each.node for each in self.found)
        try:
            return [] if node.kind in _NO_VALUES or is_called else [self.low.value(node)]
        except (Transparent, ReadError):
            return []

    def _parts(self, node: Node) -> Iterator[Expr]:
        """Its members, tied where they have one shape, and what its unread parts hold."""
        if normals := [each for each in node.split(r"\|") if laws.is_bare_normal(each)]:
            # Two laws in a divergence are of one variable, which has the shape of a mean.
            point = next((n.content.inside for n in normals if n.content.inside.text != "0"), None)
            found = (laws.of_draw(self.low, point or n.content.inside, n) for n in normals)
            yield from filter(None, found)
        if node.kind in _SENTENCES:
            yield from (part for child in node.children for part in self._parts(child))
            return
        if node.signs == [r"\sim"] and (density := laws.of_draw(self.low, *node.children)):
            yield density
            return
        members = node.children if node.kind is Syntax.RELATION else (node,)
        values = [self._values(member) for member in members]
        for sign, (left, right) in zip(node.signs, pairwise(values), strict=False):
            if sign in _ALIKE and left and right:
                yield Expr(Op.RELATION, (*left, *right), name="=")
        for value in (value for each in values for value in each):
            yield value
            for atom in [
                self.low.atoms.by_name[n.name] for n in walk(value) if self.low.is_atom(n)
            ]:
                is_unread = atom.node and atom.node.kind is not Syntax.NAME and not atom.arity
                if is_unread and atom.node and atom.node.children:
                    yield from self._parts((atom.node.argument or atom.node.inside).unbracketed)

    def lines(self, declared: set[str]) -> Iterator[Line]:
        groups: dict[str, list[Mention]] = {}
        for each in self.found:
            if each.node.head.text not in declared:
                groups.setdefault(self._identity(each), []).append(each)
        sizes = {letter for shape in self.shaping.shapes.values() for letter in shape.letters}
        for name, group in groups.items():
            if name not in sizes and not self._is_entry(group[0].node, groups):
                yield self._line(group)
        densities = dict.fromkeys(e.density for e in self.found if e.density not in {"", *declared})
        for density in densities:
            yield Line(rf"{self._density(density)} \text{{ density}}", Origin(Basis.CONVENTION))

    def _density(self, name: str) -> str:
        """The one form in which it is written, or else the joint density of all its variables."""
        calls = (n for n in self.nodes if n.argument and printed(n.head.tokens) == name)
        forms = {printed(call.tokens): call.content.split(r"\mid", ",") for call in calls}
        names = [*dict.fromkeys(_name(e.node) for e in self.found if e.density == name)]
        whole = (form for form, items in forms.items() if [*map(_name, items)] == names)
        joint = f"{name}({', '.join(names)})"
        return next(whole, joint) if len(forms) == 1 else joint

    @property
    def _means_are_under_densities(self) -> bool:
        """Such a mean runs over its density's variables alone."""
        means = (node for node in self.nodes if node.argument and node.word in MOMENTS)
        return any(each.density for each in self.found) and all(mean.head.sub for mean in means)

    def _identity(self, mention: Mention) -> str:
        """All the members of a family go by their letter."""
        head = mention.node.head
        kin = (each for each in self.found if each.node.head.text == head.text and _indices(each))
        is_member = bool(head.sub or is_label(head)) and any(kin)
        return f"{head.text}_" if is_member else _name(head, primes=not mention.node.argument)

    def _is_entry(self, node: Node, groups: dict[str, list[Mention]]) -> bool:
        whole = groups.get(node.text) if node.sub else None
        return (
            bool(whole)
            and not self._shape(node.text).is_scalar
            and self._shape(stem(node)).is_scalar
        )

    def _shape(self, name: str) -> Shape:
        shapes = (self.shaping.shapes.get(atom.name) for atom in self.atoms if atom.stem == name)
        return next((self.shaping.sizing.shape(shape) for shape in shapes if shape), SCALAR)

    def _line(self, group: Sequence[Mention]) -> Line:
        member = max(group, key=lambda each: (len(_indices(each)), -len(each.node.head.part)))
        node, name = member.node, stem(member.node)
        shape, known = self._shape(name), self.usage.of(name)
        atoms = [atom for atom in self.atoms if atom.stem == name]
        is_random = any(atom.is_random for atom in atoms) and not self._means_are_under_densities
        is_discrete = any(each.density for each in group) and node.text in self.summed
        is_count = any(each.is_count for each in group) or any(
            a.is_count or a.name in self.shaping.exponents for a in atoms
        )
        if node.argument:
            given = next(filter(None, (self.shaping.arguments.get(a.name) for a in atoms)), [])
            items = node.argument.unbraced.inside.split(",", ";")
            shapes = [self.shaping.sizing.shape(e.shape) for e in given] or [SCALAR] * len(items)
            domain = r" \times ".join(map(reals, shapes))
            text = rf"{_name(node.head, primes=False)} : {domain} \to {reals(shape)}"
        else:
            words = {*Property} & known.keys() if shape.is_square and not shape.is_scalar else set()
            is_whole, is_positive = is_count or is_discrete, "positive" in known
            space = r"\mathbb{N}" if is_whole else reals(shape, is_positive=is_positive)
            text = rf"{_name(node)} \in {space}{in_words([*words, *['random'] * is_random])}"
        is_forced = is_random or is_count or bool(node.argument) or not shape.is_scalar
        return Line(text + self._ranges(member, group), origin_of(name, self.usage, is_forced))

    def _ranges(self, member: Mention, group: Sequence[Mention]) -> str:
        """Those of the sums over its indices, widened to the neighbours that are used."""
        texts = {"".join(script(each.node.head, each.node.head.sub)) for each in group}
        ranges = []
        for letter in _indices(member):
            operator = member.bound[letter]
            below = script(operator, operator.sub)
            first = printed(below[below.index("=") + 1 :]) if "=" in below else "1"
            last = printed(operator.source.at(operator.sup)) if operator.sup else "N"
            first = "1" if any(map(is_letter, below[2:])) else first
            if first.isdigit():
                lowest = int(first) - any(text.endswith("-1") for text in texts)
                first = str(min([lowest, *(int(text) for text in texts if text.isdigit())]))
            outer = member.bound.get(last)
            last = printed(outer.source.at(outer.sup)) if outer and outer.sup else last
            last += "+1" * any(text.endswith("+1") for text in texts)
            ranges.append(rf"{letter} = {first}, \dots, {last}")
        return rf" \text{{ for }} {', '.join(ranges)}" if ranges else ""


def _indices(mention: Mention) -> list[str]:
    """The running letters in its scripts."""
    head = mention.node.head
    texts = script(head, head.sub) + (script(head, head.sup) if is_label(head) else ())
    running = (text for text in dict.fromkeys(texts) if text in mention.bound)
    return [text for text in running if mention.bound[text].text in (r"\sum", r"\prod")]


def _name(node: Node, *, primes: bool = True) -> str:
    tokens = node.tokens if is_label(node) else unraised(node)
    return printed(text for text in tokens if primes or text != "'")
