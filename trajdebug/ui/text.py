"""Showing text that came from a log. Most Streamlit elements read Markdown and would fetch its images."""

import re
from html import escape
from typing import Literal

import streamlit as st

from trajdebug.analysis.quotes import Quote
from trajdebug.text import terminal_safe

NoticeKind = Literal["info", "success", "warning", "error", "fault"]
TextStyle = Literal["body", "muted", "strong", "code"]

_NOTICE_SIGNS = {"info": "i", "success": "✓", "warning": "!", "error": "✕", "fault": "✕"}
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_CODE_SPAN = re.compile(r"`([^`\n]+)`")
_WORD_JOINER = "\u2060"


def _html(text: str) -> str:
    return escape(terminal_safe(text))


def show_text(text: str, style: TextStyle = "body") -> None:
    """A paragraph, letter for letter, with its line breaks."""
    st.html(f'<div class="td-text td-{style}">{_html(text)}</div>')


def show_sentence(text: str, style: TextStyle = "body") -> None:
    """Words of ours, with what they put between backticks set as code."""
    words = _CODE_SPAN.sub(r"<code>\1</code>", _html(text))
    st.html(f'<div class="td-text td-{style}">{words}</div>')


def page_title(title: str, purpose: str = "") -> None:
    """A page's heading, and one line on what the page is for."""
    st.html(f'<div class="td-title"><h1>{_html(title)}</h1><p>{_html(purpose)}</p></div>')


def notice(text: str, kind: NoticeKind = "info") -> None:
    """In place of ``st.info``, ``st.error`` and their kin."""
    role = "status" if kind in ("info", "success") else "alert"
    st.html(
        f'<div class="td-notice td-{kind}" role="{role}"><b aria-hidden="true">{_NOTICE_SIGNS[kind]}</b>'
        f'<div class="td-text">{_html(text)}</div></div>'
    )


def leave_notice(key: str, text: str, kind: NoticeKind) -> None:
    """For news that must outlast a rerun. ``show_left_notice`` shows it once."""
    st.session_state[f"notice-{key}"] = text, kind


def show_left_notice(key: str) -> None:
    if left := st.session_state.pop(f"notice-{key}", None):
        notice(*left)


def empty_state(title: str, explanation: str) -> None:
    """Says why there is nothing to show, and what to do about it."""
    st.html(f'<div class="td-empty"><h2>{_html(title)}</h2><p>{_html(explanation)}</p></div>')


def show_quote(quote: Quote, label: str = "") -> None:
    """Evidence, under its label and its step."""
    opening = "the failure" if quote.field == "failure" else "the task"
    caption = " · ".join(filter(None, [label, f"step {quote.step}" if quote.step else opening]))
    st.html(
        f'<figure class="td-quote"><figcaption>{_html(caption)}</figcaption>'
        f'<blockquote class="td-text">{_html(quote.text)}</blockquote></figure>'
    )


def literal(text: str) -> str:
    """Make one line safe for a label that is read as Markdown, such as a button's or an expander's.

    Escapes alone leave ``www.`` a link and ``->`` an arrow, so an invisible joiner breaks those up.
    """
    line = " ".join(terminal_safe(text).split())
    return _PUNCTUATION.sub(lambda sign: f"{_WORD_JOINER * (sign[0] in '.:@>-=')}\\{sign[0]}", line)
