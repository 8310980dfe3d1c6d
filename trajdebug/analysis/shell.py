"""Tells what a shell command line runs, which files it changes, and whether that can be undone."""

import re
from collections.abc import Container, Iterator
from functools import lru_cache
from posixpath import normpath

from trajdebug.analysis.shell_syntax import Command as Command
from trajdebug.analysis.shell_syntax import parse as parse
from trajdebug.analysis.values import parse_json
from trajdebug.ingest import Call

_SHELL_NAME = re.compile(r"(?i)bash|shell|terminal|^(?:sh|zsh|cmd|console|run|exec|execute)$|command|_cmd$")

# The next three are matched against the start of `_phrase(command)`.
_INSPECTS = re.compile(
    r"(?:cat|nl|head|tail|less|more|sed|awk|[ef]?grep|rg|ls|find|tree|which|type|command|test|\[\[?|stat|file"
    r"|wc|diff|cmp|pwd|echo|printf|sort|uniq|cut|tr|du|df|ps|od|xxd|hexdump|strings|jq|true"
    r"|pip3? (?:show|list|freeze)|git (?:diff|log|show|status|grep|blame|ls-files|rev-parse)) "
)
_CHANGES_SYSTEM = re.compile(
    r"(?:kubectl (?:scale|apply|create|patch|set|drain|cordon|rollout (?:restart|undo))"
    r"|git (?:am|apply|checkout|cherry-pick|clone|commit|init|merge|pull|rebase|reset|restore|revert"
    r"|switch|stash(?! list| show))|(?:systemctl|service \S+) (?:restart|reload|stop|start|enable|disable)"
    r"|docker (?:compose )?(?:restart|stop|start|rm|rmi|kill|up|down)|helm (?:install|upgrade|uninstall)"
    r"|(?:(?:uv )?pip3?|uv|apt|apt-get|apk|dnf|yum|brew|conda|npm|pnpm|yarn|gem|cargo|make)"
    r" (?:install|uninstall|add|remove|purge|upgrade)"
    r"|kill|pkill|killall|useradd|patch|rm|unzip(?!.* -[ltp] )"
    r"|find .*-delete|tar(?= x|.* -[a-z]*x)) "
)
_IRREVERSIBLE = re.compile(
    r"(?!.* --dry-run)(?:git (?:push|reset .*--hard|stash (?:drop|clear)|clean(?!.* -[a-zA-Z]*n))"
    r"|kubectl delete|terraform (?:apply|destroy)|dropdb|shred|mkfs\S*|dd .*of=/dev/(?!null|std)\S+"
    r"|(?:npm|yarn|pnpm|cargo) publish|twine upload|docker (?:push|volume rm|\w+ prune)|aws s3 r[mb]"
    r"|curl .*(?:-X ?|--request )DELETE) "
)
_PREAMBLE = frozenset(("", "cd", "pushd", "popd", "export", "unset", "source", ".", "set"))
# Options that take a value, which is thus no operand.
_VALUED = {
    "git": "-C -c --git-dir --work-tree -b -B -m --source",
    "kubectl": "-n --namespace --context --kubeconfig",
    "docker": "-H --context -f",
    "sed": "-e -f --expression --file",
    "perl": "-e -E -pe -ne",
    "patch": "-i -d -p",
    **dict.fromkeys(("mkdir", "install"), "-m -o -g"),
    **dict.fromkeys(("touch", "truncate"), "-s -d -t -r"),
}
_CHANGES_OPERANDS = frozenset(("rm", "rmdir", "unlink", "shred", "touch", "mkdir", "tee", "truncate"))
_COMPILER = re.compile(
    r"(?:.*-)?(?:[gc]?cc|[cg]\+\+|clang\+*|gfortran|nvcc|rustc|ghc|ocamlopt|cobc)(?:-\d+)?"
)
_OUTPUT_OPTIONS = {
    "curl": r"-[a-zA-Z]*o|--output",
    "wget": r"-[a-zA-Z]*O|--output-document",
    "openssl": r"-out|-keyout",
    "tar": r"-?[a-z]*c[a-z]*f",
    "dd": "of",
    **dict.fromkeys(("go", "ld", "as", "nasm", "sort", "pandoc"), "-o|--output"),
}
_PATH = r"[\w./~*-]{1,200}"
_OPEN_FOR_WRITING = re.compile(rf"""open\( ?(?:['"]({_PATH})['"]|(\w{{1,40}})), ?(?:mode=)?['"][wa]""")
_FILE = re.compile(r"[^-\n$`{][^\n$`]{0,200}")
_REBUILDABLE = re.compile(
    r"(?:^|/)(?:tmp|temp|_?build|dist|target|node_modules|\.?venv|[^/]*cache_*|[^/]*\.(?:egg-info|pyc|o|tmp))"
    r"(?:/|$)"
)


