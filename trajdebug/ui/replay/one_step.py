"""Starting a replay of one step, and its replies side by side."""

from collections import Counter

import streamlit as st

from trajdebug import ui
from trajdebug.ingest import LogFile
from trajdebug.llm import ModelJob, ModelSettings
from trajdebug.memory.library import Memory
from trajdebug.repair.tools import read_tools, remarks_on_tools, with_tools
from trajdebug.replay.case import Case, make_case
from trajdebug.replay.keeping import keep_step_replay, step_replays
from trajdebug.replay.step import (
    SAMPLES,
    VERDICTS,
    Arm,
    Help,
    StepReplay,
    helps_for,
    questions,
    replay_step,
    turn_text,
)
from trajdebug.text import clip, one_line, terminal_safe
from trajdebug.ui.model import choose_route
from trajdebug.ui.model.tasks import Task, follow, offer_to_send, tasks
from trajdebug.ui.repair import choose_step
from trajdebug.ui.text import NoticeKind

_TONES: dict[str | None, NoticeKind] = {"better": "success", "worse": "error"}
_LONGEST_REPLY = 1500


def show_one_step(selection: ui.Selection) -> None:
    ui.show_text(
        "The history up to a step goes to your agent's model several times, as it was and with help. "
        "No tool is run.",
        "muted",
    )
    task = tasks().get(_subject(selection))
    is_running = task is not None and not task.finished
    if task and is_running:
        follow(task)
    elif task and task.job.cancelled:
        ui.notice("Cancelled. The replies so far are kept for the next try.")
    elif task and task.error:
        ui.notice(f"The replay failed: {task.error}", "error")
    replays = step_replays(selection.run.id, ui.get_store())
    if not is_running:
        with st.expander("New replay of one step", expanded=not replays), ui.guarded():
            _offer(selection)
    for replay in replays:
        _show(replay)


def _subject(selection: ui.Selection) -> str:
    return f"replay-{selection.run.id}"


def _offer(selection: ui.Selection) -> None:
    run, memory = selection.run, Memory(ui.get_store())
    step = choose_step(selection, "Step to replay", turns_only=True)
    own = memory.lesson_for_run(run.id)
    offered = {lesson.id: lesson for lesson in [*([own] if own else []), *memory.recall(run.task)]}
    left, right = st.columns(2)
    lessons = left.multiselect(
        "Lessons to test",
        list(offered),
        format_func=lambda lesson: terminal_safe(one_line(offered[lesson].advice, 120)),
        placeholder="None",
        help="With no lesson and no new prompt, the guidance from the Repair page is tested.",
    )
    samples = int(left.number_input("Replies to ask for, in each test", 1, 100, SAMPLES))
    prompt = right.text_area(
        "System prompt, to edit and test", run.instructions, key=f"prompt-{run.id}", height=152
    )
    if remarks_on_tools(run):
        label = "Tool definitions, as JSON. The log lacks some, which are otherwise inferred from its calls."
        if upload := st.file_uploader(label, key=f"tools-{run.id}"):
            run = with_tools(run, read_tools(LogFile.from_bytes(upload.name, upload.getvalue())))
    settings = choose_route()
    if step is None or not isinstance(settings, ModelSettings):
        return
    case = make_case(run, selection.diagnosis, step=step)
    edited = prompt if prompt.split() != run.instructions.split() else None
    _offer_to_send(
        selection, settings, case, helps_for(case, [offered[each] for each in lessons], edited), samples
    )


def _offer_to_send(
    selection: ui.Selection, settings: ModelSettings, case: Case, helps: list[Help], samples: int
) -> None:
    store = ui.get_store()
    job = ModelJob(settings, store=store)
    estimate = job.estimate_all(questions(case, helps, samples), run=case.run)
    ui.show_text(
        f"Tested: {'; '.join(each.name for each in helps)}. Judging the replies may cost more.", "muted"
    )

    def work() -> None:
        keep_step_replay(replay_step(job, case, helps, samples), selection.run, selection.diagnosis, store)

    if offer_to_send(job, f"the run up to step {case.step}", estimate.spending, "Replay this step"):
        tasks()[_subject(selection)] = Task(job, work)
        st.rerun()


def _show(replay: StepReplay) -> None:
    st.subheader(ui.literal(f"Step {replay.step}, replayed by {replay.model}"))
    ui.show_text("The agent's own turn", "muted")
    ui.show_text(clip(turn_text(replay.mistake.turn), _LONGEST_REPLY), "code")
    if caveat := replay.caveat():
        ui.notice(caveat, "warning")
    for column, arm in zip(st.columns(len(replay.arms), gap="large"), replay.arms, strict=True):
        with column:
            _show_arm(arm)


def _show_arm(arm: Arm) -> None:
    ui.show_text(arm.name, "strong")
    ui.notice(str(arm), _TONES.get(arm.effect, "info"))
    replies = Counter(
        (each.repeated, each.reason, each.turn and turn_text(each.turn)) for each in arm.samples
    )
    for (repeated, reason, text), number in replies.most_common():
        ui.show_text(f"{number} × {VERDICTS[repeated]}. {reason}", "muted")
        if text:
            ui.show_text(clip(text, _LONGEST_REPLY), "code")
