"""LaTeX as a row of tokens, and the difference between two texts."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

from derive.tree import Span

_SIZED = r"\\(?:left|right|[bB]igg?[lr]?)(?![a-zA-Z])\s*(?:\\[a-zA-Z]+|\\?.)"
_WORD = r"\\(?:begin|end|operatorname\*?|text\w*|math[a-z]+)\s*\{[^{}]*\}"
_TOKEN = re.compile(rf"{_SIZED}|{_WORD}|\\[a-zA-Z]+|\\.|\d+(?:\.\d+)?|\S", re.DOTALL)
_SIZE = re.compile(r"\\(?:left|right|[bB]igg?[lr]?)(?![a-zA-Z])\s*")
_RELATION = re.compile(
    r"[=<>≤≥≠≈∝]|\\([lg]eq?(slant)?|[lg]t|neq?|(succ|prec)(eq)?|approx|propto|sim)"
)
_OPENERS = frozenset({"(", "[", "{", r"\{", r"\langle", r"\lVert", r"\lvert"})
_CLOSERS = frozenset({")", "]", "}", r"\}", r"\rangle", r"\rVert", r"\rvert"})
LAYOUT = frozenset({"&", "\\\\", r"\quad", r"\qquad", r"\,", r"\;", r"\!", r"\:", "\\ ", "~"})
_CONTEXT = 3  # tokens quoted to say where an edit is


def spans(text: str) -> list[Span]:
    return [Span(*match.span()) for match in _TOKEN.finditer(text)]


def split(text: str) -> list[str]:
    return _TOKEN.findall(text)


def is_relation(token: str) -> bool:
    return _RELATION.fullmatch(token) is not None


def depth_change(token: str) -> int:
    """1 for a token that opens a group, -1 for one that closes it, and else 0."""
    if re.match(r"\\(left|begin)(?![a-zA-Z])", token) or _SIZE.sub("", token) in _OPENERS:
        return 1
    if re.match(r"\\(right|end)(?![a-zA-Z])", token) or _SIZE.sub("", token) in _CLOSERS:
        return -1
    return 0


def _changes(old: list[str], new: list[str]) -> list[tuple[int, int, int, int]]:
    opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [(i, j, k, m) for kind, i, j, k, m in opcodes if kind != "equal"]


def distance(before: str, after: str) -> int:
    """How many tokens an edit touches, braces and layout aside."""
    old, new = (
        [t for t in split(text) if t not in LAYOUT | {"{", "}"}] for text in (before, after)
    )
    return sum(max(j - i, m - k) for i, j, k, m in _changes(old, new))


def keep_layout(before: str, after: str) -> str:
    """`after`, with the spacing and line breaks of `before` wherever that has the same tokens."""
    old, new = _padded(before), _padded(after)
    bare = [[piece.strip() for piece in pieces] for pieces in (old, new)]
    for i, j, k, m in reversed(_changes(*bare)):
        kept = [piece for piece in old[i:j] if piece.strip() in LAYOUT.difference(bare[1][k:m])]
        old[i:j] = kept + new[k:m]
        if (following := i + len(kept) + m - k) < len(old) and "\n" not in old[following]:
            old[following] = new[m] if m < len(new) else old[following]
    return "".join(old) + before[len(before.rstrip()) :]


def _padded(text: str) -> list[str]:
    """The tokens, each with the blanks before it."""
    ends = [0, *(span.end for span in spans(text))]
    return [text[start:end] for start, end in zip(ends, ends[1:], strict=False)]


def in_words(before: str, after: str) -> str:
    old, new = _padded(before), _padded(after)
    changes = _changes(*([piece.strip() for piece in pieces] for pieces in (old, new)))
    merged: list[tuple[int, int, int, int]] = []
    for i, j, k, m in changes:
        if merged and i - merged[-1][1] <= 2 * _CONTEXT:
            i, _, k, _ = merged.pop()
        merged.append((i, j, k, m))
    phrases = []
    for i, j, k, m in merged:
        back, ahead = _surroundings(old, i, j)
        was, now = old[i - back : j + ahead], old[i - back : i] + new[k:m] + old[j : j + ahead]
        phrases.append(f"{' '.join(''.join(now).split())} for {' '.join(''.join(was).split())}")
    return "Write " + ", and ".join(dict.fromkeys(phrases))


def _surroundings(pieces: list[str], start: int, end: int) -> tuple[int, int]:
    """How many tokens to quote on each side: to the ends of the words, and of their brackets."""
    first, last = (
        start - (start == end and start > 0),
        end + (end - start <= 1 and end < len(pieces)),
    )
    while True:
        depths = [depth_change(piece.strip()) for piece in pieces[first:last]]
        lowest = min((sum(depths[: k + 1]) for k in range(len(depths))), default=0)
        if first > 0 and (lowest < 0 or not pieces[min(first, len(pieces) - 1)][0].isspace()):
            first -= 1
        elif last < len(pieces) and (sum(depths) > min(lowest, 0) or not pieces[last][0].isspace()):
            last += 1
        else:
            return start - first, last - end


def join(*pieces: str) -> str:
    """Concatenate, without letting a letter run into the name of a command."""
    text = ""
    for piece in pieces:
        is_glued = piece[:1].isalpha() and re.search(r"\\[a-zA-Z]+$", text)
        text += f" {piece}" if is_glued else piece
    return text