def command_of(call: Call) -> str | None:
    """The command line of a call to a shell, else None."""
    return _command_in(call.arguments) if _is_shell(call.name) else None


@lru_cache(maxsize=1024)
def _is_shell(tool: str) -> bool:
    return bool(_SHELL_NAME.search(tool))


@lru_cache(maxsize=1024)
def _command_in(text: str) -> str | None:
    arguments = parse_json(text)
    if not isinstance(arguments, dict):
        return text
    command = arguments.get("command") or arguments.get("cmd") or arguments.get("keystrokes")
    if isinstance(command, list) and command:
        return str(command[-1]) if str(command[0]).endswith("sh") else " ".join(map(str, command))
    return command if isinstance(command, str) else None


@lru_cache(maxsize=1024)
def operands(command: Command) -> list[str]:
    """The words that are neither options nor, as far as is known, their values."""
    valued = _VALUED.get(command.program, "").split()
    pairs = zip(["", *command.words], command.words, strict=False)
    return [word for before, word in pairs if word and not word.startswith("-") and before not in valued]


@lru_cache(maxsize=1024)
def _phrase(command: Command) -> str:
    """The program, its operands, then its options: ``git -C repo push -f`` gives ``git push -C -f``."""
    # A project's own bin/test is not the system's test.
    program, words = command.program if command.path.startswith("/") else command.path, operands(command)
    if command.program.startswith("python") and command.words[:1] == ["-m"] and words:
        program, *words = words
    options = [word for word in command.words if word.startswith("-")]
    rest = command.words if program == "curl" else words + options
    return " ".join([program, *(word[:80].replace("\n", " ") for word in rest[:60]), ""])


@lru_cache(maxsize=1024)
def skeleton(line: str) -> str:
    """One command a line, without here-documents and quoted scripts, whose text is not shell."""
    return "\n".join(
        " ".join(
            [
                *("''" if re.search(r"[\s;|&<>]", word) else word for word in (command.path, *command.words)),
                *(f"{operator} {target}" for operator, target in command.redirects),
                *(["<<"] if command.heredoc is not None else []),
            ]
        ).strip()
        for command in parse(line).commands
    )


@lru_cache(maxsize=1024)
def written_paths(line: str) -> tuple[str, ...]:
    """The files that a line creates, edits or removes, without a leading ``./`` or ``/``."""
    commands = (command for command in parse(line).commands if command.program != "mkdir")
    paths = [path for command in commands for path in files_written(command)]
    for literal, variable in _OPEN_FOR_WRITING.findall(line)[:20]:
        assigned = variable and re.search(rf"""\b{variable} ?= ?['"]({_PATH})['"]""", line)
        paths.append(assigned[1] if assigned else literal)
    return tuple(_as_values(paths))


def redirected_paths(line: str) -> list[str]:
    """The files that a line's output goes to."""
    return _as_values([path for command in parse(line).commands for path in _output_files(command)])


def _as_values(paths: list[str]) -> list[str]:
    """Spell paths as ``extract_values`` does, leaving out devices and what only a shell could expand."""
    files = (path for path in paths if _FILE.fullmatch(path) and not path.startswith("/dev/"))
    return list(dict.fromkeys(filter(None, (path.lstrip("./~") for path in files))))


def _output_files(command: Command) -> list[str]:
    files = [
        target
        for operator, target in command.redirects
        if ">" in operator and not (operator.startswith(">&") and len(target) < 2)
    ]
    return files + operands(command) if command.program == "tee" else files


@lru_cache(maxsize=1024)
def files_written(command: Command) -> list[str]:
    """The files that one command creates, edits or removes, as they were written."""
    return [*_output_files(command), *_named_outputs(command), *_changed_operands(command)]


def _named_outputs(command: Command) -> Iterator[str]:
    option = "-o" if _COMPILER.fullmatch(command.program) else _OUTPUT_OPTIONS.get(command.program)
    if option is None:
        return
    named = False
    for word, following in zip(command.words, [*command.words[1:], ""], strict=False):
        if given := re.fullmatch(rf"(?:{option})(?:=(.+)|(-))?", word):
            named = True
            yield given[1] or given[2] or following
    if not named and (command.program == "wget" or (command.program == "curl" and _has_flag(command, "O"))):
        yield from (word.partition("?")[0].rpartition("/")[2] for word in command.words if "://" in word)


