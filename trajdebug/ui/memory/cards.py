"""Showing, editing and downloading lessons, for both a run's snippet and the merged lessons."""

import io
import zipfile
from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from trajdebug import ui
from trajdebug.analysis.quotes import Quote
from trajdebug.memory.export import SKILL_NAME, Format, describe_support, export_lessons
from trajdebug.memory.records import LABELS, Lesson

_DOWNLOADS: dict[Format, tuple[str, str, str]] = {
    "markdown": ("Markdown", ".md", "text/markdown"),
    "jsonl": ("JSONL", ".jsonl", "application/jsonl"),
    "prompt": ("system prompt", ".txt", "text/plain"),
    "skill": ("skill", ".zip", "application/zip"),
}
_ROLES = {"commitment": "What the agent did", "reference": "What it conflicts with"}


def show_lesson(lesson: Lesson) -> None:
    with st.container(border=True):
        words, evidence = st.columns([3, 2], gap="large")
        with words:
            for field, label in LABELS.items():
                if text := getattr(lesson, field):
                    with st.container(gap=None):
                        ui.show_text(label + (" (edited)" if field in lesson.edited else ""), "muted")
                        ui.show_text(text, "strong" if field == "advice" else "body")
        with evidence:
            for quote in lesson.evidence:
                ui.show_quote(Quote(step=quote.step, text=quote.text), _ROLES[quote.role])
            ui.show_text(describe_support(lesson), "muted")


def edit_button(lesson: Lesson, save: Callable[..., object], key: str) -> None:
    """``save`` takes the three fields as keywords."""
    if st.button("Edit", key=key):
        _edit_dialog(lesson, save)


@st.dialog("Edit the wording", width="large")
@ui.guarded()
def _edit_dialog(lesson: Lesson, save: Callable[..., object]) -> None:
    with st.form("wording", border=False):
        texts = {field: st.text_area(label, getattr(lesson, field)) for field, label in LABELS.items()}
        st.caption("Later runs never overwrite your words. Empty a field to get the generated text back.")
        if st.form_submit_button("Save", type="primary"):
            save(**texts)
            st.rerun()


def download_buttons(
    lessons: Callable[[], Sequence[Lesson]], name: str, formats: Sequence[Format], label: str = "Download"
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


def _contents(lessons: Callable[[], Sequence[Lesson]], chosen: Format) -> bytes:
    text = export_lessons(lessons(), chosen)
    if chosen != "skill":
        return text.encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{SKILL_NAME}/SKILL.md", text)
    return packed.getvalue()
