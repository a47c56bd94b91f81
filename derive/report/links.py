"""Where a document's report is, and a claim within it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import quote

from derive.claim import Document
from derive.report.markup import slug, text

INDEX = "README.md"


def file_name(name: str) -> str:
    """A user's name as one harmless part of a path, on any system."""
    return re.sub(r"[^\w.+ -]|^[. ]", "_", name)[:100] or "_"


def page_name(document: Document) -> str:
    page = f"{file_name(document.name)}.md"
    return page if page.casefold() != INDEX.casefold() else f"{document.name}-report.md"


def anchors(document: Document) -> dict[str, str]:
    """The anchor of each id. GitHub numbers the headings whose anchors would be the same."""
    found: dict[str, str] = {}
    taken: set[str] = set()
    repeats: Counter[str] = Counter()
    for claim in document.claims:
        anchor = base = slug(claim.id)
        while anchor in taken:
            repeats[base] += 1
            anchor = f"{base}-{repeats[base]}"
        taken.add(anchor)
        found.setdefault(claim.id, anchor)
    return found


class Links:
    """Links to claims, among the pages of one folder of reports."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._targets = {
            f"{document.name}:{id_}": (document, id_, anchor)
            for document in documents
            for id_, anchor in anchors(document).items()
        }

    def to(self, name: str, page: Document | None) -> str:
        """A link to `NAME:id` from a document's page, or from the index."""
        if name not in self._targets:
            return text(name)
        document, id_, anchor = self._targets[name]
        if document is page:
            return f"[{text(id_)}](#{quote(anchor)})"
        return f"[{text(name)}]({quote(page_name(document))}#{quote(anchor)})"
