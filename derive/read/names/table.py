"""The table of declared names, drawn up from the heads of the lines."""

from __future__ import annotations

from derive.read.errors import ReadError
from derive.read.names.entries import Entry, Form, Kind, Line, Pattern
from derive.read.names.lines import dimension_places, family_of, index_keys, sized_names
from derive.read.syntax import ranges
from derive.read.syntax.ranges import split_qualifier
from derive.read.syntax.written import Key, Written
from derive.read.tokens.cursor import Cursor
from derive.read.tokens.spelling import is_letter, word_of
from derive.tree import SCALAR

_KINDS = {
    Form.FINITE: Kind.SET,
    Form.SET: Kind.VARIABLE,
    Form.LAW: Kind.VARIABLE,
    Form.FUNCTION: Kind.FUNCTION,
    Form.DEFINITION: Kind.DEFINITION,
    Form.DENSITY: Kind.DENSITY,
}


class Table:
    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self.plain: dict[Key, Entry] = {}
        self.patterns: dict[Pattern, Entry] = {}
        self.bases: dict[str, list[Entry]] = {}
        named = [line for line in lines if line.form is not Form.ASSUMPTION]
        calls: dict[Key, list[Line]] = {}
        for line in named:
            if line.call is not None:
                calls.setdefault(line.head.key._replace(sub=""), []).append(line)
        found = {line for kin in calls.values() for line in _densities(kin)}
        densities = [line for line in named if line in found]
        others = [line for line in named if line not in found]
        for line in sorted(others, key=lambda line: (line.tail is None, line.form != Form.LAW)):
            self._declare(line)
        for line in lines:
            self._declare_dimensions(line)
        for line in densities:
            self.add(Kind.DENSITY, line, self.density_key(line))
        for entry in self.patterns.values():
            self.name_family(entry)
        self.entries = [*self.plain.values(), *self.patterns.values()]
        for entry in self.entries:
            entry.lines.sort(key=lambda line: (line.form, line.tail is not None))
        self.by_name = {entry.name: entry for entry in self.entries}
        self.has_sets = any(entry.kind is Kind.SET for entry in self.entries)
        self.has_long_names = any(" " in base or word_of(base) for base in self.bases)

    def exact(self, key: Key) -> Entry | None:
        return self.plain.get(key)

    def families(self, base: str) -> list[Entry]:
        return [entry for entry in self.bases.get(base, ()) if entry.pattern]

    def is_called(self, base: str) -> bool:
        return any(entry.takes_arguments for entry in self.bases.get(base, ()))

    def name_family(self, entry: Entry) -> None:
        assert entry.pattern
        stem = entry.pattern.stem
        others = [other for other in self.bases[entry.key.base] if other is not entry]
        is_shared = any(stem == (o.pattern.stem if o.pattern else o.name) for o in others)
        entry.name = entry.pattern.template if is_shared else stem

    def _declare(self, line: Line) -> None:
        keys, kind = index_keys(line), _KINDS[line.form]
        if not keys:
            if family := self._family_with(line):
                family.lines.append(line)
            else:
                self.add(kind, line, line.head.key)
            return
        found = family_of(line.head, keys)
        if not found or set(found[1]) != set(keys):
            name = line.source.quote(line.head.part)
            message = f"`{name}` must carry each index of its `for`, as in `x_t` or `x^{{(i)}}`."
            raise line.source.error(line.head.part, message)
        if line.form is Form.SET and found[0] not in self.patterns and self._is_array(line.head):
            _assume(line)  # it speaks of the entries of a declared vector
        else:
            self.add(kind, line, line.head.key, found[0])

    def _is_array(self, head: Written) -> bool:
        return any(
            other.form is Form.SET
            and other.head.key == Key(head.base)
            and "^" in other.source.at(other.body)
            and "^" not in head.source.texts
            for other in self.lines
        )

    def add(self, kind: Kind, line: Line, key: Key, pattern: Pattern | None = None) -> Entry:
        entry = self.patterns.get(pattern) if pattern else self.plain.get(key)
        if entry is None:
            name = line.head.latex if key == line.head.key else line.head._replace(sub=None).latex
            entry = self.register(Entry(kind, key, name, pattern))
            if kind is Kind.SET:
                entry.name, entry.shape = f"|{name}|", SCALAR
                entry.integer = entry.natural = True
        elif _defines_what_is_declared([*entry.lines, line]):
            entry.kind = Kind.DEFINITION
        elif entry.kind is not kind or kind in (Kind.DEFINITION, Kind.FUNCTION):
            if any(_text(other) == _text(line) for other in entry.lines):
                return entry
            raise twice(line)
        entry.lines.append(line)
        return entry

    def register(self, entry: Entry) -> Entry:
        if entry.pattern:
            self.patterns[entry.pattern] = entry
        else:
            self.plain[entry.key] = entry
        self.bases.setdefault(entry.key.base, []).append(entry)
        return entry

    def _family_with(self, line: Line) -> Entry | None:
        """The family whose first or other member a line such as `z_1 \\sim …` is about."""
        head = line.head
        for entry in self.families(head.base):
            assert entry.pattern
            label = (head.key.sub if entry.pattern.sub else head.key.sup).strip("()")
            if (
                entry.pattern.member(label) != head.latex
                or not label.isdigit()
                or entry.kind is not Kind.VARIABLE
            ):
                continue
            first = min(map(_first_index, (other for other in entry.lines if other.tail)))
            if line.form is Form.DEFINITION:
                if int(label) >= first:
                    message = "A member of a family cannot be defined. Write `=` in place of `:=`."
                    raise line.source.error(head.part, message)
                continue
            laws = [other for other in entry.lines if other.form is Form.LAW]
            if line.form is Form.LAW:
                is_alike = bool(laws)
            elif laws:
                is_alike = any(other.head.key == head.key for other in laws)
            else:
                is_alike = any(_set(other) == _set(line) for other in entry.lines)
            if int(label) >= first or (int(label) == first - 1 and is_alike):
                return entry
        return None

    def _declare_dimensions(self, line: Line) -> None:
        source = line.source
        tail = split_qualifier(source, line.body)[1] if line.form is Form.ASSUMPTION else line.tail
        clauses = ranges.clauses(Cursor(source), tail) if tail is not None else []
        indices = {source.texts[name.start] for clause in clauses for name in clause.names}
        for written in self.new_letters(sized_names(source, dimension_places(line)), indices):
            self.register(Entry.dimension(written.key, written.latex))

    def new_letters(self, names: list[Written], indices: set[str]) -> list[Written]:
        new = {
            written.key: written
            for written in names
            if written.key not in self.plain
            and written.base not in (*indices, r"\mathbb{N}", r"\mathbb{Z}", r"\mathbb{R}")
            and not (written.sub and (self.families(written.base) or written.key.sub in indices))
        }
        return list(new.values())

    def density_key(self, line: Line) -> Key:
        """A subscript of declared names is an argument, and any other is part of the name."""
        head = line.head
        letters = [text for text in line.source.at(head.sub or range(0)) if text != ","]
        known = self.bases.keys() | {key.base for key in index_keys(line)}
        is_argument = letters and is_letter(letters[0]) and not word_of(letters[0])
        is_argument = is_argument and all(text in known for text in letters if is_letter(text))
        is_label = line.call and set(letters) & set(line.source.at(line.call)) and line.tail is None
        return head.key._replace(sub="") if is_argument and not is_label else head.key


