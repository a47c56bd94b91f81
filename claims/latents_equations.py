"""The equations of latents.toml as NumPy functions, so that no experiment retypes one."""

from functools import cache
from pathlib import Path

import derive

CLAIMS = derive.load(Path(__file__).with_name("latents.toml"))


@cache
def _function(claim, part):
    return CLAIMS[claim].function(part)


def _evaluate(claim, part, values):
    function = _function(claim, part)
    return function(**function.known(values))


def right_side(claim, /, **values):
    return _evaluate(claim, "right", values)


def named(claim, names, /, **values):
    """The values of names that a claim defines, as in `named("fa-posterior", "m_n, V", ...)`."""
    results = [_evaluate(claim, name, values) for name in names.split(", ")]
    return results if len(results) > 1 else results[0]
