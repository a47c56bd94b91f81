"""A paper's statements in order, each step with all that it may draw on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from derive.infer import survey
from derive.infer.spelling import Key, key_of
from derive.paper import Equation, Paper, Passage
from derive.read.errors import ReadError
from derive.read.syntax.nodes import Node, Syntax
from derive.results import Basis, Cause, Role
from derive.review import prose, solving
from derive.review.constancy import variables_of
from derive.review.descriptions import Descriptions, place
from derive.review.ledger import Entry, Ledger
from derive.review.products import lost_transposes
from derive.review.prose import Mark, tree_of
from derive.review.roles import domain, purpose, relations
from derive.review.step import Step, tokens_of

_LEAD_IN = 300  # characters before a display, in which a reference may be to its premise
_DIRECTIVE = "a directive"


@dataclass
class Statement:
    equation: Equation
    id: str
    line: int
    text: str
    offsets: Sequence[int] = ()  # of its characters in the file
    role: Role = Role.STEP
    step: Step | None = None
    cause: Cause | None = None  # why there is no step to check
    reason: str = ""
    # Where each of the step's names was described, and each of its premises stated.
    places: dict[tuple[Basis, str], str] = field(default_factory=dict)

    @property
    def place(self) -> str:
        return f"{self.equation.file.as_posix()}:{self.line}"


class _Said(NamedTuple):
    statement: Statement
    relation: Node
    position: int


def statements(paper: Paper) -> list[Statement]:
    return _Reader(Descriptions(paper)).read()


class _Reader:
    def __init__(self, names: Descriptions) -> None:
        self.names, self.ledger = names, Ledger(names.usage)
        self.last: Node | None = None  # the last member of the statement before
        self.above: _Said | None = None  # that statement, if it is a relation and no goal
        self.variables: tuple[Key, ...] = ()  # of the function that the last chain was about
        self.is_goal = False  # in the statement of a theorem
        self.goals: list[_Said] = []  # which wait for the end of their proof
        self.sets_up, self.lead_in = False, ""  # of the words before the display at hand
        self.labelled: dict[str, list[str]] = {}  # the places of each label's statements

    def read(self) -> list[Statement]:
        found: list[Statement] = []
        for position, part in enumerate(self.names.passages):
            if isinstance(part, Equation):
                self._look_ahead(self.names.passages[position + 1 : position + 3])
                found += self._of_equation(part, position)
            else:
                self._read_prose(part)
        self._settle_goals()
        return found

    def _read_prose(self, part: Passage) -> None:
        cues: list[tuple[int, Mark | Node]] = [*prose.marks(part)]
        cues += [(inline.start, inline.tree) for inline in self.names.inlines[id(part)]]
        for start, found in sorted(cues, key=lambda cue: cue[0]):
            if isinstance(found, Mark):
                if found in (Mark.THEOREM, Mark.PROVED):
                    self._settle_goals()
                self.is_goal = found is Mark.THEOREM
            elif not self.is_goal or prose.sets_up(part, start):
                for relation, is_restricted in relations(found):
                    is_value = relation.signs == ["="] and len(relation.children[1].part) < 4
                    if not (is_restricted or (is_value and prose.is_special_case(part, start))):
                        self.ledger.enter(relation, place(part, start))
        self.sets_up, self.lead_in = prose.sets_up(part, len(part.text)), part.text[-_LEAD_IN:]

    def _look_ahead(self, following: Sequence[Passage]) -> None:
        """A display may be followed by "where …", which says what its names are."""
        if not following or isinstance(words := following[0], Equation):
            return
        length = prose.explanation(words)
        inlines = (inline for inline in self.names.inlines[id(words)] if inline.start < length)
        trees = [(inline.tree, place(words, inline.start)) for inline in inlines]
        for equation in following[1:] if length == len(words.text) else ():
            if isinstance(tree := self.names.trees.get(id(equation)), Node):
                trees.append((tree, place(equation)))
        for tree, where in trees:
            for relation, _ in relations(tree):
                self.ledger.enter(relation, where, is_ahead=True)

    def _settle_goals(self) -> None:
        """A theorem is the goal of the proof below it, never its premise."""
        goals, self.goals, self.sets_up = self.goals, [], False
        for said in goals:
            self._classify(said, None)
        for said in goals:
            self.ledger.enter(said.relation, said.statement.place)

    def _of_equation(self, equation: Equation, position: int) -> Iterator[Statement]:
        tree = self.names.trees[id(equation)]
        found = [] if isinstance(tree, ReadError) or equation.error else list(relations(tree))
        if not found:
            fault = equation.error or (tree.message if isinstance(tree, ReadError) else "")
            cause = Cause.UNREAD if fault else Cause.NO_RELATION
            statement = Statement(equation, equation.id, equation.lines[0], equation.text)
            statement.cause, statement.reason = cause, fault or "It states no relation."
            yield statement
            self.last = tree if isinstance(tree, Node) and tree.kind is not Syntax.LIST else None
            self.above = None
        limits = domain(tree) if isinstance(tree, Node) else ""
        for number, (relation, is_restricted) in enumerate(found, 1):
            name, span = equation.id + f"#{number}" * (number > 1), slice(*relation.span)
            line = equation.line_at(span.start)
            statement = Statement(equation, name, line, equation.text[span], equation.offsets[span])
            yield statement
            said = _Said(statement, relation, position)
            for label in (*equation.labels, *equation.tags):
                self.labelled.setdefault(label, []).append(statement.place)
            if is_goal := self.is_goal and not self.sets_up and relation.signs[0] == "=":
                self.goals.append(said)
            else:
                self._classify(said, self.last)
                if not is_restricted or number == len(found):
                    self.ledger.enter(relation, statement.place, limits)
            self.last, self.above = relation.children[-1], None if is_goal else said

    def _classify(self, said: _Said, last: Node | None) -> None:
        statement, relation, position = said
        equation, left = statement.equation, self.ledger.called(relation.inside)
        self.variables = variables_of(left) if left.part else self.variables
        row = solving.hypothesis(self.above.relation, relation) if self.above else None
        is_new = self.names.usage.is_named(left) and not self.ledger.has_subject(left)
        found = purpose(relation, left, is_new=is_new, sets_up=self.sets_up, has_row=bool(row))
        statement.role = found.role
        untransposed = tuple(lost_transposes(relation, self.names.pairs))
        if equation.skipped or not (found.is_checked or (found.defines and untransposed)):
            return
        continues = tokens_of(last) if last and not left.part else ()
        words = {*relation.tokens, *(token.text for token in continues)}
        lines = [tree_of(line, equation.macros) for line in equation.given]
        given = [tree for tree in lines if isinstance(tree, Node)]
        entries = self._premises(said, words, given)
        words.update(token.text for entry in entries for token in entry.premise.right)
        declared = [fact for line in given for fact in survey.declared(line)]
        usage, places = self.names.at(position, words, declared)
        names = (tree_of(name, equation.macros) for name in equation.wrt)
        wrt = (item for tree in names if isinstance(tree, Node) for item in tree.split(","))
        statement.step = Step(
            equation.text,
            equation.macros,
            relation.part,
            relation.span,
            usage,
            premises=tuple(e.premise._replace(number=n) for n, e in enumerate(entries)),
            continues=continues,
            rows=(row._replace(number=len(entries)),) if row else (),
            defines=found.defines,
            variables=tuple(key_of(name.tokens) for name in wrt) or self.variables,
            strays=self.names.strays(relation),
            untransposed=untransposed,
            transpose=self.names.transpose,
        )
        places |= dict.fromkeys((fact.stem for fact in declared), _DIRECTIVE)
        stated = [*(e.place for e in entries), self.above.statement.place if self.above else ""]
        statement.places = {(Basis.STATED, stem): where for stem, where in places.items()}
        statement.places |= {(Basis.EQUATION, str(n)): where for n, where in enumerate(stated)}

    def _premises(self, said: _Said, words: set[str], given: Sequence[Node]) -> list[Entry]:
        """Those of its directives, in place of the paper's own on the same names."""
        statement, relation, _ = said
        directed = Ledger(self.names.usage)
        for each, _ in (pair for line in given for pair in relations(line)):
            directed.enter(each, _DIRECTIVE)
        first = directed.about(words)
        labels = prose.references(
            " ".join((self.lead_in, statement.text, *statement.equation.reasons))
        )
        cited = [where for label in labels for where in self.labelled.get(label, ())]
        # It may be in the ledger already, as the "where …" of the display above.
        own = {tokens_of(member) for member in relation.children}
        here = {f"{statement.equation.file.as_posix()}:{n}" for n in statement.equation.lines}
        return first + [
            entry
            for entry in self.ledger.about(words, cited)
            if entry.key not in {each.key for each in first}
            and not (entry.place in here and {entry.premise.left, entry.premise.right} <= own)
        ]
