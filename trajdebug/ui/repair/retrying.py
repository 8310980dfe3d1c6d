"""The resume file, and the retries of a run."""

from functools import partial

import streamlit as st

from trajdebug import ui
from trajdebug.config import load_config
from trajdebug.ingest import LogFile
from trajdebug.repair import Repair
from trajdebug.repair.records import VERDICT_TITLES, RetryResult
from trajdebug.repair.resume_file import APIS, Api, resume_file
from trajdebug.repair.retry import link_retry, retries_of
from trajdebug.repair.tools import remarks_on_tools
from trajdebug.ui.text import NoticeKind

_API_NAMES: dict[Api, str] = {"openai": "OpenAI", "anthropic": "Anthropic", "responses": "the Responses API"}
_TONES: dict[RetryResult, NoticeKind] = {
    "fixed": "success",
    "same_error": "error",
    "new_error": "warning",
    "unconfirmed": "info",
}


def show_retry_tools(selection: ui.Selection, repair: Repair) -> None:
    run = selection.run
    st.subheader("Retry")
    ui.show_text(
        f"The resume file holds the conversation before step {repair.resumes_at}, then the guidance.", "muted"
    )
    for remark in remarks_on_tools(run):
        ui.show_text(remark, "muted")
    with st.container(horizontal=True):
        for api in APIS:
            st.download_button(
                f"Resume file for {_API_NAMES[api]}",
                partial(resume_file, run, repair, api=api),
                file_name=f"resume-{run.id}-{api}.json",
                mime="application/json",
                on_click="ignore",
            )
    ui.show_text("Hand it to your own runner from a terminal:", "muted")
    command = f'trajdebug repair {run.id} --step {repair.step} --run "python my_agent.py {{resume}} {{log}}"'
    st.code(command, language=None, wrap_lines=True)
    with st.form(f"retry-{run.id}", clear_on_submit=True, border=False):
        upload = st.file_uploader("Or upload the log of a retry")
        if st.form_submit_button("Diagnose and link the retry") and upload:
            with ui.guarded():
                log = LogFile.from_bytes(upload.name, upload.getvalue())
                retry = link_retry(
                    run, selection.diagnosis, repair, log, ui.get_store(), config=load_config()
                )
                if retry.retry == run.id:
                    ui.notice(retry.explanation, "warning")
    ui.page_link("replay", "One retry may be luck. Test the cause and the guidance by replay →", run.id)


def show_retries(run_id: str) -> None:
    for retry in retries_of(run_id, ui.get_store()):
        verdict = f"{VERDICT_TITLES[retry.verdict]}. {retry.explanation}"
        if retry.run == run_id:
            ui.notice(verdict, _TONES[retry.verdict])
            ui.page_link("timeline", "Open the retry →", retry.retry)
        else:
            ui.notice(f"This run is a retry. {verdict}", _TONES[retry.verdict])
            ui.page_link("repair", "Open the run that it repairs →", retry.run)
