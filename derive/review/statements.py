"""A paper's statements in order, each step with all that it may draw on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from derive.infer import survey
from derive.infer.model import RELATIONS
from derive.infer.spelling import Key, key_of
from derive.paper import Equation, Paper, Passage
from derive.read.errors import ReadError
from derive.read.syntax.nodes import Node, Syntax
from derive.results import Basis, Cause, Role
from derive.review import prose, solving
from derive.review.constancy import variables_of
from derive.review.cues import Cue, cues, sentence_start
from derive.review.descriptions import Descriptions, place
from derive.review.ledger import Entry, Ledger
from derive.review.prose import Inline, Mark, tree_of
from derive.review.restrictions import Sentence, qualifying_words, restriction
from derive.review.roles import UPDATES, conditions, is_claimed, purpose, relations
from derive.review.step import Premise, Step, tokens_of

_LEAD_IN = 300  # characters before a display, in which a reference may be to its premise
_DIRECTIVE = "a directive"
_UNSURE = Cue.GOAL | Cue.LOOSE  # an equation after such words may not hold as it stands


@dataclass
class Statement:
    equation: Equation
    id: str
    line: int
    text: str
    offsets: Sequence[int] = ()  # of its characters in the file
    role: Role = Role.STEP
    is_theorem: bool = False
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
    cue: Cue
    cases: Sequence[Premise]  # the conditions beside it, and the relations of its sentence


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
        self.cue, self.lead_in = Cue.NONE, ""  # of the words before the display at hand
        self.cases: list[Premise] = []  # the relations among those words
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
        inlines = self.names.inlines[id(part)]
        events: list[tuple[int, Mark | Inline]] = [*prose.marks(part)]
        events += [(inline.start, inline) for inline in inlines]
        last_sentence, self.cases = sentence_start(part, len(part.text.rstrip())), []
        for start, found in sorted(events, key=lambda event: event[0]):
            if isinstance(found, Mark):
                if found in (Mark.THEOREM, Mark.PROVED):
                    self._settle_goals(is_proved=not self.is_goal)
                self.is_goal = found is Mark.THEOREM
                continue
            for name in prose.introduced(part, found):
                self.ledger.supersede(name)
            cue = cues(part, start)
            for relation, is_restricted in relations(found.tree):
                if start >= last_sentence and Cue.GOAL not in cue:
                    self.cases += _as_case(relation, is_sure=not part.text.rstrip().endswith("."))
                is_value = relation.signs == ["="] and len(relation.children[1].part) < 4
                is_aside = is_restricted or (is_value and Cue.CASE in cue)
                if not is_aside and (not self.is_goal or Cue.GIVEN in cue):
                    around = prose.sentence(part, inlines, start, found.end)
                    bounds, is_sure = restriction(relation.inside, found.tree, around)
                    is_sure = self.is_goal or (is_sure and not cue & (Cue.CASE | _UNSURE))
                    self.ledger.enter(relation, place(part, start), bounds, is_sure=is_sure)
        self.cue, self.lead_in = cues(part, len(part.text.rstrip())), part.text[-_LEAD_IN:]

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

    def _settle_goals(self, *, is_proved: bool = True) -> None:
        """A theorem is the goal of the proof below it, never its premise."""
        goals, self.goals = self.goals, []
        for said in goals:
            self._classify(said._replace(cue=Cue.DERIVED), None)
        for said in goals:
            self.ledger.enter(said.relation, said.statement.place, is_sure=is_proved)

    def _of_equation(self, equation: Equation, position: int) -> Iterator[Statement]:
        tree = self.names.trees[id(equation)]
        found = [] if isinstance(tree, ReadError) or equation.error else list(relations(tree))
        if not found:
            fault = equation.error or (tree.message if isinstance(tree, ReadError) else "")
            cause = Cause.UNREAD if fault else Cause.NO_RELATION
            statement = Statement(equation, equation.id, equation.lines[0], equation.text)
            statement.cause, statement.reason = cause, fault or "It states no relation."
            yield statement
            # One that starts with a sign may go on with a sum above.
            member = tree if isinstance(tree, Node) and tree.kind is not Syntax.LIST else None
            self.last = None if member and member.tokens[:1] in (["+"], ["-"]) else member
            self.above = None
        beside = conditions(tree) if isinstance(tree, Node) else []
        cases = [*(case for each in beside for case in _as_case(each)), *self.cases]
        around = self._sentence_of(position)
        for number, (relation, is_restricted) in enumerate(found, 1):
            name, span = equation.id + f"#{number}" * (number > 1), slice(*relation.span)
            line = equation.line_at(span.start)
            statement = Statement(equation, name, line, equation.text[span], equation.offsets[span])
            yield statement
            assert isinstance(tree, Node)
            cue = self.cue | Cue.LOOSE if qualifying_words(tree) else self.cue
            said = _Said(statement, relation, position, cue, cases)
            for label in (*equation.labels, *equation.tags):
                self.labelled.setdefault(label, []).append(statement.place)
            if is_goal := self.is_goal and Cue.GIVEN not in self.cue and relation.signs[0] == "=":
                statement.is_theorem = True
                self.goals.append(said)
            else:
                self._classify(said, self.last)
                if not is_restricted or number == len(found):
                    is_case = is_restricted and (bool(beside) or r"\lor" in relation.source.texts)
                    is_case &= not self.ledger.called(relation.inside).argument
                    bounds, is_sure = restriction(relation.inside, tree, around)
                    is_sure &= not (self.cue & _UNSURE or is_case or "?" in statement.text)
                    self.ledger.enter(relation, statement.place, bounds, is_sure=is_sure)
            self.last, self.above = relation.children[-1], None if is_goal else said
        if not beside:
            self.cue |= Cue.DERIVED  # with no words between, the next row goes on from this one

    def _sentence_of(self, position: int) -> Sentence:
        """The one that leads up to a display, and goes on after it."""
        formulas, rest = list[tuple[str, Node]](), ""
        for number in range(max(position - 1, 0), min(position + 2, len(self.names.passages))):
            if isinstance(part := self.names.passages[number], Equation):
                continue
            text, inlines = part.text.rstrip(), self.names.inlines[id(part)]
            if number < position and not text.endswith("."):
                formulas += prose.sentence(part, inlines, len(text), len(text)).formulas
            elif number > position and text.lstrip(", \n")[:1].islower():
                following, rest = prose.sentence(part, inlines, 0, 0)
                formulas += following
        return Sentence(formulas, rest)

    def _classify(self, said: _Said, last: Node | None) -> None:
        statement, relation, position, cue, cases = said
        equation, left = statement.equation, self.ledger.called(relation.inside)
        self.variables = variables_of(left) if left.part else self.variables
        row = self.above and solving.hypothesis(
            self.above.relation,
            relation,
            is_sure=Cue.GOAL not in self.above.cue,
            is_stationary=Cue.STATIONARY in cue | self.above.cue,
        )
        is_restated = bool(left.part) and self.ledger.has_subject(left)
        is_new = self.names.usage.is_named(left) and not is_restated
        found = purpose(relation, left, is_new=is_new, sets_up=Cue.GIVEN in cue, has_row=bool(row))
        if self.above and self.above.statement.equation.display == equation.display:
            cue |= Cue.NONE if self.above.cases else Cue.DERIVED  # whatever words are between rows
        is_exact = is_claimed(relation, cue, is_restated=is_restated)
        is_replaced = not is_exact and cue & (Cue.ANOTHER | Cue.CASE)
        if is_restated and (is_replaced or relation.signs[0] in UPDATES):
            self.ledger.supersede(left)
        statement.role = found.role
        lines = [tree_of(line, equation.macros) for line in equation.given]
        given = [tree for tree in lines if isinstance(tree, Node)]
        declared = [fact for line in given for fact in survey.declared(line)]
        odd = self.names.misfits.of(survey.with_calls(relation, self.names.usage), declared)
        misfits = tuple(m for m in odd if not (m.is_habit and Cue.CONSTRAINT in cue))
        if equation.skipped or not (found.is_checked or (found.defines and misfits)):
            return
        continues = tokens_of(last) if last and not left.part else ()
        words = {*relation.tokens, *(token.text for token in continues)}
        entries = self._premises(said, words, given)
        words.update(token.text for entry in entries for token in entry.premise.right)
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
            cases=tuple(case._replace(number=len(entries) + 1) for case in cases),
            is_claimed=is_exact,
            defines=found.defines,
            variables=tuple(key_of(name.tokens) for name in wrt) or self.variables,
            strays=self.names.strays(relation),
            may_rename=Cue.ALIKE in cue,
            misfits=misfits,
            transpose=self.names.transpose,
        )
        places |= dict.fromkeys((fact.stem for fact in declared), _DIRECTIVE)
        stated = [*(e.place for e in entries), self.above.statement.place if self.above else ""]
        stated.append(statement.place)
        statement.places = {(Basis.STATED, stem): where for stem, where in places.items()}
        statement.places |= {(Basis.EQUATION, str(n)): where for n, where in enumerate(stated)}

    def _premises(self, said: _Said, words: set[str], given: Sequence[Node]) -> list[Entry]:
        """Those of its directives, in place of the paper's own on the same names."""
        statement, relation, *_ = said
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


def _as_case(relation: Node, *, is_sure: bool = True) -> Iterator[Premise]:
    if len(relation.marks) == 1 and relation.signs[0] in RELATIONS and relation.inside.part:
        left, right = map(tokens_of, relation.children)
        case = Premise(left, right, relation.signs[0])
        yield case if is_sure else case._replace(condition=case.text)
