"""Choosing among the sessions on this machine. Nothing is looked for until the user asks."""

from collections.abc import Callable, Sequence

import streamlit as st

from trajdebug.ingest import LogError, LogFile
from trajdebug.sessions import Found, by_project, find_sessions
from trajdebug.text import count, one_line, terminal_safe
from trajdebug.ui.access import is_shared
from trajdebug.ui.sessions.repeats import show_repeats
from trajdebug.ui.text import literal, notice, show_text

_FOUND = "found-sessions"
_PROJECT = "sessions-project"
_ROWS_WITHOUT_SCROLLING = 5
_MOST_ROWS = 50

TakeIn = Callable[[Sequence[LogFile]], None]


def pick_sessions(take_in: TakeIn) -> None:
    if is_shared():
        notice("Other people can reach this server, so it does not look into its home folder. Use Upload.")
        return
    if _FOUND not in st.session_state:
        st.button("Find my sessions", type="primary", on_click=_look)
        show_text(
            "Looks under your home folder for the sessions of Claude Code, Codex, Gemini CLI and other "
            "coding tools. Nothing is imported until you pick it.",
            "muted",
        )
        return
    projects, unread = st.session_state[_FOUND]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        project = _choose_project(projects) if projects else None
        sessions = projects.get(project, [])
        wants_all = len(sessions) > 1 and st.button(f"Diagnose all {len(sessions):,}", type="primary")
        st.button("Look again", on_click=_look)
    if not projects:
        notice("No sessions of a coding tool were found under your home folder.")
    chosen = _rows(sessions)
    if unread:
        show_text(
            f"Left out {count(len(unread), 'file')} with no readable session, such as {unread[0]}", "muted"
        )
    if wants_all or chosen:
        # The oldest goes first, so that the newest ends up on top of the runs.
        take_in([session.log() for session in (reversed(sessions) if wants_all else chosen)])
    if project:
        show_repeats(project)


def _look() -> None:
    unread: list[LogError] = []
    st.session_state[_FOUND] = by_project(find_sessions(unread.append)), unread


def _choose_project(projects: dict[str | None, list[Found]]) -> str | None:
    """The choice outlives a visit to another page, which a widget's own state does not."""
    names = [name or "" for name in projects]
    last = st.session_state.get(_PROJECT)
    total = count(sum(map(len, projects.values())), "session")
    chosen = st.selectbox(
        f"Project (found {total} in {count(len(names), 'project')})",
        names,
        index=names.index(last) if last in names else 0,
        format_func=lambda name: (
            f"{terminal_safe(name) or 'No known project'} ({len(projects[name or None]):,})"
        ),
        key=f"{_PROJECT}-box",
    )
    st.session_state[_PROJECT] = chosen
    return chosen or None


def _rows(sessions: list[Found]) -> list[Found]:
    """A button for each, and the one that was pressed."""
    is_long = len(sessions) > _ROWS_WITHOUT_SCROLLING
    with st.container(height=220 if is_long else "content", border=is_long, gap=None):
        pressed = [
            session
            for session in sessions[:_MOST_ROWS]
            if st.button(
                literal(f"{session.changed.astimezone():%Y-%m-%d %H:%M} · {session.tool} · ")
                + f" **{literal(one_line(session.task, 100) or 'No title')}** →",
                type="tertiary",
                key=f"session-{session.file}-{session.key}",
            )
        ]
        if len(sessions) > _MOST_ROWS:
            show_text(
                f"These are the newest {_MOST_ROWS}; “trajdebug sessions --all” lists the rest.", "muted"
            )
    return pressed
