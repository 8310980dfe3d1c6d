"""The app's pages, in the order of the menu. Each is a module in ``pages/`` with a ``render()``."""

from trajdebug.ui import navigate

navigate(
    {
        "runs": "Runs",
        "timeline": "Timeline",
        "lifecycle": "Lifecycle graph",
        "state": "State",
        "repair": "Repair",
        "compare": "Compare",
        "memory": "Memory",
        "patterns": "Patterns",
        "model": "Model",
    }
)
