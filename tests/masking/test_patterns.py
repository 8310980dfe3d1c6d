import random

import pytest

from tests.support.secrets import ENCODINGS, KINDS, VALUES, Planted
from trajdebug.text import mask


@pytest.mark.parametrize(("template", "shape"), KINDS, ids=range(len(KINDS)))
def test_each_kind_is_found_in_each_encoding(template, shape):
    chance = random.Random(1)
    for encode in ENCODINGS * 5:
        value = VALUES[shape](chance)
        masked = mask(encode(template.format(value)))
        assert not Planted(None, [value]).left_in(masked), masked
        assert mask(masked) == masked


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("mysql -px shop; ls x", "mysql -p[masked password] shop; ls x"),
        ("curl -u ann:b example.org/b", "curl -u ann:[masked password] example.org/b"),
        (
            r'{"cmd": "cd\nDB_PASS=tulips\nls tulips"}',
            r'{"cmd": "cd\nDB_PASS=[masked password]\nls [masked password]"}',
        ),
        ("password=garden in the gardens", "password=[masked password] in the gardens"),
        ("?next=%2F%3Fpassword%3Dtulip77%26a%3D1", "?next=%2F%3Fpassword%3D[masked password]%26a%3D1"),
        ("İ \ud800 password: tulip77", "İ \ud800 password: [masked password]"),
    ],
    ids=range(6),
)
def test_only_the_value_is_replaced(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "password = form.password",
        "login(user, password=password)",
        "def login(password: str, token: Optional[str] = None):",
        "token = tokens[0]",
        'api_key = os.environ["API_KEY"]',
        "export API_KEY=$OTHER_KEY DB_PASS=${PASS} FOO_TOKEN=<your token>",
        "max_tokens=4096, sort_key=created_at, CACHE_KEY=users",
        '{"key": "a81f3c9e77b2", "session_id": "a81f3c9e77b2d4c6", "next_page_token": "a81f3c9e77b2"}',
        "PWD=/home/ann OLDPWD=/tmp",
        "PASS: test_login_2, FAIL_TO_PASS=test_a1, bypass=cache1",
        "The password is incorrect. The password is too short.",
        '{"password": "Enter your password"}',
        "mkdir -p build && mysql -P3306 -p shop && docker run -u 1000:1000 app",
        "git clone git@example.org:shop/app.git",
        "pip install sk-learn-contrib-2024-extras",
        "commit 3f2a9c1d5e7b4a6f8c0d2e4f6a8b0c1d3e5f7a9b",
    ],
)
def test_code_ids_and_prose_are_left_alone(text):
    assert mask(text, emails=True) == text


@pytest.mark.parametrize(
    "template",
    [
        "api_key: {}",
        "FOO_KEY={}",
        "sessionid={}",
        "DB_PASS={}.dog",
        "PASSWORD={}-secret",
        "password is {} and so",
    ],
)
def test_a_plain_word_is_a_secret_where_it_stands_as_a_value(template):
    assert "marigold" not in mask(template.format("marigold"))


def test_a_secret_across_two_stretches_of_a_long_text_is_found():
    for shift in range(0, 24, 6):
        assert "tulip" not in mask(" " * (2**20 - shift) + "password=tulip77")
