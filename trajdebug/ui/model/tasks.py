"""Model diagnoses that run in the server's background, so that they outlive the page that started them."""

import logging
import threading

import streamlit as st

from trajdebug.ingest import Run, TrajdebugError
from trajdebug.llm import ModelJob
from trajdebug.store import Store

_log = logging.getLogger("trajdebug")


class Task:
    def __init__(self, job: ModelJob, run: Run, expected: str, store: Store) -> None:
        self.job = job
        self.error = ""
        self.finished = False
        threading.Thread(target=self._work, args=(run, expected, store), daemon=True).start()

    def _work(self, run: Run, expected: str, store: Store) -> None:
        try:
            self._diagnose(run, expected, store)
        except TrajdebugError as error:
            self.error = str(error)
        except Exception as error:
            _log.exception("A model diagnosis failed")
            self.error = f"something went wrong ({type(error).__name__}); the details are in the terminal"
        finally:
            self.finished = True

    def _diagnose(self, run: Run, expected: str, store: Store) -> None:
        (result,) = self.job.diagnose([run], expected=expected)
        if not store.diagnoses(run.id):
            # The run was deleted meanwhile, so the replies that came after that go too.
            store.delete(run.id)
        elif result.error:
            raise result.error
        elif result.diagnosis:
            store.save_diagnosis(result.diagnosis)


@st.cache_resource(show_spinner=False)
def tasks() -> dict[str, Task]:
    """The latest task of each run, by run id."""
    return {}
