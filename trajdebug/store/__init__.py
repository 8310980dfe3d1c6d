"""The SQLite store. All SQL lives in this package, a module a topic."""

from trajdebug.store.connection import StoreError
from trajdebug.store.core import Store
from trajdebug.store.listing import RunFilter, StoredRun

__all__ = ["RunFilter", "Store", "StoreError", "StoredRun"]
