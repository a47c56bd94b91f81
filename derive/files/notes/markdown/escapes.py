"""Mathematics as MathJax receives it, once Markdown has taken its escapes."""

from __future__ import annotations

import re

from derive.read.tokens.lexer import Token, lex_file
from derive.read.tokens.vocabulary import commands

_ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}
_ENTITY = re.compile("|".join(_ENTITIES))
_MORE_BACKSLASHES = re.compile(r"\\\\|\\(?=\s)")  # a row that ends in three or four
_WORDED = commands("text textrm texttt textit textbf mathrm mathtt operatorname mbox label tag")
# Who writes these doubles the backslash before every mark.
_DOUBLED = re.compile(r"(?<!\\)\\\\(?:[,;!]|\{.*\\\\\}|\|.*\\\\\|)")
_LONG_NAME = re.compile(r"(?<![A-Za-z\\])[A-Za-z]{2,}\\_[A-Za-z]{2,}")
_BOOKDOWN = re.compile(r"\(\\#([\w:./-]+)\)")
_NEEDS_CARE = re.compile(r"\\[_*'#]|\\\\[\\,;!{|]|&[lga]")


def math_tokens(text: str, start: int, stop: int, quotes: int = 0) -> list[Token]:
    """`quotes` is the number of `>` that each line begins with."""
    tokens = list(lex_file(text, start, stop))
    if not quotes and not _NEEDS_CARE.search(text, start, stop):
        return tokens
    is_doubled = bool(_DOUBLED.search(text, start, min(stop, start + 5000)))
    literal = {
        found.start() + found[0].index("\\") for found in _LONG_NAME.finditer(text, start, stop)
    }
    result: list[Token] = []
    done, markers, worded = start, quotes if text[start - 1 : start] == "\n" else 0, 0
    for token in tokens:
        if token.start < done:
            continue
        markers = quotes if "\n" in text[done : token.start] else markers
        done, word = token.end, token.text
        if markers and word == ">":
            markers -= 1
            continue
        markers = 0
        if worded or (word == "{" and result and result[-1].text in _WORDED):
            worded += (word == "{") - (word == "}")
        ahead = text[token.end : token.end + 1]
        if word in (r"\_", r"\*", r"\'") and not worded and token.start not in literal:
            token = token.spelled(word[1])
        elif word == "\\\\" and is_doubled and ahead in tuple(",;:!{}|"):
            token = token._replace(text="\\" + ahead, end=token.end + 1)
        elif word == "\\\\" and (more := _MORE_BACKSLASHES.match(text, done, stop)):
            done = more.end()
        elif word == "&" and (entity := _ENTITY.match(text, token.start)):
            token = token._replace(text=_ENTITIES[entity[0]], end=entity.end())
        elif word == "(" and (label := _BOOKDOWN.match(text, token.start, stop)):
            result += [token.spelled(each) for each in (r"\label", "{", label[1])]
            result[-2:] = [each._replace(gap=0) for each in result[-2:]]
            token = Token("}", label.end() - 1, label.end(), 0)
        result.append(token)
        done = max(done, token.end)
    return result
