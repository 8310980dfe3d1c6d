"""Chooses a report's form, and sees to it that every form is masked alike."""

import json
from collections.abc import Iterable
from pathlib import PureWindowsPath
from typing import Literal

from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Run, TrajdebugError, step_records
from trajdebug.report.markdown import render_markdown
from trajdebug.report.masking import ReportMasker

ReportFormat = Literal["html", "md", "json"]
REPORT_FORMATS: tuple[ReportFormat, ...] = ("html", "md", "json")


def render_report(
    run: Run,
    diagnosis: Diagnosis,
    *,
    format: ReportFormat = "html",
    mask: bool = True,
    also_mask: Iterable[str] = (),
) -> str:
    """A report's text. Secrets, e-mail addresses and ``also_mask`` are masked unless ``mask`` is False."""
    if format not in REPORT_FORMATS:
        raise TrajdebugError(f"{format}: not a report format; use one of {', '.join(REPORT_FORMATS)}")
    if not mask:
        return render(run, diagnosis, format, 0)
    masker = ReportMasker(run, diagnosis, [also_mask] if isinstance(also_mask, str) else also_mask)
    return render(masker.run, masker.diagnosis, format, len(masker.values()))


def render(run: Run, diagnosis: Diagnosis, format: ReportFormat, masked: int) -> str:
    """The report of records as they stand, from which ``masked`` values have been taken."""
    # The folders tell of the sender's machine, not of the run. This path type splits at either slash.
    name = {"file": PureWindowsPath(run.file).name}
    run, diagnosis = run.model_copy(update=name), diagnosis.model_copy(update=name)
    if format == "md":
        return render_markdown(run, diagnosis, masked)
    if format == "json":
        record = {**diagnosis.to_dict(), "task": run.task, "transcript": step_records(run, "high")["steps"]}
        return json.dumps(record) + "\n"
    from trajdebug.report.html import render_html

    return render_html(run, diagnosis, masked)
