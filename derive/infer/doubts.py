"""What a wary reading declines to presume.

A step is first read as its author most likely meant it, so that a true one is no finding. It is
proved only if it also holds when read warily. If not, the doubts are its conditions.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from derive.infer.spelling import Key, in_subscripts, key_of, unbold

_PARAMETERS = ("0", "n")  # as subscripts, these mark those of a prior and a posterior


@dataclass
class Doubts:
    definitions: Mapping[Key, frozenset[str]]  # the free letters of what each name was set equal to
    redefined: Collection[str]  # names that the text gives a meaning of its own
    parameters: Collection[str]  # the letters in the laws that it has stated
    lines: list[str] = field(default_factory=list)

    def depends(self, tokens: Sequence[str], variable: Key) -> bool:
        """Whether a part may vary with a variable that it does not take as an argument."""
        key = key_of(tokens)
        letters = (own for name, own in self.definitions.items() if _holds(key, name))
        is_defined = any(variable[0] in own for own in letters)
        return key != variable and (is_defined or any(_kin(key, variable)))


def _holds(key: Key, name: Key) -> bool:
    """Whether the name stands there by itself, with no subscript or arguments."""
    ends = (i + len(name) for i in range(len(key)) if key[i : i + len(name)] == name)
    return any(key[end : end + 1] not in (("_",), ("(",)) for end in ends)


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
