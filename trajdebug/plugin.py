"""What a detector of your own needs. Register it under the entry point ``trajdebug.detectors``."""

from trajdebug.diagnosis.context import Context
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.records import Quote

__all__ = ["Context", "Finding", "Quote"]
