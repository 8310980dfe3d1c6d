"""``trajdebug mcp``: serve trajdebug to an agent over stdio."""

import argparse
from importlib.resources import files
from importlib.util import find_spec

from trajdebug.foresight.actions import load_actions
from trajdebug.ingest import TrajdebugError
from trajdebug.store import Store


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--actions", metavar="FILE", help="declared preconditions and effects, for check")
    parser.add_argument(
        "--skill", action="store_true", help="print the SKILL.md that teaches an agent to use it"
    )


def run(args: argparse.Namespace) -> int:
    if args.skill:
        print((files("trajdebug") / "skill" / "SKILL.md").read_text(encoding="utf-8"), end="")
        return 0
    if find_spec("mcp") is None:
        raise TrajdebugError("the MCP server needs an extra: pip install 'trajdebug[mcp]'")
    from trajdebug.mcp_server import build_server

    build_server(Store(), load_actions(args.actions) if args.actions else None).run()
    return 0
