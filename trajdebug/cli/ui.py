"""``trajdebug ui``: start the app."""

import argparse

from trajdebug.locations import APP_ROOT


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8501, metavar="N", help="default: 8501")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")


def run(args: argparse.Namespace) -> int:
    from streamlit.web.cli import main

    main(["run", str(APP_ROOT / "app.py"), f"--server.port={args.port}"], standalone_mode=False)
    return 0
