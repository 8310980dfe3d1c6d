"""Searching and curating the lessons of all runs."""

import streamlit as st

from trajdebug import ui
from trajdebug.memory.export import DEFAULT_BYTES, Format, within
from trajdebug.memory.files import read_lessons
from trajdebug.memory.library import Memory
from trajdebug.memory.records import IN_USE, STATUS_MEANINGS, Lesson, Status
from trajdebug.store import RunFilter
from trajdebug.text import count, one_line, terminal_safe
from trajdebug.ui.memory.cards import download_buttons, edit_button, show_lesson
from trajdebug.ui.text import leave_notice, show_left_notice

_MOST_ROWS = 500
_REFINING = "refining-lessons"
_FILTERS: dict[str, tuple[Status, ...]] = {
    "All": tuple(STATUS_MEANINGS),
    "In use": IN_USE,
    "Unproven": ("unproven",),
    "Out of use": ("contradicted", "repeated", "retired"),
}


def show_lessons(memory: Memory) -> None:
    counts = memory.counts()
    in_use = sum(counts.get(status, 0) for status in IN_USE)
    st.subheader("Lessons from all runs")
    ui.show_text(
        f"{count(in_use, 'lesson')} in use, of {sum(counts.values()):,}. The same mistake in several runs "
        "is one lesson. Those in use are recalled and exported.",
        "muted",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        left_out = _export_buttons(memory)
        _import_button(memory)
        if in_use and st.button("Refine with a model…", disabled=_REFINING in st.session_state):
            from trajdebug.ui.memory.refining import confirm_refining

            confirm_refining(memory, _REFINING)
    if left_out:
        ui.show_text(f"The budget leaves out the last {count(left_out, 'lesson')}. JSONL has all.", "muted")
    if _REFINING in st.session_state:
        from trajdebug.ui.memory.refining import show_refining

        show_refining(_REFINING)
    show_left_notice("import")
    if counts:
        _browse(memory)
        _try_recall(memory)


def _export_buttons(memory: Memory) -> int:
    """Returns how many lessons do not fit the budget."""
    lessons = memory.lessons()
    kept = [each for each in memory.lessons(status=_FILTERS["All"]) if each.in_use or each.is_curated]
    if projects := sorted({lesson.project for lesson in lessons if lesson.project}):
        project = st.selectbox("Project", projects, index=None, placeholder="None", width=280)
        lessons = [lesson for lesson in lessons if lesson.project in (None, project)]
    if not lessons:
        download_buttons(lambda _: kept, "lessons", ["jsonl"] if kept else [], label="Export as")
        return 0
    budget = st.number_input("Budget in bytes", 200, value=DEFAULT_BYTES, step=1000, width=160)

    def exported(chosen: Format) -> list[Lesson]:
        return kept if chosen == "jsonl" else within(lessons, budget, chosen)

    download_buttons(exported, "lessons", ["markdown", "prompt", "skill", "jsonl"], label="Export as")
    return len(lessons) - len(exported("markdown"))


def _import_button(memory: Memory) -> None:
    with st.popover("Import"), st.form("import-lessons", border=False, clear_on_submit=True):
        file = st.file_uploader("Lessons exported as JSONL", key="lesson-file")
        if st.form_submit_button("Import lessons") and file:
            with ui.guarded():
                lessons = read_lessons(file.getvalue(), file.name)
                news = f"Read {count(len(lessons), 'lesson')}, {memory.add(lessons)} of them new."
                leave_notice("import", news, "success")
                st.rerun()


def _browse(memory: Memory) -> None:
    words, which = st.columns([3, 2], vertical_alignment="bottom")
    search = words.text_input("Search lessons", placeholder="A tool, an error, any words")
    chosen = which.segmented_control("Show", list(_FILTERS), default="All", label_visibility="collapsed")
    lessons = memory.lessons(search=search, status=_FILTERS[chosen or "All"], limit=_MOST_ROWS)
    if not lessons:
        ui.notice("No lesson matches.")
        return
    picked = _table(lessons)
    if len(lessons) == _MOST_ROWS:
        ui.show_text(f"These are the best {_MOST_ROWS}; search to reach the others.", "muted")
    if len(picked) > 1:
        _merge(memory, picked)
    else:
        ui.show_text("Tick a row to open it, or several to merge them.", "muted")
    # Approving or retiring reorders the list, which must not put another lesson under the pointer.
    opened = [lesson for lesson in lessons if lesson.id == st.session_state.get("open-lesson")]
    lesson = (picked or opened or lessons)[0]
    st.session_state["open-lesson"] = lesson.id
    _details(memory, lesson)


def _merge(memory: Memory, picked: list[Lesson]) -> None:
    labels = {each.id: ui.literal(f"{one_line(each.advice, 140)} ({each.id})") for each in picked}
    kept = st.radio("Keep the wording and status of", labels, format_func=labels.__getitem__)
    if st.button(f"Merge these {len(picked)}"):
        st.session_state["open-lesson"] = memory.merge(kept, *labels).id
        st.rerun()


def _table(lessons: list[Lesson]) -> list[Lesson]:
    """Show the lessons and return those ticked. Ticks are kept by lesson, since an edit reorders the rows."""
    ids = [lesson.id for lesson in lessons]
    rows = [
        {
            "Status": lesson.status,
            "Runs": len(lesson.runs),
            "Do": terminal_safe(one_line(lesson.advice, 300)),
            "Tool": terminal_safe(lesson.tool),
            "Score": lesson.score,
        }
        for lesson in lessons
    ]
    remembered = [ids.index(key) for key in st.session_state.get("ticked-lessons", []) if key in ids]
    event = st.dataframe(
        rows,
        hide_index=True,
        on_select="rerun",
        selection_mode="multi-row",
        selection_default={"selection": {"rows": remembered}},
        key=f"lessons-{hash(tuple(ids))}",
        column_config={
            "Do": st.column_config.TextColumn(width=620),
            "Score": st.column_config.ProgressColumn(min_value=0, max_value=1, format="%.2f"),
        },
    )
    picked = [lessons[row] for row in event["selection"]["rows"]]
    st.session_state["ticked-lessons"] = [lesson.id for lesson in picked]
    return picked


def _details(memory: Memory, lesson: Lesson) -> None:
    ui.show_text(f"Lesson {lesson.id} · {lesson.status}: {STATUS_MEANINGS[lesson.status]}", "strong")
    show_lesson(lesson)
    actions = {
        "Approve": (memory.approve, lesson.status != "approved"),
        "Retire": (memory.retire, lesson.status != "retired"),
        "Let the runs decide": (memory.reopen, lesson.status in ("approved", "retired")),
        "Undo the merge": (memory.split, bool(lesson.merged)),
        "Undo the model's wording": (memory.split, bool(lesson.worded_by) and not lesson.merged),
    }
    with st.container(horizontal=True):
        edit_button(memory, lesson, "edit-lesson")
        for label, (action, offered) in actions.items():
            if offered:
                st.button(label, on_click=ui.guarded()(action), args=(lesson.id,))
    _runs_behind(memory, lesson)


def _runs_behind(memory: Memory, lesson: Lesson) -> None:
    passed = set(lesson.contradicted_by)
    stored = memory.store.runs(RunFilter(ids=[*lesson.runs, *passed]))
    rows = [
        {
            "Open": ui.step_url(row.run),
            "Bearing": "did the same and passed" if row.run in passed else "made this mistake",
            "Run": ui.run_label(row),
        }
        for row in sorted(stored, key=lambda row: row.run in passed)
    ]
    if rows:
        st.dataframe(rows, hide_index=True, column_config={"Open": ui.link_column()})
    if elsewhere := len(passed.union(lesson.runs)) - len(stored):
        ui.show_text(
            f"{count(elsewhere, 'run')} behind it came with an import, and cannot be opened.", "muted"
        )


def _try_recall(memory: Memory) -> None:
    st.subheader("Try recall")
    task = st.text_input("A new task", placeholder="See which lessons an agent would be given")
    if not task.strip():
        return
    recalled = memory.recall(task)
    for lesson in recalled:
        show_lesson(lesson)
    if not recalled:
        ui.notice("No lesson fits this task, so the agent would be given none.")
