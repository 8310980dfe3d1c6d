"""Messages in every dialect, and how a list of them becomes steps. Most formats build on this."""

from .content import content_text
from .conversation import add_conversation, read_conversation, read_messages
from .dialects import is_message, parse_message, parse_usage
from .message import Message, Result
from .tools import parse_tools
from .transcript import Transcript

__all__ = [
    "Message",
    "Result",
    "Transcript",
    "add_conversation",
    "content_text",
    "is_message",
    "parse_message",
    "parse_tools",
    "parse_usage",
    "read_conversation",
    "read_messages",
]
