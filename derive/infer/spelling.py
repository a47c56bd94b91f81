"""The text of a part, free of what does not change its meaning."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate

from derive.read.syntax.nodes import Node, Syntax
from derive.read.syntax.written import joined
from derive.read.tokens.spelling import AT, CELL, CLOSE, END, OPEN, ROW, is_letter, word_of
from derive.read.tokens.vocabulary import TRANSPOSES, synonyms, words

Key = tuple[str, ...]

CAPITAL = re.compile(r"(?:^|\{)\\?[A-Z][a-z]*\}*$")
NOISE = re.compile(r"\\(?:var)?epsilon")
ORDERS = words(r"O o \mathcal{O} \tilde{O} \tilde{\mathcal{O}} \Theta \Omega")
INDICES = frozenset("ijklmnst")
DENSITIES = words(r"p q P Q Pr Prob \mathbb{P} \pi \tilde{p} \hat{p}")
IDENTITIES = ("I", r"\mathbf{I}", r"\mathbb{I}", r"\mathrm{I}")
ONES = (r"\mathbf{1}", r"\mathbb{1}")
_ALIKE = synonyms(
    {
        "(": r"[ \{",
        ")": r"] \}",
        "|": r"\mid \lvert \rvert ;",
        r"\|": r"\lVert \rVert",
        "log": "ln",
        "E": r"\mathbb{E}",
        "Pr": r"\mathbb{P}",
    }
)
# A square bracket may close the degree of a root.
_ARGUMENTS = {"^": 1, "_": 1, r"\sqrt": 1, "]": 1, r"\frac": 2, r"\binom": 2}
_LOOSELY = words(r"+ - \over \choose")  # these bind less tightly than a product
_BARS = {"|", r"\mid"}
_BOLD = re.compile(r"\\(?:mathbf|boldsymbol)\{([^{}]+)\}")
_PRINTED = {AT: "|", CELL: "&", ROW: r"\\", END: r"\end{matrix}", OPEN: "", CLOSE: "", "^": "^"}
_COMMANDS = words("log ln exp sin cos tan tanh det max min lim sup inf")
_NO_VARIABLES = _COMMANDS | words(r"T I d e i j tr \pi \Gamma")
_SPACED = words(r"= := \le \ge \approx \propto \sim \mid")
_LABELS = re.compile(
    r"[(\[].*[)\]]|[-+*]|\\(dagger|perp|circ|odot)|\\mathrm\{..+\}|\\mathrm\{[^Tt]\}"
)
_INDEX = re.compile(r"[a-z]'?|[A-Z]")


def key_of(tokens: Iterable[str]) -> Key:
    """The same for two spellings of one part, and for no other part."""
    return _key(tuple(tokens))


@lru_cache(maxsize=8192)
def _key(texts: Key) -> Key:
    key = list(map(_plain, texts))
    for position in _telling_marks(texts):
        key[position] = texts[position]
    return tuple(_with_telling_braces(key) if "{" in key or "}" in key else key)


def _telling_marks(texts: Key) -> Iterator[int]:
    """Those that are no mere spelling: `[0, 1]` is not `(0, 1)`, nor `I(X; Y)` `I(X | Y)`."""
    opened: list[int] = []
    lists = set[int]()
    for position, text in enumerate(texts):
        if _plain(text) == "(":
            opened.append(position)
        elif text == ",":
            lists.update(opened[-1:])
        elif text == ";" and (_is_information(texts, opened) or _BARS & {*texts[position:]}):
            yield position
        elif _plain(text) == ")" and opened:
            start = opened.pop()
            before = texts[start - 1] if start else ""
            if before == r"\sqrt" or (start in lists and not is_letter(before)):
                yield from (start, position)


def _is_information(texts: Key, opened: Sequence[int]) -> bool:
    return bool(opened) and texts[opened[-1] - 1].rstrip("}")[-1:] in ("I", "H")


def _with_telling_braces(texts: Sequence[str]) -> list[str]:
    """Only those around a sum or an argument of several tokens, as `x^{2 y}` is not `x^2 y`."""
    kept: list[str] = []
    opened: list[tuple[int, int]] = []  # where each group starts, and the arguments owed there
    owed = 0
    for text in texts:
        if text == "{":
            opened.append((len(kept), owed))
            owed = 0
            continue
        if text != "}":
            kept.append(text)
        elif opened:
            start, owed = opened.pop()
            is_open = kept[start : start + 1] != ["("] and not _LOOSELY.isdisjoint(kept[start:])
            if (owed or is_open) and len(kept) - start > 1:
                kept[start:] = ["{", *kept[start:], "}"]
        owed = _ARGUMENTS.get(text, max(owed - 1, 0))
    return kept


@cache
def _plain(token: str) -> str:
    return _ALIKE.get(word := word_of(token) or token, word)


def names_in(tokens: Sequence[str]) -> Counter[Key]:
    """Each letter with its subscript, less the indices there. It takes no parse."""
    names, position = Counter[Key](), 0
    while position < len(tokens):
        start, position = position, subscript_end(tokens, position)
        if _is_variable(tokens[start]):
            below = (text for text in key_of(tokens[start + 2 : position]) if text not in INDICES)
            names[(_plain(tokens[start]), *below)] += 1
    return names


def unbold(token: str) -> str:
    return _BOLD.sub(r"\1", token)


def in_subscripts(tokens: Sequence[str]) -> Iterator[tuple[int, bool]]:
    """Each position, and whether it lies in a subscript."""
    depth = 0
    for position, text in enumerate(tokens):
        is_first = position > 0 and tokens[position - 1] == "_"
        yield position, is_first or depth > 0
        if text == "{" and (is_first or depth):
            depth += 1
        elif text == "}" and depth:
            depth -= 1


def subscript_end(tokens: Sequence[str], position: int) -> int:
    """Where the token here ends, together with its subscript if it has one."""
    if "_" not in tokens[position + 1 : position + 2]:
        return position + 1
    depths = accumulate((text == "{") - (text == "}") for text in tokens[position + 2 :])
    return next((end for end, depth in enumerate(depths, position + 3) if depth <= 0), len(tokens))


@cache
def _is_variable(token: str) -> bool:
    return is_letter(token) and _plain(token) not in _NO_VARIABLES


def printed(tokens: Iterable[str]) -> str:
    return joined([text for token in tokens if (text := _shown(token))]).strip()


def _shown(token: str) -> str:
    if (word := word_of(token)) in _COMMANDS or token in _COMMANDS:
        return "\\" + (word or token)
    return f" {token} " if token in _SPACED else _PRINTED.get(token, token)


def unraised(node: Node) -> list[str]:
    """Its tokens without its superscript."""
    return [node.source.texts[i] for i in node.part if i not in (node.superscript or ())]


def script(node: Node, part: range | None) -> Key:
    return key_of(node.source.at(part)) if part else ()


def is_label(node: Node) -> bool:
    """Whether a name's superscript is part of the name, as in `x^{(i)}` and `w^*`."""
    if not node.sup or is_pseudoinverse(node):
        return False
    tokens = node.source.at(node.sup)
    is_one_bracket = (
        tokens[0] not in "([" or node.source.partner.get(node.sup.start) == node.sup[-1]
    )
    if tokens[0] == "(" and (node.text == "e" or not all(map(_may_label, tokens))):
        return False
    is_word = (
        len(tokens) > 2 and node.text != "e" and all(len(t) == 1 and t.isalpha() for t in tokens)
    )
    return is_word or (is_one_bracket and bool(_LABELS.fullmatch("".join(tokens))))


