import pytest

from trajdebug import Config, TrajdebugError
from trajdebug.config import load_config


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_config_is_found_in_the_data_folder_however_it_was_saved(home, encoding):
    text = '[tools]\r\nirreversible = ["wire_*"]\r\nread = "ping"\r\n'
    (home / "trajdebug.toml").write_bytes(text.encode(encoding))
    assert load_config() == Config(irreversible=("wire_*",), read=("ping",))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[tools", "not valid TOML"),
        ("[tools]\nwrites = []", "read, write"),
        ("[tools]\nread = [1]", "tool names"),
    ],
)
def test_a_bad_config_is_named_with_its_cause(tmp_path, text, cause):
    (tmp_path / "own.toml").write_text(text)
    with pytest.raises(TrajdebugError, match=rf"own\.toml.*{cause}"):
        load_config(tmp_path / "own.toml")
