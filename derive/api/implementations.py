"""Test a user's NumPy code against a verified formula."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from derive.api.checking import Checked
from derive.api.loading import LoadedClaim


def assert_implements(
    function: Callable[..., Any],
    claim: Checked | LoadedClaim,
    part: str = "right",
    *,
    samples: int = 40,
    tolerance: float = 1e-8,
) -> None:
    """Raise `AssertionError`, with the smallest mismatch, unless `function` computes `part`.

    `function` is called with the keyword arguments that `claim.function(part)` takes, on inputs
    that meet the claim's `given`. `tolerance` is relative to the largest entry, or to 1.
    """
    __tracebackhide__ = True
    from derive.export.comparison import smallest_mismatch

    result = claim if isinstance(claim, Checked) else claim.outcome.standing
    if not (claim.passes if isinstance(claim, Checked) else claim.outcome.is_accepted):
        raise AssertionError(f"the claim is {result.verdict}, so it is no standard to test against")
    if mismatch := smallest_mismatch(function, claim.function(part), samples, tolerance):
        raise AssertionError(mismatch)
