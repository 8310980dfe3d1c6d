"""The SQLite store. All SQL lives in this package, a module a topic."""

from trajdebug.store.core import Store, StoredRun

__all__ = ["Store", "StoredRun"]