def is_pseudoinverse(node: Node) -> bool:
    """`A^+` beside `A` itself. By itself it is as often a label."""
    if script(node, node.sup) not in (("+",), (r"\dagger",)) or node.sub:
        return False
    texts = node.source.texts
    following = (texts[i + 1 : i + 4] for i, text in enumerate(texts) if text == node.text)
    is_bare = any(key_of(each)[:2] != ("^", *script(node, node.sup)) for each in following)
    return node.kind is Syntax.SCRIPTS or (bool(CAPITAL.search(node.text)) and is_bare)


def _may_label(token: str) -> bool:
    return not is_letter(token) or bool(re.fullmatch(r"[b-tK-NT]|\\(ell|tau|mathrm.+)", token))


def has_transpose(node: Node) -> bool:
    r"""Whether its superscript ends in one, as `^\top`, `^{-\top}` and `^{(i)\top}` do."""
    mark = node.source.at(node.sup) if node.sup and node.superscript else [""]
    return mark[-1] in TRANSPOSES and (len(mark) == 1 or (len(mark) < 6 and mark[0] in "-(*"))


def member(node: Node) -> Key:
    r"""Which of its kin a name is, as `A_1`, `\Sigma_x` and `A'` each are; empty with an index."""
    name = node.head
    marks = (*script(name, name.sub), *(script(name, name.sup) if is_label(name) else ()))
    return (name.text, *marks, *"'" * name.primes) if INDICES.isdisjoint(marks) else ()


def stem(node: Node) -> str:
    """Where evidence about a name is filed: `x_i` and `x_{t+1}` go together, apart from `x`."""
    name = node.head
    below = [text for text in script(name, name.sub) if is_letter(text)]
    indices = sum(bool(_INDEX.fullmatch(text)) for text in below)
    mark = "_" * min(indices, 2) if name.sub and indices else "_0" if name.sub else ""
    return name.text + mark + "()" * (node.kind is Syntax.CALL)
