"""Settings files as dictionaries, lists and strings. Nothing in them is run."""

from __future__ import annotations

import ast
import re
import tomllib
from collections.abc import Iterator
from functools import lru_cache

_STRING = r"""(?:String\.raw)?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`)"""
_MACROS = re.compile(r"""(?i)macros["']?\s*[:=]\s*\{""")
_ENTRY = re.compile(
    rf"""(?:[\s,]|//.*|/\*[\s\S]*?\*/)*+["']?\\*([A-Za-z]+)["']?\s*:\s*"""
    rf"""(?:({_STRING})|\[\s*({_STRING})(?:\s*,\s*(\d))?(?:\s*,\s*({_STRING}))?[\s,]*\])"""
    r"(?=\s*[,}/])"
)


class Invalid(Exception):
    """The text is not of its kind."""


@lru_cache(maxsize=16)
def from_yaml(text: str) -> object:
    import yaml

    try:
        return yaml.load(text, yaml.BaseLoader)  # only strings, lists and dictionaries
    except (yaml.YAMLError, RecursionError):
        raise Invalid("YAML") from None


def from_toml(text: str) -> object:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        raise Invalid("TOML") from None


def from_python(text: str) -> object:
    """The values that a file such as Sphinx's `conf.py` assigns, as far as they are literal."""
    try:
        statements = ast.parse(text).body
        return [_literal(each.value) for each in statements if isinstance(each, ast.Assign)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise Invalid("Python") from None


def _literal(node: ast.expr | None) -> object:
    match node:
        case ast.Constant(value):
            return value
        case ast.List(items) | ast.Tuple(items):
            return list(map(_literal, items))
        case ast.Dict(keys, values):
            return {str(_literal(k)): _literal(v) for k, v in zip(keys, values, strict=True)}
        case ast.Call(ast.Name("dict"), [], keywords):
            return {keyword.arg: _literal(keyword.value) for keyword in keywords}
    return None


def from_script(text: str) -> object:
    """MathJax's or KaTeX's `macros: {…}` in JavaScript or JSON."""
    macros = {}
    for opening in _MACROS.finditer(text):
        position = opening.end()
        while entry := _ENTRY.match(text, position):
            position = entry.end()
            default = [_unquoted(entry[5])] if entry[5] else []
            macros[entry[1]] = [_unquoted(entry[2] or entry[3]), entry[4] or "", *default]
    return {"macros": macros}


def _unquoted(string: str) -> str:
    inside = string.removeprefix("String.raw")[1:-1]
    return re.sub(r"""\\([\\"'])""", r"\1", inside) if string[0] in "\"'`" else inside


def pairs(settings: object) -> Iterator[tuple[str, object]]:
    """Every key with its value, at any depth and in order. An alias is looked into once."""
    waiting, seen = [("", settings)], set()
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, dict | list):
            if id(value) in seen:
                continue
            seen.add(id(value))
            items = value.items() if isinstance(value, dict) else [("", each) for each in value]
            waiting += reversed([(str(name), each) for name, each in items])
        yield key, value
