"""Check derivations written in LaTeX: prove them, or refute them with a counterexample."""

# ruff: noqa: F403, F405
from __future__ import annotations

__all__ = [
    "Checked",
    "FileError",
    "LoadedClaim",
    "LoadedFile",
    "Result",
    "Verdict",
    "assert_implements",
    "check",
    "load",
]

TYPE_CHECKING = False  # importing `typing` for this would be most of the cost of `import derive`
if TYPE_CHECKING:
    from derive.api import *
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'derive' has no attribute {name!r}")
        from derive import api

        return getattr(api, name)
