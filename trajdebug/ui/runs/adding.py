"""Getting logs in: upload, pick a session, paste, or open a sample."""

import json
from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from trajdebug.batch import Batch
from trajdebug.hosting import APP_ROOT
from trajdebug.ingest import LogFile, format_names
from trajdebug.store import RunFilter
from trajdebug.text import count
from trajdebug.ui.links import open_page, page_link
from trajdebug.ui.selection import get_store
from trajdebug.ui.sessions.picking import pick_sessions
from trajdebug.ui.text import NoticeKind, notice, show_text

_SAMPLES = APP_ROOT / "samples"
_DETECT = "Detect the format"
# An uploader is emptied by giving it a new key.
_UPLOADS = "uploads-taken"
_OUTCOME = "import-outcome"
_LINES_WITHOUT_SCROLLING = 10
_RUNS_TO_START_FROM = 100
_RUNS_A_PROGRESS_UPDATE = 25


def add_logs(*, first_start: bool) -> None:
    upload, sessions, paste, samples = st.tabs(["Upload", "Coding sessions", "Paste", "Samples"])
    with upload:
        _upload()
        # What was wrong with a first upload must not end up below the samples.
        if first_start and _OUTCOME not in st.session_state:
            st.subheader("No log at hand? Open a sample")
            _samples("welcome")
    with sessions:
        pick_sessions(_take_in)
    with paste:
        _paste()
    with samples:
        _samples("tab")
    _show_outcome()


def _show_outcome() -> None:
    """It stays until the next upload, or until it is dismissed."""
    outcome, run_ids = st.session_state.get(_OUTCOME, ([], []))
    if not outcome:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container():
            for text, kind in outcome:
                is_long = text.count("\n") >= _LINES_WITHOUT_SCROLLING
                with st.container(height=240 if is_long else "content", border=False):
                    notice(text, kind)
        failed = get_store().runs(RunFilter(ids=run_ids[:_RUNS_TO_START_FROM], outcome="failed"))
        failed = [row for row in failed if row.failure != "infrastructure"]
        with st.container(width="content", gap=None):
            if len(failed) > 1:
                page_link("patterns", "See the common causes →")
            if failed:
                page_link("timeline", "Open the first failure →", failed[-1].run)
        st.button("Dismiss", on_click=lambda: st.session_state.pop(_OUTCOME, None))


def _upload() -> None:
    taken = st.session_state.get(_UPLOADS, 0)
    with st.container(horizontal=True, vertical_alignment="center"):
        files = st.file_uploader(
            "Agent logs", accept_multiple_files=True, key=f"upload-{taken}", label_visibility="collapsed"
        )
        format = st.selectbox("Format", [_DETECT, *format_names()], label_visibility="collapsed", width=190)
    show_text(
        "Drop agent logs here, or a whole evaluation job as a zip. "
        "They are diagnosed at once, with no model, and are sent nowhere else.",
        "muted",
    )
    if files:
        logs = [LogFile.from_bytes(file.name, file.getvalue()) for file in files]
        _take_in(logs, None if format == _DETECT else format)


def _paste() -> None:
    with st.form("paste", border=False):
        text = st.text_area(
            "Log text",
            height=140,
            placeholder="Paste a log: JSON, JSONL or ReAct text",
            label_visibility="collapsed",
        )
        if st.form_submit_button("Diagnose", type="primary"):
            _take_in([LogFile.from_bytes("pasted text", text.encode("utf-8", "replace"))])


def _samples(place: str) -> None:
    samples = json.loads((_SAMPLES / "index.json").read_text(encoding="utf-8"))
    chosen = None
    with st.container(horizontal=True, key=f"samples-{place}"):
        for sample in samples:
            if st.button(
                f"**{sample['title']}**  \n{sample['description']}", key=f"{place}-{sample['file']}"
            ):
                chosen = _SAMPLES / sample["file"]
    show_text("The samples are made up, each with a planted mistake or none.", "muted")
    if chosen:
        _take_in(_sample_files(chosen))


def _sample_files(sample: Path) -> list[LogFile]:
    """They are named without the folder that trajdebug is installed in."""
    files = sorted(path for path in sample.rglob("*") if path.is_file()) if sample.is_dir() else [sample]
    return [
        LogFile.from_bytes(path.relative_to(sample.parent).as_posix(), path.read_bytes()) for path in files
    ]


def _take_in(logs: Sequence[LogFile], format: str | None = None) -> None:
    """Diagnose and store. A lone run opens on its answer; otherwise the page says what happened."""
    batch = Batch(logs, store=get_store(), format=format)
    with st.spinner("Diagnosing…"):
        progress = st.empty()
        for done, _ in enumerate(batch, 1):
            if done % _RUNS_A_PROGRESS_UPDATE == 0:
                progress.text(f"{count(done, 'run')} so far")
    st.session_state[_UPLOADS] = st.session_state.get(_UPLOADS, 0) + 1
    st.session_state[_OUTCOME] = _outcome_of(batch), batch.run_ids
    if len(batch.run_ids) == 1 and not batch.summary.errors:
        if not batch.summary.skipped_files:
            del st.session_state[_OUTCOME]
        open_page("timeline", batch.run_ids[0])
    st.rerun()


def _outcome_of(batch: Batch) -> list[tuple[str, NoticeKind]]:
    """What was guessed while reading a run is shown with that run."""
    summary = batch.summary
    headline = f"{batch.headline()} {summary.tally()}" if batch.run_ids or not summary.errors else ""
    outcome: list[tuple[str, NoticeKind]] = [
        (headline, "success" if batch.run_ids else "warning"),
        ("\n".join(map(str, summary.errors)), "error"),
        ("\n".join(f"{name}: skipped, as it holds no log" for name in summary.skipped_files), "warning"),
    ]
    return [(text, kind) for text, kind in outcome if text]
