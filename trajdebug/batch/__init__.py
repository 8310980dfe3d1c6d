"""Reads, diagnoses and stores any number of logs, for the command line and the app alike."""

from trajdebug.batch.job import Batch, import_logs
from trajdebug.batch.rediagnosis import set_failure, with_failure
from trajdebug.batch.work import Result

__all__ = ["Batch", "Result", "import_logs", "set_failure", "with_failure"]
