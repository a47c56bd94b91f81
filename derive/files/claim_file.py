"""Claim files: TOML in, `Document` out. A fault in one claim is that claim's alone."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from derive.claim import Claim, Document
from derive.files.errors import FileError
from derive.files.text import read_text
from derive.results import Verdict

FILE_KEYS = {"name": str, "title": str, "source": str, "macros": list, "given": list}
CLAIM_KEYS = {
    **dict.fromkeys(("id", "says", "ref", "check", "corrected"), str),
    **dict.fromkeys(("experiment", "reason", "expect"), str),
    **dict.fromkeys(("given", "wrt", "uses"), list),
    "meta": dict,
}
KINDS: dict[type, str] = {
    str: "text in quotes",
    list: "a list of texts, as in ['…', '…']",
    dict: "a table",
}
EXPECTATIONS = ("pass", "fail", *Verdict)

HEADER = re.compile(r"""\s*\[\[\s*["']?claim["']?\s*\]\]""")
POSITION = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)")
# What is left of a LaTeX command after TOML has read its first letter as an escape.
EATEN = re.compile(
    r"[\b\f\r][A-Za-z]+"
    r"|\n(?:abla|ewcommand|onumber|otag|otin|orm|eq|eg|ot|e|u)(?![A-Za-z])"
    r"|\t(?:ext[a-z]*|riangleq|frac|heta|ilde|imes|anh|ag|an|au|op|o|r)(?![A-Za-z])"
)
ESCAPES = str.maketrans({"\b": r"\b", "\f": r"\f", "\r": r"\r", "\n": r"\n", "\t": r"\t"})
SINGLE_QUOTES = "put LaTeX in single quotes, as in '\\frac{a}{b}'"


class Fault(Exception):
    def __init__(self, message: str, culprit: str = "") -> None:
        self.message = message
        self.culprit = culprit


def read_toml(path: Path) -> tuple[str, dict[str, Any]]:
    text = read_text(path)
    try:
        return text, tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(str(error), text, path) from None
    except (RecursionError, ValueError):
        raise FileError("this TOML is too deeply nested, or holds a huge number", path) from None


def file_error(fault: Fault, text: str, path: Path) -> FileError:
    return FileError(fault.message, path, text.count("\n", 0, max(text.find(fault.culprit), 0)) + 1)


def read_claim_file(path: Path) -> Document:
    text, table = read_toml(path)
    try:
        entries = table.get("claim", [])
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            raise Fault("start each claim with [[claim]], in double brackets", "claim]")
        shared = checked_fields(
            {key: table[key] for key in table if key != "claim"}, FILE_KEYS, text
        )
        if re.search(r"[:/\\\s]", shared.get("name", "")):
            raise Fault("a file's name cannot hold a colon, a slash or a space", shared["name"])
        if not entries:
            raise Fault("this file has no claims; start each one with [[claim]]")
    except Fault as fault:
        raise file_error(fault, text, path) from None

    common = {"given": shared.get("given", ()), "macros": "\n".join(shared.get("macros", ()))}
    claims = []
    first_lines: dict[str, int] = {}
    for entry, line in zip(entries, _starts(text, entries), strict=True):
        id_ = str(entry.get("id") or f"line-{line}")
        try:
            if id_ in first_lines:
                taken = f"the claim on line {first_lines[id_]} has it too; rename one of them"
                raise Fault(f"duplicate id '{id_}': {taken}", id_)
            claims.append(_claim(checked_fields(entry, CLAIM_KEYS, text), line, common))
        except Fault as fault:
            claims.append(Claim(id_, line, error=fault.message, culprit=fault.culprit))
        first_lines.setdefault(id_, line)
    name = shared.get("name") or path.stem
    return Document(path, name, tuple(claims), shared.get("title", ""), shared.get("source", ""))


def nearest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the likeliest known one, if any is close."""
    from difflib import get_close_matches

    close = get_close_matches(word, list(known), n=1, cutoff=0.5)
    return f"; did you mean '{close[0]}'?" if close else ""


def _claim(fields: dict[str, Any], line: int, common: Mapping[str, Any]) -> Claim:
    if not fields.get("id", "").strip():
        raise Fault("this claim has no id; add a line such as id = 'my-claim'")
    if not fields.get("check", "").strip():
        for key in ("corrected", "experiment"):
            if fields.get(key):
                raise Fault(f"'{key}' needs a 'check' beside it", key)
        fields["check"] = ""
        if not fields.get("uses") and not fields.get("reason"):
            raise Fault("nothing to check: add 'check', the parts in 'uses', or a 'reason'")
    expect = fields.setdefault("expect", "fail" if fields.get("corrected") else "pass")
    if expect not in EXPECTATIONS:
        hint = nearest(expect, EXPECTATIONS) or f"; use one of {', '.join(EXPECTATIONS)}"
        raise Fault(f"cannot expect '{expect}'{hint}", expect)
    fields["given"] = common["given"] + fields.get("given", ())
    return Claim(line=line, macros=common["macros"], **fields)


def checked_fields(
    table: Mapping[str, Any], known: Mapping[str, type], source: str
) -> dict[str, Any]:
    fields = {}
    for key, value in table.items():
        if key not in known:
            raise Fault(_unknown_key(key, known), key)
        if known[key] is list and isinstance(value, str):
            value = [value]
        texts = value if isinstance(value, list) else [] if isinstance(value, dict) else [value]
        if not isinstance(value, known[key]) or not all(isinstance(each, str) for each in texts):
            raise Fault(f"'{key}' must be {KINDS[known[key]]}", key)
        if key in ("check", "corrected", "given", "wrt", "macros"):
            for each in texts:
                _refuse_eaten_command(each, source)
        fields[key] = tuple(value) if isinstance(value, list) else value
    return fields


def _unknown_key(key: str, known: Mapping[str, type]) -> str:
    if known is CLAIM_KEYS and key in FILE_KEYS:
        return f"'{key}' is a key of the file; move it above the first [[claim]]"
    if known is FILE_KEYS and key in CLAIM_KEYS:
        return f"'{key}' is a key of a claim; put [[claim]] above it"
    names = [*known, "claim"] if known is FILE_KEYS else list(known)
    hint = nearest(key.lower(), names) or f"; the keys are {', '.join(names)}"
    return f"unknown key '{key}'{hint}"


def _refuse_eaten_command(value: str, source: str) -> None:
    for match in EATEN.finditer(value):
        command = match[0].translate(ESCAPES)
        # Who doubles other backslashes means a line break and a letter by `\nu`.
        deliberate = len(match[0]) == 2 and match[0][0] in "\n\t" and "\\" in value
        if not deliberate and command in source and value not in source:
            cause = f"in double quotes TOML turns the {command[:2]} of {command} into a control"
            raise Fault(f"{cause} character; {SINGLE_QUOTES}", command)


def _starts(text: str, entries: list[dict[str, Any]]) -> list[int]:
    """The line of each claim. `tomllib` keeps no positions."""
    lines = [number for number, line in enumerate(text.split("\n"), 1) if HEADER.match(line)]
    if len(lines) == len(entries):
        return lines
    lines, offset, line = [], 0, 1
    for entry in entries:  # inline tables, or a header quoted in a long string
        pattern = re.compile(rf"""\bid\s*=\s*["']{re.escape(str(entry.get("id")))}["']""")
        if found := pattern.search(text, offset):
            line += text.count("\n", offset, found.end())
            offset = found.end()
        lines.append(line)
    return lines


def _syntax_error(message: str, text: str, path: Path) -> FileError:
    lines = text.rstrip("\n").split("\n")
    position = POSITION.search(message)
    number = min(int(position[1]), len(lines)) if position and position[1] else len(lines)
    column = int(position[2]) if position and position[2] else len(lines[-1]) + 1
    line, cause = lines[number - 1], POSITION.sub("", message)
    before = line[: column - 1].rstrip()
    if '"' in line and "\\" in line and re.search("Unescaped|hex value|Unicode scalar", cause):
        cause = f"in double quotes a backslash starts a TOML escape; {SINGLE_QUOTES}"
    elif before.endswith("'") and line.count("'") > 2 and not re.match(r"'\w", line[column - 1 :]):
        cause = "a prime ends a single-quoted text; use three quotes, as in '''f'(x) = 1'''"
    elif line[column - 1 : column] == "\N{NO-BREAK SPACE}":
        cause = "this is a no-break space; type an ordinary one"
    elif line.lstrip().startswith("```"):
        cause = "this is a Markdown fence; delete the ``` lines"
    elif re.search("[‘’“”]", line) and "Invalid value" in cause:
        cause = "TOML needs straight quotes ('), not curly ones"
    elif "Invalid value" in cause and before.endswith("="):
        cause = f"this value needs quotes; {SINGLE_QUOTES}"
    elif "Unclosed array" in cause:
        cause = "a list needs a comma after each item, and a ] at its end"
    elif "Cannot overwrite" in cause:
        cause = "this key is set twice; is a [[claim]] missing above it?"
    elif re.search(r"""(invalid|Illegal) character '\\n'|Expected "'"|Unterminated""", cause):
        cause = "a quote is not closed; a text of several lines takes three quotes (''')"
    return FileError(f"not valid TOML at column {column}: {cause}", path, number)
