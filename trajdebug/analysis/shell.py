"""Reads shell commands just far enough to tell what they run and which files they change."""

import re
from functools import lru_cache

from trajdebug.analysis.values import parse_json
from trajdebug.ingest import Call

_SHELL_NAME = re.compile(r"(?i)bash|shell|terminal|^(?:sh|zsh|cmd|console|run|exec|execute)$|command|_cmd$")
_HEREDOC = re.compile(r"""<<-?\s{0,2}['"]?(\w{1,40})['"]?""")
_QUOTED = re.compile(r"""'[^']*+'|"(?:[^"\\]++|\\.)*+\"""", re.DOTALL)
_PATH = r"[\w./~*-]{1,200}"
_REDIRECT = re.compile(rf"(?:(?<![\d&=>-])>>?|\btee(?: -a)? ) ?({_PATH})")
_CHANGES_OPERANDS = re.compile(
    r"(?:^|[;&|\n]) {0,8}(?:sudo )?(?:sed -\w{0,3}i|perl -\w{0,3}i|rm |mv |cp |touch |patch |"
    r"git (?:checkout|restore|apply|rm|mv) )([^;&|\n]{0,600})"
)
_OPEN_FOR_WRITING = re.compile(rf"""open\( ?(?:['"]({_PATH})['"]|(\w{{1,40}})), ?(?:mode=)?['"][wa]""")
_IRREVERSIBLE = re.compile(
    r"(?i)(?:^|[;&|\n]) {0,8}(?:sudo )?(?:rm -\w{0,3}r\w{0,3} (?![^;&|\n]{0,200}(?:cache|tmp|build|dist))"
    r"|git push|git reset --hard|kubectl delete|terraform (?:apply|destroy)|dropdb|npm publish)"
)
_CHANGES_SYSTEM = re.compile(
    r"\b(?:kubectl (?:\S+ ){0,4}?(?:scale|apply|patch|drain|rollout (?:restart|undo))|git commit"
    r"|(?:systemctl|docker) (?:restart|stop|start|rm|kill)|helm (?:install|upgrade|uninstall))\b"
)
_PREAMBLE = re.compile(r"#|(?:cd|export|source|set) ")
_INSPECTS = re.compile(
    r"(?:cat|nl|head|tail|less|sed -n|[ef]?grep|rg|ls|find|which|type|test|stat|file|wc|diff|pwd|tree"
    r"|awk|echo"
    r"|pip (?:show|list)|git (?:diff|log|show|status|grep|blame))\b"
)


def command_of(call: Call) -> str | None:
    """The command line of a call to a shell, else None."""
    if not _SHELL_NAME.search(call.name):
        return None
    arguments = parse_json(call.arguments)
    if not isinstance(arguments, dict):
        return call.arguments
    command = arguments.get("command") or arguments.get("cmd") or arguments.get("keystrokes")
    if isinstance(command, list) and command:
        return str(command[-1]) if str(command[0]).endswith("sh") else " ".join(map(str, command))
    return command if isinstance(command, str) else None


@lru_cache(maxsize=1024)
def skeleton(command: str) -> str:
    """The command without here-documents and quoted scripts, so that their text is not read as shell."""
    kept, closing = [], None
    for line in command.split("\n"):
        if closing:
            closing = None if line.strip() == closing else closing
            continue
        kept.append(line)
        if "<<" in line and (opened := _HEREDOC.search(line)):
            closing = opened[1]
    return _QUOTED.sub(_keep_if_path, "\n".join(kept))


def _keep_if_path(quoted: re.Match[str]) -> str:
    inner = quoted[0][1:-1]
    return inner if re.fullmatch(r"[\w./-]{1,200}\.\w{1,5}", inner) else "''"


@lru_cache(maxsize=1024)
def written_paths(command: str) -> tuple[str, ...]:
    """The files that a command creates, edits or removes."""
    bare = skeleton(command)
    paths = _REDIRECT.findall(bare)
    for operands in _CHANGES_OPERANDS.findall(bare):
        paths += [word for word in operands.split() if re.fullmatch(rf"(?!-|s/.*/g?$){_PATH}", word)]
    for literal, variable in _OPEN_FOR_WRITING.findall(command)[:20]:
        assigned = variable and re.search(rf"""\b{variable} ?= ?['"]({_PATH})['"]""", command)
        paths.append(assigned[1] if assigned else literal)
    cleaned = (path.lstrip("./~") for path in paths if not path.startswith("/dev/"))
    return tuple(dict.fromkeys(path for path in cleaned if path))


def redirected_paths(command: str) -> list[str]:
    """The files that a command's output goes to."""
    return [
        path.lstrip("./~") for path in _REDIRECT.findall(skeleton(command)) if not path.startswith("/dev/")
    ]


def changes_system(command: str) -> bool:
    """Whether it changes a service or a repository, though it names no file."""
    return bool(_CHANGES_SYSTEM.search(skeleton(command)))


def is_irreversible(command: str) -> bool:
    return bool(_IRREVERSIBLE.search(skeleton(command)))


@lru_cache(maxsize=1024)
def _commands(command: str) -> tuple[str, ...]:
    parts = (part.strip() for part in re.split(r"&&|\|\||[;\n]", skeleton(command)))
    return tuple(part for part in parts if part and not _PREAMBLE.match(part))


def main_command(command: str) -> str:
    """The last command of a line, without the ``cd`` and settings before it."""
    last = next(reversed(_commands(command)), command)
    start = command.rfind(last.partition("''")[0])
    return command[start:].partition("\n")[0] if "''" in last and start >= 0 else last


def only_inspects(command: str) -> bool:
    """Whether it only looks at files, as ``grep`` and ``cat`` do."""
    return all(_INSPECTS.match(part) for part in _commands(command))


def count_commands(command: str) -> int:
    return len(_commands(command))
