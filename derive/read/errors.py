"""What the reader raises."""

from __future__ import annotations

from derive.results import Place


class ReadError(Exception):
    """Text that cannot be read. The message names the cause and the mend."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.place = place


class ShapeError(ReadError):
    """Text that reads, but whose shapes do not fit."""


class CycleError(ReadError):
    """A `given` line that depends on itself."""


class UnknownNameError(ReadError):
    """A name or a command that nothing declares."""
