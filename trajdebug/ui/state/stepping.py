"""Steps through the state, and follows one key."""

import json
from dataclasses import dataclass

import streamlit as st

from trajdebug import ui
from trajdebug.analysis.state.replay import state_after
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.diagnosis.wording import finding
from trajdebug.ingest import Run, Step
from trajdebug.state.history import Disagreement, Entry, disagreements, entries, key_history, keys_of
from trajdebug.text import clip, count, terminal_safe

_LONGEST_TEXT = 1500
_LONGEST_STATE = 60_000
_LINES_SHOWN = 200


@dataclass(frozen=True)
class _Ledger:
    entries: list[Entry]
    disagreements: list[Disagreement]


@st.cache_resource(max_entries=4, show_spinner=False)
def _ledger(run_id: str, _run: Run) -> _Ledger:
    return _Ledger(entries(_run), list(disagreements(_run)))


@st.cache_resource(max_entries=16, show_spinner=False)
def _history(run_id: str, key: str, _run: Run) -> list[Entry]:
    return key_history(_run, key)


def show_state(selection: ui.Selection) -> None:
    run = selection.run
    ledger = _ledger(run.id, run)
    number = _choose_step(selection, ledger)
    changed = [entry for entry in ledger.entries if entry.step == number]
    left, right = st.columns([3, 2], gap="large")
    with left:
        _show_errors(selection.diagnosis, number)
        if number:
            _show_step(run, run.step(number), changed)
        for found in [found for found in ledger.disagreements if found.step == number][:10]:
            ui.notice(f"The log disagrees with the replay, and is trusted. {found}.", "warning")
    with right:
        ui.show_text(f"State after step {number}" if number else "Initial state", "strong")
        text = json.dumps(state_after(run, number), ensure_ascii=False, indent=2)
        st.code(terminal_safe(clip(text, _LONGEST_STATE)), language="json", height=380, wrap_lines=True)
    _show_key(run, ledger, changed)


def _choose_step(selection: ui.Selection, ledger: _Ledger) -> int:
    run, critical = selection.run, finding(selection.diagnosis)
    key = f"state-step-{run.id}"
    opening = selection.step if selection.step is not None else critical.step if critical else len(run.steps)
    current = st.session_state.setdefault(key, opening)
    rolled_back = [step.step for step in run.steps if step.state and step.state.rejected]
    busy = sorted({0, *rolled_back, *(entry.step for entry in ledger.entries)})
    targets = {
        "← Previous change": max((step for step in busy if step < current), default=None),
        "Next change →": min((step for step in busy if step > current), default=None),
        "Critical step": critical.step if critical else None,
    }
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        number: int = st.slider("Step", 0, len(run.steps), key=key)
        for label, target in targets.items():
            st.button(
                label,
                disabled=target in (None, current),
                on_click=st.session_state.update,
                args=({key: target},),
            )
    st.query_params["step"] = str(number)
    notes = {
        "Rolled back": rolled_back,
        "The log disagrees with the replay": [found.step for found in ledger.disagreements],
    }
    for what, steps in notes.items():
        if listed := sorted(set(steps)):
            shown = ", ".join(map(str, listed[:15])) + (", …" if len(listed) > 15 else "")
            ui.show_text(f"{what} at {count(len(listed), 'step')}: {shown}", "muted")
    return number


def _show_errors(diagnosis: Diagnosis, number: int) -> None:
    critical = finding(diagnosis)
    for instance in diagnosis.instances:
        for trigger in instance.triggers:
            if trigger.step == number and trigger.detector.startswith("state."):
                fatal = critical is not None and critical.instance == instance.id and critical.step == number
                label = "Critical step" if fatal else f"{instance.state.capitalize()} error"
                ui.notice(f"{label}. {trigger.explanation}", "error" if fatal else "warning")


def _show_step(run: Run, step: Step, changed: list[Entry]) -> None:
    before = run.step(step.step - 1) if step.step > 1 else None
    earlier = [call.result or "" for call in before.calls] if before else []
    earlier += [before.text] if before and before.role != "agent" else []
    parts = {
        "Saw": "\n".join([*earlier, step.observation]),
        "Did": "\n".join(f"{call.name} {call.arguments}" for call in step.calls),
    }
    for label, text in parts.items():
        if text.strip():
            ui.show_text(label, "strong")
            ui.show_text(clip(text.strip(), _LONGEST_TEXT))
    if step.state and step.state.rejected:
        ui.notice(f"The patch was rolled back: {clip(step.state.rejected, _LONGEST_TEXT)}", "warning")
        ui.show_text(clip(step.state.text, _LONGEST_TEXT), "code")
    if lines := _diff(changed):
        ui.show_text("Changed", "strong")
        st.code(terminal_safe("\n".join(lines)), language="diff", wrap_lines=True)
    else:
        ui.show_text("The state did not change.", "muted")
    ui.step_link(run.id, step.step, f"Step {step.step} in the timeline →")


def _diff(changed: list[Entry]) -> list[str]:
    lines = [
        f"{sign} {entry.key}: {clip(value, _LONGEST_TEXT)}"
        for entry in changed
        for sign, value in (("-", entry.before), ("+", entry.after))
        if value and entry.verb != "rolled back"
    ]
    hidden = len(lines) - _LINES_SHOWN
    return lines if hidden <= 0 else [*lines[:_LINES_SHOWN], f"  and {hidden:,} more"]


def _show_key(run: Run, ledger: _Ledger, changed: list[Entry]) -> None:
    if not (keys := keys_of(ledger.entries)):
        return
    st.subheader("History of a key")
    # A value that is lost is the likelier thing to ask about.
    first = min(changed, key=lambda entry: entry.verb not in ("deleted", "overwrote"), default=None)
    chosen = f"state-key-{run.id}"
    st.session_state.setdefault(chosen, first.key if first else keys[0])
    key = st.selectbox("Key", keys, key=chosen, format_func=terminal_safe, width=480)
    rows = [
        {
            "Step": ui.step_url(run.id, entry.step),
            "Who": entry.actor,
            "What": entry.verb,
            "Key": entry.key,
            "Before": clip(entry.before, _LONGEST_TEXT),
            "Value": clip(entry.after, _LONGEST_TEXT),
        }
        for entry in _history(run.id, key, run)
    ]
    st.dataframe(rows, hide_index=True, column_config={"Step": ui.link_column(by_step=True)})
    ui.show_text("A step counts as reading a value when its action or its reasoning names it.", "muted")
