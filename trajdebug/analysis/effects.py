"""Guesses what a call does to the world, and to which things."""

import re
from collections.abc import Container
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Literal

from trajdebug.analysis import shell
from trajdebug.analysis.values import argument_leaves, extract_values, parse_json
from trajdebug.config import Config
from trajdebug.ingest import Call, Run

Effect = Literal["read", "write", "irreversible"]

_VERBS: dict[Effect, str] = {
    "read": "get list search find read look lookup query fetch view show check describe count calculate "
    "compute think inspect browse retrieve validate verify preview estimate todo",
    "write": "write edit create update set add insert append replace patch apply save put store move rename "
    "copy upload install enable disable toggle assign commit reset restart close "
    "renew reload import scale switch turn lock unlock schedule archive grant invite start stop",
    "irreversible": "delete remove drop cancel book reserve pay charge refund transfer send purchase buy "
    "sell ship exchange return modify deploy publish push merge destroy terminate issue place suspend post "
    "submit approve revoke wire notify",
}
_VERB_EFFECTS = {verb: effect for effect, verbs in _VERBS.items() for verb in verbs.split()}
_CHINESE_VERBS: dict[Effect, str] = {
    "read": "查询|搜索|查找|获取|读取|查看|计算",
    "irreversible": "删除|取消|预订|支付|退款|转账|发送|下单|购买|发货|提交",
    "write": "写入|修改|更新|创建|保存|添加|设置",
}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")
_SQL_WRITE = re.compile(
    r"(?i)\s*(?:delete\s+from|drop\s+(?:table|database)|truncate\s|update\s+\S+\s+set|insert\s+into|alter\s+table)"
)
_HANDOVER = frozenset(("human", "agent", "agents", "assistant", "operator", "support"))
_PATH_KEY = re.compile(r"(?i)path|file")


@lru_cache(maxsize=4096)
def name_words(name: str) -> tuple[str, ...]:
    """Split ``getOrder_details`` into lower-case words."""
    return tuple(word.lower() for word in _WORD.findall(name))


def effects_in(run: Run, config: Config | None = None) -> dict[int, list[Effect]]:
    """For each step, the effect of each call. To clear away what the agent itself made loses nothing."""
    effects: dict[int, list[Effect]] = {step.step: [] for step in run.steps}
    own: set[str] = set()
    named: set[str] = set()  # these may have been there before a `mkdir -p`
    for step in run.steps:
        for call in step.calls:
            effects[step.step].append(effect_of(call, config, own))
            command = shell.command_of(call)
            for path, is_made in shell.named_paths(command) if command else ():
                if is_made and path not in named and "File exists" not in (call.result or ""):
                    own.add(path)
                named.add(path)
    return effects


def effect_of(call: Call, config: Config | None = None, own: Container[str] = ()) -> Effect:
    """What the user declared for the tool, else a guess from its command or the verb in its name."""
    if config and (declared := _declared_effect(call.name, config)):
        return declared
    if (command := shell.command_of(call)) is not None:
        if shell.is_irreversible(command, own):
            return "irreversible"
        return "write" if shell.written_paths(command) or shell.changes_system(command) else "read"
    arguments = parse_json(call.arguments)
    texts = [leaf for _, leaf in argument_leaves(arguments or call.arguments) if isinstance(leaf, str)]
    if any(_SQL_WRITE.match(text) for text in texts[:4]) and "check" not in call.name.lower():
        return "irreversible"
    # One tool may serve several verbs, as an editor with a `view` and a `create` command does.
    verb = (arguments.get("command") or arguments.get("action")) if isinstance(arguments, dict) else None
    return (isinstance(verb, str) and _effect_of_name(verb[:40])) or _effect_of_name(call.name) or "read"


def _declared_effect(tool: str, config: Config) -> Effect | None:
    declared: dict[Effect, tuple[str, ...]] = {
        "read": config.read,
        "irreversible": config.irreversible,
        "write": config.write,
    }
    for effect, patterns in declared.items():
        if any(fnmatchcase(tool, pattern) for pattern in patterns):
            return effect
    return None


@lru_cache(maxsize=4096)
def _effect_of_name(name: str) -> Effect | None:
    words = name_words(name)
    if words in (("submit",), ("submit", "answer")):
        return "read"  # handing in the answer ends the run, and changes nothing in the world
    if hands_over(name):
        return "read"
    effect = next((_VERB_EFFECTS[word] for word in words if word in _VERB_EFFECTS), None)
    if effect == "irreversible" and {"file", "line", "lines", "text"}.intersection(words):
        return "write"
    return effect or next((kind for kind, verbs in _CHINESE_VERBS.items() if re.search(verbs, name)), None)


def hands_over(name: str) -> bool:
    """Whether a tool's name says that it passes the task to a person or another agent."""
    words = name_words(name)
    return bool(_HANDOVER.intersection(words)) and words[0] in ("transfer", "handoff", "escalate", "delegate")


def is_named_as_read(name: str) -> bool:
    """Whether a tool's name says that it reads. One with an unknown verb is only taken to."""
    return _effect_of_name(name) == "read"


def resources_of(call: Call) -> list[str]:
    """The files or records that a changing call acts on, the main one first."""
    if (command := shell.command_of(call)) is not None:
        return list(shell.written_paths(command))
    arguments = parse_json(call.arguments)
    if arguments is None:
        head = call.arguments[:200].partition("\n")[0]
        return sorted((value for value in extract_values(head) if not value[0].isdigit()), key=head.find)[:3]
    named = [
        str(leaf).lstrip("#./")
        for key, leaf in argument_leaves(arguments)
        if (_PATH_KEY.search(key) or name_words(key)[-1:] in (("id",), ("key",), ("number",), ("no",)))
        and 3 <= len(str(leaf)) <= 200
    ]
    first = next(argument_leaves(arguments), ("", None))[1]
    if not named and isinstance(first, str) and first in extract_values(first[:200]):
        return [first]
    return list(dict.fromkeys(named))
