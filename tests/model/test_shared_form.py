from streamlit.testing.v1 import AppTest

from trajdebug import ModelSettings
from trajdebug.hosting import PASSWORD_VARIABLE
from trajdebug.ui.model.preferences import save_settings, settings_file

PAGE = "from trajdebug.ui.model import choose_route\nchoose_route()"


def test_a_visitor_can_bring_a_key_and_change_nothing_else(server, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, "open sesame")
    save_settings(ModelSettings("openai/owners", api_base=server.url, max_tokens=9000))
    before = settings_file().read_bytes()
    page = AppTest.from_string(PAGE, default_timeout=120).run()
    name, address, key = page.text_input
    assert (name.disabled, address.disabled, len(page.number_input)) == (True, True, 0)

    key.set_value("visitors-key")
    page.button[0].click().run()
    page.text_input[2].set_value("")
    page.button[1].click().run()
    assert (server.requests[0]["model"], server.keys) == ("owners", ["Bearer visitors-key"])
    assert settings_file().read_bytes() == before
