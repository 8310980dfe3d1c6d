"""Find the step that made an LLM agent's run fail.

The names listed here are the public API. They load on first use, to keep start-up short.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trajdebug.batch import import_logs as import_logs
    from trajdebug.batch import set_failure as set_failure
    from trajdebug.batch import with_failure as with_failure
    from trajdebug.compare import Comparison as Comparison
    from trajdebug.compare import compare_runs as compare_runs
    from trajdebug.config import Config as Config
    from trajdebug.config import load_config as load_config
    from trajdebug.diagnosis.pipeline import diagnose as diagnose
    from trajdebug.diagnosis.records import Correction as Correction
    from trajdebug.diagnosis.records import Diagnosis as Diagnosis
    from trajdebug.evaluation.corrections import export_corrections as export_corrections
    from trajdebug.foresight.actions import load_actions as load_actions
    from trajdebug.foresight.checking import check as check
    from trajdebug.foresight.records import Forecast as Forecast
    from trajdebug.ingest import LogError as LogError
    from trajdebug.ingest import Run as Run
    from trajdebug.ingest import TrajdebugError as TrajdebugError
    from trajdebug.ingest import read_runs as read_runs
    from trajdebug.llm import ModelSettings as ModelSettings
    from trajdebug.llm import diagnose_with_model as diagnose_with_model
    from trajdebug.memory.export import export_lessons as export_lessons
    from trajdebug.memory.library import Memory as Memory
    from trajdebug.memory.records import Lesson as Lesson
    from trajdebug.patterns.export import export_table as export_table
    from trajdebug.patterns.tables import Patterns as Patterns
    from trajdebug.repair import Repair as Repair
    from trajdebug.repair import plan_repair as plan_repair
    from trajdebug.repair.resume_file import resume_file as resume_file
    from trajdebug.replay.runners import resume_langgraph as resume_langgraph
    from trajdebug.replay.runners import resume_mini_swe_agent as resume_mini_swe_agent
    from trajdebug.replay.runners import resume_tool_loop as resume_tool_loop
    from trajdebug.replay.suite import check_case as check_case
    from trajdebug.report import render_report as render_report
    from trajdebug.state.recorder import Recorder as Recorder
    from trajdebug.store import RunFilter as RunFilter
    from trajdebug.store import Store as Store

__version__ = "0.2.0"

_EXPORTS = {
    "Comparison": "compare",
    "Config": "config",
    "Correction": "diagnosis.records",
    "Diagnosis": "diagnosis.records",
    "Forecast": "foresight.records",
    "Lesson": "memory.records",
    "LogError": "ingest",
    "Memory": "memory.library",
    "ModelSettings": "llm",
    "Patterns": "patterns.tables",
    "Recorder": "state.recorder",
    "Repair": "repair",
    "Run": "ingest",
    "RunFilter": "store",
    "Store": "store",
    "TrajdebugError": "ingest",
    "check": "foresight.checking",
    "check_case": "replay.suite",
    "compare_runs": "compare",
    "diagnose": "diagnosis.pipeline",
    "diagnose_with_model": "llm",
    "export_corrections": "evaluation.corrections",
    "export_lessons": "memory.export",
    "export_table": "patterns.export",
    "import_logs": "batch",
    "load_actions": "foresight.actions",
    "load_config": "config",
    "plan_repair": "repair",
    "read_runs": "ingest",
    "render_report": "report",
    "resume_file": "repair.resume_file",
    "resume_langgraph": "replay.runners",
    "resume_mini_swe_agent": "replay.runners",
    "resume_tool_loop": "replay.runners",
    "set_failure": "batch",
    "with_failure": "batch",
}
__all__ = list(_EXPORTS)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _EXPORTS:
            raise AttributeError(f"module 'trajdebug' has no attribute {name!r}")
        return getattr(import_module(f"trajdebug.{_EXPORTS[name]}"), name)
