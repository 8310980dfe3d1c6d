"""Reads the value after a name such as ``password``, and tells a secret from code, prose or a stand-in."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Found(NamedTuple):
    kind: str
    value: str
    lead: str = ""
    """The words before it that gave it away."""


PASSWORD_WORDS = "password passwd passphrase passcode pass pwd _pw 密码 口令"
KEY_WORDS = "secret token key credential credentials auth sig signature sessionid sessid session sid 密钥"

# A quotation mark closes a value only before a delimiter, as decoding has made escaped ones look the same.
VALUE = (
    r"""(?:(?P<quote>["'`])(?P<quoted>(?!(?P=quote))[^\n\0]{1,300}?)(?P=quote)(?![^\s,;.:)\]}>"'`&|/，。])"""
    r"""|[“‘](?P<curly>[^\n\0”’]{1,300})[”’]"""
    r"""|["'`]?(?P<bare>(?:(?![&;,][\w.-]{1,40}=|</)[^\s\0"'`“”…，。；、]){1,2000}))"""
)
ASSIGNED = (
    r"""(?i:_?(?:key_)?base|_?\d{1,2}|_(?:prod|dev|live|value))?"""
    r"""(?P<link>["'\]*]{0,2} {0,20}(?::=|=>|=(?!=)|[:：](?!:))"""
    r"""\*{0,2}[ \t]{0,20}|>(?=[^<\n]{1,300}</)|(?: (?:for|of|to) [^\n\0.]{1,40}?)? (?:is|was)(?: now)?:? """
    r"""|["'],\s{1,20}["']?value["']?: |\n {1,20}value: | to | |是|为)"""
)
_NAME_START = re.compile(r"[\w.-]{0,60}", re.ASCII)
_KEY_NAME = re.compile(
    r"(?:api|access|account|private|secret|auth|app|license|master|encryption|signing|subscription|client)key$"
    r"|(?:secret|credentials?|密钥)$|(?:access|auth|api|refresh|session|bot|bearer|private|github|id)token$"
)
_NOT_A_KEY_NAME = re.compile(
    r"(?:page|next|continuation|sync|pad|eos|bos|unk|sep|cls|mask|cancel|cancellation)token$"
    r"|(?:public|pub|primary|foreign|partition|sort|cache|idempotency|object|s3|issue|project|host|gpg)key$"
)
STAND_IN = re.compile(
    r"(?i)\$[{(]|\$(?-i:[A-Z_][A-Z_\d]*|[a-z_]+|\d)$|\{.*\}$|\{\{|<.*>$|<[a-z_-]+$|%\(|%\w+%$|%[sr]$|\[masked|\W*$|--"
    r"|.*(?:\*\*\*|xxxx|\.\.\.|redacted|placeholder|(?<![a-z])your[_ -])|(?:~|\.{1,2})?/(?-i:[a-z_.-]+)(?:/|$)|https?://"
)
_CODE = re.compile(r"[A-Za-z_][\w.]*(?:[(\[](?:[\w.]*|.*[()\[\]])|\.[A-Za-z_]+)[)\]},;:]*$")
_ORDINARY_WORDS = """
a an the is are was be been not no yes of to for in on at by or and if as it its that this with from you
your my our their will must should can cannot has have when which null none nil true false undefined str
string int bool bytes text any optional required empty blank missing invalid incorrect wrong correct valid
expired unknown hidden set unset reset changed stored sent used too still now also only being very option
flag argument field prompt value default test example password passwd pass pwd secret token key weak strong
secure different same hashed encrypted provided needed saved updated accepted rejected ok failed error self
"""
_ORDINARY = frozenset(_ORDINARY_WORDS.split())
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
    found = pattern.match(match.string[max(0, match.start() - 64) : match.start()][::-1])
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
    is_wording = re.fullmatch(r"[a-z _.,'-]+", words) and re.search(
        r"(?<![a-z])(?:pass(?:word|wd)?|pwd?|secret|token|key|auth)s?(?![a-z])", words
    )
    return bool(is_wording) or words in _ORDINARY


def named_value(match: re.Match[str]) -> Iterator[Found]:
    """A value after a name. The less the name and the link say, the more it must look like a secret."""
    word, link = match["word"].lower(), match["link"]
    name = before(_NAME_START, match) + match["word"]
    value, lead, quoted = _value_of(match)
    if STAND_IN.match(value) or (match["bare"] or "").endswith("...") or value.lower() in name.lower():
        return
    is_flag = name.startswith("--") and link in (" ", "=")
    is_setting = is_flag or (name.isupper() and link == "=")
    if not quoted and _CODE.match(match["bare"]) and not looks_random(value):
        return
    if word in PASSWORD_WORDS.split():
        is_vague = word in ("pass", "pwd", "_pw")
        if word == "pass" and not re.search(
            r"(?i:(?:^|[_-])(?<!to_)|db|pg|user)(?:pass|PASS)$|[a-z]Pass$", name
        ):
            return
        if (
            is_vague
            and not is_flag
            and (not re.search("[:=]", link) or (name.lower() == "pass" and link[0] == ":"))
        ):
            return
        if password := _password(match, value, quoted=quoted, is_setting=is_setting):
            yield Found("password", password, lead)
        return
    plain = re.sub(r"[_.-]", "", name.lower())
    if len(value) < 6 or _NOT_A_KEY_NAME.search(plain) or is_about_secrets(value):
        return
    is_assigned = is_flag or re.search("[:=：>]", link)
    is_random = " " not in value and looks_random(value)
    if _KEY_NAME.search(plain) or (word == "token" and plain != "token") or (is_setting and word == "token"):
        is_literal = is_setting or quoted or (not value.isdigit() and re.search(r"\d", value))
        is_secret = is_random or (is_assigned and is_literal and (" " not in value or word == "secret"))
    elif word == "key" and is_setting and plain != "key":
        is_secret = is_random or not re.fullmatch(r"[a-z]+(?:[_.:/-][a-z]+)+|[A-Z_]+|[a-z]{1,9}", value)
    elif word in ("token", "auth") or (word == "key" and plain != "key"):
        is_secret = is_random and (bool(is_assigned) or word == "token")
    else:
        is_secret = (
            is_random and link == "=" and len(value) >= 16 and (word != "sid" or plain.endswith("connectsid"))
        )
    if is_secret:
        yield Found("secret", value, lead)


def _password(match: re.Match[str], value: str, *, quoted: bool, is_setting: bool) -> str:
    """The password that a value is or opens, if any."""
    link = match["link"]
    if quoted:
        return "" if is_about_secrets(value) or value != value.strip() or value[0] in ",:)" else value
    if not value.isascii() and not re.search(r"[A-Za-z0-9]", value):
        return ""
    is_stated = link not in (" ", " to ")
    more = _MORE_WORDS.match(match.string, match.end()) if is_stated and value == match["bare"] else None
    words = (value + more[0]).lower().split() if more else []
    if more and len(words) > 2 and value.isalnum() and _ORDINARY.intersection(words) <= {"correct"}:
        return value + more[0]
    if is_about_secrets(value):
        return ""
    if not re.fullmatch(r"[A-Za-z_-]+[!?]?", value):
        return (
            value
            if is_setting or (len(value) >= 4 and is_stated) or re.search(r"[A-Za-z].*\d", value)
            else ""
        )
    # A bare word may as well be a variable or the next word of a sentence.
    after = match.string[match.start("bare") + len(value) : match.end() + 2]
    is_last = re.match(r"""[.]?(?:["'`\r\n\0<]|$)|[.] |[;&]\w""", after)
    is_code = " =" in link and "_" in value
    return (
        value
        if is_setting or (is_stated and is_last and not is_code) or (link == "=" and after[0] == " ")
        else ""
    )
