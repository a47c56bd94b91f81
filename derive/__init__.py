"""Check derivations written in LaTeX: prove them, or refute them with a counterexample."""

from __future__ import annotations

TYPE_CHECKING = False  # importing `typing` for this would be most of the cost of `import derive`
if TYPE_CHECKING:
    from derive.api import check

__all__ = ["check"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'derive' has no attribute {name!r}")
    from derive import api

    return getattr(api, name)
