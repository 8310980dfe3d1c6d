"""How far a run is from passing runs, and where it parts from them."""

from trajdebug import ui
from trajdebug.ui import compare as sections


def render() -> None:
    run = ui.select_run("Compare", "How this run differs from runs that passed.").run
    references = sections.choose_references(run)
    if not references:
        ui.empty_state(
            "No passing run to compare with",
            "Choose one above, or upload a passing run of this task and it will be offered here.",
        )
        return
    comparison = sections.compare(run, references)
    sections.show_verdict(comparison)
    sections.show_side_by_side(comparison)
