"""Which claims rest on which, as a Mermaid diagram and as a list."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from derive.claim import Document
from derive.report.links import Links
from derive.report.markup import block, bullets
from derive.run import Outcome

MOST_ARROWS = 300  # beyond this no diagram can be read, and GitHub draws none
COLOURS = {
    "PASS": "fill:#dafbe1,stroke:#1a7f37",
    "FAIL": "fill:#ffebe9,stroke:#cf222e",
    "OPEN": "fill:#fff8c5,stroke:#9a6700",
    "ERROR": "fill:#fbefff,stroke:#8250df",
}


def mermaid(outcomes: Sequence[Outcome], page: Document) -> Iterator[str]:
    arrows = [(used, outcome) for outcome in outcomes for used in outcome.uses]
    if len(arrows) > MOST_ARROWS:
        return
    nodes = dict.fromkeys(outcome for arrow in arrows for outcome in arrow)
    keys = {outcome: f"n{number}" for number, outcome in enumerate(nodes)}
    kinds = {outcome.result.outcome for outcome in nodes}
    lines = [
        *(f'{keys[each]}["{_label(each, page)}"]:::{each.result.outcome}' for each in nodes),
        *(f"{keys[used]} --> {keys[user]}" for used, user in arrows),
        *(f"classDef {kind} {COLOURS[kind]},color:#1f2328" for kind in COLOURS if kind in kinds),
    ]
    yield "An arrow leads from a lemma or a part to the claim that uses it."
    yield block(["flowchart LR", *(f"  {line}" for line in lines)], "mermaid")


def dependency_list(outcomes: Sequence[Outcome], links: Links, page: Document) -> str:
    return bullets(
        f"{links.to(outcome.name, page)} {'uses' if outcome.claim.check else 'is made of'} "
        + ", ".join(links.to(used.name, page) for used in outcome.uses)
        for outcome in outcomes
        if outcome.uses
    )


def _label(outcome: Outcome, page: Document) -> str:
    name = outcome.claim.id if outcome.document is page else outcome.name
    return re.sub(r"[^A-Za-z0-9 -]|^[ -]", lambda match: f"#{ord(match[0])};", name)
