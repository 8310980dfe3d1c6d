"""Add logs, and list the stored runs."""

from trajdebug import ui


def render() -> None:
    ui.page_title("Runs")
    for row in ui.get_store().runs():
        ui.page_link("timeline", ui.run_label(row), row.run)


if __name__ == "__main__":
    ui.start_app()
