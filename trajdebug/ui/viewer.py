"""Mounts the run viewer in a page, and answers what its scripts ask."""

from functools import partial
from typing import Any, Literal

import streamlit as st
from pydantic_core import to_json

from trajdebug.diagnosis import edits
from trajdebug.diagnosis.records import Correction, Diagnosis, DismissedError
from trajdebug.ingest import LogFile, Run, raw_source
from trajdebug.store import corrections
from trajdebug.text import clip
from trajdebug.ui.guard import explain
from trajdebug.ui.selection import Selection, get_store
from trajdebug.viewer import assets
from trajdebug.viewer.data import Data, dependency_data, diagnosis_data, run_data, view_data

Page = Literal["timeline", "lifecycle"]

_REPLY = "viewer-reply"
_CORRECTED = "viewer-corrected"
_LONGEST_SOURCE = 1_000_000


def show_viewer(page: Page, selection: Selection) -> None:
    """Not a fragment: a restarted server ignores what an open tab asks of the fragments of its last life."""
    run, diagnosis = selection.run, selection.diagnosis
    key = f"viewer-{page}-{run.id}"
    request = st.session_state.get(key, {}).get("request")
    is_new_request = _is_new(request)
    if is_new_request:
        st.session_state[_REPLY] = _reply(request, run, diagnosis)
        if request["name"] == "correct":
            st.session_state[_CORRECTED] = True
            st.rerun()  # another engine's answer may stand now
    data = {**diagnosis_data(diagnosis), "reply": st.session_state[_REPLY] if request else None}
    # The run is nearly all of the data, and a viewer that asks for something else has it already.
    has_run = st.session_state.pop(_CORRECTED, False) or (is_new_request and request["name"] != "run")
    if not has_run:
        data |= {"run": run_data(run), "step": selection.step}
        data["graph"] = _graph(run, diagnosis) if page == "lifecycle" else None
    component = st.components.v2.component(
        f"trajdebug_{page}", js=assets.script(f"{page}-page.js"), css=assets.styles()
    )
    shown = component(data=to_json(data), key=key, on_request_change=lambda: None)
    # A new session learns of a request only once it has mounted the component.
    if _is_new(shown.get("request")):
        st.rerun()


def _is_new(request: Data | None) -> bool:
    return request is not None and request["id"] != st.session_state.get(_REPLY, {}).get("id")


def _reply(request: Data, run: Run, diagnosis: Diagnosis) -> Data:
    try:
        return {
            "id": request["id"],
            "value": _answer(request["name"], request.get("argument"), run, diagnosis),
        }
    except Exception as error:
        return {"id": request["id"], "error": explain(error)}


def _answer(name: str, argument: Any, run: Run, diagnosis: Diagnosis) -> object:
    match name:
        case "view":
            return view_data(run, argument)
        case "dependencies":
            return dependency_data(run)
        case "source":
            original = get_store().original(run.id)
            return original and clip(
                raw_source(LogFile.from_bytes(run.file, original), run, argument), _LONGEST_SOURCE
            )
        case "graph":
            return _graph(run, diagnosis)
        case "correct":
            corrections.amend(get_store(), run.id, partial(_edited, argument))
    return None


def _edited(edit: Data, stored: Correction) -> Correction:
    if "choose" in edit:
        return edits.choose(stored, edit["choose"], edit["seen"])
    if "note" in edit:
        return edits.write_note(stored, edit["step"], edit["note"], edit["seen"])
    what = edit.get("dismiss") or edit["restore"]
    dismissed = what if isinstance(what, int) else DismissedError.model_validate(what)
    return edits.dismiss(stored, dismissed, undo="restore" in edit)


def _graph(run: Run, diagnosis: Diagnosis) -> Data:
    from trajdebug.viewer.drawing import graph_data

    return graph_data(run, diagnosis)
