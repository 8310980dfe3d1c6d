"""What the user keeps having to tell the agent in one project, and the way into its rules file."""

from pathlib import Path

import streamlit as st

from trajdebug.memory.export import DEFAULT_BYTES, for_project, to_markdown, within
from trajdebug.memory.files import SECTION_BYTES, already_stated, update_section
from trajdebug.memory.library import Memory
from trajdebug.memory.records import Lesson
from trajdebug.text import count
from trajdebug.ui.guard import guarded
from trajdebug.ui.links import step_link
from trajdebug.ui.selection import get_store
from trajdebug.ui.text import notice, show_text

_RULES_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_MOST_DRAFTS = 10


def show_repeats(project: str) -> None:
    memory = Memory(get_store())
    lessons = for_project(memory.lessons(status=("approved", "supported", "unproven")), project)
    said = [lesson for lesson in lessons if lesson.times]
    if not said:
        return
    folder = Path(project)
    files = [folder / name for name in _RULES_FILES if name == _RULES_FILES[0] or (folder / name).is_file()]
    repeated = [lesson for lesson in said if lesson.in_use]
    st.subheader("What you keep having to tell it")
    for lesson in repeated:
        _show(lesson, files)
    if not repeated:
        show_text("No correction recurs in two of this project's imported sessions.", "muted")
    if drafts := [lesson for lesson in said if not lesson.in_use][:_MOST_DRAFTS]:
        with st.expander("Said in one session only"):
            for lesson in drafts:
                _show(lesson, files)
                st.button(
                    "Make it a lesson", key=lesson.id, on_click=guarded()(memory.approve), args=(lesson.id,)
                )
    if repeated and folder.is_absolute() and folder.is_dir():
        _offer_files(files, within([each for each in lessons if each.in_use], DEFAULT_BYTES - SECTION_BYTES))


def _show(lesson: Lesson, files: list[Path]) -> None:
    with st.container(border=True, gap=None):
        show_text(lesson.advice, "strong")
        show_text(lesson.mistake, "muted")
        for file in files:
            for remark in already_stated(file, [lesson]):
                notice(remark, "warning")
        with st.container(horizontal=True):
            for quote in lesson.evidence:
                step_link(quote.run, quote.step, f"Step {quote.step} of {quote.run} →")


def _offer_files(files: list[Path], lessons: list[Lesson]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = [file for file in files if st.button(f"Add to {file.name}", type="primary")]
        with st.popover("See what is added"):
            st.code(to_markdown(lessons, level=2), language=None, wrap_lines=True, width=640)
    for file in chosen:
        with guarded():
            update_section(file, lessons)
            notice(
                f"Wrote {count(len(lessons), 'lesson')} to {file}. The rest of it is unchanged.", "success"
            )
