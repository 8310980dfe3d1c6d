"""Recognises keys, passwords and e-mail addresses in decoded text, by their shape or the words before them.

Each rule is tried only where one of its keywords stands, and its repeats are bounded, so time is linear.
"""

import re
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache

from trajdebug.text.escapes import in_base64, readings
from trajdebug.text.named_secrets import (
    ASSIGNED,
    KEY_WORDS,
    PASSWORD_WORDS,
    STAND_IN,
    VALUE,
    Found,
    before,
    is_about_secrets,
    looks_random,
    named_value,
    password_argument,
    user_and_password,
)
from trajdebug.text.search import WordSearch

Reader = Callable[[re.Match[str]], Iterator[Found]]

_KEY_PREFIXES = (
    "sk- sk_ rk_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- xoxa- xoxb- xoxc- xoxd- "
    "xoxe- xoxp- xoxr- xoxs- xapp- lsv2_ hf_ gsk_ csk- npm_ pypi-AgE rubygems_ xai- pplx- r8_ tvly- nvapi- "
    "pcsk_ whsec_ shpat_ shpss_ dckr_pat_ GOCSPX- AIza ABSK ATATT AGE-SECRET-KEY- HRKU- PMAK- glsa_ ntn_ "
    "sbp_ sntrys_ sntryu_ tskey- vcp_ vck_ figd_"
)
_DOTTED_PREFIXES = "ya29. SG. hvs. hvb. dp.pt. dp.st."
# Many vendors open a key with their own name and one of these.
_KEY_MIDDLES = "_api_ _pat_ _oat_ _live_ _v1_"
_MAILBOX = re.compile(r"[\w.+-]{1,64}", re.ASCII)
_VENDOR = re.compile(r"[A-Za-z0-9]{0,20}")
_COOKIE = re.compile(r"""(?:^|[;,])\s{0,20}["']?([\w.-]{1,80})(?:=|["']: ?)["']?([^\s;"']{8,})""")


def find_values(text: str, *, emails: bool) -> Iterator[Found]:
    yield from _matched(text, emails=emails)
    for encoded, decoded in in_base64(text):
        if hidden := list(_matched(readings(decoded)[1], emails=False)):
            yield from hidden
            yield Found("secret", encoded)


def _matched(text: str, *, emails: bool) -> Iterator[Found]:
    search, rules = _rules(emails)
    taken: dict[Reader, int] = {}  # a keyword inside a value starts no second one
    for start, keyword in search.find(text):
        for pattern, read in rules[keyword]:
            if (match := pattern.match(text, start)) and start >= taken.get(read, 0):
                for found in read(match):
                    taken[read] = match.end()
                    yield found


