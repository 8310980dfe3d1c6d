"""What a detector of your own needs. Register it under the entry point ``trajdebug.detectors``."""

from trajdebug.analysis.context import Context
from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis.findings import Finding

__all__ = ["Context", "Finding", "Quote"]
