"""The agent's state step by step, and what its context cost."""

from trajdebug import ui
from trajdebug.analysis.state.replay import carries_state
from trajdebug.state.wording import NO_STATE
from trajdebug.ui.state import show_context_cost, show_state


def render() -> None:
    selection = ui.select_run("State", "What the agent believed at each step, and what its context cost.")
    ui.name_other_answers(selection)
    if carries_state(selection.run) and selection.run.steps:
        show_state(selection)
    else:
        ui.notice(NO_STATE)
    show_context_cost(selection.run)
