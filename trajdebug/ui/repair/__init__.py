"""The sections of the Repair page."""

from trajdebug.ui.repair.plan import (
    choose_step,
    model_advice,
    offer_model_advice,
    offer_to_reveal,
    reveals_expected,
    show_guidance,
    show_plan,
)
from trajdebug.ui.repair.retrying import show_retries, show_retry_tools
from trajdebug.ui.repair.task_graph import show_task_graph
from trajdebug.ui.repair.way_out import ask_for_way_out

__all__ = [
    "ask_for_way_out",
    "choose_step",
    "model_advice",
    "offer_model_advice",
    "offer_to_reveal",
    "reveals_expected",
    "show_guidance",
    "show_plan",
    "show_retries",
    "show_retry_tools",
    "show_task_graph",
]
