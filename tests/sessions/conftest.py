import pytest

from tests.support.sessions import made_up_home


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """A made-up home folder. The test runs in its project ``shop``."""
    for name, value in made_up_home(tmp_path).items():
        monkeypatch.setenv(name, value)
    (tmp_path / "shop/src").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "shop")
    return tmp_path
