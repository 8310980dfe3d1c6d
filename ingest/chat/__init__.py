"""Messages in every dialect, and how a list of them becomes steps. Most formats build on this."""

from .content import content_text
from .conversation import add_conversation, read_conversation, read_messages
from .dialects import ROLES, is_message, parse_message
from .message import Message, Result
from .session import Session, sessions, split_injected
from .textcalls import answer_together, looks_like_result, resolve_text_calls, split_prose
from .tools import parse_call, parse_calls, parse_tools
from .transcript import Transcript, has_room
from .usage import parse_usage
from .written import written_actions

__all__ = [
    "ROLES",
    "Message",
    "Result",
    "Session",
    "Transcript",
    "add_conversation",
    "answer_together",
    "content_text",
    "has_room",
    "is_message",
    "looks_like_result",
    "parse_call",
    "parse_calls",
    "parse_message",
    "parse_tools",
    "parse_usage",
    "read_conversation",
    "read_messages",
    "resolve_text_calls",
    "sessions",
    "split_injected",
    "split_prose",
    "written_actions",
]
