"""Reads the value after a name such as ``password``, and tells a secret from code, prose or a stand-in."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple


class Found(NamedTuple):
    kind: str
    value: str
    lead: str = ""
    """The words before it that gave it away."""


Promise = Literal["password", "key", "setting", "random", "long and random"]
_SHORTEST: dict[Promise, int] = {"password": 1, "key": 6, "setting": 6, "random": 8, "long and random": 16}

PASSWORD_WORDS = "password passwd passphrase passcode pass pwd _pw 密码 口令"
KEY_WORDS = "secret token key credential credentials auth sig signature sessionid sessid session sid 密钥"

# A quotation mark closes a value only before a delimiter, as decoding has made escaped ones look the same.
VALUE = (
    r"""(?:(?P<quote>["'`])(?P<quoted>(?!(?P=quote))[^\n\0]{1,300}?)(?P=quote)(?![^\s\0,;.:)\]}>"'`&|/，。])"""
    r"""|[“‘](?P<curly>[^\n\0”’]{1,300})[”’]"""
    r"""|["'`]?(?P<bare>(?:(?![&;,][\w.-]{1,40}=|</)[^\s\0"'`“”…，。；、]){1,2000}))"""
)
ASSIGNED = (
    r"""(?i:_?(?:key_)?base|_?\d{1,2}|_(?:prod|dev|live|value))?"""
    r"""(?P<link>["'\]*]{0,2} {0,20}(?::=|=>|=(?!=)|[:：](?!:))"""
    r"""\*{0,2}[ \t]{0,20}|>(?=[^<\n\0]{1,300}</)"""
    r"""|(?: (?:for|of|to) [^\n\0.]{1,40}?)? (?:is|was)(?: now| (?:changed|reset|set) to)?:? """
    r"""|["'],?\s{1,20}["']?value["']?(?:: |=)|\n {1,20}value: |(?P<listed>["'], ?)(?=["'])"""
    r"""|(?: [a-z]{2,7}){0,3} to | |是|为)"""
)
_NAME_START = re.compile(r"[\w.-]{0,60}", re.ASCII)
_CALL = re.compile(r"""\w\(["']#?$""")
_SETTER = re.compile(r"\b(?:ENV|setx|setenv|set -[a-zA-Z]{1,3}) $")
_KIND_OF_KEY = re.compile(r"(?i)\b(?:api|access|secret|private|license) $")
_KEY_NAME = re.compile(
    r"(?:api|access|account|private|secret|auth|app|license|master|encryption|signing|subscription|client)key$"
    r"|(?:secret|credentials?|密钥|^\w*sessid)$|(?:access|auth|api|refresh|session|bot|bearer|private|github|id)token$"
)
_NOT_A_KEY_NAME = re.compile(
    r"(?:page|next|continuation|sync|pad|eos|bos|unk|sep|cls|mask|cancel|cancellation)token$"
    r"|(?:public|pub|primary|foreign|partition|sort|cache|idempotency|object|s3|issue|project|host|gpg)key$"
)
STAND_IN = re.compile(
    r"(?i)\$[{(]|\$(?-i:[A-Z_][A-Z_\d]*|[a-z_]+|\d)$|\{.*\}$|\{\{|<.*>$|<[a-z_-]+$|%\(|%\w+%$|%[sr]$|\[masked|\W{0,5}$|[*.•#-]+$|--|-[a-z]$"
    r"|.*(?:\*\*\*|xxxx|\.\.\.|redacted|placeholder|(?<![a-z])your[_ -])|(?:~|\.{1,2})?/(?-i:[a-z_.-]+)(?:/|$)|https?://"
)
_CODE = re.compile(r"[A-Za-z_][\w.]*(?:[(\[](?:[\w.]*|.*[()\[\]])|\.[A-Za-z_]+)[)\]},;:]*$")
_ORDINARY_WORDS = """
a an the is are was be been not no yes of to for in on at by or and if as it its that this with from you
your my our their will must should can cannot has have when which null none nil true false undefined str
string int bool bytes text any optional required empty blank missing invalid incorrect wrong correct valid
expired unknown hidden set unset reset changed stored sent used too still now also only being very option
flag argument field prompt value default test example password passwd pass pwd secret token key weak strong
secure different same hashed encrypted provided needed saved updated accepted rejected chosen ok failed
error self
"""
_ORDINARY = frozenset(_ORDINARY_WORDS.split())
_PASS_NAME = re.compile(r"(?i:(?:^|[_-])(?<!to_)|db|pg|user)(?:pass|PASS)$|[a-z]Pass$")
_IDENTIFIER = re.compile(r"[a-z]+(?:[_.:/-][a-z]+)+|[A-Z_]+|[a-z]{1,7}")
_ENDING = re.compile(r"""[.]?(?:["'`\r\n\0<]|$)|[.] |[;&]\w""")
_CLAUSE_END = re.compile(r",| (?:and|so|but) ")
_ADJECTIVE = re.compile(r"..(?:ed|ing|ble|ly|ive)$")
_MORE_WORDS = re.compile(r"""(?: [A-Za-z0-9]{1,30}){1,7}(?=["'<\r\n\0]|[.,](?!\w)|$)""")


def looks_random(value: str) -> bool:
    """Whether it has a stretch that no word, name or number would have."""
    return any(
        len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", part)) > 1
        or len(re.findall(r"[a-z][A-Z](?![a-z]{2})", part)) > 1
        or (len(part) >= 20 and not re.fullmatch("[a-z]*(?:[A-Z][a-z]+)+", part))
        for part in re.findall(r"[A-Za-z0-9]{6,}", value)
    )


def before(pattern: re.Pattern[str], match: re.Match[str]) -> str:
    """The stretch of these characters that ends where the match starts."""
    start = match.start()
    found = pattern.match(match.string[start - 64 if start > 64 else 0 : start][::-1])
    return found[0][::-1] if found else ""


def _value_of(match: re.Match[str]) -> tuple[str, str, bool]:
    """The value, the words before it, and whether it stands in quotation marks."""
    group = next(name for name in ("bare", "quoted", "curly") if match[name])
    value = match[group]
    if group == "bare":
        value = value.rstrip(".,;:)]}") if re.search(r"[(\[{]", value) is None else value.rstrip(".,;:")
    return value, match.string[match.start() : match.start(group)], group != "bare"


def password_argument(match: re.Match[str]) -> Iterator[Found]:
    value, lead, _ = _value_of(match)
    if not STAND_IN.match(value) and value.lower() not in _ORDINARY:
        yield Found("password", value, lead)


def user_and_password(match: re.Match[str]) -> Iterator[Found]:
    value, lead, _ = _value_of(match)
    user, _, password = value.partition(":")
    if not STAND_IN.match(password) and password.lower() not in _ORDINARY:
        yield Found("password", password, f"{lead}{user}:")


def is_about_secrets(value: str) -> bool:
    """Such as a variable's name, or a form's label."""
    words = re.sub("(?<=[a-z])(?=[A-Z])", " ", value).lower()
    is_wording = re.fullmatch(r"[a-z _.,']+", words) and re.search(
        r"(?<![a-z])(?:pass(?:word|wd)?|pwd?|secret|token|key|auth)s?(?![a-z])", words
    )
    return bool(is_wording) or words in _ORDINARY


def named_value(match: re.Match[str]) -> Iterator[Found]:
    """A value after a name. The less the name says, the more the value must look like a secret."""
    name, link = before(_NAME_START, match) + match["word"], match["link"]
    if link != "=":
        name, link = _assignment(match, name)
    promise, is_setting = _promise(name, match["word"].lower(), link)
    written = match["bare"] or match["quoted"] or match["curly"]
    if not promise or len(written) < _SHORTEST[promise]:
        return
    value, lead, quoted = _value_of(match)
    is_random = " " not in value and looks_random(value)
    if STAND_IN.match(value) or written.endswith("...") or value.lower() in name.lower():
        return
    # Code has spaces around its "=", or else a bracket or a comma after the value.
    is_tight = is_setting or (promise == "password" and link in ("=", ": ") and not written.endswith(")"))
    is_data = quoted or is_random or (is_tight and not re.search(r"[(\[]|,$", written))
    if not is_data and _CODE.match(written):
        return
    if promise == "password":
        if password := _password(match, value, quoted=quoted, is_setting=is_setting):
            yield Found("password", password, lead)
        return
    if promise == "key":
        is_word = len(value) >= 8 and value.isalpha() and value.islower() and _ends_statement(match, value)
        is_literal = is_setting or quoted or is_word or (not value.isdigit() and re.search(r"\d", value))
        is_secret = is_random or (is_literal and (" " not in value or "secret" in name.lower()))
    else:
        is_secret = is_random or (promise == "setting" and not _IDENTIFIER.fullmatch(value))
    if is_secret and not is_about_secrets(value):
        yield Found("secret", value, lead)


def _assignment(match: re.Match[str], name: str) -> tuple[str, str]:
    """The name and its link to the value, given the words before them. In a mere list, there is no link."""
    link, end = match["link"], match.end("word") - len(name)
    opening = (match.string, max(0, end - 12), end)
    if match["listed"]:
        return name, "=" if name.startswith("--") or _CALL.search(*opening) else ""
    if link == " " and _SETTER.search(*opening):
        return name, "="
    if name.lower() == "key" and _KIND_OF_KEY.search(*opening):
        return "api_key", " "
    return name, link


@lru_cache(maxsize=4096)
def _promise(name: str, word: str, link: str) -> tuple[Promise | None, bool]:
    """What a name that ends in this word leads one to expect, and whether it is a flag or a variable."""
    is_flag = name.startswith("--") and link in (" ", "=")
    is_setting = is_flag or (name.isupper() and link == "=")
    is_assigned = is_flag or bool(re.search("[:=：>]", link))
    plain = re.sub(r"[_.-]", "", name.lower())
    promise: Promise | None = None
    if not link:
        promise = None
    elif word in PASSWORD_WORDS.split():
        is_verdict = word == "pass" and (not _PASS_NAME.search(name) or (plain == word and link[0] == ":"))
        promise = None if is_verdict or (word in ("pass", "pwd", "_pw") and not is_assigned) else "password"
    elif _NOT_A_KEY_NAME.search(plain):
        promise = None
    elif (
        _KEY_NAME.search(plain)
        or (name == "sessionid" and (link == "=" or "value" in link))
        or (word == "token" and (is_setting or plain != word))
    ):
        promise = "key" if is_assigned else "random"
    elif word == "token" or (is_assigned and (word == "auth" or (word == "key" and plain != word))):
        promise = "setting" if is_setting and word == "key" else "random"
    elif link == "=" and (word != "sid" or plain.endswith("connectsid")):
        promise = "long and random"
    return promise, is_setting


def _password(match: re.Match[str], value: str, *, quoted: bool, is_setting: bool) -> str:
    """The password that a value is or opens, if any."""
    link = match["link"]
    if quoted:
        return "" if is_about_secrets(value) or value != value.strip() or value[0] in ",:)" else value
    is_stated = link != " " and not link.endswith(" to ")
    more = _MORE_WORDS.match(match.string, match.end()) if is_stated and value == match["bare"] else None
    words = (value + more[0]).lower().split() if more else []
    if more and len(words) > 2 and value.isalnum() and _ORDINARY.intersection(words) <= {"correct"}:
        return value + more[0]
    if is_about_secrets(value) or not (is_setting or re.search(r"[A-Za-z0-9]", value)):
        return ""
    if re.fullmatch(r"[A-Za-z_-]+[!?]?", value):
        # A bare word may as well be a variable or the next word of a sentence.
        is_variable = " =" in link and "_" in value
        is_secret = is_stated and not is_variable and _ends_statement(match, value)
    else:
        is_secret = (is_stated and len(value) >= 4) or re.search(r"[A-Za-z].*\d", value)
    return value if is_setting or is_secret else ""


def _ends_statement(match: re.Match[str], word: str) -> bool:
    """Whether a bare word stands as a value would, and not as in a sentence or a list of arguments."""
    after = match.string[match.start("bare") + len(word) : match.end() + 5]
    if match["link"].endswith(" is "):
        return bool(_CLAUSE_END.match(after) or _ENDING.match(after)) and not _ADJECTIVE.search(word)
    return bool(_ENDING.match(after)) or match["link"] + after[:1] == "= "