@cache
def _rules(emails: bool) -> tuple[WordSearch, dict[str, list[tuple[re.Pattern[str], Reader]]]]:
    """Each pattern is matched at the start of a keyword."""
    alone = r"(?<![A-Za-z0-9])"
    names = f"{PASSWORD_WORDS} {KEY_WORDS}"
    table: list[tuple[str, str, Reader]] = [
        (
            "-----BEGIN",
            r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?=[^\0]{0,200}?[\w+/]{16})"
            r"(?:(?:(?!-----)[^\0]){1,10000}-----END [A-Z ]{1,40}-----|(?:\s{1,20}[\w+/=]{16,4000}){1,200}))",
            _shape("private key"),
        ),
        (_KEY_PREFIXES, rf"(?a){alone}({_any(_KEY_PREFIXES)}[\w-]{{16,400}})", _prefixed_key),
        (
            _DOTTED_PREFIXES,
            rf"(?a){alone}({_any(_DOTTED_PREFIXES)}[\w-]{{20,400}}(?:\.[\w-]{{20,99}})?)",
            _prefixed_key,
        ),
        (_KEY_MIDDLES, rf"(?a){_any(_KEY_MIDDLES)}([A-Za-z0-9]{{24,400}})[\w-]{{0,400}}", _marked_key),
        ("AKIA ASIA", rf"{alone}((?:AKIA|ASIA)[A-Z0-9]{{16}})(?![A-Za-z0-9])", _shape("API key")),
        ("eyJ", rf"(?a){alone}(eyJ[\w-]{{8,2000}}\.eyJ[\w-]{{8,8000}}\.[\w-]{{8,2000}})", _shape("token")),
        ("hooks.slack.com/", r"(?a)hooks\.slack\.com/(?:\w{1,24}/){1,5}(\w{16,200})", _shape("webhook")),
        ("/api/webhooks/", r"(?a)/api/webhooks/\d{6,24}/([\w-]{20,200})", _shape("webhook")),
        ("/bot", r"(?a)/bot(\d{6,12}:[\w-]{30,50})", _shape("token")),
        (
            "authorization bearer",
            r"""(?ai)(?:authorization["'\]]{0,2} ?[:=] ?["']?(?:([a-z-]{3,12}) )?|(bearer) )"""
            r"""([\w.~+/=:-]{8,4000})""",
            _authorization,
        ),
        (
            "cookie",
            r"""(?i)cookie["']?(?:: ?| (?=["']))["']?([\w.-]{1,80}=(?:(?!cookie:)[^\n\0]){8,4000})""",
            _cookies,
        ),
        ("cookie", r"""(?i)cookies["']? ?[:=] ?\{([^{}\0]{8,4000})""", _cookies),
        ("://", r"""://[^\s\0:/@"]{0,100}:(?P<bare>[^\s\0/"]{1,200})@(?=[\w\[])""", password_argument),
        (
            "mysql mariadb",
            rf"(?:mysql|mariadb)[\w-]{{0,8}}(?: [^\n\0|;&]{{0,200}}?)? -p(?! ){VALUE}",
            password_argument,
        ),
        (
            "sshpass login redis-cli",
            rf"(?:sshpass -p ?|login(?: [^\n\0|;&]{{0,200}}?)? -p "
            rf"|redis-cli(?: [^\n\0|;&]{{0,200}}?)? -a ){VALUE}",
            password_argument,
        ),
        ("storepass keypass requirepass", rf"(?:store|key|require)pass {VALUE}", password_argument),
        ("-pass", rf"-pass(?:in|out|word)? pass:{VALUE}", password_argument),
        (
            "echo",
            rf"echo (?:-n )?{VALUE} ?\| ?(?:sudo -\w?S|[^\n\0|]{{0,200}}--password-stdin)",
            password_argument,
        ),
        (
            "auth login credential",
            r"""(?i:auth|authenticate|login|credentials?)(?: ?= ?)?\(["'][^\n\0"']{1,100}["'], ?(?=["'])"""
            + VALUE,
            password_argument,
        ),
        (
            "curl",
            rf"curl(?:[^\n\0|;]|\n(?= +-)){{0,600}}? (?:-[a-zA-Z]{{0,4}}u ?|--user[ =]){VALUE}",
            user_and_password,
        ),
        ("identified", rf"(?i:identified(?: with \w{{1,40}})? by )(?=['\"]){VALUE}", password_argument),
        (names, rf"(?P<word>(?i:{_any(names)})){ASSIGNED}{VALUE}", named_value),
    ]
    if emails:
        table.append(("@", r"(?a)@(?:[A-Za-z0-9-]{1,63}\.){1,6}[A-Za-z]{2,24}\b(?![(]|:[\w~/])", _email))
    rules: dict[str, list[tuple[re.Pattern[str], Reader]]] = {}
    for keywords, pattern, read in table:
        for keyword in keywords.lower().split():
            rules.setdefault(keyword, []).append((re.compile(pattern), read))
    return WordSearch(rules, lasting=True), rules


def _any(words: str) -> str:
    return f"(?:{'|'.join(map(re.escape, words.split()))})"


def _shape(kind: str) -> Reader:
    return lambda match: iter([Found(kind, match[1])])


def _prefixed_key(match: re.Match[str]) -> Iterator[Found]:
    if looks_random(match[1]) and not STAND_IN.match(match[1]):
        yield Found("API key", match[1])


def _marked_key(match: re.Match[str]) -> Iterator[Found]:
    vendor = before(_VENDOR, match)
    if vendor != "test" and looks_random(match[1]) and not STAND_IN.match(match[1]):
        yield Found("API key", vendor + match[0])


def _email(match: re.Match[str]) -> Iterator[Found]:
    mailbox = before(_MAILBOX, match).lstrip(".+-")
    if mailbox and not re.search(r"\.(?:png|jpe?g|svg|webp|service)$", match[0]):
        yield Found("e-mail", mailbox + match[0])


def _authorization(match: re.Match[str]) -> Iterator[Found]:
    scheme, value = (match[1] or match[2] or "").lower(), match[3].rstrip(".:")
    is_header = match[1] and scheme in ("basic", "bearer", "token") and not is_about_secrets(value)
    if (is_header or looks_random(value) or (scheme and re.search(r"\d", value))) and not STAND_IN.match(
        value
    ):
        yield Found("token", value)
        if scheme == "basic":
            with suppress(ValueError):
                if password := b64decode(value).decode().partition(":")[2]:
                    yield Found("password", password, ":")


def _cookies(match: re.Match[str]) -> Iterator[Found]:
    for name, value in _COOKIE.findall(match[1]):
        is_secret = looks_random(value) or re.search("(?i)sess|sid|auth|token", name)
        if is_secret and name.lower() not in ("domain", "path") and not STAND_IN.match(value):
            yield Found("cookie", value)
