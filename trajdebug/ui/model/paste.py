"""Diagnosing a run through any chat window."""

import streamlit as st

from trajdebug.batch.cases import stored_passing
from trajdebug.config import load_config
from trajdebug.ingest import Run
from trajdebug.llm.paste import Paste
from trajdebug.text import estimate_tokens
from trajdebug.ui.guard import guarded
from trajdebug.ui.model.tasks import MASKING
from trajdebug.ui.selection import get_store
from trajdebug.ui.text import leave_notice, notice, show_text

_ROOMS = {"Long": 90_000, "Medium": 24_000, "Short": 6_000}
_COPY_BUTTON = "<button>Copy the prompt</button>"
_COPY_SCRIPT = """
export default function ({parentElement, data}) {
  const button = parentElement.querySelector("button");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(data.text);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Not allowed here: use Download";
    }
    setTimeout(() => (button.textContent = "Copy the prompt"), 4000);
  };
}
"""
_COPY_STYLE = """
button {
  font: inherit; min-height: 2.5rem; width: 100%; padding: 0 0.75rem; cursor: pointer; color: white;
  background: var(--st-primary-color); border: 0; border-radius: var(--st-button-radius, 0.5rem);
}
"""


def paste_panel(run: Run, expected: str) -> None:
    size_key = f"paste-size-{run.id}"
    size = st.session_state.get(size_key, "Long")
    passing = stored_passing(get_store(), run)
    paste = Paste(run, room=_ROOMS[size], expected=expected, config=load_config(), passing=passing)
    if not paste.prompt:
        notice(" ".join(paste.warnings))
        return
    tokens = estimate_tokens(paste.prompt)
    show_text("1. Copy the prompt into a new chat with ChatGPT, Claude, Gemini or any other model.", "strong")
    with st.container(horizontal=True, vertical_alignment="center"):
        copy = st.components.v2.component("copy_prompt", html=_COPY_BUTTON, css=_COPY_STYLE, js=_COPY_SCRIPT)
        copy(data={"text": paste.prompt}, key="copy-prompt", width=170)
        st.download_button("Download", paste.prompt, f"prompt-{run.id}.txt", "text/plain", on_click="ignore")
        if size != "Long" or tokens > _ROOMS["Short"]:
            st.segmented_control(
                "Length", _ROOMS, default="Long", required=True, key=size_key, label_visibility="collapsed"
            )
            show_text("Choose a shorter one if the chat refuses it.", "muted")
    show_text(
        f"About {tokens:,} tokens: the task, the steps, and any failure report and passing run. "
        f"{MASKING} {' '.join(paste.warnings)}",
        "muted",
    )
    preview = st.expander("Read the prompt", on_change="rerun", key="paste-preview")
    if preview.open:
        preview.code(paste.prompt, language=None, wrap_lines=True, height=260)
    with st.form(f"paste-{run.id}", border=False):
        show_text("2. Paste the whole reply. Its quotes are checked against the log.", "strong")
        reply = st.text_area("The reply", label_visibility="collapsed", placeholder="The reply")
        if st.form_submit_button("Use this reply", type="primary"):
            with guarded():
                _take(run, paste, reply)


def _take(run: Run, paste: Paste, reply: str) -> None:
    diagnosis = paste.diagnose(reply)
    get_store().save_diagnosis(diagnosis)
    if diagnosis.rejected_quotes:
        doubt = "it quotes words that are not in this log. Was it the reply to this run's prompt?"
        leave_notice(run.id, f"The reply is stored, but {doubt}", "warning")
    else:
        leave_notice(run.id, "The reply is checked and stored.", "success")
    st.rerun()