def _defines_what_is_declared(lines: list[Line]) -> bool:
    definitions = [line for line in lines if line.form is Form.DEFINITION]
    if len(definitions) != 1:
        return False
    declaration = Form.SET if definitions[0].call is None else Form.FUNCTION
    return all(line.form is declaration for line in lines if line is not definitions[0])


def _densities(lines: list[Line]) -> list[Line]:
    """Of the lines with arguments for one letter, those whose form shows them to be densities."""
    shown, seen = set[str](), dict[str, list[str]]()
    for line in lines:
        sub, call = line.head.key.sub, line.source.at(line.call or range(0))
        is_another = seen.setdefault(sub, call) != call and line.head.base in ("p", "q")
        if line.form is Form.DENSITY or is_another or {r"\mid", "|", ":", r"\dots"} & set(call):
            shown.add(sub)
    # `p(z)` goes with `p_\theta(x \mid z)`, but `p_1` and `p_2` are apart.
    return [
        line for line in lines if shown & {line.head.key.sub, ""} or (shown and not line.head.sub)
    ]


def _first_index(line: Line) -> int:
    assert line.tail is not None
    clause = ranges.clauses(Cursor(line.source), line.tail)[0]
    texts = [t for t in line.source.at(clause.lower or clause.rest) if t != r"\{"]
    found = family_of(line.head, index_keys(line))
    shift = sum(found[1].values()) if found else 0
    return (int(texts[0]) if texts and texts[0] in set("0123456789") else 1) + shift


def _set(line: Line) -> list[str]:
    return [text for text in line.source.at(line.body) if text not in ("{", "}")]


def _text(line: Line) -> tuple[list[str], ...]:
    return tuple(line.source.at(part or range(0)) for part in (line.call, line.body, line.tail))


def _assume(line: Line) -> None:
    assert line.tail is not None
    if (
        line.body.start != line.head.part.stop + 1
        or line.source.texts[line.head.part.start - 1] == ","
    ):
        raise line.source.error(
            line.head.part, "Give the entries of each vector a line of their own."
        )
    line.form, line.body = Form.ASSUMPTION, range(line.head.part.start, line.tail.stop)


def twice(line: Line, how: str = "") -> ReadError:
    name = line.source.quote(line.head.part)
    message = f"`{name}` is declared twice{how}. Remove one line, or use another name."
    return line.source.error(line.head.part, message)
