"""Traces: trees of spans, as OpenTelemetry, LangSmith and Langfuse record them, and how they become runs."""

from .assembly import read_trace
from .payloads import input_messages, task_of, tool_result
from .span import Kind, Span

__all__ = ["Kind", "Span", "input_messages", "read_trace", "task_of", "tool_result"]
