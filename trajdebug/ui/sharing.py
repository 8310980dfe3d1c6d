"""The dialog that previews the masking and offers a run's reports."""

from functools import partial
from pathlib import PureWindowsPath

import streamlit as st

from trajdebug.report import ReportFormat, render_report
from trajdebug.report.masking import CAUTION, ReportMasker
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
    also = _preview_masking(selection) if mask else []
    if mask:
        show_text(CAUTION, "muted")
    else:
        notice("Any key, password or e-mail address in the log will be readable in the report.", "warning")
    report = partial(render_report, run, diagnosis, mask=mask, also_mask=also)
    stem = PureWindowsPath(run.file).stem[:60] or run.id
    with st.container(horizontal=True):
        for format, (label, mime) in _DOWNLOADS.items():
            st.download_button(
                label,
                partial(report, format=format),
                file_name=f"{stem}-report.{format}",
                mime=mime,
                icon=":material/download:",
                type="primary" if format == "html" else "secondary",
                on_click="ignore",
            )
    markdown = st.expander("Copy the Markdown", on_change="rerun")
    if markdown.open:
        markdown.code(report(format="md"), language=None, height=260)


def _preview_masking(selection: Selection) -> list[str]:
    """Returns the words that the user added. They last for the visit, as the dialog is often reopened."""
    added: list[str] = st.multiselect(
        "Also mask",
        [],
        key="also_masked",
        persist_state="session",
        accept_new_options=True,
        placeholder="Type a name, a host or a missed secret, and press Enter",
    )
    masker = ReportMasker(selection.run, selection.diagnosis, added)
    if found := masker.values():
        show_text(f"{count(len(found), 'value')} will be masked:", "strong")
        with st.container(height=180 if len(found) > 6 else "content", border=True):
            show_text("\n".join(value.describe() for value in found[:_MASKED_LISTED]), "code")
    else:
        show_text("The patterns matched nothing. The log may still hold secrets.")
    if unmet := masker.unmet(added):
        show_text(f"Not in this run: {', '.join(unmet)}")
    return added
