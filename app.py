"""The app's pages, in the order of the menu. Each is a module in ``pages/`` with a ``render()``."""

import streamlit as st
from starlette.middleware import Middleware

from trajdebug.ui import navigate
from trajdebug.ui.gatekeeper import Gatekeeper

PAGES = {
    "runs": "Runs",
    "timeline": "Timeline",
    "lifecycle": "Lifecycle graph",
    "patterns": "Patterns",
    "memory": "Memory",
    "repair": "Repair",
    "replay": "Replay",
    "compare": "Compare",
    "state": "State",
    "model": "Model",
}
UNDER_MORE = ("repair", "replay", "compare", "state", "model")


def main() -> None:
    navigate(PAGES, UNDER_MORE)


if __name__ == "__main__":
    main()
else:
    # `streamlit run app.py` finds this object and serves it.
    app = st.App(main, middleware=[Middleware(Gatekeeper)])
