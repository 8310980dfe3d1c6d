"""The ``trajdebug`` command.

Each command is a module here with ``configure(parser)`` and ``run(args) -> exit status``.
Only the module of the command given is imported.
"""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from trajdebug import __version__

COMMANDS = {
    "ui": "start the app",
    "steps": "show the step records of logs",
    "analyze": "diagnose logs and store the result",
    "sessions": "list the sessions of your coding tools",
    "runs": "list the stored runs",
    "report": "write one run as an offline page",
    "repair": "say what to keep, undo and redo",
    "replay": "prove the cause and the fix by running the agent again",
    "cases": "turn failed runs into regression tests",
    "compare": "measure the distance to passing runs",
    "state": "replay state and show context growth",
    "memory": "export and recall lessons",
    "check": "say which planned calls will probably fail",
    "patterns": "sum up the mistakes behind many runs",
    "store": "back up, restore or read the store again",
    "correct": "say which step was the real one",
    "labels": "export your corrections as labelled runs",
    "eval": "score an engine on labelled runs",
    "mcp": "serve trajdebug to agents over stdio",
}


def build_parser(command: str | None) -> argparse.ArgumentParser:
    """The parser, with the options of one command filled in."""
    parser = argparse.ArgumentParser(
        prog="trajdebug", description="Find the step that made an LLM agent's run fail.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"trajdebug {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        # Abbreviated flags would stop working whenever a later release adds a similar one.
        subparser = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        if name == command:
            module = import_module(f"trajdebug.cli.{name}")
            module.configure(subparser)
            subparser.set_defaults(handler=module.run, usage_error=subparser.error)
    return parser


def _parse(arguments: list[str]) -> argparse.Namespace:
    """Paths may stand before, between and after the options."""
    args, rest = build_parser(arguments[0] if arguments else None).parse_known_args(arguments)
    if "paths" in args and not any(word.startswith("-") and word != "-" for word in rest):
        args.paths = [*args.paths, *rest]
    elif rest:
        build_parser(None).error(f"unrecognized arguments: {' '.join(rest)}")
    return args


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(150_000)  # imports and diagnoses make many objects and few cycles
    atexit.register(gc.freeze)  # spares a last search for garbage, a tenth of a short command's time
    args = _parse(list(sys.argv[1:] if argv is None else argv))
    from trajdebug.cli.output import complain
    from trajdebug.ingest import TrajdebugError

    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write a redirected export in its code page, which lacks most of the world's letters.
        as_set = sys.stdout.isatty() or "PYTHONIOENCODING" in os.environ
        sys.stdout.reconfigure(encoding=None if as_set else "utf-8", errors="backslashreplace")
    try:
        status: int = args.handler(args)
        sys.stdout.flush()
    except TrajdebugError as error:
        complain(error)
        return 1
    except BrokenPipeError:
        # The reader, such as `head`, has had enough; keep Python's last flush from failing too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else error)
        return 1
    except KeyboardInterrupt:
        return 130
    return status
