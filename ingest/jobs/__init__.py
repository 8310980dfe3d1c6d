"""The folders that evaluation harnesses write. A layout is a module with ``claim(folder) -> Claims``.

A harness that keeps everything in one file, as tau-bench and Inspect do, needs no layout.
"""

from . import atif_parts, harbor, swe_bench
from .folder import Claims, Folder

LAYOUTS = (harbor, swe_bench, atif_parts)


def claimed(folder: Folder) -> Claims:
    claims: Claims = {}
    for layout in LAYOUTS:
        claims |= layout.claim(folder.without(claims))
    return claims
