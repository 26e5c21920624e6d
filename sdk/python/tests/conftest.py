import pytest


@pytest.fixture
def tmp_path(tmp_path):
    """In a project of its own, or traces would be saved in this one."""
    (tmp_path / ".git").mkdir()
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
