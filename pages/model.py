"""Asking a language model about the current run, and its answer beside the rules'."""

from trajdebug import ui
from trajdebug.ui import model


def render() -> None:
    store = ui.get_store()
    purpose = "A language model judges what rules cannot. You need no key, and nothing is sent until you ask."
    if not store.runs(limit=1):
        ui.page_title("Model", purpose)
        ui.page_link("runs", "Add a run to ask about →")
        model.choose_route()
        return
    run = ui.select_run("Model", purpose).run
    model.show_progress(run)
    model.compare_engines(run)
    model.ask_for_diagnosis(run)
