"""The model engine's stages. They put questions to an ``Asker`` and know nothing of how it answers."""

from typing import Literal

Profile = Literal["default", "single", "paper", "direct"]

PROFILES: dict[Profile, str] = {
    "default": "one review of the run, with a closer look if it is too long to read whole",
    "single": "that review in one question, however long the run is",
    "paper": "the published method: a question for each step and each error",
    "direct": "asks only for the step; the baseline",
}
