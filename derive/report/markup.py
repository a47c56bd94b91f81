"""Text and formulas spelled so that Markdown leaves them alone, on GitHub as in an editor."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from derive.report.wording import INVISIBLE, latex_pieces, one_line

# Markdown would eat these, or read them as its own, before a math renderer sees them.
RESPELLED = {
    r"\operatorname": r"\mathrm",
    r"\bm": r"\boldsymbol",
    r"\|": r"\Vert ",
    "|": r"\vert ",
    r"\{": r"\lbrace ",
    r"\}": r"\rbrace ",
    "\\\\": r"\cr ",
    r"\,": r"\thinspace ",
    r"\:": "\\ ",
    r"\;": "\\ ",
    r"\!": "",
    r"\_": r"\underline{\ }",
    "~": "\\ ",
    "<": r"\lt ",
    ">": r"\gt ",
    "*": r"\ast ",
    "_": " _ ",
    "&": "& ",
}
NEVER_IN_MATH = re.compile(r"[`$%#]|\\[^A-Za-z ]")
WORDS = re.compile(r"(\\text\{[^{}]*\})")
BARE_OPERATOR = re.compile(r"(\\operatorname\{[^{}]*\})(?=\s*(?!\\left|\\[bB]ig)[\w\\])(?!\s*_)")
SPECIAL = re.compile(r"[\\`*_\[\]<>&|~$#@]|^[-+=:]|(?<=www)\.|:(?=//)|\{(?=[{%#.])")
LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
DOLLARS = re.compile(r"(?<![^\s(])\$([^\s$](?:[^$]*[^\s$\\])?)\$(?![\w$])")
# What users' prose may hold between dollars and still be shown as mathematics.
PROSE_COMMANDS = re.compile(
    r"\\(?:(?:var)?(?:epsilon|theta|phi|rho|pi|sigma)|alpha|beta|gamma|delta|zeta|eta|iota|kappa"
    r"|lambda|mu|nu|xi|tau|upsilon|chi|psi|omega|Gamma|Delta|Theta|Lambda|Xi|Pi|Sigma|Phi|Psi|Omega"
    r"|top|cdot|times|otimes|odot|oslash|pm|leq?|geq?|neq?|approx|sim|propto|in|to|mid|perp|succ(?:eq)?"
    r"|sum|prod|int|nabla|partial|infty|ell|[cl]?dots|log|ln|exp|det|max|min|arg|sin|cos|tanh?"
    r"|[lr]Vert|[lr]angle)(?![A-Za-z])|\\[|{},; ]"
    r"|\\(?:math(?:bb|cal|bf|rm)|operatorname|text|bar|hat|tilde|dot|sqrt)(?=\{| \w)"
    r"|\\t?frac(?=\{(?:[^{}]|\{[^{}]*\})*\}\{)"
)
BAD_SCRIPT = re.compile(r"[_^]\s*(?:$|[_^}'])|([_^])(?:\{[^{}]*\}|\\[A-Za-z]+|.)\s*\1|[&#%]")


def text(words: str) -> str:
    escaped = SPECIAL.sub(lambda match: "\\" + match[0], one_line(words))
    return LIST_NUMBER.sub(r"\1\\\2", escaped)


def prose(words: str) -> str:
    """Text in which a simple formula between dollars stays a formula."""
    words, pieces, end = one_line(words), [], 0
    for match in DOLLARS.finditer(words):
        if _is_simple(match[1]):
            before = words[end : match.start()]
            pieces += [_padded(before), inline(match[1])]
            end = match.end()
    return "".join([*pieces, _padded(words[end:])])


def message(words: str) -> str:
    """One of our own sentences, in which backticks quote the user's text."""
    pieces = re.split(r"`([^`]*[^`\s][^`]*)`(?!`)", one_line(words))
    return "".join(code(piece) if odd % 2 else _padded(piece) for odd, piece in enumerate(pieces))


def code(source: str) -> str:
    source = one_line(source)
    ticks = _fence(source, 1)
    pad = " " if source.startswith("`") or source.endswith("`") else ""
    return f"{ticks}{pad}{source}{pad}{ticks}"


def block(lines: Iterable[str], language: str = "text") -> str:
    body = "\n".join(INVISIBLE.sub(" ", line).rstrip() for line in lines)
    ticks = _fence(body, 3)
    return f"{ticks}{language}\n{body}\n{ticks}"


def formula(latex: str) -> str | None:
    """The same formula on one line that Markdown does not touch; None if there is none."""
    spaced = BARE_OPERATOR.sub(r"\1\\,", one_line(latex))
    pieces = []
    for number, piece in enumerate(WORDS.split(spaced)):
        if number % 2 and re.search(r"[*_<>&|~\[\]^]", piece):
            return None
        pieces += [RESPELLED.get(token, token) for token in latex_pieces(piece)]
    line = re.sub(r"(?:\\?\s)+$", "", " ".join("".join(pieces).split()))
    line = re.sub(r"\](?=[(\[:])", "] ", line)  # not a link
    line = re.sub(r"^([-+]) ", r"\1", line)  # not a list
    return line if line and not NEVER_IN_MATH.search(line) else None


def inline(latex: str) -> str:
    safe = formula(latex)
    return f"${safe}$" if safe else code(latex)


def display(latex: str) -> str:
    safe = formula(latex)
    return f"$$\n{safe}\n$$" if safe else block(latex.splitlines(), "latex")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def slug(heading: str) -> str:
    """The anchor that GitHub gives a heading."""
    return re.sub(r"[^\w -]", "", one_line(heading).lower()).replace(" ", "-")


def _padded(words: str) -> str:
    lead, trail = (" " * (edge == " ") for edge in (words[:1], words[-1:]))
    return lead + text(words) + trail if words.strip() else words


def _fence(source: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", source))])


def _is_simple(latex: str) -> bool:
    rest = PROSE_COMMANDS.sub("x", latex)
    depth = 0
    for letter in rest:
        depth += (letter == "{") - (letter == "}")
        if depth < 0:
            return False
    return not (depth or "\\" in rest or BAD_SCRIPT.search(rest)) and bool(formula(latex))
