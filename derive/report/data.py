"""The JSON that scripts rely on."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

from derive.results import Result
from derive.run import Audit, Cited, Outcome


def audit_json(audit: Audit) -> str:
    claims = [_claim(outcome) for outcome in audit.outcomes]
    citations = [_citation(cited) for cited in audit.citations]
    remarks = [remark for document in audit.documents for remark in document.remarks]
    return json.dumps(
        {"claims": claims, "citations": citations, "remarks": remarks}, default=_plain
    )


def _claim(outcome: Outcome) -> dict[str, Any]:
    claim, location = outcome.claim, outcome.location
    return {
        "id": claim.id,
        "name": outcome.name if outcome.document.name else None,
        "file": outcome.file.as_posix() if claim.line else None,
        "line": claim.line or None,
        "role": outcome.role,
        "check": claim.check,
        **_result(outcome.result),
        "location": location and {**vars(location), "line": location.line or None},
        "expect": claim.expect,
        "as_expected": outcome.as_expected,
        "corrected": outcome.corrected and _result(outcome.corrected),
        "uses": [used.name for used in outcome.uses],
        "rests_on": outcome.rests_on,
        "values": outcome.measurement and outcome.measurement.values,
        "says": claim.says,
        "ref": claim.ref,
        "meta": _finite(claim.meta),
    }


def _result(result: Result) -> dict[str, Any]:
    fields = {key: value for key, value in vars(result).items() if key != "place"}
    fields["origins"] = list(map(str, result.origins))
    fields["links"] = [{**vars(link), "line": link.line or None} for link in result.links]
    return {**fields, "result": result.outcome, "seconds": round(result.seconds, 6)}


def _citation(cited: Cited) -> dict[str, Any]:
    citation = cited.citation
    return {
        "file": citation.file.as_posix(),
        "line": citation.line,
        "claim": citation.claim,
        "state": cited.state,
        "message": cited.message,
    }


def _finite(value: object) -> object:
    """TOML has `inf` and `nan`; JSON has not."""
    if isinstance(value, Mapping):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_finite(each) for each in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _plain(value: object) -> object:
    return vars(value) if is_dataclass(value) else str(value)
