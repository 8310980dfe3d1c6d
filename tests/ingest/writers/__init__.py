"""Writes one run in every format, as each tool's documentation and real logs have it."""

from tests.ingest.writers import agents, chats, tables, traces
from tests.ingest.writers.story import STORY, WRITERS, Turn, lines

# Importing a module of writers adds them to WRITERS.
__all__ = [
    "JSON",
    "JSON_LINES",
    "STORY",
    "TEXT",
    "WRITERS",
    "Turn",
    "agents",
    "chats",
    "lines",
    "tables",
    "traces",
]

BINARY = ("inspect_eval", "parquet")
TEXT = [name for name in WRITERS if name not in BINARY]
JSON = [name for name in TEXT if WRITERS[name]()[:1] in b"[{"]
JSON_LINES = [name for name in JSON if WRITERS[name]().endswith(b"\n")]
