"""Every claim by name: the audited documents', and on demand those of the registry folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from derive.claim import Claim, Document, Question
from derive.files import FileError, load_all
from derive.files.claim_file import nearest
from derive.theorems import PREFIX, THEOREMS, cited

DEFAULT_FOLDER = Path("claims")
WHOLE_FILE = "(file)"  # the id of the one claim that stands for a file that cannot be loaded


class UnknownClaim(LookupError):
    pass


@dataclass(eq=False)
class Entry:
    """A claim in its place among the others."""

    document: Document
    claim: Claim
    uses: list[Entry] = field(default_factory=list, repr=False)

    @property
    def name(self) -> str:
        return f"{self.document.name}:{self.claim.id}"

    @property
    def statement(self) -> Question:
        """What it offers to others: for a slip, its correction."""
        return replace(self.claim.question, check=self.claim.corrected or self.claim.check)

    def reject(self, message: str, culprit: str) -> None:
        if not self.claim.error:
            self.claim = replace(self.claim, error=message, culprit=culprit)


class Registry:
    def __init__(self, loaded: Iterable[Document | FileError], folder: Path | None = None) -> None:
        self._ids: dict[int, dict[str, Entry]] = {}  # by the identity of the document
        self._named: dict[str, list[Document]] = {}  # an audited note may share a name
        self._paths: set[str] = set()
        self._folder: Path | None = folder or DEFAULT_FOLDER  # None once it is loaded
        self.documents, self.entries = self._add(loaded)

    def find(self, name: str, within: Document | None = None) -> Entry:
        """The claim `NAME:id`; `within` a document, an id of its own comes first."""
        if within and (own := self._ids[id(within)].get(name)):
            return own
        prefix, _, id_ = name.partition(":")
        if id_ and id_ not in self._claims_of(prefix, id_):
            self._load_registry(prefix, within)
        if found := self._claims_of(prefix, id_).get(id_):
            return found
        raise UnknownClaim(self._why_not(name, within))

    def _claims_of(self, name: str, id_: str) -> dict[str, Entry]:
        """Of the documents with this name: the first that has the id, or else the last."""
        each = [self._ids[id(document)] for document in self._named.get(name, ())] or [{}]
        return next((claims for claims in each if id_ in claims), each[-1])

    def _why_not(self, name: str, within: Document | None) -> str:
        prefix, _, id_ = name.partition(":")
        claims = self._claims_of(prefix, id_)
        if broken := claims.get(WHOLE_FILE):
            return f"{broken.document.path} cannot be read: {broken.claim.error}"
        if id_ and not claims:
            files = [each for each in self._named if each != prefix]
            hint = nearest(prefix, files) or "; --claims PATH says where to look"
            return f"no file of claims is named '{prefix}'{hint}"
        if within and not id_:
            names = list(self._ids[id(within)])
        else:
            scope = [claims] if claims else self._ids.values()
            names = [entry.name for each in scope for entry in each.values()]
        return f"there is no claim '{name}'{nearest(name, names[:2000])}"

    def ordered(self, wanted: Iterable[Entry]) -> list[Entry]:
        """These claims and all that they use, each after its lemmas. A cycle is an error."""
        done: dict[Entry, None] = {}
        for root in wanted:
            if root in done:
                continue
            trail = {root: iter(self._link(root))}  # a stack: chains of lemmas may be long
            while trail:
                entry = next(reversed(trail))
                used = next(trail[entry], None)
                if used is None:
                    done[trail.popitem()[0]] = None
                elif used in trail:
                    _reject_cycle(list(trail)[list(trail).index(used) :])
                elif used not in done:
                    trail[used] = iter(self._link(used))
        return list(done)

    def _link(self, entry: Entry) -> list[Entry]:
        entry.uses = []
        for name in dict.fromkeys(entry.claim.uses):
            try:
                if not name.startswith(PREFIX):
                    entry.uses.append(self.find(name, entry.document))
                elif not cited(name):
                    hint = nearest(name.removeprefix(PREFIX), THEOREMS)
                    raise UnknownClaim(f"there is no built-in {name}{hint}")
            except UnknownClaim as error:
                entry.reject(f"in 'uses': {error}", name)
        return entry.uses

    def _load_registry(self, name: str, within: Document | None) -> None:
        if any(map(is_claim_file, self._named.get(name, ()))):
            return
        if self._folder and os.path.exists(self._folder):
            self._add(load_all([self._folder]))
        self._folder = None
        if within and name not in self._named and re.fullmatch(r"[\w.-]+", name):
            sibling = within.path.with_name(f"{name}.toml")
            if os.path.isfile(sibling):
                self._add(load_all([sibling]))

    def _add(
        self, loaded: Iterable[Document | FileError]
    ) -> tuple[tuple[Document, ...], list[Entry]]:
        documents = []
        for each in loaded:
            if (path := os.path.realpath(each.path)) not in self._paths:
                self._paths.add(path)
                documents.append(_stand_in(each) if isinstance(each, FileError) else each)
        # Claim files choose their names first, then the notes that have claims.
        taken: dict[str, Path] = {}
        for index, document in sorted(enumerate(documents), key=lambda pair: _rank(pair[1])):
            if rival := taken.get(document.name.casefold()):
                document = _renamed(document, rival, taken)
            taken[document.name.casefold()] = document.path
            documents[index] = document
        added = []
        for document in documents:
            entries = [Entry(document, claim) for claim in document.claims]
            self._named.setdefault(document.name, []).append(document)
            self._ids[id(document)] = {entry.claim.id: entry for entry in reversed(entries)}
            added += entries
        return tuple(documents), added


def is_claim_file(document: Document) -> bool:
    return document.path.suffix.lower() == ".toml"


def _rank(document: Document) -> tuple[bool, bool]:
    return not is_claim_file(document), not document.claims


def _stand_in(error: FileError) -> Document:
    claim = Claim(WHOLE_FILE, error.line, error=error.message)
    return Document(error.path, error.path.stem, (claim,))


def _renamed(document: Document, rival: Path, taken: dict[str, Path]) -> Document:
    """A note's name is only its stem, so it gives way; a claim file's must be its own."""
    name = stem = f"{document.path.resolve().parent.name}-{document.name}"
    number = 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem}-{number}"
    claims = document.claims
    if is_claim_file(document) and claims and claims[0].id != WHOLE_FILE:
        message = (
            f"duplicate file name '{document.name}': {rival} has it too; "
            "rename one file, or put name = '…' at its top"
        )
        claims = (Claim(WHOLE_FILE, error=message), *claims)
    return replace(document, name=name, claims=claims)


def _reject_cycle(cycle: list[Entry]) -> None:
    names = [entry.claim.id for entry in [*cycle, cycle[0]]]
    path = " → ".join(names if len(names) < 12 else [*names[:5], "…", *names[-5:]])
    for entry in cycle:
        entry.reject(f"'uses' forms a cycle: {path}; remove one of these links", "uses")
