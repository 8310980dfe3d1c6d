"""The model engine's stages. They put questions to an ``Asker`` and know nothing of how it answers."""

from typing import Literal

Profile = Literal["default", "paper", "direct"]

PROFILES: dict[Profile, str] = {
    "default": "reviews the run, then reads it again to choose the step",
    "paper": "the published method: a question for each step and each error",
    "direct": "the whole run in one question",
}
