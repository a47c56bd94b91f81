import pytest


@pytest.fixture(autouse=True, scope="session")
def faults_are_raised():
    """A back end that raises would otherwise only weaken a verdict, which many tests allow."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DERIVE_DEBUG", "1")
        yield


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, with an empty cache beside it."""
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    return tmp_path / "project"
