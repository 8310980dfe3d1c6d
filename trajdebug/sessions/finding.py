"""Lists sessions from the openings of their files."""

import json
import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from trajdebug.ingest import LogError, LogFile, Run, TrajdebugError, decode_text, read_log
from trajdebug.sessions import places
from trajdebug.sessions.opening import opening_of
from trajdebug.text import one_line

_LONGEST_TASK = 200
_LAUNCH = re.compile(r"(?m)^(?=# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d))")

OnError = Callable[[LogError], object]


@dataclass(frozen=True, kw_only=True)
class Found:
    """A session on disk, which is not imported yet."""

    tool: str
    project: str | None
    file: str
    task: str
    """The first request, on one line."""
    changed: datetime
    key: str | None = None
    """Its id, where the file holds many."""

    def log(self) -> LogFile:
        """What to import. Of a file with many, only this session is taken."""
        if self.key is None:
            return replace(LogFile.from_path(self.file), project=self.project)
        if self.tool == "aider":
            launch = _launches(Path(self.file)).get(self.key, "")
            return LogFile(self.file, data=launch.encode(), project=self.project)
        from trajdebug.ingest.formats.opencode import exported  # type: ignore[import-untyped]

        try:
            with closing(_opened(Path(self.file))) as database:
                document = exported(database, self.key)
        except (sqlite3.Error, TypeError) as error:
            raise LogError(self.file, f"session {self.key} could not be read ({error})") from None
        return LogFile.from_bytes(f"{self.file}/{self.key}.json", json.dumps(document).encode())


def find_sessions(on_error: OnError = lambda _: None) -> list[Found]:
    """The sessions under the user's home, newest first. Those without a request are left out."""
    found = [each for tool, file in places.session_files() for each in _in_file(tool, file, on_error)]
    for database in places.opencode_databases():
        found += _in_database(database, on_error)
    here = Path.cwd()
    known = dict.fromkeys(
        [*map(str, (here, *here.parents)), *(each.project for each in found if each.project)]
    )
    found = [
        each
        if each.project
        else replace(each, project=places.project_beside(each.tool, Path(each.file), known))
        for each in found
    ]
    # Aider keeps its history in the project, so it is found only in projects that are known.
    for project in known:
        # Unlike Path.is_file, this does not raise for a folder that is closed to us.
        if os.path.isfile(history := Path(project, places.AIDER_HISTORY)):  # noqa: PTH113
            found += _in_history(history, project, on_error)
    return sorted(found, key=lambda each: (each.changed, each.file), reverse=True)


def by_project(sessions: list[Found]) -> dict[str | None, list[Found]]:
    projects: dict[str | None, list[Found]] = {}
    for session in sessions:
        projects.setdefault(session.project, []).append(session)
    return projects


def last_session() -> Found:
    """The newest session of this folder, or else of the nearest project above it."""
    here = Path.cwd().resolve()
    projects: dict[str, Found] = {}
    for project, sessions in by_project(find_sessions()).items():
        if project and Path(project).is_absolute():
            projects.setdefault(os.path.realpath(project), sessions[0])
    # A session that was started in the home folder is not about every project under it.
    above = (folder for folder in here.parents if not Path.home().resolve().is_relative_to(folder))
    for folder in map(str, (here, *above)):
        if folder in projects:
            return projects[folder]
    raise TrajdebugError(
        f"{here}: no coding session was found for this folder; `trajdebug sessions` lists all"
    )


def _in_file(tool: str, file: Path, on_error: OnError) -> Iterator[Found]:
    try:
        changed, opening = datetime.fromtimestamp(file.stat().st_mtime, UTC), opening_of(file, tool)
    except LogError as error:
        on_error(error)
    except Exception as error:  # one odd file must not hide the others
        on_error(LogError(str(file), getattr(error, "strerror", None) or f"could not be read ({error})"))
    else:
        if opening:
            task = one_line(opening.task, _LONGEST_TASK)
            yield Found(tool=tool, project=opening.project, file=str(file), task=task, changed=changed)


def _in_history(file: Path, project: str, on_error: OnError) -> Iterator[Found]:
    try:
        launches = _launches(file)
        times = [datetime.fromisoformat(started).astimezone(UTC) for started in launches][:-1]
        times.append(datetime.fromtimestamp(file.stat().st_mtime, UTC))
    except (LogError, ValueError) as error:
        on_error(error if isinstance(error, LogError) else LogError(str(file), str(error)))
        return
    for (started, text), changed in zip(launches.items(), times, strict=False):
        run = next(read_log(LogFile.from_bytes(str(file), text.encode()), format="aider"))
        if isinstance(run, Run) and run.task:
            task = one_line(run.task, _LONGEST_TASK)
            yield Found(
                tool="aider", project=project, file=str(file), task=task, changed=changed, key=started
            )


def _launches(file: Path) -> dict[str, str]:
    """Each launch in Aider's history, by the time that it started."""
    try:
        data = file.read_bytes()
    except OSError as error:
        raise LogError(str(file), error.strerror or str(error)) from None
    pieces = _LAUNCH.split(decode_text(data, str(file))) if data.strip() else []
    return dict(zip(pieces[1::2], pieces[2::2], strict=True))


def _in_database(file: Path, on_error: OnError) -> list[Found]:
    query = """SELECT id, directory, title,
        (SELECT max(time_created) FROM message WHERE session_id = session.id)
        FROM session WHERE parent_id IS NULL"""
    try:
        with closing(_opened(file)) as database:
            rows = database.execute(query).fetchall()
    except sqlite3.Error as error:
        on_error(LogError(str(file), f"not a readable database of OpenCode's ({error})"))
        return []
    return [
        Found(
            tool="opencode",
            project=folder,
            file=str(file),
            task=one_line(title or "", _LONGEST_TASK),
            changed=datetime.fromtimestamp(milliseconds / 1000, UTC),
            key=key,
        )
        for key, folder, title, milliseconds in rows
        if milliseconds is not None
    ]


def _opened(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)
