"""What a wary reading declines to presume.

A step is first read as its author most likely meant it, so that a true one is no finding. It is
proved only if it also holds when read warily. If not, the doubts are its conditions.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from derive.infer.spelling import INDICES, Key, in_subscripts, key_of, subscript_end, unbold

_PARAMETERS = ("0", "n")  # as subscripts, these mark those of a prior and a posterior


@dataclass
class Doubts:
    definitions: Mapping[
        Key, frozenset[str]
    ]  # the free letters of what each family was set equal to
    redefined: Collection[str]  # names that the text gives a meaning of its own
    parameters: Collection[str]  # the letters in the laws that it has stated
    lines: list[str] = field(default_factory=list)

    def depends(self, tokens: Sequence[str], variable: Key) -> bool:
        """Whether a part may vary with a variable that it does not take as an argument."""
        key = key_of(tokens)
        is_defined = unbold(variable[0]) in self.letters_behind(key)
        return key != variable and (is_defined or any(_kin(key, variable)))

    def letters_behind(self, tokens: Sequence[str]) -> set[str]:
        """Those of the definitions of the names that stand here with no arguments."""
        ends = ((start, subscript_end(tokens, start)) for start in range(len(tokens)))
        names = (tokens[start:end] for start, end in ends if "(" not in tokens[end : end + 1])
        return {text for name in names for text in self.definitions.get(family_of(name), ())}


def family_of(name: Sequence[str]) -> Key:
    r"""`x_i`, `x_j` and `\mathbf{x}` are of one, apart from `x` and `x_0`."""
    letter, *below = key_of(name) or ("",)
    is_member = letter != unbold(letter) or not INDICES.isdisjoint(below)
    return (unbold(letter), "_") if is_member else (letter, *below)


def _kin(key: Key, variable: Key) -> Iterator[bool]:
    r"""For each token: is it the `t` of `x_t`, `\bar x` for `x_i`, or `x_i` for `x`?"""
    letter, is_member = unbold(variable[0]), "_" in variable and ":" not in variable
    parameters = _PARAMETERS if letter == variable[0] else ()
    for position, is_below in in_subscripts(key):
        text, following = key[position], key[position + 1 : position + 3]
        if " " in text:  # an accent over a formula
            yield variable[0] in text.partition("{")[2][:-1].split()
        elif is_below:
            yield text == variable[0]
        elif following[:1] == ("_",):
            yield text == letter and not is_member and following[-1] not in parameters
        else:
            yield is_member and unbold(text) in (letter, rf"\bar{{{letter}}}")
