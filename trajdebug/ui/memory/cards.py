"""Showing, editing and downloading lessons, for both a run's snippet and the merged lessons."""

import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import streamlit as st

from trajdebug import ui
from trajdebug.analysis.quotes import Quote
from trajdebug.memory.export import SKILL_NAME, Format, export_lessons
from trajdebug.memory.library import EditConflict, Memory
from trajdebug.memory.records import LABELS, Lesson
from trajdebug.text import count

_DOWNLOADS: dict[Format, tuple[str, str, str]] = {
    "markdown": ("Markdown", ".md", "text/markdown"),
    "jsonl": ("JSONL", ".jsonl", "application/jsonl"),
    "prompt": ("system prompt", ".txt", "text/plain"),
    "skill": ("skill", ".zip", "application/zip"),
}
_SEEN = "lesson-as-seen"
_ROLES = {"commitment": "What the agent did", "reference": "What it conflicts with"}


def show_lesson(lesson: Lesson) -> None:
    with st.container(border=True):
        words, evidence = st.columns([3, 2], gap="large")
        with words:
            for field, label in LABELS.items():
                if text := getattr(lesson, field):
                    with st.container(gap=None):
                        ui.show_text(label + (" (edited)" if field in lesson.edited else ""), "muted")
                        ui.show_sentence(text, "strong" if field == "advice" else "body")
        with evidence:
            for quote in lesson.evidence:
                role = "What you said" if lesson.times else _ROLES[quote.role]
                ui.show_quote(Quote(step=quote.step, text=quote.text), role)
            ui.show_text(" ".join(_notes(lesson)), "muted")


def _notes(lesson: Lesson) -> Iterator[str]:
    if lesson.runs:
        yield f"From {count(len(lesson.runs), 'run')}."
    if lesson.contradicted_by:
        yield f"{count(len(lesson.contradicted_by), 'run')} did the same and passed."
    if lesson.worded_by:
        yield f"Worded by {lesson.worded_by}."
    if lesson.not_true_of:
        yield f"It was not shown true of {count(len(lesson.not_true_of), 'other run')}."
    if lesson.project:
        yield f"Only for {lesson.project}."
    if lesson.replay:
        yield f"Replay: {lesson.replay.summary or lesson.replay.effect}"


def edit_button(memory: Memory, lesson: Lesson, key: str) -> None:
    if st.button("Edit", key=key):
        st.session_state[_SEEN] = lesson
        _edit_dialog(memory, lesson)


@st.dialog("Edit the wording", width="large")
@ui.guarded()
def _edit_dialog(memory: Memory, lesson: Lesson) -> None:
    with st.form("wording", border=False):
        texts = {field: st.text_area(label, getattr(lesson, field)) for field, label in LABELS.items()}
        st.caption(
            "Your words belong to the lesson, and so to every run with this mistake. Later runs never "
            "overwrite them. Empty a field to get the generated text back."
        )
        if st.form_submit_button("Save", type="primary"):
            changed: dict[str, Any] = {
                name: new for name, new in texts.items() if new != getattr(lesson, name)
            }
            try:
                memory.edit(lesson.id, **changed, seen=st.session_state[_SEEN])
            except EditConflict as conflict:
                st.session_state[_SEEN] = memory.lesson(lesson.id)
                ui.notice(
                    f"{conflict} Nothing was saved. Save again to put your words in its place.", "warning"
                )
            else:
                st.rerun()


def download_buttons(
    lessons: Callable[[Format], Sequence[Lesson]],
    name: str,
    formats: Sequence[Format],
    label: str = "Download",
) -> None:
    """Each file is made only when its button is pressed."""
    for chosen in formats:
        kind, suffix, mime = _DOWNLOADS[chosen]
        st.download_button(
            f"{label} {kind}",
            partial(_contents, lessons, chosen),
            file_name=name + suffix,
            mime=mime,
            key=f"download-{name}-{chosen}",
            on_click="ignore",
            type="primary" if chosen == formats[0] else "secondary",
        )


def _contents(lessons: Callable[[Format], Sequence[Lesson]], chosen: Format) -> bytes:
    text = export_lessons(lessons(chosen), chosen)
    if chosen != "skill":
        return text.encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{SKILL_NAME}/SKILL.md", text)
    return packed.getvalue()
