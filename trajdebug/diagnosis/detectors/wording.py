"""Words for causes and advice that hold for any task."""

import re

from trajdebug.analysis import shell
from trajdebug.analysis.calls import Attempt
from trajdebug.analysis.quotes import code_span

_PROGRAM = re.compile(
    r"(?:sudo |python[\d.]* -m )?((?:pip3?|uv|git|npm|yarn|apt|apt-get|cargo|go|docker|kubectl) [a-z]+"
    r"|[a-z][a-z+-]{1,20}\d?)(?!\S)"
)
# By the words of an error: what the agent did, and what to do instead.
_ERRORS = {
    r"NoneType|undefined is not|properties of (?:undefined|null)|NullPointer": (
        "uses a lookup's result without testing that there is one",
        "A lookup can come back empty: test its result before using it, and have another source ready.",
    ),
    r"NameError|is not defined": (
        "uses a name that its code never defined",
        "Import or define every name in the same block of code that uses it.",
    ),
    r"SyntaxError|IndentationError|syntax error|unexpected EOF": (
        "sends {tool} with a syntax error",
        "Check quotes, brackets and indentation before sending {tool}.",
    ),
    r"(?i)validation ?error|required (?:arg|param|field|prop)|missing \d* ?required": (
        "calls {tool} with arguments that do not fit its declaration",
        "Give {tool} every required argument, under its declared name and type.",
    ),
    r"(?i)invalid action|not a valid tool|unknown (?:tool|function)": (
        "sends an action that is not on offer",
        "Use only the listed actions, written exactly in their given form.",
    ),
    r"ModuleNotFound|No module named|(?<![^\s'])[a-z][\w.+-]*: (?:command )?not found": (
        "relies on a program or package that is not installed",
        "Test that the program or package is installed first; if not, install it or do without.",
    ),
    r"command not found": (
        "sends the shell text that is not a command",
        "Put only the command itself in a shell call, with no markup or commentary.",
    ),
    r"FileNotFound|No such file|File does not exist": (
        "uses a path that does not exist",
        "List the folder first, and use a path that the listing shows.",
    ),
    r"JSONDecodeError|cannot identify image|BadZipFile|not a (?:zip|gzipped) file|ParserError": (
        "parses a download without checking what it is",
        "Check the status and the type of what was fetched before parsing it: it may be an error page.",
    ),
    r"KeyError|IndexError|no such column": (
        "reads a key or position that the data lacks",
        "Print the keys or the length of the data before indexing it.",
    ),
    r"(?i)timed? ?out|超时": (
        "meets a time-out in {tool}",
        "When {tool} times out, give it less to do or more time, or take another route.",
    ),
    r"(?i)permission|unauthori[sz]ed|forbidden|权限": (
        "calls {tool} without the permission that it needs",
        "When {tool} is refused permission, ask for access; a retry will not get it.",
    ),
    r"(?i)not enough|insufficient|exceeds|不足|超出": (
        "calls {tool} for more than a balance or limit allows",
        "Read the current balance, stock or limit before {tool}, and keep within it.",
    ),
    r"(?i)not available|sold out|out of stock|售罄|无票": (
        "calls {tool} for something that is not available",
        "Look up what is available just before {tool}, and choose only from that result.",
    ),
    r"(?i)not found|does not exist|不存在|未找到": (
        "calls {tool} on something that does not exist",
        "Copy the id for {tool} from a lookup's result or from the user; never put one together yourself.",
    ),
    r"(?i)already|duplicate|已存在|重复": (
        "calls {tool} for a change that was already made",
        "Look up the current state before {tool}: the change may have been made.",
    ),
    r"(?i)(?:should|must|not) (?:match|add up)|mismatch|不一致": (
        "calls {tool} with figures that do not agree",
        "Work out each figure and count from the tool results, and compare them before {tool}.",
    ),
}


def tool_of(attempt: Attempt) -> str:
    """Name a call with nothing of its task: its tool, or the program that a shell runs."""
    if attempt.command is not None:
        program = _PROGRAM.match(shell.main_command(attempt.command))
        return f"`{program[1]}`" if program else "a shell command"
    name = code_span(attempt.name)
    return f"{name} code" if attempt.is_code else name


def known_error(error: str) -> tuple[str, str] | None:
    """The cause and the advice for a common sort of error, each with a place for ``{tool}``."""
    return next((words for pattern, words in _ERRORS.items() if re.search(pattern, error)), None)
