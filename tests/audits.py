"""Running one of the project's audits, and checking what every audit promises."""

import html
import json
import re
from pathlib import Path

from cmarkgfm import github_flavored_markdown_to_html as to_html
from command_line import derive

CLAIMS = Path(__file__).parents[1] / "claims"


def reported(name):
    """Each claim's JSON by its id, from a full run that writes the report."""
    run = derive("report", CLAIMS / f"{name}.toml", "--run-code", "--json")
    claims = {claim["id"]: claim for claim in json.loads(run.stdout)["claims"]}
    assert [id_ for id_, claim in claims.items() if not claim["as_expected"]] == []
    assert run.exit_code == 0
    assert all(claim["says"] and claim["ref"] for claim in claims.values())

    page = Path(f"reports/{name}.md").read_text(encoding="utf-8")
    shown = html.unescape(re.sub(r"<[^>]*>", "", to_html(page)))
    formulas = re.findall(r"\$\$\n.+\n\$\$|\$[^$\n]+\$", page)
    assert formulas
    assert [formula for formula in formulas if formula not in shown] == []
    return claims


def slips(claims):
    """The refuted statements whose corrections are proved."""
    return {
        id_
        for id_, claim in claims.items()
        if claim["verdict"] == "refuted"
        and claim.get("corrected")
        and claim["corrected"]["verdict"] == "proved"
    }


def unproved(claims):
    """The statements that hold without a proof, though they are no experiment's."""
    return {
        id_
        for id_, claim in claims.items()
        if claim["verdict"] == "tested" and claim.get("statement") and not claim.get("values")
    }
