"""The claims of a file, by id. They are checked when a verdict is first asked for."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from derive import files
from derive.api.statements import Exportable
from derive.claim import Claim, Document
from derive.files.claim_file import nearest
from derive.results import Result, Verdict

if TYPE_CHECKING:
    from derive.run import Audit, Outcome


class LoadedFile(Mapping[str, "LoadedClaim"]):
    def __init__(self, document: Document, claims: Path | None, run_code: bool) -> None:
        self.document = document
        self._registry = claims
        self._run_code = run_code
        self._claims = {claim.id: LoadedClaim(claim, self) for claim in document.claims}

    def __getitem__(self, id_: str) -> LoadedClaim:
        if id_ not in self._claims:
            raise KeyError(f"{self.document.path} has no claim '{id_}'{nearest(id_, self._claims)}")
        return self._claims[id_]

    def __contains__(self, id_: object) -> bool:
        return id_ in self._claims

    def __iter__(self) -> Iterator[str]:
        return iter(self._claims)

    def __len__(self) -> int:
        return len(self._claims)

    @cached_property
    def audit(self) -> Audit:
        """As `derive audit` would give it, with the same cache."""
        from derive.run import Options, audit_documents

        options = Options(run_code=self._run_code, claims=self._registry)
        return audit_documents([self.document], options)

    @cached_property
    def outcomes(self) -> Mapping[str, Outcome]:
        return {outcome.claim.id: outcome for outcome in self.audit.outcomes}

    def __repr__(self) -> str:
        return f"<{self.document.path}: {', '.join(self)}>"

    def _repr_markdown_(self) -> str:
        return "\n\n---\n\n".join(claim._repr_markdown_() for claim in self.values())


class LoadedClaim(Exportable):
    """For a known slip, `question` and so every formula come from its `corrected`."""

    def __init__(self, claim: Claim, file: LoadedFile) -> None:
        self.id = claim.id
        self.claim = claim
        self.question = replace(claim.question, check=claim.corrected or claim.check)
        self._file = file

    @property
    def outcome(self) -> Outcome:
        return self._file.outcomes[self.id]

    @property
    def result(self) -> Result:
        return self.outcome.result

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    def __repr__(self) -> str:
        return f"<claim {self._file.document.name}:{self.id}>"

    def __str__(self) -> str:
        from derive.report.terminal import plain

        return plain(self.outcome)

    def _repr_markdown_(self) -> str:
        from derive.report.evidence import result_markdown
        from derive.report.markup import text

        return f"**{text(self.id)}**: {result_markdown(self.result, self.claim.check)}"


def load(
    path: str | os.PathLike[str],
    *,
    claims: str | os.PathLike[str] | None = None,
    run_code: bool = False,
) -> LoadedFile:
    """A claim file or a note. `claims` is the registry, and `run_code` lets experiments run."""
    return LoadedFile(files.load(Path(path)), Path(claims) if claims else None, run_code)
