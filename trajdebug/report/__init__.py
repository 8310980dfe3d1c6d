"""One run as a file to share: an offline page, Markdown for a bug report, or JSON."""

from trajdebug.report.masking import MaskedValue, find_masked
from trajdebug.report.rendering import REPORT_FORMATS, ReportFormat, render_report

__all__ = ["REPORT_FORMATS", "MaskedValue", "ReportFormat", "find_masked", "render_report"]