def _changed_operands(command: Command) -> list[str]:
    names = operands(command)
    match command.program:
        case program if program in _CHANGES_OPERANDS:
            return names
        case "cp" | "ln" | "install" | "rsync" | "mv" if len(names) > 1:
            *sources, target = names
            into_folder = target.endswith(("/", "/.")) or target == "."
            made = [f"{target.rstrip('/')}/{name.rpartition('/')[2]}" for name in sources if into_folder]
            return (made or [target]) + (sources if command.program == "mv" else [])
        case "chmod" | "chown":
            return names[1:] or names
        case "sed" | "perl" if _edits_in_place(command):
            return names if set(_VALUED[command.program].split()) & set(command.words) else names[1:]
        case "patch":
            return names[:1]
        case "git" if names[:1] in (["rm"], ["mv"], ["restore"]):
            return names[1:]
        case "git" if names[:1] == ["checkout"]:
            after = command.words[command.words.index("--") + 1 :] if "--" in command.words else None
            return after or [name for name in names[1:] if re.search(r"\.[a-z]\w*$", name)]
    return []


def _has_flag(command: Command, flag: str) -> bool:
    return any(re.match(rf"-[a-zA-Z0-9]*(?:{flag})", word) for word in command.words)


def _edits_in_place(command: Command) -> bool:
    in_place = (re.match(r"-[Ernpsuzl0]*i|--in-place", word) for word in command.words)
    return command.program in ("sed", "perl") and any(in_place)


@lru_cache(maxsize=1024)
def changes_system(line: str) -> bool:
    """Whether it changes something, such as a service or a repository, even if it names no file."""
    return any(map(_changes, parse(line).commands))


def _changes(command: Command) -> bool:
    writes = any(path != "-" and not path.startswith("/dev/") for path in files_written(command))
    return writes or _edits_in_place(command) or bool(_CHANGES_SYSTEM.match(_phrase(command)))


def _only_looks(command: Command) -> bool:
    return bool(_INSPECTS.match(_phrase(command))) and not _changes(command)


def _with_folders(line: str) -> Iterator[tuple[str, Command]]:
    """Each command, with the folder that the ``cd``s before it in the line lead to."""
    folder = ""
    for command in parse(line).commands:
        yield folder, command
        if command.program == "cd" and (names := operands(command)):
            folder = _located(folder, names[0])


def _under(folder: str, path: str) -> str:
    return path if path.startswith(("/", "~")) or not folder else f"{folder}/{path}"


def _located(folder: str, path: str) -> str:
    return normpath(_under(folder, path))


def named_paths(line: str) -> Iterator[tuple[str, bool]]:
    """What a line names, and for each whether it makes that folder or writes that file whole."""
    for folder, command in _with_folders(line):
        yield from ((_located(folder, name), command.program == "mkdir") for name in operands(command))
        yield from ((_located(folder, path), operator == ">") for operator, path in command.redirects)


def is_irreversible(line: str, own: Container[str] = ()) -> bool:
    """Whether it publishes something, or destroys what is neither rebuildable nor the agent's ``own``."""
    fed: list[str] = []  # what the earlier commands of a pipeline name, for `find ... | xargs rm`
    for folder, command in _with_folders(line):
        names = operands(command)
        fed = fed if command.piped else []
        if _IRREVERSIBLE.match(_phrase(command)):
            return True
        if command.program == "rm" and (command.piped or _has_flag(command, "[rR]|-recursive")):
            targets = [name for name in names if name != "{}"]
            rebuildable = [
                _located(folder, name) in own or _is_rebuildable(folder, name) for name in targets or fed
            ]
            if not (all(rebuildable) if targets else any(rebuildable)):
                return True
        elif "-delete" in command.words and not any(_is_rebuildable(folder, name) for name in names):
            return True
        fed += names
    return False


def _is_rebuildable(folder: str, path: str) -> bool:
    return bool(_REBUILDABLE.search(_under(folder, path)))


def leading_commands(line: str) -> list[Command]:
    """The first command of each pipeline, without ``cd`` and settings."""
    commands = parse(line).commands
    return [each for each in commands if not (each.piped or each.substituted or each.program in _PREAMBLE)]


def main_command(line: str) -> str:
    """The first line of the last command, without the ``cd`` before it or the filters and looks after it."""
    work = leading_commands(line)
    if not work:
        return line
    main = next((command for command in reversed(work) if not _only_looks(command)), work[-1])
    outputs = (
        f" {operator} {path}"
        for operator, path in main.redirects
        if operator in (">", ">>") and path != "/dev/null"
    )
    return main.text.partition("\n")[0] + "".join(outputs)


@lru_cache(maxsize=1024)
def only_inspects(line: str) -> bool:
    """Whether it only looks at files, as ``grep`` and ``cat`` do."""
    commands = (command for command in parse(line).commands if command.program not in _PREAMBLE)
    return all(_INSPECTS.match(_phrase(command)) for command in commands) and not changes_system(line)


def count_commands(line: str) -> int:
    return len(leading_commands(line))
