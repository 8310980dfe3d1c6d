"""What a run handed in: the files it changed, and the edit that matters most among them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from trajdebug.analysis import shell
from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.coding import Coding, is_scratch_file, is_test_file
from trajdebug.analysis.context import Context
from trajdebug.analysis.garbling import garbled
from trajdebug.analysis.words import topic_words

_DIFF_LINE = re.compile(r"(?m)^(?:\+\+\+ (?:b/)?(?P<file>\S+)|(?P<hunk>@@ .*)|(?P<sign>[+-])(?P<line>.*))")
_REVERTS = re.compile(r"\bgit (?:checkout|restore) ")
_NO_LOGIC = ("#", "//", "/*", "*", '"""', "'''", "import ", "from ", "--")
_CLOSING_CALLS = 3
_MOST_HUNKS = 30


class Hunk(NamedTuple):
    file: str
    heading: str
    removed: list[str]
    added: list[str]


class Edit(NamedTuple):
    call: Attempt
    file: str
    hunk: Hunk | None = None
    """What stands of it in the end, where the run closes with a diff."""


def final_diff(context: Context) -> list[Hunk]:
    """The changes to the logic of existing source, in a diff that the run closes with."""
    closing = reversed(context.shared(attempts)[-_CLOSING_CALLS:])
    diff = next((call.result for call in closing if "\n+++ " in call.result and "\n@@ " in call.result), "")
    hunks: list[Hunk] = []
    file = ""
    for match in _DIFF_LINE.finditer(diff):
        line = (match["line"] or "").strip()
        if match["file"]:
            file = match["file"]
        elif match["hunk"]:
            hunks.append(Hunk(file, match["hunk"], [], []))
        elif hunks and len(line) > 3 and not line.startswith(_NO_LOGIC):
            (hunks[-1].added if match["sign"] == "+" else hunks[-1].removed).append(line)
    # A line that was only moved or indented is no change.
    return [
        Hunk(file, heading, [line for line in removed if line not in added], fresh)
        for file, heading, removed, added in hunks
        if not is_test_file(file)
        and not heading.startswith("@@ -0,0")
        and (fresh := [line for line in added[:60] if line not in removed])
    ]


def edited_files(context: Context) -> set[str]:
    if diff := context.shared(final_diff):
        return {hunk.file for hunk in diff}
    edits = context.shared(Coding).edits
    return {file for files in edits.values() for file in files if not is_test_file(file)}


def tested_files(context: Context, call: Attempt) -> list[str]:
    """The files of a call that a checker's tests can meet, unlike a script that only reproduces the bug."""
    if changed := {base(hunk.file) for hunk in context.shared(final_diff)}:
        return [path for path in call.resources if base(path) in changed]
    return [path for path in call.resources if not is_test_file(path) and not is_scratch_file(path)]


def took_effect(context: Context) -> list[Attempt]:
    """The calls that changed something, latest first."""
    mangled = context.shared(garbled)
    return [
        call
        for call in reversed(context.shared(attempts))
        if call.changes and call.call.result is not None and (call not in mangled or mangled[call].wrote)
    ]


def handed_in(context: Context, about: str) -> Edit | None:
    """The edit behind the hunk of the final diff that is most ``about`` this, else the last that counts."""
    if edit := next(_authors(context, about), None):
        return edit
    changes, coding = context.shared(took_effect), context.shared(Coding)
    source = coding.last_edit(context.last + 1)
    asked = (call for call in changes if any(base(path) in context.run.task for path in call.resources[:1]))
    call = (
        (source if context.shared(final_diff) else None)
        or next(asked, source)
        or next((each for each in changes if each.resources), None)
    )
    return Edit(call, next(iter(coding.edits.get(call) or call.resources), "")) if call else None


def reverted(context: Context) -> Edit | None:
    """The call that took back the run's change to source, where no later edit brought any of it back."""
    edits = context.shared(Coding).edits
    for call, files in reversed(edits.items()) if not context.shared(final_diff) else ():
        line = call.command or ""
        # A line of several commands takes its exit code from the last.
        if _REVERTS.search(shell.skeleton(line)) and (not call.failed or shell.count_commands(line) > 1):
            kind = files[0].rpartition(".")[2]
            others = [
                file
                for edit, named in edits.items()
                for file in named
                if file.endswith(f".{kind}")
                and "/" in file
                and not is_test_file(file)
                and (edit.step > call.step or file not in files)
            ]
            return None if others else Edit(call, files[0])
    return None


def hunk_of(context: Context, call: Attempt) -> Hunk | None:
    return next((edit.hunk for edit in _authors(context, "") if edit.call is call), None)


def base(path: str) -> str:
    return path.rpartition("/")[2]


def _authors(context: Context, about: str) -> Iterator[Edit]:
    """A script that patches a file holds the new lines, though only running it counts as an edit."""
    topic = topic_words(about.replace("_", " "))

    def relevance(hunk: Hunk) -> tuple[int, int]:
        words = topic_words(" ".join([hunk.file, hunk.heading, *hunk.added[:8]]).replace("_", " "))
        return len(words & topic), len(hunk.added)

    for hunk in sorted(context.shared(final_diff), key=relevance, reverse=True)[:_MOST_HUNKS]:
        lines = sorted(hunk.added, key=len)[-3:]
        for call in context.shared(took_effect):
            text = "\n".join(str(value) for _, value in call.leaves)
            if base(hunk.file) in text and sum(line in text for line in lines) * 2 > len(lines):
                yield Edit(call, hunk.file, hunk)
                break
