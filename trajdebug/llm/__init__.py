"""Asks language models: through litellm, a command, batch files or a chat window."""

from trajdebug.diagnosis.judge.questions import ModelError
from trajdebug.llm.estimate import Estimate
from trajdebug.llm.job import ModelJob, ModelResult, diagnose_with_model
from trajdebug.llm.settings import ModelSettings

__all__ = ["Estimate", "ModelError", "ModelJob", "ModelResult", "ModelSettings", "diagnose_with_model"]
