"""The dialog that previews the masking and offers a run's reports."""

from functools import partial
from pathlib import PureWindowsPath

import streamlit as st

from trajdebug.report import ReportFormat, find_masked, render_report
from trajdebug.text import count
from trajdebug.ui.guard import guarded
from trajdebug.ui.selection import Selection
from trajdebug.ui.text import notice, show_text

_DOWNLOADS: dict[ReportFormat, tuple[str, str]] = {
    "html": ("Offline page", "text/html"),
    "md": ("Markdown", "text/markdown"),
    "json": ("JSON", "application/json"),
}
_MASKED_LISTED = 500


@st.dialog("Share this run", width="medium")
@guarded()
def share(selection: Selection) -> None:
    run, diagnosis = selection.run, selection.diagnosis
    show_text(
        "The offline page holds the diagnosis, the graph and the transcript in one file. "
        "Markdown is the diagnosis alone, for a bug report.",
        "muted",
    )
    mask = st.toggle("Mask secrets and e-mail addresses", value=True)
    _preview_masking(selection, mask)
    stem = PureWindowsPath(run.file).stem[:60] or run.id
    with st.container(horizontal=True):
        for format, (label, mime) in _DOWNLOADS.items():
            st.download_button(
                label,
                partial(render_report, run, diagnosis, format=format, mask=mask),
                file_name=f"{stem}-report.{format}",
                mime=mime,
                icon=":material/download:",
                type="primary" if format == "html" else "secondary",
                on_click="ignore",
            )
    markdown = st.expander("Copy the Markdown", on_change="rerun")
    if markdown.open:
        markdown.code(render_report(run, diagnosis, format="md", mask=mask), language=None, height=260)


def _preview_masking(selection: Selection, mask: bool) -> None:
    found = find_masked(selection.run, selection.diagnosis)
    if found and not mask:
        notice(f"{count(len(found), 'secret value')} will be readable in the report.", "warning")
    elif found:
        show_text(f"{count(len(found), 'value')} will be masked:", "strong")
        with st.container(height=180 if len(found) > 6 else "content", border=True):
            show_text("\n".join(value.describe() for value in found[:_MASKED_LISTED]), "code")
    else:
        show_text("No key, password or e-mail address was found.")
    show_text("Names, phone numbers and postal addresses are not looked for. Read before you send.", "muted")
