"""The critical step, the life of each error, and the transcript."""

from trajdebug import ui


def render() -> None:
    selection = ui.select_run("Timeline")
    if critical := selection.diagnosis.critical:
        ui.show_text(f"Step {critical.step}: {critical.summary}")


if __name__ == "__main__":
    ui.start_app()
