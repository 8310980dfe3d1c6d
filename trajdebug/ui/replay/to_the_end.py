"""Starting and following a search by replay, and the plot of success against step."""

from functools import partial
from typing import Any

import streamlit as st

from trajdebug import ui
from trajdebug.config import load_config
from trajdebug.repair.resume_file import APIS
from trajdebug.replay.experiment import BUDGET, JOBS, Replay
from trajdebug.replay.trials import Replayer, irreversible_warning, stored_replays, zipped_logs
from trajdebug.text import count
from trajdebug.ui.model.tasks import Background

_REFRESH_SECONDS = 1


class _Search(Background):
    def __init__(self, replayer: Replayer, budget: int, jobs: int, fresh: bool) -> None:
        self.replayer, self.budget, self.stopped = replayer, budget, False
        super().__init__(partial(replayer.search, budget=budget, jobs=jobs, fresh=fresh))

    def stop(self) -> None:
        self.stopped = True
        self.replayer.cancel()


@st.cache_resource(show_spinner=False)
def _searches() -> dict[str, _Search]:
    """The latest search on each run."""
    return {}


def show_to_the_end(selection: ui.Selection) -> None:
    run, store = selection.run, ui.get_store()
    ui.show_text(
        "Your runner resumes the agent from chosen steps, to find the one after which success collapses. "
        "The guidance is then tested there.",
        "muted",
    )
    search = _searches().get(run.id)
    if search and not search.finished:
        _follow(search, len(run.steps))
        return
    if search and search.error and not search.stopped:
        ui.notice(f"The search failed: {search.error}", "error")
    replays = {key: replay for key, replay in stored_replays(run.id, store).items() if replay.points()}
    if ui.is_shared():
        ui.notice("This server is shared, so it runs no commands. Start a search from its terminal.")
        st.code(f'trajdebug replay {run.id} --run "python my_runner.py"', language=None)
    else:
        with st.expander("New search", expanded=not replays):
            _offer(selection)
    for key, replay in replays.items():
        st.subheader(replay.headline())
        ui.notice(f"{replay.explanation} {replay.guidance_result()}", "success" if replay.step else "info")
        for problem in replay.problems():
            ui.notice(problem, "warning")
        st.vega_lite_chart(spec=_chart(replay, len(run.steps)), width="stretch")
        if replay.step:
            ui.step_link(run.id, replay.step, f"Read step {replay.step} →")
        logs = partial(zipped_logs, run.id, key, store)
        st.download_button("The trials' logs", logs, f"trials-{run.id}.zip", on_click="ignore", key=key)


def _offer(selection: ui.Selection) -> None:
    run = selection.run
    with st.form(f"search-{run.id}", border=False):
        command = st.text_input(
            "Your runner's command",
            placeholder="python my_runner.py {resume} {log}",
            help="It starts on this machine, with no shell. It reads the resume file, restores the world, "
            "lets the agent finish, and writes a log that says whether it passed.",
        )
        first, second, third = st.columns(3)
        budget = int(first.number_input("Most trials", 1, 10_000, BUDGET))
        jobs = int(second.number_input("Trials at a time", 1, 64, JOBS))
        api = third.selectbox("Resume file for", APIS)
        fresh = st.checkbox("Discard this command's earlier trials")
        if warning := irreversible_warning(run, load_config()):
            ui.notice(warning, "warning")
        is_safe = not warning or st.checkbox("My runner works on a copy of the world")
        if not st.form_submit_button("Start the search", type="primary"):
            return
    if not command.strip() or not is_safe:
        ui.notice("Give a command." if is_safe else "Confirm that the runner works on a copy.", "error")
        return
    replayer = Replayer(run, selection.diagnosis, command, ui.get_store(), api=api)
    _searches()[run.id] = _Search(replayer, budget, jobs, fresh)
    st.rerun()


@st.fragment(run_every=_REFRESH_SECONDS)
@ui.guarded()
def _follow(search: _Search, steps: int) -> None:
    if search.finished:
        st.rerun()
    trials = list(search.replayer.trials)
    bar, button = st.columns([6, 1], vertical_alignment="center")
    progress = f"{count(len(trials), 'trial')} of at most {search.budget:,}. {trials[-1] if trials else ''}"
    bar.progress(min(1.0, len(trials) / search.budget), ui.literal(progress))
    button.button("Stop", on_click=search.stop, width="stretch")
    if (replay := Replay(run="", trials=trials)).points():
        st.vega_lite_chart(spec=_chart(replay, steps), width="stretch")


def _chart(replay: Replay, steps: int) -> dict[str, Any]:
    arms = ["As it was", "With the guidance"]
    points = [
        {
            "from": start,
            "x": start + 0.25 * guided,
            "arm": arms[guided],
            "share": passes.rate,
            "passed": passes.hits,
            "trials": passes.of,
            **dict(zip(("low", "high"), passes.interval or (0, 1), strict=True)),
        }
        for start, guided, passes in replay.points()
    ]
    step = {
        "field": "x",
        "type": "quantitative",
        "title": "First step taken anew",
        "scale": {"domain": [0, steps + 2], "nice": False},
        "axis": {"tickMinStep": 1, "format": "d"},
    }
    share = {
        "type": "quantitative",
        "title": "Passed, with a 95% interval",
        "scale": {"domain": [0, 1]},
        "axis": {"format": "%", "tickCount": 5},
    }
    colour = {
        "field": "arm",
        "scale": {"domain": arms, "range": ["#3b6fd4", "#e08a1e"]},
        "legend": {"orient": "bottom", "title": None},
    }
    intervals = {"y": {"field": "low", **share}, "y2": {"field": "high"}}
    dots = {
        "y": {"field": "share", **share},
        "size": {"field": "trials", "type": "quantitative", "legend": None, "scale": {"range": [30, 260]}},
        "tooltip": [{"field": name} for name in ("from", "arm", "passed", "trials")],
    }
    return {
        "height": 320,
        "data": {"values": points},
        "encoding": {"x": step, "color": colour},
        "layer": [
            {"mark": {"type": "rule", "opacity": 0.35}, "encoding": intervals},
            {"mark": {"type": "circle", "opacity": 1}, "encoding": dots},
        ],
    }
