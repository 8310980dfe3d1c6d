"""The two runs side by side."""

from html import escape
from pathlib import Path, PurePath

import streamlit as st

from trajdebug.compare import Comparison, Difference, Match, Row, Side
from trajdebug.text import terminal_safe

_TITLES = {"same": "Same", "changed": "Differs", "extra": "Extra", "missing": "Missing"}
_MOST_DIFFERENCES = 12
_ROWS_IN_VIEW = 8


def show_side_by_side(comparison: Comparison) -> None:
    st.subheader("Side by side")
    with st.container(horizontal=True, vertical_alignment="center"):
        match = _choose_match(comparison.against)
        only_chat = all(row.chat for row in match.rows)
        messages = only_chat or st.toggle("Show messages")
        is_long = sum(only_chat or not row.chat for row in match.rows) > _ROWS_IN_VIEW
        only_differences = st.toggle("Only differences", value=is_long)
    rows = [
        row
        for row in match.rows
        if (messages or not row.chat) and not (only_differences and row.status == "same")
    ]
    parts_at = comparison.divergence.step if comparison.divergence else None
    body = "".join(_row(row, parts_at) for row in rows) or '<tr><td colspan="3">No differences.</td></tr>'
    st.html(Path(__file__).with_name("table.css"))
    st.html(
        '<table class="td-compare"><thead><tr><th></th><th>This run</th><th>Passing run</th></tr></thead>'
        f"<tbody>{body}</tbody></table>"
    )


def _choose_match(matches: list[Match]) -> Match:
    if len(matches) == 1:
        return matches[0]
    labels = [
        terminal_safe(f"{match.distance:.3f} · {match.run} · {PurePath(match.file).name}")
        for match in matches
    ]
    chosen = st.selectbox(
        "Beside", range(len(matches)), format_func=labels.__getitem__, label_visibility="collapsed", width=360
    )
    return matches[chosen]


def _row(row: Row, parts_at: int | None) -> str:
    parts = row.run and row.run.step == parts_at and row.status != "same"
    classes = f"td-{row.status}{' td-minor' * (not row.decisive)}{' td-parts' * bool(parts)}"
    ours = _cell(row.run, [(each, each.run) for each in row.differences])
    theirs = _cell(row.reference, [(each, each.reference) for each in row.differences])
    title = _TITLES[row.status]
    return f'<tr class="{classes}"><th scope="row">{title}</th><td>{ours}</td><td>{theirs}</td></tr>'


def _cell(side: Side | None, values: list[tuple[Difference, str | None]]) -> str:
    if side is None:
        return ""
    lines = [f"<b>{side.step}</b>{_text(side.action)}{' <i>failed</i>' * side.failed}"]
    lines += [
        f"{_text(difference.argument or 'input')}: <mark>{'(none)' if value is None else _text(value)}</mark>"
        for difference, value in values[:_MOST_DIFFERENCES]
    ]
    if len(values) > _MOST_DIFFERENCES:
        lines.append(f"and {len(values) - _MOST_DIFFERENCES} more")
    return "".join(f"<div>{line}</div>" for line in lines)


def _text(text: str) -> str:
    return escape(terminal_safe(text))
