"""A document's statements in order: which define, which assume, and which are steps to check."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from derive.infer import survey
from derive.infer.spelling import key_of
from derive.infer.usage import Fact, Usage
from derive.paper import Equation, Paper, Passage, Prose
from derive.read.errors import ReadError
from derive.read.names.application import resolved
from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.parser import parse
from derive.read.syntax.ranges import is_range
from derive.read.tokens.source import scan
from derive.results import Basis, Cause, Role
from derive.review.ledger import Ledger
from derive.review.step import Step, Tokens, detached

_INLINE = re.compile(r"(?<!\\)\$((?:[^$\\]|\\.)+)\$", re.DOTALL)
_NAMED = r"(?:\\begin\s*\{|\*\*|__|^#+ *|\{(?:prf:)?|\\(?:textbf|emph|paragraph)\{|\{\.|\{#)"
_MARKS = re.compile(
    rf"{_NAMED}(?P<goal>theorem|lemma|proposition|corollary|claim|thm|lem|prop)\b"
    rf"|(?:{_NAMED}|[*_])(?:proof|solution)\b|\\end\s*\{{(?:theorem|lemma|proposition|corollary)",
    re.IGNORECASE | re.MULTILINE,
)
_SETS_UP = re.compile(
    r"\b(?:let|assum\w+|suppos\w+|given an?|consider|where|with|defin\w+|denot\w+)\b[^.]{0,200}$",
    re.IGNORECASE,
)
_CONCLUDES = re.compile(r"\b(?:then|thus|hence|therefore)\b[^.]*$", re.IGNORECASE)
_EXPLAINS = re.compile(r"[\s,.]*(?:where|with|in which|here)\b", re.IGNORECASE)
_ASSUMED = (r"\sim", r"\in", r"\perp", r"\notin", r"\subset", r"\subseteq")
_UPDATES = (r"\leftarrow", r"\gets", r"\longleftarrow", r"\mapsto", r"\eqqcolon")
_CONTEXT = 200  # characters on each side of a formula in which words may describe it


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


def statements(paper: Paper) -> list[Statement]:
    return list(_Reader(paper).statements())


def place(passage: Passage, offset: int = 0) -> str:
    return f"{passage.file.as_posix()}:{passage.line_at(offset)}"


def _tree(text: str, macros: str) -> Node | ReadError:
    try:
        return parse(scan(text, macros))
    except ReadError as error:
        return error
    except RecursionError:
        return ReadError("It is nested too deeply.")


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


class _Reader:
    def __init__(self, paper: Paper) -> None:
        self.parts = [part for part in paper.parts if isinstance(part, Passage)]
        self.trees = {id(p): _tree(p.text, p.macros) for p in self.parts if isinstance(p, Equation)}
        self.inlines = {id(p): list(self._inlines(p)) for p in self.parts if isinstance(p, Prose)}
        self.stated: dict[str, str] = {}
        self.usage = self._usage()
        self.ledger = Ledger()
        self.last: Node | None = None  # the last member of the statement before
        self.is_goal = False  # between a theorem's heading and its proof's
        self.sets_up = False

    def _inlines(self, prose: Prose) -> Iterator[tuple[re.Match[str], Node]]:
        for found in _INLINE.finditer(prose.text):
            if isinstance(tree := _tree(found[1], prose.macros), Node) and not tree.source.faults:
                yield found, tree

    def _usage(self) -> Usage:
        trees = [tree for tree in self.trees.values() if isinstance(tree, Node)]
        trees += [tree for each in self.inlines.values() for _, tree in each]
        said = [(fact, where) for part in self.parts for fact, where in self._said(part)]
        self.stated = {fact.stem: where for fact, where in said}
        return survey.gathered(survey.spelling_of(trees), trees, (fact for fact, _ in said))

    def _said(self, part: Passage) -> Iterator[tuple[Fact, str]]:
        if isinstance(part, Equation):
            trees = [self.trees[id(part)], *(_tree(line, part.macros) for line in part.given)]
            for tree in (tree for tree in trees if isinstance(tree, Node)):
                yield from ((fact, place(part)) for fact in survey.stated(tree))
        for found, tree in self.inlines.get(id(part), ()):
            start, end = found.span()
            words = part.text[max(start - _CONTEXT, 0) : start], part.text[end : end + _CONTEXT]
            for fact in (*survey.stated(tree), *survey.described(tree, *words)):
                yield fact, place(part, start)

    def statements(self) -> Iterator[Statement]:
        for position, part in enumerate(self.parts):
            if isinstance(part, Equation):
                self._look_ahead(position)
                yield from self._of_equation(part)
            else:
                self._read_prose(part)

    def _read_prose(self, prose: Passage) -> None:
        marks = [(mark.start(), bool(mark["goal"])) for mark in _MARKS.finditer(prose.text)]
        for found, tree in self.inlines[id(prose)]:
            self.is_goal = next(
                (g for at, g in reversed(marks) if at < found.start()), self.is_goal
            )
            self.sets_up = _sets_up(prose.text[max(found.start() - _CONTEXT, 0) : found.start()])
            self._enter_all(tree, place(prose, found.start()))
        self.is_goal = marks[-1][1] if marks else self.is_goal
        self.sets_up = _sets_up(prose.text[-_CONTEXT:])

    def _look_ahead(self, position: int) -> None:
        """A display may be followed by "where …", which says what its names are."""
        for prose, following in pairwise([*self.parts[position + 1 : position + 3], None]):
            if isinstance(prose, Prose) and _EXPLAINS.match(prose.text):
                sentence = re.split(r"\.\s", prose.text)[0]
                for found, tree in self.inlines[id(prose)]:
                    if found.start() < len(sentence):
                        self._enter_all(tree, place(prose, found.start()), is_definition=True)
                is_open = sentence == prose.text and isinstance(following, Equation)
                if is_open and isinstance(tree_ := self.trees[id(following)], Node):
                    self._enter_all(tree_, place(following), is_definition=True)  # type: ignore[arg-type]
            break

    def _enter_all(self, tree: Node, where: str, *, is_definition: bool = False) -> None:
        for relation, is_restricted in relations(tree):
            if not is_restricted or is_definition:
                self._enter(relation, where, is_definition=is_definition)

    def _enter(self, relation: Node, where: str, *, is_definition: bool = False) -> None:
        """A theorem is the goal of the proof below it, never its premise."""
        signs, members = relation.signs, list(relation.children)
        if self.is_goal and not (is_definition or self.sets_up or signs[0] == ":="):
            return
        equal = next((i for i, sign in enumerate(signs) if sign not in ("=", ":=")), len(signs))
        if not equal or relation.source.faults:
            return
        first, last = self._called(members[0]), self._called(members[equal])
        for member in dict.fromkeys([members[1], members[equal]]):
            self.ledger.enter(first, member, where)
        if last.head.kind is Syntax.NAME:
            self.ledger.enter(last, members[equal - 1], where)

    def _called(self, member: Node) -> Node:
        try:
            return resolved(member, self.usage)
        except (ReadError, RecursionError):
            return member

    def _of_equation(self, equation: Equation) -> Iterator[Statement]:
        tree, text = self.trees[id(equation)], " ".join(equation.text.split())
        found = [] if isinstance(tree, ReadError) else list(relations(tree))
        if equation.error or equation.skipped or not found:
            fault = equation.error or (tree.message if isinstance(tree, ReadError) else "")
            statement = Statement(equation, equation.id, equation.lines[0], text)
            statement.cause = Cause.UNREAD if fault else Cause.NO_RELATION
            statement.reason = fault or "It states no relation."
            yield statement
            self.last = tree if isinstance(tree, Node) and tree.kind is not Syntax.LIST else None
            return
        for number, (relation, is_restricted) in enumerate(found, 1):
            offset, name = relation.span.start, equation.id + f".{number}" * (len(found) > 1)
            typed = equation.text[slice(*relation.span)]
            statement = Statement(equation, name, equation.line_at(offset), typed)
            self._classify(statement, relation, is_restricted)
            yield statement
            if not is_restricted or relation is found[-1][0]:
                self._enter(relation, place(equation, offset))
            self.ledger.subjects.add(key_of(relation.inside.tokens))
            self.last = relation.children[-1]

    def _classify(self, statement: Statement, relation: Node, is_restricted: bool) -> None:
        signs, left = relation.signs, self._called(relation.inside)
        defines = signs[0] in (":=", *_UPDATES) or (signs[0] == "=" and self._is_new(left))
        if len(signs) == 1 and (defines or signs[0] in _ASSUMED):
            statement.role = Role.DEFINITION if defines else Role.ASSUMPTION
            return
        continues: Tokens = ()
        if not left.part and self.last is not None:
            continues = detached(
                self.last.source.tokens[self.last.part.start : self.last.part.stop]
            )
        words = {*relation.tokens, *(token.text for token in continues)}
        entries = self.ledger.about(words)
        premises = tuple(entry.premise for entry in entries)
        words.update(token.text for premise in premises for token in premise.right)
        equation, usage = statement.equation, self.usage.about(words)
        statement.step = Step(
            equation.text,
            equation.macros,
            relation.part,
            relation.span,
            usage,
            premises,
            continues,
            defines,
            is_restricted,
        )
        stems = {fact.stem for fact in usage.facts if fact.is_stated}
        statement.places = {(Basis.STATED, stem): self.stated[stem] for stem in stems}
        statement.places |= {(Basis.EQUATION, str(n)): e.place for n, e in enumerate(entries)}
        if len(signs) == 1 and self.sets_up:
            statement.role = Role.ASSUMPTION

    def _is_new(self, left: Node) -> bool:
        """Whether it is a name, or a function of names, that has stood on no left side yet."""
        head = left.head
        is_name = head.kind is Syntax.NAME and not self.usage.is_operator(head) and head.text != "E"
        return is_name and key_of(left.tokens) not in self.ledger.subjects


def _sets_up(sentence: str) -> bool:
    """Whether the words before a formula introduce it as given, and not as a result."""
    words = _INLINE.sub("", re.sub(r"\]\([^()]*\)", "", sentence))
    return bool(_SETS_UP.search(words)) and not _CONCLUDES.search(words)
