"""Claims and citations as pytest items. One audit, at the first of them, serves them all."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import pytest

from derive.claim import Citation, Document
from derive.files import FileError, load_all
from derive.report.terminal import plain
from derive.results import Verdict
from derive.run import Cited, Options, Outcome, State, audit_documents


class Claims:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.collected: list[Document] = []
        # Not a property: pytest 8 reads every attribute of a plugin before it collects.
        self._audit = cache(self._run)

    @cached_property
    def documents(self) -> dict[str, Document | FileError]:
        """Loaded together, as `derive audit` would: only so is an `\\input` file known for one."""
        folder = self.config.invocation_params.dir
        paths = [folder / argument.partition("::")[0] for argument in self.config.args]
        loaded = load_all([path for path in paths if path.suffix != ".py"])
        return {os.path.realpath(each.path): each for each in loaded}

    @pytest.hookimpl
    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        if (document := self.documents.get(os.path.realpath(file_path))) is None:
            return None
        return ClaimFile.from_parent(parent, path=file_path, claims=self, document=document)

    def _run(self) -> tuple[dict[tuple[Path, str], Outcome], dict[Citation, Cited]]:
        option = self.config.getoption
        options = Options(run_code=option("derive_run_code"), claims=option("derive_claims"))
        audit = audit_documents(self.collected, options)
        outcomes = {(each.document.path, each.claim.id): each for each in audit.outcomes}
        return outcomes, {cited.citation: cited for cited in audit.citations}

    def test_claim(self, path: Path, id_: str) -> None:
        outcome = self._audit()[0][path, id_]
        if outcome.verdict is Verdict.REPORTED:
            pytest.skip(outcome.result.message)
        if outcome.has_error or not outcome.as_expected:
            pytest.fail(plain(outcome), pytrace=False)

    def test_citation(self, citation: Citation) -> None:
        cited = self._audit()[1][citation]
        if cited.state is not State.OK:
            pytest.fail(f"{citation.claim} is {cited.state}: {cited.message}", pytrace=False)


class ClaimFile(pytest.File):
    def __init__(self, *, claims: Claims, document: Document | FileError, **rest: Any) -> None:
        super().__init__(**rest)
        self.claims = claims
        self.document = document

    def collect(self) -> Iterator[pytest.Item]:
        document = self.document
        if isinstance(document, FileError):
            yield self._item("load", document.line, partial(pytest.fail, str(document), False))
            return
        self.claims.collected.append(document)
        for claim in document.claims:
            test = partial(self.claims.test_claim, document.path, claim.id)
            yield self._item(claim.id, claim.line, test)
        for citation in document.citations:
            test = partial(self.claims.test_citation, citation)
            yield self._item(f"cites[{citation.claim}-{citation.line}]", citation.line, test)

    def _item(self, name: str, line: int, test: Callable[[], object]) -> pytest.Item:
        return ClaimItem.from_parent(self, name=name, line=line, test=test)


class ClaimItem(pytest.Item):
    def __init__(self, *, line: int, test: Callable[[], object], **rest: Any) -> None:
        super().__init__(**rest)
        self.line = line
        self.test = test
        self.add_marker("derive")

    def runtest(self) -> None:
        self.test()

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.line - 1, self.name
