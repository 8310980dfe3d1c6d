import random
from base64 import b64encode, encodebytes

import pytest

from tests.support.secrets import ENCODINGS, KINDS, VALUES, Planted
from trajdebug.analysis.masking import Masker
from trajdebug.ingest import Run
from trajdebug.text import mask


@pytest.mark.parametrize(("template", "shape"), KINDS, ids=range(len(KINDS)))
def test_each_kind_is_found_in_each_encoding(template, shape):
    chance = random.Random(1)
    for encode in ENCODINGS * 5:
        value = VALUES[shape](chance)
        masked = mask(encode(template.format(value)))
        assert not Planted(None, [value]).left_in(masked), masked
        assert mask(masked) == masked


def test_a_text_is_masked_among_others_as_it_is_alone():
    """They are searched as one, which must not change how the start or the end of each is read."""
    chance = random.Random(2)
    texts = [template.format(VALUES[shape](chance)) for template, shape in KINDS]
    for opening in ("PASSWORD=", "secret: ", "mysql -p", "the password is ", "IDENTIFIED BY "):
        texts += [f"{opening}{mark}two tulips{mark}" for mark in ('"', "'", "`", "")]
    for text in texts:
        assert Masker(Run(), ["before", text, "after"]).mask(text) == mask(text)
    assert (
        Masker(Run(), fields := {"secret": "two tulips", "a": "b"}).mask(fields)["secret"]
        == "[masked secret]"
    )


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("mysql -px shop; ls x", "mysql -p[masked password] shop; ls x"),
        ("mysql -pgarden gardens", "mysql -p[masked password] gardens"),
        ("curl -u ann:b example.org/b", "curl -u ann:[masked password] example.org/b"),
        (
            r'{"cmd": "cd\nDB_PASS=tulips\nls tulips"}',
            r'{"cmd": "cd\nDB_PASS=[masked password]\nls [masked password]"}',
        ),
        ("password=garden in the gardens", "password=[masked password] in the gardens"),
        ("?next=%2F%3Fpassword%3Dtulip77%26a%3D1", "?next=%2F%3Fpassword%3D[masked password]%26a%3D1"),
        ("İ \ud800 password: tulip77", "İ \ud800 password: [masked password]"),
    ],
    ids=range(7),
)
def test_only_the_value_is_replaced(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "password = form.password",
        "login(user, password=password)",
        "def login(password: str, token: Optional[str] = None):",
        "login(user, password=args.phrase)",
        'fields = ("password", "email"); add_argument("--password", "-p")',
        "def test_api_returns404WhenTheOrderIsMissing(): pass",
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
        "(DB_PASS={}.dog)",
        "PASSWORD={}-secret",
        "password is {} and so",
        "db.password={}.two",
        "get(url, auth=('bob', '{}'))",
        "smtp.login('bob', '{}')",
        "define('DB_PASSWORD', '{}');",
        "page.fill('#password', '{}')",
        '["deploy", "--password", "{}"]',
        '<add key="SmtpPassword" value="{}" />',
        "The password was changed to {}7.",
        "keytool -storepass {}",
        "ENV SMTP_PWD {}",
        "echo {} | sudo -S ls",
        "openssl pkcs12 -passout pass:{}",
        "cookies={{'theme': 'dark', 'sess': '{}'}}",
        '{{"name": "sessionid", "value": "{}"}}',
    ],
)
def test_a_plain_word_is_a_secret_where_it_stands_as_a_value(template):
    assert "marigold" not in mask(template.format("marigold"))


@pytest.mark.parametrize("template", ["My API key: {}", "use acme_api_{}", "use ntn_{}"])
def test_a_random_value_needs_only_a_hint(template):
    value = VALUES["random"](random.Random(0))
    assert value not in mask(template.format(value))


@pytest.mark.parametrize("encode", [b64encode, encodebytes])
def test_base64_is_masked_only_when_it_holds_a_secret(encode):
    def shown(line):
        return f"$ base64 .env\n{encode(b'DEBUG=1, and so on. ' * 9 + line).decode().strip().rstrip('=')} ok"

    assert (
        mask(shown(b"\nDB_PASS=tulips") + " tulips") == "$ base64 .env\n[masked secret] ok [masked password]"
    )
    assert mask(shown(b"\nPORT=80")) == shown(b"\nPORT=80")


def test_a_secret_across_two_stretches_of_a_long_text_is_found():
    for shift in range(0, 24, 6):
        assert "tulip" not in mask(" " * (2**20 - shift) + "password=tulip77")
