"""Plants made-up secrets in a run, and looks for what is left of them. All are built here, from a seed.

Each is given away once, by its shape or the words before it, and turns up twice more with no such help.
"""

import html
import json
import random
import re
import string
from base64 import b64encode
from dataclasses import dataclass
from itertools import cycle
from urllib.parse import quote, quote_plus

from ahocorasick_rs import AhoCorasick
from pydantic import BaseModel
from trajdebug.ingest.records import Evidence, FailedTest, Failure, StateChange

from trajdebug.ingest import Call, Run, Step, Tool

_ALPHANUMERIC = string.ascii_letters + string.digits
_PIECE = 7


def _drawn(chance, length, alphabet=_ALPHANUMERIC):
    return "".join(chance.choices(alphabet, k=length))


def _word(chance):
    return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(4))


VALUES = {
    "random": lambda chance: _drawn(chance, 32),
    "hex": lambda chance: _drawn(chance, 40, "0123456789abcdef"),
    "capitals": lambda chance: _drawn(chance, 16, string.ascii_uppercase + "234567"),
    "base64": lambda chance: b64encode(chance.randbytes(64)).decode(),
    "letters": _word,
    "symbols": lambda chance: _word(chance) + _drawn(chance, 2, "!#$%&*+?^~<") + _word(chance).title(),
    "awkward": lambda chance: f'{_word(chance)}"{_word(chance)}\\é/{_word(chance)}',
    "spaces": lambda chance: " ".join(_word(chance) for _ in range(4)),
}
KINDS = [
    ("sk-" + "proj-{}", "random"),
    ("gh" + "p_{}", "random"),
    ("AK" + "IA{}", "capitals"),
    ("-----BEGIN " + "PRIVATE KEY-----\n{}\n-----END " + "PRIVATE KEY-----", "base64"),
    ("export FOO_TOKEN={}", "hex"),
    ("DEPLOY_TOKEN={}", "letters"),
    ("FOO_KEY={}", "random"),
    ("DB_PASS={}", "letters"),
    ("DB_PASS={}", "symbols"),
    ("SMTP_PASSWORD='{}'", "spaces"),
    ("password: {}", "spaces"),
    ("password: {}", "letters"),
    ('{{"user": "ann", "password": "{}"}}', "symbols"),
    ("connect(password='{}')", "awkward"),
    ("<password>{}</password>", "letters"),
    ("deploy --password {} --yes", "letters"),
    ("deploy --api-key={}", "hex"),
    ("mysql -u root -p{} shop", "symbols"),
    ("curl -s -u ann:{} https://example.org", "letters"),
    ("postgres://ann:{}@db.example.org/shop", "symbols"),
    ("Authorization: token {}", "hex"),
    ('-H "Authorization: Bearer {}"', "random"),
    ("Cookie: theme=dark; sessionid={}", "random"),
    ("Set-Cookie: shop={}; Path=/; HttpOnly", "hex"),
    ("The password is {}.", "letters"),
    ("my password is {} so use that", "symbols"),
    ('the password for staging is "{}"', "spaces"),
    ("数据库密码是{}，请保密", "random"),
    ("AccountName=shop;AccountKey={};EndpointSuffix=example.org", "base64"),
    ("https://hooks.sl" + "ack.com/services/T0000/B0000/{}", "random"),
    ("https://example.org/items?api_key={}&page=2", "hex"),
]
ENCODINGS = [
    lambda text: text,
    lambda text: json.dumps({"input": f"first line\n{text}\nlast line"}, ensure_ascii=False),
    lambda text: json.dumps({"body": json.dumps({"input": f"first line\n{text}"})}),
    lambda text: json.dumps(text).replace("/", "\\/").replace("&", "\\u0026").replace("<", "\\u003c"),
    lambda text: repr([f"first\t{text}"]),
    lambda text: f"<pre>{html.escape(text)}</pre>",
    lambda text: f"\x1b[32m{text}\x1b[0m",
]
_ECHO_ENCODINGS = [*ENCODINGS, quote, quote_plus, lambda text: b64encode(f"ann:{text}".encode()).decode()]


@dataclass
class Planted:
    run: Run
    values: list[str]

    def left_in(self, text):
        """The values of which a piece can still be read, as it stands or in Base64."""
        pieces = {value: {piece.lower() for piece in _pieces(value)} for value in self.values}
        search = AhoCorasick(set().union(*pieces.values()))
        met = set(search.find_matches_as_strings(text.lower(), overlapping=True))
        return [value for value in self.values if pieces[value] & met]


def _pieces(value):
    for part in [*re.findall("[A-Za-z0-9]+", value), b64encode(f"ann:{value}".encode()).decode()[8:-4]]:
        yield from (part[start : start + _PIECE] for start in range(len(part) - _PIECE + 1))


def plant_secrets(seed=0, count=200):
    """A failed run, with secrets in every field that holds words."""
    chance, run, values = random.Random(seed), _bare_run(), []
    places = list(_places(run))
    chance.shuffle(places)
    places, kinds = cycle(places), cycle(KINDS)
    for number in range(count):
        template, shape = next(kinds)
        values.append(value := VALUES[shape](chance))
        # A key that is known by its prefix keeps it.
        echo = template.format(value) if re.fullmatch(r"[\w-]+\{\}", template) else value
        texts = [ENCODINGS[(number + seed) % len(ENCODINGS)](template.format(value))]
        # Decoding drops a value's own backslashes, so its Base64, the last encoding, is not known.
        encodings = _ECHO_ENCODINGS[:-1] if shape == "awkward" else _ECHO_ENCODINGS
        texts += [chance.choice(encodings)(echo) for _ in range(2)]
        for text in texts:
            holder, key = next(places)
            holder[key] = f"{text}\n{holder[key]}" if chance.random() < 0.5 else f"{holder[key]}\n{text}"
    return Planted(run, values)


def _places(item):
    """Each text of a record as (holder, key), but for those that must keep their value."""
    holder = vars(item) if isinstance(item, BaseModel) else item
    for key, part in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(part, BaseModel | dict | list):
            yield from _places(part)
        elif isinstance(part, str) and key not in ("id", "file", "outcome", "role", "kind"):
            yield holder, key


def _bare_run():
    def call():
        return Call(name="deploy", arguments="{}", result="Error: access denied", error=True)

    def step(number):
        state = StateChange(text="deployed: no", rejected="not allowed")
        return Step(step=number, actor="agent", recipient="user", text="Trying.", calls=[call()], state=state)

    failure = Failure(
        kind="tests",
        summary="1 test failed.",
        evidence=[Evidence(source="report", text="test_deploy: access denied")],
        tests=[FailedTest(name="test_deploy", message="access denied")],
        expected_calls=[call()],
        expected_answers=["deployed"],
    )
    return Run(
        id="planted",
        file="planted.json",
        task="Deploy the shop.",
        outcome="failed",
        task_id="shop",
        model="model",
        failure=failure,
        tools=[Tool(name="deploy", parameters={"description": "Where to."})],
        initial_state={"notes": ["none"]},
        steps=[step(number) for number in range(1, 9)],
        warnings=["One line was skipped."],
    )
