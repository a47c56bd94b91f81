"""A document's statements in order: which define, which assume, and which are steps to check."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from derive.infer import survey
from derive.infer.spelling import TRANSPOSES, key_of, script
from derive.infer.usage import Fact
from derive.paper import Equation, Paper, Passage, Prose
from derive.read.errors import ReadError
from derive.read.names.application import resolved
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.ranges import is_range
from derive.results import Basis, Cause, Role
from derive.review import prose, solving
from derive.review.ledger import Ledger
from derive.review.prose import Mark, tree_of
from derive.review.step import TRANSPOSE, Premise, Step, tokens_of

_ASSUMED = (r"\sim", r"\in", r"\perp", r"\notin", r"\subset", r"\subseteq")
_UPDATES = (r"\leftarrow", r"\gets", r"\longleftarrow", r"\mapsto", r"\eqqcolon")


@dataclass
class Statement:
    equation: Equation
    id: str
    line: int
    text: str
    role: Role = Role.STEP
    step: Step | None = None
    cause: Cause | None = None  # why there is no step to check
    reason: str = ""
    # Where each of the step's names was described, and each of its premises stated.
    places: dict[tuple[Basis, str], str] = field(default_factory=dict)
    offsets: Sequence[int] = ()  # of its characters in the file

    @property
    def place(self) -> str:
        return f"{self.equation.file.as_posix()}:{self.line}"


def statements(paper: Paper) -> list[Statement]:
    return _Reader(paper).read()


def place(passage: Passage, offset: int = 0) -> str:
    return f"{passage.file.as_posix()}:{passage.line_at(offset)}"


def relations(node: Node, is_restricted: bool = False) -> Iterator[tuple[Node, bool]]:
    """The statements of a formula, and whether each is claimed only under a condition."""
    if node.kind is Syntax.RELATION:
        yield node, is_restricted
    elif node.kind is Syntax.QUALIFIED:
        body, tail = node.children
        is_condition = tail.kind is Syntax.RELATION and not is_range(node.source, tail.part)
        yield from relations(body, is_restricted or is_condition)
    elif node.kind in (Syntax.LOGIC, Syntax.LIST, Syntax.DESCRIBED) or node.is_group("{"):
        is_consequence = node.kind is Syntax.LOGIC and node.text != r"\land"
        for child in node.children:
            yield from relations(child, is_restricted or is_consequence)


class _Said(NamedTuple):
    relation: Node
    place: str


class _Reader:
    def __init__(self, paper: Paper) -> None:
        self.parts = [part for part in paper.parts if isinstance(part, Passage)]
        equations = (part for part in self.parts if isinstance(part, Equation))
        self.trees = {id(part): tree_of(part.text, part.macros) for part in equations}
        self.inlines = {id(p): [*prose.inlines(p)] for p in self.parts if isinstance(p, Prose)}
        said = [(fact, where) for part in self.parts for fact, where in self._facts(part)]
        self.stated = {fact.stem: where for fact, where in said}
        trees = [tree for tree in self.trees.values() if isinstance(tree, Node)]
        trees += [inline.tree for each in self.inlines.values() for inline in each]
        self.usage = survey.gathered(survey.spelling_of(trees), trees, (fact for fact, _ in said))
        self.transpose = _usual_transpose(trees)
        self.ledger = Ledger()
        self.last: Node | None = None  # the last member of the statement before
        self.above: _Said | None = None  # that statement, if it is a relation
        self.is_goal = False  # in the statement of a theorem
        self.goals: list[tuple[Statement, _Said]] = []  # which wait for the end of their proof
        self.sets_up = False

    def _facts(self, part: Passage) -> Iterator[tuple[Fact, str]]:
        if isinstance(part, Equation):
            trees = [self.trees[id(part)], *(tree_of(line, part.macros) for line in part.given)]
            for tree in (tree for tree in trees if isinstance(tree, Node)):
                yield from ((fact, place(part)) for fact in survey.stated(tree))
        for inline in self.inlines.get(id(part), ()):
            yield from ((fact, place(part, inline.start)) for fact in prose.facts(part, inline))

    def read(self) -> list[Statement]:
        found: list[Statement] = []
        for position, part in enumerate(self.parts):
            if isinstance(part, Equation):
                self._look_ahead(self.parts[position + 1 : position + 3])
                found += self._of_equation(part)
            else:
                self._read_prose(part)
        self._settle_goals()
        return found

    def _read_prose(self, part: Passage) -> None:
        cues: list[tuple[int, Mark | Node]] = [*prose.marks(part)]
        cues += [(inline.start, inline.tree) for inline in self.inlines[id(part)]]
        for start, found in sorted(cues, key=lambda cue: cue[0]):
            if isinstance(found, Mark):
                if found in (Mark.THEOREM, Mark.PROVED):
                    self._settle_goals()
                self.is_goal = found is Mark.THEOREM
            elif not self.is_goal or prose.sets_up(part, start):
                for relation, is_restricted in relations(found):
                    is_case = relation.signs == ["="] and len(relation.children[1].part) < 4
                    if not (is_restricted or (is_case and prose.is_special_case(part, start))):
                        self._enter(_Said(relation, place(part, start)))
        self.sets_up = prose.sets_up(part, len(part.text))

    def _look_ahead(self, following: Sequence[Passage]) -> None:
        """A display may be followed by "where …", which says what its names are."""
        if not following or isinstance(words := following[0], Equation):
            return
        length = prose.explanation(words)
        inlines = (inline for inline in self.inlines[id(words)] if inline.start < length)
        trees = [(inline.tree, place(words, inline.start)) for inline in inlines]
        for equation in following[1:] if length == len(words.text) else ():
            if isinstance(tree := self.trees.get(id(equation)), Node):
                trees.append((tree, place(equation)))
        for tree, where in trees:
            for relation, _ in relations(tree):
                self._enter(_Said(relation, where), is_ahead=True)

    def _settle_goals(self) -> None:
        """A theorem is the goal of the proof below it, never its premise."""
        goals, self.goals, self.sets_up = self.goals, [], False
        for statement, said in goals:
            self._classify(statement, said.relation, None)
        for _, said in goals:
            self._enter(said)

    def _enter(self, said: _Said, *, is_ahead: bool = False) -> None:
        signs, members = said.relation.signs, said.relation.children
        if signs == [r"\sim"]:
            self.ledger.enter(self._called(members[0]), members[1], said.place, signs[0])
        equal = next((i for i, sign in enumerate(signs) if sign not in ("=", ":=")), len(signs))
        if not equal or said.relation.source.faults:
            return
        first, last = self._called(members[0]), self._called(members[equal])
        for member in dict.fromkeys([members[1], members[equal]]):
            self.ledger.enter(first, member, said.place)
        if last.head.kind is Syntax.NAME or len(last.part) < len(members[equal - 1].part) // 2:
            self.ledger.enter(last, members[equal - 1], said.place)
        if not is_ahead:
            self.ledger.subjects.add(key_of(members[0].tokens))

    def _called(self, member: Node) -> Node:
        try:
            return resolved(member, self.usage)
        except (ReadError, RecursionError):
            return member

    def _of_equation(self, equation: Equation) -> Iterator[Statement]:
        tree = self.trees[id(equation)]
        found = [] if isinstance(tree, ReadError) else list(relations(tree))
        if equation.error or equation.skipped or not found:
            fault = equation.error or (tree.message if isinstance(tree, ReadError) else "")
            statement = Statement(equation, equation.id, equation.lines[0], equation.text)
            statement.cause = Cause.UNREAD if fault else Cause.NO_RELATION
            statement.reason = fault or "It states no relation."
            yield statement
            self.last = tree if isinstance(tree, Node) and tree.kind is not Syntax.LIST else None
            self.above = None
            return
        for number, (relation, is_restricted) in enumerate(found, 1):
            offset, name = relation.span.start, equation.id + f".{number}" * (len(found) > 1)
            typed = equation.text[slice(*relation.span)]
            yield (statement := Statement(equation, name, equation.line_at(offset), typed))
            statement.offsets = equation.offsets[slice(*relation.span)]
            said = _Said(relation, statement.place)
            if is_goal := self.is_goal and not self.sets_up and relation.signs[0] == "=":
                self.goals.append((statement, said))
            else:
                self._classify(statement, relation, self.last)
                if not is_restricted or number == len(found):
                    self._enter(said)
            self.last, self.above = relation.children[-1], None if is_goal else said

    def _classify(self, statement: Statement, relation: Node, last: Node | None) -> None:
        signs, equation = relation.signs, statement.equation
        defines = signs[0] in (":=", *_UPDATES)
        is_new = signs[0] == "=" and self._is_new(self._called(relation.inside))
        is_apart = self.above is None or self.above.relation is relation
        row = (
            None
            if is_apart or not self.above
            else solving.hypothesis(self.above.relation, relation)
        )
        if len(signs) == 1:
            if defines or is_new:
                statement.role = Role.DEFINITION
            elif signs[0] in _ASSUMED or self.sets_up:
                statement.role = Role.ASSUMPTION
            if defines or (is_new and not row) or signs[0] in _ASSUMED:
                return
        continues = tokens_of(last) if last and not relation.inside.part else ()
        words = {*relation.tokens, *(token.text for token in continues)}
        entries = [
            e
            for e in self.ledger.about(words)
            if not _is_of(e.premise, relation, e.place, statement)
        ]
        premises = tuple(e.premise._replace(number=n) for n, e in enumerate(entries))
        words.update(token.text for premise in premises for token in premise.right)
        usage = self.usage.about(words)
        statement.step = Step(
            equation.text,
            equation.macros,
            relation.part,
            relation.span,
            usage,
            premises,
            continues,
            (row._replace(number=len(premises)),) if row else (),
            defines or (is_new and len(signs) > 1),
            self.transpose,
        )
        places = [entry.place for entry in entries] + [self.above.place if self.above else ""]
        stems = {fact.stem for fact in usage.facts if fact.is_stated}
        statement.places = {(Basis.STATED, stem): self.stated[stem] for stem in stems}
        statement.places |= {(Basis.EQUATION, str(n)): at for n, at in enumerate(places)}

    def _is_new(self, left: Node) -> bool:
        """Whether it is a name, or a function of names, that has stood on no left side yet."""
        return self.usage.is_named(left) and key_of(left.tokens) not in self.ledger.subjects


def _usual_transpose(trees: Sequence[Node]) -> str:
    nodes = (node for tree in trees for node in tree.walk() if script(node, node.sup) in TRANSPOSES)
    spellings = Counter(node.source.quote(node.superscript) for node in nodes if node.superscript)
    return next((text for text, _ in spellings.most_common() if "_" not in text), TRANSPOSE)


def _is_of(premise: Premise, relation: Node, where: str, statement: Statement) -> bool:
    """Whether it is the statement itself, entered early as the "where …" of the one above."""
    sides = {tokens_of(member) for member in relation.children}
    is_here = where.rpartition(":")[2] in map(str, statement.equation.lines)
    return is_here and {premise.left, premise.right} <= sides
