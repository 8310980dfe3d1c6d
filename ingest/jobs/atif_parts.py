"""An ATIF run that is spread over files: its continuations and its sub-agents."""

import json
import posixpath
from functools import partial

from ..files.logfile import LogFile
from ..values import Object, as_list, as_word, dig, objects
from .folder import Claims, Folder

_MOST_PARTS = 200


def claim(folder: Folder) -> Claims:
    claims: Claims = {}
    paths = [path for path in folder.files if path.endswith(".json")]
    for path in paths if len(paths) > 1 else ():
        if path not in claims and b'"ATIF-' in folder.peek(path) + folder.peek(path, tail=True):
            parts = [path]
            _gathered(folder, folder.json(path), parts)
            if parts[1:]:
                claims |= dict.fromkeys(parts) | {path: partial(whole_log, folder, path)}
    return claims


def whole_log(folder: Folder, path: str, parsed: Object | None = None) -> LogFile:
    """The log with the files that it refers to written into it."""
    parts = [path]
    document, log = _gathered(folder, parsed or folder.json(path), parts), folder.files[path]
    return LogFile.from_bytes(log.name, json.dumps(document).encode()) if parts[1:] else log


def _gathered(folder: Folder, document: Object, parts: list[str]) -> Object:
    """``parts`` lists the files taken in so far, this one last, so that a circle of references ends."""
    here = posixpath.dirname(parts[-1])

    def follow(reference: object) -> Object:
        target = posixpath.normpath(posixpath.join(here, as_word(reference)))
        if target in parts or len(parts) >= _MOST_PARTS or "steps" not in (part := folder.json(target)):
            return {}
        parts.append(target)
        return _gathered(folder, part, parts)

    children = as_list(document.get("subagent_trajectories"))
    for step in objects(document.get("steps")):
        for result in objects(dig(step, "observation", "results")):
            for reference in objects(result.get("subagent_trajectory_ref")):
                if child := follow(reference.get("trajectory_path")):
                    reference["trajectory_id"] = child["trajectory_id"] = reference["trajectory_path"]
                    children.append(child)
    if rest := follow(document.get("continued_trajectory_ref")):
        document["steps"] = as_list(document.get("steps")) + as_list(rest["steps"])
        document["continued_trajectory_ref"] = rest.get("continued_trajectory_ref")
        children += rest["subagent_trajectories"]
    return document | {"subagent_trajectories": children}
