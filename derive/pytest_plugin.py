"""With `--derive`, each claim and each citation of the collected files is a test.

pytest imports this in every project where the package is installed, so it imports nothing of the
checker until it is asked to.
"""

from __future__ import annotations

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("derive", "checking equations")
    group.addoption(
        "--derive", action="store_true", help="test the claims of claim files and notes"
    )
    group.addoption("--derive-run-code", action="store_true", help="run their experiments too")
    group.addoption("--derive-claims", type=Path, metavar="PATH", help="the registry (claims)")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("derive"):
        from derive.api.pytest_items import Claims

        config.addinivalue_line("markers", "derive: a claim or a citation")
        config.pluginmanager.register(Claims(config))
