"""``trajdebug sessions``: list the sessions of the coding tools on this machine."""

import argparse

from trajdebug.cli.output import note, show, show_json
from trajdebug.ingest import LogError
from trajdebug.sessions import by_project, find_sessions
from trajdebug.text import count, one_line

_SHOWN_A_PROJECT = 5


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object a session")
    parser.add_argument("--all", action="store_true", help="show more than the newest five of each project")


def run(args: argparse.Namespace) -> int:
    unread: list[LogError] = []
    projects = by_project(find_sessions(unread.append))
    for project, sessions in projects.items():
        if args.json:
            for session in sessions:
                show_json({**vars(session), "changed": session.changed.isoformat(timespec="seconds")})
            continue
        shown = sessions if args.all else sessions[:_SHOWN_A_PROJECT]
        show(f"{one_line(project or 'No known project', 300)} ({count(len(sessions), 'session')})")
        for session in shown:
            when = f"{session.changed.astimezone():%Y-%m-%d %H:%M}"
            show(f"  {when}  {session.tool:<11}  {one_line(session.task, 70)}")
            show(f"    {one_line(session.file, 1000)}")
        if len(shown) < len(sessions):
            show(f"  … and {len(sessions) - len(shown):,} older; --all shows them")
    if unread:
        note(f"Left out {count(len(unread), 'file')} with no readable session, such as {unread[0]}")
    if not projects:
        note("No sessions of a coding tool were found under your home folder.")
    elif not args.json:
        note("To diagnose one: trajdebug analyze FILE, or trajdebug analyze --last in its project")
    return 0
