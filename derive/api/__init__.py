"""The Python interface. Its names are also those of the `derive` package."""

from derive.api.checking import Checked, check
from derive.api.implementations import assert_implements
from derive.api.loading import LoadedClaim, LoadedFile, load
from derive.files import FileError
from derive.results import Result, Verdict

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
