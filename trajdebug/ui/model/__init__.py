"""The model in the app: its settings, the button that starts a diagnosis, and that diagnosis's progress."""

from trajdebug.ui.model.comparison import compare_engines
from trajdebug.ui.model.form import settings_form
from trajdebug.ui.model.launch import diagnose_with_model, show_progress
from trajdebug.ui.model.preferences import current_settings

__all__ = ["compare_engines", "current_settings", "diagnose_with_model", "settings_form", "show_progress"]
