"""Reads agent logs into ``Run`` records. Knows nothing of diagnosis."""

if __name__ == "ingest":
    from ._alias import share_modules

    share_modules()

from .chat.tools import UNNAMED, parse_call, parse_tools
from .endings import Ending
from .errors import LogError, TrajdebugError
from .export import dump_run, step_records
from .files.decoding import decode_text
from .files.limits import Limits
from .files.logfile import LogFile
from .files.source import Source
from .finding import find_logs
from .formats import format_names, unknown_format
from .reading import Twins, raw_source, read_all, read_log, read_runs, without_bystanders
from .records import (
    Call,
    Evidence,
    FailedTest,
    Failure,
    FailureKind,
    Outcome,
    Record,
    Role,
    Run,
    StateChange,
    StateEdit,
    Step,
    Tool,
    Usage,
)
from .results import Results, said_failure
from .state.patches import apply_edit, copy_value, merge_edits, merge_patch, same_value, state_diff, value_at
from .summary import ImportSummary
from .values import Row
from .views import DETAILS, Detail, labelled_fields, render_step, step_view

__all__ = [
    "DETAILS",
    "UNNAMED",
    "Call",
    "Detail",
    "Ending",
    "Evidence",
    "FailedTest",
    "Failure",
    "FailureKind",
    "ImportSummary",
    "Limits",
    "LogError",
    "LogFile",
    "Outcome",
    "Record",
    "Results",
    "Role",
    "Row",
    "Run",
    "Source",
    "StateChange",
    "StateEdit",
    "Step",
    "Tool",
    "TrajdebugError",
    "Twins",
    "Usage",
    "apply_edit",
    "copy_value",
    "decode_text",
    "dump_run",
    "find_logs",
    "format_names",
    "labelled_fields",
    "merge_edits",
    "merge_patch",
    "parse_call",
    "parse_tools",
    "raw_source",
    "read_all",
    "read_log",
    "read_runs",
    "render_step",
    "said_failure",
    "same_value",
    "state_diff",
    "step_records",
    "step_view",
    "unknown_format",
    "value_at",
    "without_bystanders",
]
