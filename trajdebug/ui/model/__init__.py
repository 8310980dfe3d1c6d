"""The model in the app: choosing who answers, starting a diagnosis, and following it."""

from trajdebug.ui.model.comparison import compare_engines
from trajdebug.ui.model.launch import ask_for_diagnosis, diagnose_with_model, show_progress
from trajdebug.ui.model.preferences import current_settings
from trajdebug.ui.model.routes import choose_route

__all__ = [
    "ask_for_diagnosis",
    "choose_route",
    "compare_engines",
    "current_settings",
    "diagnose_with_model",
    "show_progress",
]
