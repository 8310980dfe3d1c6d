"""What the pages share: navigation, the current run, links, and ways to show a log's text as text."""

from trajdebug.ui.access import is_shared
from trajdebug.ui.guard import guarded
from trajdebug.ui.links import link_column, open_page, page_link, step_link, step_url
from trajdebug.ui.navigation import navigate
from trajdebug.ui.selection import (
    Selection,
    current_run_id,
    get_store,
    name_other_answers,
    run_label,
    run_name,
    select_run,
)
from trajdebug.ui.text import empty_state, literal, notice, page_title, show_quote, show_sentence, show_text

__all__ = [
    "Selection",
    "current_run_id",
    "empty_state",
    "get_store",
    "guarded",
    "is_shared",
    "link_column",
    "literal",
    "name_other_answers",
    "navigate",
    "notice",
    "open_page",
    "page_link",
    "page_title",
    "run_label",
    "run_name",
    "select_run",
    "show_quote",
    "show_sentence",
    "show_text",
    "step_link",
    "step_url",
]
