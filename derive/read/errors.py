"""What the reader raises."""

from __future__ import annotations

from collections.abc import Sequence

from derive.results import Place


class ReadError(Exception):
    """Text that cannot be read. The message names the cause and the mend."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.place = place
        self.causes: tuple[ReadError, ...] = (self,)  # several, where errors were combined


class ShapeError(ReadError):
    """Text that reads, but whose shapes do not fit."""


class CycleError(ReadError):
    """A `given` line that depends on itself."""


class UnknownNameError(ReadError):
    """A name or a command that nothing declares."""


class ComplexError(UnknownNameError):
    """An undeclared `name` that may be of the complex numbers, such as `i`."""

    name = ""


class NotIntegerError(ReadError):
    """A size or an index with `names` in it that are not known to be integers."""

    names: frozenset[str] = frozenset()


_MOST_SHOWN = 12


def combined(errors: Sequence[ReadError]) -> ReadError:
    """One error that says all of these. A misfit counts only if everything could be read."""
    causes: dict[str, ReadError] = {}
    for cause in (cause for error in errors for cause in error.causes):
        causes.setdefault(cause.message, cause)
    ordered = list(causes.values())
    first = next((cause for cause in ordered if not isinstance(cause, ShapeError)), ordered[0])
    if len(ordered) == 1:
        return first
    messages = [first.message, *(cause.message for cause in ordered if cause is not first)]
    more = len(messages) - _MOST_SHOWN
    error = type(first)(" ".join(messages[:_MOST_SHOWN] + [f"({more} more.)"] * (more > 0)))
    error.place, error.causes = first.place, tuple(ordered)
    return error
